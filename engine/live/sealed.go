package live

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// sealedRows reads those rows of a table that are in blocks.
type sealedRows struct {
	view        *storage.View
	definition  *catalog.Pattern
	conversions []conversion
	selected    Range
	// The ids after one and through the other are left to read.
	after, through uint64
	// width is that of the next window, which starts small since most readers want few rows.
	width uint64
	// beyond is the error, if any, for the sealed rows that follow those.
	beyond error
}

// next narrows some ids to those that are read first and have the same types.
func (s *sealedRows) next(width uint64) (after, through uint64) {
	after, through = s.after, s.after+min(width, s.through-s.after)
	if s.selected.Reverse {
		after, through = s.through-min(width, s.through-s.after), s.through
	}
	for _, w := range s.definition.Widenings {
		switch {
		case w.Through <= after || w.Through >= through:
		case s.selected.Reverse:
			after = w.Through
		default:
			through = w.Through
		}
	}
	return after, through
}

func (s *sealedRows) pass(after, through uint64) {
	if s.selected.Reverse {
		s.through = after
	} else {
		s.after = through
	}
}

// leading returns one of the columns that every block has.
func leading(at int) storage.ScanColumn { return storage.ScanColumn{Index: at, Type: leadingTypes[at]} }

// result returns a result column as it is stored in the rows up to an id, and whether it has been widened since.
func (s *sealedRows) result(index int, through uint64) (stored storage.ScanColumn, widened bool) {
	slot := s.definition.Slots[index]
	stored = storage.ScanColumn{Index: firstSlotAt + slot, Type: s.definition.Columns[index].Type}
	at := slices.IndexFunc(s.definition.Widenings, func(w catalog.Widening) bool { return w.Slot == slot && through <= w.Through })
	if at >= 0 {
		stored.Type = s.definition.Widenings[at].From
	}
	if stored.Type.Kind == column.WideDecimal { // whose values have their scale in their text
		stored.Type.Scale = 0
	}
	return stored, at >= 0
}

// converted brings a stored value of a result column to the present type.
func (s *sealedRows) converted(index int, id uint64, v column.Value) (_ column.Value, err error) {
	for i := 0; i < len(s.conversions) && err == nil; i++ {
		if c := &s.conversions[i]; c.slot == s.definition.Slots[index] && id <= c.through {
			v, err = c.convert(v)
		}
	}
	return v, err
}

// each visits the rows with some ids that pass some tests. The options have the Columns, the tests' Schema, and Unplaced.
func (s *sealedRows) each(after, through uint64, options storage.ScanOptions, tests column.Term, visit func(*column.Batch) error) error {
	if s.selected.From > column.Beginning || s.selected.Through < column.Never {
		options.Schema = append(options.Schema, leading(timeAt))
		tests = append(tests,
			column.Test{Column: timeAt, Op: column.GreaterOrEqual, Operands: []column.Value{column.TimeValue(s.selected.From)}},
			column.Test{Column: timeAt, Op: column.LessOrEqual, Operands: []column.Value{column.TimeValue(s.selected.Through)}})
	}
	options.After, options.Through, options.MaxSeq = column.EndOf(int64(after)), column.EndOf(int64(through)), through
	// Only a column that is all NULL has another type than its definition says.
	options.Widen = func(v column.Value, _ column.Type) (column.Value, error) { return v, column.ErrCorrupt }
	if len(tests) > 0 {
		options.Filter = column.Filter{tests}
	}
	cursor, err := s.view.Scan(options)
	if err != nil {
		return err
	}
	defer cursor.Close()
	for {
		batch, err := cursor.Next()
		if batch != nil {
			err = visit(batch)
		}
		if batch == nil || err != nil {
			return err
		}
	}
}

var errTooWide = errors.New("the window holds too much")

// window returns the next rows in the order in which they are read, or none at the end.
func (s *sealedRows) window() (rows []Row, err error) {
	const firstWidth, widest, growth = 16, 4096, 4
	s.width = cmp.Or(s.width, firstWidth)
	for len(rows) == 0 && s.after < s.through {
		after, through := s.next(s.width)
		rows, err = s.rowsBetween(after, through)
		if errors.Is(err, errTooWide) {
			s.width = max(uint64(len(rows))/2, 1)
			rows = nil
			continue
		} else if err != nil {
			return nil, err
		}
		s.pass(after, through)
		s.width = min(growth*s.width, widest)
	}
	if s.selected.Reverse {
		slices.Reverse(rows)
	}
	return rows, nil
}

func (s *sealedRows) rowsBetween(after, through uint64) (rows []Row, err error) {
	const mostBytes = 4 << 20
	var columns []storage.ScanColumn
	for at := range firstSlotAt {
		columns = append(columns, leading(at))
	}
	for index := range s.definition.Slots {
		stored, _ := s.result(index, through)
		columns = append(columns, stored)
	}
	var bytes int64
	err = s.each(after, through, storage.ScanOptions{Columns: columns}, nil, func(batch *column.Batch) (err error) {
		for at := 0; at < batch.Len() && err == nil; at++ {
			if bytes > mostBytes {
				return errTooWide
			}
			var row Row
			row, err = s.rowAt(batch, at)
			rows = append(rows, row)
			bytes += column.SizeOf(row.Values) + int64(len(row.events))
		}
		return err
	})
	return rows, err
}

func (s *sealedRows) rowAt(batch *column.Batch, at int) (row Row, err error) {
	c := batch.Columns
	row = Row{
		ID: batch.Seqs[at], Start: c[startAt].Bits[at], Time: c[timeAt].Bits[at], Version: c[versionAt].Bits[at], Pattern: s.definition,
		events: c[eventsAt].Texts[at], decidedBy: uint64(c[decidedByAt].Bits[at]), Values: make([]column.Value, len(s.definition.Slots)),
	}
	for i := 0; i < len(row.Values) && err == nil; i++ {
		row.Values[i], err = s.converted(i, row.ID, c[firstSlotAt+i].At(at))
	}
	return row, err
}

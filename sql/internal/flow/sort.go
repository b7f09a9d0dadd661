package flow

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// ordering compares rows by the values that begin at a place in them.
type ordering struct {
	keys    []scalar.SortKey
	start   int
	compare func(a, b []column.Value) int
}

func newOrdering(keys []scalar.SortKey, start int) ordering {
	compare := scalar.RowOrder(keys)
	return ordering{keys, start, func(a, b []column.Value) int { return compare(a[start:], b[start:]) }}
}

// sorted puts the numbers of some rows in order. Equal rows stay as they were.
func (r *Run) sorted(s *store, rows []int32, o ordering) error {
	if len(o.keys) == 0 {
		return nil
	}
	type entry struct {
		prefix     uint64
		place, row int32
	}
	abbreviate := abbreviation(o.keys[0])
	entries := make([]entry, len(rows))
	for place, row := range rows {
		entries[place] = entry{abbreviate(s.row(int(row))[o.start]), int32(place), row}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case r.Check() != nil:
			return 0 // which ends the sort soon
		case a.prefix != b.prefix:
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(o.compare(s.row(int(a.row)), s.row(int(b.row))), int(a.place-b.place))
	})
	for place, e := range entries {
		rows[place] = e.row
	}
	return r.Err
}

// abbreviation returns a number for each value, which never contradicts the key's order and spares most comparisons.
func abbreviation(key scalar.SortKey) func(column.Value) uint64 {
	const signBit = 1 << 63
	n := key.Node
	orderless := n.Loose || n.Type.Collation != "" && n.Class == sqltype.Text
	var flip uint64
	if key.Descending {
		flip = math.MaxUint64
	}
	return func(v column.Value) uint64 {
		var number uint64
		switch {
		case orderless:
		case v.Kind == column.Int, v.Kind == column.Time, v.Kind == column.Decimal:
			number = uint64(v.Bits) ^ signBit
		case v.Kind == column.Uint:
			number = uint64(v.Bits)
		case v.Kind == column.Float && v.Float() < 0:
			number = ^uint64(v.Bits)
		case v.Kind == column.Float:
			number = uint64(v.Bits) | signBit
		case v.Kind == column.Text:
			var first [8]byte
			copy(first[:], v.Text)
			number = binary.BigEndian.Uint64(first[:])
		}
		return number ^ flip
	}
}

func firstRows(count int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Sort says how to order rows.
type Sort struct {
	Keys []scalar.SortKey
	// Carried are the cells that are read later.
	Carried []Cell
	// Wanted is how many of the first rows are read at most.
	Wanted uint64
	// Columnar, if set, has the keys too.
	Columnar []*columnar.Expr
}

// Sort orders rows. Where few are wanted it holds few.
func (r *Run) Sort(input *Flow, by Sort, label string) *Flow {
	var in batches
	if by.Columnar != nil && by.Wanted < math.MaxUint64 {
		in = input.batches.needing(by.Columnar...)
	}
	f := r.over(label, func(emit Step) Step {
		s := &sorter{Run: r, Sort: by, order: newOrdering(by.Keys, 0), current: make([]column.Value, len(by.Keys))}
		for i, key := range by.Keys {
			s.keys = append(s.keys, Assignment{Cell: &s.current[i], Node: key.Node})
		}
		s.rows = r.store(slices.Concat(cellsOf(s.keys), by.Carried))
		in.into(s.byColumn)
		fill := input.Into(s.take)
		return func() error {
			defer s.rows.reset()
			s.worst = nil
			if err := fill(); err != nil {
				return err
			}
			return s.replayBest(emit)
		}
	}, input)
	f.notes = in.note
	return f
}

type sorter struct {
	*Run
	Sort
	// keys fill current.
	keys  []Assignment
	rows  store
	order ordering
	// worst, once set, is the last of enough rows: one that does not come before it is not wanted.
	worst, current []column.Value
}

func (s *sorter) take() error {
	const spareRows = 256
	if err := s.assign(s.keys); err != nil || s.worst != nil && s.order.compare(s.current, s.worst) >= 0 {
		return err
	}
	s.rows.save()
	if held := uint64(s.rows.count); held < spareRows || held/2 < s.Wanted {
		return s.Err
	}
	return s.dropUnwanted()
}

// byColumn passes over the rows whose first key is plainly worse than enough others.
func (s *sorter) byColumn(p *columnar.Pipeline) func(from, to int) error {
	keys := computeAll(p, s.Columnar)
	return func(from, to int) (err error) {
		first := keys.rows(from, to)[0]
		for row := 0; err == nil; row++ {
			if s.worst != nil {
				row = first.NextUpTo(row, s.worst[0], s.Keys[0].Descending)
			}
			if row == to-from {
				break
			}
			err = s.takeRow(p, from+row, s.take)
		}
		return err
	}
}

func (s *sorter) dropUnwanted() error {
	best := s.store(s.rows.cells)
	last := s.rows.count - 1
	err := s.replayBest(func() error {
		best.save()
		return nil
	})
	s.rows.restore(last) // earlier operators count on their cells
	s.rows.reset()
	s.rows = best
	if best.count > 0 {
		s.worst = best.row(best.count - 1)
	}
	return err
}

func (s *sorter) replayBest(emit Step) error {
	rows := firstRows(s.rows.count)
	err := s.sorted(&s.rows, rows, s.order)
	for i := 0; i < len(rows) && uint64(i) < s.Wanted && err == nil; i++ {
		err = s.replay(&s.rows, int(rows[i]), emit)
	}
	return err
}

package live

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Range selects rows of a pattern's table. All its bounds are inclusive.
type Range struct {
	FirstID, LastID uint64
	// From and Through bound match_time.
	From, Through int64
	Reverse       bool
}

// AllRows returns the Range of every row.
func AllRows() Range {
	return Range{LastID: math.MaxUint64, From: column.Beginning, Through: column.Never}
}

// Rows is a consistent view of some of a pattern's rows, in order of match_id.
type Rows struct {
	definition *catalog.Pattern
	// readable is the last row whose types the definition has.
	readable uint64
	selected Range
	// The earlier rows are sealed, and window has some that have been taken from there. Pointers keep Rows comparable.
	sealed  *sealedRows
	window  *[]Row
	records *storage.RecordCursor
	// recordsEnded tells that a reverse read has come to the sealed rows.
	recordsEnded bool
}

// Read opens a pattern's table as it is now. Call Status first, to let the pattern catch up.
func (m *Manager) Read(definition *catalog.Pattern, selected Range) (*Rows, error) {
	p, err := m.find(definition)
	if err != nil {
		return nil, err
	}
	p.tableMu.RLock()
	defer p.tableMu.RUnlock()
	return m.read(p, definition, selected)
}

// read needs the pattern's tableMu or its control.
func (m *Manager) read(p *pattern, definition *catalog.Pattern, selected Range) (*Rows, error) {
	now := m.look(p)
	after, through := max(selected.FirstID, 1)-1, min(selected.LastID, now.lastID)
	after = min(max(after, p.table.Expired), through)
	sealed := min(max(p.table.Sealed, after), through)
	ids := rowsBetween(p.id, sealed, through)
	ids.Reverse = selected.Reverse
	records, err := m.store.Records(ids)
	if err != nil {
		return nil, err
	}
	r := &Rows{definition: definition, readable: lastReadable(definition, now.definition), selected: selected, records: records, window: new([]Row)}
	r.sealed = &sealedRows{definition: definition, conversions: m.readConversions(definition), selected: selected, after: after, through: sealed}
	if after < sealed {
		r.sealed.view = m.store.View(uint64(p.id), int64(after+1), int64(sealed))
	}
	if sealed > r.readable {
		r.sealed.through, r.sealed.beyond = max(after, r.readable), r.widened()
	}
	return r, nil
}

func (r *Rows) widened() error {
	return fmt.Errorf("a result column of %s was widened after match_id %d; run the statement again, or subscribe again with AFTER",
		catalog.Describe(r.definition), r.readable)
}

// Next returns the next row, or false at the end.
func (r *Rows) Next() (Row, bool, error) {
	if !r.selected.Reverse {
		if row, found, err := r.nextSealed(); found || err != nil {
			return row, found, err
		}
		return r.nextRecord()
	}
	if !r.recordsEnded {
		if row, found, err := r.nextRecord(); found || err != nil {
			return row, found, err
		}
		r.recordsEnded = true
	}
	return r.nextSealed()
}

func (r *Rows) nextSealed() (_ Row, _ bool, err error) {
	if r.selected.Reverse && r.sealed.beyond != nil {
		return Row{}, false, r.sealed.beyond
	}
	if len(*r.window) == 0 {
		if *r.window, err = r.sealed.window(); len(*r.window) == 0 {
			return Row{}, false, cmp.Or(err, r.sealed.beyond)
		}
	}
	row := (*r.window)[0]
	*r.window = (*r.window)[1:]
	return row, true, nil
}

func (r *Rows) nextRecord() (Row, bool, error) {
	for r.records.Next() {
		id := binary.BigEndian.Uint64(r.records.Name())
		if id > r.readable {
			return Row{}, false, r.widened()
		}
		if _, time := decodeTimes(column.NewDecoder(r.records.Value())); time < r.selected.From || time > r.selected.Through {
			continue
		}
		row, err := decodeRow(r.definition, r.sealed.conversions, id, r.records.Value())
		return row, err == nil, err
	}
	return Row{}, false, r.records.Err()
}

// Close releases the view.
func (r *Rows) Close() {
	r.records.Close()
	if r.sealed.view != nil {
		r.sealed.view.Close()
	}
}

// eachRow visits some rows until it is told false. It needs the pattern's control.
func (m *Manager) eachRow(ctx context.Context, p *pattern, selected Range, visit func(*Row) bool) error {
	rows, err := m.read(p, m.look(p).definition, selected)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, found, err := rows.Next()
		if !found || !visit(&row) {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
}

// EachByTime visits some rows in order of match_time and then of match_id, or in the reverse of that.
func (m *Manager) EachByTime(definition *catalog.Pattern, selected Range, visit func(*Row) error) error {
	stretches, err := m.readStretches(definition, selected)
	for _, rows := range stretches {
		defer rows.Close()
	}
	type head struct {
		Row
		rest *Rows
	}
	var heads []head
	for i := 0; i < len(stretches) && err == nil; i++ {
		var found bool
		next := head{rest: stretches[i]}
		if next.Row, found, err = next.rest.Next(); found {
			heads = append(heads, next)
		}
	}
	for len(heads) > 0 && err == nil {
		first := 0
		for i := 1; i < len(heads); i++ {
			if (heads[i].Time < heads[first].Time) != selected.Reverse {
				first = i
			}
		}
		if err := visit(&heads[first].Row); err != nil {
			return err
		}
		var found bool
		if heads[first].Row, found, err = heads[first].rest.Next(); !found {
			heads = slices.Delete(heads, first, first+1)
		}
	}
	return err
}

// readStretches opens one view for each stretch of ids in which time does not go back. They must be closed even after an error.
func (m *Manager) readStretches(definition *catalog.Pattern, selected Range) (stretches []*Rows, err error) {
	p, err := m.find(definition)
	if err != nil {
		return nil, err
	}
	p.tableMu.RLock()
	defer p.tableMu.RUnlock()
	last := min(selected.LastID, m.look(p).lastID)
	setbacks, err := m.setbacks(p, last)
	if err != nil {
		return nil, err
	}
	for _, end := range append(setbacks, last+1) {
		if selected.LastID = min(end-1, last); selected.FirstID > selected.LastID {
			continue
		}
		rows, err := m.read(p, definition, selected)
		if err != nil {
			return stretches, err
		}
		stretches, selected.FirstID = append(stretches, rows), end
	}
	return stretches, nil
}

// setbacks needs the pattern's tableMu.
func (m *Manager) setbacks(p *pattern, through uint64) ([]uint64, error) {
	records, err := m.store.Records(rowsBetween(p.id, max(p.table.Sealed, p.table.Expired), through))
	if err != nil {
		return nil, err
	}
	defer records.Close()
	ids, last := slices.Clone(p.table.Setbacks), column.Beginning
	if p.table.SealedTime != nil {
		last = *p.table.SealedTime
	}
	for records.Next() {
		_, time := decodeTimes(column.NewDecoder(records.Value()))
		if time < last {
			ids = append(ids, binary.BigEndian.Uint64(records.Name()))
		}
		last = time
	}
	return ids, records.Err()
}

package live

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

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
	// conversions is a pointer so that Rows stays comparable.
	conversions *[]conversion
	// readable is the last row whose types the definition has.
	readable uint64
	selected Range
	records  *storage.RecordCursor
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

// read needs the pattern's tableMu.
func (m *Manager) read(p *pattern, definition *catalog.Pattern, selected Range) (*Rows, error) {
	now := m.look(p)
	after, through := max(selected.FirstID, 1)-1, min(selected.LastID, now.lastID)
	after = min(max(after, p.table.Expired), through)
	if selected.From > column.Beginning || selected.Through < column.Never {
		var err error
		if after, through, err = m.narrow(p, after, through, selected); err != nil {
			return nil, err
		}
	}
	ids := rowsBetween(p.id, after, through)
	ids.Reverse = selected.Reverse
	records, err := m.store.Records(ids)
	if err != nil {
		return nil, err
	}
	return &Rows{
		definition: definition, conversions: new(m.readConversions(definition)), readable: lastReadable(definition, now.definition),
		selected: selected, records: records,
	}, nil
}

// narrow turns bounds on match_time into bounds on ids. Times grow with ids,
// except where rebuilt rows follow old ones that stayed, so each such stretch is searched.
func (m *Manager) narrow(p *pattern, after, through uint64, selected Range) (low, high uint64, err error) {
	records, err := m.store.Records(rowsBetween(p.id, after, through))
	if err != nil {
		return 0, 0, err
	}
	defer records.Close()
	low, high = through, after
	for i := 0; after < through; i++ {
		end := through
		if i < len(p.table.Rebuilds) {
			end = min(end, max(after, p.table.Rebuilds[i].OldEnd))
		}
		first := lastBefore(records, after, end, selected.From)
		if last := lastBefore(records, first, end, selected.Through+1); first < last {
			low, high = min(low, first), last
		}
		after = end
	}
	return low, high, records.Err()
}

// lastBefore returns the id in [low, high] that parts the rows earlier than a time from the rest.
func lastBefore(records *storage.RecordCursor, low, high uint64, time int64) uint64 {
	end := high
	for low < high {
		middle := low + (high-low+1)/2
		records.Seek(idName(middle))
		earlier := false
		if records.Next() && binary.BigEndian.Uint64(records.Name()) <= end {
			_, matchTime := decodeTimes(column.NewDecoder(records.Value()))
			earlier = matchTime < time
		}
		if earlier {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low
}

// Next returns the next row, or false at the end.
func (r *Rows) Next() (Row, bool, error) {
	for r.records.Next() {
		id := binary.BigEndian.Uint64(r.records.Name())
		if id > r.readable {
			return Row{}, false, fmt.Errorf("a result column of %s was widened after match_id %d; run the statement again, or subscribe again with AFTER",
				catalog.Describe(r.definition), r.readable)
		}
		row, err := decodeRow(r.definition, *r.conversions, id, r.records.Value())
		if err != nil {
			return Row{}, false, err
		}
		if r.selected.From <= row.Time && row.Time <= r.selected.Through {
			return row, true, nil
		}
	}
	return Row{}, false, r.records.Err()
}

// Close releases the view.
func (r *Rows) Close() { r.records.Close() }

// eachRow calls visit with the id and times of the rows in a range, until it returns false.
func (m *Manager) eachRow(ctx context.Context, ids storage.Range, visit func(id uint64, start, time int64) bool) error {
	records, err := m.store.Records(ids)
	if err != nil {
		return err
	}
	defer records.Close()
	for records.Next() {
		start, time := decodeTimes(column.NewDecoder(records.Value()))
		if !visit(binary.BigEndian.Uint64(records.Name()), start, time) {
			return nil
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	return records.Err()
}

package tables

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/sequentdb/sequent/storage/column"
)

// counters number a table's rows outside any transaction, so that writers need
// not wait for each other. As in MySQL, a rollback leaves a gap.
type counters struct {
	mu sync.Mutex
	// nextValue is for AUTO_INCREMENT, and nextRow for a table with no primary key. Both are 0 until loaded.
	nextValue, nextRow uint64
	// rows was counted before so many records were written.
	rows, writtenSince int
	counted            bool
}

// load reads the counters unless that was done. Commits store the next value in
// no fixed order, so the rows have the last word.
func (c *counters) load(l *layout, r records) error {
	if c.nextValue > 0 {
		return nil
	}
	nextValue, nextRow := uint64(1), uint64(1)
	stored, err := r.get(autoIncrementName)
	if len(stored) == 8 {
		nextValue = binary.BigEndian.Uint64([]byte(stored))
	}
	if err == nil {
		nextValue, nextRow, err = l.beyondRows(r, nextValue)
	}
	if err == nil {
		c.nextValue, c.nextRow = nextValue, nextRow
	}
	return err
}

// beyondRows returns the least AUTO_INCREMENT value from a given one, and the least row number, above those of all rows.
func (l *layout) beyondRows(r records, least uint64) (nextValue, nextRow uint64, err error) {
	nextValue, nextRow = max(least, 1), 1
	err = r.eachRow(func(name, value string) error {
		if len(l.PrimaryKey) == 0 && len(name) == len(numberedRow(0)) {
			nextRow = binary.BigEndian.Uint64([]byte(name[1:])) + 1
		}
		if l.autoIncrement < 0 {
			return nil
		}
		row, err := l.decode(value)
		if err == nil {
			nextValue = max(nextValue, valueAfter(row[l.autoIncrement]))
		}
		return err
	})
	return nextValue, nextRow, err
}

// valueAfter returns the least AUTO_INCREMENT value that may follow v.
func valueAfter(v column.Value) uint64 {
	switch {
	case v.Kind == column.Float:
		return uint64(min(max(v.Float(), 0), math.MaxInt64)) + 1
	case v.Kind == column.Uint || v.Bits >= 0:
		return min(uint64(v.Bits), math.MaxUint64-1) + 1
	default:
		return 1
	}
}

// use lends the loaded counters to f.
func (c *counters) use(l *layout, r records, f func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.load(l, r)
	if err == nil {
		f()
	}
	return err
}

// storedForm returns the record of the next value, or nil if there is no news of it.
func (c *counters) storedForm() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nextValue == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, c.nextValue)
}

func (c *counters) changed(by change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counted = c.counted && !by.emptied; by.writes != nil {
		c.writtenSince += by.writes.Len()
	}
}

// estimateRows counts the rows again once a fair part of them may have changed.
func (c *counters) estimateRows(r records) (_ int, err error) {
	const fairPart = 8
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.counted || c.writtenSince > c.rows/fairPart {
		c.rows, err = r.count()
		c.writtenSince, c.counted = 0, err == nil
	}
	return c.rows, err
}

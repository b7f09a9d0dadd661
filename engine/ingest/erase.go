package ingest

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// The callers of these see to it that no pattern will replay the events that go.

// Erase removes the events at the given positions, which are in event order.
func (l *Log) Erase(definition *catalog.Stream, positions []column.Position) error {
	if len(positions) == 0 {
		return nil
	}
	listed := func(at column.Position) bool {
		_, found := slices.BinarySearchFunc(positions, at, column.Position.Compare)
		return found
	}
	return l.change(definition, func(c *commit, s *stream) error {
		scan := ScanAll()
		scan.After, scan.Through = column.StartOf(positions[0].Time), positions[len(positions)-1]
		if err := c.freeKeys(s, scan, listed); err != nil {
			return err
		}
		newest := s.working.Newest
		if scan.Through.Time >= newest {
			var err error
			if newest, err = l.newestOf(s, ScanAll(), func(at column.Position) bool { return !listed(at) }); err != nil {
				return err
			}
		}
		c.write.Erase(uint64(definition.ID), column.Beginning, positions)
		c.setNewest(s, newest)
		return nil
	})
}

// Truncate removes all of a stream's events.
func (l *Log) Truncate(definition *catalog.Stream) error {
	return l.change(definition, func(c *commit, s *stream) error {
		c.write.Erase(uint64(definition.ID), column.Never, nil)
		c.write.DeleteRange(storage.Range{Space: storage.Unique, Owner: uint64(definition.ID)})
		s.working.Dropped = column.Beginning
		c.setNewest(s, column.Beginning)
		return nil
	})
}

// Expire drops the events before a time, for RETENTION.
func (l *Log) Expire(definition *catalog.Stream, before int64) error {
	scan := ScanAll()
	scan.Through = column.StartOf(before)
	all := func(column.Position) bool { return true }
	return l.change(definition, func(c *commit, s *stream) error {
		newest, err := l.newestOf(s, scan, all)
		if err != nil || newest == column.Beginning {
			return err
		}
		if err := c.freeKeys(s, scan, all); err != nil {
			return err
		}
		dropped := max(s.working.Dropped, newest+1)
		for _, clock := range s.clocks {
			if err := c.forgetLate(clock, s, dropped); err != nil {
				return err
			}
		}
		c.write.Erase(uint64(definition.ID), before, nil)
		s.working.Dropped = dropped
		c.changedStream(s)
		return nil
	})
}

func (l *Log) change(definition *catalog.Stream, apply func(*commit, *stream) error) error {
	return l.alone(func(c *commit) error {
		s, err := l.find(definition)
		if err != nil {
			return err
		}
		return apply(c, s)
	})
}

// setNewest lets backtests and new patterns forget an erased event's time. The
// clocks that exist keep theirs, and stamps never go back.
func (c *commit) setNewest(s *stream, newest int64) {
	if !s.definition.IsStamped() {
		s.working.Newest = newest
	}
	c.changedStream(s)
	c.moveClocks(s)
}

func (l *Log) newestOf(s *stream, scan Scan, counts func(column.Position) bool) (int64, error) {
	newest := column.Beginning
	err := l.Each(s.definition, scan, func(batch *column.Batch) error {
		for row := batch.Len() - 1; row >= 0; row-- {
			if counts(batch.Position(row)) {
				newest = batch.Times[row]
				break
			}
		}
		return nil
	})
	return newest, err
}

// freeKeys deletes the unique keys of the events that go.
func (c *commit) freeKeys(s *stream, scan Scan, goes func(column.Position) bool) error {
	if len(s.definition.Unique) == 0 {
		return nil
	}
	keys := c.log.uniqueKeys(s.definition)
	for index := range keys.canonical {
		scan.Columns = append(scan.Columns, index)
	}
	values := make([]column.Value, len(s.definition.Columns))
	return c.log.Each(s.definition, scan, func(batch *column.Batch) error {
		for row := range batch.Len() {
			if !goes(batch.Position(row)) {
				continue
			}
			for i, index := range scan.Columns {
				values[index] = batch.Columns[i].At(row)
			}
			for index := range s.definition.Unique {
				if claim, hasKey := keys.claim(index, values); hasKey {
					c.write.Delete(claim.key())
				}
			}
		}
		return nil
	})
}

package storage

import (
	"math"
	"slices"
	"sort"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// erasure is the events before a time, and those at some positions or in some stretches of time, both in order.
type erasure struct {
	before    int64
	positions []column.Position
	stretches []stretch
}

type stretch struct{ from, through int64 }

// stretchFrom returns the first stretch that does not end before a time. If there is none, it returns one that never begins.
func (e *erasure) stretchFrom(time int64) stretch {
	at := sort.Search(len(e.stretches), func(i int) bool { return e.stretches[i].through >= time })
	if at == len(e.stretches) {
		return stretch{math.MaxInt64, math.MinInt64}
	}
	return e.stretches[at]
}

// covers reports whether every event between two times goes.
func (e *erasure) covers(from, through int64) bool {
	if through < e.before || len(e.stretches) == 0 {
		return through < e.before
	}
	s := e.stretchFrom(from)
	return s.from <= from && through <= s.through
}

func (e *erasure) erases(p column.Position) bool {
	if e.covers(p.Time, p.Time) {
		return true
	}
	_, found := slices.BinarySearchFunc(e.positions, p, column.Position.Compare)
	return found
}

// erasesNext is erases for events that are asked about in order. It uses up the positions.
func (e *erasure) erasesNext(p column.Position) bool {
	for len(e.positions) > 0 && e.positions[0].Before(p) {
		e.positions = e.positions[1:]
	}
	return e.covers(p.Time, p.Time) || len(e.positions) > 0 && e.positions[0] == p
}

// within narrows the erasure to a span of positions, and reports whether any of it is left.
func (e *erasure) within(first, last column.Position) (erasure, bool) {
	from, _ := slices.BinarySearchFunc(e.positions, first, column.Position.Compare)
	to, found := slices.BinarySearchFunc(e.positions, last, column.Position.Compare)
	if found {
		to++
	}
	part := erasure{before: e.before, positions: e.positions[from:to], stretches: e.stretches}
	return part, first.Time < e.before || from < to || e.stretchFrom(first.Time).from <= last.Time
}

// prepareErasure writes anew what is left of each block and log segment that
// loses events, one at a time. The caller holds s.appending and s.replacing.
func (s *Store) prepareErasure(c *change, e *erasure) error {
	st := c.stream
	st.mu.RLock()
	blocks, log := slices.Clone(st.blocks), slices.Clone(st.log)
	st.mu.RUnlock()
	for _, b := range blocks {
		if err := s.eraseFromBlock(c, b, e); err != nil {
			return err
		}
	}
	for _, g := range log {
		if g.top().Time < e.before {
			c.sealed = append(c.sealed, g)
		} else if part, touches := e.within(column.StartOf(g.oldest), g.top()); touches {
			if kept := without(&g.rows, part.erases); kept.Len() < g.rows.Len() {
				rest, err := s.writeBlocks(st.id, kept)
				if err != nil {
					return err
				}
				c.added, c.sealed = append(c.added, rest...), append(c.sealed, g)
			}
		}
	}
	return nil
}

// eraseFromBlock adds to a change what an erasure does to one block.
func (s *Store) eraseFromBlock(c *change, b *block, e *erasure) error {
	if e.covers(b.first.Time, b.last.Time) {
		c.removed = append(c.removed, b)
		return nil
	}
	part, touches := e.within(b.first, b.last)
	if !touches {
		return nil
	}
	rest, changed, err := s.rewriteBlock(b, part.erasesNext)
	if changed && err == nil {
		c.added, c.removed = append(c.added, rest...), append(c.removed, b)
	}
	return err
}

// rewriteBlock writes a block's other events anew, unless it has none to lose.
func (s *Store) rewriteBlock(b *block, lose func(column.Position) bool) (rest []*block, changed bool, err error) {
	cursor := s.scanWhole([]*block{b})
	defer cursor.Close()
	var all column.Batch
	for {
		rows, err := cursor.Next()
		if err != nil {
			return nil, false, err
		}
		if rows == nil {
			break
		}
		if all.Len() == 0 {
			vec.Reshape(&all, rows)
		}
		vec.AppendRows(&all, rows, 0, rows.Len())
	}
	kept := without(&all, lose)
	if kept.Len() == b.rows {
		return nil, false, nil
	}
	rest, err = s.writeBlocks(b.stream, kept)
	return rest, true, err
}

// without returns a copy of rows that lacks some of them.
func without(rows *column.Batch, lose func(column.Position) bool) *column.Batch {
	var keep []int32
	for row := range rows.Len() {
		if !lose(rows.Position(row)) {
			keep = append(keep, int32(row))
		}
	}
	kept := vec.Reshape(&column.Batch{}, rows)
	vec.TakeRows(kept, rows, keep)
	return kept
}

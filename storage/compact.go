package storage

import (
	"errors"
	"math/bits"
	"slices"
	"unique"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// Blocks are merged only with others of about their own span of time, or their
// own number of rows if they are small. So an event is rewritten a logarithmic
// number of times, and one late event does not cause history to be rewritten.
const (
	// How many blocks of one class must overlap at one position to be merged.
	busyOverlap = 64
	idleOverlap = 3
	// smallBlocks is how many small blocks of one class are merged.
	smallBlocks = 8
	// One merge reads at most so many blocks, and about so many stored bytes.
	mergeBlocks = 256
	mergeBytes  = 24 << 20
)

type thoroughness uint8

const (
	notTidied thoroughness = iota
	// whileBusy merges only what would make scans slow, and leaves the rest for later.
	whileBusy
	whileIdle
)

// Compact does now all that the background does in time: it seals the logs,
// merges small and overlapping blocks, and gives back the space of deleted data.
func (s *Store) Compact() error {
	if err := s.sealAll(); err != nil {
		return err
	}
	s.compacting.Lock()
	defer s.compacting.Unlock()
	for _, st := range s.allStreams() {
		for merged := true; merged; {
			var err error
			if merged, err = s.mergeOnce(st, whileIdle); err != nil {
				return err
			}
		}
	}
	if err := s.deleteGarbage(); err != nil {
		return err
	}
	return errors.Join(s.use((*pebble.DB).Flush), s.reclaim(0, 1), s.Err())
}

// tidyDue lets the streams take turns to merge, until none has more to do.
func (s *Store) tidyDue() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	var faults error
	for more := true; more && faults == nil; {
		more = false
		for _, st := range s.allStreams() {
			how := whileBusy
			if s.isIdle(st) {
				how = whileIdle
			}
			merged, err := s.mergeOnce(st, how)
			more, faults = more || merged, errors.Join(faults, err)
		}
		faults = errors.Join(faults, s.deleteGarbage(), s.reclaim(s.options.IdleAfter, worthReclaiming))
	}
	return faults
}

// mergeOnce merges one group of a stream's blocks, and reports whether there was one.
func (s *Store) mergeOnce(st *stream, how thoroughness) (bool, error) {
	st.mu.Lock()
	var blocks []*block
	if st.tidied < how {
		blocks, st.tidied = slices.DeleteFunc(slices.Clone(st.blocks), (*block).isReserved), how
	}
	st.mu.Unlock()
	c := change{stream: st, removed: s.pickMerge(blocks, how)}
	if len(c.removed) == 0 {
		return false, nil
	}
	st.mu.RLock()
	cursor := &Cursor{}
	if st.hasAll(c.removed) {
		cursor = s.scanWhole(c.removed)
	}
	st.mu.RUnlock()
	defer cursor.Close()
	err := s.writeMerged(&c, cursor)

	s.replacing.Lock()
	defer s.replacing.Unlock()
	st.mu.RLock()
	erasedMeanwhile := !st.hasAll(c.removed) || slices.ContainsFunc(c.removed, (*block).isReserved)
	st.mu.RUnlock()
	if err != nil || erasedMeanwhile {
		s.release(c.added...)
		return err == nil, err
	}
	return true, s.commitChange(&c)
}

func (st *stream) hasAll(blocks []*block) bool {
	wanted, found := setOf(blocks), 0
	for _, b := range st.blocks {
		if wanted[b] {
			found++
		}
	}
	return found == len(blocks)
}

// writeMerged writes a cursor's events as the blocks that a change adds.
func (s *Store) writeMerged(c *change, cursor *Cursor) error {
	left := 0
	for _, b := range c.removed {
		left += b.rows
	}
	var pending column.Batch
	size := 0
	for {
		rows, err := cursor.Next()
		if rows == nil {
			return err
		}
		for from := 0; from < rows.Len(); {
			if pending.Len() == 0 {
				vec.Reshape(&pending, rows)
			}
			share := s.evenShare(left)
			to := min(rows.Len(), from+share-pending.Len())
			vec.AppendRows(&pending, rows, from, to)
			size, from = size+vec.Size(rows, from, to), to
			if pending.Len() < share && size < 4*blockBytes {
				continue
			}
			blocks, err := s.writeBlocks(c.stream.id, &pending)
			c.added, left, size = append(c.added, blocks...), left-pending.Len(), 0
			pending.Truncate(0)
			if err = errors.Join(err, s.running.Err()); err != nil {
				return err
			}
		}
	}
}

// class is the blocks that may be merged with each other. Blocks from before a
// column was added or widened are kept apart, as only a scan knows its values there.
type class struct {
	shape     unique.Handle[string]
	small     bool
	magnitude int
}

// pickMerge returns blocks worth merging, in order of their first positions.
func (s *Store) pickMerge(blocks []*block, how thoroughness) []*block {
	magnitude := func(n uint64) int { return (bits.Len64(n) + 2) / 3 }
	members := map[class][]*block{}
	var classes []class
	join := func(c class, b *block) {
		if members[c] == nil {
			classes = append(classes, c)
		}
		members[c] = append(members[c], b)
	}
	for _, b := range blocks {
		join(class{shape: b.shape, magnitude: magnitude(uint64(b.last.Time - b.first.Time))}, b)
		if b.rows < s.options.BlockRows/4 && b.size < blockBytes/4 {
			join(class{shape: b.shape, small: true, magnitude: magnitude(uint64(b.rows))}, b)
		}
	}
	// Wide blocks go first: what they are merged into may be merged again with narrower ones.
	slices.SortStableFunc(classes, func(a, b class) int { return b.magnitude - a.magnitude })
	depth := busyOverlap
	if how == whileIdle {
		depth = idleOverlap
	}
	for _, c := range classes {
		if !c.small {
			if picked := overlapping(members[c], depth); picked != nil {
				return withinLimits(picked)
			}
		} else if len(members[c]) >= smallBlocks {
			return withinLimits(members[c])
		}
	}
	return nil
}

// overlapping returns the first so many blocks that share a position, and the chain that overlaps them.
func overlapping(blocks []*block, depth int) []*block {
	var picked []*block
	for i, b := range blocks {
		picked = append(slices.DeleteFunc(picked, func(p *block) bool { return p.last.Before(b.first) }), b)
		if len(picked) < depth {
			continue
		}
		reach := b.last
		for _, p := range picked {
			reach = later(reach, p.last)
		}
		for _, next := range blocks[i+1:] {
			if reach.Before(next.first) {
				break
			}
			picked, reach = append(picked, next), later(reach, next.last)
		}
		return picked
	}
	return nil
}

func withinLimits(blocks []*block) []*block {
	size := 0
	for i, b := range blocks {
		if size += b.storedSize; i == mergeBlocks || size > mergeBytes && i >= smallBlocks {
			return blocks[:i]
		}
	}
	return blocks
}

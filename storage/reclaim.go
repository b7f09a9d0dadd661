package storage

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// worthReclaiming is the least disk space for which Pebble is told to compact.
	worthReclaiming = 256 << 10
	// unknownSize stands for the size of a span that was deleted whole.
	unknownSize = 1 << 60
)

// garbage is what has been deleted but still takes disk space. Left alone,
// Pebble would reclaim it only when enough further writes come.
type garbage struct {
	mu     sync.Mutex
	blocks []*content // that nothing holds any more
	areas  map[[prefixSize]byte]*area
}

// area spans the deletions within one owner's part of one space.
type area struct {
	span
	size         uint64
	since, until time.Time
}

func (g *garbage) note(keys span, size uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.areas == nil {
		g.areas = map[[prefixSize]byte]*area{}
	}
	now, owner := time.Now(), [prefixSize]byte(keys.from)
	a := g.areas[owner]
	if a == nil {
		a = &area{span: keys, since: now}
		g.areas[owner] = a
	}
	a.from = slices.MinFunc([][]byte{a.from, keys.from}, bytes.Compare)
	a.to = slices.MaxFunc([][]byte{a.to, keys.to}, bytes.Compare)
	a.size, a.until = min(a.size+size, unknownSize), now
}

// takeDue removes the areas that have been quiet for a while, or have waited long.
func (g *garbage) takeDue(quiet time.Duration) (due []*area) {
	const patience = 15
	g.mu.Lock()
	defer g.mu.Unlock()
	for owner, a := range g.areas {
		if time.Since(a.until) >= quiet || time.Since(a.since) >= patience*quiet {
			due = append(due, a)
			delete(g.areas, owner)
		}
	}
	return due
}

// release gives up one hold on each block.
func (s *Store) release(blocks ...*block) {
	for _, b := range blocks {
		if b.holders.Add(-1) == 0 {
			s.garbage.mu.Lock()
			s.garbage.blocks = append(s.garbage.blocks, b.content)
			s.garbage.mu.Unlock()
		}
	}
}

// deleteGarbage deletes the blocks that nothing holds.
func (s *Store) deleteGarbage() error {
	s.garbage.mu.Lock()
	blocks := s.garbage.blocks
	s.garbage.blocks = nil
	s.garbage.mu.Unlock()
	if len(blocks) == 0 {
		return nil
	}
	batch := newBatch()
	defer freeBatch(batch)
	for _, c := range blocks {
		remove(batch, idKey(blockSpace, c.stream, c.id))
		for index, data := range c.inline {
			if data == "" {
				remove(batch, c.chunkKey(index))
			}
		}
		size := uint64(c.storedSize)
		if size == 0 { // It was left over from before Open.
			size = unknownSize
		}
		s.garbage.note(span{idKey(chunkSpace, c.stream, c.id), idKey(chunkSpace, c.stream, c.id+1)}, size)
	}
	return s.apply(batch, false)
}

// reclaim has Pebble compact the due areas that take at least so much space, a fair part of it garbage.
func (s *Store) reclaim(quiet time.Duration, least uint64) error {
	const fairPart = 8
	for _, a := range s.garbage.takeDue(quiet) {
		err := s.use(func(db *pebble.DB) error {
			size, err := db.EstimateDiskUsage(a.from, a.to)
			if err != nil || size < least {
				return err
			}
			if a.size < size/fairPart {
				s.garbage.note(a.span, a.size)
				return nil
			}
			return db.Compact(s.running, a.from, a.to, false)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

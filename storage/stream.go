package storage

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// stream is what is held in memory of one stream: its log, and its blocks' descriptions.
type stream struct {
	id uint64

	mu     sync.RWMutex
	log    []*segment
	spare  *segment // the last one sealed, while the stream is busy enough to reuse it
	blocks []*block // by first position
	// reach sums up the blocks up to each one, so that a scan finds its start by
	// bisection even if they overlap.
	reach     []blockReach
	writtenAt time.Time
	// tidied is how thoroughly compaction has looked at the present blocks.
	tidied thoroughness
}

func newStream(id uint64) *stream { return &stream{id: id} }

type blockReach struct {
	last   column.Position
	maxSeq uint64
	events uint64
}

// change is what one commit does to one stream.
type change struct {
	stream         *stream
	entries        []entry
	added, removed []*block
	sealed         []*segment
}

// entry is the rows of one Append.
type entry struct {
	id   uint64
	rows *column.Batch
	size int
}

// record writes the change, but for its entries, into a batch.
func (s *Store) record(batch *pebble.Batch, c *change) {
	for _, b := range c.added {
		b.describe(batch, true)
	}
	for _, b := range c.removed {
		b.describe(batch, false)
	}
	for _, g := range c.sealed {
		s.deleteEntries(batch, c.stream.id, g)
	}
}

// install shows a committed change to scans. The stream takes over the added blocks.
func (s *Store) install(c *change) {
	st := c.stream
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, g := range c.sealed {
		st.log = slices.DeleteFunc(st.log, func(other *segment) bool { return other == g })
		s.logBytes.Add(-int64(g.size))
		if st.spare = g; len(st.log) == 0 {
			st.spare = nil
		}
	}
	if len(c.added)+len(c.removed) > 0 {
		st.replaceBlocks(c.removed, c.added)
		s.release(c.removed...)
	}
	for _, e := range c.entries {
		if n := len(st.log); n == 0 || !st.log[n-1].hasRoom(e.rows, e.size, s.options.BlockRows) {
			next := newSegment(e.rows, e.id, st.spare)
			if n > 0 && !st.log[n-1].closed {
				st.log[n-1].closed = true
				s.wakeSealer()
				next.grow(st.log[n-1].rows.Len()) // The stream fills its segments.
			}
			st.log, st.spare = append(st.log, next), nil
		}
		g := st.log[len(st.log)-1]
		g.add(e.rows, e.size)
		g.lastEntry = e.id
		s.logBytes.Add(int64(e.size))
	}
}

func (st *stream) replaceBlocks(removed, added []*block) {
	byFirst := func(a, b *block) int { return a.first.Compare(b.first) }
	unchanged := len(st.blocks)
	if len(removed) > 0 {
		gone := setOf(removed)
		st.blocks, unchanged = slices.DeleteFunc(st.blocks, func(b *block) bool { return gone[b] }), 0
	}
	for _, b := range added {
		at, _ := slices.BinarySearchFunc(st.blocks[:unchanged], b, byFirst)
		unchanged = at
	}
	st.blocks = append(st.blocks, added...)
	slices.SortFunc(st.blocks[unchanged:], byFirst)
	st.reach = st.reach[:unchanged]
	for i := unchanged; i < len(st.blocks); i++ {
		b := st.blocks[i]
		r := blockReach{last: b.last, maxSeq: b.maxSeq, events: uint64(b.rows)}
		if i > 0 {
			before := st.reach[i-1]
			r = blockReach{last: later(r.last, before.last), maxSeq: max(r.maxSeq, before.maxSeq), events: r.events + before.events}
		}
		st.reach = append(st.reach, r)
	}
	st.tidied = notTidied
}

func setOf(blocks []*block) map[*block]bool {
	set := make(map[*block]bool, len(blocks))
	for _, b := range blocks {
		set[b] = true
	}
	return set
}

func later(p, q column.Position) column.Position {
	if p.Before(q) {
		return q
	}
	return p
}

// candidates returns consecutive blocks that include all within a scan's bounds.
func (st *stream) candidates(o *ScanOptions) []*block {
	from := sort.Search(len(st.reach), func(i int) bool {
		return o.After.Before(st.reach[i].last) && st.reach[i].maxSeq >= o.MinSeq
	})
	rest := st.blocks[from:]
	return rest[:sort.Search(len(rest), func(i int) bool { return o.Through.Before(rest[i].first) })]
}

// findStream returns a stream, or nil if it never had events.
func (s *Store) findStream(id uint64) *stream {
	s.streamsMu.RLock()
	defer s.streamsMu.RUnlock()
	return s.streams[id]
}

func (s *Store) ensureStream(id uint64) *stream {
	if st := s.findStream(id); st != nil {
		return st
	}
	s.streamsMu.Lock()
	defer s.streamsMu.Unlock()
	if s.streams[id] == nil {
		s.streams[id] = newStream(id)
	}
	return s.streams[id]
}

func (s *Store) allStreams() []*stream {
	s.streamsMu.RLock()
	defer s.streamsMu.RUnlock()
	return slices.Collect(maps.Values(s.streams))
}

// Extent returns a stream's number of events and the times they span, which
// for no events are column.Never and column.Beginning.
func (s *Store) Extent(stream uint64) (events uint64, oldest, newest int64) {
	oldest, newest = column.Never, column.Beginning
	st := s.findStream(stream)
	if st == nil {
		return 0, oldest, newest
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	if n := len(st.blocks); n > 0 {
		events, oldest, newest = st.reach[n-1].events, st.blocks[0].first.Time, st.reach[n-1].last.Time
	}
	for _, g := range st.log {
		events, oldest, newest = events+uint64(g.rows.Len()), min(oldest, g.oldest), max(newest, g.top().Time)
	}
	return events, oldest, newest
}

// LeastSeq returns a sequence number no greater than that of any of a stream's events from a time on. It is the
// least of all if the time is column.Beginning, and the greatest uint64 if there are none.
func (s *Store) LeastSeq(stream uint64, from int64) uint64 {
	least := ^uint64(0)
	st := s.findStream(stream)
	if st == nil {
		return least
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	for _, b := range st.blocks {
		if b.last.Time >= from {
			least = min(least, b.minSeq)
		}
	}
	for _, g := range st.log {
		if g.top().Time >= from {
			least = min(least, slices.Min(g.rows.Seqs))
		}
	}
	return least
}

// Oversize returns the bytes of a stream's largest block if one huge event makes that larger than blocks should be, and otherwise 0.
func (s *Store) Oversize(stream uint64) (bytes int64) {
	st := s.findStream(stream)
	if st == nil {
		return 0
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	for _, b := range st.blocks {
		if b.size > 2*blockBytes {
			bytes = max(bytes, int64(b.size))
		}
	}
	return bytes
}

// load reads the descriptions of all blocks, and the logs. It reads no block.
func (s *Store) load() error {
	changes := map[uint64]*change{}
	err := s.eachItem(blockSpace, changes, func(c *change, id uint64, value []byte) error {
		b, live, err := parseDescription(c.stream.id, id, value)
		if err == nil && live {
			c.added = append(c.added, b)
		} else if err == nil {
			s.release(b)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = s.eachItem(entrySpace, changes, func(c *change, id uint64, value []byte) error {
		rows, err := parseEntry(value)
		if err == nil {
			s.install(&change{stream: c.stream, entries: []entry{{id: id, rows: rows, size: vec.Size(rows, 0, rows.Len())}}})
		}
		return err
	})
	for _, c := range changes {
		s.install(c)
	}
	return err
}

// eachItem visits the blocks' descriptions or the log entries, with the change of their stream.
func (s *Store) eachItem(space Space, changes map[uint64]*change, visit func(c *change, id uint64, value []byte) error) error {
	return s.iterate(space, func(it *pebble.Iterator) error {
		for found := it.First(); found; found = it.Next() {
			value, err := it.ValueAndErr()
			if err != nil {
				return err
			}
			if len(it.Key()) != prefixSize+8 {
				return fmt.Errorf("key %x: %w", it.Key(), column.ErrCorrupt)
			}
			stream, id := ownerOf(it.Key()), binary.BigEndian.Uint64(it.Key()[prefixSize:])
			s.lastID.Store(max(s.lastID.Load(), id))
			if changes[stream] == nil {
				changes[stream] = &change{stream: s.ensureStream(stream)}
			}
			if err := visit(changes[stream], id, value); err != nil {
				return fmt.Errorf("key %x: %w", it.Key(), err)
			}
		}
		return nil
	})
}

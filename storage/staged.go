package storage

import (
	"slices"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// Staged is the events of a large transaction, written as blocks before they
// have their final positions. Unless they are published they vanish at Discard
// or the next Open. Less than a block's worth never touches the disk.
type Staged struct {
	store  *Store
	stream uint64
	blocks []*block
	tail   *segment          // rows that do not fill a block yet, or nil
	writer chan stagedBlocks // the outcome of the write in progress, or nil
	err    error
}

type stagedBlocks struct {
	blocks []*block
	err    error
}

// Stage starts staging events for a stream.
func (s *Store) Stage(stream uint64) *Staged { return &Staged{store: s, stream: stream} }

// Add takes ownership of a batch. Its sequence numbers ascend, from above those
// added before. A failed write may be reported by any later call.
func (s *Staged) Add(rows *column.Batch) error {
	if s.err != nil || rows.Len() == 0 {
		return s.err
	}
	if err := checkBatch(rows); err != nil {
		return err
	}
	size := vec.Size(rows, 0, rows.Len())
	large := s.store.fillsBlock(rows.Len(), size)
	if s.tail != nil && (large || !s.tail.hasRoom(rows, size, s.store.options.BlockRows)) {
		s.writeBehind(&s.tail.rows)
		s.tail = nil
	}
	if large {
		s.writeBehind(rows)
		return s.err
	}
	if s.tail == nil {
		s.tail = newSegment(rows, 0, nil)
	}
	s.tail.add(rows, size)
	return s.err
}

// writeBehind writes rows while the caller gathers more.
func (s *Staged) writeBehind(rows *column.Batch) {
	if s.wait() != nil {
		return
	}
	writer := make(chan stagedBlocks, 1)
	s.writer = writer
	go func() {
		blocks, err := s.store.writeBlocks(s.stream, rows)
		writer <- stagedBlocks{blocks, err}
	}()
}

func (s *Staged) wait() error {
	if s.writer != nil {
		written := <-s.writer
		s.blocks, s.err, s.writer = append(s.blocks, written.blocks...), written.err, nil
	}
	return s.err
}

// Flush writes all the events so far as blocks, so that none goes to the log when they are published.
func (s *Staged) Flush() error {
	if s.tail != nil {
		s.writeBehind(&s.tail.rows)
		s.tail = nil
	}
	return s.wait()
}

// Truncate forgets the events with a sequence number of seq or more.
func (s *Staged) Truncate(seq uint64) error {
	if err := s.wait(); err != nil {
		return err
	}
	lose := func(p column.Position) bool { return p.Seq >= seq }
	if s.tail != nil && s.tail.top().Seq >= seq {
		kept := without(&s.tail.rows, lose)
		if s.tail = nil; kept.Len() > 0 {
			s.tail = newSegment(kept, 0, nil)
			s.tail.add(kept, vec.Size(kept, 0, kept.Len()))
		}
	}
	var kept []*block
	for _, b := range s.blocks {
		if b.maxSeq < seq {
			kept = append(kept, b)
			continue
		}
		if b.minSeq < seq && s.err == nil {
			var rest []*block
			rest, _, s.err = s.store.rewriteBlock(b, lose)
			kept = append(kept, rest...)
		}
		s.store.release(b)
	}
	s.blocks = kept
	return s.err
}

// Scan reads the events staged so far, at the positions they were added with.
func (s *Staged) Scan(o ScanOptions) (*Cursor, error) {
	if err := s.wait(); err != nil {
		return nil, err
	}
	var log []*segment
	if s.tail != nil {
		log = append(log, s.tail)
	}
	slices.SortFunc(s.blocks, func(a, b *block) int { return a.first.Compare(b.first) })
	return s.store.newCursor(o, s.blocks, log)
}

// Discard forgets the events that were not published.
func (s *Staged) Discard() {
	_ = s.wait() // Whatever failed is being thrown away.
	s.store.release(s.blocks...)
	s.blocks, s.tail, s.err = nil, nil, nil
}

// prepare adds the staged blocks to a change, and returns the rows that are in
// none. It leaves s as it is, in case the commit fails.
func (s *Staged) prepare(c *change, offset column.Position) (*column.Batch, error) {
	if err := s.wait(); err != nil {
		return nil, err
	}
	for _, b := range s.blocks {
		b.holders.Add(1)
		c.added = append(c.added, b.shifted(offset))
	}
	if s.tail == nil {
		return nil, nil
	}
	rest := s.tail.rows
	rest.Times, rest.Seqs = slices.Clone(rest.Times), slices.Clone(rest.Seqs)
	for i := range rest.Times {
		rest.Times[i] += offset.Time
		rest.Seqs[i] += offset.Seq
	}
	return &rest, nil
}

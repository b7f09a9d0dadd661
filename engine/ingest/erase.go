package ingest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// ErrErasing is the error of PrepareExpire while the stream has another erasure.
var ErrErasing = errors.New("the stream is being erased from")

// ErrAppended is the error of committing a TRUNCATE that later events have overtaken. It needs [Erasure.SpareLater] first.
var ErrAppended = errors.New("the stream has had events since the erasure began")

// Erasure removes events in three steps, of which only the second, which is short, takes the turn:
//
//  1. Preparing writes what is left of the blocks, and lists the unique keys that go.
//  2. Commit makes both count, in one write.
//  3. Finish deletes the listed keys, and the notes of late events that have gone.
//
// A stream has one at a time. Its maker must call Finish, whether or not it commits,
// and sees to it that no pattern will replay the events that go.
type Erasure struct {
	log        *Log
	definition *catalog.Stream
	// events is nil if they all go. The stream then had so many by the _seq that was the last.
	events            *storage.Erasure
	appended, lastSeq uint64
	keys              freedKeys
	// settle brings the stream's state in line with the commit.
	settle func(*commit, *stream)
	// mayEmpty tells the late commits that it may have left with no late event. For RETENTION it is nil.
	mayEmpty func(LateSpan) bool

	committed bool
	// freeing tells that a stored key may belong to an event that has gone.
	freeing atomic.Bool
	// done is closed at the end of Finish, whose error is err.
	done chan struct{}
	err  error
}

func (l *Log) newErasure(definition *catalog.Stream) *Erasure {
	return &Erasure{log: l, definition: definition, keys: freedKeys{store: l.store, stream: definition.ID}, done: make(chan struct{})}
}

// erasureOf returns the stream's erasure, or nil.
func (l *Log) erasureOf(id catalog.ID) *Erasure {
	found, _ := l.erasures.Load(id)
	e, _ := found.(*Erasure)
	return e
}

func (e *Erasure) tryToBegin() bool {
	_, taken := e.log.erasures.LoadOrStore(e.definition.ID, e)
	return !taken
}

func (l *Log) beginErasure(ctx context.Context, definition *catalog.Stream) (*Erasure, error) {
	e := l.newErasure(definition)
	for !e.tryToBegin() {
		if other := l.erasureOf(definition.ID); other != nil {
			if err := other.wait(ctx); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

func (e *Erasure) wait(ctx context.Context) error {
	select {
	case <-e.done:
		return e.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// PrepareErase gets ready to remove the events at the given positions, which are in event order.
func (l *Log) PrepareErase(ctx context.Context, definition *catalog.Stream, positions []column.Position) (*Erasure, error) {
	e, err := l.beginErasure(ctx, definition)
	if err != nil {
		return nil, err
	}
	e.settle = func(c *commit, s *stream) {
		newest := s.working.Newest
		if positions[len(positions)-1].Time >= newest {
			newest = e.events.NewestLeft()
		}
		c.noteErasure(s, newest)
	}
	e.mayEmpty = hasAnyOf(positions)
	return e.prepared(ctx, e.prepareEvents(ctx, column.Beginning, positions))
}

// prepareEvents is for the events before a time, and those at some positions.
func (e *Erasure) prepareEvents(ctx context.Context, before int64, positions []column.Position) (err error) {
	e.events, err = e.log.store.PrepareErasure(ctx, uint64(e.definition.ID), before, positions)
	if err != nil || len(e.definition.Unique) == 0 {
		return err
	}
	return e.listKeys(ctx, ScanAll(), func(at column.Position) bool {
		for len(positions) > 0 && positions[0].Before(at) {
			positions = positions[1:]
		}
		return at.Time < before || len(positions) > 0 && positions[0] == at
	})
}

// hasAnyOf returns a test for the commits that stored any of some events.
func hasAnyOf(positions []column.Position) func(LateSpan) bool {
	sorted := sync.OnceValue(func() []uint64 {
		seqs := make([]uint64, len(positions))
		for i, at := range positions {
			seqs[i] = at.Seq
		}
		slices.Sort(seqs)
		return seqs
	})
	return func(span LateSpan) bool {
		seqs := sorted()
		i, _ := slices.BinarySearch(seqs, span.FirstSeq)
		return i < len(seqs) && seqs[i] <= span.LastSeq
	}
}

// PrepareTruncate gets ready to remove all the events that the stream has now.
func (l *Log) PrepareTruncate(ctx context.Context, definition *catalog.Stream) (*Erasure, error) {
	e, err := l.beginErasure(ctx, definition)
	if err != nil {
		return nil, err
	}
	e.settle = func(c *commit, s *stream) {
		c.write.Erase(uint64(s.id), column.Never, nil)
		c.write.DeleteRange(storage.Range{Space: storage.Unique, Owner: uint64(s.id)})
		s.working.Dropped = column.Beginning
		c.noteErasure(s, column.Beginning)
	}
	e.mayEmpty = func(LateSpan) bool { return true }
	e.appended = l.Stream(definition.ID).Appended
	e.lastSeq = l.Seq()
	return e, nil
}

// SpareLater prepares a TRUNCATE anew, to leave the events that have come since it began.
func (e *Erasure) SpareLater(ctx context.Context) error {
	before := column.Beginning
	later := ScanAll()
	later.MinSeq = e.lastSeq + 1
	err := e.log.Each(e.definition, later, func(batch *column.Batch) error {
		before = batch.Times[0]
		return errStop
	})
	if err != nil && !errors.Is(err, errStop) {
		return err
	}
	var positions []column.Position
	among := ScanAll()
	among.After, among.MaxSeq = column.StartOf(before), e.lastSeq
	err = e.log.Each(e.definition, among, func(batch *column.Batch) error {
		for row := range batch.Len() {
			positions = append(positions, batch.Position(row))
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	e.settle = func(c *commit, s *stream) {
		s.working.Dropped = column.Beginning
		c.noteErasure(s, e.events.NewestLeft())
	}
	return e.prepareEvents(ctx, before, positions)
}

// PrepareExpire gets ready to drop the events before a time, for RETENTION. It waits for no other erasure.
func (l *Log) PrepareExpire(ctx context.Context, definition *catalog.Stream, before int64) (_ *Erasure, err error) {
	e := l.newErasure(definition)
	if !e.tryToBegin() {
		return nil, ErrErasing
	}
	newest := column.Beginning
	e.settle = func(c *commit, s *stream) {
		s.working.Dropped = max(s.working.Dropped, newest+1)
		c.changedStream(s)
	}
	if e.events, err = l.store.PrepareErasure(ctx, uint64(definition.ID), before, nil); err == nil {
		scan := ScanAll()
		scan.Through = column.StartOf(before)
		err = e.listKeys(ctx, scan, func(at column.Position) bool {
			newest = at.Time
			return true
		})
	}
	return e.prepared(ctx, err)
}

func (e *Erasure) prepared(ctx context.Context, err error) (*Erasure, error) {
	if err != nil {
		return nil, errors.Join(err, e.Finish(ctx))
	}
	return e, nil
}

// listKeys asks goes about the events of the blocks that change, in order, and lists the unique keys of those that go.
func (e *Erasure) listKeys(ctx context.Context, scan Scan, goes func(column.Position) bool) error {
	keys := e.log.uniqueKeys(e.definition)
	for index := range keys.canonical {
		scan.Columns = append(scan.Columns, index)
	}
	cursor, err := e.events.Scan(scan.options(e.definition, e.log.computersOf(e.definition)))
	if err != nil {
		return err
	}
	values := make([]column.Value, len(e.definition.Columns))
	return drain(cursor, func(batch *column.Batch) error {
		for row := range batch.Len() {
			if !goes(batch.Position(row)) {
				continue
			}
			for i, index := range scan.Columns {
				values[index] = batch.Columns[i].At(row)
			}
			if err := e.keys.addRow(keys, values); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// Commit removes the events, and returns once that is durable.
func (e *Erasure) Commit() error {
	err := e.log.alone(func(c *commit) error {
		s, err := e.log.find(e.definition)
		if err != nil || e.events != nil && e.events.Empty() {
			return err
		}
		if e.events != nil {
			c.write.Apply(e.events)
		} else if s.working.Appended != e.appended {
			return ErrAppended
		}
		e.freeing.Store(e.keys.lists > 0)
		e.keys.commit(c.write)
		e.settle(c, s)
		return nil
	})
	e.committed = err == nil
	return err
}

// Finish ends the erasure. If ctx ends while keys are left to free, the stream takes
// no more erasures and cannot tell duplicates until the next start has gone on with that.
func (e *Erasure) Finish(ctx context.Context) error {
	defer close(e.done)
	if e.events != nil {
		e.events.Discard()
	}
	if e.committed {
		e.err = e.keys.free(ctx)
	} else {
		e.keys.discard()
	}
	if e.err != nil {
		return e.err
	}
	defer e.log.erasures.Delete(e.definition.ID)
	e.freeing.Store(false)
	if !e.committed {
		return nil
	}
	return e.log.forgetLate(ctx, e.definition, e.mayEmpty)
}

// Erase removes the events at the given positions, which are in event order.
func (l *Log) Erase(definition *catalog.Stream, positions []column.Position) error {
	return complete(l.PrepareErase(context.Background(), definition, positions))
}

// Truncate removes all of a stream's events.
func (l *Log) Truncate(definition *catalog.Stream) error {
	return complete(l.PrepareTruncate(context.Background(), definition))
}

// Expire drops the events before a time, for RETENTION.
func (l *Log) Expire(definition *catalog.Stream, before int64) error {
	return complete(l.PrepareExpire(context.Background(), definition, before))
}

func complete(e *Erasure, err error) error {
	if err != nil {
		return err
	}
	if err = e.Commit(); errors.Is(err, ErrAppended) {
		if err = e.SpareLater(context.Background()); err == nil {
			err = e.Commit()
		}
	}
	return errors.Join(err, e.Finish(context.Background()))
}

// noteErasure lets backtests and new patterns forget an erased event's time. The
// clocks that exist keep theirs, and stamps never go back.
func (c *commit) noteErasure(s *stream, newest int64) {
	s.working.Erasures++
	if !s.definition.IsStamped() {
		s.working.Newest = newest
	}
	c.changedStream(s)
	c.moveClocks(s)
}

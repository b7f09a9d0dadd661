package storage

import (
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// maxWriteBytes keeps a write clear of the size at which Pebble panics.
const maxWriteBytes = math.MaxInt32

var (
	// ErrTooLarge is the error of committing more than 2 GiB of records at once.
	ErrTooLarge = errors.New("one commit cannot change more than 2 GiB of records")

	errWriteDone = errors.New("storage: the write was already committed or closed")
)

// Batches are made without a database, so that filling one needs no lock.
var batches = sync.Pool{New: func() any { return new(pebble.Batch) }}

func newBatch() *pebble.Batch { return batches.Get().(*pebble.Batch) }

func freeBatch(batch *pebble.Batch) {
	batch.Reset()
	batches.Put(batch)
}

// Only an indexed batch can fail to take a change, and none here is.

func set(batch *pebble.Batch, key, value []byte) { _ = batch.Set(key, value, nil) }

func remove(batch *pebble.Batch, key []byte) { _ = batch.Delete(key, nil) }

func (s *Store) deleteSpan(batch *pebble.Batch, keys span) {
	if !keys.isEmpty() {
		_ = batch.DeleteRange(keys.from, keys.to, nil)
		s.garbage.note(keys, unknownSize)
	}
}

// Write is an atomic change, with no effect until Commit. Its changes of
// records apply in the order in which they were made.
type Write struct {
	store   *Store
	batch   *pebble.Batch
	key     []byte
	streams map[uint64]*streamWrite
	err     error
}

// streamWrite is what a write asks of one stream.
type streamWrite struct {
	appends   []*column.Batch
	published []publication
	erasure   *erasure
	prepared  *Erasure
	drop      bool
}

type publication struct {
	staged *Staged
	offset column.Position
}

// NewWrite starts a change. It must be committed or closed.
func (s *Store) NewWrite() *Write { return &Write{store: s, batch: newBatch()} }

// hasRoom reports whether the write can take more, and makes Commit fail if not.
func (w *Write) hasRoom(size int) bool {
	if w.err == nil && w.batch.Len()+size > maxWriteBytes {
		w.err = ErrTooLarge
	}
	return w.err == nil
}

// Room returns how many more bytes of records the write can take.
func (w *Write) Room() int { return maxWriteBytes - w.batch.Len() }

// Expect makes room for about so many more bytes of records, which spares a large write some copying.
func (w *Write) Expect(bytes int) {
	const worthwhile = 1 << 20
	if bytes >= worthwhile && w.err == nil && bytes < w.Room() {
		_ = w.batch.SetRepr(append(make([]byte, 0, w.batch.Len()+bytes+worthwhile), w.batch.Repr()...)) // it is a batch's own
	}
}

// Set writes a record. It copies the name and the value.
func (w *Write) Set(key Key, value []byte) {
	if w.hasRoom(len(key.Name) + len(value)) {
		w.key = key.appendTo(w.key[:0])
		set(w.batch, w.key, value)
	}
}

// Delete removes a record.
func (w *Write) Delete(key Key) {
	if w.hasRoom(len(key.Name)) {
		w.key = key.appendTo(w.key[:0])
		remove(w.batch, w.key)
	}
}

// DeleteRange removes the records of a range. Their disk space comes back soon after.
func (w *Write) DeleteRange(r Range) {
	if w.hasRoom(len(r.From) + len(r.To)) {
		w.store.deleteSpan(w.batch, r.span())
	}
}

// DropOwner removes an owner's events, and its records in every space but
// Definitions, including those given to this write so far.
func (w *Write) DropOwner(owner uint64) {
	for space := Definitions + 1; space <= lastRecordSpace; space++ {
		w.DeleteRange(Range{Space: space, Owner: owner})
	}
	*w.stream(owner) = streamWrite{drop: true, erasure: &erasure{before: everything.Through.Time}}
}

func (w *Write) stream(id uint64) *streamWrite {
	if w.streams == nil {
		w.streams = map[uint64]*streamWrite{}
	}
	if w.streams[id] == nil {
		w.streams[id] = &streamWrite{}
	}
	return w.streams[id]
}

// Append adds events, in any order, and takes ownership of the batch. A batch
// may have more columns than the stream's earlier ones.
func (w *Write) Append(stream uint64, b *column.Batch) {
	if w.err != nil || b.Len() == 0 {
		return
	}
	if w.err = checkBatch(b); w.err == nil {
		sw := w.stream(stream)
		sw.appends = append(sw.appends, b)
	}
}

// Publish adds staged events to their stream, with baseSeq added to their
// sequence numbers and stamp to their times. A successful Commit empties s.
func (w *Write) Publish(s *Staged, baseSeq uint64, stamp int64) {
	sw := w.stream(s.stream)
	sw.published = append(sw.published, publication{staged: s, offset: column.Position{Time: stamp, Seq: baseSeq}})
}

// Erase removes the events with a time before the given one, and those at the
// given positions. It does not apply to events that this same write adds.
// Other commits wait while blocks are written anew; with PrepareErasure they do not.
func (w *Write) Erase(stream uint64, before int64, positions []column.Position) {
	sw := w.stream(stream)
	if sw.erasure == nil {
		sw.erasure = &erasure{before: before}
	}
	sw.erasure.before = max(sw.erasure.before, before)
	sw.erasure.positions = append(sw.erasure.positions, positions...)
	slices.SortFunc(sw.erasure.positions, column.Position.Compare)
}

// EraseTimes is Erase for the events from one time through another. The calls of one write come in order, and do not overlap.
func (w *Write) EraseTimes(stream uint64, from, through int64) {
	w.Erase(stream, math.MinInt64, nil)
	e := w.stream(stream).erasure
	e.stretches = append(e.stretches, stretch{from, through})
}

// Empty reports whether there is nothing to commit.
func (w *Write) Empty() bool {
	return w.batch == nil || w.err == nil && w.batch.Empty() && len(w.streams) == 0
}

// Close abandons the write. After Commit it does nothing.
func (w *Write) Close() {
	if w.batch != nil {
		freeBatch(w.batch)
	}
	*w = Write{store: w.store, err: errWriteDone}
}

// Commit applies the write and closes it. With sync it returns once this commit
// and all earlier ones are durable, even if the write is empty. The commit that
// meets a disk failure may or may not be there after a restart, but never in part.
func (w *Write) Commit(sync bool) error { return w.commit(func() {}, sync) }

// CommitLocking is Commit, but takes a lock just before the write can be read, and returns with it even after an error.
// So those who read under the lock never wait for the journal. They must not commit while they have it.
func (w *Write) CommitLocking(lock sync.Locker, durably bool) error {
	take := sync.OnceFunc(lock.Lock)
	defer take()
	return w.commit(take, durably)
}

func (w *Write) commit(prepare func(), sync bool) error {
	defer w.Close()
	switch {
	case w.err != nil:
		return w.err
	case len(w.streams) > 0:
		return w.commitWithEvents(prepare, sync)
	case sync && w.batch.Empty():
		_ = w.batch.LogData(nil, nil) // Pebble would skip an empty batch.
	}
	return w.store.applyAfter(prepare, w.batch, sync)
}

func (w *Write) commitWithEvents(prepare func(), sync bool) error {
	s := w.store
	s.appending.Lock()
	defer s.appending.Unlock()
	erases := false
	for id, sw := range w.streams {
		if err := s.limitLog(s.ensureStream(id)); err != nil {
			return err
		}
		erases = erases || sw.erasure != nil || sw.prepared != nil
	}
	if erases {
		s.replacing.Lock()
		defer s.replacing.Unlock()
	}
	changes := make([]change, 0, len(w.streams))
	var err error
	for id, sw := range w.streams {
		changes = append(changes, change{stream: s.ensureStream(id)})
		if err = w.prepare(&changes[len(changes)-1], sw); err != nil {
			break
		}
	}
	if err == nil {
		_ = w.batch.LogData(nil, nil) // Pebble would not sync an empty batch.
		err = s.applyAfter(prepare, w.batch, sync)
	}
	for i := range changes {
		if c := &changes[i]; err != nil {
			s.release(c.added...)
		} else {
			w.finish(c, w.streams[c.stream.id])
		}
	}
	return err
}

// prepare writes the blocks that a stream's change needs, and puts the rest of it into the batch.
func (w *Write) prepare(c *change, sw *streamWrite) error {
	s := w.store
	if sw.erasure != nil {
		if err := s.prepareErasure(c, sw.erasure); err != nil {
			return err
		}
	}
	if sw.prepared != nil {
		if err := sw.prepared.addTo(c); err != nil {
			return err
		}
	}
	appends := sw.appends
	for _, p := range sw.published {
		rest, err := p.staged.prepare(c, p.offset)
		if err != nil {
			return err
		}
		if rest != nil {
			appends = append(appends, rest)
		}
	}
	for _, rows := range appends {
		size := vec.Size(rows, 0, rows.Len())
		if s.fillsBlock(rows.Len(), size) || !w.hasRoomInLog(size) {
			blocks, err := s.writeBlocks(c.stream.id, rows)
			if err != nil {
				return err
			}
			c.added = append(c.added, blocks...)
			continue
		}
		id := s.lastID.Add(1)
		s.encodedEntry = appendEntry(s.encodedEntry[:0], rows)
		set(w.batch, idKey(entrySpace, c.stream.id, id), s.encodedEntry)
		c.entries = append(c.entries, entry{id: id, rows: rows, size: size})
	}
	s.record(w.batch, c)
	return nil
}

func (w *Write) hasRoomInLog(size int) bool { return w.batch.Len()+size <= logBytesToSeal }

// fillsBlock reports whether so many rows are enough for a block of their own.
func (s *Store) fillsBlock(rows, size int) bool {
	return rows > s.options.BlockRows/2 || size > blockBytes/2
}

func (w *Write) finish(c *change, sw *streamWrite) {
	s, st := w.store, c.stream
	s.install(c)
	for _, p := range sw.published {
		p.staged.Discard()
	}
	if len(sw.appends)+len(sw.published) > 0 {
		st.mu.Lock()
		st.writtenAt = time.Now()
		st.mu.Unlock()
	} else if sw.drop {
		s.streamsMu.Lock()
		delete(s.streams, st.id)
		s.streamsMu.Unlock()
	}
}

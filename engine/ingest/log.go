// Package ingest is the one commit path. Events, definitions and clock moves
// all pass through a Log in one order, and are acknowledged once synced.
//
// The log, not the patterns, moves the clocks and decides which events are
// late, and it records both in the same atomic write as the events. What a
// pattern must match is therefore fixed by stored data alone, however far the
// pattern has got and whenever it is replayed.
//
// # A commit
//
// A transaction gathers its rows, and claims its unique keys, before it commits and
// without holding up anyone. It then joins a queue. Whichever writer gets the turn
// applies all that are queued to the working half of each stream and clock, writes
// them with one sync, copies the working halves to the durable ones, which readers
// see, and acknowledges. Definitions take the turn for a write of their own, and so does
// an Erasure, whose long work comes before and after that.
//
// # Locks
//
//   - Log.turn is held for a whole write, the sync included. It guards the header, the
//     working halves and the set of clocks. What Define is given runs under it, and so must not commit.
//   - Log.showing is held within the turn, except while a write waits for a replicated store's journal. Under it, the
//     store has just what the durable halves say. Readers take it and not the turn, so that they go on through an outage.
//   - Log.queueMu guards the queue.
//   - Log.mu guards the durable halves. They change only under both it and the turn,
//     so either is enough to read them.
//   - lockTable.mu guards the unique keys, rows and tables that open transactions have
//     locked. Whoever waits for one of those holds none of these meanwhile.
//
// The turn comes first, and then showing. The other three are held briefly, and no lock is taken under them.
//
// # Invariants
//
//   - Sequence numbers are given in commit order, with no gaps, and readers stop at the last that is synced.
//   - While the turn is free, the working halves equal the durable ones. A write that
//     fails breaks that, so every later one is refused.
//   - A clock never goes back. An event that is committed behind it is noted as late in
//     the same write, and a server-stamped event is never behind it.
//   - A change of a table that a query reads is stored with an edit, which says from what _seq on events read it.
//   - A claim is released only once its key is stored, or its row is given up. So a key that is in use
//     is always in the lock table or in the store.
//   - A stored key belongs to a stored event, except while an Erasure is freeing keys. A row
//     that meets a stored key then waits for it.
package ingest

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// ErrClosed is the error of a commit after Close.
var ErrClosed = errors.New("the server is shutting down")

// Options configures a Log.
type Options struct {
	// Now reads the wall clock, in microseconds since 1970.
	Now func() int64
	// Canonical is machine.Compiler's, for unique keys.
	Canonical func(column.Type) func(column.Value) column.Value
	// CompileColumn is machine.ColumnCompiler's, for streams with computed columns.
	CompileColumn func(*catalog.Stream, int) (machine.ComputedColumn, error)
	// OnCommit, if set, is told of each synced write.
	OnCommit func(events uint64, took time.Duration)
}

// Log orders and stores commits. It is safe for concurrent use.
type Log struct {
	store   *storage.Store
	options Options
	// started is when producers could last begin to write: at the start, or at the end of an outage.
	started atomic.Int64
	outages uint64
	locks   lockTable
	// erasures maps the id of a stream to its Erasure, while it has one.
	erasures   sync.Map
	unfinished []*Erasure

	// turn is held by whoever is writing. It guards the fields after it, and
	// the working halves of streams and clocks.
	turn   chan struct{}
	failed error
	// crowded tells that the last write had several writers.
	crowded bool
	header  header
	clocks  map[uint64]*Clock
	// holds is working, and durableHolds follows it. That changes under both showing and mu.
	holds, durableHolds map[catalog.ID][]Partition

	showing sync.Mutex
	// inFlight tells that a write has let go of showing, and is not yet in the store.
	inFlight bool

	queueMu sync.Mutex
	queue   []*request

	catalog    atomic.Pointer[catalog.Catalog]
	durableSeq atomic.Uint64
	// mu guards the durable halves of streams and clocks. The streams map changes
	// only with both mu and the turn.
	mu      sync.Mutex
	streams map[catalog.ID]*stream
	// editions changes as streams does.
	editions map[catalog.ID]*edition
}

// header is the log's own stored state.
type header struct {
	seq uint64
	// wall is the latest reading of the wall clock, which keeps stamps from going backwards.
	wall      int64
	lastClock uint64
}

// request is a change that waits to share a sync with others. Its apply either
// fails before it has changed anything, or succeeds.
type request struct {
	apply func(*commit) error
	err   error
	done  chan struct{}
}

// Open loads the log from a store.
func Open(store *storage.Store, options Options) (*Log, error) {
	l := &Log{
		store: store, options: options,
		turn:         make(chan struct{}, 1),
		clocks:       map[uint64]*Clock{},
		holds:        map[catalog.ID][]Partition{},
		durableHolds: map[catalog.ID][]Partition{},
		streams:      map[catalog.ID]*stream{},

		editions: map[catalog.ID]*edition{},
	}
	l.started.Store(options.Now())
	if err := l.load(); err != nil {
		return nil, fmt.Errorf("opening the commit log: %w", err)
	}
	return l, nil
}

// Close waits for the write in progress and refuses later ones.
func (l *Log) Close() {
	l.turn <- struct{}{}
	l.failed = ErrClosed
	<-l.turn
}

// Catalog returns the durable definitions.
func (l *Log) Catalog() *catalog.Catalog { return l.catalog.Load() }

// Seq returns the greatest durable sequence number. Pebble shows a write before
// it is synced, so every reader stops here.
func (l *Log) Seq() uint64 { return l.durableSeq.Load() }

// submit applies a change and waits until it is durable. Whoever gets the turn
// writes for all who are waiting, so a lone writer is never handed off.
func (l *Log) submit(apply func(*commit) error) error {
	r := &request{apply: apply, done: make(chan struct{})}
	l.queueMu.Lock()
	l.queue = append(l.queue, r)
	l.queueMu.Unlock()
	select {
	case <-r.done:
	case l.turn <- struct{}{}:
		select {
		case <-r.done:
		default:
			l.writeQueue()
		}
		<-l.turn
	}
	return r.err
}

func (l *Log) writeQueue() {
	if l.crowded {
		runtime.Gosched() // writers that are about to join get to share the sync
	}
	l.queueMu.Lock()
	group := l.queue
	l.queue = nil
	l.queueMu.Unlock()
	l.crowded = len(group) > 1

	err := l.write(func(c *commit) error {
		for _, r := range group {
			r.err = r.apply(c)
		}
		return nil
	})
	for _, r := range group {
		if r.err == nil {
			r.err = err
		}
		close(r.done)
	}
}

// alone applies a change in a write of its own, which is dropped if apply fails.
func (l *Log) alone(apply func(*commit) error) error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	return l.write(apply)
}

// write needs the turn.
func (l *Log) write(apply func(*commit) error) error {
	if l.failed != nil {
		return l.failed
	}
	began := time.Now()
	l.showing.Lock()
	defer l.showing.Unlock()
	l.header.wall = max(l.header.wall, l.options.Now())
	if past, cause := l.store.Outage(); past > l.outages || cause != nil {
		l.outages = past
		l.started.Store(l.header.wall)
	}
	c := &commit{log: l, write: l.store.NewWrite(), showing: &l.showing}
	defer c.write.Close()
	if err := apply(c); err != nil {
		return err
	}
	if !c.encode() {
		c.publishHolds()
		return nil
	}
	if err := c.store(); err != nil {
		// The working state is now ahead of the disk, so nothing may build on it.
		l.failed = err
		return err
	}
	events := l.header.seq - l.durableSeq.Load()
	c.publish()
	if l.options.OnCommit != nil {
		l.options.OnCommit(events, time.Since(began))
	}
	return nil
}

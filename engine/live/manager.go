// Package live keeps patterns running and serves their tables and subscriptions.
//
// A live pattern is a backtest taken in steps. Each step reads the stored events
// between the pattern's position and its clock's head, less those that the log
// marked late. Storage is thus the only reorder buffer, and a pattern that is
// building, resuming or recovering is simply one that is further behind.
//
// Matches are a function of durable input, so they are written without a sync
// and shown at once. After a crash a pattern goes back to its last checkpoint and
// finds the same matches under the same ids.
//
// # Who owns a pattern
//
// A pattern's machines, record and last id have one owner at a time, and no lock.
// While the pattern runs, the owner is its cohort: a goroutine that steps the
// patterns of one clock together. A statement that changes it takes the pattern's
// control, has the cohort let go between two events, and starts it again afterwards.
// If an event takes too long for that, the run is given up, and the next starts from the checkpoint.
// Everyone else reads the copy that the owner last showed.
//
// # Locks
//
// They are taken in this order:
//
//  1. pattern.control, by the statement or takeover that changes the pattern. Several are
//     waited for in order of id. CREATE takes a new pattern's out of turn, which cannot wait.
//  2. Manager.history, while a run begins or an erasure commits, so that the two
//     never overlap. It is held for a commit at most, and never while waiting for a pattern.
//  3. The log's turn, inside ingest.Log.Define.
//  4. pattern.tableMu, to remove or seal rows, or for reading, to open a consistent view of them.
//     A commit takes it at its last moment, so no holder waits for a replicated store's journal.
//  5. Manager.mu, for the set of patterns and for what each shows. It is never held
//     while waiting, for the disk or for anything but a clock's head.
//
// A cohort takes neither of the first two, so their holders may wait for it.
//
// # Invariants
//
//   - Rows are written in order of id, all those of one point together with the last
//     id, and before any checkpoint that has passed them. A crash keeps a prefix of
//     the writes, so a table is never behind its checkpoint.
//   - Rows after the last id are invisible. REBUILD writes there, and a start removes them.
//   - A replay meets the input that the first run met. DELETE and TRUNCATE first have
//     the running patterns checkpoint, and RETENTION stays behind every checkpoint.
//     Where a run was given up, the record says how far it had got.
//   - A replay computes what the first run computed. A checkpoint with another
//     version's answers or layout is taken over instead: see takeover.go.
//   - Only a run that has met no error is checkpointed.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/memory"
)

// Options configures a Manager.
type Options struct {
	Compiler machine.Compiler
	Logger   *slog.Logger
	// Budget is the most bytes of state that one pattern may hold.
	Budget int64
	// Memory, if set, is the account that the patterns draw on.
	Memory *memory.Account
	// A pattern checkpoints after this long or this many events, whichever comes first.
	CheckpointInterval time.Duration
	CheckpointEvents   uint64
	// RetentionPeriod is how often RETENTION is applied, by default twice a second.
	RetentionPeriod time.Duration
	// UnreadPatience is how long a subscription to a query that is not read may hold that back, by default 30 seconds.
	UnreadPatience time.Duration
}

// Manager runs all the patterns of a store. It is safe for concurrent use.
type Manager struct {
	store   *storage.Store
	log     *ingest.Log
	options Options
	// upgrader is the compiler, or nil if that is no Upgrader.
	upgrader machine.Upgrader
	ctx      context.Context
	cancel   context.CancelCauseFunc
	workers  sync.WaitGroup

	// history is held while a run begins or an erasure commits.
	history lock
	// tidiers are by table, and need history.
	tidiers map[catalog.ID]*edits.Tidier

	// mu guards what follows, and the shown half of each pattern.
	mu       sync.Mutex
	patterns map[catalog.ID]*pattern
	watchers map[*pattern]bool
	// pools has, for each clock, the cohort that patterns join once they are up to date.
	pools map[*ingest.Clock]*cohort
	sent  map[catalog.ID]uint64
}

// Open loads the patterns from their checkpoints. They catch up in the background.
func Open(store *storage.Store, log *ingest.Log, options Options) (*Manager, error) {
	m := &Manager{
		store: store, log: log, options: options, history: newLock(),
		patterns: map[catalog.ID]*pattern{}, watchers: map[*pattern]bool{},
		pools: map[*ingest.Clock]*cohort{}, sent: map[catalog.ID]uint64{}, tidiers: map[catalog.ID]*edits.Tidier{},
	}
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	m.upgrader, _ = options.Compiler.(machine.Upgrader)
	runnable, foreign, err := m.load()
	if err != nil {
		m.cancel(err)
		return nil, err
	}
	for _, p := range foreign {
		m.takeOverInBackground(p)
	}
	m.start(runnable...)
	for _, erasure := range log.Unfinished() {
		m.finishInBackground(erasure)
	}
	m.workers.Go(m.maintain)
	m.workers.Go(m.sealRows)
	return m, nil
}

// load returns the patterns that can run from their checkpoints, and those that need a takeover.
func (m *Manager) load() (runnable, foreign []*pattern, err error) {
	definitions := m.log.Catalog()
	for _, definition := range catalog.All[*catalog.Pattern](definitions) {
		p, needsTakeover, err := m.loadPattern(definition)
		if err != nil {
			return nil, nil, fmt.Errorf("loading %s: %w", catalog.Describe(definition), err)
		}
		m.patterns[definition.ID] = p
		if needsTakeover {
			foreign = append(foreign, p)
		} else if p.run != nil {
			runnable = append(runnable, p)
		}
	}
	for _, sink := range catalog.All[*catalog.Sink](definitions) {
		if m.sent[sink.ID], err = m.loadID(sentKey(sink.ID)); err != nil {
			return nil, nil, err
		}
	}
	return runnable, foreign, errors.Join(m.log.Sweep(), m.sweep(definitions))
}

// Close checkpoints the patterns and stops them. Open subscriptions end with an error.
func (m *Manager) Close() error {
	m.cancel(ingest.ErrClosed)
	m.history.acquireAlways() // whoever comes after this finds the manager closed
	m.history.release()
	patterns := m.all()
	for _, p := range patterns {
		p.control.acquireAlways()
		defer p.control.release()
	}
	m.workers.Wait()
	return m.save(slices.DeleteFunc(slices.Clone(patterns), func(p *pattern) bool { return p.run == nil })...)
}

// whileNoRunBegins does some work under Manager.history, unless the manager is closed.
func (m *Manager) whileNoRunBegins(ctx context.Context, work func() error) error {
	if err := m.history.acquire(ctx); err != nil {
		return err
	}
	defer m.history.release()
	if err := context.Cause(m.ctx); err != nil {
		return err
	}
	return work()
}

func inLockOrder(a, b *pattern) int { return cmp.Compare(a.id, b.id) }

// all returns the patterns in order of id, which is that of their locks.
func (m *Manager) all() []*pattern {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.patterns), inLockOrder)
}

func (m *Manager) find(definition *catalog.Pattern) (*pattern, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.patterns[definition.ID]; p != nil {
		return p, nil
	}
	return nil, dropped(definition)
}

func (m *Manager) logger(p *pattern) *slog.Logger {
	return m.options.Logger.With("database", p.definition.Database, "pattern", p.definition.Name)
}

func dropped(definition *catalog.Pattern) error {
	return fmt.Errorf("%s %w any more", catalog.Describe(definition), catalog.ErrNotFound)
}

// lock is a mutex that a statement can stop waiting for.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l lock) tryAcquire() bool {
	select {
	case l <- struct{}{}:
		return true
	default:
		return false
	}
}

func (l lock) acquireAlways() { l <- struct{}{} }

func (l lock) release() { <-l }

// within returns a context that ends with either of two, and with that one's cause.
func within(ctx, other context.Context) (context.Context, func()) {
	joined, cancel := context.WithCancelCause(ctx)
	if other.Err() != nil {
		cancel(context.Cause(other))
	}
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return joined, func() {
		stop()
		cancel(nil)
	}
}

package live

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// State is what a pattern is doing.
type State string

// The states, as SHOW PATTERNS spells them.
const (
	Building State = "building"
	Running  State = "running"
	Paused   State = "paused"
	Failed   State = "failed"
)

func (s State) active() bool { return s == Building || s == Running }

// pattern is one live pattern, or the unnamed one behind a subscription to a query.
type pattern struct {
	id catalog.ID
	// ctx ends when the pattern is dropped or the server stops.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// control is held by the statement that is changing the pattern.
	control lock
	// deliver is set for an unnamed pattern, which stores nothing.
	deliver chan []Row
	// statement is then the memory of that subscription.
	statement *memory.Holder
	// unread tells that it waits for its client to take some matches.
	unread atomic.Bool
	// activity needs no lock.
	activity *activity

	// These belong to the pattern's cohort while it runs, and otherwise to whoever holds control.
	definition *catalog.Pattern
	clock      *ingest.Clock
	record     record
	lastID     uint64
	run        *run
	// aloneUntil keeps a pattern that held up others out of their cohort for a while.
	aloneUntil time.Time

	// These are guarded by Manager.mu.
	shown   shown
	changed chan struct{}
	cohort  *cohort
	// released is closed once the pattern's cohort has let go of it, and leaving asks it to.
	released   chan struct{}
	leaving    bool
	recovering bool
	rebuilding bool
	takingOver bool
	followers  []*follower
	// hindrance is set while an unnamed pattern is behind and holds back RETENTION.
	hindrance *hindrance

	// tableMu is held, with control, to remove or seal rows. It is read-held to open a consistent view of them.
	tableMu sync.RWMutex
	table   table
	// trimmedAt is when RETENTION last cut into the blocks. It needs control.
	trimmedAt time.Time
	sealing   sealing
}

// shown is what readers may know of a pattern.
type shown struct {
	definition  *catalog.Pattern
	clock       *ingest.Clock
	record      record
	at          progress
	stats       machine.Stats
	lastID      uint64
	hasDeadline bool
}

// progress is how far a run has got.
type progress struct {
	// Position is a point with every event up to it pushed, and every earlier instant ended.
	Position column.Position `json:"position"`
	// Settled is a _seq up to which lateness no longer matters: such an event is
	// either before Position or was stored before the run began.
	Settled uint64 `json:"settled"`
	// Seen is the clock's count of events at the last head reached.
	Seen uint64 `json:"seen"`
}

func progressAt(head ingest.Head) progress {
	return progress{Position: head.Position, Settled: head.Seq, Seen: head.Appended}
}

func (p progress) covers(goal progress) bool {
	return !p.Position.Before(goal.Position) && p.Settled >= goal.Settled && p.Seen >= goal.Seen
}

func (m *Manager) newPattern(definition *catalog.Pattern) *pattern {
	p := &pattern{id: definition.ID, definition: definition, control: newLock(), activity: &activity{}}
	p.ctx, p.cancel = context.WithCancelCause(m.ctx)
	return p
}

// show lets readers see where the patterns stand. The caller owns them.
func (m *Manager) show(patterns ...*pattern) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range patterns {
		s := &p.shown
		s.definition, s.clock, s.record = p.definition, p.clock, p.record
		p.showProgress()
	}
}

// showProgress is the part of show that each step needs. It needs Manager.mu.
func (p *pattern) showProgress() {
	s := &p.shown
	s.lastID = p.lastID
	s.hasDeadline = p.run != nil && p.run.isTimed && p.run.due < column.Never && p.run.stats.Attempts > 0
	if p.run != nil {
		s.at, s.stats = p.run.at, p.run.stats
	} else {
		s.at, s.stats = p.record.At, p.record.Stats
	}
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

func (m *Manager) look(p *pattern) shown {
	m.mu.Lock()
	defer m.mu.Unlock()
	return p.shown
}

// await waits until ready says so. It calls ready with Manager.mu held.
func (m *Manager) await(ctx context.Context, p *pattern, ready func(*shown) bool) error {
	for {
		m.mu.Lock()
		if p.ctx.Err() == nil && ready(&p.shown) {
			m.mu.Unlock()
			return nil
		}
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		m.mu.Unlock()
		select {
		case <-changed:
		case <-p.ctx.Done():
			return context.Cause(p.ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// catchUp waits until a pattern has matched every acknowledged commit, or has stopped.
func (m *Manager) catchUp(ctx context.Context, p *pattern) error {
	return m.catchUpReporting(ctx, p, func(int64) {})
}

func (m *Manager) catchUpReporting(ctx context.Context, p *pattern, report func(time int64)) error {
	clock := m.look(p).clock
	goal := progressAt(clock.Head())
	return m.await(ctx, p, func(s *shown) bool {
		if s.clock != clock { // it was replaced meanwhile
			clock, goal = s.clock, progressAt(s.clock.Head())
		}
		report(s.at.Position.Time)
		return !p.takingOver && (!s.record.State.active() || s.at.covers(goal))
	})
}

// tick brings the patterns' clocks up to the wall clock.
func (m *Manager) tick(patterns []*pattern) {
	ticked := map[*ingest.Clock]bool{}
	for _, p := range patterns {
		if clock := m.look(p).clock; !ticked[clock] {
			ticked[clock] = true
			_ = clock.Tick() // with a failed disk the clock stands still, and reads go on
		}
	}
}

// tickForRead leaves the clocks standing while a replicated store's writes have to wait.
func (m *Manager) tickForRead(patterns []*pattern) {
	const longest = time.Second
	if !m.store.IsReplicated() {
		m.tick(patterns)
		return
	}
	if _, outage := m.store.Outage(); outage != nil {
		return
	}
	ticked := make(chan struct{})
	go func() {
		defer close(ticked)
		m.tick(patterns)
	}()
	select {
	case <-ticked:
	case <-time.After(longest):
	}
}

// How long a read waits for a pattern that is behind. Recovery gets longer: it
// is bounded by the checkpoint interval, and brings back rows that clients have seen.
const (
	patience         = 3 * time.Second
	recoveryPatience = time.Minute
)

// freshen gives the patterns a moment to catch up, and returns those that did not.
func (m *Manager) freshen(ctx context.Context, patterns ...*pattern) (behind map[*pattern]bool, err error) {
	began := time.Now()
	m.tickForRead(patterns)
	for _, p := range patterns {
		m.mu.Lock()
		wait := patience
		if p.recovering {
			wait = recoveryPatience
		}
		m.mu.Unlock()
		limited, cancel := context.WithDeadline(ctx, began.Add(wait))
		late := m.catchUp(limited, p)
		cancel()
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if late != nil {
			if behind == nil {
				behind = map[*pattern]bool{}
			}
			behind[p] = true
		}
	}
	return behind, nil
}

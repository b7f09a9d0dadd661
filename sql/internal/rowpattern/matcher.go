package rowpattern

import (
	"cmp"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Matcher is a program's [machine.Machine]. For a plain SELECT, whose data has an end, it also has [Matcher.End].
type Matcher struct {
	*Program
	env machine.Env
	reader

	window        int64
	behind, ahead int
	// outlasts is Program.outlastsSearches.
	outlasts, showsUnmatched bool

	partitions column.KeyMap[*partition]
	// recent has some of them, by their keys' hashes. Its length is a power of two.
	recent []*partition
	// spare is an empty partition. An event that leaves nothing behind uses it, and costs no entry in the map.
	spare     *partition
	deadlines deadlines
	arrivals  uint64
	stats     machine.Stats

	// clock is the first instant that has not ended, and ended tells that no more rows will come.
	clock int64
	ended bool
	// now is the time of the event or deadline that is being handled. atEnd tells a deadline.
	now   int64
	atEnd bool
	// fuel counts the steps until the next look at the budget and for an interruption.
	fuel int

	// outer is the frame of what comes before and after the clause.
	outer     functions.Frame
	keyValues []column.Value
	keys      column.KeyBuilder
	pasts     pasts
	// listed marks the steps that are in a list being made.
	listed []bool
	// shortcuts is nil where there can be none.
	shortcuts     *shortcuts
	shortcutBytes int64
	result        result
	trace         *tracer
}

// NewMatcher returns a matcher that has had no event.
func (p *Program) NewMatcher(env machine.Env) *Matcher {
	m := p.newMatcher(env)
	m.shortcuts = m.newShortcuts()
	return m
}

// newMatcher returns one that takes every step of every search.
func (p *Program) newMatcher(env machine.Env) *Matcher {
	m := &Matcher{
		Program: p, env: env, reader: newReader(p), window: p.within(), outlasts: p.outlastsSearches(), clock: column.Beginning,
		outer: functions.Frame{Vars: make([]functions.Binding, 1)}, keyValues: make([]column.Value, len(p.Key)),
		pasts: newPasts(p), result: newResult(p), showsUnmatched: p.Clause.Output == syntax.WithUnmatched,
	}
	m.behind, m.ahead = p.reach()
	m.fitRecent()
	return m
}

// Push implements [machine.Machine].
func (m *Matcher) Push(e *column.Event) error {
	if err := m.Advance(e.Time); err != nil {
		return err
	}
	m.outer.Vars[0].Event = e
	isRow := m.Filter == nil || m.Filter(&m.outer)
	if m.trace != nil {
		m.trace.see(e, isRow)
	}
	if !isRow {
		return m.outer.Err
	}
	for i, value := range m.Key {
		m.keyValues[i] = value(&m.outer)
	}
	key := m.keys.Key(m.keyValues)
	p := m.find(key)
	if p == nil {
		if err := m.endGroup(e); err != nil {
			return err
		}
		p = m.newPartition(key)
	}
	m.arrivals++
	p.begin(mark{e.Position, m.arrivals}, p.start-m.behind, m.width)
	for _, value := range m.Columns {
		p.add(value(&m.outer))
	}
	if m.outer.Err != nil {
		return m.outer.Err
	}
	p.credit += creditPerRow
	m.now, m.atEnd = e.Time, false
	if p.waypoint != nil {
		if err := m.follow(p); err != nil || m.isSettled(p) {
			return err
		}
	}
	if p.waypoint != nil {
		return m.settle(p)
	}
	return m.resume(p)
}

// endGroup ends the partition before an event's, if the events come grouped.
func (m *Matcher) endGroup(e *column.Event) error {
	if !m.Grouped {
		return nil
	}
	err := m.End()
	m.clock, m.outer.Vars[0].Event = e.Time, e
	return err
}

// resume tries a partition's start rows, until one has to wait or there are no more.
func (m *Matcher) resume(p *partition) error {
	for p.start < p.end {
		decided, err := m.decide(p)
		if err != nil {
			return err
		}
		if !decided {
			break
		}
	}
	return m.settle(p)
}

// decide goes on with the search from the start row. Unless that has to wait, it gives the result and moves to the next start.
func (m *Matcher) decide(p *partition) (decided bool, err error) {
	p.waypoint = nil
	found, err := m.run(p)
	if err != nil || found == waiting {
		return false, err
	}
	next := p.start + 1
	if found == matched {
		next, err = m.giveMatch(p)
	} else {
		err = m.giveFailure(p)
	}
	p.startAt(next)
	m.tidyMemo(p)
	return true, err
}

// refuel is called during long work.
func (m *Matcher) refuel(p *partition) error {
	const stepsPerLook = 1 << 12
	m.fuel = stepsPerLook
	if err := m.account(p); err != nil || m.env.Interrupted == nil {
		return err
	}
	return m.env.Interrupted()
}

// End decides all searches, as no more rows will come, and forgets the partitions.
func (m *Matcher) End() error {
	var open []*partition
	for _, p := range m.partitions.All() {
		if p.waits {
			open = append(open, p)
		}
	}
	slices.SortFunc(open, func(a, b *partition) int { return cmp.Compare(a.mark(a.start).arrival, b.mark(b.start).arrival) })
	m.ended = true
	for _, p := range open {
		if err := m.resume(p); err != nil {
			return err
		}
	}
	m.ended, m.partitions, m.deadlines, m.stats = false, column.KeyMap[*partition]{}, m.deadlines[:0], machine.Stats{}
	clear(m.recent)
	m.fitRecent()
	return nil
}

// Stats implements [machine.Machine]. It counts an attempt for each search that waits.
func (m *Matcher) Stats() machine.Stats {
	return machine.Stats{Attempts: m.stats.Attempts, Bytes: m.stats.Bytes + m.shortcutBytes}
}

package sequence

import (
	"fmt"

	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// matcher is the machine that can run any sequence query.
type matcher struct {
	*layout
	env machine.Env
	// stacked tells that lanes hold stacks of events, not attempts.
	stacked bool
	// shared tells that an attempt stands for all that differ only in where their first run began.
	shared bool
	// trace is set on the matcher that an explainer watches, and onKeep on the one whose matches count.
	trace  *tracer
	onKeep func(*partition, *node, int64)

	clock int64
	// due is no later than Due().
	due int64
	// ordinal counts the events pushed. It is event order, since sequence numbers may repeat.
	ordinal    uint64
	partitions partitionTable
	expiring   expiryList
	waiting    deadlineHeap
	suppressed queue[suppression]
	// active has the previous event's partitions, under strict contiguity.
	active []*partition
	stats  machine.Stats
	pools  pools
	err    error

	now  arrival
	work scratch
}

// arrival is the event being pushed.
type arrival struct {
	event *column.Event
	key   column.Key
	hash  uint64
	// components are those that it is in this partition for.
	components uint64
	// partition and held are nil until something needs them.
	partition *partition
	held      *held
	// needsPruning tells that the partition has lost something on which more may depend.
	needsPruning bool
	// longest is the length of the longest shared run that the event has lengthened.
	longest int
}

// scratch is memory that means nothing between calls.
type scratch struct {
	frame functions.Frame
	// bound has, for each step, the newest node of the attempt in the frame.
	bound []*node
	// fits remembers for each step how the last event asked about fared.
	fits      []fit
	keys      column.KeyBuilder
	keyValues []column.Value
	visits    []visit
	// viable has, for each step, the entries that an enumeration chooses from.
	viable, filtered [][]entry
	// done ends an enumeration early.
	done bool
	// moved has, for each step, the attempts that have just begun it.
	moved       [][]entry
	branched    []entry
	found       []*node
	decided     []*candidate
	left, right []*node
	room        []int32
	elements    []column.Value
	match       machine.Match
	// nothing is the state of an aggregate over a step that is left out.
	nothing functions.Accumulator
	effort  uint
}

// New returns a machine with no state. If the program is not valid, the machine fails with that error.
func (p *Program) New(env machine.Env) machine.Machine {
	m := newMatcher(p, env)
	if m.err == nil && m.suitsChains() {
		return newChains(m)
	}
	m.shared = m.err == nil && m.canShareFirstRun()
	return m
}

func newMatcher(p *Program, env machine.Env) *matcher {
	m := &matcher{env: env, stacked: p.Strategy == SkipTillAnyMatch, clock: column.Beginning, due: column.Never}
	m.layout, m.err = newLayout(p)
	if m.err != nil {
		m.layout = &layout{Program: p}
	}
	m.work = scratch{
		frame:    functions.Frame{Vars: make([]functions.Binding, len(p.Components))},
		bound:    make([]*node, len(m.steps)),
		fits:     make([]fit, len(m.steps)),
		viable:   make([][]entry, len(m.steps)),
		filtered: make([][]entry, len(m.steps)),
		moved:    make([][]entry, len(m.steps)),
		match:    machine.Match{Values: make([]column.Value, len(p.Returns))},
	}
	for i, c := range p.Components {
		m.work.frame.Vars[i].Aggregates = make([]column.Value, len(c.Aggregates))
	}
	return m
}

func (m *matcher) Push(e *column.Event) error {
	if err := m.Advance(e.Time); err != nil {
		return err
	}
	m.now = arrival{event: e}
	visits := m.visits(&m.Inputs[e.Input])
	if m.Strategy == StrictContiguity {
		m.interruptOthers(visits)
	}
	if len(visits) == 0 {
		m.ordinal++
	}
	for _, v := range visits {
		m.ordinal++
		m.now = arrival{event: e, key: v.key, hash: v.key.Hash(), components: v.components}
		m.now.partition = m.partitions.find(v.key, m.now.hash)
		m.visit()
	}
	return m.failure()
}

func (m *matcher) visit() {
	if p := m.now.partition; p != nil && p.candidates != nil {
		m.negateCandidates(p)
	}
	if m.stacked {
		m.pushOnStacks()
	} else {
		m.pushOnAttempts()
	}
	m.finishPush()
}

func (m *matcher) finishPush() {
	if m.now.held != nil {
		m.releaseEvent(m.now.held)
	}
	p := m.now.partition
	if m.Strategy == StrictContiguity && p != nil {
		m.activate(p)
	}
	switch {
	case p == nil:
	case m.now.needsPruning, m.shared:
		m.prune(p)
	case p.uses == 0:
		m.freePartition(p)
	}
	m.checkBudget()
}

func (m *matcher) Advance(clock int64) error {
	m.clock = max(m.clock, clock)
	if m.due >= m.clock || m.err != nil {
		return m.err
	}
	m.decideDue()
	for h := m.expiring.oldest; h != nil && m.expired(h); h = m.expiring.oldest {
		p := h.partition
		m.expiring.remove(h)
		m.prune(p)
	}
	m.endSuppressions()
	m.due = m.Due()
	return m.failure()
}

func (m *matcher) expired(h *held) bool { return m.Within > 0 && h.Time+m.Within < m.clock }

func (m *matcher) Due() int64 {
	due := column.Never
	if h := m.expiring.oldest; h != nil {
		due = h.Time + m.Within
	}
	if len(m.waiting) > 0 {
		due = min(due, m.waiting[0].deadline)
	}
	if m.suppressed.len() > 0 {
		due = min(due, m.suppressed.front().through)
	}
	return due
}

func (m *matcher) Stats() machine.Stats { return m.stats }

func (m *matcher) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *matcher) failure() error {
	if m.err == nil && m.work.frame.Err != nil {
		m.err = m.work.frame.Err
	}
	return m.err
}

func (m *matcher) checkBudget() {
	if m.env.Budget > 0 && m.stats.Bytes > m.env.Budget {
		m.fail(m.overBudget())
	}
}

func (m *matcher) overBudget() error {
	advice := "shorten WITHIN, or narrow the conditions on the first component"
	if m.Within == 0 {
		advice = "add WITHIN, so that attempts expire"
	}
	return fmt.Errorf("%w: with %s, the state takes more than %d bytes; %s",
		machine.ErrBudget, words.Counted(m.stats.Attempts, "open attempt"), m.env.Budget, advice)
}

// proceed counts one unit of work in a loop, and reports whether to go on.
func (m *matcher) proceed() bool {
	const pollEvery = 64
	m.work.effort++
	if m.work.effort%pollEvery == 0 {
		m.poll()
	}
	return m.err == nil
}

func (m *matcher) poll() {
	if m.failure() == nil && m.env.Interrupted != nil {
		m.err = m.env.Interrupted()
	}
}

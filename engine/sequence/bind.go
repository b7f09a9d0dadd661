package sequence

import "github.com/sequentdb/sequent/storage/column"

// This file has the moves of one attempt, which both methods of matching share.

// fit is how an event fared with a step's own checks.
type fit struct {
	ordinal uint64
	failed  *check
}

// fits reports whether the event being pushed could serve a step in some attempt.
func (m *matcher) fits(s *step) bool {
	if !m.isFor(s.component, s.takes) {
		return false
	}
	f := &m.work.fits[s.index]
	if f.ordinal != m.ordinal {
		*f = fit{ordinal: m.ordinal, failed: m.failingOwn(s.component, s.own)}
	}
	return f.failed == nil
}

// failingOwn returns the first check that the event being pushed fails as a component.
func (m *matcher) failingOwn(component int, own []*check) *check {
	m.work.frame.Vars[component].Event = m.now.event
	for _, c := range own {
		if !c.holds(&m.work.frame) {
			return c
		}
	}
	return nil
}

// bind puts an attempt in the frame.
func (m *matcher) bind(tip *node) {
	for n := tip; n != nil; n = n.prior {
		m.work.bound[n.step] = n
		b := &m.work.frame.Vars[m.steps[n.step].component]
		b.Event = &n.event.Event
		b.First = &n.first.Event
		b.Len = n.length
		if n.prior != nil {
			m.leaveOut(n.prior.step, n.step)
		}
	}
}

// leaveOut empties the steps between two.
func (m *matcher) leaveOut(after, before int) {
	for i := after + 1; i < before; i++ {
		m.work.bound[i] = nil
		b := &m.work.frame.Vars[m.steps[i].component]
		b.Event, b.First, b.Len = nil, nil, 0
	}
}

// bindWhole puts a candidate in the frame, with all its aggregates.
func (m *matcher) bindWhole(tip *node) {
	m.bind(tip)
	for i := range m.steps {
		for index := range m.steps[i].aggregates {
			m.bindAggregate(&m.steps[i], index)
		}
	}
}

// admits reports whether an attempt, or nil for none, can use an event for a
// step: to begin it, or to lengthen it if the attempt is there. The event fits
// the step. It leaves the frame ready for newNode.
func (m *matcher) admits(tip *node, s *step, e *column.Event) bool {
	checks := m.offer(tip, s, e)
	if len(checks) == 0 {
		return true
	}
	failed := m.failing(checks)
	if failed != nil && m.trace != nil {
		m.trace.refused(tip, s, failed)
	}
	return failed == nil
}

// offer binds an attempt with one more event, and returns the checks on that.
func (m *matcher) offer(tip *node, s *step, e *column.Event) []*check {
	m.bind(tip)
	b := &m.work.frame.Vars[s.component]
	if tip != nil && tip.step == s.index {
		b.Previous, b.Event = b.Event, e
		b.Len++
		return s.lengthen
	}
	b.Event = e
	b.First = e
	b.Len = 1
	if tip != nil {
		m.leaveOut(tip.step, s.index)
	}
	return s.entrance(tip).checks
}

// failing returns the first check that does not hold in the frame.
func (m *matcher) failing(checks []*check) *check {
	for _, c := range checks {
		if !m.holds(c) {
			return c
		}
	}
	return nil
}

func (m *matcher) namesLeftOut(c *check) bool {
	for _, component := range c.optional {
		if m.work.frame.Vars[component].Event == nil {
			return true
		}
	}
	return false
}

func (m *matcher) holds(c *check) bool {
	if m.namesLeftOut(c) {
		return true
	}
	for _, ref := range c.aggregates {
		m.bindAggregate(&m.steps[m.stepOf[ref.Component]], ref.Aggregate)
	}
	return c.holds(&m.work.frame)
}

// holdsThroughout reports whether a check holds for each event of a finished run.
func (m *matcher) holdsThroughout(c *check) bool {
	if m.namesLeftOut(c) {
		return true
	}
	tip, b := m.work.bound[c.each], &m.work.frame.Vars[m.steps[c.each].component]
	holds := true
	for n := tip; holds && n != tip.prior && (n.length > 1 || !c.skipsFirst); n = n.parent {
		b.Event, b.Len = &n.event.Event, n.length
		if n.length > 1 {
			b.Previous = &n.parent.event.Event
			m.work.bound[c.each] = n.parent
		}
		holds = m.holds(c)
	}
	b.Event = &tip.event.Event
	b.Len = tip.length
	m.work.bound[c.each] = tip
	return holds
}

func (m *matcher) bindAggregate(s *step, index int) {
	a, tip, b := &s.aggregates[index], m.work.bound[s.index], &m.work.frame.Vars[s.component]
	if tip == nil && a.Collects() {
		b.Aggregates[index] = column.Value{}
		return
	}
	if !a.Collects() {
		total := &m.work.nothing
		if tip != nil {
			total = &tip.accumulators[index]
		}
		value, err := a.Value(total)
		b.Aggregates[index] = value
		m.fail(err)
		return
	}
	newest := b.Event
	elements := append(m.work.elements[:0], make([]column.Value, tip.length)...)
	for n := tip; n != tip.prior; n = n.parent {
		b.Event = &n.event.Event
		elements[n.length-1] = a.Arg(&m.work.frame)
	}
	b.Event = newest
	b.Aggregates[index] = a.Of(elements)
	clear(elements)
	m.work.elements = elements
}

// negatedOnEntry returns the negation, if any, that removes the attempt in the frame as its tip begins a step.
func (m *matcher) negatedOnEntry(tip *node) *negation {
	if tip.length > 1 {
		return nil
	}
	return m.negatedBy(m.steps[tip.step].entrance(tip.parent).negations, tip.parent)
}

// complete reports whether an attempt that has filled its last step is a candidate
// which no negation has removed so far. If a negation has, it is returned.
func (m *matcher) complete(tip *node) (bool, *negation) {
	if len(m.finish.checks)+len(m.finish.negations) == 0 {
		return true, nil
	}
	m.bind(tip)
	if failed := m.failing(m.finish.checks); failed != nil {
		if m.trace != nil {
			m.trace.unfinished(tip, failed)
		}
		return false, nil
	}
	n := m.negatedBy(m.finish.negations, tip)
	return n == nil, n
}

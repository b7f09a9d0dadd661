package sequence

import "math"

// Under skip_till_any_match every choice of events in order is an attempt, so attempts
// are not stored. A partition has a stack for each step, of the events that fit it
// and that come after some entry of the stack before. When an event fits the last step:
//
//  1. narrow goes backwards, and cuts each stack to the entries that can lead to that event.
//  2. chooseFirst and chooseNext go forwards, depth first, through what is left. They bind
//     one event at a time and turn back at the first conjunct that fails. Taking older
//     entries first gives the candidates in match order, with no sort.

// pushOnStacks is Push under skip_till_any_match. It goes from the last step to
// the first, so that the event never follows itself.
func (m *matcher) pushOnStacks() {
	for i := len(m.steps) - 1; i >= 0; i-- {
		s := &m.steps[i]
		if (i == 0 || m.occupied(s.from)) && m.fits(s) {
			m.stack(s)
		}
		if len(s.gap) > 0 {
			m.noteNegations(s)
		}
	}
}

func (m *matcher) stack(s *step) {
	h, p := m.take(), m.ensurePartition()
	m.pushEvent(p, s.index, h)
	if s == m.last() {
		// A match that would be decided now and suppressed need not be looked for.
		suppressed := len(m.trailing) == 0 && m.suppresses(p, h.Time)
		if !suppressed && m.narrow(p) {
			m.work.done = false
			m.chooseFirst(nil, &m.steps[0])
		}
		if s.max == 1 {
			m.discard(p, s.index, p.lanes[s.index].popBack())
			return
		}
	}
	if s.index == 0 {
		m.expireWithWindow(h, p)
	}
}

// narrow leaves in viable the entries of each stack from which the last event
// can be reached, as far as that is cheap to tell, and reports whether each has enough.
func (m *matcher) narrow(p *partition) bool {
	var followers []entry
	for i := len(m.steps) - 1; i >= 0; i-- {
		s, entries := &m.steps[i], p.lanes[i].all()
		if followers != nil {
			entries = before(entries, followers[len(followers)-1].ordinal)
			if s.max > 1 && !s.optional && !m.steps[i+1].optional {
				entries = m.withoutBlockedEnd(entries, followers, &m.steps[i+1])
			} else if len(s.withLast) > 0 {
				entries = m.agreeingWithLast(entries, s)
			}
		}
		m.work.viable[i] = entries
		if s.optional {
			continue
		}
		if len(entries) < s.min {
			return false
		}
		followers = entries[:len(entries)-s.min+1] // those that leave room for the run's least length
	}
	return true
}

// agreeingWithLast keeps the entries that agree with the last event.
func (m *matcher) agreeingWithLast(entries []entry, s *step) []entry {
	vars, kept := m.work.frame.Vars, m.work.filtered[s.index][:0]
	vars[m.last().component].Event = m.now.event
	for _, e := range entries {
		vars[s.component].Event = &e.event.Event
		if m.proceed() && m.failing(s.withLast) == nil {
			kept = append(kept, e)
		}
	}
	m.work.filtered[s.index] = kept
	return kept
}

// withoutBlockedEnd cuts a run's entries after the newest that no negation parts from
// its next follower. Otherwise all combinations of them would be tried in vain.
func (m *matcher) withoutBlockedEnd(entries, followers []entry, next *step) []entry {
	for len(entries) > 0 {
		end := entries[len(entries)-1].ordinal
		follower := firstAfter(followers, end)
		if m.firstNegation(next, end) >= followers[follower].ordinal {
			break
		}
		if follower == 0 {
			return nil
		}
		entries = before(entries, followers[follower-1].ordinal)
	}
	return entries
}

// firstNegation returns the ordinal of the first event after the given one that
// counts, for every attempt, as a negation before a step.
func (m *matcher) firstNegation(s *step, after uint64) uint64 {
	first := uint64(math.MaxUint64)
	for _, n := range s.gap {
		entries := m.now.partition.lanes[n.lane].all()
		if i := firstAfter(entries, after); len(n.joint) == 0 && i < len(entries) {
			first = min(first, entries[i].ordinal)
		}
	}
	return first
}

// popDeadEnds removes the entries that the event being pushed parts from every
// follower they could have, and then those that led only to them.
func (m *matcher) popDeadEnds(n *negation) {
	p := m.now.partition
	m.now.needsPruning = true
	for i := n.before - 1; i >= 0 && m.steps[i].max == 1 && !m.steps[i].optional; i-- {
		stack, followers := &p.lanes[i], &p.lanes[i+1]
		for stack.len() > 0 {
			top := stack.back().ordinal
			if followers.len() > 0 && followers.back().ordinal > top {
				break // it has a follower
			}
			if i+1 < n.before && m.firstNegation(&m.steps[i+1], top) == math.MaxUint64 {
				break // it may yet get one
			}
			m.discard(p, i, stack.popBack())
		}
	}
}

// chooseFirst goes on from an attempt with each choice of a step's first event.
// It and chooseNext visit the candidates in match order.
func (m *matcher) chooseFirst(tip *node, s *step) {
	entries, from := m.work.viable[s.index], 0
	if tip != nil {
		from = firstAfter(entries, tip.event.ordinal)
	}
	for i := from; i <= len(entries)-s.min && !m.work.done && m.proceed(); i++ {
		if !m.admits(tip, s, &entries[i].event.Event) {
			continue
		}
		n := m.newNode(tip, s, entries[i].event)
		negation := m.negatedOnEntry(n)
		if negation == nil {
			m.chooseNext(n, s, i)
		}
		m.releaseNode(n)
		if negation != nil && len(negation.joint) == 0 {
			return // the same event lies before every later choice
		}
	}
}

// chooseNext goes on from an attempt whose newest event is the step's entry at.
func (m *matcher) chooseNext(tip *node, s *step, at int) {
	entries, from := m.work.viable[s.index], at+1
	switch {
	case s != m.last():
		for next := s.index + 1; next <= s.reach && tip.length >= s.min; next++ {
			m.chooseFirst(tip, &m.steps[next])
		}
	case from == len(entries):
		m.arriveAtLast(tip)
	case tip.length+1 == s.max:
		from = len(entries) - 1 // the run must end with the event being pushed
	}
	stillNeeded := max(s.min-tip.length-1, 0)
	end := len(entries) - stillNeeded
	for i := from; i < end && tip.length < s.max && !m.work.done && m.proceed(); i++ {
		if m.admits(tip, s, &entries[i].event.Event) {
			n := m.newNode(tip, s, entries[i].event)
			m.chooseNext(n, s, i)
			m.releaseNode(n)
		}
	}
}

func (m *matcher) arriveAtLast(tip *node) {
	complete, negation := m.complete(tip)
	switch {
	case complete:
		m.submit(tip)
		m.work.done = m.keepsOnlyFirst()
	case negation != nil:
		// Here only a leading negation has no joint checks, and its event is before every later start too.
		m.work.done = len(negation.joint) == 0
	}
}

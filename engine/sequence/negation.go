package sequence

import "github.com/sequentdb/sequent/storage/column"

// A negation is checked as early as its conjuncts allow:
//
//   - One that reads nothing after its gap is eager: its event ends the attempts in the gap at once.
//   - Any other keeps its events in a lane. When all that it reads is bound, the
//     attempt's gap is found there by binary search, and the events in it are tried.
//   - A trailing one removes candidates while they wait for their deadline.

// mayCount reports whether the event being pushed passes a negation's own checks.
func (m *matcher) mayCount(n *negation) bool {
	return m.isFor(n.component, n.takes) && m.failingOwn(n.component, n.own) == nil
}

// counts reports whether an event that may count as a negation does so for the attempt in the frame.
func (m *matcher) counts(n *negation, e *column.Event) bool {
	m.work.frame.Vars[n.component].Event = e
	for _, c := range n.joint {
		var holds bool
		if c.each >= 0 {
			holds = m.holdsThroughout(c)
		} else {
			holds = m.holds(c)
		}
		if !holds {
			return false
		}
	}
	return true
}

// countsFor is counts for the event being pushed and an attempt that is not in the frame.
func (m *matcher) countsFor(n *negation, tip *node) bool {
	if len(n.joint) > 0 {
		m.bind(tip)
		if !m.counts(n, m.now.event) {
			return false
		}
	}
	if m.trace != nil {
		m.trace.negated(tip, n, m.now.event.Position)
	}
	return true
}

// negatedBy returns the first negation with an event in its gap in the attempt
// in the frame. An explanation says that the attempt came as far as reached.
func (m *matcher) negatedBy(negations []*negation, reached *node) *negation {
	for _, n := range negations {
		// A leading negation's lane holds nothing from before the window.
		entries := m.now.partition.lanes[n.lane].all()
		after := m.boundFrom(n.before)
		if after.prior != nil {
			entries = entries[firstAfter(entries, after.prior.event.ordinal):]
		}
		end := after.first.ordinal
		for i := 0; i < len(entries) && entries[i].ordinal < end && m.proceed(); i++ {
			if e := entries[i].event; m.counts(n, &e.Event) {
				if m.trace != nil {
					m.trace.negated(reached, n, e.Position)
				}
				return n
			}
		}
	}
	return nil
}

// boundFrom returns the newest node of a step in the frame, or of the next that is not left out.
func (m *matcher) boundFrom(step int) *node {
	for m.work.bound[step] == nil {
		step++
	}
	return m.work.bound[step]
}

// noteNegations deals with the event being pushed as the negations before a step.
// The step has had the event, and the one before it has not yet gained by it.
func (m *matcher) noteNegations(s *step) {
	for _, n := range s.gap {
		gapIsOpen := n.before == 0 || m.isAwaited(s)
		if !gapIsOpen || !m.mayCount(n) {
			continue
		}
		switch {
		case n.eager && !m.stacked:
			m.removeAttempts(n)
			continue
		case n.eager && len(n.joint) == 0:
			m.popDeadEnds(n)
			if !m.occupied(n.before - 1) {
				continue
			}
		}
		m.remember(n)
	}
}

// isAwaited reports whether the partition has anything that a step could follow.
func (m *matcher) isAwaited(s *step) bool {
	for lane := s.from; lane < s.index; lane++ {
		if m.occupied(lane) {
			return true
		}
	}
	return false
}

// remember puts the event being pushed in a negation's lane.
func (m *matcher) remember(n *negation) {
	p := m.ensurePartition()
	if l := &p.lanes[n.lane]; l.len() > 0 && len(n.joint) == 0 {
		// Any one event in a gap is enough, so the newest stands for those that no
		// gap can tell from it. Attempts ask only about the gap they are now in.
		if p.lastTaken < l.back().ordinal || !m.stacked && n.before > 0 {
			m.discard(p, n.lane, l.popBack())
		}
	}
	m.pushEvent(p, n.lane, m.hold())
	if n.before == 0 {
		m.expireWithWindow(m.now.held, p)
	}
}

// removeAttempts ends the attempts in an eager negation's gap for which the event being pushed counts as it.
func (m *matcher) removeAttempts(n *negation) {
	p, lane := m.now.partition, n.before-1
	attempts, kept := p.lanes[lane].all(), 0
	for _, a := range attempts {
		if m.proceed() && m.countsFor(n, a.tip) {
			m.discard(p, lane, a)
		} else {
			attempts[kept] = a
			kept++
		}
	}
	p.lanes[lane].truncate(kept)
	m.now.needsPruning = true
}

// negateCandidates removes the candidates for which the event being pushed counts as a trailing negation.
func (m *matcher) negateCandidates(p *partition) {
	for _, n := range m.trailing {
		if !m.mayCount(n) {
			continue
		}
		for c := p.candidates; c != nil && m.proceed(); {
			next := c.next
			if m.covers(n, c) && m.countsFor(n, c.tip) {
				m.waiting.remove(c)
				m.freeCandidate(c)
			}
			c = next
		}
	}
}

// covers reports whether the event being pushed comes by a trailing negation's deadline.
func (m *matcher) covers(n *negation, c *candidate) bool {
	if len(m.trailing) == 1 {
		return true // or the candidate would have been decided
	}
	deadline, _ := m.deadline(n, c.tip)
	return m.now.event.Time <= deadline
}

// deadline returns the last instant that a trailing negation covers, or false if its UNTIL is NULL.
func (m *matcher) deadline(n *negation, tip *node) (instant int64, known bool) {
	switch {
	case n.until != nil:
		m.bindWhole(tip)
		until := n.until(&m.work.frame)
		return max(until.Bits, tip.event.Time), !until.IsNull()
	case n.wait > 0:
		return tip.event.Time + n.wait, true
	}
	return tip.start.Time + m.Within, true
}

package sequence

import "slices"

// Under the strategies other than skip_till_any_match, an attempt must use an event
// if it can, so there are few enough attempts to store. A partition has a lane
// for each step, of the attempts whose newest event is there, in order of their first events.
// An attempt is a list of nodes, held by its newest: its tip.
//
// An event is offered only to the lanes whose step it could lengthen or follow. Each
// attempt there stays, lengthens its run, moves to a later lane, does both, or ends.
// Under contiguity every lane is visited, since an attempt that cannot use the event ends.

// pushOnAttempts is Push for lanes of attempts. It goes from the last step to the
// first, so that no attempt uses the event twice.
func (m *matcher) pushOnAttempts() {
	for i := len(m.steps) - 1; i >= 0; i-- {
		s := &m.steps[i]
		isOccupied := m.occupied(i)
		if isOccupied {
			m.moveLane(s)
		}
		// All attempts that could begin the steps within reach have now had the event.
		for next := i + 1; next <= s.reach && !s.optional && (isOccupied || s.reach > i+1); next++ {
			m.noteNegations(&m.steps[next])
		}
	}
	first := &m.steps[0]
	if m.fits(first) && (m.trace == nil || m.trace.starts()) {
		m.start(first)
	}
	if len(m.work.found) > 0 {
		m.submitFound()
	}
	if len(first.gap) > 0 {
		m.noteNegations(first)
	}
}

func (m *matcher) start(first *step) {
	if tip, _ := m.use(nil, first); tip != nil {
		p := m.now.partition
		p.lanes[0].push(attempt(tip))
		m.account(p, 0, 1)
		m.expireWithWindow(tip.start, p)
	}
}

func attempt(tip *node) entry { return entry{ordinal: tip.start.ordinal, event: tip.start, tip: tip} }

// moveLane offers the event being pushed to the attempts at a step.
func (m *matcher) moveLane(s *step) {
	next, advances := m.steps[s.index+1:s.reach+1], false
	for i := range next {
		advances = m.fits(&next[i]) || advances
	}
	lengthens := s.max > 1 && m.fits(s)
	p := m.now.partition
	if m.trace != nil {
		m.trace.offered(s, p.lanes[s.index].all())
	}
	if !advances && !lengthens && m.Strategy < PartitionContiguity {
		return
	}
	attempts, kept := p.lanes[s.index].all(), 0
	for _, a := range attempts {
		stays := m.move(a.tip, s, next, lengthens)
		if stays == nil {
			m.discard(p, s.index, a)
			continue
		}
		if stays != a.tip {
			m.releaseNode(a.tip)
		}
		attempts[kept] = attempt(stays)
		kept++
	}
	p.lanes[s.index].truncate(kept)
	m.work.branched = m.merge(p, s.index, m.work.branched)
	for lane := s.index + 1; lane <= s.reach; lane++ {
		m.work.moved[lane] = m.merge(p, lane, m.work.moved[lane])
	}
	m.now.needsPruning = m.now.needsPruning || len(m.negations) > 0
}

// move offers the event to one attempt, and returns what takes its place in its lane.
func (m *matcher) move(tip *node, s *step, next []step, lengthens bool) *node {
	if !m.proceed() {
		return tip
	}
	var longer *node
	var advanced, lengthened bool
	for i := 0; i < len(next) && tip.length >= s.min; i++ {
		if !m.fits(&next[i]) {
			continue
		}
		moved, used := m.use(tip, &next[i])
		advanced = advanced || used
		if moved != nil {
			m.work.moved[moved.step] = append(m.work.moved[moved.step], attempt(moved))
		}
	}
	if m.shared && s.index == 0 {
		return m.moveShared(tip, advanced, lengthens)
	}
	if lengthens && tip.length < s.max {
		longer, lengthened = m.use(tip, s)
	}
	switch {
	case m.Strategy == SkipTillAnyMatch: // only for explanations
		if longer != nil {
			m.work.branched = append(m.work.branched, attempt(longer))
		}
		if !m.trace.follows(tip) {
			return nil
		}
	case advanced || lengthened:
		return longer
	case m.Strategy >= PartitionContiguity:
		if m.trace != nil {
			m.trace.interrupted(tip)
		}
		return nil
	}
	return tip
}

// use tries the event being pushed for a step of an attempt, or of none. It reports
// whether the attempt could use it, and returns the result if that can go further.
func (m *matcher) use(tip *node, s *step) (result *node, used bool) {
	if m.trace != nil && !m.trace.explores(tip, s) || !m.admits(tip, s, m.now.event) {
		return nil, false
	}
	n := m.newNode(tip, s, m.take())
	if m.negatedOnEntry(n) != nil {
		m.releaseNode(n)
		return nil, true
	}
	if m.trace != nil {
		m.trace.reached(n)
	}
	if m.shared && tip == nil {
		n.length += m.now.longest
		m.addFootstep(m.now.partition, footstep{event: n.event})
	}
	if s != m.last() {
		return n, true
	}
	if n.length >= s.min {
		if complete, _ := m.complete(n); complete {
			n.refs++
			m.work.found = append(m.work.found, n)
		}
	}
	if n.length == s.max {
		m.releaseNode(n)
		return nil, true
	}
	return n, true
}

// merge adds attempts, in order of their starts, to a lane, and returns their slice emptied.
func (m *matcher) merge(p *partition, lane int, arrivals []entry) []entry {
	if len(arrivals) == 0 {
		return arrivals
	}
	l := &p.lanes[lane]
	old := l.len()
	for _, a := range arrivals {
		l.push(a)
	}
	m.account(p, lane, len(arrivals))
	// Both are sorted, so they are merged in place from the back.
	all := l.all()
	for rest := len(arrivals); rest > 0 && old > 0; {
		if all[old-1].ordinal > arrivals[rest-1].ordinal {
			all[old+rest-1] = all[old-1]
			old--
			if old == 0 {
				copy(all, arrivals[:rest])
			}
		} else {
			all[old+rest-1] = arrivals[rest-1]
			rest--
		}
	}
	clear(arrivals)
	return arrivals[:0]
}

func (m *matcher) submitFound() {
	found := m.work.found
	if m.shared {
		m.submitShared(found)
	} else if len(found) > 1 && len(m.trailing) == 0 {
		slices.SortFunc(found, m.compare)
	}
	for _, tip := range found {
		if !m.shared && m.proceed() {
			m.submit(tip)
		}
		m.releaseNode(tip)
	}
	m.work.found = found[:0]
}

func (m *matcher) activate(p *partition) {
	if !slices.Contains(m.active, p) {
		m.active = append(m.active, p)
	}
}

// interruptOthers ends, under strict contiguity, the attempts of the partitions that the event does not visit.
func (m *matcher) interruptOthers(visits []visit) {
	for i := len(m.active) - 1; i >= 0; i-- {
		if p := m.active[i]; !slices.ContainsFunc(visits, func(v visit) bool { return v.key == p.key }) {
			m.active = slices.Delete(m.active, i, i+1)
			m.interrupt(p)
		}
	}
}

func (m *matcher) interrupt(p *partition) {
	for i := range m.steps {
		for l := &p.lanes[i]; l.len() > 0; {
			if m.trace != nil {
				m.trace.interrupted(l.front().tip)
			}
			m.discard(p, i, l.popFront())
		}
	}
	m.prune(p)
}

package sequence

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"unsafe"
)

// In a sequence that begins with a run, each of n events starts an attempt, and those would hold n²/2 events between them.
// But unless a conjunct reads where the run began, all attempts whose run has come to one event go on alike. So one
// attempt stands for them all. Its run is a single node, for that event, which is also its start; its length is no less than
// the longest. The partition's trail says which event followed which. Only a candidate is spelled out, once for each start.

// footstep is an event of the first run.
type footstep struct {
	event *held
	// next is the ordinal of the event that lengthened the runs which had come here, or 0.
	next uint64
	// isCut tells that only those below the least length were left by then. The others had begun the next step.
	isCut bool
}

const footstepSize = 2 * int64(unsafe.Sizeof(footstep{}))

// trail has a partition's footsteps in event order. Some may lead to no attempt any more, until the next sweep.
type trail struct {
	queue[footstep]
	// swept is how many the last sweep left.
	swept int
}

// find returns the place of the footstep with an ordinal, which is most often just at from, or else -1.
func (t *trail) find(ordinal uint64, from int) int {
	rest := t.all()[from:]
	at := 0
	if len(rest) > 0 && rest[0].event.ordinal != ordinal {
		at = sort.Search(len(rest), func(i int) bool { return rest[i].event.ordinal >= ordinal })
	}
	if at == len(rest) || rest[at].event.ordinal != ordinal {
		return -1
	}
	return from + at
}

func (t *trail) of(h *held) *footstep {
	if last := t.back(); last.event == h {
		return last
	}
	return &t.all()[t.find(h.ordinal, 0)]
}

// canShareFirstRun reports whether nothing but WITHIN tells the attempts apart that have come to one event of the first run.
func (l *layout) canShareFirstRun() bool {
	first := &l.steps[0]
	if first.max != math.MaxInt || l.Strategy == SkipTillAnyMatch || len(first.gap)+len(first.enter.checks) > 0 {
		return false
	}
	return !slices.ContainsFunc(l.checks, func(c check) bool {
		readsStart := func(r Ref) bool {
			return r.Component == first.component && (r.Part == First || r.Part == Whole && !r.LastOnly || c.negated >= 0 && r.Part != Whole)
		}
		// The argument of a later run's aggregate may read the first run too.
		return len(c.aggregates) > 0 || slices.ContainsFunc(l.Conjuncts[c.index].Refs, readsStart)
	})
}

// moveShared ends move for an attempt in the first run. One that is lengthened becomes part of that which the event starts.
func (m *matcher) moveShared(tip *node, advanced, lengthens bool) *node {
	first, t := &m.steps[0], &m.now.partition.trail
	switch {
	case lengthens && m.admits(tip, first, m.now.event):
		t.of(tip.event).next = m.ordinal
		m.now.longest = max(m.now.longest, tip.length)
		return nil
	case m.Strategy >= PartitionContiguity, advanced && first.min == 1:
		return nil
	case advanced:
		t.of(tip.event).isCut = true
		tip.length = first.min - 1
	}
	return tip
}

func (m *matcher) addFootstep(p *partition, step footstep) {
	step.event.refs++
	p.trail.push(step)
	m.countFootsteps(p, 1)
}

func (m *matcher) countFootsteps(p *partition, count int) {
	p.uses += count
	m.stats.Attempts += int64(count)
	m.stats.Bytes += int64(count) * footstepSize
}

func (m *matcher) dropFootstep(p *partition, step footstep) {
	m.countFootsteps(p, -1)
	m.releaseEvent(step.event)
}

// pruneTrail follows the pruning of the lanes.
func (m *matcher) pruneTrail(p *partition) {
	const worthSweeping = 16
	t, isDeserted := &p.trail, oldest(p.lanes[:len(m.steps)]) == math.MaxUint64
	for t.len() > 0 && (isDeserted || m.expired(t.front().event) || m.skips(p, t.front().event.ordinal)) {
		m.dropFootstep(p, t.popFront())
	}
	if t.swept = min(t.swept, t.len()); t.len() >= 2*t.swept+worthSweeping {
		m.sweep(p)
	}
}

// sweep drops the footsteps that lead to no attempt.
func (m *matcher) sweep(p *partition) {
	room := m.clearRoom(p)
	for i := range m.steps {
		for _, attempt := range p.lanes[i].all() {
			room[p.trail.find(attempt.ordinal, 0)] = isEnd
		}
	}
	m.spreadRoom(p, room)
	steps, kept := p.trail.all(), 0
	for i, step := range steps {
		if room[i] > 0 {
			steps[kept] = step
			kept++
		} else {
			m.dropFootstep(p, step)
		}
	}
	p.trail.truncate(kept)
	p.trail.swept = kept
}

// A footstep's room is the most events that a run may have there and still come to one of some ends.
const isEnd = math.MaxInt32

func (m *matcher) clearRoom(p *partition) []int32 {
	const worthKeeping = 4096
	if p.trail.len() > worthKeeping {
		return make([]int32, p.trail.len())
	}
	m.work.room = append(m.work.room[:0], make([]int32, p.trail.len())...)
	return m.work.room
}

// spreadRoom works out the others' from the ends.
func (m *matcher) spreadRoom(p *partition, room []int32) {
	for i, step := range slices.Backward(p.trail.all()) {
		if room[i] == isEnd || step.next == 0 {
			continue
		}
		if next := p.trail.find(step.next, i+1); next >= 0 {
			room[i] = room[next] - 1
		}
		if step.isCut {
			room[i] = min(room[i], int32(min(m.steps[0].min, isEnd)-1))
		}
	}
}

// submitShared submits, in match order, all that some candidates stand for.
func (m *matcher) submitShared(found []*node) {
	p, isDecidedNow := m.now.partition, len(m.trailing) == 0
	if isDecidedNow && m.suppresses(p, m.now.event.Time) {
		return
	}
	slices.SortFunc(found, m.compare)
	room := m.clearRoom(p)
	for _, tip := range found {
		room[p.trail.find(tip.start.ordinal, 0)] = isEnd
	}
	m.spreadRoom(p, room)
	m.work.done = false
	for start := 0; start < len(room) && !m.work.done && m.err == nil; start++ {
		m.submitFrom(start, room, found)
	}
}

// submitFrom follows the trail from one start, to each of the candidates whose first run ends on the way.
func (m *matcher) submitFrom(at int, room []int32, found []*node) {
	var run *node
	t, first := &m.now.partition.trail, &m.steps[0]
	for length := 1; at >= 0 && length <= int(room[at]) && !m.work.done && m.proceed(); length++ {
		step := t.all()[at]
		run = m.extend(run, first, step.event)
		m.checkBudget()
		if room[at] == isEnd && length >= first.min {
			m.submitAfter(run, found)
		}
		if step.next == 0 || step.isCut && length >= first.min {
			break
		}
		at = t.find(step.next, at+1)
	}
	m.releaseNode(run)
}

// submitAfter submits the candidates whose first run ends as a given one does, with that in its place.
func (m *matcher) submitAfter(run *node, found []*node) {
	at, _ := slices.BinarySearchFunc(found, run.event.ordinal, func(n *node, end uint64) int { return cmp.Compare(n.start.ordinal, end) })
	for ; at < len(found) && found[at].start == run.event && !m.work.done && m.proceed(); at++ {
		later := m.work.left[:0]
		for n := found[at]; n.step > 0; n = n.parent {
			later = append(later, n)
		}
		m.work.left = later
		tip := run
		tip.refs++
		for _, n := range slices.Backward(later) {
			tip = m.extend(tip, &m.steps[n.step], n.event)
		}
		m.submit(tip)
		m.releaseNode(tip)
		m.work.done = m.keepsOnlyFirst()
	}
}

// extend gives up a reference to an attempt, or to none, for one to that with a further event.
func (m *matcher) extend(tip *node, s *step, h *held) *node {
	m.offer(tip, s, &h.Event)
	longer := m.newNode(tip, s, h)
	m.releaseNode(tip)
	return longer
}

package sequence

import (
	"cmp"
	"container/heap"
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// candidate waits for the deadline of its trailing negations.
type candidate struct {
	tip       *node
	deadline  int64
	partition *partition
	// previous and next link the candidates of a partition.
	previous, next *candidate
	heapIndex      int
}

const candidateSize = int64(unsafe.Sizeof(candidate{}) + 2*unsafe.Sizeof(&candidate{}))

// keptMatch is what SKIP and SUPPRESS know of a partition's previous match.
// SKIP needs it only while the partition has attempts from before it.
type keptMatch struct {
	// last is the ordinal of its last event, or 0 if there is no such match.
	last uint64
	// at has the time when it was decided, and its last event's sequence number.
	at column.Position
}

// suppression keeps a partition in being while SUPPRESS would drop a match of it.
type suppression struct {
	partition *partition
	through   int64
}

const suppressionSize = 2 * int64(unsafe.Sizeof(suppression{}))

// submit takes a candidate that the event being pushed has completed.
func (m *matcher) submit(tip *node) {
	if len(m.trailing) == 0 {
		m.decide(m.now.partition, tip, tip.event.Time)
		m.now.needsPruning = m.now.needsPruning || m.SkipPastLast
		return
	}
	m.await(m.now.partition, tip)
	m.checkBudget()
}

func (m *matcher) await(p *partition, tip *node) {
	deadline := column.Beginning
	for _, n := range m.trailing {
		own, known := m.deadline(n, tip)
		if !known {
			if m.trace != nil {
				m.trace.note(tip, obstacle{kind: noDeadline, component: n.component, at: tip.event.Position})
			}
			return
		}
		deadline = max(deadline, own)
	}
	c := m.pools.candidates.get()
	*c = candidate{tip: tip, deadline: deadline, partition: p, next: p.candidates}
	if c.next != nil {
		c.next.previous = c
	}
	p.candidates = c
	tip.refs++
	p.uses++
	m.stats.Attempts++
	m.stats.Bytes += candidateSize
	heap.Push(&m.waiting, c)
	m.due = min(m.due, c.deadline)
}

// freeCandidate releases a candidate that has left the heap.
func (m *matcher) freeCandidate(c *candidate) {
	if c.previous != nil {
		c.previous.next = c.next
	} else {
		c.partition.candidates = c.next
	}
	if c.next != nil {
		c.next.previous = c.previous
	}
	c.partition.uses--
	m.stats.Attempts--
	m.stats.Bytes -= candidateSize
	m.releaseNode(c.tip)
	*c = candidate{}
	m.pools.candidates.put(c)
}

// decideDue decides the candidates whose deadline the clock has passed.
func (m *matcher) decideDue() {
	for len(m.waiting) > 0 && m.waiting[0].deadline < m.clock && m.err == nil {
		deadline, decided := m.waiting[0].deadline, m.work.decided[:0]
		for len(m.waiting) > 0 && m.waiting[0].deadline == deadline {
			decided = append(decided, m.waiting[0])
			m.waiting.remove(m.waiting[0])
		}
		slices.SortFunc(decided, func(a, b *candidate) int { return m.compare(a.tip, b.tip) })
		for _, c := range decided {
			p := c.partition
			if m.proceed() {
				m.decide(p, c.tip, deadline)
			}
			m.freeCandidate(c)
			m.prune(p)
		}
		clear(decided)
		m.work.decided = decided
	}
}

// compare orders candidates by their events, step by step, a prefix first.
func (m *matcher) compare(a, b *node) int {
	if a.start != b.start {
		return cmp.Compare(a.start.ordinal, b.start.ordinal)
	}
	// Only what follows the common prefix is read, so long shared runs cost nothing.
	left, right := m.work.left[:0], m.work.right[:0]
	for a != b {
		if b == nil || a != nil && a.event.ordinal >= b.event.ordinal {
			left = append(left, a)
			a = a.parent
		} else {
			right = append(right, b)
			b = b.parent
		}
	}
	m.work.left, m.work.right = left, right
	slices.Reverse(left)
	slices.Reverse(right)
	return slices.CompareFunc(left, right, func(a, b *node) int {
		// The one that has begun another step has the shorter run, and the one that has begun a later step has left one out.
		return cmp.Or(cmp.Compare(a.length, b.length), cmp.Compare(a.step, b.step), cmp.Compare(a.event.ordinal, b.event.ordinal))
	})
}

// keepsOnlyFirst reports whether SKIP or SUPPRESS drops all further matches that one event completes.
func (m *matcher) keepsOnlyFirst() bool {
	return len(m.trailing) == 0 && (m.SkipPastLast || m.Suppress > 0)
}

func (m *matcher) skips(p *partition, start uint64) bool {
	return m.SkipPastLast && start <= p.kept.last
}

func (m *matcher) suppresses(p *partition, time int64) bool {
	return p.kept.last != 0 && time < p.kept.at.Time+m.Suppress
}

// decide emits a match unless SKIP or SUPPRESS drops it.
func (m *matcher) decide(p *partition, tip *node, time int64) {
	skipped := m.skips(p, tip.start.ordinal)
	switch {
	case m.trace != nil:
		m.trace.dropped(p, tip, skipped)
	case !skipped && !m.suppresses(p, time):
		m.keep(p, tip, time)
		if m.onKeep != nil {
			m.onKeep(p, tip, time)
		}
		m.emit(tip, time)
	}
}

func (m *matcher) keep(p *partition, tip *node, time int64) {
	p.kept = keptMatch{last: tip.event.ordinal, at: column.Position{Time: time, Seq: tip.event.Seq}}
	if m.Suppress > 0 {
		m.beginSuppression(p)
	}
}

func (m *matcher) beginSuppression(p *partition) {
	through := p.kept.at.Time + m.Suppress - 1
	m.suppressed.push(suppression{partition: p, through: through})
	p.uses++
	m.stats.Bytes += suppressionSize
	m.due = min(m.due, through)
}

func (m *matcher) endSuppressions() {
	for m.suppressed.len() > 0 && m.suppressed.front().through < m.clock {
		p := m.suppressed.popFront().partition
		m.stats.Bytes -= suppressionSize
		p.uses--
		if p.uses == 0 {
			m.freePartition(p)
		}
	}
}

func (m *matcher) emit(tip *node, time int64) {
	match := &m.work.match
	match.Start = tip.start.Time
	match.Time = time
	match.Seq = tip.event.Seq
	match.AtEnd = len(m.trailing) > 0
	if len(m.Returns) > 0 {
		m.bindWhole(tip)
	}
	if m.env.WithEvents {
		match.Events = match.Events[:0]
		for n := tip; n != nil; n = n.parent {
			variable := m.Components[m.steps[n.step].component].Variable
			match.Events = append(match.Events, machine.Bound{Variable: variable, Input: n.event.Input, Seq: n.event.Seq, Arrival: n.event.ordinal})
		}
		slices.Reverse(match.Events)
	}
	m.send()
}

// send completes the match from the frame, and emits it.
func (m *matcher) send() {
	match := &m.work.match
	for _, i := range m.wanted {
		match.Values[i] = m.Returns[i](&m.work.frame)
	}
	if m.failure() == nil {
		m.err = m.env.Emit(match)
	}
}

// deadlineHeap has the candidate with the earliest deadline first.
type deadlineHeap []*candidate

func (h deadlineHeap) Len() int           { return len(h) }
func (h deadlineHeap) Less(i, j int) bool { return h[i].deadline < h[j].deadline }

func (h deadlineHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapIndex = i
	h[j].heapIndex = j
}

func (h *deadlineHeap) Push(item any) {
	c := item.(*candidate)
	c.heapIndex = len(*h)
	*h = append(*h, c)
}

func (h *deadlineHeap) Pop() any {
	const worthShrinking = 1024
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	if cap(*h) > worthShrinking && last < cap(*h)/8 {
		*h = slices.Clone(*h)
	}
	return c
}

func (h *deadlineHeap) remove(c *candidate) { heap.Remove(h, c.heapIndex) }

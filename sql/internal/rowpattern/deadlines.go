package rowpattern

import (
	"container/heap"

	"github.com/sequentdb/sequent/storage/column"
)

// deadline is when a partition is next to be looked at. It may be that of an earlier start row: a
// partition is queued once, and not again each time that its search moves on.
type deadline struct {
	instant int64
	// arrival is the start row's, so that the matches of one instant come in the order of their first rows.
	arrival   uint64
	partition *partition
}

// deadlines is a heap, with the next first.
type deadlines []deadline

func (d deadlines) Len() int      { return len(d) }
func (d deadlines) Swap(i, j int) { d[i], d[j] = d[j], d[i] }

func (d deadlines) Less(i, j int) bool {
	return d[i].instant < d[j].instant || d[i].instant == d[j].instant && d[i].arrival < d[j].arrival
}

// Push and Pop are only for heap.Interface. They would box each entry, so push and pop use heap.Fix.
func (*deadlines) Push(any) {}
func (*deadlines) Pop() any { return nil }

func (d *deadlines) push(entry deadline) {
	*d = append(*d, entry)
	heap.Fix(d, len(*d)-1)
}

func (d *deadlines) pop() {
	const worthShrinking = 1 << 10
	last := len(*d) - 1
	d.Swap(0, last)
	(*d)[last] = deadline{}
	*d = (*d)[:last]
	if last > 0 {
		heap.Fix(d, 0)
	}
	if cap(*d) > 8*last+worthShrinking {
		*d = cloneTightly(*d)
	}
}

// lastInstant returns the latest time of a row that the search from a partition's start row can take.
func (m *Matcher) lastInstant(p *partition) int64 {
	if m.window == 0 {
		return column.Never
	}
	return p.mark(p.start).Time + m.window
}

// queue leaves out a search that waits past its deadline, as one can for $ or NEXT. Only a row or the end moves that on.
func (m *Matcher) queue(p *partition) {
	if instant := m.lastInstant(p); instant >= m.clock {
		p.isQueued = true
		m.deadlines.push(deadline{instant, p.mark(p.start).arrival, p})
	}
}

// Due implements [machine.Machine].
func (m *Matcher) Due() int64 {
	if len(m.deadlines) == 0 {
		return column.Never
	}
	return m.deadlines[0].instant
}

// Advance implements [machine.Machine].
func (m *Matcher) Advance(clock int64) error {
	for m.Due() < clock {
		if err := m.expire(); err != nil {
			return err
		}
	}
	m.clock = max(m.clock, clock)
	return nil
}

// expire handles the first deadline. It decides one start row, since the next may come after another partition's.
func (m *Matcher) expire() error {
	first := &m.deadlines[0]
	p := first.partition
	m.now, m.atEnd = first.instant, true
	m.clock = first.instant + 1
	isCurrent := p.start < p.end && p.mark(p.start).arrival == first.arrival
	if isCurrent {
		decided, err := m.decide(p)
		if err != nil {
			return err
		}
		if !decided {
			return m.unqueue(p)
		}
	}
	if p.start == p.end {
		return m.unqueue(p)
	}
	first.arrival = p.mark(p.start).arrival
	if !isCurrent {
		first.instant = m.lastInstant(p)
	}
	heap.Fix(&m.deadlines, 0)
	return nil
}

func (m *Matcher) unqueue(p *partition) error {
	m.deadlines.pop()
	p.isQueued = false
	return m.settle(p)
}

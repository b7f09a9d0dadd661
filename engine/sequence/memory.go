package sequence

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Events and nodes count their references. That tells exactly how many bytes
// the state takes, and lets their memory be used again without the collector.

// held is a copy of an event that the state refers to.
type held struct {
	column.Event
	ordinal uint64
	refs    int
	size    int64
	// partition is set while the event is in the expiry list.
	partition    *partition
	older, newer *held
	// story is set on the start of an attempt that is being explained.
	story *story
}

// node is one event of an attempt, and stands for the attempt up to there.
type node struct {
	event *held
	// parent has the event before, and prior the last event of the step before.
	parent, prior *node
	// first is the step's first event, and start the attempt's.
	first, start *held
	step, length int
	refs         int
	size         int64
	accumulators []functions.Accumulator
}

// pools keeps a bounded number of freed objects.
type pools struct {
	events     pool[held]
	nodes      pool[node]
	partitions pool[partition]
	candidates pool[candidate]
	// text is the block that short strings are being copied into.
	text strings.Builder
}

type pool[T any] struct{ free []*T }

func (p *pool[T]) get() *T {
	if last := len(p.free) - 1; last >= 0 {
		item := p.free[last]
		p.free = p.free[:last]
		return item
	}
	return new(T)
}

func (p *pool[T]) put(item *T) {
	const limit = 512
	if len(p.free) < limit {
		p.free = append(p.free, item)
	}
}

// cloneText copies a string. Short ones share small blocks, so that few need an
// allocation and none pins much more memory than its event takes.
func (p *pools) cloneText(s string) string {
	const blockSize = 256
	if len(s) > blockSize/4 {
		return strings.Clone(s)
	}
	if p.text.Cap()-p.text.Len() < len(s) {
		p.text.Reset()
		p.text.Grow(blockSize)
	}
	from := p.text.Len()
	p.text.WriteString(s)
	return p.text.String()[from:]
}

// hold returns the copy of the event being pushed.
func (m *matcher) hold() *held {
	if m.now.held == nil {
		m.now.held = m.newHeld(m.now.event, m.ordinal)
	}
	return m.now.held
}

// take is hold for an event that a step takes.
func (m *matcher) take() *held {
	m.ensurePartition().lastTaken = m.ordinal
	return m.hold()
}

// newHeld returns a copy of an event, with one reference.
func (m *matcher) newHeld(e *column.Event, ordinal uint64) *held {
	h := m.pools.events.get()
	h.Position = e.Position
	h.Input = e.Input
	h.ordinal = ordinal
	h.refs = 1
	if cap(h.Values) < len(e.Values) {
		h.Values = make([]column.Value, len(e.Values))
	}
	h.Values = h.Values[:len(e.Values)]
	size := int(unsafe.Sizeof(*h)) + len(e.Values)*int(unsafe.Sizeof(column.Value{}))
	for i := range e.Values {
		from, to := &e.Values[i], &h.Values[i]
		if slices.Contains(m.Inputs[e.Input].Transient, i) {
			*to = column.Value{}
			continue
		}
		to.Bits = from.Bits
		to.Kind = from.Kind
		to.Scale = from.Scale
		if to.Text != from.Text {
			to.Text = m.pools.cloneText(from.Text)
		}
		size += len(from.Text)
	}
	h.size = int64(size)
	m.stats.Bytes += h.size
	return h
}

func (m *matcher) releaseEvent(h *held) {
	const worthPooling = 4096
	h.refs--
	if h.refs > 0 {
		return
	}
	if h.partition != nil {
		m.expiring.remove(h)
	}
	if h.story != nil {
		m.trace.close(h)
	}
	m.stats.Bytes -= h.size
	if h.size <= worthPooling {
		m.pools.events.put(h)
	}
}

// newNode adds an event to the attempt that is in the frame, up to parent, and
// returns a node with one reference. The frame already has the event.
func (m *matcher) newNode(parent *node, s *step, h *held) *node {
	n := m.pools.nodes.get()
	n.event = h
	n.parent = parent
	n.prior = parent
	n.first = h
	n.start = h
	n.step = s.index
	n.length = 1
	n.refs = 1
	n.size = int64(unsafe.Sizeof(*n))
	h.refs++
	if parent != nil {
		parent.refs++
		n.start = parent.start
		if parent.step == s.index {
			n.prior = parent.prior
			n.first = parent.first
			n.length = parent.length + 1
		}
	}
	if len(s.aggregates) > 0 {
		m.accumulate(n, s)
	}
	m.work.bound[s.index] = n
	m.stats.Bytes += n.size
	return n
}

func (m *matcher) accumulate(n *node, s *step) {
	if n.length > 1 {
		n.accumulators = append(n.accumulators, n.parent.accumulators...)
	} else {
		n.accumulators = append(n.accumulators, make([]functions.Accumulator, len(s.aggregates))...)
	}
	n.size += int64(len(s.aggregates)) * int64(unsafe.Sizeof(functions.Accumulator{}))
	for i := range s.aggregates {
		if a := &s.aggregates[i]; !a.Collects() {
			grown, err := a.Add(&n.accumulators[i], a.Arg(&m.work.frame))
			n.size += grown
			m.fail(err)
		}
	}
}

func (m *matcher) releaseNode(n *node) {
	for n != nil {
		n.refs--
		if n.refs > 0 {
			return
		}
		parent := n.parent
		m.releaseEvent(n.event)
		m.stats.Bytes -= n.size
		clear(n.accumulators)
		*n = node{accumulators: n.accumulators[:0]}
		m.pools.nodes.put(n)
		n = parent
	}
}

// expiryList links, oldest first, the held events whose expiry frees something:
// those that start an attempt, and those that may count as a leading negation.
type expiryList struct{ oldest, newest *held }

// expireWithWindow adds the newest held event to the expiry list.
func (m *matcher) expireWithWindow(h *held, p *partition) {
	if m.Within == 0 || h.partition != nil {
		return
	}
	list := &m.expiring
	h.partition, h.older = p, list.newest
	if list.newest != nil {
		list.newest.newer = h
	} else {
		list.oldest = h
	}
	list.newest = h
	m.due = min(m.due, h.Time+m.Within)
}

func (list *expiryList) remove(h *held) {
	if h.older != nil {
		h.older.newer = h.newer
	} else {
		list.oldest = h.newer
	}
	if h.newer != nil {
		h.newer.older = h.older
	} else {
		list.newest = h.older
	}
	h.partition = nil
	h.older = nil
	h.newer = nil
}

package sequence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// stateFormat numbers the layout of saved state. In format 1 the number is
// followed by the clock, the count of events pushed, and three lists:
//
//	events      by ordinal: the ordinal, the event
//	nodes       parents first: parent, step, event
//	partitions  the key; the ordinal of the last event taken; the previous match's
//	            last ordinal and position; for each lane a list of events, or of
//	            nodes if it holds attempts; a list of the candidates' nodes
//
// Events are named by ordinal, and nodes by their place from 1, with 0 for none.
// Aggregates, deadlines and expiry order are worked out again on loading. Equal
// states are saved as equal bytes.
const stateFormat = 1

// sharedFormat is that of shared first runs. Each node also has its length, and each partition ends
// with its trail: a list of event, next and whether it is cut.
const sharedFormat = 3

// saver numbers what the partitions refer to.
type saver struct {
	events map[uint64]*held
	places map[*node]uint64
	nodes  []*node
}

func (s *saver) addNode(tip *node) {
	known := len(s.nodes)
	for n := tip; n != nil && s.places[n] == 0; n = n.parent {
		s.nodes = append(s.nodes, n)
		s.events[n.event.ordinal] = n.event
	}
	slices.Reverse(s.nodes[known:])
	for i := known; i < len(s.nodes); i++ {
		s.places[s.nodes[i]] = uint64(i + 1)
	}
}

// identity is an ordinal of one of the partition's events, so no other partition has it.
func (p *partition) identity() uint64 { return cmp.Or(p.lastTaken, oldest(p.lanes)) }

// waitingTips returns the candidates of a partition, oldest first.
func (p *partition) waitingTips() []*node {
	var tips []*node
	for c := p.candidates; c != nil; c = c.next {
		tips = append(tips, c.tip)
	}
	slices.Reverse(tips)
	return tips
}

func (m *matcher) Save(out *column.Encoder) {
	partitions := slices.SortedFunc(m.partitions.all, func(a, b *partition) int { return cmp.Compare(a.identity(), b.identity()) })
	s := saver{events: map[uint64]*held{}, places: map[*node]uint64{}}
	for _, p := range partitions {
		if m.shared {
			m.sweep(p)
		}
		for _, step := range p.trail.all() {
			s.events[step.event.ordinal] = step.event
		}
		for i := range p.lanes {
			for _, e := range p.lanes[i].all() {
				s.events[e.ordinal] = e.event
				s.addNode(e.tip)
			}
		}
		for _, tip := range p.waitingTips() {
			s.addNode(tip)
		}
	}
	out.Uint(m.format())
	out.Int(m.clock)
	out.Uint(m.ordinal)
	out.Count(len(s.events))
	for _, ordinal := range slices.Sorted(maps.Keys(s.events)) {
		out.Uint(ordinal)
		out.Event(&s.events[ordinal].Event)
	}
	out.Count(len(s.nodes))
	for _, n := range s.nodes {
		out.Uint(s.places[n.parent])
		out.Uint(uint64(n.step))
		out.Uint(n.event.ordinal)
		if m.shared {
			out.Uint(uint64(n.length))
		}
	}
	out.Count(len(partitions))
	for _, p := range partitions {
		s.savePartition(out, p)
		if m.shared {
			saveTrail(out, &p.trail)
		}
	}
}

func (m *matcher) format() uint64 {
	if m.shared {
		return sharedFormat
	}
	return stateFormat
}

func saveTrail(out *column.Encoder, t *trail) {
	out.Count(t.len())
	for _, step := range t.all() {
		out.Uint(step.event.ordinal)
		out.Uint(step.next)
		out.Bool(step.isCut)
	}
}

func (s *saver) savePartition(out *column.Encoder, p *partition) {
	out.Key(p.key)
	out.Uint(p.lastTaken)
	out.Uint(p.kept.last)
	out.Position(p.kept.at)
	for i := range p.lanes {
		out.Count(p.lanes[i].len())
		for _, e := range p.lanes[i].all() {
			out.Uint(cmp.Or(s.places[e.tip], e.ordinal))
		}
	}
	tips := p.waitingTips()
	out.Count(len(tips))
	for _, tip := range tips {
		out.Uint(s.places[tip])
	}
}

// loader holds a reference to everything it has read until the partitions have theirs.
type loader struct {
	*matcher
	in     *column.Decoder
	events map[uint64]*held
	nodes  []*node
	// expiringIn has the partitions of the events that belong in the expiry list.
	expiringIn map[uint64]*partition
}

func (m *matcher) Load(in *column.Decoder) error {
	format := in.Uint()
	m.shared = m.shared && format != stateFormat // attempts that were saved one by one go on so
	m.expectFormat(in, format, m.format())
	if m.err != nil {
		return m.err
	}
	m.clock = in.Int()
	m.ordinal = in.Uint()
	l := loader{matcher: m, in: in, events: map[uint64]*held{}, expiringIn: map[uint64]*partition{}}
	for range l.items {
		l.loadEvent()
	}
	for range l.items {
		l.loadNode()
	}
	for range l.items {
		l.loadPartition()
	}
	m.fail(in.Err())
	if m.err == nil {
		l.finish()
	}
	return m.failure()
}

func (m *matcher) expectFormat(in *column.Decoder, format, want uint64) {
	if in.Err() == nil && format != want {
		m.fail(fmt.Errorf("the saved state of this sequence has format %d, and this version reads format %d", format, want))
	}
}

// items reads the length of a list, and yields once for each item until a fault.
func (l *loader) items(yield func() bool) {
	for rest := l.in.Count(); rest > 0 && l.in.Err() == nil && yield(); rest-- {
	}
}

// require marks the input as damaged unless ok, and reports whether it is still undamaged.
func (l *loader) require(ok bool) bool {
	if !ok {
		l.in.Fail()
	}
	return l.in.Err() == nil
}

func (l *loader) loadEvent() {
	ordinal := l.in.Uint()
	e := l.readEvent()
	if l.require(l.events[ordinal] == nil) {
		l.events[ordinal] = l.newHeld(e, ordinal)
	}
}

// readEvent marks the input as damaged unless the event is fit for use.
func (l *loader) readEvent() *column.Event {
	e := l.in.Event()
	if l.require(uint(e.Input) < uint(len(l.Inputs))) && l.Inputs[e.Input].Restore != nil {
		l.fail(l.Inputs[e.Input].Restore(e))
		l.require(l.err == nil)
	}
	return e
}

func (l *loader) readNode() *node {
	if place := l.in.Uint(); l.require(place <= uint64(len(l.nodes))) && place > 0 {
		return l.nodes[place-1]
	}
	return nil
}

func (l *loader) loadNode() {
	parent, step, h := l.readNode(), l.in.Uint(), l.events[l.in.Uint()]
	follows := step == 0
	if parent != nil {
		follows = uint64(parent.step) <= step && step <= uint64(l.steps[parent.step].reach)
	}
	if !l.require(follows && step < uint64(len(l.steps)) && h != nil) {
		return
	}
	l.offer(parent, &l.steps[step], &h.Event)
	n := l.newNode(parent, &l.steps[step], h)
	l.nodes = append(l.nodes, n)
	if l.shared {
		length := l.in.Uint()
		if l.require(length == uint64(n.length) || parent == nil && 0 < length && length < isEnd) {
			n.length = int(length)
		}
	}
}

func (l *loader) loadPartition() {
	key := l.in.Key()
	p := l.newPartition(key, key.Hash())
	p.lastTaken = l.in.Uint()
	p.kept = keptMatch{last: l.in.Uint(), at: l.in.Position()}
	for lane := range p.lanes {
		for range l.items {
			l.loadEntry(p, lane)
		}
	}
	for range l.items {
		if tip := l.readNode(); l.require(tip != nil && tip.step == l.last().index) {
			l.await(p, tip)
		}
	}
	if l.shared {
		l.loadTrail(p)
	}
}

func (l *loader) loadTrail(p *partition) {
	t := &p.trail
	for range l.items {
		step := footstep{event: l.events[l.in.Uint()], next: l.in.Uint(), isCut: l.in.Bool()}
		if l.require(step.event != nil && (t.len() == 0 || t.back().event.ordinal < step.event.ordinal)) {
			l.addFootstep(p, step)
			l.expiringIn[step.event.ordinal] = p
		}
	}
	t.swept = t.len()
	for i := range l.steps {
		for _, attempt := range p.lanes[i].all() {
			l.require(t.find(attempt.ordinal, 0) >= 0)
		}
	}
}

func (l *loader) loadEntry(p *partition, lane int) {
	if l.stacked || lane >= len(l.steps) {
		if h := l.events[l.in.Uint()]; l.require(h != nil) {
			l.pushEvent(p, lane, h)
			isLeadingNegation := lane >= len(l.steps) && l.negations[lane-len(l.steps)].before == 0
			if lane == 0 || isLeadingNegation {
				l.expiringIn[h.ordinal] = p
			}
		}
	} else if tip := l.readNode(); l.require(tip != nil && tip.step == lane) {
		tip.refs++
		p.lanes[lane].push(attempt(tip))
		l.account(p, lane, 1)
		l.expiringIn[tip.start.ordinal] = p
		if l.Strategy == StrictContiguity {
			l.activate(p)
		}
	}
}

func (l *loader) finish() {
	for _, ordinal := range slices.Sorted(maps.Keys(l.expiringIn)) {
		l.expireWithWindow(l.events[ordinal], l.expiringIn[ordinal])
	}
	var suppressed []*partition
	for p := range l.partitions.all {
		if l.Suppress > 0 && l.suppresses(p, l.clock) {
			suppressed = append(suppressed, p)
		}
	}
	slices.SortFunc(suppressed, func(a, b *partition) int { return a.kept.at.Compare(b.kept.at) })
	for _, p := range suppressed {
		l.beginSuppression(p)
	}
	for _, n := range l.nodes {
		l.releaseNode(n)
	}
	for _, h := range l.events {
		l.releaseEvent(h)
	}
}

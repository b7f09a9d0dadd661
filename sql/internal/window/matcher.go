package window

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

type matcher struct {
	*Program
	env machine.Env

	keys column.KeyMap[*key]
	// ring closes a ring of all keys. With sessions, they are in the order of their latest events.
	ring key
	// window is the first that has not ended, and paneEnd the end of the latest event's pane. Both mean nothing while there is no key.
	window, paneEnd int64
	due             int64
	arrivals        uint64
	bytes           int64
	// members is set for machine.Members, and has each key's events in the time asked about.
	members map[*key][]machine.Bound

	// The rest is scratch memory.
	frame   functions.Frame
	builder column.KeyBuilder
	values  []column.Value
	ending  []*key
	shown   column.Event
	match   machine.Match
	effort  int
	batch   batching
	// spare has some keys that have gone, each with a pane, since most come back with the next window.
	spare []*key
}

// key is one with an open window.
type key struct {
	// newest is the last of panes, which are in order. While there are none, it is one to use again.
	newest         *pane
	earlier, later *key
	id             column.Key
	panes          []*pane
	halves         halves
}

// pane is a key's events in one stretch of time.
type pane struct {
	// end is the first instant after it.
	end int64
	// totals and values have an entry for each aggregate. values is nil unless one of them collects.
	totals      []functions.Accumulator
	first, last column.Position
	values      [][]column.Value
	// arrival numbers its first event, and shown has that event's key.
	arrival uint64
	shown   []column.Value
	bytes   int64
	// onward has the totals from this pane up to its key's pivot.
	onward []functions.Accumulator
}

// mostSpares bounds the memory that is kept for keys that are yet to come.
const mostSpares = 4096

// New implements [machine.Program].
func (p *Program) New(env machine.Env) machine.Machine { return p.newMatcher(env) }

func (p *Program) newMatcher(env machine.Env) *matcher {
	m := &matcher{Program: p, env: env, due: column.Never}
	m.frame.Vars = []functions.Binding{{Aggregates: make([]column.Value, len(p.Aggregates))}}
	m.ring.earlier, m.ring.later = &m.ring, &m.ring
	return m
}

func (m *matcher) Push(e *column.Event) error {
	if e.Time > m.due {
		if err := m.Advance(e.Time); err != nil {
			return err
		}
	}
	m.frame.Vars[0].Event = e
	if m.Filter != nil && !m.Filter(&m.frame) {
		return m.frame.Err
	}
	if m.Step > 0 && (e.Time >= m.paneEnd || m.due == column.Never) {
		m.window, m.paneEnd = m.around(e.Time)
		m.due = m.end(m.window) - 1
	}
	p := m.paneOf(e)
	p.last = e.Position
	for i := range m.Aggregates {
		m.add(p, i)
	}
	return m.failure()
}

// paneOf finds or makes the pane of an event, which it puts in the frame.
func (m *matcher) paneOf(e *column.Event) *pane {
	m.frame.Vars[0].Event = e
	id := m.builder.Key(m.evaluate(m.Key))
	k := m.keys.Get(id)
	if k == nil {
		k = m.addKey(id.Clone())
	}
	if len(k.panes) == 0 || m.Step > 0 && k.newest.end != m.paneEnd {
		m.arrivals++
		m.addPane(k, pane{end: m.paneEnd, first: e.Position, arrival: m.arrivals, shown: m.evaluate(m.KeyValues)})
	}
	if m.Step == 0 {
		m.prolong(k, e.Time)
	}
	return k.newest
}

func (m *matcher) evaluate(exprs []functions.Expr) []column.Value {
	m.values = m.values[:0]
	for _, expr := range exprs {
		m.values = append(m.values, expr(&m.frame))
	}
	return m.values
}

func (k *key) size(aggregates int) int64 {
	const inMap = 64
	return inMap + int64(unsafe.Sizeof(*k)) + k.id.Size() + int64(aggregates)*accumulatorSize
}

const accumulatorSize = int64(unsafe.Sizeof(functions.Accumulator{}))

func (m *matcher) addKey(id column.Key) *key {
	if len(m.spare) == 0 {
		m.spare = append(m.spare, &key{})
	}
	k := m.spare[len(m.spare)-1]
	m.spare = m.spare[:len(m.spare)-1]
	k.id, k.halves = id, halves{pivot: column.Never}
	m.keys.Put(id, k)
	m.bytes += k.size(len(m.Aggregates))
	m.link(k)
	return k
}

func (m *matcher) link(k *key) {
	k.earlier, k.later = m.ring.earlier, &m.ring
	k.earlier.later = k
	m.ring.earlier = k
}

func (k *key) unlink() {
	k.earlier.later = k.later
	k.later.earlier = k.earlier
}

// addPane completes a pane whose shown values are only lent, and returns it.
func (m *matcher) addPane(k *key, given pane) *pane {
	p := k.newest
	if p == nil || len(k.panes) > 0 {
		p = &pane{totals: make([]functions.Accumulator, len(m.Aggregates))}
	}
	given.totals, given.shown = p.totals, append(p.shown[:0], given.shown...)
	*p = given
	for i, v := range p.shown {
		p.shown[i] = v.Clone()
	}
	if slices.ContainsFunc(m.Aggregates, func(a functions.Aggregate) bool { return a.Collects() }) {
		p.values = make([][]column.Value, len(m.Aggregates))
	}
	k.newest, k.panes = p, append(k.panes, p)
	m.grow(p, int64(unsafe.Sizeof(*p))+column.SizeOf(p.shown)+2*int64(len(m.Aggregates))*accumulatorSize)
	return p
}

func (m *matcher) grow(p *pane, bytes int64) {
	p.bytes += bytes
	m.bytes += bytes
}

// prolong moves the end of a key's session.
func (m *matcher) prolong(k *key, time int64) {
	k.newest.end = time + m.Length + 1
	k.unlink()
	m.link(k)
	m.due = m.ring.later.newest.end - 1
}

// add takes the frame's event into one of a pane's aggregates.
func (m *matcher) add(p *pane, aggregate int) {
	a := &m.Aggregates[aggregate]
	v := a.Arg(&m.frame)
	if a.Collects() {
		m.collect(p, aggregate, v)
		return
	}
	replaced := p.totals[aggregate].TextSize()
	grown, err := a.Add(&p.totals[aggregate], v)
	if grown > 0 {
		m.grow(p, grown-replaced)
	}
	m.fail(err)
}

func (m *matcher) fail(err error) {
	if err != nil {
		m.frame.Fail(err)
	}
}

func (m *matcher) failure() error {
	if m.bytes > m.env.Budget {
		return fmt.Errorf("%w: the open windows of %d keys take more than %d bytes; shorten the windows, or filter more",
			machine.ErrBudget, m.keys.Len(), m.env.Budget)
	}
	return m.frame.Err
}

func (m *matcher) collect(p *pane, aggregate int, v column.Value) {
	const withRoomToGrow = 2 * int64(unsafe.Sizeof(v))
	p.values[aggregate] = append(p.values[aggregate], v.Clone())
	m.grow(p, withRoomToGrow+int64(len(v.Text)))
}

func (m *matcher) Advance(clock int64) error {
	for m.due < clock {
		if err := m.endInstant(); err != nil {
			return err
		}
	}
	return nil
}

// endInstant gives the windows that are due, in the order of their first events.
func (m *matcher) endInstant() error {
	ending := m.ending[:0]
	for k := m.ring.later; k != &m.ring && (m.Step > 0 || k.newest.end-1 == m.due); k = k.later {
		ending = append(ending, k)
	}
	slices.SortFunc(ending, func(a, b *key) int { return cmp.Compare(a.panes[0].arrival, b.panes[0].arrival) })
	start, nextStart, pivot := column.Never, column.Never, column.Never
	if m.Step > 0 {
		start, nextStart, pivot = m.start(m.window), m.start(m.window+1), m.pivot(m.window)
	}
	for _, k := range ending {
		if err := m.give(k, min(start, k.panes[0].first.Time), pivot); err != nil {
			return err
		}
		m.dropPanes(k, nextStart)
	}
	clear(ending)
	m.ending = nil
	if len(ending) <= mostSpares {
		m.ending = ending
	}
	m.window++
	m.setDue()
	return nil
}

func (m *matcher) setDue() {
	switch {
	case m.keys.Len() == 0:
		m.due = column.Never
	case m.Step == 0:
		m.due = m.ring.later.newest.end - 1
	default:
		m.due = m.end(m.window) - 1
	}
}

// dropPanes drops those that end by an instant, and the key with its last.
func (m *matcher) dropPanes(k *key, by int64) {
	ended := k.panesBy(by)
	for _, p := range k.panes[:ended] {
		m.bytes -= p.bytes
	}
	clear(k.panes[:ended])
	if ended < len(k.panes) {
		k.panes = k.panes[ended:]
		return
	}
	k.unlink()
	m.forgetMembers(k)
	m.keys.Delete(k.id)
	m.bytes -= k.size(len(m.Aggregates))
	if len(m.spare) < mostSpares {
		clear(k.newest.totals)
		clear(k.newest.shown)
		k.newest.values, k.newest.onward = nil, nil
		*k = key{newest: k.newest, panes: k.panes[:0]}
		m.spare = append(m.spare, k)
	}
}

// give sends the window of all of a key's panes, if HAVING holds.
func (m *matcher) give(k *key, start, pivot int64) error {
	if err := cmp.Or(m.poll(), m.aggregate(k, pivot)); err != nil {
		return err
	}
	first := k.panes[0]
	m.shown.Values = first.shown
	m.frame.Vars[0].Event = &m.shown
	if m.Having != nil && !m.Having(&m.frame) {
		return m.frame.Err
	}
	match := &m.match
	match.Start, match.Time, match.Seq, match.AtEnd = start, m.due, k.newest.last.Seq, true
	match.Values = m.evaluate(m.Return)
	if m.frame.Err != nil {
		return m.frame.Err
	}
	if m.members != nil {
		match.Events = m.members[k]
	} else if m.env.WithEvents {
		match.Events = append(match.Events[:0], machine.Bound{Variable: m.Variable, Seq: first.first.Seq})
		if k.newest.last != first.first {
			match.Events = append(match.Events, machine.Bound{Variable: m.Variable, Seq: match.Seq})
		}
	}
	return m.env.Emit(match)
}

func (m *matcher) poll() error {
	const windowsPerLook = 64
	m.effort++
	if m.effort%windowsPerLook != 0 || m.env.Interrupted == nil {
		return nil
	}
	return m.env.Interrupted()
}

func (m *matcher) Due() int64 { return m.due }

// Stats counts an attempt for each key with an open window.
func (m *matcher) Stats() machine.Stats {
	return machine.Stats{Attempts: int64(m.keys.Len()), Bytes: m.bytes}
}

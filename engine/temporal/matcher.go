package temporal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// lookupsPerPoll is how much work is done between two calls of Env.Interrupted.
const lookupsPerPoll = 8192

// matcher is the machine of a Program.
type matcher struct {
	program *Program
	env     machine.Env
	root    *node
	parts   []*node
	// watcher is nil unless the matcher is being explained.
	watcher watcher
	// onlyCounts is the program's. Time alone can then only turn a key false, which can wait until its next event.
	onlyCounts bool

	// streamStart is the time of the first event, filtered out or not.
	streamStart int64
	// seen counts the events that passed the filter, and so numbers the moments.
	seen   uint64
	keys   column.KeyMap[*key]
	timers timers
	bytes  int64
	// given counts the rows of each kind, for a funnel.
	given [resolvedRow + 1]int64

	// The rest is scratch memory. The frame reads event.
	event   column.Event
	frame   functions.Frame
	reader  keyReader
	chain   chain
	encoder column.Encoder
	match   machine.Match
}

// outcome is what came of asking a key.
type outcome uint8

const (
	isFalse outcome = iota
	stillTrue
	suppressed
	matched
)

// New returns a machine with no history.
func (p *Program) New(env machine.Env) machine.Machine { return p.newMatcher(env) }

func (p *Program) newMatcher(env machine.Env) *matcher {
	m := &matcher{program: p, env: env, streamStart: column.Never, reader: keyReader{exprs: p.Key}, onlyCounts: p.OnlyCounts()}
	m.root = number(p.Condition, &m.parts)
	m.frame.Vars = []functions.Binding{{Event: &m.event}}
	return m
}

func (m *matcher) Push(e *column.Event) error {
	_, err := m.push(e)
	return err
}

// push returns the event's key, or nil if the filter drops it.
func (m *matcher) push(e *column.Event) (*key, error) {
	if err := m.Advance(e.Time); err != nil {
		return nil, err
	}
	m.streamStart = min(m.streamStart, e.Time)
	m.event.Position = e.Position
	m.event.Values = append(m.event.Values[:0], e.Values...)
	if m.program.Filter != nil && !m.program.Filter(&m.frame) {
		return nil, m.frame.Err
	}
	k := m.keyOf(e.Time)
	if k.holds && k.last.Time < e.Time && !m.needsTimers() {
		m.chain.begin(k)
		k.holds = m.chain.holds(m.root, present(e.Time-1))
	}
	m.record(k, e.Time)
	given, err := m.ask(k, e.Time, false)
	if err == nil && given != 0 {
		err = m.give(k, given, e.Time, false)
	}
	if err == nil && m.bytes > m.env.Budget {
		err = m.overBudget()
	}
	return k, err
}

func (m *matcher) needsTimers() bool { return !m.onlyCounts || m.watcher != nil }

func (m *matcher) overBudget() error {
	return fmt.Errorf("%w: the history of %d keys needs more than %d bytes; "+
		"forget silent keys with EXPIRE AFTER, or shorten the periods", machine.ErrBudget, m.keys.Len(), m.env.Budget)
}

// keyOf returns the key of the frame's event, which is new if it was unknown or has expired.
func (m *matcher) keyOf(now int64) *key {
	id := m.reader.read(&m.frame)
	k := m.keys.Get(id)
	if k != nil && m.expired(k, now) {
		m.forget(id, k, now)
		k = nil
	}
	if k == nil {
		k = m.newKey()
		m.admit(id.Clone(), k)
	}
	return k
}

func (m *matcher) newKey() *key {
	k := &key{quietUntil: column.Beginning}
	if p := m.program; len(m.parts) > 1 || len(p.Calls) > 0 || p.hasEpisodes() {
		k.more = &extras{
			tracks:  make([]functions.Track, len(m.parts)-1),
			windows: newWindows(p.Calls, m.streamStart),
		}
	}
	for i, part := range m.parts {
		*k.track(i) = part.Function.NewTrack(m.streamStart)
	}
	return k
}

func (m *matcher) admit(id column.Key, k *key) {
	m.keys.Put(id, k)
	m.bytes += id.Size() + k.size()
}

func (m *matcher) expired(k *key, now int64) bool {
	return m.program.ExpireAfter > 0 && now-k.last.Time > m.program.ExpireAfter
}

func (m *matcher) forget(id column.Key, k *key, now int64) {
	m.timers.cancel(k)
	m.keys.Delete(id)
	m.bytes -= id.Size() + k.size()
	if m.watcher != nil {
		m.watcher.forgot(k, now)
	}
}

// record adds the frame's event to a key's history.
func (m *matcher) record(k *key, now int64) {
	m.bytes -= k.size()
	m.seen++
	k.last = column.Position{Time: now, Seq: m.seen}
	if k.more != nil {
		k.more.windows.add(m.program.Calls, &m.frame, k.last)
	}
	update(m.root, k, &m.frame, k.last, k.last)
	if m.needsTimers() || k.latest == nil { // only a timer recalls it
		k.keep(&m.event, &m.encoder)
	}
	m.bytes += k.size()
}

// ask asks the condition about a key, and sets the key's timer. Just after an
// event the answer is that for the end of the instant, if no other event comes.
func (m *matcher) ask(k *key, now int64, atEnd bool) (rows, error) {
	m.chain.begin(k)
	holds := m.chain.holds(m.root, present(now))
	if m.frame.Err != nil {
		return 0, m.frame.Err
	}
	result := m.turn(k, holds, now)
	if m.watcher != nil {
		m.watcher.asked(k, now, atEnd, result)
	}
	if m.chain.stable != column.Never && m.needsTimers() {
		m.timers.wakeBy(k, now+m.chain.stable)
	}
	if m.program.ExpireAfter > 0 {
		m.timers.wakeBy(k, k.last.Time+m.program.ExpireAfter+1)
	}
	return m.follow(k, result, now, atEnd), m.poll()
}

func (m *matcher) poll() error {
	if m.chain.lookups < lookupsPerPoll || m.env.Interrupted == nil {
		return nil
	}
	m.chain.lookups = 0
	return m.env.Interrupted()
}

func (m *matcher) turn(k *key, holds bool, now int64) outcome {
	held := k.holds
	k.holds = holds
	switch {
	case !holds:
		return isFalse
	case held:
		return stillTrue
	case m.program.Suppress == 0:
		return matched
	case now < k.quietUntil:
		return suppressed
	default:
		k.quietUntil = now + m.program.Suppress
		return matched
	}
}

func (m *matcher) emit(k *key, row rows, now int64, atEnd bool) error {
	match := &m.match
	match.Start = m.startOf(k, row, now)
	match.Values = evaluate(match.Values[:0], m.program.Return, &m.frame)
	if m.frame.Err != nil {
		return m.frame.Err
	}
	if row == resolvedRow {
		match.Values[0] = column.TextValue(Resolved)
	}
	m.given[row]++
	match.Time = now
	match.Seq = m.event.Seq
	match.AtEnd = atEnd
	if m.env.WithEvents {
		match.Events = append(match.Events[:0], machine.Bound{Variable: m.program.Variable, Seq: m.event.Seq, Arrival: k.last.Seq})
		match.Opener = 0
		if row != firstRow {
			match.Opener = machine.NoOpener
		}
	}
	return m.env.Emit(match)
}

func (m *matcher) Advance(clock int64) error {
	for m.timers.due() < min(clock, column.Never) {
		if err := m.endInstant(m.timers.due()); err != nil {
			return err
		}
	}
	return nil
}

// endInstant asks the keys that are due, and sends their matches in the order of their latest events.
func (m *matcher) endInstant(now int64) error {
	type giver struct {
		*key
		rows
	}
	var few [8]giver
	givers := few[:0]
	for m.timers.due() == now {
		k := m.timers[0].key
		m.timers.cancel(k)
		given, err := m.wake(k, now)
		if err != nil {
			return err
		}
		if given != 0 {
			givers = append(givers, giver{k, given})
		}
	}
	slices.SortFunc(givers, func(a, b giver) int { return cmp.Compare(a.last.Seq, b.last.Seq) })
	for _, g := range givers {
		if err := g.recall(&m.event); err != nil {
			return err
		}
		if err := m.give(g.key, g.rows, now, true); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) wake(k *key, now int64) (rows, error) {
	if m.expired(k, now) {
		if err := k.recall(&m.event); err != nil {
			return 0, err
		}
		m.forget(m.reader.read(&m.frame), k, now)
		return 0, m.frame.Err
	}
	if len(m.parts) > 1 {
		m.bytes -= k.size()
		update(m.root, k, nil, column.EndOf(now), column.EndOf(now))
		m.bytes += k.size()
	}
	return m.ask(k, now, true)
}

func (m *matcher) Due() int64 { return m.timers.due() }

func (m *matcher) Stats() machine.Stats {
	return machine.Stats{Attempts: int64(m.keys.Len()), Bytes: m.bytes}
}

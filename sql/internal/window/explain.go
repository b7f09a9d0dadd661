package window

import (
	"errors"
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// Explain implements [machine.Program]. Its machines take no batches.
func (p *Program) Explain(env machine.Env, question machine.Question) (machine.Explainer, error) {
	m := p.newMatcher(env)
	switch question.Topic {
	case machine.Pending:
		m.env.Emit = machine.Discard
		return pending{Machine: m, m: m, emit: env.Emit}, nil
	case machine.Members:
		m.members = map[*key][]machine.Bound{}
		return &counter{Machine: m, m: m, question: question}, nil
	}
	return nil, errors.New("a query with WINDOW has no attempts to explain; to see every window, backtest it without HAVING")
}

// pending lists each key's next window.
type pending struct {
	machine.Machine
	m    *matcher
	emit func(*machine.Match) error
}

func (l pending) Answer() (answer machine.Answer, err error) {
	for k := l.m.ring.later; k != &l.m.ring && err == nil; k = k.later {
		end, detail := l.m.due, "The window ends at its deadline"
		if l.m.Step == 0 {
			end, detail = k.newest.end-1, "The session ends at its deadline, if its key stays silent"
		}
		err = l.emit(machine.Waiting(k.panes[0].first, end, machine.Open, detail))
	}
	return answer, err
}

// counter is right only about the windows that cover just the time asked about.
type counter struct {
	machine.Machine
	m        *matcher
	question machine.Question
	arrivals uint64
}

const memberSize = 2 * int64(unsafe.Sizeof(machine.Bound{}))

func (c *counter) Push(e *column.Event) error {
	m := c.m
	c.arrivals++
	if err := m.Push(e); err != nil || e.Time < c.question.From || e.Time > c.question.To || m.Filter != nil && !m.Filter(&m.frame) {
		return err
	}
	k := m.keys.Get(m.builder.Key(m.evaluate(m.Key)))
	m.members[k] = append(m.members[k], machine.Bound{Variable: m.Variable, Seq: e.Seq, Arrival: c.arrivals})
	m.bytes += memberSize
	return m.failure()
}

func (c *counter) Arrivals() uint64 { return c.arrivals }

func (*counter) Answer() (machine.Answer, error) { return machine.Answer{}, nil }

func (m *matcher) forgetMembers(k *key) {
	if m.members != nil {
		m.bytes -= int64(len(m.members[k])) * memberSize
		delete(m.members, k)
	}
}

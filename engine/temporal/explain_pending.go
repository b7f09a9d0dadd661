package temporal

import (
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// pending lists the keys whose condition is true, and those that silence will make match.
type pending struct {
	*matcher
	emit  func(*machine.Match) error
	turns map[*key]turns
}

type turns struct {
	// askedAt is when the key was last asked, and trueAt when it last turned true.
	askedAt, trueAt int64
	isSuppressed    bool
}

const turnsSize = entrySize + int64(unsafe.Sizeof(turns{}))

func newPending(m *matcher) *pending {
	p := &pending{matcher: m, emit: m.env.Emit, turns: map[*key]turns{}}
	m.env.Emit, m.watcher = machine.Discard, p
	return p
}

func (p *pending) asked(k *key, now int64, _ bool, result outcome) {
	t, isKnown := p.turns[k]
	if !isKnown {
		p.bytes += turnsSize
	}
	t.askedAt = now
	if result == matched || result == suppressed {
		t.trueAt, t.isSuppressed = now, result == suppressed
	}
	p.turns[k] = t
}

func (p *pending) forgot(k *key, _ int64) {
	delete(p.turns, k)
	p.bytes -= turnsSize
}

func (p *pending) Answer() (machine.Answer, error) {
	for k, t := range p.turns {
		if err := p.list(k, t); err != nil {
			return machine.Answer{}, err
		}
	}
	return machine.Answer{}, p.frame.Err
}

func (p *pending) list(k *key, t turns) error {
	if err := k.recall(&p.event); err != nil {
		return err
	}
	if !k.holds {
		if due := p.nextTurn(k, t.askedAt, matched); due != column.Never {
			return p.emit(machine.Waiting(p.event.Position, due, machine.Open, "Matches at its deadline, if its key stays silent"))
		}
		return nil
	}
	end := p.nextTurn(k, t.askedAt, isFalse)
	if p.program.ExpireAfter > 0 {
		end = min(end, k.last.Time+p.program.ExpireAfter)
	}
	state, detail := machine.Firing, "Ends at its deadline, if its key stays silent"
	if end == column.Never {
		detail = "Lasts until an event makes the condition false"
	}
	if t.isSuppressed {
		state = machine.Suppressed
	}
	return p.emit(machine.Waiting(column.Position{Time: t.trueAt, Seq: p.event.Seq}, end, state, detail))
}

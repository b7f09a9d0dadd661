package sequence

import (
	"errors"

	"github.com/sequentdb/sequent/engine/machine"
)

// New returns a machine with no state.
func (p *Program) New(machine.Env) machine.Machine { return nil }

// Explain returns a machine that also answers a Funnel or Miss question.
func (p *Program) Explain(machine.Env, machine.Question) (machine.Explainer, error) {
	return nil, errors.ErrUnsupported
}

package sequence

import "github.com/sequentdb/sequent/engine/machine"

// UsesChains reports whether New returns the machine for plain sequences.
func (p *Program) UsesChains() bool { return newMatcher(p, machine.Env{}).suitsChains() }

// NewGeneral returns the machine that can run any program.
func (p *Program) NewGeneral(env machine.Env) machine.Machine { return newMatcher(p, env) }

// SharesFirstRun reports whether a machine does.
func SharesFirstRun(m machine.Machine) bool {
	general, ok := m.(*matcher)
	return ok && general.shared
}

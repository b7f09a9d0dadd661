package temporal

import (
	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// funnel answers EXPLAIN ANALYZE: how often each node of the condition turns true by itself.
type funnel struct {
	*matcher
	steps []funnelStep
	// truths has each key's last truth for each step.
	truths map[*key][]bool

	events, filtered, keysSeen, expiries int64
	outcomes                             [matched + 1]int64
}

type funnelStep struct {
	*node
	satisfied, turned int64
}

func newFunnel(m *matcher) *funnel {
	f := &funnel{matcher: m, truths: map[*key][]bool{}}
	f.addSteps(m.root)
	m.watcher = f
	return f
}

// addSteps lists operands before what joins them.
func (f *funnel) addSteps(n *node) {
	if n.Op != Part {
		f.addSteps(n.left)
		f.addSteps(n.right)
	}
	f.steps = append(f.steps, funnelStep{node: n})
}

func (f *funnel) Push(e *column.Event) error {
	k, err := f.push(e)
	f.events++
	if k == nil {
		f.filtered++
	}
	return err
}

func (f *funnel) asked(k *key, now int64, atEnd bool, result outcome) {
	truths, known := f.truths[k]
	if !known {
		truths = make([]bool, len(f.steps))
		f.truths[k] = truths
		f.keysSeen++
		f.bytes += entrySize + int64(len(truths))
	}
	f.outcomes[result]++
	for i := range f.steps {
		step := &f.steps[i]
		if !atEnd && step.Op == Part && step.Function.Holds(&f.frame) {
			step.satisfied++
		}
		holds := f.chain.holds(step.node, present(now))
		if holds && !truths[i] {
			step.turned++
		}
		truths[i] = holds
	}
}

func (f *funnel) forgot(k *key, _ int64) {
	delete(f.truths, k)
	f.expiries++
	f.bytes -= entrySize + int64(len(f.steps))
}

func (f *funnel) Answer() (machine.Answer, error) {
	var rows []machine.FunnelRow
	add := func(step, measure string, count int64, detail string) {
		rows = append(rows, machine.FunnelRow{Step: step, Measure: measure, Count: count, Detail: detail})
	}
	source := f.program.Variable
	add(source, "events seen", f.events, "")
	if f.program.Filter != nil {
		add(source, "lost to filter", f.filtered, f.program.FilterText)
	}
	add(source, "keys", f.keysSeen, "")
	if f.program.ExpireAfter > 0 {
		add(source, "keys forgotten", f.expiries, "EXPIRE AFTER "+words.Duration(f.program.ExpireAfter))
	}
	for _, step := range f.steps {
		if step.Op == Part {
			add(step.Text, "events that satisfy it", step.satisfied, "")
		}
		add(step.Text, "turned true", step.turned, "")
	}
	if f.program.Suppress > 0 {
		add("result", "lost to SUPPRESS", f.outcomes[suppressed], "SUPPRESS FOR "+words.Duration(f.program.Suppress))
	}
	if f.program.hasEpisodes() {
		add("result", "episodes", f.given[firstRow], "")
		add("result", "repeats", f.given[repeatRow], "")
		add("result", "resolved", f.given[resolvedRow], "")
	}
	add("result", "matches", f.outcomes[matched]+f.given[repeatRow]+f.given[resolvedRow], "")
	return machine.Answer{Funnel: rows}, nil
}

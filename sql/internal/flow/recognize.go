package flow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Recognition says how to match a row pattern.
type Recognition struct {
	// Program reads the input's cells.
	Program *rowpattern.Program
	// Time gives a row's, for a program with WITHIN. It never goes back within a partition, nor between them unless the program is Grouped.
	Time functions.Expr
	// Cells take the program's results.
	Cells []Cell
}

// Recognize gives the rows of a row pattern's matches, each as soon as it is decided.
func (r *Run) Recognize(input *Flow, by Recognition, label string) *Flow {
	k := &recognizer{Run: r, Recognition: by, claim: r.Memory.Claim()}
	f := r.over(label, func(emit Step) Step {
		k.emit = emit
		fill := input.Into(k.take)
		return func() error { return k.match(fill) }
	}, input)
	f.notes = k.notes
	return f
}

type recognizer struct {
	*Run
	Recognition
	emit    Step
	matcher *rowpattern.Matcher
	event   column.Event
	claim   memory.Claim
	claimed int64
	// funnel sums those of all runs, if the flows count.
	funnel []machine.FunnelRow
}

func (k *recognizer) match(fill Step) error {
	env := machine.Env{Emit: k.give, Budget: column.Never, Interrupted: k.check}
	k.matcher = k.Program.NewMatcher(env)
	if k.Counts {
		explainer := k.Program.NewFunnel(env)
		k.matcher = explainer.Matcher
		defer k.count(explainer)
	}
	defer func() {
		k.matcher, k.claimed = nil, 0
		k.claim.Release()
	}()
	if err := fill(); err != nil {
		return err
	}
	return k.matcher.End()
}

func (k *recognizer) take() error {
	if k.Time != nil {
		k.event.Time = k.Time(k.Frame).Bits
	}
	if k.Err != nil {
		return k.Err
	}
	if err := k.matcher.Push(&k.event); err != nil {
		return err
	}
	return k.cover()
}

// cover claims memory for the most that the matcher has held.
func (k *recognizer) cover() error {
	bytes := k.matcher.Stats().Bytes
	if bytes <= k.claimed {
		return nil
	}
	k.claimed = bytes
	return k.claim.Set(bytes)
}

func (k *recognizer) check() error { return cmp.Or(k.Interrupted(), k.cover()) }

func (k *recognizer) give(m *machine.Match) error {
	for i, cell := range k.Cells {
		*cell = m.Values[i]
	}
	return k.emit()
}

func (k *recognizer) count(explainer rowpattern.Explainer) {
	for _, row := range explainer.Funnel() {
		at := slices.IndexFunc(k.funnel, func(other machine.FunnelRow) bool { return other.Step == row.Step && other.Measure == row.Measure })
		if at < 0 {
			k.funnel = append(k.funnel, row)
		} else {
			k.funnel[at].Count += row.Count
		}
	}
}

func (k *recognizer) notes() (notes []string) {
	for _, line := range k.Program.Describe() {
		notes = append(notes, line.Step+": "+line.Detail)
	}
	for _, row := range k.funnel {
		notes = append(notes, fmt.Sprintf("funnel: %s, %s: %d", row.Step, row.Measure, row.Count))
	}
	return notes
}

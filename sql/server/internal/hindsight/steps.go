package hindsight

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/sql/internal/window"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/storage/column"
)

// Step is a row of match_timeline().
type Step struct {
	Variable string
	Kind     Kind
	// Input is the stream or pattern. Its Database is empty if that is not known.
	Input catalog.Object
	// Number counts the match's events from 1, and is 0 for any other kind.
	Number int
	Seq    uint64
	// From and To are the same for an event. One that is not known is column.Never.
	From, To int64
	// Values is a JSON object, or empty.
	Values string
}

// Kind is what a Step is.
type Kind string

// The kinds of Step.
const (
	Event   Kind = "event"
	Erased  Kind = "erased"
	Absence Kind = "absence"
	LeftOut Kind = "left out"
	Window  Kind = "window"
	// Condition stands for a WHEN, whose truth timeline() has.
	Condition Kind = "condition"
)

// Steps answers match_timeline().
func (s *Subject) Steps(ctx *sql.Context, id uint64) ([]Step, error) {
	var row *sighting
	selected := live.AllRows()
	selected.FirstID, selected.LastID = id, id
	if err := s.eachRow(ctx, selected, func(found *live.Row) { row = sightingOf(found) }); err != nil {
		return nil, err
	} else if row == nil {
		return nil, failure.New(mysql.ERWrongArguments, "%s has no row with match_id %d", catalog.Describe(s.history.Pattern), id)
	}
	t := s.tenureOfRow(ctx, row)
	events, err := s.eventsOf(ctx, t, row)
	if err != nil || t == nil {
		return events, err
	}
	switch program := t.plan.Program.(type) {
	case *sequence.Program:
		return withGaps(t, program, row, events), nil
	case *window.Program:
		return append([]Step{{Variable: program.Variable, Kind: Window, Input: t.plan.Inputs[0].Object, From: row.start, To: row.time}}, events...), nil
	}
	if t.plan.IsCondition {
		return append([]Step{{Variable: row.events[0].Variable, Kind: Condition, Input: t.plan.Inputs[0].Object, From: row.start, To: row.time}}, events...), nil
	}
	return events, nil
}

// tenureOfRow returns the loaded tenure that made a row, or nil if that cannot be run.
func (s *Subject) tenureOfRow(ctx *sql.Context, row *sighting) *tenure {
	t := s.tenureOf(row.version)
	if t == nil || row.version < t.Definition.Version && (row.time < t.After.Time || row.start < s.history.Horizon && t.After == s.history.Origin) || !s.load(ctx, t) {
		return nil
	}
	return t
}

// withGaps puts a sequence's events in the order of its components, among its absences and the steps that it left out.
func withGaps(t *tenure, program *sequence.Program, row *sighting, events []Step) (steps []Step) {
	first, last := &events[0], &events[len(events)-1]
	first.From, first.To = row.start, row.start
	if !program.Components[len(program.Components)-1].Negated {
		last.From, last.To = row.time, row.time
	}
	next := 0
	for _, c := range program.Components {
		own := next
		for next < len(events) && events[next].Variable == c.Variable {
			next++
		}
		steps = append(steps, events[own:next]...)
		step := Step{Variable: c.Variable, Kind: Absence, Input: t.plan.Inputs[c.Inputs[0]].Object, From: column.Never, To: column.Never}
		switch {
		case own < next:
			continue
		case !c.Negated:
			step.Kind = LeftOut
		case next == 0:
			step.From, step.To = shifted(last.From, -program.Within), first.From
		case next < len(events):
			step.From, step.To = events[next-1].From, events[next].From
		default:
			step.From, step.To = last.From, deadlineOf(program, c, row, last.From)
		}
		for _, input := range c.Inputs {
			step.Input = t.plan.Inputs[input].Object
			steps = append(steps, step)
		}
	}
	return steps
}

// deadlineOf a trailing negation. The latest of those decides the match.
func deadlineOf(program *sequence.Program, c sequence.Component, row *sighting, last int64) int64 {
	trailing := program.Components[lastPositive(program)+1:]
	sameDeadline := func(other sequence.Component) bool {
		return other.Text == c.Text || other.For == c.For && other.Until == nil && c.Until == nil
	}
	switch {
	case !slices.ContainsFunc(trailing, func(other sequence.Component) bool { return !sameDeadline(other) }):
		return row.time
	case c.Until != nil:
		return column.Never
	case c.For > 0:
		return shifted(last, c.For)
	}
	return row.start + program.Within
}

func lastPositive(program *sequence.Program) (last int) {
	for i, c := range program.Components {
		if !c.Negated {
			last = i
		}
	}
	return last
}

func shifted(time, by int64) int64 {
	if time == column.Never {
		return time
	}
	return time + by
}

package plan

import (
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// This file writes machine.Query.Layout. Its text goes into the fingerprints of
// stored checkpoints, so a change to it is a change of the data format.

// callLayout is what the saved state of a temporal or rolling call depends on.
type callLayout struct {
	*syntax.Temporal
	// kept is the type of the values in its window, if it keeps any.
	kept, result column.Type
	// computed tells that those values are not a stream's own.
	computed bool
}

// layOutCall is for a call that has been compiled in the scope.
func (s scope) layOutCall(t *syntax.Temporal, call *functions.Temporal, result column.Type) (callLayout, error) {
	layout := callLayout{Temporal: t, result: result}
	if call.Value == nil {
		return layout, nil
	}
	arg, err := s.resolveOutsideAggregate(t.Arg)
	if err != nil {
		return layout, err
	}
	f := arg.fieldOf(arg.expr)
	layout.computed = f == nil || f.name == "" || f.sources[0].input.stream == nil
	if call.Result.Kind == column.Float { // a sum's terms have been made DOUBLEs
		layout.kept = call.Result
		return layout, nil
	}
	_, layout.kept, err = arg.value()
	return layout, err
}

// formOf spells as much of a type as decides what its saved values mean.
func formOf(t column.Type) string {
	if t.SQL == "" {
		return ""
	}
	switch class := classOf(t); {
	case t.Kind == column.Text:
		return "text " + t.Collation
	case class == sqltype.Integer || class == sqltype.Decimal || class == sqltype.Datetime || class == sqltype.Timestamp:
		return fmt.Sprintf("kind %d, scale %d", t.Kind, t.Scale)
	}
	return t.SQL
}

// stored returns a number for a column that stays when others are dropped.
func (in *input) stored(c int) int {
	if in.stream == nil {
		return c
	}
	return in.stream.Slot(c)
}

func (in *input) layOut(out *strings.Builder) {
	var keyed []int
	for _, c := range in.keyed {
		keyed = append(keyed, in.stored(c))
	}
	fmt.Fprintf(out, "input %d, keyed by %v\n", in.object.ID, keyed)
	for _, c := range in.read {
		fmt.Fprintf(out, "slot of column %d: %s\n", in.stored(c), formOf(in.columns[c].Type))
	}
	for _, l := range in.lookups {
		fmt.Fprintf(out, "lookup %s: %s\n", l.text, formOf(l.typ))
	}
	for _, call := range in.callLayouts {
		fmt.Fprintf(out, "call %s over %s: %s\n", call.Temporal, formOf(call.kept), formOf(call.result))
	}
}

func (s *sequencePlanner) layout() string {
	var out strings.Builder
	fmt.Fprintf(&out, "sequence, %s, grouped by %s\n", s.program.Strategy, s.program.Partition)
	for i, c := range s.program.Components {
		fmt.Fprintf(&out, "component %s, aggregates %q\n", c.Text, s.scope.variables[i].aggregateForms)
	}
	for _, in := range s.inputs {
		in.layOut(&out)
		fmt.Fprintf(&out, "slots not kept %v\n", in.transient())
	}
	return out.String()
}

func (c *conditionPlanner) layout() string {
	var out strings.Builder
	fmt.Fprintf(&out, "condition %s, %d parts, suppress %d\n", c.program.Condition.Text, len(c.predicates), c.program.Suppress)
	if c.program.Repeat > 0 || c.program.WithResolved {
		fmt.Fprintf(&out, "episodes, repeated every %d\n", c.program.Repeat)
	}
	c.inputs[0].layOut(&out)
	return out.String()
}

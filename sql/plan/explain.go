package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/engine/temporal"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

func (s *sequencePlanner) steps(d sequence.Description, inputs []machine.Input) []Step {
	var steps []Step
	for i, in := range s.inputs {
		steps = append(steps, in.step(inputs[i]))
	}
	steps = append(steps,
		Step{"partition", cmp.Or(s.program.Partition, "none: all events are in one")},
		Step{"strategy", s.program.Strategy.String() + ": " + d.Method})
	for i, component := range s.program.Components {
		steps = append(steps, Step{"component", component.Text})
		for j, check := range d.Checks {
			if check.Component == i {
				steps = append(steps, Step{"check", s.program.Conjuncts[j].Text + ": " + check.When})
			}
		}
	}
	if s.program.SkipPastLast {
		steps = append(steps, Step{"skip", "drops a match that does not begin after the last event of its partition's previous one"})
	}
	return append(steps, Step{"state", d.State})
}

func (c *conditionPlanner) steps(input machine.Input) []Step {
	steps := []Step{c.inputs[0].step(input)}
	if c.program.Filter != nil {
		steps = append(steps, Step{"check", c.program.FilterText + ": on each event, before it joins its key's history"})
	}
	steps = append(steps, Step{"partition", cmp.Or(strings.Join(columnNames(c.key), ", "), "none: the whole stream is one key")})
	steps = appendCondition(steps, c.program.Condition, "")
	if c.query.Repeat != nil {
		steps = append(steps, Step{"episode", "gives another row every " + c.query.Repeat.String() + " while it lasts"})
	}
	if c.query.WithResolved {
		steps = append(steps, Step{"episode", "gives a resolved row when the condition turns false or the key expires"})
	}
	state := "each key keeps its latest event"
	if longest := c.program.LongestPeriod(); longest > 0 {
		state += " and the history of " + formatMicros(longest)
	}
	if c.query.Expire != nil {
		state += "; a silent key is forgotten after " + c.query.Expire.String() + " (EXPIRE AFTER)"
	} else {
		state += "; without EXPIRE AFTER, no key is forgotten"
	}
	return append(steps, Step{"state", state})
}

var opNames = map[temporal.Op]syntax.Operator{temporal.And: syntax.And, temporal.Or: syntax.Or, temporal.AndThen: syntax.AndThen}

func appendCondition(steps []Step, c *temporal.Condition, indent string) []Step {
	if c.Op == temporal.Part {
		return append(steps, Step{"condition", indent + c.Text})
	}
	steps = append(steps, Step{"condition", indent + string(opNames[c.Op])})
	return appendCondition(appendCondition(steps, c.Left, indent+"  "), c.Right, indent+"  ")
}

func (in *input) step(out machine.Input) Step {
	var names []string
	for _, i := range out.Columns {
		names = append(names, in.columns[i].Name)
	}
	kind := "stream"
	if in.inner != nil {
		kind = "the matches of pattern"
	}
	detail := fmt.Sprintf("%s %s (%s)", kind, in.object.Name, cmp.Or(strings.Join(names, ", "), "times only"))
	if out.Filter != nil {
		detail += ", filtered by column on " + in.filterText(out.Filter)
	}
	if out.NewDeriver != nil {
		detail += ", with temporal functions over the history of " + cmp.Or(strings.Join(in.keyNames(), ", "), "the whole stream")
	}
	return Step{"read", detail}
}

var opSymbols = map[column.Op]string{
	column.In: "=", column.NotIn: "!=", column.Less: "<", column.LessOrEqual: "<=", column.Greater: ">", column.GreaterOrEqual: ">=",
}

func (in *input) filterText(filter column.Filter) string {
	var terms []string
	for _, term := range filter {
		var tests []string
		for _, test := range term {
			tests = append(tests, in.testText(test))
		}
		terms = append(terms, strings.Join(tests, " AND "))
	}
	return cmp.Or(strings.Join(terms, " OR "), "FALSE")
}

func (in *input) testText(test column.Test) string {
	c := in.columns[test.Column]
	var operands []string
	for _, operand := range test.Operands {
		text := string(sqltype.CodecOf(c.Type).AppendText(nil, operand))
		if c.Type.Kind == column.Text || c.Type.Kind == column.Time {
			text = syntax.QuoteString(text)
		}
		operands = append(operands, text)
	}
	switch {
	case len(operands) == 1:
		return c.Name + " " + opSymbols[test.Op] + " " + operands[0]
	case test.Op == column.In:
		return c.Name + " IN (" + strings.Join(operands, ", ") + ")"
	default:
		return c.Name + " NOT IN (" + strings.Join(operands, ", ") + ")"
	}
}

// closingSteps are the rows that all kinds of query end with.
func (p *planner) closingSteps(plan *Plan) []Step {
	var steps []Step
	for _, in := range p.inputs {
		for _, l := range in.lookups {
			steps = append(steps, Step{"table", fmt.Sprintf("%s, asked about each event of %s: %s", l.Table.Name, in.object.Name, l.method)})
		}
	}
	if p.query.Suppress != nil {
		steps = append(steps, Step{"suppress", "drops a match decided less than " + p.query.Suppress.String() + " after its partition's previous one"})
	}
	history := "a backtest from a given time reads all history before it"
	if plan.Lookback == 0 {
		history = "a backtest from a given time reads nothing before it"
	} else if plan.Lookback <= syntax.MaxDuration.Microseconds() {
		history = "a backtest from a given time reads " + formatMicros(plan.Lookback) + " before it"
	}
	names := append([]string{matchStart, matchTime}, columnNames(plan.Columns)...)
	steps = append(steps, Step{"history", history}, Step{"return", strings.Join(names, ", ")})
	for _, warning := range plan.Warnings {
		steps = append(steps, Step{"warning", warning})
	}
	return steps
}

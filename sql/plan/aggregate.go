package plan

import (
	"fmt"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// aggregate resolves an aggregate over a run, and adds it to the run's list.
func (s scope) aggregate(a *syntax.Aggregate) (*field, error) {
	if a.Arg == nil {
		return nil, a.Errorf("COUNT(*) does not say what to count").
			Hintf("the length of a run b is b.LEN, and COUNT_DURING(TRUE, 5 MINUTES) counts a key's events")
	}
	if err := aggregate.CheckRun(a, "a run"); err != nil {
		return nil, err
	}
	arg, err := s.resolve(a.Arg)
	if err != nil {
		return nil, err
	}
	over, err := rangeOf(a, arg)
	if err != nil {
		return nil, err
	}
	node, err := arg.compile()
	if err != nil {
		return nil, err
	}
	function, typ := aggregate.OfRun(a, node, s.inResult)
	f := over.variable.addAggregate(a.String(), function, node.Type, typ, over.index, a.Pos)
	f.inside = arg.fields
	return f, nil
}

// addAggregate lets equal aggregates, told by their text, share one accumulator.
func (v *variable) addAggregate(text string, a functions.Aggregate, arg, typ column.Type, index syntax.Index, at syntax.Pos) *field {
	form := fmt.Sprintf("%s of %s: %s", text, formOf(arg), formOf(typ))
	text += " " + typ.SQL
	n, seen := v.aggregatesSeen[text]
	if !seen {
		if v.aggregatesSeen == nil {
			v.aggregatesSeen = map[string]int{}
		}
		n = len(v.aggregates)
		v.aggregates, v.aggregatesSeen[text] = append(v.aggregates, a), n
		v.aggregateForms = append(v.aggregateForms, form)
	}
	run := v.index
	return &field{Pos: at, variable: v, index: index, typ: typ, aggregate: n,
		ofRun: func(f *functions.Frame) column.Value { return f.Vars[run].Aggregates[n] }}
}

// rangeOf returns the field that says which events an aggregate covers.
func rangeOf(a *syntax.Aggregate, arg *resolved) (*field, error) {
	var over *field
	for _, f := range arg.fields {
		if over == nil && f.isRange() {
			over = f
		}
	}
	if over == nil {
		for _, f := range arg.fields {
			if f.variable.run && f.name != "" {
				return nil, f.Errorf("%s must say which events of the run it covers", a.Func).
					Hintf("write %[1]s[].%[2]s for all, or %[1]s[..i-1].%[2]s for those before each", f.variable.name, f.name)
			}
		}
		return nil, a.Errorf("%s works only over a run, as in %[1]s(b[].x)", a.Func).
			Hintf("for a key's recent events use a rolling function such as AVG_DURING(x, 5 MINUTES)")
	}
	for _, f := range arg.fields {
		switch v := f.variable; {
		case f.ofRun != nil:
			return nil, f.Errorf("an aggregate cannot hold another, or a run's length")
		case v == over.variable && f.index == over.index:
		case v.run || v.negated || v.index > over.variable.index:
			return nil, f.Errorf("an aggregate covers one range of one run, and can read only earlier single events besides")
		}
	}
	return over, nil
}

package plan

import (
	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

var temporalKinds = map[string]functions.TemporalKind{
	syntax.OnLast: functions.OnLast, syntax.Always: functions.Always, syntax.AtLeastPercent: functions.AtLeastPercent,
	syntax.AtLeastOnce: functions.AtLeastOnce, syntax.AtLeastTimes: functions.AtLeastTimes, syntax.Never: functions.Never,
	syntax.PercentOfTime: functions.PercentOfTime, syntax.CountDuring: functions.CountDuring,
	syntax.SumDuring: functions.SumDuring, syntax.AvgDuring: functions.AvgDuring, syntax.MinDuring: functions.MinDuring,
	syntax.MaxDuring: functions.MaxDuring, syntax.CountDistinctDuring: functions.CountDistinctDuring,
	syntax.StddevDuring: functions.StddevDuring, syntax.PercentileDuring: functions.PercentileDuring,
	syntax.ValuesDuring: functions.ValuesDuring, syntax.PreviousValue: functions.Previous,
}

// call resolves a temporal or rolling function that is asked just after an event. Its value
// becomes one more column of each input that the event can come from.
func (s scope) call(t *syntax.Temporal) (*field, error) {
	fields, err := s.subjectOf(t)
	if err != nil {
		return nil, err
	}
	subject := fields[0]
	var sources []source
inputs:
	for _, in := range subject.variable.inputs {
		for _, f := range fields {
			if _, has := f.sourceIn(in); !has {
				continue inputs
			}
		}
		event := scope{mysql: s.mysql, variables: []*variable{{name: subject.variable.label(), inputs: []*input{in}}}, inResult: s.inResult, inCall: true, tables: s.tables}
		derived, err := event.addCall(in, t)
		if err != nil {
			return nil, err
		}
		sources = append(sources, derived)
	}
	if sources == nil {
		return nil, t.Errorf("no one stream has all the columns that %s names", t.Func)
	}
	return subject.variable.eventField(sources, subject.index, t.Pos), nil
}

// subjectOf returns the fields in a call's argument, at least one, which are all of the same event.
func (s scope) subjectOf(t *syntax.Temporal) ([]*field, error) {
	anyField := []*field{s.variables[0].column(seqColumn, syntax.NoIndex, t.Pos)}
	if s.inCall {
		return anyField, nil
	}
	arg, err := s.resolve(t.Arg)
	switch {
	case err != nil:
		return nil, err
	case len(arg.fields) == 0 && len(s.variables) == 1:
		return anyField, nil
	case len(arg.fields) == 0:
		return nil, t.Errorf("%s must name exactly one variable, to say whose history it reads", t.Func).
			Hintf("for all events write %s._seq > 0", s.variables[0].label())
	}
	first := arg.fields[0]
	for _, f := range arg.fields {
		switch {
		case f.variable != first.variable:
			return nil, f.Errorf("%s must name exactly one variable, and this one names %s and %s",
				t.Func, first.variable.label(), f.variable.label())
		case f.ofRun != nil || parts[f.index] != parts[first.index]:
			return nil, f.Errorf("%s must name exactly one event of the run %s", t.Func, f.variable.label())
		}
	}
	return arg.fields, nil
}

func (s scope) addCall(in *input, t *syntax.Temporal) (source, error) {
	text := t.String()
	if s.inResult && t.Func == syntax.SumDuring {
		text += " exactly typed"
	}
	if seen, ok := in.callsSeen[text]; ok {
		return seen, nil
	}
	call, typ, err := s.compileCall(t)
	if err != nil {
		return source{}, err
	}
	layout, err := s.layOutCall(t, &call, typ)
	if err != nil {
		return source{}, err
	}
	in.callLayouts = append(in.callLayouts, layout)
	n := len(in.calls)
	// How many columns come first is known only when the whole query has been planned.
	derived := source{input: in, typ: typ, column: n, isCall: true, get: func(e *column.Event) column.Value { return e.Values[len(in.read)+len(in.lookups)+n] }}
	if in.callsSeen == nil {
		in.callsSeen = map[string]source{}
	}
	in.calls, in.callsSeen[text] = append(in.calls, call), derived
	return derived, nil
}

// compileCall compiles a function in a scope of one event.
func (s scope) compileCall(t *syntax.Temporal) (call functions.Temporal, typ column.Type, err error) {
	call = functions.Temporal{Kind: temporalKinds[t.Func], Period: t.Period.Value.Microseconds()}
	arg, err := s.resolveOutsideAggregate(t.Arg)
	if err != nil {
		return call, typ, err
	}
	switch call.Kind {
	case functions.SumDuring, functions.AvgDuring:
		node, err := arg.compile()
		if err == nil {
			call.Value, call.Result = aggregate.RunTerms(node, call.Kind == functions.AvgDuring, s.inResult)
		}
		return call, call.Result, err
	case functions.StddevDuring, functions.PercentileDuring:
		node, err := arg.compile()
		if err == nil {
			call.Value, call.Result, call.Percent = node.AsDouble().Eval, doubleType, t.Amount
		}
		return call, doubleType, err
	case functions.ValuesDuring:
		if call.Value, typ, err = arg.value(); err == nil {
			call.Compare, call.JSON = sqltype.Comparer(typ), asJSON(typ)
		}
		return call, jsonType, err
	case functions.MinDuring, functions.MaxDuring, functions.Previous:
		if call.Value, typ, err = arg.value(); err == nil {
			call.Compare = sqltype.Comparer(typ)
		}
		return call, typ, err
	case functions.CountDistinctDuring:
		if call.Value, typ, err = arg.value(); err == nil {
			call.Canonical = sqltype.Canonical(typ)
		}
		return call, bigintType, err
	case functions.AtLeastTimes:
		call.Times = int64(t.Amount)
	case functions.AtLeastPercent:
		call.Percent = t.Amount
	}
	switch typ = boolType; call.Kind {
	case functions.PercentOfTime:
		typ = doubleType
	case functions.CountDuring:
		typ = bigintType
	}
	call.Holds, err = arg.predicate()
	return call, typ, err
}

func asJSON(t column.Type) func(column.Value) column.Value {
	var given column.Value
	var frame functions.Frame
	eval := scalar.ColumnOf(t, func(*functions.Frame) column.Value { return given }).AsJSONValue().Eval
	return func(v column.Value) column.Value {
		given = v
		return eval(&frame)
	}
}

// Derived is the value of a temporal or rolling function among an event's values.
type Derived struct {
	Slot int
	Type column.Type
	// Lookback is how long before an event another can bear on the value, or column.Never.
	Lookback int64
}

// Derive plans the temporal and rolling functions of a plain SELECT, each given as its text, over
// a stream that goes by alias. The input's events hold its columns, and then the calls' values.
func Derive(stream *catalog.Stream, alias string, calls []string) (machine.Input, []Derived, error) {
	in := streamInput(stream, len(stream.Columns))
	s := scope{mysql: newMySQL(), variables: []*variable{{name: alias, inputs: []*input{in}}}, inResult: true}
	derived := make([]Derived, len(calls))
	for i, text := range calls {
		call, err := syntax.ParseCall(text)
		if err != nil {
			return machine.Input{}, nil, err
		}
		f, err := s.call(call)
		if err != nil {
			return machine.Input{}, nil, err
		}
		derived[i] = Derived{Slot: f.sources[0].column, Type: f.typ, Lookback: lookbackOf(call)}
	}
	out := in.derivedInput()
	out.Limits = adapter.LimitsOf(s.mysql.ctx)
	for i := range derived {
		derived[i].Slot += len(out.Columns)
	}
	return out, derived, nil
}

// lookbackOf adds up the periods of calls within calls.
func lookbackOf(e syntax.Expr) (longest int64) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		call, isCall := e.(*syntax.Temporal)
		if !isCall {
			return true
		}
		if total := call.Period.Value.Microseconds() + lookbackOf(call.Arg); temporalKinds[call.Func].Forgets() {
			longest = max(longest, min(total, column.Never))
		} else {
			longest = column.Never
		}
		return false
	})
	return longest
}

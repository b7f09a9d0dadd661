package sequencetest

import (
	"fmt"
	"math"
	"strings"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Second is a second in the microseconds of a machine.
const Second = 1_000_000

// The places of the columns in Event.Values.
const (
	columnID = iota
	columnK
	columnV
	columnW
)

// Pushed returns the event as a program takes it. Its _seq is its ID.
func (e Event) Pushed() *column.Event {
	pushed := &column.Event{Position: column.Position{Time: e.Time * Second, Seq: uint64(e.ID)}, Input: e.Stream}
	for _, n := range []int64{e.ID, e.K, e.V, e.W} {
		if pushed.Values = append(pushed.Values, column.IntValue(n)); n == Null {
			pushed.Values[len(pushed.Values)-1] = column.Value{}
		}
	}
	return pushed
}

// MatchOf converts a match of a query's program, made with Env.WithEvents.
func MatchOf(m *machine.Match) Match {
	cells := make([]string, len(m.Values))
	for i, v := range m.Values {
		switch cells[i] = v.Text; v.Kind {
		case column.Null:
			cells[i] = "NULL"
		case column.Int, column.Decimal:
			cells[i] = fmt.Sprint(v.Bits)
		}
	}
	return Match{Start: m.Start / Second, Time: m.Time / Second, FirstID: int64(m.Events[0].Seq), Values: strings.Join(cells, " | ")}
}

// Program compiles the query without the SQL front. Its inputs are all of Streams.
func (q *Query) Program() *sequence.Program {
	p := &sequence.Program{Within: q.Within * Second, Suppress: q.Suppress * Second, Strategy: q.Strategy, SkipPastLast: q.Skip}
	var key []functions.Expr
	if q.Partitioned {
		key, p.Partition = []functions.Expr{read(0, columnK)}, "[k]"
	}
	for _, name := range Streams {
		p.Inputs = append(p.Inputs, sequence.Input{Name: name, Key: key, Keyings: q.keyings(), Transient: []int{columnK}})
	}
	for i, c := range q.Components {
		component := sequence.Component{
			Variable: variableName(i), Text: q.componentText(i), Inputs: c.Streams,
			Run: c.Min > 0, Min: c.Min, Max: c.Max, Negated: c.Negated, For: c.For * Second, Optional: c.Optional,
		}
		if c.Until {
			component.Until = untilOf(q.positives()[0])
		}
		if component.Run {
			component.Aggregates = aggregatesOf(i)
			p.Returns = append(p.Returns, readAggregate(i, functions.AggregateJSONArray), readAggregate(i, functions.AggregateSum))
		} else if !c.Negated {
			p.Returns = append(p.Returns, read(i, columnID))
		}
		p.Components = append(p.Components, component)
	}
	for _, c := range q.Conjuncts {
		p.Conjuncts = append(p.Conjuncts, q.compile(c))
	}
	return p
}

func (q *Query) keyings() []sequence.Keying {
	if !q.By {
		return nil
	}
	byK, byV := sequence.Keying{Key: []functions.Expr{read(0, columnK)}}, sequence.Keying{Key: []functions.Expr{read(0, columnV)}}
	for i, c := range q.Components {
		if c.ByV {
			byV.Components = append(byV.Components, i)
		} else {
			byK.Components = append(byK.Components, i)
		}
	}
	return []sequence.Keying{byK, byV}
}

func untilOf(variable int) functions.Expr {
	return func(f *functions.Frame) column.Value {
		first := f.Vars[variable].First
		if v := first.Values[columnV]; !v.IsNull() {
			return column.TimeValue(first.Time + v.Bits*Second)
		}
		return column.Value{}
	}
}

func read(variable, place int) functions.Expr {
	return func(f *functions.Frame) column.Value {
		if f.Vars[variable].Event == nil {
			return column.Value{}
		}
		return f.Vars[variable].Event.Values[place]
	}
}

func readAggregate(variable int, which functions.AggregateFunc) functions.Expr {
	return func(f *functions.Frame) column.Value { return f.Vars[variable].Aggregates[which] }
}

// aggregatesOf returns one aggregate for each function, in their order.
func aggregatesOf(variable int) []functions.Aggregate {
	var aggregates []functions.Aggregate
	for f := range functions.AggregateJSONArray {
		aggregates = append(aggregates, functions.Aggregate{Func: f, Arg: read(variable, columnV), Result: column.Type{Kind: column.Decimal}})
	}
	aggregates[functions.AggregateAvg].Result = column.Type{Kind: column.Decimal, Scale: 4}
	return append(aggregates, functions.Aggregate{Func: functions.AggregateJSONArray, Arg: func(f *functions.Frame) column.Value {
		return column.Value{Kind: column.JSON, Text: fmt.Sprint(f.Vars[variable].Event.Values[columnID].Bits)}
	}})
}

func (q *Query) compile(c Conjunct) sequence.Conjunct {
	compiled := sequence.Conjunct{Text: q.conjunctText(c)}
	for _, t := range []Term{c.Left, c.Right} {
		if t.Variable >= 0 {
			compiled.Refs = append(compiled.Refs, sequence.Ref{Component: t.Variable, Part: t.Part, Aggregate: int(t.Func), LastOnly: !t.Len})
		}
	}
	compiled.Holds = func(f *functions.Frame) bool {
		return c.Left.lacks(f) || c.Right.lacks(f) || c.compares(c.Left.evaluate(f), c.Right.evaluate(f))
	}
	return compiled
}

func (t Term) lacks(f *functions.Frame) bool { return t.W && !hasW(f.Vars[t.Variable].Event.Input) }

func (t Term) evaluate(f *functions.Frame) float64 {
	if t.Variable < 0 {
		return 0
	}
	var v column.Value
	switch b := &f.Vars[t.Variable]; {
	case t.Len:
		return float64(b.Len)
	case t.W:
		v = b.Event.Values[columnW]
	case t.Part == sequence.AggregateBefore || t.Part == sequence.AggregateWhole:
		v = b.Aggregates[t.Func]
	case t.Part == sequence.Previous:
		v = b.Previous.Values[columnV]
	case t.Part == sequence.First:
		v = b.First.Values[columnV]
	default:
		v = b.Event.Values[columnV]
	}
	if v.IsNull() {
		return math.NaN()
	}
	return float64(v.Bits) / math.Pow10(int(v.Scale))
}

package temporal_test

import (
	"math"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal"
	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// The places of a model event's columns in Event.Values.
const (
	idColumn = iota
	keyColumn
	valueColumn
	columnCount
)

var kinds = map[string]functions.TemporalKind{
	"ON_LAST": functions.OnLast, "ALWAYS": functions.Always, "AT_LEAST_PERCENT": functions.AtLeastPercent,
	"AT_LEAST_ONCE": functions.AtLeastOnce, "AT_LEAST_TIMES": functions.AtLeastTimes, "NEVER": functions.Never,
	"PERCENT_OF_TIME": functions.PercentOfTime, "COUNT_DURING": functions.CountDuring, "SUM_DURING": functions.SumDuring,
	"AVG_DURING": functions.AvgDuring, "MIN_DURING": functions.MinDuring, "MAX_DURING": functions.MaxDuring,
	"COUNT_DISTINCT_DURING": functions.CountDistinctDuring, "PERCENTILE_DURING": functions.PercentileDuring, "PREVIOUS": functions.Previous,
}

var ops = map[string]temporal.Op{"OR": temporal.Or, "AND": temporal.And, "AND THEN": temporal.AndThen}

func field(index int) functions.Expr {
	return func(f *functions.Frame) column.Value { return f.Vars[0].Event.Values[index] }
}

func number(v column.Value) float64 {
	switch v.Kind {
	case column.Null:
		return temporaltest.Null
	case column.Float:
		return v.Float()
	default:
		return float64(v.Bits)
	}
}

func nullable(n int64) column.Value {
	if n == temporaltest.Null {
		return column.Value{}
	}
	return column.IntValue(n)
}

func eventOf(e temporaltest.Event) *column.Event {
	return &column.Event{
		Position: column.Position{Time: e.Time, Seq: uint64(e.ID)},
		Values:   []column.Value{column.IntValue(e.ID), nullable(e.K), nullable(e.V)},
	}
}

// compiler does the planner's work for the model's queries.
type compiler struct{ calls []functions.Temporal }

func programOf(q *temporaltest.Query) *temporal.Program {
	var c compiler
	key := []functions.Expr{field(keyColumn)}
	p := &temporal.Program{
		Variable: "s", Key: key, KeyValues: key, Condition: c.condition(q.When),
		ExpireAfter: q.Expire, Suppress: q.Suppress, Return: []functions.Expr{field(idColumn)},
		Repeat: q.Repeat, WithResolved: q.WithResolved,
	}
	if q.WithResolved {
		p.Return = append([]functions.Expr{func(*functions.Frame) column.Value { return column.TextValue("firing") }}, p.Return...)
	}
	if q.Filter != nil {
		p.Filter, p.FilterText = c.predicate(q.Filter), q.Filter.SQL()
	}
	p.Calls = c.calls
	return p
}

func (c *compiler) condition(model *temporaltest.Condition) *temporal.Condition {
	text := model.SQL(temporaltest.Functions)
	if model.Call != nil {
		return &temporal.Condition{Text: text, Function: c.call(model.Call)}
	}
	return &temporal.Condition{Text: text, Op: ops[model.Op], Left: c.condition(model.Left), Right: c.condition(model.Right)}
}

func (c *compiler) call(model *temporaltest.Call) functions.Temporal {
	call := functions.Temporal{Kind: kinds[model.Name], Period: model.Period, Times: model.N, Percent: float64(model.N)}
	if model.P != nil {
		call.Holds = c.predicate(model.P)
	} else {
		call.Value, call.Result = field(valueColumn), column.Type{Kind: column.Float}
	}
	if call.Kind == functions.PercentileDuring {
		call.Value = func(f *functions.Frame) column.Value {
			if v := field(valueColumn)(f); !v.IsNull() {
				return column.FloatValue(number(v))
			}
			return column.Value{}
		}
	}
	return call
}

// derived adds a call and returns the place of its value.
func (c *compiler) derived(model *temporaltest.Call) int {
	call := c.call(model)
	c.calls = append(c.calls, call)
	return columnCount + len(c.calls) - 1
}

func (c *compiler) predicate(model *temporaltest.Predicate) functions.Predicate {
	index, bound := valueColumn, float64(model.Bound)
	if model.Call != nil {
		index = c.derived(model.Call)
	}
	return func(f *functions.Frame) bool {
		v := f.Vars[0].Event.Values[index]
		return !v.IsNull() && (model.Above && number(v) >= bound || !model.Above && number(v) <= bound)
	}
}

// collect returns an environment that appends the matches to a list.
func collect(matches *[]temporaltest.Match) machine.Env {
	return machine.Env{Budget: math.MaxInt64, Emit: func(m *machine.Match) error {
		*matches = append(*matches, temporaltest.Match{
			Start: m.Start, Time: m.Time, ID: m.Values[len(m.Values)-1].Bits, AtEnd: m.AtEnd, Resolved: m.Values[0].Text == temporal.Resolved,
		})
		return nil
	}}
}

func discard() machine.Env {
	return machine.Env{Budget: math.MaxInt64, Emit: func(*machine.Match) error { return nil }}
}

// part returns a temporal function whose p is "v >= bound".
func part(name string, bound, n, period int64) *temporaltest.Condition {
	p := &temporaltest.Predicate{Above: true, Bound: bound}
	return &temporaltest.Condition{Call: &temporaltest.Call{Name: name, P: p, N: n, Period: period}}
}

func join(left *temporaltest.Condition, op string, right *temporaltest.Condition) *temporaltest.Condition {
	return &temporaltest.Condition{Op: op, Left: left, Right: right}
}

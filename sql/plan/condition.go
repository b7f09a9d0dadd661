package plan

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// conditionPlanner turns a query with WHEN into a program.
type conditionPlanner struct {
	*planner
	program *temporal.Program
	event   *variable
	filter  []*resolved
	// predicates has the p of each part.
	predicates []syntax.Expr
}

// loneVariable adds that of a query with WHEN or WINDOW.
func (p *planner) loneVariable(clause string) (*variable, error) {
	written := p.query.Components[0].Variables[0]
	if len(written.Streams) > 1 {
		return nil, written.Errorf("%s follows a single stream", clause).
			Hintf("make EVENT %s a pattern, and use the pattern's name here", &syntax.Variable{Streams: written.Streams})
	}
	return p.addVariable(written)
}

// keyOf returns the columns of PARTITION BY, or else the input's KEY.
func (p *planner) keyOf(in *input) ([]int, error) {
	if p.query.PartitionBy == nil {
		return in.key, nil
	}
	return keyColumns(p.query.PartitionBy, in.columns[:in.visible], in.object.Name)
}

func (p *planner) planCondition() (*Plan, error) {
	q := p.query
	event, err := p.loneVariable("WHEN")
	if err != nil {
		return nil, err
	}
	c := &conditionPlanner{planner: p, event: event, program: &temporal.Program{
		Variable: event.label(), ExpireAfter: micros(q.Expire), Suppress: micros(q.Suppress), Repeat: micros(q.Repeat), WithResolved: q.WithResolved,
	}}
	if err := c.addFilter(); err != nil {
		return nil, err
	}
	if c.program.Condition, err = c.condition(q.When); err != nil {
		return nil, err
	}
	key, err := c.addKey()
	if err != nil {
		return nil, err
	}
	if err := c.addResults(key); err != nil {
		return nil, err
	}
	in := event.inputs[0]
	c.program.Calls = in.calls
	if err := c.checkLimits(); err != nil {
		return nil, err
	}
	if c.program.Restore, err = p.restorer(in); err != nil {
		return nil, err
	}
	out := in.machineInput()
	out.Filter, out.Screen = prefilter(in, p.scope.variables, c.filter), screen(in, p.scope.variables, c.filter)
	out.NeedsFirst, out.Counted = (out.Filter != nil || out.Screen != nil) && !c.program.OnlyCounts(), c.counted(in)
	query := &machine.Query{Program: c.program, Inputs: []machine.Input{out}, Columns: p.columns, Lookback: column.Never}
	query.Layout = c.layout()
	if c.program.OnlyCounts() && c.program.Suppress == 0 && in.stream != nil {
		query.Warmup = c.program.LongestPeriod() + 1
	}
	plan := &Plan{Query: query, IsCondition: true, Key: p.key, Warnings: c.warnings(), Steps: c.steps(out)}
	if c.hasCall(syntax.Never) {
		plan.AwaitsFirst = in.stream
	}
	return plan, nil
}

// counted returns the tests on constants that an event must pass to be counted by any part, or nil.
func (c *conditionPlanner) counted(in *input) (filter column.Filter) {
	if !c.program.OnlyCounts() {
		return nil
	}
	for _, p := range c.predicates {
		r, err := c.scope.resolveOutsideAggregate(p)
		if err != nil {
			return nil
		}
		terms := prefilter(in, c.scope.variables, []*resolved{r})
		if terms == nil {
			return nil
		}
		filter = append(filter, terms...)
	}
	return filter
}

func (c *conditionPlanner) addFilter() (err error) {
	where := c.query.Where
	if where == nil {
		return nil
	}
	if call := findCall(where, func(*syntax.Temporal) bool { return true }); call != nil {
		return call.Errorf("%s cannot stand in the WHERE of a query with WHEN, which picks the events of the history", call.Func).
			Hintf("move it after WHEN")
	}
	if c.filter, err = c.scope.conjuncts(where); err != nil {
		return err
	}
	c.program.FilterText = where.String()
	c.program.Filter, err = c.scope.predicate(where)
	return err
}

// findCall returns the first temporal or rolling function in e that matches, at any depth.
func findCall(e syntax.Expr, matches func(*syntax.Temporal) bool) (found *syntax.Temporal) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		if call, ok := e.(*syntax.Temporal); ok && found == nil && matches(call) {
			found = call
		}
		return found == nil
	})
	return found
}

// isTemporal reports whether e has starts of its own, as against being a predicate on one event.
func isTemporal(e syntax.Expr) (found bool) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case *syntax.Temporal:
			found = found || !e.Rolling()
			return false
		case *syntax.Logical:
			found = found || e.Op == syntax.AndThen
		}
		return !found
	})
	return found
}

var conditionOps = map[syntax.Operator]temporal.Op{syntax.And: temporal.And, syntax.Or: temporal.Or, syntax.AndThen: temporal.AndThen}

func (c *conditionPlanner) condition(written syntax.Expr) (*temporal.Condition, error) {
	e := syntax.Unwrap(written)
	call, isCall := e.(*syntax.Temporal)
	logical, isLogical := e.(*syntax.Logical)
	switch {
	case !isTemporal(e):
		return c.part(&syntax.Temporal{Pos: e.Position(), Func: syntax.OnLast, Arg: e}, e)
	case isCall:
		return c.part(call, e)
	case isLogical && logical.Op != syntax.Xor:
		return c.join(logical)
	}
	const noStart = "%s cannot stand over a temporal condition after WHEN, since what is false has no start"
	if fragment, ok := e.(*syntax.Fragment); ok {
		if first, ok := fragment.Parts[0].(syntax.Token); ok && (first.Is("NOT") || first.Is("!")) {
			return nil, first.Errorf(noStart, "NOT").Hintf("use NEVER, or put the NOT inside the predicate")
		}
	}
	return nil, e.Position().Errorf(noStart, "this expression").
		Hintf("join temporal conditions with AND, OR and AND THEN, and for NOT use NEVER")
}

func (c *conditionPlanner) join(e *syntax.Logical) (*temporal.Condition, error) {
	left, err := c.condition(e.Operands[0])
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(e.Operands); i++ {
		right, err := c.condition(e.Operands[i])
		if err != nil {
			return nil, err
		}
		text := (&syntax.Logical{Op: e.Op, Operands: e.Operands[:i+1]}).String()
		left = &temporal.Condition{Op: conditionOps[e.Op], Text: text, Left: left, Right: right}
	}
	return left, nil
}

func (c *conditionPlanner) part(call *syntax.Temporal, written syntax.Expr) (*temporal.Condition, error) {
	if c.predicates = append(c.predicates, call.Arg); len(c.predicates) > MaxConditionParts {
		return nil, call.Errorf("%w", ErrTooManyParts)
	}
	function, _, err := c.scope.compileCall(call)
	return &temporal.Condition{Op: temporal.Part, Text: written.String(), Function: function}, err
}

func (c *conditionPlanner) addKey() ([]result, error) {
	in := c.event.inputs[0]
	columns, err := c.keyOf(in)
	if err != nil {
		return nil, err
	}
	c.program.Key = in.historyKey(columns)
	var results []result
	for _, i := range columns {
		from := in.columnSource(i)
		c.key = append(c.key, catalog.Column{Name: in.columns[i].Name, Type: from.typ})
		c.program.KeyValues = append(c.program.KeyValues, from.key(nil))
		results = append(results, fieldResult(c.event.eventField([]source{from}, syntax.NoIndex, c.query.Pos), in.columns[i].Name))
	}
	return results, nil
}

func (c *conditionPlanner) addResults(key []result) error {
	results := c.returnResults(func(*field) error { return nil })
	if results == nil {
		results = plainResults(c.event, c.query.Pos, func(string) bool { return false })
	}
	if c.query.WithResolved {
		results = slices.Insert(results, 0, result{Pos: c.query.Pos, names: []string{"match_state"}, isAlias: true, compile: firing})
	}
	err := c.compileResults(results, key)
	c.program.Return = c.returns
	return err
}

// firing is match_state, but for the rows where the matcher puts temporal.Resolved in its place.
func firing() (functions.Expr, column.Type, error) {
	return func(*functions.Frame) column.Value { return column.TextValue("firing") }, sqltype.MustParse("varchar(8)"), nil
}

func (c *conditionPlanner) checkLimits() error {
	if err := c.program.Validate(); err != nil {
		return c.query.When.Position().Errorf("%w", err)
	}
	longest := c.program.LongestPeriod()
	if longest > syntax.MaxDuration.Microseconds() {
		return c.query.When.Position().Errorf("the periods may add up to at most %s", syntax.FormatDuration(syntax.MaxDuration))
	}
	if expire := c.query.Expire; expire != nil && micros(expire) < longest {
		return expire.Errorf("EXPIRE AFTER %s would forget a key that the condition still reads", expire).
			Hintf("it must be at least %s, the longest period, summed across AND THEN", formatMicros(longest))
	}
	return nil
}

package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/internal/window"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// windowPlanner turns a query with WINDOW into a program. The planner's scope is first that of the events, and then that of a window.
type windowPlanner struct {
	*planner
	program *window.Program
	events  scope
	filter  []*resolved
	// keyColumns are the input's that the key is made of, and whole stands for a window, with those and its aggregates.
	keyColumns []int
	whole      *variable
}

func (p *planner) planWindows() (*Plan, error) {
	event, err := p.loneVariable("WINDOW")
	if err != nil {
		return nil, err
	}
	w := &windowPlanner{planner: p, events: p.scope, program: &window.Program{Variable: event.label()}}
	for _, step := range []func() error{w.addShape, w.addFilter, w.addKey, w.addResults} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	out := p.inputs[0].derivedInput()
	query := &machine.Query{Program: w.program, Columns: p.columns, Lookback: column.Never, Layout: w.layout()}
	if out.NewDeriver == nil {
		out.Filter = prefilter(p.inputs[0], w.events.variables, w.filter)
		query.Lookback = w.program.Lookback()
	}
	query.Inputs = []machine.Input{out}
	return &Plan{Query: query, Key: p.key, Steps: w.steps(out)}, nil
}

func (w *windowPlanner) addShape() error {
	shape := w.query.Window
	w.program.Length, w.program.Zone = micros(&shape.Length), time.UTC
	if shape.Kind != syntax.Session {
		w.program.Step = cmp.Or(micros(shape.Step), w.program.Length)
	}
	if w.program.Step > w.program.Length {
		return shape.Step.Errorf("windows of %s every %s would leave events out", shape.Length, shape.Step).Hintf("the step can be at most the length")
	}
	if shape.Zone == nil {
		return nil
	}
	const day = int64(24 * time.Hour / time.Microsecond)
	if shape.Kind == syntax.Session || w.program.Length%day != 0 || w.program.Step%day != 0 {
		return shape.Zone.Errorf("TIME ZONE is for TUMBLE and HOP windows of whole days").Hintf("leave it out: other windows are the same in every zone, or start by UTC")
	}
	var known bool
	if w.program.Zone, known = calendar.FindZone(shape.Zone.Value, time.UTC); !known {
		return shape.Zone.Errorf("unknown time zone %s", shape.Zone).Hintf("write a name such as 'Europe/Berlin', or an offset such as '+05:30'")
	}
	return nil
}

func (w *windowPlanner) addFilter() (err error) {
	where := w.query.Where
	if where == nil {
		return nil
	}
	if a := findAggregate(where); a != nil {
		return a.Errorf("%s cannot stand in WHERE, which picks the events", a.Func).Hintf("move it to HAVING")
	}
	if w.filter, err = w.events.conjuncts(where); err == nil {
		w.program.Filter, err = w.events.predicate(where)
	}
	return err
}

func findAggregate(e syntax.Expr) (found *syntax.Aggregate) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		if a, ok := e.(*syntax.Aggregate); ok && found == nil {
			found = a
		}
		return found == nil
	})
	return found
}

func (w *windowPlanner) addKey() (err error) {
	in := w.inputs[0]
	if w.keyColumns, err = w.keyOf(in); err != nil {
		return err
	}
	w.program.Key, w.program.KeyColumn = in.historyKey(w.keyColumns), window.Computed
	if len(w.keyColumns) == 1 {
		if from := in.columnSource(w.keyColumns[0]); !from.typ.Kind.HasText() && from.typ.Kind != column.Float {
			w.program.KeyColumn = from.slot()
		}
	}
	key := &input{object: in.object, isResult: true, visible: len(w.keyColumns)}
	for slot, i := range w.keyColumns {
		w.program.KeyValues = append(w.program.KeyValues, in.columnSource(i).key(nil))
		key.columns, key.read = append(key.columns, catalog.Column{Name: in.columns[i].Name, Type: in.columns[i].Type}), append(key.read, slot)
	}
	w.whole = &variable{name: w.events.variables[0].name, inputs: []*input{key}}
	w.scope.variables, w.scope.window = []*variable{w.whole}, w
	return nil
}

func (w *windowPlanner) addResults() (err error) {
	if having := w.query.Having; having != nil {
		if w.program.Having, err = w.scope.predicate(having); err != nil {
			return err
		}
	}
	var key []result
	for i, c := range w.whole.inputs[0].columns {
		from := w.whole.inputs[0].columnSource(i)
		key = append(key, fieldResult(w.whole.eventField([]source{from}, syntax.NoIndex, w.query.Pos), c.Name))
	}
	err = w.compileResults(w.returnResults(func(*field) error { return nil }), key)
	w.program.Return, w.program.Aggregates = w.returns, w.whole.aggregates
	return err
}

// aggregate resolves one in HAVING or RETURN.
func (w *windowPlanner) aggregate(a *syntax.Aggregate, exactly bool) (*field, error) {
	if inner := findAggregate(a.Arg); inner != nil {
		return nil, inner.Errorf("an aggregate cannot hold another").Hintf("make these windows a pattern, and take longer windows of that")
	}
	if err := aggregate.CheckDistinct(a, "a window"); err != nil {
		return nil, err
	}
	node, argColumn := scalar.Integer(1), window.EveryEvent
	if a.Arg != nil {
		arg, err := w.events.resolveOutsideAggregate(a.Arg)
		if err != nil {
			return nil, err
		}
		if node, err = arg.compile(); err != nil {
			return nil, err
		}
		argColumn = plainColumn(arg, node)
	}
	function, typ := aggregate.OfRun(a, node, exactly)
	if isSum := a.Func == "SUM" || a.Func == "AVG"; !function.TakesColumns(node.Type.Kind) || isSum && !node.Class.IsNumber() {
		argColumn = window.Computed
	}
	f := w.whole.addAggregate(a.String(), function, node.Type, typ, syntax.NoIndex, a.Pos)
	if f.aggregate == len(w.program.ArgColumns) {
		w.program.ArgColumns = append(w.program.ArgColumns, argColumn)
	}
	return f, nil
}

// plainColumn returns the place of an argument that is a column whose values order as they are stored.
func plainColumn(arg *resolved, node *scalar.Node) int {
	if f := arg.fieldOf(arg.expr); f != nil && node.Class != sqltype.Enum && node.Class != sqltype.Set {
		if slot, ok := f.commonSlot(); ok {
			return slot
		}
	}
	return window.Computed
}

// ungrouped returns the error for a name that is not the key's, in HAVING or RETURN.
func (w *windowPlanner) ungrouped(name syntax.Ident) error {
	if _, err := w.events.bare(name); err != nil {
		return err
	}
	return name.Errorf("%s is not in the window's key, so it needs an aggregate around it", name.Name).
		Hintf("write LAST(%[1]s) or MAX(%[1]s), or add it to PARTITION BY", name)
}

func (w *windowPlanner) layout() string {
	var out strings.Builder
	fmt.Fprintf(&out, "windows %s, aggregates %q\n", w.query.Window, w.whole.aggregateForms)
	w.inputs[0].layOut(&out)
	return out.String()
}

func (w *windowPlanner) steps(input machine.Input) []Step {
	steps := []Step{w.inputs[0].step(input)}
	if w.query.Where != nil {
		steps = append(steps, Step{"check", w.query.Where.String() + ": on each event"})
	}
	steps = append(steps,
		Step{"partition", cmp.Or(strings.Join(w.whole.columnNames(), ", "), "none: the whole stream is one key")},
		Step{"window", w.query.Window.String()})
	if w.query.Having != nil {
		steps = append(steps, Step{"check", w.query.Having.String() + ": on each window, as it ends"})
	}
	state := "each key with an open window keeps its aggregates"
	if w.query.Window.Kind == syntax.Hop {
		state += ", for each step that has events"
	}
	if slices.ContainsFunc(w.program.Aggregates, func(a functions.Aggregate) bool { return a.Collects() || a.Func == functions.AggregateCountDistinct }) {
		state += "; COUNT DISTINCT, PERCENTILE and JSON_ARRAYAGG keep the window's values"
	}
	return append(steps, Step{"state", state})
}

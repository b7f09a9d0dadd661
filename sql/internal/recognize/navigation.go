package recognize

import (
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

var classifierType = sqltype.MustParse(fmt.Sprintf("varchar(%d)", syntax.MaxNameLength))

// place is a row that expressions read, with its binding in the frame.
type place struct {
	rowpattern.Place
	binding int
}

type placeKey struct {
	rowpattern.Navigation
	classified bool
}

// total is an aggregate that expressions read.
type total struct {
	rowpattern.Total
	typ column.Type
}

func (c *Clause) newPlace(to rowpattern.Navigation, classified bool) *place {
	frame := c.setting.Frame
	p := &place{Place: rowpattern.Place{Navigation: to, Classified: classified}, binding: len(frame.Vars)}
	frame.Vars = append(frame.Vars, functions.Binding{Event: &p.Row})
	return p
}

// placeOf returns the one place for a navigation, and has it filled in before an expression is evaluated.
func (c *Clause) placeOf(whole *compiled, to rowpattern.Navigation, classified bool) *place {
	if whole.defines != measuring && to.Set>>whole.defines&1 != 0 && !to.FromFirst && to.Offset == 0 {
		to.Set = rowpattern.Universal // Its last row is the one being tried, which is found at no cost.
	}
	key := placeKey{to, classified}
	if c.places[key] == nil {
		c.places[key] = c.newPlace(to, classified)
	}
	whole.reads.Places = appendNew(whole.reads.Places, &c.places[key].Place)
	return c.places[key]
}

// read returns the node of a term that is no call.
func (c *Clause) read(whole *compiled, t *term, at *place) *scalar.Node {
	switch t.kind {
	case numberTerm:
		whole.reads.Numbered = true
		return scalar.ColumnOf(scalar.Bigint, func(*functions.Frame) column.Value { return c.number })
	case classifierTerm:
		return scalar.ColumnOf(classifierType, func(*functions.Frame) column.Value {
			if at.Variable < 0 {
				return column.Value{}
			}
			return column.TextValue(c.Code.Variables[at.Variable])
		})
	}
	whole.columns = appendNew(whole.columns, t.column)
	c.slots = appendNew(c.slots, t.column)
	in := &c.setting.Columns[t.column]
	node := scalar.ColumnAt(in.Type, scalar.Slot{Var: at.binding, Index: slices.Index(c.slots, t.column)})
	if in.Shown != nil {
		return in.Shown(node)
	}
	return node
}

// call compiles a navigation or an aggregate.
func (c *Clause) call(whole *compiled, e syntax.Expr) (*scalar.Node, error) {
	e, final, err := unwrapExtent(whole, e)
	if err != nil {
		return nil, err
	}
	if a, ok := e.(*syntax.Aggregate); ok {
		return c.aggregate(whole, a, final)
	}
	return c.navigation(whole, e.(*syntax.Navigation), final)
}

// unwrapExtent returns what follows RUNNING or FINAL, or else the expression itself.
func unwrapExtent(whole *compiled, e syntax.Expr) (call syntax.Expr, final bool, err error) {
	extent, ok := e.(*syntax.Extent)
	switch {
	case !ok:
		return e, false, nil
	case extent.Final && whole.defines != measuring:
		return nil, false, extent.Errorf("FINAL cannot stand in DEFINE, which is asked while the match is still growing").
			Hintf("remove FINAL, or make it a measure and test that in WHERE")
	}
	return extent.Call, extent.Final, nil
}

func (c *Clause) navigation(whole *compiled, n *syntax.Navigation, final bool) (*scalar.Node, error) {
	to, innermost, err := c.directions(whole, n, final)
	if err != nil {
		return nil, err
	}
	arg, err := c.argument(innermost.Func, innermost.Arg)
	if err != nil {
		return nil, err
	}
	if !arg.readsRow {
		return nil, innermost.Errorf("%s needs a column or CLASSIFIER() in its argument, to have a row to go to", innermost.Func)
	}
	to.Set = arg.set
	at := c.placeOf(whole, to, arg.classified)
	node, err := c.onRow(whole, arg, at)
	if err != nil || arg.isOneTerm() {
		return node, err
	}
	value := node.Eval
	return node.WithEval(func(f *functions.Frame) column.Value {
		if !at.Found {
			return column.Value{}
		}
		return value(f)
	}), nil
}

// directions returns all of a navigation but its set, and the call whose argument names that.
func (c *Clause) directions(whole *compiled, n *syntax.Navigation, final bool) (to rowpattern.Navigation, innermost *syntax.Navigation, err error) {
	switch n.Func {
	case syntax.FirstRow, syntax.LastRow:
		return rowpattern.Navigation{FromFirst: n.Func == syntax.FirstRow, Offset: n.Offset, Final: final}, n, nil
	case syntax.NextRow:
		if c.setting.Endless {
			return to, nil, n.Errorf("NEXT cannot stand in a query, since it reads a row that may never come").
				Hintf("add a variable for that row and compare it with PREV, or " + plainHint)
		}
	}
	inner, final, err := unwrapExtent(whole, syntax.Unwrap(n.Arg))
	if err != nil {
		return to, nil, err
	}
	innermost = n
	if logical, ok := inner.(*syntax.Navigation); ok && !logical.IsPhysical() {
		to, innermost, err = c.directions(whole, logical, final)
	}
	to.Shift = n.Offset
	if n.Func == syntax.PrevRow {
		to.Shift = -n.Offset
	}
	return to, innermost, err
}

// argument is that of a navigation or an aggregate, all of which is about one row.
type argument struct {
	*parsed
	set                  rowpattern.Set
	readsRow, classified bool
}

func (c *Clause) argument(function string, e syntax.Expr) (*argument, error) {
	p, err := c.parse(e)
	if err != nil {
		return nil, err
	}
	arg := &argument{parsed: p, set: rowpattern.Universal}
	var first *term
	for i := range p.terms {
		switch t := &p.terms[i]; {
		case t.kind == callTerm:
			return nil, t.Node.Position().Errorf("%s cannot stand inside %s", t.Node, function).
				Hintf("the only nesting is PREV or NEXT directly around FIRST or LAST, as in PREV(FIRST(a.x), 2); write the calls side by side")
		case !t.readsRow():
		case first != nil && t.set != first.set:
			return nil, t.Node.Position().Errorf("%s reads one row at a time, and %s and %s are of different variables", function, first.Node, t.Node).
				Hintf("put the same variable before each column, or give each its own %s", function)
		default:
			first = t
			arg.set, arg.readsRow = t.set, true
			arg.classified = arg.classified || t.kind == classifierTerm
		}
	}
	return arg, nil
}

func (c *Clause) onRow(whole *compiled, arg *argument, at *place) (*scalar.Node, error) {
	return c.resolve(arg.parsed, func(t *term) (*scalar.Node, error) { return c.read(whole, t, at), nil })
}

func (c *Clause) aggregate(whole *compiled, a *syntax.Aggregate, final bool) (*scalar.Node, error) {
	made, err := c.newTotal(whole, a, final)
	if err != nil {
		return nil, err
	}
	// Equal aggregates share one total. Those of DEFINE are kept in another way than those of MEASURES.
	key := fmt.Sprint(a, final, whole.defines == measuring)
	if c.totals[key] == nil {
		c.totals[key] = made
	}
	shared := c.totals[key]
	whole.reads.Totals = appendNew(whole.reads.Totals, &shared.Total)
	return scalar.ColumnOf(shared.typ, func(*functions.Frame) column.Value { return shared.Value }), nil
}

func (c *Clause) newTotal(whole *compiled, a *syntax.Aggregate, final bool) (_ *total, err error) {
	rows := rowpattern.Navigation{Set: rowpattern.Universal, Final: final}
	if star, ok := a.Arg.(*syntax.VariableRows); ok || a.Arg == nil {
		if ok {
			rows.Set, err = c.set(star.Variable)
		}
		return &total{rowpattern.Total{Over: &rowpattern.Place{Navigation: rows}}, scalar.Bigint}, err
	}
	if err := aggregate.CheckRun(a, "a row pattern"); err != nil {
		return nil, err
	}
	arg, err := c.argument(a.Func, a.Arg)
	if err != nil {
		return nil, err
	}
	rows.Set = arg.set
	over := c.newPlace(rows, arg.classified)
	node, err := c.onRow(whole, arg, over)
	if err != nil {
		return nil, err
	}
	function, typ := aggregate.OfRun(a, node, whole.defines == measuring)
	return &total{rowpattern.Total{Over: &over.Place, Aggregate: &function}, typ}, nil
}

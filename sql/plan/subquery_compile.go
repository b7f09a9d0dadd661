package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/builtin/detection"
	"github.com/sequentdb/sequent/sql/internal/reference"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// node compiles an expression for the frame of package reference.
func (q *subquery) node(r *resolved) (*scalar.Node, error) {
	return compileNode(r.ctx, r.Expr, r.expr, func(e sql.Expression) *scalar.Node {
		switch f := r.fieldOf(e); {
		case f == nil:
			return nil
		case q.isOfRow(f):
			return f.bind()
		default:
			return f.onArrival()
		}
	})
}

// onArrival reads the field from an event as it comes, whatever variable it may be bound to later.
func (f *field) onArrival() *scalar.Node {
	for _, in := range f.variable.inputs {
		defer func(was bool) { in.onArrival = was }(in.onArrival)
		in.onArrival = true
	}
	arriving := *f
	arriving.variable, arriving.index = &variable{index: reference.EventVar, inputs: f.variable.inputs}, syntax.NoIndex
	return arriving.bind()
}

// subqueryCompiler makes a subquery's nodes. Its methods panic with a mistake, as those of package scalar do.
type subqueryCompiler struct {
	*subquery
	*reference.Question
	conditions reference.Conditions
	// fixed are the table's columns that WHERE allows only one value.
	fixed []string
}

func (q *subquery) compile(text string) (*lookup, error) {
	if err := q.checkShape(); err != nil {
		return nil, err
	}
	ctx := q.outer.mysql.ctx
	c := &subqueryCompiler{subquery: q, Question: &reference.Question{Session: adapter.SessionOf(ctx), Limits: adapter.LimitsOf(ctx)}}
	for _, r := range slices.Concat(q.left, q.items, q.conjuncts) { // for their mistakes, and so that the columns of EXISTS count as read
		if _, err := q.node(r); err != nil {
			return nil, err
		}
	}
	answer, err := scalar.Compiling(c.answer)
	if err != nil {
		return nil, q.Errorf("%w", err)
	}
	if q.Keyword == "" && len(q.row.aggregates) == 0 && !c.fixesUniqueKey() {
		return nil, q.Errorf("this subquery could give more than one row, so some state of %s would fail the query", q.table.Name).
			Hintf("aggregate, as in SELECT MAX(%s), or equate all columns of a PRIMARY KEY or UNIQUE key with values of their own type and collation", q.items[0])
	}
	newAnswerer := func() machine.Answerer { return c.NewAnswerer(answer.Eval) }
	return &lookup{Lookup: machine.Lookup{Table: q.table, Columns: q.columnsRead(), New: newAnswerer}, text: text, typ: answer.Type, method: c.Method()}, nil
}

func (q *subquery) checkShape() error {
	switch {
	case q.isCompared() && q.left == nil:
		return q.Errorf("%s needs a comparison before it, such as x > %[1]s (SELECT ...)", q.Keyword)
	case q.Keyword == syntax.KeywordExists:
	case len(q.items) != max(1, len(q.left)):
		return q.Errorf("%w", scalar.Errorf(scalar.CodeOperandColumns, "the subquery gives %d columns, where %d must stand", len(q.items), max(1, len(q.left))))
	case len(q.left) > 1 && q.relation != scalar.Equal:
		return q.Errorf("several columns can only be compared by IN or NOT IN")
	}
	for _, item := range q.items {
		if at := slices.IndexFunc(item.fields, func(f *field) bool { return q.isOfRow(f) && f.ofRun == nil }); at >= 0 && len(q.row.aggregates) > 0 {
			return item.fields[at].Errorf("the subquery aggregates, so this column needs an aggregate around it too")
		}
	}
	return nil
}

// columnsRead has all columns after a generated one, since a change of any could change its values.
func (q *subquery) columnsRead() (names []string) {
	in := q.row.inputs[0]
	for _, at := range in.read {
		names = append(names, in.columns[at].Name)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return q.table.Column(name).Generated != "" }) {
		return names
	}
	for _, c := range in.columns {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// must is for an expression that has been compiled once already.
func (c *subqueryCompiler) must(r *resolved) *scalar.Node {
	n, _ := c.node(r)
	return n
}

func (c *subqueryCompiler) answer() *scalar.Node {
	c.addConditions()
	if len(c.row.aggregates) > 0 {
		return c.OfAggregates(c.conditions, c.row.aggregates, slices.ContainsFunc(c.aggregated, c.readsEvent), c.ofOneRow())
	}
	switch {
	case c.Keyword == "":
		return c.OfRow(c.conditions, c.ofOneRow())
	case c.Keyword == syntax.KeywordExists:
		return c.Exists(c.conditions)
	case c.relation != scalar.Equal || slices.ContainsFunc(c.items, c.readsEvent):
		return c.Any(c.conditions, c.ofOneRow())
	}
	pairs := make([]reference.Pair, len(c.items))
	for i := range pairs {
		pairs[i].Row, pairs[i].Event, _ = scalar.Compared(c.Session, c.must(c.items[i]), c.must(c.left[i]))
	}
	return c.In(c.conditions, pairs)
}

// ofOneRow is the answer if the subquery gives exactly one row.
func (c *subqueryCompiler) ofOneRow() *scalar.Node {
	if c.Keyword == "" {
		return c.must(c.items[0]).Fitted()
	}
	tests := []*scalar.Node{scalar.Integer(1)}
	for i := range c.left {
		tests = append(tests, scalar.Compare(c.Session, c.must(c.left[i]), c.relation, c.must(c.items[i])))
	}
	return scalar.And(tests...)
}

func (c *subqueryCompiler) addConditions() {
	var rest []*resolved
	for _, r := range c.conjuncts {
		pair, isEquality := c.equality(r)
		switch {
		case !c.readsEvent(r):
			c.conditions.Own = append(c.conditions.Own, c.must(r))
		case isEquality:
			c.conditions.Equal = append(c.conditions.Equal, pair)
		default:
			rest = append(rest, r)
		}
	}
	for _, r := range rest {
		name, first, second := sides(r)
		if c.conditions.Equal == nil && c.conditions.Search == nil && first != nil && !c.readsRow(first) && !c.readsEvent(second) {
			if c.conditions.Search = detection.SearchOf(name, c.must(first), c.must(second)); c.conditions.Search != nil {
				continue
			}
		}
		c.conditions.Rest = append(c.conditions.Rest, c.must(r))
	}
}

// sides takes a call of two arguments apart.
func sides(r *resolved) (function string, first, second *resolved) {
	call, ok := r.expr.(*adapter.Call)
	if !ok || len(call.Children()) != 2 {
		return "", nil, nil
	}
	return call.Name(), r.part(call.Children()[0]), r.part(call.Children()[1])
}

// equality finds one between a value of the row and one that does not read the row.
func (c *subqueryCompiler) equality(r *resolved) (pair reference.Pair, ok bool) {
	name, ofRow, other := sides(r)
	if name != "=" {
		return pair, false
	}
	if c.readsRow(other) {
		ofRow, other = other, ofRow
	}
	stored, given := c.must(ofRow), c.must(other)
	if c.readsRow(other) || c.readsEvent(ofRow) || stored.Items != nil {
		return pair, false
	}
	pair.Row, pair.Event, _ = scalar.Compared(c.Session, stored, given)
	if f := ofRow.fieldOf(ofRow.expr); f != nil && keepsApart(stored, pair.Row) {
		c.fixed = append(c.fixed, f.name)
	}
	return pair, true
}

// keepsApart reports whether values that a unique key tells apart are still told apart as they are compared.
func keepsApart(stored, compared *scalar.Node) bool {
	if stored.Type.Kind != column.Text || compared.Class == sqltype.JSON {
		return true
	}
	return compared.Type.Kind == column.Text && (compared.Collation == stored.Collation || compared.ComparesBytes())
}

func (c *subqueryCompiler) fixesUniqueKey() bool {
	isFixed := func(key []int) bool {
		return len(key) > 0 && !slices.ContainsFunc(key, func(at int) bool {
			return !slices.ContainsFunc(c.fixed, func(name string) bool { return c.table.Column(name) == &c.table.Columns[at] })
		})
	}
	return isFixed(c.table.PrimaryKey) || slices.ContainsFunc(c.table.Indexes, func(x catalog.TableIndex) bool { return x.Unique && isFixed(x.Columns) })
}

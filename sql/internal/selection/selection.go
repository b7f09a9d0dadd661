// Package selection gives a SELECT MySQL's meaning, and plans it as flows of unboxed rows.
//
// Binding goes once through the lowered syntax tree, and never changes it. It resolves names by MySQL's rules and
// makes a relation of each table, query and set operation. A relation is then asked for a flow, with a demand that
// says which columns are read and which rows may be left out, so pruning and pushdown are no passes of their own.
//
//	names.go, from.go, common.go   what a name stands for: columns, tables and joins, common table expressions
//	expression.go, subquery.go     expressions, which package scalar evaluates
//	block.go, grouping.go,
//	window.go, dependence.go       the clauses of one SELECT
//	sets.go                        UNION, INTERSECT, EXCEPT and VALUES
//	recognize.go, events.go        MATCH_RECOGNIZE, and the order and times of a stream's rows that it goes by
//	steps.go, join.go, hint.go,
//	scan.go                        the flows: of a SELECT, of its joins, and of a table
//
// A mistake ends binding with a panic, which the exported functions return as an error. One goroutine runs a [Query].
package selection

import (
	"cmp"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Options say how a statement is planned.
type Options struct {
	Catalog Catalog
	// Database is where tables are whose names have none.
	Database string
	// Stored marks the text of a view, which is not refused for what was let pass when it was made.
	Stored bool
	// Assigns tells that the statement has :=, so that a variable may change from row to row.
	Assigns bool
	// With is that of the statement that this one is a part of, if any.
	With *ast.With
	// Defines is set for the query of a new view, which must not read that view.
	Defines *View
	// Analyze has Explain run the query, and show how many rows each step gave.
	Analyze bool
}

// Query is a planned SELECT.
type Query struct {
	Columns []Column
	// Found is, after a run, how many rows there were: with SQL_CALC_FOUND_ROWS all, and otherwise up to the last that was given.
	Found uint64

	binder   *binder
	relation *relation
	rows     *flow.Flow
}

// Bind resolves a lowered SELECT, and checks the user's privileges on what it reads.
func Bind(ctx *sql.Context, statement ast.SelectStatement, options Options) (_ *Query, err error) {
	defer catch(&err)
	q := &Query{binder: newBinder(ctx, options)}
	q.binder.top, q.binder.found = statement, &q.Found
	q.relation = q.binder.query(q.binder.root(statement), statement)
	for _, out := range q.relation.outputs {
		q.Columns = append(q.Columns, out.described())
	}
	return q, nil
}

// Run can be called once. It calls emit for each row, which is only lent. A TIMESTAMP is in UTC, as it is stored.
func (q *Query) Run(ctx *sql.Context, emit func([]column.Value) error) error {
	defer q.binder.run.Memory.Close()
	run := q.binder.begin(ctx)
	if err := q.plan(); err != nil {
		return err
	}
	evals := scalar.Evals(q.results())
	row := make([]column.Value, len(evals))
	given := uint64(0)
	q.Found = 0
	err := q.rows.Into(func() error {
		for i, eval := range evals {
			row[i] = eval(run.Frame)
		}
		if run.Err != nil {
			return run.Err
		}
		given++
		return emit(row)
	})()
	q.Found = max(q.Found, given)
	return cmp.Or(err, run.Err)
}

func (q *Query) plan() (err error) {
	defer catch(&err)
	q.rows = q.relation.build(q.relation.everything())
	return nil
}

func (q *Query) results() []*scalar.Node {
	zone := q.binder.session.Zone
	nodes := make([]*scalar.Node, len(q.relation.outputs))
	for i, out := range q.relation.outputs {
		switch {
		case out.instants != nil:
			nodes[i] = out.instants
		case out.node.Class == sqltype.Timestamp:
			nodes[i] = scalar.Unary(out.node.Type, out.node, func(v column.Value) (column.Value, error) {
				return column.TimeValue(calendar.FromWall(v.Bits, zone)), nil
			})
		default:
			nodes[i] = out.node.Fitted()
		}
	}
	return nodes
}

// Explain returns the plan as the lines of a tree, and then a tree for each subquery.
func (q *Query) Explain(ctx *sql.Context) (lines []string, err error) {
	if q.binder.Analyze {
		err = q.Run(ctx, func([]column.Value) error { return nil })
	} else {
		q.binder.begin(ctx)
		err = q.plan()
	}
	if err != nil {
		return nil, err
	}
	for _, root := range append([]*flow.Flow{q.rows}, q.binder.subqueries...) {
		lines = append(lines, root.Lines()...)
	}
	return lines, nil
}

// binder holds what the parts of one statement share.
type binder struct {
	Options
	ctx     *sql.Context
	session *scalar.Session
	run     *flow.Run
	row     *adapter.Row

	// top is the outermost query, whose LIMIT sets found.
	top   ast.SelectStatement
	found *uint64
	// outside, if set, gives the columns of a statement that this one is a part of.
	outside func(ast.Expr) *expression

	fields, relations int
	subqueries        []*flow.Flow
	planned           memory.Claim
}

func newBinder(ctx *sql.Context, options Options) *binder {
	b := &binder{Options: options, ctx: ctx, session: adapter.SessionOf(ctx), run: &flow.Run{Counts: options.Analyze, Memory: memory.Of(ctx).Part()}, row: adapter.NewRow()}
	b.begin(ctx)
	b.planned = b.run.Memory.Claim()
	b.session.Limits = &functions.Limits{Memory: b.run.Memory, Interrupted: b.run.Interrupted}
	return b
}

func (b *binder) root(statement ast.SQLNode) *scope {
	root := &scope{level: 1, database: b.Database, stored: b.Stored}
	if b.Defines != nil {
		root.views = []*View{b.Defines}
	}
	return b.declare(root, b.With, []ast.SQLNode{b.With, statement})
}

// begin readies the flows to run in a context.
func (b *binder) begin(ctx *sql.Context) *flow.Run {
	b.ctx = ctx
	b.run.Begin(ctx, b.row.Frame(ctx, nil))
	return b.run
}

// mostRelations bounds a statement with its views, which can each name the one before several times.
const mostRelations = 10_000

func (b *binder) countRelation() {
	b.relations++
	if b.relations > mostRelations {
		scalar.Refuse(codeTooManyTables, "the statement has more than %d tables and queries, counting those of its views", mostRelations)
	}
}

// grow is called for each field and expression, of which views and * can make far more than the statement's text has.
func (b *binder) grow() {
	const bytesEach = 1 << 10
	check(b.planned.Grow(bytesEach))
	check(b.ctx.Err())
}

// setting returns a system variable that holds a count.
func (b *binder) setting(name string) int {
	value, err := b.ctx.GetSessionVariable(b.ctx, name)
	check(err)
	count, err := sqltype.Natural(value)
	check(err)
	return int(min(uint64(count.Bits), math.MaxInt32))
}

// listed prints some expressions for EXPLAIN.
func listed(all []*expression, separator string) string {
	const longest = 200
	var text strings.Builder
	for i, e := range all {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(e.String())
		if text.Len() > longest {
			return strings.ToValidUTF8(text.String()[:longest], "") + "..."
		}
	}
	return text.String()
}

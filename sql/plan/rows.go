package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/recognize"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// rowsPlanner turns a SELECT with MATCH_RECOGNIZE into a program. The planner's scope is first
// that of the input's events, and then that of the clause's columns.
type rowsPlanner struct {
	*planner
	*syntax.RowQuery
	// events is the scope of the input's SELECT.
	events scope
	filter []*resolved
	// offered are the columns that the clause gets, and fetched those of them that the program reads.
	offered []inputColumn
	fetched []int

	clause  *recognize.Clause
	program *rowpattern.Program
}

func (p *planner) planRows() (*Plan, error) {
	r := &rowsPlanner{planner: p, RowQuery: p.query.Rows}
	for _, step := range []func() error{r.addInput, r.addClause, r.checkOrder, r.addProgram, r.addFilter} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	in := p.inputs[0]
	out := in.derivedInput()
	query := &machine.Query{Program: r.program, Columns: p.columns, Lookback: column.Never, Layout: r.layout()}
	if out.NewDeriver == nil {
		out.Filter = prefilter(in, r.events.variables, r.filter)
		query.Lookback = r.program.Lookback()
	}
	if query.Lookback != column.Never {
		query.Prelude = query.Lookback
	}
	query.Inputs = []machine.Input{out}
	return &Plan{Query: query, Key: p.key, Warnings: r.warnings(), Steps: r.steps(out)}, nil
}

func (r *rowsPlanner) addClause() (err error) {
	setting := recognize.Setting{Input: r.inputs[0].object.Name, Endless: true, Frame: &functions.Frame{}, Resolve: r.scope.mysql.overLeaves}
	alias := cmp.Or(r.Input.Alias.Name, setting.Input)
	if r.Input.Items != nil {
		setting.Input = cmp.Or(r.Input.Alias.Name, "the input's SELECT")
	}
	if setting.Computed, err = r.offerSubqueries(alias); err != nil {
		return err
	}
	for _, c := range r.offered {
		setting.Columns = append(setting.Columns, recognize.Column{Table: alias, Name: c.name, Type: c.typ})
	}
	r.clause, err = recognize.Compile(r.Clause, setting)
	return err
}

// overLeaves compiles an expression of DEFINE or MEASURES.
func (m mysql) overLeaves(t *grammar.Translation, tree sqlparser.Expr, leaves []recognize.Leaf) (*scalar.Node, error) {
	if err := checkDeterministic(t.Expr); err != nil {
		return nil, err
	}
	byName := map[string]*scalar.Node{}
	types := map[string]column.Type{}
	for _, l := range leaves {
		byName[l.Name], types[l.Name] = l.Node, l.Node.Type
	}
	bound, err := m.scalar(tree, types)
	if err != nil {
		return nil, t.Place(err, FunctionNames)
	}
	bound, names, err := m.named(t, bound)
	if err != nil {
		return nil, err
	}
	return compileNode(m.ctx, t.Expr, bound, func(e sql.Expression) *scalar.Node { return byName[names.of(e)] })
}

// checkOrder allows only event order, spelled out or not.
func (r *rowsPlanner) checkOrder() error {
	in := r.inputs[0]
	for i, key := range r.Clause.OrderBy {
		origin := r.offered[r.clause.Order[i]].origin
		isTime := strings.EqualFold(origin, in.timeName()) || strings.EqualFold(origin, timeColumn)
		breaksTies := i > 0 && in.stream != nil && strings.EqualFold(origin, seqColumn)
		if key.Descending || !isTime && !breaksTies || isTime && i > 0 {
			return key.Column.Errorf("a query takes rows as they come, so ORDER BY can only be the input's time, ascending").
				Hintf("write ORDER BY %s or leave it out; a plain SELECT can sort by anything", in.timeName())
		}
	}
	return nil
}

// addProgram plans the select list and WHERE, and has the clause compute what they read.
func (r *rowsPlanner) addProgram() error {
	matches, outputs, err := r.matches()
	if err != nil {
		return err
	}
	r.scope.variables = []*variable{matches}
	var results, key []result
	for _, item := range r.Items {
		more, err := r.itemResults(item, outputs)
		if err != nil {
			return err
		}
		results = append(results, more...)
	}
	for _, c := range matches.inputs[0].columns[:len(r.clause.Partition)] {
		key = append(key, fieldResult(matches.column(c.Name, syntax.NoIndex, r.query.Pos), c.Name))
	}
	if err := r.compileResults(results, key); err != nil {
		return err
	}
	keep, err := r.condition(r.Where, afterClause)
	if err != nil {
		return err
	}
	var shown []int
	for _, at := range matches.inputs[0].read {
		shown = append(shown, outputs[at])
	}
	r.program = r.clause.Program(shown, r.fetch)
	r.program.Input, r.program.Returns = r.inputs[0].object.Name, append([]functions.Expr{}, r.returns...)
	if keep != nil {
		r.program.Keep, r.program.KeepText = keep, r.Where.String()
	}
	return nil
}

// matches returns the clause's result as a variable, and which of the clause's outputs each of its columns is.
func (r *rowsPlanner) matches() (_ *variable, outputs []int, _ error) {
	in := &input{object: catalog.Object{Name: cmp.Or(r.Alias.Name, "MATCH_RECOGNIZE")}, isResult: true}
	for at, out := range r.clause.Outputs {
		switch other := columnIndex(in.columns, out.Name); {
		case !out.IsMeasure() && r.offered[out.Source].name == "":
		case other < 0:
			in.columns, outputs = append(in.columns, catalog.Column{Name: out.Name, Type: out.Type}), append(outputs, at)
		case !r.isHidden(at):
			return nil, nil, r.placeOf(out.Name).Errorf("MATCH_RECOGNIZE would give two columns called %s, and a query's result can have only one", out.Name).
				Hintf("give the measure another name")
		}
	}
	in.visible = len(in.columns)
	return &variable{inputs: []*input{in}}, outputs, nil
}

func (r *rowsPlanner) placeOf(measure string) syntax.Pos {
	for _, item := range r.Clause.Measures {
		if strings.EqualFold(item.Alias.Name, measure) {
			return item.Alias.Pos
		}
	}
	return r.Clause.Pos
}

// isHidden reports whether * leaves out one of the clause's outputs.
func (r *rowsPlanner) isHidden(output int) bool {
	out := &r.clause.Outputs[output]
	return !out.IsMeasure() && output >= len(r.clause.Partition) && r.offered[out.Source].hidden
}

func (r *rowsPlanner) itemResults(item syntax.SelectItem, outputs []int) (results []result, err error) {
	if item.Expr != nil {
		return []result{r.itemResult(item.ReturnItem, func(*field) error { return nil })}, checkPlain(item.Expr, afterClause)
	}
	matches := r.scope.variables[0]
	if item.Table.Name != "" {
		if _, err := r.scope.variable(item.Table); err != nil {
			return nil, err
		}
	}
	for at, c := range matches.inputs[0].columns {
		if !r.isHidden(outputs[at]) {
			results = append(results, fieldResult(matches.column(c.Name, syntax.NoIndex, item.Pos), c.Name))
		}
	}
	return results, nil
}

// part is a SELECT of the query, around the clause.
type part bool

const beforeClause, afterClause part = false, true

// checkPlain refuses what reads more than one row. Before the clause a temporal function can, since the rows are events.
func checkPlain(e syntax.Expr, in part) (err error) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case *syntax.Aggregate:
			err = e.Errorf("a query's SELECT has no groups for %s to go over", e.Func).
				Hintf("over a match's rows, write it in MEASURES; over matches, write SELECT %s FROM (BACKTEST SELECT * ...) AS m", e)
		case *syntax.Temporal:
			if in == afterClause {
				err = e.Errorf("%s cannot stand after MATCH_RECOGNIZE", e.Func).Hintf("compute it in the input's SELECT, or in a pattern over this one")
			}
		}
		return err == nil
	})
	return err
}

// condition compiles a WHERE, if there is one.
func (r *rowsPlanner) condition(where syntax.Expr, in part) (functions.Predicate, error) {
	if where == nil {
		return nil, nil
	}
	if err := checkPlain(where, in); err != nil {
		return nil, err
	}
	if in == beforeClause {
		return r.events.predicate(where)
	}
	return r.scope.predicate(where)
}

func (r *rowsPlanner) layout() string {
	var out strings.Builder
	fmt.Fprintf(&out, "row pattern %s\nof rows where %s\n", r.Clause, r.program.FilterText)
	for _, at := range r.fetched {
		fmt.Fprintf(&out, "column %s: %s\n", r.offered[at].name, formOf(r.offered[at].typ))
	}
	r.inputs[0].layOut(&out)
	return out.String()
}

func (r *rowsPlanner) steps(input machine.Input) []Step {
	steps := []Step{r.inputs[0].step(input)}
	if r.program.Filter != nil {
		steps = append(steps, Step{"check", r.program.FilterText + ": on each event, before it is a row"})
	}
	var names []string
	for _, at := range r.clause.Partition {
		names = append(names, r.offered[at].name)
	}
	steps = append(steps, Step{"partition", cmp.Or(strings.Join(names, ", "), "none: all rows are in one")})
	for _, line := range r.program.Describe() {
		steps = append(steps, Step(line))
	}
	if r.program.Keep != nil {
		steps = append(steps, Step{"check", r.program.KeepText + ": on each row of a match"})
	}
	return steps
}

func (r *rowsPlanner) warnings() []string {
	var unbounded, key, nowhere string
	if r.program.IsUnbounded() {
		unbounded = "The row pattern has an open-ended quantifier and no WITHIN, so a search can wait, and hold rows, without bound. " +
			"Add a window, such as WITHIN 1 HOUR."
	}
	if names := r.inputs[0].keyNames(); len(names) > 0 && len(r.clause.Partition) == 0 && r.Input.Where == nil {
		key = fmt.Sprintf("%s has the KEY %[2]s, but the clause has no PARTITION BY, so one match can mix the rows of different keys. "+
			"Add PARTITION BY %[2]s.", r.inputs[0].object.Name, strings.Join(names, ", "))
	}
	if r.program.SkipsNowhere() {
		nowhere = fmt.Sprintf("%s can only go to a match's own first row, so the first match will fail the query. "+
			"Name a later variable, or write SKIP TO NEXT ROW.", r.Clause.Skip)
	}
	return present(unbounded, key, nowhere)
}

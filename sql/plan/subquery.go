package plan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/reference"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
)

// subquery is one with its names resolved.
type subquery struct {
	*syntax.Subquery
	outer, inner scope
	table        *catalog.Table
	// row stands for a row of the table, and has its aggregates.
	row        *variable
	items      []*resolved
	conjuncts  []*resolved
	aggregated []*resolved

	standIn string
	// left is what IN, ANY or ALL compares with the items, and relation what must hold for some row.
	left     []*resolved
	leftText string
	relation scalar.Relation
}

func (s scope) newSubquery(written *syntax.Subquery) (*subquery, error) {
	switch {
	case s.window != nil:
		return nil, written.Errorf("a subquery is asked about one event, so it cannot stand in HAVING, or in a window's RETURN outside an aggregate").
			Hintf("RETURN LAST((SELECT ...)) gives the answer for the last event")
	case s.tables == nil || s.variables[0].inputs[0].isResult:
		return nil, written.Errorf("a subquery is asked about one event, so it cannot stand after MATCH_RECOGNIZE").
			Hintf("ask in the input's SELECT or in DEFINE")
	}
	table, columns, err := s.tables.table(written.Table)
	if err != nil {
		return nil, err
	}
	in := &input{object: table.Object, columns: columns, visible: len(columns), isResult: true}
	q := &subquery{Subquery: written, outer: s, inner: s, table: table}
	q.row = &variable{index: reference.RowVar, name: cmp.Or(written.Alias.Name, table.Name), inputs: []*input{in}}
	q.inner.subquery = q
	if q.conjuncts, err = q.resolve(syntax.Conjuncts(written.Where)); err != nil {
		return nil, err
	}
	if len(q.row.aggregates) > 0 {
		return nil, findAggregate(written.Where).Errorf("an aggregate cannot stand in a subquery's WHERE")
	}
	items := written.Items
	if items == nil && written.Keyword != syntax.KeywordExists {
		for _, c := range columns {
			items = append(items, columnOf(q.row, syntax.NoIndex, syntax.Ident{Pos: written.Pos, Name: c.Name}))
		}
	}
	q.items, err = q.resolve(items)
	return q, err
}

func (q *subquery) resolve(written []syntax.Expr) (all []*resolved, err error) {
	all = make([]*resolved, len(written))
	for i, e := range written {
		if all[i], err = q.inner.resolve(e); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// table returns what a subquery reads, with the columns that it can name.
func (p *planner) table(name syntax.Name) (*catalog.Table, []catalog.Column, error) {
	table, err := Find[*catalog.Table](p.catalog, p.database, name, "table")
	if placed, ok := errors.AsType[*syntax.Error](err); ok && !errors.Is(err, ErrUnknownObject) && placed.Hint == "" {
		err = placed.Hintf("a subquery reads a table, whose rows Sequent knows as of each commit; CREATE TABLE ... AS SELECT makes one")
	}
	if err != nil {
		return nil, nil, err
	}
	var pinned []string
	if p.pattern != nil && p.pattern.Tables != nil {
		pinned = []string{}
		if at := slices.IndexFunc(p.pattern.Tables, func(read catalog.TableRead) bool { return read.Table == table.ID }); at >= 0 {
			pinned = append(pinned, p.pattern.Tables[at].Columns...)
		}
	}
	var columns []catalog.Column
	for i, c := range table.Columns {
		if pinned == nil || slices.ContainsFunc(pinned, func(name string) bool { return table.Column(name) == &table.Columns[i] }) {
			columns = append(columns, c.Column)
		}
	}
	return table, columns, nil
}

func (q *subquery) isCompared() bool { return q.Keyword != "" && q.Keyword != syntax.KeywordExists }

func (q *subquery) column(name syntax.Ident) (*field, error) {
	if f := q.row.column(name.Name, syntax.NoIndex, name.Pos); f != nil {
		return f, nil
	}
	return nil, grammar.UnknownColumn(name, q.table.Name, q.row.columnNames())
}

// bare looks in the table first, as SQL does.
func (q *subquery) bare(name syntax.Ident) (*field, error) {
	f, unknown := q.column(name)
	if unknown == nil {
		return f, nil
	}
	f, err := q.outer.bare(name)
	if errors.Is(err, ErrUnknownColumn) {
		return nil, unknown
	}
	return f, err
}

// aggregate resolves one over the rows that the subquery finds.
func (q *subquery) aggregate(a *syntax.Aggregate) (*field, error) {
	if inner := findAggregate(a.Arg); inner != nil {
		return nil, inner.Errorf("an aggregate cannot hold another")
	}
	if a.Func == "FIRST" || a.Func == "LAST" {
		return nil, a.Errorf("a table's rows have no order for %s to go by", a.Func).Hintf("use MIN or MAX")
	}
	if err := aggregate.CheckDistinct(a, "a table in a query"); err != nil {
		return nil, err
	}
	node := scalar.Integer(1)
	if a.Arg != nil {
		arg, err := q.inner.resolve(a.Arg)
		if err != nil {
			return nil, err
		}
		if len(arg.fields) > 0 && !q.readsRow(arg) {
			return nil, a.Errorf("an aggregate in a subquery goes over the rows of %s, and this one names none of its columns", q.table.Name)
		}
		if node, err = q.node(arg); err != nil {
			return nil, err
		}
		q.aggregated = append(q.aggregated, arg)
	}
	function, typ := aggregate.OfRun(a, node, true)
	return q.row.addAggregate(a.String(), function, node.Type, typ, syntax.NoIndex, a.Pos), nil
}

func (q *subquery) isOfRow(f *field) bool { return f.variable == q.row }

func (q *subquery) readsRow(r *resolved) bool { return slices.ContainsFunc(r.fields, q.isOfRow) }

func (q *subquery) readsEvent(r *resolved) bool {
	return slices.ContainsFunc(r.fields, func(f *field) bool { return !q.isOfRow(f) })
}

func (q *subquery) fields() (fields []*field) {
	for _, r := range slices.Concat(q.left, q.items, q.conjuncts, q.aggregated) {
		fields = append(fields, r.fields...)
	}
	return fields
}

func (q *subquery) eventFields() []*field { return slices.DeleteFunc(q.fields(), q.isOfRow) }

package selection

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/builtin/json"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/storage/column"
)

func (b *binder) scanning(table Table, name string) *relation {
	r := &relation{table: table, rows: table.Estimate()}
	for _, c := range table.Columns() {
		r.outputs = append(r.outputs, storedOutput(c, b.session.Zone))
	}
	r.build = func(d demand) *flow.Flow { return b.scan(r, name, d) }
	if timed, ok := table.(Timed); ok && timed.Timeline() != nil {
		r.events = func() *events { return b.eventsOf(r, timed.Timeline()) }
	}
	r.count = func() (int64, error) { return table.Count(b.ctx) }
	r.determine = func(known []bool) {
		isUnknown := func(at int) bool { return !known[at] || !r.outputs[at].NotNull }
		if slices.ContainsFunc(table.UniqueKeys(), func(key []int) bool { return !slices.ContainsFunc(key, isUnknown) }) {
			fill(known, true)
		}
	}
	return r
}

func fill(marks []bool, mark bool) {
	for i := range marks {
		marks[i] = mark
	}
}

func (b *binder) scan(r *relation, name string, d demand) *flow.Flow {
	r.table.WillRead()
	request := Request{Columns: []int{}}
	var fields []columnar.Field
	for at, isRead := range d.readWithEvents(r) {
		if isRead {
			request.Columns = append(request.Columns, at)
			fields = append(fields, columnar.Field{Cell: r.outputs[at].cell, Node: r.outputs[at].stored})
		}
	}
	if d.order != nil && r.table.CanOrder(d.order.outputs, d.order.descending) {
		request.OrderBy, request.Descending = d.order.outputs, d.order.descending
		*d.order.granted = true
	}
	narrow := func() (possible bool) {
		request.Tests, possible = testsOf(d.hints, r.outputs, *b.run.Frame)
		request.Collated = collatedOf(d.hints, r.outputs)
		return possible
	}
	label := scanLabel(r, name, request, d.hints)
	if stored, ok := r.table.(Columnar); ok && request.OrderBy == nil && stored.Batches() != nil {
		return b.run.Columns(label, flow.Stored{Fields: fields, Scan: func(emit func([]column.Vector, int) error) error {
			if !narrow() {
				return nil
			}
			return stored.Batches()(b.ctx, request, emit)
		}})
	}
	rows := b.run.Source(label, func(emit flow.Step) flow.Step {
		take := func(row []column.Value) error {
			for i := range fields {
				*fields[i].Cell = row[i]
			}
			if err := b.run.Check(); err != nil {
				return err
			}
			return emit()
		}
		return func() error {
			if !narrow() {
				return nil
			}
			return r.table.Scan(b.ctx, request, take)
		}
	})
	if request.OrderBy != nil {
		return rows.ByRow(name + " is read in order")
	}
	return rows.ByRow(name + " is not stored by column")
}

func scanLabel(r *relation, name string, request Request, hints []hint) string {
	names := func(places []int) string {
		var all []string
		for _, at := range places {
			all = append(all, r.outputs[at].Name)
		}
		return strings.Join(all, ", ")
	}
	label := "Scan " + name + " (" + names(request.Columns) + ")"
	if equal, bounded := hinted(hints); len(hints) > 0 {
		how := " narrowed by "
		if r.seeks(hints) {
			how = " looked up by "
		}
		label += how + names(slices.Compact(slices.Sorted(slices.Values(append(equal, bounded...)))))
	}
	if request.OrderBy != nil {
		label += " in order of " + names(request.OrderBy)
	}
	return label
}

// seeks reports whether some hints spare a scan most of its work.
func (r *relation) seeks(hints []hint) bool {
	return r.table != nil && r.table.Cost(hinted(hints)) < r.table.Cost(nil, nil)
}

func (b *binder) jsonTable(in *scope, written *ast.JSONTableExpr) *relation {
	b.countRelation()
	document := b.value(in, written.Data)
	definition := b.jsonColumns(written)
	table := json.NewTable(b.ctx, b.session, definition, document.node)
	reads := fieldSet{}
	reads.add(document)
	r := &relation{free: reads.outside(in.level + 1), volatile: document.volatile, rows: 2}
	for i, c := range definition.Schema(b.ctx) {
		r.outputs = append(r.outputs, storedOutput(Column{Column: catalog.Column{Name: c.Name, Type: table.Types[i]}}, time.UTC))
	}
	cells := cellsOf(r.outputs)
	r.build = func(demand) *flow.Flow {
		return b.run.Source("JSON_TABLE of "+listed([]*expression{document}, ""), func(emit flow.Step) flow.Step {
			return func() error { return b.run.Each(table.Rows(b.run.Frame), cells, emit) }
		})
	}
	return r
}

// jsonColumns has go-mysql-server read the types and defaults of a JSON_TABLE's columns.
func (b *binder) jsonColumns(written *ast.JSONTableExpr) (definition *plan.JSONTable) {
	standIn := *written
	standIn.Data = ast.NewStrVal([]byte("[]"))
	bound, err := b.Catalog.Resolve(b.ctx, &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: &ast.NullVal{}}}, From: ast.TableExprs{&standIn}})
	check(err)
	transform.Inspect(bound, func(n sql.Node) bool {
		if found, ok := n.(*plan.JSONTable); ok {
			definition = found
		}
		return definition == nil
	})
	return definition
}

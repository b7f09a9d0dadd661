package show

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/syntax"
)

// listing is a SHOW, and the table of information_schema that has the same rows for all databases, with more columns.
type listing[D catalog.Definition] struct {
	columns, more sql.Schema
	// list passes the cells of columns to add, for each of the definitions that has a row.
	list func(ctx *sql.Context, scope *lookup.Scope, definitions []D, add func(D, ...any) error) error
	// details gives the cells of more.
	details func(*sql.Context, *lookup.Scope, D) []any
}

func (l listing[D]) show(ctx *sql.Context, p *Planner, st *syntax.Show) (action.Action, error) {
	definitions, err := shown[D](ctx, p, st)
	return action.Listing(l.columns, func(ctx *sql.Context, add func(...any) error) error {
		return l.list(ctx, p.scope, definitions, func(_ D, cells ...any) error { return add(cells...) })
	}), err
}

func (l listing[D]) table(name string) sql.Table {
	t := &information_schema.InformationSchemaTable{TableName: name, Reader: l.rows}
	for _, c := range slices.Concat(sql.Schema{action.TextColumn("schema_name")}, l.columns, l.more) {
		owned := *c
		owned.Source, owned.DatabaseSource = name, sql.InformationSchemaDatabaseName
		t.TableSchema = append(t.TableSchema, &owned)
	}
	return t
}

func (l listing[D]) rows(ctx *sql.Context, c sql.Catalog) (sql.RowIter, error) {
	scope := relation.ReaderOf(ctx).Scope()
	var definitions []D
	for _, database := range c.AllDatabases(ctx) {
		definitions = append(definitions, lookup.Visible[D](ctx, scope, database.Name())...)
	}
	var rows []sql.Row
	err := l.list(ctx, scope, definitions, func(d D, cells ...any) error {
		rows = append(rows, slices.Concat([]any{d.Base().Database}, cells, l.details(ctx, scope, d)))
		return nil
	})
	return sql.RowsToRowIter(rows...), err
}

// ownTables are Sequent's in information_schema.
var ownTables = map[string]func(name string) sql.Table{
	"streams": streamListing.table, "patterns": patternListing.table, "sources": sourceListing.table, "sinks": sinkListing.table,
}

func longColumn(name string) *sql.Column {
	return &sql.Column{Name: name, Type: types.LongText, Nullable: true}
}

func secondsColumn(name string) *sql.Column {
	return &sql.Column{Name: name, Type: types.Float64, Nullable: true}
}

// secondsCell is NULL for an option that is not set.
func secondsCell(micros int64) any {
	if micros == 0 {
		return nil
	}
	return float64(micros) / 1e6
}

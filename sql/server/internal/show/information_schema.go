package show

import (
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
)

// InformationSchema returns the library's information_schema with its mistakes corrected, and with Sequent's own tables.
func InformationSchema(library sql.Database) sql.Database { return informationSchema{library} }

// informationSchema gives each statement tables of its own, since go-mysql-server writes to them as it plans.
type informationSchema struct{ sql.Database }

func (informationSchema) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	if lent := relation.ReaderOf(ctx).Lent(name); lent != nil {
		return lent, true, nil
	}
	if table := ownTables[strings.ToLower(name)]; table != nil {
		return table(strings.ToLower(name)), true, nil
	}
	found, ok, err := information_schema.NewInformationSchemaDatabase().GetTableInsensitive(ctx, name)
	switch t := found.(type) {
	case *information_schema.ColumnsTable:
		t.RowIter = columnLister(t.RowIter).withViews
	case *information_schema.InformationSchemaTable:
		switch t.TableName {
		case information_schema.ViewsTableName:
			t.Reader = listViews
		case information_schema.TablesTableName:
			t.Reader = tableLister{t.Reader, t.TableSchema}.withOwnCounters
		}
	}
	return found, ok, err
}

func (s informationSchema) GetTableNames(ctx *sql.Context) ([]string, error) {
	names, err := s.Database.GetTableNames(ctx)
	return slices.AppendSeq(names, maps.Keys(ownTables)), err
}

// The places of the names in a row of TABLES or COLUMNS.
const (
	schemaCell = 1
	tableCell  = 2
)

func definitionIn(ctx *sql.Context, row sql.Row) catalog.Definition {
	return relation.ReaderOf(ctx).Scope().Catalog().Relation(row[schemaCell].(string), row[tableCell].(string))
}

func collect(ctx *sql.Context, list func() (sql.RowIter, error)) ([]sql.Row, error) {
	rows, err := list()
	if err != nil {
		return nil, err
	}
	return sql.RowIterToRows(ctx, rows)
}

type tableLister struct {
	list   func(*sql.Context, sql.Catalog) (sql.RowIter, error)
	schema sql.Schema
}

// withOwnCounters keeps a table with no AUTO_INCREMENT from being listed with that of the table before it.
func (l tableLister) withOwnCounters(ctx *sql.Context, c sql.Catalog) (sql.RowIter, error) {
	rows, err := collect(ctx, func() (sql.RowIter, error) { return l.list(ctx, c) })
	for _, row := range rows {
		if _, mayCount := definitionIn(ctx, row).(*catalog.Table); !mayCount {
			row[l.schema.IndexOfColName("auto_increment")] = nil
		}
	}
	return sql.RowsToRowIter(rows...), err
}

// listViews needs only a privilege on each view. The library also wants those to create it, and its database to be the current one.
func listViews(ctx *sql.Context, c sql.Catalog) (sql.RowIter, error) {
	var rows []sql.Row
	for _, database := range c.AllDatabases(ctx) {
		for _, view := range lookup.Visible[*catalog.View](ctx, relation.ReaderOf(ctx).Scope(), database.Name()) {
			rows = append(rows, sql.Row{
				"def", view.Database, view.Name, view.Select, "NONE", "NO", "", "INVOKER",
				sql.Collation_Default.CharacterSet().Name(), sql.Collation_Default.Name(),
			})
		}
	}
	return sql.RowsToRowIter(rows...), nil
}

// columnLister lists the columns of a catalog's tables, given all of them in one schema.
type columnLister func(*sql.Context, sql.Catalog, sql.Schema) (sql.RowIter, error)

// withViews has the library list views as if they were tables, since it misses them as it does in VIEWS.
func (list columnLister) withViews(ctx *sql.Context, c sql.Catalog, columns sql.Schema) (sql.RowIter, error) {
	rows, err := collect(ctx, func() (sql.RowIter, error) { return list(ctx, c, columns) })
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row sql.Row) bool {
		_, isView := definitionIn(ctx, row).(*catalog.View)
		return isView
	})
	for _, database := range c.AllDatabases(ctx) {
		for _, view := range lookup.Visible[*catalog.View](ctx, relation.ReaderOf(ctx).Scope(), database.Name()) {
			schema := plain.PlannerOf(ctx).ViewColumns(ctx, view)
			more, err := collect(ctx, func() (sql.RowIter, error) { return list(ctx, loneView{c, view}, schema) })
			if err != nil {
				return nil, err
			}
			rows = append(rows, more...)
		}
	}
	return sql.RowsToRowIter(rows...), nil
}

// loneView is a catalog with one database, whose one table has a view's name.
type loneView struct {
	sql.Catalog
	view *catalog.View
}

func (l loneView) AllDatabases(*sql.Context) []sql.Database     { return []sql.Database{l} }
func (l loneView) Name() string                                 { return l.view.Database }
func (l loneView) GetTableNames(*sql.Context) ([]string, error) { return []string{l.view.Name}, nil }

func (l loneView) GetTableInsensitive(*sql.Context, string) (sql.Table, bool, error) {
	return relation.Empty(l.view.Object, nil), true, nil
}

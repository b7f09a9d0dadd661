package plain

import (
	"fmt"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// names is a session's selection.Catalog. The reader has the table functions.
type names struct {
	planner *Planner
	*relation.Reader
}

func (n names) Resolve(ctx *sql.Context, statement *sqlparser.Select) (sql.Node, error) {
	bound, _, err := n.planner.resolve(ctx, statement, "")
	return bound, err
}

func (n names) Find(ctx *sql.Context, database, name string, asOf *string) (selection.Table, *selection.View, error) {
	p := n.planner
	if !strings.EqualFold(database, sql.InformationSchemaDatabaseName) {
		if err := p.scope.Guard.Require(ctx, sql.PrivilegeType_Select, database, name); err != nil {
			return nil, nil, err
		}
	}
	if catalog.Find[*catalog.Database](p.scope.Catalog(), "", database) == nil {
		table, err := p.systemTable(ctx, database, name)
		return table, nil, err
	}
	table, stored, err := n.Reader.Find(ctx, database, name, asOf)
	if stored == nil || err != nil {
		return table, nil, err
	}
	view, err := p.parseView(ctx, stored)
	return nil, view, err
}

func (p *Planner) parseView(ctx *sql.Context, stored *catalog.View) (*selection.View, error) {
	text := sql.RemoveSpaceAndDelimiter(stored.Create, ';')
	parsed, err := grammar.Statement(text, grammar.Options{ParserOptions: sql.NewSqlModeFromString(stored.SQLMode).ParserOptions(), Stored: true})
	if err != nil {
		return nil, err
	}
	definition := parsed.(*sqlparser.DDL).ViewSpec
	view := &selection.View{Database: stored.Database, Name: stored.Name, Columns: definition.Columns, Select: definition.ViewExpr}
	return view, p.adapt(ctx, view.Select, text, stored.Database)
}

// ViewColumns returns none for a view that no longer works, or that the user cannot read.
func (p *Planner) ViewColumns(ctx *sql.Context, view *catalog.View) sql.Schema {
	rows, err := p.SelectText(ctx, "SELECT * FROM "+syntax.Backquote(view.Database)+"."+syntax.Backquote(view.Name))
	if err != nil {
		return nil
	}
	schema := rows.Schema()
	for _, c := range schema {
		*c = sql.Column{Name: c.Name, Type: c.Type, Nullable: c.Nullable, DatabaseSource: view.Database, Source: view.Name}
	}
	return schema
}

// systemTable is one of information_schema or mysql, whose rows go-mysql-server makes.
type systemTable struct {
	query   Query
	columns []selection.Column
	// rows are read once, when they are first needed.
	rows [][]column.Value
}

func (p *Planner) systemTable(ctx *sql.Context, database, name string) (*systemTable, error) {
	table := sqlparser.TableName{DbQualifier: sqlparser.NewTableIdent(database), Name: sqlparser.NewTableIdent(name)}
	bound, flags, err := p.resolve(ctx, &sqlparser.Select{SelectExprs: sqlparser.SelectExprs{&sqlparser.StarExpr{}}, From: from(table)}, "")
	if err != nil {
		return nil, err
	}
	t := &systemTable{query: Query{Bound: bound, planner: p, flags: flags}}
	for _, c := range bound.Schema(ctx) {
		held, err := sqltype.Of(c.Type)
		if err != nil {
			return nil, err
		}
		t.columns = append(t.columns, selection.Column{Column: catalog.Column{Name: c.Name, Type: held}, Database: database})
	}
	return t, nil
}

// unchecked marks a table on which the library is to ask for no privilege.
var unchecked = sqlparser.AuthInformation{AuthType: sqlparser.AuthType_IGNORE}

func from(table sqlparser.TableName) sqlparser.TableExprs {
	return sqlparser.TableExprs{&sqlparser.AliasedTableExpr{Expr: table, Auth: unchecked}}
}

func (t *systemTable) Columns() []selection.Column { return t.columns }
func (*systemTable) UniqueKeys() [][]int           { return nil }
func (*systemTable) Estimate() uint64              { return 1000 }
func (*systemTable) Cost(_, _ []int) uint64        { return math.MaxUint64 }
func (*systemTable) CanOrder([]int, bool) bool     { return false }
func (*systemTable) WillRead()                     {}

func (t *systemTable) Count(ctx *sql.Context) (int64, error) {
	err := t.read(ctx)
	return int64(len(t.rows)), err
}

func (t *systemTable) Scan(ctx *sql.Context, request selection.Request, emit func([]column.Value) error) error {
	err := t.read(ctx)
	values := make([]column.Value, len(request.Columns))
	for at := 0; at < len(t.rows) && err == nil; at++ {
		for i, wanted := range request.Columns {
			values[i] = t.rows[at][wanted]
		}
		err = emit(values)
	}
	return err
}

func (t *systemTable) read(ctx *sql.Context) error {
	if t.rows != nil {
		return nil
	}
	analyzed, err := t.query.Analyze(ctx)
	if err != nil {
		return err
	}
	boxed, err := t.query.planner.RowsOf(ctx, analyzed)
	if err != nil {
		return err
	}
	rows := make([][]column.Value, len(boxed))
	for at, row := range boxed {
		rows[at] = make([]column.Value, len(t.columns))
		for i, c := range t.columns {
			if rows[at][i], err = sqltype.CodecOf(c.Type).Unbox(row[i]); err != nil {
				return fmt.Errorf("column %s: %w", c.Name, err)
			}
		}
	}
	t.rows = rows
	return nil
}

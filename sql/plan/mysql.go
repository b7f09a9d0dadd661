package plan

import (
	"context"
	"fmt"
	"sync"

	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // defines the system variables that a session reads
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

var (
	timeType   = sqltype.MustParse("datetime(6)")
	bigintType = sqltype.MustParse("bigint")
	boolType   = sqltype.MustParse("tinyint(1)")
	doubleType = sqltype.MustParse("double")
	jsonType   = sqltype.MustParse("json")
	// nameType ignores case, as the names of streams do.
	nameType = sqltype.MustParse("varchar(64) collate utf8mb4_0900_as_ci")
)

const scratchDatabase, scratchTable = "scratch", "event"

// library is go-mysql-server's catalog of functions, with one database that stays empty.
var library = sync.OnceValue(func() *analyzer.Catalog {
	return analyzer.NewCatalog(memory.NewDBProvider(memory.NewDatabase(scratchDatabase)), sql.EngineOverrides{})
})

// mysql resolves MySQL's part of a statement, with no regard to any user's settings.
type mysql struct{ ctx *sql.Context }

func newMySQL() mysql {
	session := memory.NewSession(sql.NewBaseSession(), library().DbProvider)
	ctx := sql.NewContext(adapter.Timeless(context.Background()), sql.WithSession(session))
	ctx.SetCurrentDatabase(scratchDatabase)
	_ = ctx.SetSessionVariable(ctx, "time_zone", "+00:00") // a valid value of a known variable
	return mysql{ctx}
}

// bind resolves a statement without running it.
func (m mysql) bind(tables sql.Catalog, parsed sqlparser.Statement, text string) (node sql.Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	builder := planbuilder.New(m.ctx, tables, nil)
	builder.DisableAuth()
	node, _, err = builder.BindOnly(parsed, text, nil)
	return node, err
}

// statement resolves a statement's text.
func (m mysql) statement(text string) (sql.Node, error) {
	parsed, err := grammar.Statement(text, grammar.Options{})
	if err != nil {
		return nil, err
	}
	dialect.ResolveTimes(parsed)
	return m.bind(library(), parsed, text)
}

// scalar resolves an expression over a row of the given columns.
func (m mysql) scalar(e sqlparser.Expr, types map[string]column.Type) (sql.Expression, error) {
	var columns sql.Schema
	for name, t := range types {
		columns = append(columns, &sql.Column{Name: name, Source: scratchTable, Type: sqltype.SQL(t), Nullable: true})
	}
	node, err := m.bind(oneTable{library(), columnsOnly{columns: columns}}, &sqlparser.Select{
		SelectExprs: sqlparser.SelectExprs{&sqlparser.AliasedExpr{Expr: dialect.LowerExpr(e)}},
		From:        sqlparser.TableExprs{&sqlparser.AliasedTableExpr{Expr: sqlparser.TableName{Name: sqlparser.NewTableIdent(scratchTable)}}},
	}, "")
	if err != nil {
		return nil, err
	}
	return node.(sql.Projector).ProjectedExprs()[0], nil
}

// oneTable is the library with a table that goes by any name.
type oneTable struct {
	sql.Catalog
	table sql.Table
}

func (c oneTable) DatabaseTable(_ *sql.Context, db sql.Database, _ string) (sql.Table, sql.Database, error) {
	return c.table, db, nil
}

// columnsOnly is a table that is never read.
type columnsOnly struct {
	sql.Table
	columns sql.Schema
}

func (columnsOnly) Name() string                     { return scratchTable }
func (t columnsOnly) Schema(*sql.Context) sql.Schema { return t.columns }

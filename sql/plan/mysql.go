package plan

import (
	"context"
	"fmt"
	"regexp"
	"sync"

	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // defines the system variables that a session reads
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/sqltype"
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
	ctx := sql.NewContext(context.Background(), sql.WithSession(session))
	ctx.SetCurrentDatabase(scratchDatabase)
	_ = ctx.SetSessionVariable(ctx, "time_zone", "+00:00") // a valid value of a known variable
	return mysql{ctx}
}

// build runs work with a plan builder, which reports errors by panicking.
func (m mysql) build(tables sql.Catalog, work func(*planbuilder.Builder)) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	builder := planbuilder.New(m.ctx, tables, nil)
	builder.DisableAuth()
	work(builder)
	return nil
}

// statement resolves a statement without running it.
func (m mysql) statement(text string) (node sql.Node, err error) {
	parsed, err := sqlparser.Parse(text)
	if err != nil {
		return nil, withoutPosition(err)
	}
	if failure := m.build(library(), func(b *planbuilder.Builder) { node, _, err = b.BindOnly(parsed, text, nil) }); failure != nil {
		return nil, failure
	}
	return node, err
}

// scalar resolves an expression over a row of the given columns.
func (m mysql) scalar(e sqlparser.Expr, columns sql.Schema) (resolved sql.Expression, err error) {
	sqltype.KeepComparedDigits(e)
	from := &sqlparser.AliasedTableExpr{Expr: sqlparser.TableName{Name: sqlparser.NewTableIdent(scratchTable)}}
	err = m.build(oneTable{library(), columnsOnly{columns: columns}}, func(b *planbuilder.Builder) {
		resolved = b.BuildScalarWithTable(e, from)
	})
	if err == nil && resolved == nil {
		err = sql.ErrUnsupportedSyntax.New(sqlparser.String(e))
	}
	return resolved, err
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

var positionText = regexp.MustCompile(` at position \d+`)

// withoutPosition drops the parser's offset, which is into text that the user never saw.
func withoutPosition(err error) error {
	return fmt.Errorf("%s", positionText.ReplaceAllString(err.Error(), ""))
}

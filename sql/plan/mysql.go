package plan

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // defines the system variables that a session reads
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

var utc = time.UTC

func timeType() column.Type   { return sqltype.MustParse("datetime(6)") }
func bigintType() column.Type { return sqltype.MustParse("bigint") }

const scratchDatabase = "scratch"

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
func (m mysql) build(work func(*planbuilder.Builder)) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	builder := planbuilder.New(m.ctx, library(), nil)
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
	if failure := m.build(func(b *planbuilder.Builder) { node, _, err = b.BindOnly(parsed, text, nil) }); failure != nil {
		return nil, failure
	}
	return node, err
}

var positionText = regexp.MustCompile(` at position \d+`)

// withoutPosition drops the parser's offset, which is into text that the user never saw.
func withoutPosition(err error) error {
	return fmt.Errorf("%s", positionText.ReplaceAllString(err.Error(), ""))
}

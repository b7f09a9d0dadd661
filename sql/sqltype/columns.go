package sqltype

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/transform"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // Sessions need the system variables.

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// ColumnOf returns the definition of a column that CREATE TABLE's planner resolved, with its default.
func ColumnOf(c *sql.Column) (catalog.Column, error) {
	t, err := Of(c.Type)
	if err != nil {
		return catalog.Column{}, fmt.Errorf("column `%s`: %w", c.Name, err)
	}
	result := catalog.Column{Name: c.Name, Type: t, NotNull: !c.Nullable, Comment: c.Comment}
	if c.Default == nil || c.Default.Expr == nil {
		return result, nil
	}
	if unresolved, ok := c.Default.Expr.(*sql.UnresolvedColumnDefault); ok {
		result.Default = unresolved.ExprString
	} else if result.Default = c.Default.String(); result.Default == "NULL" && c.Nullable {
		result.Default = ""
		return result, nil
	}
	if _, err := NewInput(&result, time.UTC).Default(); err != nil {
		return catalog.Column{}, fmt.Errorf("invalid default value for %w", err)
	}
	return result, nil
}

// SQLColumn returns go-mysql-server's form of a column of the given table.
func SQLColumn(c *catalog.Column, database, table string) *sql.Column {
	result := &sql.Column{
		Name: c.Name, Type: SQL(c.Type), Nullable: !c.NotNull, Comment: c.Comment, Source: table, DatabaseSource: database,
	}
	if c.Default != "" {
		result.Default = sql.NewUnresolvedColumnDefaultValue(c.Default)
	}
	if c.Computed != "" {
		result.Extra = "STORED GENERATED"
	}
	return result
}

// Default returns the value of a row that leaves the column out.
func (in *Input) Default() (column.Value, error) {
	switch {
	case in.column.Default == "" && in.column.NotNull:
		return in.refuse(codeNoDefault, "it has no default, so it needs a value")
	case in.column.Default == "":
		return column.Value{}, nil
	case in.defaultValue == nil:
		in.defaultValue = in.compileDefault()
	}
	return in.defaultValue()
}

// compileDefault prepares the default, which is evaluated in UTC whoever writes.
func (in *Input) compileDefault() func() (column.Value, error) {
	ctx := NewUTCContext()
	inUTC := NewInput(in.column, time.UTC)
	e, err := resolveScalar(ctx, in.column.Default)
	if err != nil {
		return func() (column.Value, error) {
			return in.refuse(codeNoDefault, "the default %s cannot be used: %v", in.column.Default, err)
		}
	}
	evaluate := func() (column.Value, error) {
		ctx.SetQueryTime(time.Now())
		boxed, err := e.Eval(ctx, nil)
		if err != nil {
			return in.refuse(codeNoDefault, "the default %s failed: %v", in.column.Default, err)
		}
		return inUTC.Boxed(boxed)
	}
	if _, constant := e.(*expression.Literal); constant {
		return sync.OnceValues(evaluate)
	}
	return evaluate
}

// pureFunctions holds the built-in functions, but for those that reach outside the server or wait.
var pureFunctions = sync.OnceValue(func() sql.MapCatalog {
	funcs := map[string]sql.Function{}
	for _, f := range function.BuiltIns {
		funcs[strings.ToLower(f.FunctionName())] = f
	}
	delete(funcs, "load_file")
	delete(funcs, "sleep")
	return sql.MapCatalog{Funcs: funcs}
})

// resolveScalar resolves an expression that names no column.
func resolveScalar(ctx *sql.Context, text string) (sql.Expression, error) {
	node, _, _, _, err := planbuilder.New(ctx, pureFunctions(), nil).Parse("SELECT "+text, nil, false)
	if err != nil {
		return nil, err
	}
	projection, ok := node.(sql.Projector)
	if !ok || len(projection.ProjectedExprs()) != 1 {
		return nil, errors.New("it is not one expression")
	}
	e, _, err := transform.Expr(ctx, projection.ProjectedExprs()[0],
		func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			if alias, ok := e.(*expression.Alias); ok {
				return alias.Child, transform.NewTree, nil
			}
			return e, transform.SameTree, nil
		})
	return e, err
}

// NewUTCContext returns a context for evaluating expressions apart from any user's settings.
func NewUTCContext() *sql.Context {
	ctx := sql.NewEmptyContext()
	_ = ctx.SetSessionVariable(ctx, "time_zone", "+00:00") // The variable exists and the value is valid.
	return ctx
}

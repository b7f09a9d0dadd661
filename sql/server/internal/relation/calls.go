package relation

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/syntax"
)

// tableFunction makes a table from constant arguments, and checks the privileges for it.
type tableFunction struct {
	usage       string
	least, most int
	// open gets most arguments, with nil for those that are NULL or left out.
	open func(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error)
}

func findTableFunction(name string) (tableFunction, bool) {
	switch name {
	case "backtest":
		return tableFunction{usage: "backtest('name or query' [, from, to])", least: 1, most: 3, open: openBacktest}, true
	case "attempts":
		return tableFunction{usage: "attempts('name or query' [, from, to])", least: 1, most: 3, open: openAttempts}, true
	case "evaluate":
		return tableFunction{usage: "evaluate('name or query' [, at])", least: 1, most: 2, open: openEvaluate}, true
	case "timeline":
		return tableFunction{usage: "timeline('name or query', _seq [, from, to])", least: 2, most: 4, open: openTimeline}, true
	case DeliveryFunction:
		return tableFunction{usage: DeliveryFunction + "()", open: openDelivery}, true
	}
	return tableFunction{}, false
}

// Call is selection.Catalog's.
func (rd *Reader) Call(ctx *sql.Context, database, name string, given []*string) (selection.Table, error) {
	f, found := findTableFunction(strings.ToLower(name))
	switch {
	case !found:
		return nil, sql.ErrTableFunctionNotFound.New(name)
	case len(given) < f.least || len(given) > f.most:
		return nil, failure.New(failure.WrongArgumentList, "wrong number of arguments; write %s", f.usage)
	}
	arguments := make([]*syntax.Literal, f.most)
	key := database + "." + f.usage
	for i, text := range given {
		if text == nil && i < f.least {
			return nil, failure.New(mysql.ERWrongArguments, "argument %d of %s is NULL", i+1, f.usage)
		} else if text != nil && len(*text) > longestArgument {
			return nil, failure.New(mysql.ERWrongArguments, "argument %d of %s has more than %d MiB", i+1, f.usage, longestArgument>>20)
		} else if text != nil {
			arguments[i] = &syntax.Literal{Value: *text}
			key += fmt.Sprintf(" %d=%q", i, *text)
		}
	}
	t, err := rd.sharedTable(key, func() (*table, error) { return f.open(ctx, database, arguments) })
	if err != nil {
		return nil, err
	}
	return t, nil
}

const longestArgument = 16 << 20

func openBacktest(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error) {
	target, err := syntax.ParseTarget(arguments[0].Value)
	if err != nil {
		return nil, err
	}
	return ReaderOf(ctx).backtest(ctx, database, target, arguments[1], arguments[2])
}

func openAttempts(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error) {
	target, err := syntax.ParseTarget(arguments[0].Value)
	if err != nil {
		return nil, err
	}
	return ReaderOf(ctx).attempts(ctx, database, target, arguments[1], arguments[2])
}

func openEvaluate(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error) {
	target, err := syntax.ParseTarget(arguments[0].Value)
	if err != nil {
		return nil, err
	}
	return ReaderOf(ctx).evaluate(ctx, database, target, arguments[1])
}

func openTimeline(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error) {
	target, err := syntax.ParseTarget(arguments[0].Value)
	if err != nil {
		return nil, err
	}
	seq, err := strconv.ParseUint(arguments[1].Value, 10, 63)
	if err != nil {
		return nil, failure.New(mysql.ERWrongArguments, "the second argument of timeline() is an event's _seq, not %s", arguments[1])
	}
	return ReaderOf(ctx).timeline(ctx, database, target, seq, arguments[2], arguments[3])
}

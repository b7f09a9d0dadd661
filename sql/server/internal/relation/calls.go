package relation

import (
	"cmp"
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
	open        opener
}

// opener gets a function's most arguments, with nil for those that are NULL or left out.
type opener func(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error)

func findTableFunction(name string) (tableFunction, bool) {
	switch name {
	case "backtest":
		return tableFunction{usage: "backtest('name or query' [, from, to])", least: 1, most: 3, open: aboutTarget((*Reader).openBacktest)}, true
	case "attempts":
		return tableFunction{usage: "attempts('name or query' [, from, to])", least: 1, most: 3, open: aboutTarget((*Reader).openAttempts)}, true
	case "evaluate":
		return tableFunction{usage: "evaluate('name or query' [, at])", least: 1, most: 2, open: aboutTarget((*Reader).openEvaluate)}, true
	case "timeline":
		return tableFunction{usage: "timeline('name or query', _seq [, from, to [, version]])", least: 2, most: 5, open: aboutTarget((*Reader).openTimeline)}, true
	case "match_timeline":
		return tableFunction{usage: "match_timeline('name', match_id)", least: 2, most: 2, open: aboutTarget((*Reader).openMatchTimeline)}, true
	case "pending":
		return tableFunction{usage: "pending('name or query')", least: 1, most: 1, open: aboutTarget((*Reader).openPending)}, true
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

// aboutTarget makes the open of a function whose first argument is a pattern's name or a query.
func aboutTarget(open func(rd *Reader, ctx *sql.Context, database string, target syntax.Target, rest []*syntax.Literal) (*table, error)) opener {
	return func(ctx *sql.Context, database string, arguments []*syntax.Literal) (*table, error) {
		target, err := syntax.ParseTarget(arguments[0].Value)
		if err != nil {
			return nil, err
		}
		return open(ReaderOf(ctx), ctx, database, target, arguments[1:])
	}
}

func (rd *Reader) openBacktest(ctx *sql.Context, database string, target syntax.Target, rest []*syntax.Literal) (*table, error) {
	return rd.backtest(ctx, database, target, rest[0], rest[1])
}

func (rd *Reader) openAttempts(ctx *sql.Context, database string, target syntax.Target, rest []*syntax.Literal) (*table, error) {
	return rd.attempts(ctx, database, target, rest[0], rest[1])
}

func (rd *Reader) openEvaluate(ctx *sql.Context, database string, target syntax.Target, rest []*syntax.Literal) (*table, error) {
	return rd.evaluate(ctx, database, target, rest[0])
}

func (rd *Reader) openPending(ctx *sql.Context, database string, target syntax.Target, _ []*syntax.Literal) (*table, error) {
	return rd.pending(ctx, database, target)
}

func (rd *Reader) openTimeline(ctx *sql.Context, database string, target syntax.Target, rest []*syntax.Literal) (*table, error) {
	seq, errSeq := wholeNumber(rest[0], "the second argument of timeline() is an event's _seq")
	version, errVersion := wholeNumber(rest[3], "the fifth argument of timeline() is a match_version")
	if err := cmp.Or(errSeq, errVersion); err != nil {
		return nil, err
	}
	return rd.timeline(ctx, database, target, seq, rest[1], rest[2], int64(version))
}

func (rd *Reader) openMatchTimeline(ctx *sql.Context, database string, target syntax.Target, rest []*syntax.Literal) (*table, error) {
	id, err := wholeNumber(rest[0], "the second argument of match_timeline() is a match_id")
	if err != nil {
		return nil, err
	}
	return rd.matchTimeline(ctx, database, target, id)
}

// wholeNumber is 0 for an argument that is left out.
func wholeNumber(argument *syntax.Literal, meaning string) (uint64, error) {
	if argument == nil {
		return 0, nil
	}
	number, err := strconv.ParseUint(argument.Value, 10, 63)
	if err != nil {
		return 0, failure.New(mysql.ERWrongArguments, "%s, not %s", meaning, argument)
	}
	return number, nil
}

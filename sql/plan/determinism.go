package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"

	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/syntax"
)

// The functions whose value depends on more than their arguments.
var (
	clockFunctions = []string{
		"CURDATE", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURTIME", "LOCALTIME", "LOCALTIMESTAMP", "NOW",
		"SYSDATE", "UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP",
	}
	volatileFunctions = []string{
		"BENCHMARK", "CONNECTION_ID", "CURRENT_USER", "DATABASE", "DEFAULT", "FOUND_ROWS", "GET_LOCK", "ICU_VERSION",
		"IS_FREE_LOCK", "IS_USED_LOCK", "LAST_INSERT_ID", "LAST_INSERT_UUID", "LOAD_FILE", "MATCH", "RAND", "RANDOM_BYTES",
		"RELEASE_ALL_LOCKS", "RELEASE_LOCK", "ROW_COUNT", "SCHEMA", "SESSION_USER", "SLEEP", "SYSTEM_USER", "USER", "UUID",
		"UUID_SHORT", "VALIDATE_PASSWORD_STRENGTH", "VALUES", "VERSION",
	}
	// niladicFunctions need no parentheses.
	niladicFunctions = []string{
		"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "LOCALTIME", "LOCALTIMESTAMP",
		"UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP",
	}
)

const notDeterministic = "%s is not deterministic, so a live pattern could not equal its backtest"

// checkDeterministic refuses, by its tokens, an expression that reads more than its events.
// The arguments of aggregates, navigations and temporal functions are checked when they are resolved.
func checkDeterministic(e syntax.Expr) (err error) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case *syntax.Aggregate, *syntax.Temporal, *syntax.Navigation, *syntax.Subquery:
			return false
		case syntax.Token:
			if err == nil {
				err = checkToken(e)
			}
		case *syntax.Fragment:
			for i := 1; i < len(e.Parts) && err == nil; i++ {
				name, isToken := e.Parts[i-1].(syntax.Token)
				if arguments, isParen := e.Parts[i].(*syntax.Paren); isToken && isParen && name.IsName() {
					err = checkCall(name, arguments)
				}
			}
			if first, ok := e.Parts[0].(syntax.Token); ok && (first.Is("SELECT") || first.Is("WITH")) {
				err = checkToken(first)
			}
		}
		return err == nil
	})
	return err
}

func checkToken(t syntax.Token) error {
	switch {
	case t.Kind == syntax.UserVariable:
		return t.Errorf(notDeterministic, "the variable "+t.Text).Hintf("write its value, or pass it as a ? parameter")
	case t.Is("SELECT") || t.Is("WITH"):
		return t.Errorf("a subquery cannot stand here, where only the event itself can be read").Hintf("a query's WHERE, WHEN and RETURN can have one")
	case t.Is("OVER"):
		return t.Errorf("a window function cannot stand in a query").Hintf("use a rolling function such as AVG_DURING(x, 5 MINUTES)")
	case slices.ContainsFunc(niladicFunctions, t.Is):
		return checkCall(t, &syntax.Paren{})
	}
	return nil
}

func checkCall(t syntax.Token, arguments *syntax.Paren) error {
	name := strings.ToUpper(t.Value())
	switch {
	case slices.Contains(clockFunctions, name), name == "UNIX_TIMESTAMP" && len(arguments.Items) == 0:
		return t.Errorf(notDeterministic, name+"()").Hintf("use an event's _time")
	case slices.Contains(volatileFunctions, name):
		return t.Errorf(notDeterministic, name+"()")
	}
	if isAggregate, _ := planbuilder.IsAggregateFunc(nil, strings.ToLower(name)); isAggregate {
		return t.Errorf("%s is no aggregate of a run", name).Hintf(aggregate.RunHint)
	}
	return nil
}

// FunctionNames lists the functions that SQL can call, for suggestions.
func FunctionNames() []string { return dialect.FunctionNames() }

// checkResolved refuses what go-mysql-server's builder leaves to its analyzer, and anything
// volatile that the tokens did not show.
func (m mysql) checkResolved(root sql.Expression) error {
	var err error
	sql.Inspect(m.ctx, root, func(_ *sql.Context, e sql.Expression) bool {
		if e != nil && err == nil {
			err = checkNode(e)
		}
		return err == nil
	})
	return err
}

func checkNode(e sql.Expression) error {
	if call, ok := e.(*adapter.Call); ok && !call.Volatile() {
		return nil
	}
	if volatile, ok := e.(sql.NonDeterministicExpression); ok && volatile.IsNonDeterministic() {
		return fmt.Errorf(notDeterministic, e)
	}
	switch e.(type) {
	case *expression.BindVar:
		return errors.New("a parameter is written ?")
	case *expression.SystemVar, *expression.UserVar:
		return fmt.Errorf(notDeterministic, e)
	case *expression.Star, *expression.Wrapper, *expression.DefaultColumn, sql.Aggregation, sql.WindowAggregation:
		return fmt.Errorf("%s cannot stand in a query", e)
	case expression.Tuple:
		return sql.ErrInvalidOperandColumns.New(1, len(e.Children()))
	}
	return nil
}

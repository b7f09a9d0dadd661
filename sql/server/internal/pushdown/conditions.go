package pushdown

import (
	"math"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// Condition is true of every row that a filter keeps.
type Condition struct {
	// Column is in lower case.
	Column string
	// Texts, if not nil, are the strings to one of which a text column is equal.
	Texts []string
	// Otherwise Low and High bound an integer column, or a time in microseconds since 1970.
	Low, High int64
}

// Bounds returns the tightest bounds, within the given ones, that the conditions put on a column.
func Bounds(conditions []Condition, column string, low, high int64) (int64, int64) {
	for _, c := range conditions {
		if c.Texts == nil && strings.EqualFold(c.Column, column) {
			low, high = max(low, c.Low), min(high, c.High)
		}
	}
	return low, high
}

func pushFilter(ctx *sql.Context, filter *plan.Filter) sql.Node {
	s := findScan(filter, func(n sql.Node) bool { _, ok := n.(*plan.Filter); return ok })
	if s == nil {
		return nil
	}
	var conditions []Condition
	for _, conjunct := range expression.SplitConjunction(ctx, filter.Expression) {
		if c, ok := s.condition(ctx, conjunct); ok {
			conditions = append(conditions, c)
		}
	}
	if len(conditions) == 0 {
		return nil
	}
	return s.with(ctx, s.table.Narrowed(conditions))
}

// condition takes a comparison of a column with constants. simplifyFilters has turned BETWEEN into two.
func (s *scan) condition(ctx *sql.Context, e sql.Expression) (Condition, bool) {
	var atMost, atLeast bool
	switch e.(type) {
	case *expression.Equals, *expression.InTuple, *expression.HashInTuple:
		atMost, atLeast = true, true
	case *expression.LessThan, *expression.LessThanOrEqual:
		atMost = true
	case *expression.GreaterThan, *expression.GreaterThanOrEqual:
		atLeast = true
	default:
		return Condition{}, false
	}
	subject, operand := e.(expression.Comparer).Left(), e.(expression.Comparer).Right()
	if s.column(ctx, subject) == nil {
		subject, operand, atMost, atLeast = operand, subject, atLeast, atMost
	}
	c := s.column(ctx, subject)
	if c == nil {
		return Condition{}, false
	}
	operands := []sql.Expression{operand}
	if list, ok := operand.(expression.Tuple); ok {
		operands = list
	}
	if types.IsTextOnly(c.Type) {
		texts, ok := textLiterals(operands)
		return Condition{Column: strings.ToLower(c.Name), Texts: texts}, ok && atMost && atLeast
	}
	low, high, ok := span(ctx, c.Type, operands)
	if !atLeast {
		low = math.MinInt64
	}
	if !atMost {
		high = math.MaxInt64
	}
	return Condition{Column: strings.ToLower(c.Name), Low: low, High: high}, ok
}

// textLiterals accepts only literals, since other expressions can bring a collation of their own.
func textLiterals(operands []sql.Expression) ([]string, bool) {
	texts := make([]string, len(operands))
	for i, operand := range operands {
		constant, ok := operand.(*expression.Literal)
		if !ok {
			return nil, false
		}
		if texts[i], ok = constant.Value().(string); !ok {
			return nil, false
		}
	}
	return texts, true
}

// span returns bounds that hold every value of a type that compares equal to an operand.
func span(ctx *sql.Context, t sql.Type, operands []sql.Expression) (low, high int64, ok bool) {
	low, high = math.MaxInt64, math.MinInt64
	for _, operand := range operands {
		if !IsConstant(ctx, operand) {
			return 0, 0, false
		}
		value, err := operand.Eval(ctx, nil)
		if err != nil {
			return 0, 0, false
		}
		var at, slack int64
		switch {
		case types.IsInteger(t) && types.IsInteger(operand.Type(ctx)):
			at, ok = integer(ctx, value)
		case types.IsTime(t):
			at, ok = instant(ctx, value)
			slack = timeSlack(t)
		default:
			ok = false
		}
		if !ok {
			return 0, 0, false
		}
		low, high = min(low, at-slack), max(high, at+slack)
	}
	return low, high, true
}

// integer leaves out numbers that the library may compare as floats, and round.
func integer(ctx *sql.Context, value any) (int64, bool) {
	converted, fit, err := types.Int64.Convert(ctx, value)
	n, ok := converted.(int64)
	return n, ok && err == nil && fit == sql.InRange && n > -1<<53 && n < 1<<53
}

func instant(ctx *sql.Context, value any) (int64, bool) {
	switch value.(type) {
	case string, time.Time:
		converted, _, err := types.DatetimeMaxPrecision.Convert(ctx, value)
		at, ok := converted.(time.Time)
		return at.UnixMicro(), ok && err == nil
	}
	return 0, false
}

// timeSlack allows for an operand that is rounded to the column's precision, and for the session's time zone.
func timeSlack(t sql.Type) int64 {
	if t.Type() == sqltypes.Datetime {
		return time.Second.Microseconds()
	}
	return (24 * time.Hour).Microseconds()
}

// IsConstant reports whether an expression has one value for the whole statement.
func IsConstant(ctx *sql.Context, e sql.Expression) bool {
	return !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		switch e := e.(type) {
		case *function.Now, function.CurrDate:
			return false // fixed for the statement
		case *expression.GetField, *plan.Subquery, *function.Sleep:
			return true
		case sql.NonDeterministicExpression:
			return e.IsNonDeterministic()
		}
		return false
	})
}

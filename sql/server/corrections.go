package server

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/sql/server/internal/pushdown"
)

// correctExpressions replaces the expressions for which go-mysql-server's answer is not MySQL's.
func correctExpressions(ctx *sql.Context, bound sql.Node) (sql.Node, error) {
	bound, _, err := pushdown.Everywhere(ctx, bound, func(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return transform.OneNodeExprsWithNode(ctx, n, correctExpression)
	})
	return bound, err
}

func correctExpression(ctx *sql.Context, _ sql.Node, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e := e.(type) {
	case *expression.Arithmetic:
		return keepFraction(ctx, e)
	case *expression.InTuple:
		if list, ok := e.Right().(expression.Tuple); ok && len(list) > 0 && hasOwnCollation(e.Left().Type(ctx)) {
			return equalsAny(e.Left(), list), transform.NewTree, nil
		}
	case *expression.Equals, *expression.NullSafeEquals, *expression.Between,
		*expression.LessThan, *expression.LessThanOrEqual, *expression.GreaterThan, *expression.GreaterThanOrEqual:
		return compareAllDigits(ctx, e)
	}
	return e, transform.SameTree, nil
}

func hasOwnCollation(t sql.Type) bool {
	text, ok := t.(sql.StringType)
	return ok && types.IsTextOnly(t) && text.Collation() != sql.Collation_Default
}

// equalsAny is IN for text, whose collation the library's own IN ignores. Halving keeps a long list shallow.
func equalsAny(subject sql.Expression, list []sql.Expression) sql.Expression {
	if len(list) == 1 {
		return expression.NewEquals(subject, list[0])
	}
	return expression.NewOr(equalsAny(subject, list[:len(list)/2]), equalsAny(subject, list[len(list)/2:]))
}

// compareAllDigits keeps what is compared with a DECIMAL column from being rounded to
// that column's scale, which would make 10.01 > 10.005 false.
func compareAllDigits(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	operands, same := e.Children(), transform.SameTree
	for i, operand := range e.Children() {
		own, isDecimal := operand.Type(ctx).(sql.DecimalType)
		for _, other := range e.Children() {
			if t := other.Type(ctx); isDecimal && !types.IsInteger(t) && !t.Equals(own) {
				operands[i], same = allDigits{operand}, transform.NewTree
			}
		}
	}
	if same {
		return e, same, nil
	}
	e, err := e.WithChildren(ctx, operands...)
	return e, same, err
}

// allDigits is a DECIMAL expression with a type that rounds nothing.
type allDigits struct{ sql.Expression }

func (allDigits) Type(*sql.Context) sql.Type   { return types.InternalDecimalType }
func (a allDigits) Children() []sql.Expression { return []sql.Expression{a.Expression} }

func (allDigits) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return allDigits{children[0]}, nil
}

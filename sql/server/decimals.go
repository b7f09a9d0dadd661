package server

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/sql/server/internal/pushdown"
)

// compareAllDigits keeps go-mysql-server from rounding what is compared with a DECIMAL
// column to that column's scale, which would make 10.01 > 10.005 false, and from
// dropping the fraction of a second when it adds an interval.
func compareAllDigits(ctx *sql.Context, bound sql.Node) (sql.Node, error) {
	bound, _, err := pushdown.Everywhere(ctx, bound, func(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return transform.OneNodeExprsWithNode(ctx, n, widenCompared)
	})
	return bound, err
}

func widenCompared(ctx *sql.Context, _ sql.Node, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e.(type) {
	case *expression.Arithmetic:
		return keepFraction(ctx, e)
	case *expression.Equals, *expression.NullSafeEquals, *expression.Between,
		*expression.LessThan, *expression.LessThanOrEqual, *expression.GreaterThan, *expression.GreaterThanOrEqual:
	default:
		return e, transform.SameTree, nil
	}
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

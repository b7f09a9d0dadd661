package dialect

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// keepFraction turns a time plus or minus an interval into DATE_ADD or DATE_SUB where the
// result has a fraction of a second, which go-mysql-server's operators would drop.
func keepFraction(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	sum, ok := e.(*expression.Arithmetic)
	if !ok {
		return e, transform.SameTree, nil
	}
	operands := sum.Children()
	if _, intervalFirst := operands[0].(*expression.Interval); intervalFirst {
		slices.Reverse(operands)
	}
	interval, ok := operands[1].(*expression.Interval)
	if !ok {
		return e, transform.SameTree, nil
	}
	if t, isTime := operands[0].Type(ctx).(sql.DatetimeType); !isTime || t.Precision() == 0 && interval.Unit != "MICROSECOND" {
		return e, transform.SameTree, nil
	}
	shift := function.NewDateAdd
	if sum.Op == "-" {
		shift = function.NewDateSub
	}
	e, err := shift(ctx, operands...)
	return e, transform.NewTree, err
}

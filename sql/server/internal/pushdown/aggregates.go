package pushdown

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// pushAggregate takes a lone aggregate with no groups. It returns nil if that needs every row.
func pushAggregate(ctx *sql.Context, group *plan.GroupBy) sql.Node {
	switch aggregate := group.SelectDeps[0].(type) {
	case *aggregation.Count:
		return pushCount(ctx, group.Child, aggregate)
	case *aggregation.Min:
		return pushFirst(ctx, group, sql.SortCondition{Expr: aggregate.Child, Order: sql.Ascending})
	case *aggregation.Max:
		return pushFirst(ctx, group, sql.SortCondition{Expr: aggregate.Child, Order: sql.Descending})
	}
	return nil
}

// pushFirst leaves an aggregate only the first row in an order. Tables sort only by columns that have no NULLs.
func pushFirst(ctx *sql.Context, group *plan.GroupBy, order sql.SortCondition) sql.Node {
	ordered := pushOrder(ctx, group.Child, sql.SortConditions{order})
	if ordered == nil {
		return nil
	}
	return plan.NewGroupBy(group.SelectDeps, nil, plan.NewLimit(expression.NewLiteral(int64(1), types.Int64), ordered))
}

// pushCount replaces COUNT(*) of all of a table's rows.
func pushCount(ctx *sql.Context, input sql.Node, count *aggregation.Count) sql.Node {
	if constant, ok := count.Child.(*expression.Literal); !ok || constant.Value() == nil {
		return nil
	}
	s := findScan(input, func(n sql.Node) bool {
		switch n.(type) {
		case *plan.SubqueryAlias, *plan.Project:
			return true
		}
		return false
	})
	if s == nil {
		return nil
	}
	return plan.NewProject(ctx, []sql.Expression{rowCount{s.table, count.String()}}, plan.NewResolvedDualTable())
}

// rowCount is the number of a table's rows, as an expression.
type rowCount struct {
	table Table
	name  string
}

func (c rowCount) Eval(ctx *sql.Context, _ sql.Row) (any, error) { return c.table.Count(ctx) }
func (c rowCount) String() string                                { return c.name }
func (rowCount) Resolved() bool                                  { return true }
func (rowCount) Type(*sql.Context) sql.Type                      { return types.Int64 }
func (rowCount) IsNullable(*sql.Context) bool                    { return false }
func (rowCount) Children() []sql.Expression                      { return nil }

func (c rowCount) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return c, nil
}

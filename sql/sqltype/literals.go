package sqltype

import ast "github.com/dolthub/vitess/go/vt/sqlparser"

// KeepComparedDigits prepares a statement for go-mysql-server's planner, which
// rounds a literal to the type of the DECIMAL column that it is compared with,
// so that price > 10.005 would mean price > 10.01. It leaves a sum alone.
func KeepComparedDigits(statement ast.SQLNode) {
	guard := func(operand ast.Expr) ast.Expr {
		bare := operand
		for paren, ok := bare.(*ast.ParenExpr); ok; paren, ok = bare.(*ast.ParenExpr) {
			bare = paren.Expr
		}
		if literal, ok := bare.(*ast.SQLVal); ok && literal.Type == ast.FloatVal {
			return &ast.BinaryExpr{Left: literal, Operator: ast.PlusStr, Right: ast.NewIntVal([]byte("0"))}
		}
		return operand
	}
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // The visitor never fails.
		if comparison, ok := node.(*ast.ComparisonExpr); ok && comparison != nil && comparison.Operator != ast.LikeStr {
			comparison.Left, comparison.Right = guard(comparison.Left), guard(comparison.Right)
		}
		return true, nil
	}, statement)
}

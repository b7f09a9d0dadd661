package compile

import (
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// function compiles a call, or anything else that is no operator.
func (c *compiler) function(e sql.Expression) *node {
	switch e := e.(type) {
	case *function.DateAdd:
		return c.shift(e, e.Date, e.Interval, false)
	case *function.DateSub:
		return c.shift(e, e.Date, e.Interval, true)
	}
	call, ok := e.(sql.FunctionExpression)
	if !ok || slices.ContainsFunc(e.Children(), isSyntax) {
		return c.fallback(e)
	}
	name, operands := strings.ToLower(call.FunctionName()), c.compileAll(e.Children())
	if n := c.builtIn(e, name, operands); n != nil {
		return n
	}
	for i, operand := range operands {
		// Many of go-mysql-server's functions would take a member's number for its name.
		if (operand.class == sqltype.Enum || operand.class == sqltype.Set) && !types.IsFloat(e.Type(c.ctx)) {
			operands[i] = operand.asText()
		}
	}
	return c.evaluateOn(e, operands...)
}

// builtIn returns nil for a function that has no closure of its own.
func (c *compiler) builtIn(e sql.Expression, name string, operands []*node) *node {
	switch name {
	case "if":
		return choose(operands[:1], operands[1:])
	case "ifnull", "coalesce":
		return coalesce(operands)
	case "nullif":
		return once(operands[0], func(subject *node) *node {
			null := subject.folded(column.Value{})
			return choose([]*node{c.compare(subject, equal, operands[1])}, []*node{null, subject})
		})
	case "isnull":
		return isNull(operands[0])
	case "abs":
		return c.absolute(e, operands[0])
	case "round":
		return c.round(e, operands, apd.RoundHalfUp, math.RoundToEven)
	case "truncate":
		return c.round(e, operands, apd.RoundDown, math.Trunc)
	case "floor":
		return c.round(e, operands, apd.RoundFloor, math.Floor)
	case "ceil":
		return c.round(e, operands, apd.RoundCeiling, math.Ceil)
	case "greatest":
		return extreme(operands, greater)
	case "least":
		return extreme(operands, less)
	case "timestampdiff":
		return c.timeBetween(e, operands)
	case "concat":
		return concat(operands)
	}
	switch {
	case len(operands) != 1:
		return nil
	case operands[0].class.IsTime():
		return ofTime(name, operands[0])
	case operands[0].class == sqltype.Text:
		return ofText(name, operands[0])
	}
	return nil
}

// extreme compiles GREATEST and LEAST.
func extreme(operands []*node, wanted relation) *node {
	n, evals := unite(operands)
	compare := sqltype.Comparer(n.typ)
	if n.loose {
		compare = functions.CompareDecimal
	}
	n.eval = func(f *functions.Frame) (best column.Value) {
		for i, eval := range evals {
			v := eval(f)
			if v.IsNull() {
				return v
			}
			if i == 0 || wanted.admits(compare(v, best)) {
				best = v
			}
		}
		return best
	}
	return n
}

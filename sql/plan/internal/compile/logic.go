package compile

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// tested returns the condition that is TRUE or FALSE by two cheap tests, and NULL by neither.
func tested(holds, fails functions.Predicate) *node {
	n := newNode(booleanType, func(f *functions.Frame) column.Value {
		if holds(f) {
			return column.IntValue(1)
		} else if fails(f) {
			return column.IntValue(0)
		}
		return column.Value{}
	})
	n.holds, n.fails = holds, fails
	return n
}

// decided returns the condition that is never NULL.
func decided(holds functions.Predicate) *node {
	n := newNode(booleanType, func(f *functions.Frame) column.Value { return column.BoolValue(holds(f)) })
	n.holds, n.fails = holds, func(f *functions.Frame) bool { return !holds(f) }
	return n
}

// truth returns the node as 1, 0 or NULL.
func (n *node) truth() *node {
	switch {
	case n.holds != nil:
		return n
	case n.class.IsTime():
		return unary(booleanType, n, func(column.Value) (column.Value, error) { return column.IntValue(1), nil })
	case n.typ.Kind.HasText() && n.class != sqltype.Decimal:
		n = n.as(doubleType)
	}
	return compareNodes(n, less|greater, constant(n.zeroType(), column.Value{Kind: n.zeroType().Kind}))
}

func (n *node) zeroType() column.Type {
	if n.class == sqltype.Timespan {
		return n.typ
	}
	return bigintType
}

// condition returns the node as a condition, with its tests.
func (n *node) condition() *node {
	result := *n.truth()
	if eval := result.eval; result.holds == nil {
		result.holds = func(f *functions.Frame) bool { return eval(f).Bits != 0 }
		result.fails = func(f *functions.Frame) bool {
			v := eval(f)
			return v.Bits == 0 && !v.IsNull()
		}
	}
	return &result
}

func not(operand *node) *node {
	operand = operand.condition()
	n := unary(booleanType, operand, func(v column.Value) (column.Value, error) { return column.BoolValue(v.Bits == 0), nil })
	n.holds, n.fails = operand.fails, operand.holds
	n.whenTrue, n.whenFalse = operand.whenFalse, operand.whenTrue
	return n
}

func and(operands ...*node) *node {
	negated := make([]*node, len(operands))
	for i, operand := range operands {
		negated[i] = not(operand)
	}
	either := or(negated...)
	return not(either)
}

func or(operands ...*node) *node {
	var (
		evals           []functions.Expr
		holding, failed []functions.Predicate
		filters         []column.Filter
	)
	n := newNode(booleanType, func(f *functions.Frame) column.Value {
		result := column.IntValue(0)
		for _, eval := range evals {
			if v := eval(f); v.Bits != 0 {
				return v
			} else if v.IsNull() {
				result = v
			}
		}
		return result
	})
	for _, operand := range operands {
		operand = operand.condition()
		evals, holding, failed = append(evals, operand.eval), append(holding, operand.holds), append(failed, operand.fails)
		filters = append(filters, operand.whenTrue)
		n.whenFalse = both(n.whenFalse, operand.whenFalse)
	}
	n.holds, n.fails, n.whenTrue = anyOf(holding), allOf(failed), either(filters)
	return n
}

func anyOf(tests []functions.Predicate) functions.Predicate {
	if len(tests) == 2 {
		first, second := tests[0], tests[1]
		return func(f *functions.Frame) bool { return first(f) || second(f) }
	}
	return func(f *functions.Frame) bool {
		return slices.ContainsFunc(tests, func(test functions.Predicate) bool { return test(f) })
	}
}

func allOf(tests []functions.Predicate) functions.Predicate {
	if len(tests) == 2 {
		first, second := tests[0], tests[1]
		return func(f *functions.Frame) bool { return first(f) && second(f) }
	}
	return func(f *functions.Frame) bool {
		return !slices.ContainsFunc(tests, func(test functions.Predicate) bool { return !test(f) })
	}
}

func isNull(operand *node) *node {
	eval := operand.eval
	return decided(func(f *functions.Frame) bool { return eval(f).IsNull() })
}

func (c *compiler) isTrue(e *expression.IsTrue) *node {
	operand := c.compile(e.Child).condition()
	if strings.HasSuffix(e.String(), expression.IsFalseStr) { // The node tells no other way.
		operand = not(operand)
	}
	n := decided(operand.holds)
	n.whenTrue = operand.whenTrue
	return n
}

func (c *compiler) choice(e *expression.Case) *node {
	build := func(subject *node) *node {
		var conditions, values []*node
		for _, branch := range e.Branches {
			condition := c.compile(branch.Cond)
			if subject != nil {
				condition = c.compare(subject, equal, condition)
			}
			conditions, values = append(conditions, condition), append(values, c.compile(branch.Value))
		}
		otherwise := c.literal(expression.NewLiteral(nil, sqltype.SQL(textType)))
		if e.Else != nil {
			otherwise = c.compile(e.Else)
		}
		return choose(conditions, append(values, otherwise))
	}
	if e.Expr == nil {
		return build(nil)
	}
	return once(c.compile(e.Expr), build)
}

// choose returns the value of the first condition that holds, or else the last value.
func choose(conditions, values []*node) *node {
	tests := make([]functions.Predicate, len(conditions))
	for i, condition := range conditions {
		tests[i] = condition.condition().holds
	}
	n, evals := unite(values)
	n.eval = func(f *functions.Frame) column.Value {
		for i, test := range tests {
			if test(f) {
				return evals[i](f)
			}
		}
		return evals[len(tests)](f)
	}
	return n
}

func coalesce(values []*node) *node {
	n, evals := unite(values)
	n.eval = func(f *functions.Frame) (v column.Value) {
		for _, eval := range evals {
			if v = eval(f); !v.IsNull() {
				break
			}
		}
		return v
	}
	return n
}

// unite returns a node, still without eval, of a type that holds all the values, and those in that type.
func unite(values []*node) (*node, []functions.Expr) {
	var all []column.Type
	for _, value := range values {
		if !value.untyped {
			all = append(all, value.typ)
		}
	}
	if len(all) == 0 {
		all = append(all, textType)
	}
	n := newNode(sqltype.Union(all...), nil)
	switch n.class {
	case sqltype.Decimal:
		whole := 0
		for _, value := range values {
			whole = max(whole, value.whole)
		}
		n = newNode(sqltype.DecimalType(whole, n.fraction), nil).loosened()
	case sqltype.Text, sqltype.Binary:
		common, coercibility := commonText(values...)
		if common.Collation != n.typ.Collation {
			n = newNode(common, nil)
		}
		n.coercibility = coercibility
	}
	evals := make([]functions.Expr, len(values))
	for i, value := range values {
		if evals[i] = value.eval; !n.loose && !value.untyped {
			evals[i] = value.as(n.typ).eval
		}
	}
	return n, evals
}

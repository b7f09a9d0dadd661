package compile

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// relation is the set of orders for which a comparison is true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
)

func (r relation) admits(order int) bool { return r>>uint(order+1)&1 != 0 }

func (r relation) negated() relation { return ^r & (less | equal | greater) }

func (r relation) mirrored() relation { return r&equal | r&less<<2 | r&greater>>2 }

func (c *compiler) comparison(e expression.Comparer) *node {
	var r relation
	_, nullSafe := e.(*expression.NullSafeEquals)
	switch e.(type) {
	case *expression.Equals, *expression.NullSafeEquals:
		r = equal
	case *expression.LessThan:
		r = less
	case *expression.LessThanOrEqual:
		r = less | equal
	case *expression.GreaterThan:
		r = greater
	case *expression.GreaterThanOrEqual:
		r = greater | equal
	}
	if _, ofRows := e.Left().(expression.Tuple); ofRows || r == 0 {
		return c.fallback(e)
	}
	left, right := c.compile(e.Left()), c.compile(e.Right())
	if !nullSafe {
		return c.compare(left, r, right)
	}
	return once(left, func(left *node) *node {
		return once(right, func(right *node) *node {
			return decided(or(c.compare(left, equal, right), and(isNull(left), isNull(right))).holds)
		})
	})
}

// compare compares nodes of any types.
func (c *compiler) compare(left *node, r relation, right *node) *node {
	if n := compareNodes(left, r, right); n != nil {
		return n
	}
	return c.evaluate([]*node{left, right}, func(operands []sql.Expression) sql.Expression {
		a, b := operands[0], operands[1]
		return map[relation]sql.Expression{
			less: expression.NewLessThan(a, b), less | equal: expression.NewLessThanOrEqual(a, b), equal: expression.NewEquals(a, b),
			greater: expression.NewGreaterThan(a, b), greater | equal: expression.NewGreaterThanOrEqual(a, b),
		}[r]
	})
}

// compareNodes returns nil for types that only go-mysql-server can compare.
func compareNodes(left *node, r relation, right *node) *node {
	if left.constant && left.value.IsNull() || right.constant && right.value.IsNull() {
		return constant(booleanType, column.Value{})
	}
	if left.constant && !right.constant {
		left, r, right = right, r.mirrored(), left
	}
	left, right, order := commonForm(left, right)
	if order == nil {
		return nil
	}
	if right.constant {
		if r, operand, ok := asOperand(left, r, right.value); ok {
			return compareWithConstant(left, r, operand)
		}
	}
	evalLeft, evalRight := left.eval, right.eval
	test := func(r relation) functions.Predicate {
		if direct := compareFields(left, r, right); direct != nil {
			return direct
		}
		return func(f *functions.Frame) bool {
			a, b := evalLeft(f), evalRight(f)
			return !a.IsNull() && !b.IsNull() && r.admits(order(a, b))
		}
	}
	n := binary(booleanType, left, right, func(a, b column.Value) (column.Value, error) {
		return column.BoolValue(r.admits(order(a, b))), nil
	})
	n.holds, n.fails = test(r), test(r.negated())
	return n
}

// commonForm brings two nodes to the form in which MySQL compares them, and returns that form's order.
func commonForm(left, right *node) (_, _ *node, order func(a, b column.Value) int) {
	counts := func(n *node) bool { return n.class.IsExact() || n.class == sqltype.Enum || n.class == sqltype.Set }
	plain := func(n *node) bool { return n.class.IsNumber() || n.class.IsString() }
	dated := func(n *node) bool { return n.class.IsTime() || n.class.IsString() }
	if right.constant && left.class.IsExact() && right.class == sqltype.Text {
		if n, err := strconv.ParseInt(right.value.Text, 10, 64); err == nil {
			right = constant(bigintType, column.IntValue(n))
		}
	}
	switch {
	case left.class.IsString() && right.class.IsString():
		common, _ := commonText(left, right)
		return left.as(common), right.as(common), sqltype.Comparer(common)
	case counts(left) && counts(right):
		if left.typ.Kind == column.Int && right.typ.Kind == column.Int {
			return left, right, func(a, b column.Value) int { return cmp.Compare(a.Bits, b.Bits) }
		}
		return left, right, functions.CompareDecimal
	case plain(left) && plain(right):
		return left.as(doubleType), right.as(doubleType), func(a, b column.Value) int { return cmp.Compare(a.Float(), b.Float()) }
	case dated(left) && dated(right):
		return left.asInstant(), right.asInstant(), column.Compare
	case left.class == sqltype.Timespan && right.class == sqltype.Timespan:
		return left, right, column.Compare
	}
	return left, right, nil
}

// asInstant returns a time or a string as a time, and refuses a constant that is none.
func (n *node) asInstant() *node {
	instant := n.as(instantType)
	if n.constant && instant.value.IsNull() && !n.value.IsNull() {
		refuse("incorrect DATETIME value '%.64s'; write the year first, as in '2024-01-31 13:45:00'", n.asText().value.Text)
	}
	return instant
}

func (c *compiler) between(e *expression.Between) *node {
	return once(c.compile(e.Val), func(subject *node) *node {
		return and(c.compare(subject, greater|equal, c.compile(e.Lower)), c.compare(subject, less|equal, c.compile(e.Upper)))
	})
}

func (c *compiler) in(e *expression.InTuple) *node {
	list, isList := e.Right().(expression.Tuple)
	if _, ofRows := e.Left().(expression.Tuple); ofRows || !isList {
		return c.fallback(e)
	}
	return once(c.compile(e.Left()), func(subject *node) *node {
		var (
			tests   []*node
			members []column.Value
			holder  *node
		)
		for _, candidate := range c.compileAll(list) {
			if form, member, ok := asMember(subject, candidate); ok && (holder == nil || holder.typ == form.typ) {
				holder, members = form, append(members, member)
			} else {
				tests = append(tests, c.compare(subject, equal, candidate))
			}
		}
		if holder != nil {
			tests = slices.Insert(tests, 0, memberOf(holder, members))
		}
		if len(tests) == 1 {
			return tests[0]
		}
		return or(tests...)
	})
}

// asMember returns a form of the subject, and the value that it is identical to when it equals a constant.
func asMember(subject, candidate *node) (*node, column.Value, bool) {
	if !candidate.constant || candidate.value.IsNull() {
		return nil, column.Value{}, false
	}
	subject, candidate, order := commonForm(subject, candidate)
	if order == nil || !candidate.constant {
		return nil, column.Value{}, false
	}
	_, member, ok := asOperand(subject, equal, candidate.value)
	return subject, member, ok && subject.typ.Kind != column.Float
}

func memberOf(subject *node, members []column.Value) *node {
	const fewEnoughToScan = 8
	contains := func(v column.Value) bool { return slices.Contains(members, v) }
	if len(members) > fewEnoughToScan {
		set := make(map[column.Value]bool, len(members))
		for _, member := range members {
			set[member] = true
		}
		contains = func(v column.Value) bool { return set[v] }
	}
	eval := subject.eval
	n := unary(booleanType, subject, func(v column.Value) (column.Value, error) { return column.BoolValue(contains(v)), nil })
	n.holds = func(f *functions.Frame) bool { return contains(eval(f)) }
	n.fails = func(f *functions.Frame) bool {
		v := eval(f)
		return !v.IsNull() && !contains(v)
	}
	n.whenTrue, n.whenFalse = filterOn(subject, equal, members...), filterOn(subject, less|greater, members...)
	return n
}

package compile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// divisionDigits is MySQL's div_precision_increment.
const divisionDigits = 4

// overflow is the error of a result that its type cannot hold.
type overflow struct {
	typ column.Type
	in  sql.Expression
}

func (o *overflow) Error() string {
	return fmt.Sprintf("%s value is out of range in '%s'", strings.ToUpper(o.typ.SQL), o.in)
}

func (c *compiler) arithmetic(e expression.ArithmeticOp) *node {
	op := strings.ToLower(e.Operator())
	if interval, ok := e.Right().(*expression.Interval); ok {
		return c.shift(e, e.Left(), interval, op == "-")
	}
	if interval, ok := e.Left().(*expression.Interval); ok {
		return c.shift(e, e.Right(), interval, false)
	}
	left, right := c.compile(e.Left()), c.compile(e.Right())
	numeric := func(n *node) bool { return n.class.IsNumber() || n.class == sqltype.Text }
	switch {
	case !numeric(left) || !numeric(right):
		return c.evaluateOn(e, left, right)
	case op == "div":
		return wholeQuotient(e, left.asExact(), right.asExact())
	case !left.class.IsExact() || !right.class.IsExact():
		return floatArithmetic(e, left.as(doubleType), op, right.as(doubleType))
	case op == "/":
		return quotient(left, right)
	case left.class == sqltype.Decimal || right.class == sqltype.Decimal:
		return decimalArithmetic(left, op, right)
	}
	return integerArithmetic(e, left, op, right)
}

var decimalOperators = map[string]func(a, b column.Value) (column.Value, error){
	"+": functions.AddDecimal, "-": functions.SubDecimal, "*": functions.MulDecimal, "%": functions.ModDecimal,
}

func decimalArithmetic(left *node, op string, right *node) *node {
	whole, scale := max(left.whole, right.whole)+1, max(left.fraction, right.fraction)
	if op == "*" {
		whole, scale = left.whole+right.whole, left.fraction+right.fraction
	}
	return binary(sqltype.DecimalType(whole, scale), left, right, decimalOperators[op]).loosened()
}

// quotient keeps more digits than its type shows, in groups of nine, as MySQL does: 1/3*3 is 1.0000.
func quotient(left, right *node) *node {
	inNines := func(digits int) int { return (digits + 8) / 9 * 9 }
	kept := max(inNines(left.fraction)+inNines(right.fraction), inNines(left.fraction+right.fraction+divisionDigits))
	t := sqltype.DecimalType(left.whole+right.fraction, left.fraction+divisionDigits)
	return binary(t, left, right, func(a, b column.Value) (column.Value, error) {
		return functions.DivDecimal(a, b, kept)
	}).loosened()
}

// asExact returns a number or a string as an exact number.
func (n *node) asExact() *node {
	if n.class.IsExact() {
		return n
	}
	widest := sqltype.DecimalType(functions.MaxDecimalDigits, functions.MaxDecimalScale)
	return unary(widest, n.as(doubleType), func(v column.Value) (column.Value, error) {
		d, err := new(apd.Decimal).SetFloat64(v.Float())
		if err != nil {
			return column.Value{}, err
		}
		return functions.Exact(d)
	}).loosened()
}

func integerType(left, right *node) column.Type {
	if left.typ.Kind == column.Uint || right.typ.Kind == column.Uint {
		return unsignedType
	}
	return bigintType
}

// toInteger returns a function that takes a whole decimal result to an integer type.
func toInteger(t column.Type, e sql.Expression) func(column.Value, error) (column.Value, error) {
	outOfRange := &overflow{t, e}
	return func(v column.Value, err error) (column.Value, error) {
		switch {
		case err != nil || v.IsNull():
			return v, err
		case v.Kind == column.Decimal && (t.Kind == column.Int || v.Bits >= 0):
			return column.Value{Kind: t.Kind, Bits: v.Bits}, nil
		case t.Kind == column.Uint:
			if n, err := strconv.ParseUint(v.Text, 10, 64); err == nil {
				return column.UintValue(n), nil
			}
		default:
			if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
				return column.IntValue(n), nil
			}
		}
		return column.Value{}, outOfRange
	}
}

func wholeQuotient(e sql.Expression, left, right *node) *node {
	t := integerType(left, right)
	narrow := toInteger(t, e)
	return binary(t, left, right, func(a, b column.Value) (column.Value, error) { return narrow(functions.DivDecimal(a, b, 0)) })
}

func integerArithmetic(e sql.Expression, left *node, op string, right *node) *node {
	t := integerType(left, right)
	if t.Kind == column.Uint || op == "%" {
		if op == "%" {
			t = integerType(left, left)
		}
		apply, narrow := decimalOperators[op], toInteger(t, e)
		return binary(t, left, right, func(a, b column.Value) (column.Value, error) { return narrow(apply(a, b)) })
	}
	evalLeft, evalRight, outOfRange, operator := left.eval, right.eval, &overflow{t, e}, op[0]
	n := newNode(t, func(f *functions.Frame) column.Value {
		a, b := evalLeft(f), evalRight(f)
		if a.IsNull() || b.IsNull() {
			return column.Value{}
		}
		var fits bool
		switch operator {
		case '+':
			a.Bits, fits = functions.AddInt(a.Bits, b.Bits)
		case '-':
			a.Bits, fits = functions.SubInt(a.Bits, b.Bits)
		default:
			a.Bits, fits = functions.MulInt(a.Bits, b.Bits)
		}
		if !fits {
			return f.Fail(outOfRange)
		}
		return a
	})
	if op == "*" {
		n.whole = min(n.whole, left.whole+right.whole)
	} else {
		n.whole = min(n.whole, max(left.whole, right.whole)+1)
	}
	return n
}

func floatArithmetic(e sql.Expression, left *node, op string, right *node) *node {
	evalLeft, evalRight, outOfRange, operator := left.eval, right.eval, &overflow{doubleType, e}, op[0]
	return newNode(doubleType, func(f *functions.Frame) column.Value {
		a, b := evalLeft(f), evalRight(f)
		if a.IsNull() || b.IsNull() {
			return column.Value{}
		}
		x, y := a.Float(), b.Float()
		switch {
		case operator == '+':
			x += y
		case operator == '-':
			x -= y
		case operator == '*':
			x *= y
		case y == 0:
			return column.Value{}
		case operator == '/':
			x /= y
		default:
			x = math.Mod(x, y)
		}
		if math.Abs(x) > math.MaxFloat64 {
			return f.Fail(outOfRange)
		}
		return column.FloatValue(x)
	})
}

func (c *compiler) negation(e *expression.UnaryMinus) *node {
	operand := c.compile(e.Child)
	zero := constant(booleanType, column.IntValue(0))
	switch {
	case operand.class == sqltype.Decimal, operand.typ.Kind == column.Uint && operand.constant:
		return binary(sqltype.DecimalType(operand.whole, operand.fraction), zero, operand, functions.SubDecimal).loosened()
	case operand.class.IsExact():
		narrow := toInteger(bigintType, e)
		n := unary(bigintType, operand, func(v column.Value) (column.Value, error) { return narrow(functions.SubDecimal(zero.value, v)) })
		n.whole = operand.whole
		return n
	case operand.class.IsNumber(), operand.class == sqltype.Text:
		return floatArithmetic(e, zero.as(doubleType), "-", operand.as(doubleType))
	}
	return c.evaluateOn(e, operand)
}

func (c *compiler) absolute(e sql.Expression, operand *node) *node {
	zero := column.IntValue(0)
	positive := func(v column.Value) (column.Value, error) {
		if functions.CompareDecimal(v, zero) < 0 {
			return functions.SubDecimal(zero, v)
		}
		return functions.AddDecimal(zero, v)
	}
	switch {
	case operand.class == sqltype.Decimal:
		return unary(operand.typ, operand, positive).loosened()
	case operand.class.IsExact():
		t := integerType(operand, operand)
		narrow := toInteger(t, e)
		return unary(t, operand, func(v column.Value) (column.Value, error) { return narrow(positive(v)) })
	case operand.class.IsNumber(), operand.class == sqltype.Text:
		return onFloat(operand, math.Abs)
	}
	return c.evaluateOn(e, operand)
}

func onFloat(operand *node, apply func(float64) float64) *node {
	return unary(doubleType, operand.as(doubleType), func(v column.Value) (column.Value, error) {
		return column.FloatValue(apply(v.Float())), nil
	})
}

// round compiles ROUND, TRUNCATE, FLOOR and CEIL. A second operand gives the number of digits.
func (c *compiler) round(e sql.Expression, operands []*node, rounding apd.Rounder, toWhole func(float64) float64) *node {
	subject, scale := operands[0], 0
	if len(operands) > 1 {
		digits := operands[1]
		if !digits.constant || digits.value.Kind != column.Int {
			return c.evaluateOn(e, operands...)
		}
		scale = int(max(-functions.MaxDecimalDigits, min(digits.value.Bits, functions.MaxDecimalScale)))
	}
	switch {
	case subject.class == sqltype.Decimal:
		scale = min(scale, subject.fraction)
		return unary(sqltype.DecimalType(subject.whole+1, max(scale, 0)), subject, func(v column.Value) (column.Value, error) {
			return functions.RoundDecimal(v, scale, rounding)
		}).loosened()
	case subject.class.IsExact():
		t := integerType(subject, subject)
		narrow := toInteger(t, e)
		return unary(t, subject, func(v column.Value) (column.Value, error) {
			return narrow(functions.RoundDecimal(v, min(scale, 0), rounding))
		})
	case subject.class.IsNumber(), subject.class == sqltype.Text:
		unit := math.Pow10(max(scale, -scale))
		return onFloat(subject, func(x float64) float64 {
			if scale < 0 {
				return toWhole(x/unit) * unit
			} else if math.IsInf(x*unit, 0) {
				return x
			}
			return toWhole(x*unit) / unit
		})
	}
	return c.evaluateOn(e, operands...)
}

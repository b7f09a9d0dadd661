package columnar

import (
	"math"

	"github.com/sequentdb/sequent/storage/column"
)

func asFloat(bits int64) float64 { return math.Float64frombits(uint64(bits)) }
func asBits(x float64) int64     { return int64(math.Float64bits(x)) }

// double returns an expression's values as DOUBLEs, or nil if it is no number.
func (c *compiler) double(e *Expr) *program {
	if e.Node.Type.Kind == column.Float {
		return c.compile(e)
	}
	p := c.exact(e)
	if p == nil {
		return nil
	}
	if e.Node.Constant {
		return c.constant(e.Node.AsDouble(), doubles)
	}
	const exactInDouble = 1 << 53
	unit := float64(powersOfTen[p.Scale])
	return c.unary(doubles, p, func(out, a *Vector) {
		bits := out.Bits[:len(a.Bits)]
		for row, n := range a.Bits {
			x := float64(n)
			if p.Scale > 0 {
				x /= unit
				if magnitude(n) > exactInDouble {
					out.giveUp(row)
				}
			}
			bits[row] = asBits(x)
		}
	})
}

// giveUpUnlessFinite covers overflow and division by zero.
func giveUpUnlessFinite(out *Vector) {
	const exponent = 0x7ff << 52
	for row, bits := range out.Bits {
		if bits&exponent == exponent {
			out.giveUp(row)
		}
	}
}

//go:noinline
func (c *compiler) doubleArithmetic(operator string, a, b *program) *program {
	return c.binary(doubles, a, b, func(out, a, b *Vector) {
		x := a.Bits
		bits, y := out.Bits[:len(x)], b.Bits[:len(x)]
		switch operator {
		case "+":
			for row := range x {
				bits[row] = asBits(asFloat(x[row]) + asFloat(y[row]))
			}
		case "-":
			for row := range x {
				bits[row] = asBits(asFloat(x[row]) - asFloat(y[row]))
			}
		case "*":
			for row := range x {
				bits[row] = asBits(asFloat(x[row]) * asFloat(y[row]))
			}
		case "/":
			for row := range x {
				bits[row] = asBits(asFloat(x[row]) / asFloat(y[row]))
			}
		default:
			for row := range x {
				bits[row] = asBits(math.Mod(asFloat(x[row]), asFloat(y[row])))
			}
		}
		giveUpUnlessFinite(out)
	})
}

func (c *compiler) ofDouble(a *program, apply func(float64) float64) *program {
	return c.unary(doubles, a, func(out, a *Vector) {
		bits := out.Bits[:len(a.Bits)]
		for row, x := range a.Bits {
			bits[row] = asBits(apply(asFloat(x)))
		}
		giveUpUnlessFinite(out)
	})
}

var doubleRoundings = map[string]func(float64) float64{
	"floor": math.Floor, "ceil": math.Ceil, "ceiling": math.Ceil, "round": math.RoundToEven, "truncate": math.Trunc,
}

func (c *compiler) roundedDouble(function string, a *program, digits int64) *program {
	round, unit := doubleRoundings[function], float64(powersOfTen[digits])
	if digits == 0 {
		return c.ofDouble(a, round)
	}
	return c.ofDouble(a, func(x float64) float64 { return round(x*unit) / unit })
}

package columnar

import (
	"math"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

func numberKernels() map[string]kernel {
	return map[string]kernel{
		"+": arithmetic(sum), "-": arithmetic(sum), "*": arithmetic(product), "/": arithmetic(quotient),
		"div": arithmetic(wholeQuotient), "%": arithmetic(remainder), "mod": arithmetic(remainder),
		"unary -": signChange, "abs": signChange,
		"floor": rounding, "ceil": rounding, "ceiling": rounding, "round": rounding, "truncate": rounding,
		"cast": cast, conversion: cast,
	}
}

func isExact(n *scalar.Node) bool { return n.Class == sqltype.Integer || n.Class == sqltype.Decimal }

// exact returns an expression's signed digits, or nil if it is no integer or DECIMAL.
func (c *compiler) exact(e *Expr) *program {
	switch {
	case e.Node.IsNull():
		return c.constant(e.Node, integers)
	case !isExact(e.Node):
		return nil
	}
	switch p := c.compile(e); p.Kind {
	case column.Uint:
		return c.unary(integers, p, copyUnlessNegative)
	case column.WideDecimal:
		return c.narrowed(p, e.Node.Fraction)
	default:
		return p
	}
}

func copyUnlessNegative(out, a *Vector) {
	copy(out.Bits, a.Bits)
	giveUpIfNegative(out)
}

func giveUpIfNegative(out *Vector) {
	for row, n := range out.Bits {
		if n < 0 {
			out.giveUp(row)
		}
	}
}

// narrowed reads the text of a wide DECIMAL, whose values are mostly small.
func (c *compiler) narrowed(p *program, scale int) *program {
	if scale > mostScale {
		return nil
	}
	return c.unary(shape{Kind: column.Decimal, Scale: uint8(scale)}, p, func(out, a *Vector) {
		for row, text := range a.Texts {
			var fits bool
			if out.Bits[row], fits = readDigits(text, scale); !fits {
				out.giveUp(row)
			}
		}
	})
}

func readDigits(text string, scale int) (digits int64, fits bool) {
	sign, places := int64(1), 0
	for i := range len(text) {
		switch text[i] {
		case '-':
			sign = -1
		case '.':
			places = len(text) - i - 1
		default:
			if digits >= math.MaxInt64/10 {
				return 0, false
			}
			digits = 10*digits + int64(text[i]-'0')
		}
	}
	return sign * digits, places == scale
}

// atScale gives digits a scale that is no less than theirs. Their Scales stay, for the caller to heed.
func (c *compiler) atScale(p *program, scale uint8) *program {
	if p.Scale == scale {
		return p
	}
	unit := powersOfTen[scale-p.Scale]
	most := uint64(math.MaxInt64 / unit)
	return c.unary(shape{column.Decimal, scale, p.ragged}, p, func(out, a *Vector) {
		copy(out.Scales, a.Scales)
		bits := out.Bits[:len(a.Bits)]
		for row, n := range a.Bits {
			bits[row] = n * unit
			if uint64(n)+most > 2*most {
				out.giveUp(row)
			}
		}
	})
}

// aligned returns two programs' digits at one scale.
func (c *compiler) aligned(a, b *program) (_, _ *program) {
	scale := max(a.Scale, b.Scale)
	return c.atScale(a, scale), c.atScale(b, scale)
}

// ownScale returns that of a row's value, where all would have usual if the vector were not ragged.
func ownScale(v *Vector, row int, usual uint8) uint8 {
	if v.ragged {
		return v.Scales[row]
	}
	return usual
}

// exactShape holds a node's values at a scale.
func exactShape(n *scalar.Node, scale uint8, ragged bool) shape {
	if n.Class == sqltype.Integer {
		return shape{Kind: n.Type.Kind}
	}
	return shape{column.Decimal, scale, ragged}
}

// inRange doubts what an unsigned result cannot be.
func (c *compiler) inRange(p *program) *program {
	if p == nil || p.Kind != column.Uint {
		return p
	}
	return &program{p.shape, func() *Vector {
		v := p.eval()
		giveUpIfNegative(v)
		return v
	}}
}

func arithmetic(exactly func(c *compiler, e *Expr, a, b *program) *program) kernel {
	return func(c *compiler, e *Expr) *program {
		if e.Node.Type.Kind == column.Float {
			return c.doubleArithmetic(e.Function, c.double(e.Args[0]), c.double(e.Args[1]))
		}
		a, b := c.exact(e.Args[0]), c.exact(e.Args[1])
		if a == nil || b == nil {
			return nil
		}
		return c.inRange(exactly(c, e, a, b))
	}
}

// alignedPair is for an operator whose result has the greater scale of its operands.
func (c *compiler) alignedPair(e *Expr, a, b *program, fill func(out *Vector, x, y []int64)) *program {
	x, y := c.aligned(a, b)
	return c.binary(exactShape(e.Node, x.Scale, a.ragged || b.ragged), x, y, func(out, x, y *Vector) {
		for row := range out.Scales {
			out.Scales[row] = max(ownScale(x, row, a.Scale), ownScale(y, row, b.Scale))
		}
		fill(out, x.Bits, y.Bits)
	})
}

func sum(c *compiler, e *Expr, a, b *program) *program {
	subtracts := e.Function == "-"
	return c.alignedPair(e, a, b, func(out *Vector, x, y []int64) {
		bits, y := out.Bits[:len(x)], y[:len(x)]
		for row := range x {
			var fits bool
			if subtracts {
				bits[row], fits = functions.SubInt(x[row], y[row])
			} else {
				bits[row], fits = functions.AddInt(x[row], y[row])
			}
			if !fits {
				out.giveUp(row)
			}
		}
	})
}

func product(c *compiler, e *Expr, a, b *program) *program {
	if a.Scale+b.Scale > mostScale {
		return nil
	}
	return c.binary(exactShape(e.Node, a.Scale+b.Scale, a.ragged || b.ragged), a, b, func(out, x, y *Vector) {
		for row := range out.Scales {
			out.Scales[row] = ownScale(x, row, a.Scale) + ownScale(y, row, b.Scale)
		}
		bits, factors := out.Bits[:len(x.Bits)], y.Bits[:len(x.Bits)]
		for row, n := range x.Bits {
			bits[row] = n * factors[row]
			if int64(int32(n)) == n && int64(int32(factors[row])) == factors[row] {
				continue
			}
			if _, fits := functions.MulInt(n, factors[row]); !fits {
				out.giveUp(row)
			}
		}
	})
}

// divisors keeps the divider of the last divisor, which is mostly a constant.
type divisors struct{ divider }

// use returns false for zero.
func (d *divisors) use(divisor int64) bool {
	if by := magnitude(divisor); by != d.by && by != 0 {
		d.divider = dividerBy(by)
	}
	return divisor != 0
}

func remainder(c *compiler, e *Expr, a, b *program) *program {
	return c.alignedPair(e, a, b, func(out *Vector, x, y []int64) {
		var d divisors
		for row, n := range x {
			if !d.use(y[row]) {
				out.giveUp(row)
			}
			_, rest := d.divide(magnitude(n))
			out.Bits[row] = signed(rest, n)
		}
	})
}

func wholeQuotient(c *compiler, e *Expr, a, b *program) *program {
	return c.alignedPair(e, a, b, func(out *Vector, x, y []int64) {
		var d divisors
		bits, y := out.Bits[:len(x)], y[:len(x)]
		for row, n := range x {
			if !d.use(y[row]) || n == math.MinInt64 {
				out.giveUp(row)
			}
			whole, _ := d.divide(magnitude(n))
			bits[row] = signed(whole, n^y[row])
		}
	})
}

// keepsRoundingDigit reports whether MySQL, which works out nine digits at a time, has one beyond a quotient's scale.
func keepsRoundingDigit(e *Expr, a, b *program) bool {
	inNines := func(digits int) int { return (digits + 8) / 9 * 9 }
	least := func(p *program) int { return int(p.Scale) * int(bit(!p.ragged)) }
	more := e.Node.Fraction - e.Args[0].Node.Fraction
	return max(inNines(least(a))+inNines(least(b)), inNines(least(a)+least(b)+more)) > e.Node.Fraction
}

func quotient(c *compiler, e *Expr, a, b *program) *program {
	scale := e.Node.Type.Scale
	shift := int(scale) + int(b.Scale) - int(a.Scale)
	if scale >= mostScale || shift < 0 || shift > mostScale || !keepsRoundingDigit(e, a, b) {
		return nil
	}
	unit := uint64(powersOfTen[shift])
	most := math.MaxInt64/unit - 1
	return c.binary(shape{Kind: column.Decimal, Scale: scale}, a, b, func(out, x, y *Vector) {
		var d divisors
		for row, n := range x.Bits {
			isNumber := d.use(y.Bits[row])
			whole, rest := d.divide(magnitude(n))
			if !isNumber || max(whole, rest) > most {
				out.giveUp(row)
			}
			fraction, rest := d.divide(rest * unit)
			out.Bits[row] = signed(whole*unit+fraction+uint64(bit(2*rest >= d.by)), n^y.Bits[row])
		}
	})
}

func signChange(c *compiler, e *Expr) *program {
	negates := e.Function != "abs"
	if e.Node.Type.Kind == column.Float {
		if negates {
			return c.ofDouble(c.double(e.Args[0]), func(x float64) float64 { return -x })
		}
		return c.ofDouble(c.double(e.Args[0]), math.Abs)
	}
	a := c.exact(e.Args[0])
	if a == nil {
		return nil
	}
	return c.unary(exactShape(e.Node, a.Scale, a.ragged), a, func(out, a *Vector) {
		copy(out.Scales, a.Scales)
		for row, n := range a.Bits {
			if out.Bits[row] = -n; !negates {
				out.Bits[row] = max(n, -n)
			}
			if n == math.MinInt64 {
				out.giveUp(row)
			}
		}
	})
}

func rounding(c *compiler, e *Expr) *program {
	var digits int64
	if len(e.Args) > 1 {
		v, isPlain := plainConstant(e.Args[1].Node.AsCount())
		if digits = v.Bits; !isPlain || digits < 0 || digits > mostScale {
			return nil
		}
	}
	if e.Node.Type.Kind == column.Float {
		return c.roundedDouble(e.Function, c.double(e.Args[0]), digits)
	}
	return c.rounded(e.Function, e.Node, c.exact(e.Args[0]))
}

// rounded takes digits to a node's scale, as a function does.
func (c *compiler) rounded(function string, n *scalar.Node, a *program) *program {
	if a == nil || a.Scale < n.Type.Scale {
		return nil
	}
	d := dividerBy(uint64(powersOfTen[a.Scale-n.Type.Scale]))
	// What is added to a magnitude before it is cut, by its sign.
	var added [2]uint64
	switch function {
	case "round":
		added = [2]uint64{d.by / 2, d.by / 2}
	case "floor":
		added[1] = d.by - 1
	case "ceil", "ceiling":
		added[0] = d.by - 1
	}
	return c.inRange(c.unary(exactShape(n, n.Type.Scale, false), a, func(out, a *Vector) {
		bits := out.Bits[:len(a.Bits)]
		for row, n := range a.Bits {
			raised := magnitude(n) + added[uint64(n)>>63]
			if raised > math.MaxInt64 {
				out.giveUp(row)
			}
			whole, _ := d.divide(raised)
			bits[row] = signed(whole, n)
		}
	}))
}

func cast(c *compiler, e *Expr) *program {
	switch from := e.Args[0]; {
	case e.Node.Class == sqltype.Double:
		return c.double(from)
	case e.Function == conversion:
		return nil
	case e.Node.Class == sqltype.Integer:
		return c.rounded("round", e.Node, c.exact(from))
	case e.Node.Class == sqltype.Date:
		return byDay(c, e)
	}
	return nil
}

package functions

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/sequentdb/sequent/storage/column"
)

// The functions here take exact numbers: values of kind Int, Uint, Decimal or
// WideDecimal, of any scale. A result is a Decimal if it fits one, and
// otherwise a WideDecimal; FitDecimal brings it to a column's type.

// ErrDecimalRange is the error of a number with too many digits for its type.
var ErrDecimalRange = errors.New("DECIMAL value is out of range")

// MySQL's limits on a DECIMAL, and the most digits that an int64 always holds.
const (
	MaxDecimalDigits = 65
	MaxDecimalScale  = 30
	narrowDigits     = 18
)

var powersOfTen = func() (powers [narrowDigits + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// wide has room for the product of two numbers of the greatest precision.
var wide = &apd.Context{
	Precision: 4 * MaxDecimalDigits, MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent,
	Rounding: apd.RoundHalfUp, Traps: apd.DefaultTraps,
}

// isNarrow reports whether v is Bits / 10^Scale.
func isNarrow(v column.Value) bool {
	return v.Kind == column.Int || v.Kind == column.Decimal || v.Kind == column.Uint && v.Bits >= 0
}

// ToAPD returns an exact number in arbitrary precision.
func ToAPD(v column.Value) *apd.Decimal {
	if isNarrow(v) {
		return apd.New(v.Bits, -int32(v.Scale))
	}
	d := new(apd.Decimal)
	if v.Kind == column.Uint {
		d.Coeff.SetUint64(uint64(v.Bits))
	} else {
		_, _, _ = d.SetString(v.Text) // A WideDecimal's text is always a number.
	}
	return d
}

// Exact returns a number with all its digits, up to twice as many behind the point as a type can have.
func Exact(d *apd.Decimal) (column.Value, error) {
	if d.Form != apd.Finite || !d.IsZero() && d.NumDigits()+int64(d.Exponent) > MaxDecimalDigits {
		return column.Value{}, ErrDecimalRange
	}
	if exponent := min(0, max(d.Exponent, -2*MaxDecimalScale)); exponent != d.Exponent {
		d = quantize(d, exponent, apd.RoundHalfUp)
	}
	if -d.Exponent > narrowDigits || !d.Coeff.IsInt64() {
		return wideValue(d), nil
	}
	return column.DecimalValue(withSign(uint64(d.Coeff.Int64()), d.Negative), uint8(-d.Exponent)), nil
}

func wideValue(d *apd.Decimal) column.Value {
	text := d.Text('f')
	if d.Negative && d.IsZero() {
		text = text[1:]
	}
	return column.Value{Kind: column.WideDecimal, Text: text}
}

// quantize rounds to an exponent. It is apd's Quantize, but that takes a tiny number to 0 in every mode.
func quantize(d *apd.Decimal, exponent int32, rounding apd.Rounder) *apd.Decimal {
	result := &apd.Decimal{Negative: d.Negative, Exponent: exponent}
	if d.Exponent >= exponent {
		result.Coeff.Mul(&d.Coeff, bigPowerOfTen(d.Exponent-exponent))
		return result
	}
	unit := bigPowerOfTen(exponent - d.Exponent)
	var rest apd.BigInt
	result.Coeff.QuoRem(&d.Coeff, unit, &rest)
	if rest.Sign() != 0 && rounding.ShouldAddOne(&result.Coeff, d.Negative, rest.Lsh(&rest, 1).Cmp(unit)) {
		result.Coeff.Add(&result.Coeff, apd.NewBigInt(1))
	}
	return result
}

func bigPowerOfTen(n int32) *apd.BigInt {
	if n <= narrowDigits {
		return apd.NewBigInt(powersOfTen[n])
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

// FitDecimal rounds an exact number to the kind and scale of a decimal type.
func FitDecimal(v column.Value, t column.Type) (column.Value, error) {
	v, err := RoundDecimal(v, int(t.Scale), apd.RoundHalfUp)
	switch {
	case err != nil:
		return v, err
	case t.Kind == column.Decimal && v.Kind != column.Decimal:
		return column.Value{}, ErrDecimalRange
	case t.Kind == column.WideDecimal && v.Kind == column.Decimal:
		var buf [24]byte
		return column.Value{Kind: column.WideDecimal, Text: string(AppendDecimal(buf[:0], v))}, nil
	}
	return v, nil
}

// RoundDecimal gives an exact number a scale. A negative scale rounds to tens, hundreds and so on.
func RoundDecimal(v column.Value, scale int, rounding apd.Rounder) (column.Value, error) {
	if isNarrow(v) && 0 <= scale && scale <= narrowDigits {
		if scale < int(v.Scale) {
			unit := uint64(powersOfTen[int(v.Scale)-scale])
			digits, rest := magnitude(v.Bits)/unit, magnitude(v.Bits)%unit
			if rest != 0 && rounding.ShouldAddOne(nil, v.Bits < 0, cmp.Compare(2*rest, unit)) {
				digits++
			}
			return column.DecimalValue(withSign(digits, v.Bits < 0), uint8(scale)), nil
		}
		if digits, ok := MulInt(v.Bits, powersOfTen[scale-int(v.Scale)]); ok {
			return column.DecimalValue(digits, uint8(scale)), nil
		}
	}
	return Exact(quantize(ToAPD(v), -int32(scale), rounding))
}

// AppendDecimal appends an exact number's plain text.
func AppendDecimal(dst []byte, v column.Value) []byte {
	switch v.Kind {
	case column.WideDecimal:
		return append(dst, v.Text...)
	case column.Uint:
		return strconv.AppendUint(dst, uint64(v.Bits), 10)
	}
	if v.Bits < 0 {
		dst = append(dst, '-')
	}
	unit := uint64(powersOfTen[v.Scale])
	dst = strconv.AppendUint(dst, magnitude(v.Bits)/unit, 10)
	if v.Scale > 0 {
		// Adding the unit writes the leading zeros, behind a 1 that becomes the point.
		point := len(dst)
		dst = strconv.AppendUint(dst, unit+magnitude(v.Bits)%unit, 10)
		dst[point] = '.'
	}
	return dst
}

// DecimalToFloat returns the double that is nearest to an exact number.
func DecimalToFloat(v column.Value) float64 {
	const exactInFloat = 1 << 53
	if isNarrow(v) && (v.Scale == 0 || magnitude(v.Bits) <= exactInFloat) {
		return float64(v.Bits) / float64(powersOfTen[v.Scale])
	}
	f, _ := strconv.ParseFloat(string(AppendDecimal(nil, v)), 64)
	return f
}

// CompareDecimal orders two exact numbers.
func CompareDecimal(a, b column.Value) int {
	if !isNarrow(a) || !isNarrow(b) {
		if areLinedUp(a.Text, b.Text) {
			return cmp.Or(cmp.Compare(len(a.Text), len(b.Text)), strings.Compare(a.Text, b.Text))
		}
		return ToAPD(a).Cmp(ToAPD(b))
	}
	if a.Scale == b.Scale || (a.Bits < 0) != (b.Bits < 0) {
		return cmp.Compare(a.Bits, b.Bits)
	}
	highA, lowA := bits.Mul64(magnitude(a.Bits), uint64(powersOfTen[b.Scale]))
	highB, lowB := bits.Mul64(magnitude(b.Bits), uint64(powersOfTen[a.Scale]))
	order := cmp.Or(cmp.Compare(highA, highB), cmp.Compare(lowA, lowB))
	if a.Bits < 0 {
		return -order
	}
	return order
}

// areLinedUp reports whether two numerals are at least 1 and have as many places, as the sums of one column do.
func areLinedUp(a, b string) bool {
	_, placesA, _ := strings.Cut(a, ".")
	_, placesB, _ := strings.Cut(b, ".")
	return a > "1" && b > "1" && len(placesA) == len(placesB)
}

// aligned returns the digits of two numbers at their greater scale, if they fit.
func aligned(a, b column.Value) (x, y int64, scale uint8, ok bool) {
	if !isNarrow(a) || !isNarrow(b) {
		return 0, 0, 0, false
	}
	if a.Scale == b.Scale {
		return a.Bits, b.Bits, a.Scale, true
	}
	scale = max(a.Scale, b.Scale)
	x, okX := MulInt(a.Bits, powersOfTen[scale-a.Scale])
	y, okY := MulInt(b.Bits, powersOfTen[scale-b.Scale])
	return x, y, scale, okX && okY
}

func widely(op func(result, x, y *apd.Decimal) (apd.Condition, error), a, b column.Value) (column.Value, error) {
	var result apd.Decimal
	if _, err := op(&result, ToAPD(a), ToAPD(b)); err != nil {
		return column.Value{}, ErrDecimalRange
	}
	return Exact(&result)
}

// AddDecimal returns a + b.
func AddDecimal(a, b column.Value) (column.Value, error) {
	if x, y, scale, ok := aligned(a, b); ok {
		if sum, ok := AddInt(x, y); ok {
			return column.DecimalValue(sum, scale), nil
		}
	}
	return widely(wide.Add, a, b)
}

// SubDecimal returns a - b.
func SubDecimal(a, b column.Value) (column.Value, error) {
	if x, y, scale, ok := aligned(a, b); ok {
		if difference, ok := SubInt(x, y); ok {
			return column.DecimalValue(difference, scale), nil
		}
	}
	return widely(wide.Sub, a, b)
}

// MulDecimal returns a * b.
func MulDecimal(a, b column.Value) (column.Value, error) {
	if isNarrow(a) && isNarrow(b) && a.Scale+b.Scale <= narrowDigits {
		if product, ok := MulInt(a.Bits, b.Bits); ok {
			return column.DecimalValue(product, a.Scale+b.Scale), nil
		}
	}
	return widely(wide.Mul, a, b)
}

// DivDecimal returns a / b cut off at a scale, or NULL if b is zero.
func DivDecimal(a, b column.Value, scale int) (column.Value, error) {
	shift := scale + int(b.Scale) - int(a.Scale)
	if isNarrow(a) && isNarrow(b) && scale <= narrowDigits && 0 <= shift && shift <= narrowDigits {
		high, low := bits.Mul64(magnitude(a.Bits), uint64(powersOfTen[shift]))
		if high < magnitude(b.Bits) {
			if quotient, _ := bits.Div64(high, low, magnitude(b.Bits)); quotient <= math.MaxInt64 {
				return column.DecimalValue(withSign(quotient, (a.Bits < 0) != (b.Bits < 0)), uint8(scale)), nil
			}
		}
	}
	x, y := ToAPD(a), ToAPD(b)
	if y.IsZero() {
		return column.Value{}, nil
	}
	x = quantize(x, y.Exponent-int32(scale), apd.RoundDown)
	quotient := &apd.Decimal{Negative: x.Negative != y.Negative, Exponent: -int32(scale)}
	quotient.Coeff.Quo(&x.Coeff, &y.Coeff)
	return Exact(quotient)
}

// ModDecimal returns the remainder of a / b, with the sign of a, or NULL if b is zero.
func ModDecimal(a, b column.Value) (column.Value, error) {
	if x, y, scale, ok := aligned(a, b); ok && y != 0 {
		return column.DecimalValue(x%y, scale), nil
	}
	if ToAPD(b).IsZero() {
		return column.Value{}, nil
	}
	return widely(wide.Rem, a, b)
}

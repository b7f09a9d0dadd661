package functions

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strings"

	"github.com/sequentdb/sequent/storage/column"
)

var errTotalRange = errors.New("value is out of range in SUM or AVG")

// Total is the arithmetic of SUM and AVG over numbers of one type. Integers and
// decimals add up exactly, and DOUBLEs in the order given, as in MySQL. The zero
// Total is empty, and a copy is independent of the original.
type Total struct {
	count int64
	// high and low are a 128-bit sum of digits, which 64-bit terms cannot overflow.
	high int64
	low  uint64
	// wide sums the digits of wide decimals. It is replaced, never changed.
	wide    *big.Int
	float   float64
	scale   uint8
	isFloat bool
}

// Add adds a number, and skips NULL.
func (t *Total) Add(v column.Value) error { return t.add(v, 1) }

func (t *Total) add(v column.Value, sign int64) error {
	switch v.Kind {
	case column.Null:
		return nil
	case column.Int, column.Decimal:
		t.scale = v.Scale
		t.addDigits(v.Bits>>63, uint64(v.Bits), sign)
	case column.Uint:
		t.addDigits(0, uint64(v.Bits), sign)
	case column.Float:
		t.isFloat = true
		if t.float += v.Float(); math.IsInf(t.float, 0) {
			return fmt.Errorf("DOUBLE %w", errTotalRange)
		}
	case column.WideDecimal:
		whole, fraction, _ := strings.Cut(v.Text, ".")
		digits, ok := new(big.Int).SetString(whole+fraction, 10)
		if !ok {
			return fmt.Errorf("%q is not a DECIMAL", v.Text)
		}
		if digits.Mul(digits, big.NewInt(sign)); t.wide != nil {
			digits.Add(digits, t.wide)
		}
		t.wide, t.scale = digits, uint8(len(fraction))
	default:
		return errors.New("SUM and AVG take numbers")
	}
	t.count += sign
	return nil
}

func (t *Total) addDigits(high int64, low uint64, sign int64) {
	var carry uint64
	if sign > 0 {
		t.low, carry = bits.Add64(t.low, low, 0)
		t.high += high + int64(carry)
	} else {
		t.low, carry = bits.Sub64(t.low, low, 0)
		t.high -= high + int64(carry)
	}
}

// Sum returns the sum as a value of the given type, or NULL if there are no
// terms. The type is a Float for Float terms, and otherwise a Float, Int, Decimal
// or WideDecimal with at least the terms' scale. A sum that does not fit is an error.
func (t *Total) Sum(result column.Type) (column.Value, error) { return t.over(1, result) }

// Avg is like Sum for the mean, which it rounds half away from zero to the
// type's scale. MySQL gives that four digits more than the terms have.
func (t *Total) Avg(result column.Type) (column.Value, error) { return t.over(t.count, result) }

func (t *Total) over(divisor int64, result column.Type) (column.Value, error) {
	switch {
	case t.count == 0:
		return column.Value{}, nil
	case t.isFloat:
		return column.FloatValue(t.float / float64(divisor)), nil
	case result.Kind == column.Float:
		f, _ := t.ratio(divisor).Float64()
		return column.FloatValue(f), nil
	}
	if digits, ok := t.smallOver(divisor, result.Scale); ok && result.Kind != column.WideDecimal {
		return column.Value{Kind: result.Kind, Scale: result.Scale, Bits: digits}, nil
	}
	const maxDigits = 65
	text := t.ratio(divisor).FloatString(int(result.Scale))
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	digits := strings.Replace(text, ".", "", 1)
	if result.Kind == column.WideDecimal && len(strings.TrimPrefix(digits, "-")) <= maxDigits {
		return column.Value{Kind: column.WideDecimal, Text: text}, nil
	}
	if n, _ := new(big.Int).SetString(digits, 10); n.IsInt64() {
		return column.Value{Kind: result.Kind, Scale: result.Scale, Bits: n.Int64()}, nil
	}
	return column.Value{}, fmt.Errorf("DECIMAL %w: %s", errTotalRange, text)
}

// smallOver divides without allocating, if all fits 64 bits.
func (t *Total) smallOver(divisor int64, scale uint8) (int64, bool) {
	digits := int64(t.low)
	if t.wide != nil || t.high != digits>>63 || scale < t.scale {
		return 0, false
	}
	for range scale - t.scale {
		if digits > math.MaxInt64/10 || digits < math.MinInt64/10 {
			return 0, false
		}
		digits *= 10
	}
	if divisor == 1 {
		return digits, true
	}
	// The remainder is below the divisor, so doubling it cannot overflow.
	return digits/divisor + 2*(digits%divisor)/divisor, true
}

func (t *Total) ratio(divisor int64) *big.Rat {
	digits := big.NewInt(t.high)
	digits.Lsh(digits, 64).Add(digits, new(big.Int).SetUint64(t.low))
	if t.wide != nil {
		digits.Add(digits, t.wide)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.scale)), nil)
	return new(big.Rat).SetFrac(digits, unit.Mul(unit, big.NewInt(divisor)))
}

// MovingTotal is a Total whose terms can be taken out again. It sums DOUBLEs
// exactly too and rounds once, so its result depends only on the terms it holds:
// a huge term leaves no trace, and adding the terms again restores it.
type MovingTotal struct {
	total Total
	// partials sum to the exact total of the DOUBLEs. They grow in magnitude and
	// do not overlap (Shewchuk, "Adaptive Precision Floating-Point Arithmetic", 1997).
	partials []float64
}

// Add adds a number, and skips NULL.
func (m *MovingTotal) Add(v column.Value) error { return m.add(v, 1) }

// Remove takes out a value that was added.
func (m *MovingTotal) Remove(v column.Value) error { return m.add(v, -1) }

// Sum is as for Total.
func (m *MovingTotal) Sum(result column.Type) (column.Value, error) {
	m.total.float = m.rounded()
	return m.total.Sum(result)
}

// Avg is as for Total.
func (m *MovingTotal) Avg(result column.Type) (column.Value, error) {
	m.total.float = m.rounded()
	return m.total.Avg(result)
}

func (m *MovingTotal) add(v column.Value, sign int64) error {
	if v.Kind != column.Float {
		return m.total.add(v, sign)
	}
	m.total.isFloat = true
	m.total.count += sign
	sum, kept := v.Float()*float64(sign), m.partials[:0]
	for _, partial := range m.partials {
		var lost float64
		if sum, lost = sumAndError(sum, partial); lost != 0 {
			kept = append(kept, lost)
		}
	}
	if m.partials = append(kept, sum); math.IsInf(sum, 0) || math.IsNaN(sum) {
		return fmt.Errorf("DOUBLE %w", errTotalRange)
	}
	return nil
}

// rounded returns the float nearest to the sum of the partials.
func (m *MovingTotal) rounded() float64 {
	var sum, lost float64
	rest := len(m.partials)
	for rest > 0 && lost == 0 {
		rest--
		sum, lost = sumAndError(sum, m.partials[rest])
	}
	// If the last addition was a tie, the smaller partials break it.
	if rest > 0 && (lost < 0) == (m.partials[rest-1] < 0) {
		if other := sum + 2*lost; other-sum == 2*lost {
			return other
		}
	}
	return sum
}

// sumAndError returns a + b, and exactly what rounding it lost.
func sumAndError(a, b float64) (sum, lost float64) {
	if math.Abs(a) < math.Abs(b) {
		a, b = b, a
	}
	sum = a + b
	return sum, b - (sum - a)
}

package functions

import (
	"errors"
	"fmt"
	"math"

	"github.com/sequentdb/sequent/storage/column"
)

var errDoubleRange = errors.New("DOUBLE value is out of range in SUM or AVG")

// total is the arithmetic of SUM and AVG over numbers of one type. Integers and
// decimals add up exactly, and DOUBLEs in the order given, as in MySQL.
type total struct {
	count int64
	// sum is NULL before the first term.
	sum column.Value
}

func (t *total) add(v column.Value) error {
	t.count++
	if v.Kind != column.Float {
		return t.apply(AddDecimal, v)
	}
	return t.setFloat(t.sum.Float() + v.Float())
}

func (t *total) apply(op func(a, b column.Value) (column.Value, error), v column.Value) (err error) {
	if t.sum.IsNull() {
		t.sum = column.IntValue(0)
	}
	if t.sum, err = op(t.sum, v); err != nil {
		return fmt.Errorf("%w in SUM or AVG", err)
	}
	return nil
}

func (t *total) setFloat(sum float64) error {
	if t.sum = column.FloatValue(sum); math.IsInf(sum, 0) || math.IsNaN(sum) {
		return errDoubleRange
	}
	return nil
}

// over returns the sum divided by a count, or NULL if there are no terms. An exact
// result is rounded half away from zero to a decimal type, which it must fit.
func (t *total) over(divisor int64, result column.Type) (v column.Value, err error) {
	switch v = t.sum; {
	case t.count == 0:
		return column.Value{}, nil
	case v.Kind == column.Float:
		return column.FloatValue(v.Float() / float64(divisor)), nil
	case result.Kind == column.Float:
		return column.FloatValue(DecimalToFloat(v) / float64(divisor)), nil
	case divisor != 1:
		// One more place decides the rounding.
		v, err = DivDecimal(v, column.IntValue(divisor), int(result.Scale)+1)
	}
	if err == nil {
		v, err = FitDecimal(v, result)
	}
	if err != nil {
		return column.Value{}, fmt.Errorf("%w in SUM or AVG", err)
	}
	return v, nil
}

// MovingTotal is SUM and AVG over terms that can be taken out again. It sums
// DOUBLEs exactly too and rounds once, so its result depends only on the terms it
// holds: a huge term leaves no trace, and adding the terms again restores it.
type MovingTotal struct {
	total total
	// partials sum to the exact total of the DOUBLEs. They grow in magnitude and
	// do not overlap (Shewchuk, "Adaptive Precision Floating-Point Arithmetic", 1997).
	partials []float64
}

// Add adds a number that is not NULL.
func (m *MovingTotal) Add(v column.Value) error {
	if v.Kind != column.Float {
		return m.total.add(v)
	}
	m.total.count++
	return m.addFloat(v.Float())
}

// Remove takes out a number that was added.
func (m *MovingTotal) Remove(v column.Value) error {
	m.total.count--
	if v.Kind != column.Float {
		return m.total.apply(SubDecimal, v)
	}
	return m.addFloat(-v.Float())
}

// Sum returns the sum as a Float or, for exact terms, a decimal type; or NULL if there are no terms.
func (m *MovingTotal) Sum(result column.Type) (column.Value, error) { return m.total.over(1, result) }

// Avg is like Sum for the mean.
func (m *MovingTotal) Avg(result column.Type) (column.Value, error) {
	return m.total.over(m.total.count, result)
}

func (m *MovingTotal) addFloat(sum float64) error {
	kept := m.partials[:0]
	for _, partial := range m.partials {
		var lost float64
		if sum, lost = sumAndError(sum, partial); lost != 0 {
			kept = append(kept, lost)
		}
	}
	m.partials = append(kept, sum)
	return m.total.setFloat(m.rounded())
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

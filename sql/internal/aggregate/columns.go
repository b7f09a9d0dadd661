package aggregate

import (
	"math"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/storage/column"
)

// columnAdder is Totals that are faster with many rows at once.
type columnAdder interface {
	// addColumns returns false, having done nothing, if it does not know the vectors' types.
	addColumns(f *functions.Frame, groups []int32, inputs []*columnar.Vector) bool
}

// AddColumns is Totals.Add for each row of some vectors. Where groups is nil, all are of group 0.
func (fn *Function) AddColumns(f *functions.Frame, groups []int32, inputs []*columnar.Vector) {
	if adder, ok := fn.Totals.(columnAdder); ok && adder.addColumns(f, groups, inputs) {
		return
	}
	for row := range inputs[0].Len() {
		fn.row = valuesAt(fn.row, inputs, row)
		fn.Totals.Add(f, groupAt(groups, row), fn.row)
	}
}

func valuesAt(buffer []column.Value, inputs []*columnar.Vector, row int) []column.Value {
	buffer = buffer[:0]
	for _, input := range inputs {
		buffer = append(buffer, input.At(row))
	}
	return buffer
}

func groupAt(groups []int32, row int) int {
	if groups == nil {
		return 0
	}
	return int(groups[row])
}

type counts struct{ merging[int64] }

func (c *counts) addColumns(_ *functions.Frame, groups []int32, inputs []*columnar.Vector) bool {
	switch v, counts := inputs[0], c.of; {
	case len(inputs) > 1:
		return false
	case len(v.Marks) > 0:
		for row, mark := range v.Marks {
			counts[groupAt(groups, row)] += int64(1 - mark)
		}
	case groups == nil:
		counts[0] += int64(v.Len())
	default:
		for _, group := range groups {
			counts[group]++
		}
	}
	return true
}

type exactSums struct{ merging[exactSum] }

func (s *exactSums) addColumns(f *functions.Frame, groups []int32, inputs []*columnar.Vector) bool {
	v := inputs[0]
	if v.Kind.HasText() {
		return false
	}
	if groups == nil && s.of[0].addAll(v) {
		return true
	}
	sums, scale, isUnsigned := s.of, v.Scale, v.Kind == column.Uint
	for row, term := range v.Bits {
		if v.IsNull(row) {
			continue
		}
		state := &sums[groupAt(groups, row)]
		sum, fits := functions.AddInt(state.sum.Bits, term)
		if fits && state.sum.Kind == column.Decimal && state.sum.Scale == scale && (!isUnsigned || term >= 0) {
			state.sum.Bits = sum
			state.count++
		} else {
			state.add(f, v.At(row), 1)
		}
	}
	return true
}

// addAll returns false, having done nothing, unless the terms are too small to overflow and the sum has their scale.
func (s *exactSum) addAll(v *columnar.Vector) bool {
	const small = 1 << 48
	if len(v.Marks) > 0 || s.sum.Kind != column.Decimal || s.sum.Scale != v.Scale || v.Kind == column.Uint {
		return false
	}
	var total, spread int64
	for _, term := range v.Bits {
		total += term
		spread |= term + small
	}
	sum, fits := functions.AddInt(s.sum.Bits, total)
	if !fits || uint64(spread) >= 2*small {
		return false
	}
	s.sum.Bits = sum
	s.count += int64(len(v.Bits))
	return true
}

type roughSums struct{ merging[roughSum] }

// addColumns adds in the order of the rows, on which the rounding depends.
func (s *roughSums) addColumns(_ *functions.Frame, groups []int32, inputs []*columnar.Vector) bool {
	v, sums := inputs[0], s.of
	if groups == nil && len(v.Marks) == 0 {
		sum := sums[0].sum
		for _, term := range v.Bits {
			sum += math.Float64frombits(uint64(term))
		}
		sums[0] = roughSum{sum, sums[0].count + int64(len(v.Bits))}
		return true
	}
	for row, term := range v.Bits {
		if !v.IsNull(row) {
			state := &sums[groupAt(groups, row)]
			state.sum += math.Float64frombits(uint64(term))
			state.count++
		}
	}
	return true
}

// extremes is MIN or MAX.
type extremes struct {
	*merging[column.Value]
	isMax bool
	row   [1]column.Value
}

// addColumns leaves out the rows that plainly cannot change their group's value.
func (e *extremes) addColumns(f *functions.Frame, groups []int32, inputs []*columnar.Vector) bool {
	v := inputs[0]
	if v.Kind.HasText() || v.Kind == column.Uint {
		return false
	}
	// Flipping all bits reverses the order of integers, and flipping the sign that of doubles.
	var flip int64
	isDouble := v.Kind == column.Float
	switch {
	case e.isMax && isDouble:
		flip = math.MinInt64
	case e.isMax:
		flip = -1
	}
	values, kind, scale := e.of, v.Kind, v.Scale
	for row, bits := range v.Bits {
		held := &values[groupAt(groups, row)]
		next, least := bits^flip, held.Bits^flip
		isNoLess := next >= least
		if isDouble {
			isNoLess = math.Float64frombits(uint64(next)) >= math.Float64frombits(uint64(least))
		}
		if isNoLess && held.Kind == kind && held.Scale == scale || v.IsNull(row) {
			continue
		}
		e.row[0] = v.At(row)
		e.add(f, held, e.row[:])
	}
	return true
}

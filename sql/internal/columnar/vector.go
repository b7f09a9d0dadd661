// Package columnar computes a SELECT's expressions for a thousand rows at a time.
//
// It gives no expression its meaning; package scalar does. A kernel answers only where the answer is plain, and any
// other call is evaluated by its own node, once for each distinct list of arguments. A row that overflows, warns or
// fails is doubted: it leaves the batch and goes the general way, in its turn. So results, their order and their
// errors are those of the general way.
//
// One goroutine at a time uses a [Pipeline] and all that it returns.
package columnar

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// The marks of a row. What a marked row holds is arbitrary.
const (
	null uint8 = 1 << iota
	doubt
)

// Vector is an expression's values in the rows of a batch.
type Vector struct {
	shape
	Bits  []int64
	Texts []string
	// Marks is empty if no row has any. Outside this package a mark means NULL.
	Marks []uint8
	// Scales has each value's own scale, where those may be less than that of Bits.
	Scales []uint8
}

// shape is how values are held. It is the same for every batch.
type shape struct {
	Kind  column.Kind
	Scale uint8
	// ragged tells that there are Scales.
	ragged bool
}

const mostScale = 18

var powersOfTen = func() (powers [mostScale + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

var integers, doubles, moments = shape{Kind: column.Int}, shape{Kind: column.Float}, shape{Kind: column.Time}

func shapeOf(n *scalar.Node) shape {
	if !n.Loose {
		return shape{Kind: n.Type.Kind, Scale: n.Type.Scale}
	}
	scale := min(n.Type.Scale, mostScale)
	return shape{Kind: column.Decimal, Scale: scale, ragged: scale > 0}
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Bits) + len(v.Texts) }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return len(v.Marks) > 0 && v.Marks[row] != 0 }

func (v *Vector) isDoubted(row int) bool { return len(v.Marks) > 0 && v.Marks[row]&doubt != 0 }

// At returns a row's value.
func (v *Vector) At(row int) column.Value {
	switch {
	case v.IsNull(row):
		return column.Value{}
	case v.Kind.HasText():
		return column.Value{Kind: v.Kind, Text: v.Texts[row]}
	case v.ragged && v.Scales[row] != v.Scale:
		return column.DecimalValue(v.Bits[row]/powersOfTen[v.Scale-v.Scales[row]], v.Scales[row])
	}
	return column.Value{Kind: v.Kind, Scale: v.Scale, Bits: v.Bits[row]}
}

// NextUpTo returns the first row from one on, or Len, that may not sort after a value.
func (v *Vector) NextUpTo(row int, bound column.Value, descending bool) int {
	if bound.Kind != v.Kind || bound.Scale != v.Scale || v.Kind.HasText() || v.Kind == column.Uint {
		return row
	}
	for ; row < len(v.Bits); row++ {
		before, after := v.Bits[row], bound.Bits
		if descending {
			before, after = after, before
		}
		isUpTo := before <= after
		if v.Kind == column.Float {
			isUpTo = asFloat(before) <= asFloat(after)
		}
		if isUpTo || v.IsNull(row) {
			break
		}
	}
	return row
}

// longestText bounds the computed texts that a vector holds, and so its memory.
const longestText = 512

// set stores a value in a row that has no mark, or doubts the row if the value does not fit.
func (v *Vector) set(row int, value column.Value) {
	switch {
	case value.IsNull():
		v.mark(row, null)
	case v.Kind == column.Decimal:
		v.setExact(row, value)
	case value.Kind != v.Kind || len(value.Text) > longestText:
		v.mark(row, doubt)
	case v.Kind.HasText():
		v.Texts[row] = value.Text
	default:
		v.Bits[row] = value.Bits
	}
}

func (v *Vector) setExact(row int, value column.Value) {
	isNarrow := value.Kind == column.Decimal || value.Kind == column.Int || value.Kind == column.Uint && value.Bits >= 0
	if !isNarrow || value.Scale > v.Scale || value.Scale < v.Scale && !v.ragged {
		v.mark(row, doubt)
		return
	}
	bits, fits := functions.MulInt(value.Bits, powersOfTen[v.Scale-value.Scale])
	if !fits {
		v.mark(row, doubt)
	}
	v.Bits[row] = bits
	if v.ragged {
		v.Scales[row] = value.Scale
	}
}

func (v *Vector) mark(row int, marks uint8) { v.allMarks()[row] |= marks }

func (v *Vector) allMarks() []uint8 {
	if len(v.Marks) == 0 {
		clear(resize(&v.Marks, v.Len()))
	}
	return v.Marks
}

// giveUp doubts a row of a function that is NULL when an operand is, unless one is.
func (v *Vector) giveUp(row int) {
	if !v.IsNull(row) {
		v.mark(row, doubt)
	}
}

// inherit adds some kinds of mark from another vector.
func (v *Vector) inherit(from *Vector, kinds uint8) {
	if len(from.Marks) == 0 {
		return
	}
	marks := v.allMarks()[:len(from.Marks)]
	for row, mark := range from.Marks {
		marks[row] |= mark & kinds
	}
}

// reset makes room for some rows, with no marks and arbitrary values.
func (v *Vector) reset(rows int) *Vector {
	v.Marks = v.Marks[:0]
	if v.Kind.HasText() {
		resize(&v.Texts, rows)
	} else {
		resize(&v.Bits, rows)
	}
	if v.ragged {
		resize(&v.Scales, rows)
	}
	return v
}

// extend adds a row with no mark, and returns it.
func (v *Vector) extend() int {
	row, marks := v.Len(), v.Marks
	v.reset(row + 1)
	if len(marks) > 0 {
		v.Marks = append(marks, 0)
	}
	return row
}

// gather makes v the listed rows of another vector.
func (v *Vector) gather(from *Vector, rows []int32) *Vector {
	v.shape = from.shape
	gather(&v.Bits, from.Bits, rows)
	gather(&v.Texts, from.Texts, rows)
	gather(&v.Marks, from.Marks, rows)
	gather(&v.Scales, from.Scales, rows)
	return v
}

func gather[T any](to *[]T, from []T, rows []int32) {
	if len(from) == 0 {
		*to = (*to)[:0]
		return
	}
	out := resize(to, len(rows))
	for i, row := range rows {
		out[i] = from[row]
	}
}

// slice returns some rows, which share the vector's memory.
func (v *Vector) slice(from, to int) Vector {
	return Vector{v.shape, clip(v.Bits, from, to), clip(v.Texts, from, to), clip(v.Marks, from, to), clip(v.Scales, from, to)}
}

func clip[T any](s []T, from, to int) []T { return s[min(from, len(s)):min(to, len(s))] }

// resize keeps a slice's first items. New ones are arbitrary.
func resize[T any](s *[]T, length int) []T {
	if length > cap(*s) {
		*s = slices.Grow(*s, length-len(*s))
	}
	*s = (*s)[:length]
	return *s
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Package vec works on batches a column at a time: copying chosen rows,
// ordering them, and testing them against constants.
package vec

import (
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// MaxRows bounds the row numbers that Span can list.
const MaxRows = 1 << 16

var counting = func() []int32 {
	rows := make([]int32, MaxRows)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// Span lists the rows from one up to another. The list must not be changed.
func Span(from, to int) []int32 { return counting[from:to:to] }

// Extend lengthens a slice by n and returns the new part, whose content is arbitrary.
func Extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:]
}

// Resize makes a slice n long, with arbitrary content, and returns it.
func Resize[T any](s *[]T, n int) []T {
	*s = (*s)[:0]
	return Extend(s, n)
}

// Reset empties a vector for values of the given kind and scale.
func Reset(v *column.Vector, kind column.Kind, scale uint8) {
	v.Kind, v.Scale = kind, scale
	v.Truncate(0)
}

// ExtendNulls returns the NULL marks of n rows that are about to be added to v.
func ExtendNulls(v *column.Vector, n int) []bool {
	clear(Extend(&v.Nulls, v.Len()-len(v.Nulls)))
	return Extend(&v.Nulls, n)
}

func take[T any](dst *[]T, src []T, rows []int32) {
	out := Extend(dst, len(rows))
	for i, row := range rows {
		out[i] = src[row]
	}
}

// Take appends the listed rows of src to dst.
func Take(dst, src *column.Vector, rows []int32) {
	if len(src.Nulls) > 0 {
		nulls := ExtendNulls(dst, len(rows))
		for i, row := range rows {
			nulls[i] = src.IsNull(int(row))
		}
	}
	if src.Kind.HasText() {
		take(&dst.Texts, src.Texts, rows)
	} else {
		take(&dst.Bits, src.Bits, rows)
	}
}

// TakePositions appends the times and sequence numbers of the listed rows of src to dst.
func TakePositions(dst, src *column.Batch, rows []int32) {
	take(&dst.Times, src.Times, rows)
	take(&dst.Seqs, src.Seqs, rows)
}

// TakeRows appends the listed rows of src to dst, which has the same columns.
func TakeRows(dst, src *column.Batch, rows []int32) {
	TakePositions(dst, src, rows)
	for i := range dst.Columns {
		Take(&dst.Columns[i], &src.Columns[i], rows)
	}
}

// Repeat appends n copies of a value.
func Repeat(dst *column.Vector, value column.Value, n int) {
	if value.IsNull() {
		fill(ExtendNulls(dst, n), true)
	}
	if dst.Kind.HasText() {
		fill(Extend(&dst.Texts, n), value.Text)
	} else {
		fill(Extend(&dst.Bits, n), value.Bits)
	}
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

func clip[T any](s []T, from, to int) []T {
	to = min(to, len(s))
	return s[min(from, to):to:to]
}

// Slice makes view a window on some rows of src, sharing its memory.
func Slice(view, src *column.Batch, from, to int) *column.Batch {
	view.Times, view.Seqs = clip(src.Times, from, to), clip(src.Seqs, from, to)
	Resize(&view.Columns, len(src.Columns))
	for i := range src.Columns {
		v := &src.Columns[i]
		view.Columns[i] = column.Vector{
			Kind: v.Kind, Scale: v.Scale,
			Bits: clip(v.Bits, from, to), Texts: clip(v.Texts, from, to), Nulls: clip(v.Nulls, from, to),
		}
	}
	return view
}

// AppendRows appends some rows of src to dst, which has the same columns.
func AppendRows(dst, src *column.Batch, from, to int) {
	dst.Times = append(dst.Times, src.Times[from:to]...)
	dst.Seqs = append(dst.Seqs, src.Seqs[from:to]...)
	for i := range dst.Columns {
		d, s := &dst.Columns[i], &src.Columns[i]
		if nulls := clip(s.Nulls, from, to); len(nulls) > 0 {
			copy(ExtendNulls(d, len(nulls)), nulls)
		}
		d.Bits = append(d.Bits, clip(s.Bits, from, to)...)
		d.Texts = append(d.Texts, clip(s.Texts, from, to)...)
	}
}

// Reshape empties dst and gives it the columns of src.
func Reshape(dst, src *column.Batch) *column.Batch {
	dst.Times, dst.Seqs = dst.Times[:0], dst.Seqs[:0]
	Resize(&dst.Columns, len(src.Columns))
	for i := range src.Columns {
		Reset(&dst.Columns[i], src.Columns[i].Kind, src.Columns[i].Scale)
	}
	return dst
}

// SameShape reports whether two batches have the same columns.
func SameShape(a, b *column.Batch) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(x, y column.Vector) bool {
		return x.Kind == y.Kind && x.Scale == y.Scale
	})
}

// Size returns about how much memory some rows of a batch take.
func Size(b *column.Batch, from, to int) int {
	const position, number, stringHeader = 16, 8, 16
	size := (to - from) * position
	for i := range b.Columns {
		v := &b.Columns[i]
		size += len(clip(v.Bits, from, to)) * number
		for _, text := range clip(v.Texts, from, to) {
			size += stringHeader + len(text)
		}
	}
	return size
}

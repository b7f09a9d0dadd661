package column

import "slices"

// Vector is one column of a batch. Its values are in Texts if the kind has
// text, and otherwise in Bits; a NULL has a zero there.
type Vector struct {
	Kind  Kind
	Scale uint8
	Bits  []int64
	Texts []string
	// Nulls marks the NULL rows. Rows past its end are not NULL.
	Nulls []bool
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Bits) + len(v.Texts) }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return row < len(v.Nulls) && v.Nulls[row] }

// At returns a row's value.
func (v *Vector) At(row int) Value {
	switch {
	case v.IsNull(row):
		return Value{}
	case v.Kind.HasText():
		return Value{Kind: v.Kind, Text: v.Texts[row]}
	default:
		return Value{Kind: v.Kind, Scale: v.Scale, Bits: v.Bits[row]}
	}
}

// Append adds a value that is NULL or has the vector's kind and scale.
func (v *Vector) Append(value Value) {
	if value.Kind == Null {
		v.Nulls = append(v.Nulls, make([]bool, v.Len()-len(v.Nulls))...)
		v.Nulls = append(v.Nulls, true)
	}
	if v.Kind.HasText() {
		v.Texts = append(v.Texts, value.Text)
	} else {
		v.Bits = append(v.Bits, value.Bits)
	}
}

// Truncate keeps the first rows and the memory of the rest.
func (v *Vector) Truncate(rows int) {
	v.Bits = v.Bits[:min(rows, len(v.Bits))]
	v.Texts = v.Texts[:min(rows, len(v.Texts))]
	v.Nulls = v.Nulls[:min(rows, len(v.Nulls))]
}

// Batch is some events of one stream, by column.
type Batch struct {
	Times   []int64
	Seqs    []uint64
	Columns []Vector
}

// NewBatch returns an empty batch with columns of the given types.
func NewBatch(types []Type) *Batch {
	b := &Batch{Columns: make([]Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = Vector{Kind: t.Kind, Scale: t.Scale}
	}
	return b
}

// Len returns the number of events.
func (b *Batch) Len() int { return len(b.Times) }

// Position returns a row's place in event order.
func (b *Batch) Position(row int) Position { return Position{Time: b.Times[row], Seq: b.Seqs[row]} }

// Append adds an event with a value for each column.
func (b *Batch) Append(at Position, values []Value) {
	b.Times = append(b.Times, at.Time)
	b.Seqs = append(b.Seqs, at.Seq)
	for i := range b.Columns {
		b.Columns[i].Append(values[i])
	}
}

// Truncate keeps the first rows and the memory of the rest.
func (b *Batch) Truncate(rows int) {
	b.Times, b.Seqs = b.Times[:rows], b.Seqs[:rows]
	for i := range b.Columns {
		b.Columns[i].Truncate(rows)
	}
}

// Grow makes room for more rows.
func (b *Batch) Grow(rows int) {
	b.Times, b.Seqs = slices.Grow(b.Times, rows), slices.Grow(b.Seqs, rows)
	for i := range b.Columns {
		if v := &b.Columns[i]; v.Kind.HasText() {
			v.Texts = slices.Grow(v.Texts, rows)
		} else {
			v.Bits = slices.Grow(v.Bits, rows)
		}
	}
}

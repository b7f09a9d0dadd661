package rowpattern

import (
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// rows are the latest of a partition. A row's number counts from the partition's first.
type rows struct {
	// first is the number of the first that is held, and end that of the next to come.
	first, end int
	marks      []mark
	// values has those of each row in turn, and text counts the bytes that they point to.
	values []column.Value
	text   int
}

// mark is a row's event. Since the matches of an inner pattern can share a position, arrival gives their order.
type mark struct {
	column.Position
	arrival uint64
}

func (r *rows) mark(row int) *mark { return &r.marks[row-r.first] }

func (r *rows) valuesOf(row, width int) []column.Value {
	at := (row - r.first) * width
	return r.values[at : at+width]
}

// begin adds a row, whose values follow by add. It drops the rows before needed once they are
// the greater part, even if there is room, so that many partitions touch little memory.
func (r *rows) begin(at mark, needed, width int) {
	if 2*(needed-r.first) > len(r.marks) {
		r.dropBefore(needed, width)
	} else if len(r.marks) == cap(r.marks) {
		r.marks, r.values = doubled(r.marks), doubled(r.values)
	}
	r.marks = append(r.marks, at)
	r.end++
}

// doubled grows a full slice faster than append, which would copy a long search's several times over.
func doubled[T any](items []T) []T { return append(make([]T, 0, 2*len(items)), items...) }

func (r *rows) add(v column.Value) {
	if v.Text != "" {
		v = v.Clone()
		r.text += len(v.Text)
	}
	r.values = append(r.values, v)
}

func (r *rows) dropBefore(row, width int) {
	count := row - r.first
	if count <= 0 {
		return
	}
	if r.text > 0 {
		for _, v := range r.values[:count*width] {
			r.text -= len(v.Text)
		}
		r.values = slices.Delete(r.values, 0, count*width)
	} else { // There is nothing to let go of.
		r.values = append(r.values[:0], r.values[count*width:]...)
	}
	r.marks = append(r.marks[:0], r.marks[count:]...)
	r.first = row
}

// shrink gives back the memory of all but the rows from needed on.
func (r *rows) shrink(needed, width int) {
	r.dropBefore(needed, width)
	r.marks = cloneTightly(r.marks)
	r.values = cloneTightly(r.values)
}

// cloneTightly keeps nothing of a slice's array alive, even if the slice is empty.
func cloneTightly[T any](items []T) []T { return append([]T(nil), items...) }

func sizeOf[T any](items []T) int {
	var item T
	return cap(items) * int(unsafe.Sizeof(item))
}

func (r *rows) size() int { return sizeOf(r.marks) + sizeOf(r.values) + r.text }

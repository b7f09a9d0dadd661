package reference

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/sql/internal/builtin/detection"
	"github.com/sequentdb/sequent/storage/column"
)

// index holds the rows that pass a search's own conditions, in a bucket for each key.
type index struct {
	buckets  []bucket
	byNumber numbers
	byText   map[string]int32
	// list has an item for each bucket, if the search has a detection.Search.
	list detection.List
	// rows is by their values, if the search needs those.
	rows map[string]*row
}

// bucket stands at the edition that was last asked for. Events mostly come in the order of
// their commits, so that moving it to the next one's takes few steps, however many editions there are.
type bucket struct {
	// count is how many rows it has there.
	count int64
	// detail is nil while there is no more to say.
	*detail
}

type detail struct {
	// present lists the different rows, if the search needs their values.
	present []*row
	changes []change
	// applied counts the changes that have been made.
	applied int
	// isSorted and aggregates hold until the next change.
	isSorted   bool
	aggregates []column.Value
}

type row struct {
	column.Event
	count int64
	// at is its place in present, while count is positive.
	at int
}

type change struct {
	firstSeq uint64
	count    int64
	row      *row
}

// What things take, with their places in maps and slices that have room to grow.
const (
	bucketBytes = 3*int64(unsafe.Sizeof(bucket{})) + 48
	detailBytes = int64(unsafe.Sizeof(detail{}))
	rowBytes    = int64(unsafe.Sizeof(row{})) + 80
	valueBytes  = int64(unsafe.Sizeof(column.Value{}))
	changeBytes = 2 * int64(unsafe.Sizeof(change{}))
	// listBytes is for an item of a detection.List, and for each of its bytes.
	listBytes, listBytesEach = 256, 32
)

func (b *bucket) add(r *row, count int64) {
	b.count += count
	if r == nil {
		return
	}
	b.isSorted, b.aggregates = false, nil
	was := r.count > 0
	r.count += count
	switch is := r.count > 0; {
	case is && !was:
		r.at, b.present = len(b.present), append(b.present, r)
	case was && !is:
		last := b.present[len(b.present)-1]
		last.at, b.present[r.at] = r.at, last
		b.present = b.present[:len(b.present)-1]
	}
}

// moveTo brings the bucket to the edition that an event reads.
func (b *bucket) moveTo(seq uint64) {
	if b.detail == nil {
		return
	}
	for ; b.applied < len(b.changes) && b.changes[b.applied].firstSeq <= seq; b.applied++ {
		b.add(b.changes[b.applied].row, b.changes[b.applied].count)
	}
	for ; b.applied > 0 && b.changes[b.applied-1].firstSeq > seq; b.applied-- {
		b.add(b.changes[b.applied-1].row, -b.changes[b.applied-1].count)
	}
}

// sorted returns the rows in an order that does not depend on how they came there.
func (b *bucket) sorted() []*row {
	if !b.isSorted {
		slices.SortFunc(b.present, compareRows)
		for at, r := range b.present {
			r.at = at
		}
		b.isSorted = true
	}
	return b.present
}

func compareRows(a, b *row) int {
	return slices.CompareFunc(a.Values, b.Values, func(x, y column.Value) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Bits, y.Bits), cmp.Compare(x.Text, y.Text))
	})
}

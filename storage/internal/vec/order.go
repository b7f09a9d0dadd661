package vec

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// InOrder reports whether a batch is in event order.
func InOrder(b *column.Batch) bool {
	times, seqs := b.Times, b.Seqs
	for i := 1; i < len(times); i++ {
		if times[i] <= times[i-1] && (times[i] < times[i-1] || seqs[i] < seqs[i-1]) {
			return false
		}
	}
	return true
}

// Sorter finds the event order of batches, reusing its memory.
type Sorter struct {
	keys, spare []uint64
	order       []int32
}

// Order lists the rows of a batch in event order. The list is lent until the next call.
func (s *Sorter) Order(b *column.Batch) []int32 {
	const worthRadix = 128
	order := Resize(&s.order, b.Len())
	if len(order) < worthRadix || !s.orderByTime(b.Times, order) {
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortFunc(order, func(x, y int32) int { return b.Position(int(x)).Compare(b.Position(int(y))) })
		return order
	}
	bySeq := func(x, y int32) int { return cmp.Compare(b.Seqs[x], b.Seqs[y]) }
	for from := 0; from < len(order); {
		to, time := from+1, b.Times[order[from]]
		for to < len(order) && b.Times[order[to]] == time {
			to++
		}
		if to-from > 1 {
			slices.SortFunc(order[from:to], bySeq)
		}
		from = to
	}
	return order
}

// orderByTime radix-sorts words that hold a time above a row number. It
// reports false if the two do not fit in a word.
func (s *Sorter) orderByTime(times []int64, order []int32) bool {
	const digitBits = 11
	oldest := slices.Min(times)
	rowBits := bits.Len(uint(len(times)))
	keyBits := rowBits + bits.Len64(uint64(slices.Max(times)-oldest))
	if keyBits > 64 {
		return false
	}
	keys, spare := Resize(&s.keys, len(times)), Resize(&s.spare, len(times))
	for row, time := range times {
		keys[row] = uint64(time-oldest)<<rowBits | uint64(row)
	}
	for shift := rowBits; shift < keyBits; shift += digitBits {
		var starts [1 << digitBits]int32
		for _, key := range keys {
			starts[key>>(shift&63)%(1<<digitBits)]++
		}
		var total int32
		for digit, count := range &starts {
			starts[digit], total = total, total+count
		}
		for _, key := range keys {
			start := &starts[key>>(shift&63)%(1<<digitBits)]
			spare[*start] = key
			*start++
		}
		keys, spare = spare, keys
	}
	for i, key := range keys {
		order[i] = int32(key & (1<<rowBits - 1))
	}
	return true
}

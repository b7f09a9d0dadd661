package reference

import (
	"math/bits"
	"math/rand/v2"
)

// numbers finds the buckets of numeric keys. It only ever grows, which lets it take half the time of a map.
type numbers struct {
	slots []numberSlot
	count int
	// factor is random, so that no table can be made to collide.
	factor uint64
	shift  int
}

type numberSlot struct {
	number int64
	// bucket counts from 1, and is 0 in a free slot.
	bucket int32
}

func (n *numbers) slot(number int64) *numberSlot {
	high, low := bits.Mul64(uint64(number), n.factor)
	at := (high ^ low) * n.factor >> n.shift
	for n.slots[at].bucket != 0 && n.slots[at].number != number {
		at = (at + 1) & uint64(len(n.slots)-1)
	}
	return &n.slots[at]
}

func (n *numbers) find(number int64) (bucket int32, found bool) {
	if n.count == 0 {
		return 0, false
	}
	bucket = n.slot(number).bucket
	return bucket - 1, bucket != 0
}

func (n *numbers) add(number int64, bucket int32) {
	if n.count++; 2*n.count > len(n.slots) {
		n.grow()
	}
	*n.slot(number) = numberSlot{number, bucket + 1}
}

func (n *numbers) grow() {
	const least = 16
	old := n.slots
	if old == nil {
		n.factor = rand.Uint64() | 1
	}
	n.slots = make([]numberSlot, max(least, 2*len(old)))
	n.shift = bits.LeadingZeros64(uint64(len(n.slots) - 1))
	for _, s := range old {
		if s.bucket != 0 {
			*n.slot(s.number) = s
		}
	}
}

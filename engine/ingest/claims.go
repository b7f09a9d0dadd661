package ingest

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/sequentdb/sequent/catalog"
)

// A load can hold millions of claims, so they lie in a few arrays with no pointers for the collector to follow.

// claim is a stream's unique key or a table's row, which one transaction at a time may hold. Its name is only lent.
type claim struct {
	owner catalog.ID
	name  []byte
}

var claimSeed = maphash.MakeSeed()

func (c claim) hash() uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return maphash.Bytes(claimSeed, c.name) + uint64(c.owner)*goldenRatio
}

// claimList is claims of one locker, in the order in which it took them. Only that changes it, under the table's lock.
type claimList struct {
	locker *Locker
	// id is its number in a claimIndex, while it has claims.
	id      uint32
	entries []claimEntry
	names   []byte
}

type claimEntry struct {
	owner catalog.ID
	// end is where the name ends.
	end int
}

func (l *claimList) len() int { return len(l.entries) }

func (l *claimList) at(i int) claim {
	start := 0
	if i > 0 {
		start = l.entries[i-1].end
	}
	return claim{l.entries[i].owner, l.names[start:l.entries[i].end]}
}

// sorted returns the places of the claims in about the order of their names, in which Pebble takes them fastest.
func (l *claimList) sorted() []uint64 {
	const placeBits, digitBits = 24, 10
	order := make([]uint64, l.len())
	shared := l.sharedPrefix()
	for i := range order {
		var start [8]byte
		copy(start[:], l.at(i).name[shared:])
		order[i] = binary.BigEndian.Uint64(start[:])>>placeBits<<placeBits | uint64(i)
	}
	if len(order) > 1<<digitBits {
		order = sortByTopBits(order, placeBits, digitBits)
	} else {
		slices.Sort(order)
	}
	byName := func(a, b uint64) int { return bytes.Compare(l.at(int(a)).name, l.at(int(b)).name) }
	for from := 0; from < len(order); {
		start, to := order[from]>>placeBits, from
		for ; to < len(order) && order[to]>>placeBits == start; to++ {
			order[to] &= 1<<placeBits - 1
		}
		if to-from > 1 {
			slices.SortFunc(order[from:to], byName)
		}
		from = to
	}
	return order
}

func (l *claimList) sharedPrefix() (length int) {
	if l.len() == 0 {
		return 0
	}
	prefix := l.at(0).name
	for i := 1; i < l.len(); i++ {
		for !bytes.HasPrefix(l.at(i).name, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return len(prefix)
}

// sortByTopBits is a radix sort that passes over the lowest bits.
func sortByTopBits(words []uint64, lowBits, digitBits int) []uint64 {
	spare, starts := make([]uint64, len(words)), make([]int, 1<<digitBits)
	mask := uint64(len(starts) - 1)
	for shift := lowBits; shift < 64; shift += digitBits {
		clear(starts)
		for _, word := range words {
			starts[word>>shift&mask]++
		}
		total := 0
		for digit, count := range starts {
			starts[digit], total = total, total+count
		}
		for _, word := range words {
			start := &starts[word>>shift&mask]
			spare[*start] = word
			*start++
		}
		words, spare = spare, words
	}
	return words
}

// claimIndex finds the list that has a claim.
type claimIndex struct {
	slots []claimSlot
	count int
	// lists is by id less 1, and free has the ids that are not in use.
	lists []*claimList
	free  []uint32
}

// claimSlot is empty if list is 0.
type claimSlot struct{ hash, list, place uint32 }

func (x *claimIndex) home(hash uint32) int {
	return int(hash >> (bits.LeadingZeros32(uint32(len(x.slots) - 1))))
}

func (x *claimIndex) after(at int) int { return (at + 1) & (len(x.slots) - 1) }

// find returns a claim's slot, or the empty one that it would take.
func (x *claimIndex) find(c claim, hash uint32) int {
	for at := x.home(hash); ; at = x.after(at) {
		s := x.slots[at]
		if s.list == 0 {
			return at
		}
		if s.hash != hash {
			continue
		}
		if other := x.lists[s.list-1].at(int(s.place)); other.owner == c.owner && bytes.Equal(other.name, c.name) {
			return at
		}
	}
}

// holder returns nil for a claim that is free.
func (x *claimIndex) holder(c claim) *Locker {
	if x.count == 0 {
		return nil
	}
	if s := x.slots[x.find(c, uint32(c.hash()))]; s.list != 0 {
		return x.lists[s.list-1].locker
	}
	return nil
}

// add puts a claim on a list, or returns the locker that has it.
func (x *claimIndex) add(to *claimList, c claim) (holder *Locker) {
	if 3*x.count >= 2*len(x.slots) {
		x.grow()
	}
	hash := uint32(c.hash())
	s := &x.slots[x.find(c, hash)]
	if s.list != 0 {
		return x.lists[s.list-1].locker
	}
	if to.len() == 0 {
		x.enrol(to)
	}
	*s = claimSlot{hash, to.id, uint32(to.len())}
	x.count++
	to.names = append(doubled(to.names, len(c.name)), c.name...)
	to.entries = append(doubled(to.entries, 1), claimEntry{c.owner, len(to.names)})
	return nil
}

// doubled makes room as append does for small slices. Large ones it grows by a quarter, and so copies four times as much.
func doubled[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	return slices.Grow(s, len(s)+more)
}

func (x *claimIndex) enrol(l *claimList) {
	if len(x.free) == 0 {
		x.lists = append(x.lists, nil)
		x.free = append(x.free, uint32(len(x.lists)))
	}
	l.id, x.free = x.free[len(x.free)-1], x.free[:len(x.free)-1]
	x.lists[l.id-1] = l
}

const fewestClaimSlots = 64

func (x *claimIndex) grow() {
	old := x.slots
	x.slots = make([]claimSlot, max(2*len(old), fewestClaimSlots))
	for _, s := range old {
		if s.list == 0 {
			continue
		}
		at := x.home(s.hash)
		for x.slots[at].list != 0 {
			at = x.after(at)
		}
		x.slots[at] = s
	}
}

// truncate gives up all but the first claims of a list.
func (x *claimIndex) truncate(l *claimList, keep int) {
	if keep >= l.len() {
		return
	}
	if x.count -= l.len() - keep; x.count == 0 && len(x.slots) > fewestClaimSlots {
		x.slots = nil // and with them the memory of a large load
	}
	for i := keep; i < l.len() && x.slots != nil; i++ {
		c := l.at(i)
		x.empty(x.find(c, uint32(c.hash())))
	}
	if keep > 0 {
		l.entries, l.names = l.entries[:keep], l.names[:l.entries[keep-1].end]
		return
	}
	x.lists[l.id-1], x.free = nil, append(x.free, l.id)
	l.entries, l.names = nil, nil
}

// empty moves later slots back, so that no search ends early at the gap.
func (x *claimIndex) empty(gap int) {
	mask := len(x.slots) - 1
	for at := x.after(gap); x.slots[at].list != 0; at = x.after(at) {
		if (at-x.home(x.slots[at].hash))&mask >= (at-gap)&mask {
			x.slots[gap], gap = x.slots[at], at
		}
	}
	x.slots[gap] = claimSlot{}
}

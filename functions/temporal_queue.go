package functions

import (
	"math/bits"
	"unsafe"
)

// queue is a ring that grows and shrinks with its contents. It is small, since
// there may be one for each of millions of keys. The zero queue is empty.
type queue[T any] struct {
	ring        []T // its length is zero or a power of two
	head, count uint32
}

func (q *queue[T]) len() int { return int(q.count) }

func (q *queue[T]) at(i int) *T { return &q.ring[(int(q.head)+i)&(len(q.ring)-1)] }

func (q *queue[T]) back() *T { return q.at(q.len() - 1) }

func (q *queue[T]) push(item T) {
	if q.len() == len(q.ring) {
		q.resize(max(1, 2*len(q.ring)))
	}
	q.count++
	*q.back() = item
}

func (q *queue[T]) dropFront() {
	*q.at(0) = *new(T)
	q.head++
	q.shorten()
}

func (q *queue[T]) dropBack() {
	*q.back() = *new(T)
	q.shorten()
}

func (q *queue[T]) shorten() {
	const worthShrinking = 16
	q.count--
	if len(q.ring) >= worthShrinking && q.len() <= len(q.ring)/4 {
		q.resize(len(q.ring) / 2)
	}
}

func (q *queue[T]) resize(capacity int) {
	ring := make([]T, capacity)
	for i := range q.len() {
		ring[i] = *q.at(i)
	}
	q.ring, q.head = ring, 0
}

// size returns the bytes of the least ring for these items, which a restart does not change.
func (q *queue[T]) size() int64 {
	if q.count == 0 {
		return 0
	}
	return int64(unsafe.Sizeof(*new(T))) << bits.Len32(q.count-1)
}

package column

import (
	"cmp"
	"math"
	"unsafe"
)

// Times are microseconds since 1970 in UTC. These two lie beyond every event,
// and far enough inside int64 that adding durations to them cannot overflow.
const (
	Beginning int64 = -1 << 61
	Never     int64 = 1 << 61
)

// MaxDuration bounds every duration, and every sum of them in one query: about 18,000 years.
const MaxDuration int64 = 1 << 59

// Position is a place in event order: by time, then by sequence number.
// Sequence numbers start at 1.
type Position struct {
	Time int64  `json:"time"`
	Seq  uint64 `json:"seq"`
}

// StartOf returns the position before every event of an instant.
func StartOf(time int64) Position { return Position{Time: time} }

// EndOf returns the position after every event of an instant.
func EndOf(time int64) Position { return Position{Time: time, Seq: math.MaxUint64} }

// Before reports whether p comes strictly before q.
func (p Position) Before(q Position) bool {
	return p.Time < q.Time || p.Time == q.Time && p.Seq < q.Seq
}

// Compare returns -1, 0 or 1 as p is before, at or after q.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Time, q.Time), cmp.Compare(p.Seq, q.Seq))
}

// Event is one event with the columns that its reader asked for.
type Event struct {
	Position
	// Input says which of a query's inputs the event came from.
	Input  int
	Values []Value
}

// Clone returns a copy that shares no memory with e.
func (e *Event) Clone() *Event {
	clone := &Event{}
	clone.CopyFrom(e)
	return clone
}

// CopyFrom makes e a copy of other that shares no memory with it, reusing e's own.
func (e *Event) CopyFrom(other *Event) {
	e.Position, e.Input = other.Position, other.Input
	e.Values = append(e.Values[:0], other.Values...)
	for i := range e.Values {
		if e.Values[i].Kind.HasText() {
			e.Values[i] = e.Values[i].Clone()
		}
	}
}

// Size returns about how many bytes a clone of e takes.
func (e *Event) Size() int64 { return int64(unsafe.Sizeof(*e)) + SizeOf(e.Values) }

// SizeOf returns about how many bytes the values take.
func SizeOf(values []Value) int64 {
	size := len(values) * int(unsafe.Sizeof(Value{}))
	for i := range values {
		size += len(values[i].Text)
	}
	return int64(size)
}

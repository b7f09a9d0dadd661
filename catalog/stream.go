package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/sequentdb/sequent/storage/column"
)

// Stamped is the TimeColumn of a stream whose times the server gives.
const Stamped = -1

// DefaultMaxAhead allows for clocks that are a little off, but not for a wrong time zone.
const DefaultMaxAhead = int64(5 * time.Minute / time.Microsecond)

// Stream is an append-only table of events. A duration of 0 is an option not given.
type Stream struct {
	Object
	// Columns are the declared ones, without _time and _seq. New ones go at the end.
	Columns []Column `json:"columns"`
	// Dropped lists, in order, the slots of stored events whose columns have been dropped.
	Dropped []int `json:"dropped,omitempty"`
	// Revision counts the changes that dropped or modified a column.
	Revision int `json:"revision,omitempty"`
	// TimeColumn is the index of the event time's column, or Stamped.
	TimeColumn int `json:"timeColumn"`
	// TimeUnit is the length of one unit of a numeric time column.
	TimeUnit  int64   `json:"timeUnit,omitempty"`
	Key       []int   `json:"key,omitempty"`
	Unique    []Index `json:"unique,omitempty"`
	Lateness  int64   `json:"lateness,omitempty"`
	MaxDelay  int64   `json:"maxDelay,omitempty"`
	MaxAhead  int64   `json:"maxAhead,omitempty"`
	Retention int64   `json:"retention,omitempty"`
}

// Kind implements Definition.
func (*Stream) Kind() string { return "stream" }

// IsStamped reports whether the server gives the events their time.
func (s *Stream) IsStamped() bool { return s.TimeColumn == Stamped }

// FollowsWall reports whether the stream lets clocks follow the wall clock, MaxDelay behind.
func (s *Stream) FollowsWall() bool { return s.IsStamped() || s.MaxDelay > 0 }

// EffectiveLateness returns how long live patterns wait for events out of order.
func (s *Stream) EffectiveLateness() int64 { return cmp.Or(s.Lateness, s.MaxDelay) }

// EffectiveMaxAhead returns how far in the future an event may be.
func (s *Stream) EffectiveMaxAhead() int64 { return cmp.Or(s.MaxAhead, DefaultMaxAhead) }

// Types returns the types of the declared columns.
func (s *Stream) Types() []column.Type {
	types := make([]column.Type, len(s.Columns))
	for i := range s.Columns {
		types[i] = s.Columns[i].Type
	}
	return types
}

// AllColumns returns the index of each declared column.
func (s *Stream) AllColumns() []int {
	columns := make([]int, len(s.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// Slot returns a declared column's place in stored events, which never changes.
func (s *Stream) Slot(index int) int {
	for _, dropped := range s.Dropped {
		if dropped <= index {
			index++
		}
	}
	return index
}

// Index returns the declared column that has a slot, or -1 if it has been dropped.
func (s *Stream) Index(slot int) int {
	before, isDropped := slices.BinarySearch(s.Dropped, slot)
	if isDropped {
		return -1
	}
	return slot - before
}

// HasColumnsOf reports whether two definitions of one stream have the same columns.
func (s *Stream) HasColumnsOf(other *Stream) bool {
	return s.Revision == other.Revision && len(s.Columns) == len(other.Columns)
}

// Package window groups each key's events into TUMBLE, HOP and SESSION windows. It is a pure
// matcher, as package machine asks, and uses the terms of docs/windows.md.
//
// # Method
//
// The starts and ends of all windows cut time into panes (grid.go), and a key keeps the aggregates of each pane in which
// it has events. A window is then some whole panes, which are merged when it ends (merge.go). A session is one pane that grows.
//
// All keys' windows end together, so the only timer is the next end. Sessions end in the order of their keys' latest events.
//
// # Cost
//
// An event takes one lookup and O(1) for each aggregate. So does a window, amortized, however many panes it has, except that COUNT DISTINCT,
// PERCENTILE and JSON_ARRAYAGG go through all its values. Only those three keep values. A key with no open window takes no memory.
package window

import (
	"time"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Program is a compiled query with WINDOW.
type Program struct {
	// Variable names the events in Match.Events.
	Variable string
	// Filter, if set, picks the events. Key gives an event's key in canonical form, and KeyValues as it is shown.
	// These and the aggregates' arguments read the event from Vars[0].
	Filter         functions.Predicate
	Key, KeyValues []functions.Expr
	Aggregates     []functions.Aggregate
	// KeyColumn is the place in Event.Values of a key that is one number in canonical form. ArgColumns has that of each
	// aggregate's argument, if the aggregate takes it as a column. Otherwise they are Computed, or EveryEvent for COUNT(*).
	KeyColumn  int
	ArgColumns []int

	// Length and Step are in microseconds. A Step of 0 makes sessions, with Length for their gap.
	Length, Step int64
	// Zone is the one in which they are measured.
	Zone *time.Location

	// Having, if set, and Return read Vars[0], whose Event has the KeyValues of the window's first event and whose Aggregates are the window's.
	Having functions.Predicate
	Return []functions.Expr
}

// What stands for the place of something that is no column.
const (
	Computed   = -1
	EveryEvent = -2
)

// Lookback returns how long before its match_time an event can bear on a window, or column.Never.
func (p *Program) Lookback() int64 {
	switch {
	case p.Step == 0:
		return column.Never
	case p.Zone != time.UTC:
		return p.Length + day // which is more than any clock was ever put back
	}
	return p.Length
}

// Package temporal matches WHEN conditions, and computes temporal and rolling
// functions for the events of other queries. It uses the terms of docs/temporal.md.
//
// # Method
//
// Time is not stepped through. Each part of a condition keeps, for each key, a
// functions.Track: the spans of time in which the part is true, including the one
// to come if the key stays silent. For each event, and each timer that is due (matcher.go):
//
//  1. The event is added to its key's tracks (key.go), which drop the spans
//     that the condition can no longer reach.
//  2. The condition is asked by looking its parts up at the moments that the chain of
//     true leads to (chain.go). A change from false to true is a match.
//  3. The same pass has found the first time at which any of those answers changes
//     without an event. The key's timer is set for then (timers.go), unless the condition only counts.
//
// A match can begin an episode, whose repeats and end the same timer wakes the key for (episodes.go).
//
// A deriver (deriver.go) only adds events to windows. It is asked at events alone, so it has no timers.
//
// # Cost
//
// The work follows the number of events and changes of truth, not the periods' length.
// Asking takes one lookup for each part, unless an OR stands to the right of an AND THEN:
// the left side is then asked for each start of the right, which Validate bounds.
// Setting a timer takes O(log n) for n keys.
//
// A key takes memory for its latest event, for the spans within the condition's reach, for
// the marks of AT LEAST, and for one period of each rolling function's values. Only EXPIRE AFTER frees a key.
package temporal

import (
	"fmt"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Program is a compiled WHEN query. It has one input, which needs NeedsFirst
// if it has a Filter and does not only count, and all its expressions read Vars[0].Event.
type Program struct {
	// Variable names the event in Match.Events.
	Variable string
	// Filter is WHERE, or nil, and FilterText its source. It cannot read Calls.
	Filter     functions.Predicate
	FilterText string
	// Key gives the key's values in canonical form, and KeyValues gives them as
	// they are shown. Both are empty if the whole stream is one key.
	Key, KeyValues []functions.Expr
	// Calls are the functions that give a value for an event: the rolling ones,
	// and temporal ones inside a p or in RETURN. They read the key's filtered
	// history. Their values are appended to Event.Values in this order, so a call
	// can read those before it. A temporal function's value is the Int 0 or 1, a
	// count's an Int, and PercentOfTime's a Float.
	Calls     []functions.Temporal
	Condition *Condition
	// ExpireAfter and Suppress are in microseconds, and 0 if absent.
	ExpireAfter, Suppress int64
	// Repeat is REPEAT EVERY, likewise. WithResolved asks for a row at an episode's end, whose first value is then Resolved.
	Repeat       int64
	WithResolved bool
	// Return reads the key's latest event, with the values of Calls.
	Return []functions.Expr
	// Restore, if set, converts each key's saved latest event as it is loaded.
	Restore func(*column.Event) error
}

// Op is how a condition is made.
type Op uint8

// A condition is one temporal function, or joins two conditions.
const (
	Part Op = iota
	Or
	And
	AndThen
)

// Condition is a node of the tree after WHEN.
type Condition struct {
	Op Op
	// Text is the node's source, for explanations.
	Text string
	// Function is a Part's function: one of the six temporal ones, OnLast for a bare p.
	Function functions.Temporal
	// Left and Right are the operands of the other ops, as written.
	Left, Right *Condition
}

// maxLookups bounds the work of asking a condition once. Each OR on the right of an
// AND THEN doubles the moments at which the left is asked, so a short text could need billions.
const maxLookups = 4096

// Validate refuses a condition that would take too long to ask.
func (p *Program) Validate() error {
	if lookups, _ := p.Condition.cost(); lookups > maxLookups {
		return fmt.Errorf("the condition is too large: it may ask its parts at most %d times in all, "+
			"and AND THEN asks its left side once for each start of its right", maxLookups)
	}
	return nil
}

// cost returns the most lookups of parts that asking a condition takes, and the
// most starts that it gives. Both stop growing just past maxLookups.
func (c *Condition) cost() (lookups, starts int) {
	if c.Op == Part {
		return 1, 1
	}
	leftLookups, leftStarts := c.Left.cost()
	lookups, starts = c.Right.cost()
	if c.Op == AndThen {
		lookups = lookups + starts*leftLookups
		starts = starts * leftStarts
	} else {
		lookups = lookups + leftLookups
		starts = starts + leftStarts
	}
	return min(lookups, maxLookups+1), min(starts, maxLookups+1)
}

// OnlyCounts reports whether the condition can turn true only at an event that
// satisfies one of its predicates, and reads no other event. Any other event
// then matters only by having the key asked, between two truths of one instant.
func (p *Program) OnlyCounts() bool {
	return len(p.Calls) == 0 && p.ExpireAfter == 0 && !p.hasEpisodes() && p.Condition.onlyCounts()
}

func (c *Condition) onlyCounts() bool {
	if c.Op != Part {
		return c.Op != AndThen && c.Left.onlyCounts() && c.Right.onlyCounts()
	}
	return c.Function.Kind == functions.AtLeastOnce || c.Function.Kind == functions.AtLeastTimes && c.Function.Times > 0
}

// LongestPeriod returns the least that EXPIRE AFTER may be: the condition's
// longest period, summed across AND THEN, or that of a call if it is longer.
// It stops growing just past column.MaxDuration, which a query may not exceed.
func (p *Program) LongestPeriod() int64 {
	return max(p.Condition.reach(), longestPeriod(p.Calls))
}

func (c *Condition) reach() int64 {
	switch c.Op {
	case Part:
		return c.Function.Period
	case AndThen:
		return min(c.Left.reach()+c.Right.reach(), column.MaxDuration+1)
	default:
		return max(c.Left.reach(), c.Right.reach())
	}
}

func longestPeriod(calls []functions.Temporal) int64 {
	var longest int64
	for i := range calls {
		longest = max(longest, calls[i].Period)
	}
	return longest
}

package sequence

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Program is a compiled sequence query. Durations are in microseconds, and 0
// means that the clause is absent. It must pass Validate before it runs.
type Program struct {
	// Inputs is indexed by Event.Input.
	Inputs []Input
	// Components has one entry for each variable in the order written, and so
	// matches Frame.Vars. A group !(T v, U w) is two negated components.
	Components []Component
	// Conjuncts leaves out those that the partition keys stand for.
	Conjuncts []Conjunct
	// Partition is the partitioning as written, such as "[k]", for explanations.
	Partition string
	Within    int64
	Strategy  Strategy
	// SkipPastLast is AFTER MATCH SKIP PAST LAST EVENT.
	SkipPastLast bool
	Suppress     int64
	// Returns gives Match.Values. It reads the positive variables, each run as a whole.
	// The Binding of a step that is left out has no Event.
	Returns []functions.Expr
	// Unwanted may list some of Returns that always give NULL.
	Unwanted []int
	// PartitionValues shows the partition, for machine.Attempts. It reads the first event of the first step.
	PartitionValues []functions.Expr
}

// Input is a stream or pattern that the query names.
type Input struct {
	Name string
	// Key gives the partition of the event in Vars[0].Event. All inputs give the
	// same kinds and scales, and identical values exactly where = holds. An event
	// with a NULL here is in no partition, which also serves [k = 'x'].
	Key []functions.Expr
	// Keyings, if set, takes the place of Key, for components that find their partition in different columns.
	Keyings []Keying
	// Transient may list places in Event.Values that only Key and the conjuncts
	// which ReadsOneEvent read. Those values are not kept.
	Transient []int
	// Restore, if set, converts each saved event as it is loaded.
	Restore func(*column.Event) error
}

// Keying is an Input.Key for some components. There can be at most 64 components then.
type Keying struct {
	Key        []functions.Expr
	Components []int
}

// kept returns the places that are not transient in events with so many values.
func (in *Input) kept(width int) []int {
	var places []int
	for place := range width {
		if !slices.Contains(in.Transient, place) {
			places = append(places, place)
		}
	}
	return places
}

// Component is one variable of the sequence.
type Component struct {
	Variable string
	// Text is the component as written, for explanations.
	Text string
	// Inputs lists the inputs whose events it takes: several for ANY.
	Inputs []int
	// Run tells that it binds from Min (at least 1) to Max events. A Max of 0 is no bound.
	Run      bool
	Min, Max int
	// Aggregates gives Binding.Aggregates of a run: over b[..i-1] in a conjunct
	// about b[i], and elsewhere over b[], so one entry serves both. An argument
	// reads the run's Binding.Event, and may read the events of earlier positive components.
	Aggregates []functions.Aggregate
	Negated    bool
	// For is the FOR of a negation that no positive component follows.
	For int64
	// Until, if set, takes the place of For. It gives a Time or NULL, and reads what Returns does.
	Until functions.Expr
	// Optional lets a positive component be left out, unless it is the first or the last.
	Optional bool
}

// Conjunct is one part of WHERE.
type Conjunct struct {
	// Holds is also true for an ANY event that lacks a column which it names.
	Holds functions.Predicate
	Text  string
	// Refs lists everything it reads, in any order, repeats allowed. The rest of
	// the frame is undefined when it is evaluated.
	Refs []Ref
}

// ReadsOneEvent reports whether the conjunct reads nothing but one variable's Each.
func (c *Conjunct) ReadsOneEvent() bool {
	return !slices.ContainsFunc(c.Refs, func(r Ref) bool { return r.Part != Each || r.Component != c.Refs[0].Component })
}

// Ref is one thing that a conjunct reads.
type Ref struct {
	// Component indexes Program.Components.
	Component int
	Part      Part
	// Aggregate indexes Component.Aggregates, for AggregateBefore and AggregateWhole.
	Aggregate int
	// LastOnly tells that a Whole is not b.LEN.
	LastOnly bool
}

// Part says how a conjunct reads a variable. Only a run has parts other than Each.
type Part uint8

// The parts, with the field of functions.Binding that holds each.
const (
	Each            Part = iota // v.x, b.x, b[i].x: Event
	Previous                    // b[i-1].x: Previous
	AggregateBefore             // AVG(b[..i-1].x): Aggregates
	First                       // b[1].x: First
	Whole                       // b[b.LEN].x: Event; b.LEN: Len
	AggregateWhole              // SUM(b[].x): Aggregates
)

// Strategy says which events an attempt may pass over.
type Strategy uint8

// The strategies.
const (
	SkipTillAnyMatch Strategy = iota
	SkipTillNextMatch
	PartitionContiguity
	StrictContiguity
)

// String returns the strategy's name in SQL.
func (s Strategy) String() string {
	return [...]string{"skip_till_any_match", "skip_till_next_match", "partition_contiguity", "strict_contiguity"}[s]
}

// Filterable reports whether an event may be left out if, for each component
// that takes its input, it fails a conjunct which reads only that component's
// Each. Under contiguity it may not, since any event can end an attempt.
func (p *Program) Filterable() bool { return p.Strategy <= SkipTillNextMatch }

// Lookback returns how long before its match_time an event can bear on a match,
// or column.Never if all history can.
func (p *Program) Lookback() int64 {
	if p.SkipPastLast || p.Suppress > 0 || slices.ContainsFunc(p.Components, func(c Component) bool { return c.Until != nil }) {
		return column.Never
	}
	var wait int64
	for _, c := range p.Components {
		wait = max(wait, c.For)
	}
	first, last := p.Components[0], p.Components[len(p.Components)-1]
	switch {
	case first.Negated && last.Negated:
		return p.Within + max(p.Within, wait)
	case p.Within > 0:
		return p.Within + wait
	case !first.Negated && !first.Run && p.positives() == 1:
		return wait
	default:
		return column.Never
	}
}

func (p *Program) positives() int {
	count := 0
	for _, c := range p.Components {
		if !c.Negated {
			count++
		}
	}
	return count
}

// Package sequencetest makes random sequence queries and events, and matches
// them by brute force, straight from the language reference. A query prints as
// SQL and builds a sequence.Program, so the same model tests the matcher alone
// and the whole server.
package sequencetest

import (
	"math/rand/v2"
	"slices"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
)

// Streams names the streams. All have the columns id, t, k and v, and all but the last also w.
var Streams = []string{"A", "B", "C"}

// Null is the NULL of a column.
const Null = -1

// Event is one event. Times and durations in this package are whole seconds.
type Event struct {
	ID, Time int64
	// Stream indexes Streams.
	Stream  int
	K, V, W int64
}

func hasW(stream int) bool { return stream < len(Streams)-1 }

// Query is a sequence query.
type Query struct {
	Components       []Component
	Conjuncts        []Conjunct
	Partitioned      bool
	Within, Suppress int64
	Strategy         sequence.Strategy
	Skip             bool
	// By, which excludes Partitioned, has each component take its partition from k, or from v if it has ByV.
	By bool
}

// Component is one variable. A Min of 0 is a single event, and a Max of 0 no bound.
type Component struct {
	Streams  []int
	Min, Max int
	Negated  bool
	For      int64
	// Until makes the deadline v seconds after the first event, by that event's v.
	Until, Optional, ByV bool
}

// Conjunct is Left Op Right + Offset.
type Conjunct struct {
	Left, Right Term
	Op          string
	Offset      int64
}

// Term reads a variable's column v, unless it says otherwise.
type Term struct {
	// Variable indexes Components. If it is -1, the term is 0.
	Variable int
	Part     sequence.Part
	Func     functions.AggregateFunc
	// W reads column w of a single event, and Len the length of a whole run.
	W, Len bool
}

// RandomEvents returns events in event order, with IDs from 1. Many share a time.
func RandomEvents(r *rand.Rand, count int) []Event {
	value := func(limit int64) int64 {
		if r.IntN(14) == 0 {
			return Null
		}
		return r.Int64N(limit)
	}
	keys := 1 + r.Int64N(3)
	events := make([]Event, count)
	var time int64
	for i := range events {
		time += pick[int64](r, 0, 0, 0, 1, 1, 1, 1, 2, 3)
		events[i] = Event{ID: int64(i + 1), Time: time, Stream: r.IntN(len(Streams)), K: value(keys), V: value(5), W: value(5)}
	}
	return events
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// RandomQuery returns a valid query that the brute-force matcher can answer quickly on some tens of events.
func RandomQuery(r *rand.Rand) *Query {
	q := &Query{
		Partitioned: r.IntN(2) == 0,
		Strategy:    sequence.Strategy(pick(r, 0, 0, 0, 1, 1, 2, 3)),
		Skip:        r.IntN(4) == 0,
	}
	if r.IntN(5) == 0 {
		q.Suppress = 1 + r.Int64N(6)
	}
	for range pick(r, 1, 2, 2, 2, 3, 3, 3, 4, 4) {
		q.addNegations(r)
		c := randomComponent(r)
		if r.IntN(3) == 0 {
			bounds := pick(r, [2]int{1, 0}, [2]int{1, 0}, [2]int{2, 0}, [2]int{1, 1}, [2]int{2, 2}, [2]int{1, 3}, [2]int{3, 4})
			c.Min, c.Max = bounds[0], bounds[1]
		}
		q.Components = append(q.Components, c)
	}
	q.addNegations(r)
	last := &q.Components[len(q.Components)-1]
	if last.Negated && r.IntN(2) == 0 {
		last.For = 1 + r.Int64N(5)
	} else if last.Negated {
		last.Until = r.IntN(2) == 0
	}
	q.vary(r)
	if q.needsWindow() || r.IntN(5) > 0 {
		q.Within = 1 + r.Int64N(7)
	}
	for range r.IntN(4) {
		q.Conjuncts = append(q.Conjuncts, q.randomConjunct(r))
	}
	return q
}

// vary makes some steps optional, and has some queries use BY.
func (q *Query) vary(r *rand.Rand) {
	positives := q.positives()
	for i := 1; i < len(positives)-1; i++ {
		q.Components[positives[i]].Optional = r.IntN(3) == 0
	}
	q.By = !q.Partitioned && q.Strategy != sequence.PartitionContiguity && r.IntN(3) == 0
	for i := range q.Components {
		q.Components[i].ByV = q.By && r.IntN(3) == 0
	}
}

func randomComponent(r *rand.Rand) Component {
	return Component{Streams: r.Perm(len(Streams))[:pick(r, 1, 1, 2)]}
}

func (q *Query) addNegations(r *rand.Rand) {
	for range pick(r, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2) {
		c := randomComponent(r)
		c.Negated = true
		q.Components = append(q.Components, c)
	}
}

func (q *Query) needsWindow() bool {
	positives := q.positives()
	trailing := q.Components[positives[len(positives)-1]+1:]
	return positives[0] > 0 ||
		slices.ContainsFunc(trailing, func(c Component) bool { return c.For == 0 && !c.Until }) ||
		q.Strategy == sequence.SkipTillAnyMatch && q.hasRun()
}

func (q *Query) hasRun() bool {
	return slices.ContainsFunc(q.Components, func(c Component) bool { return c.Min > 0 })
}

func (q *Query) positives() []int {
	var positives []int
	for i, c := range q.Components {
		if !c.Negated {
			positives = append(positives, i)
		}
	}
	return positives
}

func (q *Query) randomConjunct(r *rand.Rand) Conjunct {
	for {
		c := Conjunct{Left: q.randomTerm(r), Right: q.randomTerm(r), Op: pick(r, "<", "<=", ">", ">=", "<>", "<>", "="), Offset: r.Int64N(3) - 1}
		if r.IntN(3) == 0 {
			c.Right, c.Offset = Term{Variable: -1}, 1+r.Int64N(3)
		}
		if q.allows(c.Left, c.Right) && q.allows(c.Right, c.Left) {
			return c
		}
	}
}

func (q *Query) randomTerm(r *rand.Rand) Term {
	t := Term{Variable: r.IntN(len(q.Components))}
	c := q.Components[t.Variable]
	if c.Min == 0 {
		t.W = slices.ContainsFunc(c.Streams, hasW) && r.IntN(4) == 0
		return t
	}
	t.Part = pick(r, sequence.Each, sequence.Each, sequence.Previous, sequence.AggregateBefore, sequence.First, sequence.Whole, sequence.AggregateWhole)
	t.Func = functions.AggregateFunc(r.IntN(int(functions.AggregateMax) + 1))
	t.Len = t.Part == sequence.Whole && r.IntN(2) == 0
	return t
}

// perEvent reports whether a term is about each event of a run.
func (q *Query) perEvent(t Term) bool {
	return t.Variable >= 0 && q.Components[t.Variable].Min > 0 && t.Part <= sequence.AggregateBefore
}

// allows reports whether the language lets a conjunct with one term have the other.
func (q *Query) allows(t, other Term) bool {
	switch {
	case t.Variable < 0 || other.Variable < 0:
		return true
	case q.perEvent(t):
		return other.Variable < t.Variable || other.Variable == t.Variable && other.Part <= sequence.First
	default:
		return t.Variable == other.Variable || !q.Components[t.Variable].Negated || !q.Components[other.Variable].Negated
	}
}

// Reads reports whether the query names a stream.
func (q *Query) Reads(stream int) bool {
	return slices.ContainsFunc(q.Components, func(c Component) bool { return slices.Contains(c.Streams, stream) })
}

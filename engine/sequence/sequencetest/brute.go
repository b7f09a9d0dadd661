package sequencetest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
)

// Match is one result of a query.
type Match struct {
	Start, Time int64
	// FirstID is the ID of its first event.
	FirstID int64
	// Values has the RETURN list, joined by " | ".
	Values string
}

// binding has, for each variable, the places of its events in the event list.
type binding [][]int

func (b binding) with(variable, place int) binding {
	b = slices.Clone(b)
	b[variable] = append(slices.Clone(b[variable]), place)
	return b
}

func (b binding) first() int { return slices.Concat(b...)[0] }
func (b binding) last() int  { return slices.Max(slices.Concat(b...)) }

type search struct {
	*Query
	events     []Event
	positives  []int
	candidates []binding
}

// Matches returns, in match order, what a query has decided over events in event
// order, once the clock is at the given time, which is no earlier than theirs.
func (q *Query) Matches(events []Event, clock int64) []Match {
	s := &search{Query: q, positives: q.positives()}
	s.events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !q.Reads(e.Stream) })
	for place := range s.events {
		if b, ok := s.use(make(binding, len(q.Components)), s.positives[0], place); ok {
			s.follow(b, 0)
		}
	}
	absent := q.Components[len(q.Components)-1].Negated
	decided := slices.DeleteFunc(s.candidates, func(b binding) bool { return s.lacksDeadline(b) || s.negated(b) || absent && s.decidedAt(b) >= clock })
	slices.SortFunc(decided, func(a, b binding) int {
		byDecision := cmp.Compare(a.last(), b.last())
		if absent {
			byDecision = cmp.Compare(s.decidedAt(a), s.decidedAt(b))
		}
		return cmp.Or(byDecision, slices.CompareFunc(a, b, compareSteps))
	})
	var matches []Match
	kept := map[int64]binding{}
	for _, b := range decided {
		first := s.events[b.first()]
		previous := kept[s.partitionOf(b)]
		if previous != nil && (q.Skip && b.first() <= previous.last() || s.decidedAt(b)-s.decidedAt(previous) < q.Suppress) {
			continue
		}
		kept[s.partitionOf(b)] = b
		matches = append(matches, Match{Start: first.Time, Time: s.decidedAt(b), FirstID: first.ID, Values: s.values(b)})
	}
	return matches
}

// compareSteps sorts a step that is left out after one that is bound.
func compareSteps(a, b []int) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(len(b), len(a))
	}
	return slices.Compare(a, b)
}

// partition returns that of an event, for a variable.
func (s *search) partition(place, variable int) int64 {
	switch {
	case s.Components[variable].ByV:
		return s.events[place].V
	case s.Partitioned, s.By:
		return s.events[place].K
	}
	return 0
}

func (s *search) partitionOf(b binding) int64 { return s.partition(b.first(), s.positives[0]) }

// follow takes an attempt, which is at the given one of the positive components, through the later events.
func (s *search) follow(b binding, at int) {
	variable := s.positives[at]
	c, length := s.Components[variable], len(b[variable])
	isLast := at == len(s.positives)-1
	if isLast && length >= c.Min && s.holdAt(b, len(s.Components)) {
		s.candidates = append(s.candidates, b)
	}
	for place := b.last() + 1; place < len(s.events); place++ {
		used := false
		if c.Min > 0 && (c.Max == 0 || length < c.Max) {
			if longer, ok := s.use(b, variable, place); ok {
				used = true
				s.follow(longer, at)
			}
		}
		for next := at + 1; !isLast && length >= c.Min; next++ {
			if further, ok := s.use(b, s.positives[next], place); ok {
				used = true
				s.follow(further, next)
			}
			if !s.Components[s.positives[next]].Optional {
				break
			}
		}
		samePartition := s.partition(place, variable) == s.partitionOf(b)
		switch {
		case s.Strategy == sequence.SkipTillNextMatch && used,
			s.Strategy == sequence.PartitionContiguity && samePartition,
			s.Strategy == sequence.StrictContiguity:
			return
		}
	}
}

// use returns the attempt with one more event, and whether it can use that.
func (s *search) use(b binding, variable, place int) (binding, bool) {
	if !slices.Contains(s.Components[variable].Streams, s.events[place].Stream) {
		return nil, false
	}
	b = b.with(variable, place)
	e, first := s.events[place], s.events[b.first()]
	return b, s.partition(place, variable) != Null && s.partition(place, variable) == s.partitionOf(b) &&
		(s.Within == 0 || e.Time-first.Time <= s.Within) && s.holdAt(b, variable)
}

// holdAt reports whether the conjuncts hold of which all is known to an attempt at a variable.
func (s *search) holdAt(b binding, variable int) bool {
	known := func(t Term) bool {
		return t.Variable < 0 || !s.Components[t.Variable].Negated &&
			(t.Variable < variable || t.Variable == variable && t.Part < sequence.Whole)
	}
	return !slices.ContainsFunc(s.Conjuncts, func(c Conjunct) bool { return known(c.Left) && known(c.Right) && !s.holds(c, b) })
}

// holds evaluates a conjunct, for each event if it is about a run's b[i].
func (s *search) holds(c Conjunct, b binding) bool {
	from, to := 0, 1
	for _, t := range []Term{c.Left, c.Right} {
		if t.Variable >= 0 && len(b[t.Variable]) == 0 || t.W && !hasW(s.events[b[t.Variable][0]].Stream) {
			return true
		}
		if s.perEvent(t) {
			to = len(b[t.Variable])
			if t.Part != sequence.Each {
				from = 1
			}
		}
	}
	for i := from; i < to; i++ {
		if !c.compares(s.term(c.Left, b, i), s.term(c.Right, b, i)) {
			return false
		}
	}
	return true
}

// compares applies the operator to the terms' values, where NaN is NULL.
func (c Conjunct) compares(left, right float64) bool {
	order := math.Round((left - right - float64(c.Offset)) * 1e4) // AVG has four decimals
	return order < 0 && strings.Contains(c.Op, "<") || order > 0 && strings.Contains(c.Op, ">") || order == 0 && strings.Contains(c.Op, "=")
}

func (s *search) term(t Term, b binding, i int) float64 {
	if t.Variable < 0 {
		return 0
	}
	var values []float64
	for _, place := range b[t.Variable] {
		value := s.events[place].V
		if t.W {
			value = s.events[place].W
		}
		if values = append(values, float64(value)); value == Null {
			values[len(values)-1] = math.NaN()
		}
	}
	switch {
	case t.Len:
		return float64(len(values))
	case t.Part == sequence.AggregateWhole:
		return aggregate(t.Func, values)
	case t.Part == sequence.AggregateBefore:
		return aggregate(t.Func, values[:i])
	case t.Part == sequence.Previous:
		return values[i-1]
	case t.Part == sequence.Whole:
		return values[len(values)-1]
	case s.perEvent(t):
		return values[i]
	default:
		return values[0]
	}
}

func aggregate(f functions.AggregateFunc, values []float64) float64 {
	values = slices.DeleteFunc(values, math.IsNaN)
	slices.Sort(values)
	var sum float64
	for _, v := range values {
		sum += v
	}
	switch {
	case f == functions.AggregateCount:
		return float64(len(values))
	case f == functions.AggregateCountDistinct:
		return float64(len(slices.Compact(values)))
	case len(values) == 0:
		return math.NaN()
	case f == functions.AggregateSum:
		return sum
	case f == functions.AggregateAvg:
		return math.Round(sum*1e4/float64(len(values))) / 1e4
	case f == functions.AggregateMin:
		return values[0]
	default:
		return values[len(values)-1]
	}
}

func (s *search) negated(b binding) bool {
	for variable, c := range s.Components {
		for place := range s.events {
			if c.Negated && s.inGap(b, variable, place) && s.countsAs(b, variable, place) {
				return true
			}
		}
	}
	return false
}

func (s *search) inGap(b binding, variable, place int) bool {
	before, after, time := slices.Concat(b[:variable]...), slices.Concat(b[variable:]...), s.events[place].Time
	switch {
	case len(before) == 0:
		return place < b.first() && time >= s.events[b.last()].Time-s.Within
	case len(after) == 0:
		return place > b.last() && time <= s.deadline(b, variable)
	default:
		return slices.Max(before) < place && place < after[0]
	}
}

func (s *search) countsAs(b binding, variable, place int) bool {
	e := s.events[place]
	return slices.Contains(s.Components[variable].Streams, e.Stream) && s.partition(place, variable) == s.partitionOf(b) &&
		!slices.ContainsFunc(s.Conjuncts, func(c Conjunct) bool {
			return (c.Left.Variable == variable || c.Right.Variable == variable) && !s.holds(c, b.with(variable, place))
		})
}

func (s *search) lacksDeadline(b binding) bool {
	return s.Components[len(s.Components)-1].Until && s.events[b.first()].V == Null
}

func (s *search) deadline(b binding, variable int) int64 {
	if first := s.events[b.first()]; s.Components[variable].Until {
		return max(first.Time+first.V, s.events[b.last()].Time)
	}
	if wait := s.Components[variable].For; wait > 0 {
		return s.events[b.last()].Time + wait
	}
	return s.events[b.first()].Time + s.Within
}

func (s *search) decidedAt(b binding) int64 {
	time := s.events[b.last()].Time
	for variable := s.positives[len(s.positives)-1] + 1; variable < len(s.Components); variable++ {
		time = max(time, s.deadline(b, variable))
	}
	return time
}

// values gives each variable's id; for a run, its ids and the sum of its v.
func (s *search) values(b binding) string {
	var cells []string
	for _, variable := range s.positives {
		var ids []string
		for _, place := range b[variable] {
			ids = append(ids, fmt.Sprint(s.events[place].ID))
		}
		switch isRun := s.Components[variable].Min > 0; {
		case ids == nil && isRun:
			cells = append(cells, "NULL", "NULL")
			continue
		case !isRun:
			cells = append(cells, cmp.Or(strings.Join(ids, ""), "NULL"))
			continue
		}
		sum := s.term(Term{Variable: variable, Part: sequence.AggregateWhole, Func: functions.AggregateSum}, b, 0)
		cells = append(cells, "["+strings.Join(ids, ", ")+"]", strings.Replace(fmt.Sprint(sum), "NaN", "NULL", 1))
	}
	return strings.Join(cells, " | ")
}

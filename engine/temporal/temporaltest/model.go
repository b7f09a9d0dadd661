package temporaltest

import (
	"cmp"
	"math"
	"slices"
)

// Match is one result of a Query.
type Match struct {
	Start, Time, ID int64
	// AtEnd tells that the end of an instant decided it.
	AtEnd bool
	// Resolved marks the row that ends an episode.
	Resolved bool
}

// Start is one row of EVALUATE.
type Start struct{ K, Time int64 }

// moment is a time with the number of a key's events seen by then.
type moment struct {
	time int64
	seen int
}

type history struct {
	streamStart int64
	events      []Event
	holds       bool
	lastMatch   *int64
	// episode is the latest row of the one that lasts, if any.
	episode *Match
}

func (h *history) latest() Event { return h.events[len(h.events)-1] }

func (h *history) endOf(time int64) moment {
	seen := 0
	for seen < len(h.events) && h.events[seen].Time <= time {
		seen++
	}
	return moment{time, seen}
}

// period returns the indexes of the events in the period of a moment.
func (h *history) period(at moment, d int64) (from, to int) {
	return h.endOf(at.time - d).seen, at.seen
}

func (h *history) satisfies(p *Predicate, i int) bool {
	value := float64(h.events[i].V)
	if p.Call != nil {
		value = h.value(p.Call, moment{h.events[i].Time, i + 1})
	}
	return value != Null && (p.Above && value >= float64(p.Bound) || !p.Above && value <= float64(p.Bound))
}

func (h *history) count(p *Predicate, from, to int) int {
	count := 0
	for i := from; i < to; i++ {
		if h.satisfies(p, i) {
			count++
		}
	}
	return count
}

// held counts the microseconds of the period during which the latest event satisfied p.
func (h *history) held(c *Call, at moment) int64 {
	var held int64
	for time := at.time - c.Period; time < at.time; time++ {
		if seen := h.endOf(time).seen; seen > 0 && h.satisfies(c.P, seen-1) {
			held++
		}
	}
	return held
}

func (h *history) isTrue(c *Call, at moment) bool {
	from, to := h.period(at, c.Period)
	switch c.Name {
	case "ON_LAST":
		return at.seen > 0 && h.satisfies(c.P, at.seen-1)
	case "ALWAYS":
		return from > 0 && h.count(c.P, from-1, to) == to-from+1
	case "AT_LEAST_PERCENT":
		return h.held(c, at)*100 >= c.N*c.Period
	case "AT_LEAST_ONCE":
		return h.count(c.P, from, to) > 0
	case "AT_LEAST_TIMES":
		return int64(h.count(c.P, from, to)) >= c.N
	default:
		return h.count(c.P, from, to) == 0 && h.streamStart <= at.time-c.Period
	}
}

func (h *history) value(c *Call, at moment) float64 {
	from, to := h.period(at, c.Period)
	switch {
	case c.Name == "PERCENT_OF_TIME":
		return float64(h.held(c, at)) * 100 / float64(c.Period)
	case c.Name == "COUNT_DURING":
		return float64(h.count(c.P, from, to))
	case c.Name == "PREVIOUS" && at.seen < 2:
		return Null
	case c.Name == "PREVIOUS":
		return float64(h.events[at.seen-2].V)
	case c.P == nil:
		return aggregate(c, h.events[from:to])
	case h.isTrue(c, at):
		return 1
	default:
		return 0
	}
}

func aggregate(c *Call, events []Event) float64 {
	name := c.Name
	var values []float64
	var sum float64
	for _, e := range events {
		if e.V != Null {
			values, sum = append(values, float64(e.V)), sum+float64(e.V)
		}
	}
	slices.Sort(values)
	switch {
	case name == "COUNT_DISTINCT_DURING":
		return float64(len(slices.Compact(values)))
	case len(values) == 0:
		return Null
	case name == "SUM_DURING":
		return sum
	case name == "AVG_DURING":
		return sum / float64(len(values))
	case name == "PERCENTILE_DURING":
		whole, part := math.Modf(float64(int64(len(values)-1)*c.N) / 100)
		return values[int(whole)]*(1-part) + values[min(int(whole)+1, len(values)-1)]*part
	case name == "MIN_DURING":
		return values[0]
	default:
		return values[len(values)-1]
	}
}

func compareMoments(a, b moment) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.seen, b.seen))
}

// starts is the chain of true.
func (h *history) starts(c *Condition, at moment) []moment {
	var starts []moment
	switch {
	case c.Op == "OR":
		starts = append(h.starts(c.Left, at), h.starts(c.Right, at)...)
	case c.Op == "AND":
		right := h.starts(c.Right, at)
		for _, a := range h.starts(c.Left, at) {
			for _, b := range right {
				starts = append(starts, slices.MinFunc([]moment{a, b}, compareMoments))
			}
		}
	case c.Op == "AND THEN":
		for _, b := range h.starts(c.Right, at) {
			starts = append(starts, h.starts(c.Left, b)...)
		}
	case !h.isTrue(c.Call, at):
	case c.Call.Name == "ON_LAST":
		starts = []moment{{h.events[at.seen-1].Time, at.seen - 1}}
	default:
		starts = []moment{h.endOf(at.time - c.Call.Period)}
	}
	slices.SortFunc(starts, compareMoments)
	return slices.Compact(starts)
}

// Values returns the call's value just after each event, over its key's whole history.
func (c *Call) Values(events []Event) []float64 {
	keys := map[int64]*history{}
	values := make([]float64, len(events))
	for i, e := range events {
		h := addTo(keys, e, events[0].Time)
		values[i] = h.value(c, moment{e.Time, len(h.events)})
	}
	return values
}

func addTo(keys map[int64]*history, e Event, streamStart int64) *history {
	if keys[e.K] == nil {
		keys[e.K] = &history{streamStart: streamStart}
	}
	keys[e.K].events = append(keys[e.K].events, e)
	return keys[e.K]
}

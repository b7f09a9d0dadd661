package temporaltest

import "math/rand/v2"

const largestValue = 5

// The functions' names.
var (
	temporalNames = []string{"ON_LAST", "ALWAYS", "AT_LEAST_PERCENT", "AT_LEAST_ONCE", "AT_LEAST_TIMES", "NEVER"}
	rollingNames  = []string{"PERCENT_OF_TIME", "COUNT_DURING"}
	numericNames  = []string{"SUM_DURING", "AVG_DURING", "MIN_DURING", "MAX_DURING", "COUNT_DISTINCT_DURING"}
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// RandomEvents returns events from the time first on, with ties, silences and NULLs.
func RandomEvents(r *rand.Rand, count int, first int64) []Event {
	events := make([]Event, count)
	keys, longestGap := pick[int64](r, 1, 2, 4), pick[int64](r, 1, 3, 6)
	e := Event{Time: first}
	for i := range events {
		e.ID, e.K = int64(i+1), r.Int64N(keys)+Null
		if r.IntN(4) > 0 {
			e.V = r.Int64N(largestValue+2) + Null
		}
		events[i] = e
		if e.Time += r.Int64N(longestGap + 1); r.IntN(15) == 0 {
			e.Time += r.Int64N(25)
		}
	}
	return events
}

// RandomQuery returns a query whose condition nests at most depth deep.
func RandomQuery(r *rand.Rand, depth int) *Query {
	q := &Query{When: randomCondition(r, depth)}
	if r.IntN(4) == 0 {
		q.Filter = randomPredicate(r, 0)
	}
	if r.IntN(4) == 0 {
		q.Expire = max(q.When.Reach()+r.Int64N(3), 1)
	}
	if r.IntN(4) == 0 {
		q.Suppress = 1 + r.Int64N(15)
	}
	if r.IntN(3) == 0 {
		q.Repeat, q.WithResolved = r.Int64N(8), r.IntN(3) > 0
	}
	return q
}

func randomCondition(r *rand.Rand, depth int) *Condition {
	if depth == 0 || r.IntN(5) == 0 {
		return &Condition{Call: randomCall(r, pick(r, temporalNames...), pick(r, 0, 0, 0, 1))}
	}
	op := pick(r, "OR", "OR", "AND", "AND THEN", "AND THEN")
	return &Condition{Op: op, Left: randomCondition(r, depth-1), Right: randomCondition(r, depth-1)}
}

// RandomCall returns a call of any function, with calls nested in it at most depth deep.
func RandomCall(r *rand.Rand, depth int) *Call {
	switch r.IntN(15) {
	case 0:
		return &Call{Name: "PREVIOUS"}
	case 1:
		return &Call{Name: "PERCENTILE_DURING", N: pick[int64](r, 25, 50, 75, 100), Period: 1 + r.Int64N(20)}
	case 2, 3, 4, 5:
		return &Call{Name: pick(r, numericNames...), Period: 1 + r.Int64N(20)}
	}
	return randomCall(r, pick(r, pick(r, temporalNames, rollingNames)...), depth)
}

func randomCall(r *rand.Rand, name string, depth int) *Call {
	c := &Call{Name: name, P: randomPredicate(r, depth), Period: 1 + r.Int64N(pick[int64](r, 4, 12))}
	switch name {
	case "ON_LAST":
		c.Period = 0
	case "AT_LEAST_TIMES":
		c.N = 1 + r.Int64N(3)
	case "AT_LEAST_PERCENT":
		c.N = pick[int64](r, 1, 25, 50, 67, 90, 100)
	}
	return c
}

func randomPredicate(r *rand.Rand, depth int) *Predicate {
	p := &Predicate{Above: r.IntN(2) == 0, Bound: r.Int64N(largestValue)}
	if depth > 0 {
		switch p.Call = RandomCall(r, depth-1); {
		case p.Call.Name == "PERCENT_OF_TIME":
			p.Bound *= 20
		case p.Call.P != nil:
			p.Bound = min(p.Bound, 1)
		}
	}
	return p
}

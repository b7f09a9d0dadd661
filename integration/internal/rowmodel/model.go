// Package rowmodel is the standard's search for a row pattern, written for clarity and with no regard
// to cost, and random queries to try it on. Tests hold MATCH_RECOGNIZE to it. It shares no code with the matcher.
package rowmodel

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Row is an event. IDs count from 1 in event order, and times are in seconds.
type Row struct {
	ID, Time int64
	K, V     Value
}

// Value is a number or NULL.
type Value struct {
	N     int64
	Known bool
}

func number[N int | int64](n N) Value { return Value{int64(n), true} }

func (v Value) String() string {
	if !v.Known {
		return "NULL"
	}
	return strconv.FormatInt(v.N, 10)
}

// Result is a row that a query gives.
type Result struct {
	// Start and Time are match_start and match_time.
	Start, Time int64
	// Values are those of the select list, joined by " | ".
	Values string
	// FirstID is that of the row where the search began.
	FirstID int64

	decided point
}

// point is a row, or the end of an instant.
type point struct{ time, id int64 }

func (p point) compare(q point) int {
	return cmp.Or(cmp.Compare(p.time, q.time), cmp.Compare(p.id, q.id))
}

// The reasons for which there is no answer.
var (
	ErrNowhereToSkip = errors.New("SKIP TO has nowhere to go")
	ErrTooSlow       = errors.New("the search takes the model too long")
)

// Plain returns what a plain SELECT gives, one partition after another.
func (q *Query) Plain(rows []Row) ([]Result, error) { return q.results(rows, math.MaxInt64, true) }

// Live returns the matches that are decided once all instants before a clock have ended, in their order.
func (q *Query) Live(rows []Row, clock int64) ([]Result, error) {
	results, err := q.results(rows, clock, false)
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Or(a.decided.compare(b.decided), cmp.Compare(a.FirstID, b.FirstID)) })
	return results, err
}

func (q *Query) results(rows []Row, clock int64, ends bool) (all []Result, err error) {
	var keys []Value
	partitions := map[Value][]Row{}
	for _, row := range rows {
		if partitions[row.K] == nil {
			keys = append(keys, row.K)
		}
		partitions[row.K] = append(partitions[row.K], row)
	}
	for _, key := range keys {
		s := &search{Query: q, clock: clock, ends: ends, view: view{rows: partitions[key], number: 1}}
		if err := s.all(); err != nil {
			return nil, err
		}
		all = append(all, s.results...)
	}
	return all, nil
}

// search goes through one partition.
type search struct {
	*Query
	view
	clock int64
	ends  bool

	excluded []bool
	// needed is the latest point that the search has needed, and waits tells that it needs one that has not come.
	needed  point
	waits   bool
	steps   int
	results []Result
}

const mostSteps = 300_000

func (s *search) all() error {
	for covered := 0; s.start < len(s.rows); {
		s.labels, s.excluded = nil, nil
		s.need(point{s.rows[s.start].Time, s.rows[s.start].ID})
		matched := s.try(s.pattern, false, func() bool { return true })
		switch {
		case s.steps > mostSteps:
			return ErrTooSlow
		case s.waits:
			return nil
		case !matched:
			if s.output == withUnmatched && s.start >= covered {
				s.give(s.start, false)
			}
			s.start++
			continue
		}
		next, err := s.next()
		if err != nil {
			return err
		}
		s.giveMatch()
		s.number++
		covered, s.start = max(covered, s.start+len(s.labels)), next
	}
	return nil
}

func (s *search) need(p point) {
	if s.needed.compare(p) < 0 {
		s.needed = p
	}
}

// try reports whether the pattern can match here in a way after which the rest succeeds. To give up, it also says yes.
func (s *search) try(p *pattern, excluded bool, rest func() bool) bool {
	s.steps++
	if s.steps > mostSteps {
		return true
	}
	switch p.kind {
	case variable:
		return s.take(p.variable, excluded, rest)
	case concatenation:
		return s.tryAll(p.parts, excluded, rest)
	case alternation:
		return slices.ContainsFunc(p.parts, func(part *pattern) bool { return s.try(part, excluded, rest) })
	case permutation:
		return s.tryOrders(nil, p.parts, excluded, rest)
	case repetition:
		return s.repeat(p, 0, excluded, rest)
	case exclusion:
		return s.try(p.parts[0], true, rest)
	case startAnchor:
		return s.start+len(s.labels) == 0 && rest()
	}
	return s.start+len(s.labels) == len(s.rows) && rest()
}

func (s *search) tryAll(parts []*pattern, excluded bool, rest func() bool) bool {
	if len(parts) == 0 {
		return rest()
	}
	return s.try(parts[0], excluded, func() bool { return s.tryAll(parts[1:], excluded, rest) })
}

func (s *search) tryOrders(chosen, left []*pattern, excluded bool, rest func() bool) bool {
	if len(left) == 0 {
		return s.tryAll(chosen, excluded, rest)
	}
	for i := range left {
		if s.tryOrders(slices.Concat(chosen, left[i:i+1]), slices.Concat(left[:i], left[i+1:]), excluded, rest) {
			return true
		}
	}
	return false
}

// repeat ends a quantifier at an empty iteration, once it has its minimum.
func (s *search) repeat(p *pattern, done int, excluded bool, rest func() bool) bool {
	before := len(s.labels)
	again := func() bool {
		return done != p.most && s.try(p.parts[0], excluded, func() bool {
			if len(s.labels) == before && done+1 >= p.least {
				return rest()
			}
			return s.repeat(p, done+1, excluded, rest)
		})
	}
	switch {
	case done < p.least:
		return again()
	case p.reluctant:
		return rest() || again()
	}
	return again() || rest()
}

func (s *search) take(variable byte, excluded bool, rest func() bool) bool {
	at, deadline := s.start+len(s.labels), s.rows[s.start].Time+s.within
	if at == len(s.rows) || s.within > 0 && s.rows[at].Time > deadline {
		s.waits = !s.ends && (s.within == 0 || deadline >= s.clock)
		s.need(point{deadline, math.MaxInt64})
		return s.waits
	}
	s.need(point{s.rows[at].Time, s.rows[at].ID})
	s.labels, s.excluded = append(s.labels, variable), append(s.excluded, excluded)
	s.running = len(s.labels)
	if define, defined := s.defines[variable]; (!defined || define.value(&s.view) == number(1)) && rest() {
		return true
	}
	s.labels, s.excluded = s.labels[:at-s.start], s.excluded[:at-s.start]
	return false
}

func (s *search) next() (int, error) {
	switch {
	case len(s.labels) == 0, s.skip == toNextRow:
		return s.start + 1, nil
	case s.skip == pastLastRow:
		return s.start + len(s.labels), nil
	}
	rows := s.rowsOf(s.skipTo, true)
	if s.skip == toLast {
		slices.Reverse(rows)
	}
	if len(rows) == 0 || rows[0] == s.start {
		return 0, ErrNowhereToSkip
	}
	return rows[0], nil
}

func (s *search) giveMatch() {
	s.running = len(s.labels)
	if s.output == oneRow || len(s.labels) == 0 && s.output != omitEmpty {
		s.give(s.start, true)
		return
	}
	for at := range s.labels {
		if !s.excluded[at] {
			s.running = at + 1
			s.give(s.start+at, true)
		}
	}
}

func (s *search) give(at int, measured bool) {
	values := []string{s.rows[at].K.String()}
	if s.output != oneRow {
		values = append(values, number(s.rows[at].ID).String())
	}
	for _, measure := range s.measures {
		var v Value
		if measured {
			v = measure.value(&s.view)
		}
		values = append(values, v.String())
	}
	first := s.rows[s.start]
	s.results = append(s.results, Result{first.Time, s.needed.time, strings.Join(values, " | "), first.ID, s.needed})
}

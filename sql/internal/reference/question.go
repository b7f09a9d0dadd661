// Package reference answers the subqueries of a query: it holds a reference table's rows through their changes, and
// asks them about one event at a time, as they were at that event's commit.
//
// Expressions find the event in Vars[EventVar] of their frame, and a row in Vars[RowVar]. One that fails is NULL here.
// Otherwise a row could stop a pattern, or an event that the query's own filter would have dropped.
package reference

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/builtin/detection"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// The places in a frame.
const (
	EventVar = iota
	RowVar
)

// Conditions are a subquery's WHERE, sorted by what they read.
type Conditions struct {
	// Own read only the row, and Rest whatever they like.
	Own, Rest []*scalar.Node
	Equal     []Pair
	// Search is set only if Equal is empty.
	Search *detection.Search
}

// Pair is a value of the row and one of the event, in the form in which they are compared.
type Pair struct{ Row, Event *scalar.Node }

// Question is one subquery. Its methods return nodes, of which an Answerer evaluates one.
type Question struct {
	Session *scalar.Session
	// Limits are those of the run.
	Limits *functions.Limits

	searches []*search
	asking   *answerer
}

// search is a set of conditions, with an index in each answerer.
type search struct {
	number    int
	own, rest functions.Predicate
	equal     []Pair
	appends   []func([]byte, column.Value) []byte
	// isNumber tells that there is one equality, whose values are equal if their bits are.
	isNumber   bool
	list       *detection.Search
	keepValues bool
}

func (q *Question) search(c Conditions, keepValues bool) *search {
	s := &search{number: len(q.searches), own: all(c.Own), rest: all(c.Rest), equal: c.Equal, list: c.Search, keepValues: keepValues || len(c.Rest) > 0}
	for _, pair := range c.Equal {
		kind := pair.Row.Type.Kind
		s.isNumber = len(c.Equal) == 1 && kind == pair.Event.Type.Kind && !pair.Row.Loose && !pair.Event.Loose &&
			(kind == column.Int || kind == column.Uint || kind == column.Time)
		s.appends = append(s.appends, pair.Row.Key())
	}
	q.searches = append(q.searches, s)
	return s
}

func all(conditions []*scalar.Node) functions.Predicate {
	if len(conditions) == 0 {
		return nil
	}
	return scalar.And(conditions...).Holds()
}

// Method says how rows are found, for EXPLAIN.
func (q *Question) Method() string {
	var ways []string
	s := q.searches[0]
	if len(s.equal) > 0 {
		ways = append(ways, "finds rows by hashing its equalities")
	} else if s.list != nil {
		ways = append(ways, "finds rows by an index of their networks or patterns")
	}
	switch {
	case s.rest != nil && ways == nil:
		return "tries every row, since no equality ties one to the event"
	case s.rest != nil:
		ways = append(ways, "tries each")
	case ways == nil:
		return "reads the same rows for all"
	}
	return strings.Join(ways, ", and ")
}

// Exists is EXISTS.
func (q *Question) Exists(c Conditions) *scalar.Node {
	s := q.search(c, false)
	return scalar.Decided(func(*functions.Frame) bool { return q.asking.exists(s) })
}

// In is IN, where the subquery's values read only the row.
func (q *Question) In(c Conditions, pairs []Pair) *scalar.Node {
	var equalities, nullInRow, nullInEvent []*scalar.Node
	for _, pair := range pairs {
		equalities = append(equalities, scalar.Compare(q.Session, pair.Row, scalar.Equal, pair.Event))
		nullInRow, nullInEvent = append(nullInRow, scalar.IsNull(pair.Row)), append(nullInEvent, scalar.IsNull(pair.Event))
	}
	equal := c
	if c.Search == nil {
		equal.Equal = slices.Concat(c.Equal, pairs)
	} else {
		equal.Rest = slices.Concat(c.Rest, equalities)
	}
	if len(pairs) > 1 { // the values that are not NULL must still be equal
		c.Rest = append(slices.Clip(c.Rest), scalar.IsNull(scalar.And(equalities...)))
	}
	withNull := c
	withNull.Own = append(slices.Clip(c.Own), scalar.Or(nullInRow...))
	found, ofNullEvent, ofNullRow := q.search(equal, false), q.search(c, false), q.search(withNull, false)
	eventHasNull := scalar.Or(nullInEvent...).Holds()
	return scalar.Condition(func(f *functions.Frame) column.Value {
		a := q.asking
		if a.exists(found) {
			return column.BoolValue(true)
		}
		unknown := ofNullRow
		if eventHasNull(f) || a.hasFailed() {
			unknown = ofNullEvent
		}
		if a.exists(unknown) {
			return column.Value{}
		}
		return column.BoolValue(false)
	})
}

// Any says whether a comparison holds for some row, or else is NULL for one.
func (q *Question) Any(c Conditions, comparison *scalar.Node) *scalar.Node {
	s, compare := q.search(c, true), comparison.Eval
	return scalar.Condition(func(*functions.Frame) column.Value {
		a, result := q.asking, column.BoolValue(false)
		a.eachRow(s, false, func(*row) bool {
			if v := a.eval(compare); v.IsNull() || v.Bits != 0 {
				result = v
			}
			return result.Bits != 0
		})
		return result
	})
}

// OfRow is a value of the one row that is found, or NULL.
func (q *Question) OfRow(c Conditions, value *scalar.Node) *scalar.Node {
	s, eval := q.search(c, true), value.Eval
	return scalar.ColumnOf(value.Type, func(*functions.Frame) column.Value {
		if !q.asking.eachRow(s, true, func(*row) bool { return true }) {
			return column.Value{}
		}
		return q.asking.eval(eval)
	})
}

// OfAggregates is a value that reads aggregates of the rows that are found, from the row's binding. readEvent tells that their arguments do.
func (q *Question) OfAggregates(c Conditions, aggregates []functions.Aggregate, readEvent bool, value *scalar.Node) *scalar.Node {
	s, eval := q.search(c, true), value.Eval
	isKept := !readEvent && s.rest == nil && s.list == nil
	return scalar.ColumnOf(value.Type, func(f *functions.Frame) column.Value {
		a := q.asking
		var b *bucket
		if isKept {
			b = a.bucketOf(s)
		}
		if b == nil {
			f.Vars[RowVar].Aggregates = a.aggregate(s, aggregates)
			return a.eval(eval)
		}
		if b.aggregates == nil {
			b.aggregates = a.aggregate(s, aggregates)
		}
		f.Vars[RowVar].Aggregates = b.aggregates
		return a.eval(eval)
	})
}

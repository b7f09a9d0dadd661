// Package temporaltest is a model of temporal conditions for tests. It follows
// the language's definitions word for word and asks every key at every instant,
// so it shares no idea with the real matcher and only suits tiny periods.
package temporaltest

import (
	"fmt"
	"strings"
)

// Null stands for NULL in an Event and in the value of a Call.
const Null = -1

// Event is a row of the stream that CreateStream declares. IDs count from 1 in event order.
type Event struct{ ID, Time, K, V int64 }

// CreateStream returns the statement that declares a stream of Events.
func CreateStream(name string) string {
	return fmt.Sprintf("CREATE STREAM %s (id BIGINT, t BIGINT, k BIGINT, v BIGINT) TIME t MICROSECONDS KEY k", name)
}

// Insert returns the statement that stores some events.
func Insert(stream string, events []Event) string {
	rows := make([]string, len(events))
	for i, e := range events {
		rows[i] = fmt.Sprintf("(%d, %d, NULLIF(%d, -1), NULLIF(%d, -1))", e.ID, e.Time, e.K, e.V)
	}
	return fmt.Sprintf("INSERT INTO %s VALUES %s", stream, strings.Join(rows, ", "))
}

// Predicate compares a value with a constant: V, or that of Call if there is one.
type Predicate struct {
	Call *Call
	// Above chooses >= over <=.
	Above bool
	Bound int64
}

// Call is a call of a temporal or rolling function. Those that take x read V.
type Call struct {
	// Name is the function's name in SQL.
	Name   string
	P      *Predicate
	N      int64
	Period int64
}

// Condition is a Call of a temporal function, or joins two conditions by Op.
type Condition struct {
	Call *Call
	// Op is "OR", "AND" or "AND THEN".
	Op          string
	Left, Right *Condition
}

// Query is a WHEN query that returns the id of the key's latest event.
type Query struct {
	Filter           *Predicate
	When             *Condition
	Expire, Suppress int64
	Repeat           int64
	WithResolved     bool
}

// Spelling chooses between the two ways to write a condition.
type Spelling bool

// The spellings.
const (
	Functions Spelling = false
	Phrases   Spelling = true
)

// SQL returns the query's text.
func (q *Query) SQL(stream string, spelling Spelling) string {
	text := "EVENT " + stream
	if q.Filter != nil {
		text += " WHERE " + q.Filter.SQL()
	}
	text += " WHEN " + q.When.SQL(spelling)
	if q.Expire > 0 {
		text += fmt.Sprintf(" EXPIRE AFTER %d MICROSECONDS", q.Expire)
	}
	if q.Suppress > 0 {
		text += fmt.Sprintf(" SUPPRESS FOR %d MICROSECONDS", q.Suppress)
	}
	if q.Repeat > 0 {
		text += fmt.Sprintf(" REPEAT EVERY %d MICROSECONDS", q.Repeat)
	}
	if q.WithResolved {
		text += " WITH RESOLVED"
	}
	return text + " RETURN id"
}

// SQL returns the condition's text.
func (c *Condition) SQL(spelling Spelling) string {
	switch {
	case c.Call == nil:
		return fmt.Sprintf("(%s %s %s)", c.Left.SQL(spelling), c.Op, c.Right.SQL(spelling))
	case spelling == Functions:
		return c.Call.SQL()
	case c.Call.Name == "ON_LAST":
		return c.Call.P.SQL() + " ON LAST EVENT"
	}
	words := map[string]string{
		"ALWAYS":           "ALWAYS",
		"NEVER":            "NEVER",
		"AT_LEAST_ONCE":    "AT LEAST ONCE",
		"AT_LEAST_TIMES":   fmt.Sprintf("AT LEAST %d TIMES", c.Call.N),
		"AT_LEAST_PERCENT": fmt.Sprintf("AT LEAST %d PERCENT OF THE TIME", c.Call.N),
	}
	return fmt.Sprintf("%s %s DURING LAST %d MICROSECONDS", c.Call.P.SQL(), words[c.Call.Name], c.Call.Period)
}

// SQL returns the call's text.
func (c *Call) SQL() string {
	arguments := "v"
	if c.P != nil {
		arguments = c.P.SQL()
	}
	if c.N > 0 {
		arguments += fmt.Sprintf(", %d", c.N)
	}
	if c.Period > 0 {
		arguments += fmt.Sprintf(", %d MICROSECONDS", c.Period)
	}
	return c.Name + "(" + arguments + ")"
}

// SQL returns the predicate's text.
func (p *Predicate) SQL() string {
	value, op := "v", "<="
	if p.Call != nil {
		value = p.Call.SQL()
	}
	if p.Above {
		op = ">="
	}
	return fmt.Sprintf("%s %s %d", value, op, p.Bound)
}

// Reach returns the longest period, summed across AND THEN.
func (c *Condition) Reach() int64 {
	switch c.Op {
	case "":
		return c.Call.longest()
	case "AND THEN":
		return c.Left.Reach() + c.Right.Reach()
	default:
		return max(c.Left.Reach(), c.Right.Reach())
	}
}

func (c *Call) longest() int64 {
	if c.P != nil && c.P.Call != nil {
		return max(c.Period, c.P.Call.longest())
	}
	return c.Period
}

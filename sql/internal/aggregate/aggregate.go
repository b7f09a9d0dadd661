// Package aggregate has MySQL's aggregate functions, for groups and for window frames alike.
// A [Function] is typed once; its [Totals] hold an unboxed state for each group, by number.
package aggregate

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Call is a use of an aggregate function.
type Call struct {
	// Name is in lower case.
	Name     string
	Args     []*scalar.Node
	Distinct bool
	// Memory is drawn on for the values that the states hold.
	Memory *memory.Holder

	// The rest is for GROUP_CONCAT, whose result is cut at MaxLength bytes.
	OrderBy   []scalar.SortKey
	Separator string
	MaxLength int

	held memory.Claim
}

// hold counts some bytes more in the states, or fewer. If they do not fit, it fails the frame.
func (c *Call) hold(f *functions.Frame, bytes int) {
	if err := c.held.Grow(int64(bytes)); err != nil {
		f.Fail(err)
	}
}

// Function is a call with its types worked out.
type Function struct {
	// Inputs give the values that Totals.Add takes for a row.
	Inputs []*scalar.Node
	// Result has the type of the result, and no values.
	Result *scalar.Node
	// NeverNull tells that even no rows give a value.
	NeverNull bool
	// Totals holds the states. One goroutine at a time uses it.
	Totals Totals

	call *Call
	row  []column.Value
}

// Reset drops all states, and gives back their memory.
func (f *Function) Reset() {
	f.Totals.Resize(0)
	f.call.held.Release()
}

// Totals are the states of some groups, which are numbered from 0.
type Totals interface {
	// Resize drops groups from the end, or adds empty ones.
	Resize(groups int)
	// Add takes a row's inputs, which are only lent.
	Add(f *functions.Frame, group int, inputs []column.Value)
	// Result returns a group's value so far.
	Result(f *functions.Frame, group int) column.Value
}

// Merger is Totals whose states can be joined, so that a sliding frame need not be read again for each row.
type Merger interface {
	// Merge adds to a group the rows of another, which come after its own.
	Merge(f *functions.Frame, into, from int)
}

var builders = map[string]func(*Call) *Function{
	"count": count, "sum": sum, "avg": average, "min": extreme, "max": extreme, "first": first, "last": last,
	"std": spread, "stddev": spread, "stddev_pop": spread, "stddev_samp": spread,
	"variance": spread, "var_pop": spread, "var_samp": spread,
	"percentile": percentile, "median": percentile,
	"bit_and": bitwise, "bit_or": bitwise, "bit_xor": bitwise,
	"group_concat": concatenation, "json_arrayagg": jsonArray, "json_objectagg": jsonObject,
}

// Exists reports whether a name in lower case is an aggregate function's.
func Exists(name string) bool { return builders[name] != nil }

// Build types a call. It may Refuse.
func (c *Call) Build() *Function {
	scalar.RefuseRows(c.Args...)
	if !c.takes(len(c.Args)) {
		scalar.Refuse(codeSyntax, "wrong number of arguments to %s", c.Name)
	}
	c.held = c.Memory.Claim()
	f := builders[c.Name](c)
	if c.Distinct && c.Name != "min" && c.Name != "max" {
		f.Totals = newDistinct(c, f.Totals, f.Inputs[:min(len(c.Args), len(f.Inputs))])
	}
	f.call = c
	return f
}

const codeSyntax = 1064

func (c *Call) takes(arguments int) bool {
	switch {
	case c.Name == "json_objectagg", c.Name == "percentile":
		return arguments == 2
	case c.Name == "group_concat", c.Name == "count" && c.Distinct:
		return arguments > 0
	}
	return arguments == 1
}

// states are Totals with a state of one type for each group.
type states[S any] struct {
	of     []S
	add    func(f *functions.Frame, state *S, inputs []column.Value)
	result func(f *functions.Frame, state *S) column.Value
}

func (s *states[S]) Resize(groups int) {
	if groups <= len(s.of) {
		clear(s.of[groups:])
		s.of = s.of[:groups]
		return
	}
	s.of = append(s.of, make([]S, groups-len(s.of))...)
}

func (s *states[S]) Add(f *functions.Frame, group int, inputs []column.Value) {
	s.add(f, &s.of[group], inputs)
}

func (s *states[S]) Result(f *functions.Frame, group int) column.Value {
	return s.result(f, &s.of[group])
}

// merging makes states a Merger.
type merging[S any] struct {
	states[S]
	merge func(f *functions.Frame, into, from *S)
}

func (m *merging[S]) Merge(f *functions.Frame, into, from int) { m.merge(f, &m.of[into], &m.of[from]) }

func hasNull(values []column.Value) bool {
	for i := range values {
		if values[i].IsNull() {
			return true
		}
	}
	return false
}

package functions

import (
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// TemporalKind names a function of a key's history.
type TemporalKind uint8

// The six temporal functions, which are true or false at every moment, and
// then the rolling ones, which give a value for an event.
const (
	OnLast TemporalKind = iota
	Always
	AtLeastPercent
	AtLeastOnce
	AtLeastTimes
	Never
	PercentOfTime
	CountDuring
	SumDuring
	AvgDuring
	MinDuring
	MaxDuring
	CountDistinctDuring
	StddevDuring
	PercentileDuring
	ValuesDuring
	Previous
)

// Forgets reports whether a function's value depends on nothing before its period, not even on when the stream began.
func (k TemporalKind) Forgets() bool {
	return !slices.Contains([]TemporalKind{Always, AtLeastPercent, Never, PercentOfTime, Previous}, k)
}

// Temporal is one call of a temporal or rolling function. Its expressions read
// Vars[0].Event. It holds no history: each key has a Track or a Window for that.
type Temporal struct {
	Kind TemporalKind
	// Period is d in microseconds, and 0 for OnLast and Previous.
	Period int64
	// Holds is p, for the kinds up to CountDuring.
	Holds Predicate
	// Times is the n of AtLeastTimes, and Percent that of AtLeastPercent and PercentileDuring.
	Times   int64
	Percent float64

	// Value is x, for the kinds from SumDuring on. For StddevDuring and PercentileDuring it is a Float.
	Value Expr
	// Result is the type of SumDuring and AvgDuring, which is that of SUM and AVG over a run.
	Result column.Type
	// Compare orders two values of x for MinDuring, MaxDuring and ValuesDuring. Nil means column.Compare.
	Compare func(a, b column.Value) int
	// Canonical makes equal values of x identical for CountDistinctDuring. Nil means that they are.
	Canonical func(column.Value) column.Value
	// JSON gives a value of x as JSON text, for ValuesDuring.
	JSON func(column.Value) column.Value
	// Restore, if set, converts each saved value of x as it is loaded.
	Restore func(column.Value) (column.Value, error)

	// Scratch memory, shared by all keys.
	required int64
	keys     column.KeyBuilder
}

package functions

import (
	"math"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/storage/column"
)

// AggregateFunc names an aggregate of a run, a row pattern or a window.
type AggregateFunc uint8

// The aggregates. All skip NULLs, but for AggregateJSONArray, AggregateFirst and AggregateLast.
const (
	AggregateCount AggregateFunc = iota
	AggregateCountDistinct
	AggregateSum
	AggregateAvg
	AggregateMin
	AggregateMax
	AggregateJSONArray
	AggregatePercentile
	AggregateStddev
	AggregateFirst
	AggregateLast
)

// Aggregate is one aggregate over the events of a run.
type Aggregate struct {
	Func AggregateFunc
	// Arg gives the value of one event. For SUM and AVG it is a number, and for PERCENTILE and STDDEV a Float. For
	// JSON_ARRAYAGG it is NULL, or JSON text that later calls leave alone. For
	// COUNT DISTINCT it is canonical: values that SQL finds equal are identical.
	Arg Expr
	// Result is the type of SUM and AVG: a Float for Float terms, and otherwise a decimal.
	Result column.Type
	// Compare orders the values of MIN and MAX. If nil, column.Compare does.
	Compare func(a, b column.Value) int
	// Percent is the n of PERCENTILE.
	Percent float64
}

// Collects reports whether the aggregate keeps no state, and needs all its values at once, for Of.
func (a *Aggregate) Collects() bool {
	return a.Func == AggregateJSONArray || a.Func == AggregatePercentile
}

// Of returns an aggregate that Collects, of some values in event order.
func (a *Aggregate) Of(values []column.Value) column.Value {
	if len(values) == 0 {
		return column.Value{}
	}
	if a.Func == AggregateJSONArray {
		return JSONArray(values)
	}
	numbers := make([]float64, 0, len(values))
	for _, v := range values {
		if !v.IsNull() {
			numbers = append(numbers, v.Float())
		}
	}
	return Percentile(numbers, a.Percent)
}

// Accumulator is an aggregate's state after some values; the zero Accumulator
// has seen none. A copy goes on independently of the original, so attempts with
// a common prefix share the work done on it.
type Accumulator struct {
	// For STDDEV the total's sum is the mean, and extreme the sum of the squared distances from it.
	total    total
	extreme  column.Value
	distinct *distinctValues
}

// Add takes the next value in O(1), and returns about how many bytes that
// allocated. It is not for an aggregate that Collects.
func (a *Aggregate) Add(acc *Accumulator, v column.Value) (int64, error) {
	if v.IsNull() && a.Func < AggregateFirst {
		return 0, nil
	}
	switch a.Func {
	case AggregateFirst, AggregateLast:
		acc.total.count++
		if acc.total.count == 1 || a.Func == AggregateLast {
			acc.extreme = v.Clone()
			return int64(len(v.Text)), nil
		}
	case AggregateStddev:
		return 0, acc.mergeSpread(1, v.Float(), 0)
	case AggregateCount:
		acc.total.count++
	case AggregateCountDistinct:
		return acc.addDistinct(v), nil
	case AggregateSum, AggregateAvg:
		return 0, acc.total.add(v)
	case AggregateMin, AggregateMax:
		if acc.extreme.IsNull() || a.beats(v, acc.extreme) {
			acc.extreme = v.Clone()
			return int64(len(v.Text)), nil
		}
	}
	return 0, nil
}

func (a *Aggregate) beats(v, extreme column.Value) bool {
	compare := a.Compare
	if compare == nil {
		compare = column.Compare
	}
	if a.Func == AggregateMin {
		return compare(v, extreme) < 0
	}
	return compare(v, extreme) > 0
}

// Value returns the aggregate of the values added so far.
func (a *Aggregate) Value(acc *Accumulator) (column.Value, error) {
	switch a.Func {
	case AggregateSum:
		return acc.total.over(1, a.Result)
	case AggregateAvg:
		return acc.total.over(acc.total.count, a.Result)
	case AggregateMin, AggregateMax, AggregateFirst, AggregateLast:
		return acc.extreme, nil
	case AggregateStddev:
		if acc.total.count == 0 {
			return column.Value{}, nil
		}
		return column.FloatValue(math.Sqrt(acc.extreme.Float() / float64(acc.total.count))), nil
	default:
		return column.IntValue(acc.total.count), nil
	}
}

// Spell writes all that the aggregate's later values depend on, so that two accumulators which spell
// the same can stand for each other. It returns false if that takes more than so many values.
func (a *Aggregate) Spell(out *column.Encoder, acc *Accumulator, mostValues int) bool {
	switch a.Func {
	case AggregateMin, AggregateMax:
		out.Value(acc.extreme)
	case AggregateSum:
		out.Value(acc.total.sum)
	case AggregateCountDistinct:
		if acc.total.count > int64(mostValues) {
			return false
		}
		var values []column.Value
		if acc.distinct != nil {
			values = acc.distinct.values[:acc.total.count]
		}
		out.Values(values)
	default:
		out.Int(acc.total.count)
		out.Value(acc.total.sum)
	}
	return true
}

// JSONArray returns JSON_ARRAYAGG of elements that are JSON text or NULL.
func JSONArray(elements []column.Value) column.Value {
	size := len("[]")
	for _, element := range elements {
		size += max(len(element.Text), len("null")) + len(", ")
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteByte('[')
	for i, element := range elements {
		if i > 0 {
			text.WriteString(", ")
		}
		if element.IsNull() {
			text.WriteString("null")
		} else {
			text.WriteString(element.Text)
		}
	}
	text.WriteByte(']')
	return column.Value{Kind: column.JSON, Text: text.String()}
}

// distinctValues lists values in the order first seen. Accumulators share it as
// slices share an array: each owns the first total.count values, and one that
// would append where another already has takes a copy.
type distinctValues struct {
	values []column.Value
	// places indexes values once a search through them would be slower.
	places map[column.Value]int
}

func (acc *Accumulator) addDistinct(v column.Value) int64 {
	const bytesPerValue = 96
	own, set := int(acc.total.count), acc.distinct
	if set == nil {
		set = &distinctValues{}
	}
	place := set.find(v)
	if 0 <= place && place < own {
		return 0
	}
	added := 1
	if own < len(set.values) && place != own {
		shared := set.values[:own]
		set = &distinctValues{}
		for _, value := range shared {
			set.add(value)
		}
		added += own
	}
	if own == len(set.values) {
		set.add(v.Clone())
	}
	acc.distinct = set
	acc.total.count++
	return int64(added*bytesPerValue + len(v.Text))
}

func (s *distinctValues) find(v column.Value) int {
	if s.places == nil {
		return slices.Index(s.values, v)
	}
	if place, ok := s.places[v]; ok {
		return place
	}
	return -1
}

func (s *distinctValues) add(v column.Value) {
	const worthIndexing = 16
	s.values = append(s.values, v)
	if len(s.values) == worthIndexing {
		s.places = map[column.Value]int{}
	}
	if s.places != nil {
		for place := len(s.places); place < len(s.values); place++ {
			s.places[s.values[place]] = place
		}
	}
}

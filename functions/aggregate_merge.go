package functions

import (
	"errors"
	"math"

	"github.com/sequentdb/sequent/storage/column"
)

var errSpreadRange = errors.New("DOUBLE value is out of range in STDDEV")

// Merge adds to an accumulator the values of another, which come after its own. That takes
// O(1), except for COUNT DISTINCT. It is not for an aggregate that Collects.
func (a *Aggregate) Merge(into, from *Accumulator) (err error) {
	count := into.total.count + from.total.count
	switch {
	case a.Func == AggregateMin, a.Func == AggregateMax:
		_, err = a.Add(into, from.extreme)
	case from.total.count == 0:
	case a.Func == AggregateCountDistinct:
		for _, v := range from.distinct.values[:from.total.count] {
			into.addDistinct(v)
		}
		return nil
	case a.Func == AggregateSum, a.Func == AggregateAvg:
		err = into.total.add(from.total.sum)
	case a.Func == AggregateStddev:
		err = into.mergeSpread(from.total.count, from.total.sum.Float(), from.extreme.Float())
	case a.Func == AggregateLast, a.Func == AggregateFirst && into.total.count == 0:
		into.extreme = from.extreme
	}
	into.total.count = count
	return err
}

// mergeSpread takes in some numbers, by their count, mean and sum of squared distances from it (Chan, Golub and LeVeque, 1979).
func (acc *Accumulator) mergeSpread(count int64, mean, squares float64) error {
	own, ownMean := float64(acc.total.count), acc.total.sum.Float()
	acc.total.count += count
	distance, share := mean-ownMean, float64(count)/float64(acc.total.count)
	squares += acc.extreme.Float() + float64(own*share*distance*distance)
	acc.total.sum, acc.extreme = column.FloatValue(ownMean+float64(distance*share)), column.FloatValue(squares)
	if math.IsInf(squares, 0) || math.IsNaN(squares) {
		return errSpreadRange
	}
	return nil
}

// TextSize returns the bytes of the one value that MIN, MAX, FIRST or LAST holds. Add counts them again when it replaces that.
func (acc *Accumulator) TextSize() int64 { return int64(len(acc.extreme.Text)) }

// Save writes the state.
func (acc *Accumulator) Save(e *column.Encoder) {
	var distinct []column.Value
	if acc.distinct != nil {
		distinct = acc.distinct.values[:acc.total.count]
	}
	e.Values(distinct)
	e.Int(acc.total.count)
	e.Value(acc.total.sum)
	e.Value(acc.extreme)
}

// Load restores a new accumulator, and returns about how many bytes that allocated.
func (acc *Accumulator) Load(d *column.Decoder) (bytes int64) {
	for _, v := range d.Values() {
		bytes += acc.addDistinct(v)
	}
	count := d.Int()
	if acc.distinct != nil && count != acc.total.count {
		d.Fail()
	}
	acc.total, acc.extreme = total{count: count, sum: d.Value()}, d.Value()
	return bytes + acc.TextSize()
}

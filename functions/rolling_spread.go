package functions

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// spreadWindow serves StddevDuring. It sums the terms and their squares exactly, so its result depends only on the terms that it holds.
type spreadWindow struct {
	fleeting
	terms        samples
	sum, squares MovingTotal
}

func (w *spreadWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	var err error
	for w.terms.startsBy(now.Time - call.Period) {
		err = cmp.Or(err, w.count(w.terms.value(0).Float(), -1))
		w.terms.dropFront()
	}
	if term := call.Value(frame); !term.IsNull() {
		err = cmp.Or(err, w.add(now.Time, term))
	}
	switch {
	case err != nil:
		return frame.Fail(errSpreadRange)
	case w.terms.len() == 0:
		return column.Value{}
	}
	deviation := w.deviation()
	if math.IsNaN(deviation) || math.IsInf(deviation, 0) {
		return frame.Fail(errSpreadRange)
	}
	return column.FloatValue(deviation)
}

func (w *spreadWindow) add(time int64, term column.Value) error {
	w.terms.push(time, term)
	return w.count(term.Float(), 1)
}

func (w *spreadWindow) count(x, sign float64) error {
	square, lost := productAndError(x, x)
	return cmp.Or(w.sum.addFloat(sign*x), w.squares.addFloat(sign*square), w.squares.addFloat(sign*lost))
}

// deviation works out n·Σx² − (Σx)² to twice a DOUBLE's precision, since most of its digits cancel.
func (w *spreadWindow) deviation() float64 {
	n := float64(w.terms.len())
	sum, sumRest := w.sum.twoParts()
	squares, squaresRest := w.squares.twoParts()
	scaled, scaledLost := productAndError(n, squares)
	squared, squaredLost := productAndError(sum, sum)
	rest := float64(n*squaresRest) - float64(2*sum*sumRest)
	return math.Sqrt(max(scaled-squared+(scaledLost-squaredLost+rest), 0)) / n
}

// twoParts returns the total of the DOUBLEs, rounded, and what the rounding lost.
func (m *MovingTotal) twoParts() (rounded, lost float64) {
	var few [8]float64
	rounded = m.rounded()
	rest := MovingTotal{partials: append(few[:0], m.partials...)}
	_ = rest.addFloat(-rounded) // which makes it smaller
	return rounded, rest.rounded()
}

// productAndError returns a·b, and exactly what rounding it lost.
func productAndError(a, b float64) (product, lost float64) {
	product = float64(a * b)
	return product, math.FMA(a, b, -product)
}

func (w *spreadWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + w.terms.size() }

func (w *spreadWindow) Save(e *column.Encoder) { w.terms.save(e) }

func (w *spreadWindow) Load(call *Temporal, d *column.Decoder) {
	loadSamples(call, d, func(time int64, term column.Value) {
		if w.add(time, term) != nil {
			d.Fail()
		}
	})
}

type percentileWindow struct {
	fleeting
	terms  samples
	ranked ranking
}

func (w *percentileWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	for w.terms.startsBy(now.Time - call.Period) {
		w.ranked.remove(w.terms.value(0).Float())
		w.terms.dropFront()
	}
	if term := call.Value(frame); !term.IsNull() {
		w.add(now.Time, term)
	}
	return interpolate(w.terms.len(), call.Percent, w.ranked.at)
}

func (w *percentileWindow) add(time int64, term column.Value) {
	w.terms.push(time, term)
	w.ranked.add(term.Float() + 0) // which has no sign if it is zero
}

func (w *percentileWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + 2*w.terms.size() }

func (w *percentileWindow) Save(e *column.Encoder) { w.terms.save(e) }

func (w *percentileWindow) Load(call *Temporal, d *column.Decoder) { loadSamples(call, d, w.add) }

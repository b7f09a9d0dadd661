package functions

import (
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// valuesWindow serves ValuesDuring. It keeps each value once, in order, as it was last seen. An event takes time for the size of its result.
type valuesWindow struct {
	fleeting
	seen  []seenValue
	bytes int64
}

type seenValue struct {
	value column.Value
	json  string
	time  int64
}

func (w *valuesWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	w.seen = slices.DeleteFunc(w.seen, func(s seenValue) bool { return s.time <= now.Time-call.Period })
	if value := call.Value(frame); !value.IsNull() {
		w.see(call, value.Clone(), now.Time)
	}
	if len(w.seen) < cap(w.seen)/4 {
		w.seen = slices.Clone(w.seen)
	}
	elements := make([]column.Value, len(w.seen))
	for i, s := range w.seen {
		elements[i] = column.Value{Kind: column.JSON, Text: s.json}
	}
	array := JSONArray(elements)
	w.bytes = 2 * int64(len(array.Text))
	return array
}

func (w *valuesWindow) see(call *Temporal, value column.Value, time int64) {
	at, found := slices.BinarySearchFunc(w.seen, value, func(s seenValue, v column.Value) int { return call.compare(s.value, v) })
	if !found {
		w.seen = slices.Insert(w.seen, at, seenValue{})
	}
	w.seen[at] = seenValue{value, call.JSON(value).Clone().Text, time}
}

func (w *valuesWindow) Size() int64 {
	return int64(unsafe.Sizeof(*w)) + int64(len(w.seen))*int64(unsafe.Sizeof(seenValue{})) + w.bytes
}

func (w *valuesWindow) Save(e *column.Encoder) {
	e.Int(w.bytes)
	e.Count(len(w.seen))
	for _, s := range w.seen {
		e.Value(s.value)
		e.Int(s.time)
	}
}

func (w *valuesWindow) Load(call *Temporal, d *column.Decoder) {
	w.bytes = d.Int()
	for range d.Count() {
		value, time := d.Value(), d.Int()
		if value.IsNull() {
			d.Fail()
			return
		}
		w.see(call, value, time)
	}
}

// previousWindow serves Previous.
type previousWindow struct{ latest column.Value }

func (w *previousWindow) Add(call *Temporal, frame *Frame, _ column.Position) column.Value {
	previous := w.latest
	w.latest = call.Value(frame).Clone()
	return previous
}

func (w *previousWindow) Lasting(*Temporal) bool { return !w.latest.IsNull() }

func (w *previousWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + int64(len(w.latest.Text)) }

func (w *previousWindow) Save(e *column.Encoder) { e.Value(w.latest) }

func (w *previousWindow) Load(_ *Temporal, d *column.Decoder) { w.latest = d.Value() }

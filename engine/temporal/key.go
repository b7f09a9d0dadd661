package temporal

import (
	"unsafe"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// key is the state of one key. There may be millions, so all that a one-part
// condition needs is packed here and the rest lies behind a pointer. Even the
// key's values are left out: its latest event gives them.
type key struct {
	// last is the moment just after the latest event.
	last column.Position
	// latest is that event's sequence number and values, encoded.
	latest []byte
	first  functions.Track
	more   *extras
	// quietUntil is when SUPPRESS ends.
	quietUntil int64
	// timer is one more than the key's place among the timers, and 0 if it has none.
	timer int32
	// holds is the condition's truth when it was last asked.
	holds bool
}

type extras struct {
	// tracks are those of the parts after the first.
	tracks  []functions.Track
	windows windows
	episode episode
}

// entrySize is about what a key takes in a KeyMap and a queue of timers.
const entrySize = 72

func (k *key) track(part int) *functions.Track {
	if part == 0 {
		return &k.first
	}
	return &k.more.tracks[part-1]
}

func (k *key) size() int64 {
	size := entrySize + int64(unsafe.Sizeof(*k)) + int64(len(k.latest)) + k.first.Size()
	if k.more != nil {
		size += int64(unsafe.Sizeof(*k.more)) + k.more.windows.size()
		for i := range k.more.tracks {
			size += int64(unsafe.Sizeof(k.first)) + k.more.tracks[i].Size()
		}
	}
	return size
}

// keep makes an event the key's latest.
func (k *key) keep(e *column.Event, scratch *column.Encoder) {
	scratch.Reset()
	scratch.Uint(e.Seq)
	scratch.Values(e.Values)
	packed := scratch.Bytes()
	// An exact fit, where append would double, and one huge event is not paid for ever.
	if len(packed) > cap(k.latest) || len(packed) < cap(k.latest)/4 {
		k.latest = nil
	}
	k.latest = append(k.latest[:0], packed...)
}

// recall puts the key's latest event into e.
func (k *key) recall(e *column.Event) error {
	d := column.NewDecoder(k.latest)
	e.Time = k.last.Time
	e.Seq = d.Uint()
	e.Values = e.Values[:0]
	for range d.Count() {
		e.Values = append(e.Values, d.Value())
	}
	return d.Err()
}

// keyReader finds the key of an event without allocating.
type keyReader struct {
	exprs   []functions.Expr
	values  []column.Value
	builder column.KeyBuilder
}

// read returns the key of the frame's event. It is valid until the next call.
func (r *keyReader) read(frame *functions.Frame) column.Key {
	r.values = evaluate(r.values[:0], r.exprs, frame)
	return r.builder.Key(r.values)
}

func evaluate(values []column.Value, exprs []functions.Expr, frame *functions.Frame) []column.Value {
	for _, expr := range exprs {
		values = append(values, expr(frame))
	}
	return values
}

// windows holds one key's history under each of some calls.
type windows []functions.Window

func newWindows(calls []functions.Temporal, streamStart int64) windows {
	w := make(windows, len(calls))
	for i := range calls {
		w[i] = calls[i].NewWindow(streamStart)
	}
	return w
}

// add appends each call's value to the frame's event.
func (w windows) add(calls []functions.Temporal, frame *functions.Frame, now column.Position) {
	e := frame.Vars[0].Event
	for i, window := range w {
		e.Values = append(e.Values, window.Add(&calls[i], frame, now))
	}
}

func (w windows) size() int64 {
	var size int64
	for _, window := range w {
		size += int64(unsafe.Sizeof(window)) + window.Size()
	}
	return size
}

func (w windows) save(e *column.Encoder) {
	for _, window := range w {
		window.Save(e)
	}
}

func (w windows) load(calls []functions.Temporal, d *column.Decoder) {
	for i, window := range w {
		window.Load(&calls[i], d)
	}
}

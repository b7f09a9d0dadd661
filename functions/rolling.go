package functions

import (
	"math"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// Window is one key's history under a call that is asked just after each event.
// It reaches back one period, and each event takes amortised constant time.
type Window interface {
	// Add takes the frame's event and returns the call's value for it. Now is the
	// moment just after the event, as for a Track.
	Add(call *Temporal, frame *Frame, now column.Position) column.Value
	// Lasting reports whether a period of silence leaves the window different from a new one.
	Lasting(call *Temporal) bool
	// Size returns about how many bytes the window takes.
	Size() int64
	Save(*column.Encoder)
	// Load restores a new window from what Save wrote.
	Load(call *Temporal, d *column.Decoder)
}

// NewWindow returns the window of a key that has had no event, in a stream whose
// first event came at streamStart.
func (t *Temporal) NewWindow(streamStart int64) Window {
	switch t.Kind {
	case PercentOfTime:
		return &percentWindow{}
	case CountDuring:
		return &countWindow{}
	case SumDuring, AvgDuring:
		return &sumWindow{}
	case MinDuring, MaxDuring:
		return &extremeWindow{}
	case CountDistinctDuring:
		return &distinctWindow{}
	case StddevDuring:
		return &spreadWindow{}
	case PercentileDuring:
		return &percentileWindow{}
	case ValuesDuring:
		return &valuesWindow{}
	case Previous:
		return &previousWindow{}
	default:
		return &truthWindow{t.NewTrack(streamStart)}
	}
}

// truthWindow asks a temporal function about the present only.
type truthWindow struct{ Track }

func (w *truthWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	call.Observe(&w.Track, call.Holds(frame), now, now)
	return column.BoolValue(w.At(now).Holds)
}

func (w *truthWindow) Lasting(call *Temporal) bool {
	return call.Kind == Always && w.newest.to == forever || call.Kind == AtLeastPercent && w.marks.running()
}

func (w *truthWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + w.Track.Size() }

func (w *truthWindow) Load(_ *Temporal, d *column.Decoder) { w.Track.Load(d) }

type percentWindow struct{ watch stopwatch }

func (w *percentWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	from := now.Time - call.Period
	w.watch.forget(from)
	held := w.watch.heldBetween(from, now.Time)
	if call.Holds(frame) != w.watch.running() {
		w.watch.flip(now.Time)
	}
	return column.FloatValue(math.Min(float64(held)*100/float64(call.Period), 100))
}

func (w *percentWindow) Lasting(*Temporal) bool { return w.watch.running() }

func (w *percentWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + w.watch.size() }

func (w *percentWindow) Save(e *column.Encoder) { saveTimes(e, &w.watch.queue) }

func (w *percentWindow) Load(_ *Temporal, d *column.Decoder) { loadTimes(d, &w.watch.queue) }

// fleeting is part of the windows that know only the events of one period.
type fleeting struct{}

func (fleeting) Lasting(*Temporal) bool { return false }

type countWindow struct {
	fleeting
	times queue[int64]
}

func (w *countWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	dropTimes(&w.times, now.Time-call.Period)
	if call.Holds(frame) {
		w.times.push(now.Time)
	}
	return column.IntValue(int64(w.times.len()))
}

func (w *countWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + w.times.size() }

func (w *countWindow) Save(e *column.Encoder) { saveTimes(e, &w.times) }

func (w *countWindow) Load(_ *Temporal, d *column.Decoder) { loadTimes(d, &w.times) }

// extremeWindow keeps only the values that no later one equals or beats, so the oldest is the answer.
type extremeWindow struct {
	fleeting
	candidates samples
}

func (w *extremeWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	kept := &w.candidates
	for kept.startsBy(now.Time - call.Period) {
		kept.dropFront()
	}
	if value := call.Value(frame); !value.IsNull() {
		for kept.len() > 0 && !call.beats(kept.value(kept.len()-1), value) {
			kept.dropBack()
		}
		kept.push(now.Time, value)
	}
	if kept.len() == 0 {
		return column.Value{}
	}
	return kept.value(0)
}

func (t *Temporal) beats(a, b column.Value) bool {
	if t.Kind == MaxDuring {
		a, b = b, a
	}
	return t.compare(a, b) < 0
}

func (t *Temporal) compare(a, b column.Value) int {
	if t.Compare != nil {
		return t.Compare(a, b)
	}
	return column.Compare(a, b)
}

func (w *extremeWindow) Size() int64 { return int64(unsafe.Sizeof(*w)) + w.candidates.size() }

func (w *extremeWindow) Save(e *column.Encoder) { w.candidates.save(e) }

func (w *extremeWindow) Load(call *Temporal, d *column.Decoder) {
	loadSamples(call, d, w.candidates.push)
}

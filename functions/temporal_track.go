package functions

import (
	"sort"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// Track is one key's history under one of the six temporal functions: the spans
// of moments in which the function is true. The newest span may reach into the
// future, or lie there: it says what will happen if no further event comes.
//
// A moment is a column.Position whose Seq counts the events seen by then, so
// the moment just before an event is one less than the moment just after it.
// What time alone changes, it changes at the start of an instant.
type Track struct {
	newest span
	// older is nil until a span that has ended must be remembered.
	older *olderSpans
	// marks are the times of the latest true events for AtLeastTimes, and a
	// stopwatch for AtLeastPercent.
	marks stopwatch
}

// span is the moments from one up to, but without, another. The zero span is empty.
type span struct{ from, to column.Position }

func (s *span) empty() bool { return s.from == s.to }

type olderSpans struct {
	queue[span]
	// finger is where the last search ended, which is near where the next one will.
	finger int
}

// forever ends a span that only an event can end.
var forever = column.StartOf(column.Never)

// Truth is what a track says of one moment.
type Truth struct {
	Holds bool
	// Since is the first moment of the span, if the function holds. For OnLast it
	// is the moment just after the latest event.
	Since column.Position
	// Until is the time at which the answer may next change, or column.Never.
	Until int64
}

// At answers for any moment that is not before the floor last given to Forget or Observe.
func (t *Track) At(moment column.Position) Truth {
	s := &t.newest
	if t.older != nil && t.older.len() > 0 && moment.Before(t.older.back().to) {
		s = t.older.firstEndingAfter(moment)
	}
	switch {
	case s.empty() || !moment.Before(s.to):
		return Truth{Until: column.Never}
	case moment.Before(s.from):
		return Truth{Until: s.from.Time}
	default:
		return Truth{Holds: true, Since: s.from, Until: s.to.Time}
	}
}

func (o *olderSpans) firstEndingAfter(moment column.Position) *span {
	endsAfter := func(i int) bool { return moment.Before(o.at(i).to) }
	if endsAfter(0) {
		return o.at(0)
	}
	for i := max(o.finger, 1); i < min(o.finger+3, o.len()) && !endsAfter(i-1); i++ {
		if endsAfter(i) {
			o.finger = i
			return o.at(i)
		}
	}
	o.finger = sort.Search(o.len(), endsAfter)
	return o.at(o.finger)
}

// Forget drops what concerns only the moments before floor.
func (t *Track) Forget(floor column.Position) {
	for t.older != nil && t.older.len() > 0 && !floor.Before(t.older.at(0).to) {
		t.older.dropFront()
		t.older.finger = max(t.older.finger-1, 0)
	}
}

// endAt makes the function false from a moment on.
func (t *Track) endAt(moment column.Position) {
	switch {
	case t.newest.empty():
	case !t.newest.from.Before(moment):
		t.newest = span{}
	case moment.Before(t.newest.to):
		t.newest.to = moment
	}
}

// extend makes the function true for a span that ends no earlier than the newest.
func (t *Track) extend(s span, floor column.Position) {
	if !t.newest.empty() && !t.newest.to.Before(s.from) {
		t.newest.to = s.to
	} else {
		t.begin(s, floor)
	}
}

// begin adds a span after the newest, which is kept if it outlasts floor.
func (t *Track) begin(s span, floor column.Position) {
	if !t.newest.empty() && floor.Before(t.newest.to) {
		t.remember(t.newest)
	}
	t.newest = s
}

func (t *Track) remember(s span) {
	if t.older == nil {
		t.older = &olderSpans{}
	}
	t.older.push(s)
}

// Size returns about how many bytes the track holds outside itself.
func (t *Track) Size() int64 {
	size := t.marks.size()
	if t.older != nil && t.older.len() > 0 {
		size += int64(unsafe.Sizeof(*t.older)) + t.older.size()
	}
	return size
}

// Save writes the older spans, the newest one and the marks.
func (t *Track) Save(e *column.Encoder) {
	if t.older == nil {
		e.Count(0)
	} else {
		e.Count(t.older.len())
		for i := range t.older.len() {
			t.older.at(i).save(e)
		}
	}
	t.newest.save(e)
	saveTimes(e, &t.marks.queue)
}

// Load replaces the track by what Save wrote.
func (t *Track) Load(d *column.Decoder) {
	*t = Track{}
	for range d.Count() {
		t.remember(loadSpan(d))
	}
	t.newest = loadSpan(d)
	loadTimes(d, &t.marks.queue)
}

func (s *span) save(e *column.Encoder) {
	e.Position(s.from)
	e.Int(s.to.Time - s.from.Time)
	e.Uint(s.to.Seq)
}

func loadSpan(d *column.Decoder) span {
	from := d.Position()
	return span{from, column.Position{Time: from.Time + d.Int(), Seq: d.Uint()}}
}

// saveTimes writes each time as its distance from the one before.
func saveTimes(e *column.Encoder, times *queue[int64]) {
	e.Count(times.len())
	var previous int64
	for i := range times.len() {
		e.Int(*times.at(i) - previous)
		previous = *times.at(i)
	}
}

func loadTimes(d *column.Decoder, times *queue[int64]) {
	var previous int64
	for range d.Count() {
		previous += d.Int()
		times.push(previous)
	}
}

package functions

import (
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// distinctWindow keeps each value once, in a list ordered by when it was last
// seen, so its size follows the answer and not the number of events.
type distinctWindow struct {
	fleeting
	oldest, newest *sighting
	count, bytes   int64
	// index is nil while the list is short enough to search.
	index *column.KeyMap[*sighting]
}

type sighting struct {
	value          column.Key
	time           int64
	earlier, later *sighting
}

const (
	longestUnindexed = 8
	indexEntrySize   = 40
)

func (w *distinctWindow) Add(call *Temporal, frame *Frame, now column.Position) column.Value {
	for w.oldest != nil && w.oldest.time <= now.Time-call.Period {
		w.dropOldest()
	}
	if value := call.Value(frame); !value.IsNull() {
		if call.Canonical != nil {
			value = call.Canonical(value)
		}
		w.see(call.keys.Key([]column.Value{value}), now.Time)
	}
	return column.IntValue(w.count)
}

func (w *distinctWindow) see(value column.Key, time int64) {
	s := w.find(value)
	if s == nil {
		s = w.admit(value.Clone())
	} else {
		w.unlink(s)
	}
	s.time, s.earlier, s.later = time, w.newest, nil
	if w.newest == nil {
		w.oldest = s
	} else {
		w.newest.later = s
	}
	w.newest = s
}

func (w *distinctWindow) find(value column.Key) *sighting {
	if w.index != nil {
		return w.index.Get(value)
	}
	s := w.newest
	for s != nil && s.value != value {
		s = s.earlier
	}
	return s
}

func (w *distinctWindow) admit(value column.Key) *sighting {
	w.count++
	w.bytes += value.Size()
	if w.index == nil && w.count > longestUnindexed {
		w.index = &column.KeyMap[*sighting]{}
		for s := w.oldest; s != nil; s = s.later {
			w.index.Put(s.value, s)
		}
	}
	s := &sighting{value: value}
	if w.index != nil {
		w.index.Put(value, s)
	}
	return s
}

func (w *distinctWindow) dropOldest() {
	s := w.oldest
	w.unlink(s)
	w.count--
	w.bytes -= s.value.Size()
	if w.count <= longestUnindexed/2 {
		w.index = nil
	} else if w.index != nil {
		w.index.Delete(s.value)
	}
}

func (w *distinctWindow) unlink(s *sighting) {
	if s.earlier == nil {
		w.oldest = s.later
	} else {
		s.earlier.later = s.later
	}
	if s.later == nil {
		w.newest = s.earlier
	} else {
		s.later.earlier = s.earlier
	}
}

func (w *distinctWindow) Size() int64 {
	size := int64(unsafe.Sizeof(*w)) + w.count*int64(unsafe.Sizeof(sighting{})) + w.bytes
	if w.count > longestUnindexed {
		size += w.count * indexEntrySize
	}
	return size
}

func (w *distinctWindow) Save(e *column.Encoder) {
	e.Count(int(w.count))
	for s := w.oldest; s != nil; s = s.later {
		e.Key(s.value)
		e.Int(s.time)
	}
}

func (w *distinctWindow) Load(_ *Temporal, d *column.Decoder) {
	for range d.Count() {
		w.see(d.Key(), d.Int())
	}
}

package temporal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// format numbers the saved state of matchers and derivers. Format 1 is the
// stream's first time, the count of events seen, and then each key, ordered by
// its latest event. A matcher's key is its id, the moment and bytes of its
// latest event, its truth, its timer, a track for each part and, if the query
// has several parts, calls or SUPPRESS, a window for each call and the end of
// its suppression; if it has episodes, those and then its episode. A deriver's key is its id, that moment and the windows.
const format = 1

func checkFormat(d *column.Decoder) error {
	if found := d.Uint(); d.Err() == nil && found != format {
		return fmt.Errorf("temporal state has format %d, and this version of Sequent reads format %d", found, format)
	}
	return d.Err()
}

type entry[K any] struct {
	id    column.Key
	order uint64
	key   K
}

// ordered lists the keys by their latest event, so that equal states give equal bytes.
func ordered[K comparable](keys *column.KeyMap[K], last func(K) column.Position) []entry[K] {
	entries := make([]entry[K], 0, keys.Len())
	for id, k := range keys.All() {
		entries = append(entries, entry[K]{id, last(k).Seq, k})
	}
	slices.SortFunc(entries, func(a, b entry[K]) int { return cmp.Compare(a.order, b.order) })
	return entries
}

func (m *matcher) Save(e *column.Encoder) {
	e.Uint(format)
	e.Int(m.streamStart)
	e.Uint(m.seen)
	e.Count(m.keys.Len())
	for _, entry := range ordered(&m.keys, func(k *key) column.Position { return k.last }) {
		k := entry.key
		e.Key(entry.id)
		e.Position(k.last)
		e.Text(string(k.latest))
		e.Bool(k.holds)
		e.Int(m.timers.dueOf(k))
		for i := range m.parts {
			k.track(i).Save(e)
		}
		if k.more != nil {
			k.more.windows.save(e)
		}
		if k.more != nil || m.program.Suppress > 0 {
			e.Int(k.quietUntil)
		}
		if m.program.hasEpisodes() {
			k.more.episode.save(e)
		}
	}
}

func (m *matcher) Load(d *column.Decoder) error {
	if err := checkFormat(d); err != nil {
		return err
	}
	m.streamStart = d.Int()
	m.seen = d.Uint()
	for left := d.Count(); left > 0 && d.Err() == nil; left-- {
		id, k := d.Key(), m.newKey()
		k.last = d.Position()
		k.latest = []byte(d.Text())
		k.holds = d.Bool()
		m.timers.wakeBy(k, d.Int())
		for i := range m.parts {
			k.track(i).Load(d)
		}
		if k.more != nil {
			k.more.windows.load(m.program.Calls, d)
		}
		if k.more != nil || m.program.Suppress > 0 {
			k.quietUntil = d.Int()
		}
		if m.program.hasEpisodes() {
			k.more.episode.load(d)
		}
		if err := m.restoreLatest(k); err != nil {
			return err
		}
		m.admit(id, k)
	}
	return d.Err()
}

func (m *matcher) restoreLatest(k *key) error {
	if m.program.Restore == nil {
		return nil
	}
	if err := k.recall(&m.event); err != nil {
		return err
	}
	if err := m.program.Restore(&m.event); err != nil {
		return err
	}
	k.keep(&m.event, &m.encoder)
	return nil
}

func (v *deriver) Save(e *column.Encoder) {
	e.Uint(format)
	e.Int(v.streamStart)
	e.Uint(v.seen)
	e.Count(v.keys.Len())
	for _, entry := range ordered(&v.keys, func(h *history) column.Position { return h.last }) {
		e.Key(entry.id)
		e.Position(entry.key.last)
		entry.key.windows.save(e)
	}
}

func (v *deriver) Load(d *column.Decoder) error {
	if err := checkFormat(d); err != nil {
		return err
	}
	v.streamStart = d.Int()
	v.seen = d.Uint()
	for left := d.Count(); left > 0 && d.Err() == nil; left-- {
		h := &history{id: d.Key(), last: d.Position(), windows: newWindows(v.calls, v.streamStart)}
		h.windows.load(v.calls, d)
		v.admit(h)
		v.makeNewest(h)
	}
	return d.Err()
}

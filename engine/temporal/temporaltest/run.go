package temporaltest

import (
	"cmp"
	"maps"
	"slices"
)

// run walks through time, one instant after another.
type run struct {
	*Query
	keys    map[int64]*history
	matches []Match
}

func (q *Query) run(events []Event, clock int64) *run {
	r := &run{Query: q, keys: map[int64]*history{}}
	streamStart := events[0].Time
	for now := streamStart; now <= clock; now++ {
		r.expire(now)
		for ; len(events) > 0 && events[0].Time == now; events = events[1:] {
			if q.Filter == nil || (&history{events: events}).satisfies(q.Filter, 0) {
				r.ask(addTo(r.keys, events[0], streamStart), now, false)
			}
		}
		if now == clock {
			break
		}
		byLatest := func(a, b *history) int { return cmp.Compare(a.latest().ID, b.latest().ID) }
		for _, h := range slices.SortedFunc(maps.Values(r.keys), byLatest) {
			r.ask(h, now, true)
		}
	}
	return r
}

func (r *run) expire(now int64) {
	maps.DeleteFunc(r.keys, func(_ int64, h *history) bool { return r.Expire > 0 && now-h.latest().Time > r.Expire })
}

func (r *run) ask(h *history, now int64, atEnd bool) {
	starts := h.starts(r.When, moment{now, len(h.events)})
	turned := len(starts) > 0 && !h.holds
	h.holds = len(starts) > 0
	row := Match{Time: now, ID: h.latest().ID, AtEnd: atEnd}
	if turned && (h.lastMatch == nil || now-*h.lastMatch >= r.Suppress) {
		h.lastMatch, row.Start = &now, starts[0].time
		r.give(h, row)
	}
	if h.episode == nil {
		return
	}
	row.Start = h.episode.Start
	switch expires := atEnd && r.Expire > 0 && now == h.latest().Time+r.Expire; {
	case !h.holds || expires:
		if row.Resolved = true; r.WithResolved {
			r.give(h, row)
		}
		h.episode = nil
	case atEnd && r.Repeat > 0 && now == h.episode.Time+r.Repeat:
		r.give(h, row)
	}
}

func (r *run) give(h *history, row Match) {
	r.matches, h.episode = append(r.matches, row), &row
}

// Matches returns the matches decided by a clock, given at least one event.
func (q *Query) Matches(events []Event, clock int64) []Match { return q.run(events, clock).matches }

// Evaluate returns the start times at the end of an instant, by key and then time.
func (q *Query) Evaluate(events []Event, at int64) []Start {
	var rows []Start
	keys := q.run(events, at).keys
	for _, k := range slices.Sorted(maps.Keys(keys)) {
		for _, start := range keys[k].starts(q.When, keys[k].endOf(at)) {
			rows = append(rows, Start{k, start.time})
		}
	}
	return slices.Compact(rows)
}

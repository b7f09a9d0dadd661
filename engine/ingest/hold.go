package ingest

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// Mark is a point in the log. A source takes one, then fetches its partitions'
// end offsets; a partition that has been read up to there confirms the mark.
type Mark struct {
	wall    int64
	streams map[catalog.ID]StreamState
}

// Mark returns the present point.
func (l *Log) Mark() *Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	mark := &Mark{wall: l.options.Now(), streams: make(map[catalog.ID]StreamState, len(l.streams))}
	for id, s := range l.streams {
		mark.streams[id] = s.durable
	}
	return mark
}

func (m *Mark) state(s *stream) StreamState {
	if state, existed := m.streams[s.id]; existed {
		return state
	}
	return emptyStream
}

// Partition is how far one partition of a source has been stored. It lets a
// clock go as far as its newest event less the lateness, or as far as the clock
// would have been at the confirmed mark, whichever is later.
type Partition struct {
	// Newest is the greatest event time stored from it, or column.Beginning.
	Newest int64
	// Confirmed is the latest mark it has confirmed, or nil.
	Confirmed *Mark
}

// held returns how far the sources of the streams let their clock go. The holds are the working ones or the durable.
func (l *Log) held(streams []*stream, r rule, holds map[catalog.ID][]Partition) int64 {
	limit := column.Never
	for _, s := range streams {
		for _, source := range s.sources {
			limit = min(limit, l.heldBy(source, streams, r, holds))
		}
	}
	return limit
}

func (l *Log) heldBy(source catalog.ID, streams []*stream, r rule, holds map[catalog.ID][]Partition) int64 {
	partitions, reported := holds[source]
	if !reported {
		return column.Beginning
	}
	limit := column.Never
	for _, p := range partitions {
		allowed := p.Newest - r.lateness
		if p.Confirmed != nil && allowed < limit {
			allowed = max(allowed, l.unheld(streams, r, p.Confirmed.wall, p.Confirmed.state))
		}
		limit = min(limit, allowed)
	}
	return limit
}

// Wait is what keeps a clock from showing a later time.
type Wait struct {
	// Sources are those without which it would. Withheld tells that stored events or an ADVANCE wait for them, and not only the wall clock.
	Sources  []catalog.ID
	Withheld bool
	// Lateness is set if stored events are after the clock because of that option, and Newest is the latest of them.
	Lateness, Newest int64
	// Resending tells that the clock leaves producers their MAX DELAY after a start.
	Resending bool
	// FollowsWall tells that all its streams have a MAX DELAY.
	FollowsWall bool
}

// Wait says what the clock is waiting for.
func (c *Clock) Wait() Wait {
	l := c.log
	l.mu.Lock()
	defer l.mu.Unlock()
	r, wall, head := ruleOf(c.streams), l.options.Now(), c.durable
	durable := func(s *stream) StreamState { return s.durable }
	wait := Wait{
		Withheld:    l.unheld(c.streams, rule{lateness: r.lateness, wallDelay: column.Never}, wall, durable) > head.Time,
		FollowsWall: r.wallDelay != column.Never,
	}
	wait.Resending = wait.FollowsWall && wall-l.started.Load() < r.wallDelay
	if head.Newest > head.Time && !wait.Withheld {
		wait.Lateness, wait.Newest = r.lateness, head.Newest
	}
	free := l.unheld(c.streams, r, wall, durable)
	for _, s := range c.streams {
		for _, source := range s.sources {
			if free > head.Time && l.heldBy(source, c.streams, r, l.durableHolds) <= head.Time && !slices.Contains(wait.Sources, source) {
				wait.Sources = append(wait.Sources, source)
			}
		}
	}
	return wait
}

// report is a source's word on all its partitions.
type report struct {
	source     catalog.ID
	partitions []Partition
}

// Report says where all of a source's partitions stand once the transaction has
// committed. Until a source's first report after a start, its streams' clocks
// stand still. A transaction may hold nothing else; it is written only if a clock moves.
func (t *Txn) Report(source catalog.ID, partitions []Partition) {
	t.report = &report{source: source, partitions: append([]Partition{}, partitions...)}
}

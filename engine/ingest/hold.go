package ingest

import (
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
			partitions, reported := holds[source]
			if !reported {
				return column.Beginning
			}
			for _, p := range partitions {
				allowed := p.Newest - r.lateness
				if p.Confirmed != nil && allowed < limit {
					allowed = max(allowed, l.unheld(streams, r, p.Confirmed.wall, p.Confirmed.state))
				}
				limit = min(limit, allowed)
			}
		}
	}
	return limit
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

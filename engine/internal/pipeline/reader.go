package pipeline

import (
	"slices"
	"sort"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Chunk is a stretch of events from all of a layout's streams.
type Chunk struct {
	// Batches has an entry for each source.
	Batches []*column.Batch
	// Events lists the chunk's events in event order.
	Events []Ref
	// End is a position with no event between it and the chunk's last.
	End column.Position
}

// Ref is an event of a chunk.
type Ref struct{ Source, Row int32 }

// Position returns an event's place in event order.
func (c *Chunk) Position(ref Ref) column.Position {
	return c.Batches[ref.Source].Position(int(ref.Row))
}

// Span says which events to read.
type Span struct {
	After, Through column.Position
	MaxSeq         uint64
	// Late lists, in order, the commits whose late events are left out.
	Late []ingest.LateSpan
}

// Reader merges the streams of a layout into event order. The zero Reader is
// ready for Open, and keeps its memory from one read to the next.
type Reader struct {
	lanes   []lane
	late    []ingest.LateSpan
	chunk   Chunk
	merging []Ref
}

// lane is one stream's cursor; its current batch is in the chunk.
type lane struct {
	cursor *storage.Cursor
	next   int
	ended  bool
}

// Open starts a read. Close ends it.
func (r *Reader) Open(log *ingest.Log, layout Layout, span Span) error {
	r.late, r.lanes, r.chunk.Batches = span.Late, r.lanes[:0], r.chunk.Batches[:0]
	for _, source := range layout {
		cursor, err := log.Scan(source.Stream, ingest.Scan{
			Columns: source.Columns, Filter: source.Filter, After: span.After, Through: span.Through, MaxSeq: span.MaxSeq,
			GatherBytes: source.gatherBytes, Counted: source.counted,
		})
		if err != nil {
			r.Close()
			return err
		}
		r.lanes = append(r.lanes, lane{cursor: cursor})
		r.chunk.Batches = append(r.chunk.Batches, nil)
	}
	return nil
}

// Close ends the read, if one is open.
func (r *Reader) Close() {
	for _, l := range r.lanes {
		l.cursor.Close()
	}
	clear(r.lanes)
	clear(r.chunk.Batches)
	r.lanes, r.late = r.lanes[:0], nil
}

// Next returns the next chunk, which is lent until the next call, or nil at the end.
func (r *Reader) Next() (*Chunk, error) {
	end, more, err := r.fill()
	if !more {
		return nil, err
	}
	r.chunk.End, r.chunk.Events = end, r.chunk.Events[:0]
	for source := range r.lanes {
		if !r.lanes[source].ended {
			r.take(source)
		}
	}
	if len(r.late) > 0 {
		r.chunk.Events = slices.DeleteFunc(r.chunk.Events, r.isLate)
	}
	return &r.chunk, nil
}

// fill gives every lane unread events, and returns how far all of them reach.
func (r *Reader) fill() (end column.Position, more bool, err error) {
	end = column.EndOf(column.Never)
	for source := range r.lanes {
		l, batch := &r.lanes[source], r.chunk.Batches[source]
		for !l.ended && (batch == nil || l.next == batch.Len()) {
			if batch, err = l.cursor.Next(); err != nil {
				return end, false, err
			}
			r.chunk.Batches[source], l.next, l.ended = batch, 0, batch == nil
		}
		if l.ended {
			continue
		}
		more = true
		if last := batch.Position(batch.Len() - 1); last.Before(end) {
			end = last
		}
	}
	return end, more, nil
}

// take merges a lane's events up to the chunk's end into the chunk.
func (r *Reader) take(source int) {
	l, batch := &r.lanes[source], r.chunk.Batches[source]
	from := l.next
	l.next += sort.Search(batch.Len()-from, func(i int) bool { return r.chunk.End.Before(batch.Position(from + i)) })
	if from == l.next {
		return
	}
	earlier, merged := r.chunk.Events, r.merging[:0]
	for row := from; row < l.next; row++ {
		for len(earlier) > 0 && r.chunk.Position(earlier[0]).Before(batch.Position(row)) {
			merged = append(merged, earlier[0])
			earlier = earlier[1:]
		}
		merged = append(merged, Ref{Source: int32(source), Row: int32(row)})
	}
	r.chunk.Events, r.merging = append(merged, earlier...), r.chunk.Events
}

func (r *Reader) isLate(ref Ref) bool { return ingest.LateBy(r.late, r.chunk.Position(ref)) > 0 }

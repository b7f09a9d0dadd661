package pipeline

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// maxPushedTerms is how large a filter is worth handing to storage, which tries
// its terms one by one. Past it, events are read unfiltered and go through a Router's index.
const maxPushedTerms = 16

// Source is one stream as some pipelines read it together.
type Source struct {
	Stream *catalog.Stream
	// Columns are the declared columns that a batch holds.
	Columns []int
	Filter  column.Filter
	// unfiltered tells that some input needs every event.
	unfiltered bool
}

// Layout is what one read fetches for some pipelines.
type Layout []*Source

// NewLayout returns the layout that serves all the pipelines.
func NewLayout(pipelines ...*Pipeline) Layout {
	var layout Layout
	for _, p := range pipelines {
		for _, t := range p.taps {
			if layout.find(t.Stream.ID) < 0 {
				layout = append(layout, &Source{Stream: t.Stream})
			}
			layout[layout.find(t.Stream.ID)].add(t, len(pipelines) > 1)
		}
	}
	for _, source := range layout {
		if source.unfiltered || len(source.Filter) > maxPushedTerms && len(pipelines) > 1 {
			source.Filter = nil
		}
	}
	return layout
}

func (layout Layout) find(id catalog.ID) int {
	return slices.IndexFunc(layout, func(s *Source) bool { return s.Stream.ID == id })
}

// Streams returns the streams that are read.
func (layout Layout) Streams() []*catalog.Stream {
	streams := make([]*catalog.Stream, len(layout))
	for i, source := range layout {
		streams[i] = source.Stream
	}
	return streams
}

func (s *Source) add(t *tap, routed bool) {
	// Patterns see a stream as it was when they were made; the widest view covers all.
	if len(t.Stream.Columns) > len(s.Stream.Columns) {
		s.Stream = t.Stream
	}
	for _, c := range t.Columns {
		s.need(c)
	}
	filter := t.filter()
	s.unfiltered = s.unfiltered || filter == nil
	s.Filter = append(s.Filter, filter...)
	if routed {
		for _, term := range filter {
			for _, test := range term {
				s.need(test.Column)
			}
		}
	}
}

func (s *Source) need(c int) {
	if !slices.Contains(s.Columns, c) {
		s.Columns = append(s.Columns, c)
	}
}

// filter returns nil while the input needs every event.
func (t *tap) filter() column.Filter {
	if t.awaitsFirst() || len(t.Filter) == 0 {
		return nil
	}
	return t.Filter
}

func (t *tap) awaitsFirst() bool { return t.NeedsFirst && !t.started && t.Filter != nil }

// Feeder pushes a layout's events to one pipeline.
type Feeder struct {
	*Pipeline
	// feeds has, for each source, the inputs that read it.
	feeds [][]feed
	// awaiting are the inputs that the layout reads unfiltered only to find their first event.
	awaiting []*tap
}

type feed struct {
	*tap
	// vectors says where in a batch the input's columns are.
	vectors []int
}

// Feeder returns the feeder of one of the layout's pipelines.
func (layout Layout) Feeder(p *Pipeline) *Feeder {
	f := &Feeder{Pipeline: p, feeds: make([][]feed, len(layout))}
	for _, t := range p.taps {
		source := layout.find(t.Stream.ID)
		vectors := make([]int, len(t.Columns))
		for i, c := range t.Columns {
			vectors[i] = slices.Index(layout[source].Columns, c)
		}
		f.feeds[source] = append(f.feeds[source], feed{tap: t, vectors: vectors})
		if t.awaitsFirst() {
			f.awaiting = append(f.awaiting, t)
		}
	}
	return f
}

// Narrowed reports whether a new layout would read less for the pipeline than this one.
func (f *Feeder) Narrowed() bool {
	return slices.ContainsFunc(f.awaiting, func(t *tap) bool { return t.started })
}

// Push hands one event of a chunk to the stages that read its stream.
func (f *Feeder) Push(chunk *Chunk, ref Ref) error {
	batch, row := chunk.Batches[ref.Source], int(ref.Row)
	at := batch.Position(row)
	if len(f.stages) > 1 {
		if err := f.advanceInner(at.Time); err != nil {
			return err
		}
	}
	f.point = at
	for _, in := range f.feeds[ref.Source] {
		in.event.Position = at
		values := in.event.Values[:0]
		for _, vector := range in.vectors {
			values = append(values, batch.Columns[vector].At(row))
		}
		in.event.Values = values
		if err := in.push(); err != nil {
			return err
		}
	}
	return nil
}

package pipeline

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// How large a filter of many patterns is worth handing to storage, which tries
// its terms one by one. A larger one is loosened, and a Router's index does the rest.
const (
	maxPushedTerms    = 16
	maxPushedOperands = 64
)

// The states of many pipelines do not fit the processor's cache. They get large
// chunks, so that each has a run of events while its state is there.
const (
	manyPipelines = 16
	gatherBytes   = 4 << 20
)

// Source is one stream as some pipelines read it together.
type Source struct {
	Stream *catalog.Stream
	// Columns are the declared columns that a batch holds.
	Columns []int
	Filter  column.Filter
	// unfiltered tells that some input needs every event.
	unfiltered  bool
	counted     column.Filter
	gatherBytes int
}

// Layout is what one read fetches for some pipelines.
type Layout []*Source

// NewLayout returns the layout that serves all the pipelines. They have the same Revision of each stream.
func NewLayout(pipelines ...*Pipeline) Layout {
	var layout Layout
	isRouted := len(pipelines) > 1 || slices.ContainsFunc(pipelines, (*Pipeline).isScreened)
	for _, p := range pipelines {
		for _, t := range p.taps {
			if layout.find(t.Stream.ID) < 0 {
				layout = append(layout, &Source{Stream: t.Stream})
			}
			layout[layout.find(t.Stream.ID)].add(t, isRouted)
		}
	}
	for _, source := range layout {
		if len(pipelines) >= manyPipelines {
			source.gatherBytes = gatherBytes / len(layout)
		}
		if source.unfiltered {
			source.Filter = nil
		} else if len(source.Filter) > maxPushedTerms && len(pipelines) > 1 {
			source.Filter = loosen(source.Filter)
		}
	}
	if len(pipelines) == 1 && len(pipelines[0].taps) == 1 && !pipelines[0].taps[0].awaitsFirst() {
		layout[0].counted = pipelines[0].taps[0].Counted
	}
	return layout
}

// loosen returns one term that passes all that a filter does: for each column that
// every term looks up in a list, the lists joined. It is nil if there is no such column.
func loosen(filter column.Filter) column.Filter {
	var loose column.Term
columns:
	for _, first := range filter[0] {
		joined := column.Test{Column: first.Column, Op: column.In}
		for _, term := range filter {
			at := slices.IndexFunc(term, func(t column.Test) bool { return t.Column == first.Column && t.Op == column.In })
			if at < 0 {
				continue columns
			}
			joined.Operands = append(joined.Operands, term[at].Operands...)
		}
		slices.SortFunc(joined.Operands, column.Compare)
		// A long list costs each scan more to prepare than the Router takes to apply it.
		joined.Operands = slices.Compact(joined.Operands)
		if len(joined.Operands) <= maxPushedOperands {
			loose = append(loose, joined)
		}
	}
	if loose == nil {
		return nil
	}
	return column.Filter{loose}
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
	s.needTested(t.Counted)
	if routed {
		s.needTested(filter)
	}
}

func (s *Source) needTested(filter column.Filter) {
	for _, term := range filter {
		for _, test := range term {
			s.need(test.Column)
		}
	}
}

// inBatch returns a term whose tests name their columns by their place in the source's batches.
func (s *Source) inBatch(term column.Term) batchTerm {
	tests := slices.Clone(term)
	for i := range tests {
		tests[i].Column = slices.Index(s.Columns, tests[i].Column)
	}
	return batchTerm(tests)
}

type batchTerm []column.Test

func (term batchTerm) passes(batch *column.Batch, row int) bool {
	for i := range term {
		if !term[i].Holds(batch.Columns[term[i].Column].At(row)) {
			return false
		}
	}
	return true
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

// screen is like filter.
func (t *tap) screen() *machine.Screen {
	if t.awaitsFirst() {
		return nil
	}
	return t.Screen
}

func (p *Pipeline) isScreened() bool {
	return slices.ContainsFunc(p.taps, func(t *tap) bool { return t.screen() != nil })
}

func (t *tap) awaitsFirst() bool {
	return t.NeedsFirst && !t.started && (t.Filter != nil || t.Screen != nil)
}

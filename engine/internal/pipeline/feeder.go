package pipeline

import (
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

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
	counted []batchTerm
}

// canSkip applies machine.Input.Counted. The event after a batch's last is not known.
func (in *feed) canSkip(batch *column.Batch, row int) bool {
	if !in.started || row+1 == len(batch.Times) || batch.Times[row+1] == batch.Times[row] {
		return false
	}
	for _, term := range in.counted {
		if term.passes(batch, row) {
			return false
		}
	}
	return true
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
		in := feed{tap: t, vectors: vectors}
		for _, term := range t.Counted {
			in.counted = append(in.counted, layout[source].inBatch(term))
		}
		f.feeds[source] = append(f.feeds[source], in)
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
	if at.Seq > f.tables.through {
		if err := f.followTables(at); err != nil {
			return err
		}
	}
	if len(f.stages) > 1 {
		if err := f.advanceInner(at.Time); err != nil {
			return err
		}
	}
	f.point = at
	for i := range f.feeds[ref.Source] {
		in := &f.feeds[ref.Source][i]
		if in.counted != nil && in.canSkip(batch, row) {
			continue
		}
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

// PushWhole hands over all of a chunk at once, if the pipeline is one machine that takes batches. Decided then means nothing.
func (f *Feeder) PushWhole(chunk *Chunk) (isTaken bool, err error) {
	batcher, isBatcher := f.root().machine.(machine.Batcher)
	if !isBatcher || len(f.stages) > 1 || len(f.taps) > 1 || len(chunk.Events) == 0 {
		return false, nil
	}
	in, batch := &f.feeds[0][0], chunk.Batches[0]
	events := machine.Batch{From: int(chunk.Events[0].Row), To: int(chunk.Events[len(chunk.Events)-1].Row) + 1, Times: batch.Times, Seqs: batch.Seqs}
	if in.deriver != nil || in.lookups != nil || events.To-events.From != len(chunk.Events) {
		return false, nil
	}
	for _, vector := range in.vectors {
		events.Columns = append(events.Columns, &batch.Columns[vector])
	}
	in.started = true
	return true, batcher.PushBatch(events)
}

package ingest

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// part is a transaction's events of one stream: the older ones staged on disk, the newest in memory.
type part struct {
	definition *catalog.Stream
	keys       *uniqueKeys
	computers  *computers
	batch      *column.Batch
	buffered   int
	staged     *storage.Staged
	// extent covers the staged events, and from the start of a commit the rest too.
	extent extent
}

type extent struct {
	events         uint64
	oldest, newest int64
}

var emptyExtent = extent{oldest: column.Never, newest: column.Beginning}

func (e *extent) add(batch *column.Batch) {
	if batch.Len() > 0 {
		e.events += uint64(batch.Len())
		e.oldest = min(e.oldest, slices.Min(batch.Times))
		e.newest = max(e.newest, slices.Max(batch.Times))
	}
}

func (t *Txn) findPart(id catalog.ID) *part {
	for _, p := range t.parts {
		if p.definition.ID == id {
			return p
		}
	}
	return nil
}

func (t *Txn) partFor(stream *catalog.Stream) (*part, error) {
	if t.recent != nil && t.recent.definition == stream {
		return t.recent, nil
	}
	p := t.findPart(stream.ID)
	if p == nil {
		p = t.newPart(stream)
	}
	if !p.definition.HasColumnsOf(stream) {
		if err := t.stage(p); err != nil {
			return nil, err
		}
		t.shape(p, stream)
	}
	p.definition, p.computers = stream, t.log.computersOf(stream)
	t.recent = p
	return p, nil
}

func (t *Txn) newPart(stream *catalog.Stream) *part {
	p := &part{definition: stream, extent: emptyExtent}
	t.shape(p, stream)
	t.parts = append(t.parts, p)
	return p
}

// shape readies a part that has no events in memory for a definition's rows.
func (t *Txn) shape(p *part, stream *catalog.Stream) {
	p.batch = column.NewBatch(stream.Types())
	if len(stream.Unique) > 0 {
		p.keys = t.log.uniqueKeys(stream)
	}
}

func (t *Txn) stage(p *part) error {
	full := p.batch
	p.batch = column.NewBatch(p.definition.Types())
	t.buffered -= p.buffered
	p.buffered = 0
	if full.Len() == 0 {
		return nil
	}
	if p.staged == nil {
		p.staged = t.log.store.Stage(uint64(p.definition.ID))
	}
	p.extent.add(full)
	return p.staged.Add(inSlots(p.definition, full))
}

func (t *Txn) stageAll() error {
	for _, p := range t.parts {
		if err := t.stage(p); err != nil {
			return err
		}
	}
	return nil
}

// truncate forgets the transaction's rows from the given one on.
func (p *part) truncate(from uint64) error {
	kept, _ := slices.BinarySearch(p.batch.Seqs, from)
	p.batch.Truncate(kept)
	if kept > 0 || p.staged == nil {
		return nil
	}
	if err := p.staged.Truncate(from); err != nil {
		return err
	}
	p.extent = emptyExtent
	return p.each(ScanAll(), func(batch *column.Batch) error {
		p.extent.add(batch)
		return nil
	})
}

// each visits the staged events that the scan selects, then all those in memory.
func (p *part) each(scan Scan, visit func(*column.Batch) error) error {
	if p.staged != nil {
		cursor, err := p.staged.Scan(scan.options(p.definition, p.computers))
		if err != nil {
			return err
		}
		if err := drain(cursor, visit); err != nil {
			return err
		}
	}
	if p.batch.Len() == 0 {
		return nil
	}
	return visit(p.batch)
}

// countBefore counts the events with a time before the given one.
func (p *part) countBefore(time int64) (events uint64, err error) {
	if p.extent.newest < time {
		return p.extent.events, nil
	}
	scan := ScanAll()
	scan.Through = column.StartOf(time)
	err = p.each(scan, func(batch *column.Batch) error {
		for _, at := range batch.Times {
			if at < time {
				events++
			}
		}
		return nil
	})
	return events, err
}

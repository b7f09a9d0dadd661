package ingest

import (
	"fmt"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// stream is what the log keeps for each stream.
type stream struct {
	id               catalog.ID
	definition       *catalog.Stream
	working, durable StreamState
	changed          bool
	clocks           []*Clock
	sources          []catalog.ID
	// computers needs Log.mu.
	computers *computers
}

// StreamState is where a stream stands.
type StreamState struct {
	// Newest is the greatest event time, and Advanced the greatest time given to ADVANCE.
	Newest, Advanced int64
	// Dropped is just after the newest event that RETENTION has dropped.
	Dropped int64
	// Appended counts every event ever stored.
	Appended uint64
	// Erasures counts the DELETE and TRUNCATE statements that have removed events.
	Erasures uint64
}

var emptyStream = StreamState{Newest: column.Beginning, Advanced: column.Beginning, Dropped: column.Beginning}

// Stream returns a stream's durable state.
func (l *Log) Stream(id catalog.ID) StreamState {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.streams[id]; s != nil {
		return s.durable
	}
	return emptyStream
}

// Erasures adds up the StreamState.Erasures of some streams.
func (l *Log) Erasures(streams []*catalog.Stream) (count uint64) {
	for _, stream := range streams {
		count += l.Stream(stream.ID).Erasures
	}
	return count
}

// find needs the turn.
func (l *Log) find(definition *catalog.Stream) (*stream, error) {
	if s := l.streams[definition.ID]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("%s %w any more", catalog.Describe(definition), catalog.ErrNotFound)
}

// Advance moves the clocks of a stream's patterns to at least the given time.
func (l *Log) Advance(definition *catalog.Stream, to int64) error {
	if definition.IsStamped() {
		return fmt.Errorf("%s is server-stamped, so its clock follows the wall clock; ADVANCE is for streams with a TIME column",
			catalog.Describe(definition))
	}
	if now := l.options.Now(); to > now+definition.EffectiveMaxAhead() {
		return tooFarAhead(definition, to, now)
	}
	return l.submit(func(c *commit) error {
		s, err := l.find(definition)
		if err != nil {
			return err
		}
		if to > s.working.Advanced {
			s.working.Advanced = to
			c.changedStream(s)
		}
		c.moveClocks(s)
		return nil
	})
}

// WhileNoneIsErased has some quick work, such as opening scans, done between two commits.
func (l *Log) WhileNoneIsErased(work func() error) error {
	l.showing.Lock()
	defer l.showing.Unlock()
	return work()
}

// Scan says which of a stream's events to read.
type Scan struct {
	// Columns counts the declared columns from 0.
	Columns []int
	// After and Through bound the events: After < position <= Through.
	After, Through column.Position
	// MinSeq and MaxSeq bound _seq, inclusively.
	MinSeq, MaxSeq uint64
	Filter         column.Filter
	// Counted and Unplaced are those of storage.ScanOptions.
	Counted  column.Filter
	Unplaced bool
	// GatherBytes asks for batches of about that size.
	GatherBytes int
}

// ScanAll returns a Scan of the given columns of every event.
func ScanAll(columns ...int) Scan {
	last := column.EndOf(column.Never)
	return Scan{Columns: columns, After: column.StartOf(column.Beginning), Through: last, MaxSeq: last.Seq}
}

// Scan reads durable events in event order.
func (l *Log) Scan(definition *catalog.Stream, scan Scan) (*storage.Cursor, error) {
	scan.MaxSeq = min(scan.MaxSeq, l.Seq())
	return l.store.Scan(uint64(definition.ID), scan.options(definition, l.computersOf(definition)))
}

func (scan Scan) options(definition *catalog.Stream, computed *computers) storage.ScanOptions {
	options := storage.ScanOptions{
		After: scan.After, Through: scan.Through, MinSeq: scan.MinSeq, MaxSeq: scan.MaxSeq, Filter: bySlot(definition, scan.Filter),
		Counted: bySlot(definition, scan.Counted), Unplaced: scan.Unplaced, GatherBytes: scan.GatherBytes, Widen: widen,
		Columns: make([]storage.ScanColumn, len(scan.Columns)),
		Schema:  make([]storage.ScanColumn, len(definition.Columns)),
	}
	for i := range definition.Columns {
		c := &definition.Columns[i]
		options.Schema[i] = storage.ScanColumn{Index: definition.Slot(i), Type: c.Type, Missing: c.MissingValue()}
		if c.Computed != "" {
			options.Schema[i].Backfill = backfill{computed, i}
		}
	}
	for i, index := range scan.Columns {
		options.Columns[i] = options.Schema[index]
	}
	return options
}

// Each calls visit with every batch of a scan.
func (l *Log) Each(definition *catalog.Stream, scan Scan, visit func(*column.Batch) error) error {
	cursor, err := l.Scan(definition, scan)
	if err != nil {
		return err
	}
	return drain(cursor, visit)
}

func drain(cursor *storage.Cursor, visit func(*column.Batch) error) error {
	defer cursor.Close()
	for {
		batch, err := cursor.Next()
		if batch == nil || err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}

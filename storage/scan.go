package storage

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// batchRows is the most rows that a cursor returns at once, unless it gathers.
const batchRows = 4096

// ScanColumn is a declared column of a stream.
type ScanColumn struct {
	// Index counts the declared columns from 0.
	Index int
	Type  column.Type
	// Missing is its value in events stored before the column was added.
	Missing column.Value
	// Backfill, if set, gives those values in its place. All columns that it reads must be in the scan's Schema.
	Backfill Backfill
}

// Backfill computes a column for events that lack it.
type Backfill interface {
	// Append adds so many values to out. read gives another declared column of the same events.
	Append(out *column.Vector, rows int, read func(index int) (*column.Vector, error)) error
}

// columnReader appends a column's values of some events, which it was made for, to out.
type columnReader func(c *ScanColumn, out *column.Vector) error

// appendMissing appends a column that some events lack.
func (o *ScanOptions) appendMissing(c *ScanColumn, out *column.Vector, rows int, read columnReader) error {
	if c.Backfill == nil {
		vec.Repeat(out, c.Missing, rows)
		return nil
	}
	return c.Backfill.Append(out, rows, func(index int) (*column.Vector, error) {
		from := o.column(index)
		values := &column.Vector{Kind: from.Type.Kind, Scale: from.Type.Scale}
		return values, read(from, values)
	})
}

// ScanOptions choose events and columns. No bound has a default. The slices
// must not change until the cursor is closed.
type ScanOptions struct {
	// Columns are the ones to return.
	Columns []ScanColumn
	// An event is returned if After < its position <= Through, MinSeq <= its
	// sequence number <= MaxSeq, and it passes the Filter.
	After, Through column.Position
	MinSeq, MaxSeq uint64
	Filter         column.Filter
	// Counted, if set, lets an event that fails it be left out too, unless a later one of the same instant passes.
	Counted column.Filter
	// Schema has the columns that the filters name, for their types and Missing values.
	Schema []ScanColumn
	// Unplaced tells that the caller reads nothing of Times and Seqs but their length.
	Unplaced bool
	// GatherBytes, if set, has batches joined until they are about that large.
	GatherBytes int
	// Widen, if set, converts the values of a column that are stored with another kind or scale than its type's. They are not NULL.
	Widen func(v column.Value, to column.Type) (column.Value, error)
}

func (o *ScanOptions) widens(c *ScanColumn, kind column.Kind, scale uint8) bool {
	return o.Widen != nil && (kind != c.Type.Kind || scale != c.Type.Scale)
}

func (o *ScanOptions) appendWidened(c *ScanColumn, out, stored *column.Vector) (err error) {
	for row := range stored.Len() {
		v := stored.At(row)
		if !v.IsNull() {
			if v, err = o.Widen(v, c.Type); err != nil {
				return err
			}
		}
		out.Append(v)
	}
	return nil
}

var everything = ScanOptions{
	After: column.StartOf(math.MinInt64), Through: column.EndOf(math.MaxInt64), MaxSeq: math.MaxUint64,
}

func (o *ScanOptions) column(index int) *ScanColumn {
	for _, columns := range [...][]ScanColumn{o.Schema, o.Columns} {
		if at := slices.IndexFunc(columns, func(c ScanColumn) bool { return c.Index == index }); at >= 0 {
			return &columns[at]
		}
	}
	return &ScanColumn{Index: index}
}

func (o *ScanOptions) overlaps(b *block) bool {
	return o.After.Before(b.last) && !o.Through.Before(b.first) && o.MinSeq <= b.maxSeq && b.minSeq <= o.MaxSeq
}

// checkKind refuses to read text as numbers, or numbers as text.
func (c *ScanColumn) checkKind(stored column.Kind) error {
	if stored.HasText() != c.Type.Kind.HasText() {
		return fmt.Errorf("storage: column %d has kind %d, but was asked for as kind %d", c.Index, stored, c.Type.Kind)
	}
	return nil
}

// Cursor reads the events that a stream had when the scan began, in event
// order. It must be closed.
type Cursor struct{ scan *scan }

// scan is a cursor's state. It is pooled, so that a short scan allocates next to nothing.
type scan struct {
	store *Store
	ScanOptions
	filter, counted filter
	merge           merge
	// window is the next events, not necessarily in order. If not, order lists them so.
	window        column.Batch
	order         []int32
	returned      int
	sorter        vec.Sorter
	out           column.Batch // a reordered part of the window
	view          column.Batch // a part of the window
	gathered      column.Batch
	rows, thinned []int32
	times         []int64
	err           error
}

var scans = sync.Pool{New: func() any { return new(scan) }}

// Scan returns a cursor on some of a stream's events. Events that are not
// sealed yet are read from memory.
func (s *Store) Scan(stream uint64, o ScanOptions) (*Cursor, error) {
	if s.closed.Load() {
		return nil, ErrClosed
	}
	st := s.findStream(stream)
	if st == nil {
		return &Cursor{}, nil
	}
	st.mu.RLock()
	defer st.mu.RUnlock()
	return s.newCursor(o, st.candidates(&o), st.log)
}

// scanWhole reads all of some blocks, which have the same columns and are sorted by first position.
func (s *Store) scanWhole(blocks []*block) *Cursor {
	o := everything
	for i, summary := range blocks[0].columns {
		o.Columns = append(o.Columns, ScanColumn{Index: i, Type: column.Type{Kind: summary.Kind, Scale: summary.Scale}})
	}
	cursor, _ := s.newCursor(o, blocks, nil) // Only reading a log can fail.
	return cursor
}

// newCursor copies what it needs of a log, and holds the blocks that it needs.
func (s *Store) newCursor(o ScanOptions, blocks []*block, log []*segment) (*Cursor, error) {
	sc := scans.Get().(*scan)
	sc.store, sc.ScanOptions, sc.err = s, o, nil
	sc.filter.reset(&sc.ScanOptions, o.Filter)
	sc.counted.reset(&sc.ScanOptions, o.Counted)
	sc.emptyWindow()
	c := &Cursor{scan: sc}
	for _, g := range log {
		if err := sc.readSegment(g); err != nil {
			c.Close()
			return nil, err
		}
	}
	sc.orderWindow()
	for _, b := range blocks {
		if o.overlaps(b) {
			b.holders.Add(1)
			sc.merge.waiting = append(sc.merge.waiting, b)
		}
	}
	if len(sc.merge.waiting) > 0 {
		sc.setLogAside()
	}
	return c, nil
}

func (sc *scan) emptyWindow() {
	w := &sc.window
	w.Times, w.Seqs, sc.order, sc.returned = w.Times[:0], w.Seqs[:0], nil, 0
	vec.Resize(&w.Columns, len(sc.Columns))
	for i := range sc.Columns {
		vec.Reset(&w.Columns[i], sc.Columns[i].Type.Kind, sc.Columns[i].Type.Scale)
	}
}

func (sc *scan) orderWindow() {
	if !vec.InOrder(&sc.window) {
		sc.order = sc.sorter.Order(&sc.window)
	}
}

// readSegment adds a segment's survivors to the window.
func (sc *scan) readSegment(g *segment) error {
	sc.rows = g.appendWithin(sc.rows[:0], &sc.ScanOptions)
	rows, err := sc.filter.keepInBatch(&g.rows, sc.rows)
	if len(rows) == 0 || err != nil {
		return err
	}
	vec.TakePositions(&sc.window, &g.rows, rows)
	for i := range sc.Columns {
		if err := sc.appendFromBatch(&g.rows, rows, &sc.Columns[i], &sc.window.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

func (o *ScanOptions) appendFromBatch(b *column.Batch, rows []int32, c *ScanColumn, out *column.Vector) error {
	if c.Index >= len(b.Columns) {
		return o.appendMissing(c, out, len(rows), func(c *ScanColumn, out *column.Vector) error { return o.appendFromBatch(b, rows, c, out) })
	}
	stored := &b.Columns[c.Index]
	if o.widens(c, stored.Kind, stored.Scale) {
		narrow := &column.Vector{Kind: stored.Kind, Scale: stored.Scale}
		vec.Take(narrow, stored, rows)
		return o.appendWidened(c, out, narrow)
	}
	if err := c.checkKind(stored.Kind); err != nil {
		return err
	}
	vec.Take(out, stored, rows)
	return nil
}

// Next returns the next events, at least one, or nil at the end. The batch is
// lent until the next call and must not be changed. Its strings may be kept,
// though each keeps its column of one block in memory.
func (c *Cursor) Next() (*column.Batch, error) {
	sc := c.scan
	if sc == nil {
		return nil, nil
	}
	batch, err := sc.next()
	if batch == nil || sc.GatherBytes == 0 || sc.isDone() {
		return batch, err
	}
	all := vec.Reshape(&sc.gathered, batch)
	for size := 0; batch != nil; batch, err = sc.next() {
		vec.AppendRows(all, batch, 0, batch.Len())
		if size += vec.Size(batch, 0, batch.Len()); size >= sc.GatherBytes {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (sc *scan) isDone() bool { return sc.returned == sc.window.Len() && sc.merge.isDone() }

func (sc *scan) next() (*column.Batch, error) {
	for sc.err == nil && sc.returned == sc.window.Len() {
		if sc.merge.isDone() {
			return nil, nil
		}
		sc.emptyWindow()
		sc.err = sc.fillWindow()
	}
	if sc.err != nil {
		return nil, sc.err
	}
	from := sc.returned
	sc.returned = min(from+batchRows, sc.window.Len())
	if sc.order == nil {
		return vec.Slice(&sc.view, &sc.window, from, sc.returned), nil
	}
	vec.TakeRows(vec.Reshape(&sc.out, &sc.window), &sc.window, sc.order[from:sc.returned])
	return &sc.out, nil
}

// Close frees the cursor and the last batch. Closing it again does nothing.
func (c *Cursor) Close() {
	if sc := c.scan; sc != nil {
		c.scan = nil
		sc.closeMerge()
		sc.store, sc.ScanOptions = nil, ScanOptions{}
		scans.Put(sc)
	}
}

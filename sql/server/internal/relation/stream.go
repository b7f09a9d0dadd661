package relation

import (
	"cmp"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// The columns that the server gives a stream.
const (
	stampColumn = "_time"
	SeqColumn   = "_seq"
)

var (
	bigintType  = column.Type{Kind: column.Int, SQL: "bigint"}
	instantType = column.Type{Kind: column.Time, SQL: "datetime(6)"}
)

// streamEvents reads a stream: its stored events in event order, then those of the session's open transaction.
type streamEvents struct {
	engine *engine.Engine
	stream *catalog.Stream
	// maxSeq keeps every scan of a statement to the same events.
	maxSeq uint64
	txn    *ingest.Txn
	// pending counts the transaction's events from before the statement.
	pending      int
	pendingErr   error
	countPending sync.Once
}

func (rd *Reader) streamTable(stream *catalog.Stream) *table {
	if rd.seq == nil {
		rd.seq = new(rd.scope.Engine.Log.Seq())
	}
	columns := slices.Clone(stream.Columns)
	if stream.IsStamped() {
		columns = append(columns, catalog.Column{Name: stampColumn, Type: instantType, NotNull: true})
	}
	events := &streamEvents{engine: rd.scope.Engine, stream: stream, maxSeq: *rd.seq, txn: rd.txn.Events}
	return &table{
		Object:   stream.Object,
		columns:  append(columns, catalog.Column{Name: SeqColumn, Type: bigintType, NotNull: true}),
		keys:     stream.Unique,
		comment:  "stream",
		timeline: &selection.Timeline{Time: events.timeAt(), Seq: events.seqAt(), Micros: events.micros, IsSorted: events.isSorted},
		source:   events,
	}
}

func (e *streamEvents) micros(time column.Value) int64 {
	instant, _ := ingest.EventTime(e.stream, time) // it was checked when it was written
	return instant
}

func (e *streamEvents) isSorted() bool {
	e.WillRead()
	return e.pending == 0
}

// TimeColumnOf returns the name of the column that has an event's time.
func TimeColumnOf(stream *catalog.Stream) string {
	if stream.IsStamped() {
		return stampColumn
	}
	return stream.Columns[stream.TimeColumn].Name
}

// WillRead counts the transaction's events before the statement can add to them.
func (e *streamEvents) WillRead() {
	e.countPending.Do(func() {
		e.pendingErr = e.txn.Pending(e.stream, func(batch *column.Batch) error {
			e.pending += batch.Len()
			return nil
		})
	})
}

func (e *streamEvents) Estimate() uint64 {
	events, _, _ := e.engine.Store.Extent(uint64(e.stream.ID))
	return events
}

// The places of two columns in the stream's table.
func (e *streamEvents) timeAt() int {
	if e.stream.IsStamped() {
		return len(e.stream.Columns)
	}
	return e.stream.TimeColumn
}

func (e *streamEvents) seqAt() int { return max(len(e.stream.Columns), e.timeAt()+1) }

// Cost counts on storage, which passes over blocks by their times and tests packed values.
func (e *streamEvents) Cost(equal, _ []int) uint64 {
	const perBlock, testsPerRow = 8192, 4
	if e.hasKeyAmong(equal) {
		return min(e.Estimate()/testsPerRow, eventsPerLookup/testsPerRow)
	}
	if slices.Contains(equal, e.timeAt()) || slices.Contains(equal, e.seqAt()) {
		return min(e.Estimate()/testsPerRow, perBlock)
	}
	return e.Estimate() / testsPerRow
}

func (e *streamEvents) CanOrder(columns []int, _ bool) bool {
	// Fractions of a unit of time may round to one instant.
	exact := e.stream.IsStamped() || slices.Contains([]column.Kind{column.Time, column.Int}, e.stream.Columns[e.stream.TimeColumn].Type.Kind)
	eventOrder := []int{e.timeAt(), e.seqAt()}
	return e.pending == 0 && (columns[0] == e.seqAt() || exact && len(columns) <= 2 && slices.Equal(columns, eventOrder[:len(columns)]))
}

func (e *streamEvents) Count(ctx *sql.Context) (int64, error) {
	e.WillRead()
	count := int64(e.pending)
	scan := e.plan(selection.Request{})
	scan.Unplaced = true
	err := e.engine.Log.Each(e.stream, scan, func(batch *column.Batch) error {
		count += int64(batch.Len())
		return ctx.Err()
	})
	return count, cmp.Or(e.pendingErr, err)
}

func (e *streamEvents) Batches() selection.BatchScan { return e.scanBatches }

func (e *streamEvents) Scan(ctx *sql.Context, r selection.Request, emit emitter) error {
	return e.scanBatches(ctx, r, eachRow(emit))
}

func (e *streamEvents) scanBatches(ctx *sql.Context, r selection.Request, emit batchEmitter) error {
	held := memory.Of(ctx).Claim()
	defer held.Release()
	scan := e.plan(r)
	if err := held.Grow(usualScanSize(e.Estimate(), r) + e.engine.Log.ScanSize(e.stream, scan.Columns)); err != nil {
		return err
	}
	columns := make([]column.Vector, len(r.Columns))
	emitBatch := func(batch *column.Batch) error {
		e.fill(columns, r.Columns, batch)
		return cmp.Or(emit(columns, batch.Len()), ctx.Err())
	}
	scans, err := e.narrowByKey(scan, r)
	if err != nil {
		return err
	}
	if bySeq := len(r.OrderBy) > 0 && r.OrderBy[0] == e.seqAt(); bySeq || r.Descending {
		if len(scans) == 0 {
			return nil
		}
		scan.After, scan.Through = scans[0].After, scans[len(scans)-1].Through
		return e.scanSorted(ctx, scan, bySeq, r.Descending, emitBatch)
	}
	for _, part := range scans {
		part.Unplaced = len(part.Columns) == len(r.Columns)
		if err := e.engine.Log.Each(e.stream, part, emitBatch); err != nil {
			return err
		}
	}
	pending, err := e.copyPending(scan.Columns)
	if err != nil || pending.Len() == 0 {
		return err
	}
	return emitBatch(pending)
}

// usualScanSize returns about how much memory it takes to read the blocks of a table with so many rows.
func usualScanSize(rows uint64, r selection.Request) int64 {
	const rowsAtOnce, bytesPerValue = 32 << 10, 16
	return int64(min(rows, rowsAtOnce)) * bytesPerValue * int64(len(r.Columns)+2)
}

// fill takes vectors from a batch that has just the declared ones among the columns. Until its commit an event has no stamp or _seq.
func (e *streamEvents) fill(vectors []column.Vector, columns []int, batch *column.Batch) {
	declared, next := len(e.stream.Columns), 0
	for i, c := range columns {
		v := &vectors[i]
		switch {
		case c < declared:
			*v, next = batch.Columns[next], next+1
			continue
		case c == declared && e.stream.IsStamped():
			*v = column.Vector{Kind: column.Time, Bits: batch.Times}
		default:
			*v = column.Vector{Kind: column.Int, Bits: slices.Grow(v.Bits[:0], batch.Len())[:batch.Len()]}
			for row, seq := range batch.Seqs {
				v.Bits[row] = int64(seq)
			}
		}
		if batch.Len() > 0 && batch.Seqs[0] == 0 {
			v.Nulls = slices.Repeat([]bool{true}, batch.Len())
		}
	}
}

func (e *streamEvents) newBatch(columns []int) *column.Batch {
	types := make([]column.Type, len(columns))
	for i, c := range columns {
		types[i] = e.stream.Columns[c].Type
	}
	return column.NewBatch(types)
}

// copyPending copies the transaction's events, since INSERT ... SELECT adds to them meanwhile.
func (e *streamEvents) copyPending(columns []int) (*column.Batch, error) {
	copied := e.newBatch(columns)
	if e.pending == 0 {
		return copied, e.pendingErr
	}
	row := make([]column.Value, len(columns))
	return copied, e.txn.Pending(e.stream, func(batch *column.Batch) error {
		for at := range min(batch.Len(), e.pending-copied.Len()) {
			for i, c := range columns {
				row[i] = batch.Columns[c].At(at).Clone()
			}
			copied.Append(column.Position{}, row)
		}
		return nil
	})
}

func (e *streamEvents) plan(r selection.Request) ingest.Scan {
	scan := ingest.ScanAll(slices.DeleteFunc(slices.Clone(r.Columns), func(c int) bool { return c >= len(e.stream.Columns) })...)
	low, high := r.Bounds(e.seqAt(), 0, int64(e.maxSeq))
	scan.MinSeq, scan.MaxSeq = uint64(low), uint64(max(high, 0))
	unit := max(e.stream.TimeUnit, 1)
	low, high = r.Bounds(e.timeAt(), column.Beginning/unit, column.Never/unit)
	scan.After, scan.Through = column.StartOf(min(low, column.Never/unit)*unit), column.EndOf(max(high, column.Beginning/unit)*unit)
	var tests column.Term
	for _, test := range r.Tests {
		if test.Column < len(e.stream.Columns) && test.Column != e.stream.TimeColumn {
			tests = append(tests, forStorage(test)...)
		}
	}
	if len(tests) > 0 {
		scan.Filter = column.Filter{tests}
	}
	return scan
}

// forStorage makes two bounds of a long list of numbers, which storage would go through for each event.
func forStorage(test column.Test) []column.Test {
	const longList = 16
	if len(test.Operands) <= longList || test.Operands[0].Kind == column.Text {
		return []column.Test{test}
	}
	least, greatest := selection.Span(test.Operands)
	return []column.Test{
		{Column: test.Column, Op: column.GreaterOrEqual, Operands: []column.Value{least}},
		{Column: test.Column, Op: column.LessOrEqual, Operands: []column.Value{greatest}},
	}
}

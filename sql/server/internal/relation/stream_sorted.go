package relation

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// sortedWindow is about how many events scanSorted holds at a time.
const sortedWindow = 32 << 10

// scanSorted visits events by _seq, or backwards, though storage reads only forwards in event order.
// It sorts one window of times or sequence numbers at a time, and adapts the window's width to
// the events in it. The latest few events thus cost no more than their blocks.
func (e *streamEvents) scanSorted(ctx *sql.Context, scan ingest.Scan, bySeq, descending bool, visit func(*column.Batch) error) error {
	low, high := int64(scan.MinSeq), int64(scan.MaxSeq)
	if events, oldest, newest := e.engine.Store.Extent(uint64(e.stream.ID)); events == 0 {
		return nil
	} else if !bySeq {
		low, high = max(scan.After.Time, oldest), min(scan.Through.Time, newest)
	}
	held := memory.Of(ctx).Claim()
	defer held.Release()
	for width := int64(1024); low <= high && ctx.Err() == nil; {
		width = min(width, high-low+1)
		first := low
		if descending {
			first = high - width + 1
		}
		if bySeq {
			scan.MinSeq, scan.MaxSeq = uint64(first), uint64(first+width-1)
		} else {
			scan.After, scan.Through = column.StartOf(first), column.EndOf(first+width-1)
		}
		window, err := e.readWindow(scan, width > 1, &held)
		if errors.Is(err, action.ErrEnough) {
			width = max(width/8, 1)
			continue
		} else if err != nil {
			return err
		}
		if err := visitRows(window, sortedRows(window, bySeq, descending), e.newBatch(scan.Columns), visit); err != nil {
			return err
		}
		if descending {
			high -= width
		} else {
			low += width
		}
		if window.Len() < sortedWindow/4 {
			width = min(width, column.Never/4) * 4
		}
	}
	return ctx.Err()
}

// visitRows copies the listed rows to part, a few at a time, since a LIMIT may want no more.
func visitRows(window *column.Batch, rows []int, part *column.Batch, visit func(*column.Batch) error) error {
	const rowsAtOnce = 256
	values := make([]column.Value, len(window.Columns))
	for some := range slices.Chunk(rows, rowsAtOnce) {
		part.Truncate(0)
		for _, row := range some {
			for i := range values {
				values[i] = window.Columns[i].At(row)
			}
			part.Append(window.Position(row), values)
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

// readWindow fails with action.ErrEnough if a window that can shrink holds too much.
func (e *streamEvents) readWindow(scan ingest.Scan, canShrink bool, held *memory.Claim) (*column.Batch, error) {
	held.Release()
	window := e.newBatch(scan.Columns)
	row := make([]column.Value, len(scan.Columns))
	return window, e.engine.Log.Each(e.stream, scan, func(batch *column.Batch) error {
		if canShrink && window.Len()+batch.Len() > 2*sortedWindow {
			return action.ErrEnough
		}
		for at := range batch.Len() {
			for i := range row {
				row[i] = batch.Columns[i].At(at).Clone()
			}
			if err := held.Grow(column.SizeOf(row)); err != nil {
				return err
			}
			window.Append(batch.Position(at), row)
		}
		return nil
	})
}

func sortedRows(window *column.Batch, bySeq, descending bool) []int {
	rows := firstIntegers(window.Len())
	if bySeq {
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(window.Seqs[a], window.Seqs[b]) })
	}
	if descending {
		slices.Reverse(rows)
	}
	return rows
}

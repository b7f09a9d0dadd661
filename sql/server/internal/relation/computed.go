package relation

import (
	"fmt"
	"math"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// computed is rows that take work to find. A statement that reads them once gets them as they
// are found. One that reads them in several places keeps them.
type computed struct {
	columns []catalog.Column
	produce func(*sql.Context, selection.Request, emitter) error
	reads   int

	keep    sync.Once
	kept    *column.Batch
	keptErr error
}

func computedTable(name string, columns []catalog.Column, produce func(*sql.Context, selection.Request, emitter) error) *table {
	return &table{Object: catalog.Object{Name: name}, columns: columns, source: &computed{columns: columns, produce: produce}}
}

func (c *computed) WillRead() { c.reads++ }

func (*computed) Batches() selection.BatchScan { return nil }
func (*computed) CanOrder([]int, bool) bool    { return false }
func (*computed) Cost(_, _ []int) uint64       { return math.MaxUint64 }

// Estimate is high, so that a join holds the other side and streams this one.
func (*computed) Estimate() uint64 { return 100_000 }

func (c *computed) Count(ctx *sql.Context) (count int64, err error) {
	c.WillRead()
	err = c.Scan(ctx, selection.Request{Columns: []int{}}, func([]column.Value) error {
		count++
		return nil
	})
	return count, err
}

func (c *computed) Scan(ctx *sql.Context, r selection.Request, emit emitter) error {
	if c.reads == 1 {
		return c.produce(ctx, r, emit)
	}
	if c.keep.Do(func() { c.keptErr = c.keepAll(ctx) }); c.keptErr != nil {
		return c.keptErr
	}
	row := make([]column.Value, len(r.Columns))
	for at := range c.kept.Len() {
		for i, wanted := range r.Columns {
			row[i] = c.kept.Columns[wanted].At(at)
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

func (c *computed) keepAll(ctx *sql.Context) error {
	c.kept = column.NewBatch((&catalog.Stream{Columns: c.columns}).Types())
	size, budget := int64(0), ReaderOf(ctx).scope.Engine.BacktestMemory()
	held := memory.Of(ctx).Claim()
	return c.produce(ctx, selection.Request{Columns: firstIntegers(len(c.columns))}, func(row []column.Value) error {
		size += column.SizeOf(row)
		if size > budget {
			return fmt.Errorf("%w: the statement reads a query's rows more than once, and they take over %d bytes; narrow the query",
				machine.ErrBudget, budget)
		}
		if err := held.Set(size); err != nil {
			return err
		}
		for i := range row {
			row[i] = row[i].Clone()
		}
		c.kept.Append(column.Position{}, row)
		return nil
	})
}

func project(r selection.Request, all []column.Value) []column.Value {
	row := make([]column.Value, len(r.Columns))
	for i, at := range r.Columns {
		row[i] = all[at]
	}
	return row
}

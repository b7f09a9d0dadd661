package relation

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// showProgress has SHOW PROCESSLIST give the hundredths of its time range that a backtest has
// read, until the returned function is called. The State reads "backtest (42/100 partitions)".
func (rd *Reader) showProgress(ctx *sql.Context, run *backtest.Backtest, query *machine.Query) (stop func()) {
	run.Progress, stop = rd.progressOver(ctx, query, run.From-query.Lookback, run.To)
	return stop
}

// ShowBuilding does the same for a pattern that is made or rebuilt with the context that it returns.
func (rd *Reader) ShowBuilding(ctx *sql.Context, query *machine.Query) (_ context.Context, stop func()) {
	report, stop := rd.progressOver(ctx, query, column.Beginning, column.Never)
	return live.WithProgress(ctx, report), stop
}

func (rd *Reader) progressOver(ctx *sql.Context, query *machine.Query, from, to int64) (report func(time int64), stop func()) {
	const name, parts = "backtest", 100
	first, last := rd.timeRangeOf(query, map[*machine.Query]bool{})
	first, last = max(first, from), min(last, to)
	processes, shown := rd.processes, int64(0)
	processes.AddTableProgress(ctx.Pid(), name, parts)
	report = func(time int64) {
		if read := int64(parts * float64(min(time, last)-first) / float64(max(last-first, 1))); time > first && read > shown {
			processes.UpdateTableProgress(ctx.Pid(), name, read-shown)
			shown = read
		}
	}
	return report, func() { processes.RemoveTableProgress(ctx.Pid(), name) }
}

// timeRangeOf returns the times of the oldest and newest event that a query can read.
func (rd *Reader) timeRangeOf(query *machine.Query, seen map[*machine.Query]bool) (first, last int64) {
	first, last, seen[query] = column.Never, column.Beginning, true
	for _, input := range query.Inputs {
		if input.Stream != nil {
			if events, oldest, newest := rd.scope.Engine.Store.Extent(uint64(input.Stream.ID)); events > 0 {
				first, last = min(first, oldest), max(last, newest)
			}
		} else if !seen[input.Inner] {
			oldest, newest := rd.timeRangeOf(input.Inner, seen)
			first, last = min(first, oldest), max(last, newest)
		}
	}
	return first, last
}

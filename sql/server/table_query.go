package server

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/pushdown"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// computed is rows that take work to find. A statement that reads them once gets them as they
// are found. One that reads them again, as on the inner side of a join, keeps them.
type computed struct {
	columns []catalog.Column
	produce func(*sql.Context, request, emitter) error
	reads   int

	keep    sync.Once
	kept    *column.Batch
	keptErr error
}

func computedTable(name string, columns []catalog.Column, produce func(*sql.Context, request, emitter) error) *table {
	return &table{Object: catalog.Object{Name: name}, columns: columns, source: &computed{columns: columns, produce: produce}}
}

func (c *computed) willRead(again bool) {
	if c.reads++; again {
		c.reads++
	}
}

func (*computed) canOrder([]string, bool) bool { return false }

// estimate is high, so that a join builds its hash table from the other side and streams this one.
func (*computed) estimate() uint64 { return 100_000 }

func (c *computed) count(ctx *sql.Context) (count int64, err error) {
	err = c.scan(ctx, request{columns: []int{}}, func([]column.Value) error {
		count++
		return nil
	})
	return count, err
}

func (c *computed) scan(ctx *sql.Context, r request, emit emitter) error {
	if c.reads == 1 {
		return c.produce(ctx, r, emit)
	}
	if c.keep.Do(func() { c.keptErr = c.keepAll(ctx) }); c.keptErr != nil {
		return c.keptErr
	}
	row := make([]column.Value, len(r.columns))
	for at := range c.kept.Len() {
		for i, wanted := range r.columns {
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
	size, budget := int64(0), sessionOf(ctx).server.engine.BacktestMemory()
	return c.produce(ctx, request{columns: firstIntegers(len(c.columns))}, func(row []column.Value) error {
		if size += column.SizeOf(row); size > budget {
			return fmt.Errorf("%w: the statement reads a query's rows more than once, and they take over %d bytes; narrow the query",
				machine.ErrBudget, budget)
		}
		for i := range row {
			row[i] = row[i].Clone()
		}
		c.kept.Append(column.Position{}, row)
		return nil
	})
}

// leadingColumns stand in front of a query's own result columns.
var leadingColumns = []catalog.Column{
	{Name: "match_start", Type: instantType, NotNull: true},
	{Name: matchTimeColumn, Type: instantType, NotNull: true},
}

func resultColumns(compiled *plan.Plan) []catalog.Column {
	return slices.Concat(leadingColumns, compiled.Columns)
}

func optionalTime(text *syntax.Literal, otherwise int64) (int64, error) {
	if text == nil {
		return otherwise, nil
	}
	return plan.Time(*text)
}

// compileRange is compile for a statement with optional times FROM and TO.
func (s *session) compileRange(ctx *sql.Context, database string, target syntax.Target, from, to *syntax.Literal) (compiled *plan.Plan, start, end int64, err error) {
	if compiled, err = s.compile(ctx, database, target); err != nil {
		return nil, 0, 0, err
	}
	if start, err = optionalTime(from, column.Beginning); err != nil {
		return nil, 0, 0, err
	}
	end, err = optionalTime(to, column.Never)
	return compiled, start, end, err
}

func (s *session) backtestTable(ctx *sql.Context, database string, target syntax.Target, from, to *syntax.Literal) (*table, error) {
	compiled, start, end, err := s.compileRange(ctx, database, target, from, to)
	if err != nil {
		return nil, err
	}
	return computedTable("backtest", resultColumns(compiled), func(ctx *sql.Context, r request, emit emitter) error {
		narrowed, err := onlyFor(compiled, r.columns)
		if err != nil {
			return err
		}
		run, err := s.server.engine.Backtest(narrowed.Query, compiled.Pattern)
		if err != nil {
			return err
		}
		first, last := pushdown.Bounds(r.conditions, matchTimeColumn, start, end-1)
		run.From, run.To = first, last+1
		defer s.showProgress(ctx, run, narrowed.Query)()
		row := make([]column.Value, len(r.columns))
		return run.Run(ctx, func(m *machine.Match) error {
			for i, wanted := range r.columns {
				switch wanted {
				case 0:
					row[i] = column.TimeValue(m.Start)
				case 1:
					row[i] = column.TimeValue(m.Time)
				default:
					row[i] = m.Values[wanted-len(leadingColumns)]
				}
			}
			return emit(row)
		})
	}), nil
}

// onlyFor returns a plan that computes no more than some of resultColumns.
func onlyFor(compiled *plan.Plan, columns []int) (*plan.Plan, error) {
	wanted := make([]bool, len(compiled.Columns))
	for _, at := range columns {
		if at >= len(leadingColumns) {
			wanted[at-len(leadingColumns)] = true
		}
	}
	if !slices.Contains(wanted, false) {
		return compiled, nil
	}
	return compiled.Only(wanted)
}

func requireCondition(compiled *plan.Plan, target syntax.Target, what string) error {
	if compiled.IsCondition {
		return nil
	}
	place := target.Name.Pos
	if target.Query != nil {
		place = target.Query.Pos
	}
	return place.Errorf("%s is for a query with WHEN, and this is a sequence", what).Hintf("use BACKTEST or EXPLAIN MISS")
}

func (s *session) evaluateTable(ctx *sql.Context, database string, target syntax.Target, at *syntax.Literal) (*table, error) {
	compiled, _, instant, err := s.compileRange(ctx, database, target, nil, at)
	if err == nil {
		err = requireCondition(compiled, target, "EVALUATE")
	}
	if err != nil {
		return nil, err
	}
	columns := append(slices.Clone(compiled.Key), catalog.Column{Name: "started", Type: instantType, NotNull: true})
	return computedTable("evaluate", columns, func(ctx *sql.Context, r request, emit emitter) error {
		answer, err := s.ask(ctx, compiled, machine.Question{Topic: machine.Starts, To: instant})
		for _, start := range answer.Starts {
			if err == nil {
				err = emit(r.project(append(slices.Clip(start.Key), column.TimeValue(start.Time))))
			}
		}
		return err
	}), nil
}

var timelineColumns = []catalog.Column{
	{Name: "part_index", Type: bigintType, NotNull: true},
	{Name: "part", Type: column.Type{Kind: column.Text, SQL: "text"}, NotNull: true},
	{Name: "from_time", Type: instantType, NotNull: true},
	{Name: "to_time", Type: instantType, NotNull: true},
	{Name: "holds", Type: bigintType, NotNull: true},
}

// timelineTable gives the truth over time of each part of a condition, for the key of one event.
func (s *session) timelineTable(ctx *sql.Context, database string, target syntax.Target, seq uint64, from, to *syntax.Literal) (*table, error) {
	compiled, start, end, err := s.compileRange(ctx, database, target, from, to)
	if err == nil {
		err = requireCondition(compiled, target, "timeline()")
	}
	if err != nil {
		return nil, err
	}
	return computedTable("timeline", timelineColumns, func(ctx *sql.Context, r request, emit emitter) error {
		answer, err := s.ask(ctx, compiled, machine.Question{Topic: machine.Bands, Event: column.Position{Seq: seq}, From: start, To: end})
		for _, band := range answer.Bands {
			if err == nil {
				err = emit(r.project([]column.Value{
					column.IntValue(int64(band.Index)), column.TextValue(band.Part),
					column.TimeValue(band.From), column.TimeValue(band.To), column.BoolValue(band.Holds),
				}))
			}
		}
		return err
	}), nil
}

func (r request) project(all []column.Value) []column.Value {
	row := make([]column.Value, len(r.columns))
	for i, at := range r.columns {
		row[i] = all[at]
	}
	return row
}

package relation

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// leadingColumns stand in front of a query's own result columns.
var leadingColumns = []catalog.Column{
	{Name: "match_start", Type: instantType, NotNull: true},
	{Name: matchTimeColumn, Type: instantType, NotNull: true},
}

// ResultColumns returns the columns of a backtest's rows.
func ResultColumns(compiled *plan.Plan) []catalog.Column {
	return slices.Concat(leadingColumns, compiled.Columns)
}

func optionalTime(text *syntax.Literal, otherwise int64) (int64, error) {
	if text == nil {
		return otherwise, nil
	}
	return plan.Time(*text)
}

// compileRange is compile for a statement with optional times FROM and TO.
func (rd *Reader) compileRange(ctx *sql.Context, database string, target syntax.Target, from, to *syntax.Literal) (compiled *plan.Plan, start, end int64, err error) {
	if compiled, err = rd.scope.Compile(ctx, database, target); err != nil {
		return nil, 0, 0, err
	}
	if start, err = optionalTime(from, column.Beginning); err != nil {
		return nil, 0, 0, err
	}
	end, err = optionalTime(to, column.Never)
	return compiled, start, end, err
}

func (rd *Reader) backtest(ctx *sql.Context, database string, target syntax.Target, from, to *syntax.Literal) (*table, error) {
	compiled, start, end, err := rd.compileRange(ctx, database, target, from, to)
	if err != nil {
		return nil, err
	}
	matches := computedTable("backtest", ResultColumns(compiled), func(ctx *sql.Context, r selection.Request, emit emitter) error {
		narrowed, err := onlyFor(compiled, r.Columns)
		if err != nil {
			return err
		}
		run, err := rd.scope.Engine.Backtest(narrowed.Query, compiled.Pattern)
		if err != nil {
			return err
		}
		first, last := r.Bounds(len(leadingColumns)-1, start, end-1)
		run.From, run.To = first, last+1
		run.Replan = narrowed.Again
		defer rd.showProgress(ctx, run, narrowed.Query)()
		row := make([]column.Value, len(r.Columns))
		return run.Run(ctx, func(m *machine.Match) error {
			for i, wanted := range r.Columns {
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
	})
	matches.timeline = timelineOfMatches(len(leadingColumns)-1, -1, true)
	return matches, nil
}

// onlyFor returns a plan that computes no more than some of ResultColumns.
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
	return placeOf(target).Errorf("%s is for a query with WHEN, and this is %s", what, compiled.Kind()).Hintf("use BACKTEST or EXPLAIN MISS")
}

func placeOf(target syntax.Target) syntax.Pos {
	if target.Query != nil {
		return target.Query.Pos
	}
	return target.Name.Pos
}

// attempts gives what became of each attempt of a sequence.
func (rd *Reader) attempts(ctx *sql.Context, database string, target syntax.Target, from, to *syntax.Literal) (*table, error) {
	compiled, start, end, err := rd.compileRange(ctx, database, target, from, to)
	if err != nil {
		return nil, err
	}
	watched, err := compiled.ForAttempts()
	if watched == nil {
		return nil, cmp.Or[error](err, placeOf(target).Errorf("attempts() is for a sequence, and this is %s", compiled.Kind()))
	}
	label := column.Type{Kind: column.Text, SQL: "varchar(64)"}
	columns := slices.Concat(
		[]catalog.Column{leadingColumns[0], {Name: SeqColumn, Type: bigintType, NotNull: true}}, watched.Key,
		[]catalog.Column{{Name: "reached", Type: label}, {Name: "outcome", Type: label, NotNull: true}, {Name: "deadline", Type: instantType}})
	return computedTable("attempts", columns, func(ctx *sql.Context, r selection.Request, emit emitter) error {
		run, err := rd.scope.Engine.Backtest(watched.Query, compiled.Pattern)
		if err != nil {
			return err
		}
		first, last := r.Bounds(0, start, end-1)
		run.From, run.To = first, last+1
		return run.Attempts(ctx, func(m *machine.Match) error {
			return emit(project(r, append([]column.Value{column.TimeValue(m.Start), column.IntValue(int64(m.Seq))}, m.Values...)))
		})
	}), nil
}

func (rd *Reader) evaluate(ctx *sql.Context, database string, target syntax.Target, at *syntax.Literal) (*table, error) {
	compiled, _, instant, err := rd.compileRange(ctx, database, target, nil, at)
	if err == nil {
		err = requireCondition(compiled, target, "EVALUATE")
	}
	if err != nil {
		return nil, err
	}
	columns := append(slices.Clone(compiled.Key), catalog.Column{Name: "started", Type: instantType, NotNull: true})
	return computedTable("evaluate", columns, func(ctx *sql.Context, r selection.Request, emit emitter) error {
		answer, err := Ask(ctx, rd.scope.Engine, compiled, machine.Question{Topic: machine.Starts, To: instant})
		for _, start := range answer.Starts {
			if err == nil {
				err = emit(project(r, append(slices.Clip(start.Key), column.TimeValue(start.Time))))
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

// timeline gives the truth over time of each part of a condition, for the key of one event.
func (rd *Reader) timeline(ctx *sql.Context, database string, target syntax.Target, seq uint64, from, to *syntax.Literal) (*table, error) {
	compiled, start, end, err := rd.compileRange(ctx, database, target, from, to)
	if err == nil {
		err = requireCondition(compiled, target, "timeline()")
	}
	if err != nil {
		return nil, err
	}
	return computedTable("timeline", timelineColumns, func(ctx *sql.Context, r selection.Request, emit emitter) error {
		answer, err := Ask(ctx, rd.scope.Engine, compiled, machine.Question{Topic: machine.Bands, Event: column.Position{Seq: seq}, From: start, To: end})
		for _, band := range answer.Bands {
			if err == nil {
				err = emit(project(r, []column.Value{
					column.IntValue(int64(band.Index)), column.TextValue(band.Part),
					column.TimeValue(band.From), column.TimeValue(band.To), column.BoolValue(band.Holds),
				}))
			}
		}
		return err
	}), nil
}

// Ask runs a query over stored history to answer a question.
func Ask(ctx *sql.Context, e *engine.Engine, compiled *plan.Plan, question machine.Question) (machine.Answer, error) {
	run, err := e.Backtest(compiled.Query, compiled.Pattern)
	if err != nil {
		return machine.Answer{}, err
	}
	return run.Explain(ctx, question)
}

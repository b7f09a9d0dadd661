package relation

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/hindsight"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// This file has the tables that answer a question about a query or a pattern.

// Subject returns a target to ask questions about. Its runs show their progress.
func (rd *Reader) Subject(ctx *sql.Context, compiled *plan.Plan, target syntax.Target) (*hindsight.Subject, error) {
	return hindsight.Open(ctx, rd.scope, compiled, target.Backtest, func(run *backtest.Backtest, query *machine.Query) func() {
		return rd.showProgress(ctx, run, query)
	})
}

// answers is a table whose rows come from asking about a target. answer gives whole rows.
func (rd *Reader) answers(
	name string, columns []catalog.Column, compiled *plan.Plan, target syntax.Target,
	answer func(ctx *sql.Context, subject *hindsight.Subject, r selection.Request, add func(...column.Value) error) error,
) *table {
	return computedTable(name, columns, func(ctx *sql.Context, r selection.Request, emit emitter) error {
		subject, err := rd.Subject(ctx, compiled, target)
		if err != nil {
			return err
		}
		return answer(ctx, subject, r, func(row ...column.Value) error { return emit(project(r, row)) })
	})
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

var (
	labelType    = column.Type{Kind: column.Text, SQL: "varchar(64)"}
	sentenceType = column.Type{Kind: column.Text, SQL: "text"}
)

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
	columns := slices.Concat(
		[]catalog.Column{leadingColumns[0], {Name: SeqColumn, Type: bigintType, NotNull: true}}, watched.Key,
		[]catalog.Column{{Name: "reached", Type: labelType}, {Name: "outcome", Type: labelType, NotNull: true}, {Name: "deadline", Type: instantType}})
	return rd.answers("attempts", columns, compiled, target, func(ctx *sql.Context, s *hindsight.Subject, r selection.Request, add func(...column.Value) error) error {
		first, last := r.Bounds(0, start, end-1)
		return s.Attempts(ctx, watched.Query, first, last+1, func(m *machine.Match) error {
			return add(append([]column.Value{column.TimeValue(m.Start), column.IntValue(int64(m.Seq))}, m.Values...)...)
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
	target.Backtest = true
	columns := append(slices.Clone(compiled.Key), catalog.Column{Name: "started", Type: instantType, NotNull: true})
	return rd.answers("evaluate", columns, compiled, target, func(ctx *sql.Context, s *hindsight.Subject, _ selection.Request, add func(...column.Value) error) error {
		starts, err := s.Starts(ctx, instant)
		for i := 0; i < len(starts) && err == nil; i++ {
			err = add(append(slices.Clip(starts[i].Key), column.TimeValue(starts[i].Time))...)
		}
		return err
	}), nil
}

var timelineColumns = []catalog.Column{
	{Name: "part_index", Type: bigintType, NotNull: true},
	{Name: "part", Type: sentenceType, NotNull: true},
	{Name: "from_time", Type: instantType, NotNull: true},
	{Name: "to_time", Type: instantType, NotNull: true},
	{Name: "holds", Type: bigintType, NotNull: true},
}

// timeline gives the truth over time of each part of a condition, for the key of one event. A version of 0 is none.
func (rd *Reader) timeline(ctx *sql.Context, database string, target syntax.Target, seq uint64, from, to *syntax.Literal, version int64) (*table, error) {
	compiled, err := rd.scope.CompileQuietly(ctx, database, target)
	if err != nil {
		return nil, err
	}
	start, end, err := rangeOf(from, to)
	switch {
	case err != nil:
	case version == 0:
		err = requireCondition(compiled, target, "timeline()")
	default:
		err = requirePattern(compiled, target, "timeline() with a version")
	}
	if err != nil {
		return nil, err
	}
	return rd.answers("timeline", timelineColumns, compiled, target, func(ctx *sql.Context, s *hindsight.Subject, _ selection.Request, add func(...column.Value) error) error {
		bands, err := s.Bands(ctx, seq, start, end, version)
		for i := 0; i < len(bands) && err == nil; i++ {
			b := &bands[i]
			err = add(column.IntValue(int64(b.Index)), column.TextValue(b.Part), column.TimeValue(b.From), column.TimeValue(b.To), column.BoolValue(b.Holds))
		}
		return err
	}), nil
}

func requirePattern(compiled *plan.Plan, target syntax.Target, what string) error {
	if compiled.Pattern != nil && !target.Backtest {
		return nil
	}
	return placeOf(target).Errorf("%s is about a pattern's table, so it takes a pattern's name", what)
}

var pendingColumns = []catalog.Column{
	{Name: "state", Type: labelType, NotNull: true},
	{Name: "since", Type: instantType, NotNull: true},
	{Name: "deadline", Type: instantType},
	{Name: SeqColumn, Type: bigintType, NotNull: true},
	{Name: "detail", Type: sentenceType, NotNull: true},
}

// pending gives what is open or firing at the clock.
func (rd *Reader) pending(ctx *sql.Context, database string, target syntax.Target) (*table, error) {
	compiled, err := rd.scope.Compile(ctx, database, target)
	if err != nil {
		return nil, err
	}
	return rd.answers("pending", pendingColumns, compiled, target, func(ctx *sql.Context, s *hindsight.Subject, _ selection.Request, add func(...column.Value) error) error {
		return s.Pending(ctx, func(m *machine.Match) error {
			return add(m.Values[0], column.TimeValue(m.Start), timeIfKnown(m.Time), column.IntValue(int64(m.Seq)), m.Values[1])
		})
	}), nil
}

var matchTimelineColumns = []catalog.Column{
	{Name: "variable", Type: labelType, NotNull: true},
	{Name: "kind", Type: labelType, NotNull: true},
	{Name: "schema_name", Type: labelType},
	{Name: "stream", Type: labelType, NotNull: true},
	{Name: "event_index", Type: bigintType},
	{Name: SeqColumn, Type: bigintType},
	{Name: "from_time", Type: instantType},
	{Name: "to_time", Type: instantType},
	{Name: "event", Type: column.Type{Kind: column.Text, SQL: "longtext"}},
}

// matchTimeline gives the events and absences of one row of a pattern.
func (rd *Reader) matchTimeline(ctx *sql.Context, database string, target syntax.Target, id uint64) (*table, error) {
	compiled, err := rd.scope.CompileQuietly(ctx, database, target)
	if err == nil {
		err = requirePattern(compiled, target, "match_timeline()")
	}
	if err != nil {
		return nil, err
	}
	return rd.answers("match_timeline", matchTimelineColumns, compiled, target, func(ctx *sql.Context, s *hindsight.Subject, _ selection.Request, add func(...column.Value) error) error {
		steps, err := s.Steps(ctx, id)
		for i := 0; i < len(steps) && err == nil; i++ {
			step := &steps[i]
			err = add(column.TextValue(step.Variable), column.TextValue(string(step.Kind)), textIfAny(step.Input.Database), column.TextValue(step.Input.Name),
				numberIfAny(int64(step.Number)), numberIfAny(int64(step.Seq)), timeIfKnown(step.From), timeIfKnown(step.To), textIfAny(step.Values))
		}
		return err
	}), nil
}

func timeIfKnown(time int64) column.Value {
	if time >= column.Never {
		return column.Value{}
	}
	return column.TimeValue(time)
}

func numberIfAny(n int64) column.Value {
	if n == 0 {
		return column.Value{}
	}
	return column.IntValue(n)
}

func textIfAny(text string) column.Value {
	if text == "" {
		return column.Value{}
	}
	return column.TextValue(text)
}

package relation

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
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
	start, end, err = rangeOf(from, to)
	return compiled, start, end, err
}

func rangeOf(from, to *syntax.Literal) (start, end int64, err error) {
	if start, err = optionalTime(from, column.Beginning); err == nil {
		end, err = optionalTime(to, column.Never)
	}
	return start, end, err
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

// Package explain answers EXPLAIN and DESCRIBE of a query or a pattern: its plan, its columns,
// its funnel over stored events, and why an event completed no match.
package explain

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/syntax"
)

// DescribesTable tells MySQL's EXPLAIN name, which lists a table's columns, from that of a pattern.
func DescribesTable(ctx *sql.Context, scope *lookup.Scope, statement syntax.Statement) bool {
	st, ok := statement.(*syntax.Explain)
	if !ok || st.Mode != syntax.ExplainPlan || st.Target.Query != nil {
		return false
	}
	name := st.Target.Name
	return catalog.Find[*catalog.Pattern](scope.Catalog(), cmp.Or(name.Database, ctx.GetCurrentDatabase()), name.Name) == nil
}

// Plan plans EXPLAIN in any of its forms.
func Plan(ctx *sql.Context, scope *lookup.Scope, st *syntax.Explain) (action.Action, error) {
	compiled, err := scope.Compile(ctx, ctx.GetCurrentDatabase(), st.Target)
	if err != nil {
		return action.Action{}, err
	}
	switch st.Mode {
	case syntax.ExplainAnalyze:
		return explainFunnel(compiled, st.Target).InTime(), nil
	case syntax.ExplainMiss:
		return explainMiss(compiled, st.Target, uint64(st.Seq)).InTime(), nil
	case syntax.ExplainColumns:
		return explainColumns(compiled), nil
	}
	return action.Listing(sql.Schema{action.TextColumn("step"), action.TextColumn("detail")}, func(_ *sql.Context, add func(...any) error) (err error) {
		for _, step := range compiled.Steps {
			err = cmp.Or(err, add(step.Step, step.Detail))
		}
		return err
	}), nil
}

func explainFunnel(compiled *plan.Plan, target syntax.Target) action.Action {
	columns := sql.Schema{action.TextColumn("step"), action.TextColumn("measure"), action.NumberColumn("count"), action.TextColumn("detail")}
	return action.Listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		subject, err := relation.ReaderOf(ctx).Subject(ctx, compiled, target)
		if err != nil {
			return err
		}
		rows, err := subject.Funnel(ctx)
		for _, row := range rows {
			err = cmp.Or(err, add(row.Step, row.Measure, row.Count, row.Detail))
		}
		return err
	})
}

func explainMiss(compiled *plan.Plan, target syntax.Target, seq uint64) action.Action {
	columns := sql.Schema{action.TextColumn("step"), action.TextColumn("outcome"), action.NumberColumn(relation.SeqColumn), action.TimeColumn("time"), action.TextColumn("explanation")}
	return action.Listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		subject, err := relation.ReaderOf(ctx).Subject(ctx, compiled, target)
		if err != nil {
			return err
		}
		rows, err := subject.Miss(ctx, seq)
		for _, row := range rows {
			var event any
			if row.At.Seq != 0 {
				event = row.At.Seq
			}
			err = cmp.Or(err, add(row.Step, row.Outcome, event, action.TimeCell(row.At.Time), row.Explanation))
		}
		return err
	})
}

// explainColumns has the layout of DESCRIBE for a table.
func explainColumns(compiled *plan.Plan) action.Action {
	var columns sql.Schema
	for _, name := range []string{"Field", "Type", "Null", "Key", "Default", "Extra"} {
		columns = append(columns, action.TextColumn(name))
	}
	return action.Listing(columns, func(_ *sql.Context, add func(...any) error) (err error) {
		for _, c := range relation.ResultColumns(compiled) {
			null := "YES"
			if c.NotNull {
				null = "NO"
			}
			err = cmp.Or(err, add(c.Name, c.Type.SQL, null, "", nil, ""))
		}
		return err
	})
}

package server

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// describesTable tells MySQL's EXPLAIN name, which lists a table's columns, from that of a pattern.
func (s *session) describesTable(statement syntax.Statement) bool {
	st, ok := statement.(*syntax.Explain)
	if !ok || st.Mode != syntax.ExplainPlan || st.Target.Query != nil {
		return false
	}
	name := st.Target.Name
	return catalog.Find[*catalog.Pattern](s.catalog(), cmp.Or(name.Database, s.GetCurrentDatabase()), name.Name) == nil
}

func (s *session) planExplain(ctx *sql.Context, st *syntax.Explain) (action, error) {
	compiled, err := s.compile(ctx, s.GetCurrentDatabase(), st.Target)
	if err != nil {
		return action{}, err
	}
	switch st.Mode {
	case syntax.ExplainAnalyze:
		return s.explainFunnel(compiled), nil
	case syntax.ExplainMiss:
		return s.explainMiss(compiled, uint64(st.Seq)), nil
	case syntax.ExplainColumns:
		return explainColumns(compiled), nil
	}
	return listing(sql.Schema{textColumn("step"), textColumn("detail")}, func(_ *sql.Context, add func(...any) error) (err error) {
		for _, step := range compiled.Steps {
			err = cmp.Or(err, add(step.Step, step.Detail))
		}
		return err
	}), nil
}

// ask runs a query over stored history to answer a question.
func (s *session) ask(ctx *sql.Context, compiled *plan.Plan, question machine.Question) (machine.Answer, error) {
	run, err := s.server.engine.Backtest(compiled.Query, compiled.Pattern)
	if err != nil {
		return machine.Answer{}, err
	}
	return run.Explain(ctx, question)
}

func (s *session) explainFunnel(compiled *plan.Plan) action {
	columns := sql.Schema{textColumn("step"), textColumn("measure"), numberColumn("count"), textColumn("detail")}
	return listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		answer, err := s.ask(ctx, compiled, machine.Question{Topic: machine.Funnel})
		for _, row := range answer.Funnel {
			err = cmp.Or(err, add(row.Step, row.Measure, row.Count, row.Detail))
		}
		return err
	})
}

func (s *session) explainMiss(compiled *plan.Plan, seq uint64) action {
	columns := sql.Schema{textColumn("step"), textColumn("outcome"), numberColumn(seqColumn), timeColumn("time"), textColumn("explanation")}
	return listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		answer, err := s.ask(ctx, compiled, machine.Question{Topic: machine.Miss, Event: column.Position{Seq: seq}})
		for _, row := range answer.Miss {
			var event any
			if row.At.Seq != 0 {
				event = row.At.Seq
			}
			err = cmp.Or(err, add(row.Step, row.Outcome, event, timeCell(row.At.Time), row.Explanation))
		}
		return err
	})
}

// explainColumns has the layout of DESCRIBE for a table.
func explainColumns(compiled *plan.Plan) action {
	var columns sql.Schema
	for _, name := range []string{"Field", "Type", "Null", "Key", "Default", "Extra"} {
		columns = append(columns, textColumn(name))
	}
	return listing(columns, func(_ *sql.Context, add func(...any) error) (err error) {
		for _, c := range resultColumns(compiled) {
			null := "YES"
			if c.NotNull {
				null = "NO"
			}
			err = cmp.Or(err, add(c.Name, c.Type.SQL, null, "", nil, ""))
		}
		return err
	})
}

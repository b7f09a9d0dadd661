package server

import (
	"cmp"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

// action is a statement that has been checked and is ready to run.
type action struct {
	// columns are the result's, if they are known beforehand.
	columns sql.Schema
	run     func(*sql.Context, *output) error
}

func (a action) perform(ctx *sql.Context, out *output) error {
	if a.columns != nil {
		out.begin(a.columns)
	}
	return a.run(ctx, out)
}

// effect is an action with no result.
func effect(run func(*sql.Context) error) action {
	return action{run: func(ctx *sql.Context, _ *output) error { return run(ctx) }}
}

// change is an action that changes definitions. As in MySQL, it first commits the open transaction.
func (s *session) change(run func(*sql.Context) error) action {
	return effect(func(ctx *sql.Context) error {
		if s.isReadOnly(ctx) {
			return sql.ErrReadOnlyTransaction.New()
		}
		if err := s.commit(ctx); err != nil {
			return err
		}
		return run(ctx)
	})
}

// nothingToDo is the action of IF EXISTS or IF NOT EXISTS in place of an error.
func (s *session) nothingToDo(cause error) action {
	return s.change(func(ctx *sql.Context) error {
		note(ctx, cause)
		return nil
	})
}

// plan checks one of Sequent's own statements.
func (s *session) plan(ctx *sql.Context, statement syntax.Statement) (action, error) {
	switch st := statement.(type) {
	case *syntax.Declare:
		return s.planDeclare(ctx, st)
	case *syntax.CreateStream:
		return s.planCreateStream(ctx, st)
	case *syntax.AlterStream:
		return s.planAlterStream(ctx, st)
	case *syntax.Advance:
		return s.planAdvance(ctx, st)
	case *syntax.Backup:
		return s.planBackup(ctx)
	case *syntax.CreatePattern:
		return s.planCreatePattern(ctx, st)
	case *syntax.ShowLateEvents:
		return s.planShowLateEvents(ctx, st)
	case *syntax.Backtest:
		return sending(s.backtestTable(ctx, s.GetCurrentDatabase(), st.Target, st.From, st.To))
	case *syntax.Evaluate:
		return sending(s.evaluateTable(ctx, s.GetCurrentDatabase(), st.Target, st.At))
	case *syntax.Subscribe:
		return s.planSubscribe(ctx, st)
	case *syntax.Explain:
		return s.planExplain(ctx, st)
	case *syntax.Alter:
		if st.Kind == syntax.Pattern {
			return s.planAlterPattern(ctx, st)
		}
	case *syntax.Drop:
		switch st.Kind {
		case syntax.Stream:
			return planDrop[*catalog.Stream](ctx, st)
		case syntax.Pattern:
			return planDrop[*catalog.Pattern](ctx, st)
		}
	case *syntax.Show:
		switch st.Kind {
		case syntax.Stream:
			return s.planShowStreams(ctx, st)
		case syntax.Pattern:
			return s.planShowPatterns(ctx, st)
		}
	case *syntax.ShowCreate:
		if st.Kind == syntax.Stream || st.Kind == syntax.Pattern {
			return s.planShowCreate(ctx, st)
		}
	}
	return s.planKafka(ctx, statement)
}

// sending is the action whose result is all of a table.
func sending(t *table, err error) (action, error) {
	if err != nil {
		return action{}, err
	}
	t.WillRead(false)
	return action{columns: t.schemaOf(t.selected()), run: inTime(t.send)}, nil
}

// require checks a privilege on a name as written, before anything is said about whether it exists.
func (s *session) require(ctx *sql.Context, privilege sql.PrivilegeType, current string, name syntax.Name) error {
	database := cmp.Or(name.Database, current)
	if database == "" {
		return name.Errorf("%w", plan.ErrNoDatabase).Hintf("run USE first, or write database.%s", name)
	}
	return s.server.guard.Require(ctx, privilege, database, name.Name)
}

// find returns the definition that a statement names, if the user has a privilege on it.
func find[D catalog.Definition](ctx *sql.Context, privilege sql.PrivilegeType, name syntax.Name) (D, error) {
	var none D
	s := sessionOf(ctx)
	if err := s.require(ctx, privilege, s.GetCurrentDatabase(), name); err != nil {
		return none, err
	}
	return plan.Find[D](s.catalog(), s.GetCurrentDatabase(), name, none.Kind())
}

// requireStreamsOf requires SELECT on every stream that a pattern reads, through inner patterns too.
func (s *session) requireStreamsOf(ctx *sql.Context, pattern *catalog.Pattern) error {
	for _, stream := range s.catalog().StreamsOf(pattern) {
		if err := s.server.guard.Require(ctx, sql.PrivilegeType_Select, stream.Database, stream.Name); err != nil {
			return err
		}
	}
	return nil
}

// requireTarget requires SELECT on all that a query or a pattern's name reads.
func (s *session) requireTarget(ctx *sql.Context, database string, target syntax.Target) error {
	names := []syntax.Name{target.Name}
	if target.Query != nil {
		names = nil
		for _, component := range target.Query.Components {
			for _, variable := range component.Variables {
				names = append(names, variable.Streams...)
			}
		}
	}
	for _, name := range names {
		err := s.require(ctx, sql.PrivilegeType_Select, database, name)
		if pattern := catalog.Find[*catalog.Pattern](s.catalog(), cmp.Or(name.Database, database), name.Name); pattern != nil && err == nil {
			err = s.requireStreamsOf(ctx, pattern)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// compile plans a query or a pattern's name for the user.
func (s *session) compile(ctx *sql.Context, database string, target syntax.Target) (*plan.Plan, error) {
	if err := s.requireTarget(ctx, database, target); err != nil {
		return nil, err
	}
	compiled, err := plan.CompileTarget(s.catalog(), database, target)
	if err == nil {
		adviseOn(ctx, compiled)
	}
	return compiled, err
}

func adviseOn(ctx *sql.Context, compiled *plan.Plan) {
	for _, warning := range compiled.Warnings {
		advise(ctx, "%s", warning)
	}
}

// counted writes a number of things, such as "1 row" or "2 rows".
func counted(n uint64, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

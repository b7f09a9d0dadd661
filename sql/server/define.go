package server

import (
	"cmp"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

func (s *session) planCreateStream(ctx *sql.Context, st *syntax.CreateStream) (action, error) {
	if err := s.require(ctx, sql.PrivilegeType_Create, s.GetCurrentDatabase(), st.Name); err != nil {
		return action{}, err
	}
	stream, err := plan.DefineStream(s.catalog(), s.GetCurrentDatabase(), st)
	if err != nil {
		return action{}, err
	}
	return s.change(func(ctx *sql.Context) error {
		return unlessItExists(ctx, st.IfNotExists, s.server.engine.Define(func(c *ingest.Change) error { return c.Create(stream) }))
	}), nil
}

func unlessItExists(ctx *sql.Context, ifNotExists bool, err error) error {
	if ifNotExists && errors.Is(err, catalog.ErrExists) {
		note(ctx, err)
		return nil
	}
	return err
}

// planDeclare checks the statement after the TYPE lines as if their streams were there, so that a bad one creates none.
func (s *session) planDeclare(ctx *sql.Context, st *syntax.Declare) (action, error) {
	trial := s.catalog().Edit(0)
	if err := s.declare(ctx, trial, st.Types); err != nil {
		return action{}, err
	}
	then := func(*sql.Context) (action, error) { return effect(func(*sql.Context) error { return nil }), nil }
	if st.Then != nil {
		then = func(ctx *sql.Context) (action, error) { return s.plan(ctx, st.Then) }
	}
	s.statement.declared = trial.Catalog
	planned, err := then(ctx)
	s.statement.declared = nil
	if err != nil || len(trial.Changed()) == 0 {
		return planned, err
	}
	create := s.change(func(ctx *sql.Context) error {
		return s.server.engine.Define(func(c *ingest.Change) error { return s.declare(ctx, c.Edit, st.Types) })
	})
	return action{columns: planned.columns, run: func(ctx *sql.Context, out *output) error {
		s.ClearWarnings()
		if err := create.run(ctx, out); err != nil {
			return err
		}
		planned, err := then(ctx)
		if err != nil {
			return err
		}
		return planned.perform(ctx, out)
	}}, nil
}

// declare adds the streams of TYPE lines that are not there yet.
func (s *session) declare(ctx *sql.Context, edit *catalog.Edit, lines []*syntax.CreateStream) error {
	current := s.GetCurrentDatabase()
	for _, line := range lines {
		database := cmp.Or(line.Name.Database, current)
		existing := catalog.Find[*catalog.Stream](edit.Catalog, database, line.Name.Name)
		if existing == nil || !s.server.guard.Sees(ctx, database, line.Name.Name) {
			if err := s.require(ctx, sql.PrivilegeType_Create, current, line.Name); err != nil {
				return err
			}
		}
		stream, err := plan.DefineStream(edit.Catalog, current, line)
		switch {
		case err != nil:
		case existing == nil:
			err = edit.Create(stream)
		case !plan.SameStream(existing, stream):
			err = line.Name.Errorf("a different stream %s %w", line.Name, catalog.ErrExists).Hintf("see SHOW CREATE STREAM %s", line.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) planAlterStream(ctx *sql.Context, st *syntax.AlterStream) (action, error) {
	old, err := find[*catalog.Stream](ctx, sql.PrivilegeType_Alter, st.Name)
	if err != nil {
		return action{}, err
	}
	return s.change(func(*sql.Context) error {
		return s.server.engine.Define(func(c *ingest.Change) error {
			// Another connection may have altered it since.
			altered, err := plan.AlterStream(c.Catalog, cmp.Or(catalog.Get[*catalog.Stream](c.Catalog, old.ID), old), st)
			if err != nil {
				return err
			}
			return c.Replace(altered)
		})
	}), nil
}

// planAdvance asks for INSERT, since an event moves the same clocks.
func (s *session) planAdvance(ctx *sql.Context, st *syntax.Advance) (action, error) {
	stream, err := find[*catalog.Stream](ctx, sql.PrivilegeType_Insert, st.Name)
	if err != nil {
		return action{}, err
	}
	to, err := plan.Time(st.To)
	return s.change(func(*sql.Context) error { return s.server.engine.Log.Advance(stream, to) }), err
}

func planDrop[D catalog.Definition](ctx *sql.Context, st *syntax.Drop) (action, error) {
	s := sessionOf(ctx)
	definition, err := find[D](ctx, sql.PrivilegeType_Drop, st.Name)
	if st.IfExists && errors.Is(err, plan.ErrUnknownObject) {
		return s.nothingToDo(err), nil
	}
	return s.change(func(*sql.Context) error {
		if err := s.server.drop(definition); !st.IfExists || !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
		return nil
	}), err
}

func (s *session) planCreatePattern(ctx *sql.Context, st *syntax.CreatePattern) (action, error) {
	current := s.GetCurrentDatabase()
	database := cmp.Or(st.Name.Database, current)
	err := s.require(ctx, sql.PrivilegeType_Create, current, st.Name)
	if err == nil && st.OrReplace {
		err = s.require(ctx, sql.PrivilegeType_Drop, current, st.Name)
	}
	if err != nil {
		return action{}, err
	}
	if taken := s.catalog().Relation(database, st.Name.Name); taken != nil && !st.OrReplace {
		exists := st.Name.Errorf("%s %w", catalog.Describe(taken), catalog.ErrExists)
		if st.IfNotExists {
			return s.nothingToDo(exists), nil
		}
		return action{}, exists
	}
	if err := s.requireTarget(ctx, database, syntax.Target{Query: st.Query}); err != nil {
		return action{}, err
	}
	definition, compiled, err := plan.DefinePattern(s.catalog(), current, st)
	if err != nil {
		return action{}, err
	}
	return s.change(func(ctx *sql.Context) error {
		created, err := s.server.engine.Patterns.Create(ctx, definition, st.OrReplace)
		if err != nil {
			return unlessItExists(ctx, st.IfNotExists, err)
		}
		adviseOn(ctx, compiled)
		_, _ = checkPattern(ctx, created) // for its warnings; the pattern exists whatever it says
		return nil
	}), nil
}

func (s *session) planAlterPattern(ctx *sql.Context, st *syntax.Alter) (action, error) {
	pattern, err := find[*catalog.Pattern](ctx, sql.PrivilegeType_Alter, st.Name)
	if err == nil {
		err = s.requireStreamsOf(ctx, pattern)
	}
	return s.change(func(ctx *sql.Context) error {
		patterns := s.server.engine.Patterns
		alter := patterns.Resume
		switch st.Action {
		case syntax.Pause:
			return patterns.Pause(ctx, pattern)
		case syntax.Rebuild:
			alter = patterns.Rebuild
		}
		if err := alter(ctx, pattern); err != nil {
			return err
		}
		_, _ = checkPattern(ctx, pattern) // for its warnings
		return nil
	}), err
}

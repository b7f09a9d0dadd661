package define

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/syntax"
)

// CreateStream plans CREATE STREAM.
func (p *Planner) CreateStream(ctx *sql.Context, st *syntax.CreateStream) (action.Action, error) {
	if err := p.scope.Require(ctx, sql.PrivilegeType_Create, ctx.GetCurrentDatabase(), st.Name); err != nil {
		return action.Action{}, err
	}
	stream, err := plan.DefineStream(p.scope.Catalog(), ctx.GetCurrentDatabase(), st)
	if err != nil {
		return action.Action{}, err
	}
	return p.txn.Change(func(ctx *sql.Context) error {
		return unlessItExists(ctx, st.IfNotExists, p.scope.Engine.Define(func(c *ingest.Change) error { return c.Create(stream) }))
	}), nil
}

// Declare checks the statement after the TYPE lines as if their streams were there, so that a bad one creates none.
func (p *Planner) Declare(ctx *sql.Context, st *syntax.Declare, planThen func(*sql.Context, syntax.Statement) (action.Action, error)) (action.Action, error) {
	trial := p.scope.Catalog().Edit(0)
	if err := p.declare(ctx, trial, st.Types); err != nil {
		return action.Action{}, err
	}
	then := func(*sql.Context) (action.Action, error) {
		return action.Effect(func(*sql.Context) error { return nil }), nil
	}
	if st.Then != nil {
		then = func(ctx *sql.Context) (action.Action, error) { return planThen(ctx, st.Then) }
	}
	planned, err := p.assuming(ctx, trial.Catalog, then)
	if err != nil || len(trial.Changed()) == 0 {
		return planned, err
	}
	create := p.txn.Change(func(ctx *sql.Context) error {
		return p.scope.Engine.Define(func(c *ingest.Change) error { return p.declare(ctx, c.Edit, st.Types) })
	})
	return action.Action{Columns: planned.Columns, Run: func(ctx *sql.Context, out *action.Output) error {
		ctx.ClearWarnings()
		if err := create.Run(ctx, out); err != nil {
			return err
		}
		planned, err := then(ctx)
		if err != nil {
			return err
		}
		return planned.Perform(ctx, out)
	}}, nil
}

func (p *Planner) assuming(ctx *sql.Context, definitions *catalog.Catalog, then func(*sql.Context) (action.Action, error)) (action.Action, error) {
	restore := p.scope.Assume(definitions)
	defer restore()
	return then(ctx)
}

// declare adds the streams of TYPE lines that are not there yet.
func (p *Planner) declare(ctx *sql.Context, edit *catalog.Edit, lines []*syntax.CreateStream) error {
	current := ctx.GetCurrentDatabase()
	for _, line := range lines {
		database := cmp.Or(line.Name.Database, current)
		existing := catalog.Find[*catalog.Stream](edit.Catalog, database, line.Name.Name)
		if existing == nil || !p.scope.Guard.Sees(ctx, database, line.Name.Name) {
			if err := p.scope.Require(ctx, sql.PrivilegeType_Create, current, line.Name); err != nil {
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

// Advance plans ADVANCE STREAM. It asks for INSERT, since an event moves the same clocks.
func (p *Planner) Advance(ctx *sql.Context, st *syntax.Advance) (action.Action, error) {
	stream, err := lookup.Find[*catalog.Stream](ctx, p.scope, sql.PrivilegeType_Insert, st.Name)
	if err != nil {
		return action.Action{}, err
	}
	to, err := plan.Time(st.To)
	return p.txn.Change(func(*sql.Context) error { return p.scope.Engine.Log.Advance(stream, to) }), err
}

package define

import (
	"cmp"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/syntax"
)

// CreatePattern plans CREATE PATTERN.
func (p *Planner) CreatePattern(ctx *sql.Context, st *syntax.CreatePattern) (action.Action, error) {
	current := ctx.GetCurrentDatabase()
	database := cmp.Or(st.Name.Database, current)
	err := p.scope.Require(ctx, sql.PrivilegeType_Create, current, st.Name)
	if err == nil && st.OrReplace {
		err = p.scope.Require(ctx, sql.PrivilegeType_Drop, current, st.Name)
	}
	if err != nil {
		return action.Action{}, err
	}
	if taken := p.scope.Catalog().Relation(database, st.Name.Name); taken != nil && !st.OrReplace {
		exists := st.Name.Errorf("%s %w", catalog.Describe(taken), catalog.ErrExists)
		if st.IfNotExists {
			return p.txn.NothingToDo(exists), nil
		}
		return action.Action{}, exists
	}
	if err := p.scope.RequireTarget(ctx, database, syntax.Target{Query: st.Query}); err != nil {
		return action.Action{}, err
	}
	definition, compiled, err := plan.DefinePattern(p.scope.Catalog(), current, st)
	if err == nil {
		err = p.checkReplacement(ctx, definition, replacingOf(st))
	}
	if err != nil {
		return action.Action{}, err
	}
	return p.txn.Change(func(ctx *sql.Context) error {
		building, stop := p.reader.ShowBuilding(ctx, compiled.Query)
		defer stop()
		created, err := p.scope.Engine.Patterns.Put(building, definition, replacingOf(st))
		if errors.Is(err, live.ErrStillBuilding) {
			failure.Advise(ctx, "pattern `%s` has been replaced, and goes on catching up; SHOW PATTERNS shows its progress", definition.Name)
			return nil
		} else if err != nil {
			return unlessItExists(ctx, st.IfNotExists, err)
		}
		p.scope.AdviseOn(ctx, compiled)
		_, _ = relation.CheckPattern(ctx, p.scope, created) // for its warnings; the pattern exists whatever it says
		return nil
	}), nil
}

// checkReplacement asks for ALTER on the patterns that are replaced with the one that they read.
func (p *Planner) checkReplacement(ctx *sql.Context, definition *catalog.Pattern, replacing live.Replacing) error {
	definitions := p.scope.Catalog()
	old := catalog.Find[*catalog.Pattern](definitions, definition.Database, definition.Name)
	if old == nil || replacing == live.NoReplacing {
		return nil
	}
	for _, reader := range definitions.Readers(old.ID) {
		if !p.scope.Guard.Sees(ctx, reader.Database, reader.Name) {
			return failure.New(failure.TableAccessDenied, "ALTER command denied to user '%s' for a pattern that reads %s", ctx.Client().User, catalog.Describe(old))
		}
		if err := p.scope.Guard.Require(ctx, sql.PrivilegeType_Alter, reader.Database, reader.Name); err != nil {
			return err
		}
	}
	return p.scope.Engine.Patterns.CheckReplacement(definitions, definition, replacing)
}

// AlterPattern plans a change of RETENTION or COMMENT.
func (p *Planner) AlterPattern(ctx *sql.Context, st *syntax.AlterPattern) (action.Action, error) {
	pattern, err := lookup.Find[*catalog.Pattern](ctx, p.scope, sql.PrivilegeType_Alter, st.Name)
	return p.txn.Change(func(ctx *sql.Context) error {
		return p.scope.Engine.Patterns.Amend(ctx, pattern, func(amended *catalog.Pattern) {
			if st.Retention != nil {
				amended.Retention = st.Retention.Value.Microseconds()
			}
			if st.Comment != nil {
				amended.Comment = st.Comment.Value
			}
		})
	}), err
}

func replacingOf(st *syntax.CreatePattern) live.Replacing {
	switch {
	case st.Force:
		return live.ReplaceByForce
	case st.OrReplace:
		return live.ReplaceExactly
	}
	return live.NoReplacing
}

func (p *Planner) alterPattern(ctx *sql.Context, st *syntax.Alter) (action.Action, error) {
	pattern, err := lookup.Find[*catalog.Pattern](ctx, p.scope, sql.PrivilegeType_Alter, st.Name)
	if err == nil {
		err = p.scope.RequireInputsOf(ctx, pattern)
	}
	return p.txn.Change(func(ctx *sql.Context) error {
		var err error
		switch st.Action {
		case syntax.Pause:
			return p.scope.Engine.Patterns.Pause(ctx, pattern)
		case syntax.Rebuild:
			err = p.rebuild(ctx, pattern)
		default:
			err = p.scope.Engine.Patterns.Resume(ctx, pattern)
		}
		if err != nil {
			return err
		}
		_, _ = relation.CheckPattern(ctx, p.scope, pattern) // for its warnings
		return nil
	}), err
}

func (p *Planner) rebuild(ctx *sql.Context, pattern *catalog.Pattern) error {
	compiled, err := plan.CompileTarget(p.scope.Catalog(), pattern.Database, syntax.Target{Name: syntax.Name{Name: pattern.Name}})
	if err != nil { // the engine has the better words for it
		return p.scope.Engine.Patterns.Rebuild(ctx, pattern)
	}
	building, stop := p.reader.ShowBuilding(ctx, compiled.Query)
	defer stop()
	return p.scope.Engine.Patterns.Rebuild(building, pattern)
}

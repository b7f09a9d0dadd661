package define

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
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
	if err != nil {
		return action.Action{}, err
	}
	return p.txn.Change(func(ctx *sql.Context) error {
		created, err := p.scope.Engine.Patterns.Put(ctx, definition, replacingOf(st))
		if err != nil {
			return unlessItExists(ctx, st.IfNotExists, err)
		}
		p.scope.AdviseOn(ctx, compiled)
		_, _ = relation.CheckPattern(ctx, p.scope, created) // for its warnings; the pattern exists whatever it says
		return nil
	}), nil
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
		patterns := p.scope.Engine.Patterns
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
		_, _ = relation.CheckPattern(ctx, p.scope, pattern) // for its warnings
		return nil
	}), err
}

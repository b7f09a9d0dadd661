package lookup

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Compile plans a query or a pattern's name for the user.
func (s *Scope) Compile(ctx *sql.Context, database string, target syntax.Target) (*plan.Plan, error) {
	compiled, err := s.CompileQuietly(ctx, database, target)
	if err == nil {
		s.AdviseOn(ctx, compiled)
	}
	return compiled, err
}

// CompileQuietly gives no advice on how the query is written. It is for an answer whose warnings are about its rows.
func (s *Scope) CompileQuietly(ctx *sql.Context, database string, target syntax.Target) (*plan.Plan, error) {
	if err := s.RequireTarget(ctx, database, target); err != nil {
		return nil, err
	}
	return plan.CompileTarget(s.Catalog(), database, target)
}

// AdviseOn passes a query's warnings on to the client.
func (s *Scope) AdviseOn(ctx *sql.Context, compiled *plan.Plan) {
	if stream := compiled.AwaitsFirst; stream != nil {
		if events, _, _ := s.Engine.Store.Extent(uint64(stream.ID)); events == 0 {
			failure.Advise(ctx, "%s has no event yet. NEVER asks only about keys that have had one, so it cannot report a source that was silent from the start. "+
				"Insert an event for each key that you expect.", syntax.QuoteName(stream.Name))
		}
	}
	for _, warning := range compiled.Warnings {
		failure.Advise(ctx, "%s", warning)
	}
}

// RequireTarget requires SELECT on all that a query or a pattern's name reads.
func (s *Scope) RequireTarget(ctx *sql.Context, database string, target syntax.Target) error {
	names := []syntax.Name{target.Name}
	if target.Query != nil {
		names = slices.Concat(target.Query.Inputs(), target.Query.Tables)
	}
	for _, name := range names {
		err := s.Require(ctx, sql.PrivilegeType_Select, database, name)
		if pattern := catalog.Find[*catalog.Pattern](s.Catalog(), cmp.Or(name.Database, database), name.Name); pattern != nil && err == nil {
			err = s.RequireInputsOf(ctx, pattern)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// RequireInputsOf requires SELECT on every stream and table that a pattern reads, through inner patterns too.
func (s *Scope) RequireInputsOf(ctx *sql.Context, pattern *catalog.Pattern) error {
	for _, input := range catalog.ReadBy[catalog.Definition](s.Catalog(), pattern) {
		if _, isInner := input.(*catalog.Pattern); isInner {
			continue
		}
		object := input.Base()
		err := s.Guard.Require(ctx, sql.PrivilegeType_Select, object.Database, object.Name)
		if err != nil && !s.Guard.Sees(ctx, object.Database, object.Name) {
			return failure.New(failure.TableAccessDenied, "SELECT command denied to user '%s' for a %s that %s reads",
				ctx.Client().User, input.Kind(), catalog.Describe(pattern))
		} else if err != nil {
			return err
		}
	}
	return nil
}

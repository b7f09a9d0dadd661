package lookup

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Discreet returns a statement's error without the names that the user may not know of.
func (s *Scope) Discreet(ctx *sql.Context, err error) error {
	cause := sql.UnwrapError(err)
	if inUse, ok := errors.AsType[*catalog.InUseError](cause); ok {
		return s.withKnownUsers(ctx, err, inUse)
	}
	unknown, isUnknown := errors.AsType[*plan.UnknownObjectError](cause)
	placed, isPlaced := errors.AsType[*syntax.Error](cause)
	if !isUnknown || !isPlaced || unknown.Nearest == "" || s.Guard.Sees(ctx, unknown.Database, unknown.Nearest) {
		return err
	}
	placed.Hint = ""
	return placed
}

func (s *Scope) withKnownUsers(ctx *sql.Context, err error, inUse *catalog.InUseError) error {
	known := slices.DeleteFunc(slices.Clone(inUse.Users), func(d catalog.Definition) bool {
		return !s.Guard.Sees(ctx, d.Base().Database, d.Base().Name)
	})
	if len(known) == len(inUse.Users) {
		return err
	}
	return &catalog.InUseError{Needed: inUse.Needed, Column: inUse.Column, Users: known, Unnamed: true}
}

// FailureOf returns why a pattern has failed. The reason may quote an event, so only readers of its streams get it.
func (s *Scope) FailureOf(ctx *sql.Context, status live.Status) string {
	if status.Error == "" || s.RequireInputsOf(ctx, status.Pattern) == nil {
		return status.Error
	}
	return "the reason is shown to users with SELECT on the streams that it reads"
}

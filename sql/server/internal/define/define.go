// Package define plans the statements that create, alter and drop things, with a file for each kind
// of thing. Planning changes nothing; running first commits the open transaction, as in MySQL.
package define

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Planner plans one session's statements that define things.
type Planner struct {
	scope  *lookup.Scope
	txn    *transaction.Txn
	plain  *plain.Planner
	reader *relation.Reader
}

// NewPlanner returns a session's planner.
func NewPlanner(scope *lookup.Scope, txn *transaction.Txn, planner *plain.Planner, reader *relation.Reader) *Planner {
	return &Planner{scope: scope, txn: txn, plain: planner, reader: reader}
}

// Alter plans PAUSE, RESUME or REBUILD.
func (p *Planner) Alter(ctx *sql.Context, st *syntax.Alter) (action.Action, error) {
	if st.Kind == syntax.Pattern {
		return p.alterPattern(ctx, st)
	}
	return p.alterConnector(ctx, st)
}

// Drop plans DROP of a stream, pattern, source or sink.
func (p *Planner) Drop(ctx *sql.Context, st *syntax.Drop) (action.Action, error) {
	switch st.Kind {
	case syntax.Stream:
		return dropRelation[*catalog.Stream](ctx, p, st)
	case syntax.Pattern:
		return dropRelation[*catalog.Pattern](ctx, p, st)
	}
	return p.dropConnector(ctx, st)
}

func dropRelation[D catalog.Definition](ctx *sql.Context, p *Planner, st *syntax.Drop) (action.Action, error) {
	definition, err := lookup.Find[D](ctx, p.scope, sql.PrivilegeType_Drop, st.Name)
	if st.IfExists && errors.Is(err, plan.ErrUnknownObject) {
		return p.txn.NothingToDo(err), nil
	}
	return p.txn.Change(func(*sql.Context) error {
		err := p.scope.Engine.Define(func(c *ingest.Change) error { return c.Drop(definition) })
		if !st.IfExists || !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
		return nil
	}), err
}

func unlessItExists(ctx *sql.Context, ifNotExists bool, err error) error {
	if ifNotExists && errors.Is(err, catalog.ErrExists) {
		failure.Note(ctx, err)
		return nil
	}
	return err
}

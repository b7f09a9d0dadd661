// Package transaction decides when a session's writes are committed or undone. Events and
// rows of reference tables share one transaction, and so one atomic commit.
package transaction

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	gmsplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/memory"
)

// Txn is a session's transaction. After Commit or Rollback it is empty, and is the next one.
type Txn struct {
	// Events takes all writes.
	Events *ingest.Txn
	// Tables holds the changes of reference tables until they are committed with Events.
	Tables *tables.Txn

	scope *lookup.Scope
	// held is the memory of Events, and marked that of the savepoints.
	held, marked memory.Claim
	open
	// nextMode is that of SET TRANSACTION, until the transaction that it is for has ended.
	nextMode *accessMode
	writes   Writes
	running  running
}

// running is what is known of the statement that is under way.
type running struct {
	hasDefined bool
	// hasChangedAccounts tells of a write that is no part of the transaction.
	hasChangedAccounts bool
	// isAside tells of a SHOW, which begins no transaction.
	isAside bool
}

// open is what ends with a transaction, besides its writes.
type open struct {
	readOnly bool
	// statementStart is what a failing statement goes back to.
	statementStart Savepoint
	savepoints     []Savepoint
}

// New returns the transaction of a new session.
func New(scope *lookup.Scope, references *tables.Manager) *Txn {
	events := scope.Engine.Log.Begin()
	t := &Txn{Events: events, Tables: references.Begin(events.Locker()), scope: scope, held: scope.Memory.Claim(), marked: scope.Memory.Claim()}
	t.Tables.Held = scope.Memory.Claim()
	return t
}

// HoldEvents claims memory for the events so far, in steps, since it is called for each row.
func (t *Txn) HoldEvents() error {
	const step = 64 << 10
	return t.held.Set(t.Events.Size() &^ (step - 1))
}

// Savepoint is a point in a transaction. The zero value is its start.
type Savepoint struct {
	name   string
	writes ingest.Savepoint
	tables tables.Savepoint
	// pending is Writes.Pending.
	pending uint64
}

// Mark returns the point that the transaction has reached.
func (t *Txn) Mark() Savepoint {
	return Savepoint{writes: t.Events.Savepoint(), tables: t.Tables.Savepoint(), pending: t.writes.Pending}
}

// RollbackTo undoes the writes since a point.
func (t *Txn) RollbackTo(point Savepoint) error {
	t.writes.settle(&t.writes.RolledBack, point.pending)
	t.Tables.RollbackTo(point.tables)
	return t.Events.RollbackTo(point.writes)
}

// Commit returns once the transaction is durable. It ends the transaction even if it fails.
func (t *Txn) Commit(ctx *sql.Context) error {
	defer t.Rollback(ctx)
	if t.Events.Empty() && t.Tables.Empty() {
		return nil
	}
	late, err := t.Tables.Commit(t.Events)
	if err == nil {
		t.writes.settle(&t.writes.Stored, 0)
	} else if t.scope.Engine.Store.Err() != nil || errors.Is(err, storage.ErrNotPrimary) || errors.Is(err, ingest.ErrClosed) {
		t.writes.Pending = max(t.writes.Pending, 1) // the library commits before its statement is counted
		t.writes.settle(&t.writes.Unknown, 0)
	}
	t.warnOfLateRows(ctx, late)
	return err
}

// Rollback ends the transaction and keeps nothing of it.
func (t *Txn) Rollback(ctx *sql.Context) {
	t.writes.settle(&t.writes.RolledBack, 0)
	t.Events.Rollback()
	t.Tables.Rollback()
	t.held.Release()
	t.marked.Release()
	t.Tables.Held.Release()
	t.open = open{}
	ctx.SetTransaction(nil)
	ctx.SetIgnoreAutoCommit(false)
}

// Atomically runs a statement so that it leaves nothing if it fails, and commits it unless a transaction is open.
func (t *Txn) Atomically(ctx *sql.Context, run func() error) error {
	t.statementStart, t.running = t.Mark(), running{}
	nextMode := t.nextMode
	err := run()
	if t.nextMode == nextMode && nextMode != nil && !t.running.isAside && commitsEachStatement(ctx) {
		t.nextMode = nil // that statement was the next transaction, or ended it
	}
	switch {
	case err == nil && (commitsEachStatement(ctx) || t.Tables.Defines()):
		return t.Commit(ctx)
	case err == nil:
	case commitsEachStatement(ctx), errors.Is(err, ingest.ErrDeadlock), errors.Is(sql.UnwrapError(err), ingest.ErrDeadlock):
		t.Rollback(ctx)
	default:
		t.UndoStatement(ctx)
	}
	return err
}

// UndoStatement undoes the writes of the running statement.
func (t *Txn) UndoStatement(ctx *sql.Context) {
	if t.RollbackTo(t.statementStart) != nil {
		t.Rollback(ctx)
	}
}

// IsConflict reports whether a statement failed only because a row changed after it was read.
func IsConflict(err error) bool {
	return err != nil && errors.Is(sql.UnwrapError(err), tables.ErrConflict)
}

// Change is an action that changes definitions. As in MySQL, it first commits the open transaction.
func (t *Txn) Change(run func(*sql.Context) error) action.Action {
	return action.Effect(func(ctx *sql.Context) error {
		if t.IsReadOnly(ctx) {
			return sql.ErrReadOnlyTransaction.New()
		}
		if err := t.CommitBeforeChange(ctx); err != nil {
			return err
		}
		return run(ctx)
	})
}

// CommitBeforeChange is for a statement that cannot be rolled back, and is a write even if it changes no row.
func (t *Txn) CommitBeforeChange(ctx *sql.Context) error {
	t.running.hasDefined = true
	return t.Commit(ctx)
}

// NothingToDo is the action of IF EXISTS or IF NOT EXISTS in place of an error.
func (t *Txn) NothingToDo(cause error) action.Action {
	return t.Change(func(ctx *sql.Context) error {
		failure.Note(ctx, cause)
		t.running.hasDefined = false
		return nil
	})
}

func commitsEachStatement(ctx *sql.Context) bool {
	return !ctx.GetIgnoreAutoCommit() && Autocommit(ctx)
}

// Autocommit reports the session's setting.
func Autocommit(ctx *sql.Context) bool {
	on, err := gmsplan.IsSessionAutocommit(ctx)
	return on || err != nil
}

// Status returns the flags from which drivers learn whether they have to commit.
func (t *Txn) Status(ctx *sql.Context) (flags uint16) {
	if Autocommit(ctx) {
		flags |= mysql.ServerStatusAutocommit
	}
	if ctx.GetIgnoreAutoCommit() || ctx.GetTransaction() != nil || !t.Events.Empty() || !t.Tables.Empty() {
		flags |= mysql.ServerInTransaction
	}
	return flags
}

func (t *Txn) warnOfLateRows(ctx *sql.Context, late []ingest.Lateness) {
	for _, rows := range late {
		for _, pattern := range t.scope.Engine.Patterns.LateFor(rows) {
			if !t.scope.Guard.Sees(ctx, pattern.Database, pattern.Name) {
				failure.Advise(ctx, "%s of stream `%s` came too late for a live pattern, which leaves them out",
					failure.Counted(rows.Events, "row"), rows.Stream.Name)
				continue
			}
			failure.Advise(ctx, "%s of stream `%s` came too late for pattern `%s`, whose clock was at %s; late rows are stored, and "+
				"ALTER PATTERN %[3]s REBUILD takes them in; to wait for them, raise the stream's LATENESS",
				failure.Counted(rows.Events, "row"), rows.Stream.Name, pattern.Name, calendar.Spell(rows.Time))
		}
	}
}

package server

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gmsplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
)

// transaction is what a session keeps of its open transaction, besides the writes.
type transaction struct {
	readOnly bool
	// statementStart is what a failing statement goes back to.
	statementStart savepoint
	savepoints     []savepoint
}

// savepoint is a point in a transaction. The zero value is its start.
type savepoint struct {
	name   string
	writes ingest.Savepoint
	tables tables.Savepoint
}

func (s *session) mark(name string) savepoint {
	return savepoint{name: name, writes: s.txn.Savepoint(), tables: s.tables.Savepoint()}
}

func (s *session) rollbackTo(point savepoint) error {
	s.tables.RollbackTo(point.tables)
	return s.txn.RollbackTo(point.writes)
}

// commit returns once the transaction is durable. It ends the transaction even if it fails.
func (s *session) commit(ctx *sql.Context) error {
	defer s.rollback()
	if s.txn.Empty() && s.tables.Empty() {
		return nil
	}
	late, err := s.tables.Commit(s.txn)
	s.warnOfLateRows(ctx, late)
	return err
}

func (s *session) rollback() {
	s.txn.Rollback()
	s.tables.Rollback()
	s.transaction = transaction{}
	s.SetTransaction(nil)
	s.SetIgnoreAutoCommit(false)
}

// atomically runs a statement so that it leaves nothing if it fails, and commits it unless a transaction is open.
func (s *session) atomically(ctx *sql.Context, run func() error) error {
	s.statementStart = s.mark("")
	nextMode := s.nextMode
	err := s.recovering(run)
	if s.nextMode == nextMode && nextMode != nil && s.commitsEachStatement(ctx) {
		s.nextMode = nil // that statement was the next transaction, or ended it
	}
	switch {
	case err == nil && (s.commitsEachStatement(ctx) || s.tables.Defines()):
		return s.commit(ctx)
	case err == nil:
	case s.commitsEachStatement(ctx), errors.Is(err, ingest.ErrDeadlock), errors.Is(sql.UnwrapError(err), tables.ErrDeadlock):
		s.rollback()
	default:
		s.undoStatement()
	}
	return err
}

func (s *session) undoStatement() {
	if s.rollbackTo(s.statementStart) != nil {
		s.rollback()
	}
}

// accessMode is READ ONLY or READ WRITE.
type accessMode struct{ readOnly bool }

// nextAccessMode returns the access mode of a SET TRANSACTION with no scope, or nil. It
// is for the next transaction alone, and go-mysql-server would keep it for the session.
func nextAccessMode(set *sqlparser.Set) *accessMode {
	for _, e := range set.Exprs {
		value, ok := e.Expr.(*sqlparser.SQLVal)
		if !ok || e.Scope != sqlparser.SetScope_None || !e.Name.EqualString(sqlparser.TransactionStr) {
			continue
		}
		if mode := string(value.Val); mode == sqlparser.TxReadOnly || mode == sqlparser.TxReadWrite {
			return &accessMode{readOnly: mode == sqlparser.TxReadOnly}
		}
	}
	return nil
}

// isReadOnly reports whether READ ONLY is in force, for this transaction or for the session.
func (s *session) isReadOnly(ctx *sql.Context) bool {
	if s.nextMode != nil {
		return s.readOnly || s.nextMode.readOnly
	}
	setting, _ := ctx.GetSessionVariable(ctx, "transaction_read_only")
	return s.readOnly || setting == sql.True
}

func (s *session) commitsEachStatement(ctx *sql.Context) bool {
	return !s.GetIgnoreAutoCommit() && autocommit(ctx)
}

func autocommit(ctx *sql.Context) bool {
	on, err := gmsplan.IsSessionAutocommit(ctx)
	return on || err != nil
}

// reportStatus sets the flags from which drivers learn whether they have to commit.
func (s *session) reportStatus(ctx *sql.Context) {
	s.mysql.StatusFlags = 0
	if autocommit(ctx) {
		s.mysql.StatusFlags |= mysql.ServerStatusAutocommit
	}
	if s.GetIgnoreAutoCommit() || s.GetTransaction() != nil || !s.txn.Empty() || !s.tables.Empty() {
		s.mysql.StatusFlags |= mysql.ServerInTransaction
	}
}

func (s *session) warnOfLateRows(ctx *sql.Context, late []ingest.Lateness) {
	for _, rows := range late {
		for _, pattern := range s.server.engine.Patterns.LateFor(rows) {
			if !s.server.guard.Sees(ctx, pattern.Database, pattern.Name) {
				advise(ctx, "%s of stream `%s` came too late for a live pattern, which leaves them out",
					counted(rows.Events, "row"), rows.Stream.Name)
				continue
			}
			advise(ctx, "%s of stream `%s` came too late for pattern `%s`, whose clock was at %s; late rows are stored, and "+
				"ALTER PATTERN %[3]s REBUILD takes them in; to wait for them, raise the stream's LATENESS",
				counted(rows.Events, "row"), rows.Stream.Name, pattern.Name, formatTime(rows.Time))
		}
	}
}

// openTransaction is go-mysql-server's handle. The session enforces READ ONLY itself.
type openTransaction struct{}

func (openTransaction) String() string   { return "transaction" }
func (openTransaction) IsReadOnly() bool { return false }

// StartTransaction implements sql.TransactionSession.
func (s *session) StartTransaction(_ *sql.Context, kind sql.TransactionCharacteristic) (sql.Transaction, error) {
	s.readOnly = kind == sql.ReadOnly
	return openTransaction{}, nil
}

// CommitTransaction implements sql.TransactionSession.
func (s *session) CommitTransaction(ctx *sql.Context, _ sql.Transaction) error { return s.commit(ctx) }

// Rollback implements sql.TransactionSession.
func (s *session) Rollback(*sql.Context, sql.Transaction) error {
	s.rollback()
	return nil
}

// CreateSavepoint implements sql.TransactionSession.
func (s *session) CreateSavepoint(_ *sql.Context, _ sql.Transaction, name string) error {
	s.savepoints = append(slices.DeleteFunc(s.savepoints, savepointNamed(name)), s.mark(name))
	return nil
}

// RollbackToSavepoint implements sql.TransactionSession.
func (s *session) RollbackToSavepoint(_ *sql.Context, _ sql.Transaction, name string) error {
	at := slices.IndexFunc(s.savepoints, savepointNamed(name))
	if at < 0 {
		return sql.ErrSavepointDoesNotExist.New(name)
	}
	s.savepoints = s.savepoints[:at+1]
	return s.rollbackTo(s.savepoints[at])
}

// ReleaseSavepoint implements sql.TransactionSession.
func (s *session) ReleaseSavepoint(_ *sql.Context, _ sql.Transaction, name string) error {
	at := slices.IndexFunc(s.savepoints, savepointNamed(name))
	if at < 0 {
		return sql.ErrSavepointDoesNotExist.New(name)
	}
	s.savepoints = s.savepoints[:at]
	return nil
}

func savepointNamed(name string) func(savepoint) bool {
	return func(p savepoint) bool { return strings.EqualFold(p.name, name) }
}

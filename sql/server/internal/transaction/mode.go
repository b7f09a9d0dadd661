package transaction

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/server/internal/action"
)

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

// PlanSet returns the action of a SET TRANSACTION that is for the next transaction alone, and false
// for any other SET. The rest of such a statement is an isolation level, which changes nothing here.
func (t *Txn) PlanSet(set *sqlparser.Set) (_ action.Action, ours bool) {
	mode := nextAccessMode(set)
	if mode == nil {
		return action.Action{}, false
	}
	return action.Effect(func(*sql.Context) error {
		t.nextMode = mode
		return nil
	}), true
}

// HasNextMode reports whether such a SET TRANSACTION is in force.
func (t *Txn) HasNextMode() bool { return t.nextMode != nil }

// KeepNextMode keeps the running statement from being that next transaction.
func (t *Txn) KeepNextMode() { t.running.isAside = true }

// EndNextMode ends it, as COMMIT and ROLLBACK do.
func (t *Txn) EndNextMode() { t.nextMode = nil }

// IsReadOnly reports whether READ ONLY is in force, for this transaction or for the session.
func (t *Txn) IsReadOnly(ctx *sql.Context) bool {
	if t.nextMode != nil {
		return t.readOnly || t.nextMode.readOnly
	}
	setting, _ := ctx.GetSessionVariable(ctx, "transaction_read_only")
	return t.readOnly || setting == sql.True
}

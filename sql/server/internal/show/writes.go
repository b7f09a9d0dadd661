package show

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
)

// Writes plans SHOW WRITES. Like SHOW WARNINGS, it leaves the warnings of the statement before.
func Writes(ctx *sql.Context, writes transaction.Writes, warnings []*sql.Warning) action.Action {
	restoreWarnings(ctx, warnings)
	columns := sql.Schema{
		action.NumberColumn("stored"), action.NumberColumn("pending"), action.NumberColumn("rolled_back"), action.NumberColumn("unknown"),
		action.NumberColumn("rows"), action.TextColumn("database"),
	}
	return action.Listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		return add(writes.Stored, writes.Pending, writes.RolledBack, writes.Unknown, writes.Rows, action.TextCell(ctx.GetCurrentDatabase()))
	})
}

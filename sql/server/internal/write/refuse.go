package write

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
)

// Refuse explains why a statement for tables cannot change a pattern or a stream's definition.
func (w *Writer) Refuse(ctx *sql.Context, parsed sqlparser.Statement) error {
	var written, altered, renamed []sqlparser.TableName
	switch p := parsed.(type) {
	case *sqlparser.Insert:
		written = append(written, p.Table)
	case *sqlparser.Load:
		written = append(written, p.Table)
	case *sqlparser.Update:
		written = lookup.LoneTable(p.TableExprs)
	case *sqlparser.Delete:
		written = lookup.LoneTable(p.TableExprs)
	case *sqlparser.AlterTable:
		altered = append(altered, p.Table)
	case *sqlparser.DDL:
		switch p.Action {
		case sqlparser.TruncateStr:
			written = append(written, p.Table)
		case sqlparser.RenameStr:
			renamed = p.FromTables
		}
	default:
		return nil
	}
	if w.txn.IsReadOnly(ctx) {
		return sql.ErrReadOnlyTransaction.New()
	}
	for _, name := range written {
		if pattern, ok := w.scope.Relation(ctx, name).(*catalog.Pattern); ok {
			return failure.New(mysql.ERNonUpdateableTable,
				"%s is a read-only table of matches; change its streams, or use ALTER PATTERN ... REBUILD", catalog.Describe(pattern))
		}
	}
	for _, name := range renamed {
		switch d := w.scope.Relation(ctx, name).(type) {
		case *catalog.Stream, *catalog.Pattern:
			return failure.New(failure.WrongObject, "%s cannot be renamed; for another name in SELECT, make a view of it", catalog.Describe(d))
		}
	}
	for _, name := range altered {
		switch d := w.scope.Relation(ctx, name).(type) {
		case *catalog.Stream:
			return failure.New(failure.WrongObject, "`%s` is a stream, not a table; ALTER STREAM changes its columns and options", d.Name)
		case *catalog.Pattern:
			return failure.New(failure.WrongObject, "`%s` is a pattern, not a table; use ALTER PATTERN or CREATE OR REPLACE PATTERN", d.Name)
		}
	}
	return nil
}

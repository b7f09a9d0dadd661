package server

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
)

// refuseChanges explains why a statement for tables cannot change a pattern or a stream's definition.
func (s *session) refuseChanges(ctx *sql.Context, parsed sqlparser.Statement) error {
	var written, altered []sqlparser.TableName
	switch p := parsed.(type) {
	case *sqlparser.Insert:
		written = append(written, p.Table)
	case *sqlparser.Load:
		written = append(written, p.Table)
	case *sqlparser.Update:
		written = loneTable(p.TableExprs)
	case *sqlparser.Delete:
		written = loneTable(p.TableExprs)
	case *sqlparser.AlterTable:
		altered = append(altered, p.Table)
	case *sqlparser.DDL:
		switch p.Action {
		case sqlparser.TruncateStr:
			written = append(written, p.Table)
		case sqlparser.RenameStr:
			altered = p.FromTables
		}
	default:
		return nil
	}
	if s.isReadOnly(ctx) {
		return sql.ErrReadOnlyTransaction.New()
	}
	for _, name := range written {
		if pattern, ok := s.relation(ctx, name).(*catalog.Pattern); ok {
			return failure(mysql.ERNonUpdateableTable,
				"%s is a read-only table of matches; change its streams, or use ALTER PATTERN ... REBUILD", catalog.Describe(pattern))
		}
	}
	for _, name := range altered {
		switch d := s.relation(ctx, name).(type) {
		case *catalog.Stream:
			return failure(codeWrongObject, "`%s` is a stream, not a table; ALTER STREAM adds columns and changes its options", d.Name)
		case *catalog.Pattern:
			return failure(codeWrongObject, "`%s` is a pattern, not a table; use ALTER PATTERN or CREATE OR REPLACE PATTERN", d.Name)
		}
	}
	return nil
}

func loneTable(tables sqlparser.TableExprs) []sqlparser.TableName {
	if aliased, ok := tables[0].(*sqlparser.AliasedTableExpr); ok && len(tables) == 1 {
		if name, ok := aliased.Expr.(sqlparser.TableName); ok {
			return []sqlparser.TableName{name}
		}
	}
	return nil
}

// relation returns what a table's name stands for, or nil if there is nothing that the user may know of.
func (s *session) relation(ctx *sql.Context, name sqlparser.TableName) catalog.Definition {
	database := cmp.Or(name.DbQualifier.String(), s.GetCurrentDatabase())
	if !s.server.guard.Sees(ctx, database, name.Name.String()) {
		return nil
	}
	return s.catalog().Relation(database, name.Name.String())
}

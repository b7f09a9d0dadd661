package server

import (
	"cmp"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
)

var (
	_ sql.TableCreator = database{}
	_ sql.TableRenamer = database{}
)

func (s *session) referenceTable(database, name string) (sql.Table, bool, error) {
	table, err := s.tables.Find(database, name)
	if table == nil {
		return nil, false, err
	}
	return table, true, nil
}

// CreateTable makes a reference table.
func (d database) CreateTable(ctx *sql.Context, name string, schema sql.PrimaryKeySchema, collation sql.CollationID, comment string) error {
	s := sessionOf(ctx)
	if s.statement.hasCalls {
		schema.Schema = nullable(schema.Schema)
	}
	return s.tables.Create(catalog.Object{Database: d.Name(), Name: name}, schema, collation, comment)
}

// RenameTable serves an ALTER TABLE that does more than rename.
func (d database) RenameTable(ctx *sql.Context, from, to string) error {
	return sessionOf(ctx).renameTable(ctx, catalog.Object{Database: d.Name(), Name: from}, catalog.Object{Database: d.Name(), Name: to})
}

func (s *session) renameTable(ctx *sql.Context, from, to catalog.Object) error {
	guard := s.server.guard
	err := cmp.Or(
		guard.Require(ctx, sql.PrivilegeType_Alter, from.Database, from.Name),
		guard.Require(ctx, sql.PrivilegeType_Drop, from.Database, from.Name),
		guard.Require(ctx, sql.PrivilegeType_Create, to.Database, to.Name),
		guard.Require(ctx, sql.PrivilegeType_Insert, to.Database, to.Name),
	)
	if err != nil {
		return err
	}
	return s.tables.Rename(ctx, from, to)
}

// planRename takes the renaming of tables from go-mysql-server, which ignores the databases in their names.
func (s *session) planRename(ctx *sql.Context, parsed sqlparser.Statement) (_ action, ours bool, _ error) {
	if alter, ok := parsed.(*sqlparser.AlterTable); ok && len(alter.Statements) == 1 {
		parsed = alter.Statements[0]
	}
	rename, ok := parsed.(*sqlparser.DDL)
	if !ok || rename.Action != sqlparser.RenameStr || len(rename.FromTables) == 0 {
		return action{}, false, nil
	}
	if _, isTable := s.relation(ctx, rename.FromTables[0]).(*catalog.Table); !isTable {
		return action{}, false, nil
	}
	object := func(name sqlparser.TableName) catalog.Object {
		return catalog.Object{Database: cmp.Or(name.DbQualifier.String(), s.GetCurrentDatabase()), Name: name.Name.String()}
	}
	return effect(func(ctx *sql.Context) error {
		err := s.commit(ctx)
		for i := 0; i < len(rename.FromTables) && err == nil; i++ {
			err = s.renameTable(ctx, object(rename.FromTables[i]), object(rename.ToTables[i]))
		}
		return err
	}), true, nil
}

// lockReadsIfAsked serves FOR UPDATE and LOCK IN SHARE MODE, which go-mysql-server ignores.
func (s *session) lockReadsIfAsked(parsed sqlparser.Statement) {
	var lock *sqlparser.Lock
	switch query := parsed.(type) {
	case *sqlparser.Select:
		lock = query.Lock
	case *sqlparser.SetOp:
		lock = query.Lock
	}
	if lock != nil && strings.TrimSpace(lock.Type) != "" {
		s.tables.LockReads()
	}
}

// performAgainOnConflict starts an UPDATE or DELETE afresh if a row changed after
// it was read. The statement keeps its locks, so each round gets further.
func (s *session) performAgainOnConflict(ctx *sql.Context, text string, planned action, out *output) error {
	for {
		err := planned.perform(ctx, out)
		if !isConflict(err) {
			return err
		}
		s.undoStatement()
		s.endReads()
		s.ClearWarnings()
		if planned, err = s.planText(ctx, text); err != nil {
			return err
		}
	}
}

func isConflict(err error) bool { return err != nil && errors.Is(sql.UnwrapError(err), tables.ErrConflict) }

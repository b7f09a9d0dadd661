package server

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
)

var (
	_ sql.TableCreator        = database{}
	_ sql.IndexedTableCreator = database{}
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

// CreateIndexedTable is CreateTable with the primary key as it was written.
func (d database) CreateIndexedTable(ctx *sql.Context, name string, schema sql.PrimaryKeySchema, key sql.IndexDef, collation sql.CollationID, comment string) error {
	if err := tables.RefusePrefixes(key.Columns); err != nil {
		return err
	}
	return d.CreateTable(ctx, name, schema, collation, comment)
}

func (s *session) renameTables(ctx *sql.Context, rename *sqlparser.DDL) error {
	object := func(name sqlparser.TableName) catalog.Object {
		return catalog.Object{Database: cmp.Or(name.DbQualifier.String(), s.GetCurrentDatabase()), Name: name.Name.String()}
	}
	for i := range rename.FromTables {
		from, to, guard := object(rename.FromTables[i]), object(rename.ToTables[i]), s.server.guard
		err := cmp.Or(
			guard.Require(ctx, sql.PrivilegeType_Alter, from.Database, from.Name),
			guard.Require(ctx, sql.PrivilegeType_Drop, from.Database, from.Name),
			guard.Require(ctx, sql.PrivilegeType_Create, to.Database, to.Name),
			guard.Require(ctx, sql.PrivilegeType_Insert, to.Database, to.Name),
		)
		if err == nil {
			err = s.tables.Rename(ctx, from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tableDefinitionChange returns the work of a statement that go-mysql-server would get wrong, or nil.
func (s *session) tableDefinitionChange(ctx *sql.Context, parsed sqlparser.Statement, text string) func(*sql.Context) error {
	if alter, ok := parsed.(*sqlparser.AlterTable); ok && len(alter.Statements) > 1 {
		return func(ctx *sql.Context) error { return s.alterInSteps(ctx, *alter, text) }
	} else if ok && len(alter.Statements) == 1 {
		parsed = alter.Statements[0]
	}
	isNoView := func(name sqlparser.TableName) bool {
		_, isView := s.relation(ctx, name).(*catalog.View)
		return !isView
	}
	switch ddl, ok := parsed.(*sqlparser.DDL); {
	case !ok:
	case ddl.Action == sqlparser.RenameStr && slices.ContainsFunc(ddl.FromTables, isNoView):
		// It would ignore the databases in the names.
		return func(ctx *sql.Context) error { return s.renameTables(ctx, ddl) }
	case ddl.Action == sqlparser.CreateStr && ddl.IfNotExists && ddl.OptSelect != nil && s.relation(ctx, ddl.Table) != nil:
		// It would add the rows to the table that exists.
		return func(ctx *sql.Context) error {
			note(ctx, sql.ErrTableAlreadyExists.New(ddl.Table.Name.String()))
			return nil
		}
	}
	return nil
}

// alterInSteps plans each clause of an ALTER TABLE once those before it have run.
// go-mysql-server plans them all at once, and loses track of renamed and moved columns.
func (s *session) alterInSteps(ctx *sql.Context, alter sqlparser.AlterTable, text string) error {
	isRename := func(clause *sqlparser.DDL) bool { return clause.Action == sqlparser.RenameStr }
	for clauses := slices.DeleteFunc(slices.Clone(alter.Statements), isRename); len(clauses) > 0; {
		step := alter
		step.Statements = firstStep(clauses)
		clauses = clauses[len(step.Statements):]
		if _, err := s.runToEnd(ctx, &step, text); err != nil {
			return err
		}
	}
	for _, clause := range alter.Statements {
		if isRename(clause) {
			return s.renameTables(ctx, clause)
		}
	}
	return nil
}

// firstStep is the first clause, and if it adds an AUTO_INCREMENT column, the keys that follow, as that must have one.
func firstStep(clauses []*sqlparser.DDL) []*sqlparser.DDL {
	count, first := 1, clauses[0]
	if first.ColumnAction == sqlparser.AddStr && first.TableSpec != nil && first.TableSpec.Columns[0].Type.Autoincrement {
		for count < len(clauses) && clauses[count].IndexSpec != nil {
			count++
		}
	}
	return clauses[:count]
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

func isConflict(err error) bool {
	return err != nil && errors.Is(sql.UnwrapError(err), tables.ErrConflict)
}

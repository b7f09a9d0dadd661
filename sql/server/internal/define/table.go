package define

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
)

// Table plans a change of reference tables that go-mysql-server would get wrong, and returns false for any other statement.
func (p *Planner) Table(ctx *sql.Context, parsed sqlparser.Statement, text string) (_ action.Action, ours bool) {
	change := p.tableDefinitionChange(ctx, parsed, text)
	if change == nil {
		return action.Action{}, false
	}
	return action.Effect(func(ctx *sql.Context) error {
		if err := p.txn.CommitBeforeChange(ctx); err != nil {
			return err
		}
		return change(ctx)
	}), true
}

// tableDefinitionChange returns the work of such a statement, or nil.
func (p *Planner) tableDefinitionChange(ctx *sql.Context, parsed sqlparser.Statement, text string) func(*sql.Context) error {
	if alter, ok := parsed.(*sqlparser.AlterTable); ok && len(alter.Statements) > 1 {
		return func(ctx *sql.Context) error { return p.alterInSteps(ctx, *alter, text) }
	} else if ok && len(alter.Statements) == 1 {
		parsed = alter.Statements[0]
	}
	isNoView := func(name sqlparser.TableName) bool {
		_, isView := p.scope.Relation(ctx, name).(*catalog.View)
		return !isView
	}
	switch ddl, ok := parsed.(*sqlparser.DDL); {
	case !ok:
	case ddl.Action == sqlparser.RenameStr && slices.ContainsFunc(ddl.FromTables, isNoView):
		// It would ignore the databases in the names.
		return func(ctx *sql.Context) error { return p.renameTables(ctx, ddl) }
	case ddl.Action == sqlparser.CreateStr && ddl.IfNotExists && ddl.OptSelect != nil && p.scope.Relation(ctx, ddl.Table) != nil:
		// It would add the rows to the table that exists.
		return func(ctx *sql.Context) error {
			failure.Note(ctx, sql.ErrTableAlreadyExists.New(ddl.Table.Name.String()))
			return nil
		}
	}
	return nil
}

func (p *Planner) renameTables(ctx *sql.Context, rename *sqlparser.DDL) error {
	object := func(name sqlparser.TableName) catalog.Object {
		return catalog.Object{Database: cmp.Or(name.DbQualifier.String(), ctx.GetCurrentDatabase()), Name: name.Name.String()}
	}
	for i := range rename.FromTables {
		from, to, guard := object(rename.FromTables[i]), object(rename.ToTables[i]), p.scope.Guard
		err := cmp.Or(
			guard.Require(ctx, sql.PrivilegeType_Alter, from.Database, from.Name),
			guard.Require(ctx, sql.PrivilegeType_Drop, from.Database, from.Name),
			guard.Require(ctx, sql.PrivilegeType_Create, to.Database, to.Name),
			guard.Require(ctx, sql.PrivilegeType_Insert, to.Database, to.Name),
		)
		if err == nil {
			err = p.txn.Tables.Rename(ctx, from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// alterInSteps plans each clause of an ALTER TABLE once those before it have run.
// go-mysql-server plans them all at once, and loses track of renamed and moved columns.
func (p *Planner) alterInSteps(ctx *sql.Context, alter sqlparser.AlterTable, text string) error {
	isRename := func(clause *sqlparser.DDL) bool { return clause.Action == sqlparser.RenameStr }
	for clauses := slices.DeleteFunc(slices.Clone(alter.Statements), isRename); len(clauses) > 0; {
		step := alter
		step.Statements = firstStep(clauses)
		clauses = clauses[len(step.Statements):]
		if _, err := p.plain.Rows(ctx, &step, text); err != nil {
			return err
		}
	}
	for _, clause := range alter.Statements {
		if isRename(clause) {
			return p.renameTables(ctx, clause)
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

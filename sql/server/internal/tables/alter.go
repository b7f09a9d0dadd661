package tables

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/sqltype"
)

var (
	_ sql.RewritableTable          = (*Table)(nil)
	_ sql.PrimaryKeyAlterableTable = (*Table)(nil)
	_ sql.IndexAlterableTable      = (*Table)(nil)
	_ sql.CheckAlterableTable      = (*Table)(nil)
	_ sql.CollationAlterableTable  = (*Table)(nil)
	_ sql.CommentAlterableTable    = (*Table)(nil)
)

// rewriter takes all of a table's rows anew under another definition. Until
// it is closed, the table is still read as it was.
type rewriter struct{ *editor }

func (r rewriter) Close(*sql.Context) error {
	r.txn.showChanges()
	return nil
}

type discarder struct{ *editor }

func (discarder) Insert(*sql.Context, sql.Row) error { return nil }

func (t *Table) rewrite(ctx *sql.Context, edit func(*catalog.Table) error) (rewriter, error) {
	c, err := t.redefine(ctx, edit)
	if err != nil {
		return rewriter{}, err
	}
	if err := c.counters.load(t.layout(ctx), t.txn.latest(t.found.ID)); err != nil {
		return rewriter{}, err
	}
	c.empty()
	t.txn.put(t.found.ID, c)
	return rewriter{&editor{txn: t.txn, layout: newLayout(c.definition, sqltype.Zone(ctx))}}, nil
}

// reindex changes a table's indexes, and writes its rows anew for them.
func (t *Table) reindex(ctx *sql.Context, edit func(*catalog.Table) error) error {
	r, err := t.rewrite(ctx, edit)
	if err != nil {
		return err
	}
	seen, err := t.txn.seen(ctx, t.definition())
	if err != nil {
		return err
	}
	err = seen.eachRow(func(_, record string) error {
		values, err := r.decode(record)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		return r.replace(ctx, storedRow{}, storedRow{values: values})
	})
	if err != nil {
		return err
	}
	return r.Close(ctx)
}

// ShouldRewriteTable has go-mysql-server convert the rows for every change of columns.
func (*Table) ShouldRewriteTable(*sql.Context, sql.PrimaryKeySchema, sql.PrimaryKeySchema, *sql.Column, *sql.Column) bool {
	return true
}

// RewriteInserter implements sql.RewritableTable.
func (t *Table) RewriteInserter(ctx *sql.Context, _, schema sql.PrimaryKeySchema, before, after *sql.Column, key []sql.IndexColumn) (sql.RowInserter, error) {
	if before == nil && after == nil && len(key) > 0 && len(t.definition().PrimaryKey) == len(schema.PkOrdinals) {
		return discarder{}, nil // This is for a unique index, which CreateIndex has built.
	}
	if before == nil && after == nil {
		return t.rewrite(ctx, func(d *catalog.Table) error { return setPrimaryKey(d, schema, key) })
	}
	return t.rewrite(ctx, func(d *catalog.Table) error {
		old := d.Columns
		if before != nil && after != nil {
			old[columnNamed(d, before.Name)].Name = after.Name
		}
		if err := setColumns(d, schema); err != nil {
			return err
		}
		for i := range d.Indexes {
			d.Indexes[i] = follow(d.Indexes[i], old, d)
		}
		d.Indexes = slices.DeleteFunc(d.Indexes, func(x catalog.TableIndex) bool { return len(x.Columns) == 0 })
		return nil
	})
}

// setPrimaryKey takes only the key's names from a schema. The rows will come as
// they are, while the schema may have a column that was just added out of place.
func setPrimaryKey(d *catalog.Table, schema sql.PrimaryKeySchema, written []sql.IndexColumn) error {
	var key []int
	for _, ordinal := range schema.PkOrdinals {
		at := columnNamed(d, schema.Schema[ordinal].Name)
		if at < 0 {
			return sql.ErrKeyColumnDoesNotExist.New(schema.Schema[ordinal].Name)
		}
		key, d.Columns[at].NotNull = append(key, at), true
	}
	d.PrimaryKey = key
	return RefusePrefixes(written)
}

// follow finds an index's columns again by their names, and leaves out those that are gone.
func follow(x catalog.TableIndex, old []catalog.TableColumn, d *catalog.Table) catalog.TableIndex {
	columns, prefixes := x.Columns, x.Prefixes
	x.Columns, x.Prefixes = nil, nil
	for part, was := range columns {
		if at := columnNamed(d, old[was].Name); at >= 0 {
			if x.Columns = append(x.Columns, at); prefixes != nil {
				x.Prefixes = append(x.Prefixes, prefixes[part])
			}
		}
	}
	return x
}

// ModifyColumn serves the changes of a column's name or default. All others rewrite the table.
func (t *Table) ModifyColumn(ctx *sql.Context, name string, modified *sql.Column, _ *sql.ColumnOrder) error {
	return t.alter(ctx, func(d *catalog.Table) (err error) {
		at := columnNamed(d, name)
		if at < 0 {
			return sql.ErrTableColumnNotFound.New(d.Name, name)
		}
		d.Columns[at], err = columnOf(modified)
		return err
	})
}

// go-mysql-server asks for these four, and then rewrites the table instead.

// AddColumn implements sql.AlterableTable.
func (*Table) AddColumn(*sql.Context, *sql.Column, *sql.ColumnOrder) error {
	return errors.ErrUnsupported
}

// DropColumn implements sql.AlterableTable.
func (*Table) DropColumn(*sql.Context, string) error { return errors.ErrUnsupported }

// CreatePrimaryKey implements sql.PrimaryKeyAlterableTable.
func (*Table) CreatePrimaryKey(*sql.Context, []sql.IndexColumn) error { return errors.ErrUnsupported }

// DropPrimaryKey implements sql.PrimaryKeyAlterableTable.
func (*Table) DropPrimaryKey(*sql.Context) error { return errors.ErrUnsupported }

// CreateIndex implements sql.IndexAlterableTable.
func (t *Table) CreateIndex(ctx *sql.Context, def sql.IndexDef) error {
	return t.reindex(ctx, func(d *catalog.Table) error {
		switch {
		case def.IsFullText() || def.IsSpatial() || def.IsVector():
			return sql.ErrUnsupportedFeature.New("FULLTEXT, SPATIAL and VECTOR indexes")
		case indexNamed(d, def.Name) >= 0:
			return sql.ErrDuplicateKey.New(def.Name)
		case len(d.Indexes) == maxIndexes:
			return fmt.Errorf("a table may have %d indexes", maxIndexes)
		}
		x := catalog.TableIndex{Index: catalog.Index{Name: def.Name}, Unique: def.IsUnique(), Comment: def.Comment}
		for _, c := range def.Columns {
			at := columnNamed(d, c.Name)
			if at < 0 {
				return sql.ErrKeyColumnDoesNotExist.New(c.Name)
			}
			x.Columns, x.Prefixes = append(x.Columns, at), append(x.Prefixes, uint16(c.Length))
		}
		if slices.Max(x.Prefixes) == 0 {
			x.Prefixes = nil
		}
		d.Indexes = append(d.Indexes, x)
		return nil
	})
}

// DropIndex implements sql.IndexAlterableTable.
func (t *Table) DropIndex(ctx *sql.Context, name string) error {
	return t.reindex(ctx, func(d *catalog.Table) error {
		at := indexNamed(d, name)
		if at < 0 {
			return sql.ErrIndexNotFound.New(name)
		}
		d.Indexes = slices.Delete(d.Indexes, at, at+1)
		return nil
	})
}

// RenameIndex implements sql.IndexAlterableTable.
func (t *Table) RenameIndex(ctx *sql.Context, from, to string) error {
	return t.alter(ctx, func(d *catalog.Table) error {
		at := indexNamed(d, from)
		if at < 0 {
			return sql.ErrIndexNotFound.New(from)
		}
		if other := indexNamed(d, to); other >= 0 && other != at {
			return sql.ErrDuplicateKey.New(to)
		}
		d.Indexes[at].Name = to
		return nil
	})
}

func checkNamed(d *catalog.Table, name string) int {
	return slices.IndexFunc(d.Checks, func(c catalog.Check) bool { return strings.EqualFold(c.Name, name) })
}

// CreateCheck implements sql.CheckAlterableTable.
func (t *Table) CreateCheck(ctx *sql.Context, check *sql.CheckDefinition) error {
	return t.alter(ctx, func(d *catalog.Table) error {
		name := check.Name
		for n := 1; check.Name == "" && (name == "" || checkNamed(d, name) >= 0); n++ {
			name = fmt.Sprintf("%s_chk_%d", d.Name, n)
		}
		if checkNamed(d, name) >= 0 {
			return sql.ErrDuplicateCheckName.New(name)
		}
		d.Checks = append(d.Checks, catalog.Check{Name: name, Expression: check.CheckExpression, Enforced: check.Enforced})
		return nil
	})
}

// DropCheck implements sql.CheckAlterableTable.
func (t *Table) DropCheck(ctx *sql.Context, name string) error {
	return t.alter(ctx, func(d *catalog.Table) error {
		at := checkNamed(d, name)
		if at < 0 {
			return sql.ErrUnknownConstraint.New(name)
		}
		d.Checks = slices.Delete(d.Checks, at, at+1)
		return nil
	})
}

// ModifyComment implements sql.CommentAlterableTable.
func (t *Table) ModifyComment(ctx *sql.Context, comment string) error {
	return t.alter(ctx, func(d *catalog.Table) error {
		d.Comment = comment
		return nil
	})
}

// ModifyDefaultCollation implements sql.CollationAlterableTable.
func (t *Table) ModifyDefaultCollation(ctx *sql.Context, collation sql.CollationID) error {
	return t.alter(ctx, func(d *catalog.Table) error {
		d.Collation = collation.Name()
		return nil
	})
}

// ModifyStoredCollation implements sql.CollationAlterableTable.
func (*Table) ModifyStoredCollation(*sql.Context, sql.CollationID) error {
	return sql.ErrUnsupportedFeature.New("converting a whole table; MODIFY each column instead")
}

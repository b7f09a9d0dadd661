package tables

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/sqltype"
)

// Table is a table as go-mysql-server uses it in one statement.
type Table struct {
	txn      *Txn
	found    *catalog.Table
	prepared atomic.Pointer[layout]
}

var (
	_ sql.PrimaryKeyTable    = (*Table)(nil)
	_ sql.CommentedTable     = (*Table)(nil)
	_ sql.StatisticsTable    = (*Table)(nil)
	_ sql.CheckTable         = (*Table)(nil)
	_ sql.AutoIncrementTable = (*Table)(nil)
)

// Find returns the table with a name, or nil.
func (t *Txn) Find(database, name string) (*Table, error) {
	for _, c := range t.visible {
		if d := c.definition; d != nil && !c.dropped && strings.EqualFold(d.Database, database) && strings.EqualFold(d.Name, name) {
			return &Table{txn: t, found: d}, nil
		}
	}
	if catalog.Find[*catalog.Table](t.manager.engine.Catalog(), database, name) == nil {
		return nil, nil
	}
	t.isUsed = true
	v, err := t.currentView()
	if err != nil {
		return nil, err
	}
	found := catalog.Find[*catalog.Table](v.catalog, database, name)
	if found == nil || t.visible[found.ID].definition != nil {
		return nil, nil
	}
	return &Table{txn: t, found: found}, nil
}

// definition follows the steps of a statement that creates or alters the table.
func (t *Table) definition() *catalog.Table {
	return cmp.Or(t.txn.visible[t.found.ID].definition, t.found)
}

func (t *Table) layout(ctx *sql.Context) *layout {
	l := t.prepared.Load()
	if d := t.definition(); l == nil || l.Table != d {
		l = newLayout(d, sqltype.Zone(ctx))
		t.prepared.Store(l)
	}
	return l
}

// Name implements sql.Table.
func (t *Table) Name() string { return t.definition().Name }

// String implements sql.Table.
func (t *Table) String() string { return t.Name() }

// Comment implements sql.CommentedTable.
func (t *Table) Comment() string { return t.definition().Comment }

// Collation implements sql.Table.
func (t *Table) Collation() sql.CollationID {
	if collation, err := sql.ParseCollation("", t.definition().Collation, false); err == nil && collation != sql.Collation_Unspecified {
		return collation
	}
	return sql.Collation_Default
}

// Schema implements sql.Table.
func (t *Table) Schema(*sql.Context) sql.Schema {
	d := t.definition()
	schema := make(sql.Schema, len(d.Columns))
	for i := range d.Columns {
		stored := &d.Columns[i]
		c := sqltype.SQLColumn(&stored.Column, d.Database, d.Name)
		c.PrimaryKey = slices.Contains(d.PrimaryKey, i)
		c.Generated, c.OnUpdate = expressionOf(stored.Generated), expressionOf(stored.OnUpdate)
		if c.AutoIncrement = stored.AutoIncrement; c.AutoIncrement {
			c.Extra = "auto_increment"
		} else if stored.Generated != "" {
			c.Extra = "STORED GENERATED"
		}
		schema[i] = c
	}
	return schema
}

func expressionOf(text string) *sql.ColumnDefaultValue {
	if text == "" {
		return nil
	}
	return sql.NewUnresolvedColumnDefaultValue(text)
}

// PrimaryKeySchema implements sql.PrimaryKeyTable.
func (t *Table) PrimaryKeySchema(ctx *sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.Schema(ctx), slices.Clone(t.definition().PrimaryKey)...)
}

// GetChecks implements sql.CheckTable.
func (t *Table) GetChecks(*sql.Context) (checks []sql.CheckDefinition, _ error) {
	for _, c := range t.definition().Checks {
		checks = append(checks, sql.CheckDefinition{Name: c.Name, CheckExpression: c.Expression, Enforced: c.Enforced})
	}
	return checks, nil
}

func (t *Txn) countersOf(id catalog.ID) *counters {
	if own := t.changes[id].counters; own != nil {
		return own
	}
	return t.manager.countersOf(id)
}

// RowCount implements sql.StatisticsTable with an estimate.
func (t *Table) RowCount(*sql.Context) (_ uint64, exact bool, _ error) {
	id := t.found.ID
	rows, err := t.txn.manager.countersOf(id).estimateRows(records{stored: t.txn.manager.engine.Store, id: id})
	return uint64(rows), false, err
}

// DataLength implements sql.StatisticsTable with an estimate.
func (t *Table) DataLength(ctx *sql.Context) (uint64, error) {
	const bytesPerValue = 8
	rows, _, err := t.RowCount(ctx)
	return rows * uint64(len(t.definition().Columns)) * bytesPerValue, err
}

// useCounters lends f the counters of a table that is being written as l says.
func (t *Txn) useCounters(l *layout, f func(*counters)) error {
	c, r := t.countersOf(l.ID), t.latest(l.ID)
	if r.definition == nil {
		r.change = change{} // They are shared, so what may be rolled back must not count.
	}
	return c.use(l, r, func() { f(c) })
}

// written returns the layout that rows are being written in, which during a rewrite is not yet the table's.
func (t *Table) written(ctx *sql.Context) *layout {
	if d := t.txn.changes[t.found.ID].definition; d != nil && d != t.definition() {
		return newLayout(d, sqltype.Zone(ctx))
	}
	return t.layout(ctx)
}

// PeekNextAutoIncrementValue implements sql.AutoIncrementTable.
func (t *Table) PeekNextAutoIncrementValue(ctx *sql.Context) (next uint64, err error) {
	l := t.layout(ctx)
	if l.autoIncrement < 0 {
		return 0, sql.ErrNoAutoIncrementCol
	}
	if t.txn.manager.stored(l.ID) != l.Table && t.txn.changes[l.ID].definition == nil {
		return 1, nil // It was redefined, and the shared counters are not for this layout.
	}
	err = t.txn.useCounters(l, func(c *counters) { next = c.nextValue })
	return next, err
}

// GetNextAutoIncrementValue implements sql.AutoIncrementTable. It returns a given value as it is.
func (t *Table) GetNextAutoIncrementValue(ctx *sql.Context, given any) (next uint64, err error) {
	if given != nil {
		v, err := sqltype.Natural(given)
		return uint64(v.Bits), err // The counter moves on when the row is written.
	}
	if err := t.txn.lockTable(ctx, t.found, ingest.SomeRows); err != nil {
		return 0, err
	}
	err = t.txn.useCounters(t.written(ctx), func(c *counters) {
		next = c.nextValue
		c.nextValue = min(next, math.MaxUint64-1) + 1
	})
	return next, err
}

// AutoIncrementSetter implements sql.AutoIncrementTable.
func (t *Table) AutoIncrementSetter(*sql.Context) sql.AutoIncrementSetter { return counterSetter{t} }

type counterSetter struct{ table *Table }

// SetAutoIncrementValue never goes below the rows, as in MySQL.
func (s counterSetter) SetAutoIncrementValue(ctx *sql.Context, next uint64) error {
	t := s.table
	if err := t.alter(ctx, func(*catalog.Table) error { return nil }); err != nil {
		return err
	}
	c := t.txn.countersOf(t.found.ID)
	var err error
	c.nextValue, c.nextRow, err = t.layout(ctx).beyondRows(t.txn.latest(t.found.ID), next)
	return err
}

func (counterSetter) AcquireAutoIncrementLock(*sql.Context) (func(), error) { return func() {}, nil }

func (counterSetter) Close(*sql.Context) error { return nil }

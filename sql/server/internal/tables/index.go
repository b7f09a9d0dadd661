package tables

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/sqltype"
)

var _ sql.IndexAddressableTable = (*Table)(nil)

// GetIndexes implements sql.IndexAddressable.
func (t *Table) GetIndexes(ctx *sql.Context) (indexes []sql.Index, _ error) {
	l := t.layout(ctx)
	for key, definition := range l.keys {
		if len(definition.Columns) > 0 && !slices.Contains(t.txn.hidden, indexID{l.ID, key}) {
			indexes = append(indexes, &index{table: l.Table, definition: definition, key: key})
		}
	}
	return indexes, nil
}

// IndexedAccess implements sql.IndexAddressable.
func (t *Table) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable { return t }

// PreciseMatch keeps the filters in the plan, whose ranges may round their constants.
func (*Table) PreciseMatch() bool { return false }

// index is the primary key or another. It promises no order, as collated text has none here.
type index struct {
	table      *catalog.Table
	definition catalog.TableIndex
	key        int
}

func (x *index) id() indexID { return indexID{x.table.ID, x.key} }

func (x *index) ID() string                               { return x.definition.Name }
func (x *index) Database() string                         { return x.table.Database }
func (x *index) Table() string                            { return x.table.Name }
func (x *index) IsUnique() bool                           { return x.definition.Unique }
func (x *index) Comment() string                          { return x.definition.Comment }
func (x *index) PrefixLengths() []uint16                  { return x.definition.Prefixes }
func (*index) IsSpatial() bool                            { return false }
func (*index) IsFullText() bool                           { return false }
func (*index) IsVector() bool                             { return false }
func (*index) IsGenerated() bool                          { return false }
func (*index) IndexType() string                          { return "BTREE" }
func (*index) CanSupport(*sql.Context, ...sql.Range) bool { return true }
func (*index) CanSupportOrderBy(sql.Expression) bool      { return false }

// CoversColumns is true of the primary key alone, whose records are the rows.
func (x *index) CoversColumns([]string) bool { return x.key == 0 }

func (x *index) Expressions() []string {
	names := make([]string, len(x.definition.Columns))
	for i, at := range x.definition.Columns {
		names[i] = x.table.Name + "." + x.table.Columns[at].Name
	}
	return names
}

func (x *index) ColumnExpressionTypes(*sql.Context) (types []sql.ColumnExpressionType) {
	for i, name := range x.Expressions() {
		stored := x.table.Columns[x.definition.Columns[i]].Type
		if codec := sqltype.CodecOf(stored); codec.Class() == sqltype.Text {
			stored = sqltype.TextType(codec.Collation()) // A key too long for the column would be an error.
		}
		types = append(types, sql.ColumnExpressionType{Expression: name, Type: sqltype.SQL(stored)})
	}
	return types
}

func columnNamed(d *catalog.Table, name string) int {
	return slices.IndexFunc(d.Columns, func(c catalog.TableColumn) bool { return strings.EqualFold(c.Name, name) })
}

func indexNamed(d *catalog.Table, name string) int {
	return slices.IndexFunc(d.Indexes, func(x catalog.TableIndex) bool { return strings.EqualFold(x.Name, name) })
}

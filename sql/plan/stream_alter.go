package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// AlterStream returns the stream as ALTER STREAM leaves it: columns are dropped, then modified, then added.
// It does not look whether anything else reads a dropped one.
func AlterStream(c *catalog.Catalog, old *catalog.Stream, s *syntax.AlterStream) (*catalog.Stream, error) {
	stream := *old
	stream.Columns, stream.Unique = slices.Clone(old.Columns), slices.Clone(old.Unique)
	d := streamDefiner{newMySQL(), &stream, tableOptions(c, old.Database)}
	for _, name := range s.Drop {
		if err := d.dropColumn(name); err != nil {
			return nil, err
		}
	}
	for _, def := range s.Modify {
		if err := d.modifyColumn(def); err != nil {
			return nil, err
		}
	}
	if !slices.Equal(stream.Types(), old.Types()) {
		stream.Revision++
	}
	var added []syntax.ColumnDef
	for _, def := range s.Add {
		if def.IfNotExists && columnIndex(stream.Columns, def.Name.Name) >= 0 {
			continue
		}
		if err := d.addToStored(def); err != nil {
			return nil, err
		}
		added = append(added, def)
	}
	setDurations(&stream, s.Options)
	if len(added) == 0 {
		return &stream, nil
	}
	return &stream, d.checkComputed(added)
}

// addToStored adds a column to a stream that may have events.
func (d streamDefiner) addToStored(def syntax.ColumnDef) error {
	keys := len(d.stream.Unique)
	if err := d.addColumn(def); err != nil {
		return err
	}
	if len(d.stream.Unique) > keys {
		return def.Name.Errorf("a column that is added cannot be a PRIMARY KEY or UNIQUE")
	}
	added := &d.stream.Columns[len(d.stream.Columns)-1]
	if added.Computed != "" && added.NotNull {
		return def.Name.Errorf("a computed column that is added cannot be NOT NULL, since it is NULL for the stored events where it fails")
	}
	value, err := sqltype.NewInput(added, time.UTC).Default()
	if err != nil {
		return def.Name.Errorf("stored events would have no value for %s", added.Name).Hintf("give it a DEFAULT, or allow NULL")
	}
	setMissing(added, value)
	return nil
}

func setMissing(c *catalog.Column, value column.Value) {
	if !value.IsNull() {
		var encoder column.Encoder
		encoder.Value(value)
		c.Missing = encoder.Bytes()
	}
}

func (d streamDefiner) findColumn(name syntax.Ident) (int, error) {
	if at := columnIndex(d.stream.Columns, name.Name); at >= 0 {
		return at, nil
	}
	return 0, grammar.UnknownColumn(name, d.stream.Name, columnNames(d.stream.Columns))
}

func (d streamDefiner) isUnique(at int) bool {
	return slices.ContainsFunc(d.stream.Unique, func(index catalog.Index) bool { return slices.Contains(index.Columns, at) })
}

func (d streamDefiner) dropColumn(name syntax.Ident) error {
	stream := d.stream
	at, err := d.findColumn(name)
	switch {
	case err != nil:
		return err
	case at == stream.TimeColumn:
		return name.Errorf("column %s %w as the stream's TIME", name, catalog.ErrInUse)
	case slices.Contains(stream.Key, at):
		return name.Errorf("column %s %w in the stream's KEY", name, catalog.ErrInUse)
	case d.isUnique(at):
		return name.Errorf("column %s %w in a unique key", name, catalog.ErrInUse)
	case len(stream.Dropped) == MaxColumns:
		return name.Errorf("a stream may drop at most %d columns", MaxColumns).Hintf("create a new stream and fill it with INSERT ... SELECT")
	}
	for i, c := range stream.Columns {
		if c.Computed == "" {
			continue
		}
		if computed, err := (Compiler{}).CompileColumn(stream, i); err == nil && slices.Contains(computed.From, at) {
			return name.Errorf("column %s %w by the computed column %s", name, catalog.ErrInUse, syntax.QuoteName(c.Name)).Hintf("drop that first")
		}
	}
	stream.Dropped = slices.Sorted(slices.Values(append(slices.Clip(stream.Dropped), stream.Slot(at))))
	stream.Columns = slices.Delete(stream.Columns, at, at+1)
	if stream.TimeColumn > at {
		stream.TimeColumn--
	}
	stream.Key = withoutColumn(stream.Key, at)
	for i := range stream.Unique {
		stream.Unique[i].Columns = withoutColumn(stream.Unique[i].Columns, at)
	}
	if !slices.ContainsFunc(stream.Columns, func(c catalog.Column) bool { return c.Computed == "" }) {
		return name.Errorf("a stream needs a column that is not computed")
	}
	return nil
}

// withoutColumn returns some indexes as they are once another column has gone.
func withoutColumn(indexes []int, gone int) []int {
	indexes = slices.Clone(indexes)
	for i := range indexes {
		if indexes[i] > gone {
			indexes[i]--
		}
	}
	return indexes
}

// modifyColumn keeps what the definition does not mention.
func (d streamDefiner) modifyColumn(def syntax.ColumnDef) error {
	at, err := d.findColumn(def.Name)
	if err != nil {
		return err
	}
	old := d.stream.Columns[at]
	alone := streamDefiner{d.mysql, &catalog.Stream{Object: d.stream.Object}, d.tableOptions}
	if classOf(old.Type) == sqltype.Text {
		alone.tableOptions = " COLLATE " + sqltype.CodecOf(old.Type).Collation().Name()
	}
	if err := alone.addColumn(def); err != nil {
		return err
	}
	written := alone.stream.Columns[0]
	changesForm := written.Type.Kind != old.Type.Kind || written.Type.Scale != old.Type.Scale
	switch {
	case !Widens(old.Type, written.Type):
		return def.Name.Errorf("MODIFY only widens text, integers, decimals and a time's precision, so %s cannot go from %s to %s",
			def.Name, old.Type.SQL, written.Type.SQL).Hintf("add a column of that type, which can be computed from this one")
	case len(alone.stream.Unique) > 0 && !d.isUnique(at):
		return def.Name.Errorf("MODIFY cannot add a PRIMARY KEY or UNIQUE")
	case written.NotNull && !old.NotNull, def.Says("NULL") && !written.NotNull && old.NotNull:
		return def.Name.Errorf("MODIFY cannot change whether %s may be NULL", def.Name)
	case def.Computed != nil && written.Computed != old.Computed, old.Computed != "" && written.Default != "":
		return def.Name.Errorf("MODIFY cannot change how %s is computed", def.Name).Hintf("drop the column, and add it again")
	case changesForm && d.isUnique(at):
		return def.Name.Errorf("%s is in a unique key, whose stored values have another form as %s than as %s", def.Name, old.Type.SQL, written.Type.SQL).
			Hintf("keep its sign and its places, and a decimal of up to 18 digits within those")
	}
	modified := &d.stream.Columns[at]
	modified.Type = written.Type
	if def.Says("DEFAULT") {
		modified.Default = written.Default
	}
	if def.Says("COMMENT") {
		modified.Comment = written.Comment
	}
	missing, err := conversion(old.Type, written.Type)(old.MissingValue())
	setMissing(modified, missing)
	return err
}

// Widens reports whether every value of a type is the same value in another of its family.
func Widens(from, to column.Type) bool {
	if from == to {
		return true
	}
	if classOf(from) != classOf(to) || from.Collation != to.Collation || !holds(to, from) {
		return false
	}
	switch classOf(to) {
	case sqltype.Text: // CHAR drops the spaces at the end
		return !strings.HasPrefix(to.SQL, "char") || strings.HasPrefix(from.SQL, "char")
	case sqltype.Binary: // and BINARY pads
		return !strings.HasPrefix(to.SQL, "binary")
	case sqltype.Integer, sqltype.Decimal, sqltype.Datetime, sqltype.Timestamp, sqltype.Timespan:
		return true
	}
	return false
}

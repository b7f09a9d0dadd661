package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	gmsplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// The columns that every variable has.
const (
	timeColumn   = "_time"
	seqColumn    = "_seq"
	streamColumn = "_stream"
)

const primaryKey = "PRIMARY"

// DefineStream checks CREATE STREAM or TYPE and returns the definition, without an ID.
// It does not look whether the name is free.
func DefineStream(c *catalog.Catalog, database string, s *syntax.CreateStream) (*catalog.Stream, error) {
	database, err := databaseOf(database, s.Name)
	if err != nil {
		return nil, err
	}
	if len(s.Columns) == 0 {
		return nil, s.Name.Errorf("a stream needs at least one column")
	}
	stream := &catalog.Stream{Object: catalog.Object{Database: database, Name: s.Name.Name}}
	d := streamDefiner{newMySQL(), stream, tableOptions(c, database)}
	for _, def := range s.Columns {
		if err := d.addColumn(def); err != nil {
			return nil, err
		}
	}
	for _, constraint := range s.Constraints {
		if err := d.addConstraint(constraint); err != nil {
			return nil, err
		}
	}
	if err := setTime(stream, s); err != nil {
		return nil, err
	}
	if stream.Key, err = keyColumns(s.Options.Key, stream.Columns, stream.Name); err != nil {
		return nil, err
	}
	setDurations(stream, s.Options)
	return stream, nil
}

// AlterStream returns the stream as ALTER STREAM leaves it.
func AlterStream(c *catalog.Catalog, old *catalog.Stream, s *syntax.AlterStream) (*catalog.Stream, error) {
	stream := *old
	stream.Columns, stream.Unique = slices.Clone(old.Columns), slices.Clone(old.Unique)
	d := streamDefiner{newMySQL(), &stream, tableOptions(c, old.Database)}
	for _, def := range s.Add {
		if err := d.addColumn(def); err != nil {
			return nil, err
		}
		if len(stream.Unique) > len(old.Unique) {
			return nil, def.Name.Errorf("a column that is added cannot be a PRIMARY KEY or UNIQUE")
		}
		added := &stream.Columns[len(stream.Columns)-1]
		value, err := sqltype.NewInput(added, utc).Default()
		if err != nil {
			return nil, def.Name.Errorf("stored events would have no value for %s", added.Name).Hintf("give it a DEFAULT, or allow NULL")
		}
		if !value.IsNull() {
			var encoder column.Encoder
			encoder.Value(value)
			added.Missing = encoder.Bytes()
		}
	}
	setDurations(&stream, s.Options)
	return &stream, nil
}

// SameStream reports whether two definitions agree in all but their identity, as TYPE asks.
func SameStream(a, b *catalog.Stream) bool {
	meaning := func(s catalog.Stream) catalog.Stream {
		s.Object, s.Columns = catalog.Object{}, slices.Clone(s.Columns)
		s.Lateness, s.MaxAhead = s.EffectiveLateness(), s.EffectiveMaxAhead()
		for i := range s.Columns {
			s.Columns[i].Name, s.Columns[i].Missing = strings.ToLower(s.Columns[i].Name), nil
		}
		return s
	}
	return reflect.DeepEqual(meaning(*a), meaning(*b))
}

func tableOptions(c *catalog.Catalog, database string) string {
	if db := catalog.Find[*catalog.Database](c, "", database); db != nil && db.Collation != "" {
		return " COLLATE " + db.Collation
	}
	return ""
}

type streamDefiner struct {
	mysql        mysql
	stream       *catalog.Stream
	tableOptions string
}

// table resolves a table with the given body.
func (d streamDefiner) table(body string) (*gmsplan.CreateTable, error) {
	node, err := d.mysql.statement("CREATE TABLE t (" + body + ")" + d.tableOptions)
	if err != nil {
		return nil, err
	}
	table, ok := node.(*gmsplan.CreateTable)
	switch {
	case !ok:
		return nil, fmt.Errorf("this is no column definition")
	case len(table.Checks()) > 0 || len(table.ForeignKeys()) > 0:
		return nil, fmt.Errorf("a stream has no CHECK or FOREIGN KEY constraints")
	}
	return table, nil
}

var commonTypes = []string{
	"INT", "BIGINT", "DOUBLE", "DECIMAL", "VARCHAR", "TEXT", "DATETIME", "TIMESTAMP", "BOOLEAN", "JSON", "FLOAT", "DATE", "CHAR",
}

func (d streamDefiner) addColumn(def syntax.ColumnDef) error {
	name := def.Name.Name
	switch {
	case len(d.stream.Columns) == MaxColumns:
		return def.Name.Errorf("%w", ErrTooManyColumns)
	case isBuiltinColumn(name):
		return def.Name.Errorf("%s is a column that the server gives", name).Hintf("choose another name")
	case columnIndex(d.stream.Columns, name) >= 0:
		return def.Name.Errorf("there already is a column %s", name)
	}
	text, first := "BIGINT", syntax.Token{Pos: def.Name.Pos}
	if def.Definition != nil {
		text, first = def.Definition.String(), def.Definition.Parts[0].(syntax.Token)
		if slices.ContainsFunc([]string{"PRIMARY", "UNIQUE", "NOT", "NULL", "DEFAULT", "COMMENT"}, first.Is) {
			text = "BIGINT " + text
		}
	}
	table, err := d.table(syntax.Backquote(name) + " " + text)
	if err != nil {
		failure := first.Errorf("bad definition of column %s: %w", name, err)
		if !slices.ContainsFunc(commonTypes, first.Is) {
			failure.Suggest(first.Text, commonTypes)
		}
		return failure
	}
	resolved := table.PkSchema().Schema[0]
	if resolved.AutoIncrement || resolved.Generated != nil || resolved.OnUpdate != nil {
		return first.Errorf("a stream's column cannot be AUTO_INCREMENT, generated or ON UPDATE").
			Hintf("every event is numbered by _seq")
	}
	defined, err := sqltype.ColumnOf(resolved)
	if err != nil {
		return first.Errorf("bad definition of column %s: %w", name, err)
	}
	defined.Name = name
	d.stream.Columns = append(d.stream.Columns, defined)
	return d.addIndexes(table, first.Pos)
}

func isBuiltinColumn(name string) bool {
	return slices.Contains([]string{timeColumn, seqColumn, streamColumn}, strings.ToLower(name))
}

func (d streamDefiner) addConstraint(constraint *syntax.Fragment) error {
	var body strings.Builder
	for _, c := range d.stream.Columns {
		body.WriteString(syntax.Backquote(c.Name) + " " + c.Type.SQL + ", ")
	}
	table, err := d.table(body.String() + constraint.String())
	if err != nil {
		failure := constraint.Errorf("bad constraint: %w", err)
		if len(constraint.Parts) > 1 && !strings.Contains(constraint.String(), ",") {
			failure.Hintf("a column called %s needs backquotes", constraint.Parts[0])
		}
		return failure
	}
	return d.addIndexes(table, constraint.Pos)
}

func (d streamDefiner) addIndexes(table *gmsplan.CreateTable, at syntax.Pos) error {
	var primary []string
	for _, ordinal := range table.PkSchema().PkOrdinals {
		primary = append(primary, table.PkSchema().Schema[ordinal].Name)
	}
	if primary != nil {
		if err := d.addUnique(primaryKey, primary, at); err != nil {
			return err
		}
	}
	for _, index := range table.Indexes() {
		switch {
		case index.IsPrimary() && primary != nil:
		case !index.IsUnique() && !index.IsPrimary():
			return at.Errorf("a stream has no indexes but PRIMARY KEY and UNIQUE").
				Hintf("the KEY option stands after the closing parenthesis")
		case slices.ContainsFunc(index.Columns, func(c sql.IndexColumn) bool { return c.Length > 0 || c.Name == "" }):
			return at.Errorf("a unique key of a stream covers whole columns")
		default:
			if err := d.addUnique(index.Name, index.ColumnNames(), at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d streamDefiner) addUnique(name string, columns []string, at syntax.Pos) error {
	var idents []syntax.Ident
	for _, name := range columns {
		idents = append(idents, syntax.Ident{Pos: at, Name: name})
	}
	indexes, err := keyColumns(idents, d.stream.Columns, d.stream.Name)
	if err != nil {
		return err
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(d.stream.Unique, func(i catalog.Index) bool { return strings.EqualFold(i.Name, name) })
	}
	if taken(name) {
		return at.Errorf("there already is a key called %s", name)
	}
	index := catalog.Index{Name: cmp.Or(name, columns[0]), Columns: indexes}
	for n := 2; taken(index.Name); n++ {
		index.Name = fmt.Sprintf("%s_%d", columns[0], n)
	}
	if name != primaryKey {
		d.stream.Unique = append(d.stream.Unique, index)
		return nil
	}
	for _, i := range indexes {
		d.stream.Columns[i].NotNull = true
	}
	d.stream.Unique = slices.Insert(d.stream.Unique, 0, index)
	return nil
}

func keyColumns(names []syntax.Ident, columns []catalog.Column, owner string) ([]int, error) {
	var indexes []int
	for _, name := range names {
		i := columnIndex(columns, name.Name)
		switch {
		case i < 0:
			return nil, unknownColumn(name, owner, columnNames(columns))
		case slices.Contains(indexes, i):
			return nil, name.Errorf("the key names %s twice", name.Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func setTime(stream *catalog.Stream, s *syntax.CreateStream) error {
	name, unit := s.Options.Time, s.Options.TimeUnit
	stream.TimeColumn = catalog.Stamped
	if name.Name == "" {
		for i, c := range stream.Columns {
			if c.Type.Kind == column.Time {
				return s.Columns[i].Name.Errorf("stream %s has a date column, so it must choose its event time", stream.Name).
					Hintf("add TIME %s to use that column, or TIME _time to let the server stamp each event", syntax.QuoteName(c.Name))
			}
		}
		return nil
	}
	if strings.EqualFold(name.Name, timeColumn) {
		if unit != 0 {
			return name.Errorf("TIME _time takes no unit")
		}
		return nil
	}
	i := columnIndex(stream.Columns, name.Name)
	if i < 0 {
		return unknownColumn(name, stream.Name, columnNames(stream.Columns))
	}
	c := &stream.Columns[i]
	switch t := sqltype.SQL(c.Type); {
	case c.Type.Kind == column.Time && unit != 0:
		return name.Errorf("%s is a %s, so it takes no unit", c.Name, strings.ToUpper(c.Type.SQL))
	case c.Type.Kind == column.Time:
	case !types.IsInteger(t) && !types.IsFloat(t) && !types.IsDecimal(t):
		return name.Errorf("the TIME column must be a DATETIME, a TIMESTAMP or a number, and %s is %s", c.Name, strings.ToUpper(c.Type.SQL))
	case unit == 0:
		return name.Errorf("%s is a number, so TIME needs its unit", c.Name).Hintf("write TIME %s SECONDS, or MILLISECONDS and so on", name)
	}
	c.NotNull = true
	stream.TimeColumn, stream.TimeUnit = i, unit.Microseconds()
	return nil
}

func setDurations(stream *catalog.Stream, o syntax.StreamOptions) {
	stream.Lateness = cmp.Or(micros(o.Lateness), stream.Lateness)
	stream.MaxDelay = cmp.Or(micros(o.MaxDelay), stream.MaxDelay)
	stream.MaxAhead = cmp.Or(micros(o.MaxAhead), stream.MaxAhead)
	stream.Retention = cmp.Or(micros(o.Retention), stream.Retention)
}

// micros is 0 for a duration that was not given.
func micros(d *syntax.Duration) int64 {
	if d == nil {
		return 0
	}
	return d.Value.Microseconds()
}

func formatMicros(micros int64) string {
	return syntax.FormatDuration(time.Duration(micros) * time.Microsecond)
}

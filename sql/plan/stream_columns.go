package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gmsplan "github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
)

func tableOptions(c *catalog.Catalog, database string) string {
	if db := catalog.Find[*catalog.Database](c, "", database); db != nil && db.Collation != "" {
		return " COLLATE " + db.Collation
	}
	return ""
}

// streamDefiner adds columns and constraints to a stream. Each is resolved by itself, so that an error has a place.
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
		return nil, errors.New("this is no column definition")
	case len(table.Checks()) > 0 || len(table.ForeignKeys()) > 0:
		return nil, errors.New("a stream has no CHECK or FOREIGN KEY constraints")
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
			failure = failure.Suggest(first.Text, commonTypes)
		}
		return failure
	}
	resolved := table.PkSchema().Schema[0]
	if resolved.AutoIncrement || resolved.OnUpdate != nil {
		return first.Errorf("a stream's column cannot be AUTO_INCREMENT or ON UPDATE").
			Hintf("every event is numbered by _seq")
	}
	defined, err := sqltype.ColumnOf(resolved)
	if err != nil {
		return first.Errorf("%w", err)
	}
	if defined.Name = name; def.Computed != nil {
		defined.Computed = def.Computed.String()
	}
	if defined.Computed != "" && defined.Default != "" {
		return def.Name.Errorf("a computed column has no DEFAULT").Hintf("write AS (COALESCE(%s, ...))", def.Computed)
	}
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
			failure = failure.Hintf("a column called %s needs backquotes", constraint.Parts[0])
		}
		return failure
	}
	// go-mysql-server takes an unknown column of a primary key for the first.
	inList := false
	for _, part := range constraint.Parts {
		t := part.(syntax.Token)
		if inList && t.IsName() && columnIndex(d.stream.Columns, t.Value()) < 0 {
			return grammar.UnknownColumn(identOf(t), d.stream.Name, columnNames(d.stream.Columns))
		}
		inList = t.Is("(") || t.Is(",")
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
			return nil, grammar.UnknownColumn(name, owner, columnNames(columns))
		case slices.Contains(indexes, i):
			return nil, name.Errorf("the key names %s twice", name.Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

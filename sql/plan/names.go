package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
)

// The causes of errors about names, to be found with [errors.Is].
var (
	ErrNoDatabase    = errors.New("no database selected")
	ErrUnknownObject = errors.New("unknown")
	ErrUnknownColumn = grammar.ErrUnknownColumn
)

// UnknownObjectError is [ErrUnknownObject], with the object that the error's hint names, if any.
type UnknownObjectError struct{ Database, Nearest string }

func (*UnknownObjectError) Error() string { return ErrUnknownObject.Error() }

func (*UnknownObjectError) Unwrap() error { return ErrUnknownObject }

func unknownObject(kind, database string, name syntax.Name, candidates []string) *syntax.Error {
	cause := &UnknownObjectError{Database: database, Nearest: syntax.Nearest(name.Name, candidates)}
	return name.Errorf("%w %s %s", cause, kind, name).Suggest(name.Name, candidates)
}

// Find returns the definition that a statement names. If there is none, the error suggests the nearest name.
// kind is the word for D in that error.
func Find[D catalog.Definition](c *catalog.Catalog, database string, name syntax.Name, kind string) (D, error) {
	var none D
	database, err := databaseOf(database, name)
	if err != nil {
		return none, err
	}
	if found := catalog.Find[D](c, database, name.Name); any(found) != any(none) {
		return found, nil
	}
	if other := c.Relation(database, name.Name); other != nil {
		return none, name.Errorf("%s is a %s, not a %s", name, other.Kind(), kind)
	}
	return none, unknownObject(kind, database, name, namesIn[D](c, database))
}

func namesIn[D catalog.Definition](c *catalog.Catalog, database string) []string {
	var names []string
	for _, d := range catalog.In[D](c, database) {
		names = append(names, d.Base().Name)
	}
	return names
}

func databaseOf(current string, name syntax.Name) (string, error) {
	if database := cmp.Or(name.Database, current); database != "" {
		return database, nil
	}
	return "", name.Errorf("%w", ErrNoDatabase).Hintf("run USE first, or write database.%s", name)
}

func columnIndex(columns []catalog.Column, name string) int {
	return slices.IndexFunc(columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) })
}

func columnNames(columns []catalog.Column) []string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return names
}

// Time reads the time of FROM, TO, AT or ADVANCE, as microseconds since 1970. It is in UTC unless it has an offset.
func Time(text syntax.Literal) (int64, error) {
	micros, ok := sqltype.ParseTime(text.Value)
	if !ok {
		return 0, text.Errorf("%s is not a time", text).Hintf("write it like '2024-01-31 09:00:00'")
	}
	return micros, nil
}

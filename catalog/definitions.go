// Package catalog holds the definitions of databases, streams, patterns, views,
// reference tables, sources, sinks and users, and knows what depends on what.
//
// A Catalog and the definitions in it never change, so they are read without a
// lock; an Edit makes the next Catalog. Definitions are stored as JSON, and the
// field names in their tags are part of the data format. Durations and times
// are in microseconds.
package catalog

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/storage/column"
)

// ID names an object for as long as the data directory lives. It is never reused.
type ID uint64

// Object is what every definition has. Names keep their letter case and compare without it.
type Object struct {
	ID       ID     `json:"id"`
	Database string `json:"database,omitempty"`
	Name     string `json:"name"`
	Created  int64  `json:"created,omitempty"`
}

// Definition is a *Database, *Stream, *Pattern, *View, *Table, *Source or *Sink.
type Definition interface {
	// Base returns the definition's identity.
	Base() *Object
	// Kind returns the word for it in messages, such as "stream".
	Kind() string
	// Needs returns the objects that cannot be dropped while it exists.
	Needs() []ID
}

// Base implements Definition.
func (o *Object) Base() *Object { return o }

// HasNameOf reports whether two objects of one kind go by the same name.
func (o *Object) HasNameOf(other *Object) bool {
	return strings.EqualFold(o.Database, other.Database) && strings.EqualFold(o.Name, other.Name)
}

// Needs implements Definition for what depends on nothing.
func (*Object) Needs() []ID { return nil }

// Database is a namespace. Its own Database field is empty.
type Database struct {
	Object
	Collation string `json:"collation,omitempty"`
}

// Column is a declared column or a result column.
type Column struct {
	Name    string      `json:"name"`
	Type    column.Type `json:"type"`
	NotNull bool        `json:"notNull,omitempty"`
	// Default is SQL text, or empty for none.
	Default string `json:"default,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Computed is the SQL text of the expression that gives a stream's column its values, or empty if writers do.
	Computed string `json:"computed,omitempty"`
	// Missing is the column's value in rows stored before it was added, as
	// column.Encoder writes it. Empty means NULL.
	Missing []byte `json:"missing,omitempty"`
}

// MissingValue decodes Missing.
func (c *Column) MissingValue() column.Value {
	if len(c.Missing) == 0 {
		return column.Value{}
	}
	return column.NewDecoder(c.Missing).Value()
}

// Index is a list of columns under a name.
type Index struct {
	// Name is "PRIMARY" for a primary key.
	Name    string `json:"name"`
	Columns []int  `json:"columns"`
}

// Pattern is a query that runs for good.
type Pattern struct {
	Object
	// Query is the query's text, with parameters filled in. Names in it that have
	// no database belong to the pattern's.
	Query     string `json:"query"`
	FromNow   bool   `json:"fromNow,omitempty"`
	Retention int64  `json:"retention,omitempty"`
	Comment   string `json:"comment,omitempty"`

	// The engine fills in the rest.

	// Version is the match_version of new rows.
	Version int64 `json:"version"`
	// Columns are the result columns after match_start and match_time.
	Columns []Column `json:"columns"`
	// Slots gives each result column its place in a stored row. A column keeps its
	// slot when the pattern is replaced, so old rows stay readable.
	Slots []int `json:"slots"`
	// Reads lists the streams and patterns that the query names.
	Reads []ID `json:"reads"`
	// Widths is how many of the columns of each stream in Reads were there at definition. The query
	// does not see later ones, which could change what its text means.
	Widths map[ID]int `json:"widths"`
	// Tables lists the reference tables that the query's subqueries name.
	Tables []TableRead `json:"tables,omitempty"`
	// Widenings lists, oldest first, how upgrades and MODIFY COLUMN have changed the types of Columns.
	Widenings []Widening `json:"widenings,omitempty"`
	// Planning is the newest of the changes below that were there at definition. A later one would not fit its checkpoint.
	Planning int `json:"planning,omitempty"`
}

// KeysPerStep lets equalities between different columns of one stream group its events.
const KeysPerStep = 1

// TableRead is a table with the columns that a pattern reads. It sees no others, which could change what its text means.
type TableRead struct {
	Table   ID       `json:"table"`
	Columns []string `json:"columns"`
}

// Widening is a change of a result column's type. The rows up to the match_id Through are stored in the type before it.
type Widening struct {
	Slot    int         `json:"slot"`
	Through uint64      `json:"through"`
	From    column.Type `json:"from"`
	To      column.Type `json:"to"`
}

// View is a stored SELECT.
type View struct {
	Object
	Select  string `json:"select"`
	Create  string `json:"create"`
	SQLMode string `json:"sqlMode,omitempty"`
}

// Source reads a Kafka topic into streams. While it exists it holds their patterns' clocks.
type Source struct {
	Object
	Streams []ID `json:"streams"`
	// By is the field that picks the stream, or empty if there is one stream.
	By      string            `json:"by,omitempty"`
	Options map[string]string `json:"options"`
	Paused  bool              `json:"paused,omitempty"`
}

// Kind implements Definition.
func (*Database) Kind() string { return "database" }

// Kind implements Definition.
func (*Pattern) Kind() string { return "pattern" }

// Kind implements Definition.
func (*View) Kind() string { return "view" }

// Kind implements Definition.
func (*Table) Kind() string { return "table" }

// Kind implements Definition.
func (*Source) Kind() string { return "source" }

// Needs implements Definition.
func (p *Pattern) Needs() []ID {
	needs := slices.Clip(p.Reads)
	for _, read := range p.Tables {
		needs = append(needs, read.Table)
	}
	return needs
}

// Needs implements Definition.
func (s *Source) Needs() []ID { return s.Streams }

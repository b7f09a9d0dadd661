package catalog

import (
	"slices"
	"strings"
)

// Table is an ordinary table, for reference data.
type Table struct {
	Object
	Columns []TableColumn `json:"columns"`
	// PrimaryKey is empty if rows are kept in the order of their insertion.
	PrimaryKey []int        `json:"primaryKey,omitempty"`
	Indexes    []TableIndex `json:"indexes,omitempty"`
	Checks     []Check      `json:"checks,omitempty"`
	Collation  string       `json:"collation,omitempty"`
	Comment    string       `json:"comment,omitempty"`
}

// Column returns the column of a name, or nil.
func (t *Table) Column(name string) *TableColumn {
	at := slices.IndexFunc(t.Columns, func(c TableColumn) bool { return strings.EqualFold(c.Name, name) })
	if at < 0 {
		return nil
	}
	return &t.Columns[at]
}

// FirstChanged returns the first of some columns that a later definition of the table lacks, or may have other values in, or "".
func (t *Table) FirstChanged(later *Table, columns []string) string {
	for _, name := range columns {
		was, is := t.Column(name), later.Column(name)
		if is == nil || is.Type != was.Type || is.Generated != was.Generated || is.AutoIncrement && !was.AutoIncrement || is.NotNull && !was.NotNull {
			return name
		}
	}
	return ""
}

// TableColumn is a column of a table.
type TableColumn struct {
	Column
	AutoIncrement bool `json:"autoIncrement,omitempty"`
	// Generated and OnUpdate are SQL text, or empty for none.
	Generated string `json:"generated,omitempty"`
	OnUpdate  string `json:"onUpdate,omitempty"`
}

// TableIndex is an index other than the primary key.
type TableIndex struct {
	Index
	Unique bool `json:"unique,omitempty"`
	// Prefixes is empty, or says how many characters of each column are indexed, with 0 for all.
	Prefixes []uint16 `json:"prefixes,omitempty"`
	Comment  string   `json:"comment,omitempty"`
}

// Check is a CHECK constraint.
type Check struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
	Enforced   bool   `json:"enforced"`
}

package catalog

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

package selection

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// Catalog says what the names of a statement stand for. It checks the user's privileges.
type Catalog interface {
	// Find returns a table or a view. asOf is nil unless the table has that clause.
	Find(ctx *sql.Context, database, name string, asOf *string) (Table, *View, error)
	// Call returns the result of a table function. An argument that is NULL is nil.
	Call(ctx *sql.Context, database, name string, arguments []*string) (Table, error)
	// Resolve has go-mysql-server bind a SELECT that reads no table: it knows the variables, and the functions that the registry lacks.
	Resolve(ctx *sql.Context, statement *ast.Select) (sql.Node, error)
}

// View is a stored query, parsed and lowered.
type View struct {
	Database, Name string
	Columns        ast.Columns
	Select         ast.SelectStatement
}

// Column describes a column of a table or a result.
type Column struct {
	catalog.Column
	// Database, Table and Origin, which is the column's name there, are empty for a computed column.
	Database, Table, Origin   string
	PrimaryKey, AutoIncrement bool
	// Hidden leaves a table's column out of *.
	Hidden bool
	// Untyped marks a result's column that is the literal NULL.
	Untyped bool
}

// Table is rows that a statement can read. Columns are counted from 0.
type Table interface {
	Columns() []Column
	// UniqueKeys lists the sets of columns in which no two rows are alike, unless they have a NULL there.
	UniqueKeys() [][]int
	// Estimate guesses the number of rows at no cost.
	Estimate() uint64
	// Cost guesses what one of many scans takes, in rows, given equalities on some columns and bounds on others.
	Cost(equal, bounded []int) uint64
	// CanOrder reports whether Scan can sort by some columns cheaply. It cannot where they may be NULL.
	CanOrder(columns []int, descending bool) bool
	// WillRead is called before the statement runs, once for each place where it reads the table.
	WillRead()
	// Scan calls emit for each row, which is only lent.
	Scan(ctx *sql.Context, request Request, emit func([]column.Value) error) error
	Count(*sql.Context) (int64, error)
}

// Columnar is a table whose rows may be stored by column.
type Columnar interface {
	// Batches returns nil if they are not.
	Batches() BatchScan
}

// BatchScan is a Scan in no requested order. It calls emit for some rows at a time, which are only lent.
type BatchScan func(ctx *sql.Context, request Request, emit func(columns []column.Vector, rows int) error) error

// Timed is a table whose rows may be events, or a query's matches.
type Timed interface {
	// Timeline returns nil if they are not.
	Timeline() *Timeline
}

// Timeline says how a table's columns give event order.
type Timeline struct {
	// Seq is the column that breaks the ties of Time, or -1 if the order of a scan does.
	Time, Seq int
	// Micros returns the instant that a value of Time stands for.
	Micros func(column.Value) int64
	// IsSorted reports whether a scan gives event order.
	IsSorted func() bool
}

// Request says what a scan must give.
type Request struct {
	// Columns are those of each row.
	Columns []int
	// Rows that fail a test may be left out.
	Tests []column.Test
	// Collated are like Tests, but for text that must equal one constant under the column's collation.
	Collated []column.Test
	// OrderBy, if set, is an order that the table has agreed to.
	OrderBy    []int
	Descending bool
}

// Bounds narrows a range by the tests on a column of integers or times.
func (r Request) Bounds(at int, low, high int64) (int64, int64) {
	for _, test := range r.Tests {
		if test.Column != at {
			continue
		}
		least, greatest := Span(test.Operands)
		if kind := least.Kind; kind != column.Int && kind != column.Time && (kind != column.Uint || greatest.Bits < 0) {
			continue
		}
		if test.Op == column.In || test.Op == column.Greater || test.Op == column.GreaterOrEqual {
			low = max(low, least.Bits)
		}
		if test.Op == column.In || test.Op == column.Less || test.Op == column.LessOrEqual {
			high = min(high, greatest.Bits)
		}
	}
	return low, high
}

// Span returns the least and the greatest of a test's operands.
func Span(operands []column.Value) (least, greatest column.Value) {
	return slices.MinFunc(operands, column.Compare), slices.MaxFunc(operands, column.Compare)
}

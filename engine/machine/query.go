package machine

import (
	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Query is a program with the inputs that feed it. It serves one run at a time.
type Query struct {
	Program Program
	// Inputs has one entry for each stream or pattern that the query names.
	Inputs []Input
	// Columns describes Match.Values.
	Columns []catalog.Column
	// Lookback is how long before its match_time an event can bear on a match,
	// through inner patterns too, or column.Never if all history can.
	Lookback int64
	// Prelude is how long before its match_start an event can, if Lookback is not column.Never.
	Prelude int64
	// Warmup, if set, is a Lookback for the matches alone, of a query whose explanations rest on all history.
	Warmup int64
	// Limits, if set, are those of its expressions. Each run sets them.
	Limits *functions.Limits
	// Layout spells out all that decides how the saved state of this query's own machine and
	// derivers is read. State is loaded only into a query with the same layout in every stage.
	Layout string
}

// Input is a stream or an inner pattern, as a query reads it.
type Input struct {
	// Object is the stream or pattern that was named.
	Object catalog.Object
	// Stream is set for a stream, and Inner for a pattern. A pattern that is
	// reached along several paths has the same Inner in each.
	Stream *catalog.Stream
	Inner  *Query
	// Columns says what Event.Values holds. For a stream it counts the declared
	// columns. For a pattern 0 is match_start, 1 is match_time, and the rest are
	// Match.Values.
	Columns []int
	// Filter, on a stream, is passed by every event that can bear on a match. The
	// rest may or may not be pushed, so the program still checks all conditions.
	Filter column.Filter
	// Counted, if set, is passed by every event that can bear on a match, except for
	// one that has the same time as the input's next. The rest may or may not be pushed.
	Counted column.Filter
	// Screen, on a stream, is also passed by every such event. It has what storage cannot test.
	Screen *Screen
	// NeedsFirst asks for the stream's first event even if Filter or Screen would drop it.
	NeedsFirst bool
	// Lookups, on a stream, each add a value after those of Columns.
	Lookups []Lookup
	// NewDeriver, if set, adds values after those. Filter is then nil.
	NewDeriver func() Deriver
	// Limits are set for an input that is part of no query. Whoever runs its deriver sets them.
	Limits *functions.Limits
}

// Lookup is a subquery, which asks a reference table about each event.
type Lookup struct {
	Table *catalog.Table
	// Columns names those that it reads.
	Columns []string
	New     func() Answerer
}

// Answerer holds a table's rows through their changes, and answers a Lookup.
type Answerer interface {
	// Count adds to how often the table has a row, for the events from firstSeq on. That is 0 for the first calls,
	// and never decreases. The row has the Lookup's Columns, and its text may be kept.
	Count(row []column.Value, count int64, firstSeq uint64) error
	// Answer fails only if the run is stopped or lacks memory. The event is only lent.
	Answer(e *column.Event) (column.Value, error)
	Bytes() int64
}

// Compiler is what the engine needs from the SQL front.
type Compiler interface {
	// CompilePattern compiles a pattern's query against its streams as they were
	// when it was defined. Each call returns a query of its own.
	CompilePattern(*catalog.Catalog, *catalog.Pattern) (*Query, error)
	// Canonical returns a function that maps values of the type to identical
	// values exactly when SQL finds them equal. It is safe for concurrent use.
	Canonical(column.Type) func(column.Value) column.Value
}

// ColumnCompiler is a Compiler for streams that have computed columns.
type ColumnCompiler interface {
	// CompileColumn returns one that serves one goroutine at a time.
	CompileColumn(stream *catalog.Stream, index int) (ComputedColumn, error)
}

// ComputedColumn works out a column of an event.
type ComputedColumn struct {
	// From lists the declared columns whose values Value is given.
	From []int
	// Value gives one of the column's type, which may be kept.
	Value func(from []column.Value) (column.Value, error)
}

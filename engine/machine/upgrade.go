package machine

import (
	"iter"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// Upgrader is a Compiler whose expressions can have other types than they had in
// an earlier version. With any other Compiler, a changed type fails its pattern.
type Upgrader interface {
	Compiler
	// Widen returns the type for a result column that has some values of the stored type,
	// none NULL, and is to take any of the computed type. That is the stored type if it can.
	Widen(stored, computed column.Type, values iter.Seq[column.Value]) column.Type
	// Convert returns a function that takes a value, or NULL, to a type that Widen
	// chose for it. The function is safe for concurrent use.
	Convert(from, to column.Type) func(column.Value) (column.Value, error)
	// CompileForFormat1 is CompilePattern for machines that load a checkpoint of format 1,
	// whose values have that version's types. It fails if they could be misread.
	CompileForFormat1(*catalog.Catalog, *catalog.Pattern) (*Query, error)
}

// Converter is an Upgrader whose machines can also go on after their streams' columns have been widened.
type Converter interface {
	// CompileToConvert is CompilePattern for machines that load what was saved under
	// an earlier catalog. It fails if that could be misread.
	CompileToConvert(earlier, now *catalog.Catalog, p *catalog.Pattern) (*Query, error)
}

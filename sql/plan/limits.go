package plan

import "fmt"

// Limits on streams and queries.
const (
	MaxColumns        = 1024 // of a stream, or of a query's result
	MaxPatternDepth   = 32   // patterns that stand on top of each other
	MaxConditionParts = 64   // of one WHEN
)

// The causes of errors about limits, to be found with [errors.Is].
var (
	ErrTooManyColumns  = fmt.Errorf("there may be at most %d columns", MaxColumns)
	ErrPatternsTooDeep = fmt.Errorf("patterns over patterns may be at most %d deep", MaxPatternDepth)
	ErrTooManyParts    = fmt.Errorf("a condition may have at most %d parts", MaxConditionParts)
)

package syntax

// RowQuery is the body of a query that is written SELECT list FROM input MATCH_RECOGNIZE (...).
type RowQuery struct {
	Items []SelectItem
	Input RowInput
	// Clause is what stands in the parentheses, and Alias the name after them.
	Clause *MatchRecognize
	Alias  Ident
	Where  Expr
}

// RowInput is a stream or pattern, by its name or as (SELECT list FROM name WHERE predicate).
type RowInput struct {
	Name Name
	// Items is nil unless there is a SELECT. Variable is the name's alias inside it.
	Items    []SelectItem
	Variable Ident
	Where    Expr
	Alias    Ident
}

// SelectItem is an item of a select list. If Expr is nil it is a star, perhaps of a Table.
type SelectItem struct {
	Pos
	ReturnItem
	Table Ident
}

// MatchRecognize is the clause of that name.
type MatchRecognize struct {
	Pos
	PartitionBy []Name // a name's Database is the input's alias, if that is written
	OrderBy     []RowOrder
	Measures    []ReturnItem
	Output      RowsPerMatch
	// OutputPos is the place of ONE ROW or ALL ROWS, if that is written.
	OutputPos Pos
	Skip      Skip
	Pattern   *RowPattern
	Within    *Duration
	Subsets   []Subset
	Defines   []Define
}

// RowOrder is a key of the clause's ORDER BY.
type RowOrder struct {
	Column     Name
	Descending bool
	// Nulls is FIRST, LAST or empty.
	Nulls string
}

// RowsPerMatch says which rows a match gives.
type RowsPerMatch string

// The choices of rows, as they are written.
const (
	OneRow           RowsPerMatch = "ONE ROW PER MATCH"
	AllRows          RowsPerMatch = "ALL ROWS PER MATCH"
	OmitEmptyMatches RowsPerMatch = "ALL ROWS PER MATCH OMIT EMPTY MATCHES"
	WithUnmatched    RowsPerMatch = "ALL ROWS PER MATCH WITH UNMATCHED ROWS"
)

// Skip is AFTER MATCH SKIP. Variable is set for SkipToFirst and SkipToLast.
type Skip struct {
	To       SkipTarget
	Variable Ident
}

// SkipTarget says where the search goes on after a match.
type SkipTarget string

// The targets, as they are written.
const (
	SkipPastLastRow SkipTarget = "PAST LAST ROW"
	SkipToNextRow   SkipTarget = "TO NEXT ROW"
	SkipToFirst     SkipTarget = "TO FIRST"
	SkipToLast      SkipTarget = "TO LAST"
)

// Subset names a union of variables.
type Subset struct {
	Name      Ident
	Variables []Ident
}

// Define is the predicate of a variable.
type Define struct {
	Variable  Ident
	Predicate Expr
}

// RowPatternKind tells the forms of a [RowPattern] apart.
type RowPatternKind uint8

// The forms of a row pattern.
const (
	RowVariable      RowPatternKind = iota // a
	RowConcatenation                       // a b; with no parts, the empty pattern
	RowAlternation                         // a | b
	RowPermutation                         // PERMUTE(a, b)
	RowRepetition                          // a{2,5}, and the other quantifiers
	RowExclusion                           // {- a -}
	RowStart                               // ^
	RowEnd                                 // $
)

// Unbounded is the Max of a quantifier that has none.
const Unbounded = -1

// RowPattern is what stands in PATTERN, or a part of it.
type RowPattern struct {
	Pos
	Kind     RowPatternKind
	Variable Ident
	Parts    []*RowPattern
	// These are for RowRepetition.
	Min, Max  int
	Reluctant bool
}

// The functions that only DEFINE and MEASURES have.
const (
	PrevRow     = "PREV"
	NextRow     = "NEXT"
	FirstRow    = "FIRST"
	LastRow     = "LAST"
	Classifier  = "CLASSIFIER"
	MatchNumber = "MATCH_NUMBER"
)

// Navigation is a call of PREV, NEXT, FIRST or LAST. Offset has its default if none is written.
type Navigation struct {
	Pos
	Func   string
	Arg    Expr
	Offset int
}

// IsPhysical tells PREV and NEXT, which count all of a partition's rows, from FIRST and LAST, which count a variable's.
func (n *Navigation) IsPhysical() bool { return n.Func == PrevRow || n.Func == NextRow }

// Extent is RUNNING or FINAL, before FIRST, LAST or an aggregate.
type Extent struct {
	Pos
	Final bool
	Call  Expr
}

// MatchCall is CLASSIFIER(), CLASSIFIER(variable) or MATCH_NUMBER().
type MatchCall struct {
	Pos
	Func     string
	Variable Ident
}

// VariableRows is the v.* of COUNT(v.*).
type VariableRows struct {
	Pos
	Variable Ident
}

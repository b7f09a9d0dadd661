package syntax

import (
	"maps"
	"slices"
)

// Query is a row pattern if Rows is set, a temporal condition if When is, windows if Window is, and else a sequence.
type Query struct {
	Pos
	Text       string // as written
	Components []*Component
	Where      Expr
	Suppress   *Duration
	Return     []ReturnItem

	Within       *Duration
	Strategy     Ident // one of the strategy constants, if stated
	SkipPastLast bool

	PartitionBy []Ident
	When        Expr
	Expire      *Duration
	Repeat      *Duration
	// WithResolved asks for a row when an episode ends.
	WithResolved bool

	Window *Window
	Having Expr

	// Tables are those that its subqueries name.
	Tables []Name

	// Rows has all of a row pattern but its Text.
	Rows *RowQuery
}

// Window is the clause of that name. Length is a session's gap, and Step is set for HOP.
type Window struct {
	Pos
	Kind   string
	Length Duration
	Step   *Duration
	Zone   *Literal
}

// The kinds of window.
const (
	Tumble  = "TUMBLE"
	Hop     = "HOP"
	Session = "SESSION"
)

// Inputs lists the streams and patterns that the query names.
func (q *Query) Inputs() (names []Name) {
	if q.Rows != nil {
		return []Name{q.Rows.Input.Name}
	}
	for _, component := range q.Components {
		for _, variable := range component.Variables {
			names = append(names, variable.Streams...)
		}
	}
	return names
}

// The strategies.
const (
	SkipTillAnyMatch    = "skip_till_any_match"
	SkipTillNextMatch   = "skip_till_next_match"
	PartitionContiguity = "partition_contiguity"
	StrictContiguity    = "strict_contiguity"
)

// Component is one step of a sequence. Only a negated one has several variables.
type Component struct {
	Pos
	Negated   bool
	Variables []*Variable
	For       *Duration
	Until     Expr
	Optional  bool
}

// Variable binds an event, or a run of events, of one of its streams.
type Variable struct {
	Pos
	Streams  []Name
	Name     Ident // absent only in a lone component
	Run      bool
	Min, Max int // of a run; Max is 0 when there is no bound
	// By lists the columns that hold its partition.
	By []Ident
}

// ReturnItem is one result column.
type ReturnItem struct {
	Expr  Expr
	Text  string // the expression as written
	Alias Ident
}

// Expr is an expression, or a piece of one.
type Expr interface {
	Node
	print(*printer)
}

// Fragment is a run of MySQL tokens, with nodes among them for parentheses and for Sequent's own forms.
type Fragment struct {
	Pos
	Parts []Expr
	// spaced is set when the parts were not neighbours in the text.
	spaced bool
}

// Paren is a parenthesised list: a group, a tuple or a function's arguments.
type Paren struct {
	Pos
	Items []Expr
}

// Operator joins the operands of a [Logical].
type Operator string

// The operators, from the tightest to the loosest.
const (
	And     Operator = "AND"
	Xor     Operator = "XOR"
	Or      Operator = "OR"
	AndThen Operator = "AND THEN"
)

// Logical is two or more operands joined by one operator, which associates to the left.
type Logical struct {
	Pos
	Op       Operator
	Operands []Expr
}

// Index says which events of a run a [Column] reads.
type Index uint8

// The indexes.
const (
	NoIndex  Index = iota // b.x
	Each                  // b[i].x
	Previous              // b[i-1].x
	First                 // b[1].x
	Last                  // b[b.LEN].x
	All                   // b[].x
	Before                // b[..i-1].x
)

// Column is a column of a variable; b.LEN is one too. A bare name stays a [Token],
// since only MySQL's grammar can tell it from a keyword.
type Column struct {
	Pos
	Variable Ident
	Index    Index
	Name     Ident
}

// Aggregate is a call of an aggregate function. Arg is nil in COUNT(*).
type Aggregate struct {
	Pos
	Func     string // in upper case
	Distinct bool
	Arg      Expr
	// Percent is the n of PERCENTILE, and 50 for MEDIAN.
	Percent float64
}

// The temporal and rolling functions.
const (
	OnLast              = "ON_LAST"
	Always              = "ALWAYS"
	AtLeastPercent      = "AT_LEAST_PERCENT"
	AtLeastOnce         = "AT_LEAST_ONCE"
	AtLeastTimes        = "AT_LEAST_TIMES"
	Never               = "NEVER"
	PercentOfTime       = "PERCENT_OF_TIME"
	CountDuring         = "COUNT_DURING"
	SumDuring           = "SUM_DURING"
	AvgDuring           = "AVG_DURING"
	MinDuring           = "MIN_DURING"
	MaxDuring           = "MAX_DURING"
	CountDistinctDuring = "COUNT_DISTINCT_DURING"
	StddevDuring        = "STDDEV_DURING"
	PercentileDuring    = "PERCENTILE_DURING"
	ValuesDuring        = "VALUES_DURING"
	PreviousValue       = "PREVIOUS"
)

// Temporal is a temporal or rolling function, written as a call or as a phrase.
type Temporal struct {
	Pos
	Func   string
	Arg    Expr
	Amount float64  // the n of AT_LEAST_PERCENT, AT_LEAST_TIMES and PERCENTILE_DURING
	Period Duration // zero for ON_LAST and PREVIOUS
	Phrase bool
}

// Rolling reports whether the function gives a value rather than a truth.
func (t *Temporal) Rolling() bool { return temporalFuncs[t.Func].rolling }

// Partition is the conjunct [k1, k2 = 'x'].
type Partition struct {
	Pos
	Keys []PartitionKey
}

// PartitionKey is a column in which all events are equal, and the value it must have, if any.
type PartitionKey struct {
	Column Ident
	Value  Expr
}

type temporalFunc struct{ amount, period, rolling bool }

var temporalFuncs = map[string]temporalFunc{
	OnLast:              {},
	Always:              {period: true},
	AtLeastPercent:      {period: true, amount: true},
	AtLeastOnce:         {period: true},
	AtLeastTimes:        {period: true, amount: true},
	Never:               {period: true},
	PercentOfTime:       {period: true, rolling: true},
	CountDuring:         {period: true, rolling: true},
	SumDuring:           {period: true, rolling: true},
	AvgDuring:           {period: true, rolling: true},
	MinDuring:           {period: true, rolling: true},
	MaxDuring:           {period: true, rolling: true},
	CountDistinctDuring: {period: true, rolling: true},
	StddevDuring:        {period: true, rolling: true},
	PercentileDuring:    {period: true, rolling: true, amount: true},
	ValuesDuring:        {period: true, rolling: true},
	PreviousValue:       {rolling: true},
}

// TemporalFunctions lists the names of the temporal and rolling functions.
func TemporalFunctions() []string { return slices.Sorted(maps.Keys(temporalFuncs)) }

// Equal builds the expression a = b.
func Equal(a, b Expr) Expr {
	return &Fragment{Pos: a.Position(), Parts: []Expr{a, Token{Kind: Symbol, Text: "="}, b}, spaced: true}
}

// Walk calls visit for e and, while it returns true, for the nodes inside, in the order written. It does not enter a [Subquery].
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	var children []Expr
	switch e := e.(type) {
	case *Fragment:
		children = e.Parts
	case *Paren:
		children = e.Items
	case *Logical:
		children = e.Operands
	case *Aggregate:
		children = []Expr{e.Arg}
	case *Temporal:
		children = []Expr{e.Arg}
	case *Navigation:
		children = []Expr{e.Arg}
	case *Extent:
		children = []Expr{e.Call}
	case *Partition:
		for _, key := range e.Keys {
			children = append(children, key.Value)
		}
	}
	for _, child := range children {
		Walk(child, visit)
	}
}

// Unwrap removes the parentheses around a whole expression.
func Unwrap(e Expr) Expr {
	for {
		paren, ok := e.(*Paren)
		if !ok || len(paren.Items) != 1 {
			return e
		}
		e = paren.Items[0]
	}
}

// Conjuncts takes e apart at its top-level ANDs, looking through parentheses around an AND.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	and, ok := Unwrap(e).(*Logical)
	if !ok || and.Op != And {
		return []Expr{e}
	}
	var all []Expr
	for _, operand := range and.Operands {
		all = append(all, Conjuncts(operand)...)
	}
	return all
}

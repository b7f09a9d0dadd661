package rowpattern

import (
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Program is a compiled MATCH_RECOGNIZE, with the input before it and the select list after it.
type Program struct {
	// Clause gives the choice of rows, the skip and the window, and the texts for explanations.
	Clause *syntax.MatchRecognize
	Code   *Code
	// SkipTo has the variables of SKIP TO FIRST or LAST.
	SkipTo Set

	// Input names the events. Filter, if set, picks those that are rows.
	Input      string
	Filter     functions.Predicate
	FilterText string
	// Key gives an event's partition, in values that are identical where SQL finds them equal.
	// Columns gives the values that its row holds. These and Filter read the event from Vars[0].
	Key, Columns []functions.Expr

	// Frame is where Defines and Results are evaluated.
	Frame *functions.Frame
	// Defines has an entry for each of the code's variables.
	Defines []Define
	// Results are the clause's columns, and Measured is all that their measures read.
	Results  []Result
	Measured Reads
	// Number is the cell that MATCH_NUMBER() reads.
	Number *column.Value

	// Keep, if set, picks the rows to give, and Returns, unless nil, gives their values in place of
	// Results. Both read the results as the event in Vars[0].
	Keep     functions.Predicate
	KeepText string
	Returns  []functions.Expr

	// Grouped promises that each partition's events come together. Times may then go back between partitions.
	Grouped bool
}

// Define is a variable's predicate. If Holds is nil, any row fits.
type Define struct {
	Holds functions.Predicate
	Text  string
	Reads
}

// Result is a measure if Measure is set. Otherwise it is a value of the partition's Key, or of the row's Columns.
type Result struct {
	Measure functions.Expr
	OfKey   bool
	Index   int
}

// Set is some variables, a bit for each.
type Set uint64

// Universal is the set that a column with no variable reads.
const Universal = ^Set(0)

func (s Set) has(variable int) bool { return s>>variable&1 != 0 }

// Reads is what must be filled in before some expressions are evaluated.
type Reads struct {
	Places []*Place
	Totals []*Total
	// Numbered tells that they read MATCH_NUMBER().
	Numbered bool
}

// Navigation says how to find a row: among the match's rows of a set, and from there among the partition's.
type Navigation struct {
	Set Set
	// Offset counts from the set's last row backwards, or with FromFirst from its first forwards.
	FromFirst bool
	Offset    int
	// Shift is negative for PREV and positive for NEXT.
	Shift int
	// Final looks at the whole match, and not only up to the current row.
	Final bool
}

// Place is a row that an expression reads. The matcher fills in Row, Found and Variable.
type Place struct {
	Navigation
	// Classified asks for Variable.
	Classified bool

	// Row has NULLs unless the row is Found.
	Row   column.Event
	Found bool
	// Variable is the one that the match gives the row, or -1.
	Variable int

	// list numbers the set, unless that is Universal.
	list int
}

// Total is an aggregate over the rows of a set. The matcher fills in Value.
type Total struct {
	// Over has the set and the extent. It is each row in turn while the aggregate's argument is evaluated.
	Over *Place
	// Aggregate is nil for a count of the rows.
	Aggregate *functions.Aggregate
	Value     column.Value

	number int
}

// New implements [machine.Program].
func (p *Program) New(env machine.Env) machine.Machine {
	p.Frame.Err = nil // an earlier machine's
	return p.NewMatcher(env)
}

// within returns the window in microseconds, or 0.
func (p *Program) within() int64 {
	if p.Clause.Within == nil {
		return 0
	}
	return p.Clause.Within.Value.Microseconds()
}

func (p *Program) allReads() []*Reads {
	all := []*Reads{&p.Measured}
	for i := range p.Defines {
		all = append(all, &p.Defines[i].Reads)
	}
	return all
}

// reach returns how many rows PREV can read before a match, and NEXT after it.
func (p *Program) reach() (behind, ahead int) {
	for _, reads := range p.allReads() {
		for _, place := range reads.Places {
			behind = max(behind, -place.Shift)
			ahead = max(ahead, place.Shift)
		}
	}
	return behind, ahead
}

func (p *Program) isNumbered() (numbered bool) {
	for _, reads := range p.allReads() {
		numbered = numbered || reads.Numbered
	}
	return numbered
}

// outlastsSearches reports whether a partition must be kept while no search is under way in it.
func (p *Program) outlastsSearches() bool {
	behind, _ := p.reach()
	return behind > 0 || p.isNumbered() || p.Code.anchoredAtStart
}

// Lookback returns how long before a match's first row, and before its match_time, an event can bear on it, or column.Never.
func (p *Program) Lookback() int64 {
	if p.within() == 0 || p.outlastsSearches() || p.Clause.Skip.To != syntax.SkipToNextRow {
		return column.Never
	}
	return p.within()
}

// Package recognize gives a MATCH_RECOGNIZE clause its meaning, the same in a plain SELECT and in a query. It checks the
// variables, finds the row that each column of DEFINE and MEASURES reads, and makes the program of package rowpattern.
// What comes before and after the clause, its order, and MySQL's part of each expression are its caller's.
//
// Errors about the text are of type [*syntax.Error].
package recognize

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Setting is where a clause stands.
type Setting struct {
	// Input is what messages call the rows, and Columns are theirs.
	Input   string
	Columns []Column
	// Computed has the parts of DEFINE that the input gives as columns.
	Computed map[syntax.Expr]Computed
	// Endless is set in a query, whose data has no end.
	Endless bool
	Options grammar.Options
	// Frame is where the expressions are evaluated. It gets a binding for each row that they read.
	Frame *functions.Frame
	// Resolve compiles a translated expression, in which each column is one of the leaves.
	Resolve func(t *grammar.Translation, tree ast.Expr, leaves []Leaf) (*scalar.Node, error)
}

// Column is a column of the input.
type Column struct {
	// Table is the name that can stand before Name.
	Table, Name string
	Type        column.Type
	// Shown, if set, turns the values that rows hold into those that expressions see.
	Shown func(held *scalar.Node) *scalar.Node
}

// Leaf is what a name in a translated expression stands for.
type Leaf struct {
	Name, Written string
	Node          *scalar.Node
}

// Output is a column of the clause: a measure, or else the input's column with the number Source.
type Output struct {
	Name   string
	Type   column.Type
	Source int

	measure *compiled
}

// IsMeasure reports whether the output is one.
func (o *Output) IsMeasure() bool { return o.measure != nil }

// Clause is a checked and compiled MATCH_RECOGNIZE.
type Clause struct {
	*syntax.MatchRecognize
	Code *rowpattern.Code
	// Partition and Order number the input's columns. Order has one for each key of OrderBy.
	Partition, Order []int
	// Outputs begin with the partition's columns.
	Outputs []Output

	setting Setting
	// sets has the variables and subsets, by their names in small letters.
	sets    map[string]rowpattern.Set
	skipTo  rowpattern.Set
	defines []*compiled
	// slots has the input's column for each value of a row that an expression reads.
	slots  []int
	places map[placeKey]*place
	totals map[string]*total
	number column.Value
}

// Compile returns the first mistake, if the clause has any.
func Compile(written *syntax.MatchRecognize, setting Setting) (*Clause, error) {
	code, err := rowpattern.Compile(written.Pattern)
	if err != nil {
		return nil, err
	}
	c := &Clause{MatchRecognize: written, Code: code, setting: setting, places: map[placeKey]*place{}, totals: map[string]*total{}}
	for _, step := range []func() error{c.addKeys, c.checkOutput, c.addSets, c.addOutputs, c.addDefines} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Clause) addKeys() error {
	for _, name := range c.PartitionBy {
		at, err := c.keyColumn(name)
		if err != nil {
			return err
		}
		if !slices.Contains(c.Partition, at) {
			c.Partition = append(c.Partition, at)
		}
	}
	for _, key := range c.OrderBy {
		at, err := c.keyColumn(key.Column)
		if err != nil {
			return err
		}
		c.Order = append(c.Order, at)
	}
	return nil
}

const plainHint = "run it as a plain SELECT, where the stored data is all there is"

func (c *Clause) checkOutput() error {
	switch end := findEnd(c.Pattern); {
	case c.Output == syntax.WithUnmatched && c.setting.Endless:
		return c.OutputPos.Errorf("WITH UNMATCHED ROWS cannot stand in a query, whose rows are its matches").
			Hintf("give the other rows a variable of their own, as in PATTERN (a b+ | other), or " + plainHint)
	case c.Output == syntax.WithUnmatched && c.Code.Excludes():
		return c.OutputPos.Errorf("WITH UNMATCHED ROWS shows every row, so the pattern cannot exclude any with {- -}").
			Hintf("remove one of the two")
	case end != nil && c.setting.Endless:
		return end.Errorf("$ cannot stand in a query, since a live partition has no end").
			Hintf("end the pattern with WITHIN or with a row that closes it, or " + plainHint)
	}
	return nil
}

func findEnd(pattern *syntax.RowPattern) *syntax.RowPattern {
	if pattern.Kind == syntax.RowEnd {
		return pattern
	}
	for _, part := range pattern.Parts {
		if end := findEnd(part); end != nil {
			return end
		}
	}
	return nil
}

func (c *Clause) addOutputs() error {
	pass := func(sources ...int) {
		for _, at := range sources {
			if !slices.ContainsFunc(c.Outputs, func(o Output) bool { return o.Source == at }) {
				c.Outputs = append(c.Outputs, Output{Name: c.setting.Columns[at].Name, Type: c.setting.Columns[at].Type, Source: at})
			}
		}
	}
	pass(c.Partition...)
	if c.Output != syntax.OneRow {
		pass(c.Order...)
	}
	named := map[string]bool{}
	for _, item := range c.Measures {
		name := item.Alias.Name
		if named[strings.ToLower(name)] {
			return item.Alias.Errorf("there are two measures called %s", name).Hintf("choose another name")
		}
		named[strings.ToLower(name)] = true
		measure, err := c.compile(item.Expr, measuring)
		if err != nil {
			return err
		}
		measure.node = measure.node.Fitted()
		c.Outputs = append(c.Outputs, Output{Name: name, Type: measure.node.Type, Source: -1, measure: measure})
	}
	for at := 0; at < len(c.setting.Columns) && c.Output != syntax.OneRow; at++ {
		pass(at)
	}
	return nil
}

func (c *Clause) addDefines() error {
	c.defines = make([]*compiled, len(c.Code.Variables))
	for _, d := range c.Defines {
		variable, err := c.primary(d.Variable, "DEFINE")
		if err != nil {
			return err
		}
		if c.defines[variable] != nil {
			return d.Variable.Errorf("%s is defined twice", d.Variable.Name).Hintf("join the two predicates with AND")
		}
		if c.defines[variable], err = c.compile(d.Predicate, variable); err != nil {
			return err
		}
	}
	return nil
}

// Computed is a column of the row that Variable stands for, or of the current row if that has no name.
type Computed struct {
	Variable syntax.Ident
	Column   int
}

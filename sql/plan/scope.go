package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/syntax"
)

// scope says what the names in an expression stand for.
type scope struct {
	mysql     mysql
	variables []*variable
	// inResult is set in RETURN, where sums have exactly MySQL's types. Elsewhere they may have narrower, faster ones.
	inResult bool
	// inCall is set inside a temporal function, whose one event has been chosen already.
	inCall bool
	// window is set in the HAVING and RETURN of a query with WINDOW.
	window *windowPlanner
	// tables finds what subqueries read. It is nil where there can be none.
	tables *planner
	// subquery is set inside one, whose table's columns come before all others.
	subquery *subquery
	// define is set for the part of a DEFINE that has a subquery.
	define *definePart
}

// field resolves a node that MySQL's grammar does not know.
func (s scope) field(e syntax.Expr) (*field, error) {
	switch e := e.(type) {
	case *syntax.Column:
		return s.qualified(e)
	case *syntax.Aggregate:
		if s.subquery != nil {
			return s.subquery.aggregate(e)
		}
		if s.window != nil {
			return s.window.aggregate(e, s.inResult)
		}
		return s.aggregate(e)
	case *syntax.Temporal:
		if s.subquery != nil {
			return nil, e.Errorf("%s cannot stand inside a subquery", e.Func).Hintf("compare the two outside it")
		}
		if s.window != nil {
			return nil, e.Errorf("%s is about one event, so here it needs an aggregate around it", e.Func).Hintf("write, for example, LAST(%s)", e)
		}
		return s.call(e)
	case *syntax.Partition:
		return nil, e.Errorf("%s must be a conjunct of its own in a sequence's WHERE", e).
			Hintf("join it to the rest with AND; a query with WHEN uses PARTITION BY")
	default:
		return nil, e.Position().Errorf("AND THEN can stand only between the parts of a WHEN condition")
	}
}

func (s scope) variable(name syntax.Ident) (*variable, error) {
	var labels []string
	for _, v := range s.variables {
		if strings.EqualFold(v.label(), name.Name) {
			return v, nil
		}
		labels = append(labels, v.label())
	}
	if in := s.variables[0].inputs[0]; in.isResult && in.stream == nil && s.window == nil {
		return nil, name.Errorf("%s names nothing after MATCH_RECOGNIZE", name.Name).Hintf("a variable's columns can be read only in MEASURES and DEFINE")
	}
	err := name.Errorf("unknown variable %s", name.Name)
	for _, v := range s.variables {
		if strings.EqualFold(v.streamNames(), name.Name) {
			return nil, err.Hintf("the events of %s are called %s here", v.streamNames(), v.name)
		}
	}
	return nil, err.Hintf("the variables are %s", strings.Join(labels, ", ")).Suggest(name.Name, labels)
}

func (s scope) qualified(c *syntax.Column) (*field, error) {
	if s.subquery != nil && strings.EqualFold(s.subquery.row.label(), c.Variable.Name) {
		return s.subquery.column(c.Name)
	}
	if s.define != nil {
		return s.define.column(c.Variable, c.Name)
	}
	v, err := s.variable(c.Variable)
	if err != nil {
		dotted := syntax.Ident{Pos: c.Pos, Name: c.Variable.Name + "." + c.Name.Name}
		if _, unknown := s.bare(dotted); !errors.Is(unknown, ErrUnknownColumn) {
			return nil, c.Errorf("unknown variable %s", c.Variable.Name).Hintf("a column with a dot in its name needs backquotes: %s", dotted)
		}
		return nil, err
	}
	index := c.Index
	switch {
	case s.inCall:
		index = syntax.NoIndex
	case v.run && index == syntax.NoIndex && strings.EqualFold(c.Name.Name, "LEN"):
		return v.length(c.Pos), nil
	case !v.run && index != syntax.NoIndex:
		return nil, c.Errorf("%s is one event, not a run, so it takes no index", v.label()).Hintf("write %s.%s", c.Variable, c.Name)
	}
	if f := v.column(c.Name.Name, index, c.Pos); f != nil {
		return f, nil
	}
	if s.window != nil {
		return nil, s.window.ungrouped(c.Name)
	}
	candidates := v.columnNames()
	if v.run {
		candidates = append(candidates, "LEN")
	}
	return nil, grammar.UnknownColumn(c.Name, v.streamNames(), candidates)
}

// bare resolves a column's name that has no variable in front.
func (s scope) bare(name syntax.Ident) (*field, error) {
	if s.subquery != nil {
		return s.subquery.bare(name)
	}
	if s.define != nil {
		return s.define.column(syntax.Ident{}, name)
	}
	var found []*field
	for _, v := range s.variables {
		if f := v.column(name.Name, syntax.NoIndex, name.Pos); f != nil {
			found = append(found, f)
		}
	}
	switch len(found) {
	case 0:
		return nil, s.unknownBare(name)
	case 1:
		return found[0], nil
	}
	var choices []string
	for _, f := range found {
		choices = append(choices, f.variable.label()+"."+name.Name)
	}
	return nil, name.Errorf("the column %s is ambiguous", name.Name).Hintf("write %s", strings.Join(choices, " or "))
}

func (s scope) unknownBare(name syntax.Ident) error {
	if s.window != nil {
		return s.window.ungrouped(name)
	}
	var candidates, owners []string
	for _, v := range s.variables {
		if strings.EqualFold(v.name, name.Name) {
			return name.Errorf("%s is a variable, not a column", name.Name).Hintf("name one of its columns, as in %s.%s", name, v.columnNames()[0])
		}
		if !slices.Contains(owners, v.streamNames()) {
			owners = append(owners, v.streamNames())
			candidates = append(candidates, v.columnNames()...)
		}
	}
	slices.Sort(candidates)
	return grammar.UnknownColumn(name, strings.Join(owners, " or "), slices.Compact(candidates))
}

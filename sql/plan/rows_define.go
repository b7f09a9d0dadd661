package plan

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/recognize"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// definePart is a subquery in a DEFINE, with what it is compared to by IN, ANY or ALL. It is about one row, and so can be a column of the input.
type definePart struct {
	*rowsPlanner
	alias   string
	defines syntax.Ident
	// named are the variables that its columns are written with, and no name for those of the current row.
	named []syntax.Ident
}

// offerSubqueries adds a column for each such part, given the name that the input goes by.
func (r *rowsPlanner) offerSubqueries(alias string) (computed map[syntax.Expr]recognize.Computed, err error) {
	computed = map[syntax.Expr]recognize.Computed{}
	for _, define := range r.Clause.Defines {
		syntax.Walk(define.Predicate, func(e syntax.Expr) bool {
			if err != nil || !isDefinePart(e) {
				return err == nil
			}
			part := &definePart{rowsPlanner: r, alias: alias, defines: define.Variable}
			computed[e], err = part.offer(e)
			return false
		})
	}
	return computed, err
}

func isDefinePart(e syntax.Expr) bool {
	if fragment, ok := e.(*syntax.Fragment); ok {
		return slices.ContainsFunc(fragment.Parts, func(part syntax.Expr) bool {
			if paren, ok := part.(*syntax.Paren); ok && len(paren.Items) == 1 {
				part = paren.Items[0]
			}
			q, ok := part.(*syntax.Subquery)
			return ok && q.Keyword != "" && q.Keyword != syntax.KeywordExists
		})
	}
	_, ok := e.(*syntax.Subquery)
	return ok
}

func (d *definePart) offer(e syntax.Expr) (c recognize.Computed, err error) {
	const remedy = "put the comparison alone in parentheses, or inside the function, as in PREV(ip IN (SELECT ...))"
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e.(type) {
		case *syntax.Navigation, *syntax.Extent, *syntax.Aggregate, *syntax.MatchCall, *syntax.Temporal:
			err = e.Position().Errorf("a subquery can be asked only about a row's own columns").Hintf(remedy)
		}
		return err == nil
	})
	if err != nil {
		return c, err
	}
	s := d.events
	s.define, s.inResult = d, true
	r, err := s.resolve(e)
	if err != nil {
		return c, err
	}
	for _, name := range d.named {
		if !strings.EqualFold(name.Name, d.named[0].Name) && (!d.isCurrent(name) || !d.isCurrent(d.named[0])) {
			return c, e.Position().Errorf("a subquery is asked about one row, and this one names more than one").Hintf("compare with its value outside it")
		}
		if name.Name != "" {
			c.Variable = name
		}
	}
	value, typ, err := r.value()
	c.Column = len(d.offered)
	d.offered = append(d.offered, inputColumn{typ: typ, hidden: true, reader: func() functions.Expr { return value }})
	return c, err
}

func (d *definePart) isCurrent(variable syntax.Ident) bool {
	return variable.Name == "" || strings.EqualFold(variable.Name, d.defines.Name)
}

// column resolves a name among the input's columns.
func (d *definePart) column(variable, name syntax.Ident) (*field, error) {
	at := slices.IndexFunc(d.offered, func(c inputColumn) bool { return strings.EqualFold(c.name, name.Name) })
	if at < 0 {
		return nil, grammar.UnknownColumn(name, d.alias, d.events.variables[0].columnNames())
	}
	if strings.EqualFold(variable.Name, d.alias) {
		variable = syntax.Ident{}
	}
	d.named = append(d.named, variable)
	event, offered := d.events.variables[0], d.offered[at]
	if offered.origin != "" {
		return event.column(offered.origin, syntax.NoIndex, name.Pos), nil
	}
	read, frame := offered.reader(), functions.Frame{Vars: make([]functions.Binding, 1)}
	get := func(e *column.Event) column.Value {
		frame.Vars[0].Event, frame.Err = e, nil
		return read(&frame)
	}
	return event.eventField([]source{{input: event.inputs[0], typ: offered.typ, get: get, isCall: offered.hasCall}}, syntax.NoIndex, name.Pos), nil
}

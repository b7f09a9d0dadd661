package plan

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// inputColumn is a column of the rows that a row pattern reads.
type inputColumn struct {
	name string
	typ  column.Type
	// origin names the column of the stream or pattern, if it is just that.
	origin string
	// hidden leaves it out of *. One with no name is a part of a DEFINE.
	hidden bool
	// hasCall tells that it rests on a temporal or rolling function.
	hasCall bool
	// reader asks for what it is computed from to be read.
	reader func() functions.Expr
}

// addInput finds the stream or pattern, and the columns that its SELECT, if any, makes of it.
func (r *rowsPlanner) addInput() error {
	event, err := r.addVariable(&syntax.Variable{Name: r.Input.Variable, Streams: []syntax.Name{r.Input.Name}})
	if err != nil {
		return err
	}
	r.events = r.scope
	items := r.Input.Items
	if items == nil {
		items = []syntax.SelectItem{{Pos: r.Input.Name.Pos}}
	}
	for _, item := range items {
		if item.Expr == nil {
			err = r.offerAll(event, item)
		} else {
			err = r.offer(item.ReturnItem)
		}
		if err != nil {
			return err
		}
	}
	if len(r.offered) > MaxColumns+len(serverColumns) {
		return r.query.Errorf("%w", ErrTooManyColumns)
	}
	return nil
}

var serverColumns = []string{timeColumn, seqColumn, streamColumn}

// offerAll gives a stream the * that it has in plain SQL. That of a pattern leaves out its
// match's times, which would only stand next to this match's own.
func (r *rowsPlanner) offerAll(event *variable, star syntax.SelectItem) error {
	if star.Table.Name != "" {
		if _, err := r.events.variable(star.Table); err != nil {
			return err
		}
	}
	stream := event.inputs[0].stream
	declared := event.columnNames()
	for _, name := range serverColumns {
		if !slices.Contains(declared, name) {
			declared = append(declared, name)
		}
	}
	for _, name := range declared {
		f := event.column(name, syntax.NoIndex, star.Pos)
		c := inputColumn{name: name, typ: f.typ, origin: name, reader: f.reader}
		switch name {
		case matchStart, matchTime:
			c.hidden = stream == nil
		case timeColumn:
			c.hidden = stream == nil || !stream.IsStamped()
		case seqColumn:
			c.hidden = stream == nil
		case streamColumn:
			c.hidden = true
		}
		r.offered = append(r.offered, c)
	}
	return nil
}

func (r *rowsPlanner) offer(item syntax.ReturnItem) error {
	if err := checkPlain(item.Expr, beforeClause); err != nil {
		return err
	}
	s := r.events
	s.inResult = true
	e, err := s.resolveOutsideAggregate(item.Expr)
	if err != nil {
		return err
	}
	c := inputColumn{name: item.Alias.Name, hasCall: slices.ContainsFunc(e.fields, (*field).isCall)}
	if c.name == "" {
		c.name = r.namesOf(item)[0]
	}
	if f := e.fieldOf(e.expr); f != nil {
		c.typ, c.origin, c.reader = f.typ, f.name, f.reader
	} else {
		var value functions.Expr
		value, c.typ, err = e.value()
		c.reader = func() functions.Expr { return value }
	}
	r.offered = append(r.offered, c)
	return err
}

func (r *rowsPlanner) fetch(offered int) functions.Expr {
	r.fetched = append(r.fetched, offered)
	return r.offered[offered].reader()
}

func (r *rowsPlanner) addFilter() (err error) {
	where := r.Input.Where
	if r.program.Filter, err = r.condition(where, beforeClause); where == nil || err != nil {
		return err
	}
	r.program.FilterText = where.String()
	r.filter, err = r.events.conjuncts(where)
	return err
}

// timeName is that of the column with an event's time.
func (in *input) timeName() string {
	switch {
	case in.stream == nil:
		return matchTime
	case in.stream.IsStamped():
		return timeColumn
	}
	return in.columns[in.stream.TimeColumn].Name
}

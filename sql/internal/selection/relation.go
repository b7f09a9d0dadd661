package selection

import (
	"slices"
	"time"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// relation is bound rows: a table, a query, or a set operation.
type relation struct {
	outputs []output
	// free are the fields of queries around it that it reads.
	free     []*field
	volatile bool
	// rows is a guess.
	rows uint64
	// table is set where a scan gives the rows.
	table Table
	// events, if set, returns a new description of the rows as events, or nil.
	events func() *events

	// build returns a new flow that fills the outputs' cells.
	build func(demand) *flow.Flow
	// count, if set, gives the number of rows without reading them.
	count func() (int64, error)
	// determine, if set, marks the further outputs that have one value where the marked ones have.
	determine func(known []bool)
}

// demand is what the reader of a relation needs. Outputs are counted from 0.
type demand struct {
	read []bool
	// Rows that fail a hint may be left out.
	hints []hint
	// order, if set, is wished for.
	order *order
	// repeated tells that the flow runs many times.
	repeated bool
	eventNeeds
}

// order is a wish for sorted rows, which build grants if that is cheap.
type order struct {
	outputs    []int
	descending bool
	granted    *bool
}

func (r *relation) everything() demand {
	return demand{read: slices.Repeat([]bool{true}, len(r.outputs)), repeated: len(r.free) > 0}
}

// output is a column of a relation.
type output struct {
	Column
	cell flow.Cell
	// node reads the cell.
	node *scalar.Node
	// instants is set for a stored TIMESTAMP where the session is not in UTC. It reads the cell as it is, and node as the session's clock shows it.
	instants *scalar.Node
	// stored has the type of what is in the cell, which node may convert.
	stored *scalar.Node
}

func newOutput(c Column, like *scalar.Node) output {
	cell := new(column.Value)
	node := flow.Read(like, cell)
	return output{Column: c, cell: cell, node: node, stored: node}
}

// storedOutput is for the values of a table.
func storedOutput(c Column, zone *time.Location) output {
	out := newOutput(c, scalar.ColumnOf(c.Type, nil))
	if out.node.Class != sqltype.Timestamp || zone == time.UTC {
		return out
	}
	out.instants = out.node
	out.node = onClock(out.instants, zone)
	return out
}

// onClock returns a TIMESTAMP column's instants as a zone's clock shows them.
func onClock(instants *scalar.Node, zone *time.Location) *scalar.Node {
	return scalar.ColumnOf(instants.Type, scalar.Unary(instants.Type, instants, func(v column.Value) (column.Value, error) {
		return column.TimeValue(calendar.ToWall(v.Bits, zone)), nil
	}).Eval)
}

// copied returns a like output with a cell of its own.
func (b *binder) copied(out output) output {
	if out.instants != nil {
		return storedOutput(out.Column, b.session.Zone)
	}
	return newOutput(out.Column, out.node)
}

// held reads the cell as it is, to sort, group and copy by.
func (o *output) held() *scalar.Node {
	if o.instants != nil {
		return o.instants
	}
	return o.node
}

func (o *output) described() Column {
	c := o.Column
	c.Type, c.Untyped = o.node.Type, o.node.Untyped
	return c
}

func cellsOf(outputs []output) []flow.Cell {
	cells := make([]flow.Cell, len(outputs))
	for i := range outputs {
		cells[i] = outputs[i].cell
	}
	return cells
}

func heldOf(outputs []output) []*scalar.Node {
	nodes := make([]*scalar.Node, len(outputs))
	for i := range outputs {
		nodes[i] = outputs[i].held()
	}
	return nodes
}

// renamed gives a query the list of columns that follows its name, if there is one.
func (r *relation) renamed(names ast.Columns) *relation {
	if len(names) == 0 {
		return r
	}
	if len(names) != len(r.outputs) {
		scalar.Refuse(codeColumnList, "the list of columns has %d names, and its query has %d columns", len(names), len(r.outputs))
	}
	named := *r
	named.outputs = slices.Clone(r.outputs)
	for i, name := range names {
		named.outputs[i].Name = name.String()
	}
	return &named
}

// field is a value of a SELECT's current row: a column of FROM, or something that a later step computes.
type field struct {
	output
	id int
	// level counts the queries around the one that the field belongs to.
	level int
	// unit is set for a column of FROM, which is that unit's output number index.
	unit  *unit
	index int
}

func (b *binder) newField(out output, level int) *field {
	b.grow()
	b.fields++
	return &field{output: out, id: b.fields, level: level}
}

type fieldSet map[*field]bool

func (s fieldSet) add(all ...*expression) {
	for _, e := range all {
		e.eachField(func(f *field) { s[f] = true })
	}
}

func (s fieldSet) addFields(all []*field) {
	for _, f := range all {
		s[f] = true
	}
}

// where returns some of the fields, in the order of their making.
func (s fieldSet) where(wanted func(*field) bool) (found []*field) {
	for f := range s {
		if wanted(f) {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b *field) int { return a.id - b.id })
	return found
}

// outside returns the fields of the queries around a level.
func (s fieldSet) outside(level int) []*field {
	return s.where(func(f *field) bool { return f.level < level })
}

// cellsAt returns the cells of a level's fields, which a step that holds rows back must carry.
func (s fieldSet) cellsAt(level int) (cells []flow.Cell) {
	for _, f := range s.where(func(f *field) bool { return f.level == level }) {
		cells = append(cells, f.cell)
	}
	return cells
}

func nodesOf(fields []*field) []*scalar.Node {
	nodes := make([]*scalar.Node, len(fields))
	for i, f := range fields {
		nodes[i] = f.held()
	}
	return nodes
}

package flow

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// Aggregate is a function with the cell for its result.
type Aggregate struct {
	*aggregate.Function
	Cell Cell
	// Columnar are its inputs.
	Columnar []*columnar.Expr
}

// Grouping says how rows become groups. With no keys there is one group, even of no rows.
type Grouping struct {
	Keys       []Assignment
	Aggregates []Aggregate
	// Carried are cells that keep their values from a group's first row.
	Carried []Cell
	// Rollup, if set, asks for a total after the groups of each prefix of the keys. It gets the length of that prefix.
	Rollup Cell
}

// Group gives a row for each group, in the order of their first rows, or with Rollup in that of their keys.
func (r *Run) Group(input *Flow, by Grouping, label string) *Flow {
	in := input.batches.needing(columnarOf(by.Keys)...)
	for _, a := range by.Aggregates {
		in = in.needing(a.Columnar...)
	}
	f := r.over(label, func(emit Step) Step {
		g := newGrouper(r, by)
		in.into(g.byColumn)
		fill := input.Into(g.take)
		return func() error {
			defer g.reset()
			if err := fill(); err != nil {
				return err
			}
			return g.give(emit)
		}
	}, input)
	f.batches, f.notes = batches{}, in.note
	return f
}

type grouper struct {
	*Run
	Grouping
	sortKeys []scalar.SortKey
	// keyers has one for each prefix of the keys that makes groups, the longest first. No key begins another, so none collide.
	keyers []*keyer
	evals  [][]functions.Expr
	inputs []column.Value

	numbers numbering
	// rows has each group's keys and carried cells.
	rows store
	// totals has the group that sums up each group of a rollup, or -1.
	totals []int
}

func newGrouper(r *Run, by Grouping) *grouper {
	g := &grouper{Run: r, Grouping: by, numbers: r.numbering(), rows: r.store(slices.Concat(cellsOf(by.Keys), by.Carried))}
	var keys []*scalar.Node
	for _, key := range by.Keys {
		keys = append(keys, Read(key.Node, key.Cell))
		g.sortKeys = append(g.sortKeys, scalar.SortKey{Node: key.Node})
	}
	g.keyers = []*keyer{r.keyer(keys)}
	for length := len(keys) - 1; length >= 0 && by.Rollup != nil; length-- {
		g.keyers = append(g.keyers, r.keyer(keys[:length]))
	}
	for _, a := range by.Aggregates {
		g.evals = append(g.evals, scalar.Evals(a.Inputs))
	}
	return g
}

func (g *grouper) reset() {
	g.numbers.reset()
	g.rows.reset()
	g.totals = nil
	for _, a := range g.Aggregates {
		a.Reset()
	}
}

func (g *grouper) resize() {
	for _, a := range g.Aggregates {
		a.Totals.Resize(g.rows.count)
	}
}

func (g *grouper) take() error {
	group := 0
	if len(g.Keys) > 0 || g.rows.count == 0 {
		if err := g.assign(g.Keys); err != nil {
			return err
		}
		group = g.find(0)
	}
	for i, evals := range g.evals {
		g.inputs = g.inputs[:0]
		for _, eval := range evals {
			g.inputs = append(g.inputs, eval(g.Frame))
		}
		for in := group; in >= 0; in = g.totals[in] {
			g.Aggregates[i].Totals.Add(g.Frame, in, g.inputs)
		}
	}
	return g.Err
}

// byColumn finds a group as take does, once for each distinct list of keys.
func (g *grouper) byColumn(p *columnar.Pipeline) func(from, to int) error {
	keys, known := computeAll(p, columnarOf(g.Keys)), p.Index()
	inputs := make([]*columnList, len(g.Aggregates))
	for i, a := range g.Aggregates {
		inputs[i] = computeAll(p, a.Columnar)
	}
	groupOf := func(row int) int32 {
		p.Load(row)
		_ = g.assign(g.Keys) // the failure stays in the frame
		return int32(g.find(0))
	}
	return func(from, to int) error {
		var groups []int32
		if len(g.Keys) > 0 {
			groups = known.Find(keys.rows(from, to), to-from, func(row int) int32 { return groupOf(from + row) })
		} else if g.rows.count == 0 {
			groupOf(from)
		}
		for leftOut := range g.keyers {
			for i := 0; leftOut > 0 && i < len(groups); i++ {
				groups[i] = int32(g.totals[groups[i]])
			}
			for i, a := range g.Aggregates {
				a.AddColumns(g.Frame, groups, inputs[i].rows(from, to))
			}
		}
		return g.Err
	}
}

// find returns the current row's group among those that leave out some last keys.
func (g *grouper) find(leftOut int) int {
	key, _ := g.keyers[leftOut].key(g.Frame)
	group, isNew := g.numbers.add(key)
	if !isNew {
		return group
	}
	g.rows.save()
	const bytesPerState = 96 // with room to grow
	g.rows.claim.grow(bytesPerState * len(g.Aggregates))
	g.totals = append(g.totals, -1)
	g.resize()
	if leftOut+1 < len(g.keyers) {
		total := g.find(leftOut + 1)
		g.totals[group] = total
	}
	return group
}

func (g *grouper) give(emit Step) error {
	if g.rows.count == 0 && (len(g.Keys) == 0 || g.Rollup != nil) {
		for _, cell := range g.rows.cells {
			*cell = column.Value{}
		}
		g.find(len(g.keyers) - 1)
	}
	if g.Rollup != nil {
		return g.giveRollup(emit)
	}
	for group := range g.rows.count {
		if err := g.giveGroup(group, emit); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouper) giveGroup(group int, emit Step) error {
	for _, a := range g.Aggregates {
		*a.Cell = a.Totals.Result(g.Frame, group)
	}
	return g.replay(&g.rows, group, emit)
}

// giveRollup walks the tree of groups, each after its parts.
func (g *grouper) giveRollup(emit Step) error {
	parts, whole := make([][]int32, g.rows.count), 0
	for group, total := range g.totals {
		if total < 0 {
			whole = group
		} else {
			parts[total] = append(parts[total], int32(group))
		}
	}
	var walk func(group, length int) error
	walk = func(group, length int) error {
		err := g.sorted(&g.rows, parts[group], newOrdering(g.sortKeys[length:min(length+1, len(g.Keys))], length))
		for i := 0; i < len(parts[group]) && err == nil; i++ {
			err = walk(int(parts[group][i]), length+1)
		}
		if err != nil {
			return err
		}
		clear(g.rows.row(group)[length:len(g.Keys)])
		*g.Rollup = column.IntValue(int64(length))
		return g.giveGroup(group, emit)
	}
	return walk(whole, 0)
}

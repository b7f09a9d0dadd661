// Package flow runs the operators of a SELECT on unboxed values: filters, joins, groups, windows, sorts,
// set operations, subqueries and row patterns. It knows nothing of names, tables or go-mysql-server's plans.
//
// There are no row objects. Each column has a [Cell], which expressions read. An operator fills its cells and
// calls the next one, and an operator that holds rows back saves and restores the cells that later ones read.
// All held rows are in a store, and all hashed keys in a numbering. columns.go has the faster way of rows that are stored by column.
//
// The flows of a statement share one [Run], on one goroutine. A flow can be run again, but not while it runs.
package flow

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Cell holds a column's value in the current row.
type Cell = *column.Value

// Read returns a node of a type whose values are a cell's.
func Read(like *scalar.Node, cell Cell) *scalar.Node {
	n := like.WithEval(func(*functions.Frame) column.Value { return *cell })
	n.Column = like.Column
	return n
}

// Run is what the flows of a statement share.
type Run struct {
	*functions.Frame
	// Memory is drawn on for all that is held.
	Memory *memory.Holder
	// Counts has each flow that is made count its rows.
	Counts bool

	ctx  context.Context //nolint:containedctx // expressions run subqueries, and take no context
	done <-chan struct{}
}

// Begin readies the flows to run.
func (r *Run) Begin(ctx context.Context, frame *functions.Frame) {
	r.Frame, r.ctx, r.done = frame, ctx, ctx.Done()
}

// Check is called for each row. It returns the failure of an expression, or that the statement is cancelled.
func (r *Run) Check() error {
	select {
	case <-r.done:
		r.Fail(r.ctx.Err())
	default:
	}
	return r.Err
}

// Interrupted returns an error once the statement is cancelled.
func (r *Run) Interrupted() error { return r.ctx.Err() }

// claim is the memory of one structure. What does not fit fails the frame.
type claim struct {
	memory.Claim
	run *Run
}

func (r *Run) claim() claim { return claim{r.Memory.Claim(), r} }

func (c *claim) grow(bytes int) (fits bool) {
	err := c.Grow(int64(bytes))
	if err != nil {
		c.run.Fail(err)
	}
	return err == nil
}

// Step is a piece of work that can fail: to take the current row, or to give all rows.
type Step func() error

// Flow is a source of rows.
type Flow struct {
	// Into is called once. It returns the step that calls emit for each row.
	Into func(emit Step) Step

	label  string
	inputs []*Flow
	rows   *uint64
	// notes, if set, gives lines to stand below the label.
	notes   func() []string
	batches batches
}

func (r *Run) over(label string, into func(emit Step) Step, inputs ...*Flow) *Flow {
	f := &Flow{Into: into, label: label, inputs: inputs, batches: endedBy(label, inputs)}
	if r.Counts {
		f.rows = new(uint64)
		f.Into = func(emit Step) Step {
			return into(func() error {
				*f.rows++
				return emit()
			})
		}
	}
	return f
}

// Lines draws the flow as a tree, for EXPLAIN.
func (f *Flow) Lines() []string { return f.appendLines(nil, "", "") }

// appendLines puts first before the flow's own line, and rest before those of its inputs.
func (f *Flow) appendLines(lines []string, first, rest string) []string {
	line := first + f.label
	if f.rows != nil {
		line += fmt.Sprintf(" (rows=%d)", *f.rows)
	}
	lines = append(lines, line)
	if f.notes != nil {
		for _, note := range f.notes() {
			lines = append(lines, rest+" │  "+note)
		}
	}
	for i, input := range f.inputs {
		if i < len(f.inputs)-1 {
			lines = input.appendLines(lines, rest+" ├─ ", rest+" │  ")
		} else {
			lines = input.appendLines(lines, rest+" └─ ", rest+"    ")
		}
	}
	return lines
}

// Source is rows from outside the package. Whoever gives them calls Check for each.
func (r *Run) Source(label string, into func(emit Step) Step) *Flow { return r.over(label, into) }

// Each emits some rows in some cells.
func (r *Run) Each(rows iter.Seq[[]column.Value], cells []Cell, emit Step) error {
	for row := range rows {
		for i, cell := range cells {
			*cell = row[i]
		}
		if err := r.Check(); err != nil {
			return err
		}
		if err := emit(); err != nil {
			return err
		}
	}
	return r.Err
}

// Values gives a row for each list of assignments.
func (r *Run) Values(rows [][]Assignment) *Flow {
	return r.over("Values", func(emit Step) Step {
		return func() (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				if err = r.assign(rows[i]); err == nil {
					err = emit()
				}
			}
			return err
		}
	})
}

// Labelled is a flow under a heading.
func (r *Run) Labelled(input *Flow, label string) *Flow { return r.over(label, input.Into, input) }

// Single is one row with no columns.
func (r *Run) Single() *Flow { return r.over("One row", func(emit Step) Step { return emit }) }

// Filter passes on the rows for which a condition is true, which is the AND of some conjuncts.
func (r *Run) Filter(input *Flow, condition *scalar.Node, conjuncts []*columnar.Expr, label string) *Flow {
	holds := condition.Holds()
	filtered := input.batches.needing(conjuncts...).then(func(p *columnar.Pipeline) {
		for _, conjunct := range conjuncts {
			p.Filter(conjunct)
		}
	})
	f := r.over(label, func(emit Step) Step {
		if !filtered.looksAhead {
			filtered.into(r.eachLoaded(emit))
		}
		return input.Into(func() error {
			if !holds(r.Frame) || r.Err != nil {
				return r.Err
			}
			return emit()
		})
	}, input)
	f.batches = filtered
	return f
}

// Assignment puts a node's value in a cell.
type Assignment struct {
	Cell Cell
	Node *scalar.Node
	// Columnar, if set, lets Compute and Group work by column.
	Columnar *columnar.Expr
}

func columnarOf(assignments []Assignment) []*columnar.Expr {
	all := make([]*columnar.Expr, len(assignments))
	for i, a := range assignments {
		all[i] = a.Columnar
	}
	return all
}

func (r *Run) assign(assignments []Assignment) error {
	for _, a := range assignments {
		*a.Cell = a.Node.Eval(r.Frame)
	}
	return r.Err
}

// Compute fills some cells for each row.
func (r *Run) Compute(input *Flow, assignments []Assignment) *Flow {
	if len(assignments) == 0 {
		return input
	}
	computing := *input
	computing.batches = input.batches.needing(columnarOf(assignments)...).then(func(p *columnar.Pipeline) {
		for _, a := range assignments {
			p.Compute(a.Columnar, a.Cell)
		}
	})
	computing.Into = func(emit Step) Step {
		return input.Into(func() error {
			if err := r.assign(assignments); err != nil {
				return err
			}
			return emit()
		})
	}
	return &computing
}

// Limit says which rows to pass on.
type Limit struct {
	Offset, Count uint64
	// Found, if set, gets the number of rows that were read. With CountsAll those are all that there are.
	Found     *uint64
	CountsAll bool
}

// Limit skips some rows and passes on some.
func (r *Run) Limit(input *Flow, by Limit) *Flow {
	return r.over("Limit", func(emit Step) Step {
		enough := errors.New("enough rows") // its own, so that it ends no other limit
		var seen uint64
		run := input.Into(func() error {
			seen++
			if seen <= by.Offset || seen-by.Offset > by.Count {
				return nil
			}
			if err := emit(); err != nil || seen-by.Offset < by.Count || by.CountsAll {
				return err
			}
			return enough
		})
		return func() error {
			if by.Count == 0 && !by.CountsAll {
				return nil
			}
			seen = 0
			if err := run(); err != nil && !errors.Is(err, enough) {
				return err
			}
			if by.Found != nil {
				*by.Found = seen
			}
			return nil
		}
	}, input)
}

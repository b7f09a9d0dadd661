package columnar

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// Expr is a node with how it came about. Its value depends on nothing but its cell or its arguments.
type Expr struct {
	Node *scalar.Node
	// Cell is set if the node only reads that. One that no column of the batch has is the same in all its rows.
	Cell *column.Value
	// Function names the call in the registry, if it is one, and Session is what that was built with.
	Function string
	Session  *scalar.Session
	Args     []*Expr
	// Opaque marks a node that must not be evaluated on trial, such as a subquery.
	Opaque bool
}

// Two functions that only this package knows.
const (
	// OnClock shows a TIMESTAMP column's instants in the session's zone.
	OnClock    = "on clock"
	conversion = "conversion"
)

// As returns the expression of a node that package scalar has converted from e's.
func (e *Expr) As(converted *scalar.Node) *Expr {
	if e == nil || converted == e.Node {
		return e
	}
	return &Expr{Node: converted, Function: conversion, Args: []*Expr{e}}
}

func (e *Expr) asCondition() *Expr {
	if e.Node.Boolean {
		return e
	}
	return &Expr{Node: e.Node.AsCondition(), Args: []*Expr{e}}
}

// HasOpaque reports whether any part is opaque.
func (e *Expr) HasOpaque() bool {
	return !e.Node.Constant && (e.Opaque || slices.ContainsFunc(e.Args, (*Expr).HasOpaque))
}

// program gives an expression's values in the batch. The vector is lent, and must not be changed.
type program struct {
	shape
	eval func() *Vector
}

// kernel returns a call's program, or nil if it does not know these types.
// Small makers of programs are kept from being inlined, after which Go inlines nothing in their loops.
type kernel func(*compiler, *Expr) *program

var kernels map[string]kernel

func init() {
	kernels = map[string]kernel{}
	for _, chapter := range []map[string]kernel{numberKernels(), logicKernels(), choiceKernels(), timeKernels()} {
		for name, build := range chapter {
			kernels[name] = build
		}
	}
}

// compiler makes the program of one stage.
type compiler struct {
	*Pipeline
	programs map[*Expr]*program
}

func (p *Pipeline) compiler() *compiler { return &compiler{p, map[*Expr]*program{}} }

func (p *Pipeline) compileWhole(e *Expr) func() *Vector { return p.anew(p.compiler().whole(e)) }

func (p *Pipeline) anew(whole *program) func() *Vector {
	return func() *Vector {
		p.evaluation++
		return whole.eval()
	}
}

// whole is for an expression that the general way evaluates for every row of the batch.
func (c *compiler) whole(e *Expr) *program {
	if !e.HasOpaque() {
		return c.compile(e)
	}
	var keys []*program
	for _, leaf := range leavesOf(e) {
		keys = append(keys, c.cell(leaf))
	}
	return c.remembering(e, keys, c.frame)
}

func (c *compiler) compile(e *Expr) *program {
	if c.programs[e] == nil {
		c.programs[e] = c.once(c.build(e))
	}
	return c.programs[e]
}

func (c *compiler) build(e *Expr) *program {
	switch {
	case e.Node.Constant:
		return c.constant(e.Node, shapeOf(e.Node))
	case e.Cell != nil:
		if read := c.columnOf(e.Cell); read != nil && read.Node.Loose != e.Node.Loose {
			return c.remembering(e, []*program{c.cell(e)}, nil)
		}
		return c.cell(e)
	case kernels[e.Function] != nil:
		if p := kernels[e.Function](c, e); p != nil {
			return p
		}
	}
	return c.remembering(e, c.keysOf(e.Args), nil)
}

// once lets several kernels read a program at the cost of one.
func (c *compiler) once(p *program) *program {
	var last *Vector
	evaluation := -1
	return &program{p.shape, func() *Vector {
		if evaluation != c.evaluation {
			last, evaluation = p.eval(), c.evaluation
		}
		return last
	}}
}

func (c *compiler) cell(e *Expr) *program {
	if read := c.columnOf(e.Cell); read != nil {
		return &program{read.shape, func() *Vector { return read.values }}
	}
	return c.repeating(e.Node, shapeOf(e.Node))
}

func (c *compiler) constant(n *scalar.Node, s shape) *program {
	s.ragged = s.ragged && !n.IsNull() && n.Value.Scale != s.Scale
	repeated := c.repeating(n, s)
	var last *Vector
	var part Vector
	return &program{s, func() *Vector {
		if last == nil || last.Len() < c.rows {
			last = repeated.eval()
		}
		part = last.slice(0, c.rows)
		return &part
	}}
}

// repeating is for a node that reads no column of the batch.
func (c *compiler) repeating(n *scalar.Node, s shape) *program {
	one, trial := Vector{shape: s}, newTrial()
	var zeros []int32
	return c.kernel(s, func(out *Vector) {
		trial.evaluate(n, one.reset(1), 0)
		out.gather(&one, resize(&zeros, c.rows))
	})
}

// kernel returns the program that has fill give the rows their values.
func (c *compiler) kernel(s shape, fill func(out *Vector)) *program {
	out := &Vector{shape: s}
	c.kernels++
	return &program{s, func() *Vector {
		fill(out.reset(c.rows))
		return out
	}}
}

// unary returns a program that is NULL where its operand is, or nil if that is nil.
func (c *compiler) unary(s shape, a *program, fill func(out, a *Vector)) *program {
	if a == nil {
		return nil
	}
	return c.kernel(s, func(out *Vector) {
		x := a.eval()
		out.inherit(x, null|doubt)
		fill(out, x)
	})
}

// binary is unary for two operands.
func (c *compiler) binary(s shape, a, b *program, fill func(out, a, b *Vector)) *program {
	if b == nil {
		return nil
	}
	return c.unary(s, a, func(out, x *Vector) {
		y := b.eval()
		out.inherit(y, null|doubt)
		fill(out, x, y)
	})
}

// trial evaluates nodes with no effect on the statement.
type trial struct {
	functions.Frame
	warned bool
}

func newTrial() *trial {
	t := &trial{}
	t.Statement = t
	return t
}

// Warn is how a node tells of a warning.
func (t *trial) Warn(error) { t.warned = true }

// value returns false if the node warns or fails.
func (t *trial) value(n *scalar.Node) (column.Value, bool) {
	t.Err, t.warned = nil, false
	v := n.Eval(&t.Frame)
	return v, t.Err == nil && !t.warned
}

func (t *trial) evaluate(n *scalar.Node, out *Vector, row int) {
	if v, isPlain := t.value(n); isPlain {
		out.set(row, v)
	} else {
		out.mark(row, doubt)
	}
}

// plainConstant returns false unless a node is a constant that is not NULL and gives no warning.
func plainConstant(n *scalar.Node) (column.Value, bool) {
	if !n.Constant || n.IsNull() {
		return column.Value{}, false
	}
	return newTrial().value(n)
}

// leavesOf returns the expressions that read cells, one for each cell.
func leavesOf(e *Expr) (leaves []*Expr) {
	var visit func(*Expr)
	visit = func(e *Expr) {
		if e.Cell != nil && !slices.ContainsFunc(leaves, func(leaf *Expr) bool { return leaf.Cell == e.Cell }) {
			leaves = append(leaves, e)
		}
		for _, arg := range e.Args {
			visit(arg)
		}
	}
	visit(e)
	return leaves
}

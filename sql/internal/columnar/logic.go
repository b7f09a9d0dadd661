package columnar

import (
	"github.com/sequentdb/sequent/sql/internal/builtin/operator"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// A condition's rows hold 1 or 0 unless they are marked.

func logicKernels() map[string]kernel {
	all := map[string]kernel{"between": between, "and": connective, "or": connective, "not": not, "isnull": isNull}
	for name := range operator.Relations {
		all[name] = comparison
	}
	return all
}

func comparison(c *compiler, e *Expr) *program {
	return c.compared(e.Session, e.Args[0], operator.Relations[e.Function], e.Args[1])
}

func between(c *compiler, e *Expr) *program {
	if !isOrdered(e.Args[0].Node) {
		return nil
	}
	forms := scalar.Ranged(e.Session, []*scalar.Node{e.Args[0].Node, e.Args[1].Node, e.Args[2].Node})
	subject := e.Args[0].As(forms[0])
	from := c.compared(e.Session, subject, scalar.Greater|scalar.Equal, e.Args[1].As(forms[1]))
	through := c.compared(e.Session, subject, scalar.Less|scalar.Equal, e.Args[2].As(forms[2]))
	if from == nil || through == nil {
		return nil
	}
	return c.connected([]*program{from, through}, 0)
}

func isOrdered(n *scalar.Node) bool {
	return isExact(n) || n.Type.Kind == column.Float || n.Class.IsTime()
}

// compared takes numbers and times, or one of those and any constant.
func (c *compiler) compared(s *scalar.Session, left *Expr, r scalar.Relation, right *Expr) *program {
	isKnown := func(n *scalar.Node) bool { return isOrdered(n) || n.Constant && !n.IsNull() }
	if !isKnown(left.Node) || !isKnown(right.Node) {
		return nil
	}
	leftForm, rightForm, _ := scalar.Compared(s, left.Node, right.Node)
	left, right = left.As(leftForm), right.As(rightForm)
	switch {
	case leftForm.Class.IsTime() && rightForm.Class.IsTime():
		return c.ordered(c.compile(left), r, c.compile(right))
	case leftForm.Type.Kind == column.Float && rightForm.Type.Kind == column.Float:
		return c.orderedDoubles(c.compile(left), r, c.compile(right))
	}
	a, b := c.exact(left), c.exact(right)
	if a == nil || b == nil {
		return nil
	}
	a, b = c.aligned(a, b)
	return c.ordered(a, r, b)
}

//go:noinline
func (c *compiler) ordered(a *program, r scalar.Relation, b *program) *program {
	return c.binary(integers, a, b, func(out, a, b *Vector) {
		bits, y := out.Bits[:len(a.Bits)], b.Bits[:len(a.Bits)]
		for row, x := range a.Bits {
			bits[row] = int64(r) >> ((bit(x >= y[row]) + bit(x > y[row])) & 3) & 1
		}
	})
}

//go:noinline
func (c *compiler) orderedDoubles(a *program, r scalar.Relation, b *program) *program {
	return c.binary(integers, a, b, func(out, a, b *Vector) {
		bits, others := out.Bits[:len(a.Bits)], b.Bits[:len(a.Bits)]
		for row := range bits {
			x, y := asFloat(a.Bits[row]), asFloat(others[row])
			bits[row] = int64(r) >> ((bit(x >= y) + bit(x > y)) & 3) & 1
		}
	})
}

func (c *compiler) conditions(all []*Expr) []*program {
	programs := make([]*program, len(all))
	for i, e := range all {
		programs[i] = c.compile(e.asCondition())
	}
	return programs
}

func connective(c *compiler, e *Expr) *program {
	return c.connected(c.conditions(e.Args), bit(e.Function == "or"))
}

// connected is AND or OR, which the first operand with the deciding value ends. Doubts after that do not count.
//
//go:noinline
func (c *compiler) connected(operands []*program, deciding int64) *program {
	return c.kernel(integers, func(out *Vector) {
		decided := out.Bits
		clear(decided)
		for _, operand := range operands {
			v := operand.eval()
			if len(v.Marks) == 0 {
				for row, truth := range v.Bits[:len(decided)] {
					decided[row] |= bit(truth == deciding)
				}
				continue
			}
			marks := out.allMarks()
			for row, mark := range v.Marks {
				marks[row] |= mark & uint8(decided[row]-1)
				decided[row] |= bit(v.Bits[row] == deciding) & bit(mark == 0)
			}
		}
		for row := range out.Marks {
			out.Marks[row] &^= null * uint8(decided[row])
		}
		for row := range decided {
			decided[row] ^= 1 - deciding
		}
	})
}

func not(c *compiler, e *Expr) *program {
	return c.unary(integers, c.compile(e.Args[0].asCondition()), func(out, a *Vector) {
		for row, truth := range a.Bits {
			out.Bits[row] = bit(truth == 0)
		}
	})
}

func isNull(c *compiler, e *Expr) *program {
	operand := c.compile(e.Args[0])
	return c.kernel(integers, func(out *Vector) {
		v := operand.eval()
		clear(out.Bits)
		for row, mark := range v.Marks {
			out.Bits[row] = int64(mark & null)
		}
		out.inherit(v, doubt)
	})
}

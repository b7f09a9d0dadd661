package columnar

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// A choice among numbers computes all its branches, and takes each row from one. The doubts of the others do not count.

func choiceKernels() map[string]kernel {
	return map[string]kernel{"if": searchedCase, "case when": searchedCase, "case": simpleCase, "coalesce": coalesce, "ifnull": coalesce}
}

// whensAndValues splits the arguments WHEN, THEN, WHEN, THEN ... ELSE.
func whensAndValues(args []*Expr) (whens, values []*Expr) {
	for ; len(args) > 1; args = args[2:] {
		whens, values = append(whens, args[0]), append(values, args[1])
	}
	return whens, append(values, args[0])
}

func searchedCase(c *compiler, e *Expr) *program {
	whens, values := whensAndValues(e.Args)
	if slices.ContainsFunc(whens, func(when *Expr) bool { return when.Node.Class == sqltype.JSON }) {
		return nil
	}
	return c.choice(e.Node, values, func([]*program) *program { return c.firstTrue(c.conditions(whens)) })
}

// firstTrue gives the place of the first condition that holds, or their number.
//
//go:noinline
func (c *compiler) firstTrue(conditions []*program) *program {
	return c.kernel(integers, func(out *Vector) {
		places := out.Bits
		clear(places)
		for place, condition := range conditions {
			v, place := condition.eval(), int64(place)
			if len(v.Marks) == 0 {
				for row, truth := range v.Bits[:len(places)] {
					places[row] += bit(places[row] == place) & bit(truth == 0)
				}
				continue
			}
			marks := out.allMarks()
			for row, mark := range v.Marks {
				isAsked := bit(places[row] == place)
				marks[row] |= mark & doubt & uint8(-isAsked)
				places[row] += isAsked & (bit(v.Bits[row] == 0) | bit(mark != 0))
			}
		}
	})
}

func simpleCase(c *compiler, e *Expr) *program {
	whens, values := whensAndValues(e.Args[1:])
	return c.choice(e.Node, values, func([]*program) *program {
		candidates := make([]*scalar.Node, len(whens))
		for i, when := range whens {
			candidates[i] = when.Node
		}
		place := scalar.Switch(e.Session, e.Args[0].Node, candidates, placeOfFirstTrue)
		return c.compile(&Expr{Node: place, Args: append([]*Expr{e.Args[0]}, whens...)})
	})
}

func placeOfFirstTrue(conditions []*scalar.Node) *scalar.Node {
	tests := make([]functions.Predicate, len(conditions))
	for i, condition := range conditions {
		tests[i] = condition.Holds()
	}
	return scalar.New(scalar.Bigint, func(f *functions.Frame) column.Value {
		place := 0
		for place < len(tests) && !tests[place](f) {
			place++
		}
		return column.IntValue(int64(place))
	})
}

func coalesce(c *compiler, e *Expr) *program {
	return c.choice(e.Node, e.Args, func(branches []*program) *program {
		return c.kernel(integers, func(out *Vector) {
			clear(out.Bits)
			for place, branch := range branches[:len(branches)-1] {
				for row, mark := range branch.eval().Marks {
					out.Bits[row] += bit(out.Bits[row] == int64(place)) & bit(mark == null)
				}
			}
		})
	})
}

// choice takes a maker of the program that gives the place of each row's branch.
func (c *compiler) choice(n *scalar.Node, values []*Expr, choose func(branches []*program) *program) *program {
	s, branches, scales := c.united(n, values)
	if branches == nil {
		return nil
	}
	chosen := choose(branches)
	vectors, bits := make([]*Vector, len(branches)), make([][]int64, len(branches))
	return c.inRange(c.kernel(s, func(out *Vector) {
		places := chosen.eval()
		out.inherit(places, doubt)
		for row, mark := range places.Marks {
			places.Bits[row] &= bit(mark != 0) - 1
		}
		for i, branch := range branches {
			vectors[i] = branch.eval()
			bits[i] = vectors[i].Bits
		}
		for row, place := range places.Bits {
			out.Bits[row] = bits[place][row]
		}
		for i, v := range vectors {
			takeMarks(out, v, places.Bits, int64(i))
		}
		for row := range out.Scales {
			place := places.Bits[row]
			out.Scales[row] = ownScale(vectors[place], row, scales[place])
		}
	}))
}

func takeMarks(out, branch *Vector, places []int64, place int64) {
	if len(branch.Marks) == 0 {
		return
	}
	marks := out.allMarks()
	for row, mark := range branch.Marks {
		marks[row] |= mark & uint8(-bit(places[row] == place))
	}
}

// united returns the branches of a choice in one shape, and the scales that they had. It returns none unless they are numbers.
func (c *compiler) united(n *scalar.Node, values []*Expr) (s shape, branches []*program, scales []uint8) {
	convert := c.exact
	switch {
	case n.Class == sqltype.Double:
		convert = c.double
	case !isExact(n):
		return s, nil, nil
	}
	for _, value := range values {
		branch := convert(value)
		if branch == nil {
			return s, nil, nil
		}
		branches, scales = append(branches, branch), append(scales, branch.Scale)
	}
	if n.Class == sqltype.Double {
		return doubles, branches, scales
	}
	scale, ragged := slices.Max(scales), false
	for i, branch := range branches {
		ragged = ragged || !values[i].Node.IsNull() && (branch.ragged || branch.Scale != scale)
		branches[i] = c.atScale(branch, scale)
	}
	return exactShape(n, scale, ragged), branches, scales
}

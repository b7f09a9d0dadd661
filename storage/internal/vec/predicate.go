package vec

import (
	"math"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// Predicate is a column.Test prepared for whole vectors.
type Predicate struct {
	column.Test
	// A test of numbers against one operand passes the ranks from low to
	// low+span, or with outside, all others.
	low, span uint64
	outside   bool
	ranks     set[uint64]
	texts     set[string]
}

// NewPredicate prepares a test.
func NewPredicate(test column.Test) Predicate {
	p := Predicate{Test: test}
	for _, operand := range test.Operands {
		if operand.Kind.HasText() {
			p.texts.add(operand.Text)
		} else {
			p.ranks.add(rank(operand.Kind, operand.Bits))
		}
	}
	if len(p.ranks.list) != 1 {
		return p
	}
	switch operand := p.ranks.list[0]; test.Op {
	case column.In, column.NotIn:
		p.low, p.outside = operand, test.Op == column.NotIn
	case column.LessOrEqual, column.Greater:
		p.span, p.outside = operand, test.Op == column.Greater
	default:
		p.low, p.span, p.outside = operand, math.MaxUint64-operand, test.Op == column.Less
	}
	return p
}

// rank maps a number to a word that orders as column.Compare does.
func rank(kind column.Kind, bits int64) uint64 {
	const sign = 1 << 63
	switch kind {
	case column.Uint:
		return uint64(bits)
	case column.Float:
		switch f := math.Float64frombits(uint64(bits)); {
		case math.IsNaN(f):
			return 0
		case f < 0:
			return ^uint64(bits)
		default:
			return uint64(bits) | sign
		}
	default:
		return uint64(bits) ^ sign
	}
}

// Mark sets pass[i] to 1 if row i of v passes, and otherwise to 0.
func (p *Predicate) Mark(v *column.Vector, pass []uint8) {
	wanted := p.Op == column.In
	switch {
	case v.Kind.HasText() && p.Op > column.NotIn:
		for i := range v.Texts {
			pass[i] = bit(p.Holds(v.At(i)))
		}
	case v.Kind.HasText():
		for i, text := range v.Texts {
			pass[i] = bit(p.texts.has(text) == wanted)
		}
	case len(p.ranks.list) == 1:
		kind, low, span, flip := v.Kind, p.low, p.span, bit(p.outside)
		for i, bits := range v.Bits {
			pass[i] = bit(rank(kind, bits)-low <= span) ^ flip
		}
	default:
		for i, bits := range v.Bits {
			pass[i] = bit(p.ranks.has(rank(v.Kind, bits)) == wanted)
		}
	}
	for i, null := range v.Nulls {
		pass[i] &^= bit(null)
	}
}

// MayHold reports whether any value from least to greatest could pass.
func (p *Predicate) MayHold(least, greatest column.Value) bool {
	if p.Op != column.In {
		// Between two different values there may be a third that is not listed.
		return p.Holds(least) || p.Holds(greatest) || p.Op == column.NotIn && column.Compare(least, greatest) != 0
	}
	return slices.ContainsFunc(p.Operands, func(operand column.Value) bool {
		return column.Compare(least, operand) <= 0 && column.Compare(operand, greatest) <= 0
	})
}

// Keep writes to out, which may be rows itself, each rows[i] with pass[i] set.
func Keep(out, rows []int32, pass []uint8) []int32 {
	n := 0
	for i, row := range rows {
		out[n] = row
		n += int(pass[i])
	}
	return out[:n]
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// set searches a few members in turn, and hashes more.
type set[T comparable] struct {
	list  []T
	index map[T]bool
}

func (s *set[T]) add(member T) {
	const worthHashing = 8
	s.list = append(s.list, member)
	switch {
	case s.index != nil:
		s.index[member] = true
	case len(s.list) > worthHashing:
		s.index = map[T]bool{}
		for _, m := range s.list {
			s.index[m] = true
		}
	}
}

func (s *set[T]) has(member T) bool {
	if s.index != nil {
		return s.index[member]
	}
	return slices.Contains(s.list, member)
}

package compile

import (
	"cmp"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// Most conjuncts compare a field with a constant or with another field. These
// closures do that with no further call.

// isPlain reports whether the node's values are ordered by column.Compare, and equal only if identical or floats.
func (n *node) isPlain() bool {
	return !n.loose && n.typ.Collation == "" && n.typ.Kind != column.WideDecimal && n.typ.Kind != column.JSON
}

// asOperand restates a comparison with a constant, so that the constant has the node's own kind and scale.
func asOperand(n *node, r relation, value column.Value) (relation, column.Value, bool) {
	kind := n.typ.Kind
	switch {
	case !n.isPlain() || value.IsNull():
		return r, value, false
	case kind == column.Text, kind == column.Float, kind == column.Time, n.class == sqltype.Timespan:
		return r, value, true
	}
	floor, err := functions.RoundDecimal(value, int(n.typ.Scale), apd.RoundFloor)
	if err != nil || floor.Kind != column.Decimal || kind == column.Uint && floor.Bits < 0 {
		return r, value, false
	}
	if functions.CompareDecimal(floor, value) != 0 {
		switch r &^ equal {
		case less:
			r = less | equal
		case greater:
			r = greater
		default:
			return r, value, false
		}
	}
	floor.Kind = kind
	return r, floor, true
}

// compareWithConstant takes an operand that asOperand returned.
func compareWithConstant(subject *node, r relation, operand column.Value) *node {
	n := tested(testConstant(subject, r, operand), testConstant(subject, r.negated(), operand))
	if subject.field == nil {
		n.eval = unary(booleanType, subject, func(v column.Value) (column.Value, error) {
			return column.BoolValue(r.admits(column.Compare(v, operand))), nil
		}).eval
	}
	n.whenTrue, n.whenFalse = filterOn(subject, r, operand), filterOn(subject, r.negated(), operand)
	return n
}

func testConstant(subject *node, r relation, operand column.Value) functions.Predicate {
	if subject.field == nil {
		eval := subject.eval
		return func(f *functions.Frame) bool {
			v := eval(f)
			return !v.IsNull() && r.admits(column.Compare(v, operand))
		}
	}
	variable, slot := subject.field.Var, subject.field.Slot
	switch text, number := operand.Text, operand.Float(); {
	case operand.Kind == column.Text && (r == equal || r == less|greater):
		wanted := r == equal
		return func(f *functions.Frame) bool {
			v := &f.Vars[variable].Event.Values[slot]
			return (v.Text == text) == wanted && v.Kind != column.Null
		}
	case operand.Kind == column.Text:
		return func(f *functions.Frame) bool {
			v := &f.Vars[variable].Event.Values[slot]
			return v.Kind != column.Null && r.admits(strings.Compare(v.Text, text))
		}
	case operand.Kind == column.Float:
		return func(f *functions.Frame) bool {
			v := &f.Vars[variable].Event.Values[slot]
			return v.Kind != column.Null && r.admits(order(v.Float(), number))
		}
	}
	first, width, empty := bitRange(r, operand)
	if empty {
		return func(*functions.Frame) bool { return false }
	}
	return func(f *functions.Frame) bool {
		v := &f.Vars[variable].Event.Values[slot]
		return uint64(v.Bits)-first <= width && v.Kind != column.Null
	}
}

// bitRange returns the bits that pass a comparison as one range, which may wrap around.
func bitRange(r relation, operand column.Value) (first, width uint64, empty bool) {
	at, lowest := uint64(operand.Bits), uint64(1<<63)
	if operand.Kind == column.Uint {
		lowest = 0
	}
	highest := lowest - 1
	switch r {
	case equal:
		return at, 0, false
	case less | greater:
		return at + 1, math.MaxUint64 - 1, false
	case less:
		return lowest, at - lowest - 1, at == lowest
	case less | equal:
		return lowest, at - lowest, false
	case greater:
		return at + 1, highest - at - 1, at == highest
	default:
		return at, highest - at, false
	}
}

// order is cmp.Compare for numbers that are never NaN, in a form that compiles to no branch.
func order[T cmp.Ordered](a, b T) (result int) {
	if a < b {
		result = -1
	}
	if a > b {
		result = 1
	}
	return result
}

// compareFields returns nil unless both nodes are fields of one plain form.
func compareFields(left *node, r relation, right *node) functions.Predicate {
	if left.field == nil || right.field == nil || !left.isPlain() || !right.isPlain() ||
		left.typ.Kind != right.typ.Kind || left.typ.Scale != right.typ.Scale {
		return nil
	}
	leftVar, leftSlot, rightVar, rightSlot := left.field.Var, left.field.Slot, right.field.Var, right.field.Slot
	switch left.typ.Kind {
	case column.Int, column.Decimal, column.Time:
		return func(f *functions.Frame) bool {
			a, b := &f.Vars[leftVar].Event.Values[leftSlot], &f.Vars[rightVar].Event.Values[rightSlot]
			return r.admits(order(a.Bits, b.Bits)) && a.Kind != column.Null && b.Kind != column.Null
		}
	case column.Float:
		return func(f *functions.Frame) bool {
			a, b := &f.Vars[leftVar].Event.Values[leftSlot], &f.Vars[rightVar].Event.Values[rightSlot]
			return r.admits(order(a.Float(), b.Float())) && a.Kind != column.Null && b.Kind != column.Null
		}
	default:
		return func(f *functions.Frame) bool {
			a, b := &f.Vars[leftVar].Event.Values[leftSlot], &f.Vars[rightVar].Event.Values[rightSlot]
			return a.Kind != column.Null && b.Kind != column.Null && r.admits(column.Compare(*a, *b))
		}
	}
}

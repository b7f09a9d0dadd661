package column

// Op is how a Test compares.
type Op uint8

// The comparisons. NULL passes none of them.
const (
	In Op = iota // equal to one of the operands
	NotIn
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// Test compares one column with constants, as Compare does. The operands have
// the column's kind and scale and are not NULL; an ordering takes one.
type Test struct {
	// Column counts the stream's declared columns from 0.
	Column   int
	Op       Op
	Operands []Value
}

// Holds reports whether a value of the test's column passes.
func (t *Test) Holds(v Value) bool {
	if v.IsNull() {
		return false
	}
	switch t.Op {
	case In, NotIn:
		for i := range t.Operands {
			if Compare(v, t.Operands[i]) == 0 {
				return t.Op == In
			}
		}
		return t.Op == NotIn
	case Less:
		return Compare(v, t.Operands[0]) < 0
	case LessOrEqual:
		return Compare(v, t.Operands[0]) <= 0
	case Greater:
		return Compare(v, t.Operands[0]) > 0
	default:
		return Compare(v, t.Operands[0]) >= 0
	}
}

// Term passes the events that pass all its tests.
type Term []Test

// Filter passes the events that pass any of its terms. A nil Filter passes all.
type Filter []Term

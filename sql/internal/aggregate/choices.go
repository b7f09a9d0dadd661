package aggregate

import (
	"cmp"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// folding returns a function whose state is a value. NULLs are left out, and no values give empty.
func (c *Call) folding(input, result *scalar.Node, empty column.Value, fold func(f *functions.Frame, held, next column.Value) column.Value) *Function {
	add := func(f *functions.Frame, held *column.Value, next column.Value) {
		before := len(held.Text)
		switch {
		case next.IsNull():
		case held.IsNull():
			*held = next.Clone()
		default:
			*held = fold(f, *held, next)
		}
		c.hold(f, len(held.Text)-before)
	}
	return &Function{Inputs: []*scalar.Node{input}, Result: result, NeverNull: !empty.IsNull(), Totals: &merging[column.Value]{
		states[column.Value]{
			add:    func(f *functions.Frame, held *column.Value, inputs []column.Value) { add(f, held, inputs[0]) },
			result: func(_ *functions.Frame, held *column.Value) column.Value { return cmp.Or(*held, empty) },
		},
		func(f *functions.Frame, into, from *column.Value) { add(f, into, *from) },
	}}
}

// choosing returns a function that gives one of its values.
func (c *Call) choosing(n *scalar.Node, prefers func(held, next column.Value) bool) *Function {
	return c.folding(n, n.WithEval(nil), column.Value{}, func(_ *functions.Frame, held, next column.Value) column.Value {
		if prefers(held, next) {
			return next.Clone()
		}
		return held
	})
}

// extreme is MIN or MAX, for which an ENUM or a SET is its text.
func extreme(c *Call) *Function {
	n := c.Args[0]
	if n.Class == sqltype.Enum || n.Class == sqltype.Set {
		n = n.AsText()
	}
	order := n.Order()
	isMax := c.Name == "max"
	f := c.choosing(n, func(held, next column.Value) bool {
		if isMax {
			return order(next, held) > 0
		}
		return order(next, held) < 0
	})
	f.Totals = &extremes{merging: f.Totals.(*merging[column.Value]), isMax: isMax}
	return f
}

func first(c *Call) *Function {
	return c.choosing(c.Args[0], func(_, _ column.Value) bool { return false })
}

func last(c *Call) *Function {
	return c.choosing(c.Args[0], func(_, _ column.Value) bool { return true })
}

// MySQL's numbers for binary strings of unlike lengths, and for ones too long to aggregate.
const (
	codeUnlikeLengths = 3513
	codeTooLongForBit = 3514
	longestBits       = 511
)

// bitwise works on 64 bits, or on all the bytes of binary strings.
func bitwise(c *Call) *Function {
	apply, neutral := func(a, b int64) int64 { return a ^ b }, int64(0)
	switch c.Name {
	case "bit_and":
		apply, neutral = func(a, b int64) int64 { return a & b }, -1
	case "bit_or":
		apply = func(a, b int64) int64 { return a | b }
	}
	if n := c.Args[0]; n.Class == sqltype.Binary && !n.Digits {
		return c.bytewise(n, apply, byte(neutral))
	}
	bits := scalar.Unary(scalar.Unsigned, c.Args[0].AsInteger(), func(v column.Value) (column.Value, error) {
		return column.UintValue(uint64(v.Bits)), nil
	})
	return c.folding(bits, bits.WithEval(nil), column.UintValue(uint64(neutral)), func(_ *functions.Frame, held, next column.Value) column.Value {
		return column.UintValue(uint64(apply(held.Bits, next.Bits)))
	})
}

func (c *Call) bytewise(n *scalar.Node, apply func(a, b int64) int64, neutral byte) *Function {
	if n.Length > longestBits {
		scalar.Refuse(codeTooLongForBit, "a bitwise aggregate takes binary strings of up to %d bytes; use SUBSTRING", longestBits)
	}
	empty := column.TextValue(strings.Repeat(string([]byte{neutral}), n.Length))
	result := scalar.New(scalar.TextType(n.Collation, n.Length), nil)
	return c.folding(n, result, empty, func(f *functions.Frame, held, next column.Value) column.Value {
		if len(held.Text) != len(next.Text) {
			return f.Fail(scalar.Errorf(codeUnlikeLengths, "the binary strings of a bitwise aggregate must be of one length"))
		}
		bytes := []byte(held.Text)
		for i := range bytes {
			bytes[i] = byte(apply(int64(bytes[i]), int64(next.Text[i])))
		}
		return column.TextValue(string(bytes))
	})
}

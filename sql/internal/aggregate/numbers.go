package aggregate

import (
	"math"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// A sum has so many more digits before the point than its values, and an average so many more behind.
const (
	sumDigits     = 22
	averageDigits = 4
)

func count(c *Call) *Function {
	return &Function{Inputs: c.Args, Result: scalar.New(scalar.Bigint, nil), NeverNull: true, Totals: &counts{merging[int64]{
		states[int64]{
			add: func(_ *functions.Frame, rows *int64, inputs []column.Value) {
				if !hasNull(inputs) {
					*rows++
				}
			},
			result: func(_ *functions.Frame, rows *int64) column.Value { return column.IntValue(*rows) },
		},
		func(_ *functions.Frame, into, from *int64) { *into += *from },
	}}}
}

func sum(c *Call) *Function {
	n := c.Args[0].AsNumber()
	if n.Class.IsExact() {
		return exactly(n, sqltype.DecimalType(n.Whole+sumDigits, n.Fraction), func(s *exactSum) (column.Value, error) { return s.sum, nil })
	}
	return roughly(n, func(s *roughSum) float64 { return s.sum })
}

func average(c *Call) *Function {
	n := c.Args[0].AsNumber()
	if !n.Class.IsExact() {
		return roughly(n, func(s *roughSum) float64 { return s.sum / float64(s.count) })
	}
	t := sqltype.DecimalType(n.Whole, min(n.Fraction+averageDigits, functions.MaxDecimalScale))
	return exactly(n, t, func(s *exactSum) (column.Value, error) {
		return functions.DivDecimal(s.sum, column.IntValue(s.count), quotientScale(n.Fraction))
	})
}

// quotientScale counts the digits that MySQL works out of a quotient, which it does nine at a time.
func quotientScale(dividend int) int { return (dividend + averageDigits + 8) / 9 * 9 }

type exactSum struct {
	sum   column.Value
	count int64
}

func (s *exactSum) add(f *functions.Frame, v column.Value, count int64) {
	if v.IsNull() {
		return
	}
	if s.count == 0 {
		s.sum = column.DecimalValue(0, 0)
	}
	sum, err := scalar.DecimalResult(functions.AddDecimal(s.sum, v))
	if err != nil {
		f.Fail(err)
		return
	}
	s.sum = sum
	s.count += count
}

func exactly(n *scalar.Node, t column.Type, result func(*exactSum) (column.Value, error)) *Function {
	return &Function{Inputs: []*scalar.Node{n}, Result: scalar.New(t, nil).Loosened(), Totals: &exactSums{merging[exactSum]{
		states[exactSum]{
			add: func(f *functions.Frame, s *exactSum, inputs []column.Value) { s.add(f, inputs[0], 1) },
			result: func(f *functions.Frame, s *exactSum) column.Value {
				if s.count == 0 {
					return column.Value{}
				}
				v, err := scalar.DecimalResult(result(s))
				if err != nil {
					return f.Fail(err)
				}
				return v
			},
		},
		func(f *functions.Frame, into, from *exactSum) { into.add(f, from.sum, from.count) },
	}}}
}

type roughSum struct {
	sum   float64
	count int64
}

func roughly(n *scalar.Node, result func(*roughSum) float64) *Function {
	return &Function{Inputs: []*scalar.Node{n}, Result: scalar.New(scalar.Double, nil), Totals: &roughSums{merging[roughSum]{
		states[roughSum]{
			add: func(_ *functions.Frame, s *roughSum, inputs []column.Value) {
				if !inputs[0].IsNull() {
					s.sum += inputs[0].Float()
					s.count++
				}
			},
			result: func(f *functions.Frame, s *roughSum) column.Value {
				if s.count == 0 {
					return column.Value{}
				}
				return finite(f, result(s))
			},
		},
		func(_ *functions.Frame, into, from *roughSum) {
			into.sum += from.sum
			into.count += from.count
		},
	}}}
}

func finite(f *functions.Frame, x float64) column.Value {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return f.Fail(scalar.Errorf(scalar.CodeOutOfRange, "DOUBLE value is out of range in an aggregate function"))
	}
	return column.FloatValue(x)
}

// moments follow Welford: squares is the sum of the squared distances from the mean.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(x float64) {
	m.count++
	distance := x - m.mean
	m.mean += distance / m.count
	m.squares += float64(distance * (x - m.mean)) // the conversion forbids a fused operation, which rounds otherwise
}

func (m *moments) merge(other *moments) {
	if m.count == 0 || other.count == 0 {
		m.count, m.mean, m.squares = m.count+other.count, m.mean+other.mean, m.squares+other.squares
		return
	}
	count, distance := m.count+other.count, other.mean-m.mean
	m.squares += other.squares + distance*distance*m.count*other.count/count
	m.mean += distance * other.count / count
	m.count = count
}

// spread is a variance or a standard deviation.
func spread(c *Call) *Function {
	root, lost := strings.HasPrefix(c.Name, "std"), 0.0
	if strings.HasSuffix(c.Name, "_samp") {
		lost = 1
	}
	return &Function{Inputs: []*scalar.Node{c.Args[0].AsDouble()}, Result: scalar.New(scalar.Double, nil), Totals: &merging[moments]{
		states[moments]{
			add: func(_ *functions.Frame, m *moments, inputs []column.Value) {
				if !inputs[0].IsNull() {
					m.add(inputs[0].Float())
				}
			},
			result: func(f *functions.Frame, m *moments) column.Value {
				switch variance := m.squares / (m.count - lost); {
				case m.count <= lost:
					return column.Value{}
				case root:
					return finite(f, math.Sqrt(variance))
				default:
					return finite(f, variance)
				}
			},
		},
		func(_ *functions.Frame, into, from *moments) { into.merge(from) },
	}}
}

package functions

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
)

func aggregateOf(a Aggregate, values ...column.Value) (column.Value, error) {
	var acc Accumulator
	for _, v := range values {
		if _, err := a.Add(&acc, v); err != nil {
			return column.Value{}, err
		}
	}
	return a.Value(&acc)
}

func TestAggregates(t *testing.T) {
	type values = []column.Value
	n, float, text, null := column.IntValue, column.FloatValue, column.TextValue, column.Value{}
	wideValue := func(s string) column.Value { return column.Value{Kind: column.WideDecimal, Text: s} }
	of := func(f AggregateFunc, kind column.Kind, scale uint8) Aggregate {
		return Aggregate{Func: f, Result: column.Type{Kind: kind, Scale: scale}}
	}
	wideSum, mean, floatSum := of(AggregateSum, column.WideDecimal, 0), of(AggregateAvg, column.Decimal, 4), of(AggregateSum, column.Float, 0)
	ignoringCase := func(a, b column.Value) int { return strings.Compare(strings.ToLower(a.Text), strings.ToLower(b.Text)) }
	for name, c := range map[string]struct {
		aggregate Aggregate
		values    values
		want      column.Value
		fails     bool
	}{
		"count skips NULL":         {aggregate: Aggregate{Func: AggregateCount}, values: values{n(1), null, n(1)}, want: n(2)},
		"count of nothing":         {aggregate: Aggregate{Func: AggregateCountDistinct}, values: values{null}, want: n(0)},
		"sum of nothing":           {aggregate: wideSum, values: values{null}, want: null},
		"sum past 64 bits":         {aggregate: wideSum, values: values{n(math.MaxInt64), n(math.MaxInt64)}, want: wideValue("18446744073709551614")},
		"unsigned sum":             {aggregate: wideSum, values: values{column.UintValue(math.MaxUint64), column.UintValue(1)}, want: wideValue("18446744073709551616")},
		"sum that comes back":      {aggregate: of(AggregateSum, column.Decimal, 0), values: values{n(math.MaxInt64), n(5), n(-math.MaxInt64)}, want: column.DecimalValue(5, 0)},
		"sum too big for its type": {aggregate: of(AggregateSum, column.Decimal, 0), values: values{n(math.MaxInt64), n(5)}, fails: true},
		"sum past 65 digits":       {aggregate: wideSum, values: values{wideValue(strings.Repeat("9", 65)), n(1)}, fails: true},
		"mean rounds up":           {aggregate: mean, values: values{n(1), n(1), n(0)}, want: column.DecimalValue(6667, 4)},
		"half rounds away":         {aggregate: mean, values: values{column.DecimalValue(-1, 4), column.DecimalValue(0, 4)}, want: column.DecimalValue(-1, 4)},
		"wide mean":                {aggregate: of(AggregateAvg, column.WideDecimal, 4), values: values{n(math.MaxInt64), n(math.MaxInt64 - 1)}, want: wideValue("9223372036854775806.5000")},
		"doubles add in order":     {aggregate: floatSum, values: values{float(0.1), float(0.2), float(0.3)}, want: float(0.6000000000000001)},
		"doubles overflow":         {aggregate: floatSum, values: values{float(math.MaxFloat64), float(math.MaxFloat64)}, fails: true},
		"max by bytes":             {aggregate: Aggregate{Func: AggregateMax}, values: values{text("a"), null, text("B")}, want: text("a")},
		"min by collation":         {aggregate: Aggregate{Func: AggregateMin, Compare: ignoringCase}, values: values{text("B"), text("a"), text("A")}, want: text("a")},
	} {
		got, err := aggregateOf(c.aggregate, c.values...)
		if c.fails {
			require.ErrorContains(t, err, "out of range", name)
		} else {
			require.NoError(t, err, name)
			require.Equal(t, c.want, got, name)
		}
	}
	require.Equal(t, `[1, null, "x"]`, JSONArray(values{{Kind: column.JSON, Text: "1"}, null, {Kind: column.JSON, Text: `"x"`}}).Text)
}

func TestCopiesOfAnAccumulatorCountDistinctValuesApart(t *testing.T) {
	type branch struct {
		acc  Accumulator
		seen uint64
	}
	r, a := rand.New(rand.NewPCG(1, 1)), Aggregate{Func: AggregateCountDistinct}
	branches := []branch{{}}
	for range 3000 {
		b, value := branches[len(branches)-1-r.IntN(min(len(branches), 60))], r.Int64N(60)
		_, err := a.Add(&b.acc, column.IntValue(value))
		require.NoError(t, err)
		b.seen |= 1 << value
		got, _ := a.Value(&b.acc)
		require.Equal(t, int64(bits.OnesCount64(b.seen)), got.Bits)
		branches = append(branches, b)
	}
}

func TestMovingTotalOfDoublesIsTheExactSumRoundedOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var moving MovingTotal
	var terms []float64
	exact := new(big.Rat)
	for range 3000 {
		term := math.Ldexp(float64(r.IntN(7)-3), r.IntN(5)*53-r.IntN(2))
		terms = append(terms, term)
		require.NoError(t, moving.Add(column.FloatValue(term)))
		exact.Add(exact, new(big.Rat).SetFloat64(term))
		if len(terms) > 4 {
			require.NoError(t, moving.Remove(column.FloatValue(terms[0])))
			exact.Sub(exact, new(big.Rat).SetFloat64(terms[0]))
			terms = terms[1:]
		}
		got, err := moving.Sum(column.Type{Kind: column.Float})
		require.NoError(t, err)
		want, _ := exact.Float64()
		require.Equal(t, want, got.Float(), terms)
	}
}

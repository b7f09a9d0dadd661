package chunk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// shape is a kind of data, and the most bits per row that it may take in a full block.
type shape struct {
	name  string
	bits  float64
	value func(r *rand.Rand, row int64) column.Value
}

func eventTime(row int64) int64 { return 1_700_000_000_000_000 + (row*100+row*row%61)*1000 }

func shapes() []shape {
	integer, float, text := column.IntValue, column.FloatValue, column.TextValue
	odd := []float64{math.NaN(), math.Inf(1), math.Copysign(0, -1), 0, -1.5, math.MaxFloat64, 5e-324}
	all := []shape{
		{"constant", 0, func(*rand.Rand, int64) column.Value { return integer(-7) }},
		{"steps down", 0, func(_ *rand.Rand, row int64) column.Value { return integer(-3 * row) }},
		{"wraps", 0, func(_ *rand.Rand, row int64) column.Value { return integer(math.MaxInt64 - 5 + row) }},
		{"jitter", 4, func(r *rand.Rand, row int64) column.Value { return integer((row*1000 + r.Int64N(8)) * 60) }},
		{"event time", 0, func(_ *rand.Rand, row int64) column.Value { return column.TimeValue(eventTime(row)) }},
		{"event time in ms", 0, func(_ *rand.Rand, row int64) column.Value { return integer(eventTime(row) / 1000) }},
		{"extremes", 1, func(r *rand.Rand, _ int64) column.Value { return integer(math.MaxInt64 + r.Int64N(2)) }},
		{"few wide ids", 4.2, func(r *rand.Rand, _ int64) column.Value { n := r.Uint64N(16); return column.UintValue(n*n*n<<52 + n) }},
		{"prices", 14, func(r *rand.Rand, _ int64) column.Value { return float(float64(r.Int64N(10000)-500) / 100) }},
		{"odd floats", 3.1, func(r *rand.Rand, _ int64) column.Value { return float(odd[r.IntN(len(odd))]) }},
		{"noise", 64, func(r *rand.Rand, _ int64) column.Value { return float(r.NormFloat64()) }},
		{"kinds", 5.1, func(r *rand.Rand, _ int64) column.Value { return text(fmt.Sprint("E", r.IntN(20))) }},
		{"unique text", 64, func(_ *rand.Rand, row int64) column.Value { return text(fmt.Sprintf("%08d", row)) }},
		{"empty text", 0, func(*rand.Rand, int64) column.Value { return text("") }},
	}
	for width := 1; width <= 64; width++ {
		all = append(all, shape{fmt.Sprint(width, " bits"), float64(widthOf(1<<width - 1)),
			func(r *rand.Rand, _ int64) column.Value { return column.UintValue(r.Uint64() >> (64 - width)) }})
	}
	return all
}

func (s shape) encode(t testing.TB, r *rand.Rand, rows int, nulls float64) (v *column.Vector, times *Chunk, data []byte, summary Summary) {
	v = &column.Vector{Kind: s.value(r, 0).Kind}
	var eventTimes []int64
	for row := range int64(rows) {
		if eventTimes = append(eventTimes, eventTime(row)); r.Float64() < nulls {
			v.Append(column.Value{})
		} else {
			v.Append(s.value(r, row))
		}
	}
	var e Encoder
	times, err := Parse(e.Times(eventTimes), rows, nil)
	require.NoError(t, err)
	data, summary = e.Column(v)
	return v, times, data, summary
}

func TestChunksAreSmall(t *testing.T) {
	const rows, header = 8192, 32
	r := rand.New(rand.NewPCG(1, 1))
	for _, s := range shapes() {
		_, _, data, _ := s.encode(t, r, rows, 0)
		require.LessOrEqual(t, float64(len(data)-header)*8/rows, s.bits, s.name)
	}
}

func TestChunksGiveBackTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range shapes() {
		for _, rows := range []int{1, 2, 3, 64, 65, 300} {
			for _, nulls := range []float64{0, 0.3, 1} {
				v, times, data, summary := s.encode(t, r, rows, nulls)
				c, err := Parse(data, rows, times)
				require.NoError(t, err, s.name)
				got := column.Vector{Kind: v.Kind}
				c.Append(&got, vec.Span(0, rows/2))
				c.Append(&got, vec.Span(rows/2, rows))
				require.True(t, slices.Equal(v.Bits, got.Bits) && slices.Equal(v.Texts, got.Texts), s.name)
				require.Equal(t, values(v), values(&got), s.name)

				present := slices.DeleteFunc(values(v), column.Value.IsNull)
				require.Equal(t, len(present) == 0, summary.AllNull, s.name)
				if len(present) > 0 {
					require.Zero(t, column.Compare(slices.MinFunc(present, column.Compare), summary.Least), s.name)
					require.Zero(t, column.Compare(slices.MaxFunc(present, column.Compare), summary.Greatest), s.name)
					checkFilter(t, c, v, column.Test{Op: column.Op(r.IntN(6)), Operands: present[:1]})
				}
			}
		}
	}
}

func values(v *column.Vector) (all []column.Value) {
	for row := range v.Len() {
		all = append(all, v.At(row))
	}
	return all
}

// checkFilter compares both fast ways of testing rows with column.Test.Holds.
func checkFilter(t *testing.T, c *Chunk, v *column.Vector, test column.Test) {
	rows, p := vec.Span(0, v.Len()), vec.NewPredicate(test)
	want := slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return !test.Holds(v.At(int(row))) })
	pass := make([]uint8, 1024)
	p.Mark(v, pass)
	require.Equal(t, want, vec.Keep(make([]int32, len(rows)), rows, pass))
	if domain := (column.Vector{Kind: v.Kind}); c.AppendDomain(&domain, len(pass)) {
		p.Mark(&domain, pass)
		require.Equal(t, want, c.KeepCodes(make([]int32, len(rows)), rows, pass))
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 3))
	var times *Chunk
	for i, s := range shapes()[:20] {
		var data []byte
		_, times, data, _ = s.encode(f, r, 64, float64(i%2)/4)
		f.Add(data, uint16(64))
	}
	f.Fuzz(func(t *testing.T, data []byte, count uint16) {
		rows, times := int(count), times
		if rows != 64 {
			times = nil
		}
		c, err := Parse(data, rows, times)
		if err != nil {
			return
		}
		require.LessOrEqual(t, c.Size(), len(data)+8*rows+256)
		v := column.Vector{Kind: column.Int}
		if c.HasText() {
			v.Kind = column.Text
		}
		c.Append(&v, vec.Span(0, rows))
		require.Equal(t, rows, v.Len())
		if v.Truncate(0); c.AppendDomain(&v, rows) {
			c.KeepCodes(make([]int32, rows), vec.Span(0, rows), slices.Repeat([]uint8{1}, v.Len()))
		}
	})
}

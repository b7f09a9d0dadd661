package functions

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
)

func TestDecimalsAgreeWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	edges := []int64{0, 1, -1, 5, math.MaxInt64, math.MinInt64, math.MinInt64 + 1, 1e18, 1 << 32}
	pick := func() column.Value {
		digits := int64(random.Uint64()) >> random.IntN(64)
		if random.IntN(4) == 0 {
			digits = edges[random.IntN(len(edges))]
		}
		v := column.DecimalValue(digits, uint8(random.IntN(narrowDigits+1)))
		return []column.Value{v, v, column.IntValue(digits), column.UintValue(uint64(digits)), wideValue(ToAPD(v))}[random.IntN(5)]
	}
	fraction := func(v column.Value, err error) *big.Rat {
		require.NoError(t, err)
		r, ok := new(big.Rat).SetString(string(AppendDecimal(nil, v)))
		require.True(t, ok, v)
		return r
	}
	cut := func(r *big.Rat, scale int, divide func(z, x, y *big.Int) *big.Int) *big.Rat {
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		return new(big.Rat).SetFrac(divide(new(big.Int), new(big.Int).Mul(r.Num(), unit), r.Denom()), unit)
	}
	for range 5000 {
		a, b, scale := pick(), pick(), random.IntN(24)
		x, y := fraction(a, nil), fraction(b, nil)
		same := func(what string, want, got *big.Rat) {
			require.Equal(t, want.String(), got.String(), "%s of %v and %v at scale %d", what, a, b, scale)
		}
		require.Equal(t, x.Cmp(y), CompareDecimal(a, b), "%v %v", a, b)
		nearest, _ := x.Float64()
		require.Equal(t, nearest, DecimalToFloat(a))
		same("sum", new(big.Rat).Add(x, y), fraction(AddDecimal(a, b)))
		same("difference", new(big.Rat).Sub(x, y), fraction(SubDecimal(a, b)))
		same("product", new(big.Rat).Mul(x, y), fraction(MulDecimal(a, b)))
		same("floor", cut(x, scale, (*big.Int).Div), fraction(RoundDecimal(a, scale, apd.RoundFloor)))
		rounded, _ := new(big.Rat).SetString(x.FloatString(scale))
		same("rounding", rounded, fraction(RoundDecimal(a, scale, apd.RoundHalfUp)))
		if y.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			same("quotient", cut(quotient, scale, (*big.Int).Quo), fraction(DivDecimal(a, b, scale)))
			whole := cut(quotient, 0, (*big.Int).Quo)
			same("remainder", new(big.Rat).Sub(x, whole.Mul(whole, y)), fraction(ModDecimal(a, b)))
		}
	}
}

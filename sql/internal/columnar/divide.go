package columnar

import (
	"math"
	"math/bits"
)

// divider divides by one number with a multiplication, which is many times faster.
type divider struct{ by, inverse uint64 }

func dividerBy(by uint64) divider { return divider{by, math.MaxUint64 / by} }

// divide takes a number of at most 2^63.
func (d divider) divide(n uint64) (quotient, rest uint64) {
	quotient, _ = bits.Mul64(n, d.inverse)
	rest = n - quotient*d.by
	short := uint64(bit(rest >= d.by))
	return quotient + short, rest - d.by&-short
}

// floor returns the quotient rounded down.
func (d divider) floor(n int64) int64 {
	sign := n >> 63
	quotient, _ := d.divide(uint64(n ^ sign))
	return int64(quotient) ^ sign
}

func magnitude(n int64) uint64 {
	sign := n >> 63
	return uint64(n ^ sign - sign)
}

// signed returns a magnitude with the sign of another number.
func signed(magnitude uint64, like int64) int64 {
	sign := like >> 63
	return int64(magnitude) ^ sign - sign
}

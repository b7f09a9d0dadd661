package functions

import (
	"math"
	"math/bits"
)

// AddInt returns a + b, and whether it fits.
func AddInt(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

// SubInt returns a - b, and whether it fits.
func SubInt(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

// MulInt returns a * b, and whether it fits.
func MulInt(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && (low <= math.MaxInt64 || low == 1<<63 && a^b < 0)
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func withSign(n uint64, negative bool) int64 {
	if negative {
		return -int64(n)
	}
	return int64(n)
}

package jsonrecord

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheShortWayAgreesWithTheDecoder(t *testing.T) {
	const alphabet = "{}[]\":, \t\\01-.ea\x7f\xc3"
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		text := []byte(`{"a":10, "": "x y","b":0}`)
		for range random.IntN(4) {
			at := random.IntN(len(text))
			text = slices.Replace(text, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
		}
		if got, isFlat := flat(nil, text); isFlat {
			want, err := new(Scanner).anyObject(nil, text)
			require.NoError(t, err, "%s", text)
			require.Equal(t, want, got, "%s", text)
			taken++
		}
	}
	require.Greater(t, taken, 10_000)
}

package hindsight

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSpellDuration(t *testing.T) {
	for length, want := range map[time.Duration]string{
		time.Microsecond: "0.000001 s", 90500 * time.Millisecond: "90.5 s", 2 * time.Minute: "2 min",
		1139 * time.Second: "18 min 59 s", 70 * time.Minute: "1 h 10 min", 50*time.Hour + time.Second: "2 d 2 h",
	} {
		require.Equal(t, want, spellDuration(length.Microseconds()))
	}
}

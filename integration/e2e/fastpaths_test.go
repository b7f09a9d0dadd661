package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// randomEvents fills e (t, k, v) in several commits. Times often tie, and values are sometimes NULL.
func randomEvents(c *servertest.Client, random *rand.Rand, keys int) {
	now := 0
	for range 12 {
		insertRows(c, "e", 1+random.IntN(200), func(int) string {
			now += random.IntN(3) / 2
			return fmt.Sprintf("%d, %d, NULLIF(%d, 5)", now, random.IntN(keys), random.IntN(10))
		})
	}
	c.Exec("ADVANCE STREAM e TO '1970-01-02'")
}

// Events that no part counts are skipped, unless EXPIRE AFTER needs them.
func TestSkippingUncountedEventsChangesNoMatch(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM e (t INT, k INT, v INT) TIME t SECONDS KEY k")
	conditions := []string{
		"WHEN AT_LEAST_ONCE(v > 7, 3 SECONDS)",
		"WHERE v != 2 WHEN AT_LEAST_TIMES(v IN (1, 8, NULL) OR v < 0.5, 2, 4 SECONDS)",
		"WHEN AT_LEAST_ONCE(v = 1, 2 SECONDS) AND AT_LEAST_TIMES(v >= 7 AND k + v > 7, 2, 5 SECONDS) OR AT_LEAST_ONCE(v = 0, 1 SECOND)",
	}
	for i, condition := range conditions {
		c.Exec(fmt.Sprintf("CREATE PATTERN p%d AS EVENT e %s RETURN _seq AS n", i, condition))
	}
	randomEvents(c, rand.New(rand.NewPCG(1, 1)), 2)
	for i, condition := range conditions {
		want := c.Lines("EVENT e " + condition + " EXPIRE AFTER 1 WEEK RETURN _seq AS n")
		require.NotEmpty(t, want)
		require.Equal(t, want, c.Lines(fmt.Sprint("BACKTEST p", i)), condition)
		require.Equal(t, want, c.Lines(fmt.Sprint("SELECT match_start, match_time, n FROM p", i)), condition)
	}
}

// Patterns that run together share a loosened filter and an index; a backtest has neither.
func TestManyPatternsOnOneStreamEqualTheirBacktests(t *testing.T) {
	const patterns = 24
	for _, filters := range [][]string{
		{"x.k = # AND y.k = # AND x.v IN (1, 2) AND y.v = 3", "x.k IN (#, 0) AND y.k = # AND x.v = 4 AND y.v IN (4, NULL)"},
		{"x.k = # AND y.k = #", "x.v > 8 AND y.k < # AND y.v = 0", "(x.k = # OR x.v = 9.0) AND y.v IS NULL"},
	} {
		c := servertest.Start(t).Connect()
		c.Exec("CREATE STREAM e (t INT, k INT, v INT) TIME t SECONDS")
		for n := range patterns {
			filter := strings.ReplaceAll(filters[n%len(filters)], "#", fmt.Sprint(n))
			c.Exec(fmt.Sprintf("CREATE PATTERN p%d AS EVENT SEQ(e x, e y) WHERE %s WITHIN 1 MINUTE RETURN x._seq AS a, y._seq AS b", n, filter))
		}
		randomEvents(c, rand.New(rand.NewPCG(2, 2)), patterns)
		var matches int
		for n := range patterns {
			want := c.Lines(fmt.Sprint("BACKTEST p", n))
			require.Equal(t, want, c.Lines(fmt.Sprint("SELECT match_start, match_time, a, b FROM p", n)))
			matches += len(want)
		}
		require.Greater(t, matches, patterns)
	}
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// The planner groups events by equalities and filters them on constants, but cannot see either
// through COALESCE. So each query must give the same rows with its conjuncts wrapped in that.
func TestPlannerShortcutsChangeNoMatch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	client := servertest.Start(t).Connect()
	for stream, keyType := range map[string]string{"a": "INT", "b": "DECIMAL(4,1)", "c": "DOUBLE"} {
		client.Exec(fmt.Sprintf("CREATE STREAM %s (t INT, key_%[1]s %s, v INT) TIME t SECONDS", stream, keyType))
	}
	for _, stream := range []string{"a", "b", "c"} {
		var rows []string
		for range 40 {
			rows = append(rows, fmt.Sprintf("(%d, %s, %s)", random.IntN(60), pick("NULL", "0", "1", "2"), pick("NULL", "0", "1", "2")))
		}
		client.Exec("INSERT INTO " + stream + " VALUES " + strings.Join(rows, ", "))
	}
	matches := 0
	for range 150 {
		third := pick("c", "a")
		components := pick("a x, b y, S z", "a x, !(b y), S z", "!(a x), b y, S z", "a x, b y, !(S z)", "a x, b y, S+ z[]")
		links := []string{"x.key_a = y.key_b", "z.key_S = y.key_b", "x.key_a = z.key_S"}
		random.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
		conjuncts := append(links[:2], pick("x", "y", "z")+pick(".v > 0", ".v IN (0, 2)", ".v != 1", ".v IS NULL"),
			pick("x", "y", "z")+pick(".v < 1.5", ".v BETWEEN 0 AND 2", "._seq > 0"))
		query := strings.ReplaceAll("EVENT SEQ("+components+") WHERE @ WITHIN 6 SECONDS", "S z", third+" z")
		query = strings.ReplaceAll(query, "S+", third+"+") + " STRATEGY " + pick("skip_till_any_match", "skip_till_next_match")
		with := func(where string) []string {
			return client.Lines(strings.Replace(query, "@", strings.ReplaceAll(where, "key_S", "key_"+third), 1))
		}
		general := with("COALESCE(" + strings.Join(conjuncts, ") AND COALESCE(") + ")")
		require.Equal(t, general, with(strings.Join(conjuncts, " AND ")), "%s with %q", query, conjuncts)
		matches += len(general)
	}
	require.Greater(t, matches, 200)
}

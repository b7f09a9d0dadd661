package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestLookupsByKeyEqualScans(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 6))
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM e (t INT, id BIGINT, name VARCHAR(8), price DECIMAL(6,2), PRIMARY KEY (id), UNIQUE (name, price)) TIME t SECONDS")
	for part := range 4 {
		insertRows(c, "e", 2000, func(i int) string {
			return fmt.Sprintf("%d, %d, NULLIF('n%d', 'n3'), %d.5", r.IntN(500), 2*(4*i+part)-40, 4*(i%5)+part, i/5)
		})
	}
	c.Exec("DELETE FROM e WHERE t BETWEEN 100 AND 200")
	c.Exec("INSERT IGNORE INTO e SELECT 600, id + 1, NULL, NULL FROM e WHERE id < 0")
	var found int
	for range 300 {
		id := func() string { return fmt.Sprintf(pick(r, "%d", "%d", "%d.0", "%d.5", "'%d'", "%de0"), r.IntN(120)-45) }
		filter := pick(r, "id = "+id(), fmt.Sprintf("id IN (%s, %s, %s, NULL)", id(), id(), id()),
			fmt.Sprintf("name IN ('n%d', 'N1', 'n2') AND price = %d.50", r.IntN(20), r.IntN(400))) + pick(r, "", " AND t > 250", " AND _seq < 4000")
		order := pick(r, "", " ORDER BY t DESC, _seq DESC LIMIT 2")
		want := c.Lines("SELECT *, _seq FROM e WHERE COALESCE(" + filter + ")" + order)
		require.Equal(t, want, c.Lines("SELECT *, _seq FROM e WHERE "+filter+order), filter+order)
		found += len(want)
	}
	require.Greater(t, found, 100)
}

func TestRollingFunctionsOfARangeEqualThoseOfAllHistory(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 7))
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM e (t INT, k INT, v INT) TIME t SECONDS KEY (k)")
	randomEvents(c, r, 6)
	for _, value := range []string{
		"COUNT_DURING(v > 4, 9 SECONDS)", "SUM_DURING(COUNT_DURING(v > 4, 7 SECONDS), 8 SECONDS)", "MIN_DURING(v, 3 SECONDS), VALUES_DURING(v, 20 SECONDS)",
		"AT_LEAST_TIMES(v > 6, 2, 5 SECONDS)", "NEVER(v > 6, 2 SECONDS)", "ALWAYS(v > 1, 2 SECONDS)", "PERCENT_OF_TIME(v > 4, 2 SECONDS)", "PREVIOUS(v)",
		"MAX_DURING(PREVIOUS(v), 1 SECOND)",
	} {
		for range 8 {
			filter := fmt.Sprintf("t BETWEEN %d AND %[1]d + 4", r.IntN(300))
			want := c.Lines("SELECT _seq, " + value + " FROM e WHERE COALESCE(" + filter + ")")
			require.Equal(t, want, c.Lines("SELECT _seq, "+value+" FROM e WHERE "+filter), "%s where %s", value, filter)
		}
	}
}

func TestStepsTiedByDifferentColumnsEqualUngroupedOnes(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM e (t INT, k INT, v BIGINT) TIME t SECONDS")
	// Each # is an equality, which one form hides from the planner.
	queries := []string{
		"SEQ(e a, e b) WHERE #a.k = b.v# WITHIN 3 SECONDS RETURN a._seq, b._seq AS last",
		"SEQ(e a, e b) WHERE #a.k = b.v# AND #a.v = b.k# WITHIN 9 SECONDS STRATEGY skip_till_next_match RETURN a._seq, b._seq AS last",
		"SEQ(e a, e b) WHERE #a.k = b.v# WITHIN 9 SECONDS STRATEGY strict_contiguity RETURN a._seq, b._seq AS last",
		"SEQ(e a, !(e n), e b) WHERE #a.k = b.v# AND #n.v = a.k# WITHIN 4 SECONDS RETURN a._seq, b._seq AS last",
		"SEQ(e a, !(e n), e b) WHERE #a.k = b.v# AND n.v = 1 WITHIN 4 SECONDS RETURN a._seq, b._seq AS last",
		"SEQ(e a, !(e n)) WHERE #n.v = a.k# WITHIN 3 SECONDS RETURN a._seq",
		"SEQ(e a, e b, e c) WHERE #a.k = b.v# AND #b.k = c.v# WITHIN 2 SECONDS RETURN a._seq, b._seq AS middle, c._seq AS last",
		"SEQ(e a, e+ b[], e c) WHERE #b[i].v = a.k# AND #c.k = a.k# WITHIN 9 SECONDS STRATEGY skip_till_next_match RETURN a._seq, b.LEN, c._seq AS last",
		"SEQ(e a, e b) WHERE #a.k = b.v# WITHIN 5 SECONDS AFTER MATCH SKIP PAST LAST EVENT RETURN a._seq, b._seq AS last",
		"SEQ(e a, e b) WHERE #a.k = b.v# WITHIN 5 SECONDS SUPPRESS FOR 3 SECONDS RETURN a._seq, b._seq AS last",
	}
	for i, query := range queries {
		c.Exec(fmt.Sprintf("CREATE PATTERN p%d AS EVENT %s", i, strings.ReplaceAll(query, "#", "")))
	}
	randomEvents(c, rand.New(rand.NewPCG(1, 8)), 10)
	for i, query := range queries {
		want := c.Query("EVENT " + strings.NewReplacer(" #", " COALESCE(", "# ", ") ").Replace(query))
		require.NotEmpty(t, want.Rows, query)
		assert.Equal(t, want, c.Query("EVENT "+strings.ReplaceAll(query, "#", "")), query)
		assert.Equal(t, want, c.Query(fmt.Sprint("SELECT * FROM p", i)).Only(want.Columns...), query)
	}
}

// Loads this large pass over the stored keys with a Bloom filter, which must learn of those that others commit meanwhile.
func TestRacingLoadsStoreEachKeyOnce(t *testing.T) {
	t.Parallel()
	const loaders, rounds, rows, keys = 3, 4, 5000, 40000
	server := servertest.Start(t)
	c := server.Connect()
	c.Exec("CREATE STREAM e (t INT, id BIGINT PRIMARY KEY) TIME t SECONDS")
	offered := map[int]bool{}
	var running sync.WaitGroup
	for seed := range uint64(loaders) {
		r, own := rand.New(rand.NewPCG(seed, 10)), server.Connect()
		statements := make([]string, rounds)
		for i := range statements {
			var values []string
			// In order of keys, so that no two loads wait for each other.
			for key := r.IntN(8); key < keys; key += 1 + r.IntN(2*keys/rows) {
				values, offered[key] = append(values, fmt.Sprintf("(1, %d)", key*1_000_003)), true
			}
			statements[i] = "INSERT IGNORE INTO e VALUES " + strings.Join(values, ", ")
		}
		running.Go(func() {
			for _, statement := range statements {
				for _, step := range []string{"BEGIN", "SAVEPOINT s", statement, "ROLLBACK TO s", statement, "COMMIT"} {
					_, err := own.Try(t.Context(), step)
					assert.NoError(t, err)
				}
			}
		})
	}
	running.Wait()
	require.Equal(t, []string{fmt.Sprint(len(offered), " | ", len(offered))}, c.Lines("SELECT COUNT(*), COUNT(DISTINCT id) FROM e"))
}

package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// slicedQueries have windows short enough for history to be cut into slices. Times tie at each cut.
var slicedQueries = []string{
	"EVENT SEQ(e a, !(e b), e c) WHERE [k] AND a.v < 3 AND b.v = 50 AND c.v > 96 WITHIN 3 SECONDS RETURN a.n, c.n AS m, c.note",
	"EVENT SEQ(e a, !(e b)) WHERE [k] AND a.v < 3 AND b.v > 90 WITHIN 4 SECONDS RETURN a.n",
	"EVENT SEQ(!(e a), e b) WHERE [k] AND a.v > 90 AND b.v < 2 WITHIN 4 SECONDS RETURN b.n",
	"EVENT SEQ(e a, e+ b[], e c) WHERE [k] AND a.v < 2 AND b[i].v > 20 AND c.v < 20 WITHIN 5 SECONDS STRATEGY skip_till_next_match RETURN a.n, b.LEN, SUM(b[].v) AS total",
	"EVENT SEQ(e a, e b) WHERE [k] AND a.v < 9 AND b.v > 90 WITHIN 5 SECONDS AFTER MATCH SKIP PAST LAST EVENT RETURN a.n, b.n AS m",
	"EVENT SEQ(e a, e b) WHERE [k] AND a.v < 9 AND b.v > 90 WITHIN 5 SECONDS SUPPRESS FOR 7 SECONDS RETURN a.n, b.n AS m",
	"EVENT SEQ(e a, e b) WHERE a.k = b.v AND a.v < 2 AND b.k = 7 WITHIN 2 SECONDS RETURN a.n, b.n AS m",
	"EVENT e WHERE v = 3 AND COUNT_DURING(v > 80, 6 SECONDS) > 1 RETURN n, SUM_DURING(v, 9 SECONDS) AS total",
	"EVENT e WHERE v = 3 RETURN n, PREVIOUS(n) AS earlier",
	"EVENT e WHEN v > 95 AT LEAST ONCE DURING LAST 3 SECONDS",
	"EVENT e WHEN v > 85 AT LEAST 3 TIMES DURING LAST 4 SECONDS WITH RESOLVED",
	"EVENT e WHEN v > 85 AT LEAST 3 TIMES DURING LAST 4 SECONDS AND NOT v < 5 AT LEAST ONCE DURING LAST 2 SECONDS RETURN k, n",
	"EVENT e WHEN v > 10 DURING LAST 3 SECONDS",
	"EVENT e WINDOW HOP 20 SECONDS EVERY 10 SECONDS RETURN k, SUM(v) AS total",
	"SELECT * FROM (EVENT e WHERE v < 50 RETURN n) AS m WHERE match_time BETWEEN '1970-01-01 00:05:00' AND '1970-01-01 01:05:00' AND n % 97 = 0",
	"SELECT * FROM (EVENT e WHERE v < 50 RETURN n) AS m LIMIT 3 OFFSET 100000",
	"EVENT e WHERE v = 3 RETURN n, 9223372036854775807 - 250000 + n AS overflows",
}

func TestBacktestsOnManyCoresEqualThoseOnOne(t *testing.T) {
	data := t.TempDir()
	var answers [2][]string
	for i, cores := range []string{"1", "4"} {
		t.Setenv("GOMAXPROCS", cores)
		server := servertest.Spawn(t, data)
		c := server.Connect()
		if i == 0 {
			c.Script(`CREATE STREAM e (t INT, n INT, k INT, v INT, note TEXT) TIME t SECONDS KEY (k);
				INSERT INTO e WITH RECURSIVE part (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM part WHERE i < 549)
				SELECT n DIV 70, n, CRC32(n) % 40, NULLIF(CRC32(n * 7) DIV 64 % 100, 60), HEX(n) FROM (SELECT a.i * 550 + b.i AS n FROM part a, part b) AS numbers;`)
		}
		for _, query := range slicedQueries {
			result, err := c.Try(t.Context(), query)
			require.Equal(t, strings.Contains(query, "overflows"), err != nil, "%s: %v", query, err)
			require.True(t, len(result.Rows) > 2 || err != nil, query)
			answers[i] = append(answers[i], fmt.Sprintf("%s: %d rows, %x, %v", query, len(result.Rows), sha256.Sum256([]byte(strings.Join(result.Lines(), "\n"))), err))
		}
		require.NoError(t, server.Stop(syscall.SIGTERM))
	}
	require.Equal(t, answers[0], answers[1])
}

package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// insertRows inserts the rows that row describes for 0 to n-1, in one statement.
func insertRows(c *servertest.Client, stream string, n int, row func(i int) string) {
	values := make([]string, n)
	for i := range values {
		values[i] = "(" + row(i) + ")"
	}
	c.Exec("INSERT INTO " + stream + " VALUES " + strings.Join(values, ","))
}

// settled returns columns of a pattern's line in SHOW PATTERNS, once it has caught up or stopped.
func settled(t *testing.T, c *servertest.Client, pattern string, columns ...string) string {
	for {
		require.NoError(t, t.Context().Err())
		status := c.Query("SHOW PATTERNS LIKE '" + pattern + "'")
		if line := status.Only("state", "lag_events").Lines()[0]; line == "running | 0" || strings.HasPrefix(line, "failed") {
			return status.Only(columns...).Lines()[0]
		}
	}
}

func TestExplodingPatternFailsAlone(t *testing.T) {
	server := servertest.Start(t, func(c *instance.Config) { c.Engine.PatternMemory, c.Engine.BacktestMemory = 1<<20, 1<<20 })
	c := server.Connect()
	const hoard = "EVENT SEQ(e x, e y) WHERE y.v < 0 WITHIN 1 DAY RETURN x.v"
	c.Script(`
		CREATE STREAM e (t INT, v INT) TIME t SECONDS;
		CREATE PATTERN subsets AS EVENT SEQ(e+ x[], e y) WHERE y.v = 40 WITHIN 1 DAY STRATEGY skip_till_any_match RETURN x.LEN AS n;
		CREATE PATTERN hoard AS ` + hoard + `;
		CREATE PATTERN endless AS SELECT * FROM e MATCH_RECOGNIZE (MEASURES SUM(v) AS total PATTERN (a+));
		CREATE PATTERN modest AS EVENT e WHERE v % 1000 = 0;`)
	const events = 30_000
	insertRows(c, "e", events, func(i int) string { return fmt.Sprint(i, ",", i) })

	for _, pattern := range []string{"subsets", "hoard", "endless"} {
		require.Regexp(t, `^failed \| .*memory budget`, settled(t, c, pattern, "state", "error"))
	}
	require.Contains(t, c.Error(hoard).Message, "memory budget")
	c.Exec("INSERT INTO e VALUES (50000, -1000)")
	require.Equal(t, "running | 31", settled(t, c, "modest", "state", "matches"))

	// With more memory it goes on, and has dropped no attempt.
	server.Config.Engine.PatternMemory = 1 << 30
	server.Restart()
	c = server.Connect()
	require.Equal(t, "failed", settled(t, c, "hoard", "state"))
	c.Exec("ALTER PATTERN hoard RESUME")
	require.Equal(t, fmt.Sprint("running | ", events), settled(t, c, "hoard", "state", "matches"))
}

func TestOneOffKeysLeaveNoState(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Script(`
		CREATE STREAM e (t INT, k VARCHAR(16)) TIME t SECONDS KEY k;
		CREATE PATTERN stacks AS EVENT SEQ(e x, e y) WHERE [k] WITHIN 1 HOUR;
		CREATE PATTERN attempts AS EVENT SEQ(e{2,} x[]) WHERE [k] WITHIN 1 HOUR STRATEGY skip_till_next_match SUPPRESS FOR 1 HOUR;
		CREATE PATTERN searches AS SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY k PATTERN (a b+) WITHIN 1 HOUR);
		CREATE PATTERN keyed AS EVENT e WHEN AT_LEAST_TIMES(TRUE, 2, 1 HOUR) EXPIRE AFTER 1 HOUR;`)
	const keys = 50_000
	insertRows(c, "e", keys, func(i int) string { return fmt.Sprintf("%d, 'key%d'", i/100, i) })
	patterns := []string{"stacks", "attempts", "searches", "keyed"}
	for _, pattern := range patterns {
		require.Equal(t, fmt.Sprint(keys), settled(t, c, pattern, "open_attempts"), pattern)
	}
	c.Exec("ADVANCE STREAM e TO '1970-01-01 03:00:00'")
	for _, pattern := range patterns {
		require.Regexp(t, `^0 \| \d{1,4}$`, settled(t, c, pattern, "open_attempts", "state_bytes"), pattern)
	}
}

func TestRetentionGivesDiskSpaceBack(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`
		CREATE STREAM e (t INT, noise TEXT) TIME t SECONDS RETENTION 1 DAY;
		CREATE PATTERN p RETENTION 1 DAY AS EVENT e;`)
	random := rand.NewChaCha8([32]byte{})
	noise := make([]byte, 500)
	insertRows(c, "e", 20_000, func(i int) string {
		_, _ = random.Read(noise)
		return fmt.Sprintf("%d, '%x'", i, noise)
	})
	require.Equal(t, "20000", settled(t, c, "p", "matches"))
	server.Restart()
	c = server.Connect()
	full := tableBytes(server.Config.Data)
	require.Greater(t, full, int64(10<<20))

	c.Exec("INSERT INTO e VALUES (200000, 'newest')")
	require.Eventually(t, func() bool { return tableBytes(server.Config.Data) < full/10 }, 2*time.Minute, 100*time.Millisecond)
	require.Equal(t, "newest", c.Value("SELECT noise FROM e"))
	require.Equal(t, "20001", c.Value("SELECT match_id FROM p"))
}

func tableBytes(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && filepath.Ext(path) == ".sst" { // one may have just been removed
			size += info.Size()
		}
		return nil
	})
	return size
}

func TestLongArithmeticIsRefused(t *testing.T) {
	c := servertest.Start(t).Connect()
	require.Equal(t, "201", c.Value("SELECT 1"+strings.Repeat(" +                         1", 200)))
	require.Equal(t, "0", c.Value("SELECT 1 = 0"+strings.Repeat(" OR 1 = -1", 2500)))
	for _, sum := range []string{"1" + strings.Repeat("+1", 2001), strings.Repeat("(", 150) + "1" + strings.Repeat(strings.Repeat("*1", 20)+")", 150)} {
		require.Contains(t, c.Error("SELECT "+sum).Message, "2000 arithmetic operators")
	}
}

func TestStalledSubscriberHoldsUpNoOneAndMissesNothing(t *testing.T) {
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`
		CREATE STREAM e (n INT, padding TEXT);
		CREATE PATTERN p AS EVENT e;`)
	stalled, err := server.Connect().QueryContext(t.Context(), "SUBSCRIBE p AFTER 0")
	require.NoError(t, err)
	// More than the sockets' buffers take.
	const batches, rows = 8, 100
	padding := strings.Repeat("x", 20_000)
	for batch := range batches {
		insertRows(c, "e", rows, func(i int) string { return fmt.Sprintf("%d, '%s'", batch*rows+i, padding) })
		require.Equal(t, fmt.Sprint((batch+1)*rows), settled(t, c, "p", "matches"))
	}
	for n := range batches * rows {
		require.True(t, stalled.Next())
		row, err := servertest.ScanRow(stalled)
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(n), row[3])
	}
	c.Exec("DROP PATTERN p")
	require.False(t, stalled.Next())
	require.ErrorContains(t, stalled.Err(), "does not exist")
}

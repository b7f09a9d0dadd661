package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// endless takes days over an event with v = 0, once the stream has had its thousand others.
const endless = "EVENT SEQ(e a, e b, e c, e d, e f, e z) WHERE a.v + b.v + c.v + d.v + f.v < z.v AND z.v = 0 WITHIN 1 DAY RETURN z.v"

const numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) "

// stall leaves some patterns in the middle of an event, and the pattern quick beside them.
func stall(t *testing.T, c *servertest.Client, patterns int) {
	c.Exec("CREATE STREAM e (v INT)")
	for i := range patterns {
		c.Exec(fmt.Sprintf("CREATE PATTERN slow%d AS %s", i, endless))
	}
	c.Exec("CREATE PATTERN quick AS EVENT e WHERE v <= 0 RETURN v")
	c.Exec("INSERT INTO e " + numbers + "SELECT i FROM n")
	c.Exec("SHOW PATTERNS")
	c.Exec("INSERT INTO e VALUES (0)")
}

// promptly runs a statement that would wait for ever if it waited for a stalled pattern.
func promptly(t *testing.T, c *servertest.Client, statement string) servertest.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	result, err := c.Try(ctx, statement)
	require.NoError(t, err, statement)
	return result
}

func inBackground(t *testing.T, c *servertest.Client, statement string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := c.Try(t.Context(), statement)
		done <- err
	}()
	return done
}

func TestASlowPatternHoldsUpNoOtherAndCanBeStopped(t *testing.T) {
	server := servertest.Start(t)
	c := server.Connect()
	stall(t, c, 2)
	alerts := subscribe(t, server.Connect(), "SUBSCRIBE quick AFTER 0")
	require.Equal(t, "1:0", alerts.next())
	c.Exec("INSERT INTO e VALUES (-1)")
	require.Equal(t, "2:-1", alerts.next())

	promptly(t, c, "DROP PATTERN slow1")
	deleted := inBackground(t, server.Connect(), "DELETE FROM e WHERE v > 2")
	awaitProcess(t, c, "DELETE%", true)
	promptly(t, c, "CREATE PATTERN other AS EVENT e WHERE v = -1 RETURN v")
	promptly(t, c, "ALTER PATTERN slow0 PAUSE")
	require.NoError(t, <-deleted)

	spent := map[string]float64{}
	for _, row := range c.Query("SHOW PATTERNS").Only("name", "cpu_seconds").Rows {
		spent[row[0]], _ = strconv.ParseFloat(row[1], 64)
	}
	require.Greater(t, spent["slow0"], spent["quick"])
}

// A run that is given up goes back to its checkpoint. Erasing what made its earlier rows must not make it skip later ones.
func TestAPatternStoppedInAnEventLosesNoMatch(t *testing.T) {
	server := servertest.Start(t, func(c *instance.Config) { c.Engine.CheckpointInterval = time.Hour })
	c := server.Connect()
	c.Script(`CREATE STREAM e (v INT);
		CREATE PATTERN p AS EVENT SEQ(e a, e b, e c, e d, e f, e z) WHERE a.v + b.v + c.v + d.v + f.v < z.v AND z.v = 0 WITHIN 1 DAY RETURN f.v;
		INSERT INTO e VALUES (-1), (-1), (-1), (-1), (-7), (0);`)
	require.Equal(t, []string{"1 | -7"}, c.Lines("SELECT match_id, v FROM p"))
	c.Exec("INSERT INTO e " + numbers + "SELECT i + 100 FROM n")
	c.Exec("INSERT INTO e VALUES (0)")
	promptly(t, c, "ALTER PATTERN p PAUSE")
	promptly(t, c, "TRUNCATE e")
	server.Restart()
	c = server.Connect()
	c.Exec("ALTER PATTERN p RESUME")
	c.Exec("INSERT INTO e VALUES (-2), (-2), (-2), (-2), (-8), (0)")
	require.Equal(t, []string{"1 | -7", "2 | -8"}, c.Lines("SELECT match_id, v FROM p"))
}

func TestTruncateAndDropDatabaseDoNotDeadlockOverSlowPatterns(t *testing.T) {
	server := servertest.Start(t)
	c := server.Connect()
	c.Script("CREATE DATABASE doomed;\nUSE doomed;")
	stall(t, c, 12)
	truncated := inBackground(t, server.Connect(), "TRUNCATE doomed.e")
	awaitProcess(t, c, "TRUNCATE%", true)
	promptly(t, c, "DROP DATABASE doomed")
	require.ErrorContains(t, <-truncated, "stream `e`")
}

func TestSIGTERMEndsASlowPattern(t *testing.T) {
	server := servertest.Spawn(t, t.TempDir())
	stall(t, server.Connect(), 1)
	require.NoError(t, server.Stop(syscall.SIGTERM))
}

// longStatements would each take minutes or more.
func longStatements() []string {
	const big = "REPEAT('a', 30000000)"
	return []string{
		"SELECT COUNT(*) FROM e a, e b, e c, e d WHERE a.v + b.v + c.v < d.v",
		"SELECT JSON_LENGTH(JSON_ARRAYAGG(a.v) OVER (ORDER BY a.v, b.v ROWS 50000 PRECEDING)) AS n FROM e a, e b WHERE b.v < 200 ORDER BY n",
		"WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r, e a, e b, e c WHERE a.v + b.v + c.v = i + 2) SELECT MAX(i) FROM r",
		"SELECT " + big + " REGEXP '(a|aa){5}[bc]' FROM e",
		"SELECT " + big + " REGEXP '(a*)*\\\\1b' FROM e",
		"SELECT " + big + " LIKE '%a_aaaaaab' FROM e",
		"SELECT SUM(FIND_IN_SET(CONCAT('é', v) COLLATE utf8mb4_0900_ai_ci, REPEAT('a,', 30000000))) FROM e",
		"SELECT 0" + strings.Repeat(" + CRC32(SHA2(s, 512))", 1000) + " FROM (SELECT " + big + " AS s FROM e LIMIT 1) d",
		"SELECT COUNT(*) FROM (" + endless + ") m",
		"SELECT COUNT(*) FROM (EVENT e WHERE " + big + " LIKE CONCAT('%a_aaaaaab', v)) m",
		"EXPLAIN ANALYZE SELECT COUNT(*) FROM e a, e b, e c, e d WHERE a.v + b.v + c.v < d.v",
		"EXPLAIN ANALYZE " + endless,
		"BACKTEST " + endless,
		"SELECT COUNT(*) FROM e MATCH_RECOGNIZE (PATTERN ((a | b)* c) DEFINE c AS JSON_LENGTH(JSON_ARRAYAGG(a.v)) < 0)",
		"SELECT GET_LOCK('taken', -1)",
		"SELECT SLEEP(600) + v FROM e",
	}
}

func TestEveryStatementStopsWhenTold(t *testing.T) {
	server := servertest.Start(t)
	root, c := server.Connect(), server.Connect()
	stall(t, root, 0)
	root.Exec("DO GET_LOCK('taken', 0)")
	id := c.Value("SELECT CONNECTION_ID()")
	kill := func(statement string) {
		done := inBackground(t, c, statement)
		require.Eventually(t, func() bool {
			return root.Value("SELECT command FROM information_schema.processlist WHERE id = "+id) == "Query"
		}, patience, time.Millisecond)
		time.Sleep(20 * time.Millisecond) // to be past planning, most times
		root.Exec("KILL QUERY " + id)
		require.ErrorContains(t, <-done, "1317", "%.100s", statement)
	}
	for _, statement := range longStatements() {
		c.Exec("SET max_execution_time = 50")
		require.EqualValues(t, 3024, c.Error(statement).Number, "%.100s", statement)
		c.Exec("SET max_execution_time = 0")
		kill(statement)
	}
	root.Script("CREATE TABLE copied (v INT PRIMARY KEY);\nINSERT INTO copied SELECT v FROM e;")
	kill("UPDATE copied a, copied b, copied c, copied d SET a.v = 0 WHERE a.v + b.v + c.v + d.v < 0")
}

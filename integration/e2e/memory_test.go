package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/memory"
)

// cramped starts a server with 16 MiB for its statements and patterns, and a stream of a thousand events.
func cramped(t *testing.T) (*servertest.Server, *servertest.Client, *memory.Account) {
	t.Parallel()
	account := memory.NewAccount(memory.LimitFor(16 << 20))
	server := servertest.Start(t, func(c *instance.Config) { c.Engine.Memory = account })
	c := server.Connect()
	c.Exec("CREATE STREAM e (v INT)")
	c.Exec("INSERT INTO e " + numbers + "SELECT i FROM n")
	return server, c, account
}

func awaitNoneHeld(t *testing.T, account *memory.Account, kind memory.Kind, after string) {
	t.Helper()
	require.Eventually(t, func() bool { return account.Held(kind) < 1<<20 }, patience, time.Millisecond, after)
}

func TestWhatDoesNotFitFailsAndGivesItsMemoryBack(t *testing.T) {
	_, c, account := cramped(t)
	const pairs = "(SELECT a.v * 1000 + b.v AS x FROM e a, e b) d"
	c.Script("CREATE TABLE t (x INT PRIMARY KEY);\nCREATE STREAM keyed (x INT PRIMARY KEY);\nCREATE TABLE wide (id INT AUTO_INCREMENT PRIMARY KEY, x INT, s TEXT);")
	for range 10 {
		c.Exec("INSERT INTO wide (x, s) SELECT v, SPACE(2000) FROM e")
	}
	for _, statement := range []string{
		"SELECT x FROM " + pairs + " ORDER BY -x",
		"SELECT x, COUNT(*) FROM " + pairs + " GROUP BY x",
		"SELECT COUNT(DISTINCT x) FROM " + pairs,
		"SELECT COUNT(*) FROM (SELECT DISTINCT x FROM " + pairs + ") u",
		"SELECT MAX(x) OVER () FROM " + pairs,
		"SELECT JSON_ARRAYAGG(x) FROM " + pairs,
		"SELECT * FROM " + pairs + " MATCH_RECOGNIZE (MEASURES LAST(x) AS x PATTERN (a+))",
		"SELECT COUNT(*) FROM e WHERE -v IN (SELECT x FROM " + pairs + ")",
		"WITH w AS (SELECT x FROM " + pairs + ") SELECT COUNT(*) FROM w a JOIN w b USING (x)",
		"WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT v FROM r, e) SELECT COUNT(*) FROM r",
		"SELECT LENGTH(REPEAT('a', 60000000))",
		"SELECT LENGTH(CONCAT_WS('', " + strings.Repeat("SPACE(v * 1000), ", 50) + "'')) FROM e",
		"EVENT e RETURN LENGTH(SPACE(60000000 + v))",
		"EVENT SEQ(e a, e b, e c, !(e d)) WHERE d.v = a.v + b.v + c.v WITHIN 1 DAY",
		"SET @large = SPACE(20000000)",
		"SELECT COUNT(GET_LOCK(x, 0)) FROM " + pairs,
		"DELETE FROM wide ORDER BY s",
		"UPDATE wide a JOIN wide b ON a.x = b.x SET a.s = b.s WHERE a.id + b.id < 0",
		"INSERT INTO t SELECT x FROM " + pairs,
		"INSERT INTO keyed SELECT x FROM " + pairs,
	} {
		refusal := c.Error(statement)
		require.EqualValues(t, 1041, refusal.Number, "%s: %v", statement, refusal)
		require.Contains(t, refusal.Message, "--memory", statement)
		c.Exec("DO RELEASE_ALL_LOCKS()")
		awaitNoneHeld(t, account, memory.Statement, statement)
		awaitNoneHeld(t, account, memory.Session, statement)
	}
	c.Exec("SET @a = SPACE(3000000)")
	c.Script("SET @b = @a;\nSET @c = @a;\nSET @d = @a;")
	require.EqualValues(t, 1041, c.Error("SELECT CONCAT(@a, 'x')").Number)
	require.Equal(t, "0", c.Value("SELECT SLEEP(1.1)"), "a session does not evict itself")
	c.Exec("SET @a = 0, @b = 0, @c = 0, @d = 0")
	require.Equal(t, "NULL", c.Value("SELECT LENGTH(REPEAT(REPEAT('a', 1000), 1000000000))"))
}

func TestStatementsGiveWayToPatterns(t *testing.T) {
	server, c, account := cramped(t)
	c.Script(`CREATE STREAM wide (s LONGTEXT);
		CREATE PATTERN p AS EVENT SEQ(wide a, e b) WITHIN 1 DAY RETURN a.s;`)
	hog := inBackground(t, server.Connect(), "SELECT SLEEP(600), s FROM (SELECT LPAD(v, 6000, 'x') AS s FROM e ORDER BY s LIMIT 1000) d")
	require.Eventually(t, func() bool { return account.Held(memory.Statement) > 10<<20 }, patience, time.Millisecond)
	require.Regexp(t, `\d{8}`, strings.Join(c.Query("SHOW PROCESSLIST").Only("Memory_used").Lines(), " "))
	fill := func(times int) {
		for range times {
			c.Exec("INSERT INTO wide SELECT LPAD(v, 10000, 'x') FROM e LIMIT 10")
			c.Exec("SHOW PATTERNS")
		}
	}
	fill(5)
	require.Empty(t, hog)
	fill(40)
	require.ErrorContains(t, <-hog, "--memory")
	require.Equal(t, "running", c.Query("SHOW PATTERNS").Only("state").Lines()[0])

	page, err := http.Get("http://" + server.HTTPAddr.String() + "/metrics")
	require.NoError(t, err)
	defer page.Body.Close()
	metrics, err := io.ReadAll(page.Body)
	require.NoError(t, err)
	require.Regexp(t, `sequent_memory_held_bytes\{holder="pattern"\} \d\.\d+e\+0[67]`, string(metrics))

	for c.Query("SHOW PATTERNS").Only("state").Lines()[0] == "running" {
		_, _ = c.Try(t.Context(), "INSERT INTO wide SELECT LPAD(v, 10000, 'x') FROM e LIMIT 2")
	}
	require.Contains(t, c.Query("SHOW PATTERNS").Only("error").Lines()[0], "--memory")
	awaitNoneHeld(t, account, memory.Pattern, "the pattern's failure")
}

func TestAScanOfHugeEventsIsCounted(t *testing.T) {
	server, _, account := cramped(t)
	server.Config.Engine.Memory = nil
	server.Restart()
	server.Connect().Script("CREATE STREAM huge (v INT, s LONGTEXT);\nINSERT INTO huge VALUES (1, SPACE(6000000));")
	server.Config.Engine.Memory = account
	server.Restart()
	c := server.Connect()
	require.Equal(t, "1", c.Value("SELECT SUM(v) FROM huge"))
	require.EqualValues(t, 1041, c.Error("SELECT LENGTH(s) FROM huge").Number)
	require.EqualValues(t, 1041, c.Error("EVENT huge RETURN LENGTH(s)").Number)
}

func TestIdleConnectionsLeaveRoomForStatements(t *testing.T) {
	server, c, _ := cramped(t)
	c.Script("CREATE USER ann;\nGRANT SELECT ON e TO ann;")
	var err error
	for err == nil {
		_, err = servertest.Dial(t, server.Addr(), servertest.As("ann", ""))
	}
	require.ErrorContains(t, err, "1040")
	require.Equal(t, "2000000", c.Value("SELECT LENGTH(SPACE(2000000))"))
}

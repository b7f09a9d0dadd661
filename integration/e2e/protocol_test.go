package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// testCertificate borrows the one that the standard library has for tests.
func testCertificate() tls.Certificate {
	web := httptest.NewTLSServer(nil)
	defer web.Close()
	return web.TLS.Certificates[0]
}

func overTLS(c *mysql.Config) { c.TLSConfig = "skip-verify" }

func TestParametersOverTLS(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t, func(c *instance.Config) {
		c.TLS, c.RequireTLS = &tls.Config{Certificates: []tls.Certificate{testCertificate()}}, true
	})
	_, err := servertest.Dial(t, server.Addr())
	require.ErrorContains(t, err, "TLS")

	c := server.Connect(overTLS)
	c.Exec("CREATE USER modern IDENTIFIED WITH caching_sha2_password BY 'pass'")
	require.Equal(t, "1", server.Connect(overTLS, servertest.As("modern", "pass"), servertest.In("")).Value("SELECT ?", 1))
	const awkward = `it's \ "?" ; -- :v1`
	c.Exec("CREATE STREAM e (ts DATETIME(6), s TEXT, b BLOB, x DOUBLE) TIME ts LATENESS ? SECONDS", 1.5)
	c.Exec("INSERT INTO e VALUES (?, ?, ?, ?), (?, ?, ?, ?)", "2024-01-01 10:00:00.000001", awkward, []byte{0xff, 0}, -0.1, "2024-01-01 10:00:01", nil, nil, 1e300)
	c.Exec("CREATE PATTERN p AS EVENT SEQ(e a, e b) WHERE a.s = ? AND a.x-? < b.x WITHIN ? MINUTES STRATEGY skip_till_next_match RETURN a.s, HEX(a.b) AS h, b.x", awkward, -1, 2)
	c.Exec("ADVANCE STREAM e TO ?", "2024-01-02")
	want := []string{"2024-01-01 10:00:00.000001 | 2024-01-01 10:00:01 | " + awkward + " | FF00 | 1e+300"}
	require.Equal(t, want, c.Lines("BACKTEST p FROM ? TO ?", "2024-01-01", "2024-01-02"))
	require.Equal(t, want, c.Lines("SELECT * FROM backtest(?, ?) LIMIT ?", "p", nil, 5))
	require.Equal(t, "1", c.Value("SELECT COUNT(*) FROM (EVENT e WHERE b = ?) m WHERE x < ?", []byte{0xff, 0}, 0))
	require.Equal(t, "1", c.Value("SELECT match_id FROM p WHERE s <> ':v1' AND match_id = ?", 1))
	require.Equal(t, "1:"+awkward, subscribe(t, server.Connect(overTLS), "SUBSCRIBE p WHERE s = ? AFTER ?", awkward, 0).next())

	for statement, code := range map[string]uint16{"EVENT nothing WHERE x = ?": 1146, "SELECT ? FROM": 1064, "SELECT 1; SELECT 2": 1064} {
		_, err := c.PrepareContext(t.Context(), statement)
		require.ErrorIs(t, err, &mysql.MySQLError{Number: code}, statement)
	}
}

func TestSeveralStatementsStopAtTheFirstError(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	require.Contains(t, server.Connect().Error("SELECT 1; SELECT 2").Message, "several statements")
	c := server.Connect(func(c *mysql.Config) { c.MultiStatements = true })
	_, err := c.ExecContext(t.Context(), "TYPE e(v); INSERT INTO e VALUES (1); /* ; */ EVENT e WHERE ';' = ';'; EVENT f; INSERT INTO e VALUES (2)")
	require.ErrorContains(t, err, "unknown")
	require.Equal(t, []string{"1"}, c.Lines("SELECT v FROM e; -- the end"))
}

func TestAnErrorAfterRowsKeepsTheConnection(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect(func(c *mysql.Config) { c.MultiStatements = true })
	fillNumbers(c, "t INT, j TEXT", "t SECONDS", 20_000, func(i int) string { return fmt.Sprintf("%d,'%s'", i, []string{"1", "{"}[i/19_999]) })
	for _, arguments := range [][]any{nil, {"$"}} {
		statement := "SELECT JSON_EXTRACT(j, ?) FROM numbers"
		if arguments == nil {
			statement = "SELECT JSON_EXTRACT(j, '$') FROM numbers; TRUNCATE numbers"
		}
		result, err := c.Try(t.Context(), statement, arguments...)
		require.ErrorContains(t, err, "JSON")
		require.Len(t, result.Rows, 19_999)
		require.Equal(t, "20000", c.Value("SELECT COUNT(*) FROM numbers"))
	}
}

func TestStatementsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect(func(c *mysql.Config) { c.MaxAllowedPacket = 1 << 30 })
	require.EqualValues(t, 1153, c.Error("SELECT '"+strings.Repeat("x", 64<<20)+"'").Number)
	require.EqualValues(t, 1436, c.Error("SELECT 1"+strings.Repeat("+1", 1<<20)).Number)
	require.EqualValues(t, 1436, c.Error("SELECT 1"+strings.Repeat(" UNION SELECT 1, 2", 5000)).Number)
	require.EqualValues(t, 1064, c.Error("SELECT "+strings.Repeat("(", 1000)+"1"+strings.Repeat(")", 1000)).Number)
	require.Equal(t, "1", c.Value("SELECT 1 -- "+strings.Repeat("x", 17<<20)))
}

func TestKillAndDisconnectStopABacktest(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c, runner := server.Connect(), server.Connect()
	fillNumbers(c, "t INT", "t SECONDS", 2000, func(i int) string { return fmt.Sprint(i) })
	const endless = "SELECT COUNT(*) FROM (EVENT SEQ(numbers a, numbers b, numbers c, numbers d, numbers e) WHERE a.t + b.t + c.t + d.t + e.t < 0) m"
	id := runner.Value("SELECT CONNECTION_ID()")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	ended := make(chan error)
	run := func() {
		_, err := runner.Try(ctx, endless)
		ended <- err
	}
	go run()
	awaitProcess(t, c, "SELECT COUNT%", true)
	c.Exec("KILL QUERY " + id)
	require.ErrorIs(t, <-ended, &mysql.MySQLError{Number: 1317})

	go run()
	awaitProcess(t, c, "SELECT COUNT%", true)
	hangUp()
	require.Error(t, <-ended)
	awaitProcess(t, c, "SELECT COUNT%", false)
}

func TestADisconnectRollsBack(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c, leaver := server.Connect(), server.Connect()
	c.Exec("CREATE STREAM e (id INT PRIMARY KEY, v INT)")
	leaver.Script("SET autocommit = 0;\nINSERT INTO e VALUES (1, 1);")
	require.Equal(t, "0", c.Value("SELECT COUNT(*) FROM e"))
	leaver.Disconnect()
	c.Exec("INSERT INTO e VALUES (1, 2)") // waits for the key
	require.Equal(t, []string{"2"}, c.Lines("SELECT v FROM e"))
}

// from connects in process, as if from another host.
func from(server *servertest.Server, host string) servertest.Option {
	return func(c *mysql.Config) {
		c.DialFunc = func(context.Context, string, string) (net.Conn, error) {
			return server.SQL.Dial(&net.TCPAddr{IP: net.ParseIP(host), Port: 1})
		}
	}
}

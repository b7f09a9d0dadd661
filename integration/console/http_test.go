package console_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// visitor makes the requests that the console's page does.
type visitor struct {
	t      *testing.T
	url    string
	client *http.Client
	cookie *http.Cookie
}

type webReply struct {
	status int
	header http.Header
	body   string
}

func visit(t *testing.T, server *servertest.Server) *visitor {
	client := &http.Client{Transport: &http.Transport{}}
	t.Cleanup(client.CloseIdleConnections)
	return &visitor{t: t, url: server.URL(), client: client}
}

// request takes further headers as names and values in turn.
func (v *visitor) request(ctx context.Context, method, path string, body map[string]any, headers ...string) *http.Request {
	text, err := json.Marshal(body)
	require.NoError(v.t, err)
	request, err := http.NewRequestWithContext(ctx, method, v.url+path, bytes.NewReader(text))
	require.NoError(v.t, err)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	if request.Host = request.Header.Get("Host"); v.cookie != nil {
		request.AddCookie(v.cookie)
	}
	return request
}

func (v *visitor) send(method, path string, body map[string]any, headers ...string) webReply {
	v.t.Helper()
	response, err := v.client.Do(v.request(v.t.Context(), method, path, body, headers...))
	require.NoError(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	if cookies := response.Cookies(); len(cookies) > 0 && cookies[0].Value != "" {
		v.cookie = cookies[0]
	}
	return webReply{response.StatusCode, response.Header, string(text)}
}

func (v *visitor) logIn(user, password string) int {
	return v.send(http.MethodPost, "/api/session", map[string]any{"user": user, "password": password}).status
}

func rootVisitor(t *testing.T, server *servertest.Server) *visitor {
	v := visit(t, server)
	require.Equal(t, http.StatusOK, v.logIn("root", ""))
	return v
}

func consoleScript(text string) map[string]any {
	return map[string]any{"database": "sequent", "sql": text}
}

func (v *visitor) run(text string, headers ...string) webReply {
	return v.send(http.MethodPost, "/api/run", consoleScript(text), headers...)
}

func TestConsoleLoginAndPrivileges(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	root := server.Connect()
	root.Script(`TYPE open(id);
		TYPE secret(id);
		INSERT INTO open VALUES (7);
		CREATE PATTERN p AS EVENT secret;
		CREATE USER reader IDENTIFIED BY 'pw';
		GRANT SELECT ON sequent.open TO reader;`)
	v := visit(t, server)
	for _, path := range []string{"/api/run", "/api/check", "/api/outline"} {
		require.Equal(t, http.StatusUnauthorized, v.send(http.MethodPost, path, consoleScript("SELECT 1")).status)
	}
	for _, who := range [][2]string{{"reader", "wrong"}, {"reader", ""}, {"nobody", ""}, {"", ""}} {
		require.Equal(t, http.StatusUnauthorized, v.logIn(who[0], who[1]), who)
	}
	require.Nil(t, v.cookie)

	require.Equal(t, http.StatusOK, v.logIn("reader", "pw"))
	require.True(t, v.cookie.HttpOnly)
	require.Equal(t, http.SameSiteStrictMode, v.cookie.SameSite)
	require.Positive(t, v.cookie.MaxAge)
	require.JSONEq(t, `{"user":"reader"}`, v.send(http.MethodGet, "/api/session", nil).body)
	require.Contains(t, v.run("SELECT id FROM open").body, `{"row":["7"]}`)
	for _, denied := range []string{"SELECT * FROM secret", "EXPLAIN ANALYZE p", "DROP PATTERN p", "INSERT INTO open VALUES (1)"} {
		require.Contains(t, v.run(denied).body, "denied", denied)
	}
	require.Contains(t, v.send(http.MethodPost, "/api/check", consoleScript("EVENT secret")).body, "denied")

	v.send(http.MethodDelete, "/api/session", nil)
	require.Equal(t, http.StatusUnauthorized, v.run("SELECT 1").status, "the old cookie after logging out")
	require.Equal(t, http.StatusOK, v.logIn("reader", "pw"))
	root.Exec("DROP USER reader")
	require.Equal(t, http.StatusUnauthorized, v.run("SELECT 1").status)
	root.Exec("CREATE USER reader IDENTIFIED BY 'pw'")
	require.Contains(t, v.run("SELECT 1").body, "your account is locked or gone", "the session stays ended, for the same reason")
}

func TestConsoleRefusesOtherSites(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	v := rootVisitor(t, server)
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Origin", "http://other.test", http.StatusForbidden},
		{"Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{"Content-Type", "text/plain", http.StatusUnsupportedMediaType},
		{"Host", "other.test", http.StatusMisdirectedRequest},
		{"Host", "localhost.other.test:80", http.StatusMisdirectedRequest},
	} {
		require.Equal(t, c.status, v.run("TYPE A(id)", c.header, c.value).status, c)
		require.Equal(t, c.status, v.send(http.MethodPost, "/api/session", map[string]any{"user": "root"}, c.header, c.value).status, c)
	}
	require.Empty(t, server.Connect().Lines("SHOW STREAMS"))
	require.Equal(t, http.StatusOK, v.run("SELECT 1", "Origin", server.URL()).status)
	require.Equal(t, http.StatusOK, v.send(http.MethodGet, "/healthz", nil, "Host", "other.test").status)

	page := v.send(http.MethodGet, "/", nil, "Host", "localhost:1")
	require.Equal(t, http.StatusOK, page.status)
	policy := page.header.Get("Content-Security-Policy")
	require.Contains(t, policy, "default-src 'none'; script-src 'self';")
	require.Contains(t, policy, "frame-ancestors 'none'")
	require.NotContains(t, policy, "unsafe")
	require.Contains(t, v.send(http.MethodGet, "/assets/licenses.txt", nil).body, "== preact")
}

func TestConsoleOverTLS(t *testing.T) {
	t.Parallel()
	// The certificate of httptest is for 127.0.0.1 and example.com.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	certificate, roots := lender.TLS.Certificates[0], x509.NewCertPool()
	certificate.Leaf = lender.Certificate()
	roots.AddCert(certificate.Leaf)
	server := servertest.Start(t, func(c *instance.Config) {
		c.TLS, c.RequireTLS = &tls.Config{Certificates: []tls.Certificate{certificate}}, true
		c.RootPassword, c.HTTPHosts = "pw", []string{"console.test"}
	})
	v := visit(t, server)
	v.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	require.Equal(t, http.StatusOK, v.logIn("root", "pw"))
	require.True(t, v.cookie.Secure)
	for host, status := range map[string]int{"example.com": http.StatusOK, "Console.test:443": http.StatusOK, "other.test": http.StatusMisdirectedRequest} {
		require.Equal(t, status, v.send(http.MethodGet, "/", nil, "Host", host).status, host)
	}

	_, err := instance.Start(instance.Config{Data: t.TempDir(), Listen: "127.0.0.1:0", HTTPHosts: []string{"console.test"}})
	require.ErrorContains(t, err, "needs a root password")
}

func TestConsoleResults(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	root, v := server.Connect(), rootVisitor(t, server)
	reply := v.run(`CREATE STREAM s (ts DATETIME(6), n BIGINT UNSIGNED, x DOUBLE, note TEXT, raw BLOB) TIME ts;
		INSERT INTO s VALUES ('2025-01-01 00:00:00.000001', 18446744073709551615, 1000000, '<b>;</b>', X'ff00');
		SELECT *, NULL FROM s`)
	require.Contains(t, reply.body, `"changed":1`)
	require.Contains(t, reply.body,
		`{"row":["2025-01-01 00:00:00.000001","18446744073709551615","1000000","\u003cb\u003e;\u003c/b\u003e","0xff00","1",null]}`)
	require.Equal(t, "application/jsonl", reply.header.Get("Content-Type"))
	require.Equal(t, "nosniff", reply.header.Get("X-Content-Type-Options"))

	body := v.run("SELECT '😀'; START TRANSACTION; INSERT INTO s (ts) VALUES ('2025-01-02'); EVENT t; COMMIT").body
	require.Regexp(t, `"error":.*unknown stream.*"from":74,"to":81}}\n$`, body)
	require.Equal(t, "1", root.Value("SELECT COUNT(*) FROM s"))

	readOnly := consoleScript("SET TRANSACTION READ ONLY; INSERT INTO s (ts) VALUES ('2025-01-02')")
	readOnly["verbose"] = true
	require.Contains(t, v.send(http.MethodPost, "/api/run", readOnly).body, "READ ONLY", "the console's own statements do not use the mode up")

	require.JSONEq(t, "{}", v.send(http.MethodPost, "/api/check", consoleScript("DROP STREAM s; EVENT t")).body)
	require.JSONEq(t, "{}", v.send(http.MethodPost, "/api/check", consoleScript("DELETE FROM s")).body)
	require.Equal(t, "1", root.Value("SELECT COUNT(*) FROM s"), "checking runs nothing")

	three := "SELECT 1 UNION SELECT 2 UNION SELECT 3;"
	body = v.send(http.MethodPost, "/api/run", map[string]any{"sql": three + three, "limit": 2}).body
	require.Equal(t, 4, strings.Count(body, `"row"`), body)
	require.Equal(t, 2, strings.Count(body, `"truncated":true`), body)
	require.Contains(t, body, `"end"`)
	require.Equal(t, http.StatusBadRequest, v.send(http.MethodPost, "/api/run", map[string]any{"sql": three, "limit": 1 << 30}).status)
	require.Equal(t, http.StatusRequestEntityTooLarge, v.run(strings.Repeat(" ", 4<<20)).status)

	file := filepath.Join(t.TempDir(), "events.tsv")
	require.NoError(t, os.WriteFile(file, []byte("2025-01-03\n"), 0o600))
	require.Contains(t, v.run(fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE s (ts)", file)).body, "cannot read files through the console")
	require.Equal(t, "1", root.Value("SELECT COUNT(*) FROM s"))
}

// The console's rate of a stream must not fall when events are dropped.
func TestConsoleRateCountsErasedEvents(t *testing.T) {
	t.Parallel()
	root := servertest.Start(t).Connect()
	root.Script("TYPE A(id);\nINSERT INTO A VALUES (1), (2);\nDELETE FROM A WHERE id = 1;")
	require.Equal(t, [][]string{{"1", "2"}}, root.Query("SHOW STREAMS").Only("events", "received").Rows)
}

func TestConsoleBacktestProgressAndCancel(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	root, v := server.Connect(), rootVisitor(t, server)
	// The first 90% of the time has nothing to match, and the rest has more combinations than could ever be tried.
	root.Exec("CREATE STREAM s (t BIGINT, v INT) TIME t SECONDS")
	var rows []string
	for i := range 40_000 {
		rows = append(rows, fmt.Sprintf("(%d, %d)", i, i/36_000))
	}
	root.Exec("INSERT INTO s VALUES " + strings.Join(rows, ","))
	const endless = "EVENT SEQ(s a, s b, s c, s d) WHERE a.v + 0 > 0 AND a.t + b.t + c.t + d.t < 0 WITHIN 1 DAY"
	ctx, cancel := context.WithCancel(t.Context())
	script := consoleScript(endless)
	script["verbose"] = true
	response, err := v.client.Do(v.request(ctx, http.MethodPost, "/api/run", script))
	require.NoError(t, err)
	defer response.Body.Close()
	var first struct{ Connection string }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&first))

	state := func() string {
		for _, process := range root.Query("SHOW PROCESSLIST").Rows {
			if process[0] == first.Connection {
				return process[6]
			}
		}
		return "gone"
	}
	require.Eventually(t, func() bool { return strings.Contains(state(), "backtest (") && !strings.Contains(state(), "(0/") }, time.Minute, 10*time.Millisecond)
	require.Regexp(t, `backtest \(\d\d?/100`, state())
	cancel()
	require.Eventually(t, func() bool { return state() == "gone" }, time.Minute, 10*time.Millisecond)
}

func TestConsoleRunsNothingTwiceOrAfterItsCancel(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	root, v := server.Connect(), rootVisitor(t, server)
	root.Exec("TYPE A(id)")
	send := func(path, id string) webReply {
		return v.send(http.MethodPost, path, map[string]any{"database": "sequent", "sql": "INSERT INTO A VALUES (1)", "id": id, "verbose": true})
	}
	require.Contains(t, send("/api/run", "one").body, `"fates":{"0":"stored"}`)
	require.Equal(t, http.StatusConflict, send("/api/run", "one").status)
	send("/api/cancel", "two")
	require.Contains(t, send("/api/run", "two").body, `"code":1317`)
	require.Equal(t, "1", root.Value("SELECT COUNT(*) FROM A"))
}

func TestConsoleRepeatsOnlyHarmlessSettings(t *testing.T) {
	t.Parallel()
	v := rootVisitor(t, servertest.Start(t))
	for script, want := range map[string]string{
		"/* c */ USE `a b`; INSERT INTO s VALUES (1); SET @x = 1 -- c\n; SELECT @x": "USE `sequent`; USE `a b` ;SET @x = 1 ; in a b",
		"SET GLOBAL max_connections = 5; SELECT 1":                                  "",
		"SET @x = 1, @@global.max_connections = 5; SELECT 1":                        "",
		"SET PASSWORD = 'x'; SELECT 1":                                              "",
		"SELECT @x := 1; SELECT @x":                                                 "",
		"SELECT 1 INTO @x; SELECT @x":                                               "",
		"PREPARE s FROM 'SELECT 1'; EXECUTE s":                                      "",
		"SUBSCRIBE p":                                                               "",
	} {
		var outline struct {
			Database, Settings string
			IsRepeatable       bool
		}
		require.NoError(t, json.Unmarshal([]byte(v.send(http.MethodPost, "/api/outline", consoleScript(script)).body), &outline))
		require.Equal(t, want != "", outline.IsRepeatable, script)
		if outline.IsRepeatable {
			plain := strings.NewReplacer("/* c */", " ", "-- c", "").Replace(outline.Settings)
			require.Equal(t, want, strings.Join(strings.Fields(plain+" in "+outline.Database), " "))
		} else {
			require.Equal(t, "USE `sequent`;", outline.Settings, script)
		}
	}
}

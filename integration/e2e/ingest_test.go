package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/memory"
)

type ingested struct {
	status int
	body   string
	header http.Header
}

// ingest posts as root. Headers come in pairs, and one named user gives another login.
func ingest(t *testing.T, url, body string, headers ...string) ingested {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	request.SetBasicAuth("root", "")
	for i := 0; i < len(headers); i += 2 {
		switch name, value := headers[i], headers[i+1]; name {
		case "user":
			user, password, _ := strings.Cut(value, ":")
			request.SetBasicAuth(user, password)
		case "Host":
			request.Host = value
		default:
			request.Header.Set(name, value)
		}
	}
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return ingested{reply.StatusCode, strings.TrimSpace(string(content)), reply.Header}
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func zstdPacked(t *testing.T, text string) string {
	w, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	return string(w.EncodeAll([]byte(text), nil))
}

func TestIngestTakesEveryShapeAlike(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Exec("CREATE STREAM `my events` (ts DATETIME(3), `user.name` TEXT, n INT DEFAULT 7, twice INT AS (n * 2)) TIME ts")
	url := server.URL() + "/ingest/SEQUENT/my%20events"
	const one, two = `{"ts": "2024-01-01T01:00:00+01:00", "user": {"name": "Zoë"}}`, `{"TS": 1704067201500, "n": 1, "extra": []}`
	for name, request := range map[string][]string{
		"lines":        {one + "\n" + two},
		"windows":      {"\ufeff\r\n" + one + "\r\n\r\n" + two + "\r\n"},
		"array":        {" [" + one + ",\n" + two + "]\n"},
		"gzip":         {gzipped(t, one+"\n") + gzipped(t, two), "Content-Encoding", "GZIP"},
		"zstd":         {zstdPacked(t, "["+one+","+two+"]"), "Content-Encoding", "zstd"},
		"any type":     {one + "\n" + two, "Content-Type", "application/x-www-form-urlencoded"},
		"the own page": {one + "\n" + two, "Origin", server.URL()},
	} {
		require.Equal(t, `{"stored":2,"duplicates":0,"rejected":0,"late":0}`, ingest(t, url, request[0], request[1:]...).body, name)
		require.Equal(t, []string{"2024-01-01 00:00:00 | Zoë | 14", "2024-01-01 00:00:01.500 | NULL | 2"}, c.Lines("SELECT ts, `user.name`, twice FROM `my events`"), name)
		c.Exec("TRUNCATE `my events`")
	}
	c.Exec("CREATE PATTERN p AS EVENT `my events`")
	require.Contains(t, ingest(t, url, strings.ReplaceAll(two, ", ", ",\n")).body, `"stored":1`)
	require.Contains(t, ingest(t, url, one).body, `"late":1`)
	require.Contains(t, ingest(t, url, "").body, `"stored":0`)
	require.Contains(t, ingest(t, url, "[]").body, `"stored":0`)
}

func TestIngestStoresAllOrNothingUnlessAsked(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Exec("CREATE STREAM e (id INT PRIMARY KEY)")
	url := server.URL() + "/ingest/sequent/e"
	for body, want := range map[string]string{
		"{\"id\":1}\n\n{\"id\":\"x\"}": `"line 3 (record 2): column ` + "`id`",
		"{\"id\":1}\n{\"id\":":         `"line 2: the value is not valid JSON`,
		"{\"id\":1}\n{\"id\":1}":       `"line 2: duplicate entry`,
		"[{\"id\":1},\n\n5]":           `"line 3 (record 2): the value is not a JSON object`,
		"[{\"id\":1},\n{\"id\":2}":     `the array is not valid JSON`,
		"[{\"id\":1}] x":               `more text after the array`,
		strings.Repeat("[", 100_000):   `the array is not valid JSON`,
	} {
		reply := ingest(t, url, body)
		require.Equal(t, http.StatusBadRequest, reply.status, reply.body)
		require.Contains(t, reply.body, want)
	}
	cut := gzipped(t, `{"id":1}`)
	require.Equal(t, http.StatusBadRequest, ingest(t, url, cut[:len(cut)-3], "Content-Encoding", "gzip").status)
	require.Equal(t, http.StatusUnsupportedMediaType, ingest(t, url, "", "Content-Encoding", "br").status)
	require.Contains(t, ingest(t, url+"?on_eror=skip", "").body, "did you mean on_error?")
	require.Empty(t, c.Lines("SELECT * FROM e"))

	const batch = "{\"id\":1}\nnot json\n{\"id\":2}"
	require.Regexp(t, `^\{"stored":2,"duplicates":0,"rejected":1,"late":0,"rejects":\[\{"line":2,"record":2,"reason":".*JSON`, ingest(t, url+"?on_error=skip", batch).body)
	require.Contains(t, ingest(t, url+"?on_error=skip&on_duplicate=skip", batch).body, `"stored":0,"duplicates":2,"rejected":1`)
	require.Equal(t, http.StatusBadRequest, ingest(t, url+"?on_duplicate=skip", batch).status)
	require.Equal(t, []string{"1", "2"}, c.Lines("SELECT id FROM e"))
}

func TestIngestLogsInAsTheSQLPortDoes(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`CREATE STREAM e (n INT);
		CREATE TABLE list (n INT);
		CREATE USER shipper IDENTIFIED WITH caching_sha2_password BY 'p:w';
		CREATE USER far@'192.0.2.1' IDENTIFIED BY 'pw';
		CREATE USER strict IDENTIFIED BY 'pw' REQUIRE SSL;
		CREATE USER reader IDENTIFIED BY 'pw';
		CREATE ROLE writer;
		GRANT INSERT ON e TO writer;
		GRANT writer TO shipper, far@'192.0.2.1', strict;
		GRANT SELECT ON e TO reader;`)
	status := func(path string, headers ...string) int {
		return ingest(t, server.URL()+"/ingest/sequent/"+path, `{"n":1}`, headers...).status
	}
	for _, login := range []string{"shipper:", "shipper:wrong", "far:pw", "strict:pw", "nobody:", "root:x", "writer:"} {
		require.Equal(t, http.StatusUnauthorized, status("e", "user", login), login)
	}
	require.Contains(t, ingest(t, server.URL()+"/ingest/sequent/e", "", "Authorization", "").header.Get("WWW-Authenticate"), "Basic")
	require.Equal(t, http.StatusForbidden, status("e", "user", "reader:pw"))
	require.Equal(t, http.StatusForbidden, status("nope", "user", "shipper:p:w"))
	require.Equal(t, http.StatusForbidden, status("e", "Origin", "https://example.com"))
	require.Equal(t, http.StatusMisdirectedRequest, status("e", "Host", "example.com"))
	require.Equal(t, http.StatusNotFound, status("nope"))
	require.Equal(t, http.StatusNotFound, status("list"))
	require.Empty(t, c.Lines("SELECT * FROM e"))

	require.Equal(t, http.StatusOK, status("e", "user", "shipper:p:w"))
	require.Equal(t, http.StatusUnauthorized, status("e", "user", "shipper:wrong"))
	c.Exec("ALTER USER shipper IDENTIFIED BY 'new'")
	require.Equal(t, http.StatusUnauthorized, status("e", "user", "shipper:p:w"))
	require.Equal(t, http.StatusOK, status("e", "user", "shipper:new"))
}

func TestIngestRefusesTooMuch(t *testing.T) {
	server, c, account := cramped(t)
	c.Exec("CREATE STREAM s (n INT)")
	url, huge := server.URL()+"/ingest/sequent/s", strings.Repeat(" ", 33<<20)
	require.Equal(t, http.StatusRequestEntityTooLarge, ingest(t, url, gzipped(t, huge), "Content-Encoding", "gzip").status)
	require.Equal(t, http.StatusRequestEntityTooLarge, ingest(t, url, zstdPacked(t, huge), "Content-Encoding", "zstd").status)
	require.Equal(t, http.StatusRequestEntityTooLarge, ingest(t, url, huge, "Expect", "100-continue").status)

	patterns := account.Open(memory.Pattern, 0, func(error) {})
	claim := patterns.Claim()
	require.NoError(t, claim.Set(13<<20))
	body := strings.Repeat(`{"n":1}`+"\n", 1<<18)
	reply := ingest(t, url, gzipped(t, body), "Content-Encoding", "gzip")
	require.Equal(t, http.StatusServiceUnavailable, reply.status, reply.body)
	require.NotEmpty(t, reply.header.Get("Retry-After"))
	patterns.Close()
	require.Contains(t, ingest(t, url, body).body, fmt.Sprintf(`"stored":%d`, 1<<18))
	awaitNoneHeld(t, account, memory.Statement, "the requests")
}

func TestIngestIsDurableWhenItAnswers(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	process := servertest.Spawn(t, data)
	process.Connect().Exec("CREATE STREAM e (n INT)")
	require.Equal(t, http.StatusOK, ingest(t, process.URL+"/ingest/sequent/e", `[{"n":1},{"n":2}]`).status)
	process.Kill()
	require.Equal(t, []string{"1", "2"}, servertest.Spawn(t, data).Connect().Lines("SELECT n FROM e"))
}

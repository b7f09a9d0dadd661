package e2e

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

type post struct {
	header http.Header
	body   string
	at     time.Time
}

func (p post) field(name string) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(p.body), &fields)
	return string(fields[name])
}

// receiver keeps every request. It answers 200 unless answer writes something else.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	posts  []post
	answer func(w http.ResponseWriter, p post, before int)
}

func newReceiver(t *testing.T, answer func(w http.ResponseWriter, p post, before int)) *receiver {
	r := &receiver{answer: answer}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	p := post{request.Header, string(body), time.Now()}
	r.mu.Lock()
	before := len(r.posts)
	r.posts = append(r.posts, p)
	r.mu.Unlock()
	if r.answer != nil {
		r.answer(w, p, before)
	}
}

func (r *receiver) all() []post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

func (r *receiver) bodies() (bodies []string) {
	for _, p := range r.all() {
		bodies = append(bodies, p.body)
	}
	return bodies
}

func awaitDelivery(t *testing.T, c *servertest.Client, sink string) {
	t.Helper()
	c.Query("SHOW PATTERNS")
	awaitValue(t, c, "SELECT SUM(`lag` > 0 OR state <> 'running') FROM information_schema.sinks WHERE name = '"+sink+"'", "0")
}

const counting = "CREATE STREAM e (n INT);\nCREATE PATTERN p AS EVENT e;"

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(more []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(more)
}

func TestWebhookRetriesSetsAsideAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	const secret = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXRlc3Q="
	elsewhere := newReceiver(t, nil)
	r := newReceiver(t, func(w http.ResponseWriter, p post, before int) {
		switch {
		case before == 0:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "no such token-of-the-test at /key-in-the-path", http.StatusTooManyRequests)
		case before == 1:
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(http.StatusTemporaryRedirect)
		case p.field("n") == "2":
			http.Error(w, "bad: "+p.header.Get("Authorization"), http.StatusUnprocessableEntity)
		}
	})
	var log lockedBuffer
	server := servertest.Start(t, func(c *instance.Config) { c.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	c := server.Connect()
	c.Script(counting)
	c.Exec(fmt.Sprintf("CREATE SINK hook FROM p INTO WEBHOOK (url = '%s/key-in-the-path', authorization = 'Bearer token-of-the-test', secret = '%s')", r.URL, secret))
	c.Exec("INSERT INTO e VALUES (1), (2), (3)")
	awaitDelivery(t, c, "hook")

	posts := r.all()
	require.Len(t, posts, 5)
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	ids := map[string]string{}
	for i, p := range posts {
		require.Equal(t, "11123"[i:i+1], p.field("n"))
		require.NoError(t, verifier.Verify([]byte(p.body), p.header))
		require.Equal(t, "Bearer token-of-the-test", p.header.Get("Authorization"))
		ids[p.header.Get("webhook-id")] = p.field("n")
	}
	require.Len(t, ids, 3)
	require.GreaterOrEqual(t, posts[1].at.Sub(posts[0].at), time.Second)
	require.Empty(t, elsewhere.all())

	shown := fmt.Sprint(c.Lines("SHOW SINKS"), c.Lines("SHOW CREATE SINK hook"), c.Lines("SELECT * FROM information_schema.sinks"), c.Lines("SHOW REJECTED RECORDS FOR hook"))
	shown += c.Error("CREATE SINK other FROM nope INTO WEBHOOK (url = 'http://h/key-in-the-path')").Message
	server.Restart()
	log.Lock()
	shown += log.text.String()
	log.Unlock()
	require.NotRegexp(t, "token-of|key-in|c2lnbm", shown)
	require.Contains(t, shown, "429 Too Many Requests")

	c = server.Connect()
	rejected := c.Query("SHOW REJECTED RECORDS FOR hook")
	require.Equal(t, []string{"p | 2 | the receiver answered 422 Unprocessable Entity: bad: <secret> | " + posts[3].body}, rejected.Only("pattern", "match_id", "reason", "value").Lines())

	// What SHOW CREATE gives can be run again, and keeps the secrets and the position.
	c.Exec(strings.Replace(c.Query("SHOW CREATE SINK hook").Rows[0][1], "CREATE", "CREATE OR REPLACE", 1))
	c.Exec("INSERT INTO e VALUES (4)")
	awaitDelivery(t, c, "hook")
	require.Len(t, r.all(), 6)
	require.NoError(t, verifier.Verify([]byte(r.all()[5].body), r.all()[5].header))
	require.Contains(t, c.Error("CREATE SINK other FROM p INTO WEBHOOK (url = '<secret>')").Message, "none to keep")
}

func TestWebhookSendsEveryMatchInOrderThroughKills(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, func(w http.ResponseWriter, _ post, before int) {
		if before%50 == 7 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	data := t.TempDir()
	process := servertest.Spawn(t, data)
	c := process.Connect()
	c.Script(counting)
	c.Exec("CREATE SINK hook FROM p INTO WEBHOOK (url = '" + r.URL + "')")
	const rounds, each = 3, 100
	for round := range rounds {
		c.Exec(fmt.Sprintf("INSERT INTO e WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i + %d FROM n", each, round*each))
		require.Eventually(t, func() bool { return len(r.all()) > round*each+20 }, patience, time.Millisecond)
		process.Kill()
		process = servertest.Spawn(t, data)
		c = process.Connect()
	}
	awaitDelivery(t, c, "hook")
	bodyOf, seen := map[string]string{}, 0
	for _, p := range r.all() {
		id := p.header.Get("webhook-id")
		if bodyOf[id] == "" {
			seen++
			require.Equal(t, fmt.Sprint(seen), p.field("n"))
			bodyOf[id] = p.body
		}
		require.Equal(t, bodyOf[id], p.body)
	}
	require.Equal(t, rounds*each, seen)
}

func TestDeadReceiverDelaysNoOtherSink(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	dead, live := newReceiver(t, func(http.ResponseWriter, post, int) { <-release }), newReceiver(t, nil)
	defer close(release)
	c := servertest.Start(t).Connect()
	c.Script(counting)
	c.Exec("CREATE SINK dead FROM p INTO WEBHOOK (url = '" + dead.URL + "')")
	c.Exec("CREATE SINK live FROM p INTO WEBHOOK (url = '" + live.URL + "')")
	c.Exec("INSERT INTO e VALUES (1), (2)")
	awaitDelivery(t, c, "live")
	require.Len(t, live.all(), 2)
	awaitValue(t, c, "SELECT COUNT(*) FROM information_schema.sinks WHERE state = 'retrying' AND `lag` = 2 AND last_error LIKE '%did not answer within 10s'", "1")
	c.Exec("CREATE OR REPLACE SINK dead FROM p INTO WEBHOOK (url = '" + live.URL + "')")
	awaitDelivery(t, c, "dead")
	require.Len(t, live.all(), 4)
	require.NotEqual(t, live.all()[0].header.Get("webhook-id"), live.all()[2].header.Get("webhook-id"))
}

func TestSinkOfSeveralPatterns(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, nil)
	server := servertest.Start(t, eagerRetention)
	c := server.Connect()
	c.Script(`CREATE STREAM e (n INT, who TEXT);
		CREATE TABLE muted (n INT);
		INSERT INTO muted VALUES (3);
		CREATE PATTERN a_one AS EVENT e RETURN n, who;
		CREATE PATTERN other AS EVENT e RETURN n;
		INSERT INTO e VALUES (1, 'old');`)
	const shape = " WHERE n NOT IN (SELECT n FROM muted) RETURN JSON_ARRAY(_pattern, _match->'$.n', who) INTO WEBHOOK (url = '%s')"
	c.Exec("CREATE SINK hook FROM PATTERNS LIKE 'A\\_%'" + fmt.Sprintf(shape, r.URL))
	sent := 0
	requireSent := func(want ...string) {
		t.Helper()
		awaitDelivery(t, c, "hook")
		require.ElementsMatch(t, want, r.bodies()[sent:])
		sent += len(want)
	}
	c.Exec("CREATE PATTERN a_two AS EVENT e RETURN n")
	c.Exec("CREATE PATTERN abc AS EVENT e RETURN n")
	c.Exec(`INSERT INTO e VALUES (2, 'say "hi"'), (3, 'muted')`)
	requireSent(`["a_one", 2, "say \"hi\""]`, `["a_two", 2, null]`)
	require.Equal(t, []string{"hook | a_one | 3", "hook | a_two | 3"}, c.Query("SHOW SINKS").Only("name", "pattern", "last_match_id").Lines())

	c.Exec("ALTER SINK hook PAUSE")
	c.Exec("INSERT INTO e VALUES (4, 'b')")
	c.Exec("CREATE OR REPLACE SINK hook FROM other, a_two, a_one" + fmt.Sprintf(shape, r.URL))
	require.Contains(t, c.Error("DROP PATTERN a_two").Message, "sink `hook`")
	server.Restart()
	c = server.Connect()
	c.Exec("INSERT INTO e VALUES (5, 'c')")
	c.Exec("ALTER SINK hook RESUME")
	requireSent(`["a_one", 4, "b"]`, `["a_two", 4, null]`, `["a_one", 5, "c"]`, `["a_two", 5, null]`, `["other", 5, null]`)

	c.Exec("CREATE OR REPLACE SINK hook FROM PATTERNS LIKE 'a\\_%'" + fmt.Sprintf(shape, r.URL))
	c.Exec("DROP PATTERN a_two")
	c.Exec("ALTER PATTERN a_one REBUILD")
	c.Exec("INSERT INTO e VALUES (6, 'd')")
	requireSent(`["a_one", 6, "d"]`)
	c.Exec("DROP PATTERN a_one")
	require.Equal(t, []string{"hook | NULL | running"}, c.Query("SHOW SINKS").Only("name", "pattern", "state").Lines())
	c.Exec("DROP SINK hook")
	require.Empty(t, c.Lines("SHOW SINKS"))
}

func TestSinkSetsAsideWhatItsReturnFailsOn(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, nil)
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM e (doc TEXT);\nCREATE PATTERN p AS EVENT e;\nINSERT INTO e VALUES ('[1]'), ('['), (NULL), ('[4]');")
	c.Exec("CREATE SINK hook FROM p RETURN CAST(doc AS JSON) INTO WEBHOOK (url = '" + r.URL + "', start = 'earliest')")
	awaitDelivery(t, c, "hook")
	require.Equal(t, []string{"[1]", "[4]"}, r.bodies())
	require.Equal(t, []string{"2", "3"}, c.Query("SHOW REJECTED RECORDS FOR hook").Only("match_id").Lines())
}

func TestWebhookMistakes(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(counting + "\nCREATE PATTERN keyless AS EVENT SEQ(e a, e b) WHERE [n] RETURN a._seq;\nCREATE USER u;\nGRANT ALL ON sequent.* TO u;")
	const url = "url = 'http://127.0.0.1:1'"
	for text, want := range map[string]string{
		"p INTO WEBHOOK (url = 'ftp://h')":                               "http:// or https://",
		"p INTO WEBHOOK (format = 'json')":                               "needs the option url",
		"p INTO WEBHOOK (" + url + ", secrt = 'x')":                      "did you mean secret?",
		"p INTO WEBHOOK (" + url + ", secret = 'not base64')":            "whsec_",
		"p INTO WEBHOOK (" + url + ", authorization = 'a\\r\\nHost: b')": "one line",
		"p INTO WEBHOOK (" + url + ", tls_ca = '/no/such')":              "PEM file",
		"p INTO WEBHOOK (" + url + ", start = '5')":                      "the last match_id of pattern `p` is 0",
		"p, keyless INTO WEBHOOK (" + url + ", start = '5')":             "each pattern has its own",
		"p, P INTO WEBHOOK (" + url + ")":                                "named twice",
		"p WHERE m > 1 INTO WEBHOOK (" + url + ")":                       `column "m"`,
		"p RETURN CONCAT(n, '!') INTO WEBHOOK (" + url + ")":             "RETURN must give JSON",
		"keyless INTO WEBHOOK (" + url + ", format = 'alertmanager')":    "does not return n",
	} {
		require.Contains(t, c.Error("CREATE SINK s FROM "+text).Message, want)
	}
	require.EqualValues(t, 1227, server.Connect(servertest.As("u", "")).Error("CREATE SINK s FROM p INTO WEBHOOK ("+url+")").Number)
	require.Empty(t, c.Lines("SHOW SINKS"))
}

func TestWebhookTrustsOnlyItsAuthorities(t *testing.T) {
	t.Parallel()
	r := &receiver{}
	r.Server = httptest.NewTLSServer(r)
	defer r.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o600))
	c := servertest.Start(t).Connect()
	c.Script(counting)
	c.Exec("CREATE SINK hook FROM p INTO WEBHOOK (url = '" + r.URL + "')")
	c.Exec("INSERT INTO e VALUES (1)")
	awaitValue(t, c, "SELECT COUNT(*) FROM information_schema.sinks WHERE last_error LIKE '%certificate%'", "1")
	c.Exec("CREATE OR REPLACE SINK hook FROM p INTO WEBHOOK (url = '" + r.URL + "', tls_ca = '" + authority + "')")
	awaitDelivery(t, c, "hook")
	require.Len(t, r.all(), 1)
}

func TestAlertsHaveThePartitionAsLabels(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, nil)
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM e (t INT, `source.ip` TEXT, id INT, parent INT) TIME t SECONDS;\n" +
		"CREATE PATTERN p AS EVENT SEQ(e a BY id, e b BY parent) WHERE [`source.ip`] RETURN b.id AS child, b.parent, b.`source.ip`, NULL AS nothing;")
	c.Exec("CREATE SINK hook FROM p INTO WEBHOOK (url = '" + r.URL + "', format = 'alertmanager')")
	c.Exec("INSERT INTO e VALUES (1, 'x', 7, 0), (2, 'x', 8, 7)")
	awaitDelivery(t, c, "hook")
	var alerts []struct {
		Labels, Annotations map[string]string
		StartsAt, EndsAt    string
	}
	require.NoError(t, json.Unmarshal([]byte(r.bodies()[0]), &alerts))
	require.Equal(t, map[string]string{"alertname": "p", "parent": "7", "source_ip": "x"}, alerts[0].Labels)
	require.Equal(t, "8", alerts[0].Annotations["child"])
	require.NotContains(t, alerts[0].Annotations, "nothing")
	require.Equal(t, []string{"1970-01-01T00:00:02Z", ""}, []string{alerts[0].StartsAt, alerts[0].EndsAt})
}

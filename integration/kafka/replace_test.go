package kafka_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestReplacedSourceKeepsItsPosition(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	first, second := b.newTopic(2), b.newTopic(1)
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM e (n INT, k TEXT, spare INT)")
	first.produce(0, `{"n": 1}`)
	c.Exec("CREATE OR REPLACE SOURCE feed INTO e FROM" + first.kafka())
	awaitStored(t, c, 1)
	c.Exec("ALTER SOURCE feed PAUSE")
	first.produce(1, `{"n": 2}`)
	c.Exec("CREATE OR REPLACE SOURCE feed INTO e FROM" + first.kafka("start = 'latest'", "key = 'k'"))
	await(t, c, "SHOW SOURCES", "state lag", "paused | 1")
	require.Contains(t, c.Error("ALTER STREAM e DROP k").Message, "source `feed`")
	c.Exec("ALTER SOURCE feed RESUME")
	awaitStored(t, c, 2)
	c.Exec("ALTER STREAM e DROP spare, MODIFY n BIGINT")
	second.produce(0, `{"n": 5000000000, "spare": 1}`)
	require.Len(t, c.Lines("EXPLAIN CREATE SOURCE other INTO unknown FROM"+second.kafka()), 1)
	c.Exec("CREATE OR REPLACE SOURCE feed INTO e FROM" + second.kafka())
	awaitStored(t, c, 3)
	require.Equal(t, []string{"1", "2", "5000000000"}, c.Lines("SELECT n FROM e"))
}

func TestSinkOfSeveralPatternsIsExactlyOnce(t *testing.T) {
	t.Parallel()
	out := newBroker(t).newTopic(1)
	server, c := startAlerts(t)
	alert(c, 1)
	const shape = " WHERE COALESCE(k, other) <> 3 RETURN JSON_OBJECT('from', _pattern, 'k', COALESCE(k, other)) INTO"
	sent := func() {
		c.Query("SHOW PATTERNS")
		await(t, c, "SELECT DISTINCT state, `lag` FROM information_schema.sinks", "", "running | 0")
	}
	c.Exec("CREATE SINK alerts FROM PATTERNS LIKE 'p%'" + shape + out.kafka("key = 'k'"))
	c.Exec("CREATE PATTERN p2 AS EVENT events RETURN k AS other")
	for k := 2; k <= 4; k++ {
		alert(c, k)
		server.Restart()
		c = server.Connect()
	}
	c.Exec("CREATE OR REPLACE SINK alerts FROM p2, p" + shape + out.kafka("key = 'k'", "start = 'earliest'"))
	sent()

	var posts atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer hook.Close()
	c.Exec("CREATE OR REPLACE SINK alerts FROM p2, p" + shape + " WEBHOOK (url = '" + hook.URL + "')")
	alert(c, 5)
	sent()
	require.EqualValues(t, 2, posts.Load())
	c.Exec("CREATE OR REPLACE SINK alerts FROM p" + " RETURN JSON_OBJECT('from', 'p', 'k', k) INTO" + out.kafka())
	alert(c, 6)
	sent()

	records := out.consume()
	require.ElementsMatch(t, []string{"p | 2", "p | 4", "p2 | 2", "p2 | 4", "p | 6"}, fieldsOf(t, records, "from", "k"))
	for _, record := range records[:4] {
		require.Equal(t, string(record.Headers[0].Value) == "p2", record.Key == nil)
	}
}

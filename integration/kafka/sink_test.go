package kafka_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sequentdb/sequent/integration/servertest"
)

// startAlerts starts a server on which each event is a match of the pattern p.
func startAlerts(t *testing.T) (*servertest.Server, *servertest.Client) {
	server := servertest.Start(t)
	c := server.Connect()
	c.Exec("CREATE STREAM events (ts BIGINT, k INT, note LONGTEXT) TIME ts SECONDS")
	c.Exec("CREATE PATTERN p AS EVENT events RETURN k, note")
	return server, c
}

func alert(c *servertest.Client, k int) {
	c.Exec(fmt.Sprintf("INSERT INTO events VALUES (%d, %[1]d, NULL)", k))
}

func TestSinkRecords(t *testing.T) {
	t.Parallel()
	out := newBroker(t).newTopic(1)
	_, c := startAlerts(t)
	alert(c, 1)
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka("key = 'K'"))
	c.Exec(`INSERT INTO events VALUES (2, 2, 'say "hi"')`)
	awaitSent(t, c)
	c.Exec("CREATE OR REPLACE PATTERN p AS EVENT events RETURN k, note, k * 1.5 AS more")
	alert(c, 3)
	awaitSent(t, c)
	records := out.consume()
	require.Len(t, records, 2)
	require.Equal(t, "2", string(records[0].Key))
	require.JSONEq(t, `{"match_id": 2, "match_start": "1970-01-01T00:00:02.000000Z", "match_time": "1970-01-01T00:00:02.000000Z",
		"k": 2, "note": "say \"hi\"", "match_version": 1, "match_events": `+c.Value("SELECT match_events FROM p WHERE k = 2")+`}`,
		string(records[0].Value))
	require.Equal(t, []string{"3 | null | 4.5 | 2"}, fieldsOf(t, records[1:], "k", "note", "more", "match_version"))

	// REBUILD sends no history, and a pause only delays.
	c.Exec("ALTER PATTERN p REBUILD")
	c.Exec("ALTER SINK alerts PAUSE")
	alert(c, 4)
	c.Query("SHOW PATTERNS")
	await(t, c, "SHOW SINKS", "state lag", "paused | 1")
	c.Exec("ALTER SINK alerts RESUME")
	awaitSent(t, c)
	require.Equal(t, []string{"2", "3", "4"}, fieldsOf(t, out.consume(), "k"))
	require.Contains(t, c.Error("DROP PATTERN p").Message, "sink `alerts`")
}

func TestSinkOfARowPattern(t *testing.T) {
	t.Parallel()
	out := newBroker(t).newTopic(1)
	_, c := startAlerts(t)
	c.Exec("DROP PATTERN p")
	c.Exec("CREATE PATTERN p AS SELECT k, role FROM events MATCH_RECOGNIZE (MEASURES CLASSIFIER() AS role ALL ROWS PER MATCH PATTERN (a b))")
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka())
	for k := range 3 {
		alert(c, k)
	}
	awaitSent(t, c)
	require.Equal(t, []string{"1 | 0 | a", "2 | 1 | b"}, fieldsOf(t, out.consume(), "match_id", "k", "role"))
}

func TestSinkOfTheSameNameStartsAfresh(t *testing.T) {
	t.Parallel()
	out := newBroker(t).newTopic(3)
	_, c := startAlerts(t)
	alert(c, 1)
	alert(c, 2)
	for _, start := range []string{"earliest", "earliest", "1"} {
		c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka("start = '"+start+"'"))
		awaitSent(t, c)
		c.Exec("DROP SINK alerts")
	}
	require.Equal(t, []string{"1", "2", "1", "2", "2"}, fieldsOf(t, out.consume(), "k"))
}

func TestSinkKeysArePartitionedAsKafkaDoes(t *testing.T) {
	t.Parallel()
	out := newBroker(t).newTopic(5)
	_, c := startAlerts(t)
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka("key = 'k, note'"))
	var keys []string
	for k := range 10 {
		alert(c, k)
		keys = append(keys, fmt.Sprintf("[%d,null]", k))
	}
	awaitSent(t, c)
	var sent []string
	for _, record := range out.consume() {
		sent = append(sent, string(record.Key))
		require.EqualValues(t, kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(record, 5), record.Partition)
	}
	require.ElementsMatch(t, keys, sent)
}

func TestSinkSendsOnceThroughErrors(t *testing.T) {
	t.Parallel()
	b := newFakeBroker(t, kfake.DataDir(t.TempDir()))
	out := b.newTopic(1)
	server, c := startAlerts(t)
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka())
	awaitSent(t, c)
	produce, end := []kmsg.Key{kmsg.Produce}, []kmsg.Key{kmsg.EndTxn}
	k := 0
	for _, fault := range []kfake.Fault{
		{Keys: produce, Err: kerr.NotLeaderForPartition},
		{Keys: produce, Err: kerr.NotEnoughReplicasAfterAppend},
		{Keys: produce, Err: kerr.TopicAuthorizationFailed, Topic: out.name},
		{Keys: produce, Err: kerr.TopicAuthorizationFailed, Topic: "sequent-progress"},
		{Keys: end, Err: kerr.UnknownServerError},
		{Keys: end, Err: kerr.RequestTimedOut, Count: 4},
	} {
		injected := b.fake.Fault(fault)
		k++
		alert(c, k)
		awaitSent(t, c)
		require.Positive(t, injected.Hits(), fault.Err)
		injected.Remove()
	}

	b.stop()
	alert(c, k+1)
	server.Restart()
	c = server.Connect()
	alert(c, k+2)
	await(t, c, "SHOW SINKS", "state lag", "retrying | 2")
	b.start()
	awaitSent(t, c)
	require.Equal(t, c.Lines("SELECT k FROM p"), fieldsOf(t, out.consume(), "k"))
}

// loseCommitAnswer lets the next commit happen, but tells its producer that the outcome is unknown.
func (b *broker) loseCommitAnswer(afterCommit func()) {
	var taken atomic.Bool
	b.fake.ControlKey(int16(kmsg.EndTxn), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if taken.Swap(true) {
			return nil, nil, false
		}
		again := *request.(*kmsg.EndTxnRequest)
		response := request.ResponseKind().(*kmsg.EndTxnResponse)
		b.fake.SleepControl(func() {
			committed, err := again.RequestWith(b.t.Context(), b.client)
			if assert.NoError(b.t, err) {
				assert.Zero(b.t, committed.ErrorCode)
			}
			afterCommit()
		})
		response.ErrorCode = kerr.UnknownServerError.Code
		return response, nil, true
	})
}

func TestSinkLearnsTheOutcomeOfACommitFromKafka(t *testing.T) {
	t.Parallel()
	b := newFakeBroker(t)
	out := b.newTopic(1)
	_, c := startAlerts(t)
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka())
	awaitSent(t, c)
	b.loseCommitAnswer(func() {})
	alert(c, 1)
	awaitSent(t, c)
	require.Contains(t, cell(c, "SHOW SINKS", "last_error"), "committing a Kafka transaction")

	// A progress topic that is lost matters only while a commit is in doubt.
	loseProgress := func() { assert.NoError(t, b.fake.DeleteTopic("sequent-progress")) }
	c.Exec("ALTER SINK alerts PAUSE")
	loseProgress()
	c.Exec("ALTER SINK alerts RESUME")
	alert(c, 2)
	awaitSent(t, c)
	b.loseCommitAnswer(loseProgress)
	alert(c, 3)
	await(t, c, "SHOW SINKS", "state", "failed")
	require.Contains(t, cell(c, "SHOW SINKS", "last_error"), "cannot tell what it has sent after match_id 2")
	require.Equal(t, []string{"1", "2", "3"}, fieldsOf(t, out.consume(), "k"))
}

func TestSinkStopsAtAMatchThatIsTooLarge(t *testing.T) {
	t.Parallel()
	out := newBroker(t).newTopic(1)
	_, c := startAlerts(t)
	c.Exec("INSERT INTO events VALUES (1, 1, NULL), (2, 2, REPEAT('x', 1500000)), (3, 3, NULL)")
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka("start = 'earliest'"))
	await(t, c, "SHOW SINKS", "state", "failed")
	require.Contains(t, cell(c, "SHOW SINKS", "last_error"), "match_id 2 is too large")
	require.Equal(t, []string{"1"}, fieldsOf(t, out.consume(), "k"))
	_, err := out.admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("2000000")}}, out.name)
	require.NoError(t, err)
	eventually(t, func(collect *assert.CollectT) { // a real broker takes a moment to follow
		if cell(c, "SHOW SINKS", "state") == "failed" {
			c.Exec("ALTER SINK alerts RESUME")
		}
		require.Equal(collect, "0", cell(c, "SHOW SINKS", "lag"))
	})
	require.Equal(t, []string{"1", "2", "3"}, fieldsOf(t, out.consume(), "k"))
}

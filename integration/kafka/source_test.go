package kafka_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/memory"
)

const (
	createEvents = "CREATE STREAM events (ts BIGINT, kind VARCHAR(8), k INT) TIME ts SECONDS"
	// unanswered matches a question with no answer within ten seconds.
	unanswered = `CREATE PATTERN p AS EVENT SEQ(events q, !(events a)) WHERE [k] AND q.kind = 'q' AND a.kind = 'a'
		WITHIN 10 SECONDS RETURN q.k, q.ts`
)

func event(ts int, kind string, k int) string {
	return fmt.Sprintf(`{"ts": %d, "kind": %q, "k": %d}`, ts, kind, k)
}

// startFeed starts a server with a source feed into events, and the pattern unanswered.
func startFeed(t *testing.T, from topic, options ...string) (*servertest.Server, *servertest.Client) {
	server := servertest.Start(t)
	c := server.Connect()
	c.Exec(createEvents)
	c.Exec(unanswered)
	c.Exec("CREATE SOURCE feed INTO events FROM" + from.kafka(options...))
	return server, c
}

func requireNoneLate(t *testing.T, c *servertest.Client) {
	t.Helper()
	require.Equal(t, "0", cell(c, "SHOW PATTERNS", "late_events"))
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(1)
	_, c := startFeed(t, in)
	in.begin(0, event(1, "x", 1))(kgo.TryCommit)
	in.begin(0, event(2, "x", 2))(kgo.TryAbort)
	end := in.begin(0, event(3, "x", 3))
	await(t, c, "SHOW SOURCES", "lag records offsets", "1 | 1 | 0:4")
	end(kgo.TryCommit)
	awaitStored(t, c, 2)
	require.Equal(t, []string{"1", "3"}, c.Lines("SELECT k FROM events"))
}

func TestRecordsBehindAnOpenTransactionHoldTheClock(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(2)
	abort := in.begin(1, event(1, "a", 2))
	abandoned := in.begin(1, event(200, "x", 1))
	abort(kgo.TryAbort) // its marker lies behind the open transaction
	in.produce(1, event(5, "a", 1))
	in.produce(0, event(1, "q", 1), event(2, "q", 2), event(100, "x", 1))
	_, c := startFeed(t, in)
	await(t, c, "SHOW SOURCES", "state lag records", "running | 4 | 3")
	time.Sleep(1500 * time.Millisecond) // the source searches for a gap meanwhile
	require.Empty(t, c.Lines("SELECT k FROM p"))
	abandoned(kgo.TryAbort)
	awaitStored(t, c, 4)
	await(t, c, "SELECT k FROM p", "", "2")
	requireNoneLate(t, c)
}

func TestUnreadPartitionHoldsTheClock(t *testing.T) {
	t.Parallel()
	b := newFakeBroker(t)
	in := b.newTopic(3) // the last stays empty
	in.produce(0, event(1, "q", 1), event(2, "q", 2), event(100, "x", 0))
	in.produce(1, event(5, "a", 1))
	stalled := b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Partitions: []int32{1}, Err: kerr.ReplicaNotAvailable, Count: -1})
	server, c := startFeed(t, in)
	await(t, c, "SHOW SOURCES", "lag records", "1 | 3")
	require.Empty(t, c.Lines("SELECT k FROM p"))
	await(t, c, "SHOW SOURCES", "state", "retrying")
	require.Contains(t, cell(c, "SHOW SOURCES", "last_error"), "REPLICA_NOT_AVAILABLE")

	server.Restart()
	c = server.Connect()
	await(t, c, "SHOW SOURCES", "lag records", "1 | 3")
	require.Empty(t, c.Lines("SELECT k FROM p"))

	stalled.Remove()
	await(t, c, "SELECT k FROM p", "", "2")
	requireNoneLate(t, c)
}

func TestEachSourceOfAPatternHoldsItsClock(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	questions, answers := b.newTopic(1), b.newTopic(1)
	_, c := startFeed(t, answers)
	c.Exec("ALTER SOURCE feed PAUSE")
	answers.produce(0, event(5, "a", 1))
	questions.produce(0, event(1, "q", 1), event(2, "q", 2), event(100, "x", 0))
	c.Exec("CREATE SOURCE questions INTO events FROM" + questions.kafka())
	await(t, c, "SHOW SOURCES", "name state lag records", "feed | paused | 1 | 0", "questions | running | 0 | 3")
	require.Empty(t, c.Lines("SELECT k FROM p"))
	require.Contains(t, cell(c, "SHOW WARNINGS", "Message"), "which is paused")
	await(t, c, "SHOW PATTERNS", "state lag_events waiting_for", "running | 0 | source `feed`, which is paused")
	verdict := c.Query("EXPLAIN MISS p FOR 2").Only("outcome", "explanation").Rows[0]
	require.Equal(t, "still open", verdict[0])
	require.Contains(t, verdict[1], "waiting for source `feed`, which is paused")
	c.Exec("ALTER SOURCE feed RESUME")
	await(t, c, "SELECT k FROM p", "", "2")
	await(t, c, "SHOW PATTERNS", "waiting_for", "NULL")

	// A direct write waits for the word of both, and a dropped source holds nothing.
	c.Exec("INSERT INTO events VALUES (101, 'q', 3), (200, 'x', 0)")
	await(t, c, "SELECT k FROM p", "", "2", "3")
	c.Exec("ALTER SOURCE feed PAUSE")
	c.Exec("INSERT INTO events VALUES (201, 'q', 4), (300, 'x', 0)")
	require.Equal(t, []string{"2", "3"}, c.Lines("SELECT k FROM p"))
	c.Exec("DROP SOURCE feed")
	await(t, c, "SELECT k FROM p", "", "2", "3", "4")
	requireNoneLate(t, c)
}

func TestNewPartitionIsReadBeforeTheClockMoves(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(1)
	_, c := startFeed(t, in)
	for added := 1; added <= 3; added++ {
		grown, err := in.admin.CreatePartitions(t.Context(), 1, in.name)
		require.NoError(t, err)
		require.NoError(t, grown.Error())
		eventually(t, func(collect *assert.CollectT) {
			in.connect()
			require.NoError(collect, in.client.ProduceSync(t.Context(), in.records(int32(added), event(100*added+5, "a", added))...).FirstErr())
		})
		in.produce(0, event(100*added, "q", added), event(100*added+50, "x", 0))
		awaitStored(t, c, 3*added)
		await(t, c, "SHOW PATTERNS", "clock", time.Unix(int64(100*added+50), 0).UTC().Format(time.DateTime))
	}
	require.Empty(t, c.Lines("SELECT k FROM p"))
}

func TestUnreachableBrokerIsNotCaughtUp(t *testing.T) {
	t.Parallel()
	b := newFakeBroker(t, kfake.DataDir(t.TempDir()))
	in := b.newTopic(2)
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM beats (device INT) KEY device")
	c.Exec("CREATE PATTERN silent AS EVENT beats WHEN NEVER(TRUE, 100 MILLISECONDS) RETURN device")
	c.Exec("CREATE SOURCE feed INTO beats FROM" + in.kafka())
	in.produce(0, `{"device": 1}`)
	await(t, c, "SELECT device FROM silent", "", "1")

	b.stop()
	await(t, c, "SHOW SOURCES", "state", "retrying")
	require.Contains(t, cell(c, "SHOW SOURCES", "last_error"), "127.0.0.1")
	c.Exec("INSERT INTO beats VALUES (2)")
	time.Sleep(300 * time.Millisecond)
	require.Equal(t, []string{"1"}, c.Lines("SELECT device FROM silent"))
	await(t, c, "SHOW PATTERNS", "waiting_for", "source `feed`, which is retrying")

	b.start()
	in.produce(1, `{"device": 3}`)
	await(t, c, "SELECT device FROM silent", "", "1", "2", "3")
	awaitStored(t, c, 2)
}

func TestRecreatedTopicStopsTheSource(t *testing.T) {
	t.Parallel()
	for _, whileDown := range []bool{false, true} {
		in := newBroker(t).newTopic(1)
		server, c := startFeed(t, in)
		in.produce(0, event(1, "x", 1))
		awaitStored(t, c, 1)
		if whileDown {
			require.NoError(t, server.Close())
		}
		_, err := in.admin.DeleteTopic(t.Context(), in.name)
		require.NoError(t, err)
		in.connect()
		in.create(1)
		in.produce(0, event(2, "x", 2), event(3, "x", 3))
		if whileDown {
			server.Restart()
			c = server.Connect()
		}
		await(t, c, "SHOW SOURCES", "state records", "failed | 1")
		c.Exec("ALTER SOURCE feed RESUME")
		await(t, c, "SHOW SOURCES", "state records", "failed | 1")
		server.Restart()
		c = server.Connect()
		require.Equal(t, "failed", cell(c, "SHOW SOURCES", "state"))
		require.Contains(t, cell(c, "SHOW SOURCES", "last_error"), "was deleted and recreated")
	}
}

func TestLostOffsetStopsTheSourceAndSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(2)
	_, c := startFeed(t, in)
	in.produce(0, event(1, "x", 1))
	in.produce(1, event(1, "x", 2))
	awaitStored(t, c, 2)
	c.Exec("ALTER SOURCE feed PAUSE")
	in.produce(1, event(2, "x", 3), event(3, "x", 4))
	var before kadm.Offsets
	before.AddOffset(in.name, 1, 2, -1)
	_, err := in.admin.DeleteRecords(t.Context(), before)
	require.NoError(t, err)
	c.Exec("ALTER SOURCE feed RESUME")
	await(t, c, "SHOW SOURCES", "state records", "failed | 2")
	reason := cell(c, "SHOW SOURCES", "last_error")
	require.Regexp(t, "offset 1 in partition 1 .* deleted before they were read.* start = '0:1,1:2'", reason)

	c.Exec("CREATE SOURCE again INTO events FROM" + in.kafka(regexp.MustCompile("start = '.*'").FindString(reason)))
	c.Exec("DROP SOURCE feed")
	awaitStored(t, c, 1)
	require.Equal(t, []string{"1", "2", "4"}, c.Lines("SELECT k FROM events ORDER BY k"))
}

func TestTruncatedLogStopsTheSource(t *testing.T) {
	t.Parallel()
	b := newFakeBroker(t)
	in := b.newTopic(1)
	server, c := startFeed(t, in)
	in.produce(0, event(1, "x", 1), event(2, "x", 2))
	awaitStored(t, c, 2)
	b.fake.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{
			{Topic: in.name, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}}},
		}
		return response, nil, true
	})
	server.Restart()
	c = server.Connect()
	await(t, c, "SHOW SOURCES", "state records", "failed | 2")
	require.Regexp(t, "the log was truncated.* start = '0:1'", cell(c, "SHOW SOURCES", "last_error"))
}

func TestSourceStartsAtLatest(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(1)
	in.produce(0, event(1, "x", 1))
	_, c := startFeed(t, in, "start = 'latest'")
	in.produce(0, event(2, "x", 2))
	awaitStored(t, c, 1)
	require.Equal(t, "2", c.Value("SELECT k FROM events"))
}

func TestOnlyTheNewestRejectedRecordsAreKept(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(1)
	server, c := startFeed(t, in)
	in.produce(0, "first")
	await(t, c, "SHOW SOURCES", "rejected", "1")
	in.produce(0, append(slices.Repeat([]string{"x"}, 21_000), "x"+strings.Repeat("é", 20_000), event(1, "x", 1))...)
	await(t, c, "SHOW SOURCES", "records rejected", "1 | 21002")
	server.Restart()
	c = server.Connect()
	require.Equal(t, "21002", cell(c, "SHOW SOURCES", "rejected"))
	kept := c.Query("SHOW REJECTED RECORDS FOR feed").Only("offset", "value").Rows
	require.Len(t, kept, 10_000)
	require.Equal(t, []string{"21001", "x" + strings.Repeat("é", 8191)}, kept[len(kept)-1])
	require.Equal(t, []string{"11002"}, c.Query("SHOW REJECTED RECORDS FOR feed LIMIT 1").Only("offset").Lines())
}

func TestSourceReadsWithinTheMemoryAccount(t *testing.T) {
	t.Parallel()
	const room, records = 16 << 20, 4000
	in := newFakeBroker(t).newTopic(1)
	padded := func(bytes int) string {
		return `{"ts": 1, "kind": "x", "k": 1, "padding": "` + strings.Repeat("a", bytes) + `"}`
	}
	compressing := func(batchBytes int32) *kgo.Client {
		return in.newClient(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(batchBytes))
	}
	// The backlog is more than the account, and would fit one fetch.
	in.send(compressing(64<<10), in.records(0, slices.Repeat([]string{padded(10_000)}, records)...))
	account := memory.NewAccount(memory.LimitFor(room))
	c := servertest.Start(t, func(c *instance.Config) { c.Engine.Memory = account }).Connect()
	c.Exec(createEvents)
	c.Exec("CREATE SOURCE feed INTO events FROM" + in.kafka())
	awaitStored(t, c, records)

	in.send(compressing(room), in.records(0, padded(room/2)))
	eventually(t, func(t *assert.CollectT) { assert.Contains(t, cell(c, "SHOW SOURCES", "last_error"), "--memory") })
	require.Equal(t, strconv.Itoa(records), c.Value("SELECT COUNT(*) FROM events"))
}

package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sequentdb/sequent/integration/servertest"
)

const trafficPartitions = 4

// traffic is questions and answers, one a second, partitioned by key and unevenly.
type traffic struct {
	records []*kgo.Record
	// matches has "k | ts" for each question that goes unanswered.
	matches []string
}

func newTraffic(in topic, events int) traffic {
	random := rand.New(rand.NewPCG(1, 2))
	var made traffic
	keys, asks := make([]int, events), make([]bool, events)
	for ts := range events {
		keys[ts], asks[ts] = min(random.IntN(8), random.IntN(8)), random.IntN(2) == 0
		kind := map[bool]string{true: "q", false: "a"}[asks[ts]]
		made.records = append(made.records, in.records(int32(keys[ts]/2), event(ts, kind, keys[ts]))...)
	}
	for ts := range events {
		answered := !asks[ts]
		for later := ts + 1; later <= min(ts+10, events-1); later++ {
			answered = answered || keys[later] == keys[ts] && !asks[later]
		}
		if !answered {
			made.matches = append(made.matches, fmt.Sprintf("%d | %d", keys[ts], ts))
		}
	}
	for partition := range int32(trafficPartitions) {
		made.records = append(made.records, in.records(partition, event(events+100, "end", 0))...)
	}
	return made
}

// requireInOrderPerKey checks that the records are the matches, each once.
func (made traffic) requireInOrderPerKey(t *testing.T, records []*kgo.Record) {
	t.Helper()
	byKey := func(lines []string) []string {
		return slices.SortedStableFunc(slices.Values(lines), func(a, b string) int { return int(a[0]) - int(b[0]) })
	}
	require.Equal(t, byKey(made.matches), byKey(fieldsOf(t, records, "k", "ts")))
}

func TestShardsTogetherGiveTheMatchesOfOneServer(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	in := b.newTopic(trafficPartitions)
	made := newTraffic(in, 20_000)
	b.send(b.client, made.records)
	for _, shards := range [][]string{{"1/1"}, {"1/2", "2/2"}} {
		out := b.newTopic(3)
		var clients []*servertest.Client
		for _, shard := range shards {
			_, c := startFeed(t, in, "shard = '"+shard+"'")
			c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka("key = 'k'", "start = 'earliest'"))
			clients = append(clients, c)
		}
		stored := 0
		for _, c := range clients {
			await(t, c, "SHOW PATTERNS", "clock late_events", "1970-01-01 05:35:00 | 0")
			awaitSent(t, c)
			require.Equal(t, c.Query("BACKTEST p").Only("k", "ts").Lines(), c.Lines("SELECT k, ts FROM p"))
			count, _ := strconv.Atoi(c.Value("SELECT COUNT(*) FROM events"))
			stored += count
		}
		require.Len(t, made.records, stored)
		made.requireInOrderPerKey(t, out.consume())
	}
}

func TestExactlyOnceThroughKills(t *testing.T) {
	t.Parallel()
	const rounds, bursts, perBurst = 8, 20, 50
	b := newBroker(t)
	in, out := b.newTopic(trafficPartitions), b.newTopic(3)
	made := newTraffic(in, rounds*bursts*perBurst)
	data := t.TempDir()
	server := servertest.Spawn(t, data)
	c := server.Connect()
	// The producer's batches reach the partitions at different moments.
	c.Exec(fmt.Sprintf("%s LATENESS %d SECONDS", createEvents, perBurst))
	c.Exec(unanswered)
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka("key = 'k'"))
	c.Exec("CREATE SOURCE feed INTO events FROM" + in.kafka())
	random := rand.New(rand.NewPCG(3, 4))
	unsent := made.records
	for range rounds {
		await(t, c, "SHOW SINKS", "state", "running")
		killAt := bursts/2 + random.IntN(bursts/2)
		for burst := range bursts {
			b.send(b.client, unsent[:perBurst])
			unsent = unsent[perBurst:]
			time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
			if burst == killAt {
				server.Kill()
			} else if burst == bursts/4 && b.fake != nil {
				b.fake.ShufflePartitionLeaders()
				b.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.UnknownServerError})
			}
		}
		server = servertest.Spawn(t, data)
		c = server.Connect()
	}
	b.send(b.client, unsent)
	awaitStored(t, c, len(made.records))
	await(t, c, "SELECT COUNT(*) FROM p", "", strconv.Itoa(len(made.matches)))
	awaitSent(t, c)
	require.Equal(t, strconv.Itoa(len(made.records)), c.Value("SELECT COUNT(*) FROM events"))
	require.Equal(t, made.matches, c.Lines("SELECT k, ts FROM p"))
	requireNoneLate(t, c)
	made.requireInOrderPerKey(t, out.consume())
}

// The example runs as its comments say, with kcat on both sides.
func TestExampleWithKcat(t *testing.T) {
	t.Parallel()
	kcat := servertest.Program(t, "kcat")
	b := newBroker(t)
	in, out := b.newTopic(1), b.newTopic(2)
	example, err := os.ReadFile("../../examples/kafka.sql")
	require.NoError(t, err)
	c := servertest.Start(t).Connect()
	c.Script(strings.NewReplacer("localhost:9092", b.address, "'payments'", "'"+in.name+"'", "'alerts'", "'"+out.name+"'").Replace(string(example)))

	run := func(input string, arguments ...string) string {
		command := exec.CommandContext(t.Context(), kcat, append(arguments, "-b", b.address)...)
		command.Stdin, command.Stderr = strings.NewReader(input), t.Output()
		output, err := command.Output()
		require.NoError(t, err)
		return string(output)
	}
	run(strings.Join(regexp.MustCompile(`\{.*\}\n`).FindAllString(string(example), -1), ""), "-P", "-t", in.name, "-z", "gzip")
	await(t, c, "SELECT card, amount FROM card_testing", "", "4417 | 899")
	awaitSent(t, c)
	require.Regexp(t, `^4417 \{"match_id":1,"match_start":"2025-03-01T09:00:00.000000Z",.*"card":"4417","amount":899.00,.*\}\n$`,
		run("", "-C", "-t", out.name, "-e", "-q", "-K", " ", "-X", "isolation.level=read_committed"))
}

func TestManualPage(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	in, out := b.newTopic(1), b.newTopic(1)
	page, err := os.ReadFile("../../docs/kafka.md")
	require.NoError(t, err)
	c := servertest.Start(t).Connect()
	local := strings.NewReplacer("localhost:9092", b.address, "'quotes'", "'"+in.name+"'", "'alerts'", "'"+out.name+"'")
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		c.Script(local.Replace(block[1]))
	}
	in.produce(0, `{"ts": "2025-03-01T09:00:00Z", "symbol": "A", "bid": 11}`, `{"ts": "2025-03-01T10:00:00Z", "symbol": "A", "bid": 9}`)
	await(t, c, "SHOW SINKS", "last_match_id", "1")
	require.Equal(t, []string{"A | 2025-03-01T09:30:00.000000Z"}, fieldsOf(t, out.consume(), "symbol", "match_time"))
}

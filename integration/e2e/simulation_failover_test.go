package e2e

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/storagetest"
)

var firstSeed = flag.Uint64("simulation.first", 0, "the first seed of the failover simulation, and of the test of explanations")

// TestFailoverSimulation is TestCrashSimulation with a replicated group for the server that fails. Both sides also have a source and sinks.
func TestFailoverSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*simulationSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			f := &failover{group: newGroup(newSimulation(t, seed), "in", "steady", "shaky"), hooks: map[string]string{}}
			f.begin()
			f.connect()
			for range *simulationSteps / 3 {
				switch roll := f.IntN(100); {
				case roll < 15:
					f.passTime(time.Duration(f.IntN(6)) * 500 * time.Millisecond)
				case roll < 27:
					f.loseThePrimaryDuring(f.script.next())
				case roll < 42:
					f.disturb()
					f.onBoth(f.script.next())
				case roll < 52:
					f.feed()
				default:
					f.onBoth(f.script.next())
				}
			}
			f.feed()
			f.requireAlike()
			f.requireSentOnce()
		})
	}
}

type failover struct {
	*group
	fed int

	mu sync.Mutex
	// hooks maps each id that the group's webhook has sent to its body.
	hooks map[string]string
}

func (f *failover) connect() {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		f.mu.Lock()
		defer f.mu.Unlock()
		if id := r.Header.Get("webhook-id"); err == nil {
			assert.Equal(f.t, cmp.Or(f.hooks[id], string(body)), string(body))
			f.hooks[id] = string(body)
		}
	}))
	f.t.Cleanup(receiver.Close)
	for topic, c := range map[string]*servertest.Client{"steady": f.steady, "shaky": f.shaky} {
		c.Script(fmt.Sprintf(`CREATE DATABASE fed;
			CREATE STREAM fed.d (t INT, k INT) TIME t SECONDS;
			CREATE PATTERN fed.pairs AS EVENT SEQ(fed.d a, fed.d b) WHERE [k] WITHIN 4 SECONDS RETURN a.t, b.t AS u;
			CREATE SOURCE fed.feed INTO fed.d FROM KAFKA (brokers = '%s', topic = 'in');
			CREATE SINK fed.results FROM fed.pairs, sequent.base INTO KAFKA (brokers = '%[1]s', topic = '%s');`, f.config.Kafka["brokers"], topic))
	}
	f.shaky.Exec(fmt.Sprintf("CREATE SINK fed.hook FROM fed.pairs INTO WEBHOOK (url = '%s')", receiver.URL))
}

// feed waits until both sides have stored the records, which keeps their _seq alike. The sinks go on into the next steps.
func (f *failover) feed() {
	var records []*kgo.Record
	for range 2 + f.IntN(8) {
		f.fed++
		records = append(records, &kgo.Record{Topic: "in", Value: fmt.Appendf(nil, `{"t": %d, "k": %d}`, f.fed, f.fed/2%3)})
	}
	require.NoError(f.t, f.client.ProduceSync(f.t.Context(), records...).FirstErr())
	if f.IntN(3) == 0 {
		time.Sleep(time.Duration(f.IntN(3000)) * time.Microsecond)
		f.loseThePrimary()
		defer f.passTime(longestDelay)
	}
	for _, c := range []*servertest.Client{f.steady, f.shaky} {
		f.await("the source", func() bool { return c.Value("SELECT COUNT(*) >= ? FROM fed.d", f.fed) == "1" })
	}
}

// disturb does what must cost no statement its answer.
func (f *failover) disturb() {
	switch standby := f.others()[0]; f.IntN(4) {
	case 0:
		f.restart(standby)
	case 1:
		f.members[pick(f.Rand, f.leader, f.leader, standby)].losses.Add(1 + f.Int32N(4))
	case 2:
		f.repeatRecords()
	case 3:
		f.isDown.Store(true)
		time.AfterFunc(time.Duration(f.IntN(60))*time.Millisecond, func() { f.isDown.Store(false) })
	}
}

func (f *failover) loseThePrimaryDuring(statements []string) {
	before, old, answer := snapshot(f.steady), f.shaky, make(chan error, 1)
	if f.IntN(4) == 0 {
		f.members[f.leader].losses.Add(1)
	}
	go func() { answer <- f.run(old, statements) }()
	time.Sleep(time.Duration(f.IntN(pick(f.Rand, 300, 3000, 10000))) * time.Microsecond)
	f.loseThePrimary()
	acknowledged := <-answer == nil
	old.Disconnect()
	f.afterStart(statements, before, acknowledged)
}

func (f *failover) loseThePrimary() {
	lost, term, others := f.leader, f.term(), f.others()
	switch m := f.members[lost]; f.IntN(5) {
	case 0, 1:
		left := f.kill(lost)
		f.elect(term, others...)
		f.start(lost, pick(f.Rand, left, storagetest.NewDisk()))
	case 2:
		m.frozen.Lock()
		func() {
			defer m.frozen.Unlock()
			f.elect(term, others...)
		}()
		f.await("the old primary to step down", func() bool { return m.Primary() == nil })
	case 3:
		require.NoError(f.t, m.Close())
		f.elect(term, others...)
		f.start(lost, m.disk)
	case 4:
		for i := range f.members {
			f.restart(i)
		}
		f.elect(term, append(others, lost)...)
	}
}

func (f *failover) requireSentOnce() {
	const sources = "SELECT t, k FROM fed.d"
	require.Len(f.t, f.shaky.Lines(sources), f.fed)
	require.Equal(f.t, f.steady.Lines("SELECT * FROM fed.pairs"), f.shaky.Lines("SELECT * FROM fed.pairs"))
	pairs := len(f.steady.Lines("SELECT * FROM fed.pairs"))
	for _, c := range []*servertest.Client{f.steady, f.shaky} {
		f.await("the sinks", func() bool { return c.Value("SELECT SUM(`lag`) FROM information_schema.sinks") == "0" })
	}
	want := f.sent("steady")
	require.Len(f.t, want, pairs+len(f.steady.Lines("SELECT * FROM base")))
	require.Equal(f.t, want, f.sent("shaky"))
	f.mu.Lock()
	defer f.mu.Unlock()
	require.Len(f.t, f.hooks, pairs, "a match keeps its id")
}

// sent returns a topic's committed records, sorted since two patterns take turns by chance.
func (f *failover) sent(topic string) (values []string) {
	const last = "the end"
	require.NoError(f.t, f.client.ProduceSync(f.t.Context(), &kgo.Record{Topic: topic, Value: []byte(last)}).FirstErr())
	reader, err := kgo.NewClient(kgo.SeedBrokers(f.kafka.ListenAddrs()...), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	require.NoError(f.t, err)
	defer reader.Close()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	for {
		fetches := reader.PollFetches(ctx)
		require.NoError(f.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if string(record.Value) == last {
				return slices.Sorted(slices.Values(values))
			}
			values = append(values, string(record.Value))
		}
	}
}

package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/servertest"
)

// BenchmarkBacklog reads b.N records from four partitions. Give it a count, such as -benchtime 1000000x.
func BenchmarkBacklog(b *testing.B) {
	in := newBroker(b).newTopic(4)
	random := rand.New(rand.NewPCG(1, 1))
	var records []*kgo.Record
	for ts := range b.N {
		k := random.IntN(1000)
		value := fmt.Sprintf(`{"ts":%d,"kind":"E%d","k":%d,"v":%d}`, ts, random.IntN(20), k, random.IntN(1000))
		if records = append(records, in.records(int32(k%4), value)...); len(records) == 10_000 || ts == b.N-1 {
			in.send(in.client, records)
			records = nil
		}
	}
	c := servertest.Start(b).Connect()
	c.Exec("CREATE STREAM events (ts BIGINT, kind VARCHAR(8), k INT, v INT) TIME ts MILLISECONDS")
	b.ReportAllocs()
	b.ResetTimer()
	c.Exec("CREATE SOURCE feed INTO events FROM" + in.kafka())
	awaitStored(b, c, b.N)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
}

// BenchmarkLatency times a record from its producer, through a source, a pattern and a sink, to a consumer.
func BenchmarkLatency(b *testing.B) {
	cluster := newBroker(b)
	in, out := cluster.newTopic(4), cluster.newTopic(1)
	c := servertest.Start(b).Connect()
	c.Exec(createEvents)
	c.Exec("CREATE PATTERN p AS EVENT events")
	c.Exec("CREATE SOURCE feed INTO events FROM" + in.kafka())
	c.Exec("CREATE SINK alerts FROM p INTO" + out.kafka())
	consumer := cluster.newClient(kgo.ConsumeTopics(out.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	var took []time.Duration
	for b.Loop() {
		began := time.Now()
		in.produce(int32(len(took)%4), event(len(took), "x", 0))
		require.Equal(b, 1, consumer.PollFetches(b.Context()).NumRecords())
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
}

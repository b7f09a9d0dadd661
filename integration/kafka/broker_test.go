package kafka_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

const patience = 90 * time.Second

// broker is a Kafka cluster for one test.
type broker struct {
	t       testing.TB
	address string
	// fake is nil for a real cluster.
	fake    *kfake.Cluster
	options []kfake.Opt
	client  *kgo.Client
	admin   *kadm.Client
}

// newBroker returns the cluster that SEQUENT_TEST_KAFKA names, or else a fake one.
func newBroker(t testing.TB) *broker {
	address := os.Getenv("SEQUENT_TEST_KAFKA")
	if address == "" {
		return newFakeBroker(t)
	}
	b := &broker{t: t, address: address}
	b.connect()
	return b
}

// newFakeBroker is for tests that inject faults.
func newFakeBroker(t testing.TB, options ...kfake.Opt) *broker {
	b := &broker{t: t, options: options}
	b.start()
	t.Cleanup(b.stop)
	var ports []int
	for _, address := range b.fake.ListenAddrs() {
		ports = append(ports, int(netip.MustParseAddrPort(address).Port()))
	}
	b.options = append(b.options, kfake.Ports(ports...))
	return b
}

func (b *broker) start() {
	eventually(b.t, func(t *assert.CollectT) { // a port can be taken for a moment
		var err error
		b.fake, err = kfake.NewCluster(b.options...)
		require.NoError(t, err)
	})
	b.address = strings.Join(b.fake.ListenAddrs(), ",")
	b.connect()
}

func (b *broker) stop() {
	if b.fake != nil {
		b.client.Close()
		b.fake.Close()
		b.fake = nil
	}
}

func (b *broker) connect() {
	b.client = b.newClient()
	b.admin = kadm.NewClient(b.client)
}

// newClient returns a client that writes each record to the partition that it names.
func (b *broker) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(b.address, ",")...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond), kgo.ProducerLinger(0))...)
	require.NoError(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

// topic is a topic of one test.
type topic struct {
	*broker
	name string
}

func (b *broker) newTopic(partitions int32) topic {
	created := topic{b, "sequent-test-" + uuid.NewString()}
	created.create(partitions)
	if b.fake == nil {
		b.t.Cleanup(func() { _, _ = b.admin.DeleteTopic(context.Background(), created.name) })
	}
	return created
}

func (p topic) create(partitions int32) {
	eventually(p.t, func(t *assert.CollectT) { // a deletion takes a moment
		_, err := p.admin.CreateTopic(p.t.Context(), partitions, -1, nil, p.name)
		require.NoError(t, err)
	})
	eventually(p.t, func(t *assert.CollectT) {
		ends, err := p.admin.ListEndOffsets(p.t.Context(), p.name)
		require.NoError(t, err)
		require.NoError(t, ends.Error())
	})
}

// kafka returns the end of a CREATE statement for the topic.
func (p topic) kafka(options ...string) string {
	return fmt.Sprintf(" KAFKA (%s)", strings.Join(append(options, "brokers = '"+p.address+"'", "topic = '"+p.name+"'"), ", "))
}

func (p topic) records(partition int32, values ...string) []*kgo.Record {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: p.name, Partition: partition, Value: []byte(value)}
	}
	return records
}

func (p topic) produce(partition int32, values ...string) {
	p.t.Helper()
	p.send(p.client, p.records(partition, values...))
}

func (b *broker) send(client *kgo.Client, records []*kgo.Record) {
	b.t.Helper()
	require.NoError(b.t, client.ProduceSync(b.t.Context(), records...).FirstErr())
}

// begin writes values in a transaction, and returns the function that ends it.
func (p topic) begin(partition int32, values ...string) func(kgo.TransactionEndTry) {
	client := p.newClient(kgo.TransactionalID(uuid.NewString()))
	require.NoError(p.t, client.BeginTransaction())
	p.send(client, p.records(partition, values...))
	return func(end kgo.TransactionEndTry) { require.NoError(p.t, client.EndTransaction(p.t.Context(), end)) }
}

// consume returns every committed record. No transaction may stay open.
func (p topic) consume() []*kgo.Record {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	client := p.newClient(kgo.ConsumeTopics(p.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, p.name)
	require.NoError(p.t, err)
	unread := map[int32]int64{}
	ends.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			unread[end.Partition] = end.Offset
		}
	})
	var records []*kgo.Record
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		require.NoError(p.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
			if record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
		}
	}
	return records
}

// fieldsOf returns a line for each record, with some fields of its value.
func fieldsOf(t testing.TB, records []*kgo.Record, names ...string) []string {
	var lines []string
	for _, record := range records {
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(record.Value, &fields))
		var cells []string
		for _, name := range names {
			cells = append(cells, strings.Trim(string(fields[name]), `"`))
		}
		lines = append(lines, strings.Join(cells, " | "))
	}
	return lines
}

func eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 10*time.Millisecond)
}

// await runs a statement until the named columns, or all of them, hold the wanted lines.
func await(t testing.TB, c *servertest.Client, statement, columns string, want ...string) {
	t.Helper()
	eventually(t, func(collect *assert.CollectT) {
		result, err := c.Try(t.Context(), statement)
		require.NoError(collect, err)
		shown := result
		if columns != "" {
			shown = result.Only(strings.Fields(columns)...)
		}
		require.Equal(collect, want, shown.Lines(), "%.2000s", strings.Join(result.Lines(), "\n"))
	})
}

func cell(c *servertest.Client, statement, column string) string {
	return c.Query(statement).Only(column).Rows[0][0]
}

func awaitStored(t testing.TB, c *servertest.Client, records int) {
	t.Helper()
	await(t, c, "SHOW SOURCES", "state lag records", "running | 0 | "+strconv.Itoa(records))
}

// awaitSent waits until the only sink has sent all the matches of the only pattern.
func awaitSent(t testing.TB, c *servertest.Client) {
	t.Helper()
	await(t, c, "SHOW SINKS", "state lag last_match_id", "running | 0 | "+cell(c, "SHOW PATTERNS", "last_match_id"))
}

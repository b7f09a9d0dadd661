// Package brokers reaches a Kafka cluster, and asks it the questions that sources, sinks and replication share.
package brokers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sequentdb/sequent/integration/internal/runner"
)

// RequestTimeout is how long the brokers get for a question that needs no waiting.
const RequestTimeout = 10 * time.Second

// MostFetchBytes is what a consumer asks a broker for at once.
const MostFetchBytes = 4 << 20

// Bound is one of the ends of a partition, as ListOffsets asks for it.
type Bound struct {
	timestamp int64
	isolation int8
}

// The isolation levels in a request.
const (
	ReadUncommitted = 0
	ReadCommitted   = 1
)

// The bounds.
var (
	LogStart = Bound{timestamp: -2}
	// StableEnd is where the first open transaction begins, or else LogEnd.
	StableEnd = Bound{timestamp: -1, isolation: ReadCommitted}
	LogEnd    = Bound{timestamp: -1, isolation: ReadUncommitted}
)

// Cluster is a connection to the brokers of one source, sink or member.
type Cluster struct {
	*kgo.Client
	brokers []string
}

// Connect makes a client that reads committed records only, and never moves to another offset by itself.
func (s *Settings) Connect(ctx context.Context, more ...kgo.Opt) (*Cluster, error) {
	secured, err := s.clientOptions()
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(slices.Concat(secured, []kgo.Opt{
		kgo.WithContext(ctx),
		kgo.SeedBrokers(s.Addresses...),
		kgo.ClientID("sequent"),
		kgo.DisableClientMetrics(),
		// Few retries, so that the cause is reported rather than a timeout. The worker retries for ever.
		kgo.RequestRetries(3),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(25*time.Millisecond<<min(tries, 6), time.Second) }),
		kgo.DialTimeout(RequestTimeout / 2),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// Without the markers of transactions, a position would stay behind the partition's end.
		kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		// A new partition waits for the fetch in flight.
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.FetchMaxBytes(MostFetchBytes),
		kgo.MaxDecompressBatchBytes(256 << 20),
	}, more)...)
	return &Cluster{Client: client, brokers: s.Addresses}, err
}

// Topic is what the brokers say of one.
type Topic struct {
	Name string
	// ID is zero for brokers before Kafka 2.8.
	ID uuid.UUID
	// Leaders has the broker of each partition.
	Leaders map[int32]int32
	// Replicas is the least number that a partition has, since one that is being moved has more.
	Replicas int16
	// Cluster is the cluster's id.
	Cluster string
	epochs  map[int32]int32
}

// Replaces reports whether the topic has been deleted and made again since it had an id.
func (t *Topic) Replaces(id uuid.UUID) bool { return Differ(t.ID, id) }

// Differ reports whether two ids are known to be of different topics.
func Differ(a, b uuid.UUID) bool { return a != b && a != uuid.Nil && b != uuid.Nil }

// ErrNoTopic is wrapped by the error of describing a topic that the broker does not have.
var ErrNoTopic = errors.New("does not exist")

// Describe asks a broker, never the client's cache.
func (c *Cluster) Describe(ctx context.Context, name string) (*Topic, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return nil, c.Unreachable(err)
	}
	if len(response.Topics) != 1 || response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code {
		return nil, fmt.Errorf("the topic %s %w", name, ErrNoTopic)
	}
	described := &response.Topics[0]
	if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
		return nil, fmt.Errorf("the topic %s: %w", name, err)
	}
	t := &Topic{Name: name, ID: described.TopicID, Leaders: map[int32]int32{}, epochs: map[int32]int32{}}
	if response.ClusterID != nil {
		t.Cluster = *response.ClusterID
	}
	for _, partition := range described.Partitions {
		t.Leaders[partition.Partition], t.epochs[partition.Partition] = partition.Leader, partition.LeaderEpoch
		if replicas := int16(len(partition.Replicas)); t.Replicas == 0 || replicas < t.Replicas {
			t.Replicas = replicas
		}
	}
	return t, nil
}

// Unreachable names the brokers in the error of a request.
func (c *Cluster) Unreachable(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("they did not answer in time")
	}
	return fmt.Errorf("cannot use the Kafka brokers at %s: %w", strings.Join(c.brokers, ", "), err)
}

// Offsets returns one end of some partitions. With an error, some may still be there.
func (c *Cluster) Offsets(ctx context.Context, name string, partitions []int32, end Bound) (map[int32]int64, error) {
	found := make(map[int32]int64, len(partitions))
	if len(partitions) == 0 {
		return found, nil
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = end.isolation
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: name}}
	for _, partition := range partitions {
		asked := kmsg.NewListOffsetsRequestTopicPartition()
		asked.Partition, asked.Timestamp = partition, end.timestamp
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, asked)
	}
	var failure error
	for _, shard := range c.RequestSharded(ctx, request) {
		if shard.Err != nil {
			failure = shard.Err
			continue
		}
		for _, t := range shard.Resp.(*kmsg.ListOffsetsResponse).Topics {
			for _, p := range t.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					failure = err
				} else if p.Offset >= 0 {
					found[p.Partition] = p.Offset
				}
			}
		}
	}
	for _, partition := range partitions {
		if _, has := found[partition]; !has {
			return found, fmt.Errorf("partition %d of the topic %s: %w", partition, name, cmp.Or(failure, error(kerr.OffsetNotAvailable)))
		}
	}
	return found, nil
}

// Reading says what to fetch.
type Reading struct {
	Partition int32
	From      int64
	Isolation int8
	// Bytes is about how much, and Wait how long to wait if there is nothing.
	Bytes int32
	Wait  time.Duration
	// SameLeader refuses the fetch if there has been an election since the topic was described.
	SameLeader bool
}

// Fetched is some of a partition.
type Fetched struct {
	Records []*kgo.Record
	// Next is the offset to go on from, and End the one after all that can be read.
	Next, End int64
}

// Fetch reads some of a partition. Unlike a consumer, it tells of the gaps that compaction and aborted transactions leave.
func (c *Cluster) Fetch(ctx context.Context, t *Topic, r Reading) (Fetched, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = r.Partition, r.From, cmp.Or(r.Bytes, 256<<10)
	if r.SameLeader {
		asked.CurrentLeaderEpoch = t.epochs[r.Partition]
	}
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = r.Isolation
	if r.Wait > 0 {
		request.MaxWaitMillis, request.MinBytes = int32(r.Wait.Milliseconds()), 1
	}
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.Name, TopicID: t.ID, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	response, err := request.RequestWith(ctx, c.Broker(int(t.Leaders[r.Partition])))
	if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return Fetched{Next: r.From, End: math.MaxInt64}, err
	}
	reading := kgo.ProcessFetchPartitionOpts{Offset: r.From, KeepControlRecords: true}
	if r.Isolation == ReadCommitted {
		reading.IsolationLevel = kgo.ReadCommitted()
	}
	fetched, next := kgo.ProcessFetchPartition(reading, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	return Fetched{Records: fetched.Records, Next: next, End: fetched.HighWatermark}, fetched.Err
}

// AwaitTopic describes a topic that has just been made. It takes a moment until every broker knows it.
func (c *Cluster) AwaitTopic(ctx context.Context, name string) (*Topic, error) {
	for {
		t, err := c.Describe(ctx, name)
		if err == nil {
			_, err = c.Offsets(ctx, name, []int32{0}, LogEnd)
		}
		if err == nil || !runner.Sleep(ctx, runner.FirstPause) {
			return t, err
		}
	}
}

// Configs returns a topic's settings.
func (c *Cluster) Configs(ctx context.Context, name string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	described, err := kadm.NewClient(c.Client).DescribeTopicConfigs(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings of the topic %s: %w", name, err)
	}
	configs := map[string]string{}
	for _, topic := range described {
		if topic.Err != nil {
			return nil, fmt.Errorf("cannot read the settings of the topic %s: %w", name, topic.Err)
		}
		for _, config := range topic.Configs {
			configs[config.Key] = config.MaybeValue()
		}
	}
	return configs, nil
}

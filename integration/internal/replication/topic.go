package replication

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
)

const partition = 0

// errTrimmed is the error of reading from where the log no longer reaches.
var errTrimmed = errors.New("the log has been trimmed past this member's position")

// topic is the log as one goroutine reads it.
type topic struct {
	*brokers.Cluster
	name string
	// described is nil after any trouble, until the topic has been checked again.
	described *brokers.Topic
	// isTrusted tells that the last record has been seen again since then.
	isTrusted bool
	// A broker that has just started may not know the topic, so it may be missing for a while.
	patience     time.Duration
	missingSince time.Time
}

// connect leaves the producer's idempotence off: the ledger sees to order and repeats, and so a failed write may be told at once.
func (c *checked) connect(ctx context.Context) (*topic, error) {
	const timeout = 5 * time.Second
	cluster, err := c.settings.Connect(ctx, append([]kgo.Opt{
		kgo.DefaultProduceTopic(c.settings.Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.DisableIdempotentWrite(),
		kgo.MaxProduceRequestsInflightPerBroker(5),
		kgo.RecordRetries(1),
		kgo.UnknownTopicRetries(1),
		kgo.ProduceRequestTimeout(timeout),
		kgo.RequestTimeoutOverhead(timeout),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.MaxBufferedRecords(math.MaxInt32), // each is of a writer that waits for it
	}, c.ClientOptions...)...)
	return &topic{Cluster: cluster, name: c.settings.Topic, patience: c.Lease}, err
}

func (t *topic) describe(ctx context.Context) (*brokers.Topic, error) {
	described, err := t.Describe(ctx, t.name)
	if !errors.Is(err, brokers.ErrNoTopic) {
		t.missingSince = time.Time{}
		return described, err
	}
	if t.missingSince.IsZero() {
		t.missingSince = time.Now()
	} else if time.Since(t.missingSince) > t.patience {
		return nil, runner.Fatalf("%w. Check --replicate-topic, or make it with `sequent replication init`; if it was deleted, first `detach` the member that had got furthest", err)
	}
	return nil, err
}

// check makes sure that the topic is a ledger's, unless that is known.
func (t *topic) check(ctx context.Context, l *ledger) error {
	if t.described != nil {
		return nil
	}
	described, err := t.describe(ctx)
	switch {
	case err != nil:
		return err
	case described.Cluster != l.Cluster:
		return runner.Fatalf("this directory follows a topic in the Kafka cluster %s, but the brokers are of %s. Check --replicate-brokers. %s", l.Cluster, described.Cluster, startAnew)
	case described.Replaces(l.Topic):
		return runner.Fatalf("the topic %s is not the one that this directory follows, or was deleted and made again. Check --replicate-topic. %s", t.name, startAnew)
	}
	t.described, t.isTrusted = described, false
	return nil
}

func (t *topic) doubt() { t.described = nil }

// received is a record of the log.
type received struct {
	header
	offset int64
	value  []byte
	time   time.Time
	counts bool
}

// read has a ledger take some of the next records, and visits each until told false. It reports whether that was all there is.
func (t *topic) read(ctx context.Context, l *ledger, how brokers.Reading, visit func(*received) (bool, error)) (isAll bool, err error) {
	defer func() {
		if err != nil {
			t.doubt()
		}
	}()
	if err := t.check(ctx, l); err != nil {
		return false, err
	}
	how.From, how.SameLeader = l.Next, true
	if t.isTrusted = t.isTrusted || l.Last == 0; !t.isTrusted {
		how.From--
	}
	fetched, err := t.Fetch(ctx, t.described, how)
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return false, t.whyOutOfRange(ctx, l, how.From)
	} else if err != nil {
		return false, t.Unreachable(err)
	}
	for _, record := range fetched.Records {
		sum := checksum(record.Key, record.Value)
		if !t.isTrusted {
			if t.isTrusted = record.Offset == how.From && sum == l.Last; !t.isTrusted {
				return false, errChanged("the record at offset %d is another", how.From)
			}
			continue
		}
		r := received{offset: record.Offset, value: record.Value, time: record.Timestamp}
		if json.Unmarshal(record.Key, &r.header) != nil {
			r.header = header{}
		}
		if r.counts, err = l.take(r.offset, &r.header, sum); err != nil {
			return false, err
		}
		if goesOn, err := visit(&r); !goesOn || err != nil {
			return false, err
		}
	}
	return t.isTrusted && l.Next >= fetched.End, nil
}

func (t *topic) whyOutOfRange(ctx context.Context, l *ledger, from int64) error {
	t.doubt()
	if err := t.check(ctx, l); err != nil {
		return err
	}
	starts, err := t.Offsets(ctx, t.name, []int32{partition}, brokers.LogStart)
	switch {
	case err != nil:
		return t.Unreachable(err)
	case from < starts[partition]:
		return errTrimmed
	}
	return errChanged("it ends before offset %d", from)
}

// write returns once the brokers have a record with no value.
func (t *topic) write(ctx context.Context, h *header) error {
	if err := t.ProduceSync(ctx, &kgo.Record{Key: h.encode()}).FirstErr(); err != nil {
		return t.Unreachable(err)
	}
	return nil
}

// trim deletes what a member does not need to read on from an offset. Any goroutine may call it.
func (t *topic) trim(ctx context.Context, next int64) error {
	var offsets kadm.Offsets
	offsets.AddOffset(t.name, partition, max(next-1, 0), -1)
	responses, err := kadm.NewClient(t.Client).DeleteRecords(ctx, offsets)
	if err = cmp.Or(err, responses.Error()); err != nil {
		return fmt.Errorf("cannot trim the topic %s: %w", t.name, err)
	}
	return nil
}

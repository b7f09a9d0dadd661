package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
)

// progressPartition holds every cursor, however many partitions the progress topic has.
const progressPartition = 0

// cursor is the value of a record in the progress topic, whose key is the sink's identity. The names are for people.
type cursor struct {
	Database string `json:"database"`
	Sink     string `json:"sink"`
	MatchID  uint64 `json:"match_id"`
	// Clock is the pattern's, once it had found that match. Records of format 1's release have neither it nor Digest.
	Clock  *int64  `json:"clock,omitempty"`
	Digest *digest `json:"digest,omitempty"`
}

func (c *cursor) history() history { return historyOf(c.MatchID, c.Digest) }

// writerHeader names the header that says which claim a progress record was written under.
const writerHeader = "writer"

// claim is a worker's hold on its sink's identity. Kafka always lets the newest
// client win, so a worker that connects again must itself give way to a later one.
type claim struct {
	// writer is random, and tells this worker from those of other starts and servers.
	writer string
	// The worker's last record is at offset in the progress topic of this id, if taken is set.
	taken   bool
	topicID uuid.UUID
	offset  int64
}

func (j *sinkJob) progressRecord(key string, value []byte) *kgo.Record {
	return &kgo.Record{
		Topic: j.settings.progressTopic, Key: []byte(key), Value: value,
		Headers: []kgo.RecordHeader{{Key: writerHeader, Value: []byte(j.claim.writer)}},
	}
}

func (j *sinkJob) fenceKey() string { return j.state.Identity + "/fence" }

// ensureProgressTopic creates the topic unless it exists.
func ensureProgressTopic(ctx context.Context, c *brokers.Cluster, name string, replicas int16) (*brokers.Topic, error) {
	t, err := c.Describe(ctx, name)
	if !errors.Is(err, brokers.ErrNoTopic) {
		return t, err
	}
	ctx, cancel := context.WithTimeout(ctx, brokers.RequestTimeout)
	defer cancel()
	// Small segments, since the newest is never compacted. Confluent Cloud takes none under 50 MiB, and some services allow no choice.
	configs := map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new("52428800")}
	admin := kadm.NewClient(c.Client)
	_, err = admin.CreateTopic(ctx, 1, replicas, configs, name)
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) {
		delete(configs, "segment.bytes")
		_, err = admin.CreateTopic(ctx, 1, replicas, configs, name)
	}
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return nil, fmt.Errorf("cannot create the topic %s, where sinks keep their progress; "+
			"create it with cleanup.policy=compact, or name another one with progress_topic: %w", name, err)
	}
	return c.AwaitTopic(ctx, name)
}

// findCursor fences the sink's earlier producer, and then learns from the progress topic what it had committed.
func (j *sinkJob) findCursor(ctx, lingering context.Context, c *brokers.Cluster, output *brokers.Topic) error {
	t, err := ensureProgressTopic(ctx, c, j.settings.progressTopic, output.Replicas)
	if err != nil {
		return err
	}
	if t.Replicas < output.Replicas && !j.claim.taken {
		j.Warn(fmt.Errorf("the topic %s has %d replicas but the progress topic %s only %d, so losing a broker can stop the sink; give it more",
			output.Name, output.Replicas, t.Name, t.Replicas))
	}
	// Another sink's open transaction can hide the end of the topic until it times out.
	limited, cancel := context.WithTimeout(ctx, 2*transactionTimeout)
	defer cancel()
	if err := j.takeIdentity(limited, lingering, c, t); err != nil {
		return err
	}
	var committed *cursor
	lost := t.Replaces(j.state.TopicID) || j.claim.offset < j.state.Offset
	if !lost {
		committed, err = j.lastCursor(limited, c, j.claim.offset)
		if lost = errors.Is(err, kerr.OffsetOutOfRange); err != nil && !lost {
			return fmt.Errorf("reading the topic %s: %w", t.Name, err)
		}
	}
	if lost && j.state.InDoubt {
		return runner.Fatalf("the sink's progress is gone from the topic %s, so it cannot tell what it has sent after match_id %d; "+
			"drop it and create it again with start = the last match_id in the topic %s", t.Name, j.state.Sent, j.settings.Topic)
	}
	if committed != nil && committed.MatchID > j.state.Sent {
		if err := j.reconcile(ctx, committed); err != nil {
			return err
		}
	}
	j.state.TopicID, j.state.Offset, j.state.InDoubt = t.ID, j.claim.offset, true
	return j.save(true)
}

// takeIdentity fences whoever had the sink's transactional id, unless they took it from this worker.
func (j *sinkJob) takeIdentity(ctx, lingering context.Context, c *brokers.Cluster, t *brokers.Topic) error {
	if j.claim.taken && !t.Replaces(j.claim.topicID) {
		rivalled, err := j.hasRival(ctx, c, t)
		if err != nil && !errors.Is(err, kerr.OffsetOutOfRange) {
			return fmt.Errorf("reading the topic %s: %w", t.Name, err)
		}
		if rivalled {
			j.state.InDoubt = true
			return errors.Join(errFenced, j.save(false))
		}
	}
	if _, _, err := c.ProducerID(ctx); err != nil {
		return fmt.Errorf("taking the transactional id %s: %w", j.state.Identity, err)
	}
	// An end offset may never be reached in a compacted topic, but this record will. Having no value, it goes away by itself.
	fence := j.progressRecord(j.fenceKey(), nil)
	if err := transact(lingering, c, []*kgo.Record{fence}); err != nil {
		return err
	}
	j.claim.taken, j.claim.topicID, j.claim.offset = true, t.ID, fence.Offset
	return nil
}

// hasRival reports whether another worker has written for the sink since this
// one did. Open transactions count, and so the worker's own hides nothing.
func (j *sinkJob) hasRival(ctx context.Context, c *brokers.Cluster, t *brokers.Topic) (bool, error) {
	ends, err := c.Offsets(ctx, t.Name, []int32{progressPartition}, brokers.LogEnd)
	if err != nil {
		return false, err
	}
	isOurs := func(h kgo.RecordHeader) bool { return h.Key == writerHeader && string(h.Value) == j.claim.writer }
	isRivals := func(record *kgo.Record) bool {
		key := string(record.Key)
		return (key == j.state.Identity || key == j.fenceKey()) && !slices.ContainsFunc(record.Headers, isOurs)
	}
	for from := j.claim.offset; from < ends[progressPartition]; {
		fetched, err := c.Fetch(ctx, t, brokers.Reading{Partition: progressPartition, From: from})
		if rivalled := slices.ContainsFunc(fetched.Records, isRivals); rivalled || err != nil || fetched.Next <= from {
			return rivalled, err
		}
		from = fetched.Next
	}
	return false, nil
}

// lastCursor returns the sink's last cursor from the stored offset up to another, or nil.
func (j *sinkJob) lastCursor(ctx context.Context, c *brokers.Cluster, through int64) (*cursor, error) {
	name := j.settings.progressTopic
	c.AddConsumePartitions(map[string]map[int32]kgo.Offset{name: {progressPartition: kgo.NewOffset().At(j.state.Offset)}})
	defer c.PurgeTopicsFromConsuming(name)
	var last *cursor
	for {
		fetches := c.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			if record.Offset >= through {
				return last, nil
			}
			if string(record.Key) != j.state.Identity || record.Value == nil {
				continue
			}
			last = &cursor{}
			if err := json.Unmarshal(record.Value, last); err != nil {
				return nil, err
			}
		}
	}
}

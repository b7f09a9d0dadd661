package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/decode"
	"github.com/sequentdb/sequent/integration/internal/registry"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// delivery is one poll, ready to commit.
type delivery struct {
	txn *ingest.Txn
	// positions has the partitions that moved. Their Newest is that of this poll alone.
	positions  map[int32]position
	stored     uint64
	rejections runner.Rejections
}

// fetchError is the trouble of one partition.
type fetchError struct {
	topic     string
	partition int32
	cause     error
}

func (e *fetchError) Error() string {
	return fmt.Sprintf("reading partition %d of the topic %s: %v", e.partition, e.topic, e.cause)
}

func (e *fetchError) Unwrap() error { return e.cause }

// reader polls and decodes records.
type reader struct {
	engine   *engine.Engine
	source   *catalog.Source
	settings *settings
	cluster  *brokers.Cluster
	intake   *intake
	claim    memory.Claim
	topicID  uuid.UUID
	streams  []*catalog.Stream
	decoder  *decode.Decoder
	registry *registry.Registry
	// buffer holds the JSON of a record that had a schema.
	buffer     []byte
	deliveries chan *delivery
}

func newReader(j *sourceJob, c *brokers.Cluster, in *intake, claim memory.Claim) *reader {
	return &reader{
		engine: j.Engine, source: j.source, settings: j.settings, cluster: c, topicID: j.state.TopicID,
		intake: in, registry: &j.registry, claim: claim, deliveries: make(chan *delivery),
	}
}

func (r *reader) run(ctx context.Context) error {
	for {
		fetches, err := r.poll(ctx)
		if err != nil {
			return err
		}
		d := &delivery{txn: r.engine.Log.Begin(), positions: map[int32]position{}}
		if err := r.fill(ctx, d, fetches); err != nil {
			d.txn.Rollback()
			return err
		}
		select {
		case r.deliveries <- d:
		case <-ctx.Done():
			d.txn.Rollback()
			return nil
		}
	}
}

// poll waits for records, and draws on the account for them until the next poll.
func (r *reader) poll(ctx context.Context) (kgo.Fetches, error) {
	const copies = 3 // the records, their events, and the fetch that comes meanwhile
	r.claim.Release()
	fetches := r.cluster.PollFetches(ctx)
	if err := cmp.Or(ctx.Err(), r.check(fetches), r.followStreams()); err != nil {
		return nil, err
	}
	unpacked := r.intake.polled()
	r.intake.limit(r.cluster)
	if err := r.claim.Set(copies * unpacked); err != nil {
		return nil, fmt.Errorf("reading a batch of the topic %s: %w", r.settings.Topic, err)
	}
	return fetches, nil
}

// check refuses a whole poll for any error: after data loss the client has already moved on by itself.
func (r *reader) check(fetches kgo.Fetches) (err error) {
	fetches.EachError(func(_ string, partition int32, cause error) {
		if _, lost := errors.AsType[*kgo.ErrDataLoss](cause); lost || err == nil {
			err = &fetchError{topic: r.settings.Topic, partition: partition, cause: cause}
		}
	})
	for _, fetch := range fetches {
		for _, t := range fetch.Topics {
			if brokers.Differ(t.TopicID, r.topicID) {
				return errRecreated(t.Topic)
			}
		}
	}
	return err
}

// followStreams takes up changes of their columns.
func (r *reader) followStreams() error {
	streams, err := streamsOf(r.engine.Catalog(), r.source)
	if err == nil && !slices.Equal(streams, r.streams) {
		r.streams, r.decoder = streams, decode.New(streams, r.settings.decoding)
	}
	return err
}

func (r *reader) fill(ctx context.Context, d *delivery, fetches kgo.Fetches) (err error) {
	if len(r.streams) == 1 {
		err = d.txn.Expect(r.streams[0], fetches.NumRecords())
	}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if err == nil && len(p.Records) > 0 {
			err = r.fillPartition(ctx, d, p.Records)
		}
	})
	return err
}

func (r *reader) fillPartition(ctx context.Context, d *delivery, records []*kgo.Record) error {
	last := records[len(records)-1]
	at := position{Next: last.Offset + 1, Epoch: last.LeaderEpoch, Newest: column.Beginning}
	for _, record := range records {
		if record.Attrs.IsControl() {
			continue
		}
		key, value, err := r.unframed(ctx, record)
		switch {
		case err == nil:
		case errors.Is(err, registry.ErrUnreadable):
			return runner.Fatalf("offset %d in partition %d: %w", record.Offset, record.Partition, err)
		case errors.Is(err, registry.ErrUnavailable) || ctx.Err() != nil:
			return &fetchError{topic: record.Topic, partition: record.Partition, cause: err}
		default:
			d.reject(record, err)
			continue
		}
		stream, row, err := r.decoder.Decode(key, value, record.Timestamp)
		if err == nil {
			if err = d.txn.Append(ctx, stream, row); err != nil && !ingest.BlamesRow(err) {
				return err
			}
		}
		if err != nil {
			d.reject(record, err)
			continue
		}
		d.stored++
		if !stream.IsStamped() {
			eventTime, _ := ingest.EventTime(stream, row[stream.TimeColumn]) // Append has checked it
			at.Newest = max(at.Newest, eventTime)
		}
	}
	d.positions[last.Partition] = at
	return nil
}

func (d *delivery) reject(record *kgo.Record, reason error) {
	d.rejections.Add(connector.Rejected{Partition: record.Partition, Offset: record.Offset, Reason: reason.Error(), Key: record.Key, Value: record.Value})
}

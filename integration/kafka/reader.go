package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/kafka/internal/decode"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// A source keeps its newest rejected records, and the start of each one's key and value.
const (
	maxRejections     = 10_000
	maxRejectionBytes = 16 << 10
)

// delivery is one poll, ready to commit.
type delivery struct {
	txn *ingest.Txn
	// positions has the partitions that moved. Their Newest is that of this poll alone.
	positions        map[int32]position
	stored, rejected uint64
	// rejections ends with the last of the rejected records.
	rejections []rejection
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
	engine     *engine.Engine
	source     *catalog.Source
	settings   *settings
	cluster    *cluster
	intake     *intake
	claim      memory.Claim
	topicID    uuid.UUID
	streams    []*catalog.Stream
	decoder    *decode.Decoder
	deliveries chan *delivery
}

func newReader(j *sourceJob, c *cluster, in *intake, claim memory.Claim) *reader {
	return &reader{
		engine: j.Engine, source: j.source, settings: j.settings, cluster: c, topicID: j.state.TopicID,
		intake: in, claim: claim, deliveries: make(chan *delivery),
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
		return nil, fmt.Errorf("reading a batch of the topic %s: %w", r.settings.topic, err)
	}
	return fetches, nil
}

// check refuses a whole poll for any error: after data loss the client has already moved on by itself.
func (r *reader) check(fetches kgo.Fetches) (err error) {
	fetches.EachError(func(_ string, partition int32, cause error) {
		if _, lost := errors.AsType[*kgo.ErrDataLoss](cause); lost || err == nil {
			err = &fetchError{topic: r.settings.topic, partition: partition, cause: cause}
		}
	})
	for _, fetch := range fetches {
		for _, t := range fetch.Topics {
			if differ(t.TopicID, r.topicID) {
				return errRecreated(t.Topic)
			}
		}
	}
	return err
}

// followStreams takes up columns that have been added.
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
		stream, row, err := r.decoder.Decode(record.Key, record.Value, record.Timestamp)
		if err == nil {
			if err = d.txn.Append(ctx, stream, row); err != nil && !blamesRecord(err) {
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

func blamesRecord(err error) bool {
	_, duplicate := errors.AsType[*ingest.DuplicateError](err)
	return duplicate || errors.Is(err, ingest.ErrBadTime) || errors.Is(err, ingest.ErrTooLarge) || errors.Is(err, ingest.ErrComputing)
}

func (d *delivery) reject(record *kgo.Record, reason error) {
	if len(d.rejections) == 2*maxRejections {
		d.rejections = slices.Delete(d.rejections, 0, maxRejections)
	}
	d.rejected++
	d.rejections = append(d.rejections, rejection{
		Partition: record.Partition, Offset: record.Offset, Time: time.Now().UTC(), Reason: reason.Error(),
		Key: startOf(record.Key), Value: startOf(record.Value),
	})
}

// startOf copies what is kept of a key or value. Text is cut between characters.
func startOf(content []byte) []byte {
	end := min(len(content), maxRejectionBytes)
	for end < len(content) && end > maxRejectionBytes-utf8.UTFMax && !utf8.RuneStart(content[end]) {
		end--
	}
	return bytes.Clone(content[:end])
}

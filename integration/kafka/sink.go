package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/outbox"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/sql/connector"
)

const (
	// readRows is how many matches a sink reads at a time.
	readRows = 1000
	// grace is how long a sink that is told to stop may go on, so that it leaves no transaction open.
	grace = 2 * time.Second
	// idleCheck is how often a sink with nothing to send checks its brokers.
	idleCheck = 2 * time.Second
)

// sinkJob sends the matches of one lane.
type sinkJob struct {
	job
	sink     *catalog.Sink
	settings *settings
	state    sinkState
	sizing   *sizing
	claim    claim
	encoder  matchEncoder
}

func (j *sinkJob) Load() (err error) {
	if j.settings, err = sinkSettings(j.sink); err != nil {
		return err
	}
	j.encoder = matchEncoder{sink: j.sink, settings: j.settings}
	if j.state, err = loadState[sinkState](j.Engine.Store, j.sink, j.sink.Bookmark); err != nil {
		return err
	}
	if j.state.Identity == "" {
		j.state.Identity, j.state.Sent = fmt.Sprintf("%s-%d", j.sink.Identity, j.sink.ID), j.sink.After
	}
	j.Update(func(s *connector.Status) { s.Sent, s.Rejected = j.state.Sent, 0 })
	return nil
}

// save stores the state. Without sync it may be lost, which leaves an older one that is in doubt.
func (j *sinkJob) save(sync bool) error {
	if err := runner.Exists(j.Engine.Catalog(), j.sink); err != nil {
		return err
	}
	write := j.Engine.Store.NewWrite()
	defer write.Close()
	write.Set(stateKey(j.sink), encode(j.state))
	if err := write.Commit(sync); err != nil {
		return err
	}
	err := j.Engine.Patterns.Sent(j.sink, j.state.Sent)
	j.Update(func(s *connector.Status) { s.Sent = j.state.Sent })
	return err
}

func (j *sinkJob) Session(ctx context.Context) error {
	if j.sink.Paused {
		<-ctx.Done()
		return nil
	}
	if !j.Engine.Store.IsReplicated() {
		return j.session(ctx)
	}
	// The log says which member has the sink. A deposed one gets no further than this write, so the primary never gives way.
	if err := j.save(true); err != nil {
		return err
	}
	j.claim.taken = false
	err := j.session(ctx)
	if errors.Is(err, errFenced) {
		return errors.New("another server has used the sink, such as the primary before this one")
	}
	return err
}

func (j *sinkJob) session(ctx context.Context) error {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	c, err := j.settings.Connect(lingering,
		kgo.TransactionalID(j.state.Identity),
		kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(j.settings.partitioner)),
		kgo.ProducerBatchMaxBytesFn(func(string) int32 { return j.sizing.batch.Load() }),
		kgo.ProducerLinger(time.Second), // every transaction flushes
		kgo.MaxBufferedRecords(mostTransactionBytes),
	)
	if err != nil {
		return err
	}
	defer c.Close()
	output, err := c.Describe(ctx, j.settings.Topic)
	if err != nil {
		return err
	}
	j.sizing.ask(ctx, c, output.Name)
	if err := j.findCursor(ctx, lingering, c, output); err != nil {
		return err
	}
	err = j.sendAll(ctx, lingering, c)
	if _, unknown := errors.AsType[inDoubt](err); !unknown {
		j.state.InDoubt = false
		err = errors.Join(err, j.save(false))
	}
	return err
}

func (j *sinkJob) sendAll(ctx, lingering context.Context, c *brokers.Cluster) error {
	matches, err := outbox.Open(j.Worker, j.state.Sent, readRows)
	if err != nil {
		return err
	}
	defer matches.Close()
	if j.Engine.Patterns.Unsent(j.sink) == 0 {
		j.Healthy()
	}
	for ctx.Err() == nil {
		waiting, cancel := context.WithTimeout(ctx, idleCheck)
		err := matches.Await(ctx, waiting)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			_, err = c.Describe(ctx, j.settings.Topic)
		} else if err == nil {
			err = j.send(lingering, c, matches)
		}
		if err != nil {
			return err
		}
		j.Healthy()
	}
	return nil
}

// parcel is the matches of one transaction.
type parcel struct {
	records []*kgo.Record
	bytes   int
	// lastID is the match_id of the last record.
	lastID uint64
	// history is the sink's once they are committed.
	history history
}

// send commits matches that are ready and the cursor in one transaction.
func (j *sinkJob) send(ctx context.Context, c *brokers.Cluster, matches *outbox.Outbox) error {
	p, err := j.gather(ctx, matches)
	if err != nil {
		return err
	}
	clock, err := j.clock()
	if err != nil {
		return err
	}
	progress := j.progressRecord(j.state.Identity, encode(cursor{
		Database: j.sink.Database, Sink: j.sink.Name, MatchID: p.history.MatchID, Digest: &p.history.digest, Clock: &clock,
	}))
	began := time.Now()
	if err := transact(ctx, c, append(p.records, progress)); err != nil {
		return j.sizing.failed(j.settings.Topic, p, err)
	}
	j.sizing.committed(p.bytes, time.Since(began))
	j.state.setHistory(p.history)
	j.state.Offset, j.claim.offset = progress.Offset, progress.Offset
	return j.save(false)
}

// gather takes at least one match. One that cannot be sent is an error only once it is the first.
func (j *sinkJob) gather(ctx context.Context, matches *outbox.Outbox) (*parcel, error) {
	p := &parcel{history: j.state.history()}
	for taken := 0; ; taken++ {
		message, fingerprint := matches.First()
		record, size := j.encoder.record(matches.Table, message)
		switch fits := j.sizing.fits(size); {
		case taken > 0 && (message.Unfit != nil || !fits):
			return p, nil
		case message.Unfit != nil:
			return nil, runner.Fatalf("match_id %d: %w; mend the sink with OR REPLACE", message.ID, message.Unfit)
		case !fits:
			return nil, j.sizing.outgrown(j.settings.Topic, message.ID, size)
		case record != nil:
			p.records, p.lastID = append(p.records, record), message.ID
			p.bytes += size
		}
		matches.Take()
		p.history.add(message.ID, fingerprint)
		if err := matches.Refill(ctx); err != nil || matches.IsEmpty() || p.bytes >= j.sizing.transaction {
			return p, err
		}
	}
}

func (j *sinkJob) clock() (int64, error) {
	pattern, err := outbox.PatternOf(j.Engine, j.sink)
	if err != nil {
		return 0, err
	}
	return j.Engine.Patterns.Clock(pattern)
}

// partitioner hashes keys as Kafka's own client does. Records without one go to partition 0, and so stay in order too.
func (s *settings) partitioner(topic string) func(*kgo.Record, int) int {
	byKey := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	return func(record *kgo.Record, partitions int) int {
		switch {
		case topic == s.progressTopic:
			return progressPartition
		case record.Key == nil:
			return 0
		}
		return byKey.Partition(record, partitions)
	}
}

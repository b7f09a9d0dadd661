package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/registry"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage/memory"
)

// sourceJob commits what a reader has decoded and what a prober has learnt. The
// three run side by side, so a poll is decoded while the one before it is synced.
type sourceJob struct {
	job
	source   *catalog.Source
	settings *settings
	state    sourceState
	// registry keeps its schemas from one session to the next.
	registry registry.Registry
	// durable has the next offsets as they are stored, for the prober. The map is replaced, never changed.
	durable atomic.Pointer[map[int32]int64]
	// ends are the latest known end offsets.
	ends map[int32]int64
	// fetchFailed is when a session last ended at a fetch, which a probe that succeeds does not disprove.
	fetchFailed time.Time
}

func (j *sourceJob) Load() (err error) {
	if j.settings, err = sourceSettings(j.source); err != nil {
		return err
	}
	if j.state, err = loadState[sourceState](j.Engine.Store, j.source, nil); err != nil {
		return err
	}
	j.show()
	return nil
}

func (j *sourceJob) nextOffsets() map[int32]int64 {
	offsets := make(map[int32]int64, len(j.state.Partitions))
	for partition, at := range j.state.Partitions {
		offsets[partition] = at.Next
	}
	return offsets
}

// show publishes the state, which must be durable.
func (j *sourceJob) show() {
	offsets := j.nextOffsets()
	var lag int64
	for partition, end := range j.ends {
		lag += max(end-offsets[partition], 0)
	}
	j.durable.Store(&offsets)
	shown := formatOffsets(offsets)
	j.Update(func(s *connector.Status) {
		s.Stored, s.Rejected, s.Offsets = j.state.Stored, j.state.Rejected, shown
		if j.ends != nil {
			s.Lag = lag
		}
	})
}

func (j *sourceJob) Session(ctx context.Context) error {
	if err := j.settings.registry.connect(&j.registry); err != nil {
		return err
	}
	defer j.registry.Close()
	in := newIntake(j.Engine.Memory)
	c, err := j.settings.Connect(ctx, kgo.WithHooks(in))
	if err != nil {
		return err
	}
	defer c.Close()
	in.limit(c)
	running, stop := context.WithCancelCause(ctx)
	holder := j.Engine.Memory.Open(memory.Session, 0, stop)
	defer holder.Close()
	p := newProber(j, c)
	r := newReader(j, c, in, holder.Claim())
	var helpers sync.WaitGroup
	helpers.Go(func() { stop(p.run(running)) })
	helpers.Go(func() { stop(r.run(running)) })
	stop(j.commitAll(running, c, p, r))
	helpers.Wait()
	return j.explain(ctx, c, context.Cause(running))
}

func (j *sourceJob) commitAll(ctx context.Context, c *brokers.Cluster, p *prober, r *reader) error {
	proofs := newProofs()
	consumed := map[int32]bool{}
	for {
		var d *delivery
		select {
		case d = <-r.deliveries:
			j.fetchFailed = time.Time{}
			j.account(d)
		case learnt := <-p.probes:
			j.learn(learnt)
			if j.source.Paused { // it still shows its lag
				j.show()
				continue
			}
			j.consume(c, consumed)
			proofs.add(learnt)
			d = &delivery{txn: j.Engine.Log.Begin()}
		case <-ctx.Done():
			return nil
		}
		d.txn.Report(j.source.ID, proofs.report(j.state.Partitions))
		if _, err := d.txn.Commit(); err != nil {
			return err
		}
		j.show()
		if d.stored > 0 {
			p.hurry()
		}
	}
}

// learn takes in a probe. A partition that is new starts at offset 0, so records that are already gone from it are noticed.
func (j *sourceJob) learn(learnt *probe) {
	for _, partition := range learnt.partitions {
		if _, known := j.state.Partitions[partition]; !known {
			j.state.Partitions[partition] = startAt(0)
		}
	}
	if j.ends == nil {
		j.ends = map[int32]int64{}
	}
	maps.Copy(j.ends, learnt.ends)
	if learnt.trouble != nil {
		j.Troubled(learnt.trouble)
	} else if time.Since(j.fetchFailed) > runner.LongestPause+gapProbe {
		j.Healthy()
	}
}

// consume has the client read the partitions that it does not read yet.
func (j *sourceJob) consume(c *brokers.Cluster, consumed map[int32]bool) {
	if len(consumed) == len(j.state.Partitions) {
		return
	}
	offsets := map[int32]kgo.Offset{}
	for partition, at := range j.state.Partitions {
		if !consumed[partition] {
			offsets[partition], consumed[partition] = kgo.NewOffset().At(at.Next).WithEpoch(at.Epoch), true
		}
	}
	c.AddConsumePartitions(map[string]map[int32]kgo.Offset{j.settings.Topic: offsets})
}

// account adds a delivery's offsets and rejected records to its transaction.
func (j *sourceJob) account(d *delivery) {
	for partition, at := range d.positions {
		at.Newest = max(at.Newest, j.state.Partitions[partition].Newest)
		j.state.Partitions[partition] = at
	}
	j.state.Stored += d.stored
	d.rejections.Store(d.txn, j.source, j.state.Rejected)
	j.state.Rejected += d.rejections.Count
	d.txn.Set(stateKey(j.source), encode(j.state))
}

func errRecreated(topic string) error {
	return runner.Fatalf("the topic %s was deleted and recreated, so the stored offsets mean nothing in it; "+
		"to read the new topic, create a new source, then drop this one", topic)
}

// explain turns an error that means lost records into the reason to stop, with the way to go on.
func (j *sourceJob) explain(ctx context.Context, c *brokers.Cluster, cause error) error {
	failed, ok := errors.AsType[*fetchError](cause)
	if !ok {
		return cause
	}
	j.fetchFailed = time.Now()
	cut, wasCut := errors.AsType[*kgo.ErrDataLoss](cause)
	if _, tooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](cause); tooLarge {
		return runner.Fatalf("%w", cause)
	} else if !wasCut && !errors.Is(cause, kerr.OffsetOutOfRange) {
		return cause
	}
	t, err := c.Describe(ctx, j.settings.Topic)
	if err == nil && t.Replaces(j.state.TopicID) {
		return errRecreated(t.Name)
	}
	resume := j.nextOffsets()
	partitions := slices.Collect(maps.Keys(resume))
	starts, errStarts := c.Offsets(ctx, j.settings.Topic, partitions, brokers.LogStart)
	ends, errEnds := c.Offsets(ctx, j.settings.Topic, partitions, brokers.StableEnd)
	wanted, why := resume[failed.partition], "its records were deleted before they were read"
	if cmp.Or(err, errStarts, errEnds) != nil {
		return runner.Fatalf("an offset is lost: %w", cause)
	}
	if wasCut {
		resume[failed.partition] = min(wanted, cut.ResetTo)
	}
	if wasCut || wanted >= starts[failed.partition] {
		why = "the log was truncated"
	}
	for partition, next := range resume {
		resume[partition] = max(starts[partition], min(next, ends[partition]))
	}
	return runner.Fatalf("offset %d in partition %d of the topic %s is lost, out of range: %s; to go on without what is lost, "+
		"create a new source with start = '%s', then drop this one", wanted, failed.partition, j.settings.Topic, why, formatOffsets(resume))
}

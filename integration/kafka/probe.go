package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/storage/column"
)

// A source asks for its end offsets right after its own commits, and otherwise this often.
const (
	// closestProbes spares the brokers under a steady flow.
	closestProbes = 5 * time.Millisecond
	// busyProbe is for when others commit, whose events wait for this source's word.
	busyProbe = 10 * time.Millisecond
	// wallProbe is for streams whose clocks follow the wall clock.
	wallProbe = 50 * time.Millisecond
	idleProbe = 250 * time.Millisecond
	// gapProbe is how long a partition stands short of its end before it is searched for a gap.
	gapProbe = time.Second
)

// probe is what the brokers said after a mark was taken.
type probe struct {
	mark       *ingest.Mark
	partitions []int32
	// ends lacks the partitions that did not answer, and trouble says why.
	ends    map[int32]int64
	trouble error
}

// prober finds out how far a source must read to be caught up.
type prober struct {
	engine   *engine.Engine
	source   *catalog.Source
	settings *settings
	durable  *atomic.Pointer[map[int32]int64]
	cluster  *brokers.Cluster
	topicID  uuid.UUID
	probes   chan *probe
	wake     chan struct{}
	gaps     map[int32]gap
}

// gap is a range of offsets with nothing to read, as of a time.
type gap struct {
	from, to int64
	checked  time.Time
	// trouble is the error of the last search.
	trouble error
}

func newProber(j *sourceJob, c *brokers.Cluster) *prober {
	return &prober{
		engine: j.Engine, source: j.source, settings: j.settings, durable: &j.durable, cluster: c, topicID: j.state.TopicID,
		probes: make(chan *probe), wake: make(chan struct{}, 1), gaps: map[int32]gap{},
	}
}

// hurry asks for a probe now.
func (p *prober) hurry() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *prober) run(ctx context.Context) error {
	for {
		began, seq := time.Now(), p.engine.Log.Seq()
		learnt, err := p.ask(ctx)
		if err != nil {
			return err
		}
		select {
		case p.probes <- learnt:
		case <-ctx.Done():
			return nil
		}
		if p.source.Paused || learnt.trouble != nil {
			runner.Sleep(ctx, idleProbe)
		} else {
			p.wait(ctx, seq)
			time.Sleep(closestProbes - time.Since(began))
		}
	}
}

// wait returns when a clock may have somewhere to go since the log was at seq.
func (p *prober) wait(ctx context.Context, seq uint64) {
	patience := idleProbe
	if streams, _ := streamsOf(p.engine.Catalog(), p.source); slices.ContainsFunc(streams, (*catalog.Stream).FollowsWall) {
		patience = wallProbe
	}
	tick := time.NewTicker(busyProbe)
	defer tick.Stop()
	for range patience / busyProbe {
		select {
		case <-p.wake:
			return
		case <-ctx.Done():
			return
		case <-tick.C:
			if p.engine.Log.Seq() != seq {
				return
			}
		}
	}
}

// ask takes the mark first: only an end offset that was fetched afterwards proves anything about it.
func (p *prober) ask(ctx context.Context) (*probe, error) {
	learnt := &probe{mark: p.engine.Log.Mark()}
	t, err := p.cluster.Describe(ctx, p.settings.Topic)
	if err != nil {
		return nil, err
	}
	if t.Replaces(p.topicID) {
		return nil, errRecreated(t.Name)
	}
	learnt.partitions = p.settings.shard.partitionsOf(t)
	// Not the stable end: an open transaction also hides the ordinary records behind it.
	learnt.ends, learnt.trouble = p.cluster.Offsets(ctx, t.Name, learnt.partitions, brokers.LogEnd)
	if !p.source.Paused {
		learnt.trouble = cmp.Or(learnt.trouble, p.closeGaps(ctx, t, learnt.ends))
	}
	return learnt, ctx.Err()
}

// closeGaps lowers each end offset that follows a gap, which no record would ever take the position past.
// Its error tells why a partition stands still: the consumer itself retries in silence.
func (p *prober) closeGaps(ctx context.Context, t *brokers.Topic, ends map[int32]int64) (trouble error) {
	next, now := *p.durable.Load(), time.Now()
	for partition, end := range ends {
		g, known := p.gaps[partition]
		switch at := next[partition]; {
		case !known || g.from != at || end <= at:
			g = gap{from: at, to: at, checked: now}
		case end > g.to && now.Sub(g.checked) > gapProbe:
			g.to, g.trouble = firstRecord(ctx, p.cluster, t, partition, g.to)
			g.checked = now
		}
		if p.gaps[partition] = g; end <= g.to {
			ends[partition] = min(end, g.from)
		}
		if g.trouble != nil {
			trouble = &fetchError{topic: t.Name, partition: partition, cause: g.trouble}
		}
	}
	return trouble
}

// maxPending is how many marks wait for a partition. They are thinned out beyond that.
const maxPending = 64

// proofs works out the latest mark that each partition has confirmed.
type proofs struct {
	// listed is the mark before the latest list of partitions.
	listed    *ingest.Mark
	pending   map[int32][]target
	confirmed map[int32]*ingest.Mark
}

// target is the offset at which a partition confirms a mark.
type target struct {
	end  int64
	mark *ingest.Mark
}

func newProofs() *proofs {
	return &proofs{pending: map[int32][]target{}, confirmed: map[int32]*ingest.Mark{}}
}

func (p *proofs) add(learnt *probe) {
	p.listed = learnt.mark
	for partition, end := range learnt.ends {
		// A later mark with no later end makes the earlier one pointless.
		waiting := slices.DeleteFunc(p.pending[partition], func(t target) bool { return t.end >= end })
		if len(waiting) == maxPending {
			for i := range maxPending / 2 {
				waiting[i] = waiting[2*i]
			}
			waiting = waiting[:maxPending/2]
		}
		p.pending[partition] = append(waiting, target{end: end, mark: learnt.mark})
	}
}

// report returns where the partitions stand at some positions. One more entry stands for
// the partitions that may have been added since the last list, and have not been read at all.
func (p *proofs) report(positions map[int32]position) []ingest.Partition {
	report := append(make([]ingest.Partition, 0, len(positions)+1), ingest.Partition{Newest: column.Beginning, Confirmed: p.listed})
	for partition, at := range positions {
		waiting := p.pending[partition]
		for ; len(waiting) > 0 && waiting[0].end <= at.Next; waiting = waiting[1:] {
			p.confirmed[partition] = waiting[0].mark
		}
		p.pending[partition] = waiting
		report = append(report, ingest.Partition{Newest: at.Newest, Confirmed: p.confirmed[partition]})
	}
	return report
}

// firstRecord returns an offset, from the given one on, before which a partition has nothing to read.
func firstRecord(ctx context.Context, c *brokers.Cluster, t *brokers.Topic, partition int32, from int64) (int64, error) {
	fetched, err := c.Fetch(ctx, t, brokers.Reading{Partition: partition, From: from, Isolation: brokers.ReadCommitted})
	if err != nil || len(fetched.Records) > 0 {
		return from, err
	}
	return fetched.Next, nil
}

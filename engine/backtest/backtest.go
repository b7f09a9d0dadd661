// Package backtest runs a query over stored history, late events included,
// through the same machines that match it live. Where a match rests on only a
// short stretch of history, several goroutines each take a slice of time.
package backtest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Backtest is one run of a query. New fills in the defaults.
type Backtest struct {
	log    *ingest.Log
	query  *machine.Query
	budget int64
	// From and To keep the matches with From <= match_time < To.
	From, To int64
	// MinClock is the least that the backtest's clock shows: a named pattern's own.
	MinClock int64
	// Tables are a named pattern's too. Without them, all events read the tables as they are now.
	Tables []edits.Use
	// Progress, if set, is told now and then up to what event time history has been read.
	Progress func(time int64)
	// Replan, if set, compiles the query again, which lets Run use several cores.
	Replan func() (*machine.Query, error)
	// Sight, if set, has every method but Run go over what a live pattern saw in place of all history.
	Sight *Sight
	// Witness, if set, is told of each match that Explain finds, with its events, and of the point that decided it. The match is only lent.
	Witness func(m *machine.Match, decided column.Position)
}

// New returns a backtest of all history that may hold budget bytes of state.
func New(log *ingest.Log, query *machine.Query, budget int64) *Backtest {
	return &Backtest{log: log, query: query, budget: budget, From: column.Beginning, To: column.Never, MinClock: column.Beginning}
}

// Run calls emit with each match, in match order. The match is only lent, and
// an error from emit ends the run. For a pull iterator, wrap it in iter.Pull.
func (b *Backtest) Run(ctx context.Context, emit func(*machine.Match) error) (err error) {
	defer pipeline.Recover(&err)
	env := b.env(ctx, func(m *machine.Match) error {
		if m.Time < b.From {
			return nil
		}
		return emit(m)
	})
	defer env.Memory.Close()
	p := pipeline.New(b.query, env)
	seq, clock, err := b.view(p)
	if err != nil {
		return err
	}
	if s := b.slice(p, seq, clock); s != nil {
		return s.run(ctx, emit)
	}
	span := pipeline.Span{After: column.StartOf(max(column.Beginning, b.From-b.warmup())), Through: column.StartOf(b.To), MaxSeq: seq}
	return b.feed(ctx, p, span, min(clock, b.To))
}

// warmup returns how long before its match_time an event can bear on a match.
func (b *Backtest) warmup() int64 { return cmp.Or(b.query.Warmup, b.query.Lookback) }

// startFor returns the point before all events that can bear on matches from the given time on.
func (b *Backtest) startFor(time int64) column.Position {
	return column.StartOf(max(column.Beginning, time-b.query.Lookback))
}

func (b *Backtest) env(ctx context.Context, emit func(*machine.Match) error) machine.Env {
	return machine.Env{Emit: emit, Budget: b.budget, Memory: memory.Of(ctx).Part(), Interrupted: func() error { return pipeline.Stopped(ctx) }}
}

func (b *Backtest) view(p *pipeline.Pipeline) (seq uint64, clock int64, err error) {
	if b.Sight != nil {
		return b.Sight.MaxSeq, b.Sight.Through.Time, nil
	}
	seq, clock, err = b.log.View(pipeline.NewLayout(p).Streams())
	return seq, max(clock, b.MinClock), err
}

// feed pushes a span's events, then moves the clock.
func (b *Backtest) feed(ctx context.Context, p *pipeline.Pipeline, span pipeline.Span, clock int64) error {
	p.ReadTables(b.log, b.Tables)
	if b.Sight != nil {
		span, clock = b.Sight.narrow(span), min(clock, b.Sight.Through.Time)
	}
	var reader pipeline.Reader
	defer reader.Close()
	held := memory.Of(ctx).Claim()
	defer held.Release()
	for _, source := range pipeline.NewLayout(p) {
		if err := held.Grow(b.log.ScanSize(source.Stream, source.Columns)); err != nil {
			return err
		}
	}
	for span.After.Before(span.Through) {
		layout := pipeline.NewLayout(p)
		reader.Close()
		if err := reader.Open(b.log, layout, span); err != nil {
			return err
		}
		reached, err := feedWhileApt(ctx, &reader, layout, p, span.Through, b.report, func(int64) {})
		if err != nil {
			return err
		}
		span.After = reached
	}
	return p.Advance(clock)
}

func (b *Backtest) report(time int64) {
	if b.Progress != nil {
		b.Progress(time)
	}
}

// feedWhileApt stops early once a narrower read would do, and returns how far it got.
// It calls progress every few events, and betweenChunks after each chunk.
func feedWhileApt(
	ctx context.Context, reader *pipeline.Reader, layout pipeline.Layout, p *pipeline.Pipeline, end column.Position, progress, betweenChunks func(time int64),
) (column.Position, error) {
	feeder, router := layout.Feeder(p), pipeline.NewRouter(layout, []*pipeline.Pipeline{p})
	for {
		chunk, err := reader.Next()
		if chunk == nil {
			return end, err
		}
		router.Route(chunk)
		if err := push(ctx, feeder, chunk, router.Events(0), progress); err != nil {
			return end, err
		}
		progress(chunk.End.Time)
		betweenChunks(chunk.End.Time)
		_, err = feeder.Stats()
		if err = errors.Join(err, context.Cause(ctx)); err != nil || feeder.Narrowed() {
			return chunk.End, err
		}
	}
}

func push(ctx context.Context, feeder *pipeline.Feeder, chunk *pipeline.Chunk, picked []pipeline.Ref, progress func(int64)) error {
	const eventsPerLook = 64
	if isTaken, err := feeder.PushWhole(chunk); isTaken {
		return err
	}
	for events := range slices.Chunk(picked, eventsPerLook) {
		for _, ref := range events {
			if err := feeder.Push(chunk, ref); err != nil {
				return err
			}
		}
		progress(chunk.Position(events[len(events)-1]).Time)
		if err := pipeline.Stopped(ctx); err != nil {
			return err
		}
	}
	return nil
}

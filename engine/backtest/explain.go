package backtest

import (
	"context"
	"errors"
	"fmt"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// Sight is what one version of a live pattern had of history: the events up to Through and MaxSeq, less the late ones.
// It kept the matches that were decided after After.
type Sight struct {
	After, Through column.Position
	MaxSeq         uint64
	// Late lists the commits in order.
	Late []ingest.LateSpan
}

func (s *Sight) narrow(span pipeline.Span) pipeline.Span {
	if s.Through.Before(span.Through) {
		span.Through = s.Through
	}
	span.Late = s.Late
	return span
}

// inquiry is a run whose outermost machine answers a question.
type inquiry struct {
	*Backtest
	env       machine.Env
	pipeline  *pipeline.Pipeline
	explainer machine.Explainer
	// span and clock say how far the run goes. They begin as all there is.
	span  pipeline.Span
	clock int64
}

// inquire lets prepare narrow the run and complete the question, and then runs it.
func (b *Backtest) inquire(
	ctx context.Context, question machine.Question, emit func(*inquiry, *machine.Match) error, prepare func(*inquiry, *machine.Question) error,
) (answer machine.Answer, err error) {
	defer pipeline.Recover(&err)
	in := &inquiry{Backtest: b, span: pipeline.Span{After: column.StartOf(column.Beginning), Through: column.EndOf(column.Never)}}
	in.env = b.env(ctx, func(m *machine.Match) error { return emit(in, m) })
	defer in.env.Memory.Close()
	in.env.WithEvents = b.Witness != nil || question.Topic == machine.Members
	in.pipeline = pipeline.New(b.query, in.env)
	if in.span.MaxSeq, in.clock, err = b.view(in.pipeline); err != nil {
		return answer, err
	}
	if b.Sight != nil {
		in.span.After, in.env.Keeps = b.startFor(b.Sight.After.Time), in.keeps
	}
	if err := prepare(in, &question); err != nil {
		return answer, err
	}
	if in.explainer == nil {
		if err := in.begin(question); err != nil {
			return answer, err
		}
	}
	if err := b.feed(ctx, in.pipeline, in.span, in.clock); err != nil {
		return answer, err
	}
	return in.explainer.Answer()
}

func (in *inquiry) begin(question machine.Question) (err error) {
	in.pipeline, in.explainer, err = pipeline.Explain(in.query, in.env, question)
	return err
}

// keeps is about the match that is being decided.
func (in *inquiry) keeps(time int64, atEnd bool) bool {
	return in.Sight == nil || in.Sight.After.Before(in.pipeline.Decided(time, atEnd))
}

// endAt has the run go no further than the end of an instant.
func (in *inquiry) endAt(instant int64) {
	instant = min(instant, column.Never)
	in.span.Through, in.clock = column.EndOf(instant), min(in.clock, instant+1)
}

// Attempts calls emit with the rows of machine.Attempts whose Start is from From up to To.
func (b *Backtest) Attempts(ctx context.Context, emit func(*machine.Match) error) error {
	inRange := func(_ *inquiry, m *machine.Match) error {
		if m.Start < b.From || m.Start >= b.To {
			return nil
		}
		return emit(m)
	}
	_, err := b.inquire(ctx, machine.Question{Topic: machine.Attempts}, inRange, func(in *inquiry, _ *machine.Question) error {
		in.span.After.Time = max(in.span.After.Time, b.startFor(b.From).Time)
		in.endAt(b.To + b.query.Lookback)
		return nil
	})
	return err
}

// Pending calls emit with the rows of machine.Pending, as they are at the clock.
func (b *Backtest) Pending(ctx context.Context, emit func(*machine.Match) error) error {
	each := func(_ *inquiry, m *machine.Match) error { return emit(m) }
	_, err := b.inquire(ctx, machine.Question{Topic: machine.Pending}, each, func(in *inquiry, _ *machine.Question) error {
		in.span.After = b.startFor(in.clock)
		return nil
	})
	return err
}

// ErrNoSuchEvent is wrapped by the error for a _seq that none of the query's streams has.
var ErrNoSuchEvent = errors.New("no such event")

// Explain runs the query to answer a question. For Miss and Bands only the Seq of
// question.Event need be set. A To of column.Never means the backtest's clock, and Bands never go beyond that.
func (b *Backtest) Explain(ctx context.Context, question machine.Question) (machine.Answer, error) {
	return b.inquire(ctx, question, (*inquiry).witness, (*inquiry).aim)
}

func (in *inquiry) witness(m *machine.Match) error {
	if in.Witness != nil {
		in.Witness(m, in.pipeline.Decided(m.Time, m.AtEnd))
	}
	return nil
}

func (in *inquiry) aim(question *machine.Question) (err error) {
	if question.Topic == machine.Miss || question.Topic == machine.Bands {
		if _, question.Event, err = Locate(in.log, pipeline.NewLayout(in.pipeline).Streams(), question.Event.Seq); err != nil {
			return err
		}
	}
	switch question.Topic {
	case machine.Miss:
		// Whatever the event starts is decided within one lookback, and rests on no more than one before.
		in.span.After = in.startFor(question.Event.Time)
		in.endAt(question.Event.Time + in.query.Lookback)
	case machine.Starts, machine.Bands:
		if question.To == column.Never || question.Topic == machine.Bands && question.To > in.clock {
			question.To = in.clock
		}
		in.span.Through, in.clock = column.EndOf(question.To), question.To+1
	}
	return nil
}

// Locate finds the event with a _seq in one of some streams.
func Locate(log *ingest.Log, streams []*catalog.Stream, seq uint64) (_ *catalog.Stream, at column.Position, err error) {
	scan := ingest.ScanAll()
	scan.MinSeq, scan.MaxSeq = seq, seq
	for _, stream := range streams {
		err := log.Each(stream, scan, func(batch *column.Batch) error {
			at = batch.Position(0)
			return nil
		})
		if err != nil || at.Seq != 0 {
			return stream, at, err
		}
	}
	return nil, at, fmt.Errorf("%w: none of the query's streams has an event with _seq %d", ErrNoSuchEvent, seq)
}

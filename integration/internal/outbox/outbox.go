// Package outbox has what Kafka's sinks and webhooks share: the matches that a lane has
// yet to send, as JSON and after WHERE and RETURN, and the making and replacing of lanes.
package outbox

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/sql/connector"
)

// Outbox gives a lane's matches one at a time, also those that it passes over. It serves one goroutine.
type Outbox struct {
	// Table is that of the messages at hand.
	Table *Table

	worker  *runner.Worker
	sink    *catalog.Sink
	matches live.Subscription
	batch   int
	// messages have been read and not taken.
	messages     []connector.Message
	fingerprints []uint64
}

// Open returns the matches of a worker's lane after an id. It reads so many at a time.
func Open(w *runner.Worker, after uint64, batch int) (*Outbox, error) {
	sink := w.Definition.(*catalog.Sink)
	matches, err := w.Engine.Patterns.SubscribeSink(sink, after)
	return &Outbox{worker: w, sink: sink, matches: matches, batch: batch}, err
}

// Close ends the subscription.
func (o *Outbox) Close() { o.matches.Close() }

// Await returns once there is a message to take. It gives up when waiting ends, and shapes them under ctx.
func (o *Outbox) Await(ctx, waiting context.Context) error {
	if !o.IsEmpty() {
		return nil
	}
	rows, err := o.matches.Next(waiting, o.batch)
	if err != nil {
		return err
	}
	return o.fill(ctx, rows)
}

// Refill is Await without the wait.
func (o *Outbox) Refill(ctx context.Context) error {
	if !o.IsEmpty() {
		return nil
	}
	rows, err := o.matches.Ready(o.batch)
	if len(rows) == 0 {
		return err
	}
	return o.fill(ctx, rows)
}

func (o *Outbox) fill(ctx context.Context, rows []live.Row) error {
	if o.Table == nil || o.Table.Pattern != rows[0].Pattern {
		o.Table = NewTable(rows[0].Pattern)
	}
	messages, fingerprints := make([]connector.Message, len(rows)), make([]uint64, len(rows))
	for i := range rows {
		messages[i].Row = rows[i]
		messages[i].Body, fingerprints[i] = o.Table.flatten(&rows[i])
		if since := o.sink.Since; since != nil && !rows[i].Follows(*since) {
			messages[i].Body = nil
		}
	}
	if o.sink.IsShaped() {
		if err := o.worker.Shape(ctx, messages); err != nil {
			return err
		}
	}
	o.messages, o.fingerprints = messages, fingerprints
	return nil
}

// IsEmpty reports whether there is no message at hand.
func (o *Outbox) IsEmpty() bool { return len(o.messages) == 0 }

// First returns the next message, and a fingerprint of its match.
func (o *Outbox) First() (*connector.Message, uint64) { return &o.messages[0], o.fingerprints[0] }

// Take removes the first message.
func (o *Outbox) Take() { o.messages, o.fingerprints = o.messages[1:], o.fingerprints[1:] }

func errPatternDropped(sink *catalog.Sink) error {
	return fmt.Errorf("the pattern of %s %w any more", catalog.Describe(sink), catalog.ErrNotFound)
}

// PatternOf returns a lane's pattern.
func PatternOf(e *engine.Engine, sink *catalog.Sink) (*catalog.Pattern, error) {
	if pattern := catalog.Get[*catalog.Pattern](e.Catalog(), sink.Pattern); pattern != nil {
		return pattern, nil
	}
	return nil, errPatternDropped(sink)
}

// PatternStatus waits a few seconds for a lane's pattern to be up to date.
func PatternStatus(ctx context.Context, e *engine.Engine, sink *catalog.Sink) (*live.Status, error) {
	pattern, err := PatternOf(e, sink)
	if err != nil {
		return nil, err
	}
	statuses, err := e.Patterns.Status(ctx, pattern)
	if len(statuses) == 0 {
		return nil, cmp.Or(err, errPatternDropped(sink))
	}
	return &statuses[0], nil
}

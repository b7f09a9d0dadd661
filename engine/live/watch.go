package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// watcher is a subscription to a query: an unnamed FROM NOW pattern that hands
// its matches over instead of storing them. If its client stalls, so does it.
type watcher struct {
	manager *Manager
	pattern *pattern
	ready   []Row
}

// Watch delivers a query's matches from now on. Their ids start at 1.
func (m *Manager) Watch(ctx context.Context, query *machine.Query) (Subscription, error) {
	definition := &catalog.Pattern{FromNow: true}
	describe(definition, query)
	p := m.newPattern(definition)
	p.deliver, p.statement = make(chan []Row, 1), memory.Of(ctx)
	err := m.whileNoRunBegins(ctx, func() error {
		err := m.log.Define(func(c *ingest.Change) error { return m.attachWatcher(c, p, query) })
		if err == nil {
			m.start(p)
		}
		return err
	})
	if err != nil {
		p.cancel(err)
		return nil, err
	}
	return &watcher{manager: m, pattern: p}, nil
}

func (m *Manager) attachWatcher(c *ingest.Change, p *pattern, query *machine.Query) error {
	if err := checkInputsExist(c.Catalog, p.definition); err != nil {
		return err
	}
	for _, source := range pipeline.NewLayout(pipeline.New(query, machine.Env{})) {
		if now := catalog.Get[*catalog.Stream](c.Catalog, source.Stream.ID); now == nil || now.Revision != source.Stream.Revision {
			return ingest.ErrAltered
		}
	}
	clock, head, err := c.Attach(c.StreamsOf(p.definition), column.Beginning)
	if err != nil {
		return err
	}
	p.clock = clock
	if err := m.begin(c, p, query, head, beginning); err != nil {
		return err
	}
	c.OnDurable(func() { // so that the very next DROP finds it
		m.show(p)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.watchers[p] = true
	})
	return nil
}

// hindrance says since when an unnamed pattern has held back RETENTION, and where it should have been then.
type hindrance struct {
	since time.Time
	goal  progress
}

// endIfUnread is called while an unnamed pattern holds back RETENTION. It needs Manager.mu.
func (p *pattern) endIfUnread(patience time.Duration) {
	switch h := p.hindrance; {
	case h == nil || p.shown.at.covers(h.goal):
		p.hindrance = &hindrance{since: time.Now(), goal: progressAt(p.shown.clock.Head())}
	case time.Since(h.since) > patience && p.unread.Load():
		p.cancel(fmt.Errorf("%w: its client did not keep up for %s, while RETENTION waited to drop events; "+
			"read faster, or subscribe to a pattern, which keeps its matches", ErrUnread, patience))
	}
}

// ErrUnread is wrapped by the error that ends a subscription to a query that is not read, or whose stream is altered.
var ErrUnread = errors.New("the subscription was ended")

// checkInputsExist is for an unnamed pattern, which is not in the catalog and so cannot block a DROP.
func checkInputsExist(c *catalog.Catalog, definition *catalog.Pattern) error {
	for _, id := range definition.Reads {
		if catalog.Get[catalog.Definition](c, id) == nil {
			return errors.New("a stream or pattern that the query reads was dropped")
		}
	}
	return nil
}

func (p *pattern) deliverMatches() {
	rows := make([]Row, 0, p.run.complete)
	p.run.drain(func(id uint64, stored []byte) {
		row, _ := decodeRow(p.definition, nil, id, stored) // it was encoded a moment ago
		rows = append(rows, row)
	})
	p.unread.Store(true)
	defer p.unread.Store(false)
	select {
	case p.deliver <- rows:
	case <-p.ctx.Done():
	}
}

func (w *watcher) Next(ctx context.Context, limit int) ([]Row, error) {
	if len(w.ready) == 0 {
		select {
		case w.ready = <-w.pattern.deliver:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-w.pattern.ctx.Done():
			if len(w.pattern.deliver) == 0 {
				return nil, context.Cause(w.pattern.ctx)
			}
			w.ready = <-w.pattern.deliver
		}
	}
	return w.Ready(limit)
}

func (w *watcher) Ready(limit int) ([]Row, error) {
	rows := w.ready[:min(limit, len(w.ready))]
	w.ready = w.ready[len(rows):]
	return rows, nil
}

func (w *watcher) Close() {
	m, p := w.manager, w.pattern
	m.mu.Lock()
	open := m.watchers[p]
	delete(m.watchers, p)
	m.mu.Unlock()
	if !open {
		return
	}
	p.cancel(context.Canceled)
	m.stop(p)
	_ = m.log.Define(func(c *ingest.Change) error { // a start sweeps up the clock if this fails
		c.Detach(p.clock)
		return nil
	})
}

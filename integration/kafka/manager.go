// Package kafka runs sources and sinks, each exactly once.
//
// A source stores its offsets in the same commit as its events, and reports with
// each commit how far every partition has been read, which is what lets clocks
// move. A sink writes its last match_id in the same Kafka transaction as its
// matches. Either one answers any trouble by dropping its client and starting
// again from what is stored, so recovery has one path, the same as after a crash.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/connector"
)

// Manager runs the sources and sinks of an engine's catalog. It is a
// connector.Manager and a prometheus.Collector, and is safe for concurrent use.
type Manager struct {
	engine *engine.Engine
	logger *slog.Logger
	alive  context.Context
	stop   context.CancelFunc

	// mu guards the workers, and is held while one stops.
	mu       sync.Mutex
	workers  map[catalog.ID]*worker
	followed *catalog.Catalog
	// healths maps an id to its *health, which outlasts a pause.
	healths sync.Map
}

var _ connector.Manager = (*Manager)(nil)

// Start starts the sources and sinks that exist. It does not wait for any broker.
func Start(e *engine.Engine, logger *slog.Logger) *Manager {
	m := &Manager{engine: e, logger: logger, workers: map[catalog.ID]*worker{}}
	m.alive, m.stop = context.WithCancel(context.Background())
	m.follow()
	go func() {
		// DROP DATABASE changes the catalog without a word to the manager.
		for sleep(m.alive, time.Second) {
			m.follow()
		}
	}()
	return m
}

// Close stops all sources and sinks. The engine must still be open.
func (m *Manager) Close() error {
	m.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range m.workers {
		w.stop()
	}
	return nil
}

// follow gives each source and sink of the present catalog a worker, and stops all others.
func (m *Manager) follow() {
	m.mu.Lock()
	defer m.mu.Unlock()
	definitions := m.engine.Catalog()
	if definitions == m.followed || m.alive.Err() != nil {
		return
	}
	m.followed = definitions
	for id, w := range m.workers {
		if current := catalog.Get[catalog.Definition](definitions, id); current != w.definition {
			w.stop()
			delete(m.workers, id)
			if current == nil {
				m.healths.Delete(id)
			}
		}
	}
	for _, definition := range connectors(definitions) {
		if id := definition.Base().ID; m.workers[id] == nil {
			m.workers[id] = m.startWorker(definition)
		}
	}
}

func connectors(definitions *catalog.Catalog) []catalog.Definition {
	var found []catalog.Definition
	for _, source := range catalog.All[*catalog.Source](definitions) {
		found = append(found, source)
	}
	for _, sink := range catalog.All[*catalog.Sink](definitions) {
		found = append(found, sink)
	}
	return found
}

func optionsOf(definition catalog.Definition) (options map[string]string, paused bool) {
	if source, ok := definition.(*catalog.Source); ok {
		return source.Options, source.Paused
	}
	sink := definition.(*catalog.Sink)
	return sink.Options, sink.Paused
}

// define changes the catalog, and returns once the workers have followed.
func (m *Manager) define(change func(*ingest.Change) error) error {
	defer m.follow()
	return m.engine.Define(change)
}

// Create implements connector.Manager.
func (m *Manager) Create(ctx context.Context, definition catalog.Definition) (err error) {
	var state []byte
	if source, ok := definition.(*catalog.Source); ok {
		state, err = m.prepareSource(ctx, source)
	} else {
		state, err = m.prepareSink(ctx, definition.(*catalog.Sink))
	}
	if err != nil {
		options, _ := optionsOf(definition)
		if _, local := errors.AsType[*connector.OptionError](err); !local && scrub(err, options) != err.Error() {
			return errors.New(scrub(err, options))
		}
		return err
	}
	return m.define(func(c *ingest.Change) error {
		if err := c.Create(definition); err != nil {
			return err
		}
		c.Write.Set(stateKey(definition), state)
		return nil
	})
}

// SetPaused implements connector.Manager.
func (m *Manager) SetPaused(definition catalog.Definition, paused bool) error {
	return m.define(func(c *ingest.Change) error {
		if !paused {
			c.Write.Delete(failureKey(definition))
		}
		if source, ok := definition.(*catalog.Source); ok {
			changed := *source
			changed.Paused = paused
			return c.Replace(&changed)
		}
		changed := *definition.(*catalog.Sink)
		changed.Paused = paused
		return c.Replace(&changed)
	})
}

// Drop implements connector.Manager.
func (m *Manager) Drop(definition catalog.Definition) error {
	return m.define(func(c *ingest.Change) error { return c.Drop(definition) })
}

// Status implements connector.Manager.
func (m *Manager) Status(definition catalog.Definition) connector.Status {
	status := connector.Status{State: connector.Starting, Lag: connector.UnknownLag}
	if h, found := m.healths.Load(definition.Base().ID); found {
		status = h.(*health).snapshot()
	}
	if sink, ok := definition.(*catalog.Sink); ok {
		status.Lag = int64(m.engine.Patterns.Unsent(sink))
	}
	return status
}

// exists returns an error once a source or sink has been dropped.
func exists(definitions *catalog.Catalog, definition catalog.Definition) error {
	if catalog.Get[catalog.Definition](definitions, definition.Base().ID) == nil {
		return fmt.Errorf("%s %w any more", catalog.Describe(definition), catalog.ErrNotFound)
	}
	return nil
}

// sleep reports whether the context outlasted it.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

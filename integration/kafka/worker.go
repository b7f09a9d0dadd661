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

// The pause before another session doubles from the first to the longest, for as long as sessions achieve nothing.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// fatal marks an error that trying again cannot mend, or that it would hide.
type fatal struct{ error }

func fatalf(format string, arguments ...any) error { return fatal{fmt.Errorf(format, arguments...)} }

// job is a source or a sink.
type job interface {
	// load reads the settings and the stored state.
	load() error
	// session connects, and works from the loaded state until the first trouble.
	session(ctx context.Context) error
}

// worker runs one version of a definition.
type worker struct {
	definition catalog.Definition
	engine     *engine.Engine
	logger     *slog.Logger
	health     *health
	cancel     context.CancelFunc
	running    sync.WaitGroup
}

// startWorker returns with the status in place.
func (m *Manager) startWorker(definition catalog.Definition) *worker {
	object := definition.Base()
	h, _ := m.healths.LoadOrStore(object.ID, &health{status: connector.Status{Lag: connector.UnknownLag}})
	w := &worker{
		definition: definition, engine: m.engine, health: h.(*health),
		logger: m.logger.With("database", object.Database, definition.Kind(), object.Name),
	}
	var j job
	if source, ok := definition.(*catalog.Source); ok {
		j = &sourceJob{worker: w, source: source}
	} else {
		j = &sinkJob{worker: w, sink: definition.(*catalog.Sink)}
	}
	ctx, cancel := context.WithCancel(m.alive)
	w.cancel = cancel
	w.enter(connector.Starting)
	var stopped failure
	failed, err := load(w.engine.Store, failureKey(definition), &stopped)
	switch err = errors.Join(err, j.load()); {
	case err != nil:
		w.note(connector.Failed, err)
	case failed:
		w.health.update(func(s *connector.Status) {
			s.State, s.LastError, s.LastErrorTime = connector.Failed, stopped.Reason, stopped.Time
		})
	default:
		w.running.Go(func() { w.run(ctx, j) })
	}
	return w
}

func (w *worker) stop() {
	w.cancel()
	w.running.Wait()
}

func (w *worker) run(ctx context.Context, j job) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began, before := time.Now(), w.health.snapshot()
		err := j.load()
		if err == nil {
			err = j.session(ctx)
		}
		if ctx.Err() != nil || exists(w.engine.Catalog(), w.definition) != nil {
			return
		}
		if _, stops := errors.AsType[fatal](err); stops {
			w.fail(err)
			return
		}
		w.note(connector.Retrying, err)
		if after := w.health.snapshot(); after.Sent != before.Sent || after.Stored != before.Stored || time.Since(began) > requestTimeout {
			pause = firstPause
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

// fail stores the reason, since its evidence in Kafka may be gone by the next start.
func (w *worker) fail(cause error) {
	options, _ := optionsOf(w.definition)
	record := encode(failure{Reason: scrub(cause, options), Time: time.Now()})
	err := w.engine.Define(func(c *ingest.Change) error {
		if catalog.Get[catalog.Definition](c.Catalog, w.definition.Base().ID) == w.definition {
			c.Write.Set(failureKey(w.definition), record)
		}
		return nil
	})
	w.note(connector.Failed, errors.Join(cause, err))
}

// enter sets the state, unless a pause hides it, and returns the one before.
func (w *worker) enter(state connector.State) (before connector.State) {
	if _, paused := optionsOf(w.definition); paused && state != connector.Failed {
		state = connector.Paused
	}
	w.health.update(func(s *connector.Status) { before, s.State = s.State, state })
	return before
}

// healthy notes that the brokers answer.
func (w *worker) healthy() {
	if w.enter(connector.Running) == connector.Retrying {
		w.logger.Info("Kafka works again")
	}
}

// note shows an error, and logs it unless it only goes on.
func (w *worker) note(state connector.State, err error) {
	options, paused := optionsOf(w.definition)
	message := scrub(err, options)
	w.health.update(func(s *connector.Status) { s.LastError, s.LastErrorTime = message, time.Now() })
	switch before := w.enter(state); {
	case state == connector.Failed:
		w.logger.Error("the "+w.definition.Kind()+" has stopped", "error", message)
	case before != connector.Retrying && !paused:
		w.logger.Warn("trouble with Kafka; retrying", "error", message)
	}
}

// health is the status that a worker keeps up to date.
type health struct {
	mu     sync.Mutex
	status connector.Status
	// offsets are a source's next ones. The map is replaced, never changed.
	offsets map[int32]int64
}

func (h *health) update(change func(*connector.Status)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.status)
}

func (h *health) nextOffsets() map[int32]int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.offsets
}

func (h *health) snapshot() connector.Status {
	h.mu.Lock()
	status, offsets := h.status, h.offsets
	h.mu.Unlock()
	status.Offsets = formatOffsets(offsets)
	return status
}

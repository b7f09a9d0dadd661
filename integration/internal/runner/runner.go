// Package runner keeps the catalog's sources and sinks running: it gives each source and each lane
// of a sink a worker, tries again after trouble, pauses and resumes, and reports their state
// and metrics. It knows nothing of what they talk to. That is the work of a [Job].
//
// A job answers any trouble by ending its session. The worker then loads it again
// from what is stored, so recovery has one path, the same as after a crash.
//
// Runner.mu is held while a worker stops, so a job never calls the Runner. The
// status has a lock of its own, under which nothing else is taken.
package runner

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

// Runner runs the sources and sinks of an engine's catalog. It is a
// prometheus.Collector, and is safe for concurrent use.
type Runner struct {
	engine *engine.Engine
	logger *slog.Logger
	newJob func(*Worker) Job
	alive  context.Context
	stop   context.CancelFunc

	// mu guards the workers, and the catalog that they are for.
	mu       sync.Mutex
	workers  map[catalog.ID]*Worker
	followed *catalog.Catalog
	// healths maps an id to its *health, which outlasts a pause.
	healths sync.Map

	// shaping is closed once shaper is set.
	shaping   chan struct{}
	shaper    connector.Shaper
	shapeOnce sync.Once
}

// Start starts the sources and sinks that exist, and does not wait for them to
// connect. newJob is called for each version of each definition.
func Start(e *engine.Engine, logger *slog.Logger, newJob func(*Worker) Job) *Runner {
	r := &Runner{engine: e, logger: logger, newJob: newJob, workers: map[catalog.ID]*Worker{}, shaping: make(chan struct{})}
	r.alive, r.stop = context.WithCancel(context.Background())
	r.follow()
	go func() {
		// DROP DATABASE, and patterns that come and go, change the sinks without a word to the runner.
		for Sleep(r.alive, 100*time.Millisecond) {
			r.follow()
		}
	}()
	return r
}

// Close stops all sources and sinks. The engine must still be open.
func (r *Runner) Close() {
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.workers {
		w.stop()
	}
}

// follow gives each source and sink of the present catalog a worker, and stops all others.
func (r *Runner) follow() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followLocked()
}

func (r *Runner) followLocked() {
	definitions := r.engine.Catalog()
	if definitions == r.followed || r.alive.Err() != nil {
		return
	}
	r.followed = definitions
	r.halt(func(w *Worker) bool {
		return catalog.Get[catalog.Definition](definitions, w.Definition.Base().ID) != w.Definition
	})
	r.healths.Range(func(id, _ any) bool {
		if catalog.Get[catalog.Definition](definitions, id.(catalog.ID)) == nil {
			r.healths.Delete(id)
		}
		return true
	})
	for _, definition := range connectors(definitions) {
		if id := definition.Base().ID; r.workers[id] == nil {
			r.workers[id] = r.startWorker(definition)
		}
	}
}

// halt stops some workers, all at once. It needs mu.
func (r *Runner) halt(picks func(*Worker) bool) {
	var halted []*Worker
	for id, w := range r.workers {
		if picks(w) {
			w.cancel()
			halted = append(halted, w)
			delete(r.workers, id)
		}
	}
	for _, w := range halted {
		w.stop()
	}
}

// connectors returns the sources and the lanes.
func connectors(definitions *catalog.Catalog) []catalog.Definition {
	var found []catalog.Definition
	for _, source := range catalog.All[*catalog.Source](definitions) {
		found = append(found, source)
	}
	for _, sink := range catalog.All[*catalog.Sink](definitions) {
		if sink.Pattern != 0 {
			found = append(found, sink)
		}
	}
	return found
}

func isPaused(definition catalog.Definition) bool {
	if source, ok := definition.(*catalog.Source); ok {
		return source.Paused
	}
	return definition.(*catalog.Sink).Paused
}

// Define changes the catalog, and returns once the workers have followed.
func (r *Runner) Define(change func(*ingest.Change) error) error {
	defer r.follow()
	return r.engine.Define(change)
}

// Redefine is Define while the workers of a source or sink stand still, so that its stored state is final. It forgets their failures.
func (r *Runner) Redefine(old catalog.Definition, change func(*ingest.Change) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.halt(func(w *Worker) bool {
		return w.Definition.Kind() == old.Kind() && w.Definition.Base().HasNameOf(old.Base())
	})
	r.followed = nil
	defer r.followLocked()
	return r.engine.Define(func(c *ingest.Change) error {
		if err := Exists(c.Catalog, old); err != nil {
			return err
		}
		for _, part := range partsOf(c.Catalog, old) {
			c.Write.Delete(failureKey(part))
		}
		return change(c)
	})
}

// partsOf returns a source, or a sink's head and lanes, as they are now.
func partsOf(definitions *catalog.Catalog, definition catalog.Definition) (parts []catalog.Definition) {
	if sink, ok := definition.(*catalog.Sink); ok {
		for _, lane := range definitions.Family(sink) {
			parts = append(parts, lane)
		}
	} else if source := catalog.Get[*catalog.Source](definitions, definition.Base().ID); source != nil {
		parts = append(parts, source)
	}
	return parts
}

// SetPaused returns once the change has taken effect. Resuming also retries one that has failed.
func (r *Runner) SetPaused(definition catalog.Definition, paused bool) error {
	return r.Define(func(c *ingest.Change) error {
		err := Exists(c.Catalog, definition)
		for _, part := range partsOf(c.Catalog, definition) {
			if !paused {
				c.Write.Delete(failureKey(part))
			}
			err = errors.Join(err, c.Replace(withPaused(part, paused)))
		}
		return err
	})
}

func withPaused(definition catalog.Definition, paused bool) catalog.Definition {
	if source, ok := definition.(*catalog.Source); ok {
		changed := *source
		changed.Paused = paused
		return &changed
	}
	changed := *definition.(*catalog.Sink)
	changed.Paused = paused
	return &changed
}

// ShapeWith lets the sinks that have WHERE or RETURN go on.
func (r *Runner) ShapeWith(shaper connector.Shaper) {
	r.shapeOnce.Do(func() {
		r.shaper = shaper
		close(r.shaping)
	})
}

// Status tells how a source or a lane is doing.
func (r *Runner) Status(definition catalog.Definition) connector.Status {
	status := connector.Status{State: connector.Starting, Lag: connector.UnknownLag}
	if h, found := r.healths.Load(definition.Base().ID); found {
		status = h.(*health).snapshot()
	}
	if sink, ok := definition.(*catalog.Sink); ok {
		if sink.Pattern == 0 {
			status = connector.Status{State: connector.Running}
		}
		if sink.Pattern == 0 && sink.Paused {
			status.State = connector.Paused
		}
		status.Lag = int64(r.engine.Patterns.Unsent(sink))
	}
	return status
}

// Exists returns an error once a source or sink has been dropped.
func Exists(definitions *catalog.Catalog, definition catalog.Definition) error {
	if catalog.Get[catalog.Definition](definitions, definition.Base().ID) == nil {
		return fmt.Errorf("%s %w any more", catalog.Describe(definition), catalog.ErrNotFound)
	}
	return nil
}

// Sleep waits, and reports whether the context outlasted the wait.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/sql/connector"
)

// The pause before another session doubles from the first to the longest, for as long as sessions achieve nothing.
const (
	FirstPause   = 50 * time.Millisecond
	LongestPause = 2 * time.Second
)

// longSession is how long a session must last to count as an achievement, if it moves no data.
const longSession = 10 * time.Second

// Job is what is particular to one kind of source or sink.
type Job interface {
	// Load reads the settings and the stored state.
	Load() error
	// Session connects, and works from the loaded state until the first trouble or
	// the end of ctx. A paused job gets a session too, in which it moves no data.
	Session(ctx context.Context) error
	// Peer names what the job talks to, for the log.
	Peer() string
	// Scrub returns an error's text without the job's secrets.
	Scrub(error) string
}

// Worker runs the job of one version of a definition, which reports through it.
type Worker struct {
	// Definition is a *catalog.Source or a *catalog.Sink.
	Definition catalog.Definition
	Engine     *engine.Engine

	runner  *Runner
	job     Job
	logger  *slog.Logger
	health  *health
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// startWorker returns with the status in place.
func (r *Runner) startWorker(definition catalog.Definition) *Worker {
	object := definition.Base()
	h, _ := r.healths.LoadOrStore(object.ID, &health{status: connector.Status{Lag: connector.UnknownLag}})
	ctx, cancel := context.WithCancel(r.alive)
	w := &Worker{
		Definition: definition, Engine: r.engine, runner: r, health: h.(*health), cancel: cancel,
		logger: r.logger.With("database", object.Database, definition.Kind(), object.Name),
	}
	if lane, ok := definition.(*catalog.Sink); ok && lane.HasSeveral() {
		w.logger = w.logger.With("pattern", catalog.Get[*catalog.Pattern](r.followed, lane.Pattern).Name)
	}
	w.job = r.newJob(w)
	w.enter(connector.Starting)
	stopped, err := w.loadFailure()
	err = errors.Join(err, w.job.Load())
	switch {
	case err != nil:
		w.note(connector.Failed, err)
	case stopped != nil:
		w.Update(func(s *connector.Status) {
			s.State = connector.Failed
			s.LastError, s.LastErrorKind, s.LastErrorTime = stopped.Reason, connector.Fatal, stopped.Time
		})
	default:
		w.running.Go(func() { w.run(ctx) })
	}
	return w
}

func (w *Worker) stop() {
	w.cancel()
	w.running.Wait()
}

func (w *Worker) run(ctx context.Context) {
	for pause := FirstPause; ; pause = min(2*pause, LongestPause) {
		achieved, err := w.attempt(ctx)
		if ctx.Err() != nil || Exists(w.Engine.Catalog(), w.Definition) != nil {
			return
		}
		if IsFatal(err) {
			w.fail(err)
			return
		}
		w.Troubled(err)
		if achieved {
			pause = FirstPause
		}
		if !Sleep(ctx, pause) {
			return
		}
	}
}

// attempt runs one session, and reports whether it moved data or lasted long.
func (w *Worker) attempt(ctx context.Context) (achieved bool, err error) {
	began, before := time.Now(), w.health.snapshot()
	if err := w.job.Load(); err != nil {
		return false, err
	}
	err = w.job.Session(ctx)
	after := w.health.snapshot()
	return after.Sent != before.Sent || after.Stored != before.Stored || time.Since(began) > longSession, err
}

// Shape applies the WHERE and RETURN of the worker's sink.
func (w *Worker) Shape(ctx context.Context, messages []connector.Message) error {
	select {
	case <-w.runner.shaping:
		return w.runner.shaper(ctx, w.Definition.(*catalog.Sink), messages)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Update changes the counts and positions in the status.
func (w *Worker) Update(change func(*connector.Status)) {
	w.health.mu.Lock()
	defer w.health.mu.Unlock()
	change(&w.health.status)
}

// Healthy notes that the peer answers.
func (w *Worker) Healthy() {
	if w.enter(connector.Running) == connector.Retrying {
		w.logger.Info(w.job.Peer() + " works again")
	}
}

// Troubled notes an error that may pass.
func (w *Worker) Troubled(err error) { w.note(connector.Retrying, err) }

// Warn shows something that the operator should look into, and leaves the state as it is.
func (w *Worker) Warn(err error) {
	w.logger.Warn("the "+w.Definition.Kind()+" needs a look", "warning", w.showError(connector.Warning, err))
}

func (w *Worker) showError(kind connector.ErrorKind, err error) (message string) {
	message = w.job.Scrub(err)
	w.Update(func(s *connector.Status) { s.LastError, s.LastErrorKind, s.LastErrorTime = message, kind, time.Now() })
	return message
}

// enter sets the state, unless a pause hides it, and returns the one before.
func (w *Worker) enter(state connector.State) (before connector.State) {
	if isPaused(w.Definition) && state != connector.Failed {
		state = connector.Paused
	}
	w.Update(func(s *connector.Status) { before, s.State = s.State, state })
	return before
}

// note shows an error, and logs it unless it only goes on.
func (w *Worker) note(state connector.State, err error) {
	kind := connector.Transient
	if state == connector.Failed {
		kind = connector.Fatal
	}
	message := w.showError(kind, err)
	before := w.enter(state)
	switch {
	case state == connector.Failed:
		w.logger.Error("the "+w.Definition.Kind()+" has stopped", "error", message)
	case before != connector.Retrying && !isPaused(w.Definition):
		w.logger.Warn("trouble with "+w.job.Peer()+"; retrying", "error", message)
	}
}

// health is the status that the workers of one source or sink keep up to date.
type health struct {
	mu     sync.Mutex
	status connector.Status
}

func (h *health) snapshot() connector.Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.status
}

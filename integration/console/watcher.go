package console

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const beatPeriod = 250 * time.Millisecond

type beat struct {
	// Percent is how much of its history a backtest has read.
	Percent *int `json:"percent,omitempty"`
}

// watcher stands beside a run. It writes the beats and, from a second connection, reads the run's progress and kills its statement.
type watcher struct {
	isClaimed atomic.Bool
	// target is set from start to stop.
	target atomic.Pointer[target]

	// mu is held through a KILL, which must not hit the statements that come between the script's own.
	mu                     sync.Mutex
	side                   *connection
	isRunning, isCancelled bool
}

// target is how a watcher reaches its run.
type target struct {
	// id is that of the run's connection. It is empty for a run that has no progress and cannot be cancelled.
	id      string
	connect func() (*connection, error)
	// hangUp closes the run's connection, which leaves its statement's fate unknown.
	hangUp func()
}

func (w *watcher) isAttached() bool { return w.target.Load() != nil }

func (w *watcher) start(ctx context.Context, run *target, out *lineWriter) (stop func()) {
	w.target.Store(run)
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		beats := time.NewTicker(beatPeriod)
		defer beats.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-beats.C:
				_ = out.write(line{Beat: &beat{Percent: w.look(ctx)}}) // the run's next write meets the failure too
			}
		}
	})
	return func() {
		cancel()
		beating.Wait()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.target.Store(nil)
		if w.side != nil {
			w.side.close()
			w.side = nil
		}
	}
}

func (w *watcher) cancel(ctx context.Context) {
	w.mu.Lock()
	w.isCancelled = true
	w.mu.Unlock()
	w.look(ctx)
}

// during runs one of the script's statements, unless the run has been cancelled.
func (w *watcher) during(statement func() error) error {
	if !w.setRunning(true) {
		return errCancelled
	}
	defer w.setRunning(false)
	return statement()
}

func (w *watcher) setRunning(isRunning bool) (mayRun bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isRunning = isRunning && !w.isCancelled
	return !w.isCancelled
}

// look returns the statement's progress, if it has any. It kills one that is cancelled each time, since a KILL can come too early.
func (w *watcher) look(ctx context.Context) *int {
	w.mu.Lock()
	defer w.mu.Unlock()
	run := w.target.Load()
	if run == nil || run.id == "" || !w.isRunning {
		return nil
	}
	var err error
	if w.side == nil {
		w.side, err = run.connect()
	}
	if err == nil && w.isCancelled {
		_, err = w.side.ExecContext(ctx, "KILL QUERY "+run.id)
	}
	if err != nil && w.isCancelled && ctx.Err() == nil {
		run.hangUp()
	}
	if err != nil || w.isCancelled {
		return nil
	}
	return progressOf(ctx, w.side, run.id)
}

var backtestProgress = regexp.MustCompile(`backtest \((\d+)/100`)

func progressOf(ctx context.Context, side *connection, connectionID string) *int {
	var state sql.NullString
	_ = side.QueryRowContext(ctx, "SELECT state FROM information_schema.processlist WHERE id = "+connectionID).Scan(&state) // no state, no progress
	found := backtestProgress.FindStringSubmatch(state.String)
	if found == nil {
		return nil
	}
	percent, _ := strconv.Atoi(found[1]) // it is all digits
	return &percent
}

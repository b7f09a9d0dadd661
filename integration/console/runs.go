package console

import (
	"errors"
	"net/http"
	"slices"
	"sync"
)

const (
	// rememberedRuns is well above maxSessionRequests.
	rememberedRuns = 128
	maxIDLength    = 64
)

// A browser sends a request again by itself if its connection breaks before the first byte of the reply.
var errRepeated = errors.New("this run has been received before")

// runs has a session's latest runs. A run's cancellation may arrive before it does.
type runs struct {
	mu     sync.Mutex
	latest []namedRun
}

type namedRun struct {
	id      string
	watcher *watcher
}

// watcherOf makes one if need be. A run with no id has one that nobody else can find.
func (r *runs) watcherOf(id string) *watcher {
	if id == "" || len(id) > maxIDLength {
		return &watcher{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := slices.IndexFunc(r.latest, func(run namedRun) bool { return run.id == id }); at >= 0 {
		return r.latest[at].watcher
	}
	if len(r.latest) == rememberedRuns {
		oldest := max(0, slices.IndexFunc(r.latest, func(run namedRun) bool { return !run.watcher.isAttached() }))
		r.latest = slices.Delete(r.latest, oldest, oldest+1)
	}
	made := &watcher{}
	r.latest = append(r.latest, namedRun{id, made})
	return made
}

func cancelRun(w http.ResponseWriter, r *http.Request, s script) {
	s.session.runs.watcherOf(s.ID).cancel(r.Context())
	reply(w, http.StatusOK, line{})
}

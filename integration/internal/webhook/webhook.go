// Package webhook sends the matches of a sink's lane over HTTP: one POST for each, in order, at least once.
//
// A lane's position is stored after the receiver has answered, and without a sync. So a crash
// can only send some matches again, and their webhook-id is then the same.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/outbox"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage"
)

// readRows is how many matches a lane reads at a time.
const readRows = 64

// The pause after a failure doubles from the first to the longest, unless the receiver asks for more.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

// state is stored as JSON. Its key and tags are part of the data format.
type state struct {
	Sent     uint64 `json:"sent"`
	Rejected uint64 `json:"rejected"`
}

func stateKey(lane *catalog.Sink) storage.Key {
	return storage.Key{Space: storage.Offsets, Owner: uint64(lane.ID), Name: []byte("webhook/1")}
}

type job struct {
	*runner.Worker
	sink     *catalog.Sink
	settings *settings
	state    state
	// alerts is for the format alertmanager, and the pattern's definition as it was last seen.
	alerts *alerts

	pause     time.Duration
	notBefore time.Time
}

// NewJob returns the job of a worker whose definition is a lane of a webhook.
func NewJob(w *runner.Worker) runner.Job { return &job{Worker: w, sink: w.Definition.(*catalog.Sink)} }

func (*job) Peer() string { return "the webhook's receiver" }

func (j *job) Scrub(err error) string { return option.Scrub(err, j.sink.Options) }

func (j *job) Load() (err error) {
	if j.settings, err = settingsOf(j.sink); err != nil {
		return err
	}
	j.state = state{Sent: j.sink.After}
	stored, found, err := j.Engine.Store.Get(stateKey(j.sink))
	if found {
		err = json.Unmarshal(stored, &j.state)
	}
	j.show()
	return err
}

func (j *job) show() {
	j.Update(func(s *connector.Status) { s.Sent, s.Rejected = j.state.Sent, j.state.Rejected })
}

func (j *job) Session(ctx context.Context) error {
	if j.sink.Paused {
		<-ctx.Done()
		return nil
	}
	if !runner.Sleep(ctx, time.Until(j.notBefore)) {
		return nil
	}
	client, err := j.settings.client()
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	matches, err := outbox.Open(j.Worker, j.state.Sent, readRows)
	if err != nil {
		return err
	}
	defer matches.Close()
	if j.Engine.Patterns.Unsent(j.sink) == 0 {
		j.Healthy()
	}
	for {
		if err := matches.Await(ctx, ctx); err != nil {
			return err
		}
		if err := j.sendFirst(ctx, client, matches); err != nil {
			return err
		}
		j.Healthy()
	}
}

func (j *job) sendFirst(ctx context.Context, client *http.Client, matches *outbox.Outbox) (err error) {
	message, fingerprint := matches.First()
	body, refusal := message.Body, message.Unfit
	if body != nil && refusal == nil {
		if body, err = j.format(matches.Table, message); err != nil {
			return err
		}
		refusal = j.post(ctx, client, request{id: j.idOf(message.ID, fingerprint), pattern: message.Pattern.Name, body: body})
		if reply, answered := errors.AsType[*replyError](refusal); refusal != nil && (!answered || !reply.blamesMatch()) {
			j.backOff(reply)
			return fmt.Errorf("sending match_id %d: %w", message.ID, refusal)
		}
		j.pause = 0
	}
	var rejections runner.Rejections
	if refusal != nil {
		rejections.Add(connector.Rejected{Offset: int64(message.ID), Reason: j.Scrub(refusal), Value: body})
		j.Warn(fmt.Errorf("match_id %d was set aside: %w", message.ID, refusal))
	}
	matches.Take()
	if body == nil && !matches.IsEmpty() { // the next one's save covers it
		return nil
	}
	return j.save(message.ID, &rejections)
}

func (j *job) format(table *outbox.Table, message *connector.Message) (_ []byte, err error) {
	if !j.settings.alertmanager {
		return message.Body, nil
	}
	if j.alerts == nil || j.alerts.table.Pattern != table.Pattern {
		if j.alerts, err = newAlerts(j.Engine.Catalog(), table); err != nil {
			return nil, runner.Fatalf("%w, then RESUME", err)
		}
	}
	return j.alerts.of(&message.Row, time.Now()), nil
}

// backOff takes a nil reply if there was none.
func (j *job) backOff(reply *replyError) {
	j.pause = min(max(2*j.pause, firstPause), longestPause)
	wait := j.pause
	if reply != nil {
		wait = max(wait, reply.retryAfter)
	}
	j.notBefore = time.Now().Add(wait)
}

func (j *job) save(sent uint64, rejections *runner.Rejections) error {
	if err := runner.Exists(j.Engine.Catalog(), j.sink); err != nil {
		return err
	}
	write := j.Engine.Store.NewWrite()
	defer write.Close()
	rejections.Store(write, j.sink, j.state.Rejected)
	j.state = state{Sent: sent, Rejected: j.state.Rejected + rejections.Count}
	encoded, _ := json.Marshal(j.state) // numbers always marshal
	write.Set(stateKey(j.sink), encoded)
	if err := write.Commit(false); err != nil {
		return err
	}
	err := j.Engine.Patterns.Sent(j.sink, sent)
	j.show()
	return err
}

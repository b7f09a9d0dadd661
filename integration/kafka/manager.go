// Package kafka runs Kafka's sources and sinks, each exactly once. Its Manager also runs the webhooks.
//
// A source stores its offsets in the same commit as its events, and reports with
// each commit how far every partition has been read, which is what lets clocks
// move. A sink writes its last match_id, and a digest of all that it has sent, in
// the same Kafka transaction as its matches. Either one answers any trouble by
// dropping its client, and package runner then starts it again from what is stored.
package kafka

import (
	"context"
	"log/slog"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/outbox"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/integration/internal/webhook"
	"github.com/sequentdb/sequent/sql/connector"
)

// Manager runs the sources and sinks of an engine's catalog. It is a
// connector.FullManager and a prometheus.Collector, and is safe for concurrent use.
type Manager struct {
	engine *engine.Engine
	runner *runner.Runner
	// offline is set by StartOffline.
	offline bool
}

var _ connector.FullManager = (*Manager)(nil)

// Start starts the sources and sinks that exist. It does not wait for any broker.
func Start(e *engine.Engine, logger *slog.Logger) *Manager {
	return &Manager{engine: e, runner: runner.Start(e, logger, newJob)}
}

// StartOffline returns a Manager that checks and stores sources and sinks, but connects to nothing and reads no file. It is for rehearsals.
func StartOffline(e *engine.Engine, logger *slog.Logger) *Manager {
	return &Manager{engine: e, runner: runner.Start(e, logger, func(w *runner.Worker) runner.Job { return idleJob{job{w}} }), offline: true}
}

type idleJob struct{ job }

func (idleJob) Load() error { return nil }

func (idleJob) Session(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// Close stops all sources and sinks. The engine must still be open.
func (m *Manager) Close() error {
	m.runner.Close()
	return nil
}

// job is what sources and sinks have in common as a runner.Job.
type job struct{ *runner.Worker }

func newJob(w *runner.Worker) runner.Job {
	if source, ok := w.Definition.(*catalog.Source); ok {
		return &sourceJob{job: job{w}, source: source}
	}
	sink := w.Definition.(*catalog.Sink)
	if sink.Webhook {
		return webhook.NewJob(w)
	}
	return &sinkJob{job: job{w}, sink: sink, sizing: newSizing(), claim: claim{writer: uuid.NewString()}}
}

func (job) Peer() string { return "Kafka" }

func (j job) Scrub(err error) string { return option.Scrub(err, optionsOf(j.Definition)) }

func optionsOf(definition catalog.Definition) map[string]string {
	if source, ok := definition.(*catalog.Source); ok {
		return source.Options
	}
	return definition.(*catalog.Sink).Options
}

// checkSink returns no settings for a webhook.
func checkSink(definitions *catalog.Catalog, sink *catalog.Sink) (*settings, outbox.Start, error) {
	if sink.Webhook {
		start, err := webhook.Check(definitions, sink)
		return nil, start, err
	}
	s, err := sinkSettings(sink)
	if err == nil {
		err = checkKey(s.keyColumns, definitions.PatternsOf(sink))
	}
	return s, s.sinkStart, err
}

// Create implements connector.Manager.
func (m *Manager) Create(ctx context.Context, definition catalog.Definition) error {
	return m.Replace(ctx, nil, definition)
}

// Replace implements connector.FullManager.
func (m *Manager) Replace(ctx context.Context, old, definition catalog.Definition) (err error) {
	if err := keepSecrets(old, definition); err != nil {
		return err
	}
	switch d := definition.(type) {
	case *catalog.Source:
		oldSource, _ := old.(*catalog.Source)
		err = m.putSource(ctx, oldSource, d)
	case *catalog.Sink:
		oldSink, _ := old.(*catalog.Sink)
		err = m.putSink(ctx, oldSink, d)
	}
	return option.Scrubbed(err, optionsOf(definition))
}

func keepSecrets(old, definition catalog.Definition) error {
	if old == nil {
		return option.KeepSecrets(optionsOf(definition), nil)
	}
	return option.KeepSecrets(optionsOf(definition), optionsOf(old))
}

// Reach implements connector.FullManager.
func (m *Manager) Reach(ctx context.Context, old, definition catalog.Definition) (found string, err error) {
	if err := keepSecrets(old, definition); err != nil || m.offline {
		return "", err
	}
	var s *settings
	switch sink, isSink := definition.(*catalog.Sink); {
	case !isSink:
		s, err = sourceSettings(definition.(*catalog.Source))
	case sink.Webhook:
		return "a webhook is sent nothing before its first match", webhook.Prepare(sink)
	default:
		s, err = sinkSettings(sink)
	}
	if err != nil {
		return "", err
	}
	c, t, err := s.reach(ctx)
	if err != nil {
		return "", option.Scrubbed(err, optionsOf(definition))
	}
	c.Close()
	return "the brokers have the topic " + t.Name, nil
}

func (m *Manager) putSource(ctx context.Context, old, source *catalog.Source) error {
	s, err := checkSource(m.engine.Catalog(), source)
	if err != nil {
		return err
	}
	var kept sourceState
	if old != nil && old.Options["topic"] == s.Topic {
		if kept, err = loadState[sourceState](m.engine.Store, old, nil); err != nil {
			return err
		}
	}
	state := &sourceState{}
	if !m.offline {
		if state, err = s.firstState(ctx, kept.Partitions); err != nil {
			return err
		}
	}
	if old == nil {
		return m.runner.Define(func(c *ingest.Change) error {
			if err := c.Create(source); err != nil {
				return err
			}
			c.Write.Set(stateKey(source), encode(*state))
			return nil
		})
	}
	return m.runner.Redefine(old, func(c *ingest.Change) error {
		now := catalog.Get[*catalog.Source](c.Catalog, old.ID)
		final, err := loadState[sourceState](m.engine.Store, now, nil)
		if err != nil {
			return err
		}
		if err := state.carryOn(final, now.Options["topic"] == s.Topic); err != nil {
			return err
		}
		source.Object, source.Paused = now.Object, now.Paused
		c.Write.Set(stateKey(source), encode(*state))
		return c.Replace(source)
	})
}

func (m *Manager) putSink(ctx context.Context, old, sink *catalog.Sink) error {
	s, start, err := checkSink(m.engine.Catalog(), sink)
	switch {
	case err != nil, m.offline:
	case sink.Webhook:
		err = webhook.Prepare(sink)
	default:
		err = prepareSink(ctx, sink, s)
	}
	if err != nil {
		return err
	}
	return outbox.Put(ctx, m.engine, m.runner, old, sink, start)
}

// Redact implements connector.Manager.
func (*Manager) Redact(options map[string]string) map[string]string { return option.Redact(options) }

// Rejected implements connector.Manager.
func (m *Manager) Rejected(source *catalog.Source, visit func(*connector.Rejected) bool) error {
	return m.runner.Rejected(source, visit)
}

// RejectedMatches implements connector.FullManager.
func (m *Manager) RejectedMatches(lane *catalog.Sink, visit func(*connector.Rejected) bool) error {
	return m.runner.Rejected(lane, visit)
}

// ShapeWith implements connector.FullManager.
func (m *Manager) ShapeWith(shaper connector.Shaper) { m.runner.ShapeWith(shaper) }

// SetPaused implements connector.Manager.
func (m *Manager) SetPaused(definition catalog.Definition, paused bool) error {
	return m.runner.SetPaused(definition, paused)
}

// Drop implements connector.Manager.
func (m *Manager) Drop(definition catalog.Definition) error {
	return m.runner.Define(func(c *ingest.Change) error { return c.Drop(definition) })
}

// Status implements connector.Manager.
func (m *Manager) Status(definition catalog.Definition) connector.Status {
	return m.runner.Status(definition)
}

// Describe implements prometheus.Collector.
func (m *Manager) Describe(out chan<- *prometheus.Desc) { m.runner.Describe(out) }

// Collect implements prometheus.Collector.
func (m *Manager) Collect(out chan<- prometheus.Metric) { m.runner.Collect(out) }

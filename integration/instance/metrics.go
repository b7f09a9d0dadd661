package instance

import (
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

const metricsRoute = "GET /metrics"

func (in *Instance) serveMetrics() error {
	own := []prometheus.Collector{in.commits.events, in.commits.seconds, engineMetrics{in.Engine}, in.Kafka, in.ingest.Records}
	if in.group != nil {
		own = append(own, in.group)
	}
	in.Mux.Handle(metricsRoute, metricsHandler(own))
	return nil
}

func metricsHandler(own []prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(append(own, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type commitMetrics struct {
	events  prometheus.Counter
	seconds prometheus.Histogram
}

func newCommitMetrics() commitMetrics {
	return commitMetrics{
		events: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "sequent_ingested_events_total", Help: "Events committed since the server started.",
		}),
		seconds: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "sequent_commit_duration_seconds", Help: "Time to write and sync a group of commits.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 2, 16),
		}),
	}
}

func (m commitMetrics) observe(events uint64, took time.Duration) {
	m.events.Add(float64(events))
	m.seconds.Observe(took.Seconds())
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("sequent_"+name, help, labels, nil)
}

var (
	diskFailed     = describe("disk_failed", "1 once the data directory cannot be written.")
	memoryLimit    = describe("memory_limit_bytes", "The value of --memory.")
	memoryRoom     = describe("memory_room_bytes", "What statements, sessions and patterns may hold together.")
	memoryHeld     = describe("memory_held_bytes", "What the statements, the sessions or the patterns hold.", "holder")
	streamAppended = describe("stream_events_total", "Events ever stored in a stream.", "database", "stream")
	patternState   = describe("pattern_state", "1 for the state that a pattern is in.", "database", "pattern", "state")
	patternCPU     = describe("pattern_cpu_seconds_total", "Time that a pattern has spent matching since the start.", "database", "pattern")
	patternMatches = describe("pattern_matches_total", "The greatest match_id of a pattern.", "database", "pattern")
	patternLate    = describe("pattern_late_events", "Late events that a pattern has left out.", "database", "pattern")
	patternLag     = describe("pattern_lag_events", "Events committed since a pattern was last up to date.", "database", "pattern")
	patternOpen    = describe("pattern_open_attempts", "Open attempts of a sequence, or keys of a condition.", "database", "pattern")
	patternBytes   = describe("pattern_state_bytes", "Memory held by a pattern's matchers.", "database", "pattern")
	patternClock   = describe("pattern_clock_seconds", "A pattern's clock, in seconds since 1970.", "database", "pattern")
)

// engineMetrics reads the engine at each scrape. It describes nothing beforehand, which Prometheus allows.
type engineMetrics struct{ engine *engine.Engine }

func (engineMetrics) Describe(chan<- *prometheus.Desc) {}

func (m engineMetrics) Collect(metrics chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		// A name that is not valid UTF-8 cannot be a label; the other metrics still go out.
		if metric, err := prometheus.NewConstMetric(desc, kind, value, labels...); err == nil {
			metrics <- metric
		}
	}
	send(diskFailed, prometheus.GaugeValue, oneIf(errors.Is(m.engine.Store.Err(), storage.ErrDiskFailed)))
	if account := m.engine.Memory; account != nil {
		send(memoryLimit, prometheus.GaugeValue, float64(account.Limit()))
		send(memoryRoom, prometheus.GaugeValue, float64(account.Room()))
		for kind := range memory.Kinds {
			send(memoryHeld, prometheus.GaugeValue, float64(account.Held(kind)), kind.String())
		}
	}
	for _, stream := range catalog.All[*catalog.Stream](m.engine.Catalog()) {
		send(streamAppended, prometheus.CounterValue, float64(m.engine.Log.Stream(stream.ID).Appended), stream.Database, stream.Name)
	}
	for _, status := range m.engine.Patterns.Glance() {
		database, name := status.Pattern.Database, status.Pattern.Name
		for _, state := range []live.State{live.Building, live.Running, live.Paused, live.Failed} {
			send(patternState, prometheus.GaugeValue, oneIf(status.State == state), database, name, string(state))
		}
		send(patternCPU, prometheus.CounterValue, status.Busy.Seconds(), database, name)
		send(patternMatches, prometheus.CounterValue, float64(status.LastID), database, name)
		send(patternLate, prometheus.GaugeValue, float64(status.LateEvents), database, name)
		send(patternLag, prometheus.GaugeValue, float64(status.LagEvents), database, name)
		send(patternOpen, prometheus.GaugeValue, float64(status.OpenAttempts), database, name)
		send(patternBytes, prometheus.GaugeValue, float64(status.StateBytes), database, name)
		if status.Clock > column.Beginning {
			send(patternClock, prometheus.GaugeValue, float64(status.Clock)/1e6, database, name)
		}
	}
}

func oneIf(holds bool) float64 { return float64(column.BoolValue(holds).Bits) }

package runner

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
)

func newDesc(kind, name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("sequent_"+kind+"_"+name, help, append([]string{"database", kind}, labels...), nil)
}

// sharedMetrics are those that both sources and sinks have.
type sharedMetrics struct{ state, lag, lastError *prometheus.Desc }

func newSharedMetrics(kind, lagName, lagHelp string) sharedMetrics {
	return sharedMetrics{
		state:     newDesc(kind, "state", "1 for the state that the "+kind+" is in, and 0 for the others.", "state"),
		lag:       newDesc(kind, lagName, lagHelp),
		lastError: newDesc(kind, "last_error_timestamp_seconds", "When the "+kind+" last had an error. The label is warning, transient or fatal.", "error"),
	}
}

var (
	sourceMetrics  = newSharedMetrics("source", "lag_records", "Offsets that the source has yet to read.")
	sinkMetrics    = newSharedMetrics("sink", "lag_matches", "Matches that the sink has yet to send.")
	storedMetric   = newDesc("source", "records_total", "Records that the source has stored.")
	rejectedMetric = newDesc("source", "rejected_records_total", "Records that the source could not store.")
	sentMetric     = newDesc("sink", "last_match_id", "The last match_id that the sink has sent.")
	setAsideMetric = newDesc("sink", "rejected_matches_total", "Matches that the sink has set aside.")

	// states are in order from best to worst.
	states = []connector.State{connector.Running, connector.Starting, connector.Retrying, connector.Paused, connector.Failed}
)

// Describe implements prometheus.Collector.
func (*Runner) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		sourceMetrics.state, sourceMetrics.lag, sourceMetrics.lastError, storedMetric, rejectedMetric,
		sinkMetrics.state, sinkMetrics.lag, sinkMetrics.lastError, sentMetric, setAsideMetric,
	} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (r *Runner) Collect(out chan<- prometheus.Metric) {
	definitions := r.engine.Catalog()
	for _, definition := range catalog.All[catalog.Definition](definitions) {
		status, isShown := r.summary(definitions, definition)
		if !isShown {
			continue
		}
		object := definition.Base()
		emit := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
			metric, err := prometheus.NewConstMetric(desc, kind, value, append([]string{object.Database, object.Name}, labels...)...)
			if err == nil { // a name that is not UTF-8 cannot be a label
				out <- metric
			}
		}
		shared := sinkMetrics
		if _, isSource := definition.(*catalog.Source); isSource {
			shared = sourceMetrics
			emit(storedMetric, prometheus.CounterValue, float64(status.Stored))
			emit(rejectedMetric, prometheus.CounterValue, float64(status.Rejected))
		} else {
			emit(sentMetric, prometheus.GaugeValue, float64(status.Sent))
			emit(setAsideMetric, prometheus.CounterValue, float64(status.Rejected))
		}
		for _, state := range states {
			current := 0.0
			if state == status.State {
				current = 1
			}
			emit(shared.state, prometheus.GaugeValue, current, string(state))
		}
		if status.Lag != connector.UnknownLag {
			emit(shared.lag, prometheus.GaugeValue, float64(status.Lag))
		}
		if status.LastError != "" {
			emit(shared.lastError, prometheus.GaugeValue, float64(status.LastErrorTime.Unix()), string(status.LastErrorKind))
		}
	}
}

// summary is the status of a source or of a whole sink, which is in the worst state of its lanes.
func (r *Runner) summary(definitions *catalog.Catalog, definition catalog.Definition) (all connector.Status, ok bool) {
	sink, isSink := definition.(*catalog.Sink)
	if _, isSource := definition.(*catalog.Source); !isSource && (!isSink || sink.Head != 0) {
		return all, false
	}
	for _, part := range partsOf(definitions, definition) {
		status := r.Status(part)
		if slices.Index(states, status.State) > slices.Index(states, all.State) {
			all.State = status.State
		}
		if status.LastErrorTime.After(all.LastErrorTime) {
			all.LastError, all.LastErrorKind, all.LastErrorTime = status.LastError, status.LastErrorKind, status.LastErrorTime
		}
		all.Lag += status.Lag
		all.Stored += status.Stored
		all.Rejected += status.Rejected
		all.Sent = max(all.Sent, status.Sent)
	}
	return all, true
}

package replication

import "github.com/prometheus/client_golang/prometheus"

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("sequent_replication_"+name, help, labels, nil)
}

var (
	roleMetric     = describe("role", "1 for the role that this member has, and 0 for the other.", "role")
	termMetric     = describe("term", "How many primaries there have been.")
	troubleMetric  = describe("trouble", "1 while a primary cannot commit or take a snapshot, or a standby cannot follow.")
	lagMetric      = describe("lag_records", "Records of the log that a member had yet to read when it was last heard.", "member")
	heardMetric    = describe("last_heard_timestamp_seconds", "When a member last wrote to the log.", "member")
	snapshotMetric = describe("last_snapshot_timestamp_seconds", "When the last snapshot was taken.")
)

// Describe implements prometheus.Collector.
func (m *Member) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{roleMetric, termMetric, troubleMetric, lagMetric, heardMetric, snapshotMetric} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *Member) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...); err == nil { // a label must be UTF-8
			out <- metric
		}
	}
	group := m.Group()
	var leads, troubled float64
	for _, member := range group.Members {
		gauge(lagMetric, float64(member.Lag), member.Address)
		gauge(heardMetric, float64(member.LastHeard.Unix()), member.Address)
		if member.IsPrimary && member.Address == m.Address {
			leads = 1
		}
	}
	if group.Trouble != "" {
		troubled = 1
	}
	gauge(roleMetric, leads, "primary")
	gauge(roleMetric, 1-leads, "standby")
	gauge(termMetric, float64(group.Term))
	gauge(troubleMetric, troubled)
	if !group.LastSnapshot.IsZero() {
		gauge(snapshotMetric, float64(group.LastSnapshot.Unix()))
	}
}

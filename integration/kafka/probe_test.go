package kafka

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/ingest"
)

// A partition that never reaches its latest end must still confirm older marks, and none that it has not reached.
func TestSteadyLagConfirmsOlderMarks(t *testing.T) {
	const lag, probes = 500, 3000
	p := newProofs()
	var marks []*ingest.Mark
	confirmed := -1
	for end := range int64(probes) {
		marks = append(marks, &ingest.Mark{})
		p.add(&probe{mark: marks[end], ends: map[int32]int64{0: end}})
		next := max(end-lag, 0)
		report := p.report(map[int32]position{0: {Next: next}})
		latest := slices.Index(marks, report[1].Confirmed)
		require.GreaterOrEqual(t, latest, confirmed)
		require.LessOrEqual(t, int64(latest), next)
		require.GreaterOrEqual(t, int64(latest), next-lag)
		require.LessOrEqual(t, len(p.pending[0]), maxPending)
		confirmed = latest
	}
}

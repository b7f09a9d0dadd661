package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// The benchmark fails by itself when a count differs from its own. Its timings mean nothing here.
func TestBenchmarkRunsEveryScenario(t *testing.T) {
	var log strings.Builder
	command := exec.Command("go", "run", "-tags", "gms_pure_go", "../bench", "--sequent", servertest.Binary(t), "--dir", t.TempDir(),
		"--events", "5000", "--repeats", "1", "--single-rows", "100", "--patterns", "20", "--latency-for", "60ms",
		"--timeout", "2m", "--skip-peer", "duckdb,mariadb,flink")
	command.Stderr = &log
	table, err := command.Output()
	require.NoError(t, err, log.String())
	for _, scenario := range strings.Fields(`backtest load inserts prepared single latency patterns window scale disk
		strings double decimal run when streams shuffled rows restart kafka`) {
		assert.Contains(t, string(table), "\n| "+scenario+" ")
	}
}

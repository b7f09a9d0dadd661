package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// runSequent runs a subcommand to its end.
func runSequent(t *testing.T, arguments ...string) (string, error) {
	output, err := exec.CommandContext(t.Context(), servertest.Binary(t), arguments...).CombinedOutput()
	return string(output), err
}

func TestBackupOfABusyServerRestores(t *testing.T) {
	const rowsPerBatch = 500
	server := servertest.Start(t)
	c, writer := server.Connect(), server.Connect()
	c.Script(`
		CREATE STREAM e (batch INT, n INT);
		CREATE PATTERN p AS EVENT e WHERE n = 0 RETURN batch;
		CREATE USER analyst;
		GRANT SELECT ON *.* TO analyst;`)
	c.Exec(batchInsert(0, rowsPerBatch))
	var writing sync.WaitGroup
	writing.Go(func() {
		for batch := range int64(40) {
			_, _ = writer.Try(t.Context(), batchInsert(batch+1, rowsPerBatch))
		}
	})
	file, data := filepath.Join(t.TempDir(), "backup.zip"), filepath.Join(t.TempDir(), "restored")
	output, err := runSequent(t, "backup", "--server", server.Addr(), file)
	require.NoError(t, err, output)
	writing.Wait()
	output, err = runSequent(t, "restore", "--data", data, file)
	require.NoError(t, err, output)

	restored := servertest.Start(t, func(c *instance.Config) { c.Data = data }).Connect(servertest.As("analyst", ""))
	require.Equal(t, []string{fmt.Sprint(rowsPerBatch)}, restored.Lines("SELECT DISTINCT COUNT(*) FROM e GROUP BY batch"))
	require.Equal(t, restored.Lines("SELECT batch FROM e WHERE n = 0"), restored.Lines("SELECT batch FROM p"))

	refused := filepath.Join(t.TempDir(), "refused.zip")
	for want, arguments := range map[string][]string{
		"backup never overwrites":  {"backup", "--server", server.Addr(), file},
		"restore never overwrites": {"restore", "--data", data, file},
		"denied":                   {"backup", "--server", server.Addr(), "--user", "analyst", refused},
		"cannot read the backup":   {"restore", "--data", t.TempDir(), filepath.Join(data, "FORMAT")},
	} {
		output, err := runSequent(t, arguments...)
		require.Error(t, err)
		require.Contains(t, output, want)
	}
	require.NoFileExists(t, refused)
}

func TestMetrics(t *testing.T) {
	server := servertest.Start(t)
	server.Connect().Script(`
		CREATE STREAM e (t INT) TIME t SECONDS;
		CREATE PATTERN p AS EVENT e;
		CREATE PATTERN idle AS EVENT e;
		ALTER PATTERN idle PAUSE;
		INSERT INTO e VALUES (5), (6);
		INSERT INTO e VALUES (1);
		SHOW PATTERNS;`)
	response, err := http.Get(server.URL() + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Subset(t, strings.Split(string(body), "\n"), []string{
		`sequent_ingested_events_total 3`,
		`sequent_stream_events_total{database="sequent",stream="e"} 3`,
		`sequent_pattern_matches_total{database="sequent",pattern="p"} 2`,
		`sequent_pattern_late_events{database="sequent",pattern="p"} 1`,
		`sequent_pattern_clock_seconds{database="sequent",pattern="p"} 6`,
		`sequent_pattern_lag_events{database="sequent",pattern="idle"} 3`,
		`sequent_pattern_state{database="sequent",pattern="idle",state="paused"} 1`,
	})
	require.Contains(t, string(body), "sequent_commit_duration_seconds_count")
}

func TestVersionNamesTheDataFormat(t *testing.T) {
	output, err := runSequent(t, "version")
	require.NoError(t, err)
	require.Regexp(t, `^sequent \S+, data format \d+, go`, output)
}

func TestDemoPrintsMatchesAndCleansUp(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	demo := exec.CommandContext(t.Context(), servertest.Binary(t), "demo", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	demo.Env = append(os.Environ(), "TMPDIR="+temporary)
	stdout, err := demo.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demo.Start())

	lines := bufio.NewScanner(stdout)
	awaited := map[string]bool{
		"http://127.0.0.1:": true, "mysql -h 127.0.0.1": true,
		"failures=": true, "product=": true, "bid=": true, "last_reading=": true,
	}
	for len(awaited) > 0 {
		require.True(t, lines.Scan(), "the demo ended without %v", awaited)
		require.NotContains(t, lines.Text(), "has stopped")
		for text := range awaited {
			if strings.Contains(lines.Text(), text) {
				delete(awaited, text)
			}
		}
	}
	require.NoError(t, demo.Process.Signal(os.Interrupt))
	require.NoError(t, demo.Wait())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}

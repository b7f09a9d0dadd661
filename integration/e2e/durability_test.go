package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/storagetest"
)

func TestKillLosesNothingAndChangesNoMatch(t *testing.T) {
	const writers, rowsPerBatch = 3, 50
	data := t.TempDir()
	start := func() *servertest.Process { return servertest.Spawn(t, data, "--checkpoint-interval", "100ms") }
	server := start()
	server.Connect().Script(`
		CREATE STREAM e (batch INT, n INT);
		CREATE PATTERN p AS EVENT SEQ(e x, e y) WHERE x.n = 0 AND y.n = 1 AND y.batch != x.batch
		  WITHIN 1 HOUR STRATEGY skip_till_next_match RETURN x.batch AS earlier, y.batch AS later;`)

	var batches atomic.Int64
	var acknowledged sync.Map
	var seen []string
	for range 3 {
		var group sync.WaitGroup
		for range writers {
			c := server.Connect()
			group.Go(func() {
				for {
					batch := batches.Add(1)
					if _, err := c.Try(t.Context(), batchInsert(batch, rowsPerBatch)); err != nil {
						return
					}
					acknowledged.Store(fmt.Sprint(batch), true)
				}
			})
		}
		seen = append(seen, server.Connect().Lines(fmt.Sprintf("SUBSCRIBE p AFTER %d LIMIT 150", len(seen)))...)
		server.Kill()
		group.Wait()
		server = start()
	}

	c := server.Connect()
	require.Equal(t, seen, c.Lines(fmt.Sprintf("SUBSCRIBE p AFTER 0 LIMIT %d", len(seen))))
	require.Equal(t, c.Lines("BACKTEST p"), c.Lines("SELECT match_start, match_time, earlier, later FROM p"))
	for _, row := range c.Query("SELECT batch, COUNT(*) FROM e GROUP BY batch").Rows {
		require.Equal(t, fmt.Sprint(rowsPerBatch), row[1], "batch %s", row[0])
		acknowledged.Delete(row[0])
	}
	for batch := range acknowledged.Range {
		t.Errorf("batch %s was acknowledged and is lost", batch)
	}
	require.NoError(t, server.Stop(syscall.SIGTERM))
}

func batchInsert(batch int64, rows int) string {
	values := make([]string, rows)
	for n := range values {
		values[n] = fmt.Sprintf("(%d, %d)", batch, n)
	}
	return "INSERT INTO e VALUES " + strings.Join(values, ", ")
}

func TestFullDiskGivesAClearErrorAndDoesNoDamage(t *testing.T) {
	disk := storagetest.NewDisk()
	config := instance.Config{Data: "data", Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	config.Storage.FS = disk.FS()
	server, err := instance.Start(config)
	require.NoError(t, err)
	c := servertest.Connect(t, server.SQL.Addr().String())
	c.Script(`
		CREATE STREAM e (v INT);
		CREATE PATTERN p AS EVENT e RETURN v;
		INSERT INTO e VALUES (1);`)
	require.Equal(t, "1", c.Value("SELECT v FROM p"))

	disk.Fail()
	for _, statement := range []string{"INSERT INTO e VALUES (2)", "INSERT INTO e VALUES (3)", "CREATE STREAM other (v INT)"} {
		require.Contains(t, c.Error(statement).Message, "no space left on device")
	}
	require.Equal(t, "1", c.Value("SELECT v FROM e"))
	require.Equal(t, "1", c.Value("SELECT v FROM p"))
	health, err := (&http.Client{Timeout: time.Minute}).Get(server.URL() + "/healthz")
	require.NoError(t, err)
	require.NoError(t, health.Body.Close())
	require.Equal(t, http.StatusServiceUnavailable, health.StatusCode)
	_ = server.Close() // it cannot checkpoint

	c = servertest.Start(t, func(c *instance.Config) { c.Data, c.Storage.FS = "data", disk.Crash().FS() }).Connect()
	c.Exec("INSERT INTO e VALUES (4)")
	require.Equal(t, []string{"1 | 1", "2 | 4"}, c.Lines("SELECT match_id, v FROM p"))
}

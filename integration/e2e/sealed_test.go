package e2e

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/storagetest"
)

func eagerSealing(c *instance.Config) {
	c.Engine.RetentionPeriod, c.Storage.BlockRows = time.Millisecond, 8
}

// awaitSealed waits until each pattern has all its rows in blocks but the last.
func awaitSealed(t *testing.T, server *instance.Instance, c *servertest.Client) {
	t.Helper()
	for _, p := range catalog.All[*catalog.Pattern](server.Engine.Log.Catalog()) {
		var count, last int64
		require.NoError(t, c.QueryRowContext(t.Context(), fmt.Sprintf("SELECT COUNT(*), COALESCE(MAX(match_id), 0) FROM `%s`.`%s`", p.Database, p.Name)).Scan(&count, &last))
		require.Eventually(t, func() bool {
			_, _, newest := server.Engine.Store.Extent(uint64(p.ID))
			return count < 2 || newest == last-1
		}, patience, time.Millisecond, p.Name)
	}
}

// TestSealedRowsEqualRecords runs one script on a server that seals rows at once, and on one that never does.
func TestSealedRowsEqualRecords(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 9))
		server := servertest.Start(t, eagerSealing)
		sealed, plain := server.Connect(), servertest.Start(t, func(c *instance.Config) { c.Engine.RetentionPeriod = time.Hour }).Connect()
		onBoth := func(statement string) {
			t.Helper()
			want, refusal := plain.Try(t.Context(), statement)
			got, err := sealed.Try(t.Context(), statement)
			if !strings.HasPrefix(statement, "SUBSCRIBE") { // whose id may be no match's
				require.NoError(t, refusal, statement)
			}
			require.Equal(t, refusal, err, "seed %d: %s", seed, statement)
			require.Equal(t, want, got, "seed %d: %s", seed, statement)
		}
		onBoth("CREATE STREAM e (t INT, k INT, price DECIMAL(6,1), note VARCHAR(8)) TIME t SECONDS")
		onBoth("CREATE PATTERN p AS EVENT e WHERE k < 8 RETURN k, price, note")
		changes := []string{
			"ALTER STREAM e MODIFY price DECIMAL(9,3)", "ALTER PATTERN p REBUILD", "ALTER STREAM e MODIFY k BIGINT",
			"CREATE OR REPLACE PATTERN p AS EVENT e WHERE k > 1 RETURN k, price, note, t * 2 AS doubled",
			"ALTER STREAM e MODIFY price DECIMAL(30,4)", "ALTER PATTERN p REBUILD",
		}
		now := 10
		for range 14 {
			var rows []string
			for range 1 + r.IntN(40) {
				now += r.IntN(2)
				rows = append(rows, fmt.Sprintf("(%d, %d, NULLIF(%d.5, 3.5), %s)", now-r.IntN(20)/19*5, r.IntN(10), r.IntN(6), pick(r, "'a'", "''", "NULL", "NULL")))
			}
			onBoth("INSERT INTO e VALUES " + strings.Join(rows, ", "))
			onBoth("SHOW LATE EVENTS FOR p")
			if len(changes) > 0 && r.IntN(2) == 0 {
				onBoth(changes[0])
				changes = changes[1:]
			}
			if r.IntN(3) > 0 {
				awaitSealed(t, server.Instance, sealed)
			}
			id, at := r.IntN(4*now), time.Unix(r.Int64N(int64(now)), 0).UTC().Format("'2006-01-02 15:04:05'")
			for _, query := range []string{
				"SELECT *, match_events FROM p", "SELECT * FROM p ORDER BY match_id DESC LIMIT 21", "SELECT COUNT(*), MIN(match_time), MAX(match_time), MAX(match_id) FROM p",
				"SELECT match_id, price FROM p ORDER BY match_time DESC, match_id DESC LIMIT 30", "SELECT match_id FROM p WHERE match_time >= " + at + " ORDER BY match_time, match_id",
				"SELECT note, SUM(price), COUNT(DISTINCT k), MAX(match_id) FROM p WHERE price > 1.5 AND match_time < " + at + " GROUP BY note ORDER BY note",
				"SELECT match_id FROM p WHERE note IS NULL AND k IN (2, 3)", fmt.Sprintf("SELECT * FROM p WHERE match_id BETWEEN %d AND %[1]d + 9", id),
				fmt.Sprintf("SUBSCRIBE p AFTER %d LIMIT 500 TIMEOUT 1 MILLISECOND", id),
			} {
				onBoth(query)
			}
		}
		require.Equal(t, plain.Lines("SELECT * FROM p"), restarted(server).Lines("SELECT * FROM p"))
	}
}

func restarted(server *servertest.Server) *servertest.Client {
	server.Restart()
	return server.Connect()
}

func TestRetentionFreesSealedRows(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t, eagerSealing)
	c := server.Connect()
	c.Script("CREATE STREAM e (t INT) TIME t SECONDS;\nCREATE PATTERN p RETENTION 100 SECONDS AS EVENT e RETURN t;")
	insertRows(c, "e", 100, func(i int) string { return fmt.Sprint(i + 1) })
	awaitSealed(t, server.Instance, c)
	c.Exec("INSERT INTO e VALUES (175), (176)")
	const left = "SELECT CONCAT_WS(' ', COUNT(*), MIN(t), MIN(match_id)) FROM p"
	awaitValue(t, c, left, "27 76 76")
	require.Contains(t, c.Error("SUBSCRIBE p AFTER 70 LIMIT 1").Message, "75")
	id := uint64(catalog.Find[*catalog.Pattern](server.Engine.Log.Catalog(), "sequent", "p").ID)
	require.Eventually(t, func() bool {
		_, oldest, _ := server.Engine.Store.Extent(id)
		return oldest > 75-8
	}, patience, time.Millisecond, "less than a block stays behind")
	require.Equal(t, "27 76 76", restarted(server).Value(left))
}

// TestFormat1IsSealedThroughCrashes cuts the power again and again while the rows of a released directory move into blocks.
func TestFormat1IsSealedThroughCrashes(t *testing.T) {
	t.Parallel()
	const everything = "SELECT CONCAT('SELECT *, match_events FROM ', table_schema, '.', table_name) FROM information_schema.tables WHERE table_schema = 'whole' AND table_name <> 'e' ORDER BY 1"
	rowsOf := func(c *servertest.Client) (lines []string) {
		for _, query := range c.Lines(everything) {
			lines = append(lines, c.Lines(query)...)
		}
		return lines
	}
	data, disk := filepath.Join(t.TempDir(), "data"), storagetest.NewDisk()
	require.NoError(t, storage.Restore(formatFile("halfway/killed.zip"), data))
	_, err := vfs.Clone(vfs.Default, disk.FS(), data, "data", vfs.CloneSync)
	require.NoError(t, err)
	root, err := disk.FS().OpenDir("")
	require.NoError(t, err)
	require.NoError(t, root.Sync())
	want := rowsOf(servertest.Start(t, func(c *instance.Config) { c.Data, c.Engine.RetentionPeriod = data, time.Hour }).Connect())
	require.Greater(t, len(want), 1000)

	config := instance.Config{Data: "data", Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	eagerSealing(&config)
	r := rand.New(rand.NewPCG(1, 1))
	for crash := range uint64(12) {
		config.Storage.FS = disk.FS()
		disk.FailAfter(10 + r.IntN(150))
		if server, err := instance.Start(config); err == nil {
			time.Sleep(time.Duration(r.IntN(20)) * time.Millisecond)
			survivor := disk.CrashKeeping(pick(r, 0, 50, 100), crash)
			_ = server.Close() // its disk may be full
			disk = survivor
		} else {
			disk = disk.Crash()
		}
	}
	config.Storage.FS = disk.FS()
	server, err := instance.Start(config)
	require.NoError(t, err)
	defer server.Close()
	c := servertest.Connect(t, server.SQL.Addr().String())
	require.Equal(t, want, rowsOf(c))
	awaitSealed(t, server, c)
	require.Equal(t, want, rowsOf(c))
	runHalfway(t, c, "after.sql")
	require.Equal(t, readText(t, formatFile("halfway/rows.txt")), halfwayRows(c))
}

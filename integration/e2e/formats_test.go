package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage"
)

var addFormat = flag.Bool("formats.add", false, "add the backup of the current data format to testdata/formats")

func formatFile(name string) string { return filepath.Join("testdata", "formats", name) }

// TestReleasedDataStillOpens restores a backup of each format, made by before.sql.
// It must answer after.sql, which completes open attempts, as the server that made it did.
func TestReleasedDataStillOpens(t *testing.T) {
	if *addFormat {
		addCurrentFormat(t)
	}
	for version := 1; version <= storage.FormatVersion; version++ {
		server, log := startFrom(t, fmt.Sprint(version, ".zip"))
		require.Equal(t, readText(t, formatFile(fmt.Sprint(version, ".txt"))), carryOn(t, server.Connect(), version))
		require.Equal(t, "59", server.Connect(servertest.As("analyst", "secret"), servertest.In("shop")).Value("SELECT COUNT(*) FROM orders"))
		if version == storage.FormatVersion {
			require.Zero(t, log.count("taken over|widening"), "a layout or a result's type has changed within the format")
		}
	}
}

// scriptFor returns before.sql or after.sql, followed by what each format up to a version has added to it.
func scriptFor(t *testing.T, name string, version int) string {
	script := readText(t, formatFile(name+".sql"))
	for added := 2; added <= version; added++ {
		script += readText(t, formatFile(fmt.Sprint(name, "-", added, ".sql")))
	}
	return script
}

func carryOn(t *testing.T, c *servertest.Client, version int) string {
	var text strings.Builder
	for _, result := range runAll(c, scriptFor(t, "after", version)) {
		if len(result.Rows) > 0 {
			fmt.Fprintf(&text, "%s\n%s\n\n", strings.Join(result.Columns, " | "), strings.Join(result.Lines(), "\n"))
		}
	}
	return text.String()
}

// addCurrentFormat leaves sealed blocks and checkpoints, and after them unsealed events and matches to replay.
func addCurrentFormat(t *testing.T) {
	name := formatFile(fmt.Sprint(storage.FormatVersion))
	require.NoFileExists(t, name+".zip", "a released format's backup never changes")
	server := servertest.Start(t, func(c *instance.Config) { c.Storage.BlockRows = 16 })
	runAll(server.Connect(), scriptFor(t, "before", storage.FormatVersion))
	awaitSealed(t, server.Instance, server.Connect())
	server.Restart()
	c := server.Connect()
	c.Script("INSERT INTO shop.paid VALUES (63, 57, 'u0');\nSHOW PATTERNS FROM shop;")
	var backup bytes.Buffer
	require.NoError(t, server.Engine.Store.Backup(&backup))
	require.NoError(t, os.WriteFile(name+".zip", backup.Bytes(), 0o644))
	require.NoError(t, os.WriteFile(name+".txt", []byte(carryOn(t, c, storage.FormatVersion)), 0o644))
}

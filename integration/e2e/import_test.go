package e2e

import (
	"context"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/importer"
	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// importTarget is a server to import into, and a client to look at the outcome.
type importTarget struct {
	*servertest.Client
	t  *testing.T
	db *sql.DB
}

func newImportTarget(t *testing.T) importTarget {
	server := servertest.Start(t)
	db, err := sql.Open("mysql", "root@tcp("+server.Addr()+")/sequent")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return importTarget{server.Connect(), t, db}
}

func (it importTarget) load(stream, text string) (importer.Result, error) {
	return importer.Import(it.t.Context(), it.db, importer.Options{Stream: stream, Input: strings.NewReader(text)})
}

func TestImportCreatesAStreamAndKeepsText(t *testing.T) {
	it := newImportTarget(t)
	result, err := it.load("my `log`", "Case ID;org:group;At;a`b;ok\n"+
		"007;NA;22.10.2014 11:15;\"x\\N\t'\"\"\n\x00\";TRUE\n"+
		"12;NULL;01.10.2014 11:15;\\N;\n")
	require.NoError(t, err)
	assert.Equal(t, importer.Result{Rows: 2, Created: "CREATE STREAM `my ``log``` (\n  `Case ID` VARCHAR(255),\n  `org:group` VARCHAR(255),\n" +
		"  `At` DATETIME(6),\n  `a``b` VARCHAR(255),\n  `ok` BOOLEAN\n) TIME `At`"}, result)
	assert.Equal(t, []string{"12 | 0 | 2014-10-01 11:15:00 | \\N | NULL", "007 | 0 | 2014-10-22 11:15:00 | x\\N\t'\"\n\x00 | 1"},
		it.Lines("SELECT `case id`, `org:group` IS NULL, `At`, `a``b`, ok FROM `my ``log``` ORDER BY `At`"))

	_, err = it.load("stamped", `{"n":1,"tags":["a\tb"]}`+"\n"+`{"n":2,"tags":"c"}`)
	require.NoError(t, err)
	assert.Equal(t, []string{`1 | ["a\tb"] | 1`, `2 | "c" | 1`}, it.Lines("SELECT n, tags, _time IS NOT NULL FROM stamped"))
}

func TestImportMapsColumnsToAnExistingStream(t *testing.T) {
	it := newImportTarget(t)
	it.Exec("CREATE STREAM s (case_id VARCHAR(8), `time` TIME, at TIMESTAMP, price DECIMAL(6,2), n INT DEFAULT 7) TIME at")
	const file = "Prices, March\nPRICE,remark,Case ID,When\n\"1,234.5\",x,12,2024-03-01T10:00:00+02:00\n"
	_, err := it.load("s", file)
	require.ErrorContains(t, err, `the file has no column "at", the stream's event time; name one of "PRICE", "remark", "Case ID", "When" with --time`)

	result, err := importer.Import(t.Context(), it.db, importer.Options{Stream: "S", Input: strings.NewReader(file), TimeColumn: "when"})
	require.NoError(t, err)
	assert.Empty(t, result.Created)
	assert.Contains(t, result.Warnings, `the stream has no column "remark" to write, so it was skipped`)
	assert.Contains(t, result.Warnings, `the file lacks 2 columns, which have their default values: "time", "n"`)
	assert.Equal(t, []string{"12 | 2024-03-01 08:00:00 | 1234.5 | 7"}, it.Lines("SELECT case_id, at, price, n FROM s"))
}

func TestImportTakesNestedFieldsAndLeavesComputedColumns(t *testing.T) {
	it := newImportTarget(t)
	it.Exec("CREATE STREAM s (`event.at` DATETIME, `source.geo.city` TEXT, `source.port` INT, next_port INT AS (`source.port` + 1)) TIME `event.at`")
	result, err := it.load("s", `{"event": {"at": "2024-01-01T00:00:01Z"}, "Source": {"geo": {"CITY": "Oslo"}, "port": 80}}
		{"event.at": "2024-01-01T00:00:02Z", "source": {"geo.city": "Rome", "port": 1}, "source.port": 443}
		{"event": {"at": "2024-01-01T00:00:03Z"}, "source": {"geo": 7, "port": 1}, "source.port": null}`)
	require.NoError(t, err)
	assert.Empty(t, result.Warnings)
	assert.Equal(t, []string{"Oslo | 80 | 81", "Rome | 443 | 444", "NULL | NULL | NULL"}, it.Lines("SELECT `source.geo.city`, `source.port`, next_port FROM s"))
}

func TestImportStoresNothingAfterABadRow(t *testing.T) {
	it := newImportTarget(t)
	it.Exec("CREATE STREAM s (ts DATETIME, id INT PRIMARY KEY, short_name VARCHAR(4)) TIME ts")
	var good strings.Builder
	good.WriteString("ts,id,Short name\n\n2024-01-01,-1,\"a\nb\"\n")
	for id := range 20_000 {
		fmt.Fprintf(&good, "2024-01-01,%d,ok\n", id)
	}
	for row, want := range map[string]string{
		"2024-01-01,x,ok":           `^line 20005, column "id": "x" is not a number$`,
		"2024-01-01,3000000000,ok":  `^line 20005, column "id": .*range`,
		"2024-01-01,20001,too long": `^line 20005, column "Short name": .*long`,
		"2024-01-01,5,ok":           `^line 20005: Duplicate entry '5' for key 's.PRIMARY'; --skip-duplicates`,
		"2999-01-01,20001,ok":       `^line 20005.*MAX AHEAD`,
	} {
		_, err := it.load("s", good.String()+row+"\n2024-01-01,20002,ok\n")
		require.Error(t, err, row)
		assert.Regexp(t, want, err.Error())
		assert.Equal(t, "0", it.Value("SELECT COUNT(*) FROM s"))
	}
	for _, row := range []string{"2024-01-01,about 1,ok", "2999-01-01,1,ok"} {
		_, err := it.load("fresh", good.String()+row)
		assert.ErrorContains(t, err, "line 20005")
		assert.Equal(t, []string{"s"}, it.Lines("SHOW TABLES"))
	}
}

func TestImportSkipsDuplicatesOnRequest(t *testing.T) {
	it := newImportTarget(t)
	it.Exec("CREATE STREAM s (id INT PRIMARY KEY)")
	it.Exec("INSERT INTO s VALUES (1)")
	result, err := importer.Import(t.Context(), it.db, importer.Options{Stream: "s", Input: strings.NewReader("id\n1\n2\n2\n"), SkipDuplicates: true})
	require.NoError(t, err)
	assert.Equal(t, importer.Result{Rows: 1, Warnings: []string{"2 of the rows had a unique key that was taken, and were skipped"}}, result)
	assert.Equal(t, []string{"1", "2"}, it.Lines("SELECT id FROM s"))
}

// interrupter cancels an import when its progress bar first shows the second pass.
type interrupter context.CancelFunc

func (cancel interrupter) Write(drawn []byte) (int, error) {
	if strings.Contains(string(drawn), "Loading") {
		cancel()
	}
	return len(drawn), nil
}

func TestInterruptedImportLeavesNothing(t *testing.T) {
	it := newImportTarget(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file := strings.NewReader("ts,v\n" + strings.Repeat("2024-01-01,1\n", 20_000))
	_, err := importer.Import(ctx, it.db, importer.Options{Stream: "s", Input: file, Progress: interrupter(cancel)})
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, it.Lines("SHOW TABLES"))
}

func TestImportWarnsOfLateEvents(t *testing.T) {
	it := newImportTarget(t)
	_, err := it.load("s", "ts,v\n2024-02-01,1\n")
	require.NoError(t, err)
	it.Exec("CREATE PATTERN p AS EVENT s WHERE v > 0")
	result, err := it.load("s", "ts,v\n2024-03-01,2\n2024-01-01,3\n")
	require.NoError(t, err)
	require.Len(t, result.Warnings, 1)
	assert.Regexp(t, "1 row .* too late .* ALTER PATTERN p REBUILD", result.Warnings[0])
	it.Exec("ALTER PATTERN p REBUILD")
	assert.Equal(t, []string{"3", "1", "2"}, it.Lines("SELECT v FROM p"))
}

func TestImportRealFiles(t *testing.T) {
	it := newImportTarget(t)
	for stream, rows := range map[string]int64{"sepsis": 15_214, "machine_temperature": 22_695} {
		file, err := os.Open(filepath.Join("..", "..", "..", "shared", "data", stream+".csv"))
		if errors.Is(err, os.ErrNotExist) {
			t.Skip("the real data is not beside the checkout")
		}
		require.NoError(t, err)
		t.Cleanup(func() { _ = file.Close() })
		result, err := importer.Import(t.Context(), it.db, importer.Options{Stream: stream, Input: file})
		require.NoError(t, err)
		assert.Equal(t, rows, result.Rows)
		assert.Empty(t, result.Warnings)
	}
	assert.Equal(t, "1050", it.Value("SELECT COUNT(DISTINCT `Case ID`) FROM sepsis"))
	assert.Equal(t, "342", it.Value("SELECT COUNT(*) FROM (EVENT SEQ(sepsis a, sepsis b) WHERE [`Case ID`] "+
		"AND a.Activity = 'ER Sepsis Triage' AND b.Activity = 'IV Antibiotics' WITHIN 1 HOUR) AS m"))
	assert.Equal(t, []string{"2013-12-16 11:50:00", "2014-02-03 11:00:00", "2014-02-07 23:15:00"},
		it.Query("EVENT machine_temperature WHEN value < 50 DURING LAST 2 HOURS").Only("match_time").Lines())
}

func TestImportCommandOverTLS(t *testing.T) {
	// httptest has a certificate for 127.0.0.1.
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	server := servertest.Start(t, func(c *instance.Config) { c.RootPassword, c.TLS, c.RequireTLS = "secret", issuer.TLS, true })
	run := func(flags ...string) (string, error) {
		command := exec.Command(servertest.Binary(t), append([]string{"import", "--server", server.Addr(), "s", "-"}, flags...)...)
		command.Env, command.Stdin = append(os.Environ(), "SEQUENT_PASSWORD=secret"), strings.NewReader("ts\tv\n01/02/2024\t1\n")
		output, err := command.CombinedOutput()
		return string(output), err
	}
	output, err := run("--tls")
	require.Error(t, err)
	assert.Contains(t, output, "certificate")

	output, err = run("--tls-ca", authority)
	require.Error(t, err)
	assert.Contains(t, output, "--time-format dmy")

	output, err = run("--tls-ca", authority, "--time-format", "dmy", "--type", "v=DECIMAL(4,1)")
	require.NoError(t, err, output)
	assert.Equal(t, "CREATE STREAM `s` (\n  `ts` DATETIME(6),\n  `v` DECIMAL(4,1)\n) TIME `ts`;\nImported 1 row into s.\n", output)
}

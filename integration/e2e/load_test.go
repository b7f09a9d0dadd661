package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

var filesOffered atomic.Int64

// offerReader returns the quoted name under which LOAD DATA LOCAL gets what open returns.
func offerReader(t testing.TB, open func() io.Reader) string {
	name := fmt.Sprint("file", filesOffered.Add(1))
	mysql.RegisterReaderHandler(name, open)
	t.Cleanup(func() { mysql.DeregisterReaderHandler(name) })
	return "'Reader::" + name + "'"
}

func offerFile(t testing.TB, content string) string {
	return offerReader(t, func() io.Reader { return strings.NewReader(content) })
}

func TestLoadFormats(t *testing.T) {
	server := servertest.Start(t)
	c := server.Connect()
	c.Exec("CREATE STREAM s (n INT, a VARCHAR(24) DEFAULT 'none')")
	const csv = `FIELDS ENCLOSED BY '"' TERMINATED BY ',' `
	for _, l := range []struct{ options, file, want string }{
		{"", "1\ta\\tb\\\nc\n\\N\t\\N\n\t\n4\t\\\\N", "1 | a\tb\nc;NULL | NULL;NULL | ;4 | \\N"},
		{"", "\ufeff1\ta\r\n\r\n2\tb\rc\r\n\n", "1 | a;2 | b\rc"},
		{csv, "\"1\",\"a,\"\"b\"\"\nc\"\r\n2,\"NULL\"\nNULL,x\"y,\n", "1 | a,\"b\"\nc;2 | NULL;NULL | x\"y"},
		{csv + `ESCAPED BY '"' IGNORE 2 ROWS`, "a \"title\nn,a\n1,\"C:\\n\"\"\"", "1 | C:\\n\""},
		{csv + `LINES TERMINATED BY '\r\n' IGNORE 1 LINES`, "n,a\n1,a\n", "1 | a"},
		{csv + `IGNORE 1 LINES`, "n,a\r1,a\r", "1 | a"},
		{"COLUMNS TERMINATED BY '||' LINES TERMINATED BY 0x7c STARTING BY '>'", "x>1||a|skipped|>2||b|y", "1 | a;2 | b"},
		{"CHARACTER SET latin1", "1\t\xe9\n", "1 | é"},
		{"(@skip, n)", "x\t1\n", "1 | none"},
		{"(@n, @A) SET n = @n * 2, a = NULLIF(@a, '')", "1\t\n2\tb\n", "2 | NULL;4 | b"},
		{"(@d) SET n = UNIX_TIMESTAMP(@d) - UNIX_TIMESTAMP('2024-01-02'), a = DEFAULT", "2024-01-02 00:01:00\n", "60 | none"},
		{"(n, @d) SET a = CONCAT(n, ':', YEAR(STR_TO_DATE(@d, '%d.%m.%Y'))), n = n + 1", "1\t31.01.2024\n", "2 | 1:2024"},
		{"IGNORE 9 LINES", "1\ta\n", ""},
	} {
		c.Exec("LOAD DATA LOCAL INFILE " + offerFile(t, l.file) + " INTO TABLE s " + l.options)
		assert.Equal(t, l.want, strings.Join(c.Lines("SELECT n, a FROM s"), ";"), "%s on %q", l.options, l.file)
		c.Exec("TRUNCATE s")
	}
	for _, l := range []struct {
		code                 int
		cause, options, file string
	}{
		{1366, "line 5 (row 2), column `n`: 'x' is not a number", csv + "IGNORE 1 LINES", "n,a\n1,\"a\nb\"\n\nx,c\n"},
		{1261, "line 1 (row 1), expected 2 fields", "", "1,a\n"},
		{1262, "but found 3", "", "1\ta\tb\n" + strings.Repeat("1\ta\n", 200_000)},
		{1105, "line 2 (row 2), a quote is not closed", csv, "1,a\n2,\"b\n3,c\n"},
		{1366, "not valid UTF-8", "", "1\t\xe9\n"},
		{1105, "UTF-16", "", "\xff\xfe1\x00"},
		{1118, "no end within", "", strings.Repeat("x", 33<<20)},
		{1411, "line 1", "(n, @d) SET a = STR_TO_DATE(@d, '%d.%m.%Y')", "1\tsoon\n"},
		{1054, "`m`", "(m)", ""},
		{3105, "_time", "(n) SET _time = NOW()", ""},
		{1064, "IGNORE n LINES", "IGNORE LINES", ""},
	} {
		// This driver closes its connection after any load that fails.
		refusesWrite(t, server.Connect(), l.code, l.cause, "LOAD DATA LOCAL INFILE "+offerFile(t, l.file)+" INTO TABLE s "+l.options)
	}
	assert.Equal(t, "0", c.Value("SELECT COUNT(*) FROM s"))
}

// The files span several chunks, so that quotes, escapes and terminators are cut everywhere.
func TestLoadReadsWhatWasWritten(t *testing.T) {
	c, random := servertest.Start(t).Connect(), rand.New(rand.NewPCG(7, 8))
	pieces := []string{"a", "é", "N", "NULL", " ", ",", "\t", "\n", "\r", "\"", "\\", "|", "~"}
	for i, format := range []struct {
		options, fieldEnd, lineEnd string
		encode                     func(string) string
	}{
		{"", "\t", "\n", strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", "\\\n", "\r", `\r`).Replace},
		{`FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY ''`, ",", "\r\n", func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }},
		{`FIELDS TERMINATED BY '|~' LINES TERMINATED BY '|'`, "|~", "|", strings.NewReplacer(`\`, `\\`, "|", `\|`, "~", `\~`).Replace},
	} {
		var file strings.Builder
		var want []string
		for file.Len() < 1<<20 {
			var fields [2]string
			for j := range fields {
				for range 1 + random.IntN(40) {
					fields[j] += pieces[random.IntN(len(pieces))]
				}
			}
			file.WriteString(format.encode(fields[0]) + format.fieldEnd + format.encode(fields[1]) + format.lineEnd)
			want = append(want, fields[0]+" | "+fields[1])
		}
		c.Exec(fmt.Sprintf("CREATE STREAM s%d (a TEXT, b TEXT)", i))
		c.Exec(fmt.Sprintf("LOAD DATA LOCAL INFILE %s INTO TABLE s%d %s", offerFile(t, file.String()), i, format.options))
		require.Equal(t, want, c.Lines(fmt.Sprintf("SELECT a, b FROM s%d", i)), format.options)
	}
}

func TestLoadSkipsDuplicatesAndJoinsTransactions(t *testing.T) {
	c := servertest.Start(t).Connect()
	load := "LOAD DATA LOCAL INFILE " + offerFile(t, "1\n2\n2\n") + " INTO TABLE s"
	c.Script("CREATE STREAM s (id INT PRIMARY KEY);\nBEGIN;\n" + load + ";\nROLLBACK;\n")
	assert.EqualValues(t, 2, c.Exec(load))
	assert.Equal(t, []string{"Warning | 1062 | Duplicate entry '2' for key 's.PRIMARY' at row 3"}, c.Lines("SHOW WARNINGS"))
}

// readerFunc runs when a file has been read up to it.
type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestInterruptedLoadStoresNothing(t *testing.T) {
	server := servertest.Start(t)
	root := server.Connect()
	root.Exec("CREATE STREAM s (id INT)")
	half := strings.Repeat("1\n", 100_000)
	var socket net.Conn
	keepSocket := func(config *mysql.Config) {
		config.DialFunc = func(_ context.Context, network, address string) (_ net.Conn, err error) {
			socket, err = net.Dial(network, address)
			return socket, err
		}
	}
	for _, interrupt := range []func(id string){
		func(id string) { root.Exec("KILL QUERY " + id) },
		func(string) { _ = socket.Close() },
	} {
		c := server.Connect(keepSocket)
		id := c.Value("SELECT CONNECTION_ID()")
		file := offerReader(t, func() io.Reader {
			return io.MultiReader(strings.NewReader(half), readerFunc(func() { interrupt(id) }), strings.NewReader(half))
		})
		_, err := c.Try(context.Background(), "LOAD DATA LOCAL INFILE "+file+" INTO TABLE s")
		require.Error(t, err)
		for deadline := time.Now().Add(time.Minute); strings.Contains(fmt.Sprint(root.Lines("SHOW PROCESSLIST")), "LOAD DATA"); {
			require.True(t, time.Now().Before(deadline), "the load goes on")
		}
		assert.Equal(t, "0", root.Value("SELECT COUNT(*) FROM s"))
	}
}

// The data is the Sepsis Cases event log, by F. Mannhardt, from 4TU.ResearchData.
func TestSepsisLogWithTheMariaDBClient(t *testing.T) {
	const path = "../../../shared/data/sepsis.csv"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Skip("the sepsis log is not beside the checkout")
	}
	header, _, _ := strings.Cut(string(content), "\n")
	const triage = "EVENT SEQ(care a, %s) WHERE [patient] AND a.activity = 'ER Sepsis Triage' AND b.activity = 'IV Antibiotics' WITHIN 1 HOUR"
	treated, missed := fmt.Sprintf(triage, "care b"), fmt.Sprintf(triage, "!(care b)")
	script := fmt.Sprintf(`CREATE STREAM care (patient VARCHAR(8), activity VARCHAR(32), ts DATETIME(3), age INT, crp DOUBLE) TIME ts KEY patient;
		CREATE PATTERN treated_before AS %[1]s; CREATE PATTERN missed_before AS %[2]s;
		LOAD DATA LOCAL INFILE '%[3]s' INTO TABLE care FIELDS TERMINATED BY ';' IGNORE 1 LINES (patient, activity, ts, @x, @x, age, crp%[4]s);
		CREATE PATTERN treated_after AS %[1]s; CREATE PATTERN missed_after AS %[2]s;
		SELECT COUNT(*) FROM (%[1]s) AS m; SELECT COUNT(*) FROM treated_before; SELECT COUNT(*) FROM treated_after;
		SELECT COUNT(*) FROM (%[2]s) AS m; SELECT COUNT(*) FROM missed_before; SELECT COUNT(*) FROM missed_after;`,
		treated, missed, path, strings.Repeat(", @x", strings.Count(header, ";")-6))
	host, port, err := net.SplitHostPort(servertest.Start(t).Addr())
	require.NoError(t, err)
	client := exec.CommandContext(t.Context(), servertest.Program(t, "mariadb"),
		"--no-defaults", "--local-infile", "--skip-column-names", "--host", host, "--port", port, "--user", "root", "sequent")
	client.Stdin = strings.NewReader(script)
	output, err := client.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "342\n342\n342\n707\n707\n707\n", string(output))
}

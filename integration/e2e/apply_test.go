package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sequentdb/sequent/integration/servertest"
)

// ruleRepository is a folder of rules and a server for them.
type ruleRepository struct {
	*servertest.Client
	t           *testing.T
	server      *servertest.Server
	folder      string
	environment []string
}

func newRuleRepository(t *testing.T, files map[string]string) *ruleRepository {
	t.Parallel()
	r := &ruleRepository{t: t, server: servertest.Start(t), folder: t.TempDir()}
	r.Client = r.server.Connect()
	for name, text := range files {
		r.write(name, text)
	}
	return r
}

func (r *ruleRepository) write(name, text string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(filepath.Join(r.folder, name)), 0o700))
	require.NoError(r.t, os.WriteFile(filepath.Join(r.folder, name), []byte(text), 0o600))
}

func (r *ruleRepository) edit(name string, pairs ...string) {
	r.write(name, strings.NewReplacer(pairs...).Replace(readText(r.t, filepath.Join(r.folder, name))))
}

// run runs a subcommand in the folder, which must end with an exit code.
func (r *ruleRepository) run(code int, arguments ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), servertest.Binary(r.t), arguments...)
	command.Dir, command.Env = r.folder, append(append(os.Environ(), "SEQUENT_SERVER="+r.server.Addr()), r.environment...)
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(r.t, err)
	}
	require.Equal(r.t, code, command.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

func (r *ruleRepository) versions() []string {
	return r.Lines("SELECT name, version FROM information_schema.patterns ORDER BY name")
}

var someRules = map[string]string{
	"a.sql": `CREATE SINK hook FROM odd WHERE n > 0 INTO WEBHOOK (url = 'http://127.0.0.1:1/${KEY}', authorization = 'Bearer ${TOKEN}');
CREATE VIEW latest AS SELECT MAX(n) /* the greatest */ AS n FROM odd;
CREATE PATTERN odd AS EVENT base -- not even
  WHERE n % 2 = 1 RETURN n`,
	"deep/er/B.SQL": "-- The base.\r\ncreate or replace pattern sequent.base as event e\r\n  where n > 5 and n not in (select n from muted);;\r\n",
	"c.sql": "\ufeffCREATE STREAM IF NOT EXISTS e (t INT, n INT, note VARCHAR(5) DEFAULT 'a;b' COMMENT 'x') TIME t SECONDS;\n" +
		"CREATE INDEX by_n ON muted (n); CREATE TABLE muted (id INT AUTO_INCREMENT PRIMARY KEY, n INT);",
	".git/x.sql": "no rule", "README.md": "no rule",
}

func appliedRules(t *testing.T) *ruleRepository {
	r := newRuleRepository(t, someRules)
	r.environment = []string{"KEY=key-in-the-path", "TOKEN=it's-the-token"}
	require.NotRegexp(t, "key-in|the-token", r.run(0, "apply", "."))
	r.Exec("INSERT INTO muted (n) VALUES (9)")
	r.Exec("INSERT INTO e (t, n) VALUES (1, 3), (2, 7), (3, 9), (4, 12)")
	return r
}

func TestApplyChangesOnlyWhatDiffers(t *testing.T) {
	r := appliedRules(t)
	require.Equal(t, "7", r.Value("SELECT n FROM latest"))
	require.Equal(t, "Nothing to change.\n", r.run(0, "apply", "--dry-run", "."))
	r.edit("deep/er/B.SQL", "n > 5", "N  >  5 /* five */", "where", "WHERE")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(someRules["a.sql"])
	require.NoError(t, err)
	r.write("a.sql", wide)
	require.Equal(t, "Nothing to change.\n", r.run(0, "apply", ".", "c.sql"))

	r.write("a.sql", strings.NewReplacer("odd AS", "odd COMMENT 'Odd' RETENTION 1 DAY AS", "MAX", "MIN").Replace(someRules["a.sql"]))
	r.edit("c.sql", "VARCHAR(5) DEFAULT 'a;b' COMMENT 'x'", "TEXT, half INT AS (n DIV 2)", "SECONDS", "SECONDS RETENTION 1 DAY", "KEY, n INT", "KEY, n INT, why TEXT")
	r.environment[1] = "TOKEN=another-token"
	output := r.run(2, "apply", "--dry-run", ".")
	require.Contains(t, output, "5 changes to apply")
	require.NotRegexp(t, "key-in|the-token|another-token", output)
	require.Contains(t, r.run(0, "apply", "."), "Applied 5 changes")
	require.Equal(t, "Nothing to change.\n", r.run(0, "apply", "."))
	require.Equal(t, []string{"base | 1", "odd | 1"}, r.versions())

	r.edit("deep/er/B.SQL", ">  5", "< 10")
	output = r.run(0, "apply", "--compare", "7d", ".")
	require.Regexp(t, `(?s)- .*n > 5.*\+ .*N  < 10.*new version too: odd.*2 matches before, 2 after; 1 gained, 1 lost.*gained: .* n=3 .*lost: .* n=12 `, output)
	require.Equal(t, []string{"base | 2", "odd | 2"}, r.versions())
}

func TestApplyChecksEverythingFirst(t *testing.T) {
	r := appliedRules(t)
	r.Script("CREATE USER u;\nGRANT SELECT, CREATE ON sequent.* TO u;")
	r.write("0.sql", "CREATE STREAM first (n INT);")
	for text, want := range map[string]string{
		"-- x\n  CREATE PATTERN z AS EVENT e WHERE m > 1":                               "z.sql:2:37: unknown column m",
		"CREATE PATTERN y AS EVENT z;\nCREATE PATTERN z AS\n\tEVENT é":                  "z.sql:3:8: unknown stream é",
		"CREATE STREAM y (n INT)\nCREATE STREAM z (n INT)":                              "z.sql:2:1: expected",
		"CREATE TABLE z (\n  n INTT)":                                                   "z.sql:2:5: syntax error",
		"CREATE VIEW z AS SELECT m FROM e":                                              "z.sql:1:25: column \"m\"",
		"\nDROP STREAM e":                                                               "z.sql:2:1: a file of rules holds only CREATE",
		"CREATE STREAM E (n INT)":                                                       "z.sql:1:8: stream E is defined twice, first at c.sql:1:8",
		"CREATE STREAM other.z (n INT)":                                                 "z.sql:1:8: stream z is for the database other",
		"CREATE VIEW z AS SELECT 'caf\xe9'":                                             "z.sql:1:29: the text is not UTF-8",
		"CREATE SINK z FROM odd INTO WEBHOOK (\n url = '${UNSET}')":                     "z.sql:2:2: the environment has no value for UNSET",
		"CREATE SINK z FROM odd INTO WEBHOOK (url = 'http://h/${KEY}', frmat = 'json')": "z.sql:1:63: a webhook has no option frmat",
		"CREATE SOURCE z INTO first FROM KAFKA (brokers = '127.0.0.1:1', topic = 't')":  "z.sql:1:8: cannot use the Kafka brokers",
	} {
		r.write("z.sql", text)
		output := r.run(1, "apply", ".")
		require.Contains(t, output, want)
		require.Equal(t, 2, strings.Count(output, "\n"), "one cause, and the summary: %s", output)
	}
	r.write("z.sql", "")
	r.edit("c.sql", "VARCHAR(5)", "VARCHAR(4)")
	require.Contains(t, r.run(1, "apply", "."), "c.sql:1:46: MODIFY only widens")
	r.edit("c.sql", "VARCHAR(4)", "VARCHAR(6)")
	require.Contains(t, r.run(1, "apply", "--user", "u", "0.sql", "c.sql"), "ALTER command denied")
	require.Equal(t, []string{"e"}, r.Query("SHOW STREAMS").Only("name").Lines())
}

func TestApplyPrunesNoDataUnasked(t *testing.T) {
	r := appliedRules(t)
	r.write("less/e.sql", "CREATE STREAM e (t INT, n INT) TIME t SECONDS")
	require.Contains(t, r.run(0, "apply", "less"), "The files lack pattern odd, which stays without --prune.")
	require.Contains(t, r.run(0, "apply", "--prune", "less"), "The files lack table muted, which holds data and stays without --drop-data.")
	require.Equal(t, []string{"e", "muted"}, r.Lines("SHOW TABLES"))
	require.Empty(t, r.Lines("SHOW SINKS"))
	require.Equal(t, "4", r.Value("SELECT COUNT(note) FROM e"))
	r.run(0, "apply", "--prune", "--drop-data", "less")
	require.Equal(t, []string{"e"}, r.Lines("SHOW TABLES"))
	require.Equal(t, []string{"t", "n", "_seq"}, r.Query("SELECT * FROM e").Columns)
	r.write("none/x.txt", "")
	require.Contains(t, r.run(1, "apply", "--prune", "none"), "would drop everything")
}

func TestApplyFinishesWhatWasCutOff(t *testing.T) {
	r := newRuleRepository(t, map[string]string{"e.sql": "CREATE STREAM e (n INT)"})
	var patterns strings.Builder
	for i := range 30 {
		fmt.Fprintf(&patterns, "CREATE PATTERN p%d AS EVENT e WHERE n = %[1]d;\n", i)
	}
	r.write("p.sql", patterns.String())
	cut := exec.Command(servertest.Binary(t), "apply", "--server", r.server.Addr(), r.folder)
	require.NoError(t, cut.Start())
	awaitValue(t, r.Client, "SELECT COUNT(*) > 2 FROM information_schema.patterns", "1")
	_ = cut.Process.Kill()
	_ = cut.Wait()
	r.run(0, "apply", ".")
	require.Equal(t, []string{"30 | 1"}, r.Lines("SELECT COUNT(*), MAX(version) FROM information_schema.patterns"))
}

func TestDumpAppliesToNoChange(t *testing.T) {
	r := appliedRules(t)
	r.Script("CREATE DATABASE other;\nCREATE STREAM other.o (n INT);\nCREATE PATTERN `../up` COMMENT 'it''s' AS EVENT other.o;\n" +
		"CREATE PATTERN other.far AS EVENT sequent.base;\nALTER STREAM e ADD later INT;")
	r.environment = nil
	require.Equal(t, "Wrote 7 files to out.\n", r.run(0, "dump", "out"))
	require.Contains(t, readText(t, filepath.Join(r.folder, "out/patterns/odd.sql")), "-- not even")
	require.Contains(t, readText(t, filepath.Join(r.folder, "out/views/latest.sql")), "/* the greatest */")
	require.Contains(t, readText(t, filepath.Join(r.folder, "out/sinks/hook.sql")), "authorization = '${SINK_HOOK_AUTHORIZATION:-<secret>}'")
	require.Equal(t, "Nothing to change.\n", r.run(0, "apply", "--prune", "--dry-run", "out"))
	require.Contains(t, r.run(1, "dump", "out"), "never overwrites")

	require.Contains(t, r.run(1, "apply", "--database", "copy", "out"), "none to keep")
	r.environment = []string{"SINK_HOOK_AUTHORIZATION=a", "SINK_HOOK_URL=http://127.0.0.1:1"}
	r.run(0, "apply", "--database", "copy", "out")
	require.Equal(t, r.Lines("SHOW TABLES"), r.Lines("SHOW TABLES FROM copy"))
}

func TestRulesAreTestedWithNoServer(t *testing.T) {
	r := newRuleRepository(t, map[string]string{
		"r.sql": `CREATE STREAM e (ts DATETIME, who TEXT, ok BOOL, fee DECIMAL(5,2)) TIME ts MAX DELAY 1 SECOND RETENTION 1 SECOND;
CREATE PATTERN recovered AS EVENT SEQ(e a, e b) WHERE [who] AND NOT a.ok AND b.ok WITHIN 1 MINUTE RETURN a.who, b.fee;
CREATE PATTERN stuck AS EVENT SEQ(e a, !(e b)) WHERE [who] AND NOT a.ok AND b.ok WITHIN 5 MINUTES RETURN a.who;
CREATE SINK hook FROM stuck INTO WEBHOOK (url = '${UNSET}');`,
		"r.test": `TEST 'recovers';
INSERT INTO e VALUES ('2024-01-01 09:00:00', 'ann', 0, 0), ('2024-01-01 09:00:30', 'ann', 1, 1.5), ('2024-01-01 09:00:40', 'bob', 0, 0);
EXPECT recovered VALUES ('ann', 1.5);
EXPECT stuck NOTHING;
AT '2024-01-01 10:00:00';
EXPECT stuck (match_time, who) VALUES ('2024-01-01 09:05:40', 'bob');`,
	})
	r.environment = []string{"SEQUENT_SERVER=127.0.0.1:1"}
	require.Contains(t, r.run(0, "test", "."), "1 test passed")
	r.edit("r.test", "09:00:30", "09:01:30", "'bob');", "'eve');")
	require.Regexp(t, `(?s)FAIL  r.test: recovers.*r.test:3:1: .*- missing +\(ann, 1.50\).*Why not from _seq 1,.*window.*`+
		`r.test:6:1: .*- missing .*eve.*\+ unexpected .*bob.*1 of 1 test failed`, r.run(1, "test", "."))
	for text, want := range map[string]string{
		"TEST 'x';\nEXPECT stuk NOTHING":                   "r.test:2:8: unknown pattern stuk; did you mean stuck?",
		"TEST 'x';\nEXPECT recovered (fee) VALUES ('a')":   "r.test:2:32: column `fee`",
		"TEST 'x';\nEXPECT recovered VALUES (1":            "write EXPECT pattern",
		"TEST 'x';\n SELECT nope;EXPECT recovered NOTHING": "r.test:2:9: column \"nope\"",
		"TEST 'x';\nSELECT 1":                              "the test has no EXPECT",
		"":                                                 "there is no test",
	} {
		r.write("r.test", text)
		require.Contains(t, r.run(1, "test", "."), want)
	}
}

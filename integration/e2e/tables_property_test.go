package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage"
)

var tableRounds = flag.Uint64("table-rounds", 4, "how many random histories the test of tables in queries tries")

// questions are about an event of s, and are plain SQL too.
var questions = []string{
	"k IN (SELECT k FROM bag)", "k NOT IN (SELECT v FROM bag WHERE k > 1)", "(k, v) IN (SELECT k, v FROM bag)",
	"v IN (SELECT v FROM bag WHERE bag.k = s.k)", "v NOT IN (SELECT bag.v + s.k FROM bag)", "name IN (SELECT name FROM keyed)",
	"v / 2 IN (SELECT k FROM keyed)", "v > ALL (SELECT v FROM bag)", "v <= ANY (SELECT v FROM bag WHERE bag.k <> s.k)",
	"v = (SELECT v FROM keyed WHERE keyed.k = s.k)", "(SELECT name FROM keyed x WHERE x.k = s.v AND x.v > s.k)",
	"(SELECT COUNT(*) FROM bag)", "(SELECT SUM(v) FROM bag WHERE bag.k = s.k)", "(SELECT MAX(v * s.v) - COUNT(DISTINCT k) FROM bag)",
	"(SELECT MEDIAN(v) FROM keyed WHERE k < s.k)", "v IN (SELECT MIN(v) FROM keyed)", "NOT EXISTS (SELECT * FROM bag WHERE k = s.k AND v = s.v)",
	"EXISTS (SELECT 1 FROM bag WHERE CIDR_MATCH(CONCAT('10.', s.k, '.0.1'), net) AND bag.v <> s.v)",
	"(SELECT COUNT(v) FROM bag WHERE CIDR_MATCH(CONCAT('10.', s.k, '.0.1'), net))",
	"k IN (SELECT v FROM keyed WHERE WILDCARD(s.name, CONCAT('*', keyed.name)))",
}

// tableTrial is a history of events, edits and definitions. Its model asks a plain SELECT at each commit and definition.
type tableTrial struct {
	*rand.Rand
	t      *testing.T
	client *servertest.Client
	// events counts them, and no event comes before the second clock.
	events, clock int
	patterns      []*askingPattern
}

type askingPattern struct {
	name, items string
	// backtest and live have each event's answers, by its id.
	backtest, live map[string]string
}

func TestEventsReadTablesAsOfTheirCommits(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t, func(c *instance.Config) { c.Engine.RetentionPeriod, c.Storage.BlockRows = time.Millisecond, 8 })
	for seed := range *tableRounds {
		database := fmt.Sprint("round", seed)
		trial := &tableTrial{Rand: rand.New(rand.NewPCG(seed, 5)), t: t, client: server.Connect()}
		trial.client.Script(fmt.Sprintf(`CREATE DATABASE %s;
			USE %[1]s;
			CREATE STREAM s (id INT, t INT, k INT, v INT, name VARCHAR(8) COLLATE utf8mb4_0900_ai_ci) TIME t SECONDS LATENESS 1 DAY;
			CREATE STREAM other (x INT);
			CREATE TABLE bag (k INT, v INT, net VARCHAR(20));
			CREATE TABLE keyed (k INT PRIMARY KEY, v INT, name VARCHAR(8) COLLATE utf8mb4_0900_ai_ci);`, database))
		for step := range 150 {
			if trial.step(step); trial.IntN(40) == 0 {
				trial.client.Disconnect()
				server.Restart()
				trial.client = server.Connect(servertest.In(database))
			}
		}
		trial.advance(100)
		for _, p := range trial.patterns {
			require.Equal(t, p.live, trial.answers("SELECT id, a, b FROM "+p.name), "seed %d, live: %s", seed, p.items)
			require.Equal(t, p.backtest, trial.answers("SELECT id, a, b FROM backtest('"+p.name+"') AS m"), "seed %d, backtest: %s", seed, p.items)
			require.Equal(t, trial.asked(p, 0), trial.answers("SELECT id, a, b FROM (EVENT s RETURN "+p.items+") AS m"), "seed %d, unnamed: %s", seed, p.items)
		}
		trial.client.Exec("DROP DATABASE " + database)
		trial.client.Disconnect()
	}
}

func (trial *tableTrial) step(number int) {
	switch roll := trial.IntN(100); {
	case roll < 30:
		trial.commit(trial.insert())
	case roll < 60:
		trial.commit(trial.edit())
	case roll < 70:
		trial.commit("BEGIN", trial.edit(), trial.insert(), trial.edit(), pick(trial.Rand, "COMMIT", "COMMIT", "ROLLBACK"))
	case roll < 74:
		trial.commit(pick(trial.Rand, "INSERT INTO other VALUES (1)", "TRUNCATE bag", fmt.Sprintf("ALTER TABLE keyed ADD COLUMN c%d INT FIRST", number)))
	case roll < 82:
		trial.advance(trial.IntN(6))
	case roll < 92 || len(trial.patterns) == 0:
		p := &askingPattern{name: patternName(len(trial.patterns))}
		p.items = fmt.Sprintf("id, %s AS a, %s AS b", pick(trial.Rand, questions...), pick(trial.Rand, questions...))
		trial.patterns = append(trial.patterns, p)
		trial.define(p, "CREATE PATTERN "+p.name+" AS EVENT s RETURN "+p.items, nil)
	case roll < 96:
		p := pick(trial.Rand, trial.patterns...)
		trial.define(p, "ALTER PATTERN "+p.name+" REBUILD", nil)
	default:
		p := pick(trial.Rand, trial.patterns...)
		trial.define(p, "CREATE OR REPLACE PATTERN "+p.name+" AS EVENT s RETURN "+p.items, trial.answers("SELECT id, a, b FROM "+p.name))
	}
}

func (trial *tableTrial) define(p *askingPattern, statement string, kept map[string]string) {
	trial.client.Exec(statement)
	p.backtest, p.live = trial.asked(p, 0), trial.asked(p, 0)
	maps.Copy(p.live, kept)
}

func (trial *tableTrial) commit(statements ...string) {
	for _, statement := range statements {
		trial.client.Exec(statement)
	}
	for _, p := range trial.patterns {
		for id, answer := range trial.asked(p, trial.events-3) {
			if _, known := p.backtest[id]; !known {
				p.backtest[id], p.live[id] = answer, answer
			}
		}
	}
}

func (trial *tableTrial) advance(seconds int) {
	trial.clock += seconds
	trial.client.Exec(fmt.Sprintf("ADVANCE STREAM s TO '%s'", secondsText(int64(trial.clock))))
}

func (trial *tableTrial) asked(p *askingPattern, after int) map[string]string {
	return trial.answers(fmt.Sprintf("SELECT %s FROM s WHERE id > %d", p.items, after))
}

func (trial *tableTrial) answers(query string) map[string]string {
	answers := map[string]string{}
	for _, line := range trial.client.Lines(query) {
		id, rest, _ := strings.Cut(line, " | ")
		require.NotContains(trial.t, answers, id, query)
		answers[id] = rest
	}
	return answers
}

func (trial *tableTrial) number() string {
	return pick(trial.Rand, "0", "1", "2", "3", "4", "4", "NULL")
}

func (trial *tableTrial) name() string {
	return pick(trial.Rand, "'ann'", "'ANN'", "'joann'", "'bo'", "NULL")
}

func (trial *tableTrial) insert() string {
	rows := make([]string, 1+trial.IntN(3))
	for i := range rows {
		trial.events++
		rows[i] = fmt.Sprintf("(%d, %d, %s, %s, %s)", trial.events, trial.clock+trial.IntN(12), trial.number(), trial.number(), trial.name())
	}
	return "INSERT INTO s VALUES " + strings.Join(rows, ", ")
}

func (trial *tableTrial) edit() string {
	network := pick(trial.Rand, "'10.0.0.0/8'", "'10.2.0.0/15'", "'10.1.0.1'", "'10.3.9.9/16'", "'none'", "NULL")
	add := fmt.Sprintf("INSERT INTO bag VALUES (%s, %s, %s)", trial.number(), trial.number(), network)
	put := fmt.Sprintf("REPLACE INTO keyed (k, v, name) VALUES (%d, %s, %s)", trial.IntN(5), trial.number(), trial.name())
	table := pick(trial.Rand, "bag", "keyed")
	return pick(trial.Rand, add, add, add, put, put, put, "DELETE FROM "+table+pick(trial.Rand, "", " WHERE k = 1", " WHERE v > 2", " WHERE k <=> v"),
		fmt.Sprintf("UPDATE %s SET v = %s WHERE k > %s", table, trial.number(), trial.number()))
}

func TestOldVersionsOfRowsGoOnceNoEventReadsThem(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t, func(c *instance.Config) { c.Engine.RetentionPeriod = time.Millisecond })
	c := server.Connect()
	c.Script(`CREATE STREAM s (t INT) TIME t SECONDS RETENTION 100 SECONDS;
		CREATE STREAM other (x INT);
		CREATE TABLE notes (id INT PRIMARY KEY, note TEXT);
		INSERT INTO notes VALUES (1, 'note 0');
		CREATE PATTERN p AS EVENT s WHERE t > 0 RETURN (SELECT note FROM notes WHERE id = 1) AS note;
		INSERT INTO s VALUES (1);`)
	requireKept := func(want ...string) {
		t.Helper()
		require.Eventually(t, func() bool { return slices.Equal(want, keptNotes(t, server.Engine.Store)) }, patience, time.Millisecond, "%v", want)
	}
	for n := 1; n <= 9; n++ {
		c.Exec(fmt.Sprintf("UPDATE notes SET note = 'note %d'", n))
		if c.Exec("INSERT INTO other VALUES (1)"); n == 4 {
			c.Exec("INSERT INTO s VALUES (50)")
		}
	}
	requireKept("0", "4", "9")
	require.Equal(t, []string{"note 0", "note 4"}, c.Query("BACKTEST p").Only("note").Lines())

	c.Exec("INSERT INTO s VALUES (120)")
	requireKept("4", "9")
	c.Exec("ALTER PATTERN p REBUILD")
	requireKept()
	c.Exec("UPDATE notes SET note = 'note 1'")
	requireKept("1", "9")
	c.Exec("DROP PATTERN p")
	requireKept()
	c.Exec("UPDATE notes SET note = 'note 2'")
	require.Empty(t, keptNotes(t, server.Engine.Store))
}

// keptNotes returns the digit of each note that the store has among the edits of tables.
func keptNotes(t *testing.T, store *storage.Store) (digits []string) {
	tables, err := store.Owners(storage.Edits)
	require.NoError(t, err)
	for _, table := range tables {
		records, err := store.Records(storage.Range{Space: storage.Edits, Owner: table})
		require.NoError(t, err)
		for records.Next() {
			for _, rest := range strings.Split(string(records.Value()), "note ")[1:] {
				digits = append(digits, rest[:1])
			}
		}
		records.Close()
	}
	slices.Sort(digits)
	return slices.Compact(digits)
}

func TestASubscriptionToAQueryFollowsATable(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`CREATE STREAM s (k INT);
		CREATE TABLE allowed (k INT);
		INSERT INTO allowed VALUES (1);`)
	rows, err := server.Connect().QueryContext(t.Context(), "SUBSCRIBE EVENT s WHERE k NOT IN (SELECT k FROM allowed) RETURN k")
	require.NoError(t, err)
	defer rows.Close()
	c.Script(`INSERT INTO s VALUES (1), (2);
		UPDATE allowed SET k = 2;
		INSERT INTO s VALUES (2), (1);`)
	for _, want := range []string{"2", "1"} {
		require.True(t, rows.Next())
		row, err := servertest.ScanRow(rows)
		require.NoError(t, err)
		require.Equal(t, want, row[3])
	}
	c.Exec("ALTER TABLE allowed MODIFY k BIGINT")
	require.False(t, rows.Next())
	require.ErrorContains(t, rows.Err(), "column `k`, which is changed or dropped")
}

func TestAQueryNeedsSelectOnItsTables(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	root := server.Connect()
	root.Script(`CREATE STREAM s (k INT);
		CREATE TABLE secrets (k INT);
		CREATE PATTERN inside AS EVENT s WHERE k IN (SELECT k FROM secrets);
		CREATE PATTERN outside AS EVENT inside;
		CREATE USER guest;
		GRANT SELECT ON sequent.s TO guest;
		GRANT SELECT ON sequent.inside TO guest;
		GRANT SELECT, ALTER ON sequent.outside TO guest;`)
	statements := []string{"EVENT s WHERE k IN (SELECT k FROM secrets)", "BACKTEST outside", "EVENT inside", "ALTER PATTERN outside REBUILD"}
	guest := server.Connect(servertest.As("guest", ""))
	require.Empty(t, guest.Lines("SELECT * FROM outside"))
	for i, statement := range statements {
		refusal := guest.Error(statement)
		require.EqualValues(t, 1142, refusal.Number, statement)
		require.Equal(t, i == 0, strings.Contains(refusal.Message, "secrets"), refusal.Message)
	}
	root.Exec("GRANT SELECT ON sequent.secrets TO guest")
	for _, statement := range statements {
		guest.Query(statement)
	}
}

func TestATableCountsTowardsAPatternsMemory(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t, func(c *instance.Config) { c.Engine.PatternMemory = 64 << 10 }).Connect()
	c.Script(`CREATE STREAM s (k INT);
		CREATE TABLE big (k INT);
		INSERT INTO big WITH RECURSIVE n (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 70) SELECT a.k * 100 + b.k FROM n a, n b;
		CREATE PATTERN whole AS EVENT s WHERE k IN (SELECT k FROM big);
		CREATE PATTERN part AS EVENT s WHERE k IN (SELECT k FROM big WHERE k < 200);
		INSERT INTO s VALUES (101);`)
	require.Equal(t, "1", c.Value("SELECT COUNT(*) FROM part"))
	require.Contains(t, c.Query("SHOW PATTERNS LIKE 'whole'").Only("error").Lines()[0], "the rows that the query's subqueries read take more than")
}

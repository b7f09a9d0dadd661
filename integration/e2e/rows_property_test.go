package e2e

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/internal/rowmodel"
	"github.com/sequentdb/sequent/integration/servertest"
)

var rowRounds = flag.Uint64("row-rounds", 6, "how many random histories the tests of row patterns try")

// rowInputs all have the rows of the stream s, and come to the clause by different ways.
var rowInputs = []string{
	"s", "(SELECT * FROM s WHERE id > 0) AS d", "whole", "kept",
	"(SELECT id, k, v, FROM_UNIXTIME(ts) AS ts FROM s ORDER BY id) AS sorted",
}

// TestRandomRowPatternsInSelect holds plain SELECTs to the standard's search.
func TestRandomRowPatternsInSelect(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	for seed := range *rowRounds {
		random := rand.New(rand.NewPCG(seed, 3))
		c.Script(fmt.Sprintf("CREATE DATABASE round%d;\nUSE round%[1]d;", seed))
		c.Exec("CREATE STREAM s " + rowmodel.Columns + " TIME ts SECONDS")
		c.Exec("CREATE VIEW whole AS SELECT * FROM s")
		rows := rowmodel.RandomRows(random, pick(random, 15, 60), 1+random.IntN(3))
		commitShuffled(c, random, rows)
		for range 60 {
			q := rowmodel.RandomQuery(random, false)
			text := q.SQL(pick(random, rowInputs...))
			text = "WITH kept AS (SELECT * FROM s) SELECT * FROM (" + text + ") AS m WHERE EXISTS (SELECT 1 FROM kept)"
			switch want, err := q.Plain(rows); {
			case errors.Is(err, rowmodel.ErrNowhereToSkip):
				require.Contains(t, c.Error(text).Message, "nowhere to go")
			case err == nil:
				require.Equal(t, byPartition(valuesOf(want)), byPartition(c.Lines(text)), "%s\n%v", text, rows)
			}
		}
	}
}

// commitShuffled commits rows with their instants shuffled, which leaves event order as it is.
func commitShuffled(c *servertest.Client, random *rand.Rand, rows []rowmodel.Row) {
	rows, turn := slices.Clone(rows), random.Perm(7)
	slices.SortStableFunc(rows, func(a, b rowmodel.Row) int { return turn[a.Time%7] - turn[b.Time%7] })
	var tuples []string
	for _, row := range rows {
		tuples = append(tuples, row.SQL())
	}
	c.Exec("INSERT INTO s VALUES " + strings.Join(tuples, ", "))
}

func valuesOf(results []rowmodel.Result) (lines []string) {
	for _, r := range results {
		lines = append(lines, r.Values)
	}
	return lines
}

func byPartition(lines []string) map[string][]string {
	partitions := map[string][]string{}
	for _, line := range lines {
		key, _, _ := strings.Cut(line, " | ")
		partitions[key] = append(partitions[key], line)
	}
	return partitions
}

// TestRandomRowPatternsLive does the same for patterns and backtests, with random batches and restarts.
func TestRandomRowPatternsLive(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	for seed := range *rowRounds {
		random, database := rand.New(rand.NewPCG(seed, 4)), fmt.Sprint("round", seed)
		c := server.Connect()
		c.Script(fmt.Sprintf("CREATE DATABASE %s;\nUSE %[1]s;", database))
		c.Exec(fmt.Sprintf("CREATE STREAM s %s TIME ts SECONDS LATENESS %d SECONDS", rowmodel.Columns, 1+random.IntN(3)))
		rows := rowmodel.RandomRows(random, 50, 1+random.IntN(3))
		clock := rows[len(rows)-1].Time + 1 + random.Int64N(4)
		var queries []*rowmodel.Query
		create := func() {
			q := rowmodel.RandomQuery(random, true)
			c.Exec(fmt.Sprintf("CREATE PATTERN %s AS %s", patternName(len(queries)), q.SQL(pick(random, rowInputs[:2]...))))
			queries = append(queries, q)
		}
		for range 10 {
			create()
		}
		for rest := rows; len(rest) > 0; {
			size := min(len(rest), 1+random.IntN(8))
			commitShuffled(c, random, rest[:size])
			rest = rest[size:]
			create()
			if random.IntN(6) == 0 {
				c.Disconnect()
				server.Restart()
				c = server.Connect(servertest.In(database))
			}
		}
		c.Exec(fmt.Sprintf("ADVANCE STREAM s TO '%s'", secondsText(clock)))
		for i, q := range queries {
			checkRowPattern(t, c, patternName(i), q, rows, clock, random.Int64N(clock))
		}
		c.Exec("DROP DATABASE " + database)
		c.Disconnect()
	}
}

func checkRowPattern(t *testing.T, c *servertest.Client, name string, q *rowmodel.Query, rows []rowmodel.Row, clock, from int64) {
	about := fmt.Sprintf("%s\n%v\nclock %d", q.SQL("s"), rows, clock)
	results, err := q.Live(rows, clock)
	if errors.Is(err, rowmodel.ErrNowhereToSkip) {
		require.Contains(t, c.Error("BACKTEST "+name).Message, "nowhere to go", about)
		require.Equal(t, []string{"failed"}, c.Query("SHOW PATTERNS LIKE '"+name+"'").Only("state").Lines(), about)
	}
	if err != nil {
		return
	}
	var want, wantRange []string
	for _, r := range results {
		line := fmt.Sprintf("%s | %s | %s", secondsText(r.Start), secondsText(r.Time), r.Values)
		want = append(want, line)
		if r.Time >= from {
			wantRange = append(wantRange, line)
		}
	}
	text := func(lines []string) string { return strings.Join(lines, "\n") }
	backtest := c.Query("BACKTEST " + q.SQL("s"))
	require.Equal(t, text(want), text(backtest.Lines()), "backtest, %s", about)
	require.Equal(t, text(want), text(c.Query("SELECT * FROM "+name).Only(backtest.Columns...).Lines()), "live, %s", about)
	require.Equal(t, text(wantRange), text(c.Lines(fmt.Sprintf("BACKTEST %s FROM '%s'", name, secondsText(from)))), "from %d, %s", from, about)
	require.Equal(t, fmt.Sprint(len(want)), c.Value("SELECT COUNT(*) FROM backtest(?) AS m", name), "count, %s", about)
}

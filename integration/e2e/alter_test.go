package e2e

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// TestAlteredStreamEqualsOneThatWasWideFromTheStart alters a stream at random among its events, seals and restarts.
func TestAlteredStreamEqualsOneThatWasWideFromTheStart(t *testing.T) {
	t.Parallel()
	queries := []string{
		"EVENT SEQ(%[1]s a, %[1]s+ r[], %[1]s b) WHERE [k] AND a.price > 5 AND r[i].n > 3 AND b.n <= 3 WITHIN 30 SECONDS STRATEGY skip_till_next_match RETURN a.k, a.price, SUM(r[].n) AS total",
		"EVENT %s WHEN SUM_DURING(n, 20 SECONDS) > 20 RETURN k, price, MAX_DURING(price, 20 SECONDS) AS high",
		"EVENT %s WINDOW TUMBLE 25 SECONDS RETURN k, SUM(price) AS total, MIN(n) AS low, COUNT(DISTINCT price) AS prices",
		"SELECT * FROM %s MATCH_RECOGNIZE (PARTITION BY k MEASURES FIRST(price) AS low, SUM(n) AS total PATTERN (a b+) DEFINE b AS price > PREV(price))",
	}
	for seed := range uint64(6) {
		random, server := rand.New(rand.NewPCG(seed, 0)), servertest.Start(t)
		c := server.Connect()
		c.Exec("CREATE STREAM narrow (x INT, t INT, y TEXT, k VARCHAR(1), price DECIMAL(3,1), n TINYINT UNSIGNED) TIME t SECONDS KEY k")
		c.Exec("CREATE STREAM wide (t BIGINT, k TEXT, price DECIMAL(30,4), n BIGINT) TIME t SECONDS KEY k")
		for i, query := range queries {
			c.Exec(fmt.Sprintf("CREATE PATTERN narrow%d AS "+fmt.Sprintf(query, "narrow"), i))
			c.Exec(fmt.Sprintf("CREATE PATTERN wide%d AS "+fmt.Sprintf(query, "wide"), i))
		}
		changes := [][]string{
			{"DROP x", "ADD x TEXT", "DROP x"}, {"DROP y"}, {"MODIFY t BIGINT"}, {"MODIFY k VARCHAR(9)", "MODIFY k TEXT"},
			{"MODIFY price DECIMAL(8,1)", "MODIFY price DECIMAL(12,2)", "MODIFY price DECIMAL(25,3)", "MODIFY price DECIMAL(30,4)"},
			{"MODIFY n INT UNSIGNED", "MODIFY n BIGINT"},
		}
		for now := 0; len(changes) > 0; {
			var rows []string
			for range 1 + random.IntN(30) {
				now += random.IntN(3)
				rows = append(rows, fmt.Sprintf("(%d, '%c', %d.%d, %d)", now, 'a'+random.IntN(3), random.IntN(10), random.IntN(10), random.IntN(10)))
			}
			for _, stream := range []string{"narrow", "wide"} {
				c.Exec("INSERT INTO " + stream + " (t, k, price, n) VALUES " + strings.Join(rows, ", "))
			}
			at := random.IntN(len(changes))
			c.Exec("ALTER STREAM narrow " + changes[at][0])
			if changes[at] = changes[at][1:]; len(changes[at]) == 0 {
				changes = slices.Delete(changes, at, at+1)
			}
			switch random.IntN(6) {
			case 0:
				server.Restart()
				c = server.Connect()
			case 1, 2:
				require.NoError(t, server.Engine.Store.Compact())
			case 3:
				c.Exec("ALTER PATTERN narrow1 PAUSE")
			default:
				c.Exec("ALTER PATTERN narrow1 RESUME")
			}
			for _, filter := range []string{"price > 4.5 AND n IN (1, 2, 3)", "price = 2.5 OR k = 'b'"} {
				query := "SELECT t, k, price, n FROM %s WHERE " + filter
				require.Equal(t, c.Lines(fmt.Sprintf(query, "wide")), c.Lines(fmt.Sprintf(query, "narrow")), "seed %d", seed)
			}
		}
		c.Exec("ALTER PATTERN narrow1 RESUME")
		for i := range queries {
			want, got := c.Query(fmt.Sprint("SELECT * FROM wide", i)), c.Query(fmt.Sprint("SELECT * FROM narrow", i))
			columns := want.Columns[:len(want.Columns)-1]
			require.NotEmpty(t, want.Rows)
			require.Equal(t, want.Only(columns...).Lines(), got.Only(columns...).Lines(), "seed %d, %s", seed, queries[i])
		}
	}
}

func TestModifyConvertsStateThatCannotBeFoundAgain(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t, eagerRetention)
	c := server.Connect()
	c.Script(`CREATE STREAM e (t INT, k INT, v DECIMAL(4,1), n INT) TIME t SECONDS KEY k RETENTION 5 SECONDS;
		CREATE PATTERN p AS EVENT e WHEN SUM_DURING(v, 1 HOUR) > 10 RETURN k, SUM_DURING(v, 1 HOUR) AS total, SUM_DURING(n, 1 HOUR) AS count;
		INSERT INTO e VALUES (1, 1, 9.5, 1), (100, 2, 1, 1);`)
	awaitValue(t, c, "SELECT COUNT(*) FROM e", "1")
	c.Exec("ALTER STREAM e MODIFY v DECIMAL(30,3), MODIFY n BIGINT, MODIFY k BIGINT")
	server.Restart()
	c = server.Connect()
	c.Exec("INSERT INTO e VALUES (101, 1, 0.501, 5000000000)")
	require.Equal(t, []string{"1 | 10.001 | 5000000001"}, c.Lines("SELECT k, total, count FROM p"))

	c.Exec("CREATE STREAM f (t INT, k INT UNSIGNED) TIME t SECONDS KEY k RETENTION 5 SECONDS")
	c.Exec("CREATE PATTERN q AS EVENT f WHEN NEVER(TRUE, 1 HOUR)")
	c.Exec("INSERT INTO f VALUES (1, 1), (100, 2)")
	awaitValue(t, c, "SELECT COUNT(*) FROM f", "1")
	require.Regexp(t, "pattern `q` could not go on: RETENTION .* partitions", c.Error("ALTER STREAM f MODIFY k BIGINT").Message)
	c.Exec("ADVANCE STREAM f TO '1970-01-02'")
	require.Equal(t, []string{"1", "2"}, c.Lines("SELECT k FROM q"))
}

func TestAlterMeetsTransactionsAndSubscriptions(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c, writer := server.Connect(), server.Connect()
	c.Script(`CREATE STREAM e (gone TEXT, id INT PRIMARY KEY, v DECIMAL(4,1));
		CREATE PATTERN p AS EVENT e RETURN v;`)
	var subscriptions []*sql.Rows
	for _, target := range []string{"p", "EVENT e RETURN v"} {
		rows, err := server.Connect().QueryContext(t.Context(), "SUBSCRIBE "+target)
		require.NoError(t, err)
		subscriptions = append(subscriptions, rows)
	}
	writer.Script("BEGIN;\nINSERT INTO e VALUES ('x', 1, 1.5);")
	c.Exec("ALTER STREAM e DROP gone, MODIFY v DECIMAL(6,3)")
	writer.Exec("INSERT INTO e VALUES (2, 2.125)")
	require.EqualValues(t, 1062, writer.Error("INSERT INTO e VALUES (1, 0)").Number)
	require.Equal(t, []string{"1 | 1.5", "2 | 2.125"}, writer.Lines("SELECT id, v FROM e"))
	writer.Exec("COMMIT")
	require.Equal(t, []string{"1.5", "2.125"}, c.Lines("SELECT v FROM p"))
	for _, rows := range subscriptions {
		result, err := servertest.Read(rows, nil)
		require.ErrorContains(t, err, "subscribe again")
		require.Empty(t, result.Rows, "no value is sent in a type that cannot hold it")
	}
	c.Exec("DELETE FROM e WHERE v = 1.5")
	c.Exec("INSERT INTO e VALUES (1, 3)")
}

func TestReplacingTakesAlterOnEachReader(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`CREATE STREAM e (v INT);
		CREATE PATTERN base AS EVENT e;
		CREATE PATTERN hidden AS EVENT base;
		CREATE USER author;
		GRANT SELECT ON e TO author;
		GRANT CREATE, DROP, SELECT ON base TO author;`)
	author := server.Connect(servertest.As("author", ""))
	const replace = "CREATE OR REPLACE PATTERN base AS EVENT e WHERE v > 1"
	refusal := author.Error(replace)
	require.EqualValues(t, 1142, refusal.Number)
	require.NotContains(t, refusal.Message, "hidden")
	require.Equal(t, []string{"base"}, author.Lines("SELECT name FROM information_schema.patterns"))
	c.Exec("GRANT ALTER ON hidden TO author")
	author.Exec(replace)
	require.Equal(t, []string{"base | 2 | 0", "hidden | 2 | 1"}, author.Lines("SELECT name, version, definition IS NULL FROM information_schema.patterns"))
}

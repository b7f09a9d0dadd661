package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// TestPushDownChangesNoResult compares filters and orders that reach a table with the same ones behind COALESCE, which hides them.
func TestPushDownChangesNoResult(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	c := servertest.Start(t, func(c *instance.Config) { c.Storage.BlockRows = 16 }).Connect()
	someTime := func() string {
		return time.Unix(1_700_000_000+random.Int64N(40), random.Int64N(3)*400e6).UTC().Format("'2006-01-02 15:04:05.999'")
	}
	someNumber := func() string { return fmt.Sprint(random.IntN(130) - 5) }
	someText := func() string { return []string{"'a'", "'A'", "'b'", "'a '", "NULL"}[random.IntN(5)] }
	c.Script(`CREATE STREAM dated (ts DATETIME(3), n INT, s VARCHAR(4), folded VARCHAR(4) COLLATE utf8mb4_0900_ai_ci, whole DATETIME) TIME ts;
		CREATE STREAM numbered (n BIGINT) TIME n SECONDS;
		CREATE STREAM zoned (ts TIMESTAMP(3)) TIME ts;`)
	for range 40 {
		c.Exec(fmt.Sprintf("INSERT INTO dated VALUES (%s, %s, %s, %[3]s, '2023-11-14 22:13:%02d')", someTime(), someNumber(), someText(), 20+random.IntN(40)))
		c.Exec("INSERT INTO numbered VALUES (" + someNumber() + ")")
		c.Exec("INSERT INTO zoned VALUES (" + someTime() + ")")
	}
	c.Exec("CREATE PATTERN p AS EVENT dated RETURN n")
	c.Exec("SET time_zone = '+00:00'")
	type subject struct {
		from, column, id string
		operand          func() string
	}
	for _, s := range []subject{
		{"dated", "ts", "_seq", someTime}, {"dated", "whole", "_seq", someTime}, {"dated", "n", "_seq", someNumber},
		{"dated", "s", "_seq", someText}, {"dated", "folded", "_seq", someText}, {"dated d", "_seq", "_seq", someNumber},
		{"numbered", "n", "_seq", someNumber}, {"zoned", "ts", "_seq", someTime},
		{"p", "match_id", "match_id", someNumber}, {"p", "match_time", "match_id", someTime},
		{"backtest('p')", "match_time", "n", someTime},
	} {
		for range 25 {
			filter := strings.NewReplacer("?1", s.operand(), "?2", s.operand()).Replace([]string{
				"# = ?1", "# < ?1", "# <= ?1", "?1 < #", "# >= ?1", "# BETWEEN ?1 AND ?2", "# IN (?1, ?2)", "# > ?1 AND # <> ?2", "NOT # > ?1",
			}[random.IntN(9)])
			direction := []string{"", " DESC"}[random.IntN(2)]
			query := fmt.Sprintf("SELECT %s FROM %s WHERE %%s ORDER BY #%s, @%[3]s%s", s.id, s.from, direction, []string{"", " LIMIT 3 OFFSET 1"}[random.IntN(2)])
			pushed := strings.NewReplacer("#", s.column, "@", s.id).Replace(fmt.Sprintf(query, filter))
			hidden := strings.NewReplacer("#", s.column, "@", s.id+" + 0").Replace(fmt.Sprintf(query, "COALESCE("+filter+")"))
			require.Equal(t, c.Lines(strings.Replace(hidden, "ORDER BY", "ORDER BY 'x',", 1)), c.Lines(pushed), pushed)
			if s.column == "folded" {
				continue // COALESCE would hide its collation too
			}
			extreme := fmt.Sprintf("SELECT %s(#) FROM %s WHERE %s", []string{"MIN", "MAX"}[random.IntN(2)], s.from, filter)
			require.Equal(t, c.Lines(strings.ReplaceAll(extreme, "#", "COALESCE("+s.column+")")), c.Lines(strings.ReplaceAll(extreme, "#", s.column)), extreme)
		}
	}
}

func TestLatestEventsOfADenseStream(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	// More events than a sorted scan holds at a time lie in its first window.
	fillNumbers(c, "t INT, v INT", "t MICROSECONDS", 80_000, func(i int) string { return fmt.Sprintf("%d,%d", i%500, i) })
	require.Equal(t, []string{"79999", "79499"}, c.Lines("SELECT v FROM numbers ORDER BY t DESC, _seq DESC LIMIT 2"))
	require.Equal(t, []string{"79500", "79000"}, c.Lines("SELECT v FROM numbers WHERE t + 0 = 0 ORDER BY t DESC, _seq DESC LIMIT 2"))
	require.Equal(t, []string{"1", "0"}, c.Lines("SELECT v FROM numbers WHERE v + 0 < 2 ORDER BY _seq DESC"))
	require.Equal(t, "80000", c.Value("SELECT COUNT(*) FROM numbers"))
}

// fillNumbers creates the stream numbers with some rows.
func fillNumbers(c *servertest.Client, columns, timeOption string, rows int, row func(int) string) {
	values := make([]string, rows)
	for i := range values {
		values[i] = row(i)
	}
	c.Exec("CREATE STREAM numbers (" + columns + ") TIME " + timeOption)
	c.Exec("INSERT INTO numbers VALUES (" + strings.Join(values, "),(") + ")")
}

// TestPlainScansReadLikeAnyOther compares rows that are sent unboxed with those that go through go-mysql-server.
func TestPlainScansReadLikeAnyOther(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	c.Script(`CREATE STREAM e (ts TIMESTAMP(3), d DATE, span TIME, y YEAR, u BIGINT UNSIGNED, f FLOAT, x DOUBLE, n DECIMAL(30,2),
			b BIT(9), choice ENUM('a', 'b'), some SET('a', 'b'), raw VARBINARY(4), s TEXT, j JSON) TIME ts;
		INSERT INTO e VALUES ('2024-01-01 10:00:00.5', '2024-02-29', '-12:00:01', 2024, 18446744073709551615, 1.1, 1e20, -1.5,
			257, 'b', 'a,b', X'00FF', 'é', '{"a": [1, null]}');
		INSERT INTO e (ts) VALUES ('2024-01-01 11:00:00');
		CREATE PATTERN p AS EVENT e;
		SET time_zone = '+02:00';`)
	for _, query := range []string{"SELECT * FROM e", "SELECT s, ts, s, _seq FROM e x", "SELECT * FROM p", "SELECT j, match_time FROM backtest('p')"} {
		require.Equal(t, c.Query(query+" LIMIT 9"), c.Query(query), query)
		statement, err := c.PrepareContext(t.Context(), query)
		require.NoError(t, err)
		binary, err := servertest.Read(statement.QueryContext(t.Context()))
		require.NoError(t, err)
		require.Equal(t, c.Query(query+" LIMIT ?", 9), binary, query)
	}
}

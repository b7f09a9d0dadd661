package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

var columnQueries = flag.Uint64("column-queries", 400, "how many random queries are compared by column and by row")

// A sample column has usual values, and rare ones at the edges of its type.
type sampleColumn struct {
	name, declared string
	usual          func(*rand.Rand) string
	rare           []string
}

func oneOf(values ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return pick(r, values...) }
}

func numberOf(format string, spread float64) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return fmt.Sprintf(format, (r.Float64()-0.3)*spread) }
}

// nearClockChange is within hours of when New York's or Lord Howe's clocks were changed, or any time in some years.
func nearClockChange(r *rand.Rand) string {
	at, _ := time.Parse(time.DateTime, pick(r, "2024-03-10 07:00:00", "2024-11-03 06:00:00", "2024-04-06 15:00:00", "2024-10-05 15:30:00"))
	spread := pick(r, 2*time.Second, 8*time.Hour, 8*time.Hour, 20000*time.Hour)
	return at.Add(time.Duration((2*r.Float64() - 1) * float64(spread))).Format("'2006-01-02 15:04:05.000000'")
}

var edgeTimes = []string{"'0001-01-01 00:00:01'", "'1970-01-01 00:00:00'", "'1969-12-31 23:59:59'", "'3001-01-19 00:00:00'", "'9999-12-31 23:59:58'"}

var sampleColumns = []sampleColumn{
	{"i", "INT", numberOf("%.0f", 12), []string{"2147483647", "-2147483648"}},
	{"big", "BIGINT", numberOf("%.0f", 4e9), []string{"9223372036854775807", "-9223372036854775808", "9007199254740993"}},
	{"u", "BIGINT UNSIGNED", oneOf("0", "1", "7", "4000000000"), []string{"18446744073709551615", "9223372036854775808"}},
	{"d", "DECIMAL(10,2)", numberOf("%.2f", 30), []string{"0", "0.50", "-0.50", "99999999.99"}},
	{"fine", "DECIMAL(18,6)", numberOf("%.6f", 1e4), []string{"0", "999999999999.999999"}},
	{"wide", "DECIMAL(30,4)", numberOf("%.4f", 100), []string{"0", "-12345678901234567890123456.7891"}},
	{"x", "DOUBLE", numberOf("%.5f", 100), []string{"0", "-0e0", "2.5", "1e308", "-1e300"}},
	{"f", "FLOAT", numberOf("%.2f", 10), []string{"0"}},
	{"s", "VARCHAR(8)", oneOf("'a'", "'A'", "'b'", "'a '", "''", "'12'", "'3.5x'"), []string{"'ß'"}},
	{"folded", "VARCHAR(8) COLLATE utf8mb4_0900_ai_ci", oneOf("'a'", "'A'", "'á'", "'ss'", "'ß'", "'b'"), nil},
	{"long_text", "TEXT", oneOf("'a'", "'ab'", "'b'"), []string{"REPEAT('ab', 400)"}},
	{"e", "ENUM('z', 'a')", oneOf("'z'", "'a'"), nil},
	{"doc", "JSON", oneOf(`'{"n": 1}'`, `'{"n": 1.0}'`, `'{"n": "a"}'`, "'[]'"), nil},
	{"whole", "DATETIME", nearClockChange, edgeTimes},
	{"micro", "DATETIME(6)", nearClockChange, edgeTimes},
	{"zoned", "TIMESTAMP(3)", nearClockChange, nil},
	{"day", "DATE", func(r *rand.Rand) string { return nearClockChange(r)[:len("'2024-03-10")] + "'" }, []string{"'0001-01-01'"}},
}

// Each of these forms is a kind of expression, and stands where its letter does in another.
var expressionForms = map[byte][]string{
	'N': {
		"$N + $N", "$N - $N", "$N * $N", "$N / $N", "$N DIV $N", "$N % $N", "-$N", "ABS($N)", "FLOOR($N)", "CEIL($N / 7)", "ROUND($N)", "ROUND($N, 1)",
		"TRUNCATE($N, 3)", "CAST($N AS SIGNED)", "CAST($N AS UNSIGNED)", "CAST($N AS DOUBLE)", "CAST($N AS DECIMAL(12,1))", "GREATEST($N, $N)",
		"CASE WHEN $B THEN $N ELSE $N END", "CASE WHEN $B THEN $N WHEN $B THEN $N END", "IF($B, $N, 0)", "IF(i <> 0, $N / i, NULL)", "COALESCE($N, $N, 0)",
		"CASE $S WHEN 'a' THEN $N WHEN $S THEN $N ELSE 0 END", "CASE i WHEN 1 THEN $N ELSE $N END", "NULLIF($N, 0)", "IF($B, $S, $N) + 0", "LENGTH($S)", "$B",
		"UNIX_TIMESTAMP($T)", "UNIX_TIMESTAMP($T) DIV 3600 * 3600", "FLOOR(UNIX_TIMESTAMP($T) / 300) * 300", "HOUR($T)", "MINUTE($T)", "SECOND($T)", "WEEK($T)",
		"DAYOFWEEK($T)", "EXTRACT(DAY_MINUTE FROM $T)", "EXTRACT(MONTH FROM $T)", "TIMESTAMPDIFF(MINUTE, $T, $T)", "DATEDIFF($T, $T)", "$T + 0",
		"(SELECT MAX(weight) FROM teams WHERE teams.n = i)",
	},
	'B': {
		"$N = $N", "$N < $N", "$N >= $N", "$N <> 1", "$N > '2.5'", "$N BETWEEN $N AND $N", "$N IN (0, 1, 2.5)", "$S = $S", "$S LIKE 'a%'", "$S IN ('a', 'ss')", "$S < $N",
		"$T < $T", "$T >= '2024-04-06 15:00:00'", "$T BETWEEN '2024-03-10' AND '2024-11-03 01:30:00'", "$B AND $B", "$B OR $B OR $B", "NOT $B", "$N AND $B",
		"$N IS NULL", "$S IS NOT NULL", "$N <=> $N", "($N, $S) = (1, 'a')", "i IN (SELECT n FROM teams)",
	},
	'S': {
		"UPPER($S)", "CONCAT($S, $N)", "CAST($N AS CHAR)", "IF($B, $S, 'b')", "COALESCE($S, 'a')", "doc->>'$.n'", "DAYNAME($T)", "DATE_FORMAT($T, '%Y-%m')",
		"DATE_FORMAT($T, '%d %h %p')", "DATE_FORMAT($T, '%H:%i')", "DATE_FORMAT($T, '%T.%f')", "FROM_UNIXTIME($N * 1000, '%H')",
	},
	'T': {
		"DATE($T)", "CAST($T AS DATE)", "CAST($T AS DATETIME)", "CONVERT_TZ($T, 'UTC', 'America/New_York')", "CONVERT_TZ($T, 'Australia/Lord_Howe', '+05:30')",
		"CONVERT_TZ($T, 'America/New_York', 'UTC')", "$T + INTERVAL 90 MINUTE", "$T - INTERVAL i MONTH", "DATE_ADD(DATE($T), INTERVAL HOUR($T) HOUR)",
		"FROM_UNIXTIME($N)", "FROM_UNIXTIME(UNIX_TIMESTAMP($T) DIV 60 * 60)", "IF($B, $T, $T)", "LAST_DAY($T)",
	},
	'A': {
		"COUNT(*)", "COUNT($V)", "SUM($N)", "SUM($N) / 7", "AVG($N)", "MIN($V)", "MAX($V)", "COUNT(DISTINCT $V)", "COUNT(DISTINCT $S, $N)", "SUM(DISTINCT $N)",
		"STDDEV($N)", "BIT_XOR(i)", "GROUP_CONCAT(DISTINCT $S ORDER BY 1)", "GROUP_CONCAT(i ORDER BY $T, id)",
	},
	'V': {"$N", "$N", "$S", "$T"},
}

var expressionLeaves = map[byte][]string{
	'N': {"i", "i", "big", "u", "d", "d", "fine", "wide", "x", "x", "f", "0", "3", "-2", "0.25", "1e1", "NULL"},
	'B': {"i > 2", "d < 5", "x IS NULL", "i"},
	'S': {"s", "s", "folded", "long_text", "e", "'a'"},
	'T': {"whole", "micro", "zoned", "day"},
}

var (
	formPlace  = regexp.MustCompile(`\$[A-Z]`)
	queryForms = []string{
		"SELECT $A, $A FROM # WHERE $B",
		"SELECT $V AS k, $A, $A FROM # GROUP BY k",
		"SELECT $V AS k, $V AS l, $A FROM # WHERE $B AND 1 = 1 GROUP BY k, l",
		"SELECT i, $S AS k, $A FROM # GROUP BY i, k WITH ROLLUP",
		"SELECT id, MIN($V), SUM($N) FROM # GROUP BY id",
		"SELECT k, SUM(v), MAX(v * 2), COUNT(DISTINCT v) FROM (SELECT $V AS k, $N AS v, i FROM # WHERE $B) AS t WHERE i < 7 GROUP BY k",
		"SELECT k, SUM(v), COUNT(DISTINCT v) FROM (SELECT $T AS k, $N AS v FROM # UNION ALL SELECT $T, $N FROM # WHERE $B) AS t GROUP BY k",
		"SELECT $V FROM # UNION SELECT $V FROM #",
		"SELECT id, team, SUM(d) FROM # FULL JOIN teams ON n = i GROUP BY id, team",
		"SELECT DISTINCT $V, $S FROM # WHERE $B",
		"SELECT id, $V AS k FROM # WHERE $B ORDER BY k DESC, id LIMIT 5",
		"SELECT id FROM # ORDER BY $N, id LIMIT 3",
		"SELECT id FROM # WHERE $B AND $B LIMIT 40",
		"SELECT team, $A, SUM(weight * $N) FROM # JOIN teams ON n = i AND weight < d + 20 GROUP BY team",
		"SELECT team, $A FROM # LEFT JOIN teams ON team = folded WHERE weight IS NULL OR $B GROUP BY team",
	}
)

func randomForm(r *rand.Rand, form string, depth int) string {
	return formPlace.ReplaceAllStringFunc(form, func(place string) string {
		leaves := expressionLeaves[place[1]]
		if leaves == nil {
			return randomForm(r, pick(r, expressionForms[place[1]]...), depth)
		}
		if depth == 0 || r.IntN(4) == 0 {
			return "(" + pick(r, leaves...) + ")"
		}
		return "(" + randomForm(r, pick(r, expressionForms[place[1]]...), depth-1) + ")"
	})
}

// fillSamples gives a table, a stream and a pattern the same rows in the same order. Only the first is read row by row.
func fillSamples(c *servertest.Client, r *rand.Rand, withRare bool) {
	var declared, names, rows []string
	for _, column := range sampleColumns {
		declared, names = append(declared, column.name+" "+column.declared), append(names, column.name)
	}
	for id := range 1100 {
		values := []string{fmt.Sprint(id)}
		for _, column := range sampleColumns {
			switch chance := r.IntN(100); {
			case chance < 6 && id > 300:
				values = append(values, "NULL")
			case chance == 6 && withRare && column.rare != nil:
				values = append(values, pick(r, column.rare...))
			default:
				values = append(values, column.usual(r))
			}
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	c.Script(fmt.Sprintf(`CREATE TABLE by_row (id INT PRIMARY KEY, %s);
		CREATE STREAM events (id INT, %[1]s) TIME id SECONDS;
		CREATE TABLE teams (n INT, team VARCHAR(8) COLLATE utf8mb4_0900_ai_ci, weight DECIMAL(4,1), PRIMARY KEY (n, team));
		INSERT INTO teams VALUES (1, 'a', 1.5), (1, 'b', 30), (2, 'ss', NULL), (3, 'A', 0), (99, 'c', 2);
		INSERT INTO by_row VALUES %s;
		INSERT INTO events SELECT * FROM by_row;
		CREATE PATTERN matches AS EVENT events RETURN id, %s;`, strings.Join(declared, ", "), strings.Join(rows, ", "), strings.Join(names, ", ")))
}

// outcome is a query's rows or its error, and how often it warned.
func outcome(t *testing.T, c *servertest.Client, query string) (lines []string, warnings int) {
	result, err := c.Try(t.Context(), query)
	if err != nil {
		return []string{regexp.MustCompile(`events|matches|by_row`).ReplaceAllString(err.Error(), "#")}, 0
	}
	return result.Lines(), len(c.Lines("SHOW WARNINGS"))
}

func TestQueriesByColumnEqualThoseByRow(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t, func(c *instance.Config) { c.Engine.RetentionPeriod, c.Storage.BlockRows = time.Millisecond, 256 })
	var clients []*servertest.Client
	for i := range uint64(2) {
		c := server.Connect()
		c.Script(fmt.Sprintf("CREATE DATABASE samples%d;\nUSE samples%[1]d;\nSET time_zone = '+00:00';", i))
		fillSamples(c, rand.New(rand.NewPCG(i, 3)), i == 1)
		clients = append(clients, c)
	}
	var answered uint64
	for seed := range *columnQueries {
		r := rand.New(rand.NewPCG(seed, 4))
		c, zone := pick(r, clients...), pick(r, "+00:00", "America/New_York", "Australia/Lord_Howe")
		c.Exec("SET time_zone = ?", zone)
		query := randomForm(r, pick(r, queryForms...), 1+r.IntN(3))
		want, warnings := outcome(t, c, strings.ReplaceAll(query, "#", "by_row"))
		table := pick(r, "events", "events", "matches")
		got, gotWarnings := outcome(t, c, strings.ReplaceAll(query, "#", table))
		context := fmt.Sprintf("seed %d, %s in %s: %s", seed, table, zone, query)
		assert.Equal(t, want, got, context)
		// A join or a subquery warns once for each list of values, and storage leaves out rows that could warn.
		if !strings.Contains(query, "teams") && !strings.Contains(query, "WHERE") && !strings.Contains(query, "LIMIT") {
			assert.Equal(t, warnings, gotWarnings, context)
		}
		if len(want) > 0 && !strings.HasPrefix(want[0], "Error") {
			answered++
		}
	}
	require.Greater(t, answered, *columnQueries/2, "the queries are worth running")
}

func TestExplainSaysHowRowsAreTaken(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	c.Script(`CREATE STREAM s (ts DATETIME, k INT, v DOUBLE) TIME ts;
		CREATE TABLE names (k INT PRIMARY KEY, name TEXT);
		CREATE VIEW doubled AS SELECT ts, k, v * 2 AS v FROM s;
		CREATE PATTERN p AS EVENT s RETURN k, v;`)
	for query, want := range map[string]string{
		"SELECT DATE(ts), SUM(v) FROM doubled WHERE ts > '2024-01-01' GROUP BY 1":       "by column",
		"SELECT name, COUNT(DISTINCT v) FROM p LEFT JOIN names USING (k) GROUP BY name": "by column",
		"SELECT DISTINCT k FROM s":                                            "by column",
		"SELECT k FROM s ORDER BY v LIMIT 10":                                 "by column",
		"SELECT SUM(k) FROM names":                                            "row by row, since names is not stored by column",
		"SELECT SUM(v) FROM s WHERE RAND() < 0.5":                             "row by row, since an expression may differ from one evaluation to the next",
		"SELECT SUM(v) FROM (SELECT v FROM s LIMIT 5) AS t":                   "row by row, since the rows come through the step Limit",
		"SELECT SUM(n) FROM (SELECT ROW_NUMBER() OVER () AS n FROM s) AS t":   "row by row, since the rows come through the step Window functions",
		"SELECT SUM(v) FROM (SELECT v FROM s UNION ALL SELECT v FROM p) AS t": "by column",
	} {
		assert.Contains(t, strings.Join(c.Lines("EXPLAIN "+query), "\n"), " │  "+want+"\n", query)
	}
	assert.Contains(t, strings.Join(c.Lines("EXPLAIN SELECT SUM(v) FROM doubled WHERE ts > '2024-01-01'"), "\n"), "Scan s (ts, v) narrowed by ts")
}

package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func refusesWrite(t *testing.T, c *servertest.Client, code int, cause, statement string) {
	t.Helper()
	err := c.Error(statement)
	assert.EqualValues(t, code, err.Number, "%s: %v", statement, err)
	assert.Contains(t, err.Message, cause, statement)
}

func TestInsertForms(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM s (id INT, name VARCHAR(8) DEFAULT 'none', level ENUM('low', 'high'), price DECIMAL(6,2) DEFAULT (1 + 1))")
	for statement, rows := range map[string]int64{
		"INSERT INTO s VALUES (1, 'a''b', 'high', 1.5), (2, DEFAULT, NULL, DEFAULT)":             2,
		"/* c */ insert sequent.`s` (`name`, ID) value ('c', 3) -- d":                            1,
		"INSERT INTO s SET id = 2 * 2, name = UPPER(\"d\"), price = (SELECT 7 / 2)":              1,
		"INSERT INTO s (id, name) VALUES (5, 'e'), (0x06, 0x66)":                                 2,
		"WITH w AS (SELECT 7 AS n) INSERT INTO s (id) SELECT n FROM w UNION SELECT n + 1 FROM w": 2,
		"INSERT INTO s VALUES ()": 1,
	} {
		require.Equal(t, rows, c.Exec(statement), statement)
		require.Equal(t, fmt.Sprint(rows), c.Value("SELECT ROW_COUNT()"), statement)
	}
	c.Exec("INSERT INTO s (id, name) SELECT id + 10, level FROM s WHERE id = 1")
	c.Exec("INSERT INTO s VALUES (?, ?, ?, ?), (13, ?, 1, ? * 2)", 12, "p", "low", 0.25, nil, 2)
	assert.Equal(t, []string{
		"NULL | none | NULL | 2", "1 | a'b | high | 1.5", "2 | none | NULL | 2", "3 | c | NULL | 2", "4 | D | NULL | 3.5", "5 | e | NULL | 2",
		"6 | f | NULL | 2", "7 | none | NULL | 2", "8 | none | NULL | 2", "11 | high | NULL | 2", "12 | p | low | 0.25", "13 | NULL | low | 4",
	}, c.Lines("SELECT id, name, level, price FROM s ORDER BY id"))
	assert.Equal(t, "0", c.Value("SELECT COUNT(*) FROM s WHERE price = 1.499 OR price = price * 1.001"))
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM s (ts DATETIME, id INT PRIMARY KEY, name VARCHAR(2)) TIME ts")
	c.Exec("INSERT INTO s VALUES ('2024-01-01', 1, 'a')")
	const good = "('2024-01-02', 2, 'b'), "
	for _, r := range []struct {
		code             int
		cause, statement string
	}{
		{1366, "row 2, column `id`: '1.5' has a fraction", "INSERT IGNORE INTO s VALUES " + good + "('2024-01-02', 1.5, '')"},
		{1366, "row 1, column `id`: '0.5000' has a fraction", "INSERT INTO s SELECT ts, id / 2, name FROM s"},
		{1406, "row 2, column `name`: 'abc' is too long", "INSERT IGNORE INTO s VALUES " + good + "('2024-01-02', 3, CONCAT('a', 'bc'))"},
		{1062, "Duplicate entry '1' for key 's.PRIMARY' at row 2", "INSERT INTO s VALUES " + good + "('2024-01-02', 1, '')"},
		{1048, "column `id`", "INSERT INTO s VALUES ('2024-01-02', NULL, '')"},
		{1364, "column `id`", "INSERT INTO s (ts) VALUES ('2024-01-02')"},
		{1292, "time zone", "INSERT INTO s VALUES " + good + "('2999-01-01', 3, '')"},
		{1136, "row 2", "INSERT INTO s VALUES " + good + "('2024-01-02', 3, '', 4)"},
		{1136, "4 values for 3 columns", "INSERT INTO s SELECT * FROM s"},
		{1054, "did you mean `name`?", "INSERT INTO s (nme) VALUES ('')"},
		{1110, "twice", "INSERT INTO s (id, ID) VALUES (1, 2)"},
		{3105, "given by the server", "INSERT INTO s (id, _seq) VALUES (1, 2)"},
		{1064, "", "INSERT INTO s VALUES " + good},
		{1288, "append-only", "UPDATE s SET name = ''"},
		{1288, "append-only", "REPLACE INTO s VALUES ('2024-01-02', 1, '')"},
		{1288, "append-only", "INSERT INTO s VALUES ('2024-01-02', 1, '') ON DUPLICATE KEY UPDATE name = ''"},
	} {
		refusesWrite(t, c, r.code, r.cause, r.statement)
	}
	assert.Equal(t, "1", c.Value("SELECT COUNT(*) FROM s"))
	assert.EqualValues(t, 1, c.Exec("INSERT IGNORE INTO s VALUES "+good+"('2024-01-02', 1, ''), ('2024-01-02', 2, '')"))
	assert.Len(t, c.Lines("SHOW WARNINGS"), 2)
	c.Exec("INSERT INTO s VALUES ('2024-01-02', 3, '')")
	assert.Empty(t, c.Lines("SHOW WARNINGS"))
}

func TestWritesInTransactions(t *testing.T) {
	server := servertest.Start(t)
	c, other := server.Connect(), server.Connect()
	const ids = "SELECT GROUP_CONCAT(id ORDER BY id) FROM s"
	c.Script("CREATE STREAM s (id INT UNIQUE);\nBEGIN;\nINSERT INTO s VALUES (1);\nSAVEPOINT p;\nINSERT INTO s VALUES (2);\nROLLBACK TO p;\n")
	refusesWrite(t, c, 1062, "row 2", "INSERT INTO s VALUES (3), (1)")
	c.Exec("INSERT INTO s VALUES (2), (1 + 3)")
	c.Exec("INSERT INTO s SELECT id + 10 FROM s")
	refusesWrite(t, c, 1179, "cannot be rolled back", "DELETE FROM s")
	assert.Equal(t, "NULL", other.Value(ids))
	c.Exec("COMMIT")
	assert.Equal(t, "1,2,4,11,12,14", other.Value(ids))

	c.Exec("START TRANSACTION READ ONLY")
	refusesWrite(t, c, 1792, "READ ONLY", "INSERT INTO s VALUES (5)")
	c.Script("COMMIT;\nSET SESSION TRANSACTION READ ONLY;\n")
	refusesWrite(t, c, 1792, "READ ONLY", "INSERT INTO s VALUES (5)")
	c.Script("SET SESSION TRANSACTION READ WRITE;\nSET autocommit = 0;\nINSERT INTO s VALUES (5);\nROLLBACK;\nINSERT INTO s VALUES (5), (6);\n")
	c.Disconnect()
	assert.EqualValues(t, 1, other.Exec("INSERT INTO s VALUES (6)"), "the key is free once the disconnect has rolled back")
	assert.Equal(t, "1,2,4,6,11,12,14", other.Value(ids))
}

func TestEraseEvents(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM s (t INT, id INT UNIQUE) TIME t SECONDS;\nCREATE PATTERN p AS EVENT s;\n" +
		"INSERT INTO s VALUES (5, 1), (4, 2), (3, 3), (2, 4), (1, 5), (0, 6);\n")
	assert.EqualValues(t, 2, c.Exec("DELETE FROM s WHERE id IN (?, ?)", 1, 3))
	assert.EqualValues(t, 1, c.Exec("DELETE FROM s ORDER BY t LIMIT 1"))
	assert.EqualValues(t, 1, c.Exec("DELETE a FROM s AS b JOIN s AS a ON a.id = b.id + 1"))
	assert.EqualValues(t, 0, c.Exec("DELETE FROM s WHERE id = 99"))
	c.Exec("INSERT INTO s VALUES (1, 1)")
	assert.Contains(t, c.Lines("SHOW WARNINGS")[0], "late for pattern `p`")
	assert.Equal(t, []string{"1", "2", "4"}, c.Lines("SELECT id FROM s ORDER BY id"))
	assert.EqualValues(t, 3, c.Exec("DELETE FROM s"))
	c.Script("INSERT INTO s VALUES (1, 1);\nTRUNCATE s;\n")
	assert.Equal(t, "0", c.Value("SELECT COUNT(*) FROM s"))
	assert.Equal(t, "6", c.Value("SELECT COUNT(*) FROM p"))
}

func TestWritesNeedTheirPrivileges(t *testing.T) {
	server := servertest.Start(t)
	root := server.Connect()
	root.Script("CREATE STREAM s (id INT);\nCREATE STREAM other (id INT);\nCREATE USER producer IDENTIFIED BY 'pw';\n" +
		"GRANT INSERT ON sequent.s TO producer;\n")
	c := server.Connect(servertest.As("producer", "pw"))
	load := "LOAD DATA LOCAL INFILE " + offerFile(t, "3\n") + " INTO TABLE "
	c.Script("INSERT INTO s VALUES (1);\nINSERT INTO s VALUES (1 + 1);\n" + load + "s (@id) SET id = @id;\n")
	denied := func(statements ...string) {
		for _, statement := range statements {
			assert.Contains(t, []uint16{1044, 1142}, c.Error(statement).Number, statement)
		}
	}
	denied("INSERT INTO other VALUES (1)", load+"other", "INSERT INTO s SELECT id FROM other",
		"INSERT INTO s VALUES ((SELECT MAX(id) FROM other))", "DELETE FROM s", "DELETE FROM s WHERE id = 1", "TRUNCATE s")
	assert.Error(t, c.Error(load+"s (@id) SET id = LOAD_FILE('file')"))
	root.Script("GRANT SELECT ON sequent.s TO producer;\nREVOKE INSERT ON sequent.s FROM producer;\n")
	denied("INSERT INTO s VALUES (1)", "INSERT INTO s VALUES (1 + 1)", load+"s")
	assert.Equal(t, "3", root.Value("SELECT COUNT(*) FROM s"))
}

func TestTimestampsFollowTheWritersZone(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM s (ts TIMESTAMP, dt DATETIME) TIME ts;\nSET time_zone = '+00:00';\n" +
		"INSERT INTO s VALUES ('2024-01-01 12:00', '2024-01-01 12:00');\nSET time_zone = '+02:00';\n" +
		"INSERT INTO s VALUES ('2024-01-01 12:00', '2024-01-01 12:00'), ('2024-01-01T13:00Z', '2024-01-01T13:00+01');\nSET time_zone = '+00:00';\n")
	assert.Equal(t, []string{
		"2024-01-01 10:00:00 | 2024-01-01 12:00:00", "2024-01-01 12:00:00 | 2024-01-01 12:00:00", "2024-01-01 13:00:00 | 2024-01-01 12:00:00",
	}, c.Lines("SELECT ts, dt FROM s"))
}

func TestInsertKeepsFractionsOfShiftedTimes(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM s (ts DATETIME(6)) TIME ts;\nINSERT INTO s VALUES ('2024-01-01 00:00:00.123456');\n" +
		"INSERT INTO s SELECT INTERVAL 1 HOUR + ts - INTERVAL 1 microsecond FROM s;\n")
	assert.Equal(t, []string{"2024-01-01 00:00:01.123456 | 1", "2024-01-01 01:00:01.123455 | 1"},
		c.Lines("SELECT ts + INTERVAL 1 SECOND, COUNT(*) FROM s GROUP BY ts + INTERVAL 1 SECOND ORDER BY 1"))
}

func TestWrittenTextKeepsItsCollation(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM s (name VARCHAR(8) COLLATE utf8mb4_0900_ai_ci UNIQUE);\nINSERT IGNORE INTO s VALUES ('Abc'), ('ÁBC'), ('d');\n")
	assert.Equal(t, []string{"Abc"}, c.Lines("SELECT name FROM s WHERE name IN ('x', 'abc', 'y')"))
	assert.Equal(t, []string{"d"}, c.Lines("SELECT name FROM s WHERE name NOT IN ('x', 'abc')"))
}

// A statement with many parameters has its own decoder.
func TestPreparedBatchEqualsSingleRows(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Script("CREATE STREAM batched (v BLOB);\nCREATE STREAM single (v BLOB);\n")
	arguments := slices.Repeat([]any{nil, math.MinInt64, uint64(math.MaxUint64), 0.1, 1e300, true, "", "é'", []byte{0xff},
		strings.Repeat("x", 300), time.Date(2024, 1, 2, 3, 4, 5, 6000, time.UTC)}, 4)
	for range 2 {
		c.Exec("INSERT INTO batched VALUES (?)"+strings.Repeat(", (?)", len(arguments)-1), arguments...)
		for _, argument := range arguments {
			c.Exec("INSERT INTO single VALUES (?)", argument)
		}
	}
	assert.Equal(t, c.Lines("SELECT HEX(v) FROM single"), c.Lines("SELECT HEX(v) FROM batched"))
	assert.Equal(t, "1", c.Value("SELECT 0.1e0 IN (?"+strings.Repeat(", ?", 39)+")", slices.Repeat([]any{2, 0.1}, 20)...))
}

// The scanner, the general parser and go-mysql-server's own literals must agree on every row and every error.
func TestInsertPathsAgree(t *testing.T) {
	c, random := servertest.Start(t).Connect(), rand.New(rand.NewPCG(5, 6))
	literals := strings.Fields(`0 7 -7 007 1.0 1.50 -.5 5. 1e2 -1.5E-1 255 2024 20240102 99999999999 18446744073709551615 -9223372036854775808
		123456789012345678901234567890 NULL null TRUE false DEFAULT '' 'a' '7' '1.25' 'a''b' 'a\'b' '\\' '\n\0' '\%\_\q' 'ü' 'abcdefghi' '),(' '/*' ';'
		'2024-01-02' '2024-01-02T03:04:05.678Z' '10:30' '{"a":[1]}' "b" 'a'+0 +1 1.2.3`)
	gaps := []string{"", "", " ", "\n", "/* ', */", " -- x\n"}
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for i, columnType := range []string{"INT", "TINYINT UNSIGNED NOT NULL", "BIGINT", "BIGINT UNSIGNED", "DOUBLE", "FLOAT", "DECIMAL(5,1) DEFAULT 2",
		"DECIMAL(40,2)", "VARCHAR(8)", "BINARY(3)", "DATETIME(2)", "DATE", "TIME", "YEAR", "ENUM('a','b')", "SET('a','b')", "BIT(8)", "JSON"} {
		run := func(form int, values []string, arguments ...any) string {
			rows := make([]string, len(values))
			for j, value := range values {
				if form == 2 && value != "DEFAULT" {
					value = "(" + value + ")"
				}
				rows[j] = "(" + pick(gaps) + value + pick(gaps) + ")"
			}
			statement := fmt.Sprintf("INSERT INTO s%d_%d VALUES %s", i, form, strings.Join(rows, ","+pick(gaps)))
			if form == 1 {
				statement += " AS parsed"
			}
			_, err := c.Try(context.Background(), statement, arguments...)
			code, _, _ := strings.Cut(fmt.Sprint(err), ":")
			return code
		}
		for form := range 3 {
			c.Exec(fmt.Sprintf("CREATE STREAM s%d_%d (v %s) TIME _time", i, form, columnType))
		}
		c.Exec("BEGIN")
		for _, literal := range literals {
			values := []string{literal, pick(literals)}[:1+random.IntN(2)]
			scanned := run(0, values)
			require.Equal(t, run(1, values), scanned, "%s %q", columnType, values)
			require.Equal(t, run(2, values), scanned, "%s %q", columnType, values)
		}
		for _, argument := range []any{nil, 7, -1, uint64(1 << 63), 1.5, 2.0, 1e20, true, "a", "a'\\", "2024-01-02", []byte{1}} {
			scanned := run(0, []string{"?"}, argument)
			require.Equal(t, run(1, []string{"?"}, argument), scanned, "%s %v", columnType, argument)
			require.Equal(t, run(2, []string{"?"}, argument), scanned, "%s %v", columnType, argument)
		}
		c.Exec("COMMIT")
		stored := c.Lines(fmt.Sprintf("SELECT v FROM s%d_0", i))
		require.NotEmpty(t, stored)
		require.Equal(t, c.Lines(fmt.Sprintf("SELECT v FROM s%d_1", i)), stored, columnType)
		require.Equal(t, c.Lines(fmt.Sprintf("SELECT v FROM s%d_2", i)), stored, columnType)
	}
}

func TestSetTransactionIsForTheNextTransactionAlone(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM s (v INT)")
	const insert = "INSERT INTO s VALUES (1)"
	for _, steps := range [][2]string{
		{"SET TRANSACTION READ ONLY;", ""},
		{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY;\nBEGIN;\nSELECT * FROM s;", "COMMIT;"},
		{"SET autocommit = 0;\nSET TRANSACTION READ ONLY;\nSELECT * FROM s;", "ROLLBACK;"},
	} {
		c.Script(steps[0])
		require.Contains(t, c.Error(insert).Message, "READ ONLY", steps[0])
		c.Script(steps[1])
		c.Script(insert + ";\nCOMMIT;")
	}
	require.Equal(t, "3", c.Value("SELECT COUNT(*) FROM s"))
}

func TestShowWritesFollowsEachStatement(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	for _, step := range [][2]string{
		{"CREATE STREAM s (id INT UNIQUE)", "1 | 0 | 0 | 0"},
		{"INSERT INTO s VALUES (1), (2)", "2 | 0 | 0 | 2"},
		{"INSERT IGNORE INTO s VALUES (1)", "2 | 0 | 0 | 2"},
		{"SET autocommit = 0", "2 | 0 | 0 | 2"},
		{"INSERT INTO s VALUES (3)", "2 | 1 | 0 | 3"},
		{"SAVEPOINT here", "2 | 1 | 0 | 3"},
		{"INSERT INTO s VALUES (4)", "2 | 2 | 0 | 4"},
		{"ROLLBACK TO here", "2 | 1 | 1 | 4"},
		{"CREATE TABLE t (id INT)", "4 | 0 | 1 | 4"},
		{"INSERT INTO t VALUES (1)", "4 | 1 | 1 | 5"},
		{"ROLLBACK", "4 | 0 | 2 | 5"},
		{"CREATE VIEW v AS SELECT 1", "5 | 0 | 2 | 5"},
		{"TRUNCATE s", "6 | 0 | 2 | 5"},
		{"DROP TABLE t", "7 | 0 | 2 | 5"},
		{"DROP PATTERN IF EXISTS none", "7 | 0 | 2 | 5"},
		{"CREATE USER u", "8 | 0 | 2 | 5"},
		{"ALTER USER u IDENTIFIED BY 'pw'", "9 | 0 | 2 | 5"},
		{"GRANT SELECT ON *.* TO u", "10 | 0 | 2 | 5"},
	} {
		c.Exec(step[0])
		require.Equal(t, step[1], strings.Join(c.Query("SHOW WRITES").Only("stored", "pending", "rolled_back", "rows").Rows[0], " | "), step[0])
	}
}

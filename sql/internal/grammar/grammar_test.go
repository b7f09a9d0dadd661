package grammar

import (
	"errors"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/sql/syntax"
)

// meanings gives for MySQL's expressions what the library reads as the same.
var meanings = map[string]string{
	`'a\_b\%c\\_\n'`:                     `'a\\_b\\%c\\_\n'`,
	`'a' /* c */ "b"`:                    `'ab'`,
	`N'a'`:                               `_utf8mb3'a'`,
	`0b101`:                              `b'101'`,
	`1--1`:                               `1 - -1`,
	`DATE '2024-01-01'`:                  `sequent_date_literal('2024-01-01')`,
	`time'1:2'`:                          `sequent_time_literal('1:2')`,
	`{ts '2024-01-01'} < {fn now()}`:     `sequent_timestamp_literal('2024-01-01') < (now())`,
	`a IS NOT UNKNOWN`:                   `a IS NOT NULL`,
	`a = b = c <> d`:                     `((a = b) = c) <> d`,
	`NOT a IS NULL = b`:                  `NOT (a IS NULL) = b`,
	`a = b LIKE c`:                       `a = (b LIKE c)`,
	`a NOT IN (1) < b`:                   `(a NOT IN (1)) < b`,
	`a BETWEEN b AND c IN (1) AND d`:     `a BETWEEN b AND (c IN (1)) AND d`,
	`a + 1 SOUNDS LIKE b`:                `soundex(a + 1) = soundex(b)`,
	`x OR a + 1 MEMBER OF(j->'$.b') = 1`: `x OR sequent_member_of(a + 1, j->'$.b') = 1`,
	`a > ALL (SELECT 1)`:                 `a > sequent_all((SELECT 1))`,
	`a = SOME((SELECT 1))`:               `a = sequent_any((SELECT 1))`,
	`a IN (((SELECT 1, 2)))`:             `a IN (SELECT 1, 2)`,
	`a IN ((SELECT 1), 2)`:               `a IN ((SELECT 1), 2)`,
	`1 + EXISTS (SELECT 1)`:              `1 + (EXISTS (SELECT 1))`,
	`ROW(a, b) = ROW(1, 2)`:              `(a, b) = (1, 2)`,
	`INTERVAL(a, 1, 2)`:                  "`interval`(a, 1, 2)",
	`d + INTERVAL (1) + 2 DAY`:           `d + INTERVAL (1) + 2 DAY`,
	`d + INTERVAL a > b SQL_TSI_DAY`:     `d + INTERVAL (a > b) DAY`,
	`1 | d + INTERVAL 1 DAY * 2`:         `1 | (d + INTERVAL 1 DAY) * 2`,
	`d - INTERVAL '1 2' DAY_HOUR`:        "d - INTERVAL '1 2' `DAY_HOUR`",
	`@a := @b := 1 + 2`:                  `sequent_assign('a', sequent_assign('b', 1 + 2))`,
	`SUBSTRING(f(a) FROM 1)`:             `SUBSTRING(f(a), 1)`,
	`SUBSTR(a FROM 1 FOR b = c)`:         `SUBSTR(a, 1, b = c)`,
	`TRIM(LEADING FROM a = b)`:           `TRIM(LEADING ' ' FROM (a = b))`,
	`POSITION(a IN b IS NULL)`:           `LOCATE(a, (b IS NULL))`,
	`EXTRACT(DAY FROM NOT a)`:            `EXTRACT(DAY FROM (NOT a))`,
	`WEIGHT_STRING(a AS CHAR(3))`:        `WEIGHT_STRING(a, 'char', 3)`,
	`CAST(a AS FLOAT(25))`:               `CAST(a AS DOUBLE)`,
	`CONVERT(a, FLOAT(24))`:              `CONVERT(a, FLOAT)`,
	`CAST(a AS SIGNED INT)`:              `CAST(a AS SIGNED)`,
	`CAST(a AS NCHAR(2))`:                `CAST(a AS CHAR(2) CHARACTER SET utf8mb3)`,
	`CAST(a AS CHAR ASCII BINARY)`:       `(CAST(a AS CHAR CHARACTER SET latin1) COLLATE latin1_bin)`,
	`CAST(a AS CHAR CHARSET ascii)`:      `CAST(a AS CHAR CHARACTER SET 'ascii')`,
	`CAST(a AT TIME ZONE INTERVAL '+00:00' AS DATETIME(3))`: `CAST(sequent_at_time_zone(a, '+00:00') AS DATETIME(3))`,
	`JSON_VALUE(j, '$')`:                                                 `sequent_json_value(j, '$', NULL, 'null', NULL, 'null', NULL)`,
	`JSON_VALUE(j, '$' DEFAULT -1 ON ERROR)`:                             `sequent_json_value(j, '$', NULL, 'null', NULL, 'default', -1)`,
	`JSON_VALUE(j, '$' RETURNING DEC(4,2) ERROR ON EMPTY NULL ON ERROR)`: `sequent_json_value(j, '$', CAST(NULL AS DECIMAL(4,2)), 'error', NULL, 'null', NULL)`,
	`COUNT(ALL *) + SUM(ALL a)`:                                          `COUNT(*) + SUM(a)`,
	`GROUP_CONCAT(a ORDER BY a = b = c DESC SEPARATOR 0x2C)`:             `GROUP_CONCAT(a ORDER BY (a = b) = c DESC SEPARATOR ',')`,
	`NTH_VALUE(a, 2) FROM FIRST RESPECT NULLS OVER w`:                    `NTH_VALUE(a, 2) OVER w`,
	`plan.next + std(std) + a$b`:                                         "`plan`.`next` + std(`std`) + `a$b`",
}

func TestExpressionsMeanWhatTheyDoInMySQL(t *testing.T) {
	for written, meant := range meanings {
		want, err := ast.Parse("SELECT (" + meant + ")")
		require.NoError(t, err, meant)
		got, err := Expression(written)
		if assert.NoError(t, err, written) {
			assert.Equal(t, ast.String(want), "select "+ast.String(got), written)
		}
	}
}

func TestStatementsMeanWhatTheyDoInMySQL(t *testing.T) {
	const table = "SELECT * FROM JSON_TABLE(j, '$' COLUMNS (a INT PATH '$' "
	for written, meant := range map[string]string{
		"SELECT 1 FROM t GROUP BY a, b WITH ROLLUP HAVING c":                       "SELECT 1 FROM t GROUP BY a, b, sequent_rollup() HAVING c",
		"DESCRIBE d.t 'a\\_%'":                                                     "SHOW COLUMNS FROM d.t LIKE 'a\\\\_%'",
		"DESC t id":                                                                "SHOW COLUMNS FROM t LIKE 'id'",
		"SELECT 1 FROM t GROUP BY ROLLUP (a, b)":                                   "SELECT 1 FROM t GROUP BY a, b, sequent_rollup()",
		"SELECT DISTINCTROW SQL_BIG_RESULT a FROM t FOR SHARE":                     "SELECT DISTINCT a FROM t LOCK IN SHARE MODE",
		"SELECT 1 FROM { OJ a LEFT JOIN b ON x = y = z }":                          "SELECT 1 FROM (a LEFT JOIN b ON (x = y) = z)",
		"/*!50001 SELECT 1 FROM t WHERE a = b = c */":                              "SELECT 1 FROM t WHERE (a = b) = c",
		"INSERT DELAYED t VALUE (1 = 1 = 1) ON DUPLICATE KEY UPDATE a = b = c = d": "INSERT t VALUES ((1 = 1) = 1) ON DUPLICATE KEY UPDATE a = (b = c) = d",
		"UPDATE LOW_PRIORITY t SET a = b = c, d = 0b1":                             "UPDATE t SET a = b = c, d = b'1'",
		"CREATE TABLE t (a INT CHECK (a IS NOT UNKNOWN))":                          "CREATE TABLE t (a INT CHECK (a IS NOT NULL))",
		"ALTER TABLE plan ADD vector INT AFTER shared":                             "ALTER TABLE `plan` ADD `vector` INT AFTER `shared`",
		table + "ERROR ON EMPTY NULL ON ERROR)) AS j":                              table + "ERROR ON EMPTY)) AS j",
		"SELECT 1 FROM a FULL JOIN plan ON x":                                      "SELECT 1 FROM a FULL JOIN `plan` ON x",
	} {
		want, err := ast.Parse(meant)
		require.NoError(t, err, meant)
		got, err := Statement(written, Options{})
		if assert.NoError(t, err, written) {
			assert.Equal(t, ast.String(want), ast.String(got), written)
		}
	}
}

func TestFramesTakeAnyNumberOrInterval(t *testing.T) {
	parsed, err := Expression("SUM(a) OVER (ORDER BY a RANGE BETWEEN 0.5 PRECEDING AND INTERVAL 1 + 1 DAY FOLLOWING)")
	require.NoError(t, err)
	extent := parsed.(*ast.ParenExpr).Expr.(*ast.FuncExpr).Over.Frame.Extent
	assert.Equal(t, ast.NewFloatVal([]byte("0.5")), extent.Start.Expr)
	assert.Equal(t, "interval 1 + 1 DAY", ast.String(extent.End.Expr))
}

func TestCommentsForOtherServersAreNotRun(t *testing.T) {
	parsed, _, err := Parse("SELECT '/*M! a */' /*M!100100 , 1 */ /*!80033 , 2 a */ # /*\n /*!80034 , 3 */ /*!100000 , 4 */ /*! , 5 b */", Options{})
	require.NoError(t, err)
	assert.Equal(t, "select '/*M! a */', 2 as a, 5 as b", ast.String(parsed))
	_, _, err = Parse(`/*M!999999\- enable the sandbox mode */`, Options{})
	assert.ErrorIs(t, err, ast.ErrEmpty)
}

func TestViewsKeepTheirText(t *testing.T) {
	const query = `SELECT a = b = c, 'a\_' FROM plan GROUP BY DATE '2024-01-01' WITH ROLLUP`
	parsed, text, err := Parse("CREATE VIEW shared (next) AS "+query, Options{})
	require.NoError(t, err)
	view := parsed.(*ast.DDL)
	assert.Equal(t, query, text[view.SubStatementPositionStart:view.SubStatementPositionEnd])
}

func TestStoredViewsKeepTheirComments(t *testing.T) {
	selected := func(text string) string {
		parsed, err := Statement(text, Options{Stored: true})
		require.NoError(t, err)
		return ast.String(parsed.(*ast.DDL).ViewSpec.ViewExpr)
	}
	assert.Equal(t, "select a from t", selected("CREATE VIEW v AS SELECT a --the amount\nFROM t // isn't it"))
	_, stored, err := Parse("CREATE VIEW v AS SELECT a--b AS c", Options{})
	require.NoError(t, err)
	assert.Equal(t, "select a - -b c", selected(stored))
}

func TestErrorsPointIntoTheWrittenText(t *testing.T) {
	_, _, err := Parse("SELECT plan, DATE '2024-01-01', a = b = c\nFROM t WHERE 1 MEMBER OF (j) oops", Options{})
	placed, ok := errors.AsType[*syntax.Error](err)
	require.True(t, ok, err)
	assert.Equal(t, `line 2, column 30, near "oops": syntax error`, placed.Error())
}

func TestRefusals(t *testing.T) {
	for text, number := range map[string]int{
		"LAG(a) IGNORE NULLS OVER ()":                 mysql.ERNotSupportedYet,
		"NTH_VALUE(a, 1) FROM LAST OVER ()":           mysql.ERNotSupportedYet,
		"GROUP_CONCAT(a) OVER ()":                     mysql.ERNotSupportedYet,
		"MATCH (a) AGAINST ('b')":                     mysql.ERNotSupportedYet,
		"CAST(a AS POINT)":                            mysql.ERNotSupportedYet,
		"CAST(a AS FLOAT(54))":                        tooBigPrecision,
		strings.Repeat("{a ", maxExpressionTokens+1):  stackOverrun,
		strings.Repeat("'ab' ", maxAdjacentStrings+1): stackOverrun,
	} {
		_, err := Expression(text)
		if refusal, ok := errors.AsType[*mysql.SQLError](err); assert.True(t, ok, "%.50s: %v", text, err) {
			assert.Equal(t, number, refusal.Num, "%.50s", text)
		}
	}
}

func FuzzStatement(f *testing.F) {
	for written := range meanings {
		f.Add("SELECT " + written + " FROM t")
	}
	f.Add("SELECT * FROM (SELECT 1 a) MATCH_RECOGNIZE (ALL ROWS PER MATCH PATTERN (a? {- b -})) m (x) MATCH_RECOGNIZE (PATTERN (a)) JOIN t match_recognize (y)")
	f.Fuzz(func(_ *testing.T, text string) { _, _, _ = Parse(text, Options{}) })
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"select": "SELECT who, COUNT(*) AS n, max(ts) FROM logins l JOIN users u ON u.name = l.who WHERE ts > '2024-01-01' AND NOT ok GROUP BY who ORDER BY n DESC LIMIT 10",
		"insert": "INSERT INTO t VALUES (0, '', NULL)" + strings.Repeat(", (12345, 'some text', -1.5)", 1000),
	} {
		b.Run(name+"/speller", func(b *testing.B) {
			for b.Loop() {
				_, _ = respell(attempt{text: text})
			}
		})
		b.Run(name+"/library", func(b *testing.B) {
			for b.Loop() {
				_, _ = ast.Parse(text)
			}
		})
	}
}

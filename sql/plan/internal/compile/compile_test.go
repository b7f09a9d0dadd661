package compile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/transform"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// testColumn is a column that expressions name as @name. Its first sample is its usual value.
type testColumn struct {
	name, typ string
	samples   []string
}

var testColumns = []testColumn{
	{"i", "bigint", []string{"7", "0", "-1", "3", "200", "-7", "1000000"}},
	{"j", "int", []string{"2", "0", "7", "-3", "200"}},
	{"u", "bigint unsigned", []string{"18446744073709551615", "0", "7", "3"}},
	{"f", "double", []string{"2.5", "0", "-0.25", "7", "1e10"}},
	{"d", "decimal(10,2)", []string{"10.25", "0", "-0.25", "7", "2.5"}},
	{"e", "decimal(10,2)", []string{"3", "0", "-10.25", "2.5"}},
	{"w", "decimal(30,4)", []string{"12345678901234567890.5", "7", "-0.25"}},
	{"s", "varchar(16)", []string{"Abc", "", "abc", "b", "é", "a_c", "a%"}},
	{"ci", "varchar(16) collate utf8mb4_0900_ai_ci", []string{"Abc", "", "ABC", "B", "É", "e"}},
	{"t", "datetime(6)", []string{"2024-01-31 13:45:10.5", "2024-02-29 00:00:00", "1969-12-31 23:59:59"}},
	{"t0", "datetime", []string{"2024-01-31 13:45:10", "2024-02-29 00:00:00", "2023-12-31 23:59:59"}},
	{"day", "date", []string{"2024-02-29", "2024-01-31"}},
	{"en", "enum('low','high')", []string{"high", "low"}},
	{"doc", "json", []string{`{"a": 5, "b": "x"}`, `[1]`}},
}

type eventsDatabase struct {
	sql.UnresolvedDatabase
	table eventsTable
}

func (d eventsDatabase) GetTableInsensitive(*sql.Context, string) (sql.Table, bool, error) {
	return d.table, true, nil
}

type eventsTable struct {
	sql.Table
	schema sql.Schema
}

func (eventsTable) Name() string                     { return "events" }
func (eventsTable) String() string                   { return "events" }
func (t eventsTable) Schema(*sql.Context) sql.Schema { return t.schema }

var builtIns = func() sql.MapCatalog {
	funcs := map[string]sql.Function{}
	for _, f := range function.BuiltIns {
		funcs[f.FunctionName()] = f
	}
	var schema sql.Schema
	for _, c := range testColumns {
		schema = append(schema, sqltype.SQLColumn(&catalog.Column{Name: c.name, Type: sqltype.MustParse(c.typ)}, "db", "events"))
	}
	return sql.MapCatalog{Funcs: funcs, Databases: map[string]sql.Database{"db": eventsDatabase{"db", eventsTable{schema: schema}}}}
}()

func resolved(t testing.TB, text string) sql.Expression {
	statement, err := ast.Parse("SELECT " + strings.ReplaceAll(text, "@", "events.") + " AS result FROM db.events")
	require.NoError(t, err, text)
	sqltype.KeepComparedDigits(statement)
	ctx := sqltype.NewUTCContext()
	node, _, err := planbuilder.New(ctx, builtIns, nil).BindOnly(statement, text, nil)
	require.NoError(t, err, text)
	e, _, err := transform.Expr(ctx, node.(sql.Projector).ProjectedExprs()[0].(*expression.Alias).Child,
		func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			if field, ok := e.(*expression.GetField); ok {
				return field.WithIndex(int(field.Id()) - 1), transform.NewTree, nil
			}
			return e, transform.SameTree, nil
		})
	require.NoError(t, err, text)
	return e
}

func bySlot(e sql.Expression) (Field, bool) {
	field, ok := e.(*expression.GetField)
	if !ok {
		return Field{}, false
	}
	t, err := sqltype.Of(field.Type(nil))
	return Field{Type: t, Slot: field.Index()}, err == nil
}

// sampleRow takes for each column the sample that pick chooses. Past the last one is NULL.
func sampleRow(t testing.TB, pick func(samples int) int) (*functions.Frame, sql.Row) {
	event, row := &column.Event{}, sql.Row{}
	for _, c := range testColumns {
		var v column.Value
		typ := sqltype.MustParse(c.typ)
		if i := pick(len(c.samples)); i < len(c.samples) {
			var err error
			v, err = sqltype.NewInput(&catalog.Column{Name: c.name, Type: typ}, time.UTC).Text(c.samples[i])
			require.NoError(t, err)
		}
		event.Values, row = append(event.Values, v), append(row, sqltype.CodecOf(typ).Box(v))
	}
	return &functions.Frame{Vars: []functions.Binding{{Event: event}}}, row
}

func shown(t column.Type, v column.Value) string {
	if v.IsNull() {
		return "NULL"
	}
	return string(sqltype.CodecOf(t).AppendText(nil, v))
}

// The results are MySQL's, also where go-mysql-server gives others.
func TestResults(t *testing.T) {
	cases := [][2]string{
		{"@i / @j", "3.5000"}, {"1/3*3", "1.0000"}, {"2/3", "0.6667"}, {"@d / @e", "3.416667"}, {"@d * 1.05", "10.7625"},
		{"@i / 0", "NULL"}, {"@i % 0", "NULL"}, {"@f / 0", "NULL"}, {"@d DIV 0", "NULL"}, {"-@i DIV @j", "-3"}, {"@f DIV 1", "2"},
		{"-@i % @j", "-1"}, {"@d % @e", "1.25"}, {"200 - 201", "-1"}, {"@j - 200", "-198"}, {"@u - 1", "18446744073709551614"},
		{"@u + 1", "error: BIGINT UNSIGNED value is out of range"}, {"@i - @u", "error: BIGINT UNSIGNED value is out of range"},
		{"@i * 9223372036854775807", "error: BIGINT value is out of range"}, {"@f * 1e308", "error: DOUBLE value is out of range"},
		{"IF(@i > 0, 1, 9223372036854775807 + 1)", "1"}, {"-9223372036854775808 < @i", "1"}, {"@u > -1", "1"},
		{"@u = 18446744073709551614", "0"}, {"@w + @d", "12345678901234567900.7500"}, {"@w * 2 / 2 = @w", "1"},
		{"@d > 10.245", "1"}, {"@d = 10.251", "0"}, {"@i >= 7.5", "0"}, {"@i < 7.5", "1"}, {"@i = '7'", "1"}, {"@f + '1x'", "3.5"},
		{"ROUND(@d, 1)", "10.3"}, {"ROUND(@f)", "2"}, {"ROUND(-@d, -1)", "-10"}, {"FLOOR(-0.001)", "-1"}, {"CEIL(@d)", "11"},
		{"TRUNCATE(@d, 1)", "10.2"}, {"ROUND(155, -1)", "160"}, {"ABS(@e - @d)", "7.25"}, {"ABS(@j - @i)", "5"},
		{"IF(@i > 9, @d, 0)", "0.00"}, {"COALESCE(NULL, @i, 1.5)", "7.0"}, {"NULLIF(@i, 7)", "NULL"}, {"IF(@i, @s, 1)", "Abc"},
		{"CASE @i + 1 WHEN 7 THEN 'a' WHEN 8 THEN 'b' END", "b"}, {"GREATEST(@i, @d, 3)", "10.25"}, {"LEAST(@i, NULL)", "NULL"},
		{"@s = 'abc'", "0"}, {"@ci = 'ÁBC'", "1"}, {"@ci IN ('x', 'abc')", "1"}, {"@s COLLATE utf8mb4_0900_ai_ci = 'abc'", "1"},
		{"@ci LIKE 'a%'", "1"}, {"@s LIKE 'a%'", "0"}, {"'a_' LIKE 'a|_' ESCAPE '|'", "1"}, {"LEFT(@ci, 1) = 'a'", "1"},
		{"@en = 'high'", "1"}, {"@en = 2", "1"}, {"@en = 'other'", "0"}, {"@en < 'low'", "1"}, {"CONCAT(@en, @i / 2, @day)", "high3.50002024-02-29"},
		{"REPLACE(@en, 'h', '')", "ig"}, {"POW(@en, 2)", "4"}, {"LOWER(CHAR(65 USING utf8mb4))", "a"},
		{"(@d, 1) = (10.251, 1)", "0"},
		{"@i IN (1, NULL)", "NULL"}, {"@i NOT IN (1, 2.5)", "1"}, {"(@i, @j) IN ((7, 2))", "1"}, {"@i <=> NULL", "0"},
		{"@t + INTERVAL 1.25 SECOND", "2024-01-31 13:45:11.750000"}, {"@t0 + INTERVAL 1 MONTH", "2024-02-29 13:45:10"},
		{"@day - INTERVAL @j DAY", "2024-02-27"}, {"DATE_ADD(@day, INTERVAL 1 HOUR)", "2024-02-29 01:00:00"},
		{"@t + INTERVAL NULL HOUR", "NULL"}, {"@t + INTERVAL 9000 YEAR", "NULL"},
		{"@t > '2024-01-31T14:45:10+01:00'", "1"}, {"@t > 'soon'", "error: incorrect DATETIME value 'soon'"},
		{"TIMESTAMPDIFF(MICROSECOND, @t0, @t)", "500000"}, {"TIMESTAMPDIFF(MONTH, @t0, '2024-04-01')", "2"},
		{"UNIX_TIMESTAMP(@t)", "1706708710.500000"}, {"DATE(@t)", "2024-01-31"}, {"DATE_FORMAT(@t, '%H:%i')", "13:45"},
		{"TIME(@t0) > '13:00:00'", "1"}, {"FROM_UNIXTIME(@i) = '1970-01-01 00:00:07'", "1"},
		{"JSON_EXTRACT(@doc, '$.a') > 4", "1"}, {"JSON_UNQUOTE(JSON_EXTRACT(@doc, '$.b'))", "x"}, {"JSON_OBJECT('k', @i)", `{"k": 7}`},
		{"@s REGEXP '^A.c$'", "1"}, {"CAST(@d AS SIGNED)", "10"}, {"@i & 3", "3"}, {"SQRT(-@f)", "NULL"}, {"POW(@j, 3)", "8"},
		{"CHAR_LENGTH('é')", "1"}, {"LENGTH('é')", "2"}, {"MOD(@i, 4)", "3"}, {"@s REGEXP CONCAT('(', @s)", "error: "},
	}
	for _, c := range cases {
		frame, _ := sampleRow(t, func(int) int { return 0 })
		eval, typ, err := Expr(resolved(t, c[0]), bySlot)
		var v column.Value
		if err == nil {
			v = eval(frame)
			err = frame.Err
		}
		if cause, fails := strings.CutPrefix(c[1], "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want the error %q", c[0], err, cause)
			}
		} else if err != nil || shown(typ, v) != c[1] {
			t.Errorf("%s: got %s (%v), want %s", c[0], shown(typ, v), err, c[1])
		}
	}
}

// grammar makes expressions on which go-mysql-server agrees with MySQL. A capital letter stands for a rule.
var grammar = map[byte][]string{
	'I': {"@i", "@j", "0", "7", "-3", "200", "(I + I)", "(I - @j)", "(@j * I)", "abs(@i)", "if(B, @i, @j)", "coalesce(@j, I)",
		"(@i div @j)", "hour(@t)", "weekday(@t0)", "timestampdiff(second, T, T)", "char_length(S)", "(case when B then @i end)"},
	'D': {"@d", "@e", "2.5", "-0.25", "7.00", "(D + D)", "(@d - @j)", "(@d * @e)", "@w", "abs(@e)"},
	'F': {"@f", "2.5e0", "(@f + I)", "(F * @f)", "(@i / @f)", "-@f"},
	'N': {"I", "I", "D", "F"},
	'S': {"@s", "'abc'", "''", "'b'", "lower(S)", "concat(S, @s)", "left(S, 1)"},
	'T': {"@t", "@t0", "@day", "date_add(T, interval coalesce(@j, 1) hour)", "date_sub(@t, interval 30 day)", "(@t0 - interval coalesce(@j, 1) month)"},
	'C': {"=", "<>", "<", "<=", ">", ">="},
	'B': {"@i C 7", "@j C @i", "@d C 2.5", "@d C @e", "@f C 2.5", "@u C 7", "@s C 'abc'", "7 C @j", "@i C 2.5", "N C N", "S C S", "T C T",
		"@ci C 'abc'", "@t C '2024-02-29'", "(B and B)", "(B or B)", "(B and B)", "(B or B)", "(not (B))", "((B) xor (B))", "N is null",
		"(B) is not true", "(B) is false", "I between I and I", "@i not between 0 and 7", "@i in (0, 7, 200)", "@j not in (2, @i)",
		"@i in (1, 2, 3, 4, 5, 6, 7, 8, 9, null)", "@s not in ('abc', 'b')", "S like 'a%'", "S like '%_c'", "@s like S", "@ci like '%b%'",
		"I <=> I", "@en = 'low'", "(@j)", "@i C null"},
}

func generate(random *rand.Rand, rule byte, depth int) string {
	choices := grammar[rule]
	if depth <= 0 {
		choices = choices[:min(len(choices), 4)]
	}
	var text strings.Builder
	for _, c := range []byte(choices[random.IntN(len(choices))]) {
		if grammar[c] != nil {
			text.WriteString(generate(random, c, depth-1))
		} else {
			text.WriteByte(c)
		}
	}
	return text.String()
}

func passes(filter column.Filter, values []column.Value) bool {
	return filter == nil || slices.ContainsFunc(filter, func(term column.Term) bool {
		return !slices.ContainsFunc(term, func(test column.Test) bool { return !test.Holds(values[test.Column]) })
	})
}

func TestAgreesWithEval(t *testing.T) {
	random, ctx := rand.New(rand.NewPCG(1, 2)), sqltype.NewUTCContext()
	var frames []*functions.Frame
	var rows []sql.Row
	for range 40 {
		frame, row := sampleRow(t, func(samples int) int { return random.IntN(samples + 1) })
		frames, rows = append(frames, frame), append(rows, row)
	}
	filtered := 0
	for range 1500 {
		text := generate(random, "BBBBIDFST"[random.IntN(9)], 3)
		e := resolved(t, text)
		eval, typ, err := Expr(e, bySlot)
		require.NoError(t, err, text)
		holds, err := Predicate(e, bySlot)
		require.NoError(t, err, text)
		filter := Filter([]sql.Expression{e}, bySlot)
		for i, frame := range frames {
			boxed, err := e.Eval(ctx, rows[i])
			require.NoError(t, err, text)
			want, err := sqltype.CodecOf(typ).Unbox(boxed)
			require.NoError(t, err, text)
			got, canonical := eval(frame), sqltype.Canonical(typ)
			if frame.Err != nil || canonical(got) != canonical(want) {
				t.Fatalf("%s on %v: got %s (%v), want %s", text, rows[i], shown(typ, got), frame.Err, shown(typ, want))
			}
			if typ == booleanType && holds(frame) != (want.Bits != 0) {
				t.Fatalf("%s on %v: the predicate differs from the value", text, rows[i])
			}
			if !passes(filter, frame.Vars[0].Event.Values) {
				filtered++
				require.False(t, holds(frame), "%s on %v: the filter drops a match", text, rows[i])
			}
		}
	}
	require.Greater(t, filtered, 1000)
}

func TestFilter(t *testing.T) {
	for text, want := range map[string]string{
		"@s = 'a' AND @i > 2.5":    "[[{7 0 [{0 a 6 0}]} {0 4 [{2  1 0}]}]]",
		"NOT (@d < 1 AND @j = 2)":  "[[{4 5 [{100  4 2}]}] [{1 1 [{2  1 0}]}]]",
		"@i IN (1, 2) AND @i > @j": "[[{0 0 [{1  1 0} {2  1 0}]}]]",
		"@i = 1 OR @i > @j":        "[]",
		"@ci = 'a'":                "[]",
	} {
		require.Equal(t, want, fmt.Sprint(Filter([]sql.Expression{resolved(t, text)}, bySlot)), text)
	}
}

func BenchmarkPredicate(b *testing.B) {
	for _, text := range []string{"@s = 'Abc' AND @i > 3", "@d > @e * 1.05", "@d / @e > 2", "@f > @f * 0.5", "@t > @t0 + INTERVAL 1 HOUR"} {
		holds, err := Predicate(resolved(b, text), bySlot)
		require.NoError(b, err)
		frame, _ := sampleRow(b, func(int) int { return 0 })
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				holds(frame)
			}
		})
	}
}

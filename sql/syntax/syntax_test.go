package syntax

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"
)

// TestScripts runs testdata. Each line of a command's input is a statement, in which \n is a line break.
func TestScripts(t *testing.T) {
	commands := map[string]func(*testing.T, string) string{
		"parse": func(t *testing.T, text string) string {
			stmt, rest, err := Parse(text)
			if err != nil {
				return "error: " + err.Error()
			}
			require.True(t, Recognize(text), text)
			requireRoundTrip(t, stmt)
			return stmt.String() + when(rest != "", " | rest: "+rest)
		},
		"tree": func(t *testing.T, text string) string {
			q, err := ParseQuery("EVENT s WHEN " + text)
			require.NoError(t, err)
			return bracketed(q.When)
		},
		"recognize": func(_ *testing.T, text string) string { return fmt.Sprint(Recognize(text), ": ", text) },
		"rewrite": func(_ *testing.T, text string) string {
			rewritten, err := Rewrite(text)
			if err != nil {
				return "error: " + err.Error()
			}
			return when(rewritten == text, "same: ") + rewritten
		},
	}
	datadriven.Walk(t, "testdata/scripts", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				result := commands[d.Cmd](t, strings.ReplaceAll(line, `\n`, "\n"))
				out.WriteString(strings.ReplaceAll(result, "\n", `\n`) + "\n")
			}
			return out.String()
		})
	})
}

func bracketed(e Expr) string {
	return Format(e, func(e Expr) (string, bool) {
		if t, ok := e.(*Temporal); ok && t.Phrase {
			call := *t
			call.Phrase = false
			return bracketed(&call), true
		}
		logical, ok := e.(*Logical)
		if !ok {
			return "", false
		}
		var operands []string
		for _, operand := range logical.Operands {
			operands = append(operands, bracketed(operand))
		}
		return "{" + strings.Join(operands, " «"+string(logical.Op)+"» ") + "}", true
	})
}

func requireRoundTrip(t *testing.T, stmt Statement) {
	t.Helper()
	again, rest, err := Parse(stmt.String())
	require.NoError(t, err, stmt.String())
	require.Empty(t, rest)
	require.Equal(t, stmt.String(), again.String())
}

func TestBind(t *testing.T) {
	const text = "EVENT s WHERE a=? AND b = '?' /* ? */ AND `?` -?>1 AND c IN (?,?) WITHIN?SECONDS -- ?"
	require.Equal(t, 5, CountParameters(text))
	bound, err := Bind(text, []string{QuoteString(`it's \ ?`), "-1", "1", "NULL", "'1.5'"})
	require.NoError(t, err)
	require.Equal(t, "EVENT s WHERE a='it''s \\\\ ?' AND b = '?' /* ? */ AND `?` - -1 >1 AND c IN (1,NULL) WITHIN '1.5' SECONDS -- ?", bound)
	q, err := ParseQuery(bound)
	require.NoError(t, err)
	require.Equal(t, "1500 MILLISECONDS", q.Within.String())

	_, err = Bind(text, nil)
	require.EqualError(t, err, "the statement has 5 parameters, but 0 values were given")
}

func TestAQuantifierIsNoParameter(t *testing.T) {
	const text = "SELECT ? FROM s MATCH_RECOGNIZE (MEASURES ? AS x PATTERN (a? (b+? | c??)?) DEFINE a AS v > ?) WHERE pattern IN (?)"
	require.Equal(t, 4, CountParameters(text))
}

func TestBindSamples(t *testing.T) {
	for _, text := range []string{
		"BACKTEST EVENT SEQ(s{?,?} a[]) WHERE a.v > ? WITHIN ? HOURS FROM ? TO ?",
		"SUBSCRIBE p WHERE v = ? AFTER ? LIMIT ? TIMEOUT ? SECONDS",
		"EVALUATE EVENT s WHEN AT_LEAST_TIMES(v > ?, ?, INTERVAL ? DAY) AND v AT LEAST ? TIMES DURING ? DAYS EXPIRE AFTER ? WEEKS AT ?",
		"EXPLAIN MISS p FOR ?",
		"ADVANCE STREAM s TO ?",
		"CREATE SINK k FROM p INTO KAFKA (brokers = ?)",
	} {
		_, _, err := Parse(BindSamples(text))
		require.NoError(t, err, text)
	}
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][2]string{
		"a ';' /* ; */ b; c; d": {"a ';' /* ; */ b", "c; d"},
		"a;; -- done":           {"a", ""},
		"a; /* x */ b":          {"a", "/* x */ b"},
	} {
		first, rest := Split(text)
		require.Equal(t, want, [2]string{first, rest})
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]error{
		"EVENT s WHERE " + strings.Repeat("(", 1e6):                                     ErrTooDeep,
		"EVENT s WHERE " + strings.Repeat("CASE WHEN ", 1e3):                            ErrTooDeep,
		"EVENT s WHERE " + strings.Repeat("[a = ", 1e3):                                 ErrTooDeep,
		"EVENT s WHERE " + strings.Repeat("NOT ", 1e4) + "a":                            ErrTooLong,
		"EVENT s WHERE a" + strings.Repeat(" OR a", 1e4):                                ErrTooLong,
		"SUBSCRIBE p WHERE " + strings.Repeat("(", 1e3):                                 ErrTooDeep,
		"EVENT SEQ(" + strings.Repeat("s a, ", MaxComponents) + "s a)":                  ErrTooManyComponents,
		"EVENT s WHERE a IN (1" + strings.Repeat(",1", MaxTokens) + ")":                 ErrTooManyTokens,
		"BACKTEST SELECT * FROM s MATCH_RECOGNIZE (PATTERN " + strings.Repeat("(", 1e6): ErrTooDeep,
		"DROP STREAM " + strings.Repeat("é", MaxNameLength+1):                           ErrNameTooLong,
		"EVENT s WHERE v > " + strings.Repeat("9", MaxDigits+1):                         ErrTooManyDigits,
	} {
		_, _, err := Parse(text)
		require.ErrorIs(t, err, want, text[:40])
	}
}

func TestRewriteLeavesPlainTextAlone(t *testing.T) {
	text := "INSERT INTO t VALUES " + strings.Repeat("(1, 'event x'), ", 1000) + "(2, '')"
	require.LessOrEqual(t, testing.AllocsPerRun(1, func() { _, _ = Rewrite(text) }), 2.0)
}

func FuzzParse(f *testing.F) {
	scripts, err := filepath.Glob("testdata/scripts/*")
	require.NoError(f, err)
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		require.NoError(f, err)
		for line := range strings.SplitSeq(string(script), "\n") {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		Recognize(text)
		require.Zero(t, CountParameters(BindSamples(text)))
		if _, err := Rewrite(text); err != nil {
			require.IsType(t, &Error{}, err)
		}
		stmt, _, err := Parse(text)
		if err != nil {
			require.IsType(t, &Error{}, err)
			return
		}
		requireRoundTrip(t, stmt)
	})
}

func TestLocate(t *testing.T) {
	_, err := ParseQuery("EVENT s WITHIN 1 YEAR")
	require.EqualError(t, Locate(err, "SELECT *\nFROM backtest('EVENT s WITHIN 1 YEAR') m"),
		`line 2, column 33, near "YEAR": a YEAR has no fixed length; use DAYS or WEEKS`)
}

package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/syntax"
)

const testDatabase = "db"

// fixture is a catalog that statements change.
type fixture struct{ *catalog.Edit }

func newFixture(t testing.TB, definitions ...string) fixture {
	empty, err := catalog.Decode(nil)
	require.NoError(t, err)
	f := fixture{empty.Edit(0)}
	require.NoError(t, f.Create(&catalog.Database{Object: catalog.Object{Name: testDatabase}}))
	require.NoError(t, f.Create(&catalog.Table{Object: catalog.Object{Database: testDatabase, Name: "products"}}))
	for _, text := range definitions {
		_, err := f.define(t, text)
		require.NoError(t, err)
	}
	return f
}

// define runs a definition, and returns it as SHOW CREATE does.
func (f fixture) define(t testing.TB, text string) (string, error) {
	stmt, _, err := syntax.Parse(text)
	require.NoError(t, err)
	var stream *catalog.Stream
	switch s := stmt.(type) {
	case *syntax.CreatePattern:
		pattern, _, err := DefinePattern(f.Catalog, testDatabase, s)
		if err != nil {
			return "", err
		}
		return ShowCreatePattern(pattern), f.Create(pattern)
	case *syntax.CreateStream:
		if stream, err = DefineStream(f.Catalog, testDatabase, s); err == nil {
			err = f.Create(stream)
		}
	case *syntax.AlterStream:
		if stream, err = AlterStream(f.Catalog, catalog.Find[*catalog.Stream](f.Catalog, testDatabase, s.Name.Name), s); err == nil {
			err = f.Replace(stream)
		}
	}
	if err != nil {
		return "", err
	}
	shown := ShowCreateStream(stream)
	stmt, _, err = syntax.Parse(shown)
	require.NoError(t, err)
	again, err := DefineStream(f.Catalog, testDatabase, stmt.(*syntax.CreateStream))
	require.NoError(t, err)
	require.True(t, SameStream(stream, again), shown)
	return strings.Join(strings.Fields(shown), " "), nil
}

func (f fixture) plan(text string) (*Plan, error) {
	target, err := syntax.ParseTarget(text)
	if err != nil {
		return nil, err
	}
	return CompileTarget(f.Catalog, testDatabase, target)
}

// TestScripts runs testdata/scripts, where each line of input is a statement. The commands are
// define; columns; and explain, which may keep only some steps.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata/scripts", func(t *testing.T, path string) {
		f := newFixture(t)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				text, err := f.run(t, d, line)
				if err != nil {
					require.IsType(t, &syntax.Error{}, err)
					text = "error: " + err.Error()
				}
				out.WriteString(text + "\n")
			}
			return out.String()
		})
	})
}

func (f fixture) run(t *testing.T, d *datadriven.TestData, text string) (string, error) {
	if d.Cmd == "define" {
		return f.define(t, text)
	}
	plan, err := f.plan(text)
	if err != nil {
		return "", err
	}
	var lines []string
	if d.Cmd == "columns" {
		for _, c := range plan.Columns {
			lines = append(lines, c.Name+" "+c.Type.SQL)
		}
		return strings.Join(lines, " | "), nil
	}
	for _, step := range plan.Steps {
		if len(d.CmdArgs) == 0 || d.HasArg(step.Step) {
			lines = append(lines, step.Step+": "+step.Detail)
		}
	}
	return "- " + strings.Join(append([]string{text}, lines...), "\n  "), nil
}

func TestOnlyReadsWhatIsWanted(t *testing.T) {
	plan, err := newFixture(t, "CREATE STREAM s (k, v, w, note TEXT)").plan("EVENT SEQ(s a, s b) WHERE [k]")
	require.NoError(t, err)
	require.Equal(t, []int{0, 1, 2, 3}, plan.Inputs[0].Columns)
	narrow, err := plan.Only([]bool{false, false, false, false, false, true, false})
	require.NoError(t, err)
	require.Equal(t, plan.Columns, narrow.Columns)
	require.Equal(t, []int{0, 2}, narrow.Inputs[0].Columns)
}

func TestPatternKeepsItsMeaningWhenAColumnIsAdded(t *testing.T) {
	f := newFixture(t, "CREATE STREAM a (x)", "CREATE STREAM b (y)",
		"CREATE PATTERN p AS EVENT SEQ(a u, b v) WHERE x < y", "ALTER STREAM b ADD x")
	pattern := *catalog.Find[*catalog.Pattern](f.Catalog, testDatabase, "p")
	pattern.Widths = map[catalog.ID]int{catalog.Find[*catalog.Stream](f.Catalog, testDatabase, "b").ID: 1}
	query, err := Compiler{}.CompilePattern(f.Catalog, &pattern)
	require.NoError(t, err)
	require.Equal(t, []string{"u_x", "v_y"}, columnNames(query.Columns))
}

func TestLimits(t *testing.T) {
	f := newFixture(t, "CREATE STREAM p0 (v)")
	// Each pattern reads the two before it, so planning any of them twice would take exponential time.
	for i := 1; i <= MaxPatternDepth+1; i++ {
		_, err := f.define(t, fmt.Sprintf("CREATE PATTERN p%d AS EVENT SEQ(p%d a, p%d b) RETURN a.v", i, i-1, max(i-2, 0)))
		if i <= MaxPatternDepth {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, ErrPatternsTooDeep)
		}
	}
	_, err := f.plan("EVENT p0 WHEN v" + strings.Repeat(" AND THEN v", MaxConditionParts))
	require.ErrorIs(t, err, ErrTooManyParts)
	_, err = f.plan("EVENT p0 RETURN v" + strings.Repeat(", v", MaxColumns))
	require.ErrorIs(t, err, ErrTooManyColumns)

	const deep = syntax.MaxNesting - 2
	for _, where := range []string{
		strings.Repeat("COUNT_DURING(", deep) + "v" + strings.Repeat(", 1 DAY)", deep),
		strings.Repeat("(", deep) + "v" + strings.Repeat(")", deep),
		"v" + strings.Repeat(" + v", syntax.MaxOperators),
		"v = 0" + strings.Repeat(" OR v = 1", syntax.MaxOperators/2-1),
		"v IN (0" + strings.Repeat(", -1", 20000) + ")",
	} {
		_, err = f.plan("EVENT p0 WHERE " + where)
		require.NoError(t, err, where[:20])
	}
}

func FuzzCompile(f *testing.F) {
	fixture := newFixture(f, "CREATE STREAM a (ts DATETIME, k TEXT, v INT, j JSON) TIME ts KEY k", "CREATE STREAM b (k INT, d DECIMAL(8,2))")
	f.Add("EVENT SEQ(a x, ANY(a, b)+ r[], !(b n) FOR 1 DAY) WHERE [k] AND r[i].v > AVG(r[..i-1].d) STRATEGY skip_till_next_match")
	f.Add("EVENT a WHERE j->>'$.a' LIKE 'x%' WHEN v > 1 DURING 1 HOUR AND THEN SUM_DURING(v, 1 DAY) IN (1, 2) RETURN ts + INTERVAL 1 DAY")
	f.Add("SELECT m.*, n + 1 FROM (SELECT *, v * 2 w FROM a WHERE v > 0) i MATCH_RECOGNIZE (PARTITION BY i.k ORDER BY ts MEASURES FINAL COUNT(u.*) n, " +
		"PREV(FIRST(x.j, 1), 2) p ALL ROWS PER MATCH AFTER MATCH SKIP TO y PATTERN (^ (x | {- y -}){2,}? PERMUTE(x, y*)) WITHIN 1 DAY " +
		"SUBSET u = (x, y) DEFINE x AS AVG(x.w) > LAST(y.v) OR CLASSIFIER(u) = 'y') m WHERE n > 1")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := fixture.plan(text); err != nil {
			require.IsType(t, &syntax.Error{}, err)
		}
	})
}

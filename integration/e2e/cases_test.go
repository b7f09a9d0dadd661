package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

// TestCases runs the scripts that testdata/README.md describes.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.test")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".test"), func(t *testing.T) {
			t.Parallel()
			script := caseScript{client: servertest.Start(t).Connect()}
			datadriven.RunTest(t, file, script.run)
		})
	}
}

type caseScript struct {
	client    *servertest.Client
	databases int
}

func (s *caseScript) run(t *testing.T, d *datadriven.TestData) string {
	switch d.Cmd {
	case "reset":
		s.databases++
		s.client.Script(fmt.Sprintf("CREATE DATABASE case%d;\nUSE case%[1]d;", s.databases))
	case "exec":
		s.client.Script(d.Input)
	case "query":
		return s.query(t, d)
	case "error":
		s.refused(t, d)
	default:
		d.Fatalf(t, "unknown command %s", d.Cmd)
	}
	return ""
}

func (s *caseScript) query(t *testing.T, d *datadriven.TestData) string {
	result, err := s.client.Try(t.Context(), d.Input)
	require.NoError(t, err, d.Pos)
	lines := caseLines(d, result)
	prepared, err := s.client.PrepareContext(t.Context(), d.Input)
	require.NoError(t, err, d.Pos)
	defer prepared.Close()
	result, err = servertest.Read(prepared.QueryContext(t.Context()))
	require.NoError(t, err, d.Pos)
	assert.Equal(t, lines, caseLines(d, result), "%s: as a prepared statement", d.Pos)
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

func caseLines(d *datadriven.TestData, result servertest.Result) []string {
	if columns, given := d.Arg("columns"); given {
		result = result.Only(columns.Vals...)
	}
	if d.HasArg("header") {
		return append([]string{strings.Join(result.Columns, " | ")}, result.Lines()...)
	}
	return result.Lines()
}

func (s *caseScript) refused(t *testing.T, d *datadriven.TestData) {
	refusal := s.client.Error(d.Input)
	words, _ := d.Arg("mentions")
	for _, word := range words.Vals {
		assert.Contains(t, strings.ToLower(refusal.Message), strings.ToLower(word), d.Pos)
	}
	var code int
	if d.MaybeScanArgs(t, "code", &code) {
		assert.EqualValues(t, code, refusal.Number, "%s: %s", d.Pos, refusal.Message)
	}
}

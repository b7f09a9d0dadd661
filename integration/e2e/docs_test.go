package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/sql/syntax"
)

const repository = "../.."

var (
	sqlBlock  = regexp.MustCompile("(?s)```sql\n(.*?)```(?:\n\n```text\n(\\+--.*?)```)?")
	anyBlock  = regexp.MustCompile("(?s)```.*?```")
	localLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

func readText(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// runAll returns the result of each statement of a text.
func runAll(c *servertest.Client, text string) (results []servertest.Result) {
	for text != "" {
		var statement string
		statement, text = syntax.Split(text)
		results = append(results, c.Query(statement))
	}
	return results
}

// tableLines reads a table as the mysql client draws it, into Result's form with the header first.
func tableLines(table string) (lines []string) {
	// A decimal loses its trailing zeros, and a time a fraction of only zeros.
	zeros := regexp.MustCompile(`^([\d :-]+)\.0+$|^(-?\d+\.\d*[1-9])0+$`)
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "|") {
			cells := strings.Split(strings.Trim(line, "|\n"), "|")
			for i, cell := range cells {
				cells[i] = zeros.ReplaceAllString(strings.TrimSpace(cell), "$1$2")
			}
			lines = append(lines, strings.Join(cells, " | "))
		}
	}
	return lines
}

func TestDocs(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	require.NoError(t, err)
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text := readText(t, page)
			blocks := sqlBlock.FindAllStringSubmatch(text, -1)
			// The Kafka tests run that page, with a broker of their own.
			if len(blocks) > 0 && filepath.Base(page) != "kafka.md" {
				runBlocks(t, blocks)
			}
			for _, link := range localLink.FindAllStringSubmatch(anyBlock.ReplaceAllString(text, ""), -1) {
				_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
				require.NoError(t, err)
			}
		})
	}
}

func runBlocks(t *testing.T, blocks [][]string) {
	c := servertest.Start(t).Connect()
	for _, block := range blocks {
		results := runAll(c, block[1])
		if last := results[len(results)-1]; block[2] != "" {
			require.Equal(t, tableLines(block[2]), append([]string{strings.Join(last.Columns, " | ")}, last.Lines()...), block[1])
		}
	}
}

func TestExamples(t *testing.T) {
	c := servertest.Start(t).Connect()
	for name, want := range map[string][]string{
		"retail":     {"2025-03-01 09:25:00 | razor | 2", "2025-03-01 10:02:00 | candle | 3 | 7"},
		"healthcare": {"2025-03-01 06:00:00 | 2025-03-01 22:00:00 | 1 | 5 | 4500"},
		"logins": {
			"2025-03-01 08:01:06 | admin | 203.0.113.7 | 4", "2025-03-01 08:01:02 | 203.0.113.7",
			"2025-03-01 08:01:06 | admin | 203.0.113.7",
		},
		"onboarding": {"2025-03-01 10:06:00 | c1 | 6 | 0 | card", "2025-03-01 11:30:00 | c2 | 89 | 2 | bank", "c1 | 1 | 4", "c2 | 1 | 4", "c2 | 2 | 1"},
		"market":     {"2025-03-03 09:12:00 | 2025-03-03 09:45:00 | AAA | 9.7", "AAA | 100", "BBB | 50"},
		"sensors":    {"2025-03-01 02:17:00 | north | 2025-03-01 02:05:00", "2025-03-01 02:20:00 | south | -12.1"},
	} {
		var got []string
		for _, result := range runAll(c, readText(t, filepath.Join(repository, "examples", name+".sql"))) {
			got = append(got, result.Lines()...)
		}
		require.Equal(t, want, got, name)
	}
}

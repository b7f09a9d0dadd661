package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

var packRounds = flag.Uint64("pack-rounds", 3, "how many random packs of rules are compared with plain SELECTs")

var packWords = []string{"cmd", "CMD", "cmd.exe", "md.e", "shell", "Shell", "hell", "straße", "STRASSE", "ÄÖü", "äöü", "a_b", "a%b", "ab", " ", "İst", "K8s"}

func packText(r *rand.Rand, between ...string) (text string) {
	for range 1 + r.IntN(3) {
		text += pick(r, between...) + pick(r, packWords...)
	}
	return text + pick(r, between...)
}

func packRule(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(4) > 0 {
		return fmt.Sprintf(pick(r, "(%s AND %s)", "(%s OR %s)", "(%s OR %s)", "(%s AND NOT %s)"), packRule(r, depth-1), packRule(r, depth-1))
	}
	text := pick(r, "line", "line", "folded", "LOWER(line)", "TRIM(line)", "doc->>'$.a'", "doc->>'$.b.c'", "UPPER(doc->>'$.a')", "JSON_VALUE(doc, '$.a')",
		"line COLLATE utf8mb4_0900_ai_ci", "doc->'$.a'")
	number := pick(r, "n", "doc->'$.n'", "doc->>'$.n'", "JSON_VALUE(doc, '$.n')")
	word, constant := "'"+pick(r, packWords...)+"'", pick(r, "1", "2", "1.0", "1.5", "2e0", "'1'", "TRUE")
	return pick(r,
		text+" LIKE '"+packText(r, "%", "%", "%", "_", "")+"'", text+" LIKE CONCAT('%', "+word+", '%')", text+` LIKE '%a|_b%' ESCAPE '|'`, text+` LIKE '%a\%b%'`,
		"WILDCARD("+text+", '"+packText(r, "*", "*", "*", "?", "")+"')", "WILDCARD("+text+", '*shell', 'cmd*')",
		text+" = "+word, word+" <= "+text, text+" IN ("+word+", 'ab')",
		number+pick(r, " = ", " > ", " <> ")+constant, number+" IN (2, "+constant+")", number+" IS NULL")
}

// TestPacksOfRulesEqualPlainSelects compares live rules, which share the search for their literals, with their conditions on a table.
func TestPacksOfRulesEqualPlainSelects(t *testing.T) {
	t.Parallel()
	const columns, rules = "t INT, n INT, line TEXT, folded VARCHAR(99) COLLATE utf8mb4_0900_ai_ci, doc JSON", 80
	c := servertest.Start(t).Connect()
	for seed := range *packRounds {
		r := rand.New(rand.NewPCG(seed, 5))
		c.Script(fmt.Sprintf("CREATE DATABASE pack%d;\nUSE pack%[1]d;\nCREATE STREAM e (%s) TIME t SECONDS;\nCREATE TABLE plain (%[2]s, PRIMARY KEY (t));", seed, columns))
		conditions := make([]string, rules)
		for i := range conditions {
			conditions[i] = packRule(r, 2)
			c.Exec(fmt.Sprintf("CREATE PATTERN p%d AS EVENT e WHERE %s RETURN t", i, conditions[i]))
		}
		text := func() string { return pick(r, pick(r, packWords...), packText(r, "", " ", "x")) }
		insertRows(c, "plain", 300, func(i int) string {
			line := pick(r, "NULL", "'"+text()+"'", "'"+text()+"'", fmt.Sprintf("CONCAT(REPEAT('x', %d), '%s')", 4085+r.IntN(12), text()))
			doc := fmt.Sprintf(`'{"a": %s, "b": {"c": "%s"}, "n": %s}'`, pick(r, "null", "1", `"`+text()+`"`, `"`+text()+`"`), text(), pick(r, "1", "1.0", "1.5", "2", `"1"`, "true", "null"))
			return fmt.Sprintf("%d, %d, %s, '%s', %s", i, r.IntN(3), line, text(), pick(r, doc, doc, doc, "'[]'", "NULL"))
		})
		c.Exec("INSERT INTO e SELECT * FROM plain")
		var firing int
		for i, condition := range conditions {
			want := c.Lines("SELECT t FROM plain WHERE " + condition)
			assert.Equal(t, want, c.Lines(fmt.Sprintf("SELECT t FROM p%d", i)), "seed %d, live: %s", seed, condition)
			assert.Equal(t, want, c.Lines(fmt.Sprintf("SELECT t FROM backtest('p%d')", i)), "seed %d, backtest: %s", seed, condition)
			firing += min(len(want), 1)
		}
		require.Greater(t, firing, rules/2)
		c.Exec(fmt.Sprint("DROP DATABASE pack", seed))
	}
}

package console_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A story is what a user does, on a fresh server.
type stories map[string]func(*page)

var mainStories = stories{
	"a pattern's life":          patternLife,
	"awkward text":              awkwardText,
	"outcomes of statements":    outcomes,
	"lost replies":              lostReplies,
	"typed text stays":          typedTextStays,
	"completion":                completion,
	"editing a pattern":         editing,
	"the end of a session":      endOfSession,
	"why not, with late events": whyNotWithLateEvents,
}

var otherStories = stories{
	"the example":             example,
	"a row pattern":           rowPattern,
	"CSV of all rows":         csvOfAllRows,
	"CSV in a spreadsheet":    csvInASpreadsheet,
	"another database":        anotherDatabase,
	"places of mistakes":      placesOfMistakes,
	"long actions":            longActions,
	"saving a backtest":       savingABacktest,
	"sending values":          sendingValues,
	"a login in another tab":  loginInAnotherTab,
	"a stalled network":       stalledNetwork,
	"a reader":                reader,
	"a standby":               standby,
	"finding matches":         findingMatches,
	"pages that go stale":     stalePages,
	"the list of patterns":    listOfPatterns,
	"timelines of sequences":  sequenceTimelines,
	"timelines of conditions": conditionTimelines,
	"patterns over patterns":  innerMatches,
	"windows":                 windows,
	"what is pending":         whatIsPending,
	"reference tables":        referenceTables,
	"Kafka":                   kafka,
	"webhooks":                webhooks,
}

func tell(t *testing.T, b browser, all stories) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) { all[name](openConsole(t, b)) })
	}
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	b := startChromium(t)
	tell(t, b, mainStories)
	tell(t, b, otherStories)
}

func patternLife(p *page) {
	p.root.Exec("TYPE A(id, price) TYPE B(id, price) TYPE C(id)")
	p.click("New pattern")
	p.fill(editor, "SELECT '😀';\nEVENT SEQ(A a, B b)\nWHERE '😀' > a.prise")
	p.click("Run")
	p.until(`document.querySelector(".cm-lintRange-error")?.textContent.endsWith("prise")`)
	p.see("[role=alert]", "line 3,")

	p.fill(editor, "EVENT SEQ(A a, !(C c), B b) WHERE [id] AND a.price < b.")
	p.press('p')
	p.see(".cm-tooltip-autocomplete", "price")
	p.fill(editor, "EVENT SEQ(A a, !(C c), B b) WHERE [id] AND a.price < b.price WITHIN 1 HOUR")
	p.click("Save as pattern")
	p.fill("input[name=name]", "rise")
	p.click("Save")
	p.see("h3", "No matches yet")

	p.sendLines("A(1, 100)\n\nB(1, oops)")
	p.see("dialog [role=alert]", "Line 3: ")
	require.Equal(p.t, "0", p.root.Value("SELECT COUNT(*) FROM A"))
	p.fill("textarea", "A(1, 100)\nA(2, 100)\nC(2)\nB(2, 150)\nB(1, 9007199254740993)")
	p.click("Send")
	p.see("dialog", "Sent 5 events")
	p.escape()
	p.see(".grid", "9007199254740993")
	p.root.Exec("INSERT INTO B VALUES (1, 777)")
	p.click("Open match 2")
	p.see("dialog .timeline", "no c")
	p.see("dialog table", "777")
	p.escape()

	p.click("Why not?")
	p.click("Explain event " + p.root.Value("SELECT _seq FROM A WHERE id = 2"))
	p.see(".explanation", "_seq "+p.root.Value("SELECT _seq FROM C"))
	p.click("Funnel")
	p.see(".funnel", "lost to negation")

	p.click("Pause")
	p.see("h1", "paused")
	p.click("Resume")
	p.see("h1", "running")
	p.click("Matches")
	p.click("Rebuild")
	p.see("dialog", "Rebuild rise?")
	p.click("Rebuild")
	p.until(`!document.querySelector("dialog") && document.querySelector("[aria-label='Open match 4']")`)

	p.click("Delete")
	p.click("Cancel")
	p.until(`!document.querySelector("dialog")`)
	require.Len(p.t, p.root.Lines("SHOW PATTERNS"), 1)
	p.click("Delete")
	p.see("dialog", "Delete rise?")
	p.click("Delete")
	p.see("h3", "No patterns yet")
	require.Empty(p.t, p.root.Lines("SHOW PATTERNS"))
}

func rowPattern(p *page) {
	p.root.Script("CREATE STREAM e (v INT);\nINSERT INTO e VALUES (5), (3), (4), (1);")
	p.click("New pattern")
	p.fill(editor, "SELECT * FROM e MATCH_RECOGNIZE (PATTERN (down up) DEFINE down AS v < PREV(v), up AS v > PREV(v))")
	p.click("Save as pattern")
	p.fill("input[name=name]", "dips")
	p.click("Save")
	p.click("Open match 1")
	p.until(`document.querySelectorAll("dialog .timeline .dot").length == 2`)
	p.see("dialog .timeline", "down")
	p.escape()

	p.click("Edit")
	p.click("Run")
	p.see(".summary", "1 match")
	p.click("Funnel")
	p.see(".funnel", "lost to define")
	p.click("Why not?")
	p.click("Explain event 1")
	p.see(".explanation", "cannot be down")
}

func example(p *page) {
	p.click("Try an example")
	p.until(`document.querySelectorAll(".sparkline").length == 2`)
	p.click("sudden_failures")
	p.click("Open match 1")
	p.see("dialog .timeline", "ok DURING LAST 5 MINUTES")
	p.until(`document.querySelector("dialog .band.whole.true")`)
	p.escape()

	p.root.Exec("CREATE PATTERN every AS EVENT logins")
	p.root.Exec("CREATE PATTERN again AS EVENT SEQ(sudden_failures s, guessed_password g) WHERE [ip] WITHIN 1 MINUTE")
	p.click("Patterns")
	p.click("again")
	p.click("Open match 1")
	p.until(`document.querySelectorAll("dialog .timeline .dot").length == 2`)
	p.escape()
	p.click("Patterns")
	p.click("every")
	p.click("Older")
	p.until(`document.querySelector(".pickable button")?.textContent == %s`, p.root.Value("SELECT MAX(match_id) - 25 FROM every"))

	p.click("Edit")
	p.click("Run")
	p.see(".chart", p.root.Value("SELECT COUNT(*) FROM logins")+" matches")
	p.fill(editor, "SUBSCRIBE every")
	require.NoError(p.t, p.tab.press(keyEnter, true))
	p.click("Cancel")
	p.see(".summary", "Cancelled")
	p.click("Log out")
	p.see("form", "Password")
}

func awkwardText(p *page) {
	const name, markup = "it's <i>`odd`", `<img src=x>'); -- \`
	const quotedName = "`it's <i>``odd```"
	p.root.Exec("CREATE STREAM " + quotedName + " (`<b>note` TEXT, n BIGINT)")
	p.click("Streams")
	p.click(name)
	p.fill("input[name=field0]", markup)
	p.click("Send")
	p.see(".grid td", markup)
	require.Equal(p.t, []string{markup, "NULL"}, p.root.Query("SELECT * FROM " + quotedName).Rows[0][:2])
	require.Equal(p.t, "0", p.eval(`String(document.querySelectorAll("main img, main i, main b").length)`))

	p.click("Send lines")
	p.fill("textarea", quotedName+`(=1+1, -5), `+quotedName+`('007', 9007199254740993) -- two`+"\n"+quotedName+`("a, ""b""", NULL)`)
	p.click("Send")
	p.see("[role=status]", "Sent 3 events")
	p.click("Workbench")
	p.fill(editor, "SELECT `<b>note` AS `@x`, n FROM "+quotedName+" ORDER BY _seq")
	p.click("Run")
	require.Equal(p.t, `"'@x","n"`+"\r\n"+`"`+markup+`",`+"\r\n"+`"'=1+1","-5"`+"\r\n"+`"'007","'9007199254740993"`+"\r\n"+`"a, ""b""",`+"\r\n",
		p.download("CSV"))
}

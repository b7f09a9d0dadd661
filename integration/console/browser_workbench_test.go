package console_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

const verdicts = ".statements .badge"

func outcomes(p *page) {
	p.root.Exec("CREATE STREAM s (v INT)")
	stored := func() []string { return p.root.Lines("SELECT v FROM s ORDER BY _seq") }
	p.open("Workbench")
	p.write("INSERT INTO s VALUES (1)")
	p.doubleClick("Run")
	p.seeAll(verdicts, "stored")

	p.run("SET autocommit = 0; INSERT INTO s VALUES (2)")
	p.seeAll(verdicts, "done", "rolled back")
	p.see(".notice", "before a COMMIT")
	p.run("SELECT 1; /* c */ BEGIN; INSERT INTO s VALUES (3)")
	p.seeAll(verdicts, "done", "done", "rolled back")
	p.run("# two rows\nINSERT INTO s VALUES (4), (5)")
	p.seeAll(".statements td", "2", "stored", "INSERT INTO s VALUES (4), (5)", "Changed 2 rows")

	p.run("INSERT INTO s VALUES (6);\nSELECT 'first';\nSELECT 'second';\nSELECT nothing;\nINSERT INTO s VALUES (7)")
	p.seeAll(verdicts, "stored", "done", "done", "failed", "not run")
	p.seeAll(".grid td", "second")
	p.click("Show the rows of line 2")
	p.seeAll(".grid td", "first")

	p.run("INSERT INTO s VALUES (8); BEGIN; INSERT INTO s VALUES (9); SELECT SLEEP(600), 1 FROM s; COMMIT")
	p.seeAll(verdicts, "stored", "done", "not committed", "running", "waiting")
	p.click("Cancel")
	p.seeAll(verdicts, "stored", "done", "rolled back", "cancelled", "not run")

	// Leaving the page cancels, and what became of the run is there on return.
	p.run("INSERT INTO s VALUES (10); SUBSCRIBE EVENT s")
	p.seeAll(verdicts, "stored", "running")
	p.open("Streams")
	p.open("Workbench")
	p.seeAll(verdicts, "stored", "cancelled")
	p.offersNone("CSV")
	require.Equal(p.t, []string{"1", "4", "5", "6", "8", "10"}, stored())
}

func lostReplies(p *page) {
	p.root.Exec("CREATE STREAM s (v INT)")
	p.open("Streams")
	p.network.fail(dropReply, "START TRANSACTION")
	p.sendLines("s(1)")
	p.see("dialog [role=alert]", "unknown whether this was stored")
	p.escape()

	p.network.fail(cutReply, "verbose\":true")
	p.run("INSERT INTO s VALUES (2); INSERT INTO s VALUES (3)")
	p.seeAll(verdicts, "unknown", "unknown")
	p.see("[role=alert]", "look before you run it again")
	require.Equal(p.t, []string{"1", "2", "3"}, p.root.Lines("SELECT v FROM s ORDER BY _seq"), "a browser's own second try stores nothing")
}

func csvOfAllRows(p *page) {
	p.root.Exec("CREATE DATABASE other")
	p.fillStream("other.s", 10_100)
	p.run("USE other; SET @min = 80; SELECT v FROM s WHERE v > @min")
	p.see(".summary", "The first 10,000 rows")
	lines := strings.Fields(p.download("CSV of all"))
	require.Equal(p.t, []any{10_021, "81", "10100"}, []any{len(lines), lines[1], lines[len(lines)-1]})
	require.Len(p.t, strings.Fields(p.download("CSV of these")), 10_001)

	p.root.Exec("DELETE FROM other.s WHERE v = 90")
	p.click("CSV of all")
	p.see("[role=alert]", "other rows than those shown")

	for _, unrepeatable := range []string{"SELECT 7 INTO @min; SELECT v FROM other.s WHERE v > @min", "SELECT v FROM other.s; TRUNCATE other.s"} {
		p.run(unrepeatable)
		p.see(".statements", unrepeatable[:10])
		p.download("CSV of these")
		p.offersNone("CSV of all")
	}
}

func csvInASpreadsheet(p *page) {
	program := servertest.Program(p.t, "ssconvert")
	texts := []string{"=1+1", "+3161", "-2+3", "@SUM(1)", "007", "1e5", "3/4", "2025-03-01", "MAR 1", "TRUE", "12%", "$5", "'quoted", "a,b;c", "two\nlines", "Zoë 😀"}
	p.root.Exec("CREATE STREAM s (note TEXT, n BIGINT)")
	for _, text := range texts {
		p.root.Exec("INSERT INTO s VALUES (?, -5)", text)
	}
	p.root.Exec("INSERT INTO s VALUES ('long', 9007199254740993)")
	p.run("SELECT note AS `=A1`, n FROM s ORDER BY _seq")
	file, sheet := filepath.Join(p.t.TempDir(), "rows.csv"), filepath.Join(p.t.TempDir(), "rows.xml")
	require.NoError(p.t, os.WriteFile(file, []byte("\ufeff"+p.download("CSV")), 0o600))
	output, err := exec.Command(program, "--export-type=Gnumeric_XmlIO:sax:0", file, sheet).CombinedOutput()
	require.NoError(p.t, err, string(output))

	// A formula has no type.
	const number, text = "40", "60"
	type cell struct {
		Type  string `xml:"ValueType,attr"`
		Value string `xml:",chardata"`
	}
	var opened struct {
		Cells []cell `xml:"Sheets>Sheet>Cells>Cell"`
	}
	content, err := os.ReadFile(sheet)
	require.NoError(p.t, err)
	require.NoError(p.t, xml.Unmarshal(content, &opened))
	want := []cell{{text, "=A1"}, {text, "n"}}
	for _, value := range texts {
		want = append(want, cell{text, value}, cell{number, "-5"})
	}
	require.Equal(p.t, append(want, cell{text, "long"}, cell{text, "9007199254740993"}), opened.Cells)
}

func anotherDatabase(p *page) {
	p.root.Exec("CREATE DATABASE other")
	p.fillStream("s", 3)
	p.fillStream("other.s", 10_007)
	p.run("USE other; EVENT s")
	p.see(".chart", "10,007 matches")
	p.click("Funnel")
	p.see(".funnel", "10,007")
	p.click("Why not?")
	p.click("Explain event 10010")
	p.see(".explanation h3", "matched")
	p.click("Save as pattern")
	p.see("dialog", "in the database other")
	p.fill("input[name=name]", "all")
	p.click("Save")
	p.see(".figures", "10,007")
	require.Equal(p.t, "other", p.root.Value("SELECT schema_name FROM information_schema.patterns"))
}

func typedTextStays(p *page) {
	p.root.Exec("CREATE STREAM `order` (v INT)")
	p.open("Workbench")
	p.write("SELECT 'my work'")
	p.open("Streams", "New stream")
	p.see(editor, "CREATE STREAM")
	p.open("Streams", "order")
	p.fill("input[name=field0]", "42")
	p.click("Send lines")
	p.fill("textarea", "order(1)")
	p.click("Send an event")
	p.until(`document.querySelector("input[name=field0]")?.value == "42"`)
	p.click("Query")
	p.seeInEditor("EVENT `order`")

	p.reload()
	p.click("Tab 1")
	p.seeInEditor("SELECT 'my work'")
	p.click("Close tab 1")
	p.click("Cancel")
	p.click("Close tab 2")
	p.click("Discard")
	p.seeAll(".drafts > span", "SELECT 'my work'", "EVENT `order`")
	p.open("Streams", "order", "Send lines")
	p.until(`document.querySelector("textarea")?.value == "order(1)"`)
}

func placesOfMistakes(p *page) {
	p.root.Script("CREATE STREAM a (k INT);\nCREATE STREAM b (k INT);")
	p.open("Workbench")
	for text, marked := range map[string]string{
		"EVENT SEQ(a x, !(b y))\nWHERE [k] WITHN 1 MINUTE":         "WITHN",
		"SELECT *\nFROM (EVENT a WHERE\n  kay > 1) AS m":           "kay",
		"SELECT * FROM backtest('EVENT a WHERE kk > 1') AS m":      "kk",
		"SELECT k,\n  '😀', absent FROM a":                          "absent",
		"SELECT k FROM\nnowhere":                                   "nowhere",
		"-- a note on kind\nINSERT INTO a (k, kind) VALUES (1, 2)": "kind",
	} {
		p.write(text)
		p.seeAll(".cm-lintRange-error", marked)
	}

	p.write("SELECT 1;\nEVENT a\nWHERE kay > 1")
	p.click("Save as pattern")
	p.fill("input[name=name]", "wrong")
	p.click("Save")
	p.see("dialog [role=alert]", `line 3, column 7, near "kay > 1": unknown column`)
	p.escape()

	p.run("EVENT a")
	p.click("Why not?")
	p.find("", "k = 1 AND kay = 2")
	p.see("[role=alert]", `line 1, column 11, near "kay = 2": `)
	p.find("", "1); DROP STREAM b; SELECT (1")
	p.see("[role=alert]", "cannot have a semicolon")
}

// awaitIdle waits until the server runs no statement with a text.
func (p *page) awaitIdle(text string) {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return !strings.Contains(strings.Join(p.root.Lines("SHOW PROCESSLIST"), ""), text) }, *patience, 20*time.Millisecond)
}

func longActions(p *page) {
	// The first events of s give more matches than are shown. Its last have more combinations than could ever be tried.
	p.fillStream("s", 160)
	const query = "EVENT SEQ(s a, s b, s c, s d) WHERE IF(d.t < 1000, TRUE, a.v * b.v * c.v * d.v % 7 < 0) WITHIN 1 HOUR RETURN a.v"
	p.root.Exec("CREATE PATTERN quick AS EVENT s")
	p.root.Exec("INSERT INTO s SELECT 10000 + a.v * 4 + b.v, a.v FROM s a, s b WHERE b.v <= 4")
	p.root.Exec("DELETE FROM s WHERE t BETWEEN 31 AND 999")
	p.run(query)
	p.see(".summary", "The first 10,000 matches")
	p.until(`document.querySelector("progress[aria-label='Counting all matches']")?.value > 0`)
	p.click("Cancel")
	p.see(".waiting", "Cancelled")
	p.awaitIdle("SEQ")

	p.click("CSV of all")
	p.see(".progress", "Reading all rows")
	p.click("Cancel")
	p.see("[role=alert]", "Cancelled")
	p.awaitIdle("SEQ")
	p.click("CSV of all")
	p.see(".progress", "Reading all rows")
	p.click("Funnel")
	p.see(".progress", "Following the attempts")
	p.open("Streams")
	p.awaitIdle("SEQ")

	p.open("Workbench")
	p.write("EVENT SEQ(s a, s b, s c, s d) WHERE a.v * b.v * c.v * d.v % 7 < 0 WITHIN 1 HOUR")
	p.click("Save as pattern")
	p.fill("input[name=name]", "endless")
	p.click("Save")
	p.see("dialog .progress", "Working")
	p.click("Cancel")
	p.see("dialog [role=alert]", "Cancelled")
	require.Equal(p.t, []string{"quick"}, p.root.Query("SHOW PATTERNS").Only("name").Lines())
}

func completion(p *page) {
	p.root.Exec("CREATE STREAM orders (`order` INT, price INT)")
	p.open("Workbench")
	p.see(".reference", "price")
	offered := func(before, typed, offer string) {
		p.t.Helper()
		p.write(before)
		p.press([]rune(typed)...)
		p.see(".cm-tooltip-autocomplete", offer)
		time.Sleep(200 * time.Millisecond) // the editor takes no key for an offer that has only just come
	}
	offered("EVENT orders WITHIN 1 ", "HOUR", "HOURS")
	p.press(keyEnter, 'R')
	p.seeInEditor("EVENT orders WITHIN 1 HOUR\nR")
	offered("EVENT orders WHERE ", "pri", "price")
	p.press(keyDown, keyEnter)
	p.seeInEditor("EVENT orders WHERE price")
	offered("EVENT SEQ(orders a, OPTIONAL(orders b), orders c) WHERE b", ".o", "order")
	p.press(keyTab)
	p.seeInEditor("EVENT SEQ(orders a, OPTIONAL(orders b), orders c) WHERE b.`order`")
	offered("EVENT orders RETURN ", "`pr", "price")
	p.press(keyTab)
	p.seeInEditor("EVENT orders RETURN `price`")

	for typed, word := range map[string]string{"match_r": "MATCH_RECOGNIZE", "tumb": "TUMBLE", "optio": "OPTIONAL", "unti": "UNTIL"} {
		offered("EVENT orders ", typed, word)
		p.press(keyTab)
		p.seeAll(".tok-keyword", "EVENT", word)
	}
	for _, before := range []string{"EVENT orders -- the ", "EVENT orders /* the ", "EVENT orders WHERE 'the "} {
		p.write(before)
		p.press('p', 'r', 'i')
		require.NoError(p.t, p.tab.press(' ', true))
		time.Sleep(300 * time.Millisecond)
		require.Empty(p.t, p.text(".cm-tooltip-autocomplete"), before)
	}
}

func editing(p *page) {
	p.fillStream("s", 2)
	p.root.Script(`CREATE PATTERN big FROM NOW RETENTION 36500 DAYS COMMENT 'Large values' AS EVENT s WHERE v > 4 /* inside */ RETURN v;
		INSERT INTO s VALUES (3, 3), (4, 4), (5, 5), (6, 6), (7, 7);`)
	p.open("Patterns", "big")
	p.see(".about", "Large values")
	p.click("Edit")
	p.see(".about", "Editing the query of big")
	p.see(editor, "/* inside */")
	p.click("Stop editing")
	p.see(".about", "Backtest a query")

	p.open("Patterns", "big", "Edit")
	p.write("-- Not the largest\nEVENT s WHERE v BETWEEN 3 AND 6 RETURN v")
	p.click("Save as pattern")
	p.seeAll(".difference .hint", "gained 2 matches", "lost 1 match")
	p.seeAll(".difference td:last-child", "4", "3", "7")
	require.NotContains(p.t, p.text("dialog"), "Match the stored events first")
	p.focus("input[name=rebuild]")
	p.press(' ')
	p.click("Replace")
	p.see("h2", "version 2")
	require.Equal(p.t, []string{"3", "4", "5", "6"}, p.root.Lines("SELECT v FROM big"))
	require.Equal(p.t, "CREATE PATTERN `big` FROM NOW RETENTION 36500 DAYS COMMENT 'Large values\nNot the largest' AS EVENT s WHERE v BETWEEN 3 AND 6 RETURN v",
		p.root.Query("SHOW CREATE PATTERN big").Rows[0][1])
	p.open("Workbench")
	p.see(".about", "Backtest a query")
}

func savingABacktest(p *page) {
	p.fillStream("s", 5)
	p.run("/* Pairs */ BACKTEST EVENT SEQ(s a, s b) FROM '1970-01-01 00:00:05'; -- of any kind")
	p.see(".summary", "4 matches")
	p.seeAll("[role=tab]", "Rows", "Plan")
	p.click("Save as pattern")
	p.see("dialog .notice", "no range, so it will not keep to the matches from 1970-01-01 00:00:05")
	p.fill("input[name=name]", "pairs")
	p.click("Save")
	p.see(".about", "Pairs\nof any kind")
	p.see(".alerts", "WITHIN")

	p.run("TYPE fresh(id) EVENT fresh")
	p.seeAll("[role=tab]", "Rows", "Funnel", "Why not?", "Plan")

	p.run("BACKTEST pairs")
	p.click("Why not?")
	p.click("Explain event 1")
	p.see(".explanation h3", "matched")
}

func sendingValues(p *page) {
	p.root.Exec("CREATE STREAM s (phone VARCHAR(20), bits BIT(8), n DECIMAL(30,1), twice INT AS (bits * 2))")
	p.open("Streams", "s")
	p.fill("input[name=field0]", "  two  spaces")
	p.fill("input[name=field1]", "5")
	p.root.Exec("ALTER STREAM s ADD COLUMN added INT")
	p.fill("input[name=field3]", "1")
	p.click("Send")
	p.see("[role=status]", "Sent 1 event")
	p.click("Send lines")
	p.fill("textarea", "s(007, 0b11, 12345678901234567890.5, 2)\ns(+3161, 255, -1, NULL)\ns(TRUE, 0, 1e2, DEFAULT)")
	p.click("Send")
	p.see("[role=status]", "Sent 3 events")
	require.Equal(p.t, []string{"  two  spaces | 5 | NULL | 1", "007 | 3 | 12345678901234567890.5 | 2", "+3161 | 255 | -1 | NULL", "TRUE | 0 | 100 | NULL"},
		p.root.Lines("SELECT phone, bits + 0, n, added FROM s ORDER BY _seq"))
	p.seeAll(".grid td:nth-child(2)", "0", "255", "3", "5")
	require.Equal(p.t, "  two  spaces", p.text(".grid tr:last-child td:first-child"))
}

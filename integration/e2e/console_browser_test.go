package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestConsoleInChromium(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	for name, story := range map[string]func(*testing.T, *consolePage, *servertest.Client){
		"a pattern's life": consolePatternLife, "the example": consoleExample, "awkward text": consoleAwkwardText, "Kafka": consoleKafka,
		"a row pattern": consoleRowPattern,
	} {
		t.Run(name, func(t *testing.T) {
			page, root := openConsole(t, browser)
			story(t, page, root)
		})
	}
}

func consolePatternLife(t *testing.T, p *consolePage, root *servertest.Client) {
	root.Exec("TYPE A(id, price) TYPE B(id, price) TYPE C(id)")
	p.click("New pattern")
	p.fill(".cm-content", "SELECT '😀';\nEVENT SEQ(A a, B b)\nWHERE '😀' > a.prise")
	p.click("Run")
	p.until(`document.querySelector(".cm-lintRange-error")?.textContent.endsWith("prise")`)
	p.see("[role=alert]", "line 3,")

	p.fill(".cm-content", "EVENT SEQ(A a, !(C c), B b) WHERE [id] AND a.price < b.")
	p.do(chromedp.KeyEvent("p"))
	p.see(".cm-tooltip-autocomplete", "price")
	p.fill(".cm-content", "EVENT SEQ(A a, !(C c), B b) WHERE [id] AND a.price < b.price WITHIN 1 HOUR")
	p.click("Save as pattern")
	p.fill("input[name=name]", "rise")
	p.click("Save")
	p.see("h3", "No matches yet")

	p.sendLines("A(1, 100)\n\nB(1, oops)")
	p.see("dialog [role=alert]", "Line 3: ")
	require.Equal(t, "0", root.Value("SELECT COUNT(*) FROM A"))
	p.fill("textarea", "A(1, 100)\nA(2, 100)\nC(2)\nB(2, 150)\nB(1, 9007199254740993)")
	p.click("Send")
	p.see("dialog", "Sent 5 events")
	p.escape()
	p.see(".grid", "9007199254740993")
	root.Exec("INSERT INTO B VALUES (1, 777)")
	p.click("Open match 2")
	p.see("dialog .timeline", "no c")
	p.see("dialog table", "777")
	p.escape()

	p.click("Why not?")
	p.click("Explain event " + root.Value("SELECT _seq FROM A WHERE id = 2"))
	p.see(".explanation", "_seq "+root.Value("SELECT _seq FROM C"))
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
	require.Len(t, root.Lines("SHOW PATTERNS"), 1)
	p.click("Delete")
	p.see("dialog", "Delete rise?")
	p.click("Delete")
	p.see("h3", "No patterns yet")
	require.Empty(t, root.Lines("SHOW PATTERNS"))
}

func consoleRowPattern(_ *testing.T, p *consolePage, root *servertest.Client) {
	root.Script("CREATE STREAM e (v INT);\nINSERT INTO e VALUES (5), (3), (4), (1);")
	p.click("New pattern")
	p.fill(".cm-content", "SELECT * FROM e MATCH_RECOGNIZE (PATTERN (down up) DEFINE down AS v < PREV(v), up AS v > PREV(v))")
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

func consoleExample(_ *testing.T, p *consolePage, root *servertest.Client) {
	p.click("Try an example")
	p.until(`document.querySelectorAll(".sparkline").length == 2`)
	p.click("sudden_failures")
	p.click("Open match 1")
	p.see("dialog .timeline", "ok DURING LAST 5 MINUTES")
	p.until(`document.querySelector("dialog .band.whole.true")`)
	p.escape()

	root.Exec("CREATE PATTERN every AS EVENT logins")
	root.Exec("CREATE PATTERN again AS EVENT SEQ(sudden_failures s, guessed_password g) WHERE [ip] WITHIN 1 MINUTE")
	p.click("Patterns")
	p.click("again")
	p.click("Open match 1")
	p.until(`document.querySelectorAll("dialog .timeline .dot").length == 2`)
	p.escape()
	p.click("Patterns")
	p.click("every")
	p.click("Older")
	p.until(`document.querySelector(".pickable button")?.textContent == %s`, root.Value("SELECT MAX(match_id) - 25 FROM every"))

	p.click("Edit")
	p.click("Run")
	p.see(".chart", root.Value("SELECT COUNT(*) FROM logins")+" matches")
	p.fill(".cm-content", "SUBSCRIBE every")
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	p.click("Cancel")
	p.see(".summary", "Cancelled")
	p.click("Log out")
	p.see("form", "Password")
}

func consoleAwkwardText(t *testing.T, p *consolePage, root *servertest.Client) {
	const name, markup = "it's <i>`odd`", `<img src=x>'); -- \`
	const quotedName = "`it's <i>``odd```"
	root.Exec("CREATE STREAM " + quotedName + " (`<b>note` TEXT, n BIGINT)")
	p.click("Streams")
	p.click(name)
	p.fill("input[name=field0]", markup)
	p.click("Send")
	p.see(".grid td", markup)
	require.Equal(t, []string{markup, "NULL"}, root.Query("SELECT * FROM " + quotedName).Rows[0][:2])
	require.Equal(t, "0", p.eval(`String(document.querySelectorAll("main img, main i, main b").length)`))

	p.click("Send lines")
	p.fill("textarea", quotedName+`(=1+1, -5), `+quotedName+`('007', 9007199254740993) -- two`+"\n"+quotedName+`("a, ""b""", NULL)`)
	p.click("Send")
	p.see("[role=status]", "Sent 3 events")
	p.click("Workbench")
	p.fill(".cm-content", "SELECT `<b>note` AS `@x`, n FROM "+quotedName+" ORDER BY _seq")
	p.click("Run")
	p.eval(`URL.createObjectURL = (file) => (window.saved = file, ""); HTMLAnchorElement.prototype.click = () => {}; ""`)
	p.click("CSV")
	p.until("window.saved")
	require.Equal(t, `"'@x","n"`+"\r\n"+`"`+markup+`",`+"\r\n"+`"'=1+1",-5`+"\r\n"+`"'007","'9007199254740993"`+"\r\n"+`"a, ""b""",`+"\r\n",
		p.eval("saved.text()"))
}

func consoleKafka(t *testing.T, p *consolePage, root *servertest.Client) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "events", "alerts"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	broker := cluster.ListenAddrs()[0]
	producer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic("events"))
	require.NoError(t, err)
	defer producer.Close()
	require.NoError(t, producer.ProduceSync(t.Context(), kgo.StringRecord(`{"id": 1}`), kgo.StringRecord("<b>no JSON")).FirstErr())
	root.Exec("TYPE A(id) CREATE PATTERN every AS EVENT A")
	root.Exec("CREATE SOURCE feed INTO A FROM KAFKA (brokers = ?, topic = 'events')", broker)
	root.Exec("CREATE SINK pager FROM every INTO KAFKA (brokers = ?, topic = 'alerts')", broker)

	p.click("Kafka")
	p.click("1 rejected by feed")
	p.see("dialog td", "<b>no JSON")
	p.escape()
	p.click("Pause feed")
	p.click("Pause pager")
	p.until(`document.querySelectorAll("[aria-label^=Resume]").length == 2`)
}

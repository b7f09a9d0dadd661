package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const topMatch = ".pickable:first-child button"

func findingMatches(p *page) {
	p.fillStream("s", 5000)
	p.root.Exec("CREATE PATTERN every AS EVENT s RETURN v % 1000 AS k")
	p.open("Patterns", "every")
	p.seeAll(topMatch, "5000")
	p.see(".chart", "All matches") // these change the page's height
	p.see(".neighbours", "Reads")
	p.until(controls+".length", "Edit")
	p.click("Older")
	p.seeAll(topMatch, "4975")
	scrolled := p.eval("String(scrollY)")
	require.NotEqual(p.t, "0", scrolled)
	mend := p.network.fail(stall, "`match_id` < 4951")
	p.press(keyEnter)
	p.see(".progress", "Loading")
	require.Equal(p.t, scrolled, p.eval("String(scrollY)"))
	mend()
	p.seeAll(topMatch, "4950")
	require.Equal(p.t, scrolled, p.eval("String(scrollY)"))
	p.click("Oldest")
	p.seeAll(".pickable:last-child button", "1")
	p.click("Newer")
	p.seeAll(topMatch, "50")

	p.find("match_id up to", "1234")
	p.seeAll(topMatch, "1234")
	p.find("match_time up to", "1970-01-01 00:10")
	p.seeAll(topMatch, "659")
	p.find("k is", "7")
	p.seeAll(".pickable button", "4007", "3007", "2007", "1007", "7")
	p.find("k is", "seven")
	p.see("[role=alert]", "not a number")
}

func stalePages(p *page) {
	p.fillStream("s", 60)
	p.root.Exec("CREATE PATTERN every AS EVENT s")
	p.open("Patterns", "every", "Older")
	p.seeAll(topMatch, "35")
	p.root.Exec("ALTER PATTERN every REBUILD")
	p.seeAll(topMatch, "120")

	p.focus(".picker input[type=checkbox]")
	p.press(' ')
	p.root.Exec("ALTER PATTERN every REBUILD")
	p.seeAll(topMatch, "180")

	p.root.Script("DROP PATTERN every;\nCREATE PATTERN every AS EVENT s WHERE v < 3 RETURN v AS small;")
	p.see(".code", "v < 3")
	p.seeAll(".pickable td:last-child", "2", "1")
}

func listOfPatterns(p *page) {
	long := strings.Repeat("W", 64)
	p.root.Script("TYPE A(id) CREATE PATTERN " + long + " AS EVENT A;\nCREATE PATTERN short AS EVENT A;\nALTER PATTERN short PAUSE;")
	p.see("td", long)
	p.until(controls+".length", "Delete short")
	p.until(`[...document.querySelectorAll(".scroll")].every((e) => e.scrollWidth == e.clientWidth)`)
	p.fill("input[type=search]", " Paus")
	p.seeAll("td a", "short")
}

func whyNotWithLateEvents(p *page) {
	p.root.Script(`CREATE STREAM a (t INT, k INT) TIME t SECONDS;
		CREATE STREAM b (t INT, k INT) TIME t SECONDS;
		CREATE PATTERN pairs AS EVENT SEQ(a x, b y) WHERE [k] WITHIN 1 MINUTE;
		INSERT INTO a VALUES (10, 1);
		INSERT INTO b VALUES (50, 1), (60, 2);`)
	p.open("Patterns", "pairs", "Why not?")
	p.see(".whynot .grid", "10")
	p.root.Exec("INSERT INTO a VALUES (20, 2)")
	p.click("Explain event 4")
	p.see(".explanation h3", "no match")
	p.see(".explanation .notice", "came 40 s late")
	p.see(".explanation .notice", "REBUILD would match it")
	p.root.Exec("ALTER PATTERN pairs REBUILD")
	p.click("Ask again")
	p.see(".explanation h3", "matched")

	p.choose("select[aria-label=Stream]", "b")
	p.click("Explain event 2")
	p.see(".explanation h3 .good", "in match")
	p.see(".explanation", "_seq 2 is y in match 2")
	require.Empty(p.t, p.text(".explanation .bad"))

	p.root.Exec("INSERT INTO a VALUES (30, 2)")
	p.click("Funnel")
	p.see(".funnel .notice", "Late events: 1")
}

const absence = ".timeline .absent"

func (p *page) seeAbsence(from, to string) {
	p.t.Helper()
	p.until(`document.querySelector(%s)?.title == %s`, absence, "No such event came from 1970-01-01 "+from+" to 1970-01-01 "+to)
}

func sequenceTimelines(p *page) {
	p.root.Script(`CREATE STREAM a (t INT, k INT, due DATETIME) TIME t SECONDS;
		CREATE STREAM b (t INT, id INT) TIME t SECONDS;
		CREATE STREAM c (t INT, k INT) TIME t SECONDS;
		CREATE PATTERN sudden AS EVENT SEQ(!(c x), b y) WITHIN 10 MINUTES;
		CREATE PATTERN gapped AS EVENT SEQ(a x, b y, !(c z), b w) WITHIN 1 HOUR STRATEGY skip_till_next_match;
		CREATE PATTERN overdue AS EVENT SEQ(a x BY k, OPTIONAL(a o BY k), b{3} y[] BY id, !(c z BY k) UNTIL x.due) WITHIN 1 HOUR
			STRATEGY skip_till_next_match;
		INSERT INTO a VALUES (1000, 1, '1970-01-01 00:50:00');
		INSERT INTO c VALUES (1100, 2);
		INSERT INTO b VALUES (2000, 1), (2001, 1), (2002, 1);
		ADVANCE STREAM c TO '1970-01-02';`)
	p.open("Patterns", "sudden", "Open match 1")
	p.seeAbsence("00:23:20", "00:33:20")
	p.until(`document.querySelector(%s).offsetWidth > document.querySelector(".track").offsetWidth * 0.8`, absence)
	p.escape()

	p.open("Patterns", "overdue", "Open match 1")
	p.seeAbsence("00:33:22", "00:50:00")
	p.see(".timeline .remark", "left out")
	p.seeAll(".timeline .dot", "1", "2–4")
	p.escape()
	p.click("Funnel")
	p.see(".funnel", "OPTIONAL")

	// The gap began at the erased event, and must not reach back over the c before it.
	p.root.Exec("DELETE FROM b WHERE t = 2000")
	p.open("Patterns", "gapped", "Open match 1")
	p.see("dialog table", "No longer stored")
	p.see(".timeline", "the time is not known")
	require.Empty(p.t, p.text(absence))
}

func conditionTimelines(p *page) {
	p.root.Script(`CREATE STREAM s (t INT, k INT, v INT) TIME t SECONDS KEY k;
		CREATE PATTERN hot AS EVENT s WHEN v > 5 DURING LAST 10 SECONDS;
		INSERT INTO s VALUES (1, 1, 9), (20, 1, 0);
		INSERT INTO s VALUES (5, 1, 1);
		CREATE OR REPLACE PATTERN hot AS EVENT s WHEN v > 50 DURING LAST 10 SECONDS;`)
	p.open("Patterns", "hot", "Open match 1")
	p.see("dialog .timeline", "v > 5 DURING")
	p.until(`document.querySelector("dialog .band.whole.true")?.title.startsWith("true from 1970-01-01 00:00:11")`)
	p.see("dialog .notice", "Late events are left out")
}

func innerMatches(p *page) {
	p.root.Script(`CREATE DATABASE twin;
		CREATE STREAM s (t INT, v BIGINT) TIME t SECONDS;
		CREATE STREAM twin.s (t INT, note TEXT) TIME t SECONDS;
		CREATE PATTERN pairs FROM NOW AS EVENT SEQ(s a, s b) WHERE b.v = 0 WITHIN 1 MINUTE RETURN a.v AS began;
		CREATE PATTERN chosen AS EVENT SEQ(pairs p, twin.s x, s y) WHERE p.began > 100 AND y.v = 7 WITHIN 1 MINUTE RETURN 1 AS one;
		INSERT INTO s VALUES (1, 9007199254740993), (2, 22), (3, 0);
		INSERT INTO twin.s VALUES (4, 'theirs');
		INSERT INTO s VALUES (5, 7);`)
	p.open("Patterns", "chosen")
	p.seeAll(".neighbours a", "s", "twin.s", "pairs")
	p.click("Open match 1")
	p.seeAll("dialog td .values div:last-child dd", "9007199254740993", "theirs", "7")
	p.escape()
	p.click("pairs")
	p.see(".neighbours", "Feedspattern chosen")
}

func windows(p *page) {
	p.fillStream("s", 12)
	p.root.Exec("CREATE PATTERN bars AS EVENT s WINDOW TUMBLE 5 SECONDS RETURN SUM(v) AS total")
	p.open("Patterns", "bars", "Open match 2")
	p.seeAll(".timeline .dot", "1", "2", "3", "4", "5")
	p.until(`document.querySelector(".band.window")`)
	p.escape()
	p.seeAll("[role=tab]", "Matches", "Pending", "Late events", "Plan")
	p.click("Pending")
	p.see(".pending", "00:00:14.999999")
	p.click("Edit")
	p.click("Run")
	p.see(".chart", "2 matches")
	p.seeAll("[role=tab]", "Rows", "Plan")
}

func whatIsPending(p *page) {
	p.root.Script(`CREATE STREAM s (t INT, host TEXT, v INT) TIME t SECONDS KEY host;
		CREATE PATTERN hot AS EVENT s WHEN v > 5 DURING LAST 10 SECONDS WITH RESOLVED;
		INSERT INTO s VALUES (1, 'north', 9), (20, 'south', 9);`)
	p.open("Patterns", "hot", "Pending")
	p.see(".figures", "CPU time")
	p.see(".figures", "Memory")
	p.seeAll(".pending .hint", "firing 1", "open 1")
	p.see(".pending:first-of-type", "north")
	p.see(".pending:last-of-type", "1970-01-01 00:00:3010 s after the clock")
	p.see(".figures", "Its clock is waiting for a later event")
	p.click("Explain event 2")
	p.see("dialog h3", "still open")
	p.escape()
	p.root.Exec("INSERT INTO s VALUES (40, 'north', 0)")
	p.seeAll(".pending .hint", "firing 1")
	p.see(".pending", "south")
}

func referenceTables(p *page) {
	p.fillStream("s", 120)
	p.root.Script(`CREATE TABLE trusted (id INT PRIMARY KEY, reason TEXT) COMMENT 'stream';
		INSERT INTO trusted SELECT v, IF(v = 77, 'The Backup_job', 'none') FROM s;
		CREATE PATTERN strangers AS EVENT s WHERE v NOT IN (SELECT id FROM trusted);`)
	p.open("Tables")
	p.seeAll("td", "trusted", "strangers")
	p.open("Patterns", "strangers", "trusted")
	p.see(".pager", "1–50 of 120")
	p.click("Last")
	p.seeAll(".grid tr:first-child td", "101", "none")
	p.find("", "backup_")
	p.seeAll(".grid td", "77", "The Backup_job")
	p.root.Exec("DELETE FROM trusted WHERE id = 77")
	p.see("h3", "No such row")
}

func kafka(p *page) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "events", "alerts"))
	require.NoError(p.t, err)
	p.t.Cleanup(cluster.Close)
	broker := cluster.ListenAddrs()[0]
	producer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic("events"))
	require.NoError(p.t, err)
	defer producer.Close()
	require.NoError(p.t, producer.ProduceSync(p.t.Context(), kgo.StringRecord(`{"id": 1}`), kgo.StringRecord("<b>no JSON")).FirstErr())
	p.root.Exec("TYPE A(id) CREATE PATTERN every AS EVENT A")
	p.root.Exec("CREATE SOURCE feed INTO A FROM KAFKA (brokers = ?, topic = 'events')", broker)
	p.root.Exec("CREATE SINK pager FROM every INTO KAFKA (brokers = ?, topic = 'alerts')", broker)

	p.open("Sources and sinks")
	p.click("1 rejected by feed")
	p.see("dialog td", "<b>no JSON")
	p.escape()
	p.click("Pause feed")
	p.click("Pause pager")
	p.until(`document.querySelectorAll("[aria-label^=Resume]").length == 2`)

	p.root.Exec("CREATE STREAM timed (t INT) TIME t SECONDS")
	p.root.Exec("CREATE PATTERN held AS EVENT timed")
	p.root.Exec("CREATE SOURCE late INTO timed FROM KAFKA (brokers = ?, topic = 'events', start = 'latest')", broker)
	p.click("Pause late")
	p.until(controls+".length", "Resume late")
	p.root.Exec("INSERT INTO timed VALUES (1)")
	p.open("Patterns")
	p.see("td", "Waiting for source `late`, which is paused")
	p.click("held")
	p.see(".figures .attention", "source `late`, which is paused")
	p.click("Why not?")
	p.click("Explain event " + p.root.Value("SELECT _seq FROM timed"))
	p.see(".explanation h3", "still open")
	p.see(".explanation .notice", "which is paused")
}

func webhooks(p *page) {
	var status atomic.Int32
	status.Store(http.StatusServiceUnavailable)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	p.t.Cleanup(receiver.Close)
	p.root.Exec("TYPE A(id) CREATE PATTERN every AS EVENT A")
	p.root.Exec("CREATE SINK chat FROM every INTO WEBHOOK (url = ?)", receiver.URL+"/a-secret")
	p.root.Exec("INSERT INTO A VALUES (4711)")
	p.open("Patterns", "every", "chat")
	p.see("td", "webhook "+receiver.URL)
	p.see("td .error", "503")
	require.NotContains(p.t, p.text("main"), "a-secret")

	status.Store(http.StatusBadRequest)
	p.click("1 rejected by chat")
	p.see("dialog td", "4711")
	p.escape()
	p.see("td .past", "Earlier trouble")
	p.seeNo("td .error")
}

package console_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/console"
)

const secretDraft = "CREATE USER third IDENTIFIED BY 'a secret'"

func (p *page) addUsers() {
	p.root.Script(`CREATE USER ann IDENTIFIED BY 'pw';
		GRANT ALL ON sequent.* TO ann;
		CREATE USER bob IDENTIFIED BY 'pw';
		GRANT ALL ON sequent.* TO bob;`)
}

func (p *page) requireNoSecret() {
	p.t.Helper()
	p.open("Workbench")
	p.see(".cm-placeholder", "EVENT")
	require.NotContains(p.t, p.eval("JSON.stringify(sessionStorage) + JSON.stringify(localStorage) + document.body.innerText"), "a secret")
}

func endOfSession(p *page) {
	p.addUsers()
	p.click("Log out")
	p.logIn("ann", "pw")
	p.open("Workbench")
	p.write(secretDraft)
	p.root.Exec("ALTER USER ann IDENTIFIED BY 'new'")
	p.eval(`location.hash = "#/sequent/patterns"`)
	p.see(".login .notice", "password has changed")
	p.root.Exec("ALTER USER ann IDENTIFIED BY 'pw'")
	p.reload()
	p.logIn("ann", "pw") // the session has ended, though its password would work again
	p.open("Workbench")
	p.seeInEditor(secretDraft)

	p.eval(`fetch("api/session", { method: "DELETE" }).then(() => "")`)
	p.eval(`location.hash = "#/sequent/patterns"`)
	p.see(".login .notice", "session has ended")
	p.logIn("bob", "pw")
	p.requireNoSecret()
}

func loginInAnotherTab(p *page) {
	p.addUsers()
	p.open("Workbench")
	p.write(secretDraft)
	other := p.anotherTab()
	other.click("Log out")
	other.logIn("ann", "pw")
	require.NoError(p.t, p.tab.toFront())
	p.see(".login .notice", "another tab")
	p.reload()
	p.see("aside footer", "ann")
	p.requireNoSecret()

	// The server refuses a tab that has not been told.
	p.write("CREATE STREAM s (v INT)")
	p.eval(`fetch("api/session", { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"user": "bob", "password": "pw"}' }).then(() => "")`)
	require.NoError(p.t, p.tab.press(keyEnter, true))
	p.see(".login .notice", "Another user has logged in")
	require.Empty(p.t, p.root.Lines("SHOW STREAMS"))
}

func stalledNetwork(p *page) {
	p.fillStream("s", 60)
	p.root.Exec("CREATE PATTERN every AS EVENT s")
	p.open("Patterns", "every")
	p.see(".figures", "Matches60")
	mend := p.network.fail(stall, "")
	p.see(".alerts", "stalled")
	time.Sleep(2 * time.Second)
	p.root.Exec("INSERT INTO s VALUES (61, 61)")
	// The page's timers say how long it means to wait, however slow the machine is.
	p.eval(`window.waits = []; const set = setTimeout; window.setTimeout = (wake, time) => (waits.push(time ?? 0), set(wake, time)); ""`)
	mend()
	p.see(".figures", "Matches61")
	p.seeNo(".alerts .notice")
	require.Equal(p.t, "true", p.eval("String(waits.includes(1500))"))

	p.see(".pickable:first-child button", "61")
	mend = p.network.fail(dropRequest, "`match_id` <")
	p.click("Older")
	p.see("[role=alert]", "cannot be reached")
	p.see(".pager", "Newest")
	mend()
	p.see(".pickable:first-child button", "36")
}

func reader(p *page) {
	p.fillStream("s", 2)
	p.root.Script(`CREATE PATTERN every AS EVENT s;
		CREATE STREAM open (v INT);
		CREATE PATTERN known AS EVENT open;
		CREATE SINK hook FROM every INTO WEBHOOK (url = 'http://127.0.0.1:1/');
		CREATE USER reader IDENTIFIED BY 'pw';
		GRANT SELECT ON sequent.every TO reader;
		GRANT SELECT, ALTER ON sequent.known TO reader;
		GRANT SELECT ON sequent.open TO reader;`)
	p.click("Log out")
	p.logIn("reader", "pw")
	// settled waits for the answers about privileges that the page has asked for.
	settled := func() {
		p.until(`performance.getEntriesByType("resource").some((e) => e.name.endsWith("/allowed"))`)
		time.Sleep(300 * time.Millisecond)
		require.Empty(p.t, p.text("[role=alert]"))
		p.eval(`performance.clearResourceTimings(); ""`)
	}
	p.click("Pause known")
	p.see("td", "paused")
	settled()
	p.offersNone("New pattern", "Pause every", "Rebuild every", "Delete every", "Delete known")

	p.click("every")
	p.click("Open match 1")
	p.see("dialog", "streams that you may not read")
	settled()
	p.escape()
	p.offersNone("Pause", "Rebuild", "Delete", "Edit", "Send events")
	p.seeAll("[role=tab]", "Matches")

	p.open("Streams", "open")
	p.see("h2", "Latest events")
	settled()
	p.offersNone("Send", "Delete")
	p.open("Sources and sinks")
	p.see("td", "hook")
	settled()
	p.offersNone("Pause hook", "New source", "New webhook")
	p.run("EVENT open")
	p.see(".summary", "0 matches")
	settled()
	p.offersNone("Save as pattern")
}

func standby(p *page) {
	var hasTakenOver atomic.Bool
	waiting := console.NewStandby(console.Config{}, func() error { return errors.New("this server is a standby; the primary is <one>:3306") })
	primary := console.New(console.Config{})
	member := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		map[bool]http.Handler{false: waiting, true: primary}[hasTakenOver.Load()].ServeHTTP(w, r)
	}))
	p.t.Cleanup(member.Close)
	p.load(member.URL)
	p.see(".notice", "This server is a standby; the primary is <one>:3306.")
	p.offersNone("Log in")
	hasTakenOver.Store(true)
	p.see("form", "Password")
}

package console_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

var patience = flag.Duration("patience", time.Minute, "how long a browser test waits for what it expects")

// browser opens a tab, which closes with the test.
type browser func(*testing.T) tab

// tab is what the tests need of each browser.
type tab interface {
	navigate(url string) error
	toFront() error
	// evaluate runs JavaScript that gives a string, or a promise of one.
	evaluate(script string) (string, error)
	press(key rune, withControl bool) error
	// insert puts text in place of the selection, as pasting does.
	insert(text string) error
	doubleClick(x, y int) error
}

// doubleClickGap is long enough for a short statement to end between the two clicks.
const doubleClickGap = 150 * time.Millisecond

// The keys that are no characters, as WebDriver numbers them.
const (
	keyTab    = '\uE004'
	keyEnter  = '\uE007'
	keyEscape = '\uE00C'
	keyDown   = '\uE015'
)

// page is the console in a browser's tab. Its methods wait for what they name.
type page struct {
	t       *testing.T
	tab     tab
	browser browser
	root    *servertest.Client
	network *network
}

// openConsole starts a server, and logs in to it as root.
func openConsole(t *testing.T, b browser) *page {
	server := servertest.Start(t)
	p := (&page{t: t, browser: b, root: server.Connect(), network: startNetwork(t, server.URL())}).anotherTab()
	p.logIn("root", "")
	return p
}

// anotherTab fails the test if its page throws an exception or breaks its own policy.
func (p page) anotherTab() *page {
	p.tab = p.browser(p.t)
	p.load(p.network.url)
	p.t.Cleanup(func() { require.Empty(p.t, p.eval("faults.join()")) })
	return &p
}

func (p *page) load(url string) {
	require.NoError(p.t, p.tab.navigate("about:blank"))
	require.NoError(p.t, p.tab.navigate(url))
	// Chromium itself tries a style attribute when it replaces a selection in the editor, and does without it.
	p.eval(`window.faults = [];
		addEventListener("error", (e) => faults.push(e.message));
		addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
		addEventListener("securitypolicyviolation", (e) => e.effectiveDirective == "style-src-attr" || faults.push(e.effectiveDirective));
		URL.createObjectURL = (file) => (window.saved = file, "");
		HTMLAnchorElement.prototype.click = () => {}; ""`)
}

func (p *page) reload() {
	require.Empty(p.t, p.eval("faults.join()"))
	p.load(p.eval("location.href"))
}

// eval runs JavaScript that gives a string. Each argument takes the place of a %s as a string.
func (p *page) eval(format string, arguments ...string) string {
	p.t.Helper()
	literals := make([]any, len(arguments))
	for i, argument := range arguments {
		literals[i], _ = json.Marshal(argument)
	}
	result, err := p.tab.evaluate(fmt.Sprintf(format, literals...))
	require.NoError(p.t, err)
	return result
}

func (p *page) until(condition string, arguments ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(*patience); p.eval("String(!!("+condition+"))", arguments...) != "true"; time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("never true: %s %q\nThe page says: %s", condition, arguments, strings.Join(strings.Fields(p.text("body")), " "))
		}
	}
}

func (p *page) see(selector, text string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].some((e) => e.textContent.includes(%s))`, selector, text)
}

// seeAll waits until the elements have just these texts.
func (p *page) seeAll(selector string, texts ...string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].map((e) => e.textContent).join("|") == %s`, selector, strings.Join(texts, "|"))
}

func (p *page) seeNo(selector string) {
	p.t.Helper()
	p.until(`!document.querySelector(%s)`, selector)
}

// text is what the elements show now.
func (p *page) text(selector string) string {
	return p.eval(`[...document.querySelectorAll(%s)].map((e) => e.innerText).join("|")`, selector)
}

// controls finds those with a name, in the open dialog if there is one.
const controls = `[...(document.querySelector("dialog") ?? document).querySelectorAll("a, button")]
	.filter((e) => (e.ariaLabel ?? e.textContent.trim()) == %s && e.ariaDisabled != "true")`

// click works a control by keyboard.
func (p *page) click(name string) {
	p.t.Helper()
	p.until(controls+`.some((e) => (e.focus(), document.activeElement == e))`, name)
	p.press(keyEnter)
}

func (p *page) doubleClick(name string) {
	p.t.Helper()
	p.until(controls+`.length`, name)
	var x, y int
	_, err := fmt.Sscan(p.eval(controls+`.map((e) => e.getBoundingClientRect()).map((r) => (r.x + 9 | 0) + " " + (r.y + 9 | 0))[0]`, name), &x, &y)
	require.NoError(p.t, err)
	require.NoError(p.t, p.tab.doubleClick(x, y))
}

func (p *page) offersNone(names ...string) {
	p.t.Helper()
	for _, name := range names {
		require.Equal(p.t, "0", p.eval(`String(`+controls+`.length)`, name), "controls named %s", name)
	}
}

func (p *page) press(keys ...rune) {
	p.t.Helper()
	for _, key := range keys {
		require.NoError(p.t, p.tab.press(key, false))
	}
}

func (p *page) focus(selector string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].some((e) => (e.focus(), document.activeElement == e))`, selector)
}

// fill replaces the text of a field.
func (p *page) fill(selector, text string) {
	p.t.Helper()
	p.focus(selector)
	require.NoError(p.t, p.tab.press('a', true))
	require.NoError(p.t, p.tab.insert(text))
}

func (p *page) choose(selector, option string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].some((e) => (e.value = %s) && e.value && e.dispatchEvent(new Event("change")))`, selector, option)
}

func (p *page) escape() {
	p.t.Helper()
	p.press(keyEscape)
	p.seeNo("dialog")
}

func (p *page) logIn(user, password string) {
	p.t.Helper()
	p.fill("input[name=user]", user)
	if password != "" {
		p.fill("input[name=password]", password)
	}
	p.click("Log in")
	p.see("aside footer", user)
}

// open goes to a page of the menu, and from there to a link.
func (p *page) open(menu string, names ...string) {
	p.t.Helper()
	p.click(menu)
	p.see("h1", menu)
	for _, name := range names {
		p.click(name)
	}
}

const editor = ".cm-content"

func (p *page) write(text string) {
	p.t.Helper()
	p.fill(editor, text)
	p.seeInEditor(text)
}

func (p *page) seeInEditor(text string) {
	p.t.Helper()
	p.seeAll(".cm-line", strings.Split(text, "\n")...)
}

func (p *page) run(script string) {
	p.t.Helper()
	p.open("Workbench")
	p.write(script)
	p.click("Run")
}

func (p *page) find(way, text string) {
	p.t.Helper()
	if way != "" {
		p.choose(".finder select", way)
	}
	p.fill(".finder input", text)
	p.click("Find")
}

func (p *page) sendLines(lines string) {
	p.t.Helper()
	p.click("Send events")
	p.fill("textarea", lines)
	p.click("Send")
}

// download returns the file that a control saves, without its byte order mark.
func (p *page) download(name string) string {
	p.t.Helper()
	p.eval(`window.saved = ""`)
	p.click(name)
	p.until("window.saved")
	return p.eval("saved.text()")
}

// fillStream stores the events (1, 1), (2, 2) and so on.
func (p *page) fillStream(stream string, events int) {
	rows := make([]string, events)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %[1]d)", i+1)
	}
	p.root.Exec("CREATE STREAM " + stream + " (t INT, v INT) TIME t SECONDS")
	p.root.Exec("INSERT INTO " + stream + " VALUES " + strings.Join(rows, ","))
}

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// consolePage is the console in headless Chromium. Its methods wait for what they name.
type consolePage struct {
	t   *testing.T
	ctx context.Context
}

func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(servertest.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(ctx))
	return ctx
}

// openConsole starts a server and logs in to it. The test fails if the page throws an exception or breaks its own policy.
func openConsole(t *testing.T, browser context.Context) (*consolePage, *servertest.Client) {
	server := servertest.Start(t)
	p := &consolePage{t, browser}
	p.do(chromedp.Navigate(server.URL()))
	// Chromium itself tries a style attribute when it replaces a selection in the editor, and does without it.
	p.eval(`window.faults = [];
		addEventListener("error", (e) => faults.push(e.message));
		addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
		addEventListener("securitypolicyviolation", (e) => e.effectiveDirective == "style-src-attr" || faults.push(e.effectiveDirective)); ""`)
	t.Cleanup(func() { require.Empty(t, p.eval("faults.join()")) })
	p.click("Log in")
	p.see("nav", "Patterns")
	return p, server.Connect()
}

func (p *consolePage) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, actions...))
}

// eval runs JavaScript that gives a string. Each argument takes the place of a %s as a string.
func (p *consolePage) eval(format string, arguments ...string) string {
	p.t.Helper()
	literals := make([]any, len(arguments))
	for i, argument := range arguments {
		literals[i], _ = json.Marshal(argument)
	}
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf(format, literals...), chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return result
}

func (p *consolePage) until(condition string, arguments ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); p.eval("String(!!("+condition+"))", arguments...) != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("never true: %s %q\nThe page says:\n%s", condition, arguments, p.eval("document.body.innerText"))
		}
	}
}

func (p *consolePage) see(selector, text string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].some((e) => e.textContent.includes(%s))`, selector, text)
}

// click works the control with a name by keyboard, in the open dialog if there is one.
func (p *consolePage) click(name string) {
	p.t.Helper()
	p.until(`[...(document.querySelector("dialog") ?? document).querySelectorAll("a, button")]
		.filter((e) => (e.ariaLabel ?? e.textContent.trim()) == %s && e.ariaDisabled != "true")
		.some((e) => (e.focus(), document.activeElement == e))`, name)
	p.do(chromedp.KeyEvent(kb.Enter))
}

// fill replaces the text of a field.
func (p *consolePage) fill(selector, text string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%s)].some((e) => (e.focus(), document.activeElement == e))`, selector)
	p.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(p.t, err)
}

func (p *consolePage) sendLines(lines string) {
	p.t.Helper()
	p.click("Send events")
	p.fill("textarea", lines)
	p.click("Send")
}

func (p *consolePage) escape() {
	p.t.Helper()
	p.do(chromedp.KeyEvent(kb.Escape))
	p.until(`!document.querySelector("dialog")`)
}

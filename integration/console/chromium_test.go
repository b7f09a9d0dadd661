package console_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func startChromium(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(servertest.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	first, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(first))
	return func(t *testing.T) tab {
		ctx, closeTab := chromedp.NewContext(first)
		t.Cleanup(closeTab)
		return chromiumTab{ctx}
	}
}

type chromiumTab struct{ ctx context.Context }

func (c chromiumTab) navigate(url string) error { return chromedp.Do(c.ctx, chromedp.Navigate(url)) }

func (c chromiumTab) toFront() error {
	_, err := chromedp.Call(c.ctx, cdppage.BringToFront, cdp.Empty{})
	return err
}

func (c chromiumTab) evaluate(script string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

var chromiumKeys = map[rune]rune{keyTab: '\t', keyEnter: '\r', keyEscape: '\x1b', keyDown: []rune(kb.ArrowDown)[0]}

// press sends a key's text with its going down, as a keyboard does. Sent apart, it would reach what the key has put in focus.
func (c chromiumTab) press(key rune, withControl bool) error {
	events := kb.Encode(cmp.Or(chromiumKeys[key], key))
	down, up := events[0], events[len(events)-1]
	if withControl {
		down.Modifiers = int64(chromedp.ModifierCtrl)
	} else {
		down.Text = events[1].Text
	}
	_, errDown := chromedp.Call(c.ctx, input.DispatchKeyEvent, *down)
	_, errUp := chromedp.Call(c.ctx, input.DispatchKeyEvent, *up)
	return errors.Join(errDown, errUp)
}

func (c chromiumTab) insert(text string) error {
	_, err := chromedp.Call(c.ctx, input.InsertText, input.InsertTextParams{Text: text})
	return err
}

func (c chromiumTab) doubleClick(x, y int) error {
	click := func(count int) chromedp.Action[chromedp.Void] {
		return chromedp.MouseClickXY(float64(x), float64(y), chromedp.ClickCount(count))
	}
	return chromedp.Do(c.ctx, click(1), chromedp.Sleep(doubleClickGap), click(2))
}

//go:build unix

package console_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// firefox is a session of WebDriver BiDi, which Firefox speaks with no driver in between.
type firefox struct {
	conn   *websocket.Conn
	lastID int
}

func TestInFirefox(t *testing.T) {
	t.Parallel()
	tell(t, startFirefox(t), mainStories)
}

type object = map[string]any

func startFirefox(t *testing.T) browser {
	program, profile := servertest.Program(t, "firefox-esr"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(`user_pref("network.dns.disabled", true);`), 0o600))
	process := exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "--window-size=1280,900")
	process.Env, process.SysProcAttr = append(os.Environ(), "HOME="+profile), &syscall.SysProcAttr{Setpgid: true}
	log, err := process.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		_ = process.Wait()
	})
	var address string
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "WebDriver BiDi listening on ")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	conn, _, err := websocket.Dial(t.Context(), address+"/session", nil) //nolint:bodyclose // the connection owns it
	require.NoError(t, err)
	conn.SetReadLimit(-1)
	f := &firefox{conn: conn}
	require.NoError(t, f.call("session.new", object{"capabilities": object{}}, nil))
	return func(t *testing.T) tab {
		var created struct{ Context string }
		require.NoError(t, f.call("browsingContext.create", object{"type": "tab"}, &created))
		t.Cleanup(func() { require.NoError(t, f.call("browsingContext.close", object{"context": created.Context}, nil)) })
		return firefoxTab{f, created.Context}
	}
}

// call expects the next message to be its answer, since the session subscribes to no events.
func (f *firefox) call(method string, parameters object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2**patience)
	defer cancel()
	f.lastID++
	var answer struct {
		Type, Message string
		Result        json.RawMessage
	}
	err := errors.Join(wsjson.Write(ctx, f.conn, object{"id": f.lastID, "method": method, "params": parameters}), wsjson.Read(ctx, f.conn, &answer))
	switch {
	case err != nil:
		return err
	case answer.Type != "success":
		return fmt.Errorf("%s: %s", method, answer.Message)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

type firefoxTab struct {
	*firefox
	context string
}

func (f firefoxTab) navigate(url string) error {
	return f.call("browsingContext.navigate", object{"context": f.context, "url": url, "wait": "complete"}, nil)
}

func (f firefoxTab) toFront() error {
	return f.call("browsingContext.activate", object{"context": f.context}, nil)
}

func (f firefoxTab) evaluate(script string) (string, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", object{"expression": script, "target": object{"context": f.context}, "awaitPromise": true}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

func (f firefoxTab) perform(device string, actions ...object) error {
	return f.call("input.performActions", object{"context": f.context, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (f firefoxTab) press(key rune, withControl bool) error {
	const control = '\uE009'
	move := func(way string, key rune) object { return object{"type": way, "value": string(key)} }
	if withControl {
		return f.perform("key", move("keyDown", control), move("keyDown", key), move("keyUp", key), move("keyUp", control))
	}
	return f.perform("key", move("keyDown", key), move("keyUp", key))
}

func (f firefoxTab) insert(text string) error {
	literal, _ := json.Marshal(text) // strings always marshal
	_, err := f.evaluate(fmt.Sprintf(`String(document.execCommand("insertText", false, %s))`, literal))
	return err
}

func (f firefoxTab) doubleClick(x, y int) error {
	down, up := object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0}
	return f.perform("pointer", object{"type": "pointerMove", "x": x, "y": y}, down, up, object{"type": "pause", "duration": doubleClickGap.Milliseconds()}, down, up)
}

package servertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var binaryDir string

var buildBinary = sync.OnceValues(func() (path string, err error) {
	if binaryDir, err = os.MkdirTemp("", "sequent-binary"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "sequent")
	build := exec.Command("go", "build", "-tags", "gms_pure_go", "-ldflags=-s -w", "-o", path, "github.com/sequentdb/sequent/cmd/sequent")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	return path, nil
})

// Main is the TestMain of a package that uses the binary. It removes the binary afterwards.
func Main(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(binaryDir)
}

// Binary returns the path of the sequent command: $SEQUENT_TEST_BINARY, or one that is built on the first call.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("SEQUENT_TEST_BINARY"); path != "" {
		return path
	}
	path, err := buildBinary()
	require.NoError(t, err)
	return path
}

// Program returns the path of an outside program. Without it the test is skipped, or fails when CI=true.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed", name)
	}
	require.NoError(t, err)
	return path
}

// Process is `sequent serve`, running. It is killed when the test ends.
type Process struct {
	// Addr is the host:port for MySQL clients, and URL is where HTTP is served.
	Addr, URL string
	command   *exec.Cmd
	logEnded  chan struct{}
	t         testing.TB
}

// Spawn runs the binary on free ports with a data directory and further flags, and returns once it is ready.
func Spawn(t testing.TB, data string, flags ...string) *Process {
	t.Helper()
	arguments := append([]string{"serve", "--data", data, "--listen", anyPort, "--http", anyPort, "--log-format", "json"}, flags...)
	p := &Process{command: exec.Command(Binary(t), arguments...), logEnded: make(chan struct{}), t: t}
	stderr, err := p.command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, p.command.Start())
	t.Cleanup(p.Kill)
	ready := make(chan struct{})
	go p.followLog(bufio.NewScanner(stderr), ready)
	select {
	case <-ready:
	case <-p.logEnded:
		t.Fatal("the server stopped before it was ready")
	}
	return p
}

func (p *Process) followLog(lines *bufio.Scanner, ready chan<- struct{}) {
	defer close(p.logEnded)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		p.t.Log(lines.Text())
		var record struct{ Msg, MySQL, HTTP string }
		if json.Unmarshal(lines.Bytes(), &record) == nil && record.Msg == "ready" {
			p.Addr, p.URL = record.MySQL, record.HTTP
			close(ready)
		}
	}
}

// Connect opens a connection as root to the database sequent.
func (p *Process) Connect(options ...Option) *Client {
	p.t.Helper()
	return Connect(p.t, p.Addr, options...)
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.command.Process.Pid }

// Stop sends a signal and waits for the process to end. The error is nil if it ended cleanly.
func (p *Process) Stop(signal os.Signal) error {
	if err := p.command.Process.Signal(signal); err != nil {
		return err
	}
	<-p.logEnded
	return p.command.Wait()
}

// Kill is kill -9.
func (p *Process) Kill() { _ = p.Stop(os.Kill) }

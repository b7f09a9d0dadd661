// Package servertest starts real Sequent servers for tests, in the test's own
// process or as the built binary, and talks to them through go-sql-driver/mysql.
package servertest

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
)

// anyPort is where test servers listen.
const anyPort = "127.0.0.1:0"

// Server is a server in the test's process. It is closed when the test ends.
type Server struct {
	*instance.Instance
	// Config is what the next Restart uses.
	Config instance.Config
	t      testing.TB
}

// Start starts a server on free ports with a new data directory. Options may change its configuration.
func Start(t testing.TB, options ...func(*instance.Config)) *Server {
	t.Helper()
	s := &Server{t: t, Config: instance.Config{
		Data: t.TempDir(), Listen: anyPort, HTTP: anyPort,
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}}
	for _, option := range options {
		option(&s.Config)
	}
	s.Restart()
	t.Cleanup(s.stop)
	return s
}

// Restart closes the server if it runs, and starts it on the same data and new ports. Clients must connect again.
func (s *Server) Restart() {
	s.t.Helper()
	s.stop()
	var err error
	s.Instance, err = instance.Start(s.Config)
	require.NoError(s.t, err)
}

func (s *Server) stop() {
	if s.Instance != nil {
		require.NoError(s.t, s.Close())
	}
}

// Addr returns the host:port for MySQL clients.
func (s *Server) Addr() string { return s.SQL.Addr().String() }

// Connect opens a connection as root to the database sequent.
func (s *Server) Connect(options ...Option) *Client {
	s.t.Helper()
	return Connect(s.t, s.Addr(), append([]Option{As("root", s.Config.RootPassword)}, options...)...)
}

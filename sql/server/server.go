// Package server speaks MySQL for an engine. It runs Sequent's statements itself,
// and gives all others to go-mysql-server, which sees streams, patterns and
// queries as tables.
//
// A statement is first planned, which checks its names and the user's privileges
// and changes nothing, and then performed. Preparing one only plans it.
//
// pipeline.go has the steps that every statement takes, and statements.go names the
// internal package that plans each kind. Those know nothing of the session.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/variables"
	"github.com/dolthub/vitess/go/mysql"
	vitesslog "github.com/dolthub/vitess/go/vt/log"
	"github.com/sirupsen/logrus"

	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/namedlock"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/server/internal/show"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
)

// mysqlVersion is what clients are told, so that they use the features of MySQL 8. It agrees with grammar.Version.
const mysqlVersion = "8.0.33-Sequent"

// Config says how to serve.
type Config struct {
	Engine *engine.Engine
	// Kafka runs sources and sinks. Without it their statements are refused.
	Kafka connector.Manager
	// Replication is set on the primary of a replicated group.
	Replication connector.Replication
	// RootPassword, if set, becomes root's, and lets root in from any host.
	RootPassword string
	// TLS is offered to clients, and RequireTLS refuses those that do not take it.
	TLS        *tls.Config
	RequireTLS bool
	Logger     *slog.Logger
}

// Server is a running MySQL server.
type Server struct {
	config   Config
	engine   *engine.Engine
	sql      *sqle.Engine
	tables   *tables.Manager
	guard    *access.Guard
	status   *show.Status
	log      *slog.Logger
	listener *wire.Listener
	// alive ends at Close, and every statement with it.
	alive context.Context
	stop  context.CancelFunc
	// connections maps a connection's id to its *wire.Conn.
	connections sync.Map
	processes   atomic.Uint64
	locks       namedlock.Table
}

// Start serves the connections of a listener until Close.
func Start(listener net.Listener, config Config) (*Server, error) {
	if err := configureLibraries(); err != nil {
		return nil, err
	}
	s := &Server{config: config, engine: config.Engine, tables: tables.NewManager(config.Engine), log: config.Logger}
	if manager, shapes := config.Kafka.(connector.FullManager); shapes {
		sh, err := s.newShaper()
		if err != nil {
			return nil, err
		}
		manager.ShapeWith(sh.shape)
	}
	s.sql = newSQLEngine(relation.NewProvider(config.Engine))
	s.status = show.NewStatus(s.sql.ProcessList)
	if err := s.openAccounts(); err != nil {
		return nil, err
	}
	s.alive, s.stop = context.WithCancel(context.Background())
	s.listener = wire.Listen(listener)
	// The library lets anyone through to the handler, where the client logs in.
	protocol, err := mysql.NewFromListener(s.listener, mysql.NewAuthServerNone(), handler{s}, 0, 0)
	if err != nil {
		return nil, err
	}
	go protocol.Accept()
	return s, nil
}

// starting keeps the servers of one process apart while go-mysql-server resets its global counters.
var starting sync.Mutex

func newSQLEngine(databases sql.DatabaseProvider) *sqle.Engine {
	starting.Lock()
	defer starting.Unlock()
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: plain.ViewParser()}}
	rules := analyzer.NewBuilder(databases).AddOverrides(overrides).Build()
	rules.Catalog.InfoSchema = show.InformationSchema(rules.Catalog.InfoSchema)
	return sqle.New(rules, nil)
}

func (s *Server) openAccounts() (err error) {
	s.guard, err = access.Open(s.sql.Analyzer.Catalog.MySQLDb, s.engine.Catalog().Users(), s.config.RootPassword, func(users []byte) error {
		return s.engine.Define(func(c *ingest.Change) error {
			c.SetUsers(users)
			return nil
		})
	})
	return err
}

// configureLibraries sets the libraries' global state. Their logs only repeat errors that clients are sent.
var configureLibraries = sync.OnceValue(func() error {
	variables.InitStatusVariables()
	logrus.SetOutput(io.Discard)
	logrus.SetLevel(logrus.PanicLevel)
	vitesslog.Info, vitesslog.Warning, vitesslog.Error = func(...any) {}, func(...any) {}, func(...any) {}
	vitesslog.Infof, vitesslog.Warningf = func(string, ...any) {}, func(string, ...any) {}
	vitesslog.Errorf = func(format string, args ...any) { slog.Debug("protocol error", "detail", fmt.Sprintf(format, args...)) }
	return sql.SystemVariables.AssignValues(map[string]any{
		"local_infile":       1,
		"secure_file_priv":   "NULL",
		"max_allowed_packet": wire.MaxStatementSize,
		"max_connections":    wire.MaxConnections,
		"protocol_version":   10,
		"version":            mysqlVersion,
		"version_comment":    "Sequent",
	})
})

// Addr returns the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Dial returns an in-process connection on which a MySQL client logs in as over
// TCP. Accounts are matched against remote, and it counts as encrypted for RequireTLS.
func (s *Server) Dial(remote net.Addr) (net.Conn, error) { return s.listener.Dial(remote) }

// Close interrupts the running statements, rolls back open transactions, and returns when all connections have ended.
func (s *Server) Close() error {
	s.stop()
	return s.listener.Close()
}

func (s *Server) killConnection(id uint32) error {
	if conn, open := s.connections.Load(id); open {
		conn.(*wire.Conn).Close()
	}
	return nil
}

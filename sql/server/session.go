package server

import (
	"context"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
	"github.com/sequentdb/sequent/sql/server/internal/write"
)

// session is the state of one logged-in connection. It runs one statement at a time.
type session struct {
	*sql.BaseSession
	server *Server
	conn   *wire.Conn
	mysql  *mysql.Conn
	// prepared holds the texts of PREPARE, by name in lower case.
	prepared map[string]string

	// txn takes all writes. It is empty between transactions.
	txn *ingest.Txn
	// tables holds the changes of reference tables until they are committed with txn.
	tables *tables.Txn
	transaction
	// nextMode is that of SET TRANSACTION, until the transaction that it is for has ended.
	nextMode *accessMode
	// target is that of the latest INSERT into a stream.
	target *write.Target

	statement statement
	// mu guards the statement's open scans and the warnings, since go-mysql-server reads some tables in goroutines.
	mu sync.Mutex
}

func (s *Server) newSession(c *mysql.Conn, conn *wire.Conn) (*session, error) {
	base, err := sql.BaseSessionFromConnection(s.alive, c, s.Addr().String())
	return &session{BaseSession: base, server: s, conn: conn, mysql: c, prepared: map[string]string{}, txn: s.engine.Log.Begin(), tables: s.tables.Begin()}, err
}

func sessionOf(ctx *sql.Context) *session { return ctx.Session.(*session) }

func (s *session) newContext(parent context.Context, text string) *sql.Context {
	ctx := sql.NewContext(parent,
		sql.WithSession(s),
		sql.WithQuery(text),
		sql.WithPid(s.server.processes.Add(1)),
		sql.WithMemoryManager(s.server.sql.MemoryManager),
		sql.WithServices(sql.Services{KillConnection: s.server.killConnection, LoadInfile: s.conn.LoadInfile}),
	)
	ctx.ProcessList = s.server.guard.Processes(ctx, s.server.sql.ProcessList)
	return ctx
}

// end gives up what the session holds.
func (s *session) end() {
	s.rollback()
	_, _ = s.server.sql.LS.ReleaseAll(s.newContext(context.Background(), ""))
}

// catalog returns the definitions that the statement is planned against.
func (s *session) catalog() *catalog.Catalog {
	if s.statement.declared != nil {
		return s.statement.declared
	}
	return s.server.engine.Catalog()
}

// maxWarnings is how many warnings of a statement are kept, as in MySQL.
const maxWarnings = 1024

// Warn implements sql.Session.
func (s *session) Warn(warning *sql.Warning) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.WarningCount() < maxWarnings {
		s.BaseSession.Warn(warning)
	}
}

// advise adds one of Sequent's own warnings.
func advise(ctx *sql.Context, format string, args ...any) { ctx.Warn(codeAdvice, format, args...) }

// note says that IF EXISTS or IF NOT EXISTS made a statement do nothing.
func note(ctx *sql.Context, cause error) {
	refusal := mysqlError(cause)
	ctx.Session.Warn(&sql.Warning{Level: "Note", Code: refusal.Num, Message: refusal.Message})
}

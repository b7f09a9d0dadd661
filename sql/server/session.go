package server

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/sql/server/internal/define"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/namedlock"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/reading"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/server/internal/show"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
	"github.com/sequentdb/sequent/sql/server/internal/write"
	"github.com/sequentdb/sequent/storage/memory"
)

// session is the state of one logged-in connection. It runs one statement at a time.
type session struct {
	*sql.BaseSession
	transaction.Statements
	server *Server
	conn   *wire.Conn
	mysql  *mysql.Conn
	// alive is the server's, with the session's reader attached.
	alive context.Context

	scope  *lookup.Scope
	txn    *transaction.Txn
	reader *relation.Reader
	plain  *plain.Planner
	write  *write.Writer
	define *define.Planner
	show   *show.Planner
	locks  *namedlock.Owner

	// rules say how the client writes its statements.
	rules reading.Rules
	// prepared holds the texts of PREPARE, by name in lower case.
	prepared map[string]string
	// kept is the memory of those texts and of the user's variables, and sizes has a claim for each.
	kept  *memory.Holder
	sizes map[string]*memory.Claim
	// warningsBefore are the warnings of the statement before the running one.
	warningsBefore []*sql.Warning
	// mu guards the warnings, since go-mysql-server reads some tables in goroutines.
	mu sync.Mutex
}

var _ sql.TransactionSession = (*session)(nil)

func (s *Server) newSession(c *mysql.Conn, conn *wire.Conn) (*session, error) {
	base, err := sql.BaseSessionFromConnection(s.alive, c, s.Addr().String())
	if err != nil {
		return nil, err
	}
	scope := &lookup.Scope{Engine: s.engine, Memory: conn.Memory, Guard: s.guard, Kafka: s.config.Kafka, Replication: s.config.Replication}
	txn := transaction.New(scope, s.tables)
	reader := relation.NewReader(scope, txn, s.sql.ProcessList)
	planner := plain.NewPlanner(s.sql, scope, txn, reader)
	locks := s.locks.NewOwner(c.ConnectionID, conn.Memory)
	created := &session{
		locks:       locks,
		BaseSession: base,
		Statements:  txn.Statements(),
		server:      s,
		conn:        conn,
		mysql:       c,
		alive:       locks.Attach(planner.Attach(reader.Attach(s.alive))),
		scope:       scope,
		txn:         txn,
		reader:      reader,
		plain:       planner,
		define:      define.NewPlanner(scope, txn, planner, reader),
		show:        show.NewPlanner(scope, planner, s.status, conn.TLS()),
		prepared:    map[string]string{},
		kept:        conn.Memory.Part(),
	}
	created.write = write.NewWriter(scope, txn, planner, &created.rules)
	return created, nil
}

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

// use makes a database the current one, or none. Its name is as the client wrote it.
func (s *session) use(written string) error {
	name, err := s.rules.Charset.Decode(written)
	if err != nil {
		return err
	}
	if name != "" {
		database, err := s.plain.Database(s.newContext(s.alive, ""), name)
		if err != nil {
			return err
		}
		name = database.Name()
	}
	s.SetCurrentDatabase(name)
	s.server.sql.ProcessList.ConnectionReady(s)
	return nil
}

// end gives up what the session holds.
func (s *session) end() {
	ctx := s.newContext(context.Background(), "")
	s.txn.Rollback(ctx)
	s.kept.Close()
	s.locks.ReleaseAll()
}

var errShuttingDown = mysql.NewSQLError(mysql.ERServerShutdown, mysql.SSServerShutdown, "the server is shutting down")

// asProcess does some work where SHOW PROCESSLIST shows it, and KILL or a disconnect stops it.
func (s *session) asProcess(text string, work func(*sql.Context) error) (err error) {
	client := clientOf(s.mysql)
	held := s.server.openHolder(memory.Statement, client)
	defer held.Close()
	interruptible, interrupt := context.WithCancelCause(memory.With(s.alive, held))
	defer interrupt(nil)
	client.interrupt.Store(&interrupt)
	processes := s.server.sql.ProcessList
	ctx, err := processes.BeginQuery(s.newContext(interruptible, text), text)
	if err != nil {
		return err
	}
	defer processes.EndQuery(ctx)
	s.conn.BeginStatement(func() { interrupt(nil) })
	defer s.endStatement(ctx)
	err = s.recovering(func() error { return work(ctx) })
	switch cause := context.Cause(interruptible); {
	case err == nil:
	case s.server.alive.Err() != nil:
		return errShuttingDown
	case errors.Is(cause, memory.ErrFull):
		return cause
	default:
		return s.scope.Discreet(ctx, err)
	}
	return nil
}

func (s *session) endStatement(ctx *sql.Context) {
	s.reader.EndStatement()
	s.warningsBefore = nil
	s.conn.EndStatement()
	s.reportStatus(ctx)
}

// statusNoBackslashEscapes tells drivers how to write a string.
const statusNoBackslashEscapes = 0x200

func (s *session) reportStatus(ctx *sql.Context) {
	s.mysql.StatusFlags = s.txn.Status(ctx)
	if s.rules.NoBackslashEscapes {
		s.mysql.StatusFlags |= statusNoBackslashEscapes
	}
}

// recovering turns a panic into an error of the statement.
func (s *session) recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.server.log.Error("a statement panicked", "connection", s.ID(), "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// maxWarnings is how many warnings of a statement are kept, as in MySQL.
const maxWarnings = 1024

// Warn implements sql.Session.
func (s *session) Warn(warning *sql.Warning) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.WarningCount() < maxWarnings {
		warning.Message = failure.Cut(warning.Message)
		s.BaseSession.Warn(warning)
	}
}

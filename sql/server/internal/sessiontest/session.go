// Package sessiontest gives the tests of the SQL front's packages what a session gives those packages: a real
// engine on a disk in memory, accounts, a transaction and a statement's context. It has no pipeline and no client.
package sessiontest

import (
	"log/slog"
	"sync"
	"testing"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/variables"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/define"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/reading"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/server/internal/show"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/sql/server/internal/write"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/storagetest"
)

// Session is one user's, in the database sequent.
type Session struct {
	*shared
	// Ctx serves for each of its statements.
	Ctx    *sql.Context
	Scope  *lookup.Scope
	Txn    *transaction.Txn
	Reader *relation.Reader
	Plain  *plain.Planner
	Define *define.Planner
	Write  *write.Writer
}

// shared is what the sessions of one test have in common.
type shared struct {
	t       *testing.T
	engine  *engine.Engine
	library *sqle.Engine
	guard   *access.Guard
	tables  *tables.Manager
}

var initLibrary = sync.OnceFunc(variables.InitStatusVariables)

// New opens an empty store, runs some statements, and returns root's session. Its tests cannot be parallel,
// since go-mysql-server resets global counters for each engine.
func New(t *testing.T, statements ...string) *Session {
	t.Helper()
	initLibrary()
	log := slog.New(slog.DiscardHandler)
	store, err := storage.Open("data", storage.Options{FS: storagetest.NewDisk().FS(), Logger: log})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	e, err := engine.Open(store, engine.Options{Compiler: plan.Compiler{}, Logger: log})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, e.Close()) })

	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: plain.ViewParser()}}
	rules := analyzer.NewBuilder(relation.NewProvider(e)).AddOverrides(overrides).Build()
	rules.Catalog.InfoSchema = show.InformationSchema(rules.Catalog.InfoSchema)
	library := sqle.New(rules, nil)
	guard, err := access.Open(library.Analyzer.Catalog.MySQLDb, nil, "", func([]byte) error { return nil })
	require.NoError(t, err)
	root := (&shared{t, e, library, guard, tables.NewManager(e)}).As("root")
	root.Exec(statements...)
	return root
}

type librarySession struct {
	*sql.BaseSession
	transaction.Statements
}

// As returns a new session of a user.
func (sh *shared) As(user string) *Session {
	s := &Session{shared: sh, Scope: &lookup.Scope{Engine: sh.engine, Guard: sh.guard}}
	s.Txn = transaction.New(s.Scope, sh.tables)
	s.Reader = relation.NewReader(s.Scope, s.Txn, sh.library.ProcessList)
	s.Plain = plain.NewPlanner(sh.library, s.Scope, s.Txn, s.Reader)
	s.Define = define.NewPlanner(s.Scope, s.Txn, s.Plain, s.Reader)
	s.Write = write.NewWriter(s.Scope, s.Txn, s.Plain, &reading.Rules{})
	base := sql.NewBaseSessionWithClientServer("", sql.Client{User: user, Address: "localhost"}, 1)
	base.SetCurrentDatabase(engine.DefaultDatabase)
	s.Ctx = sql.NewContext(s.Plain.Attach(s.Reader.Attach(sh.t.Context())), sql.WithSession(librarySession{base, s.Txn.Statements()}))
	sh.t.Cleanup(func() { s.Txn.Rollback(s.Ctx) })
	return s
}

// Own parses one of Sequent's own statements.
func Own[S syntax.Statement](s *Session, text string) S {
	s.t.Helper()
	parsed, _, err := syntax.Parse(text)
	require.NoError(s.t, err)
	return parsed.(S)
}

// Parse parses a statement of plain SQL.
func (s *Session) Parse(text string) sqlparser.Statement {
	s.t.Helper()
	parsed, _, err := plain.Parse(s.Ctx, text)
	require.NoError(s.t, err)
	return parsed
}

// Exec runs what sets a test up: CREATE STREAM, CREATE PATTERN and plain SQL.
func (s *Session) Exec(statements ...string) {
	s.t.Helper()
	for _, text := range statements {
		s.Query(text)
	}
}

// Query is Exec for one statement, and returns its rows.
func (s *Session) Query(text string) []string {
	s.t.Helper()
	return s.Rows(s.plan(text))
}

func (s *Session) plan(text string) (action.Action, error) {
	if syntax.Recognize(text) {
		statement := Own[syntax.Statement](s, text)
		if stream, ok := statement.(*syntax.CreateStream); ok {
			return s.Define.CreateStream(s.Ctx, stream)
		}
		return s.Define.CreatePattern(s.Ctx, statement.(*syntax.CreatePattern))
	}
	parsed := s.Parse(text)
	if planned, ours, err := s.Write.Plan(s.Ctx, parsed, text); ours {
		return planned, err
	}
	return s.Plain.Plan(s.Ctx, parsed, text)
}

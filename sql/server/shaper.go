package server

import (
	"context"
	"errors"
	"fmt"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/server/internal/shape"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/storage/memory"
)

// shaper runs the WHERE and RETURN of sinks. Only a user with SUPER can write those, and a sink
// outlasts its maker's account. So it has accounts of its own, where root is the only one.
type shaper struct {
	server  *Server
	library *sqle.Engine
	guard   *access.Guard
}

func (s *Server) newShaper() (sh *shaper, err error) {
	sh = &shaper{server: s, library: newSQLEngine(relation.NewProvider(s.engine))}
	sh.guard, err = access.Open(sh.library.Analyzer.Catalog.MySQLDb, nil, "", func([]byte) error { return nil })
	return sh, err
}

// shapingSession is what go-mysql-server needs of one.
type shapingSession struct {
	*sql.BaseSession
	transaction.Statements
}

// shape is a connector.Shaper.
func (sh *shaper) shape(parent context.Context, sink *catalog.Sink, messages []connector.Message) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	running, stop := context.WithCancelCause(parent)
	defer stop(nil)
	held := sh.server.engine.Memory.Open(memory.Statement, 0, stop)
	defer held.Close()
	scope := &lookup.Scope{Engine: sh.server.engine, Memory: held, Guard: sh.guard}
	txn := transaction.New(scope, sh.server.tables)
	reader := relation.NewReader(scope, txn, sh.library.ProcessList)
	planner := plain.NewPlanner(sh.library, scope, txn, reader)
	locks := sh.server.locks.NewOwner(0, held)
	defer locks.ReleaseAll()
	session := shapingSession{sql.NewBaseSessionWithClientServer("", sql.Client{User: "root", Address: "localhost"}, 0), txn.Statements()}
	session.SetCurrentDatabase(sink.Database)
	ctx := sql.NewContext(locks.Attach(planner.Attach(reader.Attach(memory.With(running, held)))), sql.WithSession(session))
	defer txn.Rollback(ctx)
	if err := ctx.SetSessionVariable(ctx, "time_zone", "+00:00"); err != nil {
		return err
	}
	if err := shape.Apply(ctx, sink, messages); err != nil {
		return errors.Join(err, context.Cause(running))
	}
	return nil
}

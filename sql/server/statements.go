package server

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/backup"
	"github.com/sequentdb/sequent/sql/server/internal/dump"
	"github.com/sequentdb/sequent/sql/server/internal/explain"
	"github.com/sequentdb/sequent/sql/server/internal/show"
	"github.com/sequentdb/sequent/sql/server/internal/subscribe"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
	"github.com/sequentdb/sequent/sql/syntax"
)

// planOwn checks one of Sequent's own statements.
func (s *session) planOwn(ctx *sql.Context, statement syntax.Statement) (action.Action, error) {
	switch st := statement.(type) {
	case *syntax.Declare:
		return s.define.Declare(ctx, st, s.planOwn)
	case *syntax.CreateStream:
		return s.define.CreateStream(ctx, st)
	case *syntax.AlterStream:
		return s.define.AlterStream(ctx, st)
	case *syntax.Advance:
		return s.define.Advance(ctx, st)
	case *syntax.CreatePattern:
		return s.define.CreatePattern(ctx, st)
	case *syntax.AlterPattern:
		return s.define.AlterPattern(ctx, st)
	case *syntax.CreateSource:
		return s.define.CreateSource(ctx, st)
	case *syntax.CreateSink:
		return s.define.CreateSink(ctx, st)
	case *syntax.ExplainCreate:
		return s.define.ExplainCreate(ctx, st)
	case *syntax.Alter:
		return s.define.Alter(ctx, st)
	case *syntax.Drop:
		return s.define.Drop(ctx, st)
	case *syntax.Backtest:
		return s.reader.Backtest(ctx, st)
	case *syntax.Evaluate:
		return s.reader.Evaluate(ctx, st)
	case *syntax.Subscribe:
		return subscribe.Plan(ctx, s.scope, s.plain, st)
	case *syntax.Explain:
		return explain.Plan(ctx, s.scope, st)
	case *syntax.Show:
		return s.show.List(ctx, st)
	case *syntax.ShowCreate:
		return s.show.Create(ctx, st)
	case *syntax.ShowLateEvents:
		return s.show.LateEvents(ctx, st)
	case *syntax.ShowRejectedRecords:
		return s.show.RejectedRecords(ctx, st)
	case *syntax.ShowReplication:
		return s.show.Replication(ctx)
	case *syntax.ShowWrites:
		s.txn.KeepNextMode()
		return show.Writes(ctx, s.txn.Writes(), s.warningsBefore), nil
	case *syntax.Backup:
		return backup.Plan(ctx, s.scope)
	}
	return action.Action{}, fmt.Errorf("internal error: nothing plans a %T", statement)
}

// planPlain checks a statement of MySQL's language. go-mysql-server runs those that nothing here takes.
func (s *session) planPlain(ctx *sql.Context, parsed sqlparser.Statement, text string) (action.Action, error) {
	if err := s.scope.Guard.CheckStatement(ctx, parsed); err != nil {
		return action.Action{}, err
	}
	if err := s.write.Refuse(ctx, parsed); err != nil {
		return action.Action{}, err
	}
	if err := dump.Refuse(ctx, s.scope, parsed); err != nil {
		return action.Action{}, err
	}
	dialect.ApplyStrictMode(ctx, parsed)
	switch st := parsed.(type) {
	case *sqlparser.Prepare:
		return action.Effect(func(ctx *sql.Context) error { return s.prepareNamed(ctx, st) }), nil
	case *sqlparser.Execute:
		return action.Action{Run: func(ctx *sql.Context, out *action.Output) error { return s.executeNamed(ctx, st, out) }}, nil
	case *sqlparser.Deallocate:
		return action.Effect(func(*sql.Context) error { return s.deallocateNamed(st.Name) }), nil
	case *sqlparser.Show:
		s.txn.KeepNextMode()
		return s.show.MySQL(ctx, st, text, s.warningsBefore)
	case *sqlparser.Set:
		if text == odbcGreeting {
			clientOf(s.mysql).lacksJSON = true
		}
		if dump.IsGreeting(text) {
			s.show.BeginDump(&dump.Taker{IsMySQLs: s.conn.Library() == wire.MySQLLibrary})
		}
		if planned, ours := s.txn.PlanSet(st); ours {
			return planned, nil
		}
	case *sqlparser.LockTables:
		return s.plain.LockTables(ctx, st)
	}
	if planned, ours := s.define.Table(ctx, parsed, text); ours {
		return planned, nil
	}
	if planned, ours, err := s.write.Plan(ctx, parsed, text); ours {
		return planned, err
	}
	return s.plain.Plan(ctx, parsed, text)
}

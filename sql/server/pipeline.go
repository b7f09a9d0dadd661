package server

import (
	"cmp"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/explain"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/parameter"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/reading"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/sql/server/internal/wire"
	"github.com/sequentdb/sequent/sql/server/internal/write"
	"github.com/sequentdb/sequent/sql/syntax"
)

var errSeveralStatements = mysql.NewSQLError(mysql.ERParseError, mysql.SSClientError,
	"the text holds several statements; send one at a time, or turn on the client's option for multiple statements")

// oneStatement reads a text that may hold no more than that.
func oneStatement(rules reading.Rules, text string) (string, error) {
	statement, rest, err := rules.Next(text)
	if rest != "" {
		return "", errSeveralStatements
	}
	return statement, err
}

// answer runs one statement and sends its result. The error is for the protocol's
// library, which is not told of a failure that was sent after some rows.
func (s *session) answer(text string, parameters []sqltypes.Value, prepared bool, send func(*sqltypes.Result) error) (succeeded bool, err error) {
	reply := s.conn.NewReply(prepared, send)
	s.server.status.Questions.Add(1)
	s.warningsBefore = s.Warnings()
	s.ClearWarnings()
	done, err := s.insertBriefly(text, parameters, reply)
	if !done {
		err = s.asProcess(text, func(ctx *sql.Context) error {
			return s.atomically(ctx, reply, func() error { return s.execute(ctx, text, parameters, s.output(ctx, reply)) })
		})
	}
	if err != nil {
		refusal := failure.Of(err)
		s.Warn(&sql.Warning{Level: "Error", Code: refusal.Num, Message: refusal.Message})
		return false, reply.Fail(refusal)
	}
	return true, reply.End(s.WarningCount())
}

// insertBriefly is the way round the pipeline for a [write.Brief]. It returns false, having changed nothing, for any other statement.
func (s *session) insertBriefly(text string, parameters []sqltypes.Value, reply *wire.Reply) (done bool, err error) {
	brief, ok := write.ScanBrief(text)
	if !ok || s.txn.HasNextMode() {
		return false, nil
	}
	ctx := s.newContext(s.alive, text)
	if !s.write.PlanBrief(ctx, &brief) {
		return false, nil
	}
	done = true // also if it panics
	err = s.recovering(func() error {
		return s.atomically(ctx, reply, func() (err error) {
			done, err = s.write.RunBrief(ctx, &brief, parameters, s.output(ctx, reply))
			return err
		})
	})
	if done {
		s.endStatement(ctx)
	}
	return done, err
}

// atomically undoes a statement that fails or panics.
func (s *session) atomically(ctx *sql.Context, reply *wire.Reply, run func() error) error {
	return s.txn.Atomically(ctx, func() error {
		err := s.recovering(run)
		if err == nil {
			s.txn.Count(reply.RowsChanged())
		}
		return err
	})
}

func (s *session) output(ctx *sql.Context, reply *wire.Reply) *action.Output {
	return action.NewOutput(ctx, reply, clientOf(s.mysql).lacksJSON)
}

// execute plans and runs one statement. What it writes is in the transaction when it returns.
func (s *session) execute(ctx *sql.Context, text string, parameters []sqltypes.Value, out *action.Output) error {
	if done, err := s.write.Directly(ctx, text, parameters, out); done {
		return err
	}
	if err := claimText(ctx, text, parameters); err != nil {
		return err
	}
	text, err := parameter.Bind(text, parameters)
	if err != nil {
		return err
	}
	planned, err := s.plan(ctx, text)
	if err != nil {
		return s.placed(ctx, err, text)
	}
	if access.ChangesAccounts(text) {
		s.txn.NoteAccountChange()
	}
	return syntax.Locate(s.run(ctx, text, planned, out), text)
}

// placed gives the error of planning a statement its line and column there.
func (s *session) placed(ctx *sql.Context, err error, text string) error {
	return s.plain.PlaceUnknownName(ctx, syntax.Locate(err, text), text)
}

// plan routes a statement to the parser of its language, and checks it. It changes nothing.
func (s *session) plan(ctx *sql.Context, text string) (action.Action, error) {
	if syntax.Recognize(text) {
		parsed, _, err := syntax.Parse(text)
		if err != nil {
			return action.Action{}, failure.Syntax(err)
		}
		if !explain.DescribesTable(ctx, s.scope, parsed) {
			return s.planOwn(ctx, parsed)
		}
	}
	text, options := access.CutOptions(text)
	parsed, text, err := s.parsePlain(ctx, text)
	if errors.Is(err, sqlparser.ErrEmpty) {
		return action.Effect(func(*sql.Context) error { return nil }), nil
	} else if err != nil {
		return action.Action{}, err
	}
	if options != nil {
		return s.scope.Guard.PlanAccounts(ctx, parsed, options, func() (action.Action, error) { return s.planPlain(ctx, parsed, text) })
	}
	return s.planPlain(ctx, parsed, text)
}

// parsePlain also returns the text that the syntax tree was read from.
func (s *session) parsePlain(ctx *sql.Context, written string) (sqlparser.Statement, string, error) {
	parsed, text, err := plain.Parse(ctx, written)
	if err == nil {
		s.rules.Finish(parsed, func(name sqlparser.TableName) sql.Schema { return s.columnsOf(ctx, name) })
	}
	return parsed, text, err
}

// columnsOf returns none if the user has no table of that name.
func (s *session) columnsOf(ctx *sql.Context, name sqlparser.TableName) sql.Schema {
	database := cmp.Or(name.DbQualifier.String(), ctx.GetCurrentDatabase())
	table, _, err := s.server.sql.Analyzer.Catalog.Table(ctx, database, name.Name.String())
	if err != nil {
		return nil
	}
	return table.Schema(ctx)
}

// run starts an UPDATE or DELETE afresh if a row changed after it was
// read. The statement keeps its locks, so each round gets further.
func (s *session) run(ctx *sql.Context, text string, planned action.Action, out *action.Output) error {
	for {
		err := planned.Perform(ctx, out)
		if !transaction.IsConflict(err) {
			return err
		}
		s.txn.UndoStatement(ctx)
		s.reader.EndReads()
		s.ClearWarnings()
		if planned, err = s.plan(ctx, text); err != nil {
			return err
		}
	}
}

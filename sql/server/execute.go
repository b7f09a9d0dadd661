package server

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/syntax"
)

// statement is what a session knows only while it runs one statement.
type statement struct {
	// warningsBefore are the warnings of the statement before.
	warningsBefore []*sql.Warning
	// declared, if set, is the catalog as it will be after the statement's TYPE lines.
	declared *catalog.Catalog
	// analyzing is set while go-mysql-server chooses a plan.
	analyzing bool
	// delivery holds the matches that a subscription's filter is being asked about.
	delivery *table
	// view is the last that go-mysql-server looked up, which it parses next.
	view *catalog.View
	reads
}

// reads is what the tables of one query share.
type reads struct {
	// seq is the last event that it sees in any stream, once it has named one.
	seq *uint64
	// tables holds each pattern and table function, so that it is caught up or computed once.
	tables map[string]*table
	// hasCalls tells that there are table functions.
	hasCalls bool
	// open holds the scans under way.
	open map[*boxedRows]bool
}

// splitStatements is syntax.Split, without reading a long INSERT twice.
func splitStatements(text string) (first, rest string) {
	if first = strings.TrimRight(text, "; \t\r\n"); !strings.Contains(first, ";") {
		return first, ""
	}
	return syntax.Split(text)
}

// answer runs one statement and sends its result. The error is for the protocol's
// library, which is not told of a failure that was sent after some rows.
func (s *session) answer(text string, parameters []sqltypes.Value, prepared bool, send func(*sqltypes.Result) error) (succeeded bool, err error) {
	reply := s.conn.NewReply(prepared, send)
	s.statement.warningsBefore = s.Warnings()
	s.ClearWarnings()
	done, err := s.insertBriefly(text, parameters, reply)
	if !done {
		err = s.asProcess(text, func(ctx *sql.Context) error {
			return s.atomically(ctx, func() error { return s.execute(ctx, text, parameters, &output{Reply: reply, ctx: ctx}) })
		})
	}
	if err != nil {
		refusal := mysqlError(err)
		s.Warn(&sql.Warning{Level: "Error", Code: refusal.Num, Message: refusal.Message})
		return false, reply.Fail(refusal)
	}
	return true, reply.End(s.WarningCount())
}

// asProcess does some work where SHOW PROCESSLIST shows it, and KILL or a disconnect stops it.
func (s *session) asProcess(text string, work func(*sql.Context) error) (err error) {
	interruptible, interrupt := context.WithCancel(s.server.alive)
	defer interrupt()
	processes := s.server.sql.ProcessList
	ctx, err := processes.BeginQuery(s.newContext(interruptible, text), text)
	if err != nil {
		return err
	}
	defer processes.EndQuery(ctx)
	s.conn.BeginStatement(interrupt)
	defer s.endStatement(ctx)
	if err = s.recovering(func() error { return work(ctx) }); err != nil && s.server.alive.Err() != nil {
		return errShuttingDown
	}
	return err
}

func (s *session) endStatement(ctx *sql.Context) {
	s.endReads()
	s.statement = statement{}
	s.conn.EndStatement()
	s.reportStatus(ctx)
}

func (s *session) endReads() {
	for rows := range s.statement.open {
		rows.stop()
	}
	s.statement.reads = reads{}
	s.tables.EndStatement()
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

// execute routes one statement. Its rows, if any, are in s.txn when it returns.
func (s *session) execute(ctx *sql.Context, text string, parameters []sqltypes.Value, out *output) error {
	if done, err := s.writeDirectly(ctx, text, parameters, out); done {
		return err
	}
	text, err := bindParameters(text, parameters)
	if err != nil {
		return err
	}
	planned, err := s.planText(ctx, text)
	if err != nil {
		return s.placeUnknownName(ctx, syntax.Locate(err, text), text)
	}
	return s.performAgainOnConflict(ctx, text, planned, out)
}

// planText checks a statement of either language, and changes nothing.
func (s *session) planText(ctx *sql.Context, text string) (action, error) {
	if !syntax.Recognize(text) {
		return s.planMySQL(ctx, text)
	}
	parsed, _, err := syntax.Parse(text)
	if err != nil {
		return action{}, badSyntax{err}
	}
	if s.describesTable(parsed) {
		return s.planMySQL(ctx, text)
	}
	return s.plan(ctx, parsed)
}

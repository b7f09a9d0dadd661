package server

import (
	"errors"
	"fmt"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/rowexec"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/write"
	"github.com/sequentdb/sequent/sql/sqltype"
)

// Streams are written here and not by go-mysql-server, which would round or cut a value that does not fit.

func tableName(database, table string) sqlparser.TableName {
	return sqlparser.TableName{DbQualifier: sqlparser.NewTableIdent(database), Name: sqlparser.NewTableIdent(table)}
}

func (s *session) streamNamed(ctx *sql.Context, name sqlparser.TableName) *catalog.Stream {
	stream, _ := s.relation(ctx, name).(*catalog.Stream)
	return stream
}

// planWrite returns false for a statement that does not change a stream.
func (s *session) planWrite(ctx *sql.Context, parsed sqlparser.Statement, text string) (planned action, ours bool, err error) {
	switch p := parsed.(type) {
	case *sqlparser.Insert:
		if stream := s.streamNamed(ctx, p.Table); stream != nil {
			planned, err = s.planInsert(ctx, stream, p, text)
			return planned, true, err
		}
	case *sqlparser.Update:
		for _, name := range loneTable(p.TableExprs) {
			if stream := s.streamNamed(ctx, name); stream != nil {
				return action{}, true, appendOnly(stream, "UPDATE", "insert a new event, or DELETE the old one")
			}
		}
	case *sqlparser.Delete:
		if name, alias, ok := erasedTable(p); ok {
			if stream := s.streamNamed(ctx, name); stream != nil {
				planned, err = s.planDelete(ctx, stream, alias, p, text)
				return planned, true, err
			}
		}
	case *sqlparser.DDL:
		if stream := s.streamNamed(ctx, p.Table); stream != nil && p.Action == sqlparser.TruncateStr {
			return effect(func(ctx *sql.Context) error { return s.truncate(ctx, stream) }), true,
				s.mayChange(ctx, stream, sql.PrivilegeType_Drop)
		}
	}
	return action{}, false, nil
}

func appendOnly(stream *catalog.Stream, what, advice string) error {
	return failure(mysql.ERNonUpdateableTable, "%s is append-only, so %s is refused; %s", catalog.Describe(stream), what, advice)
}

func (s *session) mayChange(ctx *sql.Context, stream *catalog.Stream, privilege sql.PrivilegeType) error {
	if s.isReadOnly(ctx) {
		return sql.ErrReadOnlyTransaction.New()
	}
	return s.server.guard.Require(ctx, privilege, stream.Database, stream.Name)
}

// targetOf checks an INSERT's columns and its user. A producer sends the same list again and again, so the last is kept.
func (s *session) targetOf(ctx *sql.Context, stream *catalog.Stream, columns []string) (_ *write.Target, err error) {
	if err := s.mayChange(ctx, stream, sql.PrivilegeType_Insert); err != nil {
		return nil, err
	}
	if zone := sqltype.Zone(ctx); !s.target.Serves(stream, columns, zone) {
		s.target, err = write.NewTarget(stream, columns, zone)
	}
	return s.target, err
}

// writeRows reports the rows that fill appends to the target.
func (s *session) writeRows(ctx *sql.Context, target *write.Target, ignore bool, out *output, fill func() error) error {
	target.Begin(ctx, s.txn, ignore)
	err := fill()
	outcome := target.End()
	if err != nil {
		return err
	}
	for _, duplicate := range outcome.Duplicates {
		ctx.Warn(mysql.ERDupEntry, "%s", mysqlError(duplicate).Message)
	}
	if more := outcome.Skipped - uint64(len(outcome.Duplicates)); more > 0 {
		ctx.Warn(mysql.ERDupEntry, "Duplicate entries in %s more were skipped too", counted(more, "row"))
	}
	info := ""
	if records := outcome.Stored + outcome.Skipped; records != 1 {
		info = fmt.Sprintf("Records: %d  Duplicates: %d  Warnings: %d", records, outcome.Skipped, s.WarningCount())
	}
	s.reportRows(out, outcome.Stored, info)
	return nil
}

func (s *session) reportRows(out *output, rows uint64, info string) {
	s.GetLastQueryInfo().RowCount.Store(int64(rows))
	out.Changed(rows, 0, info)
}

// innerSelect is a SELECT that is a part of another statement.
type innerSelect struct {
	session *session
	bound   sql.Node
	flags   *sql.QueryFlags
}

func (s *session) bindInner(ctx *sql.Context, query sqlparser.Statement, text string) (innerSelect, error) {
	bound, flags, err := s.bind(ctx, query, text)
	return innerSelect{s, bound, flags}, err
}

// each runs the SELECT. Unlike a statement of its own, it commits nothing when it ends.
func (q innerSelect) each(ctx *sql.Context, visit func(sql.Schema, sql.Row) error) (err error) {
	analyzed, err := q.session.analyze(ctx, q.bound, q.flags)
	if err != nil {
		return err
	}
	rows, err := q.session.server.sql.Analyzer.ExecBuilder.Build(ctx, analyzed, nil)
	if err != nil {
		return err
	}
	rows = rowexec.AddExpressionCloser(ctx, analyzed, rows)
	schema := analyzed.Schema(ctx)
	for err == nil {
		var row sql.Row
		if row, err = rows.Next(ctx); errors.Is(err, io.EOF) {
			return rows.Close(ctx)
		} else if err == nil {
			err = visit(schema, row)
		}
	}
	_ = rows.Close(ctx)
	return err
}

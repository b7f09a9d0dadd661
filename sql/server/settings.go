package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
)

const (
	selectLimit = "sql_select_limit"
	// noSelectLimit is go-mysql-server's default.
	noSelectLimit = math.MaxInt32
)

func (s *session) numberSetting(ctx *sql.Context, name string) int64 {
	switch value, _ := s.GetSessionVariable(ctx, name); value := value.(type) {
	case int64:
		return value
	case int:
		return int64(value)
	}
	return 0
}

// rowLimit returns sql_select_limit, by which drivers bound a result, or -1 if there is none.
func (s *session) rowLimit(ctx *sql.Context) int64 {
	limit := s.numberSetting(ctx, selectLimit)
	if limit < 0 { // MySQL's default, 2^64-1, which the library would take for a negative LIMIT
		_ = s.SetSessionVariable(ctx, selectLimit, int64(noSelectLimit))
	}
	if limit < 0 || limit == noSelectLimit {
		return -1
	}
	return limit
}

// limitRows gives a SELECT with no LIMIT the session's. The library does so only for some plans.
func (s *session) limitRows(ctx *sql.Context, parsed sqlparser.Statement) {
	var limit **sqlparser.Limit
	switch query := parsed.(type) {
	case *sqlparser.Select:
		limit = &query.Limit
	case *sqlparser.SetOp:
		limit = &query.Limit
	default:
		return
	}
	if rows := s.rowLimit(ctx); rows >= 0 && *limit == nil {
		*limit = &sqlparser.Limit{Rowcount: sqlparser.NewIntVal(strconv.AppendInt(nil, rows, 10))}
	}
}

var errTimeLimit = failure(codeQueryTimeout, "Query execution was interrupted, maximum statement execution time exceeded")

// inTime stops a query after the session's max_execution_time.
func inTime(run func(*sql.Context, *output) error) func(*sql.Context, *output) error {
	return func(ctx *sql.Context, out *output) error {
		milliseconds := sessionOf(ctx).numberSetting(ctx, "max_execution_time")
		if milliseconds <= 0 || milliseconds > math.MaxUint32 {
			return run(ctx, out)
		}
		limited, cancel := context.WithTimeout(ctx.Context, time.Duration(milliseconds)*time.Millisecond)
		defer cancel()
		err := run(ctx.WithContext(limited), out)
		if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
			return errTimeLimit
		}
		return err
	}
}

// planLockTables checks LOCK TABLES, which dump tools send. It locks nothing, so READ needs only SELECT.
func (s *session) planLockTables(ctx *sql.Context, statement *sqlparser.LockTables) (action, error) {
	for _, lock := range statement.Tables {
		for _, name := range loneTable(sqlparser.TableExprs{lock.Table}) {
			database := cmp.Or(name.DbQualifier.String(), s.GetCurrentDatabase())
			if database == "" {
				return action{}, sql.ErrNoDatabaseSelected.New()
			}
			err := s.server.guard.Require(ctx, sql.PrivilegeType_Select, database, name.Name.String())
			if err == nil && lock.Lock != sqlparser.LockRead && lock.Lock != sqlparser.LockReadLocal {
				err = s.server.guard.Require(ctx, sql.PrivilegeType_LockTables, database, "")
			}
			if err == nil && s.relation(ctx, name) == nil {
				_, _, err = s.server.sql.Analyzer.Catalog.Table(ctx, database, name.Name.String())
			}
			if err != nil {
				return action{}, err
			}
		}
	}
	return effect(s.commit), nil
}

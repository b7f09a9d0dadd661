package server

import (
	"context"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	kinds "gopkg.in/src-d/go-errors.v1"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/history"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
)

// MySQL's numbers for errors and warnings that vitess has no name for.
const (
	codeUnknownPrepared   = 1243
	codeNotPreparable     = 1295
	codeNoSuchSavepoint   = 1305
	codeWrongObject       = 1347
	codeTooManyParameters = 1390
	codeTableRedefined    = 1412
	codeTooDeep           = 1436
	codeTooManyPrepared   = 1461
	codeWrongArgumentList = 1582
	codeAdvice            = 1642 // what SIGNAL's warnings have
	codeQueryTimeout      = 3024
	codeInsecureTransport = 3159
	codeInUse             = 3730
)

var (
	errShuttingDown      = mysql.NewSQLError(mysql.ERServerShutdown, mysql.SSServerShutdown, "the server is shutting down")
	errInterrupted       = mysql.NewSQLError(mysql.ERQueryInterrupted, mysql.SSQueryInterrupted, "Query execution was interrupted")
	errTooManyPrepared   = mysql.NewSQLError(codeTooManyPrepared, mysql.SSClientError, "a connection may hold at most %d prepared statements", maxPrepared)
	errSeveralStatements = mysql.NewSQLError(mysql.ERParseError, mysql.SSClientError,
		"the text holds several statements; send one at a time, or turn on the client's option for multiple statements")
)

// badSyntax marks the error of a parser.
type badSyntax struct{ error }

func (e badSyntax) Unwrap() error { return e.error }

// causeCodes gives MySQL's number for each of Sequent's errors.
var causeCodes = []struct {
	cause error
	code  int
}{
	{plan.ErrNoDatabase, mysql.ERNoDb},
	{plan.ErrUnknownObject, mysql.ERNoSuchTable},
	{plan.ErrUnknownColumn, mysql.ERBadFieldError},
	{catalog.ErrExists, mysql.ERTableExists},
	{catalog.ErrNotFound, mysql.ERNoSuchTable},
	{catalog.ErrInUse, codeInUse},
	{machine.ErrBudget, mysql.EROutOfResources},
	{ingest.ErrBadTime, mysql.ERTruncatedWrongValue},
	{ingest.ErrTooLarge, mysql.ERTooBigRowSize},
	{ingest.ErrDeadlock, mysql.ERLockDeadlock},
	{ingest.ErrLockTimeout, mysql.ERLockWaitTimeout},
	{tables.ErrDeadlock, mysql.ERLockDeadlock},
	{tables.ErrLockTimeout, mysql.ERLockWaitTimeout},
	{tables.ErrRedefined, codeTableRedefined},
	{ingest.ErrClosed, mysql.ERServerShutdown},
	{live.ErrCannotResume, mysql.ERWrongArguments},
	{backtest.ErrNoSuchEvent, mysql.ERWrongArguments},
}

// kindCodes numbers the errors that go-mysql-server would send as unknown.
var kindCodes = map[*kinds.Kind]int{
	sql.ErrSyntaxError:                  mysql.ERParseError,
	sql.ErrNoDatabaseSelected:           mysql.ERNoDb,
	sql.ErrColumnNotFound:               mysql.ERBadFieldError,
	sql.ErrTableColumnNotFound:          mysql.ERBadFieldError,
	sql.ErrAmbiguousColumnName:          mysql.ERNonUniq,
	sql.ErrTableAlreadyExists:           mysql.ERTableExists,
	sql.ErrExistingView:                 mysql.ERTableExists,
	sql.ErrUnknownTable:                 mysql.ERBadTable,
	sql.ErrViewDoesNotExist:             mysql.ERBadTable,
	sql.ErrInsertIntoMismatchValueCount: mysql.ERWrongValueCountOnRow,
	sql.ErrUnknownSystemVariable:        mysql.ERUnknownSystemVariable,
	sql.ErrUnknownPreparedStatement:     codeUnknownPrepared,
	sql.ErrSavepointDoesNotExist:        codeNoSuchSavepoint,
	sql.ErrUnsupportedFeature:           mysql.ERNotSupportedYet,
	sql.ErrValueOutOfRange:              mysql.ERWarnDataOutOfRange,
	types.ErrLengthBeyondLimit:          mysql.ERDataTooLong,
	sql.ErrUnsupportedSyntax:            mysql.ERNotSupportedYet,
	sql.ErrDatabaseAccessDeniedForUser:  mysql.ERDBAccessDenied,
	sql.ErrTableAccessDeniedForUser:     access.TableAccessDenied,
	sql.ErrPrivilegeCheckFailed:         access.TableAccessDenied,
}

// states gives the SQLSTATE of each number for which it is not HY000. Drivers choose their exception by it.
var states = map[int]string{
	mysql.ERParseError:           mysql.SSClientError,
	mysql.ERBadDb:                mysql.SSClientError,
	mysql.ERDBAccessDenied:       mysql.SSClientError,
	access.TableAccessDenied:     mysql.SSClientError,
	mysql.ERNotSupportedYet:      mysql.SSClientError,
	mysql.ERTooBigRowSize:        mysql.SSClientError,
	codeNoSuchSavepoint:          mysql.SSClientError,
	mysql.ERNoDb:                 mysql.SSNoDB,
	mysql.ERNoSuchTable:          mysql.SSUnknownTable,
	mysql.ERBadTable:             mysql.SSUnknownTable,
	mysql.ERTableExists:          "42S01",
	mysql.ERBadFieldError:        mysql.SSBadFieldError,
	mysql.ERDupEntry:             mysql.SSDupKey,
	mysql.ERBadNullError:         mysql.SSConstraintViolation,
	mysql.ERNonUniq:              mysql.SSConstraintViolation,
	mysql.ERWrongValueCountOnRow: mysql.SSWrongValueCountOnRow,
	mysql.ERDataTooLong:          mysql.SSDataTooLong,
	mysql.ERWarnDataOutOfRange:   mysql.SSDataOutOfRange,
	mysql.ERTruncatedWrongValue:  "22007",
	mysql.ERLockDeadlock:         mysql.SSLockDeadlock,
	mysql.ERServerShutdown:       mysql.SSServerShutdown,
}

// mysqlError gives an error the number and SQLSTATE that MySQL would.
func mysqlError(err error) *mysql.SQLError {
	err = sql.UnwrapError(err)
	if known := (*mysql.SQLError)(nil); errors.As(err, &known) {
		if known == err { //nolint:errorlint // a wrapped one has more to say
			return known
		}
		return mysql.NewSQLError(known.Num, known.State, "%s", strings.Replace(err.Error(), known.Error(), known.Message, 1))
	}
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	code := codeOf(err)
	return mysql.NewSQLError(code, states[code], "%s", history.Unmask(err.Error()))
}

func codeOf(err error) int {
	for _, c := range causeCodes {
		if errors.Is(err, c.cause) {
			return c.code
		}
	}
	for kind, code := range kindCodes {
		if kind.Is(err) {
			return code
		}
	}
	if misfit, ok := errors.AsType[*sqltype.Misfit](err); ok {
		return misfit.Code
	}
	if _, ok := errors.AsType[*ingest.DuplicateError](err); ok {
		return mysql.ERDupEntry
	}
	if _, ok := errors.AsType[*syntax.Error](err); ok || errors.As(err, &badSyntax{}) {
		return mysql.ERParseError
	}
	return sql.CastSQLError(err).Num
}

// failure makes an error with one of MySQL's numbers.
func failure(code int, format string, args ...any) error {
	return mysql.NewSQLError(code, states[code], format, args...)
}

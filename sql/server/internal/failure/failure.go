// Package failure gives errors and warnings the numbers and SQLSTATEs that MySQL would, since drivers act on those.
package failure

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
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/history"
	"github.com/sequentdb/sequent/sql/server/internal/tables"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/memory"
)

// MySQL's numbers for errors that vitess has no name for.
const (
	TableAccessDenied = 1142
	UnknownPrepared   = 1243
	NotPreparable     = 1295
	NoSuchSavepoint   = 1305
	WrongObject       = 1347
	TooManyParameters = 1390
	CannotChangeUser  = 1396
	TableRedefined    = 1412
	TooManyPrepared   = 1461
	WrongArgumentList = 1582
	QueryTimeout      = 3024
	AccountLocked     = 3118
	InsecureTransport = 3159
	InUse             = 3730
)

var errInterrupted = mysql.NewSQLError(mysql.ERQueryInterrupted, mysql.SSQueryInterrupted, "Query execution was interrupted")

// Syntax marks the error of a parser.
func Syntax(cause error) error { return badSyntax{cause} }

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
	{catalog.ErrInUse, InUse},
	{machine.ErrBudget, mysql.EROutOfResources},
	{memory.ErrFull, mysql.EROutOfResources},
	{ingest.ErrBadTime, mysql.ERTruncatedWrongValue},
	{ingest.ErrTooLarge, mysql.ERTooBigRowSize},
	{ingest.ErrDeadlock, mysql.ERLockDeadlock},
	{ingest.ErrLockTimeout, mysql.ERLockWaitTimeout},
	{tables.ErrRedefined, TableRedefined},
	{ingest.ErrClosed, mysql.ERServerShutdown},
	{storage.ErrNotPrimary, mysql.EROptionPreventsStatement},
	{live.ErrHistoryGone, mysql.ERWrongArguments},
	{live.ErrUnread, mysql.ERQueryInterrupted},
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
	sql.ErrUnknownPreparedStatement:     UnknownPrepared,
	sql.ErrSavepointDoesNotExist:        NoSuchSavepoint,
	sql.ErrUnsupportedFeature:           mysql.ERNotSupportedYet,
	sql.ErrValueOutOfRange:              mysql.ERWarnDataOutOfRange,
	types.ErrLengthBeyondLimit:          mysql.ERDataTooLong,
	sql.ErrUnsupportedSyntax:            mysql.ERNotSupportedYet,
	sql.ErrDatabaseAccessDeniedForUser:  mysql.ERDBAccessDenied,
	sql.ErrTableAccessDeniedForUser:     TableAccessDenied,
	sql.ErrPrivilegeCheckFailed:         TableAccessDenied,
}

// states gives the SQLSTATE of each number for which it is not HY000. Drivers choose their exception by it.
var states = map[int]string{
	mysql.ERParseError:           mysql.SSClientError,
	mysql.ERWrongValueForVar:     mysql.SSClientError,
	mysql.ERBadDb:                mysql.SSClientError,
	mysql.ERDBAccessDenied:       mysql.SSClientError,
	TableAccessDenied:            mysql.SSClientError,
	mysql.ERNotSupportedYet:      mysql.SSClientError,
	mysql.ERTooBigRowSize:        mysql.SSClientError,
	NoSuchSavepoint:              mysql.SSClientError,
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
	scalar.CodeOutOfRange:        mysql.SSDataOutOfRange,
	scalar.CodeOperandColumns:    "21000",
	WrongArgumentList:            mysql.SSClientError,
	mysql.ERServerShutdown:       mysql.SSServerShutdown,
}

// Of gives an error the number and SQLSTATE that MySQL would.
func Of(err error) *mysql.SQLError {
	refusal := whole(err)
	if message := history.Unmask(Cut(refusal.Message)); message != refusal.Message {
		return mysql.NewSQLError(refusal.Num, refusal.State, "%s", message)
	}
	return refusal
}

// Cut bounds a message, which may quote a value of any size.
func Cut(message string) string {
	const longest, mark = 8 << 10, "..."
	if len(message) <= longest {
		return message
	}
	return strings.ToValidUTF8(message[:longest-len(mark)], "") + mark
}

func whole(err error) *mysql.SQLError {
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
	code := Code(err)
	return mysql.NewSQLError(code, states[code], "%s", err.Error())
}

// Code returns MySQL's number for an error.
func Code(err error) int {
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
	if failed, ok := errors.AsType[*scalar.Error](err); ok {
		return failed.Code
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

// New makes an error with one of MySQL's numbers.
func New(code int, format string, args ...any) error {
	return mysql.NewSQLError(code, states[code], format, args...)
}

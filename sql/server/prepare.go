package server

import (
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/syntax"
)

// startsInsert spares drivers that prepare every INSERT a second parse of it.
var startsInsert = regexp.MustCompile(`(?i)^\s*INSERT\s`)

// describe checks a statement that is being prepared, and returns its result columns. A fault that
// may come from the values standing in for its parameters is left for its execution to find.
func (s *session) describe(text string, parameters int) (fields []*querypb.Field, err error) {
	if parameters > 0 && startsInsert.MatchString(text[:min(len(text), 64)]) {
		return nil, nil
	}
	err = s.asProcess(text, func(ctx *sql.Context) error {
		planned, err := s.planText(ctx, syntax.BindSamples(text))
		if err == nil {
			fields = fieldsOf(ctx, planned.columns)
		}
		if err != nil && parameters > 0 && !failsForAnyParameters(text, err) {
			return nil
		}
		return err
	})
	return fields, err
}

func failsForAnyParameters(text string, err error) bool {
	switch mysqlError(err).Num {
	case mysql.ERNoSuchTable, mysql.ERBadFieldError, mysql.ERNoDb, mysql.ERBadDb, mysql.ERDBAccessDenied, access.TableAccessDenied:
		return true
	case mysql.ERParseError:
		// Only MySQL's own grammar can judge a statement with its ? marks.
		if rewritten, err := syntax.Rewrite(text); err != nil || rewritten != text || syntax.Recognize(text) {
			return false
		}
		_, err = sqlparser.Parse(syntax.Simplify(text))
		return err != nil
	}
	return false
}

// bindParameters writes the values into the statement, so that they work wherever a literal does.
func bindParameters(text string, parameters []sqltypes.Value) (string, error) {
	if parameters == nil {
		return text, nil
	}
	ours := syntax.Recognize(text)
	literals := make([]string, len(parameters))
	for i, value := range parameters {
		var err error
		if literals[i], err = literal(value, ours); err != nil {
			return "", err
		}
	}
	bound, err := syntax.Bind(text, literals)
	if err != nil {
		return "", mysql.NewSQLError(mysql.ERWrongArguments, mysql.SSUnknownSQLState, "%v", err)
	}
	return bound, nil
}

// literal spells a value. Some drivers send every number as a DOUBLE, so a whole one is
// written as an integer, which LIMIT takes, and with plain set none has an exponent.
func literal(value sqltypes.Value, plain bool) (string, error) {
	switch {
	case value.IsNull():
		return "NULL", nil
	case value.IsIntegral(), value.Type() == sqltypes.Decimal:
		return value.ToString(), nil
	case value.IsFloat():
		number, err := strconv.ParseFloat(value.ToString(), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "", mysql.NewSQLError(mysql.ERIllegalValueForType, "22007", "%s is not a number that SQL has", value.ToString())
		}
		if size := math.Abs(number); size < 1e15 && (number == math.Trunc(number) || plain && size > 1e-6) {
			return strconv.FormatFloat(number, 'f', -1, 64), nil
		}
		return strconv.FormatFloat(number, 'e', -1, 64), nil
	case !utf8.Valid(value.Raw()):
		return "X'" + hex.EncodeToString(value.Raw()) + "'", nil
	}
	return syntax.QuoteString(value.ToString()), nil
}

// prepareNamed runs PREPARE name FROM text.
func (s *session) prepareNamed(ctx *sql.Context, p *sqlparser.Prepare) error {
	text := p.Expr
	if strings.HasPrefix(text, "@") {
		value, err := userVariable(ctx, text)
		if err != nil {
			return err
		}
		text = value.ToString()
	}
	text, rest := splitStatements(text)
	switch {
	case rest != "":
		return errSeveralStatements
	case len(s.prepared) >= maxPrepared:
		return errTooManyPrepared
	}
	_, err := s.planText(ctx, syntax.BindSamples(text))
	if err != nil && (syntax.CountParameters(text) == 0 || failsForAnyParameters(text, err)) {
		return err
	}
	if parsed, _ := sqlparser.Parse(text); parsed != nil {
		if _, nested := parsed.(*sqlparser.Execute); nested {
			return mysql.NewSQLError(codeNotPreparable, mysql.SSUnknownSQLState, "EXECUTE cannot be prepared")
		}
	}
	s.prepared[strings.ToLower(p.Name)] = text
	return nil
}

// executeNamed runs EXECUTE name USING variables.
func (s *session) executeNamed(ctx *sql.Context, e *sqlparser.Execute, out *output) error {
	text, known := s.prepared[strings.ToLower(e.Name)]
	if !known {
		return sql.ErrUnknownPreparedStatement.New(e.Name)
	}
	parameters := make([]sqltypes.Value, len(e.VarList))
	for i, name := range e.VarList {
		var err error
		if parameters[i], err = userVariable(ctx, name); err != nil {
			return err
		}
	}
	return s.execute(ctx, text, parameters, out)
}

func (s *session) deallocateNamed(name string) error {
	if _, known := s.prepared[strings.ToLower(name)]; !known {
		return sql.ErrUnknownPreparedStatement.New(name)
	}
	delete(s.prepared, strings.ToLower(name))
	return nil
}

func userVariable(ctx *sql.Context, name string) (sqltypes.Value, error) {
	t, value, err := ctx.GetUserVariable(ctx, strings.TrimPrefix(name, "@"))
	if err != nil || value == nil {
		return sqltypes.NULL, err
	}
	return t.SQL(ctx, nil, value)
}

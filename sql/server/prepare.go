package server

import (
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/parameter"
	"github.com/sequentdb/sequent/sql/syntax"
)

// maxPrepared is how many prepared statements a connection may hold, as in MySQL.
const maxPrepared = 16382

var errTooManyPrepared = mysql.NewSQLError(failure.TooManyPrepared, mysql.SSClientError, "a connection may hold at most %d prepared statements", maxPrepared)

// startsInsert spares drivers that prepare every INSERT a second parse of it.
var startsInsert = regexp.MustCompile(`(?i)^\s*INSERT\s`)

// describe checks a statement that is being prepared, and returns its result columns. A fault that
// may come from the values standing in for its parameters is left for its execution to find.
func (s *session) describe(text string, parameters int) (fields []*querypb.Field, err error) {
	if parameters > 0 && startsInsert.MatchString(text[:min(len(text), 64)]) {
		return nil, nil
	}
	err = s.asProcess(text, func(ctx *sql.Context) error {
		sample := syntax.BindSamples(text)
		planned, err := s.plan(ctx, sample)
		switch {
		case err == nil:
			fields = action.Fields(ctx, planned.Columns, clientOf(s.mysql).lacksJSON)
		case parameters == 0 || failsForAnyParameters(text, err):
			return s.placed(ctx, err, sample)
		}
		return nil
	})
	return fields, err
}

func failsForAnyParameters(text string, err error) bool {
	switch failure.Of(err).Num {
	case mysql.ERNoSuchTable, mysql.ERBadFieldError, mysql.ERNoDb, mysql.ERBadDb, mysql.ERDBAccessDenied, failure.TableAccessDenied:
		return true
	case mysql.ERParseError:
		// Only MySQL's own grammar can judge a statement with its ? marks.
		if rewritten, err := syntax.Rewrite(text); err != nil || rewritten != text || syntax.Recognize(text) {
			return false
		}
		_, err = grammar.Statement(text, grammar.Options{})
		return err != nil
	}
	return false
}

// prepareNamed runs PREPARE name FROM text.
func (s *session) prepareNamed(ctx *sql.Context, p *sqlparser.Prepare) error {
	text := p.Expr
	if strings.HasPrefix(text, "@") {
		value, err := parameter.OfVariable(ctx, text)
		if err != nil {
			return err
		}
		text = value.ToString()
	}
	rules := s.rules
	rules.Charset = nil // A string's value has been converted.
	text, err := oneStatement(rules, text)
	if err != nil {
		return err
	}
	if len(s.prepared) >= maxPrepared {
		return errTooManyPrepared
	}
	_, err = s.plan(ctx, syntax.BindSamples(text))
	if err != nil && (syntax.CountParameters(text) == 0 || failsForAnyParameters(text, err)) {
		return err
	}
	if parsed, _ := grammar.Statement(text, grammar.Options{}); parsed != nil {
		if _, nested := parsed.(*sqlparser.Execute); nested {
			return mysql.NewSQLError(failure.NotPreparable, mysql.SSUnknownSQLState, "EXECUTE cannot be prepared")
		}
	}
	if err := s.keep(p.Name, len(text)); err != nil {
		return err
	}
	s.prepared[strings.ToLower(p.Name)] = text
	return nil
}

// executeNamed runs EXECUTE name USING variables.
func (s *session) executeNamed(ctx *sql.Context, e *sqlparser.Execute, out *action.Output) error {
	text, known := s.prepared[strings.ToLower(e.Name)]
	if !known {
		return sql.ErrUnknownPreparedStatement.New(e.Name)
	}
	parameters := make([]sqltypes.Value, len(e.VarList))
	for i, name := range e.VarList {
		var err error
		if parameters[i], err = parameter.OfVariable(ctx, name); err != nil {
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
	return s.keep(name, 0)
}

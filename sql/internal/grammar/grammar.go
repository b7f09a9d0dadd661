// Package grammar parses MySQL's text for both of Sequent's languages.
//
// The library's parser lacks some of MySQL's grammar, misreads some, and reserves words that MySQL does not. So a
// speller first follows the statement by recursive descent, and notes edits that say the same in the library's
// grammar. It builds no tree and judges nothing: what it does not know it passes over, for the library to read or
// refuse. Column names, the places of errors and the text of views stay those of the text as written.
//
// Syntax for which the library's tree has no node becomes a call of a marker:
//
//	DATE 'text'                        sequent_date_literal('text'), and likewise TIME and TIMESTAMP
//	a MEMBER OF (b)                    sequent_member_of(a, b)
//	a > ALL (query)                    a > sequent_all((query)), and sequent_any for ANY and SOME
//	GROUP BY a WITH ROLLUP             GROUP BY a, sequent_rollup()
//	@name := a                         sequent_assign('name', a)
//	CAST(a AT TIME ZONE 'z' AS t)      CAST(sequent_at_time_zone(a, 'z') AS t)
//	WEIGHT_STRING(a AS CHAR(n))        WEIGHT_STRING(a, 'char', n), or 'binary'
//	JSON_VALUE(j, p RETURNING t ...)   sequent_json_value(j, p, CAST(NULL AS t) or NULL, how, default, how, default)
//	t MATCH_RECOGNIZE (...) m          (SELECT sequent_match_recognize('MATCH_RECOGNIZE (...)') FROM t) m
//
// For JSON_VALUE, how is 'null', 'error' or 'default', first ON EMPTY and then ON ERROR. The marker of MATCH_RECOGNIZE
// has a second argument if || joins strings. Package syntax parses that clause, and each of its expressions, like
// those of a query, comes back here as a [Translation].
//
// A statement that the library reads at once costs one more pass over its tokens, and is copied only if it is edited.
package grammar

import (
	"context"
	"errors"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

	"github.com/sequentdb/sequent/sql/syntax"
)

// Options say how text is read.
type Options struct {
	ast.ParserOptions
	// Stored marks the text of a view, where "--" and "//" begin a comment even with no space after them, as they
	// did when older views were stored.
	Stored bool
}

// SyntaxError is text that is not MySQL's.
type SyntaxError struct {
	// Offset is the end of the token at which reading stopped.
	Offset int
	// Token is that token.
	Token string
}

func (e *SyntaxError) Error() string { return "syntax error near '" + e.Token + "'" }

// Parse reads a statement of plain SQL. It also returns the text that the tree's offsets refer to, in which
// what Sequent adds to SELECT is put into MySQL's grammar. An empty statement is [ast.ErrEmpty].
func Parse(text string, options Options) (ast.Statement, string, error) {
	written := muteOtherVersions(strings.TrimSpace(text), options)
	text, err := syntax.Rewrite(written)
	if err != nil {
		return nil, "", err
	}
	parsed, err := Statement(text, options)
	if at, ok := errors.AsType[*SyntaxError](err); ok {
		err = syntax.Unparsed(written, at.Offset)
	}
	return parsed, text, err
}

// Expression reads an expression that is wholly MySQL's, and returns it in parentheses.
func Expression(text string) (ast.Expr, error) { return expression(text, Options{}) }

func expression(text string, options Options) (ast.Expr, error) {
	const prefix = "SELECT ("
	parsed, err := Statement(prefix+text+")", options)
	if at, ok := errors.AsType[*SyntaxError](err); ok {
		at.Offset -= len(prefix)
	}
	if err != nil {
		return nil, err
	}
	return parsed.(*ast.Select).SelectExprs[0].(*ast.AliasedExpr).Expr, nil
}

// Statement reads a statement that is wholly MySQL's.
func Statement(text string, options Options) (ast.Statement, error) {
	first := attempt{text: text, options: options}
	parsed, err := first.parse()
	failure, malformed := errors.AsType[*SyntaxError](err)
	if !malformed {
		return parsed, err
	}
	if parsed, err = parseWithNames(first, failure); err == nil {
		return parsed, nil
	}
	// The library takes some things that MySQL does not, and which the speller may have misunderstood.
	first.onlyTokens = true
	if parsed, libraryErr := first.parse(); libraryErr == nil {
		return parsed, nil
	}
	return nil, err
}

// attempt is one way to spell a statement for the library.
type attempt struct {
	text    string
	options Options
	// quoteNames quotes the library's keywords wherever the speller expects a name.
	quoteNames bool
	// quoted has the offsets of further words to quote.
	quoted []int
	// onlyTokens respells single tokens and no syntax.
	onlyTokens bool
}

func (a attempt) parse() (ast.Statement, error) {
	s, err := respell(a)
	if err != nil {
		return nil, err
	}
	spelled := s.edits.apply(a.text)
	if err := checkDepth(spelled); err != nil {
		return nil, err
	}
	parsed, err := ast.ParseWithOptions(context.Background(), spelled, a.options.ParserOptions)
	if at, ok := vterrors.AsSyntaxError(err); ok && strings.HasPrefix(at.Message, "syntax error") {
		_, stopped := a.tokensAt(s.edits.written(at.Position - 1))
		return nil, &SyntaxError{Offset: stopped.end(), Token: stopped.text}
	}
	if err != nil {
		return nil, err
	}
	if definition, ok := parsed.(*ast.DDL); ok {
		definition.SubStatementPositionStart = s.edits.written(definition.SubStatementPositionStart)
		definition.SubStatementPositionEnd = s.edits.written(definition.SubStatementPositionEnd)
	}
	return parsed, s.mend(parsed)
}

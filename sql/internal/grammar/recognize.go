package grammar

import (
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/sql/internal/lex"
	"github.com/sequentdb/sequent/sql/syntax"
)

// atRecognize tells the clause from an alias of that name, with or without a list of columns.
func (s *speller) atRecognize() bool {
	if !s.at("MATCH_RECOGNIZE", "(") {
		return false
	}
	ahead := s.ahead
	read(&ahead)
	for read(&ahead).isName() {
		if after := read(&ahead); after.key != "," {
			return after.key != ")"
		}
	}
	return true
}

// atQuery tells the inside of a derived table from that of a join in parentheses.
func (s *speller) atQuery() bool {
	if s.tok.key == "(" {
		return opensQuery(s.ahead) && afterParenthesis(s.ahead).is("UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT")
	}
	return s.tok.is("SELECT", "WITH", "VALUES", "TABLE")
}

// tableAlias passes one with its list of columns, if it comes next.
func (s *speller) tableAlias() bool {
	if s.at("FULL", "JOIN") || s.at("FULL", "OUTER") || s.atRecognize() || !s.alias() {
		return false
	}
	s.parenthesis()
	return true
}

// recognize passes a MATCH_RECOGNIZE with its alias, and makes a derived table of it and the input that began at an offset.
func (s *speller) recognize(input int) {
	start := s.tok.start
	clause := s.clauseText()
	arguments := syntax.QuoteString(clause)
	if s.options.PipesAsConcat {
		arguments += ", TRUE"
	}
	s.edits.before(input, "(SELECT "+RecognizeMarker+"("+arguments+") FROM ")
	s.edits.replace(start, s.previous.end(), ")")
	if !s.tableAlias() {
		s.insertAlias("match_recognize")
	}
}

// insertAlias gives a derived table the alias that the standard does not ask for here, and MySQL does.
func (s *speller) insertAlias(stem string) {
	s.aliases++
	if s.aliases > 1 {
		stem = fmt.Sprintf("%s_%d", stem, s.aliases)
	}
	s.insert(" AS " + syntax.Backquote(stem))
}

// clauseText passes the keyword and its parenthesis, and returns them as package syntax reads them.
func (s *speller) clauseText() string {
	var text strings.Builder
	copied := s.tok.start
	s.advance()
	for depth := 0; s.tok.kind != lex.End; {
		switch t := s.tok; {
		case t.kind == lex.QuotedName && t.text[0] == '"':
			text.WriteString(s.text[copied:t.start] + syntax.Backquote(t.value()))
			copied = t.end()
		case t.key == "(":
			depth++
		case t.key == ")":
			depth--
		}
		s.advance()
		if depth == 0 {
			break
		}
	}
	return text.String() + s.text[copied:s.previous.end()]
}

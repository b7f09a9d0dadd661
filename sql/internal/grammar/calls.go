package grammar

import (
	"encoding/hex"
	"strings"

	"github.com/sequentdb/sequent/sql/internal/lex"
	"github.com/sequentdb/sequent/sql/syntax"
)

// ownRules are the functions, other than reserved words, that the library must see unquoted to read their syntax.
var ownRules = wordSet(`AVG BIT_AND BIT_OR BIT_XOR CAST COUNT EXTRACT GET_FORMAT GROUP_CONCAT JSON_ARRAYAGG JSON_OBJECTAGG
	JSON_VALUE MAX MIN NOW POSITION STD STDDEV STDDEV_POP STDDEV_SAMP SUM TIMESTAMPADD TIMESTAMPDIFF TRIM VAR_POP VAR_SAMP VARIANCE`)

// call passes a function's name, its arguments and its window.
func (s *speller) call() {
	word := s.tok
	name := strings.ToUpper(word.text)
	if word.key != "" || ownRules[name] != "" {
		s.advance()
	} else {
		s.name()
	}
	s.next()
	if name == "CAST" || name == "CONVERT" {
		s.cast(word.start)
		return
	}
	s.arguments(name, word)
	s.closeParenthesis()
	if (name == "MEDIAN" || name == "PERCENTILE") && s.tok.is("OVER") { // which the library takes only after its own functions
		s.enclose(word.start, overMarker)
		s.enclose(word.start, "SUM")
		s.hasOverMarker = true
	}
	s.over(name)
}

func (s *speller) arguments(function string, word token) {
	switch function {
	case "SUBSTRING", "SUBSTR":
		s.substring()
	case "TRIM":
		s.trim()
	case "POSITION":
		s.arithmetic()
		s.accept("IN")
		s.value()
	case "EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF", "GET_FORMAT":
		for s.unit(); s.accept("FROM", ","); {
			s.value()
		}
	case "CHAR":
		s.expressions()
		s.using()
	case "WEIGHT_STRING":
		s.weightString()
	case "JSON_VALUE":
		s.jsonValue(word)
	case "GROUP_CONCAT":
		s.groupConcat()
	default:
		s.quantifier()
		s.accept("*")
		s.expressions()
		s.onNull()
	}
}

// quantifier passes DISTINCT, and drops ALL, which is the default.
func (s *speller) quantifier() {
	s.accept("DISTINCT")
	if s.tok.key == "ALL" {
		s.drop(1)
	}
}

// onNull drops JSON_ARRAYAGG's NULL ON NULL, which is the default.
func (s *speller) onNull() {
	if s.at("ABSENT", "ON", "NULL") {
		panic(unsupported("ABSENT ON NULL"))
	}
	if s.at("NULL", "ON", "NULL") {
		s.drop(3)
	}
}

func (s *speller) substring() {
	s.expressions()
	for _, word := range []string{"FROM", "FOR"} {
		if s.tok.key != word {
			return
		}
		s.replace(",")
		s.expression()
	}
}

func (s *speller) trim() {
	if s.accept("LEADING", "TRAILING", "BOTH") && s.tok.key == "FROM" {
		s.insert(" ' '")
	}
	s.value()
	if s.accept("FROM") {
		s.value()
	}
}

func (s *speller) using() {
	if s.accept("USING") {
		s.characterSetName()
	}
}

func (s *speller) weightString() {
	s.expressions()
	if !s.at("AS", "CHAR", "(") && !s.at("AS", "BINARY", "(") {
		return
	}
	s.replace(",")
	s.replace("'" + strings.ToLower(s.tok.text) + "',")
	s.drop(1)
	s.next()
	if s.tok.key == ")" {
		s.drop(1)
	}
}

func (s *speller) groupConcat() {
	s.accept("DISTINCT")
	s.expressions()
	if s.accept("ORDER") && s.accept("BY") {
		s.keys(false)
	}
	if s.accept("SEPARATOR") {
		s.hexSeparator()
	}
}

// hexSeparator writes x'2C' or 0x2C as a string, which is all that the library takes here.
func (s *speller) hexSeparator() {
	digits, tokens := strings.TrimPrefix(s.tok.text, "0x"), 1
	if s.tok.is("X") && s.touches("'") {
		digits, tokens = strings.Trim(s.peek().text, "'"), 2
	} else if s.tok.kind != lex.Number || digits == s.tok.text {
		return
	}
	if separator, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits); err == nil {
		s.drop(tokens - 1)
		s.replace(syntax.QuoteString(string(separator)))
	}
}

package grammar

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/sql/internal/lex"
	"github.com/sequentdb/sequent/sql/syntax"
)

type token struct {
	kind  lex.Kind
	start int
	text  string
	// key is a symbol's text, or a reserved word in capitals.
	key string
}

func read(scanner *lex.Scanner) token {
	kind, start := scanner.Next()
	t := token{kind: kind, start: start, text: scanner.Text[start:scanner.Offset]}
	switch {
	case kind == lex.Symbol:
		t.key = t.text
	case kind == lex.Word && len(t.text) <= longestReserved:
		var capitals [longestReserved]byte
		for i, c := range []byte(t.text) {
			if 'a' <= c && c <= 'z' {
				c -= 'a' - 'A'
			}
			capitals[i] = c
		}
		t.key = reserved[string(capitals[:len(t.text)])]
	}
	return t
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether t is one of some symbols or keywords, reserved or not.
func (t token) is(words ...string) bool {
	for _, word := range words {
		if t.key == word || t.kind == lex.Word && len(t.text) == len(word) && strings.EqualFold(t.text, word) {
			return true
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == lex.QuotedName || t.kind == lex.Word && t.key == "" }

// value is a string's or a name's text without quotes and escapes.
func (t token) value() string {
	if t.kind == lex.QuotedName {
		quote := t.text[:1]
		return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
	}
	return syntax.Token{Kind: syntax.TokenKind(t.kind), Text: t.text}.Value()
}

// speller follows a statement and notes its edits. It panics with a *mysql.SQLError at what must be refused.
type speller struct {
	attempt
	ahead    lex.Scanner
	tok      token
	previous token
	edits    edits
	depth    int
	// named is the latest operand that gives its name to a result column.
	named naming
	// hidden has the text of what the library gets a stand-in for.
	hidden map[string]string
	// hasOverMarker tells that a call has been put inside another, for its OVER.
	hasOverMarker bool
	// patternEnds has the end of each pattern of LIKE in which a backslash may be the escape.
	patternEnds []int
	// aliases counts those that were made up.
	aliases int
}

func (a attempt) scanner() lex.Scanner {
	return lex.Scanner{Text: a.text, AnsiQuotes: a.options.AnsiQuotes, RunComments: true, LooseComments: a.options.Stored}
}

func respell(a attempt) (speller, error) {
	return follow(a, func(s *speller) {
		if !a.onlyTokens {
			s.statement()
		}
		for s.tok.kind != lex.End {
			s.next()
		}
	})
}

// follow has a new speller pass some of a statement.
func follow(a attempt, pass func(*speller)) (s speller, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *mysql.SQLError:
			err = r
		default:
			panic(r)
		}
	}()
	s = speller{attempt: a, ahead: a.scanner()}
	s.advance()
	pass(&s)
	return s, nil
}

func (s *speller) advance() { s.previous, s.tok = s.tok, read(&s.ahead) }

// next passes a token, in a form that the library reads as MySQL does.
func (s *speller) next() {
	switch t := s.tok; {
	case t.kind == lex.String:
		s.respellString()
	case t.kind == lex.Number && strings.HasPrefix(t.text, "0b") && strings.Trim(t.text[2:], "01") == "":
		s.edits.replace(t.start, t.end(), "b'"+t.text[2:]+"'")
	case t.kind == lex.Number && t.end() < len(s.text) && lex.IsWordByte(s.text[t.end()]), t.key == "-" && s.touches("-"):
		s.edits.after(t.end(), " ")
	case t.kind == lex.Word && (slices.Contains(s.quoted, t.start) || !isASCII(t.text)) && !s.touches("`"):
		s.edits.before(t.start, "`")
		s.edits.after(t.end(), "`")
	}
	s.advance()
}

func isASCII(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII })
}

// respellString doubles the backslash of \% and \_, which the library would drop.
func (s *speller) respellString() {
	text := s.tok.text
	for at := strings.IndexByte(text, '\\'); 0 <= at && at < len(text); at++ {
		if text[at] != '\\' {
			continue
		}
		if at++; text[at] == '%' || text[at] == '_' {
			s.edits.after(s.tok.start+at, `\`)
		}
	}
}

// replace passes a token, and gives the library other text in its place.
func (s *speller) replace(text string) {
	s.edits.replace(s.tok.start, s.tok.end(), text)
	s.advance()
}

// drop passes so many tokens, and hides them from the library.
func (s *speller) drop(count int) {
	for range count {
		s.replace("")
	}
}

// insert puts text behind the last token passed.
func (s *speller) insert(text string) { s.edits.after(s.previous.end(), text) }

// enclose puts what was passed since an offset into parentheses, perhaps those of a call.
func (s *speller) enclose(start int, function string) {
	if start < s.previous.end() {
		s.edits.before(start, function+"(")
		s.insert(")")
	}
}

func (s *speller) accept(words ...string) bool {
	found := s.tok.is(words...)
	if found {
		s.next()
	}
	return found
}

func (s *speller) peek() token {
	ahead := s.ahead
	return read(&ahead)
}

// at reports whether some words come next, in that order.
func (s *speller) at(words ...string) bool {
	if !s.tok.is(words[0]) {
		return false
	}
	ahead := s.ahead
	return !slices.ContainsFunc(words[1:], func(word string) bool { return !read(&ahead).is(word) })
}

// touches reports whether text follows the current token with no space between.
func (s *speller) touches(text string) bool { return strings.HasPrefix(s.text[s.tok.end():], text) }

// atClose reports whether the innermost parenthesis, or the statement, ends here.
func (s *speller) atClose() bool { return s.tok.kind == lex.End || s.tok.key == ")" }

// enter and leave bound the speller's own recursion.
func (s *speller) enter() {
	if s.depth++; s.depth > maxExpressionTokens {
		panic(errTooDeep)
	}
}

func (s *speller) leave() { s.depth-- }

func unsupported(what string) *mysql.SQLError {
	return mysql.NewSQLError(mysql.ERNotSupportedYet, mysql.SSClientError, "%s is not supported", what)
}

package syntax

import (
	"strings"

	"github.com/sequentdb/sequent/sql/internal/lex"
)

// TokenKind classifies a [Token].
type TokenKind uint8

// The kinds of token.
const (
	End          = TokenKind(lex.End)
	Word         = TokenKind(lex.Word)       // a keyword or an unquoted name
	QuotedName   = TokenKind(lex.QuotedName) // `name`
	String       = TokenKind(lex.String)     // 'text' or "text"
	Number       = TokenKind(lex.Number)
	UserVariable = TokenKind(lex.UserVariable) // @name or @@name
	Parameter    = TokenKind(lex.Parameter)    // ?
	Symbol       = TokenKind(lex.Symbol)
	unclosed     = TokenKind(lex.Unclosed)
)

// Token is one token, as written.
type Token struct {
	Pos
	Kind TokenKind
	Text string
}

// Is reports whether t is the given keyword or symbol, in any letter case.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

func (t Token) isAny(texts ...string) bool {
	for _, text := range texts {
		if t.Is(text) {
			return true
		}
	}
	return false
}

// IsName reports whether t can be a name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// isHugeNumber leaves out 0x and 0b, which begin strings of bytes.
func (t Token) isHugeNumber() bool {
	return t.Kind == Number && len(t.Text) > MaxDigits && t.Text[1] != 'x' && t.Text[1] != 'b'
}

func (t Token) end() int { return t.Offset + len(t.Text) }

// Value is the token's text without quotes and escapes.
func (t Token) Value() string {
	switch t.Kind {
	case QuotedName:
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], "``", "`")
	case String:
		return unescape(t.Text[1:len(t.Text)-1], t.Text[0])
	default:
		return t.Text
	}
}

var escapes = map[byte]string{
	'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`,
}

func unescape(body string, quote byte) string {
	var out strings.Builder
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case quote:
			i++
		case '\\':
			i++
			if escaped, ok := escapes[body[i]]; ok {
				out.WriteString(escaped)
				continue
			}
		}
		out.WriteByte(body[i])
	}
	return out.String()
}

// lexer gives tokens their places.
type lexer struct {
	text      string
	offset    int
	afterName bool
	rows      rowPatternFinder
}

func (l *lexer) next() Token {
	scanner := lex.Scanner{Text: l.text, Offset: l.offset, AfterName: l.afterName}
	kind, start := scanner.Next()
	l.offset, l.afterName = scanner.Offset, scanner.AfterName
	t := Token{Pos{l.text, start}, TokenKind(kind), l.text[start:l.offset]}
	if l.rows.depth > 0 || l.rows.afterKeyword || t.Is("MATCH_RECOGNIZE") {
		l.rows.follow(t)
	}
	if t.Kind == Parameter && l.rows.inPattern {
		t.Kind = Symbol
	}
	return t
}

// rowPatternFinder knows when the lexer is inside the PATTERN of MATCH_RECOGNIZE, where ? is a quantifier.
type rowPatternFinder struct {
	// depth counts the open parentheses from the outermost clause's own on. The pattern began at patternDepth.
	depth, patternDepth int32
	// afterKeyword is set after the word that a clause or a pattern begins with.
	afterKeyword bool
	inPattern    bool
}

func (f *rowPatternFinder) follow(t Token) {
	switch {
	case t.Is("(") && f.afterKeyword && f.depth > 0 && !f.inPattern:
		f.inPattern, f.patternDepth = true, f.depth
		f.depth++
	case t.Is("("):
		f.depth++
	case t.Is(")") && f.depth > 0:
		f.depth--
		f.inPattern = f.inPattern && f.depth > f.patternDepth
	}
	f.afterKeyword = t.Is("MATCH_RECOGNIZE") && f.depth == 0 || t.Is("PATTERN") && f.depth > 0
}

package syntax

import (
	"strings"
	"unicode/utf8"
)

// TokenKind classifies a [Token].
type TokenKind uint8

// The kinds of token.
const (
	End        TokenKind = iota
	Word                 // a keyword or an unquoted name
	QuotedName           // `name`
	String               // 'text' or "text"
	Number
	UserVariable // @name or @@name
	Parameter    // ?
	Symbol
	unclosed // a quote or comment that runs to the end of the text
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

// lexer cuts text into tokens by MySQL's rules, without allocating.
type lexer struct {
	text   string
	offset int
	// afterName tells the dot of t.5x from that of .5.
	afterName bool
}

var longSymbols = []string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", ":=", "->", ".."}

func (l *lexer) next() Token {
	previousEnd := l.offset
	closed := l.skipSpace()
	start := l.offset
	kind := unclosed
	if closed {
		kind = l.scan(l.afterName && start == previousEnd)
	} else {
		l.offset = len(l.text)
	}
	token := Token{Pos{l.text, start}, kind, l.text[start:l.offset]}
	l.afterName = token.IsName() || token.Text == "]"
	return token
}

func (l *lexer) scan(touchesName bool) TokenKind {
	if l.offset == len(l.text) {
		return End
	}
	switch c := l.text[l.offset]; {
	case c == '\'' || c == '"':
		return l.quoted(String)
	case c == '`':
		return l.quoted(QuotedName)
	case isDigit(c) || c == '.' && isDigit(l.at(1)) && !touchesName:
		return l.number()
	case isWordByte(c):
		l.skipWhile(isWordByte)
		return Word
	case c == '@':
		l.skipWhile(func(c byte) bool { return c == '@' })
		l.skipWhile(isWordByte)
		return UserVariable
	case c == '?':
		l.offset++
		return Parameter
	case c != ',' && c != '(' && c != ')':
		for _, symbol := range longSymbols {
			if strings.HasPrefix(l.text[l.offset:], symbol) {
				l.offset += len(symbol)
				return Symbol
			}
		}
	}
	l.offset++
	return Symbol
}

// skipSpace passes white space and comments, and stops with false at a comment that is not closed.
func (l *lexer) skipSpace() bool {
	for l.offset < len(l.text) {
		switch c := l.text[l.offset]; {
		case c == ' ' || c >= '\t' && c <= '\r':
			l.offset++
		case c == '#' || c == '-' && l.at(1) == '-' && l.at(2) <= ' ':
			l.skipWhile(func(c byte) bool { return c != '\n' })
		case c == '/' && l.at(1) == '*':
			length := strings.Index(l.text[l.offset+2:], "*/")
			if length < 0 {
				return false
			}
			l.offset += length + 4
		default:
			return true
		}
	}
	return true
}

func (l *lexer) quoted(kind TokenKind) TokenKind {
	quote := l.text[l.offset]
	for l.offset++; l.offset < len(l.text); l.offset++ {
		switch c := l.text[l.offset]; {
		case c == '\\' && kind == String, c == quote && l.at(1) == quote:
			l.offset++
		case c == quote:
			l.offset++
			return kind
		}
	}
	l.offset = len(l.text)
	return unclosed
}

// number also reads what only begins like one: 0x1F, or the name 2fa.
func (l *lexer) number() TokenKind {
	start := l.offset
	l.skipWhile(isDigit)
	whole := true
	if l.at(0) == '.' && l.at(1) != '.' {
		whole = false
		l.offset++
		l.skipWhile(isDigit)
	}
	if l.at(0)|0x20 == 'e' && (isDigit(l.at(1)) || (l.at(1) == '+' || l.at(1) == '-') && isDigit(l.at(2))) {
		whole = false
		l.offset += 2
		l.skipWhile(isDigit)
	}
	if !whole || !isWordByte(l.at(0)) {
		return Number
	}
	l.skipWhile(isWordByte)
	if prefix := l.text[start : start+2]; prefix == "0x" || prefix == "0b" {
		return Number
	}
	return Word
}

func (l *lexer) at(ahead int) byte {
	if l.offset+ahead < len(l.text) {
		return l.text[l.offset+ahead]
	}
	return 0
}

func (l *lexer) skipWhile(match func(byte) bool) {
	for l.offset < len(l.text) && match(l.text[l.offset]) {
		l.offset++
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

package syntax

import (
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/sql/internal/lex"
)

// Recognize reports whether the first statement of text is Sequent's, from its first few tokens.
// It accepts EXPLAIN with a lone name, which is Sequent's only if that is a pattern's.
func Recognize(text string) bool {
	l := lexer{text: text}
	first := l.next()
	switch {
	case first.isAny("EVENT", "TYPE", "BACKTEST", "EVALUATE", "SUBSCRIBE", "ADVANCE", "BACKUP"):
		return true
	case first.isAny("CREATE", "ALTER", "DROP"):
		second := l.next()
		if second.Is("OR") && l.next().Is("REPLACE") {
			second = l.next()
		}
		return isObjectKind(second)
	case first.Is("SHOW"):
		second := l.next()
		if second.Is("CREATE") {
			return isObjectKind(l.next())
		}
		return second.isAny("STREAMS", "PATTERNS", "SOURCES", "SINKS", "LATE", "REJECTED", "REPLICATION", "WRITES")
	case first.Is("EXPLAIN"):
		return recognizeExplain(&l)
	case first.isAny("DESCRIBE", "DESC"):
		second, third := l.next(), l.next()
		return startsQuery(second, third) || second.Is("BACKTEST") && startsRowQuery(third, l.next())
	}
	return false
}

func isObjectKind(t Token) bool { return t.isAny("STREAM", "PATTERN", "SOURCE", "SINK") }

func endsStatement(t Token) bool { return t.Kind == End || t.Is(";") }

func recognizeExplain(l *lexer) bool {
	first, second := l.next(), l.next()
	if first.Is("MISS") && second.IsName() || first.Is("CREATE") && second.isAny("OR", "SOURCE", "SINK") {
		return true
	}
	if first.Is("ANALYZE") {
		first, second = second, l.next()
	}
	if startsQuery(first, second) || first.Is("BACKTEST") && second.IsName() {
		return true
	}
	if second.Is(".") && l.next().IsName() {
		second = l.next()
	}
	return first.IsName() && endsStatement(second)
}

// startsQuery tells a query from a pattern or column that is called event or type.
func startsQuery(first, second Token) bool {
	return first.isAny("EVENT", "TYPE") && (second.Is("!") || second.IsName() && !second.isAny(notStreamNames...))
}

// notStreamNames are the words that can follow a pattern, table or column called event.
var notStreamNames = []string{
	"AFTER", "AND", "AS", "ASC", "AT", "BETWEEN", "COLLATE", "CROSS", "DESC", "DIV", "FOR", "FROM", "IN", "INNER",
	"IS", "JOIN", "LEFT", "LIKE", "LIMIT", "MEMBER", "MOD", "NATURAL", "NOT", "OR", "REGEXP", "RIGHT", "RLIKE",
	"SOUNDS", "TO", "WHERE", "XOR",
}

// Split cuts text after its first statement, at a semicolon outside quotes and comments.
// The rest is empty if only white space, comments and semicolons follow.
func Split(text string) (first, rest string) {
	l := lexer{text: text}
	t := l.next()
	for !endsStatement(t) {
		t = l.next()
	}
	return text[:t.Offset], remainder(l)
}

func remainder(l lexer) string {
	start := l.offset
	t := l.next()
	for ; t.Is(";"); t = l.next() {
		start = l.offset
	}
	if t.Kind == End {
		return ""
	}
	return strings.TrimLeft(l.text[start:], " \t\r\n")
}

// CountParameters counts the ? marks outside quotes and comments.
func CountParameters(text string) int {
	count := 0
	l := lexer{text: text}
	for t := l.next(); t.Kind != End; t = l.next() {
		if t.Kind == Parameter {
			count++
		}
	}
	return count
}

// Bind puts SQL literals, such as 5, NULL or a result of [QuoteString], in place of the ? marks.
func Bind(text string, literals []string) (string, error) {
	if count := CountParameters(text); count != len(literals) {
		return "", fmt.Errorf("the statement has %d parameters, but %d values were given", count, len(literals))
	}
	return replaceParameters(text, func(n int, at mark) string {
		if at.isCount {
			return asCount(literals[n])
		}
		return literals[n]
	}), nil
}

// asCount takes the quotes off a whole number, since some drivers send every value as a string.
func asCount(literal string) string {
	if digits := strings.Trim(literal, "' +"); digits != "" && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return literal
}

// BindSamples puts a harmless value in place of each ?, so that a statement can be checked and its
// result columns found before its parameters are known.
func BindSamples(text string) string {
	return replaceParameters(text, func(_ int, at mark) string {
		before, isUnit := at.before, at.after.IsUnit()
		switch {
		case isUnit && before.Is("AFTER"):
			return "5000" // EXPIRE AFTER may not be shorter than the periods
		case isUnit, before.isAny("AFTER", "LIMIT", "OFFSET", "FOR", "LEAST", "{", ","):
			return "1"
		case before.isAny("FROM", "TO", "AT"):
			return "'1970-01-01'"
		}
		return "NULL"
	})
}

// mark is where a parameter stands.
type mark struct {
	before, after Token
	// isCount is set for a number of LIMIT.
	isCount bool
}

func replaceParameters(text string, literal func(n int, at mark) string) string {
	var out strings.Builder
	var before Token
	sinceLimit := 0 // in tokens, or 0 before the first
	copied, n := 0, 0
	l := lexer{text: text}
	for t := l.next(); t.Kind != End; before, t = t, l.next() {
		if before.Is("LIMIT") {
			sinceLimit = 1
		} else if sinceLimit > 0 {
			sinceLimit++
		}
		if t.Kind != Parameter {
			continue
		}
		isCount := sinceLimit == 1 || sinceLimit == 3 && before.isAny(",", "OFFSET")
		ahead := l
		after := ahead.next()
		out.WriteString(text[copied:t.Offset])
		// Spaces keep the literal from fusing with a neighbour into another token.
		if before.end() == t.Offset && !before.isAny("(", ",", "=") {
			out.WriteByte(' ')
		}
		out.WriteString(literal(n, mark{before, after, isCount}))
		if after.Offset == t.end() && after.Kind != End && !after.isAny(")", ",") {
			out.WriteByte(' ')
		}
		copied, n = t.end(), n+1
	}
	out.WriteString(text[copied:])
	return out.String()
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`)

// QuoteString writes s as a MySQL string literal.
func QuoteString(s string) string { return "'" + stringEscaper.Replace(s) + "'" }

// Backquote writes name in backquotes.
func Backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteName writes name in backquotes if it could be taken for anything else in a Sequent statement.
func QuoteName(name string) string {
	l := lexer{text: name}
	t := l.next()
	if t.Kind == Word && t.Text == name && !lex.IsDigit(name[0]) && !t.isAny(clauseWords...) && !t.isAny(notStreamNames...) &&
		!t.isAny(constraintWords...) && !t.isAny("SEQ", "ANY", "EVENT", "TYPE", "IF", "COLUMN", "MISS", "ANALYZE", "BACKTEST") {
		return name
	}
	return Backquote(name)
}

package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Limits on one statement.
const (
	MaxNesting       = 200
	MaxComponents    = 64
	MaxOperators     = 2000 // the items of a list do not count
	MaxTokens        = 1 << 18
	MaxNameLength    = 64
	MaxCommentLength = 2048
	MaxDigits        = 10_000 // reading a number takes quadratic time
)

// The errors for a statement past a limit, to be found with [errors.Is].
var (
	ErrTooDeep           = fmt.Errorf("the expression is nested more than %d levels deep", MaxNesting)
	ErrTooManyComponents = fmt.Errorf("a sequence may have at most %d variables", MaxComponents)
	ErrTooLong           = fmt.Errorf("a statement's expressions may have at most %d operators", MaxOperators)
	ErrTooManyTokens     = fmt.Errorf("a statement may have at most %d tokens", MaxTokens)
	ErrTooManyDigits     = fmt.Errorf("a number may have at most %d digits", MaxDigits)
	ErrNameTooLong       = fmt.Errorf("a name may have at most %d characters", MaxNameLength)
)

// Pos is a place in a statement's text. The zero value is no place.
type Pos struct {
	text   string
	Offset int // in bytes
}

// At returns the place at an offset of a text.
func At(text string, offset int) Pos { return Pos{text, offset} }

// Position returns p, so that nodes need only embed it.
func (p Pos) Position() Pos { return p }

// LineColumn counts from 1, and columns in characters.
func (p Pos) LineColumn() (line, column int) {
	before := p.text[:p.Offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}

// near is the start of the text at p.
func (p Pos) near() string {
	const length = 24
	rest, _, _ := strings.Cut(p.text[p.Offset:], "\n")
	return secretValue.ReplaceAllString(strings.TrimSpace(fmt.Sprintf("%.*s", length, rest)), "$1")
}

// secretValue finds what may be the value of a source's or sink's secret option, which no error may quote.
var secretValue = regexp.MustCompile(`(?i)(sasl_\w*|schema_registry\w*|WEBHOOK\s*\().*`)

// Errorf makes an error at p. The format may use %w.
func (p Pos) Errorf(format string, args ...any) *Error {
	err := &Error{Cause: fmt.Errorf(format, args...), pos: p}
	if p.text != "" {
		err.Line, err.Column = p.LineColumn()
		err.Near = p.near()
	}
	return err
}

// Error is a mistake in a statement. It prints as
//
//	line 1, column 11, near "fial f)": unknown stream fial; did you mean fail?
type Error struct {
	Line, Column int    // 0 if the place is unknown
	Near         string // empty at the end of the text
	Cause        error
	Hint         string
	pos          Pos
}

func (e *Error) Error() string {
	text := e.Cause.Error()
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	switch {
	case e.Line == 0:
		return text
	case e.Near == "":
		return fmt.Sprintf("line %d, column %d, at the end: %s", e.Line, e.Column, text)
	default:
		return fmt.Sprintf(`line %d, column %d, near "%s": %s`, e.Line, e.Column, e.Near, text)
	}
}

func (e *Error) Unwrap() error { return e.Cause }

// Hintf says what to do instead.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Suggest makes the candidate nearest to name the hint, if one is near enough to be a slip.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if nearest := Nearest(name, candidates); nearest != "" {
		e.Hint = "did you mean " + nearest + "?"
	}
	return e
}

// Nearest returns the candidate that name most likely misspells or abbreviates, or "".
func Nearest(name string, candidates []string) string {
	if len(name) > 4*MaxNameLength {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", min(len(name), 2+len(name)/8+min(len(name)/4, 1))
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if min(len(name), len(lower)) >= 3 && (strings.Contains(lower, name) || strings.HasPrefix(name, lower)) {
			distance = min(distance, 2)
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Locate returns err with its place counted from the start of statement, if it is an [*Error] about
// a query that was parsed by itself but stands in that statement.
func Locate(err error, statement string) error {
	placed, ok := errors.AsType[*Error](err)
	if !ok || placed.pos.text == "" {
		return err
	}
	// A lone name can turn up anywhere, but two equal queries have the same mistake.
	if inner := placed.pos.text; strings.Count(statement, inner) == 1 || strings.Contains(inner, " ") {
		if start := strings.Index(statement, inner); start >= 0 {
			placed.pos = Pos{statement, start + placed.pos.Offset}
			placed.Line, placed.Column = placed.pos.LineColumn()
		}
	}
	return err
}

var statementWords = []string{"EVENT", "BACKTEST", "EVALUATE", "SUBSCRIBE", "ADVANCE", "EXPLAIN", "SELECT", "INSERT", "CREATE", "SHOW"}

// Unparsed returns the error for a statement that is not Sequent's, and in which a MySQL parser gave
// up at the token that ends at the given offset of what [Rewrite] made of it. It suggests a keyword that
// would have been Sequent's.
func Unparsed(statement string, offset int) *Error {
	offset = writtenOffset(statement, offset)
	l := lexer{text: statement}
	at, before := l.next(), Token{}
	for at.Kind != End && at.end() < offset {
		before, at = at, l.next()
	}
	err := at.Errorf("syntax error")
	if at.Kind != End {
		err.Near = Pos{at.Text, 0}.near() // what follows may be a password
	}
	switch {
	case at.Kind != Word:
	case before.Kind == End:
		err = err.Suggest(at.Text, statementWords)
	case before.isAny("CREATE", "ALTER", "DROP", "REPLACE"):
		err = err.Suggest(at.Text, []string{"STREAM", "PATTERN", "SOURCE", "SINK", "TABLE", "VIEW"})
	case before.Is("SHOW"):
		err = err.Suggest(at.Text, []string{"STREAMS", "PATTERNS", "SOURCES", "SINKS", "TABLES"})
	case at.isAny("DURING", "NEVER", "ALWAYS") || at.Is("AT") && l.next().Is("LEAST"):
		err = err.Hintf("in plain SQL use the function, as in ALWAYS(bid > 10, 30 MINUTES)")
	}
	return err
}

// catch turns the parser's panic with an *Error into a result.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

var errUnbound = errors.New("this ? has no value")

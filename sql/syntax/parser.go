package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sequentdb/sequent/sql/internal/lex"
)

// Parse reads the first statement of text, and returns the text after it as [Split] does.
// Its errors are of type [*Error].
func Parse(text string) (stmt Statement, rest string, err error) {
	defer catch(&err)
	p := newParser(text, 0)
	pos := p.tok.Pos
	p.typeLines()
	if len(p.types) == 0 || !endsStatement(p.tok) {
		stmt = p.statement()
	}
	p.expectEnd()
	if len(p.types) > 0 {
		stmt = &Declare{pos, p.types, stmt}
	}
	return stmt, remainder(p.lexer), nil
}

// ParseTarget reads a pattern's name or a query, as backtest() and evaluate() take them.
func ParseTarget(text string) (target Target, err error) {
	defer catch(&err)
	p := newParser(text, 0)
	target = p.explained()
	p.expectEnd()
	p.refuseTypes()
	if remainder(p.lexer) != "" {
		return Target{}, p.tok.Errorf("only one query can stand here")
	}
	return target, nil
}

// ParseQuery reads one query, such as the stored text of a pattern.
func ParseQuery(text string) (*Query, error) {
	target, err := ParseTarget(text)
	if err == nil && target.Query == nil {
		err = target.Name.Errorf("expected a query, which begins with EVENT or SELECT")
	}
	return target.Query, err
}

// ParseExpr reads one expression, such as that of a computed column.
func ParseExpr(text string) (e Expr, err error) {
	defer catch(&err)
	p := newParser(text, 0)
	e = p.expr(inParens)
	p.expectEnd()
	return e, nil
}

// ParseCall reads one call of a temporal or rolling function.
func ParseCall(text string) (call *Temporal, err error) {
	defer catch(&err)
	p := newParser(text, 0)
	name := temporalName(p.tok)
	if name == "" || !p.peek(1).Is("(") {
		return nil, p.expected("a temporal function")
	}
	call = p.temporalCall(name)
	p.expectEnd()
	return call, nil
}

// parser reads by recursive descent, and panics with an *Error at the first mistake.
type parser struct {
	lexer   lexer
	tok     Token
	prevEnd int
	count   int
	depth   int
	// operators bounds the height of the trees that MySQL's parser will build.
	operators int
	// offered holds the keywords that were looked for at tok, for the error if none fits.
	offered []string
	types   []*CreateStream
	// inRows is set inside MATCH_RECOGNIZE, which has functions of its own.
	inRows bool
	// afterWindow is set in a query from its WINDOW on, where HAVING is a clause.
	afterWindow bool
	// current is the query being read, if any, and inSubquery is set inside one of its subqueries.
	current    *Query
	inSubquery bool
}

func newParser(text string, offset int) *parser {
	p := &parser{lexer: lexer{text: text, offset: offset}}
	p.next()
	return p
}

func (p *parser) next() Token {
	t := p.tok
	p.prevEnd, p.offered = t.end(), p.offered[:0]
	p.tok = p.lexer.next()
	p.count++
	switch {
	case p.count > MaxTokens:
		panic(p.tok.Errorf("%w", ErrTooManyTokens))
	case p.tok.isHugeNumber():
		panic(p.tok.Errorf("%w", ErrTooManyDigits))
	case p.tok.Kind == Parameter:
		panic(p.tok.Errorf("%w", errUnbound).Hintf("parameters need a prepared statement"))
	case p.tok.Kind == unclosed && p.tok.Text[0] == '/':
		panic(p.tok.Errorf("this comment is never closed"))
	case p.tok.Kind == unclosed:
		panic(p.tok.Errorf("this %c is never closed", p.tok.Text[0]))
	}
	return t
}

// peek returns the token n places after the current one.
func (p *parser) peek(n int) Token {
	l, t := p.lexer, p.tok
	for range n {
		t = l.next()
	}
	return t
}

// at reports whether the next tokens are the space-separated words of phrase.
func (p *parser) at(phrase string) bool {
	l, t := p.lexer, p.tok
	for {
		word, rest, more := strings.Cut(phrase, " ")
		if matches := t.Is(word); !matches || !more {
			return matches
		}
		phrase, t = rest, l.next()
	}
}

func (p *parser) accept(phrase string) bool {
	if !p.at(phrase) {
		p.offered = append(p.offered, phrase)
		return false
	}
	for range strings.Count(phrase, " ") + 1 {
		p.next()
	}
	return true
}

// begin accepts a phrase that its first word commits to.
func (p *parser) begin(phrase string) bool {
	if first, _, _ := strings.Cut(phrase, " "); !p.tok.Is(first) {
		p.offered = append(p.offered, phrase)
		return false
	}
	p.expect(phrase)
	return true
}

func (p *parser) expect(phrase string) {
	for word := range strings.SplitSeq(phrase, " ") {
		if !p.accept(word) {
			panic(p.unexpected())
		}
	}
}

func (p *parser) expectEnd() {
	if !endsStatement(p.tok) {
		if p.tok.isAny("LIMIT", "ORDER", "GROUP") && slices.Contains(p.offered, "PARTITION BY") {
			panic(p.tok.Errorf("a query has no %s", strings.ToUpper(p.tok.Text)).Hintf("put it in FROM: SELECT ... FROM (EVENT ...) AS m ..."))
		}
		p.offered = append(p.offered, "the end of the statement")
		panic(p.unexpected())
	}
}

func (p *parser) expected(what string) *Error { return p.tok.Errorf("expected %s", what) }

// unexpected lists what could have stood at the current token.
func (p *parser) unexpected() *Error {
	var choices, words []string
	for _, phrase := range p.offered {
		if !lex.IsWordByte(phrase[0]) {
			phrase = `"` + phrase + `"`
		} else if first, _, _ := strings.Cut(phrase, " "); first != "the" && !p.tok.Is(first) {
			words = append(words, first)
		}
		choices = append(choices, phrase)
	}
	list := choices[len(choices)-1]
	if len(choices) > 1 {
		list = strings.Join(choices[:len(choices)-1], ", ") + " or " + list
	}
	err := p.expected(list)
	if p.tok.Kind == Word && len(choices) > 1 {
		err = err.Suggest(p.tok.Text, words)
	}
	return err
}

func (p *parser) ident(what string) Ident {
	if !p.tok.IsName() || p.tok.Value() == "" {
		panic(p.expected(what))
	}
	if utf8.RuneCountInString(p.tok.Value()) > MaxNameLength {
		panic(p.tok.Errorf("%w", ErrNameTooLong))
	}
	t := p.next()
	return Ident{t.Pos, t.Value()}
}

func (p *parser) name(kind ObjectKind) Name {
	what := "the name of a " + strings.ToLower(string(kind))
	first := p.ident(what)
	if !p.tok.Is(".") {
		return Name{Pos: first.Pos, Name: first.Name}
	}
	p.next()
	return Name{first.Pos, first.Name, p.ident(what).Name}
}

// list reads items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// columnNames reads names with or without parentheses around them.
func (p *parser) columnNames() []Ident {
	parenthesised := p.accept("(")
	names := list(p, func() Ident { return p.ident("the name of a column") })
	if parenthesised {
		p.expect(")")
	}
	return names
}

// time reads a quoted time, which drivers may send with a type or character set in front.
func (p *parser) time() *Literal {
	if p.tok.isAny("TIMESTAMP", "DATE", "_binary", "_utf8mb4") && p.peek(1).Kind == String {
		p.next()
	}
	return p.quoted("a time in quotes, such as '2024-01-31 09:00:00'")
}

// timeOrNull lets NULL stand for no time, as backtest() does, so that one prepared statement serves both.
func (p *parser) timeOrNull() *Literal {
	if p.accept("NULL") {
		return nil
	}
	return p.time()
}

// clause accepts the words that open a clause, which may stand only once.
func (p *parser) clause(phrase string, seen bool) bool {
	if !seen {
		return p.begin(phrase)
	}
	if p.at(phrase) {
		panic(p.tok.Errorf("%s is given twice", phrase))
	}
	return false
}

func (p *parser) refuseTypes() {
	if len(p.types) > 0 {
		panic(p.types[0].Errorf("TYPE cannot stand inside another statement").Hintf("run it first, on its own"))
	}
}

package syntax

import (
	"strings"
)

// Rewrite turns what Sequent adds to the first statement of plain SQL into MySQL's own grammar.
// Later statements, and text with nothing to rewrite, come back unchanged.
//
//	FROM (EVENT ...) m             FROM backtest('EVENT ...') m
//	JOIN (BACKTEST p TO 't') m     JOIN backtest('p', NULL, 't') m
//	WITH m AS (EVALUATE p AT 't')  WITH m AS (SELECT * FROM evaluate('p', 't') AS matches)
//	CREATE VIEW v AS EVENT ...     CREATE VIEW v AS SELECT * FROM backtest('EVENT ...') AS matches
//	NEVER(p, 1.5 MINUTES)          NEVER(p, INTERVAL 90 SECOND)
//
// The last argument of a temporal function always becomes INTERVAL, a positive integer and a unit.
// A selected expression that is rewritten gets its text as written for an alias.
// Parameters must have been bound. Errors are of type [*Error].
func Rewrite(text string) (rewritten string, err error) {
	defer catch(&err)
	r := rewriter{lexer: lexer{text: text}, levels: make([]level, 1, 8)}
	r.run()
	if r.copied == 0 {
		return text, nil
	}
	return r.out.String() + text[r.copied:], nil
}

// writtenOffset returns the offset in text that an offset in its rewritten form stands for.
func writtenOffset(text string, offset int) int {
	r := rewriter{lexer: lexer{text: text}, levels: make([]level, 1), sought: offset, written: offset}
	r.run()
	return r.written
}

type rewriter struct {
	lexer  lexer
	out    strings.Builder
	copied int // how much of the text out stands for
	// levels has an entry for the statement, and one for each open parenthesis.
	levels []level
	// previous is the last token, and lead the last that is not an opening parenthesis.
	previous, lead Token
	// written is the offset in the text of the offset sought in out.
	sought, written int
}

type level struct {
	call      string // the temporal function whose arguments these are
	name      Token  // what stands before the parenthesis
	selecting bool   // in a select list
	itemStart int    // of the selected expression
	changed   bool   // the selected expression was rewritten
	aliased   bool
}

func (r *rewriter) replace(start, end int, text string) {
	r.out.WriteString(r.lexer.text[r.copied:start])
	if past := r.sought - r.out.Len(); past > len(text) {
		r.written = end + past - len(text)
	} else if past > 0 {
		r.written = min(start+1, end)
	}
	r.out.WriteString(text)
	r.copied = end
}

func (r *rewriter) run() {
	t := r.lexer.next()
	creating, definesRows := t.Is("CREATE"), false
	for ; !endsStatement(t); t = r.lexer.next() {
		r.trackSelectList(t)
		top := &r.levels[len(r.levels)-1]
		switch {
		case t.isHugeNumber():
			panic(t.Errorf("%w", ErrTooManyDigits))
		case t.Is("("):
			if (r.lead.Kind == End || r.lead.isAny(subqueryLeads...)) && !r.lexer.rows.inPattern && r.subquery(t) {
				t = Token{Pos: Pos{Offset: r.lexer.offset - 1}, Kind: Symbol, Text: ")"}
			} else {
				r.levels = append(r.levels, level{call: temporalName(r.previous), name: r.previous})
			}
		case t.Is(")") && len(r.levels) > 1:
			r.levels = r.levels[:len(r.levels)-1]
			r.levels[len(r.levels)-1].changed = r.levels[len(r.levels)-1].changed || top.changed
		case t.Is(",") && top.call != "":
			t = r.arguments(t, top)
		case t.Kind == Word && r.previous.Kind == Number && top.call == "" && t.IsUnit() && strings.HasSuffix(strings.ToUpper(top.name.Text), "_DURING"):
			panic(unknownRolling(top.name))
		case creating && t.Is("-") && strings.HasPrefix(r.lexer.text[t.end():], "-"):
			r.replace(t.end(), t.end(), " ") // in a stored view, "--" always begins a comment
		case creating && t.isAny("VIEW", "TABLE"):
			definesRows = true
		case t.Is("AS") && definesRows && len(r.levels) == 1 && atQuery(r.lexer):
			p := newParser(r.lexer.text, r.lexer.offset)
			start := p.tok.Offset
			call := p.tableCall()
			p.expectEnd()
			r.replace(start, p.prevEnd, selectFrom(call))
			return
		}
		if r.previous = t; !t.Is("(") {
			r.lead = t
		}
	}
	r.trackSelectList(t)
}

// subqueryLeads are the tokens after which a parenthesis can hold a query.
var subqueryLeads = []string{
	"FROM", "JOIN", "STRAIGHT_JOIN", "AS", ",", "IN", "EXISTS", "LATERAL", "UNION", "EXCEPT", "INTERSECT", "ALL", "DISTINCT",
}

func temporalName(t Token) string {
	if t.Kind != Word {
		return ""
	}
	for name := range temporalFuncs {
		if t.Is(name) {
			return name
		}
	}
	return ""
}

func atQuery(l lexer) bool {
	first := l.next()
	if first.Is("TYPE") {
		return startsQuery(first, l.next()) && l.next().Is("(")
	}
	if !first.isAny("EVENT", "BACKTEST", "EVALUATE") {
		return false
	}
	if ahead := l; first.Is("BACKTEST") && startsRowQuery(ahead.next(), ahead.next()) {
		return true
	}
	first.Text = "EVENT"
	// A table of that name with an alias goes on with a join.
	return startsQuery(first, l.next()) && !l.next().isAny(",", "JOIN", "INNER", "LEFT", "RIGHT", "CROSS", "NATURAL")
}

// subquery rewrites the query that the parenthesis opens, if it opens one.
func (r *rewriter) subquery(open Token) bool {
	if !atQuery(r.lexer) {
		return false
	}
	p := newParser(r.lexer.text, r.lexer.offset)
	call := p.tableCall()
	if !p.tok.Is(")") {
		p.closeParen(open.Pos)
	}
	r.lexer.offset, r.lexer.afterName = p.lexer.offset, p.lexer.afterName
	r.lexer.rows.follow(p.tok)
	switch {
	case r.previous.Is("(") && p.peek(1).Is(")"):
		call = selectFrom(call)
	case !r.previous.isAny("FROM", "JOIN") || namesColumns(r.lexer):
		call = "(" + selectFrom(call) + ")"
	case r.previous.end() == open.Offset:
		call = " " + call
	}
	r.replace(open.Offset, r.lexer.offset, call)
	return true
}

// namesColumns reports whether an alias with a column list follows, which a table function cannot take.
func namesColumns(l lexer) bool {
	alias := l.next()
	if alias.Is("AS") {
		alias = l.next()
	}
	return alias.IsName() && !alias.isAny("ON", "USING", "WHERE", "JOIN", "UNION", "HAVING") && l.next().Is("(")
}

func selectFrom(call string) string { return "SELECT * FROM " + call + " AS matches" }

// tableCall reads a query, BACKTEST or EVALUATE, and gives the call that means the same.
func (p *parser) tableCall() string {
	var function string
	var target Target
	var times []*Literal
	p.typeLines()
	p.refuseTypes()
	switch s := p.statement().(type) {
	case *Backtest:
		function, target = "backtest", s.Target
		if s.From != nil || s.To != nil {
			times = []*Literal{s.From, s.To}
		}
	case *Evaluate:
		function, target = "evaluate", s.Target
		if s.At != nil {
			times = []*Literal{s.At}
		}
	}
	p.refuseTypes()
	text := target.Name.String()
	if target.Query != nil {
		text = target.Query.Text
	}
	arguments := []string{QuoteString(text)}
	for _, t := range times {
		if t == nil {
			arguments = append(arguments, "NULL")
		} else {
			arguments = append(arguments, t.String())
		}
	}
	return function + "(" + strings.Join(arguments, ", ") + ")"
}

// arguments checks and rewrites what follows a temporal function's first argument, and returns the last token of that.
func (r *rewriter) arguments(comma Token, call *level) Token {
	ahead := r.lexer
	if next := ahead.next(); next.IsName() && !next.Is("INTERVAL") {
		return comma // not a call, but a table of that name with its columns
	}
	p := newParser(r.lexer.text, comma.Offset)
	t := &Temporal{Func: call.call}
	p.temporalArguments(t)
	if !p.tok.Is(")") {
		p.expect(")")
	}
	interval := mysqlInterval(t.Period.Value)
	call.changed = call.changed || interval != r.lexer.text[t.Period.Offset:p.prevEnd]
	r.replace(t.Period.Offset, p.prevEnd, interval)
	r.lexer.offset = p.prevEnd
	return Token{Pos: Pos{Offset: p.prevEnd}, Kind: Number}
}

// trackSelectList gives each rewritten expression of a select list the name it would have had.
func (r *rewriter) trackSelectList(t Token) {
	top := &r.levels[len(r.levels)-1]
	if t.Is("SELECT") || top.selecting && top.itemStart < 0 && t.isAny("DISTINCT", "ALL") {
		*top = level{selecting: true, itemStart: -1}
		return
	}
	if !top.selecting {
		return
	}
	if top.itemStart < 0 {
		top.itemStart = t.Offset
	}
	if !endsStatement(t) && !t.isAny(",", ")", "FROM", "INTO", "UNION") {
		// A name straight after an operand is an alias, if the expression ends there.
		top.aliased = (t.IsName() || t.Kind == String) && !t.isAny("END", "NULL", "TRUE", "FALSE") &&
			(r.previous.Is("AS") || endsOperand(r.previous))
		return
	}
	if end := r.previous.end(); top.changed && !top.aliased && len(r.levels) == 1 && end-top.itemStart <= MaxNameLength {
		r.replace(end, end, " AS "+Backquote(r.lexer.text[top.itemStart:end]))
	}
	*top = level{selecting: t.Is(","), itemStart: -1}
}

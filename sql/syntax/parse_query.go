package syntax

import (
	"math"
	"slices"
	"strings"
)

// clauseWords end a component or an expression, so they need backquotes as a variable.
var clauseWords = slices.Concat(openingWords, []string{"FROM", "TO", "AT", "FOR", "LIMIT", "TIMEOUT"})

// openingWords are those of the query's own clauses.
var openingWords = []string{"WHERE", "WITHIN", "STRATEGY", "AFTER", "SUPPRESS", "RETURN", "PARTITION", "WHEN", "EXPIRE"}

var strategies = []string{SkipTillAnyMatch, SkipTillNextMatch, PartitionContiguity, StrictContiguity}

func (p *parser) query() *Query {
	q := &Query{Pos: p.tok.Pos}
	p.current = q
	defer func() { p.current = nil }()
	if p.tok.Is("SELECT") {
		return p.rowQuery(q)
	}
	p.expect("EVENT")
	isSeq := p.accept("SEQ (")
	if isSeq {
		variables := 0
		q.Components = list(p, func() *Component {
			c := p.component(true)
			if variables += len(c.Variables); variables > MaxComponents {
				panic(c.Errorf("%w", ErrTooManyComponents))
			}
			return c
		})
		p.expect(")")
	} else {
		q.Components = []*Component{p.component(false)}
	}
	// The first clause of each kind of query, to point at if both kinds turn up.
	var sequence, temporal, partition Token
	for {
		t := p.tok
		switch {
		case p.sharedClause(q):
		case p.sequenceClause(q):
			sequence = firstToken(sequence, t)
		case p.clause("PARTITION BY", q.PartitionBy != nil):
			partition, q.PartitionBy = t, p.keyColumns()
		case p.temporalClause(q):
			temporal = firstToken(temporal, t)
		case p.windowClause(q):
		default:
			q.Text = p.lexer.text[q.Offset:p.prevEnd]
			p.afterWindow = false
			if !p.atMisspeltClause() { // which the caller refuses
				checkVariables(q)
				checkKind(q, isSeq, sequence, temporal, partition)
			}
			return q
		}
	}
}

// atMisspeltClause reports whether a clause's keyword has gone wrong here. That must be said before the clause is found to be missing.
func (p *parser) atMisspeltClause() bool {
	if p.tok.Kind != Word || !endsOperand(p.tok) || p.tok.isAny(clauseWords...) {
		return false
	}
	after := p.peek(1)
	beginsOperand := after.Kind == Number || after.IsName() && endsOperand(after) && !after.isAny(openingWords...)
	return beginsOperand && Nearest(p.tok.Text, openingWords) != ""
}

func firstToken(a, b Token) Token {
	if a.Kind == End {
		return b
	}
	return a
}

// checkVariables lets only a lone component go without a variable.
func checkVariables(q *Query) {
	for _, c := range q.Components {
		for _, v := range c.Variables {
			if v.Name.Name == "" && (len(q.Components) > 1 || c.Negated) {
				panic(v.Errorf("this component needs a variable").Hintf("put a name after it, as in %s x", v))
			}
		}
	}
}

func checkKind(q *Query, isSeq bool, sequence, temporal, partition Token) {
	c := q.Components[0]
	isLone := !isSeq && !c.Negated && !c.Optional && !c.Variables[0].Run
	switch {
	case q.When == nil && temporal.Is("EXPIRE") && q.Window == nil:
		panic(temporal.Errorf("EXPIRE AFTER belongs to a query with WHEN").Hintf("a sequence expires by WITHIN"))
	case q.When == nil && temporal.Kind != End:
		panic(temporal.Errorf("this clause belongs to a query with WHEN"))
	case q.When == nil && q.Window == nil && q.PartitionBy != nil:
		panic(partition.Errorf("PARTITION BY belongs to a query with WHEN or WINDOW").
			Hintf("a sequence is partitioned by WHERE [%s]", q.PartitionBy[0]))
	case q.When == nil && q.Window == nil:
	case q.When != nil && q.Window != nil:
		panic(q.Window.Errorf("a query has WHEN or WINDOW, not both").Hintf("pick windows with HAVING, or make them a pattern and ask WHEN of that"))
	case !isLone && q.When != nil:
		panic(q.When.Position().Errorf("WHEN follows a single stream, not a sequence").
			Hintf("use WHERE, where temporal functions work too"))
	case !isLone:
		panic(q.Window.Errorf("WINDOW follows a single stream, not a sequence").Hintf("make the sequence a pattern, and use its name here"))
	case c.Variables[0].By != nil:
		panic(c.Variables[0].By[0].Errorf("BY belongs to a sequence").Hintf("write PARTITION BY"))
	case sequence.Kind != End && q.When != nil:
		panic(sequence.Errorf("this clause belongs to a sequence, not to a query with WHEN"))
	case sequence.Kind != End:
		panic(sequence.Errorf("this clause belongs to a sequence, not to a query with WINDOW"))
	case q.Window != nil && q.Suppress != nil:
		panic(q.Suppress.Errorf("a query with WINDOW has no SUPPRESS").Hintf("make it a pattern, and suppress in a query over that"))
	case q.Window != nil && q.Return == nil:
		panic(q.Window.Errorf("a query with WINDOW needs RETURN").Hintf("add one, such as RETURN COUNT(*) AS events"))
	}
}

func (p *parser) sharedClause(q *Query) bool {
	switch {
	case p.clause("WHERE", q.Where != nil):
		q.Where = p.expr(inClause)
	case p.clause("SUPPRESS FOR", q.Suppress != nil):
		q.Suppress = p.duration()
	case p.clause("RETURN", q.Return != nil):
		q.Return = list(p, p.returnItem)
	default:
		return false
	}
	return true
}

func (p *parser) sequenceClause(q *Query) bool {
	switch {
	case p.clause("WITHIN", q.Within != nil):
		q.Within = p.duration()
	case p.clause("STRATEGY", q.Strategy.Name != ""):
		q.Strategy = p.strategy()
	case p.tok.Is("AFTER") && !p.peek(1).IsName():
		return false // SUBSCRIBE's AFTER
	case p.clause("AFTER MATCH", q.SkipPastLast):
		p.expect("SKIP PAST LAST EVENT")
		q.SkipPastLast = true
	default:
		return false
	}
	return true
}

func (p *parser) strategy() Ident {
	pos := p.tok.Pos
	for _, name := range strategies {
		if p.accept(name) {
			return Ident{pos, name}
		}
	}
	panic(p.unexpected())
}

func (p *parser) temporalClause(q *Query) bool {
	switch {
	case p.clause("WHEN", q.When != nil):
		q.When = p.expr(inClause)
	case p.clause("EXPIRE AFTER", q.Expire != nil):
		q.Expire = p.duration()
	case q.When == nil && !p.atUnreservedClause():
		return false
	case p.clause("REPEAT EVERY", q.Repeat != nil):
		q.Repeat = p.duration()
	case p.tok.Is("WITH") && !p.at("WITH RESOLVED"):
		return false // a view's WITH CHECK OPTION
	case p.clause("WITH RESOLVED", q.WithResolved):
		q.WithResolved = true
	default:
		return false
	}
	return true
}

func (p *parser) keyColumns() []Ident {
	names := p.columnNames()
	if p.tok.Kind == Symbol && !p.tok.isAny(")", ";") {
		panic(names[len(names)-1].Errorf("PARTITION BY takes columns, not expressions").
			Hintf("give the stream a computed column: ALTER STREAM ... ADD COLUMN name type AS (expression)"))
	}
	return names
}

// atUnreservedClause reports whether a clause begins here whose first word can also be a name.
func (p *parser) atUnreservedClause() bool {
	return p.at("REPEAT EVERY") || p.at("WITH RESOLVED") || p.afterWindow && p.tok.Is("HAVING") ||
		p.tok.Is("WINDOW") && p.peek(1).IsName() && !p.peek(1).isAny(clauseWords...) && !p.peek(1).isAny("WINDOW", "BY")
}

func (p *parser) windowClause(q *Query) bool {
	switch {
	case p.tok.Is("WINDOW") && p.clause("WINDOW", q.Window != nil):
		q.Window, p.afterWindow = p.window(), true
	case q.Window != nil && p.clause("HAVING", q.Having != nil):
		q.Having = p.expr(inClause)
	default:
		return false
	}
	return true
}

func (p *parser) window() *Window {
	w := &Window{Pos: p.tok.Pos}
	for _, kind := range []string{Tumble, Hop, Session} {
		if w.Kind == "" && p.accept(kind) {
			w.Kind = kind
		}
	}
	if w.Kind == "" {
		panic(p.unexpected())
	}
	w.Length = *p.duration()
	if w.Kind == Hop {
		p.expect("EVERY")
		w.Step = p.duration()
	}
	if p.begin("TIME ZONE") {
		if p.tok.Kind != String {
			panic(p.expected("the name of a time zone in quotes, such as 'Europe/Berlin'"))
		}
		name := p.next()
		w.Zone = &Literal{name.Pos, name.Value()}
	}
	return w
}

func (p *parser) returnItem() ReturnItem {
	if p.tok.Is("*") {
		panic(p.tok.Errorf("RETURN takes no *").Hintf("leave RETURN out to get every column"))
	}
	return p.namedExpr(inReturn)
}

// namedExpr reads an expression, and its alias if it has one.
func (p *parser) namedExpr(where place) ReturnItem {
	start := p.tok
	item := ReturnItem{Expr: p.expr(where)}
	item.Text = p.lexer.text[start.Offset:p.prevEnd]
	if p.accept("AS") || p.atBareAlias(where) {
		if p.tok.Kind == String && p.tok.Value() != "" {
			p.tok.Kind, p.tok.Text = QuotedName, Backquote(p.tok.Value())
			end := p.lexer.offset
			item.Alias = p.ident("a name for the column")
			p.prevEnd = end
		} else {
			item.Alias = p.ident("a name for the column")
		}
	}
	return item
}

func (p *parser) component(inSeq bool) *Component {
	c := &Component{Pos: p.tok.Pos}
	if p.tok.Is("~") || p.tok.Is("NOT") && p.peek(1).Is("(") {
		panic(p.tok.Errorf("a negated component is written !(stream variable)"))
	}
	if p.at("SEQ (") {
		panic(p.tok.Errorf("SEQ cannot stand inside SEQ").Hintf("list its components in the outer one, or make it a pattern and use its name"))
	}
	if p.at("OPTIONAL (") {
		p.expect("OPTIONAL (")
		if p.tok.Is("!") {
			panic(p.tok.Errorf("a negated component cannot be OPTIONAL"))
		}
		c.Optional, c.Variables = true, []*Variable{p.variable(true)}
		p.expect(")")
		return c
	}
	if !p.tok.Is("!") {
		c.Variables = []*Variable{p.variable(inSeq)}
		if inSeq && p.tok.isAny("FOR", "UNTIL") {
			panic(p.tok.Errorf("%s can follow only a negated component", strings.ToUpper(p.tok.Text)))
		}
		return c
	}
	p.expect("! (")
	c.Negated = true
	c.Variables = list(p, func() *Variable {
		v := p.variable(true)
		if v.Run {
			panic(v.Errorf("a run cannot be negated").Hintf("!(%s %s) already rules out any number of events", v.Streams[0], v.Name))
		}
		return v
	})
	p.expect(")")
	if p.accept("FOR") {
		c.For = p.duration()
	} else if p.accept("UNTIL") {
		c.Until = p.expr(inParens)
	}
	return c
}

func (p *parser) variable(inSeq bool) *Variable {
	v := &Variable{Pos: p.tok.Pos}
	if p.at("ANY (") {
		p.expect("ANY (")
		v.Streams = list(p, func() Name { return p.name(Stream) })
		p.expect(")")
	} else {
		v.Streams = []Name{p.name(Stream)}
	}
	p.quantifier(v)
	switch isClause := p.tok.isAny(clauseWords...); {
	case p.tok.IsName() && !isClause:
		if !inSeq && (p.atUnreservedClause() || p.isMisspeltNotVariable()) {
			return v
		}
		v.Name = p.ident("a variable")
	case inSeq && isClause:
		panic(p.expected("a variable").Hintf("as a variable, %s needs backquotes", p.tok.Text))
	case v.Run:
		panic(p.expected("a variable after the stream's name"))
	}
	switch {
	case v.Run && !p.accept("[ ]"):
		panic(p.expected("[] after the variable of a run").Hintf("write %s[]", v.Name))
	case !v.Run && p.tok.Is("["):
		panic(p.tok.Errorf("a run needs a length after the stream's name").
			Hintf("write %s+ %s[], or {3} or {2,5} in place of +", v.Streams[0], v.Name))
	}
	if p.tok.Is("BY") && v.Name.Name != "" {
		v.By = p.byColumns(inSeq)
	}
	return v
}

// byColumns tells a further column from the next component by the comma or parenthesis after it.
func (p *parser) byColumns(inSeq bool) []Ident {
	p.expect("BY")
	if !inSeq || p.tok.Is("(") {
		return p.columnNames()
	}
	names := []Ident{p.ident("the name of a column")}
	for p.tok.Is(",") && p.peek(1).IsName() && p.peek(2).isAny(",", ")") {
		p.next()
		names = append(names, p.ident("the name of a column"))
	}
	return names
}

// isMisspeltNotVariable reports whether the word after a lone stream is a clause's keyword gone wrong, and not a variable.
func (p *parser) isMisspeltNotVariable() bool {
	after := p.peek(1)
	if after.Is("BY") {
		return p.tok.Kind == Word && len(p.tok.Text) > 3 && Nearest(p.tok.Text, []string{"PARTITION", "GROUP", "ORDER"}) != ""
	}
	return p.tok.Kind == Word && Nearest(p.tok.Text, clauseWords) != "" &&
		!endsStatement(after) && !after.isAny(clauseWords...) && !after.isAny(")", "[", "WINDOW")
}

func (p *parser) quantifier(v *Variable) {
	pos := p.tok.Pos
	length := func() int { return int(min(p.integer("a number of events"), math.MaxInt32)) }
	switch {
	case p.tok.Is("*"):
		panic(pos.Errorf("a run has at least 1 event").Hintf("use + in place of *"))
	case p.tok.Is("+"):
		p.next()
		v.Run, v.Min = true, 1
	case p.tok.Is("{"):
		p.next()
		v.Run, v.Min = true, length()
		v.Max = v.Min
		unbounded := false
		if p.accept(",") {
			if unbounded = p.tok.Is("}"); unbounded {
				v.Max = 0
			} else {
				v.Max = length()
			}
		}
		p.expect("}")
		if v.Min < 1 {
			panic(pos.Errorf("a run has at least 1 event"))
		}
		if !unbounded && v.Max < v.Min {
			panic(pos.Errorf("a run cannot have at least %d events and at most %d", v.Min, v.Max))
		}
	}
}

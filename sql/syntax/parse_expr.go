package syntax

import (
	"math"
	"strings"
)

// place says where an expression stands, which decides the words that end it.
type place uint8

const (
	inParens place = iota // only a comma or a closing bracket ends it
	inClause
	inReturn // AS ends it too
	inSelect // the WHERE of a row pattern's query
	inItem   // an item of its select list
	inMeasure
	inDefine
)

// aggregates are those that some kind of query has. Only a window has the last three.
var aggregates = []string{"COUNT", "SUM", "AVG", "MIN", "MAX", "JSON_ARRAYAGG", "PERCENTILE", "MEDIAN", "STDDEV", "FIRST", "LAST"}

// operatorWords are the keywords after which an operand must come.
var operatorWords = []string{
	"AND", "OR", "XOR", "NOT", "BETWEEN", "LIKE", "REGEXP", "RLIKE", "IN", "IS", "DIV", "MOD", "CASE", "WHEN",
	"THEN", "ELSE", "INTERVAL", "BINARY", "COLLATE", "DISTINCT", "AS", "FROM",
}

// endsOperand reports whether an operator can follow t. Only there can a new keyword begin a clause
// or a phrase, which keeps such words usable as the names of columns.
func endsOperand(t Token) bool {
	if t.Kind == Symbol {
		return t.Text == ")" || t.Text == "}"
	}
	return !t.isAny(operatorWords...)
}

// precedence lists the logical operators from the loosest.
var precedence = []Operator{AndThen, Or, Xor, And}

func (p *parser) expr(where place) Expr {
	if p.depth++; p.depth > MaxNesting {
		panic(p.tok.Errorf("%w", ErrTooDeep))
	}
	e := p.logical(where, 0)
	p.depth--
	return e
}

func (p *parser) logical(where place, level int) Expr {
	if level == len(precedence) {
		return p.phrases(where)
	}
	operands := []Expr{p.logical(where, level+1)}
	for p.operator() == precedence[level] {
		p.countOperator()
		if p.next(); precedence[level] == AndThen {
			p.next()
		}
		operands = append(operands, p.logical(where, level+1))
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return &Logical{operands[0].Position(), precedence[level], operands}
}

func (p *parser) countOperator() {
	if p.operators++; p.operators > MaxOperators {
		panic(p.tok.Errorf("%w", ErrTooLong).Hintf("IN (...) can stand for many ORs"))
	}
}

func (p *parser) operator() Operator {
	switch {
	case p.at("AND THEN"):
		return AndThen
	case p.tok.isAny("AND", "&&"):
		return And
	case p.tok.Is("OR"), p.tok.Is("||") && !p.inRows: // in a plain SELECT, sql_mode says what || is
		return Or
	case p.tok.Is("XOR"):
		return Xor
	}
	return ""
}

// phrases reads an operand of AND, and the phrase after it, if any.
func (p *parser) phrases(where place) Expr {
	e := p.fragment(where)
	if !p.atPhrase() {
		return e
	}
	t := &Temporal{Pos: e.Position(), Arg: e, Phrase: true}
	switch {
	case p.begin("ON LAST"):
		t.Func = OnLast
		if !p.accept("TICK") {
			p.expect("EVENT")
		}
	case p.accept("NEVER"):
		t.Func = Never
	case p.accept("AT LEAST ONCE"):
		t.Func = AtLeastOnce
	case p.accept("AT LEAST"):
		p.amountPhrase(t)
	default:
		p.accept("ALWAYS")
		t.Func = Always
	}
	if t.Func != OnLast {
		p.expect("DURING")
		p.accept("LAST")
		t.Period = *p.duration()
	}
	if p.atPhrase() {
		panic(p.tok.Errorf("a phrase cannot follow another").Hintf("join the two with AND, and repeat the predicate"))
	}
	return t
}

// atPhrase leaves ON EMPTY and ON ERROR to JSON_VALUE.
func (p *parser) atPhrase() bool {
	return p.tok.isAny("DURING", "ALWAYS", "NEVER") || p.at("AT LEAST") || p.tok.Is("ON") && !p.peek(1).isAny("EMPTY", "ERROR")
}

func (p *parser) amountPhrase(t *Temporal) {
	pos := p.tok.Pos
	t.Amount, _ = p.number("ONCE or a number").Float64()
	switch {
	case p.accept("TIMES") || p.tok.Is("TIME") && p.accept("TIME"):
		t.Func = AtLeastTimes
	case p.begin("PERCENT OF THE TIME"):
		t.Func = AtLeastPercent
	default:
		panic(p.unexpected())
	}
	checkAmount(t, pos)
}

func checkPercent(percent float64, pos Pos) {
	if percent > 100 {
		panic(pos.Errorf("a percentage must be from 0 to 100"))
	}
}

func checkAmount(t *Temporal, pos Pos) {
	if t.Func == AtLeastPercent || t.Func == PercentileDuring {
		checkPercent(t.Amount, pos)
	}
	if t.Func == AtLeastTimes && (t.Amount < 1 || t.Amount > math.MaxInt32 || t.Amount != math.Trunc(t.Amount)) {
		panic(pos.Errorf("the number of times must be a whole number from 1 to %d", math.MaxInt32))
	}
}

// fragment reads up to the next logical operator that belongs to no BETWEEN or CASE.
func (p *parser) fragment(where place) Expr {
	f := &Fragment{Pos: p.tok.Pos}
	var cases, betweens int
	for afterOperand := false; !endsStatement(p.tok) && !p.tok.isAny(",", ")", "]"); {
		switch {
		case p.tok.Is("CASE"):
			if cases++; p.depth+cases > MaxNesting {
				panic(p.tok.Errorf("%w", ErrTooDeep))
			}
		case cases > 0:
			if afterOperand && p.tok.Is("END") {
				cases--
			}
		case p.tok.Is("BETWEEN"):
			betweens++
		case betweens > 0 && p.tok.Is("AND"):
			betweens--
		case p.endsFragment(where, afterOperand), afterOperand && p.atBareAlias(where) && !awaitsUnit(f):
			return p.finish(f)
		case afterOperand && (where == inClause || where == inReturn) && p.atMisspeltClause() && !awaitsUnit(f):
			panic(p.tok.Errorf("syntax error in the expression").Suggest(p.tok.Text, openingWords))
		}
		var part Expr
		if p.current != nil {
			part = p.subqueryPart(endsWithIn(f))
		}
		if part == nil {
			part = p.part(afterOperand)
		}
		t, isToken := part.(Token)
		afterOperand = !isToken || endsOperand(t)
		if !afterOperand && (len(f.Parts) > 0 || !t.Is("-")) {
			p.countOperator()
		}
		f.Parts = append(f.Parts, part)
	}
	if cases > 0 {
		panic(p.expected("END to close the CASE"))
	}
	return p.finish(f)
}

func endsWithIn(f *Fragment) bool {
	if len(f.Parts) == 0 {
		return false
	}
	last, _ := f.Parts[len(f.Parts)-1].(Token)
	return last.Is("IN")
}

func (p *parser) endsFragment(where place, afterOperand bool) bool {
	switch {
	case p.operator() != "", afterOperand && p.atPhrase():
		return true
	case where == inParens:
		return false
	case p.tok.Is("AS") && (where == inReturn || where == inItem || where == inMeasure):
		return true
	case where == inMeasure, where == inDefine:
		return afterOperand && p.tok.isAny(rowClauseWords...)
	case afterOperand && where == inSelect:
		return endsSelectPart(p.tok) && !p.peek(1).Is("(")
	case afterOperand:
		return p.tok.isAny(clauseWords...) || p.atUnreservedClause()
	}
	// Where an operand is due, only what cannot be a column's name ends the expression.
	return p.tok.isAny("WHERE", "WHEN", "RETURN", "FROM", "LIMIT") ||
		p.tok.Is("WITHIN") && p.peek(1).Kind == Number
}

// atBareAlias reports whether a name comes next that is the last word of a measure or of a select list's item.
func (p *parser) atBareAlias(where place) bool {
	if where != inItem && where != inMeasure || !p.tok.IsName() || !endsOperand(p.tok) {
		return false
	}
	after := p.peek(1)
	return after.isAny(",", ")", "FROM") || where == inMeasure && after.isAny(rowClauseWords...)
}

// awaitsUnit reports whether the fragment has an INTERVAL that lacks its unit so far.
func awaitsUnit(f *Fragment) bool {
	open := 0
	afterOperand := false
	for _, part := range f.Parts {
		t, isToken := part.(Token)
		switch {
		case t.Is("INTERVAL"):
			open++
		case open > 0 && afterOperand && t.Kind == Word && endsOperand(t):
			open--
		}
		afterOperand = !isToken || endsOperand(t)
	}
	return open > 0
}

func (p *parser) finish(f *Fragment) Expr {
	if len(f.Parts) == 0 {
		panic(p.expected("an expression"))
	}
	if t, ok := f.Parts[len(f.Parts)-1].(Token); ok && !endsOperand(t) && !t.isAny("*", "BINARY") {
		panic(p.expected("an expression after " + t.Text))
	}
	if len(f.Parts) == 1 {
		return f.Parts[0]
	}
	return f
}

func (p *parser) part(afterOperand bool) Expr {
	switch {
	case p.tok.Is("("):
		return p.paren()
	case p.tok.Is("[") && !afterOperand:
		return p.partition()
	case p.tok.Is("["):
		panic(p.tok.Errorf("expected AND before ["))
	case !p.tok.IsName():
		return p.next()
	}
	after := p.peek(1)
	if after.Is(".") || after.Is("[") && endsOperand(p.tok) {
		return p.column()
	}
	if p.inRows && p.tok.Kind == Word {
		if call := p.rowCall(after); call != nil {
			return call
		}
	}
	if p.tok.Kind == Word && after.Is("(") {
		name := strings.ToUpper(p.tok.Text)
		if _, ok := temporalFuncs[name]; ok {
			return p.temporalCall(name)
		}
		if p.tok.isAny(aggregates...) {
			return p.aggregate(name)
		}
		if strings.HasSuffix(name, "_DURING") {
			panic(unknownRolling(p.tok))
		}
	}
	return p.next()
}

func (p *parser) paren() Expr {
	paren := &Paren{Pos: p.next().Pos}
	if p.tok.isAny("SELECT", "WITH") {
		paren.Items = []Expr{p.mysqlText(func(bool) bool { return false })}
	} else if !p.tok.Is(")") {
		paren.Items = list(p, func() Expr { return p.expr(inParens) })
	}
	p.closeParen(paren.Pos)
	return paren
}

func (p *parser) closeParen(open Pos) {
	if endsStatement(p.tok) {
		panic(open.Errorf("this ( is never closed"))
	}
	p.expect(")")
}

func (p *parser) partition() Expr {
	partition := &Partition{Pos: p.next().Pos}
	partition.Keys = list(p, func() PartitionKey {
		key := PartitionKey{Column: p.ident("the name of a column")}
		if p.tok.Is(".") {
			panic(key.Column.Errorf("[...] takes the plain names of columns, since it speaks of all variables"))
		}
		if p.accept("=") {
			key.Value = p.expr(inParens)
		}
		return key
	})
	p.expect("]")
	return partition
}

func (p *parser) column() Expr {
	variable := p.ident("a variable")
	c := &Column{Pos: variable.Pos, Variable: variable}
	if p.accept("[") {
		c.Index = p.index(c.Variable)
	}
	if !p.accept(".") {
		panic(p.expected("a dot and the name of a column").Hintf("the length of the run is %s.LEN", variable))
	}
	c.Name = p.ident("the name of a column")
	if p.tok.Is(".") {
		panic(c.Errorf("a column is written variable.column, with one dot").
			Hintf("for a field of a JSON column use %s->>'$.field'", c))
	}
	return c
}

func (p *parser) index(variable Ident) Index {
	switch {
	case p.accept("]"):
		return All
	case p.accept("i ]"):
		return Each
	case p.at("i -") && p.acceptOne(2):
		return Previous
	case p.at(".. i -") && p.acceptOne(3):
		return Before
	case p.acceptOne(0):
		return First
	case p.tok.IsName() && strings.EqualFold(p.tok.Value(), variable.Name) && p.peek(1).Is(".") && p.peek(2).Is("LEN") && p.peek(3).Is("]"):
		for range 4 {
			p.next()
		}
		return Last
	}
	panic(p.tok.Errorf("a run has no such index").Hintf("use [i], [i-1], [1], [%s.LEN], [] or [..i-1]", variable))
}

// acceptOne accepts the tokens up to "1]", if that stands n places ahead.
func (p *parser) acceptOne(n int) bool {
	if p.peek(n).Text != "1" || !p.peek(n+1).Is("]") {
		return false
	}
	for range n + 2 {
		p.next()
	}
	return true
}

func (p *parser) aggregate(name string) Expr {
	a := &Aggregate{Pos: p.next().Pos, Func: name}
	open := p.next().Pos
	switch {
	case name == "COUNT" && p.at("* )"):
		p.next()
	case name == "COUNT" && p.inRows && p.tok.Is(")"):
	case name == "COUNT" && p.inRows && p.peek(1).Is(".") && p.peek(2).Is("*"):
		variable := p.ident("a variable")
		a.Arg = &VariableRows{Pos: variable.Pos, Variable: variable}
		p.expect(". *")
	default:
		a.Distinct = p.accept("DISTINCT")
		a.Arg = p.expr(inParens)
	}
	switch name {
	case "MEDIAN":
		a.Percent = 50
	case "PERCENTILE":
		if !p.accept(",") {
			panic(p.tok.Errorf("wrong arguments for PERCENTILE").Hintf("write PERCENTILE(value, n), with n from 0 to 100"))
		}
		pos := p.tok.Pos
		a.Percent, _ = p.number("a number from 0 to 100").Float64()
		checkPercent(a.Percent, pos)
	}
	p.closeParen(open)
	return a
}

func unknownRolling(name Token) *Error {
	var known []string
	for _, function := range TemporalFunctions() {
		if strings.HasSuffix(function, "_DURING") {
			known = append(known, function)
		}
	}
	return name.Errorf("unknown function %s", name.Text).Hintf("the rolling functions are %s", strings.Join(known, ", "))
}

func (p *parser) temporalCall(name string) *Temporal {
	t := &Temporal{Pos: p.next().Pos, Func: name}
	open := p.next().Pos
	t.Arg = p.expr(inParens)
	p.temporalArguments(t)
	p.closeParen(open)
	return t
}

// temporalArguments reads what follows a call's first argument.
func (p *parser) temporalArguments(t *Temporal) {
	f := temporalFuncs[t.Func]
	wrongCount := func() *Error {
		usage := "predicate"
		if f.rolling && t.Func != PercentOfTime && t.Func != CountDuring {
			usage = "value"
		}
		if f.amount {
			usage += ", n"
		}
		if f.period {
			usage += ", duration"
		}
		return p.tok.Errorf("wrong arguments for %s", t.Func).Hintf("write %s(%s)", t.Func, usage)
	}
	if f.amount {
		if !p.accept(",") {
			panic(wrongCount())
		}
		pos := p.tok.Pos
		t.Amount, _ = p.number("a number").Float64()
		checkAmount(t, pos)
	}
	if f.period {
		if !p.accept(",") {
			panic(wrongCount())
		}
		t.Period = *p.duration()
	}
	if p.tok.Is(",") {
		panic(wrongCount())
	}
}

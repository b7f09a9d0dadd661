package syntax

import "strings"

// startsRowQuery tells SELECT from a pattern that is called select.
func startsRowQuery(first, second Token) bool {
	return first.Is("SELECT") && !endsStatement(second) && !second.isAny(")", ".", "FROM", "TO", "AT", "FOR", "WHERE", "AFTER", "LIMIT", "TIMEOUT")
}

// afterRows are the words of plain SQL that can follow a table, and have no place in a query.
var afterRows = []string{
	"GROUP", "HAVING", "ORDER", "WINDOW", "UNION", "EXCEPT", "INTERSECT", "JOIN", "INNER", "LEFT", "RIGHT", "CROSS", "NATURAL",
}

const selectHint = "write SELECT ... FROM (BACKTEST SELECT ...) AS m, or select from the pattern's table"

func (p *parser) rowQuery(q *Query) *Query {
	q.Rows = &RowQuery{}
	rows := q.Rows
	rows.Items = p.selectList()
	rows.Input = p.rowInput()
	if !p.accept("MATCH_RECOGNIZE") {
		p.refusePlainSQL("a query's input is one stream or pattern")
		panic(p.expected("MATCH_RECOGNIZE").Hintf("a query is SELECT ... MATCH_RECOGNIZE (...) or EVENT ...; to filter events, write EVENT %s WHERE ...", rows.Input.Name))
	}
	rows.Clause = p.matchRecognize()
	rows.Alias = p.tableAlias()
	if p.accept("WHERE") {
		rows.Where = p.expr(inSelect)
	}
	p.refusePlainSQL(selectHint)
	q.Text = p.lexer.text[q.Offset:p.prevEnd]
	return q
}

func (p *parser) refusePlainSQL(hint string) {
	switch {
	case p.tok.Is(","):
		panic(p.tok.Errorf("a query has no join").Hintf("%s", hint))
	case p.tok.isAny(afterRows...):
		panic(p.tok.Errorf("a query has no %s", strings.ToUpper(p.tok.Text)).Hintf("%s", hint))
	}
}

// selectList reads from SELECT through FROM.
func (p *parser) selectList() []SelectItem {
	p.expect("SELECT")
	if p.tok.Is("DISTINCT") {
		panic(p.tok.Errorf("a query has no DISTINCT").Hintf(selectHint))
	}
	items := list(p, p.selectItem)
	if !p.accept("FROM") {
		panic(p.unexpected().Hintf("a query is SELECT list FROM input MATCH_RECOGNIZE (...), or EVENT ..."))
	}
	return items
}

func (p *parser) selectItem() SelectItem {
	item := SelectItem{Pos: p.tok.Pos}
	switch {
	case p.tok.Is("*"):
		p.next()
	case p.tok.IsName() && p.peek(1).Is(".") && p.peek(2).Is("*"):
		item.Table = p.ident("the name of a table")
		p.expect(". *")
	default:
		item.ReturnItem = p.namedExpr(inItem)
	}
	return item
}

func (p *parser) rowInput() (in RowInput) {
	const inputHint = "the input is a stream, a pattern, or (SELECT list FROM one of those WHERE predicate)"
	if !p.accept("(") {
		in.Name = p.name(Stream)
		in.Alias = p.tableAlias()
		return in
	}
	if !p.tok.Is("SELECT") {
		panic(p.expected("SELECT").Hintf(inputHint))
	}
	in.Items = p.selectList()
	if p.tok.Is("(") {
		panic(p.tok.Errorf("a query's input cannot have a SELECT inside another").Hintf(inputHint))
	}
	in.Name = p.name(Stream)
	in.Variable = p.tableAlias()
	if p.tok.Is("MATCH_RECOGNIZE") {
		panic(p.tok.Errorf("a query has one MATCH_RECOGNIZE").Hintf("make this one a pattern, and use its name here"))
	}
	if p.accept("WHERE") {
		in.Where = p.expr(inSelect)
	}
	p.refusePlainSQL(inputHint)
	p.expect(")")
	in.Alias = p.tableAlias()
	return in
}

func (p *parser) tableAlias() Ident {
	if p.accept("AS") || p.tok.IsName() && !p.tok.Is("MATCH_RECOGNIZE") && !endsSelectPart(p.tok) {
		return p.ident("an alias")
	}
	return Ident{}
}

func endsSelectPart(t Token) bool { return t.isAny(clauseWords...) || t.isAny(afterRows...) }

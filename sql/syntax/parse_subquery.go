package syntax

import "strings"

// Subquery asks a reference table about an event. It stands only in a query; elsewhere a subquery is MySQL's text.
// With no Keyword, or with IN, it is the one item of a [Paren].
type Subquery struct {
	Pos
	// Keyword is the word before it: EXISTS, IN, ANY (also for SOME), ALL or none.
	Keyword string
	// Items is nil for *.
	Items []Expr
	Table Name
	Alias Ident
	Where Expr
}

// The keywords of a Subquery.
const (
	KeywordExists = "EXISTS"
	KeywordIn     = "IN"
	KeywordAny    = "ANY"
	KeywordAll    = "ALL"
)

// subqueryPart reads a subquery with its parentheses, if one comes next. afterIn tells that IN stands before.
func (p *parser) subqueryPart(afterIn bool) Expr {
	pos, keyword := p.tok.Pos, ""
	if p.tok.isAny("EXISTS", "ANY", "SOME", "ALL") && p.peek(1).Is("(") && p.peek(2).isAny("SELECT", "WITH") {
		keyword = strings.Replace(strings.ToUpper(p.next().Text), "SOME", KeywordAny, 1)
	}
	if !p.tok.Is("(") || !p.peek(1).isAny("SELECT", "WITH") {
		return nil
	}
	open := p.next().Pos
	s := &Subquery{Pos: p.tok.Pos, Keyword: keyword}
	if keyword == "" && afterIn {
		s.Keyword = KeywordIn
	}
	p.subquery(s)
	p.closeParen(open)
	if keyword == "" {
		return &Paren{Pos: open, Items: []Expr{s}}
	}
	s.Pos = pos
	return s
}

const oneTableHint = "a subquery here is SELECT ... FROM table [WHERE ...]; keep the result of any other in a table, and read that"

func (p *parser) subquery(s *Subquery) {
	switch {
	case p.inSubquery:
		panic(p.tok.Errorf("a subquery cannot hold another").Hintf(oneTableHint))
	case p.tok.Is("WITH"):
		panic(p.tok.Errorf("a subquery reads one table, so it has no WITH").Hintf(oneTableHint))
	}
	wasInRows, wasAfterWindow := p.inRows, p.afterWindow
	p.inSubquery, p.inRows, p.afterWindow = true, false, false
	p.next()
	p.accept("DISTINCT") // no answer depends on it
	if p.tok.IsName() && p.peek(1).Is(".") && p.peek(2).Is("*") {
		p.next()
		p.next()
	}
	if !p.accept("*") {
		s.Items = list(p, p.subqueryItem)
	}
	if !p.accept("FROM") {
		panic(p.expected("FROM and a table").Hintf(oneTableHint))
	}
	if p.tok.Is("(") {
		panic(p.tok.Errorf("a subquery reads one table").Hintf(oneTableHint))
	}
	s.Table = p.name("table")
	s.Alias = p.tableAlias()
	if p.accept("WHERE") {
		s.Where = p.expr(inSelect)
	}
	if p.at("LIMIT") && p.peek(1).Text == "1" && (s.Keyword == "" || s.Keyword == KeywordExists) {
		p.next()
		p.next()
	}
	switch {
	case p.tok.Is(","), p.tok.isAny("JOIN", "INNER", "LEFT", "RIGHT", "CROSS", "NATURAL"):
		panic(p.tok.Errorf("a subquery reads one table").Hintf(oneTableHint))
	case p.tok.isAny(afterRows...), p.tok.Is("LIMIT"):
		panic(p.tok.Errorf("a query's subquery has no %s", p.tok.Text).Hintf("for the least or greatest value, use MIN or MAX; " + oneTableHint))
	}
	p.inSubquery, p.inRows, p.afterWindow = false, wasInRows, wasAfterWindow
	p.current.Tables = append(p.current.Tables, s.Table)
}

func (p *parser) subqueryItem() Expr {
	item := p.expr(inItem)
	if p.accept("AS") || p.tok.IsName() && !p.tok.Is("FROM") {
		p.ident("an alias")
	}
	return item
}

func (s *Subquery) print(p *printer) {
	hasParens := s.Keyword != "" && s.Keyword != KeywordIn
	p.WriteString(when(hasParens, s.Keyword+" (") + "SELECT " + when(s.Items == nil, "*"))
	p.join(s.Items, ", ")
	p.WriteString(" " + words("FROM", s.Table.String(), when(s.Alias.Name != "", "AS "+s.Alias.String())))
	if s.Where != nil {
		p.WriteString(" WHERE ")
		p.expr(s.Where)
	}
	p.WriteString(when(hasParens, ")"))
}

func (s *Subquery) String() string { return Format(s, nil) }

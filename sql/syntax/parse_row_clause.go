package syntax

import (
	"math"
	"strings"
)

// rowClauseWords begin the parts of MATCH_RECOGNIZE.
var rowClauseWords = []string{"PARTITION", "ORDER", "MEASURES", "ONE", "ALL", "AFTER", "PATTERN", "WITHIN", "SUBSET", "DEFINE"}

// ParseMatchRecognize reads the clause of a plain SELECT, from its keyword through its closing parenthesis.
func ParseMatchRecognize(text string) (clause *MatchRecognize, err error) {
	defer catch(&err)
	p := newParser(text, 0)
	p.expect("MATCH_RECOGNIZE")
	clause = p.matchRecognize()
	p.expectEnd()
	return clause, nil
}

func (p *parser) matchRecognize() *MatchRecognize {
	m := &MatchRecognize{Pos: p.tok.Pos}
	p.expect("(")
	p.inRows = true
	for p.rowClausePart(m) {
	}
	p.inRows = false
	if m.Pattern == nil && p.tok.Is(")") {
		panic(p.tok.Errorf("MATCH_RECOGNIZE needs a PATTERN").Hintf("write one such as PATTERN (a b+)"))
	}
	p.closeParen(m.Pos)
	if m.Output == "" {
		m.Output = OneRow
	}
	if m.Skip.To == "" {
		m.Skip.To = SkipPastLastRow
	}
	return m
}

func (p *parser) rowClausePart(m *MatchRecognize) bool {
	pos := p.tok.Pos
	switch {
	case p.clause("PARTITION BY", m.PartitionBy != nil):
		m.PartitionBy = p.rowPartition()
	case p.clause("ORDER BY", m.OrderBy != nil):
		m.OrderBy = list(p, p.rowOrder)
	case p.clause("MEASURES", m.Measures != nil):
		m.Measures = list(p, p.measure)
	case p.clause(string(OneRow), m.Output != ""):
		m.Output, m.OutputPos = OneRow, pos
	case p.clause(string(AllRows), m.Output != ""):
		m.Output, m.OutputPos = p.allRows(), pos
	case p.clause("AFTER MATCH SKIP", m.Skip.To != ""):
		m.Skip = p.skip()
	case p.clause("PATTERN", m.Pattern != nil):
		m.Pattern = p.rowGroup()
	case p.clause("WITHIN", m.Within != nil):
		m.Within = p.duration()
	case p.clause("SUBSET", m.Subsets != nil):
		m.Subsets = list(p, p.subset)
	case p.clause("DEFINE", m.Defines != nil):
		m.Defines = list(p, p.define)
	default:
		return false
	}
	return true
}

func (p *parser) rowPartition() []Name {
	parenthesised := p.accept("(")
	names := list(p, p.inputColumn)
	if parenthesised {
		p.expect(")")
	}
	return names
}

func (p *parser) inputColumn() Name {
	const what = "the name of a column"
	first := p.ident(what)
	name := Name{Pos: first.Pos, Name: first.Name}
	if p.tok.Is(".") {
		p.next()
		name.Database, name.Name = first.Name, p.ident(what).Name
	}
	if p.tok.Kind == Symbol && !p.tok.isAny(",", ")", ";") {
		panic(first.Errorf("PARTITION BY and ORDER BY take columns here, not expressions").
			Hintf("compute it in the input: FROM (SELECT *, ... AS x FROM ...) MATCH_RECOGNIZE"))
	}
	return name
}

func (p *parser) rowOrder() RowOrder {
	key := RowOrder{Column: p.inputColumn()}
	key.Descending = !p.accept("ASC") && p.accept("DESC")
	switch {
	case p.accept("NULLS FIRST"):
		key.Nulls = "FIRST"
	case p.accept("NULLS LAST"):
		key.Nulls = "LAST"
	}
	return key
}

func (p *parser) measure() ReturnItem {
	item := p.namedExpr(inMeasure)
	if item.Alias.Name == "" {
		panic(p.expected("AS and a name for the measure"))
	}
	return item
}

func (p *parser) allRows() RowsPerMatch {
	switch {
	case p.begin("OMIT EMPTY MATCHES"):
		return OmitEmptyMatches
	case p.begin("WITH UNMATCHED ROWS"):
		return WithUnmatched
	}
	p.begin("SHOW EMPTY MATCHES")
	return AllRows
}

func (p *parser) skip() Skip {
	if p.begin(string(SkipPastLastRow)) {
		return Skip{To: SkipPastLastRow}
	}
	p.expect("TO")
	if p.accept("NEXT ROW") {
		return Skip{To: SkipToNextRow}
	}
	skip := Skip{To: SkipToLast}
	// A variable can be called first or last.
	if after := p.peek(1); p.tok.isAny("FIRST", "LAST") && after.IsName() && (!after.Is("PATTERN") || !p.peek(2).Is("(")) {
		if p.next().Is("FIRST") {
			skip.To = SkipToFirst
		}
	}
	skip.Variable = p.ident("NEXT ROW or a variable")
	return skip
}

func (p *parser) subset() Subset {
	s := Subset{Name: p.ident("a name for the subset")}
	p.expect("= (")
	s.Variables = list(p, func() Ident { return p.ident("a variable") })
	p.expect(")")
	return s
}

func (p *parser) define() Define {
	d := Define{Variable: p.ident("a variable")}
	p.expect("AS")
	d.Predicate = p.expr(inDefine)
	return d
}

// rowCall reads a call that only DEFINE and MEASURES have, or returns nil.
func (p *parser) rowCall(after Token) Expr {
	switch name := strings.ToUpper(p.tok.Text); {
	case p.tok.isAny("RUNNING", "FINAL") && after.IsName() && endsOperand(after) && p.peek(2).isAny("(", ".") && !after.isAny(rowClauseWords...):
		return p.extent()
	case !after.Is("("):
		return nil
	case name == PrevRow, name == NextRow, name == FirstRow, name == LastRow:
		return p.navigation(name)
	case name == Classifier, name == MatchNumber:
		call := &MatchCall{Pos: p.next().Pos, Func: name}
		open := p.next().Pos
		if name == Classifier && p.tok.IsName() {
			call.Variable = p.ident("a variable")
		}
		p.closeParen(open)
		return call
	}
	return nil
}

func (p *parser) extent() Expr {
	word := p.next()
	if !p.peek(1).Is("(") || !p.tok.isAny(aggregates...) {
		panic(word.Errorf("%s can stand only before FIRST, LAST or an aggregate", strings.ToUpper(word.Text)).
			Hintf("write, for example, %s LAST(a.x)", strings.ToUpper(word.Text)))
	}
	return &Extent{Pos: word.Pos, Final: word.Is("FINAL"), Call: p.part(false)}
}

func (p *parser) navigation(name string) Expr {
	n := &Navigation{Pos: p.next().Pos, Func: name}
	open := p.next().Pos
	n.Arg = p.expr(inParens)
	if n.IsPhysical() {
		n.Offset = 1
	}
	if p.accept(",") {
		n.Offset = p.rowCount("an offset, which is a constant number of rows from 0 up")
	}
	p.closeParen(open)
	return n
}

// rowCount reads a number of rows. No partition that fits in memory has more than the greatest that it returns.
func (p *parser) rowCount(what string) int { return int(min(p.integer(what), math.MaxInt32)) }

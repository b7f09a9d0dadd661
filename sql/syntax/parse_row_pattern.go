package syntax

import "strings"

// rowGroup reads a row pattern in parentheses.
func (p *parser) rowGroup() *RowPattern {
	open := p.tok.Pos
	p.expect("(")
	pattern := &RowPattern{Pos: open, Kind: RowConcatenation}
	if !p.tok.Is(")") {
		pattern = p.rowAlternation()
	}
	p.closeParen(open)
	return pattern
}

func (p *parser) rowAlternation() *RowPattern {
	p.depth++
	if p.depth > MaxNesting {
		panic(p.tok.Errorf("%w", ErrTooDeep))
	}
	parts := []*RowPattern{p.rowConcatenation()}
	for p.accept("|") {
		parts = append(parts, p.rowConcatenation())
	}
	p.depth--
	return joinedAs(RowAlternation, parts)
}

func joinedAs(kind RowPatternKind, parts []*RowPattern) *RowPattern {
	if len(parts) == 1 {
		return parts[0]
	}
	return &RowPattern{Pos: parts[0].Pos, Kind: kind, Parts: parts}
}

func (p *parser) rowConcatenation() *RowPattern {
	parts := []*RowPattern{p.quantified(p.rowPrimary())}
	for !endsStatement(p.tok) && !p.tok.isAny(")", "|", ",", "-") {
		parts = append(parts, p.quantified(p.rowPrimary()))
	}
	return joinedAs(RowConcatenation, parts)
}

func (p *parser) rowPrimary() *RowPattern {
	primary := &RowPattern{Pos: p.tok.Pos}
	switch {
	case p.tok.Is("("):
		return p.rowGroup()
	case p.tok.Is("^"):
		primary.Kind = RowStart
		p.next()
	case p.tok.Is("$"):
		primary.Kind = RowEnd
		p.next()
	case p.at("{ -"):
		p.expect("{ -")
		primary.Kind, primary.Parts = RowExclusion, []*RowPattern{p.rowAlternation()}
		p.expect("- }")
	case p.at("PERMUTE ("):
		p.expect("PERMUTE (")
		primary.Kind, primary.Parts = RowPermutation, list(p, p.rowAlternation)
		p.expect(")")
	case p.tok.isAny("*", "+", "?", "{"):
		panic(p.tok.Errorf("a quantifier must follow a variable or a group").Hintf("to repeat what has one already, put it in parentheses"))
	default:
		p.splitAnchor()
		primary.Variable = p.ident("a variable, or a row pattern in parentheses")
	}
	return primary
}

// splitAnchor gives back the $ of b$, which MySQL takes for a part of the name.
func (p *parser) splitAnchor() {
	if name, found := strings.CutSuffix(p.tok.Text, "$"); found && p.tok.Kind == Word {
		p.tok.Text = name
		p.lexer.offset--
	}
}

func (p *parser) quantified(primary *RowPattern) *RowPattern {
	r := &RowPattern{Pos: primary.Pos, Kind: RowRepetition, Parts: []*RowPattern{primary}, Max: Unbounded}
	switch {
	case p.tok.Is("*"):
	case p.tok.Is("+"):
		r.Min = 1
	case p.tok.Is("?"):
		r.Max = 1
	case p.tok.Is("{") && !p.peek(1).Is("-"):
		p.bounds(r)
	default:
		return primary
	}
	p.next()
	r.Reluctant = p.tok.Is("?")
	if r.Reluctant {
		p.next()
	}
	return r
}

// bounds reads {n}, {n,}, {,m} or {n,m} up to the closing brace.
func (p *parser) bounds(r *RowPattern) {
	const what = "a number of rows"
	open := p.next()
	if p.tok.Is("?") || p.tok.Is(",") && p.peek(1).Is("?") {
		panic(open.Errorf("a ? inside PATTERN is never a parameter").Hintf("write the number"))
	}
	if !p.tok.Is(",") {
		r.Min = p.rowCount(what)
	}
	switch {
	case !p.accept(","):
		r.Max = r.Min
	case !p.tok.Is("}"):
		r.Max = p.rowCount(what)
	}
	switch {
	case !p.tok.Is("}"):
		panic(p.expected(`"}"`))
	case r.Max != Unbounded && r.Max < r.Min:
		panic(open.Errorf("a quantifier cannot ask for at least %d and at most %d", r.Min, r.Max))
	}
}

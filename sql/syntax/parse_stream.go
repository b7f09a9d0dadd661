package syntax

// constraintWords open a table constraint instead of a column; MySQL reserves them all.
var constraintWords = []string{"PRIMARY", "UNIQUE", "KEY", "INDEX", "CONSTRAINT", "CHECK", "FOREIGN", "FULLTEXT", "SPATIAL"}

func (p *parser) typeLines() {
	for p.tok.Is("TYPE") {
		pos := p.next().Pos
		p.types = append(p.types, p.streamBody(&CreateStream{Pos: pos, Name: p.name(Stream), IsType: true}))
	}
}

func (p *parser) streamBody(s *CreateStream) *CreateStream {
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		if p.atConstraint() {
			s.Constraints = append(s.Constraints, p.mysqlText(func(bool) bool { return p.tok.Is(",") }))
		} else {
			s.Columns = append(s.Columns, p.columnDef(func(bool) bool { return p.tok.Is(",") }))
		}
	}
	p.expect(")")
	for p.streamOption(&s.Options, true) {
		if p.tok.Is(",") && !endsStatement(p.peek(1)) {
			p.next()
		}
	}
	return s
}

// atConstraint lets a column with no type be called key or index.
func (p *parser) atConstraint() bool {
	return p.tok.isAny(constraintWords...) && !p.peek(1).isAny(",", ")")
}

func (p *parser) columnDef(stop func(afterOperand bool) bool) ColumnDef {
	def := ColumnDef{Name: p.ident("the name of a column")}
	def.Definition = p.mysqlText(func(afterOperand bool) bool { return p.tok.Is("AS") || p.at("GENERATED ALWAYS") || stop(afterOperand) })
	if p.at("GENERATED ALWAYS") {
		p.next()
		p.next()
	} else if !p.tok.Is("AS") {
		return def
	}
	if def.Definition == nil {
		panic(p.tok.Errorf("a computed column needs its type before AS").Hintf("write, for example, %s VARCHAR(64) AS (doc->>'$.name')", def.Name))
	}
	p.expect("AS")
	open := p.tok.Pos
	p.expect("(")
	def.Computed = p.expr(inParens)
	p.closeParen(open)
	if p.tok.isAny("STORED", "VIRTUAL") { // the values are the same
		p.next()
	}
	if rest := p.mysqlText(stop); rest != nil {
		def.Definition.Parts, def.Definition.spaced = append(def.Definition.Parts, rest.Parts...), true
	}
	return def
}

func (p *parser) streamOption(o *StreamOptions, creating bool) bool {
	duration := p.durationOrNone
	if creating {
		duration = p.duration
	}
	switch {
	case creating && p.clause("TIME", o.Time.Name != ""):
		o.Time = p.ident("the name of the time column")
		if p.tok.IsUnit() || p.tok.isAny("MONTH", "MONTHS", "YEAR", "YEARS") {
			o.TimeUnit = p.unit()
		}
	case creating && p.clause("KEY", o.Key != nil):
		o.Key = p.columnNames()
	case p.clause("LATENESS", o.Lateness != nil):
		o.Lateness = duration()
	case p.clause("RETENTION", o.Retention != nil):
		o.Retention = duration()
	case p.at("MAX AHEAD") && p.clause("MAX AHEAD", o.MaxAhead != nil):
		o.MaxAhead = duration()
	case p.tok.Is("MAX") && !p.at("MAX DELAY"):
		p.next()
		p.offered = append(p.offered, "DELAY", "AHEAD")
		panic(p.unexpected())
	case p.clause("MAX DELAY", o.MaxDelay != nil):
		o.MaxDelay = duration()
	default:
		p.offered = append(p.offered, "MAX AHEAD")
		return false
	}
	return true
}

func (p *parser) alterStream(s *AlterStream) Statement {
	endsColumn := func(bool) bool { return p.tok.isAny(",", "ADD", "MODIFY", "DROP", "LATENESS", "RETENTION", "MAX") }
	for required := true; ; required = p.accept(",") {
		switch {
		case p.tok.isAny("TIME", "KEY"):
			panic(p.tok.Errorf("a stream's TIME and KEY cannot change").
				Hintf("create a new stream and fill it with INSERT ... SELECT"))
		case p.accept("ADD"):
			s.Add = append(s.Add, p.addedColumns(endsColumn)...)
		case p.accept("MODIFY"):
			p.accept("COLUMN")
			s.Modify = append(s.Modify, p.modifiedColumn(endsColumn))
		case p.accept("DROP"):
			if !p.accept("COLUMN") && p.atConstraint() {
				panic(p.tok.Errorf("only columns can be dropped from a stream"))
			}
			s.Drop = append(s.Drop, p.ident("the name of a column"))
		case p.streamOption(&s.Options, false):
		case required:
			panic(p.unexpected())
		default:
			return s
		}
	}
}

func (p *parser) addedColumns(stop func(bool) bool) []ColumnDef {
	if !p.accept("COLUMN") && p.atConstraint() {
		panic(p.tok.Errorf("only columns can be added to a stream"))
	}
	ifNotExists := p.at("IF NOT EXISTS") && p.accept("IF NOT EXISTS")
	added := func() ColumnDef {
		def := p.columnDef(stop)
		def.IfNotExists = ifNotExists
		return def
	}
	if !p.accept("(") {
		return []ColumnDef{added()}
	}
	defs := list(p, added)
	p.expect(")")
	return defs
}

func (p *parser) modifiedColumn(stop func(bool) bool) ColumnDef {
	def := p.columnDef(stop)
	if def.Definition == nil {
		panic(p.expected("the column's new type"))
	}
	return def
}

// mysqlText reads tokens that are wholly MySQL's, up to an unmatched ")", the statement's end, or a
// token outside parentheses at which stop holds. It returns nil if there are none.
func (p *parser) mysqlText(stop func(afterOperand bool) bool) *Fragment {
	text := &Fragment{Pos: p.tok.Pos}
	var open []Pos
	for afterOperand := false; !endsStatement(p.tok); {
		if len(open) == 0 && (p.tok.Is(")") || stop(afterOperand)) {
			break
		}
		if p.tok.Is("(") {
			if open = append(open, p.tok.Pos); len(open) > MaxNesting {
				panic(p.tok.Errorf("%w", ErrTooDeep))
			}
		} else if p.tok.Is(")") {
			open = open[:len(open)-1]
		}
		afterOperand = endsOperand(p.tok)
		text.Parts = append(text.Parts, p.next())
	}
	if len(open) > 0 {
		panic(open[len(open)-1].Errorf("this ( is never closed"))
	}
	if text.Parts == nil {
		return nil
	}
	return text
}

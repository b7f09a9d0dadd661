package syntax

import (
	"unicode/utf8"
)

func (p *parser) statement() Statement {
	pos := p.tok.Pos
	switch {
	case p.tok.Is("EVENT"):
		return &Backtest{Pos: pos, Target: Target{Query: p.query()}}
	case p.accept("CREATE"):
		return p.create(pos)
	case p.accept("ALTER"):
		return p.alter(pos)
	case p.accept("DROP"):
		kind := p.objectKind()
		return &Drop{pos, kind, p.accept("IF EXISTS"), p.name(kind)}
	case p.accept("SHOW"):
		return p.show(pos)
	case p.begin("ADVANCE STREAM"):
		name := p.name(Stream)
		p.expect("TO")
		return &Advance{pos, name, *p.time()}
	case p.accept("BACKUP"):
		return &Backup{pos}
	case p.accept("BACKTEST"):
		return p.backtest(pos)
	case p.accept("EVALUATE"):
		return p.evaluate(pos)
	case p.accept("SUBSCRIBE"):
		return p.subscribe(pos)
	case p.accept("EXPLAIN"):
		return p.explain(pos)
	case p.tok.isAny("DESCRIBE", "DESC"):
		p.next()
		if p.at("BACKTEST SELECT") {
			p.next()
		}
		p.typeLines()
		return &Explain{Pos: pos, Mode: ExplainColumns, Target: Target{Query: p.query()}}
	}
	p.offered = append(p.offered, "EVENT")
	panic(p.unexpected())
}

var objectKinds = []ObjectKind{Stream, Pattern, Source, Sink}

func (p *parser) objectKind() ObjectKind {
	for _, kind := range objectKinds {
		if p.accept(string(kind)) {
			return kind
		}
	}
	panic(p.unexpected())
}

func (p *parser) create(pos Pos) Statement {
	orReplace := p.accept("OR REPLACE")
	kind := p.objectKind()
	if orReplace && kind == Stream {
		panic(pos.Errorf("OR REPLACE would lose a stream's events").Hintf("use ALTER STREAM, or DROP it first"))
	}
	ifNotExists := p.at("IF NOT") && p.begin("IF NOT EXISTS")
	if orReplace && ifNotExists {
		panic(pos.Errorf("OR REPLACE and IF NOT EXISTS contradict each other").Hintf("keep one"))
	}
	name := p.name(kind)
	switch kind {
	case Stream:
		return p.streamBody(&CreateStream{Pos: pos, Name: name, IfNotExists: ifNotExists})
	case Pattern:
		return p.patternBody(&CreatePattern{Pos: pos, Name: name, OrReplace: orReplace, IfNotExists: ifNotExists})
	case Source:
		return p.sourceBody(&CreateSource{Pos: pos, Name: name, OrReplace: orReplace, IfNotExists: ifNotExists})
	default:
		return p.sinkBody(&CreateSink{Pos: pos, Name: name, OrReplace: orReplace, IfNotExists: ifNotExists})
	}
}

func (p *parser) patternBody(s *CreatePattern) Statement {
	hasComment := false
	for {
		switch {
		case p.clause("FROM NOW", s.FromNow):
			s.FromNow = true
		case p.clause("RETENTION", s.Retention != nil):
			s.Retention = p.duration()
		case p.clause("COMMENT", hasComment):
			s.Comment, hasComment = p.comment().Value, true
		case s.OrReplace && p.clause("FORCE", s.Force):
			s.Force = true
		default:
			p.expect("AS")
			p.typeLines()
			parenthesised := p.tok.Is("(") && p.accept("(")
			s.Query = p.query()
			if parenthesised {
				p.expect(")")
			}
			return s
		}
	}
}

func (p *parser) alter(pos Pos) Statement {
	kind := p.objectKind()
	name := p.name(kind)
	if kind == Stream {
		return p.alterStream(&AlterStream{Pos: pos, Name: name})
	}
	for _, action := range []Action{Pause, Resume, Rebuild} {
		if (action != Rebuild || kind == Pattern) && p.accept(string(action)) {
			return &Alter{pos, kind, name, action}
		}
	}
	if kind != Pattern {
		panic(p.unexpected())
	}
	return p.alterPattern(&AlterPattern{Pos: pos, Name: name})
}

func (p *parser) alterPattern(s *AlterPattern) Statement {
	for required := true; ; required = p.accept(",") {
		switch {
		case p.clause("RETENTION", s.Retention != nil):
			s.Retention = p.durationOrNone()
		case p.clause("COMMENT", s.Comment != nil):
			s.Comment = p.comment()
		case required:
			panic(p.unexpected())
		default:
			return s
		}
	}
}

func (p *parser) comment() *Literal {
	p.accept("=")
	text := p.quoted("the comment in quotes")
	if utf8.RuneCountInString(text.Value) > MaxCommentLength {
		panic(text.Errorf("a comment may have at most %d characters", MaxCommentLength))
	}
	return text
}

func (p *parser) quoted(what string) *Literal {
	if p.tok.Kind != String {
		panic(p.expected(what))
	}
	t := p.next()
	return &Literal{t.Pos, t.Value()}
}

func (p *parser) show(pos Pos) Statement {
	switch {
	case p.accept("CREATE"):
		kind := p.objectKind()
		return &ShowCreate{pos, kind, p.name(kind)}
	case p.accept("REPLICATION"):
		return &ShowReplication{pos}
	case p.accept("WRITES"):
		return &ShowWrites{pos}
	case p.begin("LATE EVENTS FOR"):
		return &ShowLateEvents{pos, p.name(Pattern), p.limit()}
	case p.begin("REJECTED RECORDS FOR"):
		return &ShowRejectedRecords{pos, p.name(Source), p.limit()}
	}
	for _, kind := range objectKinds {
		if !p.accept(string(kind) + "S") {
			continue
		}
		s := &Show{Pos: pos, Kind: kind}
		if p.accept("FROM") || p.accept("IN") {
			s.Database = p.ident("the name of a database")
		}
		if p.accept("LIKE") {
			s.Like = p.quoted("a pattern in quotes")
		}
		return s
	}
	panic(p.unexpected())
}

func (p *parser) limit() *int64 {
	if !p.accept("LIMIT") {
		return nil
	}
	return new(p.integer("a number of rows"))
}

func (p *parser) target() Target {
	if p.tok.Is("(") && (startsQuery(p.peek(1), p.peek(2)) || startsRowQuery(p.peek(1), p.peek(2))) {
		p.next()
		target := p.target()
		p.expect(")")
		return target
	}
	if startsQuery(p.tok, p.peek(1)) || startsRowQuery(p.tok, p.peek(1)) {
		p.typeLines()
		return Target{Query: p.query()}
	}
	if !p.tok.IsName() {
		panic(p.expected("the name of a pattern, or a query"))
	}
	return Target{Name: p.name(Pattern)}
}

// explained reads a target that may have BACKTEST before it.
func (p *parser) explained() Target {
	isBacktest := p.tok.Is("BACKTEST") && p.peek(1).IsName() && !p.peek(1).Is("FOR")
	if isBacktest {
		p.next()
	}
	target := p.target()
	target.Backtest = isBacktest && target.Query == nil
	return target
}

func (p *parser) backtest(pos Pos) *Backtest {
	s := &Backtest{Pos: pos, Target: p.target()}
	if p.accept("FROM") {
		s.From = p.timeOrNull()
	}
	if p.accept("TO") {
		s.To = p.timeOrNull()
	}
	return s
}

func (p *parser) evaluate(pos Pos) *Evaluate {
	s := &Evaluate{Pos: pos, Target: p.target()}
	if p.accept("AT") {
		s.At = p.timeOrNull()
	}
	return s
}

func (p *parser) subscribe(pos Pos) Statement {
	s := &Subscribe{Pos: pos, Target: p.target()}
	if s.Target.Query == nil && p.accept("WHERE") {
		s.Filter = p.mysqlText(func(afterOperand bool) bool { return afterOperand && p.tok.isAny("AFTER", "LIMIT", "TIMEOUT") })
		if s.Filter == nil {
			panic(p.expected("a condition"))
		}
	}
	for {
		switch {
		case p.clause("AFTER", s.After != nil):
			s.After = new(p.integer("a match_id"))
		case p.clause("LIMIT", s.Limit != nil):
			s.Limit = new(p.integer("a number of rows"))
		case p.clause("TIMEOUT", s.Timeout != nil):
			s.Timeout = p.duration()
		default:
			return s
		}
	}
}

func (p *parser) explain(pos Pos) Statement {
	if p.tok.Is("CREATE") && p.peek(1).isAny("OR", "SOURCE", "SINK") {
		create := p.create(p.next().Pos)
		if _, isPattern := create.(*CreatePattern); isPattern {
			panic(pos.Errorf("EXPLAIN takes a pattern's query or its name"))
		}
		return &ExplainCreate{pos, create}
	}
	s := &Explain{Pos: pos}
	if second := p.peek(1); second.IsName() || second.Is("(") {
		if p.accept("ANALYZE") {
			s.Mode = ExplainAnalyze
		} else if p.accept("MISS") {
			s.Mode = ExplainMiss
		}
	}
	s.Target = p.explained()
	if s.Mode == ExplainMiss {
		p.expect("FOR")
		if p.tok.Is("_seq") {
			p.next()
			p.accept("=")
		}
		s.Seq = p.integer("the _seq of an event")
	}
	return s
}

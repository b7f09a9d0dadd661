package syntax

import (
	"errors"
	"slices"
	"strings"
)

func (p *parser) sourceBody(s *CreateSource) Statement {
	p.expect("INTO")
	if p.accept("(") {
		s.Into = list(p, func() Name { return p.name(Stream) })
		p.expect(")")
	} else {
		s.Into = []Name{p.name(Stream)}
	}
	if p.accept("BY") {
		s.By = p.ident("the name of the field that picks the stream")
	}
	p.expect("FROM KAFKA")
	s.Options = p.connectorOptions()
	return s
}

func (p *parser) sinkBody(s *CreateSink) Statement {
	p.expect("FROM")
	if p.at("PATTERNS LIKE") && p.accept("PATTERNS LIKE") {
		if s.Like = p.quoted("a pattern in quotes"); len(s.Like.Value) > maxLikeBytes {
			panic(s.Like.Errorf("%w", ErrNameTooLong))
		}
	} else {
		names := list(p, func() Name { return p.name(Pattern) })
		s.From, s.More = names[0], names[1:]
	}
	if p.accept("WHERE") {
		s.Filter = p.sinkClause("a condition")
	}
	if p.accept("RETURN") {
		s.Return = p.sinkClause("an expression")
	}
	p.expect("INTO")
	if !p.accept("KAFKA") {
		p.expect("WEBHOOK")
		s.Webhook = true
	}
	s.Options = p.connectorOptions()
	return s
}

// maxLikeBytes is room for the longest name, with every character escaped.
const maxLikeBytes = 8 * MaxNameLength

func (p *parser) sinkClause(what string) *Fragment {
	text := p.mysqlText(func(bool) bool { return p.tok.isAny("RETURN", "INTO") })
	if text == nil {
		panic(p.expected(what))
	}
	return text
}

// ParseFragment reads a sink's filter or RETURN, as it is stored.
func ParseFragment(text string) (f *Fragment, err error) {
	defer catch(&err)
	p := newParser(text, 0)
	f = p.sinkClause("an expression")
	p.expectEnd()
	return f, nil
}

func (p *parser) connectorOptions() []Option {
	// The text here may hold a password, so errors give only the line and column.
	defer func() {
		if r := recover(); r != nil {
			var err *Error
			if cause, ok := r.(error); ok && errors.As(cause, &err) && err.Near != "" {
				err.Near = "..."
			}
			panic(r)
		}
	}()
	p.expect("(")
	seen := map[string]bool{}
	options := list(p, func() Option {
		name := p.ident("the name of an option")
		name.Name = strings.ToLower(name.Name)
		if seen[name.Name] {
			panic(name.Errorf("the option %s is given twice", name.Name))
		}
		seen[name.Name] = true
		p.expect("=")
		if !slices.Contains([]TokenKind{String, Number, Word}, p.tok.Kind) {
			panic(p.expected("the value of " + name.Name + ", in quotes"))
		}
		value := p.next()
		return Option{name, Literal{value.Pos, value.Value()}}
	})
	p.expect(")")
	return options
}

package syntax

import (
	"strconv"
	"strings"
)

type printer struct {
	strings.Builder
	// replace may give other text for a node.
	replace func(Expr) (string, bool)
}

// Format prints e like its String method, but writes the text that replace gives for any node for
// which it returns true.
func Format(e Expr, replace func(Expr) (string, bool)) string {
	p := &printer{replace: replace}
	p.expr(e)
	return p.String()
}

func (p *printer) expr(e Expr) {
	if p.replace != nil {
		if text, ok := p.replace(e); ok {
			p.WriteString(text)
			return
		}
	}
	e.print(p)
}

func (p *printer) join(items []Expr, separator string) {
	for i, item := range items {
		if i > 0 {
			p.WriteString(separator)
		}
		p.expr(item)
	}
}

func (t Token) print(p *printer) { p.WriteString(t.Text) }

// A fragment keeps its parts touching where they touched, since MySQL tells x'41' from x '41'.
func (f *Fragment) print(p *printer) {
	for i, part := range f.Parts {
		if i > 0 && (f.spaced || spacedAt(part.Position())) {
			p.WriteByte(' ')
		}
		p.expr(part)
	}
}

func spacedAt(pos Pos) bool {
	before := pos.text[:pos.Offset]
	return before == "" || before[len(before)-1] <= ' ' || strings.HasSuffix(before, "*/")
}

func (e *Paren) print(p *printer) {
	p.WriteByte('(')
	p.join(e.Items, ", ")
	p.WriteByte(')')
}

func (e *Logical) print(p *printer) { p.join(e.Operands, " "+string(e.Op)+" ") }

var indexText = map[Index]string{Each: "[i]", Previous: "[i-1]", First: "[1]", All: "[]", Before: "[..i-1]"}

// qualifier prints a variable for its place before a dot.
func qualifier(variable Ident) string {
	if !endsOperand(Token{Kind: Word, Text: variable.Name}) {
		return Backquote(variable.Name)
	}
	return variable.String()
}

func (c *Column) print(p *printer) {
	variable := qualifier(c.Variable)
	index := indexText[c.Index]
	if c.Index == Last {
		index = "[" + variable + ".LEN]"
	}
	p.WriteString(variable + index + "." + c.Name.String())
}

func (a *Aggregate) print(p *printer) {
	p.WriteString(a.Func + "(")
	if a.Distinct {
		p.WriteString("DISTINCT ")
	}
	if a.Arg == nil {
		p.WriteByte('*')
	} else {
		p.expr(a.Arg)
	}
	if a.Func == "PERCENTILE" {
		p.WriteString(", " + strconv.FormatFloat(a.Percent, 'g', -1, 64))
	}
	p.WriteByte(')')
}

var phraseText = map[string]string{
	OnLast: "ON LAST EVENT", AtLeastOnce: "AT LEAST ONCE", Never: "NEVER",
	AtLeastTimes: "AT LEAST n TIMES", AtLeastPercent: "AT LEAST n PERCENT OF THE TIME",
}

func (t *Temporal) print(p *printer) {
	amount := strconv.FormatFloat(t.Amount, 'g', -1, 64)
	if t.Phrase {
		p.expr(t.Arg)
		p.WriteString(" " + words(strings.Replace(phraseText[t.Func], "n", amount, 1), when(t.Func != OnLast, "DURING LAST "+t.Period.String())))
		return
	}
	p.WriteString(t.Func + "(")
	p.expr(t.Arg)
	if temporalFuncs[t.Func].amount {
		p.WriteString(", " + amount)
	}
	if temporalFuncs[t.Func].period {
		p.WriteString(", " + t.Period.String())
	}
	p.WriteByte(')')
}

func (e *Partition) print(p *printer) {
	p.WriteByte('[')
	for i, key := range e.Keys {
		if i > 0 {
			p.WriteString(", ")
		}
		p.WriteString(key.Column.String())
		if key.Value != nil {
			p.WriteString(" = ")
			p.expr(key.Value)
		}
	}
	p.WriteByte(']')
}

func (t Token) String() string      { return t.Text }
func (f *Fragment) String() string  { return Format(f, nil) }
func (e *Paren) String() string     { return Format(e, nil) }
func (e *Logical) String() string   { return Format(e, nil) }
func (c *Column) String() string    { return Format(c, nil) }
func (a *Aggregate) String() string { return Format(a, nil) }
func (t *Temporal) String() string  { return Format(t, nil) }
func (e *Partition) String() string { return Format(e, nil) }

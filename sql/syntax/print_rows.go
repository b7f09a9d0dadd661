package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

func alias(name Ident) string { return when(name.Name != "", "AS "+name.String()) }

func (q *RowQuery) String() string {
	return words("SELECT", commas(q.Items), "FROM", q.Input.String(), q.Clause.String(), alias(q.Alias), optionalExpr("WHERE", q.Where))
}

func (in RowInput) String() string {
	if in.Items == nil {
		return words(in.Name.String(), alias(in.Alias))
	}
	inner := words("SELECT", commas(in.Items), "FROM", in.Name.String(), alias(in.Variable), optionalExpr("WHERE", in.Where))
	return words("("+inner+")", alias(in.Alias))
}

func (item SelectItem) String() string {
	if item.Expr == nil {
		return when(item.Table.Name != "", item.Table.String()+".") + "*"
	}
	return item.ReturnItem.String()
}

func listed[T fmt.Stringer](keyword string, items []T) string {
	return when(len(items) > 0, keyword+" "+commas(items))
}

func (m *MatchRecognize) String() string {
	return "MATCH_RECOGNIZE (" + words(
		listed("PARTITION BY", m.PartitionBy), listed("ORDER BY", m.OrderBy), listed("MEASURES", m.Measures),
		string(m.Output), m.Skip.String(), "PATTERN ("+m.Pattern.String()+")", optional("WITHIN", m.Within),
		listed("SUBSET", m.Subsets), listed("DEFINE", m.Defines)) + ")"
}

func (o RowOrder) String() string {
	return words(o.Column.String(), when(o.Descending, "DESC"), when(o.Nulls != "", "NULLS "+o.Nulls))
}

func (s Skip) String() string {
	return words("AFTER MATCH SKIP", string(s.To), rowVariable(s.Variable))
}

func (s Subset) String() string { return s.Name.String() + " = (" + commas(s.Variables) + ")" }

func (d Define) String() string { return d.Variable.String() + " AS " + d.Predicate.String() }

// rowVariable also quotes the names that a row pattern would take for more.
func rowVariable(name Ident) string {
	if strings.HasSuffix(name.Name, "$") || strings.EqualFold(name.Name, "PERMUTE") {
		return Backquote(name.Name)
	}
	return name.String()
}

func (r *RowPattern) String() string {
	var text strings.Builder
	r.write(&text)
	return text.String()
}

func (r *RowPattern) write(out *strings.Builder) {
	switch r.Kind {
	case RowVariable:
		out.WriteString(rowVariable(r.Variable))
	case RowStart:
		out.WriteString("^")
	case RowEnd:
		out.WriteString("$")
	case RowConcatenation:
		r.writeParts(out, "", " ", "")
	case RowAlternation:
		r.writeParts(out, "", " | ", "")
	case RowPermutation:
		r.writeParts(out, "PERMUTE(", ", ", ")")
	case RowExclusion:
		r.writeParts(out, "{- ", "", " -}")
	case RowRepetition:
		r.writeParts(out, "", "", r.quantifier())
	}
}

func (r *RowPattern) writeParts(out *strings.Builder, before, between, after string) {
	out.WriteString(before)
	for i, part := range r.Parts {
		if i > 0 {
			out.WriteString(between)
		}
		enclosed := r.encloses(part)
		out.WriteString(when(enclosed, "("))
		part.write(out)
		out.WriteString(when(enclosed, ")"))
	}
	out.WriteString(after)
}

// encloses reports whether a part needs parentheses.
func (r *RowPattern) encloses(part *RowPattern) bool {
	switch part.Kind {
	case RowConcatenation:
		return len(part.Parts) == 0 || r.Kind == RowConcatenation || r.Kind == RowRepetition
	case RowAlternation:
		return r.Kind != RowPermutation && r.Kind != RowExclusion
	}
	return part.Kind == RowRepetition && r.Kind == RowRepetition
}

func (r *RowPattern) quantifier() string {
	text := fmt.Sprintf("{%d,%d}", r.Min, r.Max)
	switch {
	case r.Max == Unbounded && r.Min == 0:
		text = "*"
	case r.Max == Unbounded && r.Min == 1:
		text = "+"
	case r.Max == Unbounded:
		text = fmt.Sprintf("{%d,}", r.Min)
	case r.Max == 1 && r.Min == 0:
		text = "?"
	case r.Max == r.Min:
		text = fmt.Sprintf("{%d}", r.Min)
	}
	return text + when(r.Reluctant, "?")
}

func (n *Navigation) print(p *printer) {
	p.WriteString(n.Func + "(")
	p.expr(n.Arg)
	if isDefault := n.Offset == 0 && !n.IsPhysical() || n.Offset == 1 && n.IsPhysical(); !isDefault {
		p.WriteString(", " + strconv.Itoa(n.Offset))
	}
	p.WriteByte(')')
}

func (e *Extent) print(p *printer) {
	p.WriteString(when(e.Final, "FINAL ") + when(!e.Final, "RUNNING "))
	p.expr(e.Call)
}

func (c *MatchCall) print(p *printer) { p.WriteString(c.Func + "(" + c.Variable.String() + ")") }

func (r *VariableRows) print(p *printer) { p.WriteString(qualifier(r.Variable) + ".*") }

func (n *Navigation) String() string   { return Format(n, nil) }
func (e *Extent) String() string       { return Format(e, nil) }
func (c *MatchCall) String() string    { return Format(c, nil) }
func (r *VariableRows) String() string { return Format(r, nil) }

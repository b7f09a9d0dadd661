package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// words joins the parts that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// optional prints a clause whose value may be nil.
func optional[T any](keyword string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(keyword, " ", *value)
}

func optionalExpr(keyword string, e Expr) string {
	if e == nil {
		return ""
	}
	return keyword + " " + e.String()
}

func commas[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

func (i Ident) String() string {
	if i.Name == "" {
		return ""
	}
	return QuoteName(i.Name)
}

func (n Name) String() string {
	return when(n.Database != "", QuoteName(n.Database)+".") + QuoteName(n.Name)
}

func (l Literal) String() string { return QuoteString(l.Value) }

func (s *Declare) String() string {
	var lines []string
	for _, t := range s.Types {
		lines = append(lines, t.String())
	}
	if s.Then != nil {
		lines = append(lines, s.Then.String())
	}
	return strings.Join(lines, "\n")
}

func (s *CreateStream) String() string {
	body := commas(s.Columns) + when(len(s.Columns) > 0 && len(s.Constraints) > 0, ", ") + commas(s.Constraints)
	return words(when(s.IsType, "TYPE"), when(!s.IsType, "CREATE STREAM"), when(s.IfNotExists, "IF NOT EXISTS"),
		s.Name.String(), "("+body+")", s.Options.String())
}

func (c ColumnDef) String() string {
	if c.Definition == nil {
		return c.Name.String()
	}
	if c.Computed != nil {
		return c.Name.String() + " " + c.Definition.String() + " AS (" + c.Computed.String() + ")"
	}
	return c.Name.String() + " " + c.Definition.String()
}

func (o StreamOptions) String() string {
	return words(when(o.Time.Name != "", "TIME "+o.Time.String()), when(o.TimeUnit != 0, FormatUnit(o.TimeUnit)),
		when(len(o.Key) > 0, "KEY "+commas(o.Key)), optional("LATENESS", o.Lateness), optional("MAX DELAY", o.MaxDelay),
		optional("MAX AHEAD", o.MaxAhead), optional("RETENTION", o.Retention))
}

func (s *AlterStream) String() string {
	var changes []string
	for _, name := range s.Drop {
		changes = append(changes, "DROP COLUMN "+name.String())
	}
	for _, column := range s.Modify {
		changes = append(changes, "MODIFY COLUMN "+column.String())
	}
	for _, column := range s.Add {
		changes = append(changes, words("ADD COLUMN", when(column.IfNotExists, "IF NOT EXISTS"), column.String()))
	}
	if options := s.Options.String(); options != "" {
		changes = append(changes, options)
	}
	return words("ALTER STREAM", s.Name.String(), strings.Join(changes, ", "))
}

func (s *Advance) String() string {
	return words("ADVANCE STREAM", s.Name.String(), "TO", s.To.String())
}

func (*Backup) String() string { return "BACKUP" }

func (s *CreatePattern) String() string {
	return words("CREATE", when(s.OrReplace, "OR REPLACE"), "PATTERN", when(s.IfNotExists, "IF NOT EXISTS"),
		s.Name.String(), when(s.FromNow, "FROM NOW"), optional("RETENTION", s.Retention), when(s.Comment != "", "COMMENT "+QuoteString(s.Comment)),
		when(s.Force, "FORCE"), "AS", s.Query.String())
}

func (s *AlterPattern) String() string {
	return words("ALTER PATTERN", s.Name.String(), optional("RETENTION", s.Retention), optional("COMMENT", s.Comment))
}

func (s *Alter) String() string {
	return words("ALTER", string(s.Kind), s.Name.String(), string(s.Action))
}

func (s *Drop) String() string {
	return words("DROP", string(s.Kind), when(s.IfExists, "IF EXISTS"), s.Name.String())
}

func (s *Show) String() string {
	return words("SHOW", string(s.Kind)+"S", when(s.Database.Name != "", "FROM "+s.Database.String()), optional("LIKE", s.Like))
}

func (s *ShowCreate) String() string { return words("SHOW CREATE", string(s.Kind), s.Name.String()) }

func (s *ShowLateEvents) String() string {
	return words("SHOW LATE EVENTS FOR", s.Pattern.String(), optional("LIMIT", s.Limit))
}

func (s *ShowRejectedRecords) String() string {
	return words("SHOW REJECTED RECORDS FOR", s.Source.String(), optional("LIMIT", s.Limit))
}

func (*ShowWrites) String() string { return "SHOW WRITES" }

func (*ShowReplication) String() string { return "SHOW REPLICATION" }

// Position is that of the query or name.
func (t Target) Position() Pos {
	if t.Query != nil {
		return t.Query.Pos
	}
	return t.Name.Pos
}

func (t Target) String() string {
	if t.Query != nil {
		return t.Query.String()
	}
	return t.Name.String()
}

func (s *Backtest) String() string {
	bare := s.Target.Query != nil && s.Target.Query.Rows == nil && s.From == nil && s.To == nil
	return words(when(!bare, "BACKTEST"), s.Target.String(), optional("FROM", s.From), optional("TO", s.To))
}

func (s *Evaluate) String() string { return words("EVALUATE", s.Target.String(), optional("AT", s.At)) }

func (s *Subscribe) String() string {
	filter := ""
	if s.Filter != nil {
		filter = "WHERE " + s.Filter.String()
	}
	return words("SUBSCRIBE", s.Target.String(), filter,
		optional("AFTER", s.After), optional("LIMIT", s.Limit), optional("TIMEOUT", s.Timeout))
}

var explainText = map[ExplainMode]string{
	ExplainPlan: "EXPLAIN", ExplainAnalyze: "EXPLAIN ANALYZE", ExplainMiss: "EXPLAIN MISS", ExplainColumns: "DESCRIBE",
}

func (s *Explain) String() string {
	isSelect := s.Target.Query != nil && s.Target.Query.Rows != nil
	return words(explainText[s.Mode], when(isSelect || s.Target.Backtest, "BACKTEST"), s.Target.String(), when(s.Mode == ExplainMiss, "FOR "+strconv.FormatInt(s.Seq, 10)))
}

func (s *ExplainCreate) String() string { return "EXPLAIN " + s.Create.String() }

func (o Option) String() string { return o.Name.String() + " = " + o.Value.String() }

// String prints the options' values as they are, secrets included.
func (s *CreateSource) String() string {
	into := commas(s.Into)
	if len(s.Into) > 1 {
		into = "(" + into + ")"
	}
	return words("CREATE", when(s.OrReplace, "OR REPLACE"), "SOURCE", when(s.IfNotExists, "IF NOT EXISTS"), s.Name.String(), "INTO", into,
		when(s.By.Name != "", "BY "+s.By.String()), "FROM KAFKA ("+commas(s.Options)+")")
}

// String prints the options' values as they are, secrets included.
func (s *CreateSink) String() string {
	from, into := commas(s.Patterns()), "KAFKA"
	if s.Like != nil {
		from = "PATTERNS LIKE " + s.Like.String()
	}
	if s.Filter != nil {
		from += " WHERE " + s.Filter.String()
	}
	if s.Return != nil {
		from += " RETURN " + s.Return.String()
	}
	if s.Webhook {
		into = "WEBHOOK"
	}
	return words("CREATE", when(s.OrReplace, "OR REPLACE"), "SINK", when(s.IfNotExists, "IF NOT EXISTS"), s.Name.String(), "FROM", from,
		"INTO", into, "("+commas(s.Options)+")")
}

func (q *Query) String() string {
	if q.Rows != nil {
		return q.Rows.String()
	}
	components := commas(q.Components)
	if len(q.Components) > 1 || q.Components[0].Until != nil {
		components = "SEQ(" + components + ")"
	}
	return words("EVENT", components, optionalExpr("WHERE", q.Where),
		when(len(q.PartitionBy) > 0, "PARTITION BY "+commas(q.PartitionBy)), optionalExpr("WHEN", q.When),
		optional("WINDOW", q.Window), optionalExpr("HAVING", q.Having), optional("EXPIRE AFTER", q.Expire), optional("WITHIN", q.Within),
		when(q.Strategy.Name != "", "STRATEGY "+q.Strategy.Name), when(q.SkipPastLast, "AFTER MATCH SKIP PAST LAST EVENT"),
		optional("SUPPRESS FOR", q.Suppress), optional("REPEAT EVERY", q.Repeat), when(q.WithResolved, "WITH RESOLVED"),
		when(len(q.Return) > 0, "RETURN "+commas(q.Return)))
}

func (w Window) String() string {
	return words(w.Kind, w.Length.String(), optional("EVERY", w.Step), optional("TIME ZONE", w.Zone))
}

func (c *Component) String() string {
	switch {
	case c.Optional:
		return "OPTIONAL(" + c.Variables[0].String() + ")"
	case c.Negated:
		return words("!("+commas(c.Variables)+")", optional("FOR", c.For), optionalExpr("UNTIL", c.Until))
	}
	return c.Variables[0].String()
}

func (v *Variable) String() string { return words(v.binding(), when(v.By != nil, "BY "+commas(v.By))) }

func (v *Variable) binding() string {
	streams := commas(v.Streams)
	if len(v.Streams) > 1 {
		streams = "ANY(" + streams + ")"
	}
	switch {
	case !v.Run:
		return words(streams, v.Name.String())
	case v.Min == 1 && v.Max == 0:
		return fmt.Sprintf("%s+ %s[]", streams, v.Name)
	case v.Max == 0:
		return fmt.Sprintf("%s{%d,} %s[]", streams, v.Min, v.Name)
	case v.Max == v.Min:
		return fmt.Sprintf("%s{%d} %s[]", streams, v.Min, v.Name)
	default:
		return fmt.Sprintf("%s{%d,%d} %s[]", streams, v.Min, v.Max, v.Name)
	}
}

func (r ReturnItem) String() string {
	return words(r.Expr.String(), alias(r.Alias))
}

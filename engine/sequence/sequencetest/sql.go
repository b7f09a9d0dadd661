package sequencetest

import (
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/engine/sequence"
)

// CreateStream returns the statement that creates a stream, with any further options.
func CreateStream(stream int, options string) string {
	columns := "id BIGINT, t BIGINT, k INT, v INT"
	if hasW(stream) {
		columns += ", w INT"
	}
	return fmt.Sprintf("CREATE STREAM %s (%s) TIME t SECONDS %s", Streams[stream], columns, options)
}

// Row returns the event as a row of an INSERT into its stream.
func (e Event) Row() string {
	row := fmt.Sprintf("(%d, %d, %d, %d", e.ID, e.Time, e.K, e.V)
	if hasW(e.Stream) {
		row += fmt.Sprintf(", %d", e.W)
	}
	return strings.ReplaceAll(row, fmt.Sprint(Null), "NULL") + ")"
}

// SQL returns the query's text.
func (q *Query) SQL() string {
	var components, conjuncts, returns []string
	for i, c := range q.Components {
		components = append(components, q.componentText(i))
		switch v := variableName(i); {
		case c.Min > 0:
			returns = append(returns, fmt.Sprintf("JSON_ARRAYAGG(%[1]s[].id) AS %[1]s_ids, SUM(%[1]s[].v) AS %[1]s_sum", v))
		case !c.Negated:
			returns = append(returns, fmt.Sprintf("%[1]s.id AS %[1]s_id", v))
		}
	}
	if q.Partitioned {
		conjuncts = append(conjuncts, "[k]")
	}
	for _, c := range q.Conjuncts {
		conjuncts = append(conjuncts, q.conjunctText(c))
	}
	text := "EVENT SEQ(" + strings.Join(components, ", ") + ")"
	if len(conjuncts) > 0 {
		text += " WHERE " + strings.Join(conjuncts, " AND ")
	}
	if q.Within > 0 {
		text += fmt.Sprintf(" WITHIN %d SECONDS", q.Within)
	}
	text += " STRATEGY " + q.Strategy.String()
	if q.Skip {
		text += " AFTER MATCH SKIP PAST LAST EVENT"
	}
	if q.Suppress > 0 {
		text += fmt.Sprintf(" SUPPRESS FOR %d SECONDS", q.Suppress)
	}
	return text + " RETURN " + strings.Join(returns, ", ")
}

func variableName(variable int) string { return string(rune('a' + variable)) }

func (q *Query) componentText(variable int) string {
	c, text := q.Components[variable], q.variableText(variable)
	switch {
	case c.ByV:
		text += " BY v"
	case q.By:
		text += " BY k"
	}
	switch {
	case c.For > 0:
		return fmt.Sprintf("!(%s) FOR %d SECONDS", text, c.For)
	case c.Until:
		first := strings.TrimSuffix(q.termText(Term{Variable: q.positives()[0], Part: sequence.First}), ".v")
		return fmt.Sprintf("!(%s) UNTIL %s._time + INTERVAL %[2]s.v SECOND", text, first)
	case c.Negated:
		return "!(" + text + ")"
	case c.Optional:
		return "OPTIONAL(" + text + ")"
	}
	return text
}

func (q *Query) variableText(variable int) string {
	c, name := q.Components[variable], variableName(variable)
	streams := Streams[c.Streams[0]]
	if len(c.Streams) > 1 {
		streams = fmt.Sprintf("ANY(%s, %s)", streams, Streams[c.Streams[1]])
	}
	switch {
	case c.Min == 0:
		return streams + " " + name
	case c.Min == 1 && c.Max == 0:
		return fmt.Sprintf("%s+ %s[]", streams, name)
	case c.Max == 0:
		return fmt.Sprintf("%s{%d,} %s[]", streams, c.Min, name)
	default:
		return fmt.Sprintf("%s{%d,%d} %s[]", streams, c.Min, c.Max, name)
	}
}

// conjunctText always writes the offset, so that no equality is taken for a partition.
func (q *Query) conjunctText(c Conjunct) string {
	if c.Right.Variable < 0 {
		return fmt.Sprintf("%s %s %d", q.termText(c.Left), c.Op, c.Offset)
	}
	return fmt.Sprintf("%s %s %s %+d", q.termText(c.Left), c.Op, q.termText(c.Right), c.Offset)
}

func (q *Query) termText(t Term) string {
	name := variableName(t.Variable)
	switch {
	case t.W:
		return name + ".w"
	case t.Len:
		return name + ".LEN"
	case q.Components[t.Variable].Min == 0:
		return name + ".v"
	}
	text := name + [...]string{"[i]", "[i-1]", "[..i-1]", "[1]", "[" + name + ".LEN]", "[]"}[t.Part] + ".v"
	if t.Part == sequence.AggregateBefore || t.Part == sequence.AggregateWhole {
		return [...]string{"COUNT(", "COUNT(DISTINCT ", "SUM(", "AVG(", "MIN(", "MAX("}[t.Func] + text + ")"
	}
	return text
}

package plan

import (
	"strings"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/syntax"
)

// ShowCreateStream returns the statement that defines the stream.
func ShowCreateStream(s *catalog.Stream) string {
	var lines []string
	for _, c := range s.Columns {
		lines = append(lines, ColumnText(c))
	}
	for _, index := range s.Unique {
		kind := "UNIQUE KEY " + syntax.Backquote(index.Name)
		if index.Name == primaryKey {
			kind = "PRIMARY KEY"
		}
		lines = append(lines, kind+" ("+quotedColumns(s, index.Columns)+")")
	}
	text := "CREATE STREAM " + syntax.Backquote(s.Name) + " (\n  " + strings.Join(lines, ",\n  ") + "\n) TIME "
	if s.IsStamped() {
		text += timeColumn
	} else {
		text += syntax.Backquote(s.Columns[s.TimeColumn].Name)
	}
	if s.TimeUnit != 0 {
		text += " " + syntax.FormatUnit(time.Duration(s.TimeUnit)*time.Microsecond)
	}
	if len(s.Key) > 0 {
		text += " KEY " + quotedColumns(s, s.Key)
	}
	return text + option("LATENESS", s.Lateness) + option("MAX DELAY", s.MaxDelay) +
		option("MAX AHEAD", s.MaxAhead) + option("RETENTION", s.Retention)
}

// ShowCreatePattern returns the statement that defines the pattern, with its query as written.
func ShowCreatePattern(p *catalog.Pattern) string {
	text := "CREATE PATTERN " + syntax.Backquote(p.Name)
	if p.FromNow {
		text += " FROM NOW"
	}
	text += option("RETENTION", p.Retention)
	if p.Comment != "" {
		text += " COMMENT " + syntax.QuoteString(p.Comment)
	}
	return text + " AS " + p.Query
}

func option(name string, micros int64) string {
	if micros == 0 {
		return ""
	}
	return " " + name + " " + formatMicros(micros)
}

// ColumnText returns the definition of a stream's column.
func ColumnText(c catalog.Column) string {
	text := syntax.Backquote(c.Name) + " " + c.Type.SQL
	if c.Computed != "" {
		text += " AS (" + c.Computed + ")"
	}
	if c.NotNull {
		text += " NOT NULL"
	}
	if c.Default != "" {
		text += " DEFAULT " + c.Default
	}
	if c.Comment != "" {
		text += " COMMENT " + syntax.QuoteString(c.Comment)
	}
	return text
}

func quotedColumns(s *catalog.Stream, indexes []int) string {
	names := make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = syntax.Backquote(s.Columns[index].Name)
	}
	return strings.Join(names, ", ")
}

package ruletest

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
)

// row has its values as the server prints them, so equal ones are the same.
type row []sql.NullString

func (r row) String() string {
	cells := make([]string, len(r))
	for i, cell := range r {
		cells[i] = client.Show(cell)
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

// check compares all of a pattern's backtest with the expected rows, in any order.
func (b *bench) check(ctx context.Context, s step) error {
	e := s.expect
	at := func(t syntax.Token) rules.Place { return rules.Place{File: s.File, Offset: t.Offset} }
	pattern, err := b.patternOf(s)
	if err != nil {
		return err
	}
	columns, all := pattern.Columns, live.Columns(pattern.Columns)
	if e.columns != nil {
		columns = nil
	}
	for _, name := range e.columns {
		found := slices.IndexFunc(all, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name.Value()) })
		if found < 0 {
			return at(name).Errorf("pattern %s has no column %s; it has %s", pattern.Name, name.Value(), namesOf(all))
		}
		columns = append(columns, all[found])
	}
	if len(columns) == 0 {
		columns = all[2:3] // match_time
	}
	var expected []row
	for _, tokens := range e.rows {
		r, err := b.evaluate(ctx, s.Span(tokens[0], tokens[len(tokens)-1]), columns)
		if err != nil {
			return at(tokens[0]).Blame(err)
		}
		expected = append(expected, r)
	}
	got, err := b.rows(ctx, fmt.Sprintf("SELECT %s FROM backtest(%s) AS matches", namesOf(columns), syntax.QuoteString(syntax.Backquote(pattern.Name))))
	if err != nil {
		return s.Blame(err)
	}
	report, missing := differences(expected, got)
	if report == "" {
		return nil
	}
	if missing != nil {
		report += b.whyNot(ctx, pattern, missing)
	}
	return s.Errorf("%s has %s, and %d expected (%s)\n%s", pattern.Name, english.Plural(len(got), "match", "matches"), len(expected), namesOf(columns), strings.TrimRight(report, "\n"))
}

func (b *bench) patternOf(s step) (*catalog.Pattern, error) {
	name := s.expect.pattern
	pattern, err := plan.Find[*catalog.Pattern](b.Engine.Catalog(), b.database, syntax.Name{Name: name.Value()}, "pattern")
	if err != nil {
		return nil, rules.Place{File: s.File, Offset: name.Offset}.Blame(err)
	}
	return pattern, nil
}

func namesOf(columns []catalog.Column) string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = syntax.Backquote(columns[i].Name)
	}
	return strings.Join(names, ", ")
}

func (b *bench) rows(ctx context.Context, statement string) (rows []row, err error) {
	err = client.Each(ctx, b.Conn, statement, func(_ []string, r []sql.NullString) error {
		rows = append(rows, slices.Clone(r))
		return nil
	})
	return rows, err
}

// evaluate takes some values as an INSERT into such columns would.
func (b *bench) evaluate(ctx context.Context, values string, columns []catalog.Column) (row, error) {
	rows, err := b.rows(ctx, "SELECT "+values)
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 || len(rows[0]) != len(columns) {
		return nil, fmt.Errorf("a row needs a value for each of %s", namesOf(columns))
	}
	for i, cell := range rows[0] {
		if !cell.Valid {
			continue
		}
		v, err := sqltype.NewInput(&columns[i], time.UTC).Text(cell.String)
		if err != nil {
			return nil, err
		}
		rows[0][i].String = string(sqltype.CodecOf(columns[i].Type).AppendText(nil, v))
	}
	return rows[0], nil
}

// differences also returns the first row that is missing.
func differences(expected, got []row) (report string, missing row) {
	const mostShown = 20
	unmatched := map[string]int{}
	key := func(r row) string { return fmt.Sprintf("%#v", r) }
	for _, r := range got {
		unmatched[key(r)]++
	}
	var lines []string
	for _, r := range expected {
		if unmatched[key(r)]--; unmatched[key(r)] < 0 {
			lines = append(lines, "- missing    "+r.String()+"\n")
			if missing == nil {
				missing = r
			}
		}
	}
	for _, r := range got {
		if unmatched[key(r)]--; unmatched[key(r)] >= 0 {
			lines = append(lines, "+ unexpected "+r.String()+"\n")
		}
	}
	if len(lines) > mostShown {
		lines = append(lines[:mostShown], fmt.Sprintf("and %d more\n", len(lines)-mostShown))
	}
	return strings.Join(lines, ""), missing
}

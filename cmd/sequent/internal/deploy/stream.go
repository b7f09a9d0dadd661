package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

// streamChange lets the order of the columns differ, since new ones can only go at the end.
func (p *planner) streamChange(ctx context.Context, d *rules.Definition, old *object) (*change, error) {
	definitions := p.scratch.Engine.Catalog()
	had := catalog.Find[*catalog.Stream](definitions, p.Database, d.Name)
	if old == nil || had == nil {
		return creation(d), nil
	}
	statement, err := rules.Parse[*syntax.CreateStream](d)
	if err != nil {
		return nil, err
	}
	wanted, err := plan.DefineStream(definitions, p.Database, statement)
	if err != nil {
		return nil, d.Locate(err)
	}
	if was, is := fixedParts(had), fixedParts(wanted); !strings.EqualFold(was, is) {
		return nil, d.Errorf("a stream's TIME, KEY and unique keys cannot change, and the server's %s has %s; create another stream, and fill it with INSERT ... SELECT", d, was)
	}
	var steps []*step
	alter := func(at rules.Place, clause string) *step {
		steps = append(steps, &step{of: d, statement: "ALTER STREAM " + syntax.QuoteName(d.Name) + " " + clause, place: at})
		return steps[len(steps)-1]
	}
	for _, c := range wanted.Columns {
		clause := columnClause(findColumn(had, c.Name), c)
		if was := findColumn(had, c.Name); was != nil && was.Computed == "" && c.Computed != "" {
			if guards, err := p.guardsData(ctx, d); guards || err != nil {
				return nil, cmp.Or(err, placeOfColumn(d, c.Name).Errorf("column %s would be computed, and lose its stored values; that takes --drop-data", c.Name))
			}
		}
		if clause != "" {
			alter(placeOfColumn(d, c.Name), clause)
		}
	}
	if options := changedOptions(had, wanted).String(); options != "" {
		alter(d.Place, options)
	}
	for _, c := range slices.Backward(had.Columns) {
		if findColumn(wanted, c.Name) != nil {
			continue
		}
		if may, err := p.mayDrop(ctx, d, fmt.Sprintf("column %s of %s", syntax.QuoteName(c.Name), d)); err != nil {
			return nil, err
		} else if may {
			alter(d.Place, "DROP COLUMN "+syntax.Backquote(c.Name)).isDrop = true
		}
	}
	return alteration(d, steps), nil
}

func findColumn(s *catalog.Stream, name string) *catalog.Column {
	if at := slices.IndexFunc(s.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
		return &s.Columns[at]
	}
	return nil
}

// placeOfColumn is that of its name at the start of an item of the list.
func placeOfColumn(d *rules.Definition, name string) rules.Place {
	for _, item := range listItems(d.Rest()) {
		if strings.EqualFold(item[0].Value(), name) {
			return rules.Place{File: d.File, Offset: item[0].Offset}
		}
	}
	return d.Place
}

// listItems returns those of the list in parentheses that some tokens begin with.
func listItems(tokens []syntax.Token) (items [][]syntax.Token) {
	depth, start := 0, 1
	for i, t := range tokens {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		if depth == 0 || depth == 1 && t.Is(",") {
			if i > start {
				items = append(items, tokens[start:i])
			}
			start = i + 1
		}
		if depth == 0 {
			break
		}
	}
	return items
}

// columnClause is empty for a column that stays as it is. was is nil for a new one.
func columnClause(was *catalog.Column, is catalog.Column) string {
	text := plan.ColumnText(is)
	switch {
	case was == nil:
		return "ADD COLUMN " + text
	case !sameText(was.Computed, is.Computed):
		return "DROP COLUMN " + syntax.Backquote(is.Name) + ", ADD COLUMN " + text
	case was.Type == is.Type && was.NotNull == is.NotNull && was.Default == is.Default && was.Comment == is.Comment:
		return ""
	}
	// MODIFY keeps what it does not mention.
	is.Computed = ""
	text = plan.ColumnText(is)
	if was.NotNull && !is.NotNull {
		text += " NULL"
	}
	if was.Default != "" && is.Default == "" {
		text += " DEFAULT NULL"
	}
	if was.Comment != "" && is.Comment == "" {
		text += " COMMENT ''"
	}
	return "MODIFY COLUMN " + text
}

// fixedParts spells what ALTER STREAM cannot change.
func fixedParts(s *catalog.Stream) string {
	names := func(indexes []int) string {
		var names []string
		for _, at := range indexes {
			names = append(names, syntax.QuoteName(s.Columns[at].Name))
		}
		return strings.Join(names, ", ")
	}
	parts := []string{"TIME _time"}
	if !s.IsStamped() {
		parts[0] = "TIME " + names([]int{s.TimeColumn})
	}
	if s.TimeUnit != 0 {
		parts[0] += " " + syntax.FormatUnit(time.Duration(s.TimeUnit)*time.Microsecond)
	}
	if s.Key != nil {
		parts = append(parts, "KEY "+names(s.Key))
	}
	for _, index := range s.Unique {
		parts = append(parts, "UNIQUE ("+names(index.Columns)+")")
	}
	slices.Sort(parts[1:])
	return strings.Join(parts, " ")
}

func changedOptions(had, wanted *catalog.Stream) syntax.StreamOptions {
	changed := func(was, is int64) *syntax.Duration {
		if was == is {
			return nil
		}
		return &syntax.Duration{Value: time.Duration(is) * time.Microsecond}
	}
	return syntax.StreamOptions{
		Lateness: changed(had.Lateness, wanted.Lateness), MaxDelay: changed(had.MaxDelay, wanted.MaxDelay),
		MaxAhead: changed(had.MaxAhead, wanted.MaxAhead), Retention: changed(had.Retention, wanted.Retention),
	}
}

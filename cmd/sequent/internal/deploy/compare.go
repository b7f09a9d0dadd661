package deploy

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/sql/syntax"
)

// mostShown of the matches that are gained, and of those lost, are printed.
const mostShown = 10

// comparison is a pattern's two queries. There is none before for a new one.
type comparison struct{ name, before, after string }

// compare backtests both on the server. Two matches are the same if their times and the old query's columns are.
func (p *planner) compare(ctx context.Context, c *comparison) error {
	say := func(format string, arguments ...any) { fmt.Fprintf(p.Out, "    "+format+"\n", arguments...) }
	span, err := p.spanOf(ctx, c.name)
	var t *tally
	if err == nil {
		t = &tally{conn: p.conn, span: span}
		err = t.count(ctx, c)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		_, message := client.Refusal(err)
		say("Not compared: %s", message)
		return nil
	}
	say("Backtest%s: %s before, %d after; %d gained, %d lost", span, english.Plural(t.before, "match", "matches"), t.after, t.gained.count, t.lost.count)
	for _, side := range []struct {
		word string
		*sample
	}{{"gained", &t.gained}, {"lost", &t.lost}} {
		for _, row := range side.rows {
			say("%s: %s", side.word, row)
		}
		if more := side.count - len(side.rows); more > 0 {
			say("%s: %d more", side.word, more)
		}
	}
	return nil
}

// spanOf returns FROM and TO. They end at the newest event or the pattern's clock, so that what arrives meanwhile counts in neither run.
func (p *planner) spanOf(ctx context.Context, name string) (string, error) {
	definitions := p.scratch.Engine.Catalog()
	pattern := catalog.Find[*catalog.Pattern](definitions, p.Database, name)
	named := func(o *catalog.Object) string {
		return fmt.Sprintf("schema_name = %s AND name = %s", syntax.QuoteString(o.Database), syntax.QuoteString(o.Name))
	}
	times := []string{"SELECT clock AS t FROM information_schema.patterns WHERE " + named(&pattern.Object)}
	for _, input := range catalog.ReadBy[catalog.Definition](definitions, pattern) {
		isRedefined := func(c *change) bool {
			return len(c.steps) > 0 && strings.EqualFold(c.steps[0].of.Name, input.Base().Name) && string(c.steps[0].of.Kind) == input.Kind() &&
				(c.comparison != nil || strings.HasPrefix(c.title, "+"))
		}
		if slices.ContainsFunc(p.changes, isRedefined) {
			return "", fmt.Errorf("it reads %s, which the server does not have yet as the files do", catalog.Describe(input))
		}
		if _, isStream := input.(*catalog.Stream); isStream {
			times = append(times, "SELECT newest FROM information_schema.streams WHERE "+named(input.Base()))
		}
	}
	rows, err := client.Rows(ctx, p.conn, "SELECT MAX(t) FROM ("+strings.Join(times, " UNION ALL ")+") AS times")
	if err != nil {
		return "", err
	}
	last, err := time.Parse(time.DateTime, rows[0][0])
	if err != nil {
		return "", errors.New("its streams have no events")
	}
	const layout = "2006-01-02 15:04:05.999999"
	return fmt.Sprintf(" FROM '%s' TO '%s'", last.Add(-p.Compare).Format(layout), last.Add(time.Microsecond).Format(layout)), nil
}

// isNumbering tells the columns that two runs may fill differently for the same match.
func isNumbering(name string) bool {
	return name == "match_id" || name == "match_version" || name == "match_events"
}

type sample struct {
	count int
	rows  []string
}

func (s *sample) add(columns []string, row []sql.NullString) {
	if s.count++; s.count > mostShown {
		return
	}
	var cells []string
	for i, cell := range row {
		if !isNumbering(columns[i]) {
			cells = append(cells, columns[i]+"="+client.Show(cell))
		}
	}
	s.rows = append(s.rows, strings.Join(cells, " "))
}

// tally holds a digest of each old match, and no more.
type tally struct {
	conn          *sql.Conn
	span          string
	shared        []string
	before, after int
	gained, lost  sample
}

type digest [16]byte

func (t *tally) each(ctx context.Context, query string, visit func(digest, []string, []sql.NullString)) error {
	if query == "" {
		return nil
	}
	return client.Each(ctx, t.conn, "BACKTEST "+query+"\n"+t.span, func(columns []string, row []sql.NullString) error {
		if t.shared == nil {
			t.shared = slices.DeleteFunc(slices.Clone(columns), isNumbering)
		}
		var text []byte
		for _, name := range t.shared {
			if at := slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, name) }); at >= 0 {
				text = fmt.Appendf(text, "%t %q", row[at].Valid, row[at].String)
			}
		}
		sum := sha256.Sum256(text)
		visit(digest(sum[:len(digest{})]), columns, row)
		return nil
	})
}

func (t *tally) count(ctx context.Context, c *comparison) error {
	unmatched := map[digest]int{}
	err := t.each(ctx, c.before, func(d digest, _ []string, _ []sql.NullString) {
		t.before++
		unmatched[d]++
	})
	if err != nil {
		return err
	}
	err = t.each(ctx, c.after, func(d digest, columns []string, row []sql.NullString) {
		if t.after++; unmatched[d] > 0 {
			unmatched[d]--
		} else {
			t.gained.add(columns, row)
		}
	})
	if err != nil || t.after-t.gained.count == t.before {
		return err
	}
	return t.each(ctx, c.before, func(d digest, columns []string, row []sql.NullString) {
		if unmatched[d] > 0 {
			unmatched[d]--
			t.lost.add(columns, row)
		}
	})
}

package deploy

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/syntax"
)

// planner works out what differs between the files and the server.
type planner struct {
	Options
	conn    *sql.Conn
	scratch *rules.Scratch
	// target is nil if the server lacks the database.
	target *database

	changes []*change
	// notes say what stays though the files lack it, and warnings what is legal but seldom meant.
	notes, warnings []string
}

// change is all that is done to one object.
type change struct {
	title, details string
	steps          []*step
	comparison     *comparison
}

// step is one statement.
type step struct {
	of        *rules.Definition
	statement string
	// rehearsal, if set, is the statement as the file has it, and stands for it on the scratch server.
	rehearsal string
	// place is what in a file asks for it. It has no File for a drop.
	place rules.Place
	// question, if set, is a statement that fails on the server where this one would, and changes nothing.
	question string
	isDrop   bool
}

func (s *step) blame(err error) error {
	if s.place.File == nil {
		_, message := client.Refusal(err)
		return fmt.Errorf("%s, which the files lack: %s", s.of, message)
	}
	return s.place.Blame(err)
}

// plan returns the statements in an order in which they have worked on the scratch server.
func (p *planner) plan(ctx context.Context, files []*rules.Definition) ([]*step, error) {
	if err := p.copyServer(ctx, files); err != nil {
		return nil, err
	}
	existing := map[rules.Key]*object{}
	if p.target == nil {
		p.changes = append(p.changes, &change{title: "+ database " + syntax.QuoteName(p.Database)})
	} else {
		for _, o := range p.target.objects {
			existing[o.Key()] = o
		}
	}
	tables, mistakes := p.canonicalTables(ctx, files)
	for _, d := range rules.InOrder(files) {
		c, err := p.changeFor(ctx, d, existing[d.Key()], tables)
		delete(existing, d.Key())
		mistakes = errors.Join(mistakes, err)
		if err == nil && c != nil {
			p.changes = append(p.changes, c)
		}
	}
	if mistakes != nil {
		return nil, mistakes
	}
	if err := p.prune(ctx, existing); err != nil {
		return nil, err
	}
	steps, err := p.rehearse(ctx)
	if err != nil {
		return nil, err
	}
	return steps, p.askServer(ctx, steps)
}

func (p *planner) copyServer(ctx context.Context, files []*rules.Definition) error {
	databases, err := readServer(ctx, p.conn)
	if err != nil {
		return err
	}
	needed, err := related(ctx, p.conn, databases, p.Database, files)
	if err == nil {
		err = mirror(ctx, p.scratch, needed)
	}
	if p.target = databases[strings.ToLower(p.Database)]; p.target != nil && err == nil {
		_, err = p.conn.ExecContext(ctx, "USE "+syntax.Backquote(p.Database))
	}
	if err != nil {
		return err
	}
	p.scratch.Rewrite = func(_, value string) (string, error) { return rules.Expand(value) }
	return p.scratch.Use(ctx, p.Database)
}

// changeFor returns nil if the server has it so. old is nil if the server lacks it.
func (p *planner) changeFor(ctx context.Context, d *rules.Definition, old *object, tables map[rules.Key]string) (*change, error) {
	if p.target != nil && slices.ContainsFunc(p.target.hidden, func(name string) bool { return strings.EqualFold(name, string(d.Kind)+" "+d.Name) }) {
		return nil, d.Errorf("the user may not read the server's definition of %s", d)
	}
	switch d.Kind {
	case rules.Table:
		return p.tableChange(ctx, d, old, tables[d.Key()])
	case rules.Stream:
		return p.streamChange(ctx, d, old)
	case rules.Pattern:
		return p.patternChange(d, old)
	case rules.View:
		return viewChange(d, old), nil
	case rules.Source, rules.Sink:
		return p.connectorChange(d, old)
	}
	return nil, nil // an index is part of its table
}

func title(sign string, d *rules.Definition) string {
	return fmt.Sprintf("%s %s (%s)", sign, d, d.Path)
}

func written(d *rules.Definition, words string) *step {
	return &step{of: d, statement: d.Statement(words), rehearsal: d.Aligned(words), place: d.Place}
}

func creation(d *rules.Definition) *change {
	return &change{title: title("+", d), details: diff("", d.Statement("CREATE")), steps: []*step{written(d, d.Create())}}
}

// alteration shows its statements, and is nil if there are none.
func alteration(d *rules.Definition, steps []*step) *change {
	if len(steps) == 0 {
		return nil
	}
	c := &change{title: title("~", d), steps: steps}
	for _, s := range steps {
		c.details += s.statement + "\n"
	}
	return c
}

// diff returns the lines that go and come, with some around them.
func diff(before, after string) (lines string) {
	if before != "" {
		before += "\n"
	}
	hunks := 0
	for i, line := range slices.Collect(strings.Lines(udiff.Unified("", "", before, after+"\n"))) {
		const headers = 2
		switch isHunk := strings.HasPrefix(line, "@@"); {
		case i < headers:
		case !isHunk:
			lines += line[:1] + " " + line[1:]
		case hunks > 0:
			lines += "...\n"
		default:
			hunks++
		}
	}
	return lines
}

// sameTokens lets spaces, comments and the letter case of words differ.
func sameTokens(a, b []syntax.Token) bool {
	return slices.EqualFunc(a, b, func(x, y syntax.Token) bool {
		return x.Kind == y.Kind && (x.Value() == y.Value() || x.IsName() && strings.EqualFold(x.Value(), y.Value()))
	})
}

func sameText(a, b string) bool {
	return sameTokens(slices.Collect(syntax.Tokens(a)), slices.Collect(syntax.Tokens(b)))
}

func viewChange(d *rules.Definition, old *object) *change {
	if old == nil {
		return creation(d)
	}
	if sameTokens(old.Rest(), d.Rest()) {
		return nil
	}
	query := func(d *rules.Definition) string { return d.Span(d.Rest()[0], d.Rest()[len(d.Rest())-1]) }
	c := &change{title: title("~", d), steps: []*step{written(d, "CREATE OR REPLACE")}}
	if len(d.Rest()) > 0 {
		c.details = diff(query(old.Definition), query(d))
	}
	return c
}

// prune takes what reads something before that.
func (p *planner) prune(ctx context.Context, extra map[rules.Key]*object) error {
	if p.target == nil {
		return nil
	}
	for _, d := range slices.Backward(rules.InOrder(p.target.definitions())) {
		if extra[d.Key()] == nil {
			continue
		}
		may, err := p.mayDrop(ctx, d, d.String())
		if err != nil {
			return err
		}
		if may {
			drop := &step{of: d, statement: fmt.Sprintf("DROP %s %s", strings.ToUpper(string(d.Kind)), syntax.Backquote(d.Name)), isDrop: true}
			p.changes = append(p.changes, &change{title: "- " + d.String(), steps: []*step{drop}})
		}
	}
	return nil
}

// mayDrop notes why it may not drop an object, or what is part of it.
func (p *planner) mayDrop(ctx context.Context, d *rules.Definition, what string) (bool, error) {
	if !p.Prune {
		p.notes = append(p.notes, fmt.Sprintf("The files lack %s, which stays without --prune.", what))
		return false, nil
	}
	losesData, err := p.guardsData(ctx, d)
	if losesData {
		p.notes = append(p.notes, fmt.Sprintf("The files lack %s, which holds data and stays without --drop-data.", what))
	}
	return !losesData, err
}

// guardsData reports whether a stream or a table has events or rows that may not be lost.
func (p *planner) guardsData(ctx context.Context, d *rules.Definition) (bool, error) {
	if p.DropData || d.Kind != rules.Stream && d.Kind != rules.Table {
		return false, nil
	}
	rows, err := client.Rows(ctx, p.conn, "SELECT 1 FROM "+syntax.Backquote(d.Name)+" LIMIT 1")
	return len(rows) > 0, err
}

func (p *planner) rehearse(ctx context.Context) ([]*step, error) {
	var steps, drops []*step
	for _, c := range p.changes {
		for _, s := range c.steps {
			if s.isDrop {
				drops = append(drops, s)
			} else {
				steps = append(steps, s)
			}
		}
	}
	steps = append(steps, drops...)
	ordered, failed := rules.Settle(ctx, steps, func(s *step) error {
		err := p.scratch.Exec(ctx, cmp.Or(s.rehearsal, s.statement))
		switch {
		case err == nil:
			p.noteWarnings(s)
			return nil
		case s.rehearsal != "":
			return s.place.Locate(err)
		}
		return s.blame(err)
	})
	var definitions []*rules.Definition
	var errs []error
	for _, s := range steps {
		if failed[s] != nil {
			definitions, errs = append(definitions, s.of), append(errs, failed[s])
		}
	}
	return ordered, cmp.Or(ctx.Err(), rules.FirstCauses(definitions, errs))
}

// askServer finds what a scratch server cannot know: the user's privileges, what RETENTION has dropped, and the brokers.
func (p *planner) askServer(ctx context.Context, steps []*step) (mistakes error) {
	for _, s := range steps {
		if s.question != "" {
			if _, err := p.conn.ExecContext(ctx, s.question); err != nil {
				mistakes = errors.Join(mistakes, s.blame(err))
			}
			continue
		}
		prepared, err := p.conn.PrepareContext(ctx, s.statement)
		switch {
		case err == nil:
			_ = prepared.Close()
		case isDenied(err):
			mistakes = errors.Join(mistakes, s.blame(err))
		case strings.Contains(err.Error(), live.ErrHistoryGone.Error()):
			mistakes = errors.Join(mistakes, fmt.Errorf("%w, or give --force", s.blame(err)))
		} // Any other error may be for lack of an earlier step.
	}
	return mistakes
}

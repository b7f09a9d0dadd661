// Package deploy makes a server match some files of rules, and writes such files from a server.
//
// Apply copies the server's definitions to a scratch server, and rehearses every statement there before it sends
// the first. Each statement is atomic and brings the server nearer to the files, so a run that is cut off needs only another.
package deploy

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Options say what to apply.
type Options struct {
	Database string
	Paths    []string
	// DryRun changes nothing.
	DryRun bool
	// Compare, if set, is how far back changed patterns are backtested.
	Compare time.Duration
	// Prune drops what the files lack, and with DropData also where that loses events or rows.
	Prune, DropData bool
	// Force replaces a pattern though RETENTION has dropped events that it looks back on.
	Force bool
	// Out gets the diff, and Warnings the server's.
	Out, Warnings io.Writer
}

// lockPatience is how long a run waits for another one on the same database.
const lockPatience = 10 * time.Minute

// Apply reports whether anything has changed, or would.
func Apply(ctx context.Context, conn *sql.Conn, options Options) (changed bool, err error) {
	files, err := readRules(options)
	if err != nil {
		return false, err
	}
	if !options.DryRun {
		if err := lock(ctx, conn, options.Database); err != nil {
			return false, err
		}
	}
	scratch, err := rules.StartScratch(ctx, nil)
	if err != nil {
		return false, err
	}
	defer scratch.Close()
	p := &planner{Options: options, conn: conn, scratch: scratch}
	steps, err := p.plan(ctx, files)
	if err != nil {
		return false, fmt.Errorf("nothing was changed\n%w", err)
	}
	if err := p.show(ctx); err != nil {
		return false, err
	}
	count := english.Plural(len(p.changes), "change", "")
	switch {
	case len(p.changes) == 0:
		fmt.Fprintln(options.Out, "Nothing to change.")
	case options.DryRun:
		fmt.Fprintf(options.Out, "%s to apply.\n", count)
	default:
		if err := p.run(ctx, steps); err != nil {
			return true, err
		}
		fmt.Fprintf(options.Out, "Applied %s.\n", count)
	}
	return len(p.changes) > 0, nil
}

func readRules(options Options) ([]*rules.Definition, error) {
	paths, err := rules.Find(options.Paths, ".sql")
	if err != nil {
		return nil, err
	}
	files, err := rules.Read(paths, options.Database)
	switch {
	case err != nil:
		return nil, fmt.Errorf("nothing was changed\n%w", err)
	case len(files) == 0 && options.Prune:
		return nil, fmt.Errorf("there is no CREATE statement in %s, so --prune would drop everything; DROP DATABASE does that", strings.Join(options.Paths, ", "))
	case len(paths) == 0:
		fmt.Fprintf(options.Warnings, "warning: there is no .sql file in %s\n", strings.Join(options.Paths, ", "))
	}
	return files, nil
}

// lock lasts as long as the connection. So it also waits for the last statement of a run that was cut off.
func lock(ctx context.Context, conn *sql.Conn, database string) error {
	name := sha256.Sum256([]byte(strings.ToLower(database)))
	got, err := client.Rows(ctx, conn, fmt.Sprintf("SELECT GET_LOCK('sequent apply %x', %.0f)", name[:16], lockPatience.Seconds()))
	if err == nil && got[0][0] != "1" {
		err = errors.New("another sequent apply is still at work on this database")
	}
	return err
}

func (p *planner) show(ctx context.Context) error {
	for _, c := range p.changes {
		fmt.Fprintf(p.Out, "%s\n", c.title)
		for line := range strings.Lines(c.details) {
			fmt.Fprintf(p.Out, "    %s\n", strings.TrimSuffix(line, "\n"))
		}
		if p.Compare > 0 && c.comparison != nil {
			if err := p.compare(ctx, c.comparison); err != nil {
				return err
			}
		}
	}
	for _, note := range p.notes {
		fmt.Fprintln(p.Out, note)
	}
	if p.DryRun {
		for _, warning := range p.warnings {
			fmt.Fprintln(p.Warnings, "warning:", warning)
		}
	}
	return nil
}

func (p *planner) run(ctx context.Context, steps []*step) error {
	if p.target == nil {
		for _, verb := range []string{"CREATE DATABASE IF NOT EXISTS ", "USE "} {
			if _, err := p.conn.ExecContext(ctx, verb+syntax.Backquote(p.Database)); err != nil {
				return err
			}
		}
	}
	for done, s := range steps {
		_, err := p.conn.ExecContext(ctx, s.statement)
		var warnings []string
		if err == nil {
			warnings, err = client.Warnings(ctx, p.conn)
		}
		if err != nil {
			return fmt.Errorf("stopped after %d of %s; the next run goes on from there\n%w", done, english.Plural(len(steps), "statement", ""), s.blame(err))
		}
		for _, warning := range warnings {
			fmt.Fprintf(p.Warnings, "warning: %s: %s\n", s.of, warning)
		}
	}
	return nil
}

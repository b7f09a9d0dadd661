// Package ruletest runs the tests of rules: events in, matches expected. Each test has a scratch
// server of its own, with the rules that it needs and a clock that only AT moves.
package ruletest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage/column"
)

const extension = ".test"

// Run checks the rules, runs the tests, and reports on out. Its error tells that anything failed.
func Run(ctx context.Context, paths []string, database string, out io.Writer) error {
	definitions, tests, err := read(paths, database)
	var all *bench
	if err == nil { // those that no test needs are checked too
		all, err = start(ctx, database, definitions)
	}
	if err != nil {
		return fmt.Errorf("no test was run\n%w", err)
	}
	defer all.Close()
	if len(tests) == 0 {
		return fmt.Errorf("the rules have no mistake, but there is no test in a %s file of %s", extension, strings.Join(paths, ", "))
	}
	failed := 0
	for _, t := range tests {
		err := all.checkNames(t)
		if err == nil {
			err = t.run(ctx, database, definitions)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			fmt.Fprintf(out, "ok    %s: %s\n", t.Path, t.name)
			continue
		}
		failed++
		fmt.Fprintf(out, "FAIL  %s: %s\n      %s\n", t.Path, t.name, strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "\n      "))
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, english.Plural(len(tests), "test", ""))
	}
	fmt.Fprintf(out, "%s passed.\n", english.Plural(len(tests), "test", ""))
	return nil
}

func read(paths []string, database string) (definitions []*rules.Definition, tests []*test, mistakes error) {
	found, err := rules.Find(paths, ".sql", extension)
	if err != nil {
		return nil, nil, err
	}
	var ruleFiles []string
	for _, path := range found {
		if !strings.EqualFold(filepath.Ext(path), extension) {
			ruleFiles = append(ruleFiles, path)
			continue
		}
		more, err := readTests(path)
		tests, mistakes = append(tests, more...), errors.Join(mistakes, err)
	}
	if ruleFiles == nil {
		return nil, nil, fmt.Errorf("there is no .sql file in %s; name the rules too, or their folder", strings.Join(paths, ", "))
	}
	definitions, err = rules.Read(ruleFiles, database)
	return definitions, tests, errors.Join(err, mistakes)
}

// bench is the server of one test.
type bench struct {
	*rules.Scratch
	database string
	// wall is in microseconds.
	wall atomic.Int64
}

func start(ctx context.Context, database string, definitions []*rules.Definition) (b *bench, err error) {
	b = &bench{database: database}
	if b.Scratch, err = rules.StartScratch(ctx, func() time.Time { return time.UnixMicro(b.wall.Load()) }); err != nil {
		return nil, err
	}
	if err = b.Use(ctx, database); err == nil {
		err = b.create(ctx, definitions)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// errUnset stands for a variable of the environment, which a test has no need of.
var errUnset = errors.New("an option comes from the environment")

func (b *bench) create(ctx context.Context, definitions []*rules.Definition) error {
	b.Rewrite = func(_, value string) (string, error) {
		if rules.Variables(value) != nil || strings.HasSuffix(value, connector.Secret) {
			return "", errUnset
		}
		return rules.Expand(value)
	}
	ordered := rules.InOrder(definitions)
	_, failed := rules.Settle(ctx, ordered, func(d *rules.Definition) error {
		// Such a source or sink has passed the checks of all but its options.
		if err := b.Exec(ctx, d.Aligned(d.Create())); err != nil && !strings.Contains(err.Error(), errUnset.Error()) {
			return d.Locate(err)
		}
		return nil
	})
	ordered = slices.DeleteFunc(ordered, func(d *rules.Definition) bool { return failed[d] == nil })
	var errs []error
	for _, d := range ordered {
		errs = append(errs, failed[d])
	}
	return rules.FirstCauses(ordered, errs)
}

// checkNames is for the bench that has all the rules, and so knows the nearest name.
func (b *bench) checkNames(t *test) error {
	for _, s := range t.steps {
		if s.expect == nil {
			continue
		}
		if _, err := b.patternOf(s); err != nil {
			return err
		}
	}
	return nil
}

// needs returns the definitions that a test mentions, and what those do. No source or sink is among them.
func (t *test) needs(definitions []*rules.Definition) (needed []*rules.Definition) {
	named, isNeeded := rules.ByName(definitions), map[*rules.Definition]bool{}
	var pending []*rules.Definition
	for _, s := range t.steps {
		pending = append(pending, named.In(s.tokens)...)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if d := pending[0]; !isNeeded[d] && d.Kind != rules.Source && d.Kind != rules.Sink {
			isNeeded[d], pending = true, append(pending, named.In(d.Rest())...)
		}
	}
	for _, d := range definitions {
		if isNeeded[d] || d.Kind == rules.Table || d.Kind == rules.Index {
			needed = append(needed, d)
		}
	}
	return needed
}

func (t *test) run(ctx context.Context, database string, definitions []*rules.Definition) error {
	b, err := start(ctx, database, t.needs(definitions))
	if err != nil {
		return err
	}
	defer b.Close()
	if err := b.freeStreams(); err != nil {
		return err
	}
	var unmet error
	for _, s := range t.steps {
		switch {
		case s.time != nil:
			err = b.moveTo(s)
		case s.expect != nil:
			unmet = errors.Join(unmet, b.check(ctx, s))
		default:
			if err = b.Exec(ctx, s.Aligned("", s.Span(s.tokens[0], s.tokens[len(s.tokens)-1]))); err != nil {
				err = s.Locate(err)
			}
		}
		if err != nil {
			break
		}
	}
	return errors.Join(unmet, err)
}

// freeStreams lets a test's events have any time, and keeps them all.
func (b *bench) freeStreams() error {
	return b.Engine.Define(func(c *ingest.Change) (err error) {
		for _, stream := range catalog.All[*catalog.Stream](c.Catalog) {
			freed := *stream
			freed.MaxDelay, freed.Retention, freed.MaxAhead = 0, 0, column.MaxDuration
			err = errors.Join(err, c.Replace(&freed))
		}
		return err
	})
}

// moveTo sets the time that the server stamps events with, and advances the other streams to it.
func (b *bench) moveTo(s step) error {
	if *s.time < b.wall.Load() {
		return s.Errorf("AT cannot go back in time")
	}
	b.wall.Store(*s.time)
	for _, stream := range catalog.All[*catalog.Stream](b.Engine.Catalog()) {
		if stream.IsStamped() {
			continue
		}
		if err := b.Engine.Log.Advance(stream, *s.time); err != nil {
			return s.Blame(err)
		}
	}
	return nil
}

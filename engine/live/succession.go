package live

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
)

// OR REPLACE, ALTER PATTERN and ALTER STREAM all stop some patterns, and give them new definitions in one commit.

// whileStopped does some work under Manager.history, while the patterns that it affects have caught up and stand still.
func (m *Manager) whileStopped(ctx context.Context, affected func(*catalog.Catalog) []*catalog.Pattern, work func(map[catalog.ID]*pattern) error) error {
	pick := func() map[catalog.ID]*pattern {
		picked := map[catalog.ID]*pattern{}
		for _, definition := range affected(m.log.Catalog()) {
			if p, err := m.find(definition); err == nil {
				picked[p.id] = p
			}
		}
		return picked
	}
	for {
		held := pick()
		err := m.stopFor(ctx, slices.SortedFunc(maps.Values(held), inLockOrder), func() error {
			if !maps.Equal(held, pick()) {
				return errUnready
			}
			return work(held)
		})
		// A pattern that came or went meanwhile is no reason to fail.
		if err == nil || ctx.Err() != nil || !errors.Is(err, errUnready) && maps.Equal(held, pick()) {
			return err
		}
	}
}

func (m *Manager) stopFor(ctx context.Context, patterns []*pattern, work func() error) error {
	if err := controlAll(ctx, patterns); err != nil {
		return err
	}
	_, err := m.freshen(ctx, patterns...) // they are stopped wherever they have got to
	m.stop(patterns...)
	defer m.letGo(patterns...)
	if err != nil {
		return err
	}
	return m.whileNoRunBegins(ctx, work)
}

// successor is what a stopped pattern is to become. Unless next gets a run, the pattern goes on with the state that it has.
type successor struct {
	pattern, next *pattern
	// prepare, if set, is called in the commit, once that has all the new definitions.
	prepare func(*ingest.Change) error
}

func (p *pattern) successor(definition *catalog.Pattern) successor {
	next := &pattern{id: p.id, ctx: p.ctx, activity: p.activity, definition: definition, clock: p.clock, record: p.record, lastID: p.lastID}
	return successor{pattern: p, next: next}
}

// succeed commits a change together with the successors.
func (m *Manager) succeed(successors []successor, change func(*ingest.Change) error) error {
	err := m.log.Define(func(c *ingest.Change) error {
		if err := change(c); err != nil {
			return err
		}
		for _, s := range successors {
			if err := c.Replace(s.next.definition); err != nil {
				return err
			}
		}
		for _, s := range successors {
			if s.prepare != nil {
				if err := s.prepare(c); err != nil {
					return err
				}
			}
			m.checkpoint(c.Write, s.next)
		}
		return nil
	})
	for _, s := range successors {
		if err == nil {
			s.adopt()
			m.show(s.pattern)
		}
		s.next.setRun(nil)
	}
	return err
}

func (s successor) adopt() {
	p := s.pattern
	p.definition, p.clock, p.record = s.next.definition, s.next.clock, s.next.record
	if s.next.run != nil {
		p.takeRun(s.next)
	} else if p.run != nil {
		p.run.rows.definition = p.definition
	}
}

// Amend changes what does not bear on a pattern's matches: its Retention and Comment. It makes no new version.
func (m *Manager) Amend(ctx context.Context, definition *catalog.Pattern, amend func(*catalog.Pattern)) error {
	p, done, err := m.seize(ctx, definition, 0)
	if err != nil {
		return err
	}
	defer done()
	amended := *p.definition
	amend(&amended)
	return m.succeed([]successor{p.successor(&amended)}, func(*ingest.Change) error { return nil })
}

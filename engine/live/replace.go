package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// version is the next definition of a pattern that is being replaced.
type version struct {
	old, definition *catalog.Pattern
	query           *machine.Query
	// horizon is that of the streams that it reads.
	horizon int64
}

// nextVersions returns that of the pattern with a definition's name, and then those of its readers.
func (m *Manager) nextVersions(definitions *catalog.Catalog, given *catalog.Pattern) ([]version, error) {
	old := catalog.Find[*catalog.Pattern](definitions, given.Database, given.Name)
	if old == nil {
		return nil, dropped(given)
	}
	trial := definitions.Edit(0)
	first, err := m.nextVersion(trial, old, *given)
	if err != nil {
		return nil, err
	}
	versions := []version{first}
	for _, reader := range definitions.Readers(old.ID) {
		next, err := m.nextVersion(trial, reader, *reader)
		if err != nil { // its place is in the reader's text, so it is not wrapped
			return nil, fmt.Errorf("cannot replace %s, since %s reads it: %s", catalog.Describe(old), catalog.Describe(reader), err.Error())
		}
		versions = append(versions, next)
	}
	return versions, nil
}

func (m *Manager) nextVersion(trial *catalog.Edit, old *catalog.Pattern, definition catalog.Pattern) (next version, err error) {
	next = version{old: old, definition: &definition}
	if next.query, err = m.compile(trial.Catalog, &definition); err != nil {
		return next, err
	}
	if slices.Contains(definition.Reads, old.ID) {
		return next, fmt.Errorf("%s cannot read itself", catalog.Describe(old))
	}
	for _, inner := range catalog.ReadBy[*catalog.Pattern](trial.Catalog, &definition) {
		if slices.Contains(inner.Reads, old.ID) {
			return next, fmt.Errorf("%s would read itself, through %s", catalog.Describe(old), catalog.Describe(inner))
		}
	}
	if err := m.inherit(old, &definition); err != nil {
		return next, err
	}
	next.horizon = m.horizonIn(trial.Catalog, &definition)
	return next, trial.Replace(&definition)
}

// keepsRun reports whether a version goes on with the open attempts as they are, since it cannot find them again.
// That takes the same texts as before.
func (v *version) keepsRun(saved *record, at column.Position, replacing Replacing, sameText bool) (bool, error) {
	lacking := saved.checkHistory(v.horizon, v.query, at)
	if lacking == nil || replacing == ReplaceByForce {
		return false, nil
	}
	if sameText && len(v.definition.Columns) == len(v.old.Columns) && saved.fits(v.query) {
		return true, nil
	}
	return false, fmt.Errorf("cannot replace %s: %w. Matches could be missed or invented. To go on from the events that "+
		"are stored all the same, write FORCE before AS", catalog.Describe(v.old), lacking)
}

// fits reports whether a query can go on from the checkpoint.
func (r *record) fits(query *machine.Query) bool {
	return r.Answers == answers && r.Layout == pipeline.New(query, machine.Env{}).Fingerprint()
}

// CheckReplacement returns the error that Put would give for replacing a pattern now. It stops nothing.
func (m *Manager) CheckReplacement(definitions *catalog.Catalog, given *catalog.Pattern, replacing Replacing) error {
	versions, err := m.nextVersions(definitions, given)
	if err != nil {
		return err
	}
	for _, v := range versions {
		p, err := m.find(v.old)
		if err != nil {
			return err
		}
		now := m.look(p)
		if _, err := v.keepsRun(&now.record, now.clock.Head().Position, replacing, given.Query == versions[0].old.Query); err != nil {
			return err
		}
	}
	return nil
}

// replace fills in the given definition, and returns its pattern.
func (m *Manager) replace(ctx context.Context, given *catalog.Pattern, replacing Replacing) (replaced *pattern, err error) {
	if err := m.CheckReplacement(m.log.Catalog(), given, replacing); err != nil {
		return nil, err
	}
	affected := func(definitions *catalog.Catalog) []*catalog.Pattern {
		if old := catalog.Find[*catalog.Pattern](definitions, given.Database, given.Name); old != nil {
			return append(definitions.Readers(old.ID), old)
		}
		return nil
	}
	err = m.whileStopped(ctx, affected, func(held map[catalog.ID]*pattern) error {
		versions, err := m.nextVersions(m.log.Catalog(), given)
		if err != nil {
			return err
		}
		successors := make([]successor, len(versions))
		for i, v := range versions {
			if successors[i], err = m.successorOf(held[v.old.ID], v, replacing, given.Query == versions[0].old.Query); err != nil {
				return err
			}
		}
		replaced, *given = held[versions[0].old.ID], *versions[0].definition
		return m.succeed(successors, func(*ingest.Change) error { return nil })
	})
	return replaced, err
}

func (m *Manager) successorOf(p *pattern, v version, replacing Replacing, sameText bool) (successor, error) {
	s := p.successor(v.definition)
	reached, err := m.reached(p)
	if err != nil {
		return s, err
	}
	keeps, err := v.keepsRun(&p.record, reached.Position, replacing, sameText)
	if err != nil || keeps {
		if p.record.State == Failed {
			s.next.record.State, s.next.record.Error = Running, ""
		}
		return s, err
	}
	ended, err := m.endTenure(p, reached.Position)
	s.prepare = func(c *ingest.Change) error {
		setJSON(c.Write, tenureKey(p.id, p.definition.Version), ended)
		return m.beginVersion(c, p, s.next, v.query, reached.Position)
	}
	return s, err
}

// beginVersion has the new query find its open attempts in the stored events, and keep what it decides after a point.
func (m *Manager) beginVersion(c *ingest.Change, p, next *pattern, query *machine.Query, reached column.Position) error {
	clock, head, err := c.Attach(c.StreamsOf(next.definition), p.clock.Head().Time)
	if err != nil {
		return err
	}
	c.Detach(p.clock)
	next.clock = clock
	if err := m.begin(c, next, query, head, reached); err != nil {
		return err
	}
	if p.definition.FromNow && next.definition.FromNow { // or REBUILD would drop the old rows and put none in their place
		next.record.Origin = p.record.Origin
	}
	if clock == p.clock { // the old rows still lack those events
		next.record.LateAfter, next.record.LateBase, next.record.Horizon = p.record.LateAfter, p.record.LateBase, p.record.Horizon
	}
	if p.record.State == Paused {
		next.record.State = Paused
	}
	return nil
}

// inherit makes a definition the next version of an old one, whose result columns it must keep.
func (m *Manager) inherit(old, definition *catalog.Pattern) error {
	definition.Object, definition.Version = old.Object, old.Version+1
	definition.Columns, definition.Slots = slices.Clone(definition.Columns), slices.Clone(definition.Slots)
	definition.Widenings = old.Widenings
	kept, added := 0, len(old.Columns)
	for i, c := range definition.Columns {
		if kept == len(old.Columns) || !strings.EqualFold(c.Name, old.Columns[kept].Name) {
			definition.Slots[i] = added
			added++
			continue
		}
		was := old.Columns[kept].Type
		if !m.keepsType(old, kept, c.Type) {
			return fmt.Errorf("cannot replace %s: result column `%s` would change from %s to %s; OR REPLACE may only add columns, "+
				"so CAST it or drop the pattern", catalog.Describe(old), c.Name, was.SQL, c.Type.SQL)
		}
		definition.Columns[i].Type, definition.Slots[i] = was, old.Slots[kept]
		kept++
	}
	if kept < len(old.Columns) {
		return fmt.Errorf("cannot replace %s: result column `%s` would be removed or moved; OR REPLACE may only add columns, "+
			"so keep it or drop the pattern", catalog.Describe(old), old.Columns[kept].Name)
	}
	return nil
}

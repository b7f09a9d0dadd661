package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// replace gives a stopped pattern its next definition. It needs Manager.history.
func (m *Manager) replace(p *pattern, definition *catalog.Pattern, replacing Replacing) error {
	query, err := m.compile(definition)
	if err != nil {
		return err
	}
	if err := m.inherit(p.definition, definition); err != nil {
		return err
	}
	reached, err := m.reached(p)
	if err != nil {
		return err
	}
	lacking := m.checkHistory(p, definition, query, reached.Position)
	switch {
	case lacking == nil, replacing == ReplaceByForce:
		err = m.replaceRun(p, definition, query, reached.Position)
	case m.canKeepRun(p, definition, query):
		err = m.replaceDefinition(p, definition)
	default:
		err = fmt.Errorf("cannot replace %s: %w. Matches could be missed or invented. To go on from the events that "+
			"are stored all the same, write FORCE before AS", catalog.Describe(p.definition), lacking)
	}
	m.show(p)
	return err
}

func replaceIn(c *ingest.Change, definition *catalog.Pattern) error {
	if err := checkUnread(c.Catalog, definition); err != nil {
		return err
	}
	return c.Replace(definition)
}

// replaceRun has the new query find its open attempts in the stored events, and keep what it decides after a point.
func (m *Manager) replaceRun(p *pattern, definition *catalog.Pattern, query *machine.Query, reached column.Position) error {
	next := &pattern{id: p.id, ctx: p.ctx, activity: p.activity, definition: definition, lastID: p.lastID}
	defer next.setRun(nil)
	err := m.log.Define(func(c *ingest.Change) error {
		if err := replaceIn(c, definition); err != nil {
			return err
		}
		clock, head, err := c.Attach(c.StreamsOf(definition), p.clock.Head().Time)
		if err != nil {
			return err
		}
		c.Detach(p.clock)
		next.clock = clock
		if err := m.begin(c, next, query, head, reached); err != nil {
			return err
		}
		if clock == p.clock { // the old rows still lack those events
			next.record.LateAfter, next.record.LateBase, next.record.Horizon = p.record.LateAfter, p.record.LateBase, p.record.Horizon
		}
		if p.record.State == Paused {
			next.record.State = Paused
		}
		m.checkpoint(c.Write, next)
		return nil
	})
	if err == nil {
		p.definition, p.clock, p.record = next.definition, next.clock, next.record
		p.takeRun(next)
	}
	return err
}

// canKeepRun reports whether a definition matches as the pattern does now, with the same state.
func (m *Manager) canKeepRun(p *pattern, definition *catalog.Pattern, query *machine.Query) bool {
	same := definition.Query == p.definition.Query && len(definition.Columns) == len(p.definition.Columns)
	return same && p.record.Answers == answers && p.record.Layout == pipeline.New(query, machine.Env{}).Fingerprint()
}

// replaceDefinition leaves the open attempts as they are.
func (m *Manager) replaceDefinition(p *pattern, definition *catalog.Pattern) error {
	record := p.record
	if record.State == Failed {
		record.State, record.Error = Running, ""
	}
	err := m.log.Define(func(c *ingest.Change) error {
		setJSON(c.Write, recordKey(p.id), &record)
		return replaceIn(c, definition)
	})
	if err != nil {
		return err
	}
	p.definition, p.record = definition, record
	if p.run != nil {
		p.run.rows.definition = definition
	}
	return nil
}

func checkUnread(c *catalog.Catalog, definition *catalog.Pattern) error {
	if slices.Contains(definition.Reads, definition.ID) {
		return fmt.Errorf("%s cannot read itself", catalog.Describe(definition))
	}
	readers := slices.DeleteFunc(c.Dependents(definition.ID), func(d catalog.Definition) bool {
		_, isPattern := d.(*catalog.Pattern)
		return !isPattern
	})
	if len(readers) > 0 {
		return fmt.Errorf("cannot replace it: %w", catalog.InUse(definition, readers))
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

package live

import (
	"fmt"
	"math"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// After an upgrade, a query can compute other types than its table has. New values
// are converted to the table's types as they are written. A column that cannot hold
// them is widened at the start, before anyone reads. No row is rewritten for that:
// the old values are converted as they are read. MODIFY COLUMN widens in the same way.

// conversion changes the type of one slot of stored rows.
type conversion struct {
	slot    int
	convert func(column.Value) (column.Value, error)
	// through is the last row that has the old type, if the conversion is for reading.
	through uint64
}

func (c *conversion) apply(bySlot []column.Value) (err error) {
	if c.slot < len(bySlot) {
		bySlot[c.slot], err = c.convert(bySlot[c.slot])
	}
	return err
}

// readConversions brings old rows to the present types, by the widenings in their order.
func (m *Manager) readConversions(definition *catalog.Pattern) (all []conversion) {
	if m.upgrader == nil {
		return nil
	}
	for _, w := range definition.Widenings {
		all = append(all, conversion{slot: w.Slot, convert: m.upgrader.Convert(w.From, w.To), through: w.Through})
	}
	return all
}

// writeConversions brings a query's results to the types of its table.
func (m *Manager) writeConversions(definition *catalog.Pattern, query *machine.Query) (all []conversion) {
	for _, i := range retyped(definition, query) {
		convert := m.upgrader.Convert(query.Columns[i].Type, definition.Columns[i].Type)
		all = append(all, conversion{slot: definition.Slots[i], convert: convert})
	}
	return all
}

// retyped lists the result columns that a query computes in another type than the table has.
func retyped(definition *catalog.Pattern, query *machine.Query) (columns []int) {
	for i := range definition.Columns {
		if definition.Columns[i].Type != query.Columns[i].Type {
			columns = append(columns, i)
		}
	}
	return columns
}

// compileStored compiles a pattern that has a table, and checks that the results can go into it.
func (m *Manager) compileStored(definition *catalog.Pattern) (*machine.Query, error) {
	return m.compileIn(m.log.Catalog(), definition)
}

func (m *Manager) compileIn(definitions *catalog.Catalog, definition *catalog.Pattern) (*machine.Query, error) {
	query, err := m.options.Compiler.CompilePattern(definitions, definition)
	switch {
	case err != nil:
		return nil, fmt.Errorf("this version cannot compile the query, so mend it with CREATE OR REPLACE, which keeps the rows: %w", err)
	case len(query.Columns) != len(definition.Columns), m.upgrader == nil && retyped(definition, query) != nil:
		return nil, fmt.Errorf("the query of %s no longer gives the columns of its table", catalog.Describe(definition))
	}
	return query, nil
}

// widen is part of loading.
func (m *Manager) widen(p *pattern, query *machine.Query) error {
	next, err := m.widened(p, *p.definition, query)
	if err != nil || len(next.Widenings) == len(p.definition.Widenings) {
		return err
	}
	if err := m.log.Define(func(c *ingest.Change) error { return c.Replace(next) }); err != nil {
		return err
	}
	for _, w := range next.Widenings[len(p.definition.Widenings):] {
		name := next.Columns[slices.Index(next.Slots, w.Slot)].Name
		m.logger(p).Warn("widening a result column", "column", name, "from", w.From.SQL, "to", w.To.SQL)
	}
	p.definition = next
	return nil
}

// widened changes the types of the columns that cannot hold what the query computes.
func (m *Manager) widened(p *pattern, next catalog.Pattern, query *machine.Query) (*catalog.Pattern, error) {
	next.Columns, next.Widenings = slices.Clone(next.Columns), slices.Clone(next.Widenings)
	for _, i := range retyped(p.definition, query) {
		stored := next.Columns[i].Type
		var err error
		wider := m.upgrader.Widen(stored, query.Columns[i].Type, func(yield func(column.Value) bool) {
			if err == nil {
				err = m.eachValue(p, i, yield)
			}
		})
		if err != nil {
			return nil, err
		}
		if wider != stored {
			next.Columns[i].Type = wider
			next.Widenings = append(next.Widenings, catalog.Widening{Slot: next.Slots[i], Through: p.lastID, From: stored, To: wider})
		}
	}
	return &next, nil
}

// lastReadable returns the last row that a reader with an older definition of a pattern can take.
func lastReadable(older, now *catalog.Pattern) uint64 {
	for _, w := range now.Widenings[min(len(older.Widenings), len(now.Widenings)):] {
		if w.From.Kind != column.Text || w.To.Kind != column.Text {
			return w.Through
		}
	}
	return math.MaxUint64
}

// eachValue yields the values of a result column that are not NULL.
func (m *Manager) eachValue(p *pattern, index int, yield func(column.Value) bool) error {
	rows, err := m.read(p, p.definition, AllRows())
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, found, err := rows.Next()
		if !found {
			return err
		}
		if v := row.Values[index]; !v.IsNull() && !yield(v) {
			return nil
		}
	}
}

// keepsType reports whether a replacement may compute a result column of the old definition in a type.
// Besides the table's own type, that is the one which the old query has had since an upgrade,
// or any that fits if the old query no longer compiles.
func (m *Manager) keepsType(old *catalog.Pattern, index int, computed column.Type) bool {
	stored := old.Columns[index].Type
	if stored == computed || m.upgrader == nil {
		return stored == computed
	}
	if query, err := m.compileStored(old); err == nil {
		return query.Columns[index].Type == computed
	}
	return m.upgrader.Widen(stored, computed, slices.Values([]column.Value{})) == stored
}

package live

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// This file has what patterns need of the reference tables that they read.

// useTables returns the editions that a query which is defined by this change starts from.
func useTables(c *ingest.Change, query *machine.Query) ([]edits.Use, error) {
	uses, tables := pipeline.UsesOf(query)
	for i, table := range tables {
		if catalog.Get[*catalog.Table](c.Catalog, table.ID) != table {
			return nil, fmt.Errorf("%s was altered or dropped meanwhile; try again", catalog.Describe(table))
		}
		uses[i].Edition = c.KeepEdits(table.ID)
	}
	return uses, nil
}

// latestUses returns the same uses from today's editions on.
func (m *Manager) latestUses(uses []edits.Use) []edits.Use {
	editions, _ := m.log.Editions()
	uses = slices.Clone(uses)
	for i := range uses {
		uses[i].Edition = editions[uses[i].Table]
	}
	return uses
}

// TableUses says from which editions on a pattern reads its tables.
func (m *Manager) TableUses(definition *catalog.Pattern) ([]edits.Use, error) {
	p, err := m.find(definition)
	if err != nil {
		return nil, err
	}
	return m.look(p).record.Tables, nil
}

func describeTables(query *machine.Query) (reads []catalog.TableRead) {
	for _, input := range query.Inputs {
		for _, l := range input.Lookups {
			at := slices.IndexFunc(reads, func(read catalog.TableRead) bool { return read.Table == l.Table.ID })
			if at < 0 {
				at, reads = len(reads), append(reads, catalog.TableRead{Table: l.Table.ID})
			}
			reads[at].Columns = append(reads[at].Columns, l.Columns...)
			slices.Sort(reads[at].Columns)
			reads[at].Columns = slices.Compact(reads[at].Columns)
		}
	}
	return reads
}

// checkReadTables refuses a change of a table that would change what a pattern's text means.
func (m *Manager) checkReadTables(edit *catalog.Edit) error {
	for _, id := range edit.Changed() {
		table := catalog.Get[*catalog.Table](edit.Catalog, id)
		if table == nil {
			continue
		}
		for _, reader := range edit.Dependents(id) {
			p := reader.(*catalog.Pattern) // nothing else needs a table
			err := checkTablesKept(m.log.Catalog(), edit.Catalog, p)
			if err == nil && m.breaks(edit.Catalog, p) {
				err = errors.New("the query finds a row by the unique key that is dropped")
			}
			if err != nil {
				return fmt.Errorf("%w (%w)", catalog.InUse(catalog.Get[*catalog.Table](m.log.Catalog(), id), []catalog.Definition{p}), err)
			}
		}
	}
	return nil
}

func (m *Manager) breaks(next *catalog.Catalog, p *catalog.Pattern) bool {
	if _, err := m.options.Compiler.CompilePattern(next, p); err == nil {
		return false
	}
	_, err := m.options.Compiler.CompilePattern(m.log.Catalog(), p)
	return err == nil
}

func checkTablesKept(before, after *catalog.Catalog, p *catalog.Pattern) error {
	for _, read := range p.Tables {
		was, is := catalog.Get[*catalog.Table](before, read.Table), catalog.Get[*catalog.Table](after, read.Table)
		switch {
		case was == nil || was == is:
		case is == nil || !was.HasNameOf(&is.Object):
			return fmt.Errorf("the query reads %s, which is renamed or dropped", catalog.Describe(was))
		case was.FirstChanged(is, read.Columns) != "":
			return fmt.Errorf("the query reads column `%s`, which is changed or dropped", was.FirstChanged(is, read.Columns))
		}
	}
	return nil
}

// tidyEdits removes the editions of tables that no stored event reads.
func (m *Manager) tidyEdits() error {
	if editions, _ := m.log.Editions(); len(editions) == 0 {
		return nil
	}
	return m.whileNoRunBegins(m.ctx, func() (err error) {
		editions, _ := m.log.Editions()
		maps.DeleteFunc(m.tidiers, func(table catalog.ID, _ *edits.Tidier) bool { return editions[table] == 0 })
		uses, changing := m.allUses()
		for table, latest := range editions {
			switch {
			case uses[table] == nil:
				delete(m.tidiers, table)
				err = errors.Join(err, m.log.ForgetEdits(table))
			case latest > 0 && !changing[table]:
				if m.tidiers[table] == nil {
					m.tidiers[table] = &edits.Tidier{Store: m.store, Events: storedEvents{m.log}, Table: table}
				}
				err = errors.Join(err, m.tidiers[table].Tidy(uses[table], latest))
			}
		}
		return err
	})
}

// allUses also tells the tables that a REBUILD is reading from an edition that no record has yet.
func (m *Manager) allUses() (uses map[catalog.ID][]edits.Use, changing map[catalog.ID]bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	uses, changing = map[catalog.ID][]edits.Use{}, map[catalog.ID]bool{}
	for _, p := range slices.Concat(slices.Collect(maps.Values(m.patterns)), slices.Collect(maps.Keys(m.watchers))) {
		for _, use := range p.shown.record.Tables {
			uses[use.Table] = append(uses[use.Table], use)
			changing[use.Table] = changing[use.Table] || p.rebuilding
		}
	}
	for _, some := range uses {
		slices.SortFunc(some, edits.Use.Compare)
	}
	return uses, changing
}

// storedEvents implements edits.Events.
type storedEvents struct{ log *ingest.Log }

func (s storedEvents) LeastSeq(stream catalog.ID) uint64 {
	return s.log.LeastSeq(stream, column.Beginning)
}

func (s storedEvents) HasBetween(id catalog.ID, from, to uint64) (bool, error) {
	stream := catalog.Get[*catalog.Stream](s.log.Catalog(), id)
	if stream == nil {
		return false, nil
	}
	scan := ingest.ScanAll()
	scan.MinSeq, scan.MaxSeq = from, to-1
	cursor, err := s.log.Scan(stream, scan)
	if err != nil {
		return false, err
	}
	defer cursor.Close()
	batch, err := cursor.Next()
	return batch != nil, err
}

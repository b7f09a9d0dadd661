package ingest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// edition is the number of a table's latest edit. Only the tables that queries read have one.
type edition struct{ working, durable uint64 }

func (l *Log) loadEdition(owner uint64, record []byte) error {
	d := column.NewDecoder(record)
	number := d.Uint()
	l.editions[catalog.ID(owner)] = &edition{working: number, durable: number}
	return d.Err()
}

// KeepEdits has a table's edits kept from now on, and returns its present edition.
func (c *Change) KeepEdits(table catalog.ID) uint64 {
	l := c.commit.log
	if kept := l.editions[table]; kept != nil {
		return kept.working
	}
	edits.SetLatest(c.Write, table, 0)
	c.OnDurable(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.editions[table] = &edition{}
	})
	return 0
}

// ForgetEdits undoes KeepEdits, for a table that no query reads any more.
func (l *Log) ForgetEdits(table catalog.ID) error {
	return l.alone(func(c *commit) error {
		c.write.DeleteRange(storage.Range{Space: storage.Edits, Owner: uint64(table)})
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.editions, table)
		return nil
	})
}

// Editions returns the latest durable edition of each table whose edits are kept. No event up to seq reads a later one.
func (l *Log) Editions() (editions map[catalog.ID]uint64, seq uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	editions = make(map[catalog.ID]uint64, len(l.editions))
	for table, kept := range l.editions {
		editions[table] = kept.durable
	}
	return editions, l.Seq()
}

// Tables is all tables, with their edits, between two commits. It must be closed.
type Tables struct {
	*storage.Snapshot
	Catalog *catalog.Catalog
	// Editions and Seq are what Log.Editions gave then.
	Editions map[catalog.ID]uint64
	Seq      uint64
}

// Tables waits for a write that is being synced.
func (l *Log) Tables() (tables Tables, err error) {
	l.showing.Lock()
	defer l.showing.Unlock()
	tables.Catalog = l.Catalog()
	tables.Editions, tables.Seq = l.Editions()
	tables.Snapshot, err = l.store.Snapshot()
	return tables, err
}

// LeastSeq returns a _seq no greater than that of any of a stream's events from a time on.
func (l *Log) LeastSeq(stream catalog.ID, from int64) uint64 {
	return l.store.LeastSeq(uint64(stream), from)
}

// Store returns the store that the log writes to.
func (l *Log) Store() *storage.Store { return l.store }

// countEdits works out what the transaction changes in each table whose edits are kept, unless it has already. Its
// writer has those rows locked, so this can be done before the turn, and only a table that was not read then is left for it.
func (t *Txn) countEdits() error {
	if !slices.ContainsFunc(t.records, func(r record) bool { return r.key.Space == storage.Rows }) {
		return nil
	}
	uncounted, _ := t.log.Editions()
	maps.DeleteFunc(uncounted, func(table catalog.ID, _ uint64) bool { return t.edits[table] != nil })
	emptied := map[catalog.ID]bool{}
	for _, r := range t.records {
		table := catalog.ID(r.key.Owner)
		if _, isDue := uncounted[table]; !isDue || !edits.IsRow(r.key) && !r.emptied {
			continue
		}
		if t.edits == nil {
			t.edits = map[catalog.ID]edits.Counts{}
		}
		if t.edits[table] == nil {
			t.edits[table] = edits.Counts{}
		}
		emptied[table] = emptied[table] || r.emptied
		if err := t.log.countRecord(t.edits[table], r, emptied[table]); err != nil {
			return fmt.Errorf("noting the changes of a table that a pattern reads: %w", err)
		}
	}
	return nil
}

func (l *Log) countRecord(counts edits.Counts, r record, isEmptied bool) error {
	if r.emptied {
		return edits.EachRow(l.store, catalog.ID(r.key.Owner), func(row []byte) error {
			counts.Add(string(row), -1)
			return nil
		})
	}
	if !r.deleted {
		counts.Add(string(r.value), 1)
	}
	if isEmptied {
		return nil
	}
	old, found, err := l.store.Get(r.key)
	if found {
		counts.Add(string(old), -1)
	}
	return err
}

func (c *commit) recordEdits(t *Txn, firstSeq uint64) {
	for id, counts := range t.edits {
		kept, table := c.log.editions[id], catalog.Get[*catalog.Table](c.log.Catalog(), id)
		if kept == nil || len(counts) == 0 {
			continue
		}
		edit := edits.Edit{Table: id, After: kept.working, Number: kept.working + 1, FirstSeq: firstSeq, Columns: edits.ColumnsOf(table)}
		edit.Write(c.write, counts)
		edits.SetLatest(c.write, id, edit.Number)
		kept.working = edit.Number
		c.edited = append(c.edited, kept)
	}
}

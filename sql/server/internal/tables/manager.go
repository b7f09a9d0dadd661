// Package tables keeps ordinary SQL tables, for reference data, in the store.
//
// A transaction collects its changes in memory, of rows and definitions alike,
// and commits them in one write. A statement reads one snapshot of all tables,
// with its transaction's earlier changes laid over it, and takes no lock for
// that. A writer locks each key that it writes until its transaction ends.
//
// # Format
//
// A table's records are in the space Rows, owned by its id. A name starts with
// a byte that says what it is:
//
//	0x00 key            the row's values, as column.Encoder writes a list
//	n    key            in unique index n (from 1), where no column is NULL: the row's name
//	n    key, row name  any other entry of index n: the row's name
//	0xFF                the next AUTO_INCREMENT value, in 8 bytes
//
// A key has for each column 0x00 if it is NULL, or else 0x01 and the value in
// the form of sqltype.Canonical: a number as 8 bytes that sort as it does, or
// text with 0xFF after each 0x00 and ended by 0x00 0x01. With no primary key,
// a row's key is just 8 bytes that count insertions. Numbers are big-endian.
package tables

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/storage"
)

// Manager is what all transactions share.
type Manager struct {
	engine *engine.Engine

	mu       sync.Mutex
	counters map[catalog.ID]*counters
	// committing counts the commits under way.
	committing atomic.Int64
}

// NewManager returns the manager of an engine's tables.
func NewManager(e *engine.Engine) *Manager {
	return &Manager{engine: e, counters: map[catalog.ID]*counters{}}
}

// countersOf returns the counters of a stored table.
func (m *Manager) countersOf(id catalog.ID) *counters {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counters[id] == nil {
		m.counters[id] = &counters{}
	}
	return m.counters[id]
}

// redefined notes that a table's counters must be read anew, and forgets those of dropped tables.
func (m *Manager) redefined(id catalog.ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.counters, func(other catalog.ID, _ *counters) bool { return other == id || m.stored(other) == nil })
}

func (m *Manager) stored(id catalog.ID) *catalog.Table {
	return catalog.Get[*catalog.Table](m.engine.Catalog(), id)
}

// view is the stored rows and their definitions at one moment.
type view struct {
	*storage.Snapshot
	catalog *catalog.Catalog
}

func (m *Manager) newView() (*view, error) {
	definitions := m.engine.Catalog()
	snapshot, err := m.engine.Store.Snapshot()
	if err != nil {
		return nil, err
	}
	if m.committing.Load() == 0 && definitions == m.engine.Catalog() {
		return &view{Snapshot: snapshot, catalog: definitions}, nil
	}
	// The store shows a commit before it is synced, and its definitions come after.
	snapshot.Close()
	between, err := m.engine.Log.Tables()
	if err != nil {
		return nil, err
	}
	return &view{Snapshot: between.Snapshot, catalog: between.Catalog}, nil
}

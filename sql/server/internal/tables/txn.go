package tables

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/RaduBerinde/btreemap"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/memory"
)

var (
	// ErrConflict says that a row changed between being read and being locked.
	// The statement must be undone and run again.
	ErrConflict = errors.New("a row was changed by another transaction meanwhile")
	// ErrRedefined is wrapped by the error of a statement that lost a race with ALTER or DROP.
	ErrRedefined = errors.New("was altered or dropped meanwhile; try again")
)

// firstDraftID and those above it stand for tables that are not committed yet.
const firstDraftID catalog.ID = 1 << 63

type changes map[catalog.ID]change

func (c changes) clone() changes {
	clone := maps.Clone(c)
	for id, change := range c {
		clone[id] = change.clone()
	}
	return clone
}

// Txn is one session's transaction. After Commit or Rollback it is empty and can be used again.
type Txn struct {
	// Held is the memory of the changes. Whoever ends the transaction releases it.
	Held memory.Claim

	manager *Manager
	locker  *ingest.Locker
	// changes takes the writes. Reads see visible, a copy from the end of the last
	// statement, or an UPDATE could meet the rows that it has moved.
	changes, visible changes
	lastDraft        catalog.ID
	// These last for one statement. isUsed says that it has named a table.
	isUsed bool
	// locksRead, if set, tells the tables that the statement locks by reading them.
	locksRead func(*catalog.Table) bool
	hidden    []indexID

	// mu guards the rest, as go-mysql-server reads some tables in goroutines.
	mu       sync.Mutex
	hasLocks bool
	view     *view
	oldViews []*view
	cursors  map[*cursor]bool
}

// Begin starts a transaction, whose locks are held together with those of its events.
func (m *Manager) Begin(locker *ingest.Locker) *Txn {
	return &Txn{manager: m, locker: locker, lastDraft: firstDraftID}
}

// Empty reports whether there is nothing to commit.
func (t *Txn) Empty() bool { return len(t.changes) == 0 }

// Defines reports whether the transaction changes definitions, and so must be
// committed before it takes anything else.
func (t *Txn) Defines() bool {
	for _, c := range t.changes {
		if c.definition != nil {
			return true
		}
	}
	return false
}

// LockReads makes the present statement lock those of the tables that it reads for which locks says so.
func (t *Txn) LockReads(locks func(*catalog.Table) bool) { t.locksRead = locks }

// EndStatement frees what a statement has read, and shows its changes to the next.
func (t *Txn) EndStatement() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for c := range t.cursors {
		c.close()
	}
	for _, v := range t.oldViews {
		v.Close()
	}
	if t.view != nil {
		t.view.Close()
	}
	t.cursors, t.oldViews, t.view, t.locksRead, t.isUsed = nil, nil, nil, nil, false
	t.showChanges()
}

func (t *Txn) showChanges() { t.visible = t.changes.clone() }

// Savepoint is a point between two statements. The zero Savepoint is the transaction's start.
type Savepoint struct{ changes changes }

// Savepoint returns the point before the present statement.
func (t *Txn) Savepoint() Savepoint { return Savepoint{t.visible} }

// RollbackTo undoes all that came after a savepoint. As in MySQL, the locks stay.
func (t *Txn) RollbackTo(point Savepoint) {
	t.changes, t.visible = point.changes.clone(), point.changes
}

// Rollback undoes everything and gives up the locks.
func (t *Txn) Rollback() {
	t.changes, t.visible = nil, nil
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hasLocks {
		t.locker.UnlockTables()
		t.hasLocks = false
	}
	t.retireView()
}

// retireView makes the next read take a new view, while reads under way keep theirs.
func (t *Txn) retireView() {
	if t.view != nil {
		t.oldViews, t.view = append(t.oldViews, t.view), nil
	}
}

func (t *Txn) currentView() (_ *view, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.view == nil {
		t.view, err = t.manager.newView()
	}
	return t.view, err
}

// lockTable locks a table, which must still have the definition that the statement was planned with.
func (t *Txn) lockTable(ctx context.Context, table *catalog.Table, mode ingest.LockMode) error {
	if t.changes[table.ID].definition != nil {
		return nil // It is new, or was locked to be redefined.
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hasLocks = true
	isNew, err := t.locker.LockTable(ctx, table.ID, mode)
	if err != nil {
		return err
	}
	if isNew && mode == ingest.WholeTable {
		t.retireView() // It lacks what the writers before committed.
	}
	if t.manager.stored(table.ID) != table {
		return fmt.Errorf("%s %w", catalog.Describe(table), ErrRedefined)
	}
	return nil
}

// lockKey locks a record's name in a locked table, and reports whether the transaction lacked that lock.
func (t *Txn) lockKey(ctx context.Context, id catalog.ID, name string) (isNew bool, err error) {
	if id >= firstDraftID {
		return false, nil
	}
	return t.locker.LockRow(ctx, id, name)
}

// seen returns a table's records as the statement reads them.
func (t *Txn) seen(ctx context.Context, table *catalog.Table) (records, error) {
	if t.locksRead != nil && t.locksRead(table) {
		if err := t.lockTable(ctx, table, ingest.WholeTable); err != nil {
			return records{}, err
		}
	}
	v, err := t.currentView()
	if err != nil {
		return records{}, err
	}
	c := t.visible[table.ID]
	if c.definition == nil && catalog.Get[*catalog.Table](v.catalog, table.ID) != table {
		return records{}, fmt.Errorf("%s %w", catalog.Describe(table), ErrRedefined)
	}
	return records{stored: v, id: table.ID, change: c}, nil
}

// latest returns a table's records as they are. Those that the transaction has locked stay so.
func (t *Txn) latest(id catalog.ID) records {
	return records{stored: t.manager.engine.Store, id: id, change: t.changes[id]}
}

func (t *Txn) put(id catalog.ID, c change) {
	if t.changes == nil {
		t.changes = changes{}
	}
	t.changes[id] = c
}

func (t *Txn) set(id catalog.ID, name, value string) error {
	c := t.changes[id]
	if err := t.Held.Grow(2 * int64(bytesOfChange(name, value))); err != nil { // The commit copies it.
		return err
	}
	err := c.set(name, value)
	t.put(id, c)
	return err
}

// open returns a cursor that is closed with the statement, if not before.
func (t *Txn) open(r records, names span) (*cursor, error) {
	c, err := r.open(names)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cursors == nil {
		t.cursors = map[*cursor]bool{}
	}
	t.cursors[c] = true
	return c, nil
}

func (t *Txn) close(c *cursor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.cursors, c)
	c.close()
}

// Commit stores the changes and the events of another transaction atomically, and
// returns once they are durable. A transaction that Defines has no events.
func (t *Txn) Commit(events *ingest.Txn) ([]ingest.Lateness, error) {
	defer t.Rollback()
	if t.Empty() {
		return events.Commit()
	}
	t.manager.committing.Add(1)
	defer t.manager.committing.Add(-1)
	if t.Defines() {
		return nil, t.commitDefinitions()
	}
	for id, c := range t.changes {
		if t.manager.stored(id) == nil {
			return nil, fmt.Errorf("a table that the transaction changed %w", ErrRedefined) // with its database
		}
		if c.emptied {
			events.DeleteAll(storage.Rows, uint64(id))
		}
		c.writeTo(events, id, t.manager.countersOf(id))
	}
	return events.Commit()
}

func (t *Txn) commitDefinitions() error {
	ids := slices.Sorted(maps.Keys(t.changes))
	defer func() {
		for _, id := range ids {
			t.manager.redefined(id)
		}
	}()
	return t.manager.engine.Define(func(edit *ingest.Change) error {
		// Tables may trade names, so all give theirs up first.
		for _, id := range ids {
			if err := t.changes[id].giveUpName(edit, t.manager.stored(id)); err != nil {
				return err
			}
		}
		for _, id := range ids {
			if err := t.changes[id].define(edit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c change) giveUpName(edit *ingest.Change, stored *catalog.Table) error {
	switch {
	case c.dropped:
		return edit.Drop(c.definition)
	case stored == nil:
		return nil
	}
	nameless := *stored
	nameless.Name = fmt.Sprint("\x00", stored.ID)
	return edit.Replace(&nameless)
}

func (c change) define(edit *ingest.Change) (err error) {
	table := *c.definition
	switch {
	case c.dropped:
		return nil
	case catalog.Find[*catalog.Database](edit.Catalog, "", table.Database) == nil:
		return fmt.Errorf("database `%s` %w", table.Database, catalog.ErrNotFound)
	case !isAutoIncrementKeyed(&table):
		return sql.ErrWrongAutoKey.New()
	case table.ID >= firstDraftID:
		err = edit.Create(&table)
	default:
		if err = edit.Replace(&table); c.emptied {
			edit.Write.DeleteRange(storage.Range{Space: storage.Rows, Owner: uint64(table.ID)})
		}
	}
	if err == nil {
		c.writeTo(edit.Write, table.ID, c.counters)
	}
	return err
}

// writer is a commit in the making.
type writer interface {
	Set(storage.Key, []byte)
	Delete(storage.Key)
}

func (c change) writeTo(w writer, id catalog.ID, counters *counters) {
	if next := counters.storedForm(); next != nil {
		w.Set(recordKey(id, autoIncrementName), next)
	}
	counters.changed(c)
	if c.writes == nil {
		return
	}
	for name, value := range c.writes.Ascend(btreemap.Min[string](), btreemap.Max[string]()) {
		if value == "" {
			w.Delete(recordKey(id, name))
		} else {
			w.Set(recordKey(id, name), []byte(value))
		}
	}
}

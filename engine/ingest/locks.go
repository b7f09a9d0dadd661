package ingest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sequentdb/sequent/catalog"
)

// lockWait is MySQL's innodb_lock_wait_timeout.
const lockWait = 50 * time.Second

// Why a lock was not given. After ErrDeadlock the transaction must be rolled back.
var (
	ErrDeadlock    = errors.New("deadlock: open transactions wait for each other's rows or unique keys; this one was rolled back, so try it again")
	ErrLockTimeout = errors.New("lock wait timeout exceeded: another open transaction has changed or locked the same rows, or inserted the same unique key")
)

// LockMode says how much of a table is locked.
type LockMode uint8

// The modes.
const (
	// SomeRows is held on a table by all who lock rows in it.
	SomeRows LockMode = iota + 1
	WholeTable
	oneKey
)

type lock struct {
	owner catalog.ID
	name  string
	mode  LockMode
}

// Locker is one transaction's part in the lock table. Its unique keys and its tables'
// rows are in the same table, so a cycle through both is found as soon as it forms.
type Locker struct {
	table *lockTable
	// The rest is guarded by the table.
	tables     map[catalog.ID]LockMode
	rows, keys claimList
	waitsFor   lock
}

// lockTable settles conflicts when a row is added, as MySQL does, so that a
// commit never has to take rows out of blocks that are already written.
type lockTable struct {
	mu sync.Mutex
	// lockers hold or wait for a table.
	lockers map[*Locker]bool
	holders claimIndex
	// sieves hear of every key that is released.
	sieves   []*sieve
	released chan struct{}
}

// Locker returns what holds the transaction's locks.
func (t *Txn) Locker() *Locker { return &t.locker }

// LockTable waits for a lock on a table, and reports whether the locker lacked it before.
func (who *Locker) LockTable(ctx context.Context, table catalog.ID, mode LockMode) (isNew bool, err error) {
	t := who.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := who.tables[table]; held == WholeTable || held == mode {
		return false, nil
	}
	if t.lockers == nil {
		t.lockers = map[*Locker]bool{}
	}
	t.lockers[who] = true
	if err := t.wait(ctx, who, lock{owner: table, mode: mode}); err != nil {
		return false, err
	}
	if who.tables == nil {
		who.tables = map[catalog.ID]LockMode{}
	}
	who.tables[table] = mode
	return true, nil
}

// LockRow is LockTable for a record's name in a table that is locked.
func (who *Locker) LockRow(ctx context.Context, table catalog.ID, name string) (isNew bool, err error) {
	t := who.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if who.tables[table] == WholeTable {
		return false, nil
	}
	return t.take(ctx, who, &who.rows, claim{table, []byte(name)})
}

// UnlockTables gives up the locks on tables and their rows.
func (who *Locker) UnlockTables() {
	t := who.table
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.lockers, who)
	t.release(&who.rows, 0)
	who.tables = nil
}

// lockKey also reports whether the key may be stored, by a sieve that may be nil.
func (who *Locker) lockKey(ctx context.Context, key claim, stored *sieve) (isNew, mayBeStored bool, err error) {
	who.table.mu.Lock()
	defer who.table.mu.Unlock()
	isNew, err = who.table.take(ctx, who, &who.keys, key)
	return isNew, stored.mayHave(key), err
}

// unlockKeys keeps the first ones.
func (who *Locker) unlockKeys(keep int) {
	if keep >= who.keys.len() {
		return
	}
	t := who.table
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.sieves {
		for i := keep; i < who.keys.len(); i++ {
			s.add(who.keys.at(i))
		}
	}
	t.release(&who.keys, keep)
}

// The methods of lockTable need its mu.

func (t *lockTable) take(ctx context.Context, who *Locker, to *claimList, c claim) (isNew bool, err error) {
	to.locker = who
	for {
		if holder := t.holders.add(to, c); holder == nil || holder == who {
			return holder == nil, nil
		}
		if err := t.wait(ctx, who, lock{c.owner, string(c.name), oneKey}); err != nil {
			return false, err
		}
	}
}

func (t *lockTable) release(claims *claimList, keep int) {
	t.holders.truncate(claims, keep)
	t.wakeAll()
}

func (t *lockTable) blockers(who *Locker, l lock) (blockers []*Locker) {
	if l.mode == oneKey {
		if holder := t.holders.holder(claim{l.owner, []byte(l.name)}); holder != nil {
			return []*Locker{holder}
		}
		return nil
	}
	whole := lock{owner: l.owner, mode: WholeTable}
	for other := range t.lockers {
		held := other.tables[l.owner]
		// New writers queue behind one who wants the whole table, who might never get it otherwise.
		if other != who && (held == WholeTable || l == whole && held == SomeRows || l != whole && other.waitsFor == whole) {
			blockers = append(blockers, other)
		}
	}
	return blockers
}

// wait returns once nobody is in the way of a lock. It gives up mu meanwhile.
func (t *lockTable) wait(ctx context.Context, who *Locker, l lock) (err error) {
	if len(t.blockers(who, l)) == 0 {
		return nil
	}
	who.waitsFor = l
	timeout := time.After(lockWait)
	for err == nil && len(t.blockers(who, l)) > 0 {
		if t.leadsTo(who, who, map[*Locker]bool{}) {
			err = ErrDeadlock
			break
		}
		if t.released == nil {
			t.released = make(chan struct{})
		}
		released := t.released
		t.mu.Unlock()
		select {
		case <-released:
		case <-timeout:
			err = ErrLockTimeout
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		t.mu.Lock()
	}
	who.waitsFor = lock{}
	if err != nil {
		t.wakeAll() // others may have queued behind it
	}
	return err
}

// leadsTo reports whether one locker waits for another, perhaps through more.
func (t *lockTable) leadsTo(from, to *Locker, seen map[*Locker]bool) bool {
	if from.waitsFor.mode == 0 || seen[from] {
		return false
	}
	seen[from] = true
	for _, blocker := range t.blockers(from, from.waitsFor) {
		if blocker == to || t.leadsTo(blocker, to, seen) {
			return true
		}
	}
	return false
}

func (t *lockTable) wakeAll() {
	if t.released != nil {
		close(t.released)
		t.released = nil
	}
}

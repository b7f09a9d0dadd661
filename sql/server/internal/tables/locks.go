package tables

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
	ErrDeadlock    = errors.New("deadlock: open transactions wait for each other's rows; this one was rolled back, so try it again")
	ErrLockTimeout = errors.New("lock wait timeout exceeded: another open transaction has changed or locked the same rows")
)

type lockMode uint8

const (
	// someRows is held on a table by all who lock keys in it.
	someRows lockMode = iota + 1
	wholeTable
	oneKey
)

type lock struct {
	table catalog.ID
	mode  lockMode
	key   string
}

// locker is one transaction's part in the lock table, which guards it.
type locker struct {
	tables   map[catalog.ID]lockMode
	keys     []lock
	waitsFor lock
}

type lockTable struct {
	mu       sync.Mutex
	lockers  map[*locker]bool // that hold or wait for a table
	keys     map[lock]*locker
	released chan struct{}
}

// take waits for a lock, and reports whether the locker lacked it before.
func (t *lockTable) take(ctx context.Context, who *locker, l lock) (isNew bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := who.tables[l.table]; held == wholeTable || held == l.mode || t.keys[l] == who {
		return false, nil
	}
	if t.lockers == nil {
		t.lockers, t.keys = map[*locker]bool{}, map[lock]*locker{}
	}
	t.lockers[who] = true
	if len(t.blockers(who, l)) > 0 {
		if err := t.wait(ctx, who, l); err != nil {
			return false, err
		}
	}
	switch {
	case l.mode == oneKey:
		t.keys[l], who.keys = who, append(who.keys, l)
	case who.tables == nil:
		who.tables = map[catalog.ID]lockMode{l.table: l.mode}
	default:
		who.tables[l.table] = l.mode
	}
	return true, nil
}

func (t *lockTable) blockers(who *locker, l lock) (blockers []*locker) {
	if l.mode == oneKey {
		if holder := t.keys[l]; holder != nil {
			return []*locker{holder}
		}
		return nil
	}
	whole := lock{table: l.table, mode: wholeTable}
	for other := range t.lockers {
		held := other.tables[l.table]
		// New writers queue behind one who wants the whole table, who might never get it otherwise.
		if other != who && (held == wholeTable || l == whole && held == someRows || l != whole && other.waitsFor == whole) {
			blockers = append(blockers, other)
		}
	}
	return blockers
}

func (t *lockTable) wait(ctx context.Context, who *locker, l lock) (err error) {
	who.waitsFor = l
	timeout := time.After(lockWait)
	for err == nil && len(t.blockers(who, l)) > 0 {
		if t.leadsTo(who, who, map[*locker]bool{}) {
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
	if who.waitsFor = (lock{}); err != nil {
		t.wakeAll() // Others may have queued behind it.
	}
	return err
}

// leadsTo reports whether one locker waits for another, perhaps through more.
func (t *lockTable) leadsTo(from, to *locker, seen map[*locker]bool) bool {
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

func (t *lockTable) releaseAll(who *locker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range who.keys {
		delete(t.keys, l)
	}
	if delete(t.lockers, who); len(t.lockers) == 0 {
		t.lockers, t.keys = nil, nil // A map keeps the memory of a large load.
	}
	*who = locker{}
	t.wakeAll()
}

package ingest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// MaxUniqueKeys is how many unique keys one transaction may hold. Unlike its rows they stay in memory.
const MaxUniqueKeys = 10_000_000

// claimWait is how long a row waits for another open transaction with the same
// key: MySQL's innodb_lock_wait_timeout.
const claimWait = 50 * time.Second

// Why a row could not get its unique key.
var (
	ErrDeadlock    = errors.New("deadlock: two open transactions wait for each other's unique keys; roll back and try again")
	ErrLockTimeout = errors.New("lock wait timeout exceeded: another open transaction has inserted the same unique key")
)

// DuplicateError is the error for a row whose unique key is taken. The row is
// left out and the transaction goes on, which is all that INSERT IGNORE needs.
type DuplicateError struct {
	Stream *catalog.Stream
	Index  *catalog.Index
}

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("duplicate entry for key '%s.%s'", e.Stream.Name, e.Index.Name)
}

// claim is a unique key that an open transaction has inserted.
type claim struct {
	stream catalog.ID
	name   string
}

func (c claim) key() storage.Key {
	return storage.Key{Space: storage.Unique, Owner: uint64(c.stream), Name: []byte(c.name)}
}

// claimTable settles conflicts when a row is added, as MySQL does, so that a
// commit never has to take rows out of blocks that are already written.
type claimTable struct {
	mu       sync.Mutex
	holders  map[claim]*Txn
	released chan struct{}
}

// take returns false if the transaction holds the claim already.
func (table *claimTable) take(ctx context.Context, t *Txn, c claim) (bool, error) {
	table.mu.Lock()
	defer table.mu.Unlock()
	var timeout <-chan time.Time
	for holder := table.holders[c]; holder != nil; holder = table.holders[c] {
		if holder == t {
			return false, nil
		}
		if timeout == nil {
			timeout = time.After(claimWait)
		}
		if err := table.wait(ctx, t, c, timeout); err != nil {
			return false, err
		}
	}
	if table.holders == nil {
		table.holders = map[claim]*Txn{}
	}
	table.holders[c] = t
	return true, nil
}

// wait gives up the lock until some claim is released.
func (table *claimTable) wait(ctx context.Context, t *Txn, c claim, timeout <-chan time.Time) (err error) {
	for other := table.holders[c]; other != nil; other = table.holders[other.waitsFor] {
		if other == t {
			return ErrDeadlock
		}
	}
	if table.released == nil {
		table.released = make(chan struct{})
	}
	released := table.released
	t.waitsFor = c
	table.mu.Unlock()
	select {
	case <-released:
	case <-timeout:
		err = ErrLockTimeout
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	table.mu.Lock()
	t.waitsFor = claim{}
	return err
}

func (table *claimTable) release(claims []claim) {
	if len(claims) == 0 {
		return
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	for _, c := range claims {
		delete(table.holders, c)
	}
	if len(table.holders) == 0 {
		table.holders = nil // a map keeps the memory of a large load
	}
	if table.released != nil {
		close(table.released)
		table.released = nil
	}
}

// uniqueKeys turns a stream's rows into their claims.
type uniqueKeys struct {
	stream    *catalog.Stream
	canonical map[int]func(column.Value) column.Value
	encoder   column.Encoder
}

func (l *Log) uniqueKeys(stream *catalog.Stream) *uniqueKeys {
	keys := &uniqueKeys{stream: stream, canonical: map[int]func(column.Value) column.Value{}}
	for _, index := range stream.Unique {
		for _, c := range index.Columns {
			keys.canonical[c] = l.options.Canonical(stream.Columns[c].Type)
		}
	}
	return keys
}

// claim returns false for a key with a NULL in it, which equals no other.
func (k *uniqueKeys) claim(index int, row []column.Value) (claim, bool) {
	k.encoder.Reset()
	k.encoder.Count(index)
	for _, c := range k.stream.Unique[index].Columns {
		if row[c].IsNull() {
			return claim{}, false
		}
		k.encoder.Value(k.canonical[c](row[c]))
	}
	return claim{stream: k.stream.ID, name: string(k.encoder.Bytes())}, true
}

// claimRow takes all of a row's unique keys, or none.
func (t *Txn) claimRow(ctx context.Context, keys *uniqueKeys, row []column.Value) error {
	if len(t.claims) >= MaxUniqueKeys {
		return fmt.Errorf("%w: one transaction may insert %d unique keys; load the rows in several parts", ErrTooLarge, MaxUniqueKeys)
	}
	before := len(t.claims)
	for index := range keys.stream.Unique {
		c, hasKey := keys.claim(index, row)
		if !hasKey {
			continue
		}
		free, err := t.takeIfFree(ctx, c)
		if err == nil && !free {
			err = &DuplicateError{Stream: keys.stream, Index: &keys.stream.Unique[index]}
		}
		if err != nil {
			t.releaseClaims(before)
			return err
		}
	}
	return nil
}

func (t *Txn) takeIfFree(ctx context.Context, c claim) (bool, error) {
	if taken, err := t.log.claims.take(ctx, t, c); !taken {
		return false, err
	}
	t.claims = append(t.claims, c)
	_, stored, err := t.log.store.Get(c.key())
	return !stored, err
}

func (t *Txn) releaseClaims(keep int) {
	t.log.claims.release(t.claims[keep:])
	t.claims = t.claims[:keep]
}

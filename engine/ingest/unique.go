package ingest

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// MaxUniqueKeys is how many unique keys one transaction may hold. Unlike its rows they stay in memory.
const MaxUniqueKeys = 10_000_000

// DuplicateError is the error for a row whose unique key is taken. The row is
// left out and the transaction goes on, which is all that INSERT IGNORE needs.
type DuplicateError struct {
	Stream *catalog.Stream
	Index  *catalog.Index
}

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("duplicate entry for key '%s.%s'", e.Stream.Name, e.Index.Name)
}

func (c claim) key() storage.Key {
	return storage.Key{Space: storage.Unique, Owner: uint64(c.owner), Name: c.name}
}

// uniqueKeys turns a stream's rows into their claims.
type uniqueKeys struct {
	stream    *catalog.Stream
	canonical []func(column.Value) column.Value
	encoder   column.Encoder
	// reads counts the keys that were looked for in the store.
	reads uint64
	sieve *sieve
}

func (l *Log) uniqueKeys(stream *catalog.Stream) *uniqueKeys {
	keys := &uniqueKeys{stream: stream, canonical: make([]func(column.Value) column.Value, len(stream.Columns))}
	for _, index := range stream.Unique {
		for _, c := range index.Columns {
			keys.canonical[c] = l.options.Canonical(stream.Columns[c].Type)
		}
	}
	return keys
}

// name returns a key's stored name, which is lent, or false for a key with a NULL in it, which equals no other.
func (k *uniqueKeys) name(index int, row []column.Value) ([]byte, bool) {
	k.encoder.Reset()
	k.encoder.Count(index)
	for _, c := range k.stream.Unique[index].Columns {
		if row[c].IsNull() {
			return nil, false
		}
		k.encoder.Value(k.canonical[c](row[c]))
	}
	return k.encoder.Bytes(), true
}

// claimRow takes all of a row's unique keys, or none.
func (t *Txn) claimRow(ctx context.Context, keys *uniqueKeys, row []column.Value, at column.Position) error {
	before := len(t.keyed)
	if before >= MaxUniqueKeys {
		return fmt.Errorf("%w: one transaction may insert %d unique keys; load the rows in several parts", ErrTooLarge, MaxUniqueKeys)
	}
	for index := range keys.stream.Unique {
		name, hasKey := keys.name(index, row)
		if !hasKey {
			continue
		}
		free, err := t.takeIfFree(ctx, keys, claim{keys.stream.ID, name}, at)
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

func (t *Txn) takeIfFree(ctx context.Context, keys *uniqueKeys, c claim, at column.Position) (bool, error) {
	taken, mayBeStored, err := t.locker.lockKey(ctx, c, keys.sieve)
	if !taken {
		return false, err
	}
	t.keyed = append(doubled(t.keyed, 1), at)
	if !mayBeStored {
		return true, nil
	}
	stored, err := t.log.isStored(ctx, c)
	if err == nil {
		err = t.sieveIfDue(ctx, keys)
	}
	return !stored, err
}

func (t *Txn) releaseClaims(keep int) {
	t.locker.unlockKeys(keep)
	t.keyed = t.keyed[:keep]
}

// storeKeys writes each key with its event's position. In format 1 a key has no value.
func (c *commit) storeKeys(t *Txn, order []uint64, firstSeq uint64, stamp int64) {
	var value column.Encoder
	var owner *stream
	c.write.Expect(t.keyBytes())
	for _, i := range order {
		key, at := t.locker.keys.at(int(i)), t.keyed[i]
		if owner == nil || owner.id != key.owner {
			owner = c.log.streams[key.owner]
		}
		if owner.definition.IsStamped() {
			at.Time = stamp
		}
		at.Seq += firstSeq
		value.Reset()
		value.Position(at)
		c.write.Set(key.key(), value.Bytes())
	}
}

func (t *Txn) keyBytes() int {
	const framing = 32
	return framing*len(t.keyed) + len(t.locker.keys.names)
}

// Locate returns, in event order, the positions of all the stored events that have one of some rows' values in a unique
// key, and perhaps of some that have been erased. The rows have the declared columns. It reports false if it cannot tell.
func (l *Log) Locate(stream *catalog.Stream, index int, rows iter.Seq[[]column.Value]) (found []column.Position, known bool, err error) {
	keys := l.uniqueKeys(stream)
	for row := range rows {
		name, hasKey := keys.name(index, row)
		if !hasKey {
			continue
		}
		value, isStored, err := l.store.Get(claim{stream.ID, name}.key())
		if err != nil || isStored && len(value) == 0 {
			return nil, false, err
		}
		if isStored {
			found = append(found, column.NewDecoder(value).Position())
		}
	}
	slices.SortFunc(found, column.Position.Compare)
	return slices.Compact(found), true, nil
}

package ingest

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
)

// sieve is a Bloom filter of a stream's stored keys, which spares a large transaction a read for each new one.
// It is enrolled before it reads them, and so also gets every key that is committed from then on, as that is released.
// The lock table guards its bits.
type sieve struct {
	stream catalog.ID
	words  []uint64
	filled bool
}

// locate returns four bits of one word, so that a key costs one cache miss.
func (s *sieve) locate(key claim) (word *uint64, mask uint64) {
	hash := key.hash()
	at, _ := bits.Mul64(hash, uint64(len(s.words)))
	return &s.words[at], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func (s *sieve) add(key claim) {
	if key.owner == s.stream {
		word, mask := s.locate(key)
		*word |= mask
	}
}

func (s *sieve) mayHave(key claim) bool {
	if s == nil || !s.filled {
		return true
	}
	word, mask := s.locate(key)
	return *word&mask == mask
}

func (s *sieve) size() int64 { return 8 * int64(len(s.words)) }

// sieveIfDue makes one once the transaction's reads have cost about as much as that does.
func (t *Txn) sieveIfDue(ctx context.Context, keys *uniqueKeys) error {
	const readsPerLook, keysPerRead, keysPerWord, mostKeys = 256, 16, 4, 64 << 20
	if keys.reads++; keys.sieve != nil || keys.reads%readsPerLook != 0 {
		return nil
	}
	events, _, _ := t.log.store.Extent(uint64(keys.stream.ID))
	stored := events * uint64(len(keys.stream.Unique))
	if stored > min(keys.reads*keysPerRead, mostKeys) {
		return nil
	}
	keys.sieve = &sieve{stream: keys.stream.ID, words: make([]uint64, stored/keysPerWord+readsPerLook)}
	t.sieves = append(t.sieves, keys.sieve)
	return t.log.fill(ctx, keys.sieve)
}

func (l *Log) fill(ctx context.Context, s *sieve) error {
	const keysPerLook = 4096
	l.locks.mu.Lock()
	l.locks.sieves = append(l.locks.sieves, s)
	l.locks.mu.Unlock()
	records, err := l.store.Records(storage.Range{Space: storage.Unique, Owner: uint64(s.stream)})
	if err != nil {
		return err
	}
	defer records.Close()
	read := sieve{stream: s.stream, words: make([]uint64, len(s.words))}
	for count := 0; records.Next(); count++ {
		if count%keysPerLook == 0 && ctx.Err() != nil {
			break
		}
		read.add(claim{s.stream, records.Name()})
	}
	if err := cmp.Or(records.Err(), context.Cause(ctx)); err != nil {
		return err
	}
	l.locks.mu.Lock()
	defer l.locks.mu.Unlock()
	for i, word := range read.words {
		s.words[i] |= word
	}
	s.filled = true
	return nil
}

func (t *Txn) dropSieves() {
	if t.sieves == nil {
		return
	}
	locks := &t.log.locks
	locks.mu.Lock()
	defer locks.mu.Unlock()
	locks.sieves = slices.DeleteFunc(locks.sieves, func(s *sieve) bool { return slices.Contains(t.sieves, s) })
	t.sieves = nil
}

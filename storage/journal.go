package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// Journal is a log, shared by several members, that has each batch before their directories do. So each directory is a prefix of it.
type Journal interface {
	// Append waits until the journal has a batch for good, and then calls apply with the position after it. Those calls
	// come one at a time, in the journal's order. It fails only if apply does or the journal has ended.
	Append(batch []byte, apply func(position []byte) error) error
	// Ended is done, with the cause, once nothing more can be appended.
	Ended() context.Context
	// Outage returns why appends have to wait, if they do, and how many such times have ended.
	Outage() (past uint64, cause error)
}

// ErrNotPrimary is wrapped by the error of a write that another member has to make.
var ErrNotPrimary = errors.New("this server is not the primary")

// ErrMember is wrapped by the error of opening a member's directory with no journal.
var ErrMember = errors.New("it is the directory of a member of a replicated group")

var positionKey = Key{Space: memberSpace}

func (s *Store) checkMembership() error {
	_, isMember, err := s.Get(positionKey)
	switch {
	case err != nil || isMember == s.IsReplicated():
		return err
	case isMember:
		return fmt.Errorf("%w; give its --replicate flags, or make it a single server with `sequent replication detach`", ErrMember)
	}
	return errors.New("it is no member's directory")
}

// IsReplicated reports whether the store has a journal.
func (s *Store) IsReplicated() bool { return s.options.Journal != nil }

// Outage is the journal's, if there is one.
func (s *Store) Outage() (past uint64, cause error) {
	if !s.IsReplicated() {
		return 0, nil
	}
	return s.options.Journal.Outage()
}

// applyThroughJournal waits with no lock of Pebble's. It syncs out of the journal's order, so that later batches need not wait for that.
func (s *Store) applyThroughJournal(prepare func(), batch *pebble.Batch, sync bool) error {
	if err := s.use(func(*pebble.DB) error { return s.Err() }); err != nil {
		return err
	}
	err := s.options.Journal.Append(batch.Repr(), func(position []byte) error {
		prepare()
		set(batch, positionKey.encode(), position)
		return s.applyHere(batch, false)
	})
	if err != nil || !sync {
		return err
	}
	return s.sync()
}

func (s *Store) sync() error {
	batch := newBatch()
	defer freeBatch(batch)
	_ = batch.LogData(nil, nil) // Pebble would skip an empty batch.
	return s.applyHere(batch, true)
}

// Replica is a data directory that takes a journal's batches, and writes nothing of its own. It is for one goroutine.
type Replica struct{ store *Store }

// OpenReplica opens any data directory, or makes one. The options' Journal is ignored.
func OpenReplica(dir string, o Options) (*Replica, error) {
	o.Journal = nil
	s, err := open(dir, o, func(*Store) error { return nil })
	if err != nil {
		return nil, err
	}
	return &Replica{s}, nil
}

// Position returns nil if the directory is no member's.
func (r *Replica) Position() ([]byte, error) {
	position, _, err := r.store.Get(positionKey)
	return position, err
}

// IsEmpty reports whether nothing is stored.
func (r *Replica) IsEmpty() (isEmpty bool, err error) {
	err = r.store.use(func(db *pebble.DB) error {
		it, err := db.NewIter(nil)
		if err != nil {
			return err
		}
		isEmpty = !it.First()
		return it.Close()
	})
	return isEmpty, err
}

// Apply takes ownership of a batch, and commits it with the position after it. It does not sync.
func (r *Replica) Apply(encoded, position []byte) error {
	batch := new(pebble.Batch)
	if err := batch.SetRepr(encoded); err != nil {
		return err
	}
	set(batch, positionKey.encode(), position)
	return r.store.applyHere(batch, false)
}

// Sync makes all that was applied durable.
func (r *Replica) Sync() error { return r.store.sync() }

// SetPosition makes the directory a member's, or with nil, a single server's.
func (r *Replica) SetPosition(position []byte) error {
	batch := newBatch()
	defer freeBatch(batch)
	if position == nil {
		remove(batch, positionKey.encode())
	} else {
		set(batch, positionKey.encode(), position)
	}
	return r.store.applyHere(batch, true)
}

// Files is Store.Files.
func (r *Replica) Files(use func([]File) error) error { return r.store.Files(use) }

// Close frees the directory.
func (r *Replica) Close() error { return r.store.closePebble() }

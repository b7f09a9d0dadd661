package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

// Space is a kind of record. The numbers are stored, so they never change.
type Space uint8

// The spaces.
const (
	Definitions Space = 1
	Log         Space = 2
	Clocks      Space = 3
	Late        Space = 4
	Progress    Space = 5
	Checkpoints Space = 6
	Matches     Space = 7
	Unique      Space = 8
	Offsets     Space = 9
	Rejected    Space = 10
	Rows        Space = 11
	Freed       Space = 12
	Edits       Space = 13

	lastRecordSpace = Edits

	entrySpace Space = 0xF0
	blockSpace Space = 0xF1
	chunkSpace Space = 0xF2
	// memberSpace has one key, in a member's directory.
	memberSpace Space = 0xF3
)

// prefixSize is the length of a stored key's space and owner.
const prefixSize = 9

// Key names a record.
type Key struct {
	Space Space
	Owner uint64
	Name  []byte
}

func (k Key) appendTo(dst []byte) []byte {
	return append(binary.BigEndian.AppendUint64(append(dst, byte(k.Space)), k.Owner), k.Name...)
}

func (k Key) encode() []byte { return k.appendTo(make([]byte, 0, prefixSize+len(k.Name))) }

func ownerOf(key []byte) uint64 { return binary.BigEndian.Uint64(key[1:]) }

// idKey returns the stored key of a log entry or a block.
func idKey(space Space, stream, id uint64) []byte {
	const room = prefixSize + 8 + 2
	return binary.BigEndian.AppendUint64(Key{Space: space, Owner: stream}.appendTo(make([]byte, 0, room)), id)
}

// Range is the records of one owner with From <= name < To. A nil bound is open.
type Range struct {
	Space    Space
	Owner    uint64
	From, To []byte
	Reverse  bool
}

// span is the stored keys from one up to another.
type span struct{ from, to []byte }

func (r Range) span() span {
	end := Key{Space: r.Space, Owner: r.Owner, Name: r.To}
	if r.To == nil {
		if end.Owner++; end.Owner == 0 {
			end.Space++
		}
	}
	keys := span{from: Key{Space: r.Space, Owner: r.Owner, Name: r.From}.encode(), to: end.encode()}
	if keys.isEmpty() {
		keys.to = keys.from
	}
	return keys
}

func (s span) isEmpty() bool { return bytes.Compare(s.from, s.to) >= 0 }

// Get returns a copy of a record's value.
func (s *Store) Get(key Key) (value []byte, found bool, err error) {
	return s.get(nil, key)
}

func (s *Store) get(snapshot *pebble.Snapshot, key Key) (value []byte, found bool, err error) {
	err = s.read(snapshot, key.encode(), func(lent []byte) error {
		value = append([]byte{}, lent...)
		return nil
	})
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, false, nil
	}
	return value, err == nil, err
}

// readerOf returns a snapshot, or if that is nil, the database as it is.
func readerOf(db *pebble.DB, snapshot *pebble.Snapshot) pebble.Reader {
	if snapshot == nil {
		return db
	}
	return snapshot
}

// read lends a stored value to f.
func (s *Store) read(snapshot *pebble.Snapshot, key []byte, f func(value []byte) error) error {
	return s.use(func(db *pebble.DB) error {
		value, closer, err := readerOf(db, snapshot).Get(key)
		if err != nil {
			return err
		}
		defer closer.Close()
		return f(value)
	})
}

// iterate lends f an iterator over a space.
func (s *Store) iterate(space Space, f func(*pebble.Iterator) error) error {
	return s.use(func(db *pebble.DB) error {
		it, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte{byte(space)}, UpperBound: []byte{byte(space) + 1}})
		if err != nil {
			return err
		}
		return errors.Join(f(it), it.Close())
	})
}

// Owners lists, in ascending order, the owners that have records in a space.
func (s *Store) Owners(space Space) (owners []uint64, err error) {
	err = s.iterate(space, func(it *pebble.Iterator) error {
		for found := it.First(); found; {
			owner := ownerOf(it.Key())
			owners = append(owners, owner)
			found = owner < math.MaxUint64 && it.SeekGE(Key{Space: space, Owner: owner + 1}.encode())
		}
		return nil
	})
	return owners, err
}

// RecordCursor walks the records of a range as they were when it was made.
type RecordCursor struct {
	store       *Store
	iterator    *pebble.Iterator
	of          Range
	started     bool
	target      []byte // the key that the next move seeks, if not empty
	name, value []byte
	err         error
}

// Records returns a cursor before the first record of a range. It must be closed.
func (s *Store) Records(r Range) (*RecordCursor, error) { return s.records(nil, r) }

func (s *Store) records(snapshot *pebble.Snapshot, r Range) (*RecordCursor, error) {
	c := &RecordCursor{store: s, of: r}
	keys := r.span()
	err := s.use(func(db *pebble.DB) (err error) {
		c.iterator, err = readerOf(db, snapshot).NewIter(&pebble.IterOptions{LowerBound: keys.from, UpperBound: keys.to})
		if err == nil {
			s.readers.Store(c, c.iterator)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Next moves to the next record, and reports whether there is one.
func (c *RecordCursor) Next() (found bool) {
	if c.err != nil {
		return false
	}
	c.err = c.store.use(func(*pebble.DB) error {
		if found = c.move(); !found {
			return c.iterator.Error()
		}
		// Copies, since Store.Close frees the iterator's memory.
		value, err := c.iterator.ValueAndErr()
		c.name = append(c.name[:0], c.iterator.Key()[prefixSize:]...)
		c.value = append(c.value[:0], value...)
		return err
	})
	return found && c.err == nil
}

func (c *RecordCursor) move() bool {
	target, started := c.target, c.started
	c.target, c.started = c.target[:0], true
	switch {
	case len(target) > 0 && c.of.Reverse:
		return c.iterator.SeekLT(append(target, 0))
	case len(target) > 0:
		return c.iterator.SeekGE(target)
	case !started && c.of.Reverse:
		return c.iterator.Last()
	case !started:
		return c.iterator.First()
	case c.of.Reverse:
		return c.iterator.Prev()
	default:
		return c.iterator.Next()
	}
}

// Seek makes the following Next go to the first record at or after a name, or
// in reverse, to the last at or before it.
func (c *RecordCursor) Seek(name []byte) {
	c.target = Key{Space: c.of.Space, Owner: c.of.Owner, Name: name}.appendTo(c.target[:0])
}

// Name returns the record's name, lent until the next move.
func (c *RecordCursor) Name() []byte { return c.name }

// Value returns the record's value, lent until the next move.
func (c *RecordCursor) Value() []byte { return c.value }

// Err tells why Next returned false, if not for the end of the range.
func (c *RecordCursor) Err() error { return c.err }

// Close frees the cursor. Closing it again does nothing.
func (c *RecordCursor) Close() { c.store.closeReader(c) }

// closeReader frees what a cursor or snapshot holds of Pebble, unless that was done.
func (s *Store) closeReader(reader any) {
	_ = s.use(func(*pebble.DB) error { // Reads have reported any fault.
		if held, open := s.readers.LoadAndDelete(reader); open {
			return held.(io.Closer).Close()
		}
		return nil
	})
}

// Snapshot reads the records as they were at one moment. Several goroutines may use it.
type Snapshot struct {
	store    *Store
	snapshot *pebble.Snapshot
}

// Snapshot returns the present records. It keeps deleted ones on disk until it is closed.
func (s *Store) Snapshot() (*Snapshot, error) {
	view := &Snapshot{store: s}
	return view, s.use(func(db *pebble.DB) error {
		view.snapshot = db.NewSnapshot()
		s.readers.Store(view, view.snapshot)
		return nil
	})
}

// Get is Store.Get at the snapshot's moment.
func (v *Snapshot) Get(key Key) (value []byte, found bool, err error) {
	return v.store.get(v.snapshot, key)
}

// Records is Store.Records at the snapshot's moment.
func (v *Snapshot) Records(r Range) (*RecordCursor, error) { return v.store.records(v.snapshot, r) }

// Close frees the snapshot, which must not be read afterwards.
func (v *Snapshot) Close() { v.store.closeReader(v) }

// Package storage keeps events and records in Pebble.
package storage

import (
	"errors"
	"log/slog"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sequentdb/sequent/storage/column"
)

var errPending = errors.New("storage: not written yet")

// Options configure a store. The zero value is ready for use.
type Options struct {
	FS        vfs.FS
	Logger    *slog.Logger
	BlockRows int
}

// Store is one data directory.
type Store struct{}

// Open opens or creates a store.
func Open(dir string, o Options) (*Store, error) { return nil, errPending }

// Close closes the store.
func (*Store) Close() error { return errPending }

// Backup writes a consistent copy into a new directory.
func (*Store) Backup(dir string) error { return errPending }

// Err is non-nil once the disk has failed.
func (*Store) Err() error { return errPending }

// Space is a kind of record.
type Space uint8

// The spaces.
const (
	Definitions Space = iota + 1
	Log
	Clocks
	Late
	Progress
	Checkpoints
	Matches
	Unique
	Offsets
	Rejected
	Rows
)

// Key names a record.
type Key struct {
	Space Space
	Owner uint64
	Name  []byte
}

// Range is the records of one owner with From <= name < To. A nil bound is open.
type Range struct {
	Space    Space
	Owner    uint64
	From, To []byte
	Reverse  bool
}

// Get returns a copy of a record's value.
func (*Store) Get(Key) (value []byte, found bool, err error) { return nil, false, errPending }

// Records returns a consistent view of a range.
func (*Store) Records(Range) (*RecordCursor, error) { return nil, errPending }

// Owners lists the owners that have records in a space.
func (*Store) Owners(Space) ([]uint64, error) { return nil, errPending }

// RecordCursor walks records.
type RecordCursor struct{}

// Next moves to the next record.
func (*RecordCursor) Next() bool { return false }

// Seek makes the following Next go to the first record at or after name (in reverse: at or before).
func (*RecordCursor) Seek(name []byte) {}

// Name is lent until the next move.
func (*RecordCursor) Name() []byte { return nil }

// Value is lent until the next move.
func (*RecordCursor) Value() []byte { return nil }

// Err tells why Next returned false, if not the end.
func (*RecordCursor) Err() error { return errPending }

// Close frees the cursor.
func (*RecordCursor) Close() {}

// Write is an atomic change.
type Write struct{}

// NewWrite starts a change.
func (*Store) NewWrite() *Write { return &Write{} }

// Set copies key and value.
func (*Write) Set(Key, []byte) {}

// Delete removes a record.
func (*Write) Delete(Key) {}

// DeleteRange removes records.
func (*Write) DeleteRange(Range) {}

// DropOwner removes an owner's events, and records outside Definitions.
func (*Write) DropOwner(owner uint64) {}

// Append adds events.
func (*Write) Append(stream uint64, b *column.Batch) {}

// Publish adds staged events.
func (*Write) Publish(s *Staged, baseSeq uint64, stamp int64) {}

// Erase removes events.
func (*Write) Erase(stream uint64, before int64, positions []column.Position) {}

// Commit applies the change. With sync, even an empty one makes all earlier commits durable.
func (*Write) Commit(sync bool) error { return errPending }

// Close frees the write; it is harmless after Commit.
func (*Write) Close() {}

// Empty reports whether there is nothing to commit.
func (*Write) Empty() bool { return true }

// Staged is a large transaction's rows.
type Staged struct{}

// Stage starts staging rows.
func (*Store) Stage(stream uint64) *Staged { return &Staged{} }

// Add takes ownership of a batch.
func (*Staged) Add(*column.Batch) error { return errPending }

// Truncate forgets Seqs >= seq.
func (*Staged) Truncate(seq uint64) error { return errPending }

// Scan reads the staged rows.
func (*Staged) Scan(ScanOptions) (*Cursor, error) { return nil, errPending }

// Discard drops the rows unless they were published.
func (*Staged) Discard() {}

// ScanColumn is a declared column.
type ScanColumn struct {
	Index   int
	Type    column.Type
	Missing column.Value
}

// ScanOptions choose events and columns. No bound has a default.
type ScanOptions struct {
	Columns        []ScanColumn
	After, Through column.Position
	MinSeq, MaxSeq uint64
	Filter         column.Filter
	Schema         []ScanColumn
}

// Scan reads events in event order.
func (*Store) Scan(stream uint64, o ScanOptions) (*Cursor, error) { return nil, errPending }

// Cursor is a scan in progress.
type Cursor struct{}

// Next returns the next events, or nil at the end.
func (*Cursor) Next() (*column.Batch, error) { return nil, errPending }

// Close frees the cursor.
func (*Cursor) Close() {}

// Extent returns a stream's number of events and the times they span.
func (*Store) Extent(stream uint64) (events uint64, oldest, newest int64) {
	return 0, column.Never, column.Beginning
}

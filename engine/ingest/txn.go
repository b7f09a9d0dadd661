package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// MaxRowBytes is the most text that one event may hold.
const MaxRowBytes = 16 << 20

// ErrTooLarge is wrapped by the error for a row or a transaction past its limit.
var ErrTooLarge = errors.New("too large")

// A transaction stages its rows on disk once one stream has this many, or all
// together take this much memory.
const (
	stageRows  = 32 << 10
	stageBytes = 16 << 20
)

// Txn collects events and records, and commits them atomically. It serves one
// goroutine at a time. After Commit or Rollback it is empty and can be used again.
type Txn struct {
	log   *Log
	parts []*part
	// recent is the part that took the last row.
	recent *part
	// rows counts the events so far. An event's number here is its _seq less that of the first.
	rows     uint64
	buffered int
	now      int64
	records  []record
	// edits has what the records change in the tables that queries read.
	edits map[catalog.ID]edits.Counts
	// keyed has the position, in the transaction, of the event with each of the locker's keys.
	keyed  []column.Position
	sieves []*sieve
	report *report
	locker Locker
}

type record struct {
	key     storage.Key
	value   []byte
	deleted bool
	// emptied deletes all records of the key's space and owner.
	emptied bool
}

// Begin starts a transaction.
func (l *Log) Begin() *Txn { return &Txn{log: l, locker: Locker{table: &l.locks}} }

// Append adds an event with a value for each declared column, each NULL or of
// its column's kind and scale. It sets the row's computed columns, and copies the row but keeps its
// strings. An error that is a *DuplicateError or wraps ErrBadTime, ErrComputing or ErrTooLarge
// leaves the transaction as it was.
func (t *Txn) Append(ctx context.Context, stream *catalog.Stream, row []column.Value) error {
	p, err := t.partFor(stream)
	if err == nil && p.computers != nil {
		err = p.computers.fill(row)
	}
	if err != nil {
		return err
	}
	at, err := t.timeOf(stream, row)
	if err != nil {
		return err
	}
	text := 0
	for i := range row {
		text += len(row[i].Text)
	}
	if text > MaxRowBytes {
		return fmt.Errorf("row %w: it has %d bytes, and an event may have %d", ErrTooLarge, text, MaxRowBytes)
	}
	if p.keys != nil {
		if err := t.claimRow(ctx, p.keys, row, column.Position{Time: at, Seq: t.rows}); err != nil {
			return err
		}
	}
	p.batch.Append(column.Position{Time: at, Seq: t.rows}, row)
	t.rows++
	size := text + 16*(len(row)+1)
	p.buffered += size
	t.buffered += size
	if t.buffered >= stageBytes {
		return t.stageAll()
	}
	if p.batch.Len() >= stageRows {
		err = t.stage(p)
		p.batch.Grow(stageRows)
	}
	return err
}

// BlamesRow reports whether an error of Append is one of those that leave the transaction as it was.
func BlamesRow(err error) bool {
	_, duplicate := errors.AsType[*DuplicateError](err)
	return duplicate || errors.Is(err, ErrBadTime) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrComputing)
}

// timeOf returns 0 for a server-stamped stream: the commit adds the stamp.
func (t *Txn) timeOf(stream *catalog.Stream, row []column.Value) (int64, error) {
	if stream.IsStamped() {
		return 0, nil
	}
	at, err := EventTime(stream, row[stream.TimeColumn])
	if err != nil {
		return 0, err
	}
	if ahead := stream.EffectiveMaxAhead(); at > t.now+ahead {
		t.now = t.log.options.Now()
		if at > t.now+ahead {
			return 0, tooFarAhead(stream, at, t.now)
		}
	}
	return at, nil
}

// Expect makes room for about this many more rows of a stream.
func (t *Txn) Expect(stream *catalog.Stream, rows int) error {
	p, err := t.partFor(stream)
	if err == nil {
		p.batch.Grow(min(rows, stageRows, stageBytes/16/(len(stream.Columns)+1)))
	}
	return err
}

// Set writes a record with the commit. The transaction keeps both slices.
func (t *Txn) Set(key storage.Key, value []byte) {
	t.records = append(t.records, record{key: key, value: value})
}

// Delete removes a record with the commit.
func (t *Txn) Delete(key storage.Key) { t.records = append(t.records, record{key: key, deleted: true}) }

// DeleteAll removes an owner's records in one space with the commit.
func (t *Txn) DeleteAll(space storage.Space, owner uint64) {
	t.records = append(t.records, record{key: storage.Key{Space: space, Owner: owner}, emptied: true})
}

// Empty reports whether there is nothing to commit.
func (t *Txn) Empty() bool { return t.rows == 0 && len(t.records) == 0 && t.report == nil }

// Savepoint is a point in a transaction. It costs nothing and needs no release.
type Savepoint struct {
	rows            uint64
	records, claims int
}

// Savepoint returns the present point.
func (t *Txn) Savepoint() Savepoint {
	return Savepoint{rows: t.rows, records: len(t.records), claims: len(t.keyed)}
}

// RollbackTo undoes all that came after a savepoint. If it fails, the whole transaction is rolled back.
func (t *Txn) RollbackTo(point Savepoint) error {
	t.records = t.records[:min(point.records, len(t.records))]
	t.releaseClaims(min(point.claims, len(t.keyed)))
	if point.rows >= t.rows {
		return nil
	}
	t.rows = point.rows
	for _, p := range t.parts {
		if err := p.truncate(point.rows); err != nil {
			t.Rollback()
			return err
		}
	}
	return nil
}

// Rollback undoes everything.
func (t *Txn) Rollback() {
	for _, p := range t.parts {
		if p.staged != nil {
			p.staged.Discard()
		}
	}
	t.reset()
}

func (t *Txn) reset() {
	t.dropSieves()
	t.releaseClaims(0)
	t.parts = nil
	t.recent = nil
	t.records, t.edits = nil, nil
	t.keyed = nil
	t.report = nil
	t.rows, t.buffered, t.now = 0, 0, 0
}

// Pending calls visit with the transaction's own events of a stream, with all
// its declared columns. They have no _seq or stamp yet.
func (t *Txn) Pending(stream *catalog.Stream, visit func(*column.Batch) error) error {
	if t.findPart(stream.ID) == nil {
		return nil
	}
	p, err := t.partFor(stream)
	if err != nil {
		return err
	}
	return p.each(ScanAll(stream.AllColumns()...), visit)
}

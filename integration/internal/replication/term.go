package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/integration/internal/snapshot"
	"github.com/sequentdb/sequent/storage"
)

// pieceBytes leaves room in a broker's default limit on messages.
const pieceBytes = 512 << 10

// ErrDeposed is wrapped by the cause of a term's end, if another member has taken over.
var ErrDeposed = fmt.Errorf("%w any more", storage.ErrNotPrimary)

var errHandedOver = fmt.Errorf("%w: it is stopping, and a write that was under way may or may not be kept", storage.ErrNotPrimary)

// Term is one member's time as the primary. It is a storage.Journal.
type Term struct {
	member     *Member
	disconnect func()
	ended      context.Context //nolint:containedctx // the store waits for it
	end        context.CancelCauseFunc
	working    sync.WaitGroup
	wake       chan struct{}
	closeOnce  sync.Once
	// logged counts the bytes since the last snapshot.
	logged atomic.Int64
	shelf  *snapshot.Shelf

	// These belong to settle.
	topic  *topic
	ledger *ledger

	mu sync.Mutex
	// queue has the records that have yet to count, in order. The next follows one with this number and sum.
	queue  []*entry
	term   uint64
	number uint64
	sum    uint32
	// applied is closed once the last batch that was appended is in the store, or never will be.
	applied chan struct{}
	// position is the offset after the last batch that is.
	position   int64
	hasYielded bool
	settledAt  time.Time
	outages    uint64
	// trouble is the last since a record counted. While isRecovering, nothing is sent.
	trouble      error
	isRecovering bool
}

// entry is one of the primary's records.
type entry struct {
	header
	key, value []byte
	sum        uint32
	// reply gets the brokers' answer to the latest sending.
	reply chan kgo.ProduceResult
	// counted is closed once after is set.
	counted chan struct{}
	after   ledger
}

func (m *Member) beginTerm(log *topic, l *ledger, disconnect func()) *Term {
	t := &Term{
		member: m, disconnect: disconnect, wake: make(chan struct{}, 1), shelf: m.shelf(l.Topic), topic: log, ledger: l,
		term: l.Term, number: l.Number, sum: l.Sum, applied: make(chan struct{}), settledAt: time.Now(),
	}
	close(t.applied)
	t.ended, t.end = context.WithCancelCause(context.Background())
	m.mu.Lock()
	m.leading, m.trouble = t, nil
	m.mu.Unlock()
	t.working.Go(func() { t.end(t.settle()) })
	t.working.Go(t.beat)
	return t
}

// Number returns the term's.
func (t *Term) Number() uint64 { return t.term }

// Ended implements storage.Journal.
func (t *Term) Ended() context.Context { return t.ended }

// Append implements storage.Journal.
func (t *Term) Append(encoded []byte, apply func(position []byte) error) error {
	encoded = slices.Clone(encoded) // the client may read a record again after it has counted
	t.logged.Add(int64(len(encoded)))
	t.mu.Lock()
	if t.hasYielded {
		t.mu.Unlock()
		return errHandedOver
	}
	for ; len(encoded) > pieceBytes; encoded = encoded[pieceBytes:] {
		t.enqueue(header{Kind: piece}, encoded[:pieceBytes])
	}
	last := t.enqueue(header{Kind: batch}, encoded)
	before, applied := t.applied, make(chan struct{})
	t.applied = applied
	t.mu.Unlock()

	defer close(applied)
	err := t.await(last)
	<-before
	if err == nil {
		err = apply(last.after.encode())
	}
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.position = last.after.Next
	return nil
}

// await decides alike for all who wait: once the term has ended, no more entries count.
func (t *Term) await(e *entry) error {
	select {
	case <-e.counted:
		return nil
	case <-t.ended.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.Number <= t.settled() {
		return nil
	}
	return context.Cause(t.ended)
}

// settled returns the last number that has counted. It needs mu.
func (t *Term) settled() uint64 { return t.number - uint64(len(t.queue)) }

// enqueue needs mu.
func (t *Term) enqueue(h header, value []byte) *entry {
	h.Term, h.Number, h.Follows, h.Settled = t.term, t.number+1, t.sum, t.settled()
	e := &entry{header: h, key: h.encode(), value: value, counted: make(chan struct{})}
	e.sum = checksum(e.key, e.value)
	t.queue, t.number, t.sum = append(t.queue, e), h.Number, e.sum
	if !t.isRecovering {
		t.send(e)
	}
	select {
	case t.wake <- struct{}{}:
	default:
	}
	return e
}

// send needs mu.
func (t *Term) send(e *entry) {
	reply := make(chan kgo.ProduceResult, 1)
	e.reply = reply
	t.topic.Produce(t.ended, &kgo.Record{Key: e.key, Value: e.value}, func(record *kgo.Record, err error) {
		reply <- kgo.ProduceResult{Record: record, Err: err}
	})
}

// isSilent needs mu.
func (t *Term) isSilent() bool { return time.Since(t.settledAt) > t.member.Lease/2 }

// Outage implements storage.Journal.
func (t *Term) Outage() (past uint64, cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isSilent() {
		cause = fmt.Errorf("writes wait for Kafka, which has taken none for %s: %w",
			time.Since(t.settledAt).Round(time.Second), cmp.Or(t.trouble, errors.New("the brokers do not answer")))
	}
	return t.outages, cause
}

func (t *Term) beat() {
	for runner.Sleep(t.ended, t.member.Beat) {
		t.member.mu.Lock()
		snapshotTime := t.member.lastSnapshot
		t.member.mu.Unlock()
		t.mu.Lock()
		if t.hasYielded {
			t.mu.Unlock()
			return
		}
		e := t.enqueue(header{Kind: beat, Snapshot: snapshotTime}, nil)
		t.mu.Unlock()
		_ = t.await(e) // the loop ends with the term
	}
}

// CloseSoon leaves the store a moment to save its state, and then hands over without.
func (t *Term) CloseSoon() { time.AfterFunc(3*t.member.Beat/2, t.Close) }

// Close hands over, so that a standby need not wait for the lease. It gives the brokers a moment, and then fails
// the writes that still wait. It may be called several times, and while the store is open.
func (t *Term) Close() {
	t.closeOnce.Do(func() {
		t.mu.Lock()
		t.hasYielded = true
		e := t.enqueue(header{Kind: handover}, nil)
		t.mu.Unlock()
		giveUp := time.AfterFunc(t.member.Beat, func() { t.end(errHandedOver) })
		defer giveUp.Stop()
		_ = t.await(e) // otherwise the lease runs out
		t.end(errHandedOver)
		t.disconnect()
		t.working.Wait()
		t.topic.Close()
		t.member.mu.Lock()
		defer t.member.mu.Unlock()
		t.member.leading, t.member.snapshotTrouble = nil, nil
	})
}

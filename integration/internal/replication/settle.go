package replication

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
)

// settle takes the brokers' replies in order, until the term ends.
func (t *Term) settle() error {
	for {
		err := t.settleFirst()
		for err != nil {
			if runner.IsFatal(err) || errors.Is(err, ErrDeposed) || t.ended.Err() != nil {
				return err
			}
			err = t.recover(err)
		}
	}
}

func (t *Term) first() (e *entry, reply <-chan kgo.ProduceResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.queue) == 0 {
		return nil, nil
	}
	return t.queue[0], t.queue[0].reply
}

func (t *Term) settleFirst() error {
	e, reply := t.first()
	var result kgo.ProduceResult
	select {
	case <-t.wake:
		return nil
	case <-t.ended.Done():
		return t.ended.Err()
	case result = <-reply:
	}
	if result.Err != nil {
		return t.topic.Unreachable(result.Err)
	}
	offset := result.Record.Offset
	if offset == t.ledger.Next {
		r := received{header: e.header, offset: offset, time: result.Record.Timestamp}
		var err error
		if r.counts, err = t.ledger.take(offset, &r.header, e.sum); err == nil {
			_, err = t.take(&r)
		}
		return err
	}
	if offset > t.ledger.Next {
		if err := t.readThrough(offset); err != nil {
			return err
		}
	}
	if t.ledger.Number < e.Number {
		return errors.New("the brokers took the records out of order")
	}
	return nil
}

// readThrough reads what others have written, and with that checks that the log has not changed.
func (t *Term) readThrough(offset int64) error {
	const fewBytes = 16 << 10
	t.topic.isTrusted = false
	for t.ledger.Next <= offset {
		isAll, err := t.topic.read(t.ended, t.ledger, brokers.Reading{Bytes: fewBytes, Wait: t.member.Beat / 10}, t.take)
		switch {
		case errors.Is(err, errTrimmed):
			return fmt.Errorf("%w: another member has long since taken over", ErrDeposed)
		case err != nil, isAll && offset == math.MaxInt64:
			return err
		}
	}
	return nil
}

// take is given each record that the ledger has taken.
func (t *Term) take(r *received) (goesOn bool, err error) {
	t.member.hear(t.ledger, r)
	if !r.counts {
		return true, nil
	}
	if r.Kind == claim {
		return false, fmt.Errorf("%w: %s has taken over", ErrDeposed, r.Member)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.ended.Err(); err != nil {
		return false, err
	}
	if len(t.queue) == 0 || t.queue[0].sum != t.ledger.Sum {
		return false, errChanged("another server has written the record at offset %d in this one's term", r.offset)
	}
	e := t.queue[0]
	t.queue[0], t.queue = nil, t.queue[1:]
	e.after = *t.ledger
	close(e.counted)
	if t.isSilent() {
		t.outages++
	}
	t.settledAt, t.trouble = time.Now(), nil
	return true, nil
}

// recover learns from the log which records have counted after all, and sends the others again.
func (t *Term) recover(cause error) error {
	t.mu.Lock()
	isFirst := t.trouble == nil
	t.trouble, t.isRecovering = cause, true
	t.mu.Unlock()
	if isFirst {
		t.member.logger.Warn("writing to the log has failed, and will be tried again", "error", cause)
	} else {
		runner.Sleep(t.ended, t.member.Beat/4)
	}
	t.topic.doubt()
	if err := t.readThrough(math.MaxInt64); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isRecovering = false
	for _, e := range t.queue {
		t.send(e)
	}
	return nil
}

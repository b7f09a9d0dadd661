package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
)

const (
	// Transactions start small, since a quota makes the later ones pay for one that was too large.
	firstTransactionBytes = 64 << 10
	mostTransactionBytes  = 4 << 20
	// transactionPace is how long a transaction should take, at most.
	transactionPace = 2 * time.Second
	// retreat divides the size of a transaction that has failed for its size or its content.
	retreat = 8

	// defaultBatchBytes is Kafka's default for max.message.bytes.
	defaultBatchBytes = 1_048_588
	leastBatchBytes   = 512 // the client takes no less
	mostBatchBytes    = 64 << 20
	// batchOverhead covers the headers of a batch and of its one record.
	batchOverhead = 128
)

// sizing finds out how much the brokers take at once. It outlasts a session.
type sizing struct {
	// transaction is the size at which a transaction takes no more matches. It always takes one.
	transaction int
	// batch limits what goes to one partition in one request. A client reads it once, on a goroutine of its own.
	batch atomic.Int32
	// untold is why the topic has not told its limit. Then batch is a guess, which the brokers' answers correct.
	untold error
}

func newSizing() *sizing {
	s := &sizing{transaction: firstTransactionBytes}
	s.setBatch(defaultBatchBytes)
	return s
}

func (s *sizing) setBatch(bytes int) {
	s.batch.Store(int32(max(leastBatchBytes, min(bytes, mostBatchBytes))))
}

// ask follows the topic's own limit, if the user may read it.
func (s *sizing) ask(ctx context.Context, c *brokers.Cluster, topic string) {
	var limit int
	if limit, s.untold = maxMessageBytes(ctx, c, topic); s.untold == nil {
		s.setBatch(limit)
	}
}

func maxMessageBytes(ctx context.Context, c *brokers.Cluster, topic string) (int, error) {
	configs, err := c.Configs(ctx, topic)
	if limit, isGiven := configs["max.message.bytes"]; isGiven {
		return strconv.Atoi(limit)
	}
	return 0, cmp.Or(err, errors.New("the brokers did not give it"))
}

func (s *sizing) fits(recordBytes int) bool { return recordBytes+batchOverhead <= int(s.batch.Load()) }

// outgrown returns the error that ends a session at a match that does not fit.
func (s *sizing) outgrown(topic string, matchID uint64, recordBytes int) error {
	switch {
	case recordBytes+batchOverhead > mostBatchBytes:
		return runner.Fatalf("match_id %d is too large for a sink, at %d bytes; %s", matchID, recordBytes, howToSkip(matchID))
	case s.untold == nil:
		return errTooLarge(topic, matchID, recordBytes)
	}
	s.setBatch(recordBytes + batchOverhead)
	return fmt.Errorf("trying whether the topic %s takes match_id %d, at %d bytes, "+
		"since its max.message.bytes cannot be read, which needs the right DescribeConfigs: %w", topic, matchID, recordBytes, s.untold)
}

func errTooLarge(topic string, matchID uint64, recordBytes int) error {
	return runner.Fatalf("match_id %d is too large for the topic %s, at %d bytes; raise its max.message.bytes, then RESUME", matchID, topic, recordBytes)
}

func howToSkip(matchID uint64) string {
	return fmt.Sprintf("to go on without it, create a new sink with start = '%d', then drop this one", matchID)
}

// committed sizes the next transaction by the time that one took.
func (s *sizing) committed(bytes int, took time.Duration) {
	switch {
	case took > transactionPace:
		s.transaction = max(s.transaction/2, firstTransactionBytes/retreat)
	case took < transactionPace/2 && bytes >= s.transaction:
		s.transaction = min(max(2*s.transaction, bytes), mostTransactionBytes)
	}
}

// failed makes the next transaction smaller, if that can help. So a match that
// the topic refuses ends up alone in one, and the sink then stops at it.
func (s *sizing) failed(topic string, sent *parcel, err error) error {
	if errors.Is(err, errSlow) {
		s.transaction = sent.bytes / retreat
		return err
	}
	refusal, refused := errors.AsType[*writeError](err)
	tooLarge := errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)
	if !refused || refusal.topic != topic || !tooLarge && !errors.Is(err, kerr.InvalidRecord) {
		return err
	}
	matchID := sent.lastID
	switch {
	case len(sent.records) > 1:
		s.transaction = sent.bytes / retreat
		if tooLarge {
			s.setBatch(min(int(s.batch.Load()), sent.bytes) / 2)
		}
		if tooLarge && s.untold != nil {
			return fmt.Errorf("%w; trying smaller batches, since its max.message.bytes cannot be read, which needs the right DescribeConfigs", err)
		}
		return err
	case tooLarge:
		return errTooLarge(topic, matchID, sent.bytes)
	case sent.records[0].Key == nil:
		return runner.Fatalf("the topic %s refuses match_id %d, which has no key; a compacted topic needs one, from the option key and a column that is not NULL; %s",
			topic, matchID, howToSkip(matchID))
	}
	return runner.Fatalf("the topic %s refuses match_id %d: %w; %s", topic, matchID, refusal.cause, howToSkip(matchID))
}

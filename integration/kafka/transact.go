package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
)

// transactionTimeout is how long the brokers keep the open transaction of a
// server that has died. Consumers of the topic wait for it.
const transactionTimeout = 30 * time.Second

var (
	errSlow = errors.New("they did not take a transaction in time, as in an outage or under a produce quota")

	errFenced = runner.Fatalf("another server has taken over this sink, such as one restored from a backup of this one (PRODUCER_FENCED); " +
		"drop the sink here, or stop the other server and RESUME")
)

// inDoubt marks the error of a commit, which may have happened all the same.
type inDoubt struct{ error }

func (e inDoubt) Unwrap() error { return e.error }

// writeError is a topic's answer to a batch of records.
type writeError struct {
	topic string
	cause error
}

func (e *writeError) Error() string {
	return fmt.Sprintf("writing to the topic %s: %v", e.topic, e.cause)
}

func (e *writeError) Unwrap() error { return e.cause }

// transact commits records. After an error the client is of no more use.
func transact(ctx context.Context, c *brokers.Cluster, records []*kgo.Record) error {
	began := time.Now().Round(0) // the wall clock runs on while the machine is suspended
	err := tryTransaction(ctx, c, records)
	// The brokers also fence a transaction that has timed out, which takes a process that stood still.
	if errors.Is(err, kerr.ProducerFenced) && time.Since(began) < transactionTimeout {
		return inDoubt{errFenced}
	}
	return err
}

func tryTransaction(ctx context.Context, c *brokers.Cluster, records []*kgo.Record) error {
	// The client retries a produce request for as long as it lives.
	limited, cancel := context.WithTimeout(ctx, transactionTimeout/2)
	defer cancel()
	if err := c.BeginTransaction(); err != nil {
		return fmt.Errorf("beginning a Kafka transaction: %w", err)
	}
	failures := make(chan error, 1)
	for _, record := range records {
		c.Produce(limited, record, func(record *kgo.Record, err error) {
			if err != nil && len(failures) == 0 { // the client calls these one at a time
				failures <- &writeError{topic: record.Topic, cause: err}
			}
		})
	}
	if err := c.Flush(limited); err != nil || limited.Err() != nil {
		return c.Unreachable(errSlow)
	}
	if len(failures) > 0 {
		// A partition only says that the epoch is old, and the abort tells why. If that fails, the next session's claim aborts.
		if err := c.EndTransaction(limited, kgo.TryAbort); errors.Is(err, kerr.ProducerFenced) {
			return err
		}
		return <-failures
	}
	if err := c.EndTransaction(limited, kgo.TryCommit); err != nil {
		return inDoubt{fmt.Errorf("committing a Kafka transaction: %w", err)}
	}
	return nil
}

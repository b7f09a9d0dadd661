// Package connector is what the SQL front knows of Kafka and webhooks: an interface for
// sources and sinks, which the wiring fills in.
package connector

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
)

// Manager runs the catalog's sources and sinks. Each definition that it takes is
// a *catalog.Source or a *catalog.Sink. No error and no result holds a secret.
type Manager interface {
	// Create checks the options, the brokers and the topic, then stores the definition and starts it.
	Create(ctx context.Context, definition catalog.Definition) error
	// SetPaused returns once the change has taken effect. Resuming also retries one that has failed.
	SetPaused(definition catalog.Definition, paused bool) error
	// Drop returns once the source or sink has stopped.
	Drop(definition catalog.Definition) error
	Status(definition catalog.Definition) Status
	// Redact returns a copy of some options that can be shown.
	Redact(options map[string]string) map[string]string
	// Rejected visits the rejected records that a source still keeps, oldest first, until visit returns false.
	Rejected(source *catalog.Source, visit func(*Rejected) bool) error
}

// Secret is shown in place of a secret. As an option's value in OR REPLACE, it keeps the value that is there.
const Secret = "<secret>"

// Digest stands for a secret in information_schema.
func Digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// FullManager is a Manager that also replaces, and has webhooks and sinks with several patterns, WHERE or RETURN.
// Status tells of one lane of a sink, and all else is of the whole.
type FullManager interface {
	Manager
	// Replace is Create in the place of one that exists, which keeps its position in each topic or pattern that it still has.
	Replace(ctx context.Context, old, definition catalog.Definition) error
	// Reach checks the options and what they name, as Replace would, and says what it found. It looks at no stream or pattern, and old may be nil.
	Reach(ctx context.Context, old, definition catalog.Definition) (found string, err error)
	// RejectedMatches visits those that a lane has set aside and still keeps, oldest first, until visit returns false.
	// Their Offset is the match_id.
	RejectedMatches(lane *catalog.Sink, visit func(*Rejected) bool) error
	// ShapeWith is called once. Sinks with WHERE or RETURN wait for that.
	ShapeWith(Shaper)
}

// Message is a match as a sink sends it.
type Message struct {
	live.Row
	// Body is JSON, or nil if the sink passes over the match.
	Body []byte
	// Unfit is why WHERE or RETURN has no value for this match.
	Unfit error
}

// Shaper applies a sink's WHERE and RETURN to some messages of one pattern, whose bodies are the flat objects.
// Its error is no message's fault, and may pass. It is safe for concurrent use.
type Shaper func(ctx context.Context, sink *catalog.Sink, messages []Message) error

// State is what a source or sink is doing.
type State string

// The states. One that is retrying goes on by itself; one that has failed waits for RESUME.
const (
	Starting State = "starting"
	Running  State = "running"
	Retrying State = "retrying"
	Paused   State = "paused"
	Failed   State = "failed"
)

// ErrorKind is what an error did to its source or sink.
type ErrorKind string

// The kinds: it went on, it tried again, or it stopped.
const (
	Warning   ErrorKind = "warning"
	Transient ErrorKind = "transient"
	Fatal     ErrorKind = "fatal"
)

// UnknownLag is the lag of a source that has not reached its brokers yet.
const UnknownLag = -1

// Status is a line of SHOW SOURCES or SHOW SINKS.
type Status struct {
	State State
	// Lag counts the offsets that a source has yet to read, or the matches that a sink has yet to send.
	Lag int64
	// LastError stays after the trouble has passed. It is empty if there has been none.
	LastError     string
	LastErrorKind ErrorKind
	LastErrorTime time.Time

	// Stored and Rejected count a source's records. Rejected also counts the matches that a webhook has set aside.
	Stored, Rejected uint64
	// Offsets is the next offset of each of a source's partitions, as the start option takes them.
	Offsets string

	// Sent is the last match_id that a sink has sent.
	Sent uint64
}

// Rejected is a record that could not be stored.
type Rejected struct {
	Partition int32
	Offset    int64
	// Time is when it was rejected.
	Time   time.Time
	Reason string
	// Key and Value are nil where the record had none, and are cut short if long.
	Key, Value []byte
}

// OptionError is a mistake in the option of this name, or its absence.
type OptionError struct {
	Name  string
	Cause error
}

func (e *OptionError) Error() string { return e.Cause.Error() }

func (e *OptionError) Unwrap() error { return e.Cause }

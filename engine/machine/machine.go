// Package machine is the contract between the planner, the matchers and what
// runs them.
//
// A matcher is a pure state machine: events and clock moves go in, matches come
// out, and its state can be saved. It does no I/O, reads no wall clock and
// starts no goroutine. Its matches depend only on the events pushed and on the
// greatest clock given, not on how often Advance was called or on a Save and
// Load in between. That is why a live pattern equals its backtest.
package machine

import (
	"errors"
	"math"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// ErrBudget is the failure of a machine that needs more memory than it may have.
var ErrBudget = errors.New("memory budget exceeded")

// Machine finds the matches of one query. After an error it is not used again.
type Machine interface {
	// Push takes the next event, after doing what Advance(e.Time) does. Times
	// never decrease. Event order is the order of the calls, since the matches of
	// an inner pattern carry sequence numbers that repeat and go back. The event
	// is only lent: a machine copies what it keeps.
	Push(e *column.Event) error
	// Advance ends every instant before clock, deciding what time alone decides
	// and freeing what has expired. A clock no later than before does nothing.
	Advance(clock int64) error
	// Due returns a time such that Advance has nothing to do until its clock is
	// later than that, or column.Never. Advance(c) leaves it at c or later.
	Due() int64
	// Stats is cheap enough to call after every batch.
	Stats() Stats
	// Save writes the state, starting with a number for its format.
	Save(*column.Encoder)
	// Load restores a new machine from what one with the same program saved.
	Load(*column.Decoder) error
}

// Batcher is a Machine that gains from having many events at once.
type Batcher interface {
	// PushBatch does what Push does with each event in turn. They are all of the first input, and only lent.
	PushBatch(Batch) error
}

// Batch is the events from one row of some vectors up to another.
type Batch struct {
	From, To int
	Times    []int64
	Seqs     []uint64
	// Columns has a vector for each of Event.Values.
	Columns []*column.Vector
}

// Event puts a row into e, and returns that.
func (b *Batch) Event(row int, e *column.Event) *column.Event {
	e.Position, e.Values = column.Position{Time: b.Times[row], Seq: b.Seqs[row]}, e.Values[:0]
	for _, vector := range b.Columns {
		e.Values = append(e.Values, vector.At(row))
	}
	return e
}

// Stats describes a machine's state.
type Stats struct {
	// Attempts counts the open attempts of a sequence, or the keys of a condition.
	Attempts int64
	Bytes    int64
}

// Env is what a machine may use.
type Env struct {
	// Emit takes each match, in match order. The match is only lent. An error
	// comes back from the machine's method unchanged.
	Emit func(*Match) error
	// Budget is the most bytes of state, matches waiting for their turn included.
	// Past it the machine fails with an error that wraps ErrBudget.
	Budget int64
	// Memory, if set, is drawn on for the state. Only the pipeline around a machine uses it.
	Memory *memory.Holder
	// Interrupted is polled during long work on one event. Its error stops the machine.
	Interrupted func() error
	// WithEvents asks for Match.Events.
	WithEvents bool
	// Keeps, if set, tells an explainer whether a match that is being decided is one for the pattern's table.
	// Those from before a pattern began are not, though they count for SKIP and SUPPRESS.
	Keeps func(time int64, atEnd bool) bool
}

// IsEarly reports whether Keeps turns down the match that is being decided.
func (e *Env) IsEarly(time int64, atEnd bool) bool { return e.Keeps != nil && !e.Keeps(time, atEnd) }

// Match is one result of a query.
type Match struct {
	// Start and Time are match_start and match_time.
	Start, Time int64
	// Seq is the sequence number of the match's last event.
	Seq uint64
	// AtEnd tells that the end of the instant Time decided it, not an event.
	AtEnd bool
	// Values are the result columns after match_start and match_time.
	Values []column.Value
	// Events are the events bound, in order; for a condition, the key's latest.
	Events []Bound
	// Opener is the _seq of the event that started the match, or NoOpener. 0 stands for the first of Events.
	Opener uint64
}

// NoOpener is the Opener of a row that only goes on with an episode.
const NoOpener = math.MaxUint64

// StartedBy returns the _seq of the event that started a match with Events, or NoOpener.
func (m *Match) StartedBy() uint64 {
	if m.Opener == 0 && len(m.Events) > 0 {
		return m.Events[0].Seq
	}
	return m.Opener
}

// Bound names one event of a match.
type Bound struct {
	Variable string
	Input    int
	Seq      uint64
	// Arrival is set by a Counter. It tells apart the matches of an inner pattern that share their Seq.
	Arrival uint64
}

// Program is a compiled query, from which machines are made. Its expressions
// keep scratch memory, so only one of its machines runs at a time.
type Program interface {
	New(Env) Machine
	// Explain returns a machine that also answers a question, or an error if the
	// question has no meaning for this kind of query.
	Explain(Env, Question) (Explainer, error)
}

// Deriver adds to each event of one input the values of the temporal and
// rolling functions that are asked just after it. It sees the input's every event.
type Deriver interface {
	// Derive appends to e.Values. The event is only lent.
	Derive(e *column.Event) error
	Bytes() int64
	Save(*column.Encoder)
	Load(*column.Decoder) error
}

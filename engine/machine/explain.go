package machine

import "github.com/sequentdb/sequent/storage/column"

// Topic is what a Question asks about.
type Topic uint8

// The topics, each answered in its own field of Answer.
const (
	Funnel Topic = iota // EXPLAIN ANALYZE
	Miss                // EXPLAIN MISS
	Starts              // EVALUATE; conditions only
	Bands               // each part's truth over time; conditions only
	// Attempts is for sequences. It has no answer: in place of matches, the machine emits a row for each attempt, in no order.
	// Start and Seq are its first event's, and Values has the partition, the last variable filled, the outcome and the deadline.
	Attempts
	// Pending has no answer either. In place of matches, Answer emits what the machine is waiting for, in no order. Start is
	// since when, Time is the deadline or column.Never, Seq is the event that it began with, and Values has a state and a sentence.
	Pending
	// Members asks for a Counter whose matches from From through To list all their events.
	Members
)

// The states of Pending.
const (
	Open       = "open"
	Firing     = "firing"
	Suppressed = "suppressed"
)

// Waiting returns a row of Pending.
func Waiting(since column.Position, deadline int64, state, detail string) *Match {
	return &Match{Start: since.Time, Time: deadline, Seq: since.Seq, Values: []column.Value{column.TextValue(state), column.TextValue(detail)}}
}

// Discard is the Emit of a run whose matches are not wanted.
func Discard(*Match) error { return nil }

// Question is something to find out about a run besides its matches.
type Question struct {
	Topic Topic
	// Event is the event that Miss asks about, or one of the key that Bands asks about.
	Event column.Position
	// From and To bound the time that Bands covers. Starts asks at the end of the
	// instant To, and is given no later event.
	From, To int64
}

// Explainer is a machine that watches itself work. It is given every event of
// its inputs, unfiltered, and is never saved.
type Explainer interface {
	Machine
	// Answer is called once, after the last Advance.
	Answer() (Answer, error)
}

// Counter is the Explainer of Members.
type Counter interface {
	Explainer
	// Arrivals is less than the Bound.Arrival of the next event, and no less than that of any before.
	Arrivals() uint64
}

// Answer is an explainer's result.
type Answer struct {
	Funnel []FunnelRow
	Miss   []MissRow
	Starts []Start
	Bands  []Band
}

// DecidedEarly is a funnel's detail for the attempts whose matches Env.Keeps does not count.
const DecidedEarly = "decided before this version of the pattern began"

// FunnelRow is one count of EXPLAIN ANALYZE.
type FunnelRow struct {
	// Step is the component or part as written, or "result".
	Step string
	// Measure says what is counted: "events seen", "reached", "lost to window", ...
	Measure string
	Count   int64
	// Detail is the conjunct or other text that the measure is about, if any.
	Detail string
}

// MissRow is one line of EXPLAIN MISS. The first is the verdict, with the step
// "result" and the outcome "matched", "no match" or "still open".
type MissRow struct {
	Step    string
	Outcome string
	// At is the event concerned. Seq is 0 for a mere time, and Time is column.Never for neither.
	At column.Position
	// Explanation is a plain sentence.
	Explanation string
}

// Start is one row of EVALUATE.
type Start struct {
	Key  []column.Value
	Time int64
}

// Band is a stretch of time during which a part of a condition kept its truth.
type Band struct {
	// Index numbers the parts in the order written; 0 is the whole condition.
	Index    int
	Part     string
	From, To int64
	Holds    bool
}

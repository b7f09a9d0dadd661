package temporal

import (
	"fmt"
	"strconv"

	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// The verdicts of EXPLAIN MISS.
const (
	verdictMatched = "matched"
	verdictNoMatch = "no match"
	verdictOpen    = "still open"
)

var nowhere = column.StartOf(column.Never)

// miss answers EXPLAIN MISS. The verdict and each part's truth are the
// matcher's own. The reasons come from eventNotes, since tracks keep none.
type miss struct {
	*matcher
	// target is the event asked about. An inner pattern's matches have the _seq of
	// their last event, so several can stand for it, and at later times.
	target     column.Position
	eventNotes *eventNotes
	rows       []machine.MissRow
	// waiting has the keys whose latest event is the target while no match has come of it, and when each was last asked.
	waiting map[*key]int64
	// hasMatched tells of a match that Env.Keeps counts.
	hasMatched bool
}

func newMiss(m *matcher, target column.Position) *miss {
	x := &miss{matcher: m, target: target, waiting: map[*key]int64{}, eventNotes: newEventNotes(m, target.Time-m.root.reach())}
	m.watcher = x
	return x
}

func (x *miss) Push(e *column.Event) error {
	k, err := x.push(e)
	if k == nil && x.rows == nil && e.Seq == x.target.Seq {
		x.target = e.Position
		x.verdict(verdictNoMatch, "The event does not pass the filter, so the condition never saw it.")
		x.rows = append(x.rows, machine.MissRow{
			Step: "WHERE " + x.program.FilterText, Outcome: "false", At: x.target, Explanation: "The event does not satisfy it.",
		})
	}
	return err
}

func (x *miss) verdict(outcome, explanation string) {
	x.rows = append(x.rows[:0], machine.MissRow{Step: "result", Outcome: outcome, At: x.target, Explanation: explanation})
}

func (x *miss) asked(k *key, now int64, atEnd bool, result outcome) {
	if _, waits := x.waiting[k]; waits {
		x.follow(k, now, atEnd, result)
	}
	if atEnd {
		return
	}
	if x.rows != nil && now > x.target.Time {
		x.eventNotes.close()
	}
	x.eventNotes.note(k)
	if x.event.Seq != x.target.Seq {
		return
	}
	if x.rows == nil || result == matched && !x.hasMatched {
		x.judge(k, now, result)
	}
	if result != matched {
		x.waiting[k] = now
	}
}

func (x *miss) judge(k *key, now int64, result outcome) {
	x.target.Time = now
	switch result {
	case matched:
		x.hasMatched = !x.env.IsEarly(now, false)
		x.verdict(verdictMatched, "The condition turned true at this event.")
	case suppressed:
		x.verdict(verdictNoMatch, fmt.Sprintf("The condition turned true at this event, but SUPPRESS drops the key's matches "+
			"from its last one at %s until %s.", words.Time(k.quietUntil-x.program.Suppress), words.Time(k.quietUntil)))
	case stillTrue:
		x.verdict(verdictNoMatch, "The condition was true already. Only turning true is a match, so it must first turn false.")
	case isFalse:
		x.verdict(verdictNoMatch, "The condition is false just after this event.")
		if x.program.WithResolved && k.more.episode.lasts {
			x.rows[0].Explanation += " That ends the key's episode, and gives its resolved row."
		}
	}
	x.rows = append(x.rows, x.trace(x.root, present(now), "")...)
}

// follow reports what time alone made of the target, before the key's next event.
func (x *miss) follow(k *key, now int64, atEnd bool, result outcome) {
	x.waiting[k] = now
	if atEnd && result == matched && !x.hasMatched {
		x.hasMatched = !x.env.IsEarly(now, true)
		x.rows[0].Explanation += fmt.Sprintf(" Time alone turned it true at %s, with this event still the key's latest.", words.Time(now))
	}
	if !atEnd || result == matched && x.hasMatched {
		delete(x.waiting, k)
	}
}

func (x *miss) forgot(k *key, _ int64) {
	x.eventNotes.drop(k)
	delete(x.waiting, k)
}

// trace returns a row for a node asked at a moment, and then the rows of its operands.
func (x *miss) trace(n *node, at moment, remark string) []machine.MissRow {
	holds := x.chain.holds(n, at)
	row := machine.MissRow{Step: n.Text, Outcome: strconv.FormatBool(holds), At: column.StartOf(at.Time)}
	var operands []machine.MissRow
	switch n.Op {
	case Part:
		var culprit column.Position
		row.Explanation, culprit = x.eventNotes.reason(n, at.Position, holds)
		if culprit != nowhere {
			row.At = culprit
		}
	case AndThen:
		row.Explanation, operands = x.traceThen(n, at, holds, remark)
	default:
		row.Explanation = x.joinedReason(n, at)
		operands = append(x.trace(n.left, at, remark), x.trace(n.right, at, remark)...)
	}
	row.Explanation += remark
	return append([]machine.MissRow{row}, operands...)
}

func (x *miss) joinedReason(n *node, at moment) string {
	switch left, right := x.chain.holds(n.left, at), x.chain.holds(n.right, at); {
	case left && right:
		return "Both sides are true."
	case left:
		return "Only the left side is true."
	case right:
		return "Only the right side is true."
	default:
		return "Neither side is true."
	}
}

// traceThen shows the left side at the first start of the right where it is true, or else at the first start.
func (x *miss) traceThen(n *node, at moment, holds bool, remark string) (string, []machine.MissRow) {
	right := x.trace(n.right, at, remark)
	starts := append([]moment(nil), x.chain.starts(n.right, at)...)
	x.chain.stack = x.chain.stack[:0]
	if len(starts) == 0 {
		left := x.trace(n.left, moment{Position: x.wouldStart(n.right, at.Position)}, " This decided nothing, since what must follow it is false.")
		return "What follows AND THEN is false, so what comes before it is only shown where that would have started.", append(left, right...)
	}
	shown := starts[0]
	for _, start := range starts {
		if x.chain.holds(n.left, start) {
			shown = start
			break
		}
	}
	reason := fmt.Sprintf("What follows AND THEN started %s, and what comes before it was %t then.", momentText(shown.Position), holds)
	if !holds && len(starts) > 1 {
		reason += fmt.Sprintf(" It was false at each of the %d starts.", len(starts))
	}
	return reason, append(x.trace(n.left, shown, remark), right...)
}

// wouldStart returns where a node would start if its periods held.
func (x *miss) wouldStart(n *node, at column.Position) column.Position {
	switch n.Op {
	case Part:
		return earliestStart(&n.Function, x.chain.key.track(n.track), at)
	case AndThen:
		return x.wouldStart(n.left, x.wouldStart(n.right, at))
	default:
		return earlier(x.wouldStart(n.left, at), x.wouldStart(n.right, at))
	}
}

func (x *miss) Answer() (machine.Answer, error) {
	if x.rows == nil {
		x.verdict(verdictNoMatch, fmt.Sprintf("The query reads no event with _seq %d.", x.target.Seq))
		x.rows[0].At = nowhere
	}
	due := column.Never
	for k, askedAt := range x.waiting {
		due = min(due, x.nextTurn(k, askedAt, matched))
	}
	if due != column.Never && !x.hasMatched {
		x.rows[0].Outcome = verdictOpen
		x.rows[0].Explanation += fmt.Sprintf(" If the key has no further event, it turns true once the clock passes %s.", words.Time(due))
	}
	return machine.Answer{Miss: x.rows}, x.frame.Err
}

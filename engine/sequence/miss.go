package sequence

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// miss is the report of EXPLAIN MISS.
type miss struct {
	m   *matcher
	seq uint64
	// story is the best one. There are several if an inner pattern's matches share the sequence number.
	story *story
	// unfit says why the event did not fit the first step.
	unfit *machine.MissRow
}

func (r *miss) see(e *column.Event) {
	if e.Seq != r.seq {
		return
	}
	first := &r.m.steps[0]
	name := r.m.name(first.component)
	row := r.row(first.component, "rejected", e.Position, "")
	if !first.takes[e.Input] {
		if r.unfit != nil {
			return
		}
		row.Explanation = fmt.Sprintf("_seq %d is an event of %s, but a match begins with %s.", e.Seq, r.m.Inputs[e.Input].Name, row.Step)
	} else if inPartition, failed := r.m.screen(first.component); !inPartition {
		row.Explanation = fmt.Sprintf("_seq %d is in no partition of %s: a value there is NULL, or not the one required.", e.Seq, r.m.Partition)
	} else if failed != nil {
		row.Explanation = fmt.Sprintf("_seq %d cannot be %s, because %s is not true.", e.Seq, name, r.m.Conjuncts[failed.index].Text)
	} else {
		return
	}
	r.unfit = &row
}

func (r *miss) add(s *story) {
	if best := r.story; best == nil || !best.matched && (s.matched || !best.open && (s.open || !best.early && (s.early || best.best.before(s.best)))) {
		r.story = s
	}
}

func (r *miss) row(component int, outcome string, at column.Position, explanation string) machine.MissRow {
	return machine.MissRow{Step: r.m.Components[component].Text, Outcome: outcome, At: at, Explanation: explanation}
}

func (r *miss) answer(int64) machine.Answer {
	verdict := machine.MissRow{Step: "result", Outcome: "no match", At: column.StartOf(column.Never)}
	s := r.story
	switch {
	case s == nil && r.unfit == nil:
		verdict.Explanation = fmt.Sprintf("The query reads no event with _seq %d.", r.seq)
		return machine.Answer{Miss: []machine.MissRow{verdict}}
	case s == nil:
		verdict.At, verdict.Explanation = r.unfit.At, r.unfit.Explanation
		return machine.Answer{Miss: []machine.MissRow{verdict, *r.unfit}}
	}
	verdict.At = s.start
	var ending []machine.MissRow
	switch {
	case s.matched, s.early && !s.open:
		verdict.Outcome = "matched"
		verdict.Explanation = fmt.Sprintf("_seq %d began a match, decided at %s.", r.seq, words.Time(s.matchTime))
	case s.open:
		verdict.Outcome = "still open"
		ending = r.waitingRows(s)
		verdict.Explanation = ending[len(ending)-1].Explanation
	default:
		ending = r.obstacleRows(s, s.cause, s.end)
		for _, row := range ending {
			verdict.Explanation = strings.TrimSpace(verdict.Explanation + " " + row.Explanation)
		}
	}
	if s.partial && !s.matched {
		verdict.Explanation += " There were too many combinations to follow all, so another may have come further."
	}
	return machine.Answer{Miss: slices.Concat([]machine.MissRow{verdict}, r.pathRows(s), ending)}
}

// pathRows has a row for each step that the best attempt bound.
func (r *miss) pathRows(s *story) []machine.MissRow {
	const mostListed = 10
	var rows []machine.MissRow
	for path := s.path; len(path) > 0; {
		step := &r.m.steps[path[0].step]
		count := 0
		var seqs []string
		for ; count < len(path) && path[count].step == step.index; count++ {
			if count < mostListed {
				seqs = append(seqs, strconv.FormatUint(path[count].at.Seq, 10))
			}
		}
		if count > mostListed {
			seqs[mostListed-1] = fmt.Sprintf("... %d", path[count-1].at.Seq)
		}
		text := fmt.Sprintf("%s is _seq %s.", r.m.name(step.component), seqs[0])
		if step.run {
			text = fmt.Sprintf("The run %s has %s: _seq %s.", r.m.name(step.component), words.Counted(int64(count), "event"), strings.Join(seqs, ", "))
		}
		rows = append(rows, r.row(step.component, "bound", path[0].at, text))
		path = path[count:]
	}
	return rows
}

func (r *miss) waitingRows(s *story) []machine.MissRow {
	if s.deadline != nil {
		n := r.m.trailing[len(r.m.trailing)-1]
		text := fmt.Sprintf("It will be decided once the clock passes the deadline, %s, unless %s comes by then. The clock is at %s.",
			words.Time(*s.deadline), r.m.name(n.component), words.Time(r.m.clock))
		return []machine.MissRow{r.row(n.component, "waiting", column.StartOf(*s.deadline), text)}
	}
	until, limit := column.Never, "Without WITHIN it waits for ever."
	if r.m.Within > 0 {
		until = s.start.Time + r.m.Within
		limit = fmt.Sprintf("Its window ends at %s, and the clock is at %s.", words.Time(until), words.Time(r.m.clock))
	}
	text := "It can still match with other events. " + limit
	if s.cause.kind < negationFound && !s.early {
		text = fmt.Sprintf("It is waiting for %s. %s", r.m.need(s.best), limit)
	}
	return append(r.obstacleRows(s, s.cause), r.row(r.m.awaited(s.best).component, "waiting", column.StartOf(until), text))
}

// obstacleRows has a row for each obstacle, up to one that settles the matter.
func (r *miss) obstacleRows(s *story, obstacles ...obstacle) []machine.MissRow {
	var rows []machine.MissRow
	awaited := r.m.awaited(s.best).component
	for _, o := range obstacles {
		switch o.kind {
		case windowClosed:
			rows = append(rows, r.row(awaited, "expired", o.at, fmt.Sprintf("It still needed %s when its window of %s (WITHIN) ended, at %s.",
				r.m.need(s.best), words.Duration(r.m.Within), words.Time(o.at.Time))))
		case contiguityBroken:
			rows = append(rows, r.row(awaited, "interrupted", o.at, fmt.Sprintf("It needed %s, but _seq %d came next, and %s does not let it pass over that.",
				r.m.need(s.best), o.at.Seq, r.m.Strategy)))
		case ownCheckFailed, checkFailed:
			rows = append(rows, r.row(o.component, "rejected", o.at, r.refusalText(s, o)))
		case noDeadline:
			return append(rows, r.row(o.component, "expired", o.at, fmt.Sprintf("It was complete, but the UNTIL of %s is NULL, so it has no deadline.", r.m.name(o.component))))
		case negationFound:
			return append(rows, r.row(o.component, "negated", o.at, r.negationText(o)))
		case matchSuppressed:
			return append(rows, machine.MissRow{Step: "SUPPRESS", Outcome: "dropped", At: o.at, Explanation: fmt.Sprintf(
				"It was complete, but SUPPRESS FOR %s dropped it: its partition had a match at %s, ending with _seq %d.",
				words.Duration(r.m.Suppress), words.Time(o.at.Time), o.at.Seq)})
		case matchSkipped:
			return append(rows, machine.MissRow{Step: "AFTER MATCH SKIP", Outcome: "dropped", At: o.at, Explanation: fmt.Sprintf(
				"AFTER MATCH SKIP PAST LAST EVENT dropped it: it does not begin after _seq %d, the last event of its partition's match at %s.",
				o.at.Seq, words.Time(o.at.Time))})
		}
	}
	return rows
}

func (r *miss) refusalText(s *story, o obstacle) string {
	name, conjunct := r.m.name(o.component), r.m.Conjuncts[o.check.index].Text
	if slices.Contains(r.m.finish.checks, o.check) {
		return fmt.Sprintf("With the run %s ending at _seq %d, %s is not true.", name, o.at.Seq, conjunct)
	}
	role := "be " + name
	if r.m.Components[o.component].Run {
		role = "join the run " + name
	}
	text := fmt.Sprintf("_seq %d cannot %s, because %s is not true.", o.at.Seq, role, conjunct)
	if s.refusals > 1 {
		text += fmt.Sprintf(" Conjuncts turned away %s too.", words.Counted(s.refusals-1, "other event"))
	}
	return text
}

func (r *miss) negationText(o obstacle) string {
	var place string
	switch n := r.m.negationOf(o.component); n.before {
	case 0:
		place = fmt.Sprintf("before %s, within %s of the last event", r.m.name(r.m.steps[0].component), words.Duration(r.m.Within))
	case len(r.m.steps):
		place = fmt.Sprintf("after %s, by the deadline", r.m.name(r.m.last().component))
	default:
		place = fmt.Sprintf("between %s and %s", r.m.name(r.m.steps[n.before-1].component), r.m.name(r.m.steps[n.before].component))
	}
	return fmt.Sprintf("_seq %d counts as the negated %s, and no such event may come %s.", o.at.Seq, r.m.name(o.component), place)
}

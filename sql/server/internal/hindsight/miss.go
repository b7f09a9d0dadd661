package hindsight

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/storage/column"
)

// Miss answers EXPLAIN MISS.
func (s *Subject) Miss(ctx *sql.Context, seq uint64) ([]machine.MissRow, error) {
	if s.history != nil {
		return s.missOfPattern(ctx, seq)
	}
	h, err := s.hear(ctx, nil, seq)
	if err != nil {
		return nil, err
	}
	if h.verdict() != matched {
		h.join(h.kept)
	}
	return h.story, nil
}

// inquest finds out what a pattern made of one event.
type inquest struct {
	*Subject
	event
	// table is what the pattern's rows say.
	table sightings
	story
	// teller is the tenure that the story is about.
	teller *tenure
}

type event struct {
	column.Position
	stream *catalog.Stream
}

// locate looks for an event in the streams of every tenure that can be run.
func (s *Subject) locate(ctx *sql.Context, seq uint64) (e event, err error) {
	var asked []*catalog.Stream
	for _, t := range slices.Backward(s.tenures) {
		if !s.load(ctx, t) {
			continue
		}
		streams := slices.DeleteFunc(t.definitions.StreamsOf(t.Definition), func(stream *catalog.Stream) bool { return slices.Contains(asked, stream) })
		asked = append(asked, streams...)
		if e.stream, e.Position, err = backtest.Locate(s.scope.Engine.Log, streams, seq); !errors.Is(err, backtest.ErrNoSuchEvent) {
			return e, err
		}
	}
	return e, cmp.Or(err, backtest.ErrNoSuchEvent)
}

// couldHave reports whether an event was stored in time for a tenure, and in one of its streams as far as those are known.
func (t *tenure) couldHave(e event) bool {
	return e.Seq <= t.MaxSeq && (t.plan == nil || slices.Contains(t.definitions.StreamsOf(t.Definition), e.stream))
}

func (s *Subject) missOfPattern(ctx *sql.Context, seq uint64) ([]machine.MissRow, error) {
	// It refuses a query that has no attempts.
	if _, err := s.plan.Program.Explain(machine.Env{}, machine.Question{Topic: machine.Miss, Event: column.Position{Seq: seq}}); err != nil {
		return nil, err
	}
	e, err := s.locate(ctx, seq)
	q := &inquest{Subject: s, event: e, table: sightings{seq: seq}}
	if errors.Is(err, backtest.ErrNoSuchEvent) {
		return q.ofErasedEvent(ctx, err)
	} else if err != nil {
		return nil, err
	}
	selected := live.AllRows()
	selected.From = e.Time
	selected.Through = min(e.Time+slices.MaxFunc(s.tenures, func(a, b *tenure) int { return cmp.Compare(a.Lookback, b.Lookback) }).Lookback, column.Never)
	if err := s.eachRow(ctx, selected, q.table.addRow); err != nil {
		return nil, err
	}
	if q.table.started != nil {
		err = q.tellMatch(ctx)
	} else {
		err = q.tellMiss(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := q.contrast(ctx); err != nil {
		return nil, err
	}
	if q.verdict() != matched {
		q.join(q.table)
	}
	return q.story, nil
}

func (q *inquest) ofErasedEvent(ctx *sql.Context, errMissing error) ([]machine.MissRow, error) {
	if err := q.eachRow(ctx, live.AllRows(), q.table.addRow); err != nil {
		return nil, err
	}
	q.Position = column.Position{Time: column.Never, Seq: q.table.seq}
	switch {
	case q.table.started != nil:
		q.story = q.storyOfRow()
	case q.table.joined != nil:
		q.story = newStory(noMatch, q.Position, "")
		q.join(q.table)
	default:
		return nil, errMissing
	}
	q.note(notef("erased", "The event is no longer stored, but the row stays until REBUILD."))
	return q.story, nil
}

// storyOfRow tells of the match that the event started from its row alone.
func (q *inquest) storyOfRow() story {
	const mostListed = 100
	row := q.table.started
	told := newStory(matched, q.Position, fmt.Sprintf("_seq %d began %s, decided at %s.", q.Seq, row.name(), calendar.Spell(row.time)))
	for _, e := range row.events[:min(len(row.events), mostListed)] {
		at := column.Position{Time: column.Never, Seq: e.Seq}
		told = append(told, machine.MissRow{Step: e.Variable, Outcome: "bound", At: at, Explanation: fmt.Sprintf("%s is _seq %d.", e.Variable, e.Seq)})
	}
	return told
}

// tellMatch is for an event that started a row of the table.
func (q *inquest) tellMatch(ctx *sql.Context) error {
	row := q.table.started
	t := q.tenureOfRow(ctx, row)
	q.story, q.teller = q.storyOfRow(), t
	if t == nil {
		q.note(notef("replaced", "Version %d made that row, and cannot be run again.", row.version))
		return nil
	}
	h, err := q.hear(ctx, t, q.Seq)
	switch {
	case err != nil:
		return err
	case row.isSame(h.kept.started):
		q.story = h.story
	default:
		q.note(cmp.Or(q.erased(t, q.Time-t.Lookback), q.unsure(t), notef("replaced", "The stored events no longer give that match.")))
	}
	if t != q.current() {
		q.note(q.replaced(t))
	}
	return nil
}

// tellMiss goes by the current tenure if the event can still start a match there, and else by the first that was done with it.
func (q *inquest) tellMiss(ctx *sql.Context) error {
	current := q.current()
	q.story = newStory(noMatch, q.Position, "")
	isSettled := false
	for _, t := range q.tenures {
		mayBeOpen := t == current && q.Time+t.Lookback >= t.Through.Time
		if isSettled && !mayBeOpen {
			continue
		}
		if q.load(ctx, t); !t.couldHave(q.event) && (t != current || q.Seq <= t.MaxSeq) {
			continue
		}
		told, err := q.missUnder(ctx, t)
		if err != nil {
			return err
		}
		if told == nil || isSettled && told.verdict() != stillOpen {
			continue
		}
		// What was open when its version ended may have gone on under the next.
		isSettled = told.verdict() != stillOpen
		if !isSettled && t != current {
			told = newStory(noMatch, q.Position, fmt.Sprintf("What _seq %d began was still open when the pattern was replaced.", q.Seq))
		}
		q.story, q.teller = told, t
	}
	switch {
	case q.teller == nil:
		q.story[0].Explanation = fmt.Sprintf("No version of the pattern has had _seq %d, and today's does not read %s.", q.Seq, catalog.Describe(q.stream))
	case q.teller != current:
		q.note(q.replaced(q.teller))
	}
	return nil
}

// missUnder tells what one tenure made of an event that started no row. It returns nil if that ended before the event.
func (q *inquest) missUnder(ctx *sql.Context, t *tenure) (told story, err error) {
	isReached := !t.Through.Before(q.Position) && q.Seq <= t.MaxSeq
	switch late := t.late(q.Position); {
	case late.Explanation != "":
		told = newStory(noMatch, q.Position, "")
		told.add(late)
		return told, nil
	case !isReached && t != q.current():
		return nil, nil
	case !isReached:
		told = newStory(stillOpen, q.Position, fmt.Sprintf("The pattern has not come to _seq %d yet.", q.Seq))
		told.note(q.held(ctx))
		return told, nil
	case t.plan == nil:
		return newStory(noMatch, q.Position, fmt.Sprintf("_seq %d began no row of the table. The version that had it cannot be run again.", q.Seq)), nil
	}
	h, err := q.hear(ctx, t, q.Seq)
	if err != nil {
		return nil, err
	}
	doubt := cmp.Or(q.erased(t, q.Time-t.Lookback), q.unsure(t))
	switch {
	case h.kept.started != nil:
		h.story[0].Outcome = noMatch
		h.story[0].Explanation = fmt.Sprintf("The stored events give a match from _seq %d, decided at %s, but the table has no such row.", q.Seq, calendar.Spell(h.kept.started.time))
		if q.history.HasExpiredRows {
			h.note(notef("expired", "The pattern's RETENTION has dropped old rows."))
		}
	case h.verdict() == stillOpen && t == q.current():
		h.note(q.heldUp(ctx))
	case h.verdict() != stillOpen && h.early.started != nil:
		h.story[0].Outcome = noMatch
		h.story[0].Explanation = fmt.Sprintf("_seq %d would have begun a match, decided at %s.", q.Seq, calendar.Spell(h.early.started.time))
		h.note(q.began(t))
	case h.verdict() != stillOpen && !t.After.Before(q.Position) && t == q.tenures[0]:
		h.note(q.began(t))
	}
	h.note(doubt)
	return h.story, nil
}

// heldUp leaves out a clock that only lacks a later event, which an open attempt's own story covers.
func (q *inquest) heldUp(ctx *sql.Context) note {
	if held := q.held(ctx); held.cause != "held" || q.hasLaterEvents() || WaitOf(ctx, q.scope, q.history.Status).IsStuck {
		return held
	}
	return note{}
}

// late has no Explanation if the tenure did not leave the event out.
func (t *tenure) late(at column.Position) machine.MissRow {
	by := ingest.LateBy(t.Late, at)
	if by == 0 {
		return machine.MissRow{}
	}
	text := fmt.Sprintf("_seq %d came %s late, when the pattern's clock was at %s, and was left out.", at.Seq, spellDuration(by), calendar.Spell(at.Time+by))
	return machine.MissRow{Step: patternStep, Outcome: "late", At: at, Explanation: text}
}

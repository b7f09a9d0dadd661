package hindsight

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/storage/column"
)

// contrast adds what a backtest says of the event, where that may not be what the pattern made of it.
func (q *inquest) contrast(ctx *sql.Context) error {
	t := q.teller
	hasNotes := slices.ContainsFunc(q.story, func(row machine.MissRow) bool { return row.Step == patternStep })
	if !hasNotes && (t == nil || len(q.notesOn(ctx, t, q.Time, q.Time+t.Lookback)) == 0) {
		return nil
	}
	h, err := q.hear(ctx, nil, q.Seq)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, backtest.ErrNoSuchEvent):
		q.sayOfBacktest(noMatch, "Today's query does not read its stream.")
		return nil
	case err != nil:
		q.sayOfBacktest("failed", fmt.Sprintf("A backtest fails: %v.", err))
		return nil
	}
	isUntold := len(q.story) <= 2 && hasNotes && q.verdict() != matched
	differs := h.verdict() != q.verdict() || h.verdict() == matched && !q.table.started.isSame(h.kept.started)
	joins := h.kept.joined != nil && q.table.joined == nil && q.verdict() != matched
	if !differs && !joins && !isUntold {
		return nil
	}
	if t != nil {
		if err := q.blame(ctx, t, h); err != nil {
			return err
		}
	}
	switch {
	case h.verdict() == matched && q.verdict() == matched:
		q.sayOfBacktest(matched, fmt.Sprintf("In a backtest it begins another match, decided at %s.", calendar.Spell(h.kept.started.time)))
	case h.verdict() == matched:
		q.sayOfBacktest(matched, fmt.Sprintf("In a backtest it begins a match, decided at %s.%s", calendar.Spell(h.kept.started.time), q.remedy(h.kept.started)))
	case joins:
		q.sayOfBacktest(h.verdict(), fmt.Sprintf("In a backtest it is part of a match, decided at %s.%s", calendar.Spell(h.kept.joined.time), q.remedy(h.kept.joined)))
	case q.verdict() == matched:
		q.sayOfBacktest(h.verdict(), fmt.Sprintf("A backtest has no such match: %s %s", h.story[0].Explanation, q.rebuild("remove the row")))
	default:
		q.sayOfBacktest(h.verdict(), "In a backtest: "+h.story[0].Explanation)
	}
	return nil
}

func (q *inquest) sayOfBacktest(outcome, text string) {
	q.add(machine.MissRow{Step: backtestStep, Outcome: outcome, At: column.StartOf(column.Never), Explanation: text})
}

// blame names the late events in a backtest's story, or else all that may have made the difference.
func (q *inquest) blame(ctx *sql.Context, t *tenure, h *hearing) error {
	const mostBlamed = 3
	seqs := []uint64{q.Seq}
	for _, row := range h.story {
		seqs = append(seqs, row.At.Seq)
	}
	for _, found := range []*sighting{h.kept.started, h.kept.joined} {
		for i := 0; found != nil && i < len(found.events); i++ {
			seqs = append(seqs, found.events[i].Seq)
		}
	}
	slices.Sort(seqs)
	blamed := 0
	for _, seq := range slices.Compact(seqs) {
		if blamed == mostBlamed || !t.hasLateCommit(seq) {
			continue
		}
		e, err := q.locate(ctx, seq)
		if err != nil && !errors.Is(err, backtest.ErrNoSuchEvent) {
			return err
		}
		if late := t.late(e.Position); late.Explanation != "" {
			q.add(late)
			blamed++
		}
	}
	if blamed > 0 || slices.ContainsFunc(q.story, func(row machine.MissRow) bool { return row.Step == patternStep && row.Outcome != "erased" }) {
		return nil
	}
	for _, n := range q.notesOn(ctx, t, q.Time, q.Time+t.Lookback) {
		q.note(n)
	}
	return nil
}

func (t *tenure) hasLateCommit(seq uint64) bool {
	return ingest.LateBy(t.Late, column.Position{Time: column.Beginning, Seq: seq}) > 0
}

// remedy says, after a space, how the table can come by a backtest's match.
func (q *inquest) remedy(found *sighting) string {
	through, origin := q.current().Through, q.history.Origin
	decided := found.decided
	switch {
	case q.verdict() == stillOpen && !slices.ContainsFunc(q.story, func(row machine.MissRow) bool { return row.Outcome == "late" }):
		return ""
	case !origin.Before(decided):
		return " Only a pattern without FROM NOW can have it."
	case through.Before(decided):
		return " " + q.rebuild("match it, once the pattern has come that far")
	}
	return " " + q.rebuild("match it")
}

func (q *inquest) rebuild(effect string) string {
	switch {
	case !q.history.CanRebuild:
		return "REBUILD is refused, since RETENTION has dropped events that the query depends on."
	case len(q.history.Tables) > 0:
		return fmt.Sprintf("%s would %s, unless today's rows of its tables change that.", q.alter("REBUILD"), effect)
	}
	return fmt.Sprintf("%s would %s.", q.alter("REBUILD"), effect)
}

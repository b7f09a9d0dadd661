package hindsight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/storage/column"
)

// The verdicts of EXPLAIN MISS.
const matched, noMatch, stillOpen = "matched", "no match", "still open"

// The steps of the rows that are about no part of the query.
const patternStep, backtestStep = "pattern", "backtest"

// sighting is a match that has to do with the event asked about: a row of the table, or with no id one that a run found.
type sighting struct {
	id          uint64
	version     int64
	start, time int64
	opener      uint64
	events      []live.Named
	// decided is known only from a run.
	decided column.Position
}

func (s *sighting) isSame(other *sighting) bool {
	sameSeq := func(a, b live.Named) bool { return a.Seq == b.Seq }
	return s != nil && other != nil && s.start == other.start && s.time == other.time && slices.EqualFunc(s.events, other.events, sameSeq)
}

func (s *sighting) name() string {
	if s.id == 0 {
		return "a match"
	}
	return fmt.Sprintf("match %d", s.id)
}

// sightings has the first match that the event started, and the first that it is only part of.
type sightings struct {
	seq             uint64
	started, joined *sighting
	// others counts the further ones that it is part of.
	others uint64
}

// add calls describe only for a match that it keeps.
func (f *sightings) add(opener uint64, isIn bool, describe func() *sighting) {
	switch {
	case opener == f.seq:
		if f.started == nil {
			f.started = describe()
		}
	case isIn && f.joined == nil:
		f.joined = describe()
	case isIn:
		f.others++
	}
}

func (f *sightings) addMatch(m *machine.Match, decided column.Position) {
	f.add(m.StartedBy(), slices.ContainsFunc(m.Events, func(e machine.Bound) bool { return e.Seq == f.seq }), func() *sighting {
		s := &sighting{start: m.Start, time: m.Time, opener: m.StartedBy(), decided: decided}
		for _, e := range m.Events {
			s.events = append(s.events, live.Named{Variable: e.Variable, Seq: e.Seq})
		}
		return s
	})
}

func (f *sightings) addRow(row *live.Row) {
	isIn := false
	opener := row.Events(func(e live.Named) { isIn = isIn || e.Seq == f.seq })
	f.add(opener, isIn, func() *sighting { return sightingOf(row) })
}

func sightingOf(row *live.Row) *sighting {
	s := &sighting{id: row.ID, version: row.Version, start: row.Start, time: row.Time}
	s.opener = row.Events(func(e live.Named) { s.events = append(s.events, e) })
	return s
}

// hearing is what one run says of the event.
type hearing struct {
	story
	// kept are about the matches for the table, and early about those from before the tenure began.
	kept, early sightings
}

// hear runs a loaded tenure, or with none a backtest.
func (s *Subject) hear(ctx *sql.Context, t *tenure, seq uint64) (*hearing, error) {
	h := &hearing{kept: sightings{seq: seq}, early: sightings{seq: seq}}
	answer, err := s.ask(ctx, t, machine.Question{Topic: machine.Miss, Event: column.Position{Seq: seq}}, func(m *machine.Match, decided column.Position) {
		if t == nil || t.After.Before(decided) {
			h.kept.addMatch(m, decided)
		} else {
			h.early.addMatch(m, decided)
		}
	})
	if err != nil {
		return nil, err
	}
	h.story = answer.Miss
	if h.kept.started != nil { // a condition's own verdict is about the moment of the event, and time may have done the rest
		h.story[0].Outcome = matched
	}
	if h.verdict() == noMatch {
		h.story, err = s.tellOfInner(ctx, t, seq, h.story)
	}
	return h, err
}

// story is the rows of EXPLAIN MISS. The first has the verdict, and sums up the others.
type story []machine.MissRow

func newStory(verdict string, at column.Position, explanation string) story {
	return story{{Step: "result", Outcome: verdict, At: at, Explanation: explanation}}
}

func (s story) verdict() string { return s[0].Outcome }

func (s *story) add(row machine.MissRow) {
	if row.Explanation == "" || slices.Contains(*s, row) {
		return
	}
	*s = append(*s, row)
	(*s)[0].Explanation = strings.TrimSpace((*s)[0].Explanation + " " + row.Explanation)
}

func (s *story) note(n note) {
	s.add(machine.MissRow{Step: patternStep, Outcome: n.cause, At: column.StartOf(column.Never), Explanation: n.text})
}

// join says first of all which match the event is part of, if any.
func (s *story) join(f sightings) {
	in := f.joined
	if in == nil {
		return
	}
	role := "part of"
	if at := slices.IndexFunc(in.events, func(e live.Named) bool { return e.Seq == f.seq }); in.events[at].Variable != "" {
		role = in.events[at].Variable + " in"
	}
	text := fmt.Sprintf("_seq %d is %s %s, which _seq %d began and which was decided at %s", f.seq, role, in.name(), in.opener, calendar.Spell(in.time))
	if in.opener == machine.NoOpener {
		text = fmt.Sprintf("_seq %d is the latest event of %s, which repeats or resolves its key's episode at %s", f.seq, in.name(), calendar.Spell(in.time))
	}
	if f.others > 0 {
		text += fmt.Sprintf(", and it is in %d more", f.others)
	}
	row := machine.MissRow{Step: strings.TrimPrefix(in.name(), "a "), Outcome: "in match", At: column.StartOf(in.time), Explanation: text + "."}
	*s = append(*s, row)
	if s.verdict() == noMatch {
		row.Explanation += " It began none itself."
	}
	(*s)[0].Explanation = strings.TrimSpace(row.Explanation + " " + (*s)[0].Explanation)
}

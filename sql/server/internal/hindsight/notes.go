package hindsight

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// note is one way in which a pattern has not had all that a backtest has. The zero note is none.
type note struct{ cause, text string }

func notef(cause, format string, arguments ...any) note {
	return note{cause, fmt.Sprintf(format, arguments...)}
}

func (s *Subject) alter(action string) string {
	return "ALTER PATTERN " + syntax.QuoteName(s.history.Pattern.Name) + " " + action
}

// held says why the pattern has come no further.
func (s *Subject) held(ctx *sql.Context) note {
	h, at := s.history, "before its first event"
	if through := s.current().Through.Time; through > column.Beginning {
		at = "at " + calendar.Spell(through)
	}
	switch {
	case h.State == live.Paused:
		return notef("paused", "The pattern is paused %s; %s goes on.", at, s.alter("RESUME"))
	case h.State == live.Failed:
		return notef("failed", "The pattern has failed %s (%s); mend that, then %s.", at, s.scope.FailureOf(ctx, h.Status), s.alter("RESUME"))
	case h.Behind || h.State == live.Building:
		return notef("behind", "The pattern is still catching up, and is %s.", at)
	}
	if wait := WaitOf(ctx, s.scope, h.Status); wait.For != "" {
		return notef("held", "The pattern's clock stands %s, waiting for %s.", at, wait.For)
	}
	return note{}
}

// began says where a tenure's rows begin, if that is after the start of history.
func (s *Subject) began(t *tenure) note {
	switch {
	case t.After.Time == column.Beginning:
		return note{}
	case t == s.tenures[0] && t.After == s.history.Origin:
		return notef("before", "The pattern began FROM NOW at %s, and keeps only the matches decided after that.", calendar.Spell(t.After.Time))
	}
	return notef("replaced", "Version %d took over at %s, and keeps only the matches decided after that.", t.Definition.Version, calendar.Spell(t.After.Time))
}

// erased is about the events from a time on that a loaded tenure may have had, and that are no longer stored.
func (s *Subject) erased(t *tenure, from int64) note {
	erasures := s.scope.Engine.Log.Erasures(t.definitions.StreamsOf(t.Definition))
	switch horizon := s.history.Horizon; {
	case erasures > t.Erasures:
		return notef("erased", "Events have been erased since the pattern began, and it may have had some that this answer lacks.")
	case horizon > max(from, column.Beginning):
		return notef("erased", "RETENTION has dropped events up to %s, and the pattern may have had some that this answer lacks.", calendar.Spell(horizon-1))
	}
	return note{}
}

// unsure is about what is not kept of a tenure that has ended.
func (s *Subject) unsure(t *tenure) note {
	switch {
	case t == s.current():
	case t.MoreLate:
		return notef("late", "Only the last of the late events of version %d are known.", t.Definition.Version)
	case len(catalog.ReadBy[*catalog.Table](t.definitions, t.Definition)) > 0:
		return notef("replaced", "Version %d may have read other rows of its tables than this answer does.", t.Definition.Version)
	}
	return note{}
}

// hasLate reports whether a tenure may have left out events between two times.
func (t *tenure) hasLate(from, to int64) bool {
	return slices.ContainsFunc(t.Late, func(span ingest.LateSpan) bool { return span.Oldest <= to && span.Clock > from })
}

// hasLaterEvents reports whether a backtest has a later clock or more events than the pattern has come to.
func (s *Subject) hasLaterEvents() bool {
	through := s.current().Through
	streams := s.scope.Catalog().StreamsOf(s.history.Pattern)
	return s.history.LagEvents > 0 || s.history.Clock > through.Time || slices.ContainsFunc(streams, func(stream *catalog.Stream) bool {
		state := s.scope.Engine.Log.Stream(stream.ID)
		return max(state.Newest, state.Advanced) > through.Time
	})
}

// notesOn lists all that sets a tenure apart from a backtest between two times.
func (s *Subject) notesOn(ctx *sql.Context, t *tenure, from, to int64) (notes []note) {
	if from <= t.After.Time {
		notes = append(notes, s.began(t))
	}
	if t.hasLate(from-t.Lookback, to) {
		notes = append(notes, notef("late", "Late events are left out, as the pattern left them out; %s takes them in.", s.alter("REBUILD")))
	}
	if s.load(ctx, t) {
		notes = append(notes, s.erased(t, from-t.Lookback), s.unsure(t))
	}
	switch {
	case t != s.current():
		notes = append(notes, s.replaced(t))
	case to >= t.Through.Time && s.hasLaterEvents():
		notes = append(notes, s.held(ctx))
	}
	return slices.DeleteFunc(notes, func(n note) bool { return n == note{} })
}

func (s *Subject) replaced(t *tenure) note {
	return notef("replaced", "This is about version %d, which was in force until %s; the pattern now has version %d.",
		t.Definition.Version, calendar.Spell(t.Through.Time), s.history.Pattern.Version)
}

// advise gives notesOn as warnings. A query has no tenure, and none.
func (s *Subject) advise(ctx *sql.Context, t *tenure, from, to int64) {
	if t == nil {
		return
	}
	for _, n := range s.notesOn(ctx, t, from, to) {
		failure.Advise(ctx, "%s", n.text)
	}
}

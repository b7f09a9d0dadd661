package show

import (
	"encoding/json"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/hindsight"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/syntax"
)

var patternListing = listing[*catalog.Pattern]{
	columns: sql.Schema{
		action.TextColumn("name"), action.TextColumn("state"), action.NumberColumn("matches"), action.NumberColumn("late_events"), action.NumberColumn("lag_events"),
		action.TimeColumn("clock"), action.NumberColumn("open_attempts"), action.NumberColumn("state_bytes"), action.TextColumn("error"),
		action.NumberColumn("version"), action.NumberColumn("last_match_id"), {Name: "cpu_seconds", Type: types.Float64}, action.TextColumn("waiting_for"),
	},
	list:    listPatterns,
	more:    sql.Schema{secondsColumn("retention_seconds"), action.TextColumn("comment"), longColumn("definition"), longColumn("inputs"), longColumn("readers")},
	details: patternDetails,
}

func listPatterns(ctx *sql.Context, scope *lookup.Scope, patterns []*catalog.Pattern, add func(*catalog.Pattern, ...any) error) error {
	statuses, err := scope.Engine.Patterns.Status(ctx, patterns...)
	for _, s := range statuses {
		if err == nil {
			err = add(s.Pattern, s.Pattern.Name, string(s.State), s.Matches, s.LateEvents, s.LagEvents,
				action.TimeCell(s.Clock), s.OpenAttempts, s.StateBytes, action.TextCell(scope.FailureOf(ctx, s)), s.Pattern.Version, s.LastID,
				float64(s.Busy.Microseconds())/1e6, action.TextCell(hindsight.WaitOf(ctx, scope, s).For))
		}
	}
	return err
}

// patternDetails takes SELECT, as SHOW CREATE PATTERN does.
func patternDetails(ctx *sql.Context, scope *lookup.Scope, pattern *catalog.Pattern) []any {
	if !scope.Guard.Has(ctx, sql.PrivilegeType_Select, pattern.Database, pattern.Name) {
		return []any{nil, nil, nil, nil, nil}
	}
	definitions, needs := scope.Catalog(), pattern.Needs()
	return []any{
		secondsCell(pattern.Retention), action.TextCell(pattern.Comment), plan.ShowCreatePattern(pattern),
		neighbours(ctx, scope, catalog.ReadBy[catalog.Definition](definitions, pattern), func(id catalog.ID) bool { return !slices.Contains(needs, id) }),
		neighbours(ctx, scope, definitions.Dependents(pattern.ID), func(catalog.ID) bool { return false }),
	}
}

func (p *Planner) createPattern(ctx *sql.Context, name syntax.Name) (action.Action, error) {
	pattern, err := lookup.Find[*catalog.Pattern](ctx, p.scope, sql.PrivilegeType_Select, name)
	if err != nil {
		return action.Action{}, err
	}
	return definitionText("Pattern", pattern.Name, plan.ShowCreatePattern(pattern)), nil
}

// LateEvents plans SHOW LATE EVENTS.
func (p *Planner) LateEvents(ctx *sql.Context, st *syntax.ShowLateEvents) (action.Action, error) {
	pattern, err := lookup.Find[*catalog.Pattern](ctx, p.scope, sql.PrivilegeType_Select, st.Pattern)
	if err == nil {
		err = p.scope.RequireInputsOf(ctx, pattern)
	}
	columns := sql.Schema{
		action.TextColumn("stream"), action.NumberColumn(relation.SeqColumn), action.TimeColumn("time"), action.TimeColumn("clock"), {Name: "event", Type: types.JSON},
	}
	return action.Listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		listed := int64(0)
		return p.scope.Engine.Patterns.LateEvents(ctx, pattern, func(e *live.LateEvent) error {
			if listed++; st.Limit != nil && listed > *st.Limit {
				return action.ErrEnough
			}
			return add(e.Stream.Name, e.Seq, action.TimeCell(e.Time), action.TimeCell(e.Clock), hindsight.EventJSON(e.Stream.Columns, e.Values))
		})
	}), err
}

// neighbour is an object that a pattern reads or feeds.
type neighbour struct {
	Kind   string `json:"kind"`
	Schema string `json:"schema"`
	Name   string `json:"name"`
	// Indirect tells that it is read only through an inner pattern.
	Indirect bool `json:"indirect,omitempty"`
}

// neighbours lists as JSON those of some objects that the user may know of. Who can read a pattern can see its sinks.
func neighbours(ctx *sql.Context, scope *lookup.Scope, objects []catalog.Definition, isIndirect func(catalog.ID) bool) string {
	listed := []neighbour{}
	for _, d := range objects {
		if o := d.Base(); d.Kind() == "sink" || scope.Guard.Sees(ctx, o.Database, o.Name) {
			listed = append(listed, neighbour{Kind: d.Kind(), Schema: o.Database, Name: o.Name, Indirect: isIndirect(o.ID)})
		}
	}
	encoded, _ := json.Marshal(slices.Compact(listed)) // strings always marshal
	return string(encoded)
}

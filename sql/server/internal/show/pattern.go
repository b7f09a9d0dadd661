package show

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

var patternListing = listing[*catalog.Pattern]{
	columns: sql.Schema{
		action.TextColumn("name"), action.TextColumn("state"), action.NumberColumn("matches"), action.NumberColumn("late_events"), action.NumberColumn("lag_events"),
		action.TimeColumn("clock"), action.NumberColumn("open_attempts"), action.NumberColumn("state_bytes"), action.TextColumn("error"),
		action.NumberColumn("version"), action.NumberColumn("last_match_id"), {Name: "cpu_seconds", Type: types.Float64},
	},
	list:    listPatterns,
	more:    sql.Schema{secondsColumn("retention_seconds"), action.TextColumn("comment"), longColumn("definition")},
	details: patternDetails,
}

func listPatterns(ctx *sql.Context, scope *lookup.Scope, patterns []*catalog.Pattern, add func(*catalog.Pattern, ...any) error) error {
	statuses, err := scope.Engine.Patterns.Status(ctx, patterns...)
	for _, s := range statuses {
		if err == nil {
			err = add(s.Pattern, s.Pattern.Name, string(s.State), s.Matches, s.LateEvents, s.LagEvents,
				action.TimeCell(s.Clock), s.OpenAttempts, s.StateBytes, action.TextCell(scope.FailureOf(ctx, s)), s.Pattern.Version, s.LastID,
				float64(s.Busy.Microseconds())/1e6)
		}
	}
	return err
}

// patternDetails takes SELECT, as SHOW CREATE PATTERN does.
func patternDetails(ctx *sql.Context, scope *lookup.Scope, pattern *catalog.Pattern) []any {
	if !scope.Guard.Has(ctx, sql.PrivilegeType_Select, pattern.Database, pattern.Name) {
		return []any{nil, nil, nil}
	}
	return []any{secondsCell(pattern.Retention), action.TextCell(pattern.Comment), plan.ShowCreatePattern(pattern)}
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
			return add(e.Stream.Name, e.Seq, action.TimeCell(e.Time), action.TimeCell(e.Clock), eventJSON(e.Stream.Columns, e.Values))
		})
	}), err
}

func eventJSON(columns []catalog.Column, values []column.Value) string {
	names := sqltype.CodecOf(sqltype.TextType(sql.Collation_Default))
	text := []byte{'{'}
	for i, value := range values {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(names.AppendJSON(text, column.TextValue(columns[i].Name)), ':')
		text = sqltype.CodecOf(columns[i].Type).AppendJSON(text, value)
	}
	return string(append(text, '}'))
}

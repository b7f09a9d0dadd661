package show

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/syntax"
)

var streamListing = listing[*catalog.Stream]{
	columns: sql.Schema{
		action.TextColumn("name"), action.NumberColumn("events"), action.TimeColumn("oldest"), action.TimeColumn("newest"), action.TextColumn("time_column"), action.TextColumn("key"),
		action.NumberColumn("received"),
	},
	list: listStreams,
	more: sql.Schema{secondsColumn("retention_seconds"), longColumn("definition")},
	details: func(_ *sql.Context, _ *lookup.Scope, stream *catalog.Stream) []any {
		return []any{secondsCell(stream.Retention), plan.ShowCreateStream(stream)}
	},
}

func listStreams(ctx *sql.Context, scope *lookup.Scope, streams []*catalog.Stream, add func(*catalog.Stream, ...any) error) error {
	for _, stream := range streams {
		var count, first, last, received any
		if scope.Guard.Has(ctx, sql.PrivilegeType_Select, stream.Database, stream.Name) {
			events, oldest, newest := scope.Engine.Store.Extent(uint64(stream.ID))
			received = scope.Engine.Log.Stream(stream.ID).Appended
			if count = events; events > 0 {
				first, last = action.TimeCell(oldest), action.TimeCell(newest)
			}
		}
		var key []string
		for _, at := range stream.Key {
			key = append(key, stream.Columns[at].Name)
		}
		if err := add(stream, stream.Name, count, first, last, relation.TimeColumnOf(stream), action.TextCell(strings.Join(key, ", ")), received); err != nil {
			return err
		}
	}
	return nil
}

// createStream takes any privilege, as SHOW CREATE TABLE does, since a producer needs it too.
func (p *Planner) createStream(ctx *sql.Context, name syntax.Name) (action.Action, error) {
	current := ctx.GetCurrentDatabase()
	if !p.scope.Guard.Sees(ctx, cmp.Or(name.Database, current), name.Name) {
		return action.Action{}, p.scope.Require(ctx, sql.PrivilegeType_Select, current, name)
	}
	stream, err := plan.Find[*catalog.Stream](p.scope.Catalog(), current, name, "stream")
	if err != nil {
		return action.Action{}, err
	}
	return definitionText("Stream", stream.Name, plan.ShowCreateStream(stream)), nil
}

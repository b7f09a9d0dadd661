package server

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

func (s *session) planShowStreams(ctx *sql.Context, st *syntax.Show) (action, error) {
	streams, err := shown[*catalog.Stream](ctx, st)
	columns := sql.Schema{
		textColumn("name"), numberColumn("events"), timeColumn("oldest"), timeColumn("newest"), textColumn("time_column"), textColumn("key"),
		numberColumn("received"),
	}
	return listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		for _, stream := range streams {
			var count, first, last, received any
			if s.server.guard.Has(ctx, sql.PrivilegeType_Select, stream.Database, stream.Name) {
				events, oldest, newest := s.server.engine.Store.Extent(uint64(stream.ID))
				received = s.server.engine.Log.Stream(stream.ID).Appended
				if count = events; events > 0 {
					first, last = timeCell(oldest), timeCell(newest)
				}
			}
			var key []string
			for _, at := range stream.Key {
				key = append(key, stream.Columns[at].Name)
			}
			if err := add(stream.Name, count, first, last, timeColumnOf(stream), textCell(strings.Join(key, ", ")), received); err != nil {
				return err
			}
		}
		return nil
	}), err
}

func (s *session) planShowPatterns(ctx *sql.Context, st *syntax.Show) (action, error) {
	patterns, err := shown[*catalog.Pattern](ctx, st)
	columns := sql.Schema{
		textColumn("name"), textColumn("state"), numberColumn("matches"), numberColumn("late_events"), numberColumn("lag_events"),
		timeColumn("clock"), numberColumn("open_attempts"), numberColumn("state_bytes"), textColumn("error"),
		numberColumn("version"), numberColumn("last_match_id"),
	}
	return listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		statuses, err := s.server.engine.Patterns.Status(ctx, patterns...)
		for _, p := range statuses {
			if err == nil {
				err = add(p.Pattern.Name, string(p.State), p.Matches, p.LateEvents, p.LagEvents,
					timeCell(p.Clock), p.OpenAttempts, p.StateBytes, textCell(p.Error), p.Pattern.Version, p.LastID)
			}
		}
		return err
	}), err
}

func (s *session) planShowCreate(ctx *sql.Context, st *syntax.ShowCreate) (action, error) {
	show := func(kind, name, text string) action {
		return listing(sql.Schema{textColumn(kind), textColumn("Create " + kind)},
			func(_ *sql.Context, add func(...any) error) error { return add(name, text) })
	}
	if st.Kind == syntax.Pattern {
		pattern, err := find[*catalog.Pattern](ctx, sql.PrivilegeType_Select, st.Name)
		if err != nil {
			return action{}, err
		}
		return show("Pattern", pattern.Name, plan.ShowCreatePattern(pattern)), nil
	}
	// As with SHOW CREATE TABLE any privilege will do, since a producer needs it too.
	current := s.GetCurrentDatabase()
	if !s.server.guard.Sees(ctx, cmp.Or(st.Name.Database, current), st.Name.Name) {
		return action{}, s.require(ctx, sql.PrivilegeType_Select, current, st.Name)
	}
	stream, err := plan.Find[*catalog.Stream](s.catalog(), current, st.Name, "stream")
	if err != nil {
		return action{}, err
	}
	return show("Stream", stream.Name, plan.ShowCreateStream(stream)), nil
}

func (s *session) planShowLateEvents(ctx *sql.Context, st *syntax.ShowLateEvents) (action, error) {
	pattern, err := find[*catalog.Pattern](ctx, sql.PrivilegeType_Select, st.Pattern)
	if err == nil {
		err = s.requireStreamsOf(ctx, pattern)
	}
	columns := sql.Schema{
		textColumn("stream"), numberColumn(seqColumn), timeColumn("time"), timeColumn("clock"), {Name: "event", Type: types.JSON},
	}
	return listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		listed := int64(0)
		return s.server.engine.Patterns.LateEvents(ctx, pattern, func(e *live.LateEvent) error {
			if listed++; st.Limit != nil && listed > *st.Limit {
				return errEnough
			}
			return add(e.Stream.Name, e.Seq, timeCell(e.Time), timeCell(e.Clock), eventJSON(e.Stream.Columns, e.Values))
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

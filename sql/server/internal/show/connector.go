package show

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/syntax"
)

// connectorColumns puts the columns of a source or a sink among those that both have. The first names what it writes or reads.
func connectorColumns(own ...*sql.Column) sql.Schema {
	return slices.Concat(sql.Schema{action.TextColumn("name"), action.TextColumn("state"), action.NumberColumn("lag")}, own,
		sql.Schema{action.TextColumn("last_error"), action.TimeColumn("last_error_time")})
}

var sourceListing = listing[*catalog.Source]{
	columns: connectorColumns(action.TextColumn("streams"), action.TextColumn("topic"), action.NumberColumn("records"), action.NumberColumn("rejected"), action.TextColumn("offsets")),
	list: func(ctx *sql.Context, scope *lookup.Scope, sources []*catalog.Source, add func(*catalog.Source, ...any) error) error {
		return listConnectors(ctx, scope, sources, add, func(source *catalog.Source, status connector.Status) []any {
			return []any{source.Options["topic"], status.Stored, status.Rejected, action.TextCell(status.Offsets)}
		})
	},
	more: sql.Schema{longColumn("definition"), action.TextColumn("option_digests")},
	details: func(ctx *sql.Context, scope *lookup.Scope, source *catalog.Source) []any {
		return administratorsCells(ctx, scope, source, source.Options)
	},
}

var sinkListing = listing[*catalog.Sink]{
	columns: connectorColumns(action.TextColumn("pattern"), action.TextColumn("topic"), action.NumberColumn("last_match_id")),
	list:    listSinks,
	more:    sql.Schema{action.TextColumn("kind"), action.NumberColumn("rejected"), longColumn("definition"), action.TextColumn("option_digests")},
	details: func(ctx *sql.Context, scope *lookup.Scope, sink *catalog.Sink) []any {
		kind := "kafka"
		if sink.Webhook {
			kind = "webhook"
		}
		return append([]any{kind, scope.Kafka.Status(sink).Rejected}, administratorsCells(ctx, scope, sink, sink.Options)...)
	},
}

// listSinks gives a row for each lane. A sink that has none is shown only to who could have made it.
func listSinks(ctx *sql.Context, scope *lookup.Scope, sinks []*catalog.Sink, add func(*catalog.Sink, ...any) error) error {
	definitions, isAdministrator := scope.Catalog(), scope.RequireKafkaAdministrator(ctx) == nil
	sinks = slices.DeleteFunc(slices.Clone(sinks), func(sink *catalog.Sink) bool {
		return sink.Pattern == 0 && (!isAdministrator || len(definitions.Family(sink)) > 1)
	})
	return listConnectors(ctx, scope, sinks, add, func(sink *catalog.Sink, status connector.Status) []any {
		return []any{cmp.Or(sink.Options["topic"], scope.Kafka.Redact(sink.Options)["url"]), status.Sent}
	})
}

// listConnectors lists the sources or lanes whose streams or pattern the user may read. cells gives their own columns after the first.
func listConnectors[D catalog.Definition](
	ctx *sql.Context, scope *lookup.Scope, definitions []D, add func(D, ...any) error, cells func(D, connector.Status) []any,
) error {
	if scope.Kafka == nil {
		return nil
	}
	for _, definition := range definitions {
		var names []string
		for _, id := range definition.Needs() {
			if d := catalog.Get[catalog.Definition](scope.Catalog(), id); d != nil && scope.Guard.Has(ctx, sql.PrivilegeType_Select, d.Base().Database, d.Base().Name) {
				names = append(names, d.Base().Name)
			}
		}
		if len(names) < len(definition.Needs()) {
			continue
		}
		status := scope.Kafka.Status(definition)
		var lag, errorTime any
		if status.Lag != connector.UnknownLag {
			lag = status.Lag
		}
		if status.LastError != "" {
			errorTime = action.TimeCell(status.LastErrorTime.UnixMicro())
		}
		row := []any{definition.Base().Name, string(status.State), lag, action.TextCell(strings.Join(names, ", "))}
		if err := add(definition, slices.Concat(row, cells(definition, status), []any{action.TextCell(status.LastError), errorTime})...); err != nil {
			return err
		}
	}
	return nil
}

// administratorsCells gives the definition, and a digest of each secret, by which a client tells whether it has the same.
func administratorsCells(ctx *sql.Context, scope *lookup.Scope, definition catalog.Definition, options map[string]string) []any {
	if scope.RequireKafkaAdministrator(ctx) != nil {
		return []any{nil, nil}
	}
	digests := map[string]string{}
	for name, shown := range scope.Kafka.Redact(options) {
		if shown != options[name] {
			digests[name] = connector.Digest(options[name])
		}
	}
	encoded, _ := json.Marshal(digests) // strings always marshal
	return []any{action.TextCell(connectorText(scope, definition)), string(encoded)}
}

func (p *Planner) createConnector(ctx *sql.Context, st *syntax.ShowCreate) (action.Action, error) {
	if err := p.scope.RequireKafkaAdministrator(ctx); err != nil {
		return action.Action{}, err
	}
	definition, err := p.scope.Connector(ctx, st.Kind, st.Name)
	if err != nil {
		return action.Action{}, err
	}
	text, kind := connectorText(p.scope, definition), "Sink"
	if text == "" {
		return action.Action{}, st.Name.Errorf("%s %w any more", catalog.Describe(definition), catalog.ErrNotFound)
	}
	if st.Kind == syntax.Source {
		kind = "Source"
	}
	return definitionText(kind, definition.Base().Name, text), nil
}

// connectorText is empty if the source or sink has been dropped meanwhile.
func connectorText(scope *lookup.Scope, definition catalog.Definition) string {
	name, ids := syntax.Name{Name: definition.Base().Name}, definition.Needs()
	sink, isSink := definition.(*catalog.Sink)
	if isSink && (sink.Listed != nil || sink.Like != nil) {
		ids = sink.Listed
	}
	var needed []syntax.Name
	for _, id := range ids {
		d := catalog.Get[catalog.Definition](scope.Catalog(), id)
		if d == nil {
			return ""
		}
		needed = append(needed, syntax.Name{Name: d.Base().Name})
		if d.Base().Database != definition.Base().Database {
			needed[len(needed)-1].Database = d.Base().Database
		}
	}
	if source, isSource := definition.(*catalog.Source); isSource {
		return (&syntax.CreateSource{Name: name, Into: needed, By: syntax.Ident{Name: source.By}, Options: shownOptions(scope, source.Options)}).String()
	}
	create := &syntax.CreateSink{Name: name, Webhook: sink.Webhook, Options: shownOptions(scope, sink.Options)}
	create.Filter, _ = syntax.ParseFragment(sink.Filter) // only an empty one fails
	create.Return, _ = syntax.ParseFragment(sink.Return)
	if sink.Like != nil {
		create.Like = &syntax.Literal{Value: *sink.Like}
	} else {
		create.From, create.More = needed[0], needed[1:]
	}
	return create.String()
}

func shownOptions(scope *lookup.Scope, values map[string]string) []syntax.Option {
	values = scope.Kafka.Redact(values)
	var options []syntax.Option
	for _, name := range slices.Sorted(maps.Keys(values)) {
		options = append(options, syntax.Option{Name: syntax.Ident{Name: name}, Value: syntax.Literal{Value: values[name]}})
	}
	return options
}

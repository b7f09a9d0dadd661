package server

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

func (s *session) planShowSources(ctx *sql.Context, st *syntax.Show) (action, error) {
	sources, err := shown[*catalog.Source](ctx, st)
	own := sql.Schema{textColumn("streams"), textColumn("topic"), numberColumn("records"), numberColumn("rejected"), textColumn("offsets")}
	return connectorListing(s, sources, own, func(source *catalog.Source, status connector.Status) []any {
		return []any{source.Options["topic"], status.Stored, status.Rejected, textCell(status.Offsets)}
	}), err
}

func (s *session) planShowSinks(ctx *sql.Context, st *syntax.Show) (action, error) {
	sinks, err := shown[*catalog.Sink](ctx, st)
	own := sql.Schema{textColumn("pattern"), textColumn("topic"), numberColumn("last_match_id")}
	return connectorListing(s, sinks, own, func(sink *catalog.Sink, status connector.Status) []any {
		return []any{sink.Options["topic"], status.Sent}
	}), err
}

// connectorListing lists the sources or sinks whose streams or pattern the user may read.
// The first of its own columns names those, and cells gives the others.
func connectorListing[D catalog.Definition](s *session, definitions []D, own sql.Schema, cells func(D, connector.Status) []any) action {
	columns := slices.Concat(sql.Schema{textColumn("name"), textColumn("state"), numberColumn("lag")}, own,
		sql.Schema{textColumn("last_error"), timeColumn("last_error_time")})
	return listing(columns, func(ctx *sql.Context, add func(...any) error) error {
		for _, definition := range definitions {
			var names []string
			for _, object := range s.neededBy(definition) {
				if s.server.guard.Has(ctx, sql.PrivilegeType_Select, object.Database, object.Name) {
					names = append(names, object.Name)
				}
			}
			if len(names) < len(definition.Needs()) {
				continue
			}
			status := s.server.config.Kafka.Status(definition)
			var lag, errorTime any
			if status.Lag != connector.UnknownLag {
				lag = status.Lag
			}
			if status.LastError != "" {
				errorTime = timeCell(status.LastErrorTime.UnixMicro())
			}
			row := []any{definition.Base().Name, string(status.State), lag, strings.Join(names, ", ")}
			if err := add(slices.Concat(row, cells(definition, status), []any{textCell(status.LastError), errorTime})...); err != nil {
				return err
			}
		}
		return nil
	})
}

// neededBy returns a source's streams or a sink's pattern, unless they have been dropped since.
func (s *session) neededBy(definition catalog.Definition) []*catalog.Object {
	var objects []*catalog.Object
	for _, id := range definition.Needs() {
		if needed := catalog.Get[catalog.Definition](s.catalog(), id); needed != nil {
			objects = append(objects, needed.Base())
		}
	}
	return objects
}

func (s *session) planShowCreateConnector(st *syntax.ShowCreate) (action, error) {
	definition, err := s.findConnector(st.Kind, st.Name)
	if err != nil {
		return action{}, err
	}
	name := syntax.Name{Name: definition.Base().Name}
	var needed []syntax.Name
	for _, object := range s.neededBy(definition) {
		needed = append(needed, syntax.Name{Name: object.Name})
		if object.Database != definition.Base().Database {
			needed[len(needed)-1].Database = object.Database
		}
	}
	if len(needed) == 0 {
		return action{}, st.Name.Errorf("%s %w any more", catalog.Describe(definition), catalog.ErrNotFound)
	}
	var kind, text string
	switch d := definition.(type) {
	case *catalog.Source:
		create := &syntax.CreateSource{Name: name, Into: needed, By: syntax.Ident{Name: d.By}, Options: s.shownOptions(d.Options)}
		kind, text = "Source", create.String()
	case *catalog.Sink:
		kind, text = "Sink", (&syntax.CreateSink{Name: name, From: needed[0], Options: s.shownOptions(d.Options)}).String()
	}
	return listing(sql.Schema{textColumn(kind), textColumn("Create " + kind)},
		func(_ *sql.Context, add func(...any) error) error { return add(name.Name, text) }), nil
}

func (s *session) shownOptions(values map[string]string) []syntax.Option {
	values = s.server.config.Kafka.Redact(values)
	var options []syntax.Option
	for _, name := range slices.Sorted(maps.Keys(values)) {
		options = append(options, syntax.Option{Name: syntax.Ident{Name: name}, Value: syntax.Literal{Value: values[name]}})
	}
	return options
}

func (s *session) planShowRejectedRecords(st *syntax.ShowRejectedRecords) (action, error) {
	source, err := plan.Find[*catalog.Source](s.catalog(), s.GetCurrentDatabase(), st.Source, "source")
	columns := sql.Schema{
		numberColumn("partition"), numberColumn("offset"), textColumn("reason"), textColumn("key"), textColumn("value"), timeColumn("time"),
	}
	return listing(columns, func(_ *sql.Context, add func(...any) error) (err error) {
		listed := int64(0)
		errReading := s.server.config.Kafka.Rejected(source, func(r *connector.Rejected) bool {
			if listed++; st.Limit != nil && listed > *st.Limit {
				return false
			}
			err = add(r.Partition, r.Offset, r.Reason, bytesCell(r.Key), bytesCell(r.Value), timeCell(r.Time.UnixMicro()))
			return err == nil
		})
		return cmp.Or(err, errReading)
	}), err
}

// bytesCell shows what is no UTF-8 text in hexadecimal, as the mysql client does.
func bytesCell(content []byte) any {
	switch {
	case content == nil:
		return nil
	case utf8.Valid(content):
		return string(content)
	}
	return "0x" + hex.EncodeToString(content)
}

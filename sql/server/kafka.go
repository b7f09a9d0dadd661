package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

// planKafka checks a statement about sources or sinks. All but the two listings take an
// administrator: they make the server connect elsewhere, or show what came from there.
func (s *session) planKafka(ctx *sql.Context, statement syntax.Statement) (action, error) {
	kafka := s.server.config.Kafka
	if kafka == nil {
		return action{}, failure(mysql.ERNotSupportedYet, "this server has no Kafka")
	}
	if st, lists := statement.(*syntax.Show); lists {
		if st.Kind == syntax.Source {
			return s.planShowSources(ctx, st)
		}
		return s.planShowSinks(ctx, st)
	}
	if err := s.server.guard.Require(ctx, sql.PrivilegeType_Super, "", ""); err != nil {
		return action{}, err
	}
	switch st := statement.(type) {
	case *syntax.CreateSource:
		return s.planCreateSource(st)
	case *syntax.CreateSink:
		return s.planCreateSink(st)
	case *syntax.Alter:
		definition, err := s.findConnector(st.Kind, st.Name)
		return s.change(func(*sql.Context) error { return kafka.SetPaused(definition, st.Action == syntax.Pause) }), err
	case *syntax.Drop:
		definition, err := s.findConnector(st.Kind, st.Name)
		if st.IfExists && errors.Is(err, plan.ErrUnknownObject) {
			return s.nothingToDo(err), nil
		}
		return s.change(func(*sql.Context) error { return kafka.Drop(definition) }), err
	case *syntax.ShowCreate:
		return s.planShowCreateConnector(st)
	default:
		return s.planShowRejectedRecords(statement.(*syntax.ShowRejectedRecords))
	}
}

func (s *session) findConnector(kind syntax.ObjectKind, name syntax.Name) (catalog.Definition, error) {
	if kind == syntax.Source {
		return plan.Find[*catalog.Source](s.catalog(), s.GetCurrentDatabase(), name, "source")
	}
	return plan.Find[*catalog.Sink](s.catalog(), s.GetCurrentDatabase(), name, "sink")
}

func (s *session) planCreateSource(st *syntax.CreateSource) (action, error) {
	source := &catalog.Source{By: st.By.Name, Options: optionValues(st.Options)}
	for _, name := range st.Into {
		stream, err := plan.Find[*catalog.Stream](s.catalog(), s.GetCurrentDatabase(), name, "stream")
		if err != nil {
			return action{}, err
		}
		if slices.Contains(source.Streams, stream.ID) {
			return action{}, name.Errorf("the stream %s is named twice", name)
		}
		source.Streams = append(source.Streams, stream.ID)
	}
	return s.planCreateConnector(source, syntax.Source, st.Name, st.IfNotExists, st.Options)
}

func (s *session) planCreateSink(st *syntax.CreateSink) (action, error) {
	pattern, err := plan.Find[*catalog.Pattern](s.catalog(), s.GetCurrentDatabase(), st.From, "pattern")
	if err != nil {
		return action{}, err
	}
	sink := &catalog.Sink{Pattern: pattern.ID, Options: optionValues(st.Options)}
	return s.planCreateConnector(sink, syntax.Sink, st.Name, st.IfNotExists, st.Options)
}

func optionValues(options []syntax.Option) map[string]string {
	values := map[string]string{}
	for _, option := range options {
		values[option.Name.Name] = option.Value.Value
	}
	return values
}

func (s *session) planCreateConnector(
	definition catalog.Definition, kind syntax.ObjectKind, name syntax.Name, ifNotExists bool, options []syntax.Option,
) (action, error) {
	switch taken, err := s.findConnector(kind, name); {
	case errors.Is(err, plan.ErrNoDatabase):
		return action{}, err
	case err == nil:
		if err = fmt.Errorf("%s %w", catalog.Describe(taken), catalog.ErrExists); ifNotExists {
			return s.nothingToDo(err), nil
		}
		return action{}, err
	}
	*definition.Base() = catalog.Object{Database: cmp.Or(name.Database, s.GetCurrentDatabase()), Name: name.Name}
	return s.change(func(ctx *sql.Context) error {
		err := s.server.config.Kafka.Create(ctx, definition)
		if mistake, ok := errors.AsType[*connector.OptionError](err); ok {
			for _, option := range options {
				if option.Name.Name == mistake.Name {
					placed := option.Name.Errorf("%w", err)
					placed.Near = mistake.Name // the text after it may hold a password
					err = placed
				}
			}
			return failure(mysql.ERWrongArguments, "%v", err)
		}
		return err
	}), nil
}

package define

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/syntax"
)

// CreateSource plans CREATE SOURCE.
func (p *Planner) CreateSource(ctx *sql.Context, st *syntax.CreateSource) (action.Action, error) {
	if err := p.scope.RequireKafkaAdministrator(ctx); err != nil {
		return action.Action{}, err
	}
	source := &catalog.Source{By: st.By.Name, Options: optionValues(st.Options)}
	for _, name := range st.Into {
		stream, err := plan.Find[*catalog.Stream](p.scope.Catalog(), ctx.GetCurrentDatabase(), name, "stream")
		if err != nil {
			return action.Action{}, err
		}
		if slices.Contains(source.Streams, stream.ID) {
			return action.Action{}, name.Errorf("the stream %s is named twice", name)
		}
		source.Streams = append(source.Streams, stream.ID)
	}
	return p.createConnector(ctx, source, creation{syntax.Source, st.Name, st.IfNotExists, st.OrReplace, st.Options})
}

func optionValues(options []syntax.Option) map[string]string {
	values := map[string]string{}
	for _, option := range options {
		values[option.Name.Name] = option.Value.Value
	}
	return values
}

// creation is what CREATE SOURCE and CREATE SINK have in common.
type creation struct {
	kind                   syntax.ObjectKind
	name                   syntax.Name
	ifNotExists, orReplace bool
	options                []syntax.Option
}

func (p *Planner) createConnector(ctx *sql.Context, definition catalog.Definition, st creation) (action.Action, error) {
	put := p.scope.Kafka.Create
	switch taken, err := p.scope.Connector(ctx, st.kind, st.name); {
	case errors.Is(err, plan.ErrNoDatabase):
		return action.Action{}, err
	case err == nil && st.orReplace:
		manager, err := p.scope.FullKafka()
		if err != nil {
			return action.Action{}, err
		}
		put = func(ctx context.Context, next catalog.Definition) error { return manager.Replace(ctx, taken, next) }
	case err == nil:
		if err = fmt.Errorf("%s %w", catalog.Describe(taken), catalog.ErrExists); st.ifNotExists {
			return p.txn.NothingToDo(err), nil
		}
		return action.Action{}, err
	}
	*definition.Base() = catalog.Object{Database: cmp.Or(st.name.Database, ctx.GetCurrentDatabase()), Name: st.name.Name}
	return p.txn.Change(func(ctx *sql.Context) error { return placeOption(put(ctx, definition), st.options) }), nil
}

// placeOption gives a mistake in an option that option's place.
func placeOption(err error, options []syntax.Option) error {
	mistake, ok := errors.AsType[*connector.OptionError](err)
	if !ok {
		return err
	}
	for _, option := range options {
		if option.Name.Name == mistake.Name {
			placed := option.Name.Errorf("%w", err)
			placed.Near = mistake.Name // the text after it may hold a password
			err = placed
		}
	}
	return failure.New(mysql.ERWrongArguments, "%v", err)
}

// ExplainCreate plans a check of a source's or sink's options and of what they name. Its streams or patterns need not exist.
func (p *Planner) ExplainCreate(ctx *sql.Context, explain *syntax.ExplainCreate) (action.Action, error) {
	manager, err := p.scope.FullKafka()
	if err := cmp.Or(p.scope.RequireKafkaAdministrator(ctx), err); err != nil {
		return action.Action{}, err
	}
	var definition catalog.Definition
	var st creation
	switch create := explain.Create.(type) {
	case *syntax.CreateSource:
		definition, st = &catalog.Source{Options: optionValues(create.Options)}, creation{kind: syntax.Source, name: create.Name, options: create.Options}
	case *syntax.CreateSink:
		definition = &catalog.Sink{Webhook: create.Webhook, Options: optionValues(create.Options)}
		st = creation{kind: syntax.Sink, name: create.Name, options: create.Options}
	}
	old, err := p.scope.Connector(ctx, st.kind, st.name)
	if err != nil {
		old = nil
	}
	return action.Listing(sql.Schema{action.TextColumn("step"), action.TextColumn("detail")}, func(ctx *sql.Context, add func(...any) error) error {
		found, err := manager.Reach(ctx, old, definition)
		if err != nil {
			return placeOption(err, st.options)
		}
		return add("connect", found)
	}), nil
}

func (p *Planner) alterConnector(ctx *sql.Context, st *syntax.Alter) (action.Action, error) {
	if err := p.scope.RequireKafkaAdministrator(ctx); err != nil {
		return action.Action{}, err
	}
	definition, err := p.scope.Connector(ctx, st.Kind, st.Name)
	return p.txn.Change(func(*sql.Context) error { return p.scope.Kafka.SetPaused(definition, st.Action == syntax.Pause) }), err
}

func (p *Planner) dropConnector(ctx *sql.Context, st *syntax.Drop) (action.Action, error) {
	if err := p.scope.RequireKafkaAdministrator(ctx); err != nil {
		return action.Action{}, err
	}
	definition, err := p.scope.Connector(ctx, st.Kind, st.Name)
	if st.IfExists && errors.Is(err, plan.ErrUnknownObject) {
		return p.txn.NothingToDo(err), nil
	}
	return p.txn.Change(func(*sql.Context) error { return p.scope.Kafka.Drop(definition) }), err
}

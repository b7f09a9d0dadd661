package server

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
)

// database shows go-mysql-server what the user may know of one database.
type database struct {
	noRoutines
	server     *Server
	definition *catalog.Database
}

var (
	_ sql.ViewDatabase            = database{}
	_ sql.TableDropper            = database{}
	_ sql.CollatedDatabase        = database{}
	_ sql.TriggerDatabase         = database{}
	_ sql.StoredProcedureDatabase = database{}
	_ sql.EventDatabase           = database{}
)

func (d database) Name() string { return d.definition.Name }

func (d database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	s := sessionOf(ctx)
	if !d.server.guard.Sees(ctx, d.Name(), name) {
		return nil, false, d.server.guard.Require(ctx, sql.PrivilegeType_Select, d.Name(), name)
	}
	switch definition := s.catalog().Relation(d.Name(), name).(type) {
	case *catalog.Stream:
		return s.streamTable(definition), true, nil
	case *catalog.Pattern:
		return s.patternTable(definition), true, nil
	}
	return s.referenceTable(d.Name(), name)
}

func (d database) GetTableNames(ctx *sql.Context) ([]string, error) {
	var names []string
	for _, definition := range visible[catalog.Definition](ctx, d.Name()) {
		switch definition.(type) {
		case *catalog.Stream, *catalog.Pattern, *catalog.Table:
			names = append(names, definition.Base().Name)
		}
	}
	return names, nil
}

// visible returns the definitions in a database on which the user has any privilege.
func visible[D catalog.Definition](ctx *sql.Context, database string) []D {
	s := sessionOf(ctx)
	return slices.DeleteFunc(catalog.In[D](s.catalog(), database), func(d D) bool {
		// Sources and sinks have no privileges of their own: their listings check what they read or write.
		return d.Kind() != "source" && d.Kind() != "sink" && !s.server.guard.Sees(ctx, database, d.Base().Name)
	})
}

// DropTable drops streams and patterns too, for tools that know only tables.
func (d database) DropTable(ctx *sql.Context, name string) error {
	if err := d.server.guard.Require(ctx, sql.PrivilegeType_Drop, d.Name(), name); err != nil {
		return err
	}
	definition := d.server.engine.Catalog().Relation(d.Name(), name)
	if definition == nil {
		return sql.ErrTableNotFound.New(name)
	}
	if table, ok := definition.(*catalog.Table); ok {
		return sessionOf(ctx).tables.Drop(ctx, table)
	}
	return d.server.drop(definition)
}

func (d database) GetCollation(*sql.Context) sql.CollationID {
	if collation, err := sql.ParseCollation("", d.definition.Collation, false); err == nil && collation != sql.Collation_Unspecified {
		return collation
	}
	return sql.Collation_Default
}

func (d database) SetCollation(_ *sql.Context, collation sql.CollationID) error {
	changed := *d.definition
	changed.Collation = collationName(collation)
	return d.server.engine.Define(func(c *ingest.Change) error { return c.Replace(&changed) })
}

func (d database) CreateView(ctx *sql.Context, name, query, statement string) error {
	view := &catalog.View{
		Object: catalog.Object{Database: d.Name(), Name: name},
		Select: query, Create: statement, SQLMode: sql.LoadSqlMode(ctx).String(),
	}
	err := d.server.engine.Define(func(c *ingest.Change) error { return c.Create(view) })
	if errors.Is(err, catalog.ErrExists) {
		return sql.ErrExistingView.New(d.Name(), name)
	}
	return err
}

func (d database) DropView(ctx *sql.Context, name string) error {
	view := catalog.Find[*catalog.View](d.server.engine.Catalog(), d.Name(), name)
	if view == nil {
		return sql.ErrViewDoesNotExist.New(d.Name(), name)
	}
	if err := d.server.guard.Require(ctx, sql.PrivilegeType_Drop, d.Name(), name); err != nil {
		return err
	}
	return d.server.drop(view)
}

func (d database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	view := catalog.Find[*catalog.View](d.server.engine.Catalog(), d.Name(), name)
	if view == nil || !d.server.guard.Sees(ctx, d.Name(), name) {
		return sql.ViewDefinition{}, false, nil
	}
	sessionOf(ctx).statement.view = view
	return viewDefinition(view), true, nil
}

func (d database) AllViews(ctx *sql.Context) ([]sql.ViewDefinition, error) {
	var views []sql.ViewDefinition
	for _, view := range visible[*catalog.View](ctx, d.Name()) {
		views = append(views, viewDefinition(view))
	}
	return views, nil
}

func viewDefinition(view *catalog.View) sql.ViewDefinition {
	return sql.ViewDefinition{Name: view.Name, TextDefinition: view.Select, CreateViewStatement: view.Create, SqlMode: view.SQLMode}
}

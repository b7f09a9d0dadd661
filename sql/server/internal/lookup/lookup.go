// Package lookup turns the names in a statement into definitions, for a user who has the privileges.
// A privilege is checked before anything is said about whether a name exists.
package lookup

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/memory"
)

// Scope is what one session's statements can name. It serves one statement at a time.
type Scope struct {
	Engine *engine.Engine
	// Memory is drawn on for what outlasts a statement.
	Memory *memory.Holder
	Guard  *access.Guard
	// Kafka is nil on a server that has none.
	Kafka connector.Manager
	// Replication is nil on a single server.
	Replication connector.Replication

	// assumed, if set, stands in for the engine's catalog.
	assumed *catalog.Catalog
}

// Catalog returns the definitions that a statement is planned against.
func (s *Scope) Catalog() *catalog.Catalog {
	if s.assumed != nil {
		return s.assumed
	}
	return s.Engine.Catalog()
}

// Assume has Catalog return some definitions that are not stored yet, until restore is called.
func (s *Scope) Assume(definitions *catalog.Catalog) (restore func()) {
	s.assumed = definitions
	return func() { s.assumed = nil }
}

// Require checks a privilege on a name as written, before anything is said about whether it exists.
func (s *Scope) Require(ctx *sql.Context, privilege sql.PrivilegeType, current string, name syntax.Name) error {
	database := cmp.Or(name.Database, current)
	if database == "" {
		return name.Errorf("%w", plan.ErrNoDatabase).Hintf("run USE first, or write database.%s", name)
	}
	return s.Guard.Require(ctx, privilege, database, name.Name)
}

// Find returns the definition that a statement names, if the user has a privilege on it.
func Find[D catalog.Definition](ctx *sql.Context, s *Scope, privilege sql.PrivilegeType, name syntax.Name) (D, error) {
	var none D
	if err := s.Require(ctx, privilege, ctx.GetCurrentDatabase(), name); err != nil {
		return none, err
	}
	return plan.Find[D](s.Catalog(), ctx.GetCurrentDatabase(), name, none.Kind())
}

// Visible returns the definitions in a database on which the user has any privilege.
func Visible[D catalog.Definition](ctx *sql.Context, s *Scope, database string) []D {
	return slices.DeleteFunc(catalog.In[D](s.Catalog(), database), func(d D) bool {
		// Sources and sinks have no privileges of their own: their listings check what they read or write.
		return d.Kind() != "source" && d.Kind() != "sink" && !s.Guard.Sees(ctx, database, d.Base().Name)
	})
}

// Relation returns what a table's name stands for, or nil if there is nothing that the user may know of.
func (s *Scope) Relation(ctx *sql.Context, name sqlparser.TableName) catalog.Definition {
	database := cmp.Or(name.DbQualifier.String(), ctx.GetCurrentDatabase())
	if !s.Guard.Sees(ctx, database, name.Name.String()) {
		return nil
	}
	return s.Catalog().Relation(database, name.Name.String())
}

// LoneTable returns the name of the table if a FROM clause is no more than that, and else none.
func LoneTable(tables sqlparser.TableExprs) []sqlparser.TableName {
	if aliased, ok := tables[0].(*sqlparser.AliasedTableExpr); ok && len(tables) == 1 {
		if name, ok := aliased.Expr.(sqlparser.TableName); ok {
			return []sqlparser.TableName{name}
		}
	}
	return nil
}

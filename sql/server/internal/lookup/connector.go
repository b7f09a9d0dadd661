package lookup

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/syntax"
)

// RequireKafka refuses the statements about sources and sinks on a server that cannot run them.
func (s *Scope) RequireKafka() error {
	if s.Kafka == nil {
		return failure.New(mysql.ERNotSupportedYet, "this server has no Kafka")
	}
	return nil
}

// RequireKafkaAdministrator is RequireKafka for a statement that makes the
// server connect elsewhere, or shows what came from there.
func (s *Scope) RequireKafkaAdministrator(ctx *sql.Context) error {
	if err := s.RequireKafka(); err != nil {
		return err
	}
	return s.Guard.Require(ctx, sql.PrivilegeType_Super, "", "")
}

// FullKafka returns the manager for a statement that needs more than connector.Manager.
func (s *Scope) FullKafka() (connector.FullManager, error) {
	if full, ok := s.Kafka.(connector.FullManager); ok {
		return full, nil
	}
	return nil, failure.New(mysql.ERNotSupportedYet, "this server's sources and sinks cannot be replaced, and have no webhooks, lists of patterns, WHERE or RETURN")
}

// Connector returns a source or a sink.
func (s *Scope) Connector(ctx *sql.Context, kind syntax.ObjectKind, name syntax.Name) (catalog.Definition, error) {
	if kind == syntax.Source {
		return plan.Find[*catalog.Source](s.Catalog(), ctx.GetCurrentDatabase(), name, "source")
	}
	return plan.Find[*catalog.Sink](s.Catalog(), ctx.GetCurrentDatabase(), name, "sink")
}

// Package show answers SHOW, both Sequent's and MySQL's, and fills information_schema.
// Each lists only what the user has some privilege on.
package show

import (
	"crypto/tls"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/dump"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Planner plans one session's SHOW statements.
type Planner struct {
	scope  *lookup.Scope
	plain  *plain.Planner
	status *Status
	// secured is nil for a connection without TLS.
	secured *tls.ConnectionState
	// dump is nil unless the client takes one.
	dump *dump.Taker
}

// NewPlanner returns a session's planner.
func NewPlanner(scope *lookup.Scope, planner *plain.Planner, status *Status, secured *tls.ConnectionState) *Planner {
	return &Planner{scope: scope, plain: planner, status: status, secured: secured}
}

// BeginDump has databases and tables listed as package dump wants them.
func (p *Planner) BeginDump(taker *dump.Taker) { p.dump = taker }

// List plans SHOW STREAMS, PATTERNS, SOURCES or SINKS.
func (p *Planner) List(ctx *sql.Context, st *syntax.Show) (action.Action, error) {
	switch st.Kind {
	case syntax.Stream:
		return streamListing.show(ctx, p, st)
	case syntax.Pattern:
		return patternListing.show(ctx, p, st)
	}
	if err := p.scope.RequireKafka(); err != nil {
		return action.Action{}, err
	}
	if st.Kind == syntax.Source {
		return sourceListing.show(ctx, p, st)
	}
	return sinkListing.show(ctx, p, st)
}

// Create plans SHOW CREATE of a stream, pattern, source or sink.
func (p *Planner) Create(ctx *sql.Context, st *syntax.ShowCreate) (action.Action, error) {
	switch st.Kind {
	case syntax.Stream:
		return p.createStream(ctx, st.Name)
	case syntax.Pattern:
		return p.createPattern(ctx, st.Name)
	}
	return p.createConnector(ctx, st)
}

// definitionText is the result of SHOW CREATE.
func definitionText(kind, name, text string) action.Action {
	return action.Rows(sql.Schema{action.TextColumn(kind), action.TextColumn("Create " + kind)}, sql.Row{name, text})
}

// shown returns the definitions that SHOW ... [FROM database] [LIKE 'pattern'] lists for the user.
func shown[D catalog.Definition](ctx *sql.Context, p *Planner, st *syntax.Show) ([]D, error) {
	name := st.Database.Name
	if name == "" {
		if name = ctx.GetCurrentDatabase(); name == "" {
			return nil, sql.ErrNoDatabaseSelected.New()
		}
	}
	if _, err := p.plain.Database(ctx, name); err != nil {
		return nil, err
	}
	all := lookup.Visible[D](ctx, p.scope, name)
	if st.Like == nil {
		return all, nil
	}
	like := expression.NewLike(expression.NewGetField(0, types.Text, "name", false),
		expression.NewLiteral(strings.ToLower(st.Like.Value), types.Text), nil)
	var kept []D
	for _, d := range all {
		matches, err := sql.EvaluateCondition(ctx, like, sql.Row{strings.ToLower(d.Base().Name)})
		if err != nil {
			return nil, err
		}
		if sql.IsTrue(matches) {
			kept = append(kept, d)
		}
	}
	return kept, nil
}

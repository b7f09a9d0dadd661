package define

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/shape"
	"github.com/sequentdb/sequent/sql/syntax"
)

// CreateSink plans CREATE SINK.
func (p *Planner) CreateSink(ctx *sql.Context, st *syntax.CreateSink) (action.Action, error) {
	if err := p.scope.RequireKafkaAdministrator(ctx); err != nil {
		return action.Action{}, err
	}
	sink := &catalog.Sink{Webhook: st.Webhook, Options: optionValues(st.Options), Filter: textOf(st.Filter), Return: textOf(st.Return)}
	sink.Database = cmp.Or(st.Name.Database, ctx.GetCurrentDatabase())
	if err := p.choosePatterns(ctx, sink, st); err != nil {
		return action.Action{}, err
	}
	if _, err := p.scope.FullKafka(); err != nil && (sink.Webhook || sink.HasSeveral() || sink.IsShaped()) {
		return action.Action{}, err
	}
	if err := p.checkShape(ctx, sink, st); err != nil {
		return action.Action{}, err
	}
	return p.createConnector(ctx, sink, creation{syntax.Sink, st.Name, st.IfNotExists, st.OrReplace, st.Options})
}

func textOf(f *syntax.Fragment) string {
	if f == nil {
		return ""
	}
	return f.String()
}

func (p *Planner) choosePatterns(ctx *sql.Context, sink *catalog.Sink, st *syntax.CreateSink) error {
	if st.Like != nil {
		sink.Like = &st.Like.Value
		if len(p.scope.Catalog().PatternsOf(sink)) == 0 {
			failure.Advise(ctx, "no pattern is named like %s yet; those that are made later will join the sink", st.Like)
		}
	}
	for _, name := range st.Patterns() {
		pattern, err := plan.Find[*catalog.Pattern](p.scope.Catalog(), ctx.GetCurrentDatabase(), name, "pattern")
		if err != nil {
			return err
		}
		if slices.Contains(sink.Listed, pattern.ID) {
			return name.Errorf("the pattern %s is named twice", name)
		}
		sink.Listed = append(sink.Listed, pattern.ID)
	}
	if len(sink.Listed) == 1 {
		sink.Pattern, sink.Listed = sink.Listed[0], nil
	}
	return nil
}

// checkShape plans WHERE and RETURN as the sink will: in its own database, for each of its patterns.
func (p *Planner) checkShape(ctx *sql.Context, sink *catalog.Sink, st *syntax.CreateSink) error {
	defer ctx.SetCurrentDatabase(ctx.GetCurrentDatabase())
	ctx.SetCurrentDatabase(sink.Database)
	patterns := p.scope.Catalog().PatternsOf(sink)
	if len(patterns) == 0 {
		patterns = append(patterns, &catalog.Pattern{Object: catalog.Object{Name: st.Name.Name}})
	}
	for _, clause := range []*syntax.Fragment{st.Filter, st.Return} {
		if clause == nil {
			continue
		}
		if err := checkClause(ctx, st, clause, patterns); err != nil {
			return err
		}
	}
	return nil
}

func checkClause(ctx *sql.Context, st *syntax.CreateSink, clause *syntax.Fragment, patterns []*catalog.Pattern) error {
	filter, result := clause.String(), ""
	if clause == st.Return {
		filter, result = result, filter
	}
	var lacking, names []string
	for i, pattern := range patterns {
		q, err := shape.Bind(ctx, filter, result, pattern, nil)
		if err != nil {
			return clause.Errorf("%w", failure.Of(err))
		}
		if clause == st.Return && q.Lacking == nil && !q.GivesJSON() {
			return clause.Errorf("RETURN must give JSON, and this is %s", q.Columns[1].Type.SQL).Hintf("write JSON_OBJECT('text', ...), or CAST(... AS JSON)")
		}
		if i == 0 {
			lacking = q.Lacking
		}
		lacking = slices.DeleteFunc(lacking, func(name string) bool { return !slices.Contains(q.Lacking, name) })
		names = append(names, q.Names...)
	}
	switch {
	case len(lacking) == 0:
	case st.Like == nil:
		return clause.Errorf("%w", failure.Of(sql.ErrColumnNotFound.New(lacking[0]))).Suggest(lacking[0], names)
	default:
		failure.Advise(ctx, "none of the sink's patterns has a column %s yet, so it is NULL", strings.Join(lacking, " or "))
	}
	return nil
}

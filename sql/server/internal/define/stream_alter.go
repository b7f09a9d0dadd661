package define

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/syntax"
)

// AlterStream plans ALTER STREAM.
func (p *Planner) AlterStream(ctx *sql.Context, st *syntax.AlterStream) (action.Action, error) {
	named, err := lookup.Find[*catalog.Stream](ctx, p.scope, sql.PrivilegeType_Alter, st.Name)
	if err != nil {
		return action.Action{}, err
	}
	return p.txn.Change(func(ctx *sql.Context) error {
		for {
			// Another connection may alter it meanwhile.
			old := cmp.Or(catalog.Get[*catalog.Stream](p.scope.Catalog(), named.ID), named)
			if err := p.alterStream(ctx, old, st); !errors.Is(err, ingest.ErrAltered) {
				return err
			}
		}
	}), nil
}

func (p *Planner) alterStream(ctx *sql.Context, old *catalog.Stream, st *syntax.AlterStream) error {
	altered, err := plan.AlterStream(p.scope.Catalog(), old, st)
	if err != nil {
		return err
	}
	for _, def := range st.Add {
		at := slices.IndexFunc(old.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, def.Name.Name) })
		if at >= 0 && altered.Index(old.Slot(at)) >= 0 {
			const duplicateColumn = 1060
			failure.Note(ctx, failure.New(duplicateColumn, "there already is a column %s", def.Name))
		}
	}
	if altered.Revision == old.Revision {
		return p.scope.Engine.Define(func(c *ingest.Change) error {
			if now := catalog.Get[*catalog.Stream](c.Catalog, old.ID); now != nil && now != old {
				return ingest.ErrAltered
			}
			return c.Replace(altered)
		})
	}
	for index := range old.Columns {
		if altered.Index(old.Slot(index)) >= 0 {
			continue
		}
		if user := p.userOfColumn(ctx, old, index); user != nil {
			return catalog.ColumnInUse(old, index, user)
		}
	}
	return p.scope.Engine.Patterns.AlterColumns(ctx, old, altered)
}

// userOfColumn returns a source or a view that names a stream's column, or nil. The engine knows of patterns.
func (p *Planner) userOfColumn(ctx *sql.Context, stream *catalog.Stream, index int) catalog.Definition {
	definitions, name := p.scope.Catalog(), stream.Columns[index].Name
	for _, dependent := range definitions.Dependents(stream.ID) {
		if source, ok := dependent.(*catalog.Source); ok &&
			(strings.EqualFold(source.Options["key"], name) || strings.EqualFold(source.Options["timestamp"], name)) {
			return source
		}
	}
	// Under a name that no statement can write, the column is gone for whoever names it.
	without := *stream
	without.Columns = slices.Clone(stream.Columns)
	without.Columns[index].Name = ""
	trial := definitions.Edit(0)
	_ = trial.Replace(&without) // it is there
	for _, view := range catalog.All[*catalog.View](definitions) {
		before := p.plain.ViewColumns(ctx, view)
		restore := p.scope.Assume(trial.Catalog)
		after := p.plain.ViewColumns(ctx, view)
		restore()
		if !slices.EqualFunc(before, after, func(a, b *sql.Column) bool { return a.Name == b.Name }) {
			return view
		}
	}
	return nil
}

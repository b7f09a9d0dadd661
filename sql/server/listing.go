package server

import (
	"errors"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// listing is the action of a SHOW or EXPLAIN. list passes each row to add, whose errEnough ends it early.
func listing(columns sql.Schema, list func(ctx *sql.Context, add func(cells ...any) error) error) action {
	return action{columns: columns, run: func(ctx *sql.Context, out *output) error {
		if err := list(ctx, func(cells ...any) error { return out.row(cells) }); !errors.Is(err, errEnough) {
			return err
		}
		return nil
	}}
}

func textColumn(name string) *sql.Column {
	return &sql.Column{Name: name, Type: types.Text, Nullable: true}
}

func numberColumn(name string) *sql.Column {
	return &sql.Column{Name: name, Type: types.Int64, Nullable: true}
}

func timeColumn(name string) *sql.Column {
	return &sql.Column{Name: name, Type: types.DatetimeMaxPrecision, Nullable: true}
}

// timeCell is NULL for the times that stand for none.
func timeCell(micros int64) any {
	if micros <= column.Beginning/2 || micros >= column.Never/2 {
		return nil
	}
	return time.UnixMicro(micros).UTC()
}

// textCell is NULL for no text.
func textCell(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func formatTime(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999")
}

// shown returns the definitions that SHOW ... [FROM database] [LIKE 'pattern'] lists for the user.
func shown[D catalog.Definition](ctx *sql.Context, st *syntax.Show) ([]D, error) {
	s := sessionOf(ctx)
	name := st.Database.Name
	if name == "" {
		if name = s.GetCurrentDatabase(); name == "" {
			return nil, sql.ErrNoDatabaseSelected.New()
		}
	}
	if _, err := s.server.sql.Analyzer.Catalog.Database(ctx, name); err != nil {
		return nil, err
	}
	all := visible[D](ctx, name)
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

package subscribe

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/plain"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// filter returns the rows that pass WHERE. It is a SELECT of its own for each batch, so that it sees tables as they are now.
func (sub *subscriber) filter(ctx *sql.Context, rows []live.Row) ([]live.Row, error) {
	if sub.Filter == nil {
		return rows, nil
	}
	reader := relation.ReaderOf(ctx)
	defer reader.EndReads()
	reader.Deliver(sub.columns, len(rows), func(row, at int) column.Value { return rows[row].At(at) })
	passes, err := sub.selectIDs(ctx, fmt.Sprintf("SELECT %s FROM %s() AS %s WHERE (%s\n)",
		relation.MatchIDColumn, relation.DeliveryFunction, syntax.Backquote(sub.pattern.Name), sub.Filter))
	if err != nil {
		placed := sub.Filter.Errorf("%w", failure.Of(err))
		if name, ok := plain.UnknownColumn(err); ok {
			placed = placed.Suggest(name, sub.columnNames())
		}
		return nil, placed
	}
	return slices.DeleteFunc(rows, func(row live.Row) bool { return !passes[row.ID] }), nil
}

// selectIDs runs a SELECT of match_id inside the SUBSCRIBE, with the user's privileges.
func (sub *subscriber) selectIDs(ctx *sql.Context, text string) (map[uint64]bool, error) {
	query, err := sub.plain.SelectText(ctx, text)
	if err != nil {
		return nil, err
	}
	passes := map[uint64]bool{}
	return passes, query.Run(ctx, func(row []column.Value) error {
		passes[uint64(row[0].Bits)] = true
		return nil
	})
}

func (sub *subscriber) columnNames() []string {
	names := make([]string, len(sub.columns))
	for i := range sub.columns {
		names[i] = sub.columns[i].Name
	}
	return names
}

package relation

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// DeliveryFunction is the table function through which the filter of a subscription or a sink reads the matches to deliver.
const DeliveryFunction = "_matches_to_deliver"

func openDelivery(ctx *sql.Context, _ string, _ []*syntax.Literal) (*table, error) {
	if delivery := ReaderOf(ctx).delivery; delivery != nil {
		return delivery, nil
	}
	return nil, sql.ErrTableFunctionNotFound.New(DeliveryFunction)
}

// Deliver makes so many matches the rows of that function. It asks for the cells that are read.
func (rd *Reader) Deliver(columns []catalog.Column, rows int, cell func(row, column int) column.Value) {
	rd.delivery = computedTable(DeliveryFunction, columns, func(_ *sql.Context, r selection.Request, emit emitter) error {
		values := make([]column.Value, len(r.Columns))
		for row := range rows {
			for i, at := range r.Columns {
				values[i] = cell(row, at)
			}
			if err := emit(values); err != nil {
				return err
			}
		}
		return nil
	})
}

// Empty returns a table that has a name and columns, and cannot be read.
func Empty(name catalog.Object, columns []catalog.Column) sql.Table {
	return &table{Object: name, columns: columns}
}

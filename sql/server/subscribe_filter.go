package server

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// deliveryFunction is the table function through which a subscription's filter reads the matches to deliver.
const deliveryFunction = "_matches_to_deliver"

func openDelivery(ctx *sql.Context, _ string, _ []*syntax.Literal) (*table, error) {
	if delivery := sessionOf(ctx).statement.delivery; delivery != nil {
		return delivery, nil
	}
	return nil, sql.ErrTableFunctionNotFound.New(deliveryFunction)
}

// filter returns the rows that pass WHERE. It is a SELECT of its own for each batch, so that it sees tables as they are now.
func (sub *subscriber) filter(ctx *sql.Context, rows []live.Row) ([]live.Row, error) {
	if sub.Filter == nil {
		return rows, nil
	}
	s := sub.session
	defer s.endReads()
	s.statement.delivery = computedTable(deliveryFunction, sub.columns, func(_ *sql.Context, r request, emit emitter) error {
		values := make([]column.Value, len(r.columns))
		for i := range rows {
			if err := emit(pick(values, &rows[i], r.columns)); err != nil {
				return err
			}
		}
		return nil
	})
	passing, err := s.selectRows(ctx, fmt.Sprintf("SELECT %s FROM %s() AS %s WHERE (%s\n)",
		matchIDColumn, deliveryFunction, syntax.Backquote(sub.pattern.Name), sub.Filter))
	if err != nil {
		placed := sub.Filter.Errorf("%w", mysqlError(err))
		if name, ok := unknownColumn(err); ok {
			placed = placed.Suggest(name, namesOf(s.statement.delivery.Schema(ctx)))
		}
		return nil, placed
	}
	passes := make(map[uint64]bool, len(passing))
	for _, row := range passing {
		passes[uint64(row[0].(int64))] = true
	}
	return slices.DeleteFunc(rows, func(row live.Row) bool { return !passes[row.ID] }), nil
}

// selectRows runs a SELECT inside the current statement, with the user's privileges.
func (s *session) selectRows(ctx *sql.Context, text string) ([]sql.Row, error) {
	parsed, text, err := parseMySQL(ctx, text)
	if err != nil {
		return nil, err
	}
	return s.runToEnd(ctx, parsed, text)
}

// runToEnd returns a statement's rows, and leaves the transaction and the process as they are.
func (s *session) runToEnd(ctx *sql.Context, parsed sqlparser.Statement, text string) ([]sql.Row, error) {
	bound, flags, err := s.bind(ctx, parsed, text)
	if err != nil {
		return nil, err
	}
	analyzed, err := s.analyze(ctx, bound, flags)
	if err != nil {
		return nil, err
	}
	rows, err := s.server.sql.Analyzer.ExecBuilder.Build(ctx, analyzed, nil)
	if err != nil {
		return nil, err
	}
	return sql.RowIterToRows(ctx, rows)
}

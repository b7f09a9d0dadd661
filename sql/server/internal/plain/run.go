package plain

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	gmsplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
)

func (q Query) run(ctx *sql.Context, out *action.Output) error {
	if q.flags.IsSet(sql.QFlagDDL) || q.flags.IsSet(sql.QFlagAlterTable) || q.flags.IsSet(sql.QFlagDBDDL) {
		if err := q.planner.txn.CommitBeforeChange(ctx); err != nil {
			return err
		}
	}
	analyzed, err := q.Analyze(ctx)
	if err != nil {
		return err
	}
	return q.Send(ctx, analyzed, out)
}

// Send runs the query's plan as a statement of its own, and writes the result.
func (q Query) Send(ctx *sql.Context, analyzed sql.Node, out *action.Output) error {
	p := q.planner
	schema, rows, _, err := p.library.PrepQueryPlanForExecution(ctx, "", analyzed, q.flags)
	if err != nil {
		return err
	}
	if err := p.spool(ctx, schema, rows, out); err != nil {
		if transaction.IsConflict(err) {
			return err // Closing would end the process, which is to run the statement again.
		}
		// Closing commits, even after an error.
		p.txn.UndoStatement(ctx)
		_ = rows.Close(ctx)
		return err
	}
	if _, changesDatabase := analyzed.(*gmsplan.Use); changesDatabase {
		defer p.library.ProcessList.ConnectionReady(ctx.Session)
	}
	return rows.Close(ctx)
}

func (p *Planner) spool(ctx *sql.Context, schema sql.Schema, rows sql.RowIter, out *action.Output) error {
	hasRows := len(schema) > 0 && !types.IsOkResultSchema(schema)
	if hasRows {
		out.Begin(schema)
	}
	for {
		row, err := rows.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case types.IsOkResult(row):
			reportChange(row[0].(types.OkResult), out)
		case hasRows:
			if err := out.Row(row); err != nil {
				return err
			}
		}
	}
}

func reportChange(result types.OkResult, out *action.Output) {
	info := ""
	if result.Info != nil {
		info = result.Info.String()
	}
	out.Columns(nil)
	out.Changed(result.RowsAffected, result.InsertID, info)
}

// Rows binds and runs a part of another statement, and leaves the transaction and the process as they are.
func (p *Planner) Rows(ctx *sql.Context, parsed sqlparser.Statement, text string) ([]sql.Row, error) {
	query, err := p.Bind(ctx, parsed, text)
	if err != nil {
		return nil, err
	}
	analyzed, err := query.Analyze(ctx)
	if err != nil {
		return nil, err
	}
	return p.RowsOf(ctx, analyzed)
}

// RowsOf is Rows for a part of a plan.
func (p *Planner) RowsOf(ctx *sql.Context, analyzed sql.Node) ([]sql.Row, error) {
	rows, err := p.library.Analyzer.ExecBuilder.Build(ctx, analyzed, nil)
	if err != nil {
		return nil, err
	}
	return sql.RowIterToRows(ctx, rows)
}

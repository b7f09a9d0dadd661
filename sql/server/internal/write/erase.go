package write

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/relation"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// erasedTable returns the one table that a DELETE erases from, and what the statement calls it.
func erasedTable(p *sqlparser.Delete) (name, alias sqlparser.TableName, found bool) {
	if len(p.Targets) > 1 {
		return name, alias, false
	}
	_ = sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) { // The visitor never fails.
		table, ok := node.(*sqlparser.AliasedTableExpr)
		if !ok || found {
			return !found, nil
		}
		if name, ok = table.Expr.(sqlparser.TableName); ok {
			if alias = name; !table.As.IsEmpty() {
				alias = sqlparser.TableName{Name: table.As}
			}
			found = len(p.Targets) == 0 || strings.EqualFold(p.Targets[0].Name.String(), alias.Name.String())
		}
		return false, nil
	}, p.TableExprs)
	if found && name.DbQualifier.IsEmpty() && p.With != nil {
		found = !slices.ContainsFunc(p.With.Ctes, func(cte *sqlparser.CommonTableExpr) bool {
			return strings.EqualFold(cte.As.String(), name.Name.String())
		})
	}
	return name, alias, found
}

func (w *Writer) planDelete(ctx *sql.Context, stream *catalog.Stream, alias sqlparser.TableName, p *sqlparser.Delete, text string) (action.Action, error) {
	if err := w.mayChange(ctx, stream, sql.PrivilegeType_Delete); err != nil {
		return action.Action{}, err
	}
	if len(p.Returning) > 0 || len(p.Partitions) > 0 {
		return action.Action{}, failure.New(mysql.ERNotSupportedYet, "a DELETE from a stream takes no RETURNING or PARTITION clause")
	}
	erase := func(ctx *sql.Context) (uint64, error) { return w.eraseAll(ctx, stream) }
	if p.Where != nil || p.Limit != nil || len(p.Targets) > 0 {
		query := &sqlparser.Select{
			SelectExprs: sqlparser.SelectExprs{&sqlparser.AliasedExpr{Expr: &sqlparser.ColName{Qualifier: alias, Name: sqlparser.NewColIdent(relation.SeqColumn)}}},
			With:        p.With, From: p.TableExprs, Where: p.Where, OrderBy: p.OrderBy, Limit: p.Limit,
		}
		// What is pending is committed first, so the rows are looked up only then.
		erase = func(ctx *sql.Context) (uint64, error) { return w.eraseSelected(ctx, stream, query, text) }
	}
	return action.Action{Run: func(ctx *sql.Context, out *action.Output) error {
		if err := w.leaveTransaction(ctx); err != nil {
			return err
		}
		erased, err := erase(ctx)
		reportRows(ctx, out, erased, "")
		return err
	}}, nil
}

// leaveTransaction keeps anyone from relying on ROLLBACK to bring erased events back.
func (w *Writer) leaveTransaction(ctx *sql.Context) error {
	if ctx.GetIgnoreAutoCommit() {
		return failure.New(mysql.ERCantDoThisDuringAnTransaction,
			"a DELETE from a stream cannot be rolled back, so it cannot be part of a transaction; COMMIT first")
	}
	if !transaction.Autocommit(ctx) {
		failure.Advise(ctx, "a DELETE from a stream cannot be rolled back: it was committed at once, with what came before it")
	}
	return w.txn.Commit(ctx)
}

func (w *Writer) truncate(ctx *sql.Context, stream *catalog.Stream) error {
	if err := w.txn.CommitBeforeChange(ctx); err != nil {
		return err
	}
	return w.scope.Engine.Patterns.Truncate(ctx, stream)
}

func (w *Writer) eraseAll(ctx *sql.Context, stream *catalog.Stream) (erased uint64, err error) {
	err = w.scope.Engine.Log.Each(stream, ingest.ScanAll(), func(batch *column.Batch) error {
		erased += uint64(batch.Len())
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	return erased, w.scope.Engine.Patterns.Truncate(ctx, stream)
}

func (w *Writer) eraseSelected(ctx *sql.Context, stream *catalog.Stream, query *sqlparser.Select, text string) (uint64, error) {
	rows, err := w.plain.Select(ctx, query, text)
	if err != nil {
		return 0, err
	}
	const bytesPerEvent = 48 // its _seq and its position, with room to grow
	held := memory.Of(ctx).Claim()
	var seqs []uint64
	err = rows.Each(ctx, func(_ sql.Schema, row sql.Row) error {
		if seq, ok := row[0].(int64); ok { // An outer join also gives NULL.
			seqs = append(seqs, uint64(seq))
		}
		return held.Grow(bytesPerEvent)
	})
	if err != nil || len(seqs) == 0 {
		return 0, err
	}
	slices.Sort(seqs)
	scan := ingest.ScanAll()
	scan.MinSeq, scan.MaxSeq = seqs[0], seqs[len(seqs)-1]
	positions := make([]column.Position, 0, len(seqs))
	err = w.scope.Engine.Log.Each(stream, scan, func(batch *column.Batch) error {
		for row, seq := range batch.Seqs {
			if _, selected := slices.BinarySearch(seqs, seq); selected {
				positions = append(positions, batch.Position(row))
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	return uint64(len(positions)), w.scope.Engine.Patterns.Erase(ctx, stream, positions)
}

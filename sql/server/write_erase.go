package server

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage/column"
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

func (s *session) planDelete(ctx *sql.Context, stream *catalog.Stream, alias sqlparser.TableName, p *sqlparser.Delete, text string) (action, error) {
	if err := s.mayChange(ctx, stream, sql.PrivilegeType_Delete); err != nil {
		return action{}, err
	}
	if len(p.Returning) > 0 || len(p.Partitions) > 0 {
		return action{}, failure(mysql.ERNotSupportedYet, "a DELETE from a stream takes no RETURNING or PARTITION clause")
	}
	erase := func(ctx *sql.Context) (uint64, error) { return s.eraseAll(ctx, stream) }
	if p.Where != nil || p.Limit != nil || len(p.Targets) > 0 {
		query := &sqlparser.Select{
			SelectExprs: sqlparser.SelectExprs{&sqlparser.AliasedExpr{Expr: &sqlparser.ColName{Qualifier: alias, Name: sqlparser.NewColIdent(seqColumn)}}},
			With:        p.With, From: p.TableExprs, Where: p.Where, OrderBy: p.OrderBy, Limit: p.Limit,
		}
		// What is pending is committed first, so the rows are looked up only then.
		erase = func(ctx *sql.Context) (uint64, error) { return s.eraseSelected(ctx, stream, query, text) }
	}
	return action{run: func(ctx *sql.Context, out *output) error {
		if err := s.leaveTransaction(ctx); err != nil {
			return err
		}
		erased, err := erase(ctx)
		s.reportRows(out, erased, "")
		return err
	}}, nil
}

// leaveTransaction keeps anyone from relying on ROLLBACK to bring erased events back.
func (s *session) leaveTransaction(ctx *sql.Context) error {
	if s.GetIgnoreAutoCommit() {
		return failure(mysql.ERCantDoThisDuringAnTransaction,
			"a DELETE from a stream cannot be rolled back, so it cannot be part of a transaction; COMMIT first")
	}
	if !autocommit(ctx) {
		advise(ctx, "a DELETE from a stream cannot be rolled back: it was committed at once, with what came before it")
	}
	return s.commit(ctx)
}

func (s *session) truncate(ctx *sql.Context, stream *catalog.Stream) error {
	if err := s.commit(ctx); err != nil {
		return err
	}
	return s.server.engine.Patterns.Truncate(ctx, stream)
}

func (s *session) eraseAll(ctx *sql.Context, stream *catalog.Stream) (erased uint64, err error) {
	err = s.server.engine.Log.Each(stream, ingest.ScanAll(), func(batch *column.Batch) error {
		erased += uint64(batch.Len())
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	return erased, s.server.engine.Patterns.Truncate(ctx, stream)
}

func (s *session) eraseSelected(ctx *sql.Context, stream *catalog.Stream, query *sqlparser.Select, text string) (uint64, error) {
	rows, err := s.bindInner(ctx, query, text)
	if err != nil {
		return 0, err
	}
	var seqs []uint64
	err = rows.each(ctx, func(_ sql.Schema, row sql.Row) error {
		if seq, ok := row[0].(int64); ok { // An outer join also gives NULL.
			seqs = append(seqs, uint64(seq))
		}
		return ctx.Err()
	})
	if err != nil || len(seqs) == 0 {
		return 0, err
	}
	slices.Sort(seqs)
	scan := ingest.ScanAll()
	scan.MinSeq, scan.MaxSeq = seqs[0], seqs[len(seqs)-1]
	positions := make([]column.Position, 0, len(seqs))
	err = s.server.engine.Log.Each(stream, scan, func(batch *column.Batch) error {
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
	return uint64(len(positions)), s.server.engine.Patterns.Erase(ctx, stream, positions)
}

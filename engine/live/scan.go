package live

import (
	"math"
	"slices"

	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Scan visits the rows that are left, by column and in order of match_id. The columns and those of the tests are places
// in [Columns]; rows that fail a test may be left out. The vectors are only lent. The range must not be in reverse.
func (r *Rows) Scan(columns []int, tests column.Term, visit func(vectors []column.Vector, rows int) error) error {
	for s := r.sealed; s.after < s.through; {
		after, through := s.next(math.MaxUint64)
		if err := s.scan(after, through, columns, tests, visit); err != nil {
			return err
		}
		s.pass(after, through)
	}
	return r.scanRecords(columns, visit)
}

func (r *Rows) scanRecords(columns []int, visit func([]column.Vector, int) error) error {
	const mostRows, mostBytes = 1024, 1 << 20
	all := Columns(r.definition.Columns)
	vectors := make([]column.Vector, len(columns))
	for i, at := range columns {
		vectors[i] = column.Vector{Kind: all[at].Type.Kind, Scale: all[at].Type.Scale}
	}
	for count, bytes := 0, 0; ; {
		row, found, err := r.Next()
		if found {
			count++
			for i, at := range columns {
				v := row.At(at)
				vectors[i].Append(v)
				bytes += len(v.Text)
			}
		}
		if count > 0 && (!found || count == mostRows || bytes > mostBytes) {
			if err := visit(vectors, count); err != nil {
				return err
			}
			count, bytes = 0, 0
			for i := range vectors {
				vectors[i].Truncate(0)
			}
		}
		if !found {
			return err
		}
	}
}

// sealedColumn is one of a table's columns in blocks of the same types.
type sealedColumn struct {
	stored storage.ScanColumn
	// derive is set unless the stored values are the table's. It makes those of a type.
	derive  func(id uint64, stored column.Value) (column.Value, error)
	derived column.Type
}

// column returns one other than match_id, for the rows up to an id.
func (s *sealedRows) column(at int, through uint64) sealedColumn {
	results := s.definition.Columns
	switch index := at - leadingColumns; index {
	case -2:
		return sealedColumn{stored: leading(startAt)}
	case -1:
		return sealedColumn{stored: leading(timeAt)}
	case len(results):
		return sealedColumn{stored: leading(versionAt)}
	case len(results) + 1:
		return sealedColumn{leading(eventsAt), func(_ uint64, events column.Value) (column.Value, error) {
			return column.Value{Kind: column.JSON, Text: eventsJSON(events.Text)}, nil
		}, column.Type{Kind: column.JSON}}
	default:
		stored, widened := s.result(index, through)
		if !widened {
			return sealedColumn{stored: stored}
		}
		return sealedColumn{stored, func(id uint64, v column.Value) (column.Value, error) { return s.converted(index, id, v) }, results[index].Type}
	}
}

func (s *sealedRows) scan(after, through uint64, wanted []int, tests column.Term, visit func([]column.Vector, int) error) error {
	var columns []sealedColumn
	var stored, schema []storage.ScanColumn
	for _, at := range wanted {
		if at != matchIDAt {
			columns = append(columns, s.column(at, through))
			stored = append(stored, columns[len(columns)-1].stored)
		}
	}
	var storedTests column.Term
	for _, test := range tests {
		if test.Column == matchIDAt {
			continue
		}
		if c := s.column(test.Column, through); c.derive == nil {
			test.Column = c.stored.Index
			storedTests, schema = append(storedTests, test), append(schema, c.stored)
		}
	}
	vectors := make([]column.Vector, len(wanted))
	needsIDs := len(columns) < len(wanted) || slices.ContainsFunc(columns, func(c sealedColumn) bool { return c.derive != nil })
	return s.each(after, through, storage.ScanOptions{Columns: stored, Schema: schema, Unplaced: !needsIDs}, storedTests, func(batch *column.Batch) (err error) {
		next := 0
		for i := 0; i < len(wanted) && err == nil; i++ {
			if wanted[i] == matchIDAt {
				vectors[i] = column.Vector{Kind: column.Int, Bits: batch.Times}
				continue
			}
			err = columns[next].fill(&vectors[i], &batch.Columns[next], batch.Seqs)
			next++
		}
		if err != nil {
			return err
		}
		return visit(vectors, batch.Len())
	})
}

func (c *sealedColumn) fill(out, stored *column.Vector, ids []uint64) error {
	if c.derive == nil {
		*out = *stored
		return nil
	}
	out.Kind, out.Scale = c.derived.Kind, c.derived.Scale
	out.Truncate(0)
	for row, id := range ids {
		v, err := c.derive(id, stored.At(row))
		if err != nil {
			return err
		}
		out.Append(v)
	}
	return nil
}

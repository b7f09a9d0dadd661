package relation

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// table is a stream, a pattern or a query's result, as one statement reads it. A SELECT does so unboxed.
// go-mysql-server only describes it, or reads all of it in an UPDATE or DELETE that joins it.
type table struct {
	catalog.Object
	columns []catalog.Column
	// shown, if set, counts the columns that are in *.
	shown   int
	keys    []catalog.Index
	comment string
	// timeline is set if the rows are events or matches.
	timeline *selection.Timeline
	source
}

// emitter takes one row, which is only lent.
type emitter = func([]column.Value) error

// source is the part of a selection.Table that differs with where its rows come from.
type source interface {
	Estimate() uint64
	Cost(equal, bounded []int) uint64
	CanOrder(columns []int, descending bool) bool
	WillRead()
	Batches() selection.BatchScan
	Scan(*sql.Context, selection.Request, emitter) error
	Count(*sql.Context) (int64, error)
}

var (
	_ selection.Table      = (*table)(nil)
	_ selection.Columnar   = (*table)(nil)
	_ selection.Timed      = (*table)(nil)
	_ sql.PrimaryKeyTable  = (*table)(nil)
	_ sql.StatisticsTable  = (*table)(nil)
	_ sql.CommentedTable   = (*table)(nil)
	_ sql.IndexAddressable = (*table)(nil)
)

func (t *table) Name() string               { return t.Object.Name }
func (t *table) String() string             { return t.Object.Name }
func (t *table) Comment() string            { return t.comment }
func (t *table) Collation() sql.CollationID { return sql.Collation_Default }

func (t *table) Timeline() *selection.Timeline { return t.timeline }

// batchEmitter takes some rows by column, which are only lent.
type batchEmitter = func(columns []column.Vector, rows int) error

// eachRow emits the rows of batches one by one.
func eachRow(emit emitter) batchEmitter {
	var row []column.Value
	return func(columns []column.Vector, rows int) error {
		for at := range rows {
			row = row[:0]
			for i := range columns {
				row = append(row, columns[i].At(at))
			}
			if err := emit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

func timelineOfMatches(time, id int, sorted bool) *selection.Timeline {
	return &selection.Timeline{Time: time, Seq: id, Micros: func(v column.Value) int64 { return v.Bits }, IsSorted: func() bool { return sorted }}
}

func (t *table) Columns() []selection.Column {
	columns := make([]selection.Column, len(t.columns))
	for i, c := range t.columns {
		columns[i] = selection.Column{Column: c, Database: t.Database, PrimaryKey: slices.Contains(t.primaryKey(), i), Hidden: t.shown > 0 && i >= t.shown}
	}
	return columns
}

func (t *table) UniqueKeys() (keys [][]int) {
	for _, key := range t.keys {
		keys = append(keys, key.Columns)
	}
	return keys
}

func (t *table) Schema(*sql.Context) sql.Schema {
	schema := make(sql.Schema, len(t.columns))
	for i := range t.columns {
		schema[i] = sqltype.SQLColumn(&t.columns[i], t.Database, t.Name())
		schema[i].PrimaryKey = slices.Contains(t.primaryKey(), i)
	}
	return schema
}

func firstIntegers(n int) []int {
	integers := make([]int, n)
	for i := range integers {
		integers[i] = i
	}
	return integers
}

func (t *table) primaryKey() []int {
	for _, key := range t.keys {
		if key.Name == primaryKeyName {
			return key.Columns
		}
	}
	return nil
}

func (t *table) PrimaryKeySchema(ctx *sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.Schema(ctx), t.primaryKey()...)
}

func (t *table) RowCount(*sql.Context) (uint64, bool, error) { return t.Estimate(), false, nil }

func (t *table) DataLength(*sql.Context) (uint64, error) {
	const bytesPerValue = 8
	return t.Estimate() * uint64(len(t.columns)) * bytesPerValue, nil
}

// wholeTable is a table's only partition.
type wholeTable struct{}

func (wholeTable) Key() []byte { return nil }

func (t *table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	t.WillRead()
	return boxRows(ctx, CodecsOf(ctx, t.columns), func(emit emitter) error { return t.scanAll(ctx, emit) }), nil
}

func (t *table) scanAll(ctx *sql.Context, emit emitter) error {
	return t.Scan(ctx, selection.Request{Columns: firstIntegers(len(t.columns))}, emit)
}

// CodecsOf returns the codecs of some columns, in the session's time zone.
func CodecsOf(ctx *sql.Context, columns []catalog.Column) []*sqltype.Codec {
	zone := sqltype.Zone(ctx)
	codecs := make([]*sqltype.Codec, len(columns))
	for i := range columns {
		codecs[i] = sqltype.CodecOf(columns[i].Type).In(zone)
	}
	return codecs
}

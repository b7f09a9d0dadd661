// Package edits keeps what commits have changed in the reference tables that queries read, so that an event
// can read a table as it was. A table is taken as a bag of rows, and an edit says how many of each came or went.
// Edits are numbered for each table, and the table after edit n is its edition n.
//
// The package takes no lock. Package ingest writes edits in the commit's turn, and only [Tidier] removes them.
//
// # Format
//
// A table's rows are its records in the space Rows whose names start with 0x00, each a list of values. Its edits are in the
// space Edits, owned by its id. Numbers in names have 8 bytes, big-endian, and values are written by a column.Encoder.
//
//	(no name)            Uint the latest edition. Only a table that has this record gets edits
//	'e' number           Uint the edition that it changes, Uint first seq, Uint size, Count columns, Text name...
//	'r' number, piece    for some rows: Int count, Text the row
package edits

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Edit takes a table from the edition After to the edition Number.
type Edit struct {
	Table         catalog.ID
	After, Number uint64
	// FirstSeq is the least _seq of an event that reads it.
	FirstSeq uint64
	// Columns names the values of its rows.
	Columns []string
	size    int
}

// Counts says for each stored row how many more of it there are.
type Counts map[string]int64

// Add keeps no row whose count is 0.
func (c Counts) Add(row string, count int64) {
	if c[row] += count; c[row] == 0 {
		delete(c, row)
	}
}

// Size is about how many bytes it takes to store.
func (c Counts) Size() (size int) {
	const framing = 8
	for row := range c {
		size += framing + len(row)
	}
	return size
}

// Reader is a store or a snapshot of one.
type Reader interface {
	Records(storage.Range) (*storage.RecordCursor, error)
}

const (
	editMark, rowsMark = 'e', 'r'
	pieceBytes         = 1 << 20
)

func name(mark byte, number uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{mark}, number)
}

// numbered returns the records under a mark with after < number <= through.
func numbered(table catalog.ID, mark byte, after, through uint64) storage.Range {
	return storage.Range{Space: storage.Edits, Owner: uint64(table), From: name(mark, after+1), To: name(mark, through+1)}
}

// SetLatest stores a table's latest edition.
func SetLatest(w *storage.Write, table catalog.ID, edition uint64) {
	var e column.Encoder
	e.Uint(edition)
	w.Set(storage.Key{Space: storage.Edits, Owner: uint64(table)}, e.Bytes())
}

// Write stores the edit with its rows.
func (edit *Edit) Write(w *storage.Write, counts Counts) {
	key := storage.Key{Space: storage.Edits, Owner: uint64(edit.Table)}
	var e column.Encoder
	rows := slices.Sorted(maps.Keys(counts))
	edit.size = 0
	for i, row := range rows {
		e.Int(counts[row])
		e.Text(row)
		if len(e.Bytes()) >= pieceBytes || i == len(rows)-1 {
			key.Name = binary.BigEndian.AppendUint64(name(rowsMark, edit.Number), uint64(i))
			w.Set(key, e.Bytes())
			edit.size += len(e.Bytes())
			e.Reset()
		}
	}
	e.Uint(edit.After)
	e.Uint(edit.FirstSeq)
	e.Uint(uint64(edit.size))
	e.Count(len(edit.Columns))
	for _, c := range edit.Columns {
		e.Text(c)
	}
	key.Name = name(editMark, edit.Number)
	w.Set(key, e.Bytes())
}

func each(r Reader, records storage.Range, visit func(name, value []byte) (more bool, err error)) error {
	cursor, err := r.Records(records)
	if err != nil {
		return err
	}
	defer cursor.Close()
	for cursor.Next() {
		if more, err := visit(cursor.Name(), cursor.Value()); !more || err != nil {
			return err
		}
	}
	return cursor.Err()
}

// Each visits the stored edits with after < Number <= through, in order or else newest first, while visit asks for more.
func Each(r Reader, table catalog.ID, after, through uint64, newestFirst bool, visit func(*Edit) (more bool, err error)) error {
	records := numbered(table, editMark, after, through)
	records.Reverse = newestFirst
	return each(r, records, func(name, value []byte) (bool, error) {
		d := column.NewDecoder(value)
		edit := &Edit{Table: table, Number: binary.BigEndian.Uint64(name[1:]), After: d.Uint(), FirstSeq: d.Uint(), size: int(d.Uint())}
		for range d.Count() {
			edit.Columns = append(edit.Columns, d.Text())
		}
		if d.Err() != nil {
			return false, d.Err()
		}
		return visit(edit)
	})
}

// Rows visits the rows that the edit changes. Each is only lent.
func (edit *Edit) Rows(r Reader, visit func(row []byte, count int64) error) error {
	return each(r, numbered(edit.Table, rowsMark, edit.Number-1, edit.Number), func(_, piece []byte) (bool, error) {
		d := column.NewDecoder(piece)
		for d.More() {
			count := d.Int()
			if err := visit([]byte(d.Text()), count); err != nil {
				return false, err
			}
		}
		return true, d.Err()
	})
}

// IsRow tells the record of a table's row from those of its indexes.
func IsRow(key storage.Key) bool {
	return key.Space == storage.Rows && len(key.Name) > 0 && key.Name[0] == 0
}

// EachRow visits the rows that a table has now. Each is only lent.
func EachRow(r Reader, table catalog.ID, visit func(row []byte) error) error {
	return each(r, storage.Range{Space: storage.Rows, Owner: uint64(table), From: []byte{0}, To: []byte{1}}, func(_, row []byte) (bool, error) {
		return true, visit(row)
	})
}

// ColumnsOf names the values of a table's rows.
func ColumnsOf(table *catalog.Table) []string {
	names := make([]string, len(table.Columns))
	for i := range names {
		names[i] = table.Columns[i].Name
	}
	return names
}

package tables

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

const (
	primaryKeyName    = "PRIMARY"
	autoIncrementName = "\xff"

	nullMark  = 0x00
	valueMark = 0x01
)

var allRows = prefixSpan("\x00")

// layout turns the rows of one definition into records and back.
type layout struct {
	*catalog.Table
	codecs    []*sqltype.Codec
	canonical []func(column.Value) column.Value
	// keys has the primary key, which may have no columns, and then the indexes. A key's place starts its names.
	keys []catalog.TableIndex
	// autoIncrement is the place of that column, or -1.
	autoIncrement int
}

func newLayout(table *catalog.Table, zone *time.Location) *layout {
	primary := catalog.TableIndex{Index: catalog.Index{Name: primaryKeyName, Columns: table.PrimaryKey}, Unique: true}
	l := &layout{
		Table: table, keys: append([]catalog.TableIndex{primary}, table.Indexes...),
		autoIncrement: autoIncrementColumn(table),
	}
	for _, c := range table.Columns {
		l.codecs = append(l.codecs, sqltype.CodecOf(c.Type).In(zone))
		l.canonical = append(l.canonical, sqltype.Canonical(c.Type))
	}
	return l
}

func (l *layout) box(values []column.Value) sql.Row {
	row := make(sql.Row, len(values))
	for i, v := range values {
		row[i] = l.codecs[i].Box(v)
	}
	return row
}

func (l *layout) unbox(row sql.Row) (values []column.Value, err error) {
	if len(row) != len(l.Columns) {
		return nil, sql.ErrUnexpectedRowLength.New(len(l.Columns), len(row))
	}
	values = make([]column.Value, len(row))
	for i, boxed := range row {
		if values[i], err = l.codecs[i].Unbox(boxed); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func encode(values []column.Value) string {
	var e column.Encoder
	e.Values(values)
	return string(e.Bytes())
}

func (l *layout) decode(record string) ([]column.Value, error) {
	d := column.NewDecoder([]byte(record))
	values := d.Values()
	if len(values) != len(l.Columns) {
		d.Fail()
	}
	return values, d.Err()
}

func numberedRow(number uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte{0}, number))
}

// keyOf returns the start of a row's name in a key, and whether no other row may have the same.
func (l *layout) keyOf(key int, values []column.Value) (name string, isUnique bool) {
	encoded := []byte{byte(key)}
	isUnique = l.keys[key].Unique && len(l.keys[key].Columns) > 0
	for part, at := range l.keys[key].Columns {
		encoded = l.appendPart(encoded, key, part, values[at])
		isUnique = isUnique && !values[at].IsNull()
	}
	return string(encoded), isUnique
}

// appendPart appends the value of one of a key's columns.
func (l *layout) appendPart(dst []byte, key, part int, v column.Value) []byte {
	const sign = 1 << 63
	if v.IsNull() {
		return append(dst, nullMark)
	}
	at := l.keys[key].Columns[part]
	if prefixes := l.keys[key].Prefixes; len(prefixes) > 0 && prefixes[part] > 0 {
		v.Text = firstCharacters(v.Text, int(prefixes[part]), l.codecs[at].Class() == sqltype.Binary)
	}
	v = l.canonical[at](v)
	dst = append(dst, valueMark)
	switch bits := uint64(v.Bits); {
	case v.Kind.HasText():
		return append(append(dst, strings.ReplaceAll(v.Text, "\x00", "\x00\xff")...), 0x00, 0x01)
	case v.Kind == column.Uint:
		return binary.BigEndian.AppendUint64(dst, bits)
	case v.Kind == column.Float && v.Bits < 0:
		return binary.BigEndian.AppendUint64(dst, ^bits)
	default:
		return binary.BigEndian.AppendUint64(dst, bits^sign)
	}
}

// sortsByValue reports whether appendPart keeps the order of a column's values, and not just their equality.
func (l *layout) sortsByValue(at int) bool {
	t := l.Columns[at].Type
	return !t.Kind.HasText() || t.Kind == column.Text && t.Collation == ""
}

func firstCharacters(text string, count int, inBytes bool) string {
	if inBytes {
		return text[:min(count, len(text))]
	}
	for at := range text {
		if count--; count < 0 {
			return text[:at]
		}
	}
	return text
}

// describeKey writes a row's key as MySQL's message about a duplicate does.
func (l *layout) describeKey(key int, values []column.Value) string {
	var parts []string
	for _, at := range l.keys[key].Columns {
		parts = append(parts, string(l.codecs[at].AppendText(nil, values[at])))
	}
	return "'" + strings.Join(parts, "-") + "' for key '" + l.Name + "." + l.keys[key].Name + "'"
}

package export

import (
	"database/sql"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

// groupBytes of values make a row group, which is all that is held.
const groupBytes = 16 << 20

type parquetWriter struct {
	out     *parquet.GenericWriter[any]
	columns []column
	row     parquet.Row
	held    int
}

// inOrder is a group whose fields are not sorted by name.
type inOrder struct {
	parquet.Group
	fields []parquet.Field
}

func (g inOrder) Fields() []parquet.Field { return g.fields }

func newParquetWriter(out io.Writer, columns []column) *parquetWriter {
	root, places := inOrder{Group: parquet.Group{}}, map[string]int{}
	for i, c := range columns {
		root.Group[c.name], places[c.name] = parquet.Optional(c.node()), i
	}
	root.fields = slices.SortedFunc(slices.Values(root.Group.Fields()), func(a, b parquet.Field) int { return places[a.Name()] - places[b.Name()] })
	w := parquet.NewGenericWriter[any](out, parquet.NewSchema("rows", root), parquet.Compression(&parquet.Snappy))
	return &parquetWriter{out: w, columns: columns, row: make(parquet.Row, len(columns))}
}

// decimalBytes is the least that hold the digits and a sign.
func (c column) decimalBytes() int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.precision())), nil).BitLen()/8 + 1
}

func (c column) precision() int { return max(c.digits, c.places, 1) }

func (c column) node() parquet.Node {
	switch c.class {
	case integer:
		return parquet.Int(64)
	case unsigned:
		return parquet.Uint(64)
	case double:
		return parquet.Leaf(parquet.DoubleType)
	case decimal:
		return parquet.Decimal(c.places, c.precision(), parquet.FixedLenByteArrayType(c.decimalBytes()))
	case date:
		return parquet.Date()
	case instant:
		return parquet.Timestamp(parquet.Microsecond)
	case document:
		return parquet.JSON()
	case binary:
		return parquet.Leaf(parquet.ByteArrayType)
	}
	return parquet.String()
}

func (c column) value(printed []byte) (parquet.Value, error) {
	switch c.class {
	case integer:
		n, err := strconv.ParseInt(string(printed), 10, 64)
		return parquet.Int64Value(n), err
	case unsigned:
		n, err := strconv.ParseUint(string(printed), 10, 64)
		return parquet.Int64Value(int64(n)), err
	case double:
		f, err := strconv.ParseFloat(string(printed), 64)
		return parquet.DoubleValue(f), err
	case decimal:
		return c.decimalValue(string(printed))
	case date:
		const secondsPerDay = 24 * 60 * 60
		day, err := time.Parse(time.DateOnly, string(printed))
		return parquet.Int32Value(int32(day.Unix() / secondsPerDay)), err
	case instant:
		at, err := time.Parse(time.DateTime, string(printed))
		return parquet.Int64Value(at.UnixMicro()), err
	}
	return parquet.ByteArrayValue(printed), nil
}

// decimalValue writes the digits in two's complement.
func (c column) decimalValue(printed string) (parquet.Value, error) {
	whole, fraction, _ := strings.Cut(printed, ".")
	digits, ok := new(big.Int).SetString(whole+fraction+strings.Repeat("0", max(c.places-len(fraction), 0)), 10)
	size := c.decimalBytes()
	if !ok || len(fraction) > c.places || digits.BitLen() >= 8*size {
		return parquet.Value{}, fmt.Errorf("%s is no DECIMAL(%d,%d); CAST it", printed, c.precision(), c.places)
	}
	if digits.Sign() < 0 {
		digits.Add(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return parquet.FixedLenByteArrayValue(digits.FillBytes(make([]byte, size))), nil
}

func (w *parquetWriter) write(row []sql.RawBytes) error {
	const bytesPerValue = 8
	for i, printed := range row {
		w.held += bytesPerValue + len(printed)
		if printed == nil {
			w.row[i] = parquet.NullValue().Level(0, 0, i)
			continue
		}
		value, err := w.columns[i].value(printed)
		if err != nil {
			return fmt.Errorf("column %q: %w", w.columns[i].name, err)
		}
		w.row[i] = value.Level(0, 1, i)
	}
	if _, err := w.out.WriteRows([]parquet.Row{w.row}); err != nil || w.held < groupBytes {
		return err
	}
	w.held = 0
	return w.out.Flush()
}

func (w *parquetWriter) close() error { return w.out.Close() }

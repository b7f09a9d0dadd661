package importer

import (
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/sequentdb/sequent/integration/internal/typedjson"
)

// declaredTypes returns the SQL types of a Parquet file's fields, by their dotted names in small letters.
func declaredTypes(content *io.SectionReader) (map[string]string, error) {
	rows, err := openParquet(content)
	if err != nil {
		return nil, err
	}
	defer rows.close()
	types := map[string]string{}
	var add func(*parquetNode)
	add = func(n *parquetNode) {
		if n.repetition == 0 {
			types[strings.ToLower(strings.Join(n.Path(), "."))] = n.sqlType
		}
		for _, field := range n.fields {
			add(field)
		}
	}
	add(rows.root)
	return types, nil
}

// parquetLeaf returns no writer for a type that it does not know.
func parquetLeaf(t parquet.Type) (sqlType string, write func([]byte, parquet.Value) []byte) {
	switch logical := logicalOf(t).(type) {
	case *parquetformat.DecimalType:
		return parquetDecimal(logical)
	case *parquetformat.DateType:
		return "DATE", func(dst []byte, v parquet.Value) []byte { return typedjson.AppendText(dst, typedjson.Date(v.Int32())) }
	case *parquetformat.TimestampType:
		perSecond := int64(time.Second / logical.Unit.Value.Duration())
		return "DATETIME(6)", func(dst []byte, v parquet.Value) []byte {
			return typedjson.AppendTime(dst, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)))
		}
	case *parquetformat.TimeType:
		return "TIME(6)", func(dst []byte, v parquet.Value) []byte {
			return typedjson.AppendClock(dst, time.Duration(signed(v))*logical.Unit.Value.Duration())
		}
	case *parquetformat.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int64 {
			return "BIGINT UNSIGNED", func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, v.Uint64(), 10) }
		} else if !logical.IsSigned {
			return "BIGINT", func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, uint64(v.Uint32()), 10) }
		}
	case *parquetformat.UUIDType:
		return "CHAR(36)", func(dst []byte, v parquet.Value) []byte {
			return typedjson.AppendText(dst, uuid.UUID(bytesOf(v)).String())
		}
	case *parquetformat.JsonType:
		return "JSON", func(dst []byte, v parquet.Value) []byte {
			if jsontext.Value(bytesOf(v)).IsValid() {
				return append(dst, bytesOf(v)...)
			}
			return typedjson.AppendText(dst, bytesOf(v))
		}
	case *parquetformat.NullType:
		return "", func(dst []byte, _ parquet.Value) []byte { return append(dst, "null"...) }
	case *parquetformat.Float16Type:
		return "", nil
	}
	return parquetPlain(t.Kind())
}

// bytesOf ends the reading of a file whose types contradict its values, where the library would take a number for a length.
func bytesOf(v parquet.Value) []byte {
	if v.Kind() != parquet.ByteArray && v.Kind() != parquet.FixedLenByteArray {
		panic("a column of text or bytes holds something else")
	}
	return v.ByteArray()
}

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func parquetDecimal(t *parquetformat.DecimalType) (sqlType string, write func([]byte, parquet.Value) []byte) {
	const mostDigits, mostPlaces = 65, 30
	sqlType = "DOUBLE"
	if t.Precision <= mostDigits && t.Scale <= mostPlaces {
		sqlType = fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return sqlType, func(dst []byte, v parquet.Value) []byte {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return typedjson.AppendDecimal(dst, binary.BigEndian.AppendUint64(nil, uint64(signed(v))), int(t.Scale))
		}
		return typedjson.AppendDecimal(dst, bytesOf(v), int(t.Scale))
	}
}

func parquetPlain(kind parquet.Kind) (sqlType string, write func([]byte, parquet.Value) []byte) {
	switch kind {
	case parquet.Boolean:
		return "BOOLEAN", func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) }
	case parquet.Int32, parquet.Int64:
		return "BIGINT", func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, signed(v), 10) }
	case parquet.Float:
		return "DOUBLE", func(dst []byte, v parquet.Value) []byte { return typedjson.AppendFloat(dst, float64(v.Float()), 32) }
	case parquet.Double:
		return "DOUBLE", func(dst []byte, v parquet.Value) []byte { return typedjson.AppendFloat(dst, v.Double(), 64) }
	case parquet.Int96: // Spark's and Hive's timestamp: nanoseconds of the day, then a Julian day
		return "DATETIME(6)", func(dst []byte, v parquet.Value) []byte {
			const julianDayOf1970, secondsPerDay = 2440588, 24 * 60 * 60
			words := v.Int96()
			return typedjson.AppendTime(dst, time.Unix((int64(words[2])-julianDayOf1970)*secondsPerDay, int64(words[1])<<32|int64(words[0])))
		}
	}
	return "", func(dst []byte, v parquet.Value) []byte { return typedjson.AppendText(dst, bytesOf(v)) }
}

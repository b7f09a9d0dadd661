package registry

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/avro"

	"github.com/sequentdb/sequent/integration/internal/typedjson"
)

// avroOptions keep a date apart from an instant, and a decimal's places. Names are not ours to judge.
var avroOptions = []avro.SchemaOpt{
	avro.WithLaxNames(nil),
	avro.CustomType{LogicalType: "date", AvroType: "int", Decode: func(days any, _ *avro.SchemaNode) (any, error) {
		return typedjson.Date(days.(int32)), nil
	}},
	avro.CustomType{LogicalType: "decimal", Decode: func(raw any, node *avro.SchemaNode) (any, error) {
		unscaled, isBytes := raw.([]byte)
		if !isBytes || len(unscaled) > mostDecimalBytes {
			return nil, avro.ErrSkipCustomType
		}
		return json.Number(typedjson.AppendDecimal(nil, unscaled, node.Scale)), nil
	}},
}

// mostDecimalBytes is more than any DECIMAL needs.
const mostDecimalBytes = 64

func compileAvro(text string, references []reference) (reader, error) {
	var named avro.SchemaCache
	parsed := map[string]bool{}
	for _, r := range references {
		if parsed[r.text] {
			continue
		}
		if _, err := named.Parse(r.text, avroOptions...); err != nil {
			return nil, fmt.Errorf("its reference %s: %w", r.name, err)
		}
		parsed[r.text] = true
	}
	schema, err := named.Parse(text, avroOptions...)
	if err != nil {
		return nil, err
	}
	fields := schema.Root().Fields
	return func(dst, content []byte) ([]byte, error) {
		var value any
		if _, err := schema.Decode(content, &value); err != nil {
			return nil, err
		}
		if record, ok := value.(map[string]any); ok {
			addAliases(record, fields)
		}
		return appendAvro(dst, value), nil
	}, nil
}

// addAliases lets a renamed field go on filling the column of its old name.
func addAliases(record map[string]any, fields []avro.SchemaField) {
	for i := range fields {
		for _, alias := range fields[i].Aliases {
			if _, taken := record[alias]; !taken {
				record[alias] = record[fields[i].Name]
			}
		}
	}
}

func appendAvro(dst []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...)
	case bool:
		return strconv.AppendBool(dst, v)
	case int32:
		return strconv.AppendInt(dst, int64(v), 10)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float32:
		return typedjson.AppendFloat(dst, float64(v), 32)
	case float64:
		return typedjson.AppendFloat(dst, v, 64)
	case json.Number:
		return append(dst, v...)
	case *big.Rat:
		places, _ := v.FloatPrec()
		return append(dst, v.FloatString(places)...)
	case string:
		return typedjson.AppendText(dst, v)
	case []byte:
		return typedjson.AppendBytes(dst, v)
	case [16]byte:
		return typedjson.AppendText(dst, uuid.UUID(v).String())
	case time.Time:
		return typedjson.AppendTime(dst, v)
	case time.Duration:
		return typedjson.AppendClock(dst, v)
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = appendAvro(typedjson.AppendComma(dst), item)
		}
		return append(dst, ']')
	case map[string]any:
		dst = append(dst, '{')
		for _, name := range slices.Sorted(maps.Keys(v)) {
			dst = appendAvro(typedjson.AppendName(dst, name), v[name])
		}
		return append(dst, '}')
	default: // a duration, in ISO 8601
		return typedjson.AppendText(dst, fmt.Sprint(v))
	}
}

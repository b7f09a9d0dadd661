package kafka

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// timeLayout is RFC 3339 in UTC. Its width is fixed, so that times sort as text.
const timeLayout = `2006-01-02T15:04:05.000000Z`

// matchEncoder turns matches into records.
type matchEncoder struct {
	topic      string
	keyColumns []string

	// The rest is for the pattern's definition as it was last seen.
	pattern *catalog.Pattern
	// names holds what stands before each value: a brace or comma, the quoted name and a colon.
	names  [][]byte
	codecs []*sqltype.Codec
	key    []int
	// size is that of the last value, and so a guess at the next.
	size int
}

func keyIndexes(names []string, pattern *catalog.Pattern, columns []catalog.Column) ([]int, error) {
	indexes := make([]int, len(names))
	for i, name := range names {
		if name == "" {
			return nil, badOption("key", "the option key must be a column, or several with commas between them")
		}
		var err error
		if indexes[i], err = findColumn("key", name, pattern, columns); err != nil {
			return nil, err
		}
	}
	return indexes, nil
}

func (e *matchEncoder) follow(pattern *catalog.Pattern) (err error) {
	columns := live.Columns(pattern.Columns)
	e.pattern, e.names, e.codecs = pattern, nil, nil
	for i := range columns {
		name, _ := json.Marshal(columns[i].Name) // a string always marshals
		e.names = append(e.names, slices.Concat([]byte{','}, name, []byte{':'}))
		e.codecs = append(e.codecs, sqltype.CodecOf(columns[i].Type))
	}
	e.names[0][0] = '{'
	e.key, err = keyIndexes(e.keyColumns, pattern, columns)
	return err
}

func (e *matchEncoder) record(row *live.Row) (*kgo.Record, error) {
	if row.Pattern != e.pattern {
		if err := e.follow(row.Pattern); err != nil {
			return nil, err
		}
	}
	const slack, largestGuess = 32, 4 << 10
	value := make([]byte, 0, min(e.size+slack, largestGuess))
	for i, name := range e.names {
		value = appendJSON(append(value, name...), e.codecs[i], row.At(i))
	}
	e.size = len(value)
	return &kgo.Record{Topic: e.topic, Key: e.keyOf(row), Value: append(value, '}')}, nil
}

// keyOf returns one column as text, or several as a JSON array.
func (e *matchEncoder) keyOf(row *live.Row) []byte {
	switch len(e.key) {
	case 0:
		return nil
	case 1:
		if v := row.At(e.key[0]); !v.IsNull() {
			return e.codecs[e.key[0]].AppendText([]byte{}, v)
		}
		return nil
	}
	var key []byte
	for _, index := range e.key {
		key = appendJSON(append(key, ','), e.codecs[index], row.At(index))
	}
	key[0] = '['
	return append(key, ']')
}

func appendJSON(dst []byte, codec *sqltype.Codec, v column.Value) []byte {
	if v.Kind == column.Time && codec.Class() != sqltype.Date {
		return append(time.UnixMicro(v.Bits).UTC().AppendFormat(append(dst, '"'), timeLayout), '"')
	}
	return codec.AppendJSON(dst, v)
}

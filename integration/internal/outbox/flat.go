package outbox

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// TimeLayout is RFC 3339 in UTC. Its width is fixed, so that times sort as text.
const TimeLayout = `2006-01-02T15:04:05.000000Z`

// Table has the columns of a pattern's table, under one definition.
type Table struct {
	Pattern *catalog.Pattern
	Columns []catalog.Column
	Codecs  []*sqltype.Codec
	// names holds what stands before each value: a brace or comma, the quoted name and a colon.
	names [][]byte
	// size is that of the last object, and so a guess at the next.
	size int
	hash xxhash.Digest
}

// NewTable returns that of a definition.
func NewTable(pattern *catalog.Pattern) *Table {
	t := &Table{Pattern: pattern, Columns: live.Columns(pattern.Columns)}
	for i := range t.Columns {
		name, _ := json.Marshal(t.Columns[i].Name) // a string always marshals
		t.names = append(t.names, slices.Concat([]byte{','}, name, []byte{':'}))
		t.Codecs = append(t.Codecs, sqltype.CodecOf(t.Columns[i].Type))
	}
	t.names[0][0] = '{'
	return t
}

// flatten returns a match as one JSON object, and a fingerprint of its times and results. That leaves
// out what two servers number differently, and NULLs, which OR REPLACE adds to old rows.
func (t *Table) flatten(row *live.Row) (object []byte, fingerprint uint64) {
	const slack, largestGuess = 32, 4 << 10
	object = make([]byte, 0, min(t.size+slack, largestGuess))
	matchVersion := len(t.names) - 2 // match_events follows it, and match_id is first
	t.hash.Reset()
	for i, name := range t.names {
		field, cell := len(object), row.At(i)
		object = AppendJSON(append(object, name...), t.Codecs[i], cell)
		if i > 0 && i < matchVersion && !cell.IsNull() {
			_, _ = t.hash.Write(object[field:]) // it never fails
		}
	}
	t.size = len(object)
	return append(object, '}'), t.hash.Sum64()
}

// AppendJSON writes a value as it stands in the flat object.
func AppendJSON(dst []byte, codec *sqltype.Codec, v column.Value) []byte {
	if v.Kind == column.Time && codec.Class() != sqltype.Date {
		return append(time.UnixMicro(v.Bits).UTC().AppendFormat(append(dst, '"'), TimeLayout), '"')
	}
	return codec.AppendJSON(dst, v)
}

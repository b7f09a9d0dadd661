package kafka

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/outbox"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage/column"
)

// matchEncoder turns messages into records.
type matchEncoder struct {
	sink     *catalog.Sink
	settings *settings

	// The rest is for the pattern's definition as it was last seen.
	table *outbox.Table
	// key has -1 for a column that only the sink's other patterns have.
	key     []int
	headers []kgo.RecordHeader
}

// checkKey wants each of the key's columns in some of the patterns, if there are any.
func checkKey(names []string, patterns []*catalog.Pattern) error {
	if slices.Contains(names, "") {
		return option.Errorf("key", "the option key must be a column, or several with commas between them")
	}
	for _, name := range names {
		var err error
		for _, pattern := range patterns {
			if _, err = findColumn("key", name, pattern, live.Columns(pattern.Columns)); err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *matchEncoder) follow(table *outbox.Table) {
	e.table, e.key = table, nil
	for _, name := range e.settings.keyColumns {
		e.key = append(e.key, slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) }))
	}
	if e.sink.HasSeveral() {
		e.headers = []kgo.RecordHeader{{Key: "pattern", Value: []byte(table.Pattern.Name)}}
	}
}

// record is nil for a match that the sink passes over.
func (e *matchEncoder) record(table *outbox.Table, message *connector.Message) (record *kgo.Record, size int) {
	if message.Body == nil {
		return nil, 0
	}
	if table != e.table {
		e.follow(table)
	}
	record = &kgo.Record{Topic: e.settings.Topic, Key: e.keyOf(&message.Row), Value: message.Body, Headers: e.headers}
	for _, header := range e.headers {
		size += len(header.Key) + len(header.Value)
	}
	return record, size + len(record.Key) + len(record.Value)
}

// keyOf returns one column as text, or several as a JSON array.
func (e *matchEncoder) keyOf(row *live.Row) []byte {
	cell := func(index int) column.Value {
		if index < 0 {
			return column.Value{}
		}
		return row.At(index)
	}
	switch len(e.key) {
	case 0:
		return nil
	case 1:
		if v := cell(e.key[0]); !v.IsNull() {
			return e.table.Codecs[e.key[0]].AppendText([]byte{}, v)
		}
		return nil
	}
	var key []byte
	for _, index := range e.key {
		key = outbox.AppendJSON(append(key, ','), e.table.Codecs[max(index, 0)], cell(index))
	}
	key[0] = '['
	return append(key, ']')
}

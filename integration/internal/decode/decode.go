// Package decode turns the JSON records of Kafka and HTTP into rows of streams.
package decode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
	"github.com/sequentdb/sequent/storage/column"
)

// envelopeType is the field of an envelope that names its stream.
const envelopeType = "event_type"

// Options say how records become rows.
type Options struct {
	// By is the field that names the stream. It may be empty with one stream, or with Envelope.
	By string
	// Envelope reads {"event_type": "A", "fields": [{"field_name": "id", "field_value": 1}]}.
	Envelope bool
	// Key and Timestamp name the columns that take the record's own key and timestamp.
	Key, Timestamp string
	// EpochUnit is the unit of a number in a date column. With 0, its size tells.
	EpochUnit time.Duration
}

// EpochUnits names the values of Options.EpochUnit.
var EpochUnits = map[string]time.Duration{
	"seconds": time.Second, "milliseconds": time.Millisecond, "microseconds": time.Microsecond, "nanoseconds": time.Nanosecond,
}

// Decoder serves one goroutine.
type Decoder struct {
	options  Options
	layouts  []*layout
	scanner  jsonrecord.Scanner
	fields   []jsonrecord.Field
	nestedBy *jsonrecord.Nested
}

// New returns a decoder for some streams.
func New(streams []*catalog.Stream, options Options) *Decoder {
	if options.Envelope {
		options.By = cmp.Or(options.By, envelopeType)
	}
	d, shared := &Decoder{options: options, nestedBy: jsonrecord.NewNested([]string{options.By})}, &texts{}
	for _, stream := range streams {
		d.layouts = append(d.layouts, newLayout(stream, options, shared))
	}
	return d
}

// Decode returns a record's stream and row, or why it has none. The row, but not its text, is reused by the next call.
func (d *Decoder) Decode(key, value []byte, timestamp time.Time) (*catalog.Stream, []column.Value, error) {
	if err := d.scan(value); err != nil {
		return nil, nil, err
	}
	l, err := d.choose()
	if err != nil {
		return nil, nil, err
	}
	return l.stream, l.row, l.fill(d.fields, key, timestamp)
}

func (d *Decoder) choose() (*layout, error) {
	if d.options.By == "" {
		return d.layouts[0], nil
	}
	value := find(d.fields, d.options.By)
	if value == nil {
		d.nestedBy.Find(d.fields, func(f jsonrecord.Field) { value = f.Value })
	}
	if value == nil {
		return nil, fmt.Errorf("the field %s, which names the stream, is missing", d.options.By)
	}
	name := []byte(value)
	if value.Kind() == '"' {
		name = jsonrecord.Unquote(value)
	}
	for _, l := range d.layouts {
		if strings.EqualFold(string(name), l.stream.Name) {
			return l, nil
		}
	}
	return nil, fmt.Errorf("the field %s is %.80s, which is none of the source's streams", d.options.By, value)
}

// ColumnIndex returns the place of a stream's column that can be written, or -1.
func ColumnIndex(stream *catalog.Stream, name string) int {
	return slices.IndexFunc(stream.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) && c.Computed == "" })
}

// layout fills the rows of one stream.
type layout struct {
	stream         *catalog.Stream
	cells          []*cell
	key, timestamp int
	// byName is by lower-case name.
	byName map[string]int
	// recent holds the column of each field of earlier records, since most repeat their order.
	recent []place
	nested *jsonrecord.Nested
	values []jsontext.Value
	row    []column.Value
}

type place struct {
	name   string
	column int
}

func newLayout(stream *catalog.Stream, options Options, shared *texts) *layout {
	l := &layout{
		stream: stream, key: ColumnIndex(stream, options.Key), timestamp: ColumnIndex(stream, options.Timestamp),
		byName: map[string]int{},
		values: make([]jsontext.Value, len(stream.Columns)), row: make([]column.Value, len(stream.Columns)),
	}
	for i := range stream.Columns {
		l.cells = append(l.cells, newCell(stream, i, options.EpochUnit, shared))
		l.byName[strings.ToLower(stream.Columns[i].Name)] = i
	}
	l.nested = jsonrecord.NewNested(slices.Collect(maps.Keys(l.byName)))
	return l
}

// columnOf returns the column for the field at a position in its object, or -1.
func (l *layout) columnOf(position int, name []byte) int {
	const remembered, longestName = 1024, 256
	if position < len(l.recent) && l.recent[position].name == string(name) {
		return l.recent[position].column
	}
	found := place{name: string(name), column: -1}
	if index, known := l.byName[strings.ToLower(found.name)]; known {
		found.column = index
	}
	switch {
	case len(name) > longestName:
	case position < len(l.recent):
		l.recent[position] = found
	case position == len(l.recent) && position < remembered:
		l.recent = append(l.recent, found)
	}
	return found.column
}

func (l *layout) fill(fields []jsonrecord.Field, key []byte, timestamp time.Time) (err error) {
	clear(l.values)
	l.nested.Find(fields, func(f jsonrecord.Field) { l.values[l.byName[string(f.Name)]] = f.Value })
	for i := range fields {
		if index := l.columnOf(i, fields[i].Name); index >= 0 {
			l.values[index] = fields[i].Value
		}
	}
	for i, c := range l.cells {
		switch {
		case c.column.Computed != "":
		case i == l.timestamp:
			l.row[i], err = c.timestamp(timestamp)
		case i == l.key && key != nil:
			l.row[i], err = c.text(key)
		case l.values[i] == nil:
			l.row[i], err = c.input.Default()
		case c.plain(l.values[i], &l.row[i]):
		default:
			l.row[i], err = c.json(l.values[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

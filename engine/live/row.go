package live

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// Row is one row of a pattern's table.
type Row struct {
	ID uint64
	// Start and Time are match_start and match_time.
	Start, Time int64
	Version     int64
	// Values are the other result columns, as Pattern lists them: the reader's
	// definition, or for a sink the newest.
	Values  []column.Value
	Pattern *catalog.Pattern
	events  string
	// decidedBy is the _seq of the event that decided the match, or atEnd. It is 0 in a row of format 1.
	decidedBy uint64
}

// atEnd stands for the end of the instant match_time.
const atEnd = math.MaxUint64

// The place of match_id in Columns, and the number of those before the results.
const matchIDAt, leadingColumns = 0, 3

// Columns returns the columns of the table of a pattern with the given result columns.
func Columns(results []catalog.Column) []catalog.Column {
	integer := column.Type{Kind: column.Int, SQL: "bigint"}
	instant := column.Type{Kind: column.Time, SQL: "datetime(6)"}
	return slices.Concat([]catalog.Column{
		{Name: "match_id", Type: integer, NotNull: true},
		{Name: "match_start", Type: instant, NotNull: true},
		{Name: "match_time", Type: instant, NotNull: true},
	}, results, []catalog.Column{
		{Name: "match_version", Type: integer, NotNull: true},
		{Name: "match_events", Type: column.Type{Kind: column.JSON, SQL: "json"}, NotNull: true},
	})
}

// At returns the row's value in one of Columns.
func (r *Row) At(index int) column.Value {
	switch index - leadingColumns {
	case -3:
		return column.IntValue(int64(r.ID))
	case -2:
		return column.TimeValue(r.Start)
	case -1:
		return column.TimeValue(r.Time)
	case len(r.Values):
		return column.IntValue(r.Version)
	case len(r.Values) + 1:
		return column.Value{Kind: column.JSON, Text: eventsJSON(r.events)}
	default:
		return r.Values[index-leadingColumns]
	}
}

// Follows reports whether the match was decided after a point.
func (r *Row) Follows(point column.Position) bool {
	if r.decidedBy == atEnd {
		return point.Before(column.EndOf(r.Time))
	}
	return point.Before(column.Position{Time: r.Time, Seq: r.decidedBy})
}

// Named is an event as a row names it.
type Named struct {
	Variable, Stream string
	Seq              uint64
}

// readEvents visits a row's events, and returns the machine.Match.StartedBy of its match.
func readEvents(events string, visit func(Named)) (opener uint64) {
	d := column.NewDecoder([]byte(events))
	for i := range d.Count() {
		e := Named{Variable: d.Text(), Stream: d.Text(), Seq: d.Uint()}
		if visit(e); i == 0 {
			opener = e.Seq
		}
	}
	if d.More() {
		return cmp.Or(d.Uint(), machine.NoOpener)
	}
	return opener
}

// Events visits those of match_events, and returns the _seq of the one that started the match, or machine.NoOpener.
func (r *Row) Events(visit func(Named)) (opener uint64) { return readEvents(r.events, visit) }

func eventsJSON(events string) string {
	text := []byte{'['}
	readEvents(events, func(e Named) {
		if len(text) > 1 {
			text = append(text, ", "...)
		}
		variable, _ := json.Marshal(e.Variable) // a string always marshals
		stream, _ := json.Marshal(e.Stream)
		text = strconv.AppendUint(append(text, `{"_seq": `...), e.Seq, 10)
		text = append(append(text, `, "stream": `...), stream...)
		text = append(append(text, `, "variable": `...), variable...)
		text = append(text, '}')
	})
	return string(append(text, ']'))
}

// lastSeq returns the _seq of the match's last event.
func (r *Row) lastSeq() (seq uint64) {
	r.Events(func(e Named) { seq = e.Seq })
	return seq
}

// rowEncoder gathers matches in their stored form: match_time, its distance from
// match_start, the version, the values by slot, the events as one text, and what decided it.
// That text ends with the match's opener, or 0 for none, unless the opener is its first event.
type rowEncoder struct {
	definition  *catalog.Pattern
	inputs      []machine.Input
	conversions []conversion
	out         column.Encoder
	ends        []int
	slots       []column.Value
	events      column.Encoder
}

func (e *rowEncoder) add(m *machine.Match, decided column.Position) error {
	e.slots = append(e.slots[:0], m.Values...)
	for i, slot := range e.definition.Slots {
		e.slots[slot] = m.Values[i]
	}
	for i := range e.conversions {
		if err := e.conversions[i].apply(e.slots); err != nil {
			return err
		}
	}
	e.out.Int(m.Time)
	e.out.Int(m.Time - m.Start)
	e.out.Int(e.definition.Version)
	e.out.Values(e.slots)
	e.events.Reset()
	e.events.Count(len(m.Events))
	for _, bound := range m.Events {
		e.events.Text(bound.Variable)
		e.events.Text(e.inputs[bound.Input].Object.Name)
		e.events.Uint(bound.Seq)
	}
	if m.Opener == machine.NoOpener {
		e.events.Uint(0)
	} else if m.Opener != 0 && (len(m.Events) == 0 || m.Opener != m.Events[0].Seq) {
		e.events.Uint(m.Opener)
	}
	e.out.Text(string(e.events.Bytes()))
	if decided == column.EndOf(m.Time) {
		decided.Seq = 0 // which takes one byte
	}
	e.out.Uint(decided.Seq)
	e.ends = append(e.ends, e.size())
	return nil
}

func (e *rowEncoder) count() int { return len(e.ends) }

func (e *rowEncoder) size() int { return len(e.out.Bytes()) }

func (e *rowEncoder) row(i int) []byte {
	if i == 0 {
		return e.out.Bytes()[:e.ends[0]]
	}
	return e.out.Bytes()[e.ends[i-1]:e.ends[i]]
}

func (e *rowEncoder) reset() {
	const worthKeeping = 64 << 10
	if e.size() > worthKeeping {
		e.out, e.ends = column.Encoder{}, nil
	}
	e.out.Reset()
	e.ends = e.ends[:0]
}

// decodeTimes reads the start of a stored row.
func decodeTimes(d *column.Decoder) (start, time int64) {
	time = d.Int()
	return time - d.Int(), time
}

// decodeStored returns a row whose values are by slot.
func decodeStored(id uint64, stored []byte) (Row, error) {
	d := column.NewDecoder(stored)
	row := Row{ID: id}
	row.Start, row.Time = decodeTimes(d)
	row.Version = d.Int()
	row.Values = d.Values()
	row.events = d.Text()
	if d.More() {
		row.decidedBy = cmp.Or(d.Uint(), atEnd)
	}
	return row, d.Err()
}

func decodeRow(definition *catalog.Pattern, conversions []conversion, id uint64, stored []byte) (Row, error) {
	row, err := decodeStored(id, stored)
	if err != nil {
		return row, err
	}
	bySlot := row.Values
	row.Pattern = definition
	for i := range conversions {
		if id > conversions[i].through {
			continue
		}
		if err := conversions[i].apply(bySlot); err != nil {
			return row, err
		}
	}
	if row.Version == definition.Version && slices.IsSorted(definition.Slots) {
		return row, nil
	}
	row.Values = make([]column.Value, len(definition.Slots))
	for i, slot := range definition.Slots {
		if slot < len(bySlot) {
			row.Values[i] = bySlot[slot]
		}
	}
	return row, nil
}

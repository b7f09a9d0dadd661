package decode

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
	"github.com/sequentdb/sequent/integration/internal/typedjson"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// cell makes the values of one column, by the same rules as INSERT.
type cell struct {
	column *catalog.Column
	input  *sqltype.Input
	class  sqltype.Class
	// timeUnit is set for a number that is its stream's event time. It is in microseconds.
	timeUnit  int64
	epochUnit time.Duration
	texts     *texts
}

func newCell(stream *catalog.Stream, index int, epochUnit time.Duration, shared *texts) *cell {
	definition := &stream.Columns[index]
	c := &cell{
		column: definition, input: sqltype.NewInput(definition, time.UTC), class: sqltype.CodecOf(definition.Type).Class(),
		epochUnit: epochUnit, texts: shared,
	}
	if index == stream.TimeColumn && c.class.IsNumber() {
		c.timeUnit = stream.TimeUnit
	}
	return c
}

// HoldsTime reports whether a column can take a record's timestamp.
func HoldsTime(stream *catalog.Stream, index int) bool {
	class := sqltype.CodecOf(stream.Columns[index].Type).Class()
	return class == sqltype.Datetime || class == sqltype.Timestamp || index == stream.TimeColumn && class.IsNumber()
}

func (c *cell) refuse(format string, arguments ...any) (column.Value, error) {
	return column.Value{}, &sqltype.Misfit{Column: c.column.Name, Cause: fmt.Sprintf(format, arguments...)}
}

// plain is the short way for what most of a record is: a small integer, or a string that its column takes as it stands.
func (c *cell) plain(value jsontext.Value, into *column.Value) bool {
	switch first := value[0]; {
	case c.class == sqltype.Integer && first >= '0' && first <= '9':
		return c.input.Plain(c.texts.of(value), into)
	case c.class == sqltype.Text && first == '"' && bytes.IndexByte(value, '\\') < 0:
		return c.input.Plain(c.texts.of(value[1:len(value)-1]), into)
	}
	return false
}

func (c *cell) json(value jsontext.Value) (column.Value, error) {
	switch first := value[0]; {
	case first == 'n':
		return c.input.Null()
	case c.class == sqltype.JSON:
		return c.input.Text(string(value))
	case first == '"':
		if content, isBytes := typedjson.Bytes(value); isBytes {
			return c.text(content)
		}
		return c.text(jsonrecord.Unquote(value))
	case first == '{' || first == '[':
		return c.refuse("%.48s is nested, which %s cannot hold; it needs a JSON column", value, c.column.Type.SQL)
	case c.class == sqltype.Text || c.class == sqltype.Binary:
		return c.input.Text(c.texts.of(value))
	case first == 't' || first == 'f':
		return c.input.Boxed(first == 't')
	case c.class.IsTime():
		return c.epoch(c.texts.of(value))
	default:
		return c.input.Number(c.texts.of(value))
	}
}

func (c *cell) text(content []byte) (column.Value, error) {
	text := c.texts.of(content)
	if c.class.IsTime() && isEpoch(text) {
		return c.epoch(text)
	}
	if c.timeUnit != 0 && !isNumeral(text) {
		if micros, ok := sqltype.ParseTime(text); ok {
			return c.instant(micros)
		}
	}
	return c.input.Text(text)
}

func isNumeral(text string) bool {
	return strings.Trim(strings.TrimPrefix(text, "-"), "0123456789.") == ""
}

// isEpoch tells a quoted count of seconds, or of a smaller unit, from a date such as 20240131134500.
func isEpoch(text string) bool {
	whole, _, _ := strings.Cut(text, ".")
	return len(whole) >= 10 && len(whole)%3 == 1 && whole[4] != '-' && isNumeral(text)
}

// epoch converts a number of some unit since 1970.
func (c *cell) epoch(number string) (column.Value, error) {
	const longest = 40
	approximate, err := strconv.ParseFloat(number, 64)
	unit := c.epochUnit
	if unit == 0 {
		unit = unitOf(approximate)
	}
	micros := approximate * float64(unit) / float64(time.Microsecond)
	if err != nil || len(number) > longest || micros < float64(sqltype.MinDatetime) || micros > float64(sqltype.MaxDatetime) {
		return c.refuse("%.48s is out of range for a time since 1970", number)
	}
	if math.Abs(micros) < 1 {
		return c.instant(0) // its exponent may be too large to expand
	}
	if whole, err := strconv.ParseInt(number, 10, 64); err == nil && unit >= time.Microsecond {
		return c.instant(whole * unit.Microseconds())
	} else if err == nil {
		return c.instant(time.Unix(0, whole).Round(time.Microsecond).UnixMicro())
	}
	exact, _ := new(big.Rat).SetString(number)
	rounded, _ := strconv.ParseInt(exact.Mul(exact, big.NewRat(int64(unit), int64(time.Microsecond))).FloatString(0), 10, 64)
	return c.instant(rounded)
}

// unitOf returns the one unit in which a number is a time between 1973 and 5138. Smaller numbers are seconds.
func unitOf(epoch float64) time.Duration {
	unit := time.Second
	for limit := 1e11; math.Abs(epoch) >= limit && unit > time.Nanosecond; limit *= 1000 {
		unit /= 1000
	}
	return unit
}

// timestamp converts a record's own timestamp. A whole number of coarser units drops the rest.
func (c *cell) timestamp(at time.Time) (column.Value, error) {
	micros := at.UnixMicro()
	if micros < 0 {
		return c.refuse("the record has no timestamp")
	}
	if c.class == sqltype.Integer {
		micros -= micros % c.timeUnit
	}
	return c.instant(micros)
}

// instant converts microseconds since 1970.
func (c *cell) instant(micros int64) (column.Value, error) {
	var buffer [len(time.RFC3339Nano)]byte
	switch {
	case c.timeUnit == 0:
		return c.input.Text(c.texts.of(time.UnixMicro(micros).UTC().AppendFormat(buffer[:0], time.RFC3339Nano)))
	case micros%c.timeUnit == 0:
		return c.input.Number(c.texts.of(strconv.AppendInt(buffer[:0], micros/c.timeUnit, 10)))
	default:
		const digits = 12 // enough for a microsecond of a week
		return c.input.Number(strings.TrimRight(big.NewRat(micros, c.timeUnit).FloatString(digits), "0"))
	}
}

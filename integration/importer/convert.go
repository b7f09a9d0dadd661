package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// valueKind groups the SQL types whose values are converted alike. The server checks ranges and lengths.
type valueKind uint8

const (
	kindText valueKind = iota
	kindJSON
	kindBool
	kindInteger
	kindNumber
	kindTime
)

// isTyped says that not every text is a value, so that NA and the like can mean NULL.
func (k valueKind) isTyped() bool { return k != kindText && k != kindJSON }

func kindOf(sqlType string) valueKind {
	sqlType = strings.ToLower(strings.TrimSpace(sqlType))
	if strings.HasPrefix(sqlType, "tinyint(1)") {
		return kindBool
	}
	if end := strings.IndexFunc(sqlType, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		sqlType = sqlType[:end]
	}
	switch sqlType {
	case "json":
		return kindJSON
	case "bool", "boolean":
		return kindBool
	case "tinyint", "smallint", "mediumint", "int", "integer", "bigint", "year":
		return kindInteger
	case "float", "double", "real", "decimal", "numeric":
		return kindNumber
	case "date", "datetime", "timestamp":
		return kindTime
	default:
		return kindText
	}
}

// target is a column of the stream and the column of the file that fills it.
type target struct {
	name, sqlType string
	kind          valueKind
	from          *profile
	// clockFrom holds the time of day, where the file keeps it apart from the date.
	clockFrom *profile
	spelling  spelling

	isEventTime, required bool
	// inferred says that the type came from the file, so the user may want another.
	inferred bool
}

// appendRow adds a line in the default format of LOAD DATA.
func (p *plan) appendRow(out []byte, r row) ([]byte, error) {
	for _, t := range p.targets {
		var err error
		if out, err = t.appendValue(out, r); err != nil {
			if t.inferred && !t.isEventTime {
				err = fmt.Errorf("%w, unlike most of the column; mend it, or give --null for that value or --type %q", err, t.from.name+"=TEXT")
			}
			return nil, cellError(r.line, t.from.name, err)
		}
		out = append(out, '\t')
	}
	out[len(out)-1] = '\n'
	return out, nil
}

func (t *target) appendValue(out []byte, r row) ([]byte, error) {
	c := r.at(t.from.index)
	if t.kind.isTyped() {
		if c.text = strings.TrimSpace(c.text); isMissingMarker(c.text) {
			c.form = formNull
		}
	}
	switch {
	case c.form == formNull && t.isEventTime:
		return nil, fmt.Errorf("the event time is missing from the row %s", excerpt(r.summary()))
	case c.form == formNull && t.required:
		return nil, errors.New("the value is missing, and the column cannot be NULL")
	case c.form == formNull:
		return append(out, `\N`...), nil
	case t.kind == kindText:
		return appendEscaped(out, c.text), nil
	case t.kind == kindJSON:
		return appendJSON(out, c)
	case t.kind == kindTime:
		if t.clockFrom != nil {
			c.text += " " + r.at(t.clockFrom.index).text
		}
		instant, err := t.instant(c)
		return t.appendTime(out, instant), err
	default:
		number, err := t.number(c)
		return append(out, number...), err
	}
}

func (t *target) appendTime(out []byte, instant time.Time) []byte {
	if strings.EqualFold(t.sqlType, "date") {
		return instant.AppendFormat(out, time.DateOnly)
	}
	// The standard library has a fast path for this layout, and MySQL's differs from it by two bytes.
	start := len(out)
	out = instant.Truncate(time.Microsecond).AppendFormat(out, time.RFC3339Nano)
	out[start+len(time.DateOnly)] = ' '
	return out[:len(out)-len("Z")]
}

func (t *target) parseNumber(c cell) (string, bool) {
	if c.form == formLiteral {
		return parseNumber(c.text, '.')
	}
	return parseNumber(c.text, t.spelling.decimalMark)
}

func (t *target) number(c cell) (string, error) {
	number, ok := t.parseNumber(c)
	if ok && t.kind != kindNumber {
		if number, ok = wholeNumber(number); !ok {
			return "", fmt.Errorf("%s is not a whole number", excerpt(c.text))
		}
	}
	if ok {
		return number, nil
	}
	switch word := strings.ToLower(c.text); {
	case t.kind != kindNumber && word == "true", t.kind == kindBool && (word == "yes" || word == "y" || word == "t"):
		return "1", nil
	case t.kind != kindNumber && word == "false", t.kind == kindBool && (word == "no" || word == "n" || word == "f"):
		return "0", nil
	case t.kind == kindBool:
		return "", fmt.Errorf("%s is not true or false", excerpt(c.text))
	default:
		return "", fmt.Errorf("%s is not a number", excerpt(c.text))
	}
}

func (t *target) instant(c cell) (time.Time, error) {
	if stamp, ok := t.spelling.timestamp(c.text); ok {
		if instant, ok := stamp.in(t.spelling.order); ok {
			return instant, nil
		}
		for _, o := range orderNames {
			if o.order == t.spelling.order {
				return time.Time{}, fmt.Errorf("%s is not a date with the %s first", excerpt(c.text), o.say)
			}
		}
	}
	if number, ok := t.parseNumber(c); ok && t.spelling.unit != (epochUnit{}) {
		if instant, ok := t.spelling.unit.instant(number); ok {
			return instant, nil
		}
		return time.Time{}, fmt.Errorf("%s %s is outside the range of dates", excerpt(c.text), t.spelling.unit.name)
	}
	switch {
	case t.spelling.pattern != "":
		return time.Time{}, fmt.Errorf("%s is not a time in the format %q", excerpt(c.text), t.spelling.pattern)
	case t.from.times.count == 0 && t.spelling.unit == (epochUnit{}):
		return time.Time{}, fmt.Errorf("%s is not a date and time in a known spelling; describe it with --time-format, as in '%%d/%%b/%%Y:%%H:%%M:%%S %%z'", excerpt(c.text))
	default:
		return time.Time{}, fmt.Errorf("%s is not a valid date or time", excerpt(c.text))
	}
}

// appendJSON takes a table's cell as JSON text, and a JSON string as that string.
func appendJSON(out []byte, c cell) ([]byte, error) {
	if c.form == formString {
		quoted, err := json.Marshal(c.text)
		return appendEscaped(out, string(quoted)), err
	}
	if c.form == formPlain && !json.Valid([]byte(c.text)) {
		return nil, fmt.Errorf("%s is not valid JSON", excerpt(c.text))
	}
	return appendEscaped(out, c.text), nil
}

func appendEscaped(out []byte, text string) []byte {
	const special, escaped = "\\\t\n\r\x00", `\tnr0`
	for {
		at := strings.IndexAny(text, special)
		if at < 0 {
			return append(out, text...)
		}
		out = append(append(out, text[:at]...), '\\', escaped[strings.IndexByte(special, text[at])])
		text = text[at+1:]
	}
}

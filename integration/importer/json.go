package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
	"github.com/sequentdb/sequent/integration/internal/typedjson"
	"github.com/sequentdb/sequent/sql/syntax"
)

// records gives the text of the next JSON record, or io.EOF.
type records func() (string, place, error)

func filledLines(lines *lineReader) records {
	return func() (text string, _ place, err error) {
		for text == "" && err == nil {
			text, err = lines.next()
			text = strings.TrimSpace(text)
		}
		return text, onLine(lines.number), err
	}
}

// arrayItems also reads arrays that follow each other, as in files that were joined.
func arrayItems(text io.Reader) records {
	limited := &io.LimitedReader{R: text}
	items := jsontext.NewDecoder(limited, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	at := place{unit: "record"}
	return func() (_ string, _ place, err error) {
		at.number++
		limited.N = 2 * maxRowBytes // the decoder reads ahead
		for err == nil && (items.StackDepth() == 0 || items.PeekKind() == ']') {
			var bracket jsontext.Token
			if bracket, err = items.ReadToken(); err == nil && bracket.Kind() != '[' && bracket.Kind() != ']' {
				return "", at, errors.New("there is more text after the array")
			}
		}
		var item jsontext.Value
		if err == nil {
			item, err = items.ReadValue()
		}
		fault, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case limited.N == 0 && err != nil, len(item) > maxRowBytes:
			err = fmt.Errorf("%s is longer than the limit of %d MiB", at, maxRowBytes>>20)
		case isSyntax:
			err = fmt.Errorf("%s of the array, at byte %d of the file: %w", at, fault.ByteOffset+1, fault.Err)
		}
		return string(item), at, err
	}
}

// jsonReader gives a row for each record. Its fields become columns in order of appearance.
type jsonReader struct {
	records records
	columns []string
	// indexes is keyed by lower-case name.
	indexes map[string]int
	cells   []cell

	scanner jsonrecord.Scanner
	text    []byte
	fields  []jsonrecord.Field
	nested  *jsonrecord.Nested
	// whole is nil unless objects are flattened. It then has the stream's columns in small letters, which take an object as it is.
	whole map[string]bool
}

// newJSONReader is given the names of the stream's columns, if it exists, for those that stand for nested fields.
func newJSONReader(next records, known []string, flatten bool) *jsonReader {
	// The error for text that is not UTF-8 names its column and the remedy, so it is not left to the scanner.
	j := &jsonReader{records: next, indexes: map[string]int{}, scanner: jsonrecord.Scanner{AllowInvalidUTF8: true}}
	if !flatten {
		j.nested = jsonrecord.NewNested(known)
		return j
	}
	j.whole = map[string]bool{}
	for _, name := range known {
		j.whole[strings.ToLower(name)] = true
	}
	return j
}

func (j *jsonReader) names() []string { return j.columns }

func (j *jsonReader) next() (row, error) {
	text, line, err := j.records()
	if err == nil {
		err = j.parse(text, line)
	}
	return row{line, j.cells}, err
}

func (j *jsonReader) parse(text string, line place) (err error) {
	j.text = append(j.text[:0], text...)
	if j.fields, err = j.scanner.Object(j.fields[:0], j.text); err != nil {
		return notARecord(line, text, err)
	}
	if !utf8.ValidString(text) {
		return j.notUTF8(line)
	}
	clear(j.cells)
	if err := j.setAll(line, j.fields); err != nil {
		return err
	}
	j.nested.Find(j.fields, func(inner jsonrecord.Field) {
		isSame := func(outer jsonrecord.Field) bool { return bytes.EqualFold(bytes.TrimSpace(outer.Name), inner.Name) }
		if err != nil || slices.ContainsFunc(j.fields, isSame) {
			return
		}
		if err = j.set(inner); err != nil {
			err = cellError(line, string(inner.Name), err)
		}
	})
	return err
}

// setAll goes into objects no deeper than the longest name of a column allows.
func (j *jsonReader) setAll(line place, fields []jsonrecord.Field) error {
	for _, field := range fields {
		isOpened := j.whole != nil && field.Value.Kind() == '{' && !j.whole[strings.ToLower(string(field.Name))]
		var inner []jsonrecord.Field
		if isOpened {
			inner, _ = j.scanner.Object(nil, field.Value) // the record's own scan has judged it
		}
		for i := range inner {
			inner[i].Name = slices.Concat(field.Name, []byte("."), inner[i].Name)
			isOpened = isOpened && utf8.RuneCount(inner[i].Name) <= syntax.MaxNameLength
		}
		if isOpened {
			if err := j.setAll(line, inner); err != nil {
				return err
			}
		} else if err := j.set(field); err != nil {
			return cellError(line, string(field.Name), err)
		}
	}
	return nil
}

func notARecord(line place, text string, err error) error {
	if fault, ok := errors.AsType[*jsonrecord.SyntaxError](err); ok {
		position := utf8.RuneCountInString(text[:fault.Offset]) + 1
		return fmt.Errorf("%s, character %d: %w; JSON Lines has one whole object a line", line, position, fault.Cause)
	}
	return fmt.Errorf("%s: %s is not a JSON object, which each row must be", line, excerpt(text))
}

func (j *jsonReader) notUTF8(line place) error {
	for _, field := range j.fields {
		if !utf8.Valid(field.Value) {
			return cellError(line, string(field.Name), errNotUTF8)
		}
	}
	return fmt.Errorf("%s, in a field's name: %w", line, errNotUTF8)
}

func (j *jsonReader) set(field jsonrecord.Field) error {
	i, err := j.columnOf(string(bytes.TrimSpace(field.Name)))
	if err != nil {
		return err
	}
	if j.cells[i].form != formNull {
		return errors.New("the field comes twice (names ignore letter case)")
	}
	switch field.Value.Kind() {
	case 'n':
	case '"':
		j.cells[i] = cell{string(jsonrecord.Unquote(field.Value)), formString}
		if content, isBytes := typedjson.Bytes(field.Value); isBytes {
			j.cells[i] = cell{string(content), formBinary}
		}
	case '{', '[':
		j.cells[i] = cell{string(field.Value), formNested}
	default:
		j.cells[i] = cell{string(field.Value), formLiteral}
	}
	return nil
}

// columnOf returns the column for a field's name, which it adds if the name is new.
func (j *jsonReader) columnOf(name string) (int, error) {
	if i, known := j.indexes[strings.ToLower(name)]; known {
		return i, nil
	}
	i := len(j.columns)
	if i == maxColumns {
		return 0, fmt.Errorf("a file may have at most %d different fields", maxColumns)
	}
	j.indexes[strings.ToLower(name)] = i
	j.columns = append(j.columns, name)
	j.cells = append(j.cells, cell{})
	return i, nil
}

package importer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
)

// jsonReader gives a row for each line's object. Its fields become columns in order of appearance.
type jsonReader struct {
	lines   *lineReader
	columns []string
	// indexes is keyed by lower-case name.
	indexes map[string]int
	cells   []cell

	scanner jsonrecord.Scanner
	text    []byte
	fields  []jsonrecord.Field
	nested  *jsonrecord.Nested
}

// newJSONReader is given the names of the stream's columns, if it exists, for those that stand for nested fields.
func newJSONReader(lines *lineReader, known []string) *jsonReader {
	// The error for text that is not UTF-8 names its column and the remedy, so it is not left to the scanner.
	return &jsonReader{lines: lines, indexes: map[string]int{}, scanner: jsonrecord.Scanner{AllowInvalidUTF8: true}, nested: jsonrecord.NewNested(known)}
}

func (j *jsonReader) names() []string { return j.columns }

func (j *jsonReader) next() (row, error) {
	for {
		text, err := j.lines.next()
		if err != nil {
			return row{}, err
		}
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if err := j.parse(text); err != nil {
			return row{}, err
		}
		return row{j.lines.number, j.cells}, nil
	}
}

func (j *jsonReader) parse(text string) (err error) {
	line := j.lines.number
	j.text = append(j.text[:0], text...)
	if j.fields, err = j.scanner.Object(j.fields[:0], j.text); err != nil {
		return notARecord(line, text, err)
	}
	if !utf8.ValidString(text) {
		return j.notUTF8(line)
	}
	clear(j.cells)
	for _, field := range j.fields {
		if err := j.set(field); err != nil {
			return cellError(line, string(field.Name), err)
		}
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

func notARecord(line int, text string, err error) error {
	if syntax, ok := errors.AsType[*jsonrecord.SyntaxError](err); ok {
		position := utf8.RuneCountInString(text[:syntax.Offset]) + 1
		return fmt.Errorf("line %d, character %d: %w; JSON Lines has one whole object a line", line, position, syntax.Cause)
	}
	return fmt.Errorf("line %d: %s is not a JSON object; JSON Lines has one object a line", line, excerpt(text))
}

func (j *jsonReader) notUTF8(line int) error {
	for _, field := range j.fields {
		if !utf8.Valid(field.Value) {
			return cellError(line, string(field.Name), errNotUTF8)
		}
	}
	return fmt.Errorf("line %d, in a field's name: %w", line, errNotUTF8)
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

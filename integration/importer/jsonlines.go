package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// jsonReader gives a row for each line's object. Its fields become columns in order of appearance.
type jsonReader struct {
	lines   *lineReader
	columns []string
	// indexes is keyed by lower-case name.
	indexes map[string]int
	cells   []cell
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
	// encoding/json bounds the depth of nesting and places its errors, which gjson does not.
	if !json.Valid([]byte(text)) {
		return syntaxError(line, text)
	}
	if text[0] != '{' {
		return fmt.Errorf("line %d: %s is not a JSON object; JSON Lines has one object a line", line, excerpt(text))
	}
	clear(j.cells)
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		if err = j.set(key.Str, value); err != nil {
			err = cellError(line, key.Str, err)
		}
		return err == nil
	})
	return err
}

func syntaxError(line int, text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	position := 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		position = utf8.RuneCountInString(text[:syntax.Offset])
	}
	return fmt.Errorf("line %d, character %d: %w; JSON Lines has one whole object a line", line, position, err)
}

func (j *jsonReader) set(name string, value gjson.Result) error {
	name = strings.TrimSpace(name)
	i, known := j.indexes[strings.ToLower(name)]
	if !known {
		if i = len(j.columns); i == maxColumns {
			return fmt.Errorf("a file may have at most %d different fields", maxColumns)
		}
		if !utf8.ValidString(name) {
			return errNotUTF8
		}
		name = strings.Clone(name)
		j.indexes[strings.ToLower(name)] = i
		j.columns = append(j.columns, name)
		j.cells = append(j.cells, cell{})
	}
	if j.cells[i].form != formNull {
		return errors.New("the field comes twice (names ignore letter case)")
	}
	switch value.Type {
	case gjson.Null:
	case gjson.String:
		j.cells[i] = cell{value.Str, formString}
	case gjson.JSON:
		j.cells[i] = cell{value.Raw, formNested}
	case gjson.Number, gjson.True, gjson.False:
		j.cells[i] = cell{value.Raw, formLiteral}
	}
	return nil
}

package export

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// formula finds the text that a spreadsheet would evaluate.
var formula = regexp.MustCompile(`^[\s\x00]*[=+\-@＝＋－＠]|^[\t\r]`)

type csvWriter struct {
	*csv.Writer
	out     *bufio.Writer
	columns []column
	raw     bool
	cells   []string
}

func newCSVWriter(out *bufio.Writer, columns []column, raw bool) *csvWriter {
	w := &csvWriter{Writer: csv.NewWriter(out), out: out, columns: columns, raw: raw, cells: make([]string, len(columns))}
	for i, c := range columns {
		w.cells[i] = w.guarded(c.name)
	}
	_ = w.Write(w.cells) // close reports it
	return w
}

func (w *csvWriter) guarded(cell string) string {
	if !w.raw && formula.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

func (w *csvWriter) write(row []sql.RawBytes) error {
	for i, value := range row {
		switch w.columns[i].class {
		case text, document:
			w.cells[i] = w.guarded(string(value))
		case binary:
			w.cells[i] = w.guarded(base64.StdEncoding.EncodeToString(value))
		default:
			w.cells[i] = string(value)
		}
	}
	if len(row) == 1 && w.cells[0] == "" { // readers skip an empty line
		w.Flush()
		_, err := w.out.WriteString("\"\"\n")
		return err
	}
	return w.Write(w.cells)
}

func (w *csvWriter) close() error {
	w.Flush()
	return w.Error()
}

type jsonWriter struct {
	out     *bufio.Writer
	columns []column
	line    []byte
}

func (w *jsonWriter) write(row []sql.RawBytes) error {
	line := append(w.line[:0], '{')
	for i, value := range row {
		if i > 0 {
			line = append(line, ',')
		}
		line, _ = jsontext.AppendQuote(line, w.columns[i].name) // the server's text is UTF-8
		line = appendJSON(append(line, ':'), w.columns[i].class, value)
	}
	w.line = append(line, '}', '\n')
	_, err := w.out.Write(w.line)
	return err
}

func appendJSON(dst []byte, of class, value []byte) []byte {
	switch {
	case value == nil:
		return append(dst, "null"...)
	case of == text || of == date:
		dst, _ = jsontext.AppendQuote(dst, value)
		return dst
	case of == instant:
		day, clock, _ := bytes.Cut(value, []byte(" "))
		return fmt.Appendf(dst, `"%sT%sZ"`, day, clock)
	case of == binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
	}
	return append(dst, value...)
}

func (*jsonWriter) close() error { return nil }

package importer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// recordReader splits lines into cells by RFC 4180. Unlike encoding/csv it takes a quote inside a
// bare cell as text while still refusing a quote that never closes, trims only bare cells, and
// bounds the size of a record.
type recordReader struct {
	lines     *lineReader
	separator string
	cells     []string
}

// record is valid until the next one is read.
type record struct {
	line  int
	cells []string
}

// next returns the next record that has any text in it.
func (r *recordReader) next() (record, error) {
	for {
		text, err := r.lines.next()
		if err != nil {
			return record{}, err
		}
		line := r.lines.number
		if strings.HasPrefix(text, "```") {
			continue // the fence around a table copied from Markdown
		}
		if err := r.split(text); err != nil {
			return record{}, fmt.Errorf("line %d, column %d: %w", line, len(r.cells)+1, err)
		}
		if slices.ContainsFunc(r.cells, isFilled) {
			return record{line, r.cells}, nil
		}
	}
}

func isFilled(text string) bool { return text != "" }

func (r *recordReader) split(rest string) error {
	r.cells = r.cells[:0]
	size := len(rest)
	for more := true; more; {
		if len(r.cells) == maxColumns {
			return fmt.Errorf("a row may have at most %d columns", maxColumns)
		}
		var text string
		if inside, quoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); quoted {
			var err error
			if text, rest, err = r.unquote(inside, &size); err != nil {
				return err
			}
			var stray string
			if stray, rest, more = strings.Cut(rest, r.separator); strings.TrimSpace(stray) != "" {
				return fmt.Errorf(`%s follows a closing quote; write a quote inside a quoted cell as ""`, excerpt(stray))
			}
		} else {
			text, rest, more = strings.Cut(rest, r.separator)
			text = strings.TrimSpace(text)
		}
		r.cells = append(r.cells, text)
	}
	return nil
}

// unquote reads up to the closing quote, over as many lines as it takes, and adds those to size.
func (r *recordReader) unquote(inside string, size *int) (text, rest string, err error) {
	var joined strings.Builder
	for {
		part, after, found := strings.Cut(inside, `"`)
		closed := found && !strings.HasPrefix(after, `"`)
		if closed && joined.Len() == 0 {
			return part, after, nil
		}
		joined.WriteString(part)
		switch {
		case closed:
			return joined.String(), after, nil
		case found:
			joined.WriteByte('"')
			inside = after[1:]
		default:
			joined.WriteByte('\n')
			if inside, err = r.lines.next(); errors.Is(err, io.EOF) {
				return "", "", errors.New("a quote opens here and never closes")
			} else if err != nil {
				return "", "", err
			}
			if *size += len(inside) + 1; *size > maxRowBytes {
				return "", "", fmt.Errorf("a quote opens here and does not close within the limit of %d MiB", maxRowBytes>>20)
			}
		}
	}
}

// tableReader gives the rows below a header.
type tableReader struct {
	records recordReader
	header  record
	// named is the header's width without unnamed columns at its end.
	named int
	cells []cell
}

func newTableReader(lines *lineReader, separator string, header record) *tableReader {
	named := len(header.cells)
	for named > 0 && header.cells[named-1] == "" {
		named--
	}
	return &tableReader{
		records: recordReader{lines: lines, separator: separator},
		header:  header,
		named:   named,
		cells:   make([]cell, named),
	}
}

func (t *tableReader) names() []string { return t.header.cells[:t.named] }

func (t *tableReader) next() (row, error) {
	// A title need not be valid CSV, so it is skipped by line.
	for t.records.lines.number < t.header.line-1 {
		if _, err := t.records.lines.next(); err != nil {
			return row{}, err
		}
	}
	rec, err := t.records.next()
	// The header comes again where files were joined end to end. A lone column may hold its own name.
	for err == nil && (rec.line == t.header.line || t.named > 1 && slices.Equal(rec.cells, t.header.cells)) {
		rec, err = t.records.next()
	}
	if err != nil {
		return row{}, err
	}
	if err := t.checkWidth(rec); err != nil {
		return row{}, err
	}
	for i, text := range rec.cells[:t.named] {
		t.cells[i] = cell{}
		if text != "" {
			t.cells[i] = cell{text, formPlain}
		}
	}
	return row{onLine(rec.line), t.cells}, nil
}

func (t *tableReader) checkWidth(rec record) error {
	if len(rec.cells) < t.named {
		return cellError(onLine(rec.line), t.header.cells[len(rec.cells)],
			fmt.Errorf("the row ends after %d of the %d columns that line %d names", len(rec.cells), t.named, t.header.line))
	}
	if extra := slices.IndexFunc(rec.cells[t.named:], isFilled); extra >= 0 {
		return fmt.Errorf("line %d, column %d: %s lies beyond the %d columns that line %d names; a value that contains %q needs quotes",
			rec.line, t.named+extra+1, excerpt(rec.cells[t.named+extra]), t.named, t.header.line, t.records.separator)
	}
	return nil
}

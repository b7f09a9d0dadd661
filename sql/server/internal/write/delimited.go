package write

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/engine/ingest"
)

const (
	chunkBytes = 256 << 10
	// maxLineBytes leaves room for a row of the greatest size with every byte escaped.
	maxLineBytes = 2 * ingest.MaxRowBytes
	// maxFields is more than a stream can have columns.
	maxFields = 1 << 16
)

// Format is the layout of a file, as the FIELDS, LINES and IGNORE clauses give it.
type Format struct {
	FieldEnd, Quote, Escape string
	LineStart, LineEnd      string
	IgnoreLines             uint64
}

// Check returns an error for a format that cannot be read.
func (f *Format) Check() error {
	switch {
	case len(f.Quote) > 1 || len(f.Escape) > 1:
		return mysql.NewSQLError(mysql.ERWrongFieldTerminators, mysql.SSClientError, "ENCLOSED BY and ESCAPED BY take one character")
	case f.FieldEnd == "" || f.LineEnd == "":
		return mysql.NewSQLError(mysql.ERWrongFieldTerminators, mysql.SSClientError,
			"TERMINATED BY cannot be empty; for fields of fixed width, load each line into an @variable and cut it with SET")
	}
	return nil
}

type field struct {
	text string
	null bool
}

// records cuts a file into lines and fields by MySQL's rules, holding one chunk or one line at a time.
type records struct {
	Format
	in     io.Reader
	buffer []byte
	// data is what has been read and not yet returned, and atEOF tells that it is all the rest.
	data  string
	atEOF bool
	// special marks the bytes at which a field may end or need decoding.
	special [256]bool
	// separator is the byte that always ends a field and nothing more, or -1 if the format has none.
	separator int

	fields []field
	// line is where the latest record starts, and nextLine where the text after it does.
	line, nextLine uint64
}

func newRecords(in io.Reader, format Format) (*records, error) {
	r := &records{Format: format, in: in, nextLine: 1}
	if err := r.fill(); err != nil {
		return nil, err
	}
	if strings.HasPrefix(r.data, "\xff\xfe") || strings.HasPrefix(r.data, "\xfe\xff") {
		return nil, errors.New("the file is in UTF-16; save it as UTF-8")
	}
	r.data = strings.TrimPrefix(r.data, "\ufeff")
	// With the wrong kind of newline, IGNORE 1 LINES would quietly skip the whole file.
	if (r.LineEnd == "\r\n" || r.LineEnd == "\n") && !strings.Contains(r.data, r.LineEnd) {
		if strings.Contains(r.data, "\n") {
			r.LineEnd = "\n"
		} else if r.atEOF && strings.Contains(r.data, "\r") || strings.Count(r.data, "\r") > chunkBytes>>12 {
			r.LineEnd = "\r"
		}
	}
	if r.Escape == r.Quote {
		r.Escape = "" // A doubled quote is read anyway.
	}
	for _, mark := range []string{r.FieldEnd, r.LineEnd, r.Escape} {
		if mark != "" {
			r.special[mark[0]] = true
		}
	}
	r.special['\r'] = r.special['\r'] || r.LineEnd == "\n"
	if r.separator = -1; len(r.FieldEnd) == 1 && r.Quote == "" && !strings.Contains(r.LineEnd+"\r", r.FieldEnd) {
		r.separator = int(r.FieldEnd[0])
	}
	return r, r.skipLines()
}

// fill at least doubles the data, so that a long line is scanned only a few times.
func (r *records) fill() error {
	if len(r.data) >= maxLineBytes {
		return fmt.Errorf("line %d is %w: it has no end within %d MB; check LINES TERMINATED BY, and look for a quote that is not closed",
			r.nextLine, ingest.ErrTooLarge, maxLineBytes>>20)
	}
	size := max(chunkBytes, 2*len(r.data))
	if len(r.buffer) != size {
		r.buffer = make([]byte, size)
	}
	filled := copy(r.buffer, r.data)
	for filled < size && !r.atEOF {
		// Not io.ReadFull: its ErrUnexpectedEOF would look like that of a connection that broke.
		n, err := r.in.Read(r.buffer[filled:])
		if filled, r.atEOF = filled+n, err == io.EOF; err != nil && !r.atEOF {
			return err
		}
	}
	r.data = string(r.buffer[:filled])
	return nil
}

func (r *records) skipLines() error {
	for r.nextLine <= r.IgnoreLines {
		if _, rest, found := strings.Cut(r.data, r.LineEnd); found || r.atEOF {
			if r.data, r.nextLine = rest, r.nextLine+1; !found {
				break
			}
		} else if err := r.fill(); err != nil {
			return err
		}
	}
	return nil
}

// next reads a record into fields, or returns io.EOF.
func (r *records) next() error {
	for {
		start := 0
		if r.LineStart != "" {
			before, _, found := strings.Cut(r.data, r.LineStart)
			if start = len(before) + len(r.LineStart); !found {
				start = -1
			}
		}
		if r.atEOF && (r.data == "" || start < 0) {
			return io.EOF
		}
		if start >= 0 {
			end, plain, err := r.record(start)
			// Near the end of a chunk, a terminator may be the start of a longer one.
			if r.atEOF || end+len(r.FieldEnd)+len(r.LineEnd) <= len(r.data) {
				r.advance(start, end, plain)
				return err
			}
		}
		if err := r.fill(); err != nil {
			return err
		}
	}
}

func (r *records) advance(start, end int, plain bool) {
	r.line, r.nextLine = r.nextLine, r.nextLine+1
	if start > 0 || !plain {
		r.nextLine = r.line + uint64(strings.Count(r.data[:end], r.LineEnd))
		r.line += uint64(strings.Count(r.data[:start], r.LineEnd))
	}
	r.data = r.data[end:]
}

// record reads the fields that start at an offset. It is plain if none has quotes or escapes.
func (r *records) record(at int) (end int, plain bool, err error) {
	data, special := r.data, &r.special
	r.fields, plain = r.fields[:0], true
	for len(r.fields) < maxFields {
		start := at
		for uint(at) < uint(len(data)) && !special[data[at]] {
			at++
		}
		if at < len(data) && int(data[at]) == r.separator {
			r.fields, at = append(r.fields, field{text: data[start:at]}), at+1
			continue
		}
		f := field{text: data[start:at]}
		size, last := r.terminator(at)
		if size < 0 || r.Quote != "" && start < len(data) && data[start] == r.Quote[0] {
			if f, at, err = r.decode(start); err != nil {
				return at, false, err
			}
			size, last = r.terminator(at)
			plain = false
		} else if r.Quote != "" && f.text == "NULL" {
			f.null = true
		}
		r.fields, at = append(r.fields, f), at+size
		if last {
			return at, plain, nil
		}
	}
	return at, false, fmt.Errorf("the line has more than %d fields; check LINES TERMINATED BY", maxFields)
}

// terminator returns the length of what ends a field at an offset, or -1, and whether it ends the line too.
func (r *records) terminator(at int) (size int, last bool) {
	rest := r.data[at:]
	if rest == "" {
		return 0, true
	}
	endsField, endsLine := startsWith(rest, r.FieldEnd), startsWith(rest, r.LineEnd)
	switch {
	case endsField && (!endsLine || len(r.FieldEnd) > len(r.LineEnd)):
		return len(r.FieldEnd), false
	case endsLine:
		return len(r.LineEnd), true
	case r.LineEnd == "\n" && (rest == "\r" || strings.HasPrefix(rest, "\r\n")):
		return min(len(rest), len("\r\n")), true
	}
	return -1, false
}

// startsWith is strings.HasPrefix for strings that are not empty, with no call for a prefix of one byte.
func startsWith(text, prefix string) bool {
	return text[0] == prefix[0] && (len(prefix) == 1 || strings.HasPrefix(text, prefix))
}

// decode reads a field that may have quotes and escapes, and returns the offset of its terminator.
func (r *records) decode(at int) (field, int, error) {
	data := r.data
	quoted := r.Quote != "" && data[at] == r.Quote[0]
	if quoted {
		at++
	}
	start, copied := at, at
	var decoded []byte
	finish := func() field {
		raw := data[start:at]
		if decoded == nil {
			return field{text: raw}
		}
		return field{text: string(append(decoded, data[copied:at]...)), null: len(raw) == 2 && raw == r.Escape+"N"}
	}
	for ; at < len(data); at++ {
		c, more := data[at], at+1 < len(data)
		isQuote := quoted && c == r.Quote[0]
		switch {
		case more && (isQuote && data[at+1] == c || r.Escape != "" && c == r.Escape[0]):
			meant := data[at+1]
			if !isQuote {
				meant = unescape(meant)
			}
			decoded = append(append(decoded, data[copied:at]...), meant)
			at++
			copied = at + 1
		case isQuote:
			if size, _ := r.terminator(at + 1); size >= 0 {
				return finish(), at + 1, nil
			}
		case !quoted && r.special[c]:
			if size, _ := r.terminator(at); size >= 0 {
				return finish(), at, nil
			}
		}
	}
	if quoted {
		return field{}, at, errors.New("a quote is not closed")
	}
	return finish(), at, nil
}

package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const (
	maxRowBytes = 16 << 20
	maxColumns  = 4096
)

var errNotUTF8 = errors.New("the text is not UTF-8; save the file as CSV in UTF-8, or name its encoding, as in --encoding windows-1252")

// cellForm is what the file's own syntax says about a value.
type cellForm uint8

const (
	formNull    cellForm = iota
	formPlain            // a cell of a table, which may be anything
	formString           // a JSON string
	formLiteral          // a JSON number, true or false
	formNested           // a JSON object or array
	formBinary           // bytes that are no text
)

type cell struct {
	text string
	form cellForm
}

// row is valid until the next one is read.
type row struct {
	line  place
	cells []cell
}

// at allows for JSON rows, which are shorter when later rows bring new fields.
func (r row) at(i int) cell {
	if i >= len(r.cells) {
		return cell{}
	}
	return r.cells[i]
}

// summary lets a user recognise a row of totals or units in a message.
func (r row) summary() string {
	var filled []string
	for _, c := range r.cells {
		if c.form != formNull {
			filled = append(filled, c.text)
		}
	}
	return strings.Join(filled, ", ")
}

type rowReader interface {
	// next returns io.EOF after the last row.
	next() (row, error)
	// names lists the columns met so far.
	names() []string
}

// source is a file that can be read any number of times.
type source struct {
	content  *io.SectionReader
	spool    *os.File
	encoding encoding.Encoding
	layout   layout
	nulls    []string
	progress io.Writer
	format   format
	// declared has the types that the file gives its columns, by name in small letters.
	declared map[string]string
	// known names the stream's columns, if it exists.
	known   []string
	flatten bool
}

// openSource works out the file's layout. The known column names help to find its header.
func openSource(opts Options, known []string) (*source, error) {
	s := &source{encoding: encoding.Nop, nulls: opts.Nulls, progress: opts.Progress, known: known, flatten: opts.Flatten}
	var err error
	if opts.Encoding != "" {
		if s.encoding, err = htmlindex.Get(opts.Encoding); err != nil {
			return nil, fmt.Errorf("--encoding %q is unknown; examples are windows-1252, iso-8859-2 and shift_jis", opts.Encoding)
		}
	}
	if err = s.attach(opts.Input); err == nil {
		err = s.detect(opts)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// attach fixes the input's extent, so both passes see the same rows of a file that is growing.
func (s *source) attach(input io.Reader) error {
	if file, ok := input.(*os.File); ok {
		info, statErr := file.Stat()
		if statErr == nil && info.IsDir() {
			return fmt.Errorf("%s is a directory; name a file in it", file.Name())
		}
		start, seekErr := file.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			s.content = io.NewSectionReader(file, start, info.Size()-start)
			return nil
		}
	}
	var err error
	if s.spool, err = os.CreateTemp("", "sequent-import-"); err != nil {
		return err
	}
	// Where an open file can be unlinked, even a killed import leaves no copy behind.
	_ = os.Remove(s.spool.Name())
	size, err := io.Copy(s.spool, input)
	s.content = io.NewSectionReader(s.spool, 0, size)
	return err
}

func (s *source) close() {
	if s.spool != nil {
		_ = s.spool.Close()
		_ = os.Remove(s.spool.Name())
	}
}

// scan visits every row that is not empty, and returns the column names.
func (s *source) scan(ctx context.Context, stage string, visit func(row) error) ([]string, error) {
	progress := io.Discard
	if s.progress != nil {
		bar := progressbar.NewOptions64(s.content.Size(),
			progressbar.OptionSetWriter(s.progress), progressbar.OptionSetDescription(stage),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		defer func() { _ = bar.Clear() }()
		progress = bar
	}
	reader, release, err := s.reader(progress)
	if err != nil {
		return nil, err
	}
	defer release()
	for ctx.Err() == nil {
		r, err := reader.next()
		if errors.Is(err, io.EOF) {
			return reader.names(), nil
		}
		if err != nil {
			return nil, err
		}
		for i, c := range r.cells {
			if c.form != formBinary && !utf8.ValidString(c.text) {
				return nil, cellError(r.line, reader.names()[i], errNotUTF8)
			}
			if slices.Contains(s.nulls, c.text) {
				r.cells[i] = cell{}
			}
		}
		if err := visit(r); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// lineReader numbers lines that end in LF, CRLF or CR.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
	// searched is how much of an unfinished line is known to hold no line end.
	searched int
}

func newLineReader(r io.Reader) *lineReader {
	l := &lineReader{scanner: bufio.NewScanner(r)}
	l.scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	l.scanner.Split(l.split)
	return l
}

func (l *lineReader) next() (string, error) {
	if l.scanner.Scan() && !errors.Is(l.scanner.Err(), errDamaged) { // its last line would be cut short
		l.number++
		// Files that were joined end to end keep a byte-order mark at each seam.
		return strings.TrimPrefix(l.scanner.Text(), "\ufeff"), nil
	}
	switch err := l.scanner.Err(); {
	case err == nil:
		return "", io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return "", fmt.Errorf("line %d is longer than the limit of %d MiB", l.number+1, maxRowBytes>>20)
	default:
		return "", err
	}
}

func (l *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := len(data)
	if at := bytes.IndexAny(data[l.searched:], "\r\n"); at >= 0 {
		end = l.searched + at
	}
	ending := data[end:]
	// A CR at the end may be the first half of a CRLF.
	if len(data) == 0 || !atEOF && (len(ending) == 0 || string(ending) == "\r") {
		l.searched = end
		return 0, nil, nil
	}
	l.searched = 0
	if bytes.HasPrefix(ending, []byte("\r\n")) {
		return end + 2, data[:end], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

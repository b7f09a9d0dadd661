package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// format is what a file's first bytes say that it is.
type format uint8

const (
	plainText format = iota
	gzipText
	zstdText
	parquetFile
)

func formatOf(content io.ReaderAt) (format, error) {
	start := make([]byte, 4)
	read, _ := content.ReadAt(start, 0) // a shorter file is text
	switch has := func(magic string) bool { return bytes.HasPrefix(start[:read], []byte(magic)) }; {
	case has("\x1f\x8b"):
		return gzipText, nil
	case has("\x28\xb5\x2f\xfd"), has("\x50\x2a\x4d\x18"): // the second is a frame to skip
		return zstdText, nil
	case has("PAR1"):
		return parquetFile, nil
	case has("PK\x03\x04"):
		return 0, errors.New("the file is a zip archive, as a spreadsheet's own file is; unpack it, or save it as CSV")
	case has("\xfd7zX"), has("BZh9"):
		return 0, errors.New("only gzip and zstd are unpacked; unpack this file first, which can be into a pipe")
	}
	return plainText, nil
}

func (s *source) detect(opts Options) (err error) {
	if s.format, err = formatOf(s.content); err != nil {
		return err
	}
	if s.format == parquetFile {
		s.declared, err = declaredTypes(s.content)
		return err
	}
	text, release, err := s.text(io.Discard)
	if err != nil {
		return err
	}
	defer release()
	s.layout, err = detectLayout(text, opts, s.known)
	return err
}

// text unpacks and decodes the file from its start.
func (s *source) text(progress io.Writer) (_ io.Reader, release func(), err error) {
	content, release := io.TeeReader(io.NewSectionReader(s.content, 0, s.content.Size()), progress), func() {}
	switch s.format {
	case gzipText:
		var unpacked *gzip.Reader
		unpacked, err = gzip.NewReader(content)
		content = unpacking{unpacked}
	case zstdText:
		var unpacked *zstd.Decoder
		unpacked, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
		content, release = unpacking{unpacked}, unpacked.Close
	}
	if err != nil {
		return nil, nil, damaged(err)
	}
	return transform.NewReader(content, unicode.BOMOverride(s.encoding.NewDecoder())), release, nil
}

// unpacking names the cause of its errors.
type unpacking struct{ io.Reader }

func (u unpacking) Read(into []byte) (int, error) {
	read, err := u.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return read, err
}

var errDamaged = errors.New("the file is damaged or cut short")

func damaged(cause any) error { return fmt.Errorf("%w: %v", errDamaged, cause) }

func (s *source) reader(progress io.Writer) (_ rowReader, release func(), err error) {
	if s.format == parquetFile {
		rows, err := openParquet(s.content)
		if err != nil {
			return nil, nil, err
		}
		return newJSONReader(rows.next, s.known, s.flatten), rows.close, nil
	}
	text, release, err := s.text(progress)
	switch {
	case err != nil:
		return nil, nil, err
	case s.layout.isArray:
		return newJSONReader(arrayItems(text), s.known, s.flatten), release, nil
	case s.layout.separator == "":
		return newJSONReader(filledLines(newLineReader(text)), s.known, s.flatten), release, nil
	}
	return newTableReader(newLineReader(text), s.layout.separator, s.layout.header), release, nil
}

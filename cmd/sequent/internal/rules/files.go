// Package rules reads files of CREATE statements, and runs them on a scratch server that lives in memory.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/sql/syntax"
)

const mostFileBytes = 16 << 20

// File is a file's text, with LF at the end of each line.
type File struct{ Path, Text string }

// Find returns the files that are named, and those in the named folders that end in one of some extensions.
// It passes over what is hidden inside a folder.
func Find(paths []string, extensions ...string) (found []string, err error) {
	seen := map[string]bool{}
	add := func(path string) {
		resolved, _ := filepath.EvalSymlinks(path) // reading reports what is wrong
		if absolute, _ := filepath.Abs(cmp.Or(resolved, path)); !seen[absolute] {
			seen[absolute], found = true, append(found, path)
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			add(root)
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch isHidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
			case err != nil:
				return fmt.Errorf("in %s: %w", root, err)
			case isHidden && entry.IsDir():
				return fs.SkipDir
			case !isHidden && !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
				add(filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// ReadFile takes UTF-8, or what a byte-order mark says.
func ReadFile(path string) (*File, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(opened, unicode.BOMOverride(encoding.Nop.NewDecoder())), mostFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(content) > mostFileBytes {
		return nil, fmt.Errorf("%s: a file may have at most %d MiB", path, mostFileBytes>>20)
	}
	f := &File{Path: path, Text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))}
	for offset, r := range f.Text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(f.Text[offset:], string(utf8.RuneError)) {
			return nil, Place{f, offset}.Errorf("the text is not UTF-8; save the file in that encoding")
		}
	}
	return f, nil
}

// Statements returns the tokens of each, without its semicolon.
func (f *File) Statements() (statements [][]syntax.Token) {
	var current []syntax.Token
	for t := range syntax.Tokens(f.Text) {
		if !t.Is(";") {
			current = append(current, t)
		} else if current != nil {
			statements, current = append(statements, current), nil
		}
	}
	if current != nil {
		statements = append(statements, current)
	}
	return statements
}

// Span returns the text from one token through another.
func (f *File) Span(first, last syntax.Token) string {
	return f.Text[first.Offset : last.Offset+len(last.Text)]
}

// Place is a point in a file.
type Place struct {
	*File
	Offset int
}

func (p Place) String() string {
	line, column := syntax.At(p.Text, p.Offset).LineColumn()
	return fmt.Sprintf("%s:%d:%d", p.Path, line, column)
}

// Errorf returns an error that begins with the place.
func (p Place) Errorf(format string, arguments ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, arguments...))
}

var placedMessage = regexp.MustCompile(`(?s)^line (\d+), column (\d+), (?:near ".*?"|at the end): (.*)$`)

// Blame gives the place an error about a statement that was made for it, whose own lines and columns say nothing.
func (p Place) Blame(err error) error {
	_, message := client.Refusal(err)
	if parts := placedMessage.FindStringSubmatch(message); parts != nil {
		message = parts[3]
	}
	return p.Errorf("%s", message)
}

// Aligned returns some words, and on the next line a text that begins at the place, in the place's column.
func (p Place) Aligned(words, text string) string {
	_, column := syntax.At(p.Text, p.Offset).LineColumn()
	return words + "\n" + strings.Repeat(" ", column-1) + text
}

// Locate gives an error about such a statement its place in the file.
func (p Place) Locate(err error) error {
	_, message := client.Refusal(err)
	parts := placedMessage.FindStringSubmatch(message)
	if parts == nil || parts[1] == "1" {
		return p.Blame(err)
	}
	first, _ := syntax.At(p.Text, p.Offset).LineColumn()
	line, _ := strconv.Atoi(parts[1])
	return errors.New(fmt.Sprintf("%s:%d:%s: ", p.Path, first+line-2, parts[2]) + parts[3])
}

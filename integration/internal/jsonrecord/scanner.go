// Package jsonrecord takes a record that is a JSON object apart into its fields.
// It checks the syntax, in one pass and without allocating, and leaves what the
// values mean, and what a repeated name means, to its caller.
package jsonrecord

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Field is a member of an object. It shares memory with the text that was scanned.
type Field struct {
	// Name has its quotes and escapes removed.
	Name []byte
	// Value is valid JSON text, with no space around it.
	Value jsontext.Value
}

// Why a text holds no record, besides a *SyntaxError.
var (
	ErrEmpty     = errors.New("there is no JSON value")
	ErrNotObject = errors.New("the value is not a JSON object")
	ErrNotArray  = errors.New("the value is not a JSON array")
	// ErrMoreText is the cause of a *SyntaxError.
	ErrMoreText = errors.New("there is more text after the object")
)

// SyntaxError tells where a text stops being JSON.
type SyntaxError struct {
	// Offset counts the bytes before the fault.
	Offset int
	Cause  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%v, at byte %d", e.Cause, e.Offset) }

func (e *SyntaxError) Unwrap() error { return e.Cause }

// Scanner serves one goroutine. The zero Scanner is ready for use.
type Scanner struct {
	// AllowInvalidUTF8 lets through strings that are not UTF-8 or that escape half
	// a surrogate pair. Unquote may then put U+FFFD in their place.
	AllowInvalidUTF8 bool

	decoder jsontext.Decoder
	buffer  bytes.Buffer
	text    []byte
	element []Field
}

var (
	repeatedNames = jsontext.AllowDuplicateNames(true)
	invalidUTF8   = jsontext.AllowInvalidUTF8(true)
)

func (s *Scanner) reset(text []byte) {
	s.text, s.buffer = text, *bytes.NewBuffer(text)
	if s.AllowInvalidUTF8 {
		s.decoder.Reset(&s.buffer, repeatedNames, invalidUTF8)
	} else {
		s.decoder.Reset(&s.buffer, repeatedNames)
	}
}

// Object appends, in the order written, the fields of a text that is one object.
func (s *Scanner) Object(fields []Field, text []byte) ([]Field, error) {
	if all, isFlat := flat(fields, text); isFlat {
		return all, nil
	}
	return s.anyObject(fields, text)
}

func (s *Scanner) anyObject(fields []Field, text []byte) ([]Field, error) {
	s.reset(text)
	fields, err := s.object(fields)
	if err != nil {
		return nil, translate(err)
	}
	if rest := bytes.TrimLeft(text[s.decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, &SyntaxError{Offset: len(text) - len(rest), Cause: ErrMoreText}
	}
	return fields, nil
}

// Objects calls visit with the fields of each object in a field's value that is an array of
// objects. They are lent until visit returns, and its error comes back unchanged.
func (s *Scanner) Objects(array jsontext.Value, visit func([]Field) error) error {
	s.reset(array)
	if token, err := s.decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return ErrNotArray
	}
	for s.decoder.PeekKind() != ']' {
		fields, err := s.object(s.element[:0])
		if err != nil {
			return translate(err)
		}
		s.element = fields
		if err := visit(fields); err != nil {
			return err
		}
	}
	return nil
}

// object appends the fields of the next value.
func (s *Scanner) object(fields []Field) ([]Field, error) {
	token, err := s.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if token.Kind() != '{' {
		return nil, ErrNotObject
	}
	for s.decoder.PeekKind() != '}' {
		name, err := s.value()
		if err != nil {
			return nil, err
		}
		value, err := s.value()
		if err != nil {
			return nil, err
		}
		fields = append(fields, Field{Name: Unquote(name), Value: value})
	}
	_, err = s.decoder.ReadToken()
	return fields, err
}

// value returns the next value as a slice of the text. The decoder's own slice lasts only until its next call.
func (s *Scanner) value() (jsontext.Value, error) {
	value, err := s.decoder.ReadValue()
	end := int(s.decoder.InputOffset())
	return s.text[end-len(value) : end], err
}

func translate(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &SyntaxError{Offset: int(syntax.ByteOffset), Cause: syntax.Err}
	}
	if errors.Is(err, io.EOF) {
		return ErrEmpty
	}
	return err
}

// Unquote returns the text of a value that is a string.
func Unquote(quoted jsontext.Value) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the scanner has judged it
	return text
}

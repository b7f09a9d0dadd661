package decode

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
)

var (
	byteOrderMark = []byte("\uFEFF")
	errEnvelope   = errors.New(`an envelope needs "fields", an array of objects with a "field_name" and a "field_value"`)
)

// find returns the value of the field with a name, in any letter case, or nil.
// The last of two such fields counts, as in most readers of JSON.
func find(fields []jsonrecord.Field, name string) jsontext.Value {
	for i := len(fields) - 1; i >= 0; i-- {
		if strings.EqualFold(string(fields[i].Name), name) {
			return fields[i].Value
		}
	}
	return nil
}

// scan reads the fields of a record's value.
func (d *Decoder) scan(value []byte) error {
	fields, err := d.scanner.Object(d.fields[:0], bytes.TrimPrefix(value, byteOrderMark))
	if err != nil {
		return notARecord(err)
	}
	d.fields = fields
	if d.options.Envelope && d.scanner.Objects(find(fields, "fields"), d.addListed) != nil {
		return errEnvelope
	}
	return nil
}

func notARecord(err error) error {
	switch {
	case errors.Is(err, jsonrecord.ErrEmpty):
		return errors.New("the record has no value")
	case errors.Is(err, jsonrecord.ErrNotObject):
		return err
	case errors.Is(err, jsonrecord.ErrMoreText):
		err = jsonrecord.ErrMoreText
	}
	return fmt.Errorf("the value is not valid JSON: %w", err)
}

// addListed adds a field that an envelope lists to the envelope's own.
func (d *Decoder) addListed(entry []jsonrecord.Field) error {
	name := find(entry, "field_name")
	if name.Kind() != '"' {
		return errEnvelope
	}
	d.fields = append(d.fields, jsonrecord.Field{Name: jsonrecord.Unquote(name), Value: find(entry, "field_value")})
	return nil
}

// texts makes strings out of shared chunks, which saves an allocation for each
// and keeps stored events from pinning whole fetch responses.
type texts struct{ chunk strings.Builder }

func (t *texts) of(text []byte) string {
	const chunkBytes = 16 << 10
	if t.chunk.Cap()-t.chunk.Len() < len(text) {
		t.chunk.Reset()
		t.chunk.Grow(max(len(text), chunkBytes))
	}
	start := t.chunk.Len()
	t.chunk.Write(text)
	return t.chunk.String()[start:]
}

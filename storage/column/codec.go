package column

import (
	"encoding/binary"
	"errors"
)

// ErrCorrupt is the error of a Decoder whose input no Encoder wrote.
var ErrCorrupt = errors.New("stored data is damaged")

// Encoder writes the stored form of rows and saved state. Integers are varints.
// A value is its kind, then its scale if it is a Decimal, then its text behind
// a length, the eight bytes of a Float, or its bits as a varint.
type Encoder struct{ buf []byte }

// Bytes returns what has been written. It is valid until Reset.
func (e *Encoder) Bytes() []byte { return e.buf }

// Reset empties the encoder and keeps its memory.
func (e *Encoder) Reset() { e.buf = e.buf[:0] }

// Int writes a signed integer.
func (e *Encoder) Int(n int64) { e.buf = binary.AppendVarint(e.buf, n) }

// Uint writes an unsigned integer.
func (e *Encoder) Uint(n uint64) { e.buf = binary.AppendUvarint(e.buf, n) }

// Count writes how many items follow, each of at least one byte.
func (e *Encoder) Count(n int) { e.Uint(uint64(n)) }

// Bool writes a boolean.
func (e *Encoder) Bool(b bool) { e.Int(BoolValue(b).Bits) }

// Text writes a string.
func (e *Encoder) Text(s string) {
	e.Count(len(s))
	e.buf = append(e.buf, s...)
}

// Position writes a position.
func (e *Encoder) Position(p Position) {
	e.Int(p.Time)
	e.Uint(p.Seq)
}

// Key writes a key.
func (e *Encoder) Key(k Key) {
	e.Int(k.bits)
	e.Text(k.text)
}

// Value writes a value.
func (e *Encoder) Value(v Value) {
	e.buf = append(e.buf, byte(v.Kind))
	switch {
	case v.Kind == Null:
	case v.Kind.HasText():
		e.Text(v.Text)
	case v.Kind == Float:
		e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(v.Bits))
	case v.Kind == Decimal:
		e.buf = append(e.buf, v.Scale)
		e.Int(v.Bits)
	default:
		e.Int(v.Bits)
	}
}

// Values writes a list of values.
func (e *Encoder) Values(values []Value) {
	e.Count(len(values))
	for _, v := range values {
		e.Value(v)
	}
}

// Event writes an event.
func (e *Encoder) Event(event *Event) {
	e.Position(event.Position)
	e.Uint(uint64(event.Input))
	e.Values(event.Values)
}

// Decoder reads what an Encoder wrote. After a fault it returns zeros, and Err
// tells. What it returns shares no memory with its input.
type Decoder struct {
	buf []byte
	err error
}

// NewDecoder returns a decoder of data.
func NewDecoder(data []byte) *Decoder { return &Decoder{buf: data} }

// Err returns ErrCorrupt once a read has failed.
func (d *Decoder) Err() error { return d.err }

// Fail marks the input as damaged.
func (d *Decoder) Fail() { d.buf, d.err = nil, ErrCorrupt }

// More reports whether there is anything left to read.
func (d *Decoder) More() bool { return len(d.buf) > 0 }

// Int reads a signed integer.
func (d *Decoder) Int() int64 {
	n := d.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Uint reads an unsigned integer.
func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint(d.buf)
	if size <= 0 {
		d.Fail()
		return 0
	}
	d.buf = d.buf[size:]
	return n
}

// Count reads a number of items, and fails if the input is too short for them.
func (d *Decoder) Count() int {
	n := d.Uint()
	if n > uint64(len(d.buf)) {
		d.Fail()
		return 0
	}
	return int(n)
}

// Bool reads a boolean.
func (d *Decoder) Bool() bool { return d.Int() != 0 }

// Text reads a string.
func (d *Decoder) Text() string { return string(d.take(d.Count())) }

// Position reads a position.
func (d *Decoder) Position() Position { return Position{Time: d.Int(), Seq: d.Uint()} }

// Key reads a key.
func (d *Decoder) Key() Key { return Key{bits: d.Int(), text: d.Text()} }

// Value reads a value.
func (d *Decoder) Value() Value {
	v := Value{Kind: Kind(d.take(1)[0])}
	switch {
	case v.Kind == Null:
	case v.Kind > JSON:
		d.Fail()
		return Value{}
	case v.Kind.HasText():
		v.Text = d.Text()
	case v.Kind == Float:
		v.Bits = int64(binary.LittleEndian.Uint64(d.take(8)))
	case v.Kind == Decimal:
		v.Scale = d.take(1)[0]
		v.Bits = d.Int()
	default:
		v.Bits = d.Int()
	}
	return v
}

// Values reads a list of values.
func (d *Decoder) Values() []Value {
	values := make([]Value, d.Count())
	for i := range values {
		values[i] = d.Value()
	}
	return values
}

// Event reads an event.
func (d *Decoder) Event() *Event {
	return &Event{Position: d.Position(), Input: int(d.Uint()), Values: d.Values()}
}

func (d *Decoder) take(n int) []byte {
	if n > len(d.buf) {
		d.Fail()
		return make([]byte, n)
	}
	taken := d.buf[:n]
	d.buf = d.buf[n:]
	return taken
}

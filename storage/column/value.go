// Package column holds the value types that every layer shares: a value, an
// event, a batch of events by column, a position in event order, and filters
// on constants. It imports nothing else of Sequent.
package column

import (
	"cmp"
	"math"
	"strings"
)

// Kind is how a value is held. The numbers are stored, so they never change.
type Kind uint8

// The kinds of value.
const (
	Null        Kind = 0
	Int         Kind = 1 // signed integers, and YEAR and TIME (in microseconds)
	Uint        Kind = 2 // BIGINT UNSIGNED, BIT, ENUM and SET
	Float       Kind = 3 // DOUBLE, and FLOAT widened
	Decimal     Kind = 4 // up to 18 digits: Bits / 10^Scale
	Time        Kind = 5 // DATE, DATETIME and TIMESTAMP: microseconds since 1970 in UTC
	Text        Kind = 6 // character and binary strings
	WideDecimal Kind = 7 // more than 18 digits, as plain decimal text
	JSON        Kind = 8 // a JSON document, as text
)

// HasText reports whether values of the kind live in Text rather than Bits.
func (k Kind) HasText() bool { return k >= Text }

// Type is a column's type. Each of its values is NULL or has its Kind and Scale.
type Type struct {
	Kind  Kind  `json:"kind"`
	Scale uint8 `json:"scale,omitempty"`
	// SQL is MySQL's spelling of the type, such as "varchar(16)". Only the SQL front reads it.
	SQL string `json:"sql"`
	// Collation is empty where text compares byte by byte.
	Collation string `json:"collation,omitempty"`
}

// Value is one SQL value, unboxed. The zero Value is NULL.
type Value struct {
	Bits  int64
	Text  string
	Kind  Kind
	Scale uint8
}

// IntValue returns a signed integer.
func IntValue(n int64) Value { return Value{Kind: Int, Bits: n} }

// UintValue returns an unsigned integer.
func UintValue(n uint64) Value { return Value{Kind: Uint, Bits: int64(n)} }

// FloatValue returns a floating-point number.
func FloatValue(f float64) Value { return Value{Kind: Float, Bits: int64(math.Float64bits(f))} }

// DecimalValue returns digits / 10^scale.
func DecimalValue(digits int64, scale uint8) Value {
	return Value{Kind: Decimal, Bits: digits, Scale: scale}
}

// TimeValue returns a time given in microseconds since 1970.
func TimeValue(micros int64) Value { return Value{Kind: Time, Bits: micros} }

// TextValue returns a string.
func TextValue(s string) Value { return Value{Kind: Text, Text: s} }

// BoolValue returns 1 or 0, as MySQL has no other booleans.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.Kind == Null }

// Float returns the number held by a value of kind Float.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Bits)) }

// Clone returns v with text of its own, so that keeping it pins no larger buffer.
func (v Value) Clone() Value {
	v.Text = strings.Clone(v.Text)
	return v
}

// Compare orders two values of one kind and scale, neither NULL. Text compares
// byte by byte, which is no numeric order for a WideDecimal.
func Compare(a, b Value) int {
	switch {
	case a.Kind.HasText():
		return strings.Compare(a.Text, b.Text)
	case a.Kind == Uint:
		return cmp.Compare(uint64(a.Bits), uint64(b.Bits))
	case a.Kind == Float:
		return cmp.Compare(a.Float(), b.Float())
	default:
		return cmp.Compare(a.Bits, b.Bits)
	}
}

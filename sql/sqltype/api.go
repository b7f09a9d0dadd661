// Package sqltype joins go-mysql-server's types and values to Sequent's own.
package sqltype

import (
	"errors"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// Of returns the stored type of a declared column, or an error for one that cannot be stored.
func Of(t sql.Type) (column.Type, error) { return column.Type{}, errors.ErrUnsupported }

// Parse returns the type that MySQL spells so, such as "bigint" or "datetime(6)".
func Parse(spelling string) (column.Type, error) { return column.Type{}, errors.ErrUnsupported }

// MustParse is Parse for spellings that are known to be right.
func MustParse(spelling string) column.Type { return column.Type{} }

// SQL returns go-mysql-server's form of a type.
func SQL(t column.Type) sql.Type { return nil }

// Union returns a type that holds the values of all the given ones.
func Union(types ...column.Type) column.Type { return types[0] }

// Cast returns a function that takes a value of one type to another, such as their Union.
func Cast(from, to column.Type) func(column.Value) (column.Value, error) { return nil }

// ColumnOf returns the definition of a column that CREATE TABLE's planner resolved, with its default.
func ColumnOf(c *sql.Column) (catalog.Column, error) { return catalog.Column{}, errors.ErrUnsupported }

// SQLColumn returns go-mysql-server's form of a column of the given table.
func SQLColumn(c *catalog.Column, database, table string) *sql.Column { return nil }

// Zone returns the session's time zone.
func Zone(ctx *sql.Context) *time.Location { return time.UTC }

// Codec converts the values of one type. It is safe for concurrent use.
type Codec struct{}

// CodecOf returns the codec of a type. TIMESTAMP values are in UTC.
func CodecOf(t column.Type) *Codec { return nil }

// In returns a codec that shows and reads TIMESTAMP values in a time zone.
func (c *Codec) In(zone *time.Location) *Codec { return c }

// Box returns a value as go-mysql-server holds it in a row.
func (c *Codec) Box(v column.Value) any { return nil }

// Unbox is the reverse of Box. It converts and rounds other values as CAST does.
func (c *Codec) Unbox(boxed any) (column.Value, error) { return column.Value{}, nil }

// AppendJSON appends a value as JSON.
func (c *Codec) AppendJSON(dst []byte, v column.Value) []byte { return dst }

// AppendText appends a value that is not NULL as MySQL's text protocol sends it.
func (c *Codec) AppendText(dst []byte, v column.Value) []byte { return dst }

// Input makes the values of one column from what users send, strictly. Its errors are *Misfit.
type Input struct{}

// NewInput returns the input of a column. The zone is for TIMESTAMP values with no offset.
func NewInput(c *catalog.Column, zone *time.Location) *Input { return nil }

// Text converts a string. The value may share its memory.
func (in *Input) Text(text string) (column.Value, error) { return column.Value{}, nil }

// Number converts a numeric literal, such as -12, 1.50 or 1e3.
func (in *Input) Number(literal string) (column.Value, error) { return column.Value{}, nil }

// Null returns NULL, or an error if the column is NOT NULL.
func (in *Input) Null() (column.Value, error) { return column.Value{}, nil }

// Boxed converts a Go value: nil, a bool, a number, a string, bytes, a time.Time, or any of go-mysql-server's.
func (in *Input) Boxed(boxed any) (column.Value, error) { return column.Value{}, nil }

// Default returns the value of a row that leaves the column out.
func (in *Input) Default() (column.Value, error) { return column.Value{}, nil }

// Misfit is the error of a value that does not fit its column.
type Misfit struct {
	// Code is MySQL's error number.
	Code   int
	Column string
	Cause  string
}

func (m *Misfit) Error() string { return m.Cause }

// Canonical returns a function that maps values of a type to identical values exactly when = finds them equal.
func Canonical(t column.Type) func(column.Value) column.Value { return nil }

// CanonicalAcross is Canonical for values of several types that are compared with each other: a function for each.
// An entry is nil where values need no change.
func CanonicalAcross(types ...column.Type) ([]func(column.Value) column.Value, error) {
	return nil, errors.ErrUnsupported
}

// Comparer returns the order of a type's values, none of them NULL, as ORDER BY, MIN and MAX see it.
func Comparer(t column.Type) func(a, b column.Value) int { return column.Compare }

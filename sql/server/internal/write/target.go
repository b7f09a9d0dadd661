package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/server/internal/transaction"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

const (
	// maxWarnings is how many skipped rows of a statement are described.
	maxWarnings = 64
	// rowsPerCheck is how often a statement looks whether it was killed.
	rowsPerCheck = 1024
	// codeGeneratedColumn is MySQL's error for writing a column that the server fills.
	codeGeneratedColumn = 3105
)

// Target takes rows for some columns of a stream. It serves one statement after another.
type Target struct {
	Stream *catalog.Stream
	// Columns are those that a row gives, as indexes of the declared ones.
	Columns []int

	zone    *time.Location
	names   []string
	inputs  []*sqltype.Input
	omitted []int
	row     []column.Value

	ctx    context.Context
	txn    *transaction.Txn
	ignore bool
	Outcome
}

// Outcome is what a statement has done so far.
type Outcome struct {
	Stored, Skipped uint64
	// Duplicates describes the first rows that were skipped.
	Duplicates []error
}

// NewTarget returns the target for the named columns, or for all that are not computed if names is nil.
func NewTarget(stream *catalog.Stream, names []string, zone *time.Location) (*Target, error) {
	t := &Target{Stream: stream, zone: zone, row: make([]column.Value, len(stream.Columns))}
	if names != nil {
		t.names = make([]string, 0, len(names))
	}
	for _, name := range names {
		index, err := FindColumn(stream, name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(t.Columns, index) {
			return nil, mysql.NewSQLError(mysql.ERFieldSpecifiedTwice, mysql.SSClientError, "column `%s` is given twice", name)
		}
		t.Columns, t.names = append(t.Columns, index), append(t.names, strings.Clone(name))
	}
	for i := range stream.Columns {
		t.inputs = append(t.inputs, sqltype.NewInput(&stream.Columns[i], zone))
		switch {
		case stream.Columns[i].Computed != "":
		case names == nil:
			t.Columns = append(t.Columns, i)
		case !slices.Contains(t.Columns, i):
			t.omitted = append(t.omitted, i)
		}
	}
	return t, nil
}

// FindColumn returns the index of a column that can be written.
func FindColumn(stream *catalog.Stream, name string) (int, error) {
	var declared []string
	for i := range stream.Columns {
		if c := &stream.Columns[i]; strings.EqualFold(c.Name, name) && c.Computed != "" {
			return 0, mysql.NewSQLError(codeGeneratedColumn, mysql.SSUnknownSQLState, "`%s` is computed and cannot be written; leave it out", name)
		} else if strings.EqualFold(c.Name, name) {
			return i, nil
		}
		declared = append(declared, stream.Columns[i].Name)
	}
	if strings.EqualFold(name, "_seq") || strings.EqualFold(name, "_time") {
		return 0, mysql.NewSQLError(codeGeneratedColumn, mysql.SSUnknownSQLState,
			"`%s` is given by the server and cannot be written; leave it out", name)
	}
	hint := ""
	if nearest := syntax.Nearest(name, declared); nearest != "" {
		hint = "; did you mean `" + nearest + "`?"
	}
	return 0, mysql.NewSQLError(mysql.ERBadFieldError, mysql.SSBadFieldError, "unknown column `%s` in %s%s", name, catalog.Describe(stream), hint)
}

// Serves reports whether NewTarget would return the same target.
func (t *Target) Serves(stream *catalog.Stream, names []string, zone *time.Location) bool {
	return t != nil && t.Stream == stream && t.zone == zone && (t.names == nil) == (names == nil) && slices.Equal(t.names, names)
}

// Begin starts a statement. With ignore, a row whose unique key is taken is skipped.
func (t *Target) Begin(ctx context.Context, txn *transaction.Txn, ignore bool) {
	t.ctx, t.txn, t.ignore, t.Outcome = ctx, txn, ignore, Outcome{}
}

// End returns what the statement did, and lets go of its memory.
func (t *Target) End() Outcome {
	clear(t.row)
	t.ctx, t.txn = nil, nil
	return t.Outcome
}

// Input returns the converter for the value at a place in the row.
func (t *Target) Input(place int) *sqltype.Input { return t.inputs[t.Columns[place]] }

// Set takes the result of converting the value at a place in the row.
func (t *Target) Set(place int, v column.Value, err error) error {
	if err != nil {
		return t.locate(err)
	}
	t.row[t.Columns[place]] = v
	return nil
}

// CheckWidth returns an error unless a row of so many values fits.
func (t *Target) CheckWidth(values int) error {
	if values == len(t.Columns) {
		return nil
	}
	return mysql.NewSQLError(mysql.ERWrongValueCountOnRow, "21S01", "column count doesn't match value count at row %d: it has %d values for %s",
		t.rowNumber(), values, t.describeColumns())
}

func (t *Target) describeColumns() string {
	names := make([]string, len(t.Columns))
	for i, index := range t.Columns {
		names[i] = t.Stream.Columns[index].Name
	}
	return fmt.Sprintf("%d columns (%.200s)", len(names), strings.Join(names, ", "))
}

// Append stores the row whose values were set.
func (t *Target) Append() error {
	if err := t.fillOmitted(); err != nil {
		return err
	}
	return t.store()
}

func (t *Target) fillOmitted() (err error) {
	for _, index := range t.omitted {
		if t.row[index], err = t.inputs[index].Default(); err != nil {
			return t.locate(err)
		}
	}
	return nil
}

func (t *Target) store() error {
	if t.rowNumber()%rowsPerCheck == 0 && t.ctx.Err() != nil {
		return t.ctx.Err()
	}
	if err := t.txn.Events.Append(t.ctx, t.Stream, t.row); err != nil {
		return t.refused(err)
	}
	if err := t.txn.HoldEvents(); err != nil {
		return err
	}
	t.Stored++
	return nil
}

// refused returns nil if the row is only to be skipped.
func (t *Target) refused(err error) error {
	duplicate, ok := errors.AsType[*ingest.DuplicateError](err)
	switch {
	case !ok:
		return t.locate(err)
	case !t.ignore:
		return t.describeDuplicate(duplicate)
	case len(t.Duplicates) < maxWarnings:
		t.Duplicates = append(t.Duplicates, t.describeDuplicate(duplicate))
	}
	t.Skipped++
	return nil
}

func (t *Target) describeDuplicate(duplicate *ingest.DuplicateError) error {
	parts := make([]string, len(duplicate.Index.Columns))
	for i, index := range duplicate.Index.Columns {
		parts[i] = string(sqltype.CodecOf(t.Stream.Columns[index].Type).In(t.zone).AppendText(nil, t.row[index]))
	}
	return mysql.NewSQLError(mysql.ERDupEntry, mysql.SSDupKey, "Duplicate entry '%.192s' for key '%s.%s' at row %d",
		strings.Join(parts, "-"), t.Stream.Name, duplicate.Index.Name, t.rowNumber())
}

func (t *Target) rowNumber() uint64 { return t.Stored + t.Skipped + 1 }

// rowError is a fault of one row. Line is its place in a file, or 0.
type rowError struct {
	row, line uint64
	cause     error
}

func (e *rowError) Error() string {
	if e.line == 0 {
		return fmt.Sprintf("row %d, %v", e.row, e.cause)
	}
	return fmt.Sprintf("line %d (row %d), %v", e.line, e.row, e.cause)
}

func (e *rowError) Unwrap() error { return e.cause }

func (t *Target) locate(err error) error { return &rowError{row: t.rowNumber(), cause: err} }

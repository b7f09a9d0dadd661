// Package export writes a statement's rows to a file as they arrive, in constant memory.
package export

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
)

// Format is one of the constants.
type Format string

// The formats, as a file's name ends.
const (
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
)

// Options say what to write.
type Options struct {
	Query  string
	Format Format
	// Raw leaves text in a CSV file as it is, though a spreadsheet may take it for a formula.
	Raw bool
}

// class groups the types that are written alike.
type class uint8

const (
	text class = iota
	integer
	unsigned
	double
	decimal
	date
	instant
	document
	binary
)

var classes = map[string]class{
	"TINYINT": integer, "SMALLINT": integer, "MEDIUMINT": integer, "INT": integer, "BIGINT": integer, "YEAR": integer,
	"UNSIGNED TINYINT": integer, "UNSIGNED SMALLINT": integer, "UNSIGNED MEDIUMINT": integer, "UNSIGNED INT": integer, "UNSIGNED BIGINT": unsigned,
	"FLOAT": double, "DOUBLE": double, "DECIMAL": decimal, "DATE": date, "DATETIME": instant, "TIMESTAMP": instant, "JSON": document,
	"BIT": binary, "BINARY": binary, "VARBINARY": binary, "TINYBLOB": binary, "BLOB": binary, "MEDIUMBLOB": binary, "LONGBLOB": binary,
}

type column struct {
	name           string
	class          class
	digits, places int
}

// writer takes each value as the server prints it, and nil for NULL.
type writer interface {
	write(row []sql.RawBytes) error
	close() error
}

// Run returns how many rows it wrote, and the server's warnings. Times are in UTC.
func Run(ctx context.Context, conn *sql.Conn, out io.Writer, options Options) (written int64, warnings []string, err error) {
	if _, err := conn.ExecContext(ctx, "SET time_zone = '+00:00'"); err != nil {
		return 0, nil, err
	}
	rows, err := conn.QueryContext(ctx, options.Query)
	if err != nil {
		return 0, nil, err
	}
	defer rows.Close()
	columns, err := columnsOf(rows)
	if err != nil {
		return 0, nil, err
	}
	buffered := bufio.NewWriter(out)
	w := newWriter(buffered, columns, options)
	row, targets := make([]sql.RawBytes, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for ; rows.Next(); written++ {
		if err := rows.Scan(targets...); err != nil {
			return written, nil, err
		}
		if err := w.write(row); err != nil {
			return written, nil, fmt.Errorf("row %d: %w", written+1, err)
		}
	}
	if err := errors.Join(rows.Err(), rows.Close()); err != nil {
		return written, nil, err
	}
	if err := errors.Join(w.close(), buffered.Flush()); err != nil {
		return written, nil, err
	}
	warnings, err = client.Warnings(ctx, conn)
	return written, warnings, err
}

// columnsOf numbers the names that repeat, since a record cannot have one twice.
func columnsOf(rows *sql.Rows) ([]column, error) {
	types, err := rows.ColumnTypes()
	if err == nil && len(types) == 0 {
		err = errors.New("the statement has run, but it is no query and gives no rows")
	}
	columns, taken := make([]column, len(types)), map[string]bool{}
	for i, t := range types {
		name := t.Name()
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s_%d", t.Name(), n)
		}
		taken[strings.ToLower(name)] = true
		digits, places, _ := t.DecimalSize()
		columns[i] = column{name, classes[t.DatabaseTypeName()], int(digits), int(places)}
	}
	return columns, err
}

func newWriter(out *bufio.Writer, columns []column, options Options) writer {
	switch options.Format {
	case JSONL:
		return &jsonWriter{out: out, columns: columns}
	case Parquet:
		return newParquetWriter(out, columns)
	}
	return newCSVWriter(out, columns, options.Raw)
}

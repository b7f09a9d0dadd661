// Package importer loads CSV, TSV and JSON Lines files into a stream, through the MySQL wire.
//
// An import reads its file twice, a row at a time. The first pass profiles every column, which
// settles the types of a new stream and how dates and numbers are spelled. The second converts the
// rows and sends them as one LOAD DATA in one transaction, so either all are stored or none.
// What the whole file leaves ambiguous is an error that names the option which settles it.
package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
)

// Options describe one import. Only Stream and Input are required.
type Options struct {
	// Stream receives the rows. It is created if it does not exist.
	Stream string
	// Input is the file. Anything but a regular file is first copied to a temporary one.
	Input io.Reader

	// Encoding names the encoding of a file with no byte-order mark. The default is UTF-8.
	Encoding string
	// Separator is the character between cells, or "tab". By default the first rows decide.
	Separator string
	// HeaderLine is the line that holds the column names. By default the first rows decide.
	HeaderLine int
	// TimeColumn is the file's column with the event time, or "_time" for the server's stamp.
	TimeColumn string
	// TimeFormat is dmy, mdy, ymd, a strftime pattern, or for numbers s, ms, us, ns or excel.
	TimeFormat string
	// Decimal is the decimal mark, "." or ",". By default the numbers decide.
	Decimal string
	// Nulls are further texts that stand for NULL in every column.
	Nulls []string
	// Types replace the inferred SQL types of a new stream, by column name.
	Types map[string]string
	// SkipDuplicates leaves out rows whose unique key is taken, which are otherwise bad rows.
	SkipDuplicates bool

	// Progress, if set, is the terminal on which to draw a progress bar.
	Progress io.Writer
}

// Result tells what an import did.
type Result struct {
	// Created is the CREATE STREAM statement, if the stream was new.
	Created string
	// Rows is the number of events stored.
	Rows int64
	// Warnings are sentences about what was skipped, reinterpreted or late.
	Warnings []string
}

// Import loads a file into a stream of db's current database. After an error no row is stored and
// no new stream remains, unless the error says otherwise.
func Import(ctx context.Context, db *sql.DB, opts Options) (Result, error) {
	spelling, err := newSpelling(opts)
	if err != nil {
		return Result{}, err
	}
	existing, err := describeStream(ctx, db, opts.Stream)
	if err != nil {
		return Result{}, fmt.Errorf("reading the definition of stream %s: %w", opts.Stream, err)
	}
	src, err := openSource(opts, existing.columnNames())
	if err != nil {
		return Result{}, err
	}
	defer src.close()

	file, err := surveyFile(ctx, src, spelling)
	if err != nil {
		return Result{}, err
	}
	if existing != nil {
		p, err := planForExisting(file, existing, opts)
		if err != nil {
			return Result{}, err
		}
		return load(ctx, db, src, p)
	}
	p, err := planForNew(file, opts)
	if err != nil {
		return Result{}, err
	}
	return createAndLoad(ctx, db, src, p)
}

func createAndLoad(ctx context.Context, db *sql.DB, src *source, p *plan) (Result, error) {
	statement := p.createStatement()
	if _, err := db.ExecContext(ctx, statement); err != nil {
		return Result{}, fmt.Errorf("%w\nin the statement\n%s", err, statement)
	}
	result, err := load(ctx, db, src, p)
	if err == nil {
		result.Created = statement
		return result, nil
	}
	if errors.Is(err, errOutcomeUnknown) {
		return Result{}, err
	}
	if _, dropErr := db.ExecContext(context.WithoutCancel(ctx), "DROP STREAM "+quoteName(p.stream)); dropErr != nil {
		return Result{}, fmt.Errorf("%w\nthe new, empty stream %s could not be dropped: %w", err, p.stream, dropErr)
	}
	return Result{}, err
}

// cellError places a cause in the file.
func cellError(line int, column string, cause error) error {
	return fmt.Errorf("line %d, column %q: %w", line, column, cause)
}

// excerpt quotes a value for a message, shortened and with control characters made visible.
func excerpt(text string) string {
	const longest = 60
	if len(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return fmt.Sprintf("%q", text)
}

// Package importer loads CSV, TSV, JSON and Parquet files into a stream or a reference table, through the MySQL wire.
//
// An import reads each file twice, a row at a time. The first pass profiles every column, which
// settles the types of a new stream and how the file spells dates and numbers. The second converts
// the rows and sends them, those of all files in one transaction, so either all are stored or none.
// What a whole file leaves ambiguous is an error that names the option which settles it.
package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
)

// Options describe one import. Only Stream, and Input or Files, are required.
type Options struct {
	// Stream receives the rows. It is created if it does not exist, and may be a reference table.
	Stream string
	// Input is the file. Anything but a regular file is first copied to a temporary one.
	Input io.Reader
	// Files are several inputs in its place. Each may be compressed, and have its own format and columns.
	Files []File

	// Encoding names the encoding of a file with no byte-order mark. The default is UTF-8.
	Encoding string
	// Separator is the character between cells, or "tab". By default the first rows decide.
	Separator string
	// HeaderLine is the line that holds the column names. By default the first rows decide.
	HeaderLine int
	// TimeColumn is the file's column with the event time, or "_time" for the server's stamp.
	TimeColumn string
	// TimeOfDay is the column whose time of day is added to an event time that is only a date.
	TimeOfDay string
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
	// Flatten makes a column of each field inside an object, named like source.ip.
	Flatten bool

	// Progress, if set, is the terminal on which to draw a progress bar.
	Progress io.Writer
}

// File is an input, and its name for messages.
type File struct {
	Name  string
	Input io.Reader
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

// Import loads files into a stream or table of db's current database. After an error no row is stored and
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
	files := opts.Files
	if files == nil {
		files = []File{{Input: opts.Input}}
	}
	parts := make([]*part, len(files))
	for i, file := range files {
		parts[i] = &part{}
		if len(files) > 1 {
			parts[i].name = file.Name
		}
		opts.Input = file.Input
		if parts[i].src, err = openSource(opts, existing.columnNames()); err != nil {
			return Result{}, parts[i].failure(err)
		}
		defer parts[i].src.close()
		if parts[i].survey, err = surveyFile(ctx, parts[i].src, spelling); err != nil {
			return Result{}, parts[i].failure(err)
		}
	}
	if existing == nil {
		return createAndLoad(ctx, db, parts, opts)
	}
	for _, part := range parts {
		if part.plan, err = planForExisting(part.survey, existing, opts); err != nil {
			return Result{}, part.failure(err)
		}
	}
	return load(ctx, db, parts)
}

// part is one file of an import.
type part struct {
	// name is empty if it is the only one.
	name   string
	src    *source
	survey *survey
	plan   *plan
}

func (p *part) failure(err error) error {
	if p.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p.name, err)
}

func createAndLoad(ctx context.Context, db *sql.DB, parts []*part, opts Options) (Result, error) {
	all := parts[0].survey
	for _, part := range parts[1:] {
		all = all.with(part.survey)
	}
	p, err := designStream(all, opts)
	if err != nil {
		return Result{}, err
	}
	for _, part := range parts {
		if part.plan, err = p.forFile(part.survey, opts); err != nil {
			return Result{}, part.failure(err)
		}
	}
	statement := p.createStatement()
	if _, err := db.ExecContext(ctx, statement); err != nil {
		return Result{}, fmt.Errorf("%w\nin the statement\n%s", err, statement)
	}
	result, err := load(ctx, db, parts)
	if err == nil {
		result.Created, result.Warnings = statement, append(p.warnings, result.Warnings...)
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

// place is a line of a file, or in one whose lines say nothing, a record.
type place struct {
	unit   string
	number int
}

func onLine(number int) place { return place{"line", number} }

func (p place) String() string { return fmt.Sprintf("%s %d", p.unit, p.number) }

// cellError places a cause in the file.
func cellError(line place, column string, cause error) error {
	return fmt.Errorf("%s, column %q: %w", line, column, cause)
}

// excerpt quotes a value for a message, shortened and with control characters made visible.
func excerpt(text string) string {
	const longest = 60
	if len(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return fmt.Sprintf("%q", text)
}

package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/sequentdb/sequent/integration/importer"
)

type importCommand struct {
	Stream string   `arg:"" help:"The stream, which is created if it does not exist, or a reference table."`
	Files  []string `arg:"" optional:"" sep:"none" help:"CSV, TSV, JSON or Parquet files, of which text may be packed with gzip or zstd, or - for standard input."`

	Client   clientFlags `embed:""`
	Database string      `default:"sequent" placeholder:"DB" help:"The stream's database (default: ${default})."`

	Time       string            `placeholder:"COLUMN" help:"The file's column with the event time, or _time to have the server stamp the events."`
	TimeOfDay  string            `placeholder:"COLUMN" help:"The column whose time of day is added to an event time that is only a date."`
	TimeFormat string            `placeholder:"FORMAT" help:"dmy, mdy or ymd; for numbers s, ms, us, ns or excel; or a strftime pattern such as '%d/%m/%Y %H:%M'."`
	Separator  string            `placeholder:"CHAR" help:"The character between cells, or tab (default: by the first rows)."`
	HeaderLine int               `placeholder:"N" help:"The line with the column names (default: by the first rows)."`
	Decimal    string            `placeholder:"MARK" help:"The decimal mark, . or , (default: by the numbers)."`
	Null       []string          `sep:"none" placeholder:"TEXT" help:"A text that means NULL in every column. May be repeated."`
	Type       map[string]string `mapsep:"none" placeholder:"COLUMN=TYPE" help:"The SQL type of a column of a new stream. May be repeated."`
	Encoding   string            `placeholder:"NAME" help:"The file's encoding, such as windows-1252 (default: UTF-8)."`

	SkipDuplicates bool `help:"Leave out rows whose PRIMARY KEY or UNIQUE value is taken, instead of failing."`
	Flatten        bool `help:"Make a column of each field inside an object, named like source.ip."`
}

func (c *importCommand) Run(ctx context.Context) error {
	if len(c.Files) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		return fmt.Errorf("name a stream and then a file, as in: sequent import events %s", c.Stream)
	} else if len(c.Files) == 0 {
		c.Files = []string{"-"}
	}
	var files []importer.File
	for i, name := range c.Files {
		if slices.Contains(c.Files[:i], name) {
			return fmt.Errorf("%s is named twice", name)
		}
		input, err := openInput(name)
		if err != nil {
			return err
		}
		defer input.Close()
		files = append(files, importer.File{Name: name, Input: input})
	}
	db, err := c.Client.connect(ctx, c.Database)
	if err != nil {
		return err
	}
	defer db.Close()

	options := importer.Options{
		Stream: c.Stream, Files: files, Encoding: c.Encoding, Separator: c.Separator, HeaderLine: c.HeaderLine,
		TimeColumn: c.Time, TimeFormat: c.TimeFormat, Decimal: c.Decimal, Nulls: c.Null, Types: c.Type,
		TimeOfDay: c.TimeOfDay, SkipDuplicates: c.SkipDuplicates, Flatten: c.Flatten,
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		options.Progress = os.Stderr
	}
	result, err := importer.Import(ctx, db, options)
	if err != nil {
		return err
	}
	if result.Created != "" {
		fmt.Printf("%s;\n", result.Created)
	}
	fmt.Printf("Imported %d %s into %s.\n", result.Rows, english.PluralWord(int(result.Rows), "row", ""), c.Stream)
	for _, warning := range result.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	return nil
}

func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}

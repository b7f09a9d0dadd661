package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/sequentdb/sequent/cmd/sequent/internal/export"
)

type exportCommand struct {
	Query    string      `arg:"" help:"Any statement that gives rows."`
	File     string      `arg:"" optional:"" help:"The file to write, which is replaced once all rows are there (default: standard output)."`
	Client   clientFlags `embed:""`
	Database string      `default:"sequent" placeholder:"DB" help:"The database (default: ${default})."`

	Format string `enum:",csv,jsonl,parquet" default:"" placeholder:"NAME" help:"csv, jsonl or parquet (default: by the file's name, or csv)."`
	Raw    bool   `help:"Put no apostrophe before text in CSV that a spreadsheet would take for a formula."`
}

var formatsByExtension = map[string]export.Format{
	"": export.CSV, ".csv": export.CSV, ".jsonl": export.JSONL, ".ndjson": export.JSONL, ".json": export.JSONL, ".parquet": export.Parquet,
}

func (c *exportCommand) Run(ctx context.Context) error {
	options := export.Options{Query: c.Query, Raw: c.Raw}
	options.Format = cmp.Or(export.Format(c.Format), formatsByExtension[strings.ToLower(filepath.Ext(c.File))])
	toOutput := c.File == "" || c.File == "-"
	switch {
	case options.Format == "":
		return fmt.Errorf("the name %s tells no format; give --format csv, jsonl or parquet", c.File)
	case options.Format == export.Parquet && toOutput && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("a Parquet file is not for a terminal; name one after the query")
	}
	var rows int64
	write := func(out io.Writer) error {
		return c.Client.withConn(ctx, c.Database, func(conn *sql.Conn) (err error) {
			var warnings []string
			rows, warnings, err = export.Run(ctx, conn, out, options)
			for _, warning := range warnings {
				fmt.Fprintln(os.Stderr, "warning:", warning)
			}
			return err
		})
	}
	if toOutput {
		return write(os.Stdout)
	}
	if err := replaceFile(c.File, write); err != nil {
		return err
	}
	fmt.Printf("Wrote %s to %s.\n", english.Plural(int(rows), "row", ""), c.File)
	return nil
}

// replaceFile leaves no half of a file. What is no ordinary file, such as a pipe, is written as it is.
func replaceFile(path string, write func(io.Writer) error) error {
	info, err := os.Lstat(path)
	isOrdinary := err != nil || info.Mode().IsRegular()
	target, mode := path, os.FileMode(0o644)
	if isOrdinary {
		target = fmt.Sprintf("%s.%d.part", path, os.Getpid())
	}
	if err == nil {
		mode = info.Mode().Perm()
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	err = errors.Join(write(file), file.Close())
	switch {
	case !isOrdinary:
		return err
	case err != nil:
		return errors.Join(err, os.Remove(target))
	}
	return os.Rename(target, path)
}

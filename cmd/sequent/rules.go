package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/prometheus/common/model"

	"github.com/sequentdb/sequent/cmd/sequent/internal/deploy"
	"github.com/sequentdb/sequent/cmd/sequent/internal/ruletest"
)

// exitChanges is the exit code of a dry run that found something to change.
const exitChanges = 2

type applyCommand struct {
	Paths    []string    `arg:"" name:"path" sep:"none" help:"Files of CREATE statements, and folders of .sql files."`
	Client   clientFlags `embed:""`
	Database string      `default:"sequent" placeholder:"DB" help:"The database, which is created if it does not exist (default: ${default})."`

	DryRun   bool           `help:"Change nothing. The exit code is 2 if anything would change."`
	Compare  model.Duration `placeholder:"SPAN" help:"Backtest each changed pattern, old and new, over a span such as 7d or 12h."`
	Prune    bool           `help:"Drop what the files lack, but for streams, tables and columns that hold data."`
	DropData bool           `help:"Allow the changes that lose stored events or rows."`
	Force    bool           `help:"Replace a pattern even if RETENTION has dropped events that it looks back on."`
}

func (c *applyCommand) Run(ctx context.Context) error {
	changed := false
	err := c.Client.withConn(ctx, "", func(conn *sql.Conn) (err error) {
		changed, err = deploy.Apply(ctx, conn, deploy.Options{
			Database: c.Database, Paths: c.Paths, DryRun: c.DryRun, Compare: time.Duration(c.Compare),
			Prune: c.Prune, DropData: c.DropData, Force: c.Force, Out: os.Stdout, Warnings: os.Stderr,
		})
		return err
	})
	if err == nil && changed && c.DryRun {
		os.Exit(exitChanges)
	}
	return listed(err)
}

// listed prints the further lines of an error as they are, so that an editor can follow each to its file.
func listed(err error) error {
	if err == nil || !strings.Contains(err.Error(), "\n") {
		return err
	}
	summary, mistakes, _ := strings.Cut(err.Error(), "\n")
	fmt.Fprintln(os.Stderr, mistakes)
	return errors.New(summary)
}

type dumpCommand struct {
	Folder   string      `arg:"" name:"dir" help:"The folder to write, which must hold no .sql file."`
	Client   clientFlags `embed:""`
	Database string      `default:"sequent" placeholder:"DB" help:"The database (default: ${default})."`
}

func (c *dumpCommand) Run(ctx context.Context) error {
	return c.Client.withConn(ctx, "", func(conn *sql.Conn) error {
		files, err := deploy.Dump(ctx, conn, c.Database, c.Folder)
		if err == nil {
			fmt.Printf("Wrote %s to %s.\n", english.Plural(files, "file", ""), c.Folder)
		}
		return err
	})
}

type testCommand struct {
	Paths    []string `arg:"" name:"path" sep:"none" help:"Rules in .sql files, their tests in .test files, and folders of both."`
	Database string   `default:"sequent" placeholder:"DB" help:"The database that the rules are for (default: ${default})."`
}

func (c *testCommand) Run(ctx context.Context) error {
	return listed(ruletest.Run(ctx, c.Paths, c.Database, os.Stdout))
}

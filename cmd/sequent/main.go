// Command sequent is a stream database that finds patterns in events, and the tools that go with it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // named time zones work on a machine that has none

	"github.com/alecthomas/kong"
)

// commands has a field for each subcommand, whose Run method may take the context that a signal ends.
type commands struct {
	Serve       serveCommand       `cmd:"" help:"Run the server."`
	Demo        demoCommand        `cmd:"" help:"Run a temporary server with example patterns and generated events."`
	Import      importCommand      `cmd:"" help:"Load CSV, TSV, JSON or Parquet files into a stream or table."`
	Export      exportCommand      `cmd:"" help:"Write a query's rows as CSV, JSON Lines or Parquet."`
	Apply       applyCommand       `cmd:"" help:"Make a database match files of CREATE statements."`
	Dump        dumpCommand        `cmd:"" help:"Write a database's definitions as files for apply."`
	Test        testCommand        `cmd:"" help:"Run the tests of rules, with no server."`
	Backup      backupCommand      `cmd:"" help:"Copy a running server's data into a file."`
	Restore     restoreCommand     `cmd:"" help:"Make a new data directory from a backup."`
	Replication replicationCommand `cmd:"" help:"Begin or leave a group of servers that take over from each other."`
	Version     versionCommand     `cmd:"" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	chosen := kong.Parse(&commands{},
		kong.Name("sequent"),
		kong.Description("A stream database that finds patterns in events, and speaks MySQL."),
		kong.DefaultEnvars("SEQUENT"),
		kong.ShortUsageOnError(),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	chosen.FatalIfErrorf(chosen.Run())
}

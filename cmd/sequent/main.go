// Command sequent is a stream database that finds patterns in events, and the tools that go with it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands has a field for each subcommand, whose Run method may take the context that a signal ends.
type commands struct {
	Serve  serveCommand  `cmd:"" help:"Run the server."`
	Import importCommand `cmd:"" help:"Load a CSV, TSV or JSON Lines file into a stream."`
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

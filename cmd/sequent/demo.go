package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/integration/demo"
	"github.com/sequentdb/sequent/integration/instance"
)

type demoCommand struct {
	Listen string `placeholder:"HOST:PORT" help:"Address for MySQL clients (default: 127.0.0.1:3306, or a free port if that is taken)."`
	HTTP   string `name:"http" placeholder:"HOST:PORT" help:"Address of the console (default: 127.0.0.1:8080, or a free port if that is taken)."`
}

func (c *demoCommand) Run(ctx context.Context) (err error) {
	data, err := os.MkdirTemp("", "sequent-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	running, err := instance.Start(instance.Config{
		Data: data, Listen: orUsual(c.Listen, "127.0.0.1:3306"), HTTP: orUsual(c.HTTP, "127.0.0.1:8080"),
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Close()) }()
	client := clientFlags{Server: running.SQL.Addr().String(), User: "root"}
	db, err := client.connectWith(ctx, engine.DefaultDatabase, "")
	if err != nil {
		return err
	}
	defer db.Close()
	host, port, err := net.SplitHostPort(client.Server)
	if err != nil {
		return err
	}
	fmt.Printf(`Sequent is running with example streams and generated events. Ctrl-C stops it and removes its data.

  Console   %s
  SQL       mysql -h %s -P %s -u root sequent
  Try       SHOW PATTERNS;  SELECT * FROM brute_force;  SHOW CREATE PATTERN price_dip;

Matches, as they happen:
`, running.URL(), host, port)
	return demo.Run(ctx, db, os.Stdout)
}

// orUsual returns the given address, or else the usual one if it is free, or else any free port.
func orUsual(given, usual string) string {
	if given != "" {
		return given
	}
	if listener, err := net.Listen("tcp", usual); err == nil && listener.Close() == nil {
		return usual
	}
	return "127.0.0.1:0"
}

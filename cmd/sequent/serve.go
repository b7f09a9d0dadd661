package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/integration/instance"
)

// rootPasswordVariable has no flag, since other users of a machine can read a command line.
const rootPasswordVariable = "SEQUENT_ROOT_PASSWORD"

type serveCommand struct {
	Data   string `default:"sequent-data" placeholder:"DIR" help:"Data directory (default: ${default})."`
	Listen string `default:"127.0.0.1:3306" placeholder:"HOST:PORT" help:"Address for MySQL clients (default: ${default})."`
	HTTP   string `name:"http" default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address for HTTP, or empty for none (default: ${default})."`

	HTTPHosts []string `name:"http-host" placeholder:"NAME" help:"A name by which browsers reach the console, besides localhost, IP addresses and the certificate's."`

	RootPasswordFile string `placeholder:"FILE" help:"File that holds root's password, which SEQUENT_ROOT_PASSWORD can give instead. Needed beyond loopback."`
	TLSCert          string `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Certificate chain in PEM, for MySQL and HTTP."`
	TLSKey           string `name:"tls-key" and:"tls" placeholder:"FILE" help:"Private key of the certificate, in PEM."`
	RequireTLS       bool   `name:"require-tls" help:"Refuse MySQL clients that do not use TLS."`

	Memory             byteSize      `placeholder:"SIZE" help:"Memory for the whole server (default: half of the container's or machine's, or what the next two flags need)."`
	PatternMemory      byteSize      `placeholder:"SIZE" help:"Most state that one pattern may hold (default: 1GiB)."`
	BacktestMemory     byteSize      `placeholder:"SIZE" help:"Most state that one backtest may hold (default: 1GiB)."`
	CheckpointInterval time.Duration `default:"10s" placeholder:"DURATION" help:"How often a busy pattern saves its state (default: ${default})."`

	Member memberFlags `embed:"" group:"Replication"`

	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error (default: ${default})."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

// byteSize is a flag such as 512MB or 2GiB.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if *b = byteSize(size); err != nil || *b <= 0 {
		return fmt.Errorf("%q is not a size such as 512MB or 2GiB", text)
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	log := c.logger()
	slog.SetDefault(log)
	config, err := c.config()
	if err != nil {
		return err
	}
	defer tuneRuntime(config.Engine.Memory.Limit())()
	ready := func(sql net.Addr, url string) { log.Info("ready", "mysql", sql.String(), "http", url, "data", c.Data) }
	if c.Member != (memberFlags{}) {
		return c.Member.serve(ctx, config, ready)
	}
	running, err := instance.Start(config)
	if err != nil {
		return err
	}
	ready(running.SQL.Addr(), running.URL())
	<-ctx.Done()
	log.Info("shutting down")
	return running.Close()
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func (c *serveCommand) config() (config instance.Config, err error) {
	config = instance.Config{Data: c.Data, Listen: c.Listen, HTTP: c.HTTP, HTTPHosts: c.HTTPHosts, RequireTLS: c.RequireTLS}
	config.Engine = engine.Options{
		PatternMemory: int64(c.PatternMemory), BacktestMemory: int64(c.BacktestMemory), CheckpointInterval: c.CheckpointInterval,
	}
	if config.Engine.Memory, err = c.account(); err != nil {
		return config, err
	}
	config.RootPassword, err = readPassword("--root-password-file", c.RootPasswordFile, rootPasswordVariable)
	if err != nil || c.TLSCert+c.TLSKey == "" {
		return config, err
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return config, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return config, nil
}

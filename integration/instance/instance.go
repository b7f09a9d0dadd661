// Package instance puts a whole Sequent server together: the engine on its data
// directory, the MySQL listener and the HTTP listener.
package instance

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/integration/console"
	"github.com/sequentdb/sequent/integration/internal/httpingest"
	"github.com/sequentdb/sequent/integration/internal/site"
	"github.com/sequentdb/sequent/integration/kafka"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server"
	"github.com/sequentdb/sequent/storage"
)

// Config says how to start a server.
type Config struct {
	// Data is the data directory, which is created if need be.
	Data string
	// Listen and HTTP are host:port. Port 0 picks a free one, and an empty HTTP serves none.
	Listen, HTTP string
	// HTTPHosts are further names that the console and /ingest answer to. They need a RootPassword.
	HTTPHosts []string
	// RootPassword replaces root's password. Without one, both addresses must be loopback.
	RootPassword string
	// TLS, if set, is offered to MySQL clients and used for HTTP.
	TLS *tls.Config
	// RequireTLS refuses MySQL clients that do not use it.
	RequireTLS bool
	// Storage and Engine are their own settings. The compiler and loggers are filled in.
	Storage storage.Options
	Engine  engine.Options
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// Instance is a running server.
type Instance struct {
	Engine *engine.Engine
	SQL    *server.Server
	// Kafka runs the sources and sinks, and collects their metrics.
	Kafka *kafka.Manager
	// Mux serves the HTTP address.
	Mux *http.ServeMux
	// HTTPAddr is the address bound for HTTP, or nil.
	HTTPAddr net.Addr

	config  Config
	commits commitMetrics
	ingest  *httpingest.Handler
	// closers undo the steps of Start, last first.
	closers   []func() error
	closeOnce sync.Once
}

// Start returns once the server accepts connections.
func Start(config Config) (*Instance, error) {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	in := &Instance{Mux: http.NewServeMux(), config: config, commits: newCommitMetrics()}
	if err := in.start(); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

func (in *Instance) start() error {
	if err := errors.Join(in.checkExposure(in.config.Listen), in.checkExposure(in.config.HTTP)); err != nil {
		return err
	}
	// A proxy makes every browser look local.
	if len(in.config.HTTPHosts) > 0 && in.config.RootPassword == "" {
		return errors.New("--http-host needs a root password; give --root-password-file or set SEQUENT_ROOT_PASSWORD")
	}
	if in.config.RequireTLS && in.config.TLS == nil {
		return errors.New("TLS is required, but there is no certificate; give --tls-cert and --tls-key")
	}
	for _, step := range []func() error{in.openEngine, in.startKafka, in.serveSQL, in.serveIngest, in.serveMetrics, in.serveHTTP} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (in *Instance) checkExposure(address string) error {
	if address == "" || in.config.RootPassword != "" {
		return nil
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return err
	}
	if !resolved.IP.IsLoopback() {
		return fmt.Errorf("listening on %s, beyond loopback, needs a root password; give --root-password-file or set SEQUENT_ROOT_PASSWORD", address)
	}
	return nil
}

func (in *Instance) openEngine() error {
	config := in.config
	config.Storage.Logger, config.Engine.Logger, config.Engine.Compiler = config.Logger, config.Logger, plan.Compiler{}
	config.Engine.OnCommit = in.commits.observe
	store, err := storage.Open(config.Data, config.Storage)
	if err != nil {
		return err
	}
	in.closers = append(in.closers, store.Close)
	if in.Engine, err = engine.Open(store, config.Engine); err != nil {
		return err
	}
	in.closers = append(in.closers, in.Engine.Close)
	return nil
}

func (in *Instance) startKafka() error {
	in.Kafka = kafka.Start(in.Engine, in.config.Logger)
	in.closers = append(in.closers, in.Kafka.Close)
	return nil
}

func (in *Instance) serveSQL() error {
	listener, err := net.Listen("tcp", in.config.Listen)
	if err != nil {
		return fmt.Errorf("the MySQL address: %w", err)
	}
	in.SQL, err = server.Start(listener, server.Config{
		Engine:       in.Engine,
		Kafka:        in.Kafka,
		RootPassword: in.config.RootPassword,
		TLS:          in.config.TLS,
		RequireTLS:   in.config.RequireTLS,
		Logger:       in.config.Logger,
	})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	in.closers = append(in.closers, in.SQL.Close)
	return nil
}

func (in *Instance) serveIngest() error {
	in.ingest = httpingest.New(in.Engine, in.SQL, site.Own{Hosts: in.config.HTTPHosts, TLS: in.config.TLS}, in.config.Logger)
	in.Mux.Handle(httpingest.Route, in.ingest)
	return nil
}

func (in *Instance) serveHTTP() error {
	in.Mux.HandleFunc("GET /healthz", in.health)
	in.Mux.Handle("/", console.New(console.Config{Dial: in.SQL.Dial, Hosts: in.config.HTTPHosts, TLS: in.config.TLS}))
	if in.config.HTTP == "" {
		return nil
	}
	listener, err := net.Listen("tcp", in.config.HTTP)
	if err != nil {
		return fmt.Errorf("the HTTP address: %w", err)
	}
	in.HTTPAddr = listener.Addr()
	if in.config.TLS != nil {
		listener = tls.NewListener(listener, in.config.TLS)
	}
	running, stop := context.WithCancel(context.Background())
	web := &http.Server{
		Handler:           in.Mux,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return running },
		ErrorLog:          slog.NewLogLogger(in.config.Logger.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			in.config.Logger.Error("HTTP stopped", "error", err)
		}
	}()
	in.closers = append(in.closers, func() error {
		stop()
		patience, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if web.Shutdown(patience) != nil {
			return web.Close()
		}
		return nil
	})
	return nil
}

func (in *Instance) health(w http.ResponseWriter, _ *http.Request) {
	if in.Engine.Store.Err() != nil {
		http.Error(w, "the data directory cannot be written; see the log", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// URL returns where HTTP is served, or "".
func (in *Instance) URL() string {
	switch {
	case in.HTTPAddr == nil:
		return ""
	case in.config.TLS != nil:
		return "https://" + in.HTTPAddr.String()
	}
	return "http://" + in.HTTPAddr.String()
}

// Close ends all connections, and closes the data directory.
func (in *Instance) Close() (err error) {
	in.closeOnce.Do(func() {
		for _, closer := range slices.Backward(in.closers) {
			err = errors.Join(err, closer())
		}
	})
	return err
}

// Package instance puts a whole Sequent server together: the engine on its data
// directory, the MySQL listener and the HTTP listener. A Member starts one each time that it becomes its group's primary.
package instance

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/integration/console"
	"github.com/sequentdb/sequent/integration/internal/httpingest"
	"github.com/sequentdb/sequent/integration/internal/replication"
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
	listen  func() (net.Listener, error)
	// group is nil on a single server.
	group *replication.Member
	// closers undo the steps of Start, last first.
	closers   []func() error
	closeOnce sync.Once
}

// Start returns once the server accepts connections.
func Start(config Config) (*Instance, error) {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	in := newInstance(config)
	if err := in.start(); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

func newInstance(config Config) *Instance {
	return &Instance{Mux: http.NewServeMux(), config: config, commits: newCommitMetrics(), listen: config.listenSQL}
}

func (in *Instance) start() error {
	for _, step := range []func() error{in.openEngine, in.startKafka, in.serveSQL, in.serveIngest, in.serveMetrics, in.serveHTTP} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (c Config) check() error {
	if err := errors.Join(c.checkExposure(c.Listen), c.checkExposure(c.HTTP)); err != nil {
		return err
	}
	// A proxy makes every browser look local.
	if len(c.HTTPHosts) > 0 && c.RootPassword == "" {
		return errors.New("--http-host needs a root password; give --root-password-file or set SEQUENT_ROOT_PASSWORD")
	}
	if c.RequireTLS && c.TLS == nil {
		return errors.New("TLS is required, but there is no certificate; give --tls-cert and --tls-key")
	}
	return nil
}

func (c Config) checkExposure(address string) error {
	if address == "" || c.RootPassword != "" {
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

func (c Config) listenSQL() (net.Listener, error) {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("the MySQL address: %w", err)
	}
	return listener, nil
}

func (in *Instance) serveSQL() error {
	listener, err := in.listen()
	if err != nil {
		return err
	}
	config := server.Config{
		Engine:       in.Engine,
		Kafka:        in.Kafka,
		RootPassword: in.config.RootPassword,
		TLS:          in.config.TLS,
		RequireTLS:   in.config.RequireTLS,
		Logger:       in.config.Logger,
	}
	if in.group != nil {
		config.Replication = in.group
	}
	if in.SQL, err = server.Start(listener, config); err != nil {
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
	in.Mux.HandleFunc("GET /readyz", in.health)
	in.Mux.Handle("/", console.New(console.Config{Dial: in.SQL.Dial, Hosts: in.config.HTTPHosts, TLS: in.config.TLS}))
	bound, shut, err := in.config.serveHTTP(in.Mux)
	if err != nil {
		return err
	}
	in.HTTPAddr, in.closers = bound, append(in.closers, shut)
	return nil
}

func (in *Instance) health(w http.ResponseWriter, _ *http.Request) {
	var trouble error
	if errors.Is(in.Engine.Store.Err(), storage.ErrDiskFailed) {
		trouble = errors.New("the data directory cannot be written; see the log")
	} else if in.group != nil {
		trouble = in.group.Trouble()
	}
	answer(w, trouble)
}

// URL returns where HTTP is served, or "".
func (in *Instance) URL() string { return in.config.url(in.HTTPAddr) }

// Close ends all connections, and closes the data directory.
func (in *Instance) Close() (err error) {
	in.closeOnce.Do(func() {
		for _, closer := range slices.Backward(in.closers) {
			err = errors.Join(err, closer())
		}
	})
	return err
}

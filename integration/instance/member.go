package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sequentdb/sequent/integration/console"
	"github.com/sequentdb/sequent/integration/internal/replication"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/server"
	"github.com/sequentdb/sequent/storage"
)

// Replication says how to be a member of a group.
type Replication = replication.Config

// InitReplication makes a stopped server's directory, or a new one, the first member of a group. Of the Config it takes Data and Storage.
func InitReplication(ctx context.Context, config Config, group Replication, warn func(string)) error {
	return replication.Init(ctx, config.directory(), group, warn)
}

// DetachReplication makes a member's directory a single server's.
func DetachReplication(config Config) error { return replication.Detach(config.directory()) }

func (c Config) directory() replication.Directory {
	c.Storage.Logger = c.Logger
	return replication.Directory{Path: c.Data, Options: c.Storage}
}

// Member is a running server of a replicated group. It keeps its addresses, and puts an Instance behind them while it is the primary.
type Member struct {
	// SQLAddr and HTTPAddr are the addresses bound. The second is nil if there is no HTTP.
	SQLAddr, HTTPAddr net.Addr

	config  Config
	group   *replication.Member
	door    *server.Door
	standby *http.ServeMux
	primary atomic.Pointer[primary]

	stop context.CancelFunc
	done chan struct{}
	err  error
}

type primary struct {
	*Instance
	// serving ends the HTTP requests.
	serving context.Context //nolint:containedctx // each request follows it
}

// StartMember returns once the addresses are bound. The member begins as a standby.
func StartMember(config Config, group Replication) (_ *Member, err error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if err := config.check(); err != nil {
		return nil, err
	}
	socket, err := config.listenSQL()
	if err != nil {
		return nil, err
	}
	m := &Member{SQLAddr: socket.Addr(), config: config, standby: http.NewServeMux(), done: make(chan struct{})}
	group.Address = cmp.Or(group.Address, reachable(socket.Addr()))
	if m.group, err = replication.NewMember(config.directory(), group, config.Logger); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	m.standby.Handle(metricsRoute, metricsHandler([]prometheus.Collector{m.group}))
	m.standby.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, m.group.Trouble()) })
	m.standby.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { answer(w, m.refusal()) })
	page := console.NewStandby(console.Config{Hosts: config.HTTPHosts, TLS: config.TLS}, m.refusal)
	for _, route := range []string{"GET /{$}", "GET /assets/", "/api/"} {
		m.standby.Handle(route, page)
	}
	var closeHTTP func() error
	if m.HTTPAddr, closeHTTP, err = config.serveHTTP(http.HandlerFunc(m.route)); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	m.door = server.NewDoor(socket, m.refusal)
	var running context.Context
	running, m.stop = context.WithCancel(context.Background())
	go func() {
		defer close(m.done)
		err := m.run(running)
		m.err = errors.Join(err, m.door.Close(), closeHTTP())
	}()
	return m, nil
}

// reachable gives the machine's name for an address that stands for all of its own.
func reachable(bound net.Addr) string {
	host, port, _ := net.SplitHostPort(bound.String())
	if name, err := os.Hostname(); err == nil && net.ParseIP(host).IsUnspecified() {
		host = name
	}
	return net.JoinHostPort(host, port)
}

func (m *Member) refusal() error {
	reason := "no primary is ready yet"
	if address := m.group.Primary(); address != "" {
		reason = "the primary is " + address
	}
	if trouble := m.group.Trouble(); trouble != nil {
		reason += fmt.Sprintf(", as far as it knows (%v)", trouble)
	}
	return errors.New("this server is a standby; " + reason)
}

func (m *Member) route(w http.ResponseWriter, r *http.Request) {
	p := m.primary.Load()
	if p == nil {
		m.standby.ServeHTTP(w, r)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(p.serving, cancel)()
	p.Mux.ServeHTTP(w, r.WithContext(ctx))
}

func (m *Member) run(ctx context.Context) error {
	for {
		term, err := m.group.Follow(ctx)
		if err == nil {
			err = m.lead(ctx, term)
		}
		if errors.Is(err, replication.ErrDeposed) {
			m.config.Logger.Warn("now a standby", "cause", err)
		} else if !errors.Is(err, context.Canceled) {
			return err
		}
		if ctx.Err() != nil {
			return nil
		}
	}
}

// lead returns why the term has ended.
func (m *Member) lead(ctx context.Context, term *replication.Term) error {
	defer term.Close()
	defer context.AfterFunc(ctx, term.CloseSoon)()
	config := m.config
	config.Storage.Journal, config.HTTP = term, ""
	in := newInstance(config)
	in.group, in.listen = m.group, func() (net.Listener, error) { return m.door.Open(), nil }
	if err := in.start(); err != nil {
		err = cmp.Or(context.Cause(ctx), context.Cause(term.Ended()), err)
		_ = in.Close() // the first fault is the one to tell
		return err
	}
	serving, stopServing := context.WithCancel(ctx)
	m.primary.Store(&primary{in, serving})
	m.config.Logger.Info("now the primary", "term", term.Number())
	var snapshots sync.WaitGroup
	snapshots.Go(func() { term.KeepSnapshots(serving, in.Engine.Store) })
	select {
	case <-ctx.Done():
	case <-in.Engine.Store.Stopped():
	}
	cause := cmp.Or(context.Cause(ctx), in.Engine.Store.Err())
	m.primary.Store(nil)
	stopServing()
	snapshots.Wait()
	if err := in.Close(); errors.Is(cause, context.Canceled) && err != nil && !errors.Is(err, storage.ErrNotPrimary) {
		return err
	}
	return cause
}

// Primary returns the running server, or nil on a standby.
func (m *Member) Primary() *Instance {
	if p := m.primary.Load(); p != nil {
		return p.Instance
	}
	return nil
}

// Group returns what the member knows of the others.
func (m *Member) Group() connector.Group { return m.group.Group() }

// URL returns where HTTP is served, or "".
func (m *Member) URL() string { return m.config.url(m.HTTPAddr) }

// Done is closed once the member has stopped, which it does by itself for a cause that waiting cannot mend.
func (m *Member) Done() <-chan struct{} { return m.done }

// Close stops the member, which hands over if it is the primary. It returns any cause for which it had stopped before.
func (m *Member) Close() error {
	m.stop()
	<-m.done
	return m.err
}

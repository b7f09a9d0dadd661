package rules

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/integration/kafka"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/storagetest"
)

// Scratch is a whole server that has no file and no port, and connects to nothing.
type Scratch struct {
	// Conn is root's.
	Conn   *sql.Conn
	Engine *engine.Engine
	// Rewrite gives the value of each option of a source or sink.
	Rewrite func(name, value string) (string, error)

	closers []func() error
}

// StartScratch takes the wall clock, or nil for the real one.
func StartScratch(ctx context.Context, now func() time.Time) (*Scratch, error) {
	s := &Scratch{}
	if err := s.start(ctx, now); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Scratch) start(ctx context.Context, now func() time.Time) error {
	logger := slog.New(slog.DiscardHandler)
	store, err := storage.Open("data", storage.Options{FS: storagetest.NewDisk().FS(), Logger: logger})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, store.Close)
	if s.Engine, err = engine.Open(store, engine.Options{Compiler: plan.Compiler{}, Logger: logger, Now: now}); err != nil {
		return err
	}
	manager := kafka.StartOffline(s.Engine, logger)
	s.closers = append(s.closers, s.Engine.Close, manager.Close)
	front, err := server.Start(&noPort{closed: make(chan struct{})}, server.Config{Engine: s.Engine, Kafka: rewriting{manager, s}, Logger: logger})
	if err != nil {
		return err
	}
	config := mysql.NewConfig()
	config.User, config.Logger, config.Params = "root", &mysql.NopLogger{}, map[string]string{"time_zone": "'+00:00'"}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return front.Dial(loopback) }
	s.closers = append(s.closers, front.Close)
	dialer, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	pool := sql.OpenDB(dialer)
	s.closers = append(s.closers, pool.Close)
	if s.Conn, err = pool.Conn(ctx); err == nil {
		s.closers = append(s.closers, s.Conn.Close)
	}
	return err
}

// Close forgets everything.
func (s *Scratch) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// Exec runs a statement.
func (s *Scratch) Exec(ctx context.Context, statement string) error {
	_, err := s.Conn.ExecContext(ctx, statement)
	return err
}

// Use makes a database the current one, and creates it if need be.
func (s *Scratch) Use(ctx context.Context, database string) error {
	if err := s.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+syntax.Backquote(database)); err != nil {
		return err
	}
	return s.Exec(ctx, "USE "+syntax.Backquote(database))
}

var loopback = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}

// noPort is a listener that no one can reach.
type noPort struct {
	closed chan struct{}
	once   sync.Once
}

func (l *noPort) Accept() (net.Conn, error) {
	<-l.closed
	return nil, net.ErrClosed
}

func (l *noPort) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*noPort) Addr() net.Addr { return loopback }

// rewriting applies Scratch.Rewrite behind the parser, so that a mistake keeps its place in the text as it was written.
type rewriting struct {
	*kafka.Manager
	scratch *Scratch
}

func (r rewriting) Create(ctx context.Context, definition catalog.Definition) error {
	return r.Replace(ctx, nil, definition)
}

func (r rewriting) Replace(ctx context.Context, old, definition catalog.Definition) (err error) {
	var options map[string]string
	switch d := definition.(type) {
	case *catalog.Source:
		options = d.Options
	case *catalog.Sink:
		options = d.Options
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if options[name], err = r.scratch.Rewrite(name, options[name]); err != nil {
			return &connector.OptionError{Name: name, Cause: err}
		}
	}
	return r.Manager.Replace(ctx, old, definition)
}

// StandIn returns a value that an option can have, for one that is not at hand.
func StandIn(name string) string {
	switch name {
	case "url", "schema_registry":
		return "http://stand-in.invalid/hidden"
	case "brokers":
		return "stand-in.invalid:9092"
	case "secret":
		return "whsec_AAAA"
	}
	return "stand-in"
}

// Settle tries each of some things in order, and then those again that have failed, for as long as that helps.
// It returns those that worked, in the order that did, and the errors of the rest.
func Settle[T comparable](ctx context.Context, things []T, try func(T) error) (done []T, failed map[T]error) {
	for pending := things; ; {
		failed = map[T]error{}
		var left []T
		for _, thing := range pending {
			if failed[thing] = try(thing); failed[thing] != nil {
				left = append(left, thing)
			} else {
				delete(failed, thing)
				done = append(done, thing)
			}
		}
		if len(left) == len(pending) || ctx.Err() != nil {
			return done, failed
		}
		pending = left
	}
}

// FirstCauses joins the errors of some definitions, but for those of the ones that only lack another of them.
func FirstCauses(definitions []*Definition, errs []error) error {
	named := ByName(definitions)
	var causes []error
	for i, d := range definitions {
		isLacking := func(other *Definition) bool {
			return other != d && strings.Contains(strings.ToLower(errs[i].Error()), " "+other.Key().Name)
		}
		if !slices.ContainsFunc(named.In(d.rest), isLacking) {
			causes = append(causes, errs[i])
		}
	}
	if causes == nil { // they need each other
		causes = errs
	}
	return errors.Join(causes...)
}

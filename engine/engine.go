// Package engine joins the commit path, the live patterns and backtests over one
// store. It knows no SQL text: it is handed a compiler.
package engine

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/memory"
)

// The defaults of Options.
const (
	DefaultPatternMemory      = 1 << 30
	DefaultBacktestMemory     = 1 << 30
	DefaultCheckpointInterval = 10 * time.Second
	DefaultCheckpointEvents   = 1_000_000
)

// DefaultDatabase exists in every new data directory.
const DefaultDatabase = "sequent"

// Options configures an Engine. Only Compiler is required.
type Options struct {
	Compiler machine.Compiler
	Logger   *slog.Logger
	// Now reads the wall clock.
	Now func() time.Time
	// PatternMemory and BacktestMemory are the most bytes of state for one of each.
	PatternMemory, BacktestMemory int64
	// Memory, if set, is the account that all patterns and statements draw on.
	Memory *memory.Account
	// A pattern checkpoints after this long or this many events, whichever comes
	// first. They bound what a restart replays.
	CheckpointInterval time.Duration
	CheckpointEvents   uint64
	// RetentionPeriod and UnreadPatience are those of live.Options.
	RetentionPeriod, UnreadPatience time.Duration
	// OnCommit, if set, is told of each synced write of the commit path.
	OnCommit func(events uint64, took time.Duration)
}

// Engine is a running database without its front. It is safe for concurrent use.
type Engine struct {
	// Store holds records of any kind. Events are read and written through Log.
	Store *storage.Store
	// Log takes transactions and ADVANCE, and scans streams.
	Log *ingest.Log
	// Patterns creates, alters, reads and subscribes to patterns. DELETE and
	// TRUNCATE go through it too, since the patterns must be ready for them.
	Patterns *live.Manager
	// Memory is that of the Options.
	Memory *memory.Account

	backtestMemory int64
}

// Open starts an engine on a store, which the caller closes after the engine.
func Open(store *storage.Store, options Options) (*Engine, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	logOptions := ingest.Options{
		Now:       func() int64 { return options.Now().UnixMicro() },
		Canonical: options.Compiler.Canonical,
		OnCommit:  options.OnCommit,
	}
	if compiler, ok := options.Compiler.(machine.ColumnCompiler); ok {
		logOptions.CompileColumn = compiler.CompileColumn
	}
	log, err := ingest.Open(store, logOptions)
	if err != nil {
		return nil, err
	}
	if log.Catalog().IsNew() {
		err := log.Define(func(c *ingest.Change) error {
			return c.Create(&catalog.Database{Object: catalog.Object{Name: DefaultDatabase}})
		})
		if err != nil {
			return nil, err
		}
	}
	patterns, err := live.Open(store, log, live.Options{
		Compiler:           options.Compiler,
		Logger:             cmp.Or(options.Logger, slog.Default()),
		Budget:             cmp.Or(options.PatternMemory, DefaultPatternMemory),
		Memory:             options.Memory,
		CheckpointInterval: cmp.Or(options.CheckpointInterval, DefaultCheckpointInterval),
		RetentionPeriod:    options.RetentionPeriod,
		UnreadPatience:     options.UnreadPatience,
		CheckpointEvents:   cmp.Or(options.CheckpointEvents, DefaultCheckpointEvents),
	})
	if err != nil {
		return nil, err
	}
	return &Engine{
		Store: store, Log: log, Patterns: patterns, Memory: options.Memory,
		backtestMemory: cmp.Or(options.BacktestMemory, DefaultBacktestMemory),
	}, nil
}

// Close checkpoints the patterns, ends the subscriptions and refuses further commits.
func (e *Engine) Close() error {
	defer e.Log.Close()
	return e.Patterns.Close()
}

// Catalog returns the durable definitions.
func (e *Engine) Catalog() *catalog.Catalog { return e.Log.Catalog() }

// Define commits a change of definitions: anything but adding or replacing a
// pattern, which is Patterns.Create. What is dropped loses its data with it.
func (e *Engine) Define(change func(*ingest.Change) error) error { return e.Patterns.Define(change) }

// BacktestMemory returns the most bytes of state that one run over history may hold.
func (e *Engine) BacktestMemory() int64 { return e.backtestMemory }

// Backtest prepares a run of a query over all history. If the query is that of a
// pattern, named is the pattern, and otherwise nil.
func (e *Engine) Backtest(query *machine.Query, named *catalog.Pattern) (b *backtest.Backtest, err error) {
	b = backtest.New(e.Log, query, e.backtestMemory)
	if named == nil {
		return b, nil
	}
	if b.MinClock, err = e.Patterns.Clock(named); err == nil {
		b.Tables, err = e.Patterns.TableUses(named)
	}
	return b, err
}

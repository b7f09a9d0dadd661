package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sequentdb/sequent/storage/internal/guardfs"
	"github.com/sequentdb/sequent/storage/internal/vec"
	"github.com/sequentdb/sequent/storage/internal/walfs"
)

var (
	// ErrClosed is the error of using a store after Close.
	ErrClosed = errors.New("the store is closed")
	// ErrDiskFailed is wrapped by the error of every commit from the first failed write on.
	ErrDiskFailed = errors.New("the disk has failed or is full")
)

// Options configure a store. A zero field takes its default.
type Options struct {
	// FS holds the data directory. The default is the operating system's.
	FS vfs.FS
	// Logger hears of background faults. The default is slog's.
	Logger *slog.Logger
	// BlockRows is the most events in a block, up to 65,536. The default of
	// 8,192 makes a Pebble read negligible per event, and keeps a rewrite short.
	BlockRows int
	// CacheBytes is shared equally by Pebble's cache and that of parsed chunks.
	// The default is 32 MiB; the operating system caches the files besides.
	CacheBytes int
	// IdleAfter is how long a stream goes unwritten before its log is sealed and
	// its blocks are tidied, and how long deleted data waits for more before its
	// space is reclaimed. The default is 2 seconds.
	IdleAfter time.Duration
	// Journal, if set, gets every write first. The directory must be a member's.
	Journal Journal
}

func (o Options) withDefaults() Options {
	if o.FS == nil {
		o.FS = vfs.Default
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.BlockRows = min(cmp.Or(o.BlockRows, 8192), vec.MaxRows)
	o.CacheBytes = cmp.Or(o.CacheBytes, 32<<20)
	o.IdleAfter = cmp.Or(o.IdleAfter, 2*time.Second)
	return o
}

// Store is an open data directory.
type Store struct {
	dir     string
	options Options
	disk    *guardfs.FS
	lock    *pebble.Lock

	// Pebble panics when used after Close, so each use holds dbMu for reading.
	dbMu    sync.RWMutex
	db      *pebble.DB
	readers sync.Map // from each open RecordCursor and Snapshot to what it holds of Pebble

	// The locks are taken in this order, and before any stream's.
	compacting sync.Mutex // one merge of blocks or reclaiming of space at a time
	appending  sync.Mutex // one commit with events at a time
	replacing  sync.Mutex // held to take blocks or log entries out of a stream
	streamsMu  sync.RWMutex
	streams    map[uint64]*stream

	encodedEntry []byte        // guarded by appending
	lastID       atomic.Uint64 // of log entries and blocks
	logBytes     atomic.Int64
	cache        chunkCache
	garbage      garbage

	background sync.WaitGroup
	running    context.Context // ends at Close, or once Err is set
	stop       context.CancelFunc
	sealNow    chan struct{}
	closed     atomic.Bool
}

// Open opens the store in a directory, or creates one in a new or empty directory.
func Open(dir string, o Options) (*Store, error) {
	s, err := open(dir, o, func(s *Store) error {
		if err := s.checkMembership(); err != nil {
			return err
		}
		return s.load()
	})
	if err != nil {
		return nil, err
	}
	s.background.Go(func() { s.repeat(s.sealNow, s.sealDue) })
	s.background.Go(func() { s.repeat(nil, s.tidyDue) })
	return s, nil
}

// open writes no key, unless load does.
func open(dir string, o Options, load func(*Store) error) (*Store, error) {
	o = o.withDefaults()
	lock, err := claimDirectory(o.FS, dir)
	if err != nil {
		return nil, err
	}
	s := &Store{
		dir: dir, options: o, disk: guardfs.New(walfs.New(o.FS), dir), lock: lock,
		streams: map[uint64]*stream{}, sealNow: make(chan struct{}, 1),
	}
	s.removeDrafts()
	s.cache.limit = o.CacheBytes / 2
	s.running, s.stop = context.WithCancel(s.disk.Failed())
	if o.Journal != nil {
		context.AfterFunc(o.Journal.Ended(), s.stop)
	}
	if s.db, err = pebble.Open(dir, s.pebbleOptions()); err == nil {
		err = load(s)
	}
	if err = cmp.Or(s.Err(), err); err != nil {
		_ = s.closePebble() // The first fault is the one to tell.
		return nil, fmt.Errorf("cannot open %s: %w", dir, err)
	}
	context.AfterFunc(s.disk.Failed(), func() { o.Logger.Error("storage accepts no more writes", "error", s.Err()) })
	return s, nil
}

const memTables, memTableBytes = 3, 8 << 20

func (s *Store) pebbleOptions() *pebble.Options {
	logger := &pebbleLogger{Logger: s.options.Logger, disk: s.disk}
	o := &pebble.Options{
		FS: s.disk, Lock: s.lock, Logger: logger,
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   int64(s.options.CacheBytes/2 + memTables*memTableBytes), // Memtables count against it.
		MemTableSize:                memTableBytes,
		MemTableStopWritesThreshold: memTables,
		// Writers must not wait for compactions, which a failed disk refuses.
		L0StopWritesThreshold: 1000,
		EventListener: &pebble.EventListener{
			BackgroundError: logger.backgroundError,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { s.disk.Fail(info.Details) },
		},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	return o
}

// Close seals the logs, so that the next Open has little to read, and closes
// the store. Cursors that are still open fail from then on.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	s.stop()
	s.background.Wait()
	var err error
	if s.Err() == nil {
		err = errors.Join(s.sealAll(), s.deleteGarbage(), s.use((*pebble.DB).Flush))
	}
	return errors.Join(err, s.closePebble())
}

func (s *Store) closePebble() error {
	s.stop()
	s.dbMu.Lock()
	defer s.dbMu.Unlock()
	var err error
	if s.db != nil {
		for _, held := range s.readers.Range {
			_ = held.(io.Closer).Close() // Its reader gets ErrClosed.
		}
		err, s.db = s.db.Close(), nil
	}
	return errors.Join(err, s.lock.Close())
}

// Err is non-nil once the disk has failed or the journal has ended. Reads go on,
// but nothing more can be committed until the store is opened again.
func (s *Store) Err() error {
	err := s.diskErr()
	if err == nil && s.IsReplicated() {
		return context.Cause(s.options.Journal.Ended())
	}
	return err
}

// Stopped is closed once Err is set, or the store is closed.
func (s *Store) Stopped() <-chan struct{} { return s.running.Done() }

func (s *Store) diskErr() error {
	if cause := s.disk.Err(); cause != nil {
		return fmt.Errorf("%w (%w); writes are refused until the cause is removed and the server restarted",
			ErrDiskFailed, cause)
	}
	return nil
}

// Digest waits until a commit of so many bytes has left memory. Until then Pebble has no room for its writer's next.
func (s *Store) Digest(bytes int) {
	const pause = 10 * time.Millisecond
	for isFull := bytes > memTableBytes; isFull && s.running.Err() == nil; time.Sleep(pause) {
		_ = s.use(func(db *pebble.DB) error { // a closed store is not running
			isFull = db.Metrics().MemTable.Size > memTables*memTableBytes
			return nil
		})
	}
}

// use runs f while Pebble is open. Calls must not nest.
func (s *Store) use(f func(*pebble.DB) error) error {
	s.dbMu.RLock()
	defer s.dbMu.RUnlock()
	if s.db == nil {
		return ErrClosed
	}
	return f(s.db)
}

// apply commits a batch.
func (s *Store) apply(batch *pebble.Batch, sync bool) error {
	return s.applyAfter(func() {}, batch, sync)
}

// applyAfter calls prepare once nothing but the disk can hold the batch up.
func (s *Store) applyAfter(prepare func(), batch *pebble.Batch, sync bool) error {
	if s.IsReplicated() {
		return s.applyThroughJournal(prepare, batch, sync)
	}
	prepare()
	return s.applyHere(batch, sync)
}

func (s *Store) applyHere(batch *pebble.Batch, sync bool) error {
	return s.use(func(db *pebble.DB) error {
		if err := s.diskErr(); err != nil {
			return err
		}
		options := pebble.NoSync
		if sync {
			options = pebble.Sync
		}
		if err := db.Apply(batch, options); err != nil {
			return err
		}
		return s.diskErr()
	})
}

// pebbleLogger passes Pebble's messages to slog.
type pebbleLogger struct {
	*slog.Logger
	disk      *guardfs.FS
	lastError atomic.Int64
}

func (l *pebbleLogger) Infof(format string, args ...any) {
	l.Debug("pebble: " + fmt.Sprintf(format, args...))
}

func (l *pebbleLogger) Errorf(format string, args ...any) {
	l.Error("pebble: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return. Failed writes never reach it, only broken invariants.
func (l *pebbleLogger) Fatalf(format string, args ...any) {
	panic("pebble: " + fmt.Sprintf(format, args...))
}

// backgroundError logs at most once a minute, as Pebble retries without pause.
func (l *pebbleLogger) backgroundError(err error) {
	if minute := time.Now().Unix() / 60; l.disk.Err() == nil && l.lastError.Swap(minute) != minute {
		l.Error("pebble: background work failed", "error", err)
	}
}

// Package guardfs lets Pebble outlive a failing disk.
//
// Pebble ends the process, by Logger.Fatalf or a panic on one of its own
// goroutines, when it cannot write its log or manifest, and retries a failed
// flush for ever while writers wait. So it is never told. At the first failed
// write the directory is frozen, exactly as a crash would leave it, and Err
// reports the cause. From then on writes to the log and manifest are dropped,
// removals are ignored, flushes go to memory and compactions are refused. The
// caller must check Err after each commit, and make no more once it is set.
package guardfs

import (
	"context"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// compactionCategory is what Pebble names the files that a compaction writes.
const compactionCategory vfs.DiskWriteCategory = "pebble-compaction"

// FS guards the files directly in one directory, and leaves all others alone.
type FS struct {
	vfs.FS
	dir    string
	memory *vfs.MemFS
	failed context.Context
	fail   context.CancelCauseFunc
}

// New guards a directory of a file system.
func New(disk vfs.FS, dir string) *FS {
	fs := &FS{FS: disk, dir: disk.PathDir(disk.PathJoin(dir, "file")), memory: vfs.NewMem()}
	fs.failed, fs.fail = context.WithCancelCause(context.Background())
	return fs
}

// Err returns the first failure.
func (fs *FS) Err() error { return context.Cause(fs.failed) }

// Failed returns a context that ends at the first failure.
func (fs *FS) Failed() context.Context { return fs.failed }

// Fail freezes the directory.
func (fs *FS) Fail(cause error) { fs.fail(cause) }

// Unwrap returns the guarded file system.
func (fs *FS) Unwrap() vfs.FS { return fs.FS }

func (fs *FS) guards(name string) bool { return fs.PathDir(name) == fs.dir }

// change makes a change on disk unless it has failed, and reports success.
func (fs *FS) change(do func() error) bool {
	if fs.Err() != nil {
		return false
	}
	err := do()
	if err != nil {
		fs.Fail(err)
	}
	return err == nil
}

func (fs *FS) create(name string, category vfs.DiskWriteCategory, open func() (vfs.File, error)) (vfs.File, error) {
	if !fs.guards(name) {
		return open()
	}
	var f vfs.File
	if fs.change(func() (err error) { f, err = open(); return err }) {
		return &file{File: f, fs: fs, isTable: strings.HasSuffix(name, ".sst")}, nil
	}
	if category == compactionCategory {
		time.Sleep(100 * time.Millisecond) // Pebble tries again at once.
		return nil, fs.Err()
	}
	return fs.memory.Create(fs.PathBase(name), category)
}

// Create implements vfs.FS.
func (fs *FS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.create(name, category, func() (vfs.File, error) { return fs.FS.Create(name, category) })
}

// ReuseForWrite implements vfs.FS.
func (fs *FS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.create(name, category, func() (vfs.File, error) { return fs.FS.ReuseForWrite(old, name, category) })
}

// OpenDir implements vfs.FS.
func (fs *FS) OpenDir(name string) (vfs.File, error) {
	f, err := fs.FS.OpenDir(name)
	if err != nil || !fs.guards(fs.PathJoin(name, "file")) {
		return f, err
	}
	return &file{File: f, fs: fs}, nil
}

// holder returns the file system that has a file, and its name there.
func (fs *FS) holder(name string) (vfs.FS, string) {
	if fs.Err() != nil && fs.guards(name) {
		if _, err := fs.memory.Stat(fs.PathBase(name)); err == nil {
			return fs.memory, fs.PathBase(name)
		}
	}
	return fs.FS, name
}

// Open implements vfs.FS.
func (fs *FS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	holder, name := fs.holder(name)
	return holder.Open(name, options...)
}

// Stat implements vfs.FS.
func (fs *FS) Stat(name string) (vfs.FileInfo, error) {
	holder, name := fs.holder(name)
	return holder.Stat(name)
}

// Remove implements vfs.FS.
func (fs *FS) Remove(name string) error {
	if fs.Err() == nil || !fs.guards(name) {
		return fs.FS.Remove(name)
	}
	_ = fs.memory.Remove(fs.PathBase(name)) // It may be on disk instead, and stays there.
	return nil
}

// Rename implements vfs.FS.
func (fs *FS) Rename(old, name string) error {
	if !fs.guards(name) {
		return fs.FS.Rename(old, name)
	}
	fs.change(func() error { return fs.FS.Rename(old, name) })
	return nil
}

// file is a guarded file that is being written.
type file struct {
	vfs.File
	fs *FS
	// A table is read back, so Pebble must learn that it is incomplete. It survives that.
	isTable bool
}

func (f *file) change(do func() error) error {
	if !f.fs.change(do) && f.isTable {
		return f.fs.Err()
	}
	return nil
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.change(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) Sync() error { return f.change(f.File.Sync) }

func (f *file) SyncData() error { return f.change(f.File.SyncData) }

func (f *file) SyncTo(length int64) (fullSync bool, err error) {
	err = f.change(func() (err error) { fullSync, err = f.File.SyncTo(length); return err })
	return fullSync, err
}

func (f *file) Close() error {
	err := f.File.Close()
	return f.change(func() error { return err })
}

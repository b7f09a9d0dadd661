// Package walfs adapts the files of Pebble's write-ahead log in two ways.
//
// It keeps zeros written ahead of a log's end. A sync then has only data to
// write, and no file size or extent, which on ext4 saves a third of its time.
// Pebble reads zeros as the end of a log, as it does the old content of a log file that it reuses.
//
// And it lets a log that is being written be read only up to its end at that
// moment. A checkpoint copies the whole file, and if the writer overtook it, the
// copy would have a gap with records after it, which Pebble takes for damage.
package walfs

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// logCategory is what Pebble names its logs when it creates them.
const logCategory vfs.DiskWriteCategory = "pebble-wal"

var zeros [256 << 10]byte

// FS passes all other files through.
type FS struct {
	vfs.FS
	writing sync.Map // of *log, by name
}

// New wraps a file system.
func New(disk vfs.FS) *FS { return &FS{FS: disk} }

// Unwrap returns the wrapped file system.
func (fs *FS) Unwrap() vfs.FS { return fs.FS }

// Create implements vfs.FS.
func (fs *FS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.Create(name, category)
	if err != nil || category != logCategory {
		return f, err
	}
	return fs.track(f, name, 0), nil
}

// ReuseForWrite implements vfs.FS.
func (fs *FS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.ReuseForWrite(old, name, category)
	if err != nil || category != logCategory {
		return f, err
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return fs.track(f, name, info.Size()), nil
}

func (fs *FS) track(f vfs.File, name string, size int64) *log {
	l := &log{File: f, fs: fs, name: name, size: size}
	fs.writing.Store(name, l)
	return l
}

// Open implements vfs.FS.
func (fs *FS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	f, err := fs.FS.Open(name, options...)
	if l, isLive := fs.writing.Load(name); isLive && err == nil {
		return prefix{File: f, content: io.LimitReader(f, l.(*log).end.Load())}, nil
	}
	return f, err
}

// log is a log that is being written. Its records go up to end, and the file up to size.
type log struct {
	vfs.File
	fs   *FS
	name string
	end  atomic.Int64
	size int64
}

func (l *log) Write(p []byte) (int, error) {
	n, err := l.File.Write(p)
	if end := l.end.Add(int64(n)); err == nil && end > l.size {
		l.size = end + int64(len(zeros))
		_, err = l.WriteAt(zeros[:], end)
	}
	return n, err
}

func (l *log) Close() error {
	l.fs.writing.Delete(l.name)
	return l.File.Close()
}

// prefix is the start of a file.
type prefix struct {
	vfs.File
	content io.Reader
}

func (p prefix) Read(buffer []byte) (int, error) { return p.content.Read(buffer) }

package storage

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Files that are to replace a directory's gather in the first of these folders. Renaming that to the second decides it.
const arriving, arrived = ".arriving", ".arrived"

// File is one of a data directory's.
type File struct {
	Name string
	Size int64
	// IsFinal tells that the open store will never have other bytes under this name.
	IsFinal bool
	Open    func() (io.ReadCloser, error)
}

// Files lends those of a data directory that has everything committed so far. Most of them are the same from call to call.
func (s *Store) Files(use func([]File) error) error {
	// This leaves little in Pebble's log, which differs each time. A failed disk would never end it.
	var flushed <-chan struct{}
	err := s.use(func(db *pebble.DB) (err error) {
		flushed, err = db.AsyncFlush()
		return err
	})
	if err != nil {
		return err
	}
	select {
	case <-flushed:
	case <-s.running.Done():
		return cmp.Or(s.Err(), ErrClosed)
	}
	return s.withCheckpoint(func(dir string) error {
		files, err := listFiles(s.options.FS, dir)
		if err != nil {
			return err
		}
		return use(files)
	})
}

func listFiles(disk vfs.FS, dir string) (files []File, _ error) {
	names, err := disk.List(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		path := disk.PathJoin(dir, name)
		info, err := disk.Stat(path)
		if err != nil {
			return nil, err
		}
		open := func() (io.ReadCloser, error) { return disk.Open(path) }
		files = append(files, File{Name: name, Size: info.Size(), IsFinal: strings.HasSuffix(name, ".sst"), Open: open})
	}
	return files, nil
}

// Replace gives the directory other files in place of its own, once it is next opened. After an error or a crash it has all of one or the other.
func (r *Replica) Replace(files []File) (err error) {
	disk, dir := r.store.options.FS, r.store.dir
	draft := disk.PathJoin(dir, arriving)
	defer func() { _ = disk.RemoveAll(draft) }() // the next Open tries again
	if err := disk.MkdirAll(draft, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		if !isFileName(file.Name) {
			return fmt.Errorf("%q is no file of a data directory", file.Name)
		}
		if err := copyInto(disk, disk.PathJoin(draft, file.Name), file.Open); err != nil {
			return err
		}
	}
	if _, err := checkFormat(disk, draft); err != nil {
		return err
	}
	if err := syncDirectory(disk, draft); err != nil {
		return err
	}
	if err := disk.Rename(draft, disk.PathJoin(dir, arrived)); err != nil {
		return err
	}
	return syncDirectory(disk, dir)
}

// moveIn ends a Replace. It can be done again after a crash, since it links the files, and they stay where they were until the end.
func moveIn(disk vfs.FS, dir string) error {
	from := disk.PathJoin(dir, arrived)
	old, errOld := disk.List(dir)
	names, errNew := disk.List(from)
	if err := errors.Join(errOld, errNew); err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(old, isHarmless) {
		if err := disk.Remove(disk.PathJoin(dir, name)); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := vfs.LinkOrCopy(disk, disk.PathJoin(from, name), disk.PathJoin(dir, name)); err != nil {
			return err
		}
	}
	if err := syncDirectory(disk, dir); err != nil {
		return err
	}
	if err := disk.Rename(from, disk.PathJoin(dir, backupDraft+rand.Text())); err != nil { // which Open removes
		return err
	}
	return syncDirectory(disk, dir)
}

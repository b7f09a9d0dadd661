package storage

import (
	"archive/zip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// backupDraft starts the name of a backup's snapshot in the data directory.
// There its files are hard links, and cost no space.
const backupDraft = ".backup-"

// Backup writes a consistent copy of everything committed so far, as a ZIP
// archive of a data directory. Writes go on meanwhile.
func (s *Store) Backup(w io.Writer) error {
	if err := s.withCheckpoint(func(dir string) error { return pack(w, s.options.FS, dir) }); err != nil {
		return fmt.Errorf("cannot back up: %w", err)
	}
	return nil
}

// withCheckpoint lends a data directory that has everything committed so far.
func (s *Store) withCheckpoint(use func(dir string) error) error {
	disk := s.options.FS
	draft := disk.PathJoin(s.dir, backupDraft+rand.Text())
	defer func() { _ = disk.RemoveAll(draft) }() // the next Open tries again
	err := s.use(func(db *pebble.DB) error {
		if err := s.Err(); err != nil {
			return err
		}
		return errors.Join(db.Checkpoint(draft, pebble.WithFlushedWAL()), s.Err())
	})
	if err == nil {
		err = writeFormat(disk, draft)
	}
	if err != nil {
		return err
	}
	return use(draft)
}

func (s *Store) removeDrafts() {
	names, _ := s.options.FS.List(s.dir) // they only take space
	for _, name := range names {
		if strings.HasPrefix(name, backupDraft) || name == arriving {
			_ = s.options.FS.RemoveAll(s.options.FS.PathJoin(s.dir, name))
		}
	}
}

func pack(w io.Writer, disk vfs.FS, dir string) error {
	names, err := disk.List(dir)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(slices.Values(names)) {
		// Pebble has compressed them already.
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Now()})
		if err != nil {
			return err
		}
		f, err := disk.Open(disk.PathJoin(dir, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(entry, f)
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Restore makes a data directory from a file that Backup wrote. The directory
// must be new or empty, and is left empty if the backup turns out to be damaged.
func Restore(backup, dir string) error {
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return fmt.Errorf("cannot read the backup %s: %w", backup, err)
	}
	defer archive.Close()
	files := archive.File
	at := slices.IndexFunc(files, func(f *zip.File) bool { return f.Name == formatFile })
	if at < 0 {
		return fmt.Errorf("%s is not a Sequent backup: it has no %s file", backup, formatFile)
	}
	format, err := files[at].Open()
	if err != nil {
		return err
	}
	_, err = readFormat(format, backup)
	if err := errors.Join(err, format.Close()); err != nil {
		return err
	}
	disk := vfs.Default
	if err := makeDirectory(disk, dir); err != nil {
		return err
	}
	names, err := disk.List(dir)
	if err != nil {
		return err
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" }); len(names) > 0 {
		return fmt.Errorf("%s is not empty, and a restore never overwrites; choose a new directory", dir)
	}
	// The format file goes last, so that Open refuses what an interrupted restore leaves.
	return unpack(slices.Concat(files[:at], files[at+1:], files[at:at+1]), disk, dir)
}

func unpack(files []*zip.File, disk vfs.FS, dir string) (err error) {
	var written []string
	defer func() {
		for _, path := range written {
			if err != nil {
				_ = disk.Remove(path)
			}
		}
	}()
	for _, file := range files {
		if !isFileName(file.Name) {
			return fmt.Errorf("the backup holds %q, which is no file of a data directory", file.Name)
		}
		written = append(written, disk.PathJoin(dir, file.Name))
		if err := copyInto(disk, written[len(written)-1], file.Open); err != nil {
			return fmt.Errorf("restoring %s: %w", file.Name, err)
		}
	}
	return syncDirectory(disk, dir)
}

func isFileName(name string) bool {
	return !strings.ContainsAny(name, `/\:`) && !strings.HasPrefix(name, ".")
}

func copyInto(disk vfs.FS, path string, open func() (io.ReadCloser, error)) error {
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	f, err := disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}

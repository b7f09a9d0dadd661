package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// FormatVersion is the data format that this build writes, and the newest that it reads.
const FormatVersion = 2

const (
	formatFile  = "FORMAT"
	formatDraft = "FORMAT.new"
	formatText  = "sequent %d\n"
	lockFile    = "LOCK"
)

// The reasons for which Open refuses a directory.
var (
	ErrInUse       = errors.New("is in use by another Sequent server")
	ErrNewerFormat = errors.New("was written by a newer version of Sequent")
	ErrForeign     = errors.New("is not a Sequent data directory")
)

// claimDirectory locks a data directory, making it first if need be.
func claimDirectory(disk vfs.FS, dir string) (*pebble.Lock, error) {
	if err := makeDirectory(disk, dir); err != nil {
		return nil, fmt.Errorf("cannot make the data directory: %w", err)
	}
	names, err := disk.List(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the data directory: %w", err)
	}
	hasArrived := slices.Contains(names, arrived)
	isNew := !slices.Contains(names, formatFile) && !hasArrived
	if foreign := slices.DeleteFunc(names, isHarmless); isNew && len(foreign) > 0 {
		return nil, fmt.Errorf("%s %w: it holds %s and no %s file; choose an empty or new directory",
			dir, ErrForeign, slices.Min(foreign), formatFile)
	}
	lock, err := pebble.LockDirectory(dir, disk)
	if errno, ok := errors.AsType[syscall.Errno](err); ok && errno != syscall.EAGAIN {
		return nil, fmt.Errorf("cannot lock the data directory: %w", err)
	} else if err != nil { // Pebble has no errno for a lock that this process holds.
		return nil, fmt.Errorf("%s %w", dir, ErrInUse)
	}
	version := 0
	if hasArrived {
		err = moveIn(disk, dir)
	}
	if !isNew && err == nil {
		version, err = checkFormat(disk, dir)
	}
	// An older directory is marked before anything newer is written, so that its own version refuses it.
	if err == nil && version < FormatVersion {
		err = writeFormat(disk, dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// isHarmless tells the files of a fresh volume or an interrupted first start.
func isHarmless(name string) bool {
	return name == lockFile || name == formatDraft || name == "lost+found" || strings.HasPrefix(name, ".")
}

// makeDirectory makes a directory and its parents so that they survive a crash.
func makeDirectory(disk vfs.FS, dir string) error {
	parent := disk.PathDir(dir)
	if _, err := disk.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDirectory(disk, parent); err != nil {
		return err
	}
	if err := disk.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDirectory(disk, parent)
}

func syncDirectory(disk vfs.FS, dir string) error {
	f, err := disk.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func writeFormat(disk vfs.FS, dir string) error {
	draft := disk.PathJoin(dir, formatDraft)
	f, err := disk.Create(draft, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, formatText, FormatVersion)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := disk.Rename(draft, disk.PathJoin(dir, formatFile)); err != nil {
		return err
	}
	return syncDirectory(disk, dir)
}

func checkFormat(disk vfs.FS, dir string) (version int, err error) {
	f, err := disk.Open(disk.PathJoin(dir, formatFile))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return readFormat(f, dir)
}

func readFormat(f io.Reader, dir string) (version int, err error) {
	text, err := io.ReadAll(io.LimitReader(f, 100))
	if err != nil {
		return 0, err
	}
	if _, err := fmt.Sscanf(string(text), formatText, &version); err != nil || version < 1 {
		return 0, fmt.Errorf("%s %w: its %s file says %q", dir, ErrForeign, formatFile, text)
	}
	if version > FormatVersion {
		return 0, fmt.Errorf("%s %w: it has format %d, and this version reads up to %d",
			dir, ErrNewerFormat, version, FormatVersion)
	}
	return version, nil
}

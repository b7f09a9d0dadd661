// Package storagetest gives tests a disk that can lose power or fail.
package storagetest

import (
	"math/rand/v2"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Disk is a file system in memory.
type Disk struct {
	memory     *vfs.MemFS
	full       atomic.Bool
	writesLeft atomic.Int64
}

// NewDisk returns an empty disk.
func NewDisk() *Disk { return &Disk{memory: vfs.NewCrashableMem()} }

// FS returns the disk as storage.Options takes it.
func (d *Disk) FS() vfs.FS {
	return errorfs.Wrap(d.memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if d.full.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite && d.writesLeft.Add(-1) < 0 {
			return syscall.ENOSPC
		}
		return nil
	}))
}

// Crash returns a healthy disk with what was synced by now. The old one goes
// on working, so that a store on it can be closed.
func (d *Disk) Crash() *Disk { return d.CrashKeeping(0, 0) }

// CrashKeeping is Crash, but a random share of what was not synced survives too.
func (d *Disk) CrashKeeping(percent int, seed uint64) *Disk {
	config := vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: rand.New(rand.NewPCG(seed, 0))}
	return &Disk{memory: d.memory.CrashClone(config)}
}

// Fail makes every write fail from now on, as on a full disk.
func (d *Disk) Fail() { d.FailAfter(0) }

// FailAfter is Fail, once so many more write operations have succeeded.
func (d *Disk) FailAfter(writes int) {
	d.writesLeft.Store(int64(writes))
	d.full.Store(true)
}

// Repair ends a failure.
func (d *Disk) Repair() { d.full.Store(false) }

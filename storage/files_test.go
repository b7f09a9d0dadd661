package storage

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/storagetest"
)

func replicaAt(t *testing.T, disk *storagetest.Disk, position string) *Replica {
	r, err := OpenReplica("data", Options{FS: disk.FS(), Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	require.NoError(t, r.SetPosition([]byte(position)))
	return r
}

func TestReplaceLeavesAllOfOneDirectoryOrTheOther(t *testing.T) {
	source := replicaAt(t, storagetest.NewDisk(), "new")
	defer source.Close()
	seen := map[string]int{}
	require.NoError(t, source.Files(func(files []File) error {
		for writes := range 120 {
			disk := storagetest.NewDisk()
			r := replicaAt(t, disk, "old")
			disk.FailAfter(writes)
			failure := r.Replace(files)
			_ = r.Close() // its disk may be full
			options := Options{FS: disk.FS(), Logger: slog.New(slog.DiscardHandler)}
			if r, err := OpenReplica("data", options); err == nil {
				_ = r.Close()
			}
			options.FS = disk.CrashKeeping(50*(writes%3), uint64(writes)).FS()
			r, err := OpenReplica("data", options)
			require.NoError(t, err, writes)
			position, err := r.Position()
			require.NoError(t, errors.Join(err, r.Close()))
			require.True(t, string(position) == "new" || string(position) == "old" && failure != nil, "%q after %d writes", position, writes)
			seen[string(position)]++
		}
		return nil
	}))
	require.Len(t, seen, 2)
}

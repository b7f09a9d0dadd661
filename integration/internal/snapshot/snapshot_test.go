package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage"
)

// filesOf gives each text as a file of that name.
func filesOf(texts ...string) (files []storage.File) {
	for _, text := range texts {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
		files = append(files, storage.File{Name: text, Size: int64(len(text)), IsFinal: true, Open: open})
	}
	return files
}

func fetched(t *testing.T, s *Shelf) (texts []string) {
	err := s.Fetch(t.Context(), func(files []storage.File) error {
		texts = nil
		for _, file := range files {
			content, err := file.Open()
			if err != nil {
				return err
			}
			text, err := io.ReadAll(content)
			if err = errors.Join(err, content.Close()); err != nil {
				return err
			}
			texts = append(texts, string(text))
		}
		return nil
	})
	require.NoError(t, err)
	return texts
}

func TestShelfSharesPrunesAndFallsBack(t *testing.T) {
	dir := t.TempDir()
	place, err := Open("file://" + dir)
	require.NoError(t, err)
	objects := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(dir, "log", pattern))
		require.NoError(t, err)
		return paths
	}
	old, successor := place.Shelf("log"), place.Shelf("log")
	for offset := range int64(5) {
		require.NoError(t, old.Save(t.Context(), Point{offset, 1}, filesOf("same", fmt.Sprint(offset))))
	}
	require.Len(t, objects("1-*"), 6)

	// The old primary froze just before it pruned, and its successor has a snapshot and half of another.
	require.NoError(t, successor.Save(t.Context(), Point{9, 2}, filesOf("same", "0")))
	require.NoError(t, successor.upload(t.Context(), "2-"+strings.Repeat("0", 64), filesOf("half")[0]))
	oldest, err := old.Prune(t.Context(), Point{4, 1})
	require.NoError(t, err)
	require.Equal(t, Point{2, 1}, oldest)
	require.Equal(t, []int{4, 2}, []int{len(objects("1-*")), len(objects("2-*"))})
	require.Equal(t, []string{"same", "0"}, fetched(t, successor))

	_, err = successor.Prune(t.Context(), Point{9, 2})
	require.NoError(t, err)
	require.Len(t, objects("2-*"), 1)
	require.NoError(t, os.Truncate(objects("2-*")[0], 0))
	require.Equal(t, []string{"same", "4"}, fetched(t, successor))
	require.NoError(t, successor.Save(t.Context(), Point{10, 2}, filesOf("same", "0")))
	require.Equal(t, []string{"same", "0"}, fetched(t, successor))
}

func TestOpenRefusesOtherPlaces(t *testing.T) {
	for _, location := range []string{"", "/srv/snapshots", "file://srv/snapshots", "s3://", "gs://bucket", "s3://key:secret@bucket", "s3://bucket?region=x"} {
		_, err := Open(location)
		require.EqualError(t, err, "the place for snapshots must be file:///PATH or s3://BUCKET/PATH", location)
	}
}

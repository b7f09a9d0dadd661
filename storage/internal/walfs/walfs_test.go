package walfs

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

func TestALiveLogIsReadOnlyUpToItsEnd(t *testing.T) {
	fs, name := New(vfs.Default), filepath.Join(t.TempDir(), "000001.log")
	writer, err := fs.Create(name, logCategory)
	require.NoError(t, err)
	write := func(text string) {
		_, err := io.WriteString(writer, text)
		require.NoError(t, err)
	}
	read := func(before func()) string {
		f, err := fs.Open(name)
		require.NoError(t, err)
		defer f.Close()
		before()
		content, err := io.ReadAll(f)
		require.NoError(t, err)
		return string(content)
	}
	write("one ")
	write("two ")
	require.Equal(t, "one two ", read(func() { write("three") }))
	require.NoError(t, writer.Close())
	require.Equal(t, "one two three"+string(zeros[len("two three"):]), read(func() {}))
}

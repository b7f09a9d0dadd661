package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/sequentdb/sequent/storage"
)

type versionCommand struct{}

func (versionCommand) Run() error {
	// The go command derives this from the clone's tag or commit.
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	fmt.Printf("sequent %s, data format %d, %s %s/%s\n", version, storage.FormatVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}

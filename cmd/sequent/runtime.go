package main

import (
	"os"
	"runtime"
)

// tuneRuntime fits Go's runtime to a server, until the function that it returns is called.
func tuneRuntime() (undo func()) {
	// A sync keeps its processor from other goroutines for a while, which on a small machine is half of them.
	const fewestProcessors = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < fewestProcessors {
		runtime.GOMAXPROCS(fewestProcessors)
	}
	// Garbage is collected whenever the heap has doubled, which for a small heap is all the
	// time. These pages are never touched, so they space the collections out and take no memory.
	heapFloor := make([]byte, 48<<20)
	return func() { runtime.KeepAlive(heapFloor) }
}

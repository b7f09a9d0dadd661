package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// child is a program under measurement. It is killed when its trial stops.
type child struct {
	cmd     *exec.Cmd
	stats   *process.Process
	logPath string
	exited  chan struct{}
}

// start sends to a log file whatever output the command does not already send elsewhere.
func (t *trial) start(cmd *exec.Cmd) (*child, error) {
	log, err := os.CreateTemp(t.scratch, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, stats: &process.Process{Pid: int32(cmd.Process.Pid)}, logPath: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(c.exited)
	}()
	t.cleanups = append(t.cleanups, func() { c.stop(os.Kill) })
	return c, nil
}

func (c *child) stop(signal os.Signal) {
	_ = c.cmd.Process.Signal(signal) // It may have ended already.
	<-c.exited
}

// failure adds the end of the program's log to an error.
func (c *child) failure(err error) error {
	const shown = 2000
	log, _ := os.ReadFile(c.logPath)
	return fmt.Errorf("%s: %w\n%s", filepath.Base(c.cmd.Path), err, log[max(0, len(log)-shown):])
}

func (c *child) cpuTime() (time.Duration, error) {
	times, err := c.stats.Times()
	if err != nil {
		return 0, c.failure(err)
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), nil
}

func (c *child) timed(work func() error) (cost, error) {
	before, err := c.cpuTime()
	if err != nil {
		return cost{}, err
	}
	start := time.Now()
	if err := work(); err != nil {
		return cost{}, err
	}
	wall := time.Since(start)
	after, err := c.cpuTime()
	return cost{wall, after - before}, err
}

// peakMemory samples the resident memory while work runs.
func (c *child) peakMemory(work func() error) (figure, error) {
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	peak := figure{unit: "MB"}
	for {
		if memory, err := c.stats.MemoryInfo(); err == nil {
			peak.value = max(peak.value, float64(memory.RSS)/1e6)
		}
		select {
		case err := <-finished:
			return peak, err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	return address, listener.Close()
}

package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// bench is what all the scenarios of one run share. The setting of a peer that is not used is empty.
type bench struct {
	config
	dir    string
	log    *slog.Logger
	report report
	// insertRate is Sequent's with 1000-row INSERTs, once measured.
	insertRate figure
}

func (b *bench) findPeers(ctx context.Context) {
	for _, peer := range []struct {
		name    string
		setting *string
		version func(context.Context, string) (string, error)
	}{
		{"DuckDB", &b.DuckDB, programVersion},
		{"MariaDB", &b.MariaDB, programVersion},
		{"Flink", &b.Flink, flinkVersion},
		{"Trino", &b.Trino, trinoVersion},
	} {
		flag := strings.ToLower(peer.name)
		if slices.Contains(b.SkipPeer, flag) {
			*peer.setting = ""
			b.report.note("%s was left out.", peer.name)
		} else if version, err := peer.version(ctx, *peer.setting); err != nil {
			*peer.setting = ""
			b.log.Warn("skipping a peer", "peer", peer.name, "cause", err)
			b.report.note("%s was skipped (see --%s): %v.", peer.name, flag, err)
		} else {
			b.report.note("%s: %s.", peer.name, version)
		}
	}
}

func programVersion(ctx context.Context, program string) (string, error) {
	out, err := exec.CommandContext(ctx, program, "--version").Output()
	return versionPattern.FindString(string(out)), err
}

// trial is one scenario's run. What it starts is stopped, and its files removed, when it ends.
type trial struct {
	*bench
	ctx      context.Context
	name     string
	scratch  string
	cleanups []func()
}

func (b *bench) runScenario(ctx context.Context, s scenario) error {
	ctx, cancel := context.WithTimeout(ctx, b.Timeout)
	defer cancel()
	scratch, err := os.MkdirTemp(b.dir, s.name)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	t := &trial{bench: b, ctx: ctx, name: s.name, scratch: scratch}
	defer t.stopAll()
	return s.run(t)
}

// stopAll also serves between measurements, so that no server's background work slows the next.
func (t *trial) stopAll() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	t.cleanups = nil
}

func (t *trial) workload() workload {
	return workload{events: t.Events, keys: standardKeys, seed: t.Seed}
}

func (t *trial) add(r result) {
	r.scenario = t.name
	t.report.results = append(t.report.results, r)
	t.log.Info("measured", "work", r.work, "sequent", r.ours, "against", r.against, "figure", r.theirs)
}

// poll waits until done says so.
func (t *trial) poll(what string, done func() (bool, error)) error {
	start := time.Now()
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		// Asking costs the server time, so the pause grows with the wait, at about 2% of it.
		select {
		case <-t.ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, t.ctx.Err())
		case <-time.After(2*time.Millisecond + time.Since(start)/50):
		}
	}
}

// counter answers a query with one number.
type counter interface {
	count(query string) (int64, error)
	timed(work func() error) (cost, error)
}

// timeCount gives the fastest of some runs of a query, each of which must answer want.
func (t *trial) timeCount(c counter, query string, want int64) (cost, error) {
	return t.fastest(c, func() error {
		got, err := c.count(query)
		if err != nil {
			return err
		}
		return agree(query, got, want)
	})
}

// fastest gives the least time of some runs, and their mean CPU time, since its clock is coarse.
func (t *trial) fastest(c counter, work func() error) (cost, error) {
	var best cost
	for i := range t.Repeats {
		spent, err := c.timed(work)
		if err != nil {
			return cost{}, err
		}
		if i == 0 || spent.wall < best.wall {
			best.wall = spent.wall
		}
		best.cpu += spent.cpu / time.Duration(t.Repeats)
	}
	return best, nil
}

func agree(what string, got, want int64) error {
	if got != want {
		return fmt.Errorf("the counts differ: %d instead of %d from %s", got, want, what)
	}
	return nil
}

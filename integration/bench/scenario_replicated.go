package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kfake"
)

// pair is a primary and its standby, with a broker in this process.
type pair struct {
	*sequentServer
	standby *sequentServer
}

// startPair makes a group of a server, which it stops.
func (t *trial) startPair(single *sequentServer) (*pair, error) {
	single.stop(syscall.SIGTERM)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		return nil, err
	}
	t.cleanups = append(t.cleanups, cluster.Close)
	flags := []string{"--replicate-brokers", cluster.ListenAddrs()[0], "--replicate-topic", "log", "--snapshots", "file://" + single.dataDir + "-snapshots"}
	if out, err := exec.CommandContext(t.ctx, t.Sequent, append([]string{"replication", "init", "--data", single.dataDir}, flags...)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	p := &pair{}
	if p.sequentServer, err = t.openSequent(single.dataDir, flags...); err != nil {
		return nil, err
	}
	if p.standby, err = t.openSequent(single.dataDir+"-standby", flags...); err != nil {
		return nil, err
	}
	return p, t.poll("the standby and the first snapshot", func() (bool, error) {
		text, err := p.standby.metrics()
		return strings.Contains(text, "sequent_replication_last_snapshot"), err
	})
}

func (s *sequentServer) metrics() (string, error) {
	response, err := http.Get("http://" + s.http.String() + "/metrics")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// failOver gives the time from a signal to the primary until the standby has taken a write, for which it must have caught up.
func (p *pair) failOver(signal os.Signal) (figure, error) {
	spent, err := p.standby.timed(func() error {
		if err := p.cmd.Process.Signal(signal); err != nil {
			return err
		}
		return p.trial.poll("the standby to take over", func() (bool, error) { return p.standby.exec("CREATE DATABASE later") == nil, nil })
	})
	return spent.elapsed(), err
}

func replicated(t *trial) error {
	w, few := t.workload(), t.workload()
	few.events = t.SingleRows
	singleRows := few.insertStatements(1)
	load, err := t.byLoadData(w)
	if err != nil {
		return err
	}
	for _, way := range []struct {
		name   string
		w      workload
		send   func(*server) error
		least  float64
		signal os.Signal
		mostMS float64
	}{
		{"LOAD DATA", w, load, 0.6, syscall.SIGKILL, 15000},
		{"1000-row INSERTs", w, byInserts(w), 0.6, syscall.SIGTERM, 3000},
		{fmt.Sprintf("Single-row INSERTs on %d connections", connections), few, func(s *server) error { return s.execConcurrently(singleRows) }, 0.5, syscall.SIGTERM, 3000},
	} {
		s, err := t.liveSequent("")
		if err != nil {
			return err
		}
		alone, err := s.timeIngest(way.send)
		if err != nil {
			return err
		}
		t.stopAll()
		p, spent, err := t.replicatedIngest(way.send)
		if err != nil {
			return err
		}
		want, _, err := p.progress()
		if err != nil {
			return err
		}
		pause, err := p.failOver(way.signal)
		if err != nil {
			return err
		}
		got, _, err := p.standby.progress()
		if err = errors.Join(err, agree("the new primary's matches", got, want), p.standby.checkRows("events", int64(way.w.events))); err != nil {
			return err
		}
		t.add(result{work: way.name + ", with a standby", ours: spent.rate(way.w.events), against: "alone", theirs: alone.rate(way.w.events), target: target{least: way.least}})
		t.add(result{work: fmt.Sprintf("From the primary being %s just after that to the next write", way.signal), ours: pause, target: target{most: way.mostMS}})
		t.stopAll()
	}
	return nil
}

func (t *trial) replicatedIngest(send func(*server) error) (p *pair, spent cost, err error) {
	s, err := t.liveSequent("")
	if err == nil {
		p, err = t.startPair(s)
	}
	if err == nil {
		spent, err = p.timeIngest(send)
	}
	return p, spent, err
}

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// sizes are the standard workload and one ten times as long.
func (t *trial) sizes() [2]workload {
	long := t.workload()
	long.events *= 10
	return [2]workload{t.workload(), long}
}

// scaleCosts are those of one size.
type scaleCosts struct {
	load, recent            cost
	queries                 [2]cost
	loadMemory, queryMemory figure
}

func tenTimesTheEvents(t *trial) error {
	var costs [2]scaleCosts
	for i, w := range t.sizes() {
		if err := t.measureSize(w, &costs[i]); err != nil {
			return err
		}
	}
	short, long := costs[0], costs[1]
	const size, against = ", 10 times the events", "the standard size"
	linear, bounded := target{most: 13}, target{most: 512}
	t.add(result{work: "LOAD DATA, Q1 and Q2 live" + size, ours: long.load.elapsed(), against: against, theirs: short.load.elapsed(), target: linear})
	for q := range 2 {
		t.add(result{
			work: fmt.Sprintf("Backtest of Q%d%s", q+1, size), ours: long.queries[q].elapsed(),
			against: against, theirs: short.queries[q].elapsed(), target: linear,
		})
	}
	t.add(result{work: "Peak memory while loading" + size, ours: long.loadMemory, target: bounded})
	t.add(result{work: "Peak memory while backtesting" + size, ours: long.queryMemory, target: bounded})
	t.add(result{
		work: "Backtest of Q1 over the last 1%" + size, ours: long.recent.elapsed(),
		against: "the full backtest", theirs: long.queries[0].elapsed(), target: target{most: 0.05},
	})
	return nil
}

func (t *trial) measureSize(w workload, costs *scaleCosts) error {
	defer t.stopAll()
	send, err := t.byLoadData(w)
	if err != nil {
		return err
	}
	s, err := t.liveSequent("")
	if err != nil {
		return err
	}
	costs.loadMemory, err = s.peakMemory(func() (err error) {
		costs.load, err = s.timeIngest(send)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.checkLive(w); err != nil {
		return err
	}
	costs.queryMemory, err = s.peakMemory(func() (err error) {
		costs.queries, err = s.timeQueries(w, standardWindow)
		return err
	})
	if err != nil {
		return err
	}
	from := w.events - w.events/100
	recent := fmt.Sprintf("SELECT COUNT(*) FROM backtest(%s, %s, %s)", quoteText(q1(standardWindow, "").sequent), timeLiteral(from), timeLiteral(w.events))
	costs.recent, err = t.timeCount(s, recent, w.expected(standardWindow, from).q1)
	return err
}

func timeLiteral(ts int) string {
	return time.UnixMilli(int64(ts)).UTC().Format("'2006-01-02 15:04:05.000'")
}

func restartAfterKill(t *trial) error {
	var costs [2]cost
	for i, w := range t.sizes() {
		var err error
		if costs[i], err = t.timeRestart(w); err != nil {
			return err
		}
	}
	t.add(result{
		work: "Restart after kill -9 until caught up, 10 times the events", ours: costs[1].elapsed(),
		against: "the standard size", theirs: costs[0].elapsed(),
	})
	return nil
}

// timeRestart kills the server the moment its patterns have caught up with the load.
func (t *trial) timeRestart(w workload) (cost, error) {
	defer t.stopAll()
	send, err := t.byLoadData(w)
	if err != nil {
		return cost{}, err
	}
	s, err := t.liveSequent("")
	if err != nil {
		return cost{}, err
	}
	if _, err := s.timeIngest(send); err != nil {
		return cost{}, err
	}
	s.stop(os.Kill)
	start := time.Now()
	if s, err = t.openSequent(s.dataDir); err != nil {
		return cost{}, err
	}
	if err := s.catchUp(); err != nil {
		return cost{}, err
	}
	wall := time.Since(start)
	cpu, err := s.cpuTime()
	return cost{wall, cpu}, errors.Join(err, s.checkLive(w))
}

func diskUse(t *trial) error {
	s, err := t.loadedSequent(t.workload(), standardColumns)
	if err != nil {
		return err
	}
	// Pebble moves what is left in its log into tables when it opens.
	s.stop(syscall.SIGTERM)
	if s, err = t.openSequent(s.dataDir); err != nil {
		return err
	}
	var size int64
	changed := time.Now()
	err = t.poll("sealing and compaction to end", func() (bool, error) {
		now, err := tableBytes(s.dataDir)
		if now != size {
			size, changed = now, time.Now()
		}
		return time.Since(changed) > time.Second, err
	})
	if err != nil {
		return err
	}
	t.add(result{work: "Disk in Pebble's tables", ours: figure{value: float64(size) / float64(t.Events), unit: "bytes/event"}, target: target{most: 8}})
	return s.checkRows("events", int64(t.Events))
}

func tableBytes(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || ext != ".sst" && ext != ".blob" {
			return err
		}
		// A compaction may have removed the file since it was listed.
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size, err
}

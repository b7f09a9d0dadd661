package main

import (
	"fmt"
	"strings"
)

// vShape is two or more falls and then two or more rises of one key.
const vShape = `SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES s.v AS began, LAST(d.v) AS low, LAST(u.v) AS ended
	PATTERN (s d{2,} u{2,}) DEFINE d AS v < PREV(v), u AS v > PREV(v))`

const lagInDuckDB = "SELECT count(*) FROM (SELECT v, lag(v) OVER (PARTITION BY k ORDER BY ts) AS earlier FROM events) WHERE v < earlier"

// countOf reads every measure, so that no engine can leave one out. No value is negative, so all rows count.
func countOf(shapes string) string {
	return "SELECT COUNT(*) FROM (" + shapes + ") AS m WHERE began + low + ended >= 0"
}

// shapeCounts are the V shapes of a workload, those of them that a later event has decided, and the events that are falls.
type shapeCounts struct{ all, decided, falls int64 }

func (w workload) shapes() (counts shapeCounts) {
	series := make([][]int, w.keys)
	for e := range w.all() {
		if own := series[e.k]; len(own) > 0 && e.v < own[len(own)-1] {
			counts.falls++
		}
		series[e.k] = append(series[e.k], e.v)
	}
	for _, v := range series {
		for start := 0; start < len(v); start++ {
			low := start
			for low+1 < len(v) && v[low+1] < v[low] {
				low++
			}
			high := low
			for high+1 < len(v) && v[high+1] > v[high] {
				high++
			}
			if low-start < 2 || high-low < 2 {
				continue
			}
			counts.all++
			if high+1 < len(v) {
				counts.decided++
			}
			start = high
		}
	}
	return counts
}

func recognizeShapes(t *trial) error {
	w := t.workload()
	want := w.shapes()
	c, err := t.newContest(w, standardColumns)
	if err != nil {
		return err
	}
	ours, err := t.timeCount(c.sequent, countOf(vShape), want.all)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("MATCH_RECOGNIZE of a V shape (%d matches)", want.all)
	r := result{work: work, ours: ours.rate(w.events), against: "DuckDB, one lag()", target: target{least: 1}}
	if c.duckDB != nil {
		theirs, err := t.timeCount(c.duckDB, lagInDuckDB, want.falls)
		if err != nil {
			return err
		}
		r.theirs = theirs.rate(w.events)
	}
	t.add(r)
	t.stopAll()
	theirs, err := t.trinoShapes(w, want.all)
	t.add(result{work: work, ours: ours.cpuRate(w.events), against: "Trino, warmed up", theirs: theirs, target: target{least: 20}})
	return err
}

func (t *trial) trinoShapes(w workload, want int64) (figure, error) {
	if t.Trino == "" {
		return figure{}, nil
	}
	s, err := t.startTrino()
	if err != nil {
		return figure{}, err
	}
	if err := s.load(w); err != nil {
		return figure{}, err
	}
	if _, err := t.timeCount(s, countOf(vShape), want); err != nil { // to warm it up
		return figure{}, err
	}
	spent, err := t.timeCount(s, countOf(vShape), want)
	return spent.cpuRate(w.events), err
}

func recognizeLive(t *trial) error {
	w := t.workload()
	without, err := t.timeLoad(w, 0)
	if err != nil {
		return err
	}
	with, err := t.timeLoad(w, w.shapes().decided, "CREATE PATTERN shapes AS "+vShape)
	t.add(result{work: "LOAD DATA, the V shape live", ours: with.rate(w.events), against: "no pattern", theirs: without.rate(w.events), target: target{least: 0.5}})
	return err
}

// timeLoad gives the fastest of some loads, each into a new server with some patterns.
func (t *trial) timeLoad(w workload, want int64, patterns ...string) (best cost, err error) {
	send, err := t.byLoadData(w)
	for i := 0; i < t.Repeats && err == nil; i++ {
		var spent cost
		spent, err = t.timeOneLoad(send, want, patterns)
		if i == 0 || spent.wall < best.wall {
			best = spent
		}
	}
	return best, err
}

func (t *trial) timeOneLoad(send func(*server) error, want int64, patterns []string) (cost, error) {
	defer t.stopAll()
	s, err := t.startSequent(append([]string{createStream("events", standardColumns)}, patterns...)...)
	if err != nil {
		return cost{}, err
	}
	spent, err := s.timeIngest(send)
	if err != nil {
		return cost{}, err
	}
	matches, _, err := s.progress()
	if err != nil {
		return cost{}, err
	}
	return spent, agree("the live patterns", matches, want)
}

// hopeless are searches that a backtracking engine repeats from each row, or worse. Their last variable never holds.
var hopeless = []struct{ name, input, pattern string }{
	{"a+ b+", "events", "(a+ b+) DEFINE a AS v >= 0, b AS v < 0"},
	{"a+ b+ through a derived table", "(SELECT v + 1 AS v FROM events WHERE k >= 0)", "(a+ b+) DEFINE a AS v >= 0, b AS v < 0"},
	{"(a or b)* c", "events", "((a | b)* c) DEFINE a AS v >= 100, b AS v < 900, c AS v < 0"},
	{"(a*)* b", "events", "((a*)* b) DEFINE a AS v >= 0, b AS v < 0"},
}

// windowed keeps a search open in each partition at all times.
const windowed = `SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k PATTERN (a+ b) WITHIN 10 SECONDS DEFINE b AS v < 0)`

// recognizeAtScale compares half of the workload, as one partition, with a tenth of that.
func recognizeAtScale(t *trial) error {
	const size, against = ", 10 times the rows", "a tenth of them"
	var costs [2][]cost
	for i, share := range []int{20, 2} {
		w := t.workload()
		w.events /= share
		s, err := t.loadedSequent(w, standardColumns)
		if err != nil {
			return err
		}
		for _, h := range hopeless {
			spent, err := t.timeCount(s, fmt.Sprintf("SELECT COUNT(*) FROM %s MATCH_RECOGNIZE (PATTERN %s)", h.input, h.pattern), 0)
			if err != nil {
				return err
			}
			costs[i] = append(costs[i], spent)
		}
		t.stopAll()
	}
	for i, h := range hopeless {
		work := "Row pattern " + strings.ReplaceAll(h.name, "*", `\*`) + " with no match" + size
		t.add(result{work: work, ours: costs[1][i].elapsed(), against: against, theirs: costs[0][i].elapsed(), target: target{most: 13}})
	}
	return nil
}

func recognizeMemory(t *trial) (err error) {
	var state [2]figure
	for i, w := range t.sizes() {
		if state[i], err = t.stateOf(w, windowed); err != nil {
			return err
		}
	}
	t.add(result{
		work: "State of a row pattern with WITHIN, 10 times the events", ours: state[1],
		against: "the standard size", theirs: state[0], target: target{most: 1.1},
	})
	return nil
}

// stateOf returns the memory that a query holds once it has matched all events.
func (t *trial) stateOf(w workload, query string) (figure, error) {
	defer t.stopAll()
	s, err := t.loadedSequent(w, standardColumns)
	if err != nil {
		return figure{}, err
	}
	if err := s.exec("CREATE PATTERN measured AS " + query); err != nil {
		return figure{}, err
	}
	if err := s.catchUp(); err != nil {
		return figure{}, err
	}
	rows, err := s.db.QueryContext(s.trial.ctx, "SHOW PATTERNS")
	if err != nil {
		return figure{}, err
	}
	defer rows.Close()
	var bytes float64
	fields, err := scanByName(rows, map[string]any{"state_bytes": &bytes})
	if err == nil && rows.Next() {
		err = rows.Scan(fields...)
	}
	return figure{value: bytes / 1e6, unit: "MB"}, err
}

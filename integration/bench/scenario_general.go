package main

import (
	"fmt"
	"path/filepath"
	"slices"
)

// These scenarios have no targets. They show whether the speed holds away from the standard workload.

// compareOn times a query whose answer only the contestants know: DuckDB's, if it is there, counts.
func (t *trial) compareOn(w workload, columns, work string, q query) error {
	c, err := t.newContest(w, columns)
	if err != nil {
		return err
	}
	var want int64
	if c.duckDB != nil {
		want, err = c.duckDB.count(q.duckDB[0])
	} else {
		want, err = c.sequent.count(q.countInSequent())
	}
	if err != nil {
		return err
	}
	return c.compare(work, q, want, target{})
}

func (t *trial) compareQ1On(w workload, columns, work string) error {
	c, err := t.newContest(w, columns)
	if err != nil {
		return err
	}
	return c.compare(work, q1(standardWindow, ""), w.expected(standardWindow, 0).q1, target{})
}

func stringKeys(t *trial) error {
	w := t.workload()
	w.textKeys = true
	return t.compareQ1On(w, "ts BIGINT, kind VARCHAR(8), k VARCHAR(16), v INT", "Backtest of Q1, string keys")
}

func doubleComparisons(t *trial) error  { return t.compareRising("DOUBLE") }
func decimalComparisons(t *trial) error { return t.compareRising("DECIMAL(10,2)") }

func (t *trial) compareRising(valueType string) error {
	w := t.workload()
	w.cents = true
	return t.compareOn(w, "ts BIGINT, kind VARCHAR(8), k INT, v "+valueType, "Backtest of Q1, rising "+valueType+" values",
		q1(standardWindow, " AND b.v > a.v AND c.v > b.v * 1.1"))
}

// runQuery ends at the first E2 after the first E1, which is all that DuckDB needs to count it.
var runQuery = query{
	sequent: `EVENT SEQ(events a, events+ b[], events c) WHERE [k] AND a.kind = 'E0' AND b[i].kind = 'E1' AND c.kind = 'E2'
		WITHIN 10 SECONDS STRATEGY skip_till_next_match`,
	duckDB: []string{`SELECT count(*) FROM (FROM events WHERE kind = 'E0') a
		ASOF JOIN (FROM events WHERE kind = 'E1') b ON b.k = a.k AND b.ts > a.ts
		ASOF JOIN (FROM events WHERE kind = 'E2') c ON c.k = b.k AND c.ts > b.ts
		WHERE c.ts <= a.ts + 10000`},
}

func runOfEvents(t *trial) error {
	return t.compareOn(t.workload(), standardColumns, "Backtest of a run, skip_till_next_match", runQuery)
}

// whenQuery turns true at a third event in the period, unless there were three an instant before.
var whenQuery = query{
	sequent: "EVENT events PARTITION BY k WHEN v >= 900 AT LEAST 3 TIMES DURING LAST 10 SECONDS",
	duckDB: []string{`SELECT count(*) FROM (
			SELECT ts, lag(ts, 2) OVER history AS two_back, lag(ts, 3) OVER history AS three_back
			FROM events WHERE v >= 900 WINDOW history AS (PARTITION BY k ORDER BY ts))
		WHERE two_back > ts - 10000 AND (three_back IS NULL OR three_back < ts - 10000)`},
}

var onceQuery = query{
	sequent: "EVENT events PARTITION BY k WHEN v >= 900 AT LEAST ONCE DURING LAST 10 SECONDS",
	duckDB: []string{`SELECT count(*) FROM (
			SELECT ts, lag(ts) OVER (PARTITION BY k ORDER BY ts) AS one_back FROM events WHERE v >= 900)
		WHERE one_back IS NULL OR one_back < ts - 10000`},
}

func whenCondition(t *trial) error {
	w := t.workload()
	c, err := t.newContest(w, standardColumns)
	if err != nil {
		return err
	}
	if err := c.compare("Backtest of WHEN, AT LEAST ONCE", onceQuery, w.expectedTurns(1), target{least: 1}); err != nil {
		return err
	}
	return c.compare("Backtest of WHEN, AT LEAST 3 TIMES", whenQuery, w.expectedTurns(3), target{least: 1})
}

// expectedTurns counts the matches of those two.
func (w workload) expectedTurns(times int) (count int64) {
	byKey := make([][]int, w.keys)
	for e := range w.all() {
		if e.v < 900 {
			continue
		}
		all := append(byKey[e.k], e.ts)
		last := len(all) - 1
		if last >= times-1 && all[last-times+1] > e.ts-standardWindow && (last < times || all[last-times] < e.ts-standardWindow) {
			count++
		}
		byKey[e.k] = all
	}
	return count
}

var tiedQuery = query{
	sequent: "EVENT SEQ(events a, events b) WHERE a.kind = 'E0' AND b.kind = 'E1' AND a.k = b.v WITHIN 2 MINUTES",
	duckDB: []string{`SELECT count(*) FROM events a JOIN events b ON a.k = b.v AND b.ts > a.ts AND b.ts <= a.ts + 120000
		WHERE a.kind = 'E0' AND b.kind = 'E1'`},
}

func tiedSteps(t *trial) error {
	w, want := t.workload(), int64(0)
	starts := make([][]int, max(w.keys, values))
	for e := range w.all() {
		switch e.kind {
		case 0:
			starts[e.k] = append(starts[e.k], e.ts)
		case 1:
			first, _ := slices.BinarySearch(starts[e.v], e.ts-120_000)
			want += int64(len(starts[e.v]) - first)
		}
	}
	c, err := t.newContest(w, standardColumns)
	if err != nil {
		return err
	}
	return c.compare("Backtest of steps tied by a.k = b.v", tiedQuery, want, target{least: 3})
}

var perKindQuery = query{
	sequent: "EVENT SEQ(E0 a, E1 b, E2 c) WHERE [k] WITHIN 10 SECONDS",
	duckDB: []string{`SELECT count(*) FROM E0 a
		JOIN E1 b ON b.k = a.k AND b.ts > a.ts AND b.ts < a.ts + 10000
		JOIN E2 c ON c.k = a.k AND c.ts > b.ts AND c.ts <= a.ts + 10000`},
}

func streamPerKind(t *trial) (err error) {
	w, c := t.workload(), contest{trial: t}
	if c.sequent, err = t.startSequent(); err != nil {
		return err
	}
	if t.DuckDB != "" {
		if c.duckDB, err = t.startDuckDB(); err != nil {
			return err
		}
	}
	for kind := range kinds {
		if err := c.loadKind(w, kind); err != nil {
			return err
		}
	}
	return c.compare("Backtest of Q1, a stream per kind", perKindQuery, w.expected(standardWindow, 0).q1, target{})
}

func (c contest) loadKind(w workload, kind int) error {
	name := fmt.Sprintf("E%d", kind)
	file := filepath.Join(c.scratch, name+".csv")
	if err := w.writeCSV(file, func(e event) bool { return e.kind == kind }); err != nil {
		return err
	}
	if err := c.sequent.exec(createStream(name, standardColumns)); err != nil {
		return err
	}
	if err := c.sequent.loadFile(file, name); err != nil || c.duckDB == nil {
		return err
	}
	return c.duckDB.loadFile(file, name, standardColumns)
}

func shuffledArrival(t *trial) error {
	w := t.workload()
	w.shuffle = w.events
	if err := t.compareQ1On(w, standardColumns, "Backtest of Q1, stored in random order"); err != nil {
		return err
	}
	t.stopAll()
	inOrder, err := t.ownInsertRate()
	if err != nil {
		return err
	}
	w.shuffle = 5000
	insert := byInserts(w)
	shuffled, err := t.liveIngest(w, " LATENESS 5 SECONDS", func(s *server) error {
		if err := insert(s); err != nil {
			return err
		}
		return s.exec("ADVANCE STREAM events TO " + timeLiteral(w.events))
	})
	if err != nil {
		return err
	}
	t.add(result{work: "1000-row INSERTs shuffled within 5 s, Q1 and Q2 live", ours: shuffled, against: "in order", theirs: inOrder})
	return nil
}

// ownInsertRate is that of the inserts scenario, measured now if that has not run.
func (t *trial) ownInsertRate() (_ figure, err error) {
	if t.insertRate == (figure{}) {
		t.insertRate, err = t.liveIngest(t.workload(), "", byInserts(t.workload()))
	}
	return t.insertRate, err
}

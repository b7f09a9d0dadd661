package main

import "fmt"

// liveIngest gives Sequent's rate with Q1 and Q2 live, for a workload that send writes.
func (t *trial) liveIngest(w workload, streamOptions string, send func(*server) error) (figure, error) {
	defer t.stopAll()
	s, err := t.liveSequent(streamOptions)
	if err != nil {
		return figure{}, err
	}
	spent, err := s.timeIngest(send)
	if err != nil {
		return figure{}, err
	}
	return spent.rate(w.events), s.checkLive(w)
}

// compareIngest sends the standard workload the same way to Sequent and to MariaDB.
func (t *trial) compareIngest(work string, goal target, send func(*server) error) (figure, error) {
	ours, err := t.liveIngest(t.workload(), "", send)
	if err != nil {
		return figure{}, err
	}
	theirs, err := t.mariaDBIngest(t.Events, send)
	if err != nil {
		return figure{}, err
	}
	t.add(result{work: work, ours: ours, against: "MariaDB, no patterns", theirs: theirs, target: goal})
	return ours, nil
}

func (t *trial) byLoadData(w workload) (func(*server) error, error) {
	file, err := t.csvFile(w)
	return func(s *server) error { return s.loadFile(file, "events") }, err
}

func byInserts(w workload) func(*server) error {
	statements := w.insertStatements(batchRows)
	return func(s *server) error { return s.exec(statements...) }
}

func loadData(t *trial) error {
	const work = "LOAD DATA, Q1 and Q2 live"
	send, err := t.byLoadData(t.workload())
	if err != nil {
		return err
	}
	ours, err := t.compareIngest(work, target{least: 5}, send)
	if err != nil {
		return err
	}
	theirs, err := t.flinkRate(t.workload())
	if err != nil {
		return err
	}
	t.add(result{work: work, ours: ours, against: "Flink CEP, in memory", theirs: theirs, target: target{least: 2}})
	return nil
}

func textInserts(t *trial) (err error) {
	t.insertRate, err = t.compareIngest("1000-row INSERTs, Q1 and Q2 live", target{least: 6}, byInserts(t.workload()))
	return err
}

func preparedInserts(t *trial) error {
	_, err := t.compareIngest("1000-row prepared INSERTs, Q1 and Q2 live", target{least: 6},
		func(s *server) error { return s.insertPrepared(t.workload()) })
	return err
}

func singleInserts(t *trial) error {
	w := t.workload()
	w.events = t.SingleRows
	statements := w.insertStatements(1)
	send := func(s *server) error { return s.execConcurrently(statements) }
	s, err := t.startSequent(createStream("events", standardColumns))
	if err != nil {
		return err
	}
	ours, err := s.timeIngest(send)
	if err != nil {
		return err
	}
	if err := s.checkRows("events", int64(w.events)); err != nil {
		return err
	}
	t.stopAll()
	theirs, err := t.mariaDBIngest(w.events, send)
	if err != nil {
		return err
	}
	t.add(result{
		work: fmt.Sprintf("Single-row INSERTs on %d connections", connections), ours: ours.rate(w.events),
		against: "MariaDB", theirs: theirs, target: target{least: 1.5},
	})
	return nil
}

func manyPatterns(t *trial) error {
	byLoadData, err := t.byLoadData(t.workload())
	if err != nil {
		return err
	}
	for _, way := range []struct {
		name string
		send func(*server) error
	}{{"1000-row INSERTs", byInserts(t.workload())}, {"LOAD DATA", byLoadData}} {
		one, err := t.patternsIngest(1, way.send)
		if err != nil {
			return err
		}
		many, err := t.patternsIngest(t.Patterns, way.send)
		if err != nil {
			return err
		}
		t.add(result{
			work: fmt.Sprintf("%s, %d live patterns", way.name, t.Patterns), ours: many,
			against: "one pattern", theirs: one, target: target{least: 0.5},
		})
	}
	return nil
}

// patternsIngest gives the rate with n copies of Q1 live, each for its own key.
func (t *trial) patternsIngest(n int, send func(*server) error) (figure, error) {
	defer t.stopAll()
	statements := []string{createStream("events", standardColumns)}
	for k := range n {
		q := q1(standardWindow, fmt.Sprintf(" AND a.k = %[1]d AND b.k = %[1]d AND c.k = %[1]d", k))
		statements = append(statements, fmt.Sprintf("CREATE PATTERN p%d AS %s", k, q.sequent))
	}
	s, err := t.startSequent(statements...)
	if err != nil {
		return figure{}, err
	}
	spent, err := s.timeIngest(send)
	if err != nil {
		return figure{}, err
	}
	got, _, err := s.progress()
	if err != nil {
		return figure{}, err
	}
	want, err := s.count(q1(standardWindow, fmt.Sprintf(" AND a.k < %d", n)).countInSequent())
	if err != nil {
		return figure{}, err
	}
	return spent.rate(t.Events), agree("the live patterns, against their backtest", got, want)
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// randomKey gives each row its own, in no order.
func randomKey(row int) int64 { return int64(uint64(row+1) * 0x9e3779b97f4a7c15 % (1 << 40)) }

// keyedFile has rows of (ts, id, k, v), ten a second.
func (t *trial) keyedFile(from, rows int) (string, error) {
	r := rand.New(rand.NewPCG(t.Seed, 4))
	return t.linesFile(fmt.Sprintf("keyed-%d-%d.csv", from, rows), rows, func(out []byte, row int) []byte {
		return fmt.Appendf(out, "%d,%d,%d,%d", 100*(from+row), randomKey(from+row), r.IntN(standardKeys), r.IntN(values))
	})
}

func keyedStream(name, key string) string {
	return createStream(name, "ts BIGINT, id BIGINT"+key+", k INT, v INT") + " KEY (k)"
}

// longHistory asks for a few rows of a tenth of the usual events, and of all.
func longHistory(t *trial) error {
	const hour, runsAtOnce = 36_000, 20
	names := []string{"The latest 100 matches by match_time", "A row by its PRIMARY KEY", "COUNT_DURING in a SELECT of the last hour"}
	var costs [2][3]cost
	for size, rows := range []int{t.Events / 10, t.Events} {
		file, err := t.keyedFile(0, rows)
		if err != nil {
			return err
		}
		s, err := t.startSequent(keyedStream("events", " PRIMARY KEY"), "CREATE PATTERN matched AS EVENT events RETURN id, v")
		if err != nil {
			return err
		}
		if err := cmp.Or(s.loadFile(file, "events"), s.catchUp(), s.settle()); err != nil {
			return err
		}
		lastHour := min(hour, t.Events/20)
		for i, q := range []struct {
			text string
			want int
		}{
			{"SELECT MIN(match_id) FROM (SELECT match_id, v FROM matched ORDER BY match_time DESC LIMIT 100) AS latest", max(rows-99, 1)},
			{fmt.Sprintf("SELECT ts FROM events WHERE id = %d", randomKey(rows/2)), 100 * (rows / 2)},
			{fmt.Sprintf("SELECT COUNT(*) FROM events WHERE ts >= %d AND COUNT_DURING(v >= 0, 10 MINUTES) > 0", 100*(rows-lastHour)), lastHour},
		} {
			costs[size][i], err = t.fastest(s, func() (err error) {
				for run := 0; run < runsAtOnce && err == nil; run++ {
					got, failure := s.count(q.text)
					err = cmp.Or(failure, agree(q.text, got, int64(q.want)))
				}
				return err
			})
			if costs[size][i] = (cost{costs[size][i].wall / runsAtOnce, costs[size][i].cpu / runsAtOnce}); err != nil {
				return err
			}
		}
		t.stopAll()
	}
	for i, name := range names {
		t.add(result{work: name + ", 10 times the history", ours: costs[1][i].elapsed(), against: "a tenth of it", theirs: costs[0][i].elapsed(), target: target{most: 1.5}})
	}
	return nil
}

func (c cost) cpuTime() figure { return figure{c.cpu.Seconds() * 1000, "CPU ms", c.cpu} }

// keyedLoad counts the work in the background too. The second load meets the keys of the first.
func keyedLoad(t *trial) error {
	var costs [2][2]cost
	for i, key := range []string{" PRIMARY KEY", ""} {
		s, err := t.startSequent(keyedStream("events", key))
		if err != nil {
			return err
		}
		for load := range costs {
			file, err := t.keyedFile(load*t.Events, t.Events)
			if err != nil {
				return err
			}
			if costs[load][i], err = s.timed(func() error { return cmp.Or(s.loadFile(file, "events"), s.settle()) }); err != nil {
				return err
			}
		}
		if err := s.checkRows("events", int64(2*t.Events)); err != nil {
			return err
		}
		t.stopAll()
	}
	t.add(result{work: "LOAD DATA with a PRIMARY KEY of random integers", ours: costs[0][0].cpuTime(), against: "no key", theirs: costs[0][1].cpuTime(), target: target{most: 3}})
	t.add(result{work: "The same, into a stream that has as many", ours: costs[1][0].cpuTime(), against: "no key", theirs: costs[1][1].cpuTime()})
	return nil
}

func manyDefinitions(t *trial) error {
	var costs [2]cost
	for size, count := range []int{max(t.Patterns/10, 1), t.Patterns} {
		var statements []string
		for i := range count {
			statements = append(statements, createStream(fmt.Sprint("s", i), standardColumns),
				fmt.Sprintf("CREATE PATTERN p%d AS EVENT SEQ(s%[1]d a, s%[1]d b) WHERE [k] AND b.v > a.v WITHIN 1 MINUTE", i))
		}
		s, err := t.startSequent()
		if err != nil {
			return err
		}
		if costs[size], err = s.timed(func() error { return s.exec(statements...) }); err != nil {
			return err
		}
		if err := s.checkRows("information_schema.patterns", int64(count)); err != nil {
			return err
		}
		t.stopAll()
	}
	t.add(result{
		work: fmt.Sprintf("Creating %d streams and patterns", t.Patterns), ours: costs[1].elapsed(),
		against: "a tenth as many", theirs: costs[0].elapsed(), target: target{most: 13},
	})
	return nil
}

// burst has one key's events, of which none is negative.
func burst(t *trial) error {
	const next = " WITHIN 1 DAY STRATEGY skip_till_next_match"
	queries := []struct {
		name, text string
		want       func(rows int) int
	}{
		{"SEQ(s+ a[], s b), nothing completes", "EVENT SEQ(s+ a[], s b) WHERE [k] AND b.v < 0" + next, func(int) int { return 0 }},
		{"SEQ(s+ a[], s b), SKIP at the last event", "EVENT SEQ(s+ a[], s b) WHERE [k] AND b.v = 0" + next + " AFTER MATCH SKIP PAST LAST EVENT", func(int) int { return 1 }},
		{"s{3,} with SUPPRESS", "EVENT SEQ(s{3,} a[]) WHERE [k]" + next + " SUPPRESS FOR 1 DAY", func(int) int { return 1 }},
	}
	var costs [2][3]cost
	var state [2]figure
	for size, rows := range []int{t.Events / 20, t.Events / 2} {
		file, err := t.linesFile(fmt.Sprint("burst-", rows), rows, func(out []byte, row int) []byte { return fmt.Appendf(out, "%d,E0,1,%d", row, rows-1-row) })
		if err != nil {
			return err
		}
		s, err := t.startSequent(createStream("s", standardColumns))
		if err = cmp.Or(err, s.loadFile(file, "s")); err != nil {
			return err
		}
		for i, q := range queries {
			if costs[size][i], err = t.timeCount(s, query{sequent: q.text}.countInSequent(), int64(q.want(rows))); err != nil {
				return err
			}
		}
		if err := s.exec("CREATE PATTERN p AS " + queries[0].text); err != nil {
			return err
		}
		bytes, err := s.count("SELECT state_bytes FROM information_schema.patterns")
		if state[size] = (figure{value: float64(bytes) / 1e6, unit: "MB"}); err != nil {
			return err
		}
		t.stopAll()
	}
	const tenth = "a tenth of the events"
	for i, q := range queries {
		t.add(result{work: fmt.Sprintf("A burst of %d: %s", t.Events/2, q.name), ours: costs[1][i].elapsed(), against: tenth, theirs: costs[0][i].elapsed(), target: target{most: 13}})
	}
	t.add(result{work: "The first one's state", ours: state[1], against: tenth, theirs: state[0], target: target{most: 13}})
	return nil
}

// scansBesideInserts keeps all cores busy with a backtest, and with a dashboard query.
func scansBesideInserts(t *trial) error {
	s, err := t.loadedSequent(t.workload(), standardColumns)
	if err != nil {
		return err
	}
	if err := s.exec(createStream("other", standardColumns), "CREATE PATTERN seen AS EVENT other"); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(t.ctx, t.LatencyFor)
	defer stop()
	var scans errgroup.Group
	for _, query := range []string{q1(standardWindow, "").countInSequent(), "SELECT COUNT(DISTINCT k, v) FROM events"} {
		scans.Go(func() (err error) {
			for ctx.Err() == nil && err == nil {
				_, err = s.count(query)
			}
			return err
		})
	}
	var waits []time.Duration
	for row := 1; (ctx.Err() == nil || row == 1) && err == nil; row++ {
		began := time.Now()
		err = cmp.Or(s.exec(fmt.Sprintf("INSERT INTO other VALUES (%d, 'E0', 1, 1)", row)), s.checkRows("seen", int64(row)))
		waits = append(waits, time.Since(began))
	}
	slices.Sort(waits)
	t.add(result{work: "An INSERT and the read of its match, p99, beside scans on all cores", ours: cost{wall: waits[len(waits)*99/100]}.elapsed(), target: target{most: 100}})
	return cmp.Or(err, scans.Wait())
}

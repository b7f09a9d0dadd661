package main

import (
	"fmt"
	"slices"
)

const (
	standardColumns = "ts BIGINT, kind VARCHAR(8), k INT, v INT"
	threeKinds      = "[k] AND a.kind = 'E0' AND b.kind = 'E1' AND c.kind = 'E2'"
)

// query is one question, as Sequent and as DuckDB ask it. DuckDB's fastest formulation counts.
type query struct {
	sequent string
	duckDB  []string
}

// q1 is E0, E1, E2 with one key. The condition, if any, begins with AND.
func q1(window int, condition string) query {
	q := query{
		sequent: fmt.Sprintf("EVENT SEQ(events a, events b, events c) WHERE %s%s WITHIN %d SECONDS", threeKinds, condition, window/1000),
		duckDB: []string{fmt.Sprintf(`SELECT count(*) FROM events a
			JOIN events b ON b.k = a.k AND b.ts > a.ts AND b.ts < a.ts + %[1]d
			JOIN events c ON c.k = b.k AND c.ts > b.ts AND c.ts <= a.ts + %[1]d
			WHERE a.kind = 'E0' AND b.kind = 'E1' AND c.kind = 'E2'%[2]s`, window, condition)},
	}
	if condition == "" {
		q.duckDB = append(q.duckDB, fmt.Sprintf(`WITH pairs AS MATERIALIZED (
				SELECT a.k, b.ts, a.ts + %[1]d AS deadline FROM events a
				JOIN events b ON b.k = a.k AND b.ts > a.ts AND b.ts < a.ts + %[1]d
				WHERE a.kind = 'E0' AND b.kind = 'E1')
			SELECT count(*) FROM pairs p
			JOIN events c ON c.k = p.k AND c.ts > p.ts AND c.ts <= p.deadline
			WHERE c.kind = 'E2'`, window))
	}
	return q
}

// q2 is E0, no E1, E2 with one key.
func q2(window int) query {
	pairs := fmt.Sprintf(`SELECT a.k, a.ts AS began, c.ts AS ended FROM events a
		JOIN events c ON c.k = a.k AND c.ts > a.ts AND c.ts <= a.ts + %d
		WHERE a.kind = 'E0' AND c.kind = 'E2'`, window)
	return query{
		sequent: fmt.Sprintf("EVENT SEQ(events a, !(events b), events c) WHERE %s WITHIN %d SECONDS", threeKinds, window/1000),
		duckDB: []string{
			`SELECT count(*) FROM (` + pairs + `) p
				ASOF LEFT JOIN (FROM events WHERE kind = 'E1') b ON b.k = p.k AND b.ts > p.began
				WHERE b.ts IS NULL OR b.ts > p.ended`,
			`SELECT count(*) FROM (` + pairs + `) p WHERE NOT EXISTS (
				FROM events b WHERE b.kind = 'E1' AND b.k = p.k AND b.ts > p.began AND b.ts < p.ended)`,
		},
	}
}

func (q query) countInSequent() string { return "SELECT COUNT(*) FROM (" + q.sequent + ") AS m" }

// matchCounts are the answers to Q1 and Q2.
type matchCounts struct{ q1, q2 int64 }

// expected counts the matches that end at or after from, so that a server is checked even when
// no peer is installed.
func (w workload) expected(window, from int) matchCounts {
	return w.expectedFrom(window, from, func(event) bool { return true })
}

// expectedFrom counts only those whose first event passes a test.
func (w workload) expectedFrom(window, from int, starts func(event) bool) (counts matchCounts) {
	type start struct{ ts, middles int }
	byKey := make([][]start, w.keys)
	w.shuffle = 0
	for e := range w.all() {
		if e.kind > 2 {
			continue
		}
		open := slices.DeleteFunc(byKey[e.k], func(s start) bool { return e.ts-s.ts > window })
		for i, s := range open {
			switch {
			case e.kind == 1:
				open[i].middles++
			case e.kind != 2 || e.ts < from:
			case s.middles == 0:
				counts.q2++
			default:
				counts.q1 += int64(s.middles)
			}
		}
		if e.kind == 0 && starts(e) {
			open = append(open, start{ts: e.ts})
		}
		byKey[e.k] = open
	}
	return counts
}

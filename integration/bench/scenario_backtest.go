package main

import "fmt"

// contest holds one workload in Sequent and, unless it is skipped, in DuckDB.
type contest struct {
	*trial
	sequent *sequentServer
	duckDB  *duckDB
}

func (t *trial) newContest(w workload, columns string) (c contest, err error) {
	c.trial = t
	if c.sequent, err = t.loadedSequent(w, columns); err != nil {
		return c, err
	}
	c.duckDB, err = t.loadedDuckDB(w, columns)
	return c, err
}

// compare times a query on both, which must each count want matches.
func (c contest) compare(work string, q query, want int64, goal target) error {
	ours, err := c.timeCount(c.sequent, q.countInSequent(), want)
	if err != nil {
		return err
	}
	r := result{work: fmt.Sprintf("%s (%d matches)", work, want), ours: ours.rate(c.Events), against: "DuckDB", target: goal}
	for i := 0; c.duckDB != nil && i < len(q.duckDB); i++ {
		theirs, err := c.timeCount(c.duckDB, q.duckDB[i], want)
		if err != nil {
			return err
		}
		if rate := theirs.rate(c.Events); rate.value > r.theirs.value {
			r.theirs = rate
		}
	}
	c.add(r)
	return nil
}

func backtestQueries(t *trial) error {
	w := t.workload()
	c, err := t.newContest(w, standardColumns)
	if err != nil {
		return err
	}
	want := w.expected(standardWindow, 0)
	if err := c.compare("Backtest of Q1", q1(standardWindow, ""), want.q1, target{least: 6}); err != nil {
		return err
	}
	return c.compare("Backtest of Q2", q2(standardWindow), want.q2, target{least: 6})
}

// timeQueries gives the cost of Q1 and of Q2 on a server that holds the workload.
func (s *sequentServer) timeQueries(w workload, window int) (costs [2]cost, err error) {
	want := w.expected(window, 0)
	if costs[0], err = s.trial.timeCount(s, q1(window, "").countInSequent(), want.q1); err != nil {
		return costs, err
	}
	costs[1], err = s.trial.timeCount(s, q2(window).countInSequent(), want.q2)
	return costs, err
}

func longWindow(t *trial) error {
	var costs [2][2]cost
	for i, factor := range []int{1, 100} {
		w := t.workload()
		w.keys *= factor
		s, err := t.loadedSequent(w, standardColumns)
		if err != nil {
			return err
		}
		if costs[i], err = s.timeQueries(w, standardWindow*factor); err != nil {
			return err
		}
		t.stopAll()
	}
	for q := range 2 {
		t.add(result{
			work: fmt.Sprintf("Backtest of Q%d, 100 times the window and keys", q+1), ours: costs[1][q].elapsed(),
			against: "the standard ones", theirs: costs[0][q].elapsed(), target: target{most: 2},
		})
	}
	return nil
}

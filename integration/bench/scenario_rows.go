package main

import "fmt"

const (
	selectHalf = "SELECT ts, kind, k, v FROM events WHERE v < 500"
	matchHalf  = "EVENT events WHERE v < 500 RETURN ts, kind, k, v"
)

// fetcher sends a query's rows to the client.
type fetcher interface {
	counter
	fetch(query string) (int64, error)
}

func (t *trial) timeFetch(f fetcher, query string, want int) (figure, error) {
	spent, err := t.fastest(f, func() error {
		got, err := f.fetch(query)
		if err != nil {
			return err
		}
		return agree(query, got, int64(want))
	})
	return spent.rate(want), err
}

// manyRows returns half of the workload to the client.
func manyRows(t *trial) error {
	w, want := t.workload(), 0
	for e := range w.all() {
		if e.v < 500 {
			want++
		}
	}
	c, err := t.newContest(w, standardColumns)
	if err != nil {
		return err
	}
	selected, err := t.timeFetch(c.sequent, selectHalf, want)
	if err != nil {
		return err
	}
	matched, err := t.timeFetch(c.sequent, matchHalf, want)
	if err != nil {
		return err
	}
	var duckDB figure
	if c.duckDB != nil {
		if duckDB, err = t.timeFetch(c.duckDB, selectHalf, want); err != nil {
			return err
		}
	}
	t.stopAll()
	mariaDB, err := t.mariaDBFetch(w, want)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("Returning %d rows of ", want)
	t.add(result{work: work + "SELECT", ours: selected, against: "DuckDB, CSV to a pipe", theirs: duckDB})
	t.add(result{work: work + "SELECT", ours: selected, against: "MariaDB", theirs: mariaDB, target: target{least: 2}})
	t.add(result{work: work + "an EVENT query", ours: matched, against: "MariaDB's SELECT", theirs: mariaDB})
	return nil
}

func (t *trial) mariaDBFetch(w workload, want int) (figure, error) {
	if t.MariaDB == "" {
		return figure{}, nil
	}
	send, err := t.byLoadData(w)
	if err != nil {
		return figure{}, err
	}
	s, err := t.startMariaDB()
	if err != nil {
		return figure{}, err
	}
	if err := send(s); err != nil {
		return figure{}, err
	}
	return t.timeFetch(s, selectHalf, want)
}

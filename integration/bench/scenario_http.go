package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
)

func (e event) appendJSON(out []byte) []byte {
	return fmt.Appendf(out, `{"ts":%d,"kind":"E%d","k":%d,"v":%d}`, e.ts, e.kind, e.k, e.v)
}

// httpBatches sends JSON Lines on one connection, each request with its login.
func httpBatches(t *trial) error {
	inserts, err := t.ownInsertRate()
	if err != nil {
		return err
	}
	w := t.workload()
	bodies, n := make([][]byte, w.events/batchRows), 0
	for e := range w.all() {
		bodies[n/batchRows] = append(e.appendJSON(bodies[n/batchRows]), '\n')
		n++
	}
	s, err := t.liveSequent("")
	if err != nil {
		return err
	}
	if err := s.exec("CREATE USER shipper IDENTIFIED BY 'password'", "GRANT INSERT ON events TO shipper"); err != nil {
		return err
	}
	spent, err := s.timeIngest(func(*server) error {
		for _, body := range bodies {
			if err := s.post(body); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	t.add(result{work: "1000-record HTTP requests, Q1 and Q2 live", ours: spent.rate(w.events), against: "own 1000-row INSERTs", theirs: inserts, target: target{least: 0.5}})
	return s.checkLive(w)
}

func (s *sequentServer) post(body []byte) error {
	request, err := http.NewRequestWithContext(s.trial.ctx, http.MethodPost, fmt.Sprintf("http://%s/ingest/sequent/events", s.http), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth("shipper", "password")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	answer, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("/ingest answered %s: %s", reply.Status, answer)
	}
	return err
}

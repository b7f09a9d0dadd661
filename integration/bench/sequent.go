package main

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

func buildSequent(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "sequent")
	build := exec.CommandContext(ctx, "go", "build", "-tags", "gms_pure_go", "-o", binary, "github.com/sequentdb/sequent/cmd/sequent")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building sequent (run this inside its module, or give --sequent): %w\n%s", err, out)
	}
	return binary, nil
}

// sequentServer is the real binary with its default settings.
type sequentServer struct {
	*server
	dataDir string
	http    net.Addr
}

// startSequent starts a server with no data and runs the statements on it.
func (t *trial) startSequent(statements ...string) (*sequentServer, error) {
	dataDir, err := os.MkdirTemp(t.scratch, "sequent")
	if err != nil {
		return nil, err
	}
	s, err := t.openSequent(dataDir)
	if err != nil {
		return nil, err
	}
	return s, s.exec(statements...)
}

func (t *trial) openSequent(dataDir string, flags ...string) (*sequentServer, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	web, err := freeAddress()
	if err != nil {
		return nil, err
	}
	arguments := append([]string{"serve", "--data", dataDir, "--listen", address.String(), "--http", web.String()}, flags...)
	cmd := exec.CommandContext(t.ctx, t.Sequent, arguments...)
	s, err := t.startServer(cmd, address, "sequent")
	return &sequentServer{s, dataDir, web}, err
}

// loadedSequent starts a server that holds the workload and has no patterns.
func (t *trial) loadedSequent(w workload, columns string) (*sequentServer, error) {
	file, err := t.csvFile(w)
	if err != nil {
		return nil, err
	}
	s, err := t.startSequent(createStream("events", columns))
	if err != nil {
		return nil, err
	}
	return s, s.loadFile(file, "events")
}

// liveSequent starts a server with Q1 and Q2 live on an empty stream.
func (t *trial) liveSequent(streamOptions string) (*sequentServer, error) {
	return t.startSequent(createStream("events", standardColumns)+streamOptions,
		"CREATE PATTERN q1 AS "+q1(standardWindow, "").sequent, "CREATE PATTERN q2 AS "+q2(standardWindow).sequent)
}

func createStream(name, columns string) string {
	return fmt.Sprintf("CREATE STREAM %s (%s) TIME ts MILLISECONDS", name, columns)
}

// timeIngest measures from the first byte sent until every pattern has matched all of it.
func (s *sequentServer) timeIngest(send func(*server) error) (cost, error) {
	return s.timed(func() error {
		if err := send(s.server); err != nil {
			return err
		}
		return s.catchUp()
	})
}

func (s *sequentServer) catchUp() error {
	return s.trial.poll("the patterns to catch up", func() (bool, error) {
		_, caughtUp, err := s.progress()
		return caughtUp, err
	})
}

// progress sums the matches of all patterns, and says whether each has caught up.
func (s *sequentServer) progress() (matches int64, caughtUp bool, err error) {
	rows, err := s.db.QueryContext(s.trial.ctx, "SHOW PATTERNS")
	if err != nil {
		return 0, false, s.refusal("SHOW PATTERNS", err)
	}
	defer rows.Close()
	var name, state, failure sql.NullString
	var count, lag sql.NullInt64
	fields, err := scanByName(rows, map[string]any{"name": &name, "state": &state, "error": &failure, "matches": &count, "lag_events": &lag})
	if err != nil {
		return 0, false, err
	}
	caughtUp = true
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return 0, false, err
		}
		if state.String == "failed" {
			return 0, false, fmt.Errorf("pattern %s failed: %s", name.String, failure.String)
		}
		matches += count.Int64
		caughtUp = caughtUp && state.String == "running" && lag.Int64 == 0
	}
	return matches, caughtUp, rows.Err()
}

// scanByName gives the arguments for Scan that keep only the wanted columns.
func scanByName(rows *sql.Rows, wanted map[string]any) ([]any, error) {
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	fields := slices.Repeat([]any{new(any)}, len(columns))
	for name, field := range wanted {
		at := slices.Index(columns, name)
		if at < 0 {
			return nil, fmt.Errorf("the result has no column %s", name)
		}
		fields[at] = field
	}
	return fields, nil
}

// checkLive compares the stream and the tables of Q1 and Q2 with the workload.
func (s *sequentServer) checkLive(w workload) error {
	want := w.expected(standardWindow, 0)
	for table, rows := range map[string]int64{"events": int64(w.events), "q1": want.q1, "q2": want.q2} {
		if err := s.checkRows(table, rows); err != nil {
			return err
		}
	}
	return nil
}

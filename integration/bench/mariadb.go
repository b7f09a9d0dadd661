package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// startMariaDB starts a server with an empty InnoDB table. It syncs each commit, as Sequent does,
// and is spared all other work: no index, no binary log, and room for the whole table in memory.
func (t *trial) startMariaDB() (*server, error) {
	const database = "bench"
	dataDir, err := os.MkdirTemp(t.scratch, "mariadb")
	if err != nil {
		return nil, err
	}
	// A folder is a database. With grants off, no system tables need installing.
	if err := os.Mkdir(filepath.Join(dataDir, database), 0o700); err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	args := []string{
		"--no-defaults", "--datadir=" + dataDir, "--secure-file-priv=" + dataDir, "--socket=./socket", "--skip-grant-tables",
		"--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", address.Port), "--skip-name-resolve", "--local-infile=1",
		"--innodb-flush-log-at-trx-commit=1", "--skip-log-bin", "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=512M",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	s, err := t.startServer(exec.CommandContext(t.ctx, t.MariaDB, args...), address, database)
	if err != nil {
		return nil, err
	}
	return s, s.exec("CREATE TABLE events (" + standardColumns + ") ENGINE = InnoDB")
}

// mariaDBIngest gives MariaDB's rate for the rows that send writes, or nothing if it is skipped.
func (t *trial) mariaDBIngest(rows int, send func(*server) error) (figure, error) {
	if t.MariaDB == "" {
		return figure{}, nil
	}
	defer t.stopAll()
	s, err := t.startMariaDB()
	if err != nil {
		return figure{}, err
	}
	spent, err := s.timed(func() error { return send(s) })
	if err != nil {
		return figure{}, err
	}
	return spent.rate(rows), s.checkRows("events", int64(rows))
}

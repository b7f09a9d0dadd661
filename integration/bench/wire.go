package main

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"
)

const connections = 16

// server is Sequent or MariaDB. One client drives both, over TCP.
type server struct {
	*child
	trial *trial
	db    *sql.DB
}

// startServer returns once the server answers.
func (t *trial) startServer(cmd *exec.Cmd, address *net.TCPAddr, database string) (*server, error) {
	c, err := t.start(cmd)
	if err != nil {
		return nil, err
	}
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr, cfg.DBName, cfg.Logger = "root", "tcp", address.String(), database, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	s := &server{child: c, trial: t, db: sql.OpenDB(connector)}
	s.db.SetMaxIdleConns(connections)
	t.cleanups = append(t.cleanups, func() { _ = s.db.Close() })
	return s, t.poll("the server to start", func() (bool, error) {
		select {
		case <-c.exited:
			return false, c.failure(errors.New("it ended while starting"))
		default:
			err := s.db.PingContext(t.ctx)
			return err == nil || strings.Contains(err.Error(), "standby; the primary is"), nil
		}
	})
}

func (s *server) refusal(statement string, err error) error {
	if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
		err = s.failure(err)
	}
	return fmt.Errorf("%.200s: %w", statement, err)
}

func (s *server) exec(statements ...string) error {
	for _, statement := range statements {
		if _, err := s.db.ExecContext(s.trial.ctx, statement); err != nil {
			return s.refusal(statement, err)
		}
	}
	return nil
}

func (s *server) count(query string) (n int64, err error) {
	if err := s.db.QueryRowContext(s.trial.ctx, query).Scan(&n); err != nil {
		return 0, s.refusal(query, err)
	}
	return n, nil
}

func (s *server) checkRows(table string, want int64) error {
	got, err := s.count("SELECT COUNT(*) FROM " + table)
	if err != nil {
		return err
	}
	return agree(filepath.Base(s.cmd.Path)+"'s "+table, got, want)
}

// fetch reads a whole result and counts its rows.
func (s *server) fetch(query string) (n int64, err error) {
	rows, err := s.db.QueryContext(s.trial.ctx, query)
	if err != nil {
		return 0, s.refusal(query, err)
	}
	defer rows.Close()
	for rows.Next() {
		n++
	}
	return n, rows.Err()
}

func (s *server) loadFile(path, table string) error {
	mysql.RegisterLocalFile(path)
	defer mysql.DeregisterLocalFile(path)
	return s.exec(fmt.Sprintf("LOAD DATA LOCAL INFILE %s INTO TABLE %s FIELDS TERMINATED BY ','", quoteText(path), table))
}

// execConcurrently shares the statements out among all the connections.
func (s *server) execConcurrently(statements []string) error {
	queue := make(chan string, len(statements))
	for _, statement := range statements {
		queue <- statement
	}
	close(queue)
	group, ctx := errgroup.WithContext(s.trial.ctx)
	for range connections {
		group.Go(func() error {
			conn, err := s.db.Conn(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			for statement := range queue {
				if _, err := conn.ExecContext(ctx, statement); err != nil {
					return s.refusal(statement, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// insertPrepared sends the workload as executions of one server-side prepared statement.
func (s *server) insertPrepared(w workload) error {
	const columns = 4
	text := "INSERT INTO events VALUES (?,?,?,?)" + strings.Repeat(",(?,?,?,?)", batchRows-1)
	statement, err := s.db.PrepareContext(s.trial.ctx, text)
	if err != nil {
		return s.refusal(text, err)
	}
	defer statement.Close()
	var kindNames [kinds]any
	for i := range kindNames {
		kindNames[i] = fmt.Sprintf("E%d", i)
	}
	args := make([]any, 0, columns*batchRows)
	for e := range w.all() {
		if args = append(args, int64(e.ts), kindNames[e.kind], int64(e.k), int64(e.v)); len(args) == cap(args) {
			if _, err := statement.ExecContext(s.trial.ctx, args...); err != nil {
				return s.refusal(text, err)
			}
			args = args[:0]
		}
	}
	return nil
}

func quoteText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// duckDB is a command-line session on one thread, with its tables in memory.
type duckDB struct {
	*child
	input  io.Writer
	output *bufio.Scanner
}

func (t *trial) startDuckDB() (*duckDB, error) {
	cmd := exec.CommandContext(t.ctx, t.DuckDB, "-init", os.DevNull, "-batch", "-bail", "-csv", "-noheader")
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c, err := t.start(cmd)
	if err != nil {
		return nil, err
	}
	d := &duckDB{c, input, bufio.NewScanner(output)}
	return d, d.run("SET threads = 1; SET autoinstall_known_extensions = false", func([]byte) {})
}

// loadedDuckDB returns nil if DuckDB is skipped.
func (t *trial) loadedDuckDB(w workload, columns string) (*duckDB, error) {
	if t.DuckDB == "" {
		return nil, nil
	}
	file, err := t.csvFile(w)
	if err != nil {
		return nil, err
	}
	d, err := t.startDuckDB()
	if err != nil {
		return nil, err
	}
	return d, d.loadFile(file, "events", columns)
}

func (d *duckDB) loadFile(path, table, columns string) error {
	path = strings.ReplaceAll(path, "'", "''")
	return d.run(fmt.Sprintf("CREATE TABLE %s (%s); COPY %[1]s FROM '%[3]s' (HEADER false, AUTO_DETECT false)", table, columns, path), func([]byte) {})
}

// run passes on each line of the statements' output.
func (d *duckDB) run(statements string, line func([]byte)) error {
	const end = "end-of-output"
	if _, err := fmt.Fprintf(d.input, "%s;\n.print %s\n", statements, end); err != nil {
		return d.failure(err)
	}
	for d.output.Scan() {
		if string(d.output.Bytes()) == end {
			return nil
		}
		line(d.output.Bytes())
	}
	return d.failure(io.ErrUnexpectedEOF)
}

func (d *duckDB) count(query string) (int64, error) {
	var answer string
	if err := d.run(query, func(line []byte) { answer = string(line) }); err != nil {
		return 0, err
	}
	return strconv.ParseInt(answer, 10, 64)
}

// fetch reads a whole result as CSV and counts its rows.
func (d *duckDB) fetch(query string) (n int64, err error) {
	err = d.run("COPY ("+query+") TO '/dev/stdout' (HEADER false)", func([]byte) { n++ })
	return n, err
}

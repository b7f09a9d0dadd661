package main

import (
	"bufio"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

const (
	kinds        = 20
	standardKeys = 1000
	values       = 1000
	// standardWindow is in milliseconds, like ts.
	standardWindow = 10_000
	batchRows      = 1000
)

// event is a row of (ts, kind, k, v). Its ts is its index, in milliseconds.
type event struct{ ts, kind, k, v int }

// workload is a seeded series of events with uniform kinds, keys and values.
type workload struct {
	events, keys int
	seed         uint64
	// shuffle is the size of the groups of events that arrive in random order, or 0.
	shuffle int
	// textKeys writes k as user-0042, and cents writes v in hundredths.
	textKeys, cents bool
}

// all yields the events in order of arrival. The events themselves do not depend on that order.
func (w workload) all() iter.Seq[event] {
	return func(yield func(event) bool) {
		content, order := rand.New(rand.NewPCG(w.seed, 1)), rand.New(rand.NewPCG(w.seed, 2))
		group := make([]event, 0, max(w.shuffle, 1))
		for ts := range w.events {
			group = append(group, event{ts, content.IntN(kinds), content.IntN(w.keys), content.IntN(values)})
			if len(group) < cap(group) && ts < w.events-1 {
				continue
			}
			order.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
			for _, e := range group {
				if !yield(e) {
					return
				}
			}
			group = group[:0]
		}
	}
}

// appendRow writes an event's values with commas between them, and text in the given quotes.
func (w workload) appendRow(out []byte, e event, quote string) []byte {
	out = strconv.AppendInt(out, int64(e.ts), 10)
	out = append(append(append(out, ','), quote...), 'E')
	out = strconv.AppendInt(out, int64(e.kind), 10)
	out = append(append(out, quote...), ',')
	if w.textKeys {
		out = fmt.Appendf(out, "%suser-%04d%s", quote, e.k, quote)
	} else {
		out = strconv.AppendInt(out, int64(e.k), 10)
	}
	if w.cents {
		return fmt.Appendf(out, ",%d.%02d", e.v/100, e.v%100)
	}
	return strconv.AppendInt(append(out, ','), int64(e.v), 10)
}

// insertStatements are made ahead, so that the client's own work is not measured.
func (w workload) insertStatements(rowsEach int) (statements []string) {
	var text []byte
	n := 0
	for e := range w.all() {
		if n%rowsEach == 0 {
			text = append(text[:0], "INSERT INTO events VALUES "...)
		}
		text = append(w.appendRow(append(text, '('), e, "'"), "),"...)
		if n++; n%rowsEach == 0 || n == w.events {
			statements = append(statements, string(text[:len(text)-1]))
		}
	}
	return statements
}

// csvFile writes the workload, once in a run.
func (t *trial) csvFile(w workload) (string, error) {
	path := filepath.Join(t.dir, fmt.Sprintf("events-%d-%d-%d-%t-%t.csv", w.events, w.keys, w.shuffle, w.textKeys, w.cents))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, w.writeCSV(path, func(event) bool { return true })
}

func (w workload) writeCSV(path string, keep func(event) bool) error {
	return writeFile(path, func(out *bufio.Writer) {
		for e := range w.all() {
			if keep(e) {
				_, _ = out.Write(append(w.appendRow(out.AvailableBuffer(), e, ""), '\n')) // Flush reports errors.
			}
		}
	})
}

// linesFile writes a file of the scenario's own.
func (t *trial) linesFile(name string, lines int, appendLine func(out []byte, line int) []byte) (string, error) {
	path := filepath.Join(t.scratch, name)
	return path, writeFile(path, func(out *bufio.Writer) {
		for line := range lines {
			_, _ = out.Write(append(appendLine(out.AvailableBuffer(), line), '\n')) // Flush reports errors.
		}
	})
}

// writeFile syncs the file, or the kernel would write it out during a measurement.
func writeFile(path string, fill func(*bufio.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	fill(out)
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed FlinkJob.java
var flinkJob []byte

func flinkVersion(_ context.Context, home string) (string, error) {
	if home == "" {
		return "", errors.New("FLINK_HOME is not set")
	}
	jars, _ := filepath.Glob(filepath.Join(home, "lib", "flink-cep-*.jar"))
	if len(jars) == 0 {
		return "", fmt.Errorf("%s has no lib/flink-cep jar", home)
	}
	_, err := exec.LookPath("javac")
	return versionPattern.FindString(filepath.Base(jars[0])), err
}

// flinkRate gives the rate of Flink CEP on Q1 and Q2 together, or nothing if it is skipped.
func (t *trial) flinkRate(w workload) (figure, error) {
	if t.Flink == "" {
		return figure{}, nil
	}
	file, err := t.csvFile(w)
	if err != nil {
		return figure{}, err
	}
	source := filepath.Join(t.scratch, "FlinkJob.java")
	if err := os.WriteFile(source, flinkJob, 0o600); err != nil {
		return figure{}, err
	}
	classPath := filepath.Join(t.Flink, "lib", "*") + string(os.PathListSeparator) + t.scratch
	if _, err := t.output("javac", "-proc:none", "-cp", classPath, source); err != nil {
		return figure{}, err
	}
	out, err := t.output("java", "-Xmx2g", "-XX:+UseParallelGC", "-Djava.io.tmpdir="+t.scratch, "-cp", classPath,
		"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"FlinkJob", file, strconv.Itoa(standardWindow))
	if err != nil {
		return figure{}, err
	}
	var got matchCounts
	var wall, cpu int64
	_, answer, _ := strings.Cut(out, "result:")
	if _, err := fmt.Sscan(answer, &got.q1, &got.q2, &wall, &cpu); err != nil {
		return figure{}, fmt.Errorf("reading Flink's output %q: %w", out, err)
	}
	want := w.expected(standardWindow, 0)
	return cost{time.Duration(wall), time.Duration(cpu)}.rate(w.events),
		errors.Join(agree("Flink's Q1", got.q1, want.q1), agree("Flink's Q2", got.q2, want.q2))
}

// output runs a program to its end.
func (t *trial) output(program string, args ...string) (string, error) {
	var out strings.Builder
	cmd := exec.CommandContext(t.ctx, program, args...)
	cmd.Stdout = &out
	c, err := t.start(cmd)
	if err != nil {
		return "", err
	}
	if <-c.exited; !cmd.ProcessState.Success() {
		return "", c.failure(errors.New(cmd.ProcessState.String()))
	}
	return out.String(), nil
}

// Command bench measures a real Sequent server and its installed peers on the same work, checks
// that their answers agree, and prints the ratios as a Markdown table.
//
//	go run -tags gms_pure_go ./integration/bench
//	go run -tags gms_pure_go ./integration/bench --sequent ./sequent --events 200000 backtest load
//
// Every server it starts listens on 127.0.0.1 and keeps its files in one temporary directory. It
// fails when answers differ or a scenario cannot run. A missed target is only reported.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type config struct {
	Scenarios []string `arg:"" optional:"" help:"What to run, by default all of: ${scenarios}."`

	Events     int           `default:"2000000" help:"Events in the workload. The scale and restart scenarios also use ten times as many."`
	Seed       uint64        `default:"1" help:"Seed of the workload."`
	Repeats    int           `default:"5" help:"Runs of each query, of which the fastest counts."`
	SingleRows int           `default:"50000" help:"Rows for single-row INSERTs."`
	Patterns   int           `default:"1000" help:"Live patterns in the patterns scenario, up to 1000."`
	LatencyFor time.Duration `default:"6s" help:"Length of each half of the latency scenario."`
	Timeout    time.Duration `default:"10m" help:"Time after which a scenario is given up."`
	Dir        string        `type:"existingdir" help:"Where to put the temporary directory. Its disk decides what a sync costs."`

	Sequent  string   `env:"SEQUENT_BINARY" help:"The sequent binary. By default it is built from this module."`
	DuckDB   string   `name:"duckdb" env:"DUCKDB" default:"duckdb" help:"DuckDB's command-line program."`
	MariaDB  string   `name:"mariadb" env:"MARIADBD" default:"mariadbd" help:"MariaDB's server program."`
	Flink    string   `env:"FLINK_HOME" help:"The folder that holds Flink's lib folder. Flink also needs java and javac on PATH."`
	Trino    string   `env:"TRINO_HOME" help:"The folder that holds Trino's lib and plugin folders. Trino also needs java on PATH."`
	SkipPeer []string `enum:"duckdb,mariadb,flink,trino" help:"Peers to leave out: ${enum}."`
}

type scenario struct {
	name string
	run  func(*trial) error
}

var scenarios = []scenario{
	{"backtest", backtestQueries},
	{"load", loadData},
	{"inserts", textInserts},
	{"prepared", preparedInserts},
	{"single", singleInserts},
	{"latency", subscriberLatency},
	{"patterns", manyPatterns},
	{"window", longWindow},
	{"scale", tenTimesTheEvents},
	{"disk", diskUse},
	{"strings", stringKeys},
	{"double", doubleComparisons},
	{"decimal", decimalComparisons},
	{"run", runOfEvents},
	{"when", whenCondition},
	{"tied", tiedSteps},
	{"burst", burst},
	{"dashboard", dashboards},
	{"history", longHistory},
	{"pack", rulePack},
	{"keyed", keyedLoad},
	{"definitions", manyDefinitions},
	{"busy", scansBesideInserts},
	{"recognize", recognizeShapes},
	{"recognize-live", recognizeLive},
	{"recognize-scale", recognizeAtScale},
	{"recognize-memory", recognizeMemory},
	{"by", keysPerStep},
	{"tumble", windowsOfKeys},
	{"table", listOfKeys},
	{"lists", longLists},
	{"streams", streamPerKind},
	{"shuffled", shuffledArrival},
	{"rows", manyRows},
	{"restart", restartAfterKill},
	{"kafka", kafkaSource},
	{"replicated", replicated},
	{"http", httpBatches},
	{"neighbour", slowNeighbour},
	{"delete", deleteBesideInserts},
	{"memory", boundedMemory},
}

func scenarioNames() []string {
	names := make([]string, len(scenarios))
	for i, s := range scenarios {
		names[i] = s.name
	}
	return names
}

// Validate is called by the flag parser.
func (c *config) Validate() error {
	for _, name := range c.Scenarios {
		if !slices.Contains(scenarioNames(), name) {
			return fmt.Errorf("there is no scenario %q; choose from %s", name, strings.Join(scenarioNames(), ", "))
		}
	}
	switch {
	case c.Events < batchRows || c.Events%batchRows != 0:
		return fmt.Errorf("--events must be a positive multiple of %d", batchRows)
	case c.Patterns < 1 || c.Patterns > standardKeys:
		return fmt.Errorf("--patterns must be from 1 to %d", standardKeys)
	case c.Repeats < 1 || c.SingleRows < 1 || c.LatencyFor < 10*time.Millisecond:
		return errors.New("--repeats and --single-rows must be at least 1, and --latency-for at least 10ms")
	}
	return nil
}

func main() {
	var cfg config
	cli := kong.Parse(&cfg, kong.Name("bench"), kong.Description("Measure Sequent and its peers side by side."),
		kong.Vars{"scenarios": strings.Join(scenarioNames(), ", ")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, cfg, os.Stdout, slog.Default())
	stop()
	cli.FatalIfErrorf(err)
}

// run goes on after a scenario fails, so that one fault does not cost the other figures.
func run(ctx context.Context, cfg config, out io.Writer, log *slog.Logger) error {
	dir, err := os.MkdirTemp(cfg.Dir, "sequent-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{config: cfg, dir: dir, log: log}
	if b.Sequent == "" {
		if b.Sequent, err = buildSequent(ctx, dir); err != nil {
			return err
		}
	}
	b.findPeers(ctx)

	var failures []error
	for _, s := range scenarios {
		if ctx.Err() != nil || len(cfg.Scenarios) > 0 && !slices.Contains(cfg.Scenarios, s.name) {
			continue
		}
		log.Info("running", "scenario", s.name)
		if err := b.runScenario(ctx, s); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			b.report.note("The %s scenario failed.", s.name)
		}
	}
	_, err = io.WriteString(out, b.report.markdown(ctx, cfg))
	return errors.Join(append(failures, err, ctx.Err())...)
}

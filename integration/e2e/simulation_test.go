package e2e

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/storagetest"
)

var (
	simulationSeeds = flag.Uint64("simulation.seeds", 3, "how many seeds each simulation runs")
	simulationSteps = flag.Int("simulation.steps", 120, "how many statements each seed runs")
)

// TestCrashSimulation runs one random script on two servers. One never fails.
// The other loses power or runs out of disk in the middle of statements, and
// starts again with other block sizes and checkpoints. They must stay alike.
func TestCrashSimulation(t *testing.T) {
	for seed := range *simulationSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSimulation(t, seed)
			s.startShaky(storagetest.NewDisk())
			t.Cleanup(func() { _ = s.server.Close() })
			s.begin()
			for range *simulationSteps {
				switch roll := s.IntN(100); {
				case roll < 20:
					s.passTime(time.Duration(s.IntN(6)) * 500 * time.Millisecond)
				case roll < 30:
					s.crashDuring(s.script.next())
				default:
					s.onBoth(s.script.next())
				}
			}
			s.requireAlike()
			require.NotEqual(t, "0", s.steady.Value("SELECT COUNT(*) FROM base"))
		})
	}
}

type simulation struct {
	*rand.Rand
	t      *testing.T
	script *script
	wall   atomic.Int64

	steady, shaky *servertest.Client
	server        *instance.Instance
	disk          *storagetest.Disk
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), t: t}
	s.script = &script{Rand: rand.New(rand.NewPCG(seed, 1)), now: s.now}
	s.wall.Store(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	s.steady = servertest.Start(t, func(c *instance.Config) {
		c.Storage.FS, c.Engine.Now = storagetest.NewDisk().FS(), s.now
	}).Connect()
	return s
}

func (s *simulation) begin() {
	s.passTime(longestDelay)
	s.steady.Script(simulationSchema)
	s.shaky.Script(simulationSchema)
}

func (s *simulation) now() time.Time { return time.UnixMicro(s.wall.Load()) }

func (s *simulation) shakyConfig(disk *storagetest.Disk) instance.Config {
	config := instance.Config{Data: "data", Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	config.Storage.FS, config.Storage.BlockRows = disk.FS(), pick(s.Rand, 4, 32, 0)
	config.Engine.Now, config.Engine.CheckpointEvents = s.now, pick[uint64](s.Rand, 1, 30, 0)
	config.Engine.RetentionPeriod = pick(s.Rand, time.Millisecond, 0)
	return config
}

func (s *simulation) startShaky(disk *storagetest.Disk) {
	server, err := instance.Start(s.shakyConfig(disk))
	require.NoError(s.t, err)
	s.server, s.disk, s.shaky = server, disk, servertest.Connect(s.t, server.SQL.Addr().String())
}

// passTime has both servers see the new time. Otherwise it would be chance
// whether a crash came before or after a clock's move, and either is right.
func (s *simulation) passTime(d time.Duration) {
	s.wall.Add(d.Microseconds())
	s.onBoth([]string{"SHOW PATTERNS"})
}

func (s *simulation) run(c *servertest.Client, statements []string) error {
	for _, statement := range statements {
		if _, err := c.Try(s.t.Context(), statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) onBoth(statements []string) {
	err := s.run(s.steady, statements)
	if err != nil {
		require.Regexp(s.t, "^ALTER PATTERN", statements[0], "%v", err) // it may not exist
	}
	require.Equal(s.t, err, s.run(s.shaky, statements), statements)
}

// crashDuring requires that the statements took effect wholly or not at all, and wholly if acknowledged.
func (s *simulation) crashDuring(statements []string) {
	before := snapshot(s.steady)
	if s.IntN(4) == 0 {
		s.disk.FailAfter(s.IntN(3))
	}
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		err = s.run(s.shaky, statements)
	}()
	acknowledged := false
	select {
	case <-answered:
		acknowledged = err == nil
	case <-time.After(time.Duration(s.IntN(pick(s.Rand, 300, 3000, 30000))) * time.Microsecond):
	}
	survivor := s.disk.CrashKeeping(pick(s.Rand, 0, 0, 50, 100), s.Uint64())
	<-answered
	s.shaky.Disconnect()
	_ = s.server.Close() // its disk may be full
	s.startShaky(survivor)
	s.afterStart(statements, before, acknowledged)
}

// afterStart brings the steady server to where the other is, which has started anew in the middle of some statements.
func (s *simulation) afterStart(statements, before []string, acknowledged bool) {
	tookEffect := acknowledged || !slices.Equal(before, snapshot(s.shaky))
	if tookEffect {
		_ = s.run(s.steady, statements)
	}
	s.requireAlike(statements...)
	s.passTime(longestDelay) // after a start, clocks ignore the wall clock for that long
	if !tookEffect {
		s.onBoth(statements)
	}
}

func (s *simulation) requireAlike(after ...string) {
	require.Equal(s.t, strings.Join(snapshot(s.steady), "\n"), strings.Join(snapshot(s.shaky), "\n"), "after %v", after)
}

// snapshot returns all that a client can see.
func snapshot(c *servertest.Client) []string {
	var lines []string
	add := func(statement string) { lines = append(append(lines, statement), c.Lines(statement)...) }
	for _, stream := range simulationStreams {
		add("SHOW CREATE STREAM " + stream)
		add("SELECT * FROM " + stream)
	}
	add("SELECT * FROM limits")
	patterns := c.Query("SHOW PATTERNS").Only("name", "state", "matches", "late_events", "clock", "error")
	for _, row := range patterns.Rows {
		add("SHOW CREATE PATTERN " + row[0])
		add("SHOW LATE EVENTS FOR " + row[0])
		add("SELECT * FROM " + row[0])
		add("BACKTEST " + row[0])
	}
	return append(lines, patterns.Lines()...)
}

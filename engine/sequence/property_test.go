package sequence_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/engine/sequence/sequencetest"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

var cases = flag.Uint64("cases", 1500, "how many random cases the property tests try")

const second = sequencetest.Second

// scenario is a random query with the events of its streams.
type scenario struct {
	seed    uint64
	random  *rand.Rand
	query   *sequencetest.Query
	program *sequence.Program
	events  []sequencetest.Event
	clock   int64
}

func newScenario(seed uint64) *scenario {
	r := rand.New(rand.NewPCG(seed, 1))
	s := &scenario{seed: seed, random: r, query: sequencetest.RandomQuery(r)}
	s.program, s.events = s.query.Program(), sequencetest.RandomEvents(r, 10+r.IntN(25))
	s.clock = s.events[len(s.events)-1].Time + r.Int64N(5)
	s.events = slices.DeleteFunc(s.events, func(e sequencetest.Event) bool { return !s.query.Reads(e.Stream) })
	return s
}

func (s *scenario) String() string {
	return fmt.Sprintf("seed %d: %s\nevents %v\nclock %d", s.seed, s.query.SQL(), s.events, s.clock)
}

func (s *scenario) want() []sequencetest.Match { return s.query.Matches(s.events, s.clock) }

func (s *scenario) run(t *testing.T, m machine.Machine) {
	for _, e := range s.events {
		require.NoError(t, m.Push(e.Pushed()), s)
	}
	require.NoError(t, m.Advance(s.clock*second))
}

func collect(matches *[]sequencetest.Match) machine.Env {
	return machine.Env{WithEvents: true, Emit: func(m *machine.Match) error {
		*matches = append(*matches, sequencetest.MatchOf(m))
		return nil
	}}
}

func save(m machine.Machine) []byte {
	var out column.Encoder
	m.Save(&out)
	return out.Bytes()
}

func TestMatchesEqualBruteForce(t *testing.T) {
	var withMatches uint64
	for seed := range *cases {
		s := newScenario(seed)
		var got []sequencetest.Match
		m := s.program.New(collect(&got))
		s.run(t, m)
		require.Equal(t, s.want(), got, s)
		if len(got) > 0 {
			withMatches++
		}
		if s.query.Within > 0 {
			require.NoError(t, m.Advance((s.clock+100)*second))
			require.Zero(t, m.Stats(), "all state expires: %s", s)
			require.Equal(t, column.Never, m.Due(), s)
		}
	}
	require.Greater(t, withMatches, *cases/3, "the cases are worth running")
}

func TestClockMovesAndRestartsChangeNothing(t *testing.T) {
	for seed := range *cases {
		s := newScenario(seed)
		var want, got []sequencetest.Match
		calm, m := s.program.New(collect(&want)), s.program.New(collect(&got))
		s.run(t, calm)
		for _, e := range s.events {
			for s.random.IntN(3) == 0 {
				clock := e.Time*second - s.random.Int64N(5)*second/2
				due, stats, matches := m.Due(), m.Stats(), len(got)
				require.NoError(t, m.Advance(clock))
				require.GreaterOrEqual(t, m.Due(), clock, s)
				require.True(t, clock > due || m.Stats() == stats && len(got) == matches, "nothing happens until Due: %s", s)
			}
			if s.random.IntN(4) == 0 {
				saved, stats := save(m), m.Stats()
				m = s.program.New(collect(&got))
				require.NoError(t, m.Load(column.NewDecoder(saved)), s)
				require.Equal(t, saved, save(m), s)
				require.Equal(t, stats.Attempts, m.Stats().Attempts, s)
			}
			pushed := e.Pushed()
			require.NoError(t, m.Push(pushed))
			clear(pushed.Values) // it was only lent
		}
		require.NoError(t, m.Advance(s.clock*second))
		require.Equal(t, want, got, s)
		require.Equal(t, save(calm), save(m), s)
		if s.query.Within > 0 {
			require.NoError(t, m.Advance((s.clock+100)*second))
			require.Zero(t, m.Stats(), s)
		}
	}
}

func TestLookbackCoversAllThatMatters(t *testing.T) {
	for seed := range *cases {
		s := newScenario(seed)
		if s.program.Lookback() == column.Never {
			continue
		}
		from := s.random.Int64N(s.clock + 1)
		early := func(m sequencetest.Match) bool { return m.Time < from }
		var want, got []sequencetest.Match
		s.run(t, s.program.New(collect(&want)))
		s.events = slices.DeleteFunc(s.events, func(e sequencetest.Event) bool { return e.Time*second < from*second-s.program.Lookback() })
		s.run(t, s.program.New(collect(&got)))
		require.True(t, slices.Equal(slices.DeleteFunc(want, early), slices.DeleteFunc(got, early)), "from %d, %s", from, s)
	}
}

func (s *scenario) ask(t *testing.T, q machine.Question) machine.Answer {
	x, err := s.program.Explain(machine.Env{}, q)
	require.NoError(t, err)
	s.run(t, x)
	answer, err := x.Answer()
	require.NoError(t, err)
	return answer
}

func firstIDs(matches []sequencetest.Match) map[int64]bool {
	ids := map[int64]bool{}
	for _, m := range matches {
		ids[m.FirstID] = true
	}
	return ids
}

func TestExplanationsAgreeWithMatches(t *testing.T) {
	for seed := range *cases / 3 {
		s := newScenario(seed)
		want := s.want()
		matched := firstIDs(want)
		// An event that is said to have no match gets none from what comes later.
		future := slices.Clone(s.events)
		for _, e := range sequencetest.RandomEvents(s.random, 6) {
			e.ID, e.Time = e.ID+1000, e.Time+s.clock
			future = append(future, e)
		}
		matchedLater := firstIDs(s.query.Matches(future, s.clock+100))
		outcomes := map[string]int64{}
		for _, e := range s.events {
			rows := s.ask(t, machine.Question{Topic: machine.Miss, Event: e.Pushed().Position}).Miss
			verdict := rows[0]
			require.Equal(t, matched[e.ID], verdict.Outcome == "matched", "event %d, %v, %s", e.ID, rows, s)
			require.False(t, verdict.Outcome == "no match" && matchedLater[e.ID], "event %d, %v, %s", e.ID, rows, s)
			require.NotEmpty(t, verdict.Explanation, "event %d, %v, %s", e.ID, rows, s)
			outcomes[verdict.Outcome]++
		}
		totals := map[string]int64{}
		for _, row := range s.ask(t, machine.Question{Topic: machine.Funnel}).Funnel {
			totals[row.Measure] += row.Count
		}
		require.Equal(t, int64(len(want)), totals["matches"], s)
		if totals["partly followed"] == 0 {
			require.Equal(t, outcomes["matched"], totals["matched"], s)
			require.Equal(t, outcomes["still open"], totals["still open"], s)
		}
	}
}

func TestTruncatedOrNewerStateIsRefused(t *testing.T) {
	for seed := range *cases / 10 {
		s := newScenario(seed)
		var matches []sequencetest.Match
		m := s.program.New(collect(&matches))
		s.run(t, m)
		saved := save(m)
		cut := saved[:s.random.IntN(len(saved))]
		require.ErrorIs(t, s.program.New(machine.Env{}).Load(column.NewDecoder(cut)), column.ErrCorrupt, s)
		saved[0] = 99
		require.ErrorContains(t, s.program.New(machine.Env{}).Load(column.NewDecoder(saved)), "has format 99")
	}
}

// The histories are long enough for the log to wrap, be compacted, grow and shrink.
func TestChainsEqualTheGeneralMachine(t *testing.T) {
	for seed, tried := uint64(0), uint64(0); tried < *cases/25; seed++ {
		s := newScenario(seed)
		if !s.program.UsesChains() || len(s.query.Components) == 1 {
			continue
		}
		tried++
		keys := []int64{2, 40, 600}[s.random.IntN(3)]
		s.query.Partitioned, s.query.Within = true, s.query.Within*keys
		s.program = s.query.Program()
		if s.random.IntN(2) == 0 {
			useTextKeys(s.program)
		}
		var want, got []sequencetest.Match
		general, m := s.program.NewGeneral(collect(&want)), s.program.New(collect(&got))
		var pause int64
		for _, e := range sequencetest.RandomEvents(s.random, 3000) {
			if s.random.IntN(1500) == 0 {
				pause += s.query.Within - 1
			}
			if s.random.IntN(1500) == 0 {
				saved := save(m)
				m = s.program.New(collect(&got))
				require.NoError(t, m.Load(column.NewDecoder(saved)))
			}
			e.K, e.Time = s.random.Int64N(keys), e.Time+pause
			if err := errors.Join(general.Push(e.Pushed()), m.Push(e.Pushed())); err != nil {
				t.Fatal(err)
			}
		}
		require.True(t, slices.Equal(want, got), "seed %d: %s", seed, s.query.SQL())
		require.NoError(t, m.Advance(column.Never))
		require.Zero(t, m.Stats())
	}
}

func useTextKeys(p *sequence.Program) {
	for i, in := range p.Inputs {
		p.Inputs[i].Key = []functions.Expr{func(f *functions.Frame) column.Value {
			return column.TextValue(fmt.Sprint(in.Key[0](f).Bits))
		}}
	}
}

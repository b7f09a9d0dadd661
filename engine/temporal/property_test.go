package temporal_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal"
	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

var rounds = flag.Int("rounds", 1, "multiplies the number of random cases")

type scenario struct {
	*temporaltest.Query
	rand   *rand.Rand
	seed   int
	events []temporaltest.Event
	clock  int64
}

func (s *scenario) String() string {
	return fmt.Sprintf("seed %d: %s\n%v until %d", s.seed, s.SQL("s", temporaltest.Functions), s.events, s.clock)
}

func scenarios(count int) func(func(*scenario) bool) {
	return func(yield func(*scenario) bool) {
		for seed := range count * *rounds {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			s := &scenario{Query: temporaltest.RandomQuery(r, seed%5), rand: r, seed: seed}
			s.events = temporaltest.RandomEvents(r, 1+r.IntN(50), r.Int64N(60)-50)
			s.clock = s.events[len(s.events)-1].Time + max(r.Int64N(40)-10, 0)
			if !yield(s) {
				return
			}
		}
	}
}

type saver interface{ Save(*column.Encoder) }

func saved(s saver) []byte {
	var e column.Encoder
	s.Save(&e)
	return e.Bytes()
}

func answer(t *testing.T, q *temporaltest.Query, events []temporaltest.Event, clock int64, question machine.Question) machine.Answer {
	t.Helper()
	m, err := programOf(q).Explain(discard(), question)
	require.NoError(t, err)
	feed(t, m, events, clock)
	a, err := m.Answer()
	require.NoError(t, err)
	return a
}

func feed(t *testing.T, m machine.Machine, events []temporaltest.Event, clock int64) {
	t.Helper()
	for _, e := range events {
		require.NoError(t, m.Push(eventOf(e)))
	}
	require.NoError(t, m.Advance(clock))
}

func TestMatchesEqualTheModel(t *testing.T) {
	total := 0
	for s := range scenarios(1500) {
		var plain, disturbed []temporaltest.Match
		program := programOf(s.Query)
		steady := program.New(collect(&plain))
		feed(t, steady, s.events, s.clock)
		require.Equal(t, s.Matches(s.events, s.clock), plain, s)
		total += len(plain)

		m := program.New(collect(&disturbed))
		for _, e := range s.events {
			if s.rand.IntN(2) == 0 {
				clock, due, before := e.Time-s.rand.Int64N(5), m.Due(), len(disturbed)
				require.NoError(t, m.Advance(clock))
				require.GreaterOrEqual(t, m.Due(), clock, s)
				require.True(t, clock > due || len(disturbed) == before, s)
			}
			if s.rand.IntN(4) == 0 {
				state, stats := saved(m), m.Stats()
				m = program.New(collect(&disturbed))
				require.NoError(t, m.Load(column.NewDecoder(state)))
				require.Equal(t, stats, m.Stats(), s)
			}
			require.NoError(t, m.Push(eventOf(e)))
		}
		require.NoError(t, m.Advance(s.clock))
		require.Equal(t, plain, disturbed, s)
		require.Equal(t, saved(steady), saved(m), s)
	}
	require.Greater(t, total, 3000, "the random queries should match often")
}

func TestStartsEqualTheModel(t *testing.T) {
	for s := range scenarios(1000) {
		at := s.events[0].Time + s.rand.Int64N(s.clock-s.events[0].Time+10)
		events := slices.DeleteFunc(slices.Clone(s.events), func(e temporaltest.Event) bool { return e.Time > at })
		var got []temporaltest.Start
		for _, start := range answer(t, s.Query, events, s.clock, machine.Question{Topic: machine.Starts, To: at}).Starts {
			got = append(got, temporaltest.Start{K: int64(number(start.Key[0])), Time: start.Time})
		}
		require.Equal(t, s.Evaluate(s.events, at), got, "at %d, %s", at, s)
	}
}

func TestDerivedValuesEqualTheModel(t *testing.T) {
	for s := range scenarios(1500) {
		var c compiler
		call := temporaltest.RandomCall(s.rand, s.seed%3)
		index, key := c.derived(call), []functions.Expr{field(keyColumn)}
		deriver := temporal.NewDeriver(key, c.calls)
		var got []float64
		for _, e := range s.events {
			if s.rand.IntN(8) == 0 {
				state, bytes := saved(deriver), deriver.Bytes()
				deriver = temporal.NewDeriver(key, c.calls)
				require.NoError(t, deriver.Load(column.NewDecoder(state)))
				require.Equal(t, bytes, deriver.Bytes())
			}
			event := eventOf(e)
			require.NoError(t, deriver.Derive(event))
			got = append(got, number(event.Values[index]))
		}
		require.Equal(t, call.Values(s.events), got, "%s on %v", call.SQL(), s.events)
	}
}

func TestMissSaysMatchedExactlyForTheEventsThatDecideAMatch(t *testing.T) {
	for s := range scenarios(150) {
		const longAfter = 500
		firing := *s.Query // the verdict is about an episode's first row
		firing.Repeat, firing.WithResolved = 0, false
		matches, eventually := firing.Matches(s.events, s.clock), firing.Matches(s.events, s.clock+longAfter)
		for _, e := range s.events {
			isHere := func(m temporaltest.Match) bool { return m.ID == e.ID }
			want := "no match"
			if i := slices.IndexFunc(matches, isHere); i >= 0 && !matches[i].AtEnd {
				want = "matched"
			} else if i < 0 && slices.ContainsFunc(eventually, isHere) {
				want = "still open"
			}
			rows := answer(t, s.Query, s.events, s.clock, machine.Question{Topic: machine.Miss, Event: eventOf(e).Position}).Miss
			require.Equal(t, want, rows[0].Outcome, "event %d, %s", e.ID, s)
			require.Greater(t, len(rows), 1)
		}
	}
}

func TestWatchingChangesNoMatch(t *testing.T) {
	for s := range scenarios(300) {
		want := s.Matches(s.events, s.clock)
		for _, topic := range []machine.Topic{machine.Funnel, machine.Miss, machine.Bands} {
			var got []temporaltest.Match
			event := eventOf(s.events[s.rand.IntN(len(s.events))]).Position
			m, err := programOf(s.Query).Explain(collect(&got), machine.Question{Topic: topic, Event: event, From: event.Time - 20, To: s.clock})
			require.NoError(t, err)
			feed(t, m, s.events, s.clock)
			require.Equal(t, want, got, s)
			a, err := m.Answer()
			require.NoError(t, err)
			if topic == machine.Funnel {
				require.Equal(t, machine.FunnelRow{Step: "result", Measure: "matches", Count: int64(len(want))}, a.Funnel[len(a.Funnel)-1])
			}
		}
	}
}

func TestBandsShowTheModelsTruth(t *testing.T) {
	for s := range scenarios(60) {
		s.Filter = nil
		e := s.events[s.rand.IntN(len(s.events))]
		question := machine.Question{Topic: machine.Bands, Event: eventOf(e).Position, From: e.Time - 15, To: e.Time + 15}
		lanes := append([]*temporaltest.Condition{s.When}, partsOf(s.When)...)
		covered := map[int]bool{}
		for _, band := range answer(t, s.Query, s.events, s.clock, question).Bands {
			covered[band.Index] = covered[band.Index] || band.From <= e.Time && e.Time <= band.To
			alone := temporaltest.Query{When: lanes[band.Index], Expire: s.Expire}
			for at := band.From; at < band.To; at++ {
				holds := slices.ContainsFunc(alone.Evaluate(s.events, at), func(start temporaltest.Start) bool { return start.K == e.K })
				require.Equal(t, holds, band.Holds, "%+v at %d, %s", band, at, s)
			}
		}
		for lane := range lanes {
			require.True(t, covered[lane], "lane %d, %s", lane, s)
		}
	}
}

func partsOf(c *temporaltest.Condition) []*temporaltest.Condition {
	if c.Call != nil {
		return []*temporaltest.Condition{c}
	}
	return append(partsOf(c.Left), partsOf(c.Right)...)
}

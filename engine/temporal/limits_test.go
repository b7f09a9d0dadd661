package temporal_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal"
	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// oneOffKeys returns an event for each of some keys, one a second.
func oneOffKeys(count int64) []temporaltest.Event {
	events := make([]temporaltest.Event, count)
	for i := range count {
		events[i] = temporaltest.Event{ID: i + 1, Time: i * second, K: i, V: 1}
	}
	return events
}

func TestTooManyKeysExceedTheBudget(t *testing.T) {
	env := discard()
	env.Budget = 100_000
	m := programOf(&temporaltest.Query{When: part("NEVER", 0, 0, minute)}).New(env)
	var err error
	for events := oneOffKeys(5000); err == nil && len(events) > 0; events = events[1:] {
		err = m.Push(eventOf(events[0]))
	}
	require.ErrorIs(t, err, machine.ErrBudget)
	require.ErrorContains(t, err, "EXPIRE AFTER")
}

func TestExpiryFreesEveryKey(t *testing.T) {
	m := programOf(&temporaltest.Query{When: part("NEVER", 0, 0, minute), Expire: minute}).New(discard())
	feed(t, m, oneOffKeys(5000), 4999*second)
	require.EqualValues(t, 61, m.Stats().Attempts)
	require.NoError(t, m.Advance(day))
	require.Zero(t, m.Stats())
	require.Equal(t, column.Never, m.Due())
}

func TestHistoryIsKeptOnlyAsFarAsTheConditionReaches(t *testing.T) {
	var events []temporaltest.Event
	for i := range int64(20_000) {
		events = append(events, temporaltest.Event{ID: i + 1, Time: i * second, V: i / 5 % 2})
	}
	flapping := join(part("AT_LEAST_PERCENT", 1, 50, 7*second), "AND THEN", part("ON_LAST", 0, 0, 0))
	for limit, when := range map[int64]*temporaltest.Condition{
		3000: join(flapping, "AND THEN", part("ALWAYS", 0, 0, 30*second)),
		// Truths that never change take no room, however long the period.
		500: join(part("AT_LEAST_ONCE", 1, 0, minute), "AND THEN", part("ALWAYS", 0, 0, day)),
	} {
		m := programOf(&temporaltest.Query{When: when}).New(discard())
		feed(t, m, events, 0)
		require.Less(t, m.Stats().Bytes, limit)
	}
}

func TestDeriverDropsKeysThatNoLongerMatter(t *testing.T) {
	for name, kept := range map[string]bool{"COUNT_DURING": false, "NEVER": false, "ALWAYS": true, "PERCENT_OF_TIME": true} {
		var c compiler
		c.derived(part(name, 1, 0, minute).Call)
		deriver := temporal.NewDeriver([]functions.Expr{field(keyColumn)}, c.calls)
		for _, e := range oneOffKeys(5000) {
			require.NoError(t, deriver.Derive(eventOf(e)))
		}
		require.Equal(t, kept, deriver.Bytes() > 50_000, name)
	}
}

func TestASilentKeySleepsUntilItsChange(t *testing.T) {
	var matches []temporaltest.Match
	m := programOf(&temporaltest.Query{When: part("NEVER", 0, 0, 365*day)}).New(collect(&matches))
	feed(t, m, oneOffKeys(1), 365*day)
	require.Equal(t, 365*day, m.Due())
	require.Empty(t, matches)
	require.NoError(t, m.Advance(column.Never))
	require.Equal(t, []temporaltest.Match{{Start: 0, Time: 365 * day, ID: 1, AtEnd: true}}, matches)
}

func TestExponentiallyManyStartsAreRefused(t *testing.T) {
	when := part("ALWAYS", 0, 0, 1)
	for stages := 1; stages < 100; stages++ {
		when = join(when, "AND THEN", join(part("ALWAYS", 0, 0, 1), "OR", part("ALWAYS", 0, 0, 2)))
		if err := programOf(&temporaltest.Query{When: when}).Validate(); stages <= 10 {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "at most 4096")
		}
	}
}

func TestManyTimersCanBeInterrupted(t *testing.T) {
	env := discard()
	env.Interrupted = func() error { return context.Canceled }
	m := programOf(&temporaltest.Query{When: part("NEVER", 0, 0, day)}).New(env)
	feed(t, m, oneOffKeys(5000), 0)
	require.ErrorIs(t, m.Advance(2*day), context.Canceled)
}

func TestDamagedStateIsRefused(t *testing.T) {
	for s := range scenarios(20) {
		program := programOf(s.Query)
		m := program.New(discard())
		feed(t, m, s.events, 0)
		state := saved(m)
		for length := range state {
			require.ErrorIs(t, program.New(discard()).Load(column.NewDecoder(state[:length])), column.ErrCorrupt)
		}
		state[0]++
		require.ErrorContains(t, program.New(discard()).Load(column.NewDecoder(state)), "format 2")
	}
}

func derive(t *testing.T, call functions.Temporal, values ...column.Value) []column.Value {
	t.Helper()
	call.Value = field(0)
	deriver := temporal.NewDeriver(nil, []functions.Temporal{call})
	results := make([]column.Value, len(values))
	for i, value := range values {
		e := column.Event{Position: column.Position{Time: int64(i)}, Values: []column.Value{value}}
		require.NoError(t, deriver.Derive(&e))
		results[i] = e.Values[1]
		state := saved(deriver)
		deriver = temporal.NewDeriver(nil, []functions.Temporal{call})
		require.NoError(t, deriver.Load(column.NewDecoder(state)))
	}
	return results
}

func TestAHugeTermLeavesNoTraceInASum(t *testing.T) {
	call := functions.Temporal{Kind: functions.SumDuring, Period: 2, Value: field(0), Result: column.Type{Kind: column.Float}}
	deriver := temporal.NewDeriver(nil, []functions.Temporal{call})
	var e column.Event
	for _, term := range []float64{0.1, math.MaxFloat64 / 2, 0.1, 0.25, 0.5} {
		e.Time, e.Values = e.Time+1, []column.Value{column.FloatValue(term)}
		require.NoError(t, deriver.Derive(&e))
	}
	require.Equal(t, column.FloatValue(0.75), e.Values[1])
}

func TestRollingFunctionsTakeText(t *testing.T) {
	var letters []column.Value
	for _, letter := range "mabcdefghijkllllllllllllz" {
		letters = append(letters, column.TextValue(string(letter)))
	}
	var least string
	for _, v := range derive(t, functions.Temporal{Kind: functions.MinDuring, Period: 3}, letters...) {
		least += v.Text
	}
	require.Equal(t, "maaabcdefghijklllllllllll", least)

	var counts []int64
	for _, v := range derive(t, functions.Temporal{Kind: functions.CountDistinctDuring, Period: 11}, letters...) {
		counts = append(counts, v.Bits)
	}
	require.Equal(t, []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 11, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1, 2}, counts)
}

func TestAPercentageCountsAsWritten(t *testing.T) {
	var matches []temporaltest.Match
	program := programOf(&temporaltest.Query{When: part("AT_LEAST_PERCENT", 1, 0, 1000)})
	program.Condition.Function.Percent = 99.9 // as a float, a little more
	feed(t, program.New(collect(&matches)), oneOffKeys(1), day)
	require.Equal(t, []temporaltest.Match{{Start: -1, Time: 999, ID: 1, AtEnd: true}}, matches)
}

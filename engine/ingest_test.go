package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage/column"
)

func TestEventTime(t *testing.T) {
	s := &catalog.Stream{Columns: []catalog.Column{{Name: "t"}}, TimeUnit: second}
	for want, v := range map[int64]column.Value{
		-2 * second: column.IntValue(-2),
		3 * second:  column.UintValue(3),
		100_000:     column.FloatValue(0.1),
		5_250_000:   column.DecimalValue(525, 2),
		1_000_002:   column.DecimalValue(1_000_001_500, 9),
		7_500_000:   {Kind: column.WideDecimal, Text: "7.500000000000000000000"},
	} {
		got, err := ingest.EventTime(s, v)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, v := range []column.Value{{}, column.IntValue(1 << 62), column.IntValue(-1 << 40), column.UintValue(1 << 63), column.FloatValue(1e300)} {
		_, err := ingest.EventTime(s, v)
		require.ErrorIs(t, err, ingest.ErrBadTime)
	}
}

func TestSavepointInsideStagedRows(t *testing.T) {
	f := newFixture(t, engine.Options{})
	s := f.stream(catalog.Stream{})
	p := f.pattern("p", "pairs s 1")
	f.insert(s, event{100, 0, 0})

	const kept = 40_000
	txn := f.Log.Begin()
	var point ingest.Savepoint
	for i := range int64(2 * kept) {
		if i == kept {
			point = txn.Savepoint()
		}
		require.NoError(t, txn.Append(t.Context(), s, event{i, 0, i}.row()))
	}
	require.NoError(t, txn.RollbackTo(point))
	require.Len(t, f.stored(s), 1)

	late := f.commit(txn)
	require.Equal(t, uint64(100), late[0].Events)
	require.Len(t, f.stored(s), 1+kept)
	require.Equal(t, (kept-1)*second, f.status(p).Clock)
}

func TestUniqueKeyWaitsForTheOpenTransactionThatHasIt(t *testing.T) {
	f := newFixture(t, engine.Options{})
	s := f.stream(catalog.Stream{Unique: []catalog.Index{{Name: "PRIMARY", Columns: []int{2}}}})
	try := func(txn *ingest.Txn, v int64) chan error {
		result := make(chan error, 1)
		go func() { result <- txn.Append(t.Context(), s, event{1, 0, v}.row()) }()
		return result
	}

	first, second := f.begin(s, event{1, 0, 1}), f.Log.Begin()
	waiting := try(second, 1)
	f.commit(first)
	var duplicate *ingest.DuplicateError
	require.ErrorAs(t, <-waiting, &duplicate)

	// Of two that wait for each other, one is refused, and its rollback lets the other go on.
	first, second = f.begin(s, event{1, 0, 2}), f.begin(s, event{1, 0, 3})
	firstDone, secondDone := try(first, 3), try(second, 2)
	var err error
	select {
	case err = <-firstDone:
	case err = <-secondDone:
		first, second, secondDone = second, first, firstDone
	}
	require.ErrorIs(t, err, ingest.ErrDeadlock)
	first.Rollback()
	require.NoError(t, <-secondDone)
	f.commit(second)
	require.ElementsMatch(t, []int64{1, 2, 3}, f.stored(s))

	require.NoError(t, f.Patterns.Erase(t.Context(), s, []column.Position{{Time: 1_000_000, Seq: 1}}))
	f.insert(s, event{1, 0, 1})
}

func TestSourceHoldsTheClock(t *testing.T) {
	f := newFixture(t, engine.Options{})
	s := f.stream(catalog.Stream{})
	source := &catalog.Source{Object: object("in"), Streams: []catalog.ID{s.ID}}
	f.define(source)
	p := f.pattern("p", "last s 1")
	report := func(txn *ingest.Txn, partitions ...ingest.Partition) {
		txn.Report(source.ID, partitions)
		require.Empty(t, f.commit(txn))
	}

	early := f.Log.Mark()
	ahead := ingest.Partition{Newest: 50 * second}
	report(f.begin(s, event{1, 1, 1}, event{50, 0, 0}), ahead, ingest.Partition{Newest: column.Beginning, Confirmed: early})
	require.Equal(t, column.Beginning, f.status(p).Clock)

	report(f.begin(s, event{5, 1, 5}), ahead, ingest.Partition{Newest: 5 * second, Confirmed: early})
	require.Equal(t, 5*second, f.status(p).Clock)

	f.restart()
	f.insert(s, event{60, 0, 0})
	require.Equal(t, 5*second, f.status(p).Clock)

	mark := f.Log.Mark()
	report(f.Log.Begin(), ingest.Partition{Newest: column.Beginning, Confirmed: mark}, ingest.Partition{Newest: 5 * second, Confirmed: mark})
	require.Equal(t, 60*second, f.status(p).Clock)
	require.Equal(t, []string{"1: 5"}, f.table(p))
}

func TestWallClockCountsOnceTheServerHasBeenUpThatLong(t *testing.T) {
	f := newFixture(t, engine.Options{})
	s := f.stream(catalog.Stream{MaxDelay: 60 * second})
	p := f.pattern("p", "last s 1")
	start := f.wall.Load() / second
	f.insert(s, event{start, 1, 1})

	f.wall.Add(3600 * second)
	f.close()
	f.open()
	require.Empty(t, f.insert(s, event{start + 1, 1, 2}), "a producer may resend")
	require.Empty(t, f.table(p))

	f.wall.Add(60 * second)
	require.Len(t, f.insert(s, event{start + 2, 1, 3}), 1, "the wall clock has passed it, though nothing has ticked")
	require.Equal(t, []string{"1: 2"}, f.table(p))
}

func TestStampsNeverGoBack(t *testing.T) {
	f := newFixture(t, engine.Options{})
	s := f.stream(catalog.Stream{TimeColumn: catalog.Stamped})
	f.insert(s, event{0, 0, 1})
	f.wall.Add(-3600 * second)
	f.restart()
	f.insert(s, event{0, 0, 2})
	require.Equal(t, []int64{1, 2}, f.stored(s))
}

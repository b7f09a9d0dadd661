package column_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
)

var samples = []column.Value{
	{}, column.IntValue(math.MinInt64), column.UintValue(math.MaxUint64), column.FloatValue(-0.5),
	column.DecimalValue(-1050, 2), column.TimeValue(-1), column.TextValue(""), column.TextValue("naïve"),
	{Kind: column.WideDecimal, Text: "12345678901234567890.5"}, {Kind: column.JSON, Text: "[1]"},
}

func TestValuesSurviveEncodingAndTruncationIsNoticed(t *testing.T) {
	event := &column.Event{Position: column.Position{Time: -5, Seq: 9}, Input: 2, Values: samples}
	var e column.Encoder
	e.Event(event)
	d := column.NewDecoder(e.Bytes())
	require.Equal(t, event, d.Event())
	require.NoError(t, d.Err())

	for size := range len(e.Bytes()) {
		d := column.NewDecoder(e.Bytes()[:size])
		d.Event()
		require.ErrorIs(t, d.Err(), column.ErrCorrupt, "cut to %d bytes", size)
	}
}

func TestKeysAreEqualOnlyForIdenticalValues(t *testing.T) {
	text := column.TextValue
	for _, lists := range [][][]column.Value{
		{{{}}, {column.IntValue(0)}, {column.IntValue(1)}},
		{{{}}, {text("")}, {text("\x00")}, {text("\x06\x00")}, {text("a")}},
		{{text("a"), text("b")}, {text("ab"), text("")}, {text("ab"), {}}, {{}, text("ab")}},
	} {
		var keys column.KeyBuilder
		var byKey column.KeyMap[int]
		for i, values := range lists {
			byKey.Put(keys.Key(values).Clone(), i+1)
		}
		for i, values := range lists {
			require.Equal(t, i+1, byKey.Get(keys.Key(values)))
		}
	}
}

func TestKeyMapKeepsItsEntriesAsItShrinks(t *testing.T) {
	var keys column.KeyBuilder
	var byKey column.KeyMap[int64]
	key := func(n int64) column.Key { return keys.Key([]column.Value{column.IntValue(n)}) }
	for n := range int64(10_000) {
		byKey.Put(key(n), n)
	}
	for n := range int64(9_998) {
		byKey.Delete(key(n))
	}
	require.Equal(t, 2, byKey.Len())
	require.Equal(t, int64(9_999), byKey.Get(key(9_999)))
}

func TestVectorKeepsNullsThroughTruncation(t *testing.T) {
	v := column.Vector{Kind: column.Int}
	for _, value := range []column.Value{column.IntValue(1), {}, column.IntValue(3), {}} {
		v.Append(value)
	}
	v.Truncate(2)
	v.Append(column.IntValue(5))
	v.Append(column.IntValue(6))
	v.Append(column.Value{})
	var got []column.Value
	for row := range v.Len() {
		got = append(got, v.At(row))
	}
	require.Equal(t, []column.Value{column.IntValue(1), {}, column.IntValue(5), column.IntValue(6), {}}, got)
}

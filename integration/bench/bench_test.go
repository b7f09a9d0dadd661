package main

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkloadIsSeededAndUniform(t *testing.T) {
	w := workload{events: 40_000, keys: standardKeys, seed: 1}
	events := slices.Collect(w.all())
	require.Len(t, events, w.events)
	var perKind [kinds]int
	keys := map[int]bool{}
	for i, e := range events {
		require.Equal(t, i, e.ts)
		perKind[e.kind]++
		keys[e.k] = true
	}
	assert.Len(t, keys, standardKeys)
	for _, n := range perKind {
		assert.InEpsilon(t, w.events/kinds, n, 0.1)
	}
	assert.True(t, slices.Equal(events, slices.Collect(w.all())))
	w.seed++
	assert.False(t, slices.Equal(events, slices.Collect(w.all())))
}

func TestShuffleMovesEventsOnlyWithinGroups(t *testing.T) {
	w := workload{events: 1050, keys: 10, seed: 1}
	inOrder := slices.Collect(w.all())
	w.shuffle = 100
	shuffled := slices.Collect(w.all())
	assert.NotEqual(t, inOrder, shuffled)
	for i, e := range shuffled {
		require.Equal(t, i/100, e.ts/100)
	}
	slices.SortFunc(shuffled, func(a, b event) int { return cmp.Compare(a.ts, b.ts) })
	assert.Equal(t, inOrder, shuffled)
}

func TestExpectedCountsEqualBruteForce(t *testing.T) {
	const window, from = 200, 1000
	w := workload{events: 5000, keys: 3, seed: 7}
	events := slices.Collect(w.all())
	var want matchCounts
	for _, a := range events {
		for _, c := range events[a.ts:min(a.ts+window+1, len(events))] {
			if a.kind != 0 || c.kind != 2 || c.k != a.k || c.ts < from {
				continue
			}
			between := slices.DeleteFunc(slices.Clone(events[a.ts:c.ts]), func(b event) bool { return b.kind != 1 || b.k != a.k })
			if want.q1 += int64(len(between)); len(between) == 0 {
				want.q2++
			}
		}
	}
	require.Positive(t, min(want.q1, want.q2))
	assert.Equal(t, want, w.expected(window, from))
}

func TestVerdicts(t *testing.T) {
	rate := func(n int) figure { return cost{wall: time.Second}.rate(n) }
	for want, r := range map[[3]string]result{
		{"3.00", "≥ 3", "met"}:      {ours: rate(30), against: "peer", theirs: rate(10), target: target{least: 3}},
		{"2.90", "≥ 3", "MISSED"}:   {ours: rate(29), against: "peer", theirs: rate(10), target: target{least: 3}},
		{"2.10", "≤ 2", "MISSED"}:   {ours: rate(21), against: "itself", theirs: rate(10), target: target{most: 2}},
		{"", "≥ 3", "peer skipped"}: {ours: rate(30), against: "peer", target: target{least: 3}},
		{"", "≤ 512 MB", "met"}:     {ours: figure{value: 100, unit: "MB"}, target: target{most: 512}},
		{"0.500", "", ""}:           {ours: rate(5), against: "peer", theirs: rate(10)},
	} {
		ratio, goal, verdict := r.judge()
		assert.Equal(t, want, [3]string{ratio, goal, verdict})
	}
}

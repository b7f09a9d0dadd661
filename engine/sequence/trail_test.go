package sequence_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/engine/sequence/sequencetest"
	"github.com/sequentdb/sequent/storage/column"
)

// Histories that are too long for the brute-force matcher bring sweeps, cuts and trails that join.
func TestSharedRunsEqualAttemptsOneByOne(t *testing.T) {
	var withMatches, tried uint64
	for seed := uint64(0); tried < *cases/3; seed++ {
		r := rand.New(rand.NewPCG(seed, 5))
		query := sequencetest.RandomQuery(r)
		program := query.Program()
		var want, got []sequencetest.Match
		single, shared := program.NewGeneral(collect(&want)), program.New(collect(&got))
		if !sequence.SharesFirstRun(shared) {
			continue
		}
		tried++
		var last int64
		for _, e := range sequencetest.RandomEvents(r, 150) {
			if !query.Reads(e.Stream) || len(want) > 5000 {
				continue
			}
			require.NoError(t, single.Push(e.Pushed()))
			require.NoError(t, shared.Push(e.Pushed()))
			// Now and then the state is that of a release which did not share.
			if chance := r.IntN(400); chance < 10 {
				saved := save(shared)
				if chance == 0 {
					saved = save(single)
				}
				shared = program.New(collect(&got))
				require.NoError(t, shared.Load(column.NewDecoder(saved)), "seed %d: %s", seed, query.SQL())
			}
			last = e.Time
		}
		require.NoError(t, single.Advance((last+100)*second))
		require.NoError(t, shared.Advance((last+100)*second))
		require.Equal(t, want, got, "seed %d: %s", seed, query.SQL())
		if single.Stats().Bytes == 0 && query.Within > 0 {
			require.Zero(t, shared.Stats(), "seed %d: %s", seed, query.SQL())
		}
		if len(want) > 0 {
			withMatches++
		}
	}
	require.Greater(t, withMatches, tried/3, "the cases are worth running")
}

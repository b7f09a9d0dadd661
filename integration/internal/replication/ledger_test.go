package replication

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// The texts here are format 2's, and so never change.
func TestLedgerCountsByOneRule(t *testing.T) {
	var l ledger
	require.NoError(t, json.Unmarshal([]byte(`{"cluster":"c","topic":"00000000-0000-0000-0000-000000000001","next":7,"last":1,"number":4,"sum":1,"term":2,"primary":"a"}`), &l))
	for _, step := range []struct {
		why, key string
		counts   bool
	}{
		{"it overtook another", `{"kind":"batch","term":2,"number":6,"settled":4}`, false},
		{"it is next", `{"kind":"piece","term":2,"number":5,"follows":1,"settled":4}`, true},
		{"it is repeated", `{"kind":"piece","term":2,"number":5,"follows":1,"settled":4}`, false},
		{"the primary has written since", `{"kind":"claim","term":3,"number":5,"follows":1,"settled":4,"member":"b","ticket":"t","format":2}`, false},
		{"it is a report", `{"kind":"report","member":"b","read":9,"stored":7}`, false},
		{"the primary was silent", `{"kind":"claim","term":3,"number":6,"follows":3841192215,"settled":5,"member":"c","ticket":"u","format":2}`, true},
		{"it lost the race", `{"kind":"claim","term":3,"number":6,"follows":3841192215,"settled":5,"member":"b","ticket":"t","format":2}`, false},
		{"its writer is deposed", `{"kind":"beat","term":2,"number":7,"settled":5,"snapshot":"2025-01-01T00:00:00Z"}`, false},
	} {
		var h header
		require.NoError(t, json.Unmarshal([]byte(step.key), &h))
		require.Equal(t, step.key, string(h.encode()))
		counts, err := l.take(l.Next, &h, checksum([]byte(step.key), nil))
		require.NoError(t, err, "%s: %s", step.why, l.encode())
		require.Equal(t, step.counts, counts, step.why)
	}
	require.Equal(t, []any{int64(15), uint64(6), uint64(3), "c"}, []any{l.Next, l.Number, l.Term, l.Primary})
}

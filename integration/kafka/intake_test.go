package kafka

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
)

func TestFetchesFollowTheTopicsCompression(t *testing.T) {
	for _, ratio := range []int{1, 10, 100, 1000} {
		in := newIntake(nil)
		for range 10 {
			in.OnFetchBatchRead(kgo.BrokerMetadata{}, "", 0, kgo.FetchBatchMetrics{CompressedBytes: 100, UncompressedBytes: 100})
			in.polled()
		}
		for range 10 {
			fetched := int(in.fetchBytes)
			in.OnFetchBatchRead(kgo.BrokerMetadata{}, "", 0, kgo.FetchBatchMetrics{CompressedBytes: fetched - batchHeaderBytes, UncompressedBytes: fetched * ratio})
			require.LessOrEqual(t, in.polled(), int64(mostPollBytes), "ratio %d", ratio)
		}
		require.EqualValues(t, min(brokers.MostFetchBytes, mostPollBytes/ratio), in.fetchBytes, "ratio %d", ratio)
	}
}

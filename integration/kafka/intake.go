package kafka

import (
	"sync/atomic"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/storage/memory"
)

const (
	// firstFetchBytes gets one batch, which a broker always sends. So a source moves on whenever one fits.
	firstFetchBytes = 1
	// mostPartitionBytes is Kafka's default for max.partition.fetch.bytes.
	mostPartitionBytes = 1 << 20
	// mostPollBytes is what a poll should take in memory, if the account has room for pollsPerAccount of them.
	mostPollBytes   = 16 << 20
	pollsPerAccount = 16

	batchHeaderBytes = 61
	recordOverhead   = int64(unsafe.Sizeof(kgo.Record{}))
)

// intake sizes a source's fetches by the memory that their records take. Kafka counts
// compressed bytes, and those of a repetitive topic grow a hundredfold or more.
type intake struct {
	// The client adds to these on its own goroutines.
	fetched, unpacked atomic.Int64

	pollBytes, fetchBytes int64
}

func newIntake(account *memory.Account) *intake {
	in := &intake{pollBytes: mostPollBytes, fetchBytes: firstFetchBytes}
	if account != nil {
		in.pollBytes = min(mostPollBytes, account.Room()/pollsPerAccount)
	}
	return in
}

// OnFetchBatchRead makes intake a [kgo.HookFetchBatchRead].
func (in *intake) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	in.fetched.Add(int64(batch.CompressedBytes) + batchHeaderBytes)
	in.unpacked.Add(int64(batch.UncompressedBytes) + int64(batch.NumRecords)*recordOverhead)
}

// polled returns the memory of the records that came since the last call, and sizes the next fetch.
// That grows only to a few times what came: a trickle says little about how a backlog is compressed.
func (in *intake) polled() (unpacked int64) {
	const growth = 4
	fetched, unpacked := in.fetched.Swap(0), in.unpacked.Swap(0)
	if fetched > 0 && unpacked > 0 {
		fitting := in.pollBytes * fetched / unpacked
		grown := max(in.fetchBytes, growth*fetched)
		in.fetchBytes = max(firstFetchBytes, min(fitting, grown, brokers.MostFetchBytes))
	}
	return unpacked
}

// limit tells the client the size of its next fetches.
func (in *intake) limit(c *brokers.Cluster) {
	c.UpdateFetchMaxBytes(int32(in.fetchBytes), int32(min(in.fetchBytes, mostPartitionBytes)))
}

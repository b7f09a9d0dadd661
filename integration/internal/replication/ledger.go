package replication

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/google/uuid"

	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/storage"
)

type kind string

const (
	// A piece is some of a batch, and a batch is the last piece.
	piece kind = "piece"
	batch kind = "batch"
	claim kind = "claim"
	// With a beat the primary shows that it lives, and with a handover that it has stopped.
	beat     kind = "beat"
	handover kind = "handover"
	// A report is a standby's word on how far it is. It never counts.
	report kind = "report"
)

type header struct {
	Kind   kind   `json:"kind"`
	Term   uint64 `json:"term,omitempty"`
	Number uint64 `json:"number,omitempty"`
	// Follows is the checksum of the record with the number before.
	Follows uint32 `json:"follows,omitempty"`
	// Settled is the last number that the writer had seen count.
	Settled uint64 `json:"settled,omitempty"`
	// Member is the writer's address, in a claim or a report.
	Member string `json:"member,omitempty"`
	// A claim has a random Ticket, by which its writer knows it.
	Ticket string `json:"ticket,omitempty"`
	Format int    `json:"format,omitempty"`
	// A report has the offset that its writer reads next, and the one from which it would read after a restart.
	Read   int64 `json:"read,omitempty"`
	Stored int64 `json:"stored,omitempty"`
	// Snapshot is the time of the last, in a beat.
	Snapshot time.Time `json:"snapshot,omitzero"`
}

func (h *header) encode() []byte {
	encoded, _ := json.Marshal(h) // it always marshals
	return encoded
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// ledger is how far a log has been read, and what that has come to. A directory stores the one that follows its last batch.
type ledger struct {
	Cluster string    `json:"cluster"`
	Topic   uuid.UUID `json:"topic"`
	// Next is the offset to read, and Last the checksum of the record before it, which is 0 at the log's origin.
	Next int64  `json:"next"`
	Last uint32 `json:"last"`
	// Number and Sum are those of the last record that counted.
	Number uint64 `json:"number"`
	Sum    uint32 `json:"sum"`
	Term   uint64 `json:"term"`
	// Primary is an address, or empty after a handover.
	Primary string `json:"primary"`
}

func (l *ledger) encode() []byte {
	encoded, _ := json.Marshal(l) // it always marshals
	return encoded
}

// take reads the record at an offset from Next on, which has a header and a checksum. It reports whether the record counts.
func (l *ledger) take(offset int64, h *header, sum uint32) (counts bool, err error) {
	if h.Settled > l.Number {
		return false, errChanged("records are missing before offset %d", offset)
	}
	term := l.Term
	if h.Kind == claim {
		term++
	}
	counts = h.Kind != report && h.Number == l.Number+1 && h.Term == term
	switch {
	case counts && h.Follows != l.Sum:
		return false, errChanged("the record at offset %d follows another history", offset)
	case counts && h.Format > storage.FormatVersion:
		return false, runner.Fatalf("the log has format %d from offset %d on, and this version reads up to %d; upgrade this member and start it again",
			h.Format, offset, storage.FormatVersion)
	}
	l.Next, l.Last = offset+1, sum
	if !counts {
		return false, nil
	}
	l.Number, l.Sum, l.Term = h.Number, sum, term
	if h.Kind == claim || h.Kind == handover {
		l.Primary = h.Member
	}
	return true, nil
}

const startAnew = "To go on from this directory, run `sequent replication detach` and then `init` with a new topic, and start the other members with empty directories"

func errChanged(format string, arguments ...any) error {
	return runner.Fatalf("the log is not the one that this directory has followed: %s. The brokers may have lost records. %s", fmt.Sprintf(format, arguments...), startAnew)
}

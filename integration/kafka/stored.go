package kafka

import (
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
)

// The stored records are JSON, owned by their source or sink, and the field names
// in their tags are part of the data format. A new layout takes a new name.
//
//	space Offsets, name "state/1"       a sourceState or a sinkState
//	space Offsets, name "failure/1"     package runner's
//	space Rejected, name a big-endian count from 0     package runner's

func stateKey(owner catalog.Definition) storage.Key {
	return storage.Key{Space: storage.Offsets, Owner: uint64(owner.Base().ID), Name: []byte("state/1")}
}

// sourceState is written with the events that it accounts for.
type sourceState struct {
	TopicID    uuid.UUID          `json:"topicId"`
	Partitions map[int32]position `json:"partitions"`
	Stored     uint64             `json:"stored"`
	Rejected   uint64             `json:"rejected"`
}

// position is how far a partition has been stored.
type position struct {
	Next int64 `json:"next"`
	// Epoch is the leader epoch of the last record, or -1. With it the brokers can tell that a log was cut short.
	Epoch int32 `json:"epoch"`
	// Newest is the greatest event time, or column.Beginning.
	Newest int64 `json:"newest"`
}

// sinkState says where in the progress topic a sink's cursor is. It may be behind that topic, never ahead.
type sinkState struct {
	// Identity is the transactional id, and the key in the progress topic.
	Identity string    `json:"identity"`
	TopicID  uuid.UUID `json:"topicId"`
	// Sent is the last match_id sent, unless the progress topic has a later one from Offset on.
	Sent   uint64 `json:"sent"`
	Offset int64  `json:"offset"`
	// Digest is that of the matches up to Sent. It is nil until the sink has one.
	Digest *digest `json:"digest,omitempty"`
	// InDoubt is set while Kafka may have committed more than Sent.
	InDoubt bool `json:"inDoubt"`
}

func (s *sinkState) history() history { return historyOf(s.Sent, s.Digest) }

func (s *sinkState) setHistory(h history) { s.Sent, s.Digest = h.MatchID, &h.digest }

type stored interface {
	sourceState | sinkState | cursor
}

func encode[R stored](record R) []byte {
	encoded, _ := json.Marshal(record) // these types always marshal
	return encoded
}

// loadState takes the bookmark, if there is one, for an owner that has stored nothing.
func loadState[R stored](store *storage.Store, owner catalog.Definition, bookmark []byte) (state R, err error) {
	encoded, found, err := store.Get(stateKey(owner))
	switch {
	case err != nil:
		return state, err
	case !found && bookmark != nil:
		encoded = bookmark
	case !found:
		return state, fmt.Errorf("the position of %s is missing from the data directory", catalog.Describe(owner))
	}
	err = json.Unmarshal(encoded, &state)
	return state, err
}

package runner

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage"
)

// A source or a lane keeps its newest rejections, and the start of each one's key and value.
const (
	maxRejections     = 10_000
	maxRejectionBytes = 16 << 10
)

// rejection is a connector.Rejected as it is stored, under its number from 0. Its key and tags are part of the data format.
type rejection struct {
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Key       []byte    `json:"key"`
	Value     []byte    `json:"value"`
}

func rejectionKey(owner catalog.Definition, number uint64) storage.Key {
	return storage.Key{Space: storage.Rejected, Owner: uint64(owner.Base().ID), Name: binary.BigEndian.AppendUint64(nil, number)}
}

// Rejections gathers those of one commit.
type Rejections struct {
	Count uint64
	// last ends with the newest.
	last []rejection
}

// Add copies what is kept of a record.
func (r *Rejections) Add(record connector.Rejected) {
	if len(r.last) == 2*maxRejections {
		r.last = slices.Delete(r.last, 0, maxRejections)
	}
	record.Time, record.Key, record.Value = time.Now().UTC(), startOf(record.Key), startOf(record.Value)
	r.last = append(r.last, rejection(record))
	r.Count++
}

// startOf copies what is kept of a key or value. Text is cut between characters.
func startOf(content []byte) []byte {
	end := min(len(content), maxRejectionBytes)
	for end < len(content) && end > maxRejectionBytes-utf8.UTFMax && !utf8.RuneStart(content[end]) {
		end--
	}
	return bytes.Clone(content[:end])
}

// Commit is a transaction or a write.
type Commit interface {
	Set(storage.Key, []byte)
	Delete(storage.Key)
}

// Store adds the rejections to so many that their owner has had before, and drops the oldest.
func (r *Rejections) Store(commit Commit, owner catalog.Definition, before uint64) {
	oldestKept := func(total uint64) uint64 { return total - min(total, maxRejections) }
	total := before + r.Count
	for number := oldestKept(before); number < min(before, oldestKept(total)); number++ {
		commit.Delete(rejectionKey(owner, number))
	}
	last := r.last[max(len(r.last)-maxRejections, 0):]
	for i, record := range last {
		encoded, _ := json.Marshal(record) // it always marshals
		commit.Set(rejectionKey(owner, total-uint64(len(last)-i)), encoded)
	}
}

// Rejected visits those that a source or a lane still keeps, oldest first, until visit returns false.
func (r *Runner) Rejected(owner catalog.Definition, visit func(*connector.Rejected) bool) error {
	durable := rejectionKey(owner, r.Status(owner).Rejected)
	records, err := r.engine.Store.Records(storage.Range{Space: durable.Space, Owner: durable.Owner, To: durable.Name})
	if err != nil {
		return err
	}
	defer records.Close()
	for records.Next() {
		var record rejection
		if err := json.Unmarshal(records.Value(), &record); err != nil {
			return err
		}
		if !visit((*connector.Rejected)(&record)) {
			break
		}
	}
	return records.Err()
}

package ingest

import (
	"slices"

	"github.com/sequentdb/sequent/catalog"
)

// Size returns about how many bytes of memory the transaction takes, with what staging and committing it add.
func (t *Txn) Size() int64 {
	const copies, bytesPerKey = 3, 200
	size := int64(copies*t.buffered + bytesPerKey*len(t.keyed) + 2*copies*len(t.locker.keys.names))
	for _, s := range t.sieves {
		size += s.size()
	}
	return size
}

// ScanSize returns about how many bytes more than usual a scan of some columns takes, because of the stream's huge events.
func (l *Log) ScanSize(definition *catalog.Stream, columns []int) int64 {
	const copies = 4 // as Pebble has it, compressed and not, and as a chunk, beside the one before
	if !slices.ContainsFunc(columns, func(at int) bool { return definition.Columns[at].Type.Kind.HasText() }) {
		return 0
	}
	return copies * l.store.Oversize(uint64(definition.ID))
}

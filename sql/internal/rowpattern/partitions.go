package rowpattern

import (
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// partition is a key's rows, and the search that is under way in them. What every row touches comes first.
type partition struct {
	key column.Key
	// waypoint is set while the partition follows the shortcuts. Its search then stands at the first step.
	waypoint *waypoint
	// credit is how many more joins the search may pass without the memo.
	credit int
	// rowBytes is the part of bytes that is for the rows. Those and waits are what the matcher's stats have for it.
	rowBytes                  int
	waits, isMapped, isQueued bool
	rows
	search

	memo *memo
	// matches counts those found, and covered is the first row after all of theirs.
	matches   int64
	covered   int
	keyValues []column.Value
	// fixedBytes counts the partition itself, with its key.
	bytes, fixedBytes int
}

// find returns the partition of a key, or nil. It looks first among the recent ones, which is several times faster than the map.
func (m *Matcher) find(key column.Key) *partition {
	slot := m.recentSlot(key)
	if p := *slot; p != nil && p.key == key {
		return p
	}
	p := m.partitions.Get(key)
	if p != nil {
		*slot = p
	}
	return p
}

func (m *Matcher) recentSlot(key column.Key) **partition {
	return &m.recent[key.Hash()&uint64(len(m.recent)-1)]
}

// fitRecent gives the recent partitions room in proportion to all.
func (m *Matcher) fitRecent() {
	const slotsEach, mostSlots = 8, 1 << 15
	wanted := min(slotsEach<<bits.Len(uint(m.partitions.Len())), mostSlots)
	if wanted > len(m.recent) || 4*wanted < len(m.recent) {
		m.recent = make([]*partition, wanted)
	}
}

// newPartition returns one that borrows its key, until it is put in the map.
func (m *Matcher) newPartition(key column.Key) *partition {
	if m.spare == nil {
		m.spare = &partition{}
	}
	p := m.spare
	p.key, p.keyValues = key, m.keyValues
	m.shortcuts.rejoin(p)
	return p
}

// settle files a partition whose search has gone as far as it can, or drops it.
func (m *Matcher) settle(p *partition) error {
	const slack = 64
	waits := p.start < p.end
	if waits != p.waits {
		m.stats.Attempts += column.BoolValue(waits).Bits - column.BoolValue(p.waits).Bits
		p.waits = waits
	}
	if !waits && !m.outlasts && !p.isQueued {
		m.drop(p)
		return nil
	}
	if !p.isMapped {
		m.keep(p)
	}
	if needed := max(p.start-m.behind, p.first); cap(p.marks) > 4*(p.end-needed)+slack || m.atEnd && !waits {
		p.shrink(needed, m.width)
	}
	if waits && m.window > 0 && !p.isQueued {
		m.queue(p)
	}
	m.shortcuts.rejoin(p)
	return m.account(p)
}

// isSettled reports whether a new row has changed nothing that settle would look at.
func (m *Matcher) isSettled(p *partition) bool {
	return p.waypoint != nil && p.waits && p.start < p.end && p.rows.size() == p.rowBytes && (m.window == 0 || p.isQueued)
}

func (m *Matcher) keep(p *partition) {
	const perEntry = 128 // in the map, the queue and the recent ones, with their room to grow
	p.key = p.key.Clone()
	p.keyValues = slices.Clone(p.keyValues)
	for i, v := range p.keyValues {
		p.keyValues[i] = v.Clone()
	}
	p.fixedBytes = int(unsafe.Sizeof(*p)) + perEntry + int(p.key.Size()+column.SizeOf(p.keyValues))
	p.isMapped = true
	m.partitions.Put(p.key, p)
	m.fitRecent()
	if m.spare == p {
		m.spare = nil
	}
}

func (m *Matcher) drop(p *partition) {
	const worthReusing = 1 << 10
	if p.isMapped {
		*m.recentSlot(p.key) = nil
		m.partitions.Delete(p.key)
		m.fitRecent()
	}
	m.stats.Bytes -= int64(p.bytes)
	m.spare = nil
	if p.bytes <= worthReusing {
		clear(p.values)
		*p = partition{rows: rows{marks: p.marks[:0], values: p.values[:0]}, search: search{path: p.path, choices: p.choices, ledger: p.ledger}}
		m.spare = p
	}
}

// shrink gives back the memory that a long search has left.
func (p *partition) shrink(needed, width int) {
	p.rows.shrink(needed, width)
	p.search.shrink(p.end - p.start)
}

func (m *Matcher) account(p *partition) error {
	p.rowBytes = p.rows.size()
	bytes := p.fixedBytes + p.rowBytes + p.search.size() + p.memo.size()
	m.stats.Bytes += int64(bytes - p.bytes)
	p.bytes = bytes
	if m.stats.Bytes <= m.env.Budget {
		return nil
	}
	return fmt.Errorf("%w: the row pattern's searches take more than %d bytes; add or shorten WITHIN, bound the quantifiers, or filter the input",
		machine.ErrBudget, m.env.Budget)
}

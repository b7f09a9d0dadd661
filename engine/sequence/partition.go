package sequence

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// partition is the state of one key. It exists only while it has some.
type partition struct {
	key  column.Key
	hash uint64
	next *partition
	// lanes has one lane for each step, then one for each negation.
	lanes []lane
	trail trail
	// uses counts its entries, footsteps, candidates and suppressions.
	uses int
	// lastTaken is the ordinal of the newest event that a step took.
	lastTaken  uint64
	candidates *candidate
	kept       keptMatch
}

// lane is a step's stack or open attempts, or the events that may count as a negation, in order of their ordinals.
type lane = queue[entry]

// entry is an event on a stack or in a negation's lane, or an attempt by its first event.
type entry struct {
	ordinal uint64
	event   *held
	// tip is set for an attempt. The entry then has a reference to it instead of one to event.
	tip *node
}

// entrySize allows for a lane's spare room.
const entrySize = 2 * int64(unsafe.Sizeof(entry{}))

// firstAfter returns the index of the first entry after an ordinal.
func firstAfter(entries []entry, ordinal uint64) int {
	low, high := 0, len(entries)
	for low < high {
		if middle := int(uint(low+high) / 2); entries[middle].ordinal <= ordinal {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// before returns the entries before an ordinal.
func before(entries []entry, ordinal uint64) []entry { return entries[:firstAfter(entries, ordinal-1)] }

// ensurePartition returns the partition of the event being pushed, which it makes if there is none.
func (m *matcher) ensurePartition() *partition {
	if m.now.partition == nil {
		m.now.partition = m.newPartition(m.now.key, m.now.hash)
	}
	return m.now.partition
}

// occupied reports whether a lane of the pushed event's partition has entries.
func (m *matcher) occupied(lane int) bool {
	return m.now.partition != nil && m.now.partition.lanes[lane].len() > 0
}

func (m *matcher) newPartition(key column.Key, hash uint64) *partition {
	p := m.pools.partitions.get()
	if p.lanes == nil {
		p.lanes = make([]lane, len(m.Components))
	}
	p.key = key.CloneWith(m.pools.cloneText)
	p.hash = hash
	p.lastTaken = 0
	p.kept = keptMatch{}
	m.partitions.add(p)
	m.stats.Bytes += p.size()
	return p
}

func (m *matcher) freePartition(p *partition) {
	if at := slices.Index(m.active, p); at >= 0 {
		m.active = slices.Delete(m.active, at, at+1)
	}
	m.stats.Bytes -= p.size()
	m.partitions.remove(p)
	m.pools.partitions.put(p)
}

func (p *partition) size() int64 {
	const bucketsSize = 4 * unsafe.Sizeof(p)
	return int64(unsafe.Sizeof(*p)+bucketsSize) + int64(len(p.lanes))*int64(unsafe.Sizeof(lane{})) + p.key.Size()
}

// pushEvent puts an event on a stack or in a negation's lane.
func (m *matcher) pushEvent(p *partition, lane int, h *held) {
	h.refs++
	p.lanes[lane].push(entry{ordinal: h.ordinal, event: h})
	m.account(p, lane, 1)
}

// account notes that a lane has gained or lost entries.
func (m *matcher) account(p *partition, lane, entries int) {
	p.uses += entries
	m.stats.Bytes += int64(entries) * entrySize
	holdsAttempts := !m.stacked && lane < len(m.steps)
	if m.shared && lane == 0 { // its footsteps count
		return
	}
	if holdsAttempts || lane == 0 { // on stacks, each first event counts as one
		m.stats.Attempts += int64(entries)
	}
}

// discard releases an entry that has left its lane.
func (m *matcher) discard(p *partition, lane int, e entry) {
	m.account(p, lane, -1)
	if e.tip != nil {
		m.releaseNode(e.tip)
	} else {
		m.releaseEvent(e.event)
	}
}

// discardThrough empties a lane up to and including an ordinal.
func (m *matcher) discardThrough(p *partition, lane int, ordinal uint64) {
	for l := &p.lanes[lane]; l.len() > 0 && l.front().ordinal <= ordinal; {
		m.discard(p, lane, l.popFront())
	}
}

// oldest returns the least ordinal in some lanes, or the greatest possible if they are empty.
func oldest(lanes []lane) uint64 {
	ordinal := uint64(math.MaxUint64)
	for i := range lanes {
		if lanes[i].len() > 0 {
			ordinal = min(ordinal, lanes[i].front().ordinal)
		}
	}
	return ordinal
}

// prune drops all that can no longer bear on a match, and the partition if nothing is left.
func (m *matcher) prune(p *partition) {
	for i := range m.steps {
		switch {
		case p.lanes[i].len() == 0:
		case m.stacked && i > 0:
			m.discardThrough(p, i, oldest(p.lanes[m.steps[i].from:i]))
		default:
			m.dropStaleStarts(p, i)
		}
	}
	for i := range m.negations {
		n := &m.negations[i]
		switch l := &p.lanes[n.lane]; {
		case l.len() == 0:
		case n.before == 0:
			for l.len() > 0 && m.expired(l.front().event) {
				m.discard(p, n.lane, l.popFront())
			}
		case m.stacked:
			m.discardThrough(p, n.lane, oldest(p.lanes[m.steps[n.before].from:n.before]))
		default:
			// The check is made at the first event of step known, or else at every length of the last.
			m.discardThrough(p, n.lane, oldest(p.lanes[m.steps[n.before].from:n.known]))
		}
	}
	if p.trail.len() > 0 {
		m.pruneTrail(p)
	}
	if p.uses == 0 {
		m.freePartition(p)
	}
}

func (m *matcher) dropStaleStarts(p *partition, lane int) {
	for l := &p.lanes[lane]; l.len() > 0; {
		e := l.front()
		skipped := m.skips(p, e.ordinal)
		if !skipped && !m.expired(e.event) {
			return
		}
		if m.trace != nil {
			m.trace.stale(p, e.tip, skipped)
		}
		m.discard(p, lane, l.popFront())
	}
}

// partitionTable is a hash table chained through the partitions. Keys come and
// go with almost every attempt, which costs several times more in a Go map.
type partitionTable struct {
	buckets []*partition
	count   int
}

const fewestBuckets = 8

func (t *partitionTable) bucket(hash uint64) **partition {
	return &t.buckets[hash&uint64(len(t.buckets)-1)]
}

func (t *partitionTable) find(key column.Key, hash uint64) *partition {
	if t.count == 0 {
		return nil
	}
	p := *t.bucket(hash)
	for p != nil && (p.hash != hash || p.key != key) {
		p = p.next
	}
	return p
}

func (t *partitionTable) add(p *partition) {
	t.count++
	if 2*t.count > len(t.buckets) {
		t.resize(max(fewestBuckets, 2*len(t.buckets)))
	}
	t.link(p)
}

func (t *partitionTable) link(p *partition) {
	head := t.bucket(p.hash)
	p.next = *head
	*head = p
}

func (t *partitionTable) remove(p *partition) {
	link := t.bucket(p.hash)
	for *link != p {
		link = &(*link).next
	}
	*link = p.next
	p.next = nil
	t.count--
	if len(t.buckets) > 8*fewestBuckets && 16*t.count < len(t.buckets) {
		t.resize(len(t.buckets) / 4)
	}
}

func (t *partitionTable) resize(buckets int) {
	old := *t
	t.buckets = make([]*partition, buckets)
	for p := range old.all {
		t.link(p)
	}
}

// all yields the partitions in an order that differs from run to run.
func (t *partitionTable) all(yield func(*partition) bool) {
	for _, p := range t.buckets {
		for p != nil {
			next := p.next
			if !yield(p) {
				return
			}
			p = next
		}
	}
}

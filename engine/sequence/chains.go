package sequence

import (
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/storage/column"
)

// chains is the machine for plain sequences within a window. Their stacks lie
// interleaved in one log, in event order, and a table gives each key's newest
// record for each step. There is no object per event or per key: expiry moves
// the log's tail, and an index before the tail means nothing. A large window
// so costs little more than a small one, in cache misses or garbage collection.
//
// Storing an event takes one hash lookup and O(1) for each step. A stack that a negation or
// skip_till_next_match empties leaves dead records, and the log is compacted once they are over half of it.
//
// Of the embedded matcher it uses the expressions, the clock and the errors.
type chains struct {
	*matcher
	log    ring[record]
	values ring[column.Value]
	table  chainTable
	// shapes is indexed by input.
	shapes []shape
	// dead counts the dead records in the log.
	dead int
	// gathered has, for each step before the last, the records that lead to the event being pushed, newest first.
	gathered [][]link
}

// record is an event on the stack of one step.
type record struct {
	column.Position
	// values is the index of its first value.
	values uint64
	// The next three are distances back in the log, or 0 for none. previous is
	// under it on its stack, below was on top of the step before when it came,
	// and start is the newest record of the first step that leads to it.
	previous, below, start uint32
	size                   uint32
	input                  uint16
	step                   uint8
	// followed tells that a later record may have it below. dead tells that nothing leads on from it.
	followed, dead bool
}

// firstIndex leaves the smaller indexes to mean no record.
const firstIndex = 2

// shape says which values of an input's events the log keeps.
type shape struct {
	width int
	kept  []int
}

// suitsChains reports whether a chain can stand for the attempts that end in it.
func (l *layout) suitsChains() bool {
	hasRun := slices.ContainsFunc(l.steps, func(s step) bool { return s.run })
	needsLane := slices.ContainsFunc(l.negations, func(n negation) bool { return !n.eager || len(n.joint) > 0 })
	switch {
	case hasRun || needsLane || l.hasOptional() || l.SkipPastLast || l.Suppress > 0 || len(l.steps) > 255:
		return false
	case len(l.steps) == 1:
		return true
	case l.Strategy == SkipTillNextMatch:
		return l.Within > 0 && !slices.ContainsFunc(l.checks, func(c check) bool { return !c.own })
	default:
		return l.Within > 0 && l.Strategy == SkipTillAnyMatch
	}
}

func newChains(m *matcher) *chains {
	return &chains{
		matcher: m, log: ring[record]{tail: firstIndex, next: firstIndex}, table: chainTable{steps: len(m.steps) - 1},
		shapes: make([]shape, len(m.Inputs)), gathered: make([][]link, len(m.steps)-1),
	}
}

func (c *chains) Push(e *column.Event) error {
	if e.Time > c.due || c.err != nil {
		if err := c.Advance(e.Time); err != nil {
			return err
		}
	}
	c.clock = max(c.clock, e.Time)
	c.now.event, c.now.components = e, allComponents
	if in := &c.Inputs[e.Input]; in.Keyings != nil {
		for _, v := range c.visits(in) {
			c.now.key, c.now.hash, c.now.components = v.key, v.key.Hash(), v.components
			c.visit()
		}
	} else if c.readKey(in.Key) {
		c.visit()
	}
	c.compactIfSparse()
	c.checkBudget()
	return c.failure()
}

// visit offers the event being pushed to the stacks of one key.
func (c *chains) visit() {
	key := newChainKey(c.now.key, c.now.hash)
	tops := c.table.find(&key, c.now.hash)
	for i := len(tops); i > 0; i-- { // from the last step, so that the event never follows itself
		if tops[i-1] >= c.log.tail {
			c.follow(&c.steps[i], tops)
		}
	}
	if first := &c.steps[0]; c.isFor(first.component, first.takes) && c.failingOwn(first.component, first.own) == nil {
		if len(c.steps) == 1 {
			c.emitMatches(0)
		} else {
			c.stackOn(first, c.startTops(tops, &key))
		}
	}
}

func (c *chains) startTops(tops []uint64, key *chainKey) []uint64 {
	if tops != nil {
		return tops
	}
	key.text = key.text.CloneWith(c.pools.cloneText)
	return c.table.add(key, c.now.hash, c.log.tail)
}

// follow offers the event being pushed to a step whose stack before has records, and to the negations between.
func (c *chains) follow(s *step, tops []uint64) {
	before := &tops[s.index-1]
	if c.isFor(s.component, s.takes) && c.failingOwn(s.component, s.own) == nil && c.alive(s.index-1, *before) {
		if s.index < len(tops) {
			c.stackOn(s, tops)
		} else {
			c.emitMatches(*before)
		}
		if c.Strategy == SkipTillNextMatch {
			if s.index == len(tops) {
				c.markDead(*before)
			}
			*before = noRecord
			return
		}
	}
	for _, n := range s.gap {
		if c.mayCount(n) {
			c.markDead(*before)
			*before = noRecord
			return
		}
	}
}

// back returns the index at a distance before another.
func back(index uint64, distance uint32) uint64 {
	if distance == 0 {
		return noRecord
	}
	return index - uint64(distance)
}

// distance is the inverse of back, for a record that may have expired.
func (c *chains) distance(from, to uint64) uint32 {
	if to < c.log.tail {
		return 0
	}
	return uint32(from - to)
}

// startOf is told the record's step, to spare a cache miss on the first.
func (c *chains) startOf(step int, index uint64) uint64 {
	if step == 0 {
		return index
	}
	return back(index, c.log.at(index).start)
}

// alive reports whether an attempt within the window leads to a record. If none does, none leads to those under it.
func (c *chains) alive(step int, index uint64) bool {
	return index >= c.log.tail && c.startOf(step, index) >= c.log.tail
}

// stackOn puts the event being pushed on top of a step's stack.
func (c *chains) stackOn(s *step, tops []uint64) {
	index := c.log.next
	r := c.log.add()
	*r = record{step: uint8(s.index), previous: c.distance(index, tops[s.index])}
	if s.index > 0 {
		below := tops[s.index-1]
		r.below = c.distance(index, below)
		r.start = c.distance(index, c.startOf(s.index-1, below))
		c.log.at(below).followed = c.Strategy == SkipTillAnyMatch
	} else {
		const slotsPerKey = 3
		r.size = uint32(slotsPerKey*c.table.slotSize() + c.now.key.Size())
	}
	c.fill(r, c.now.event)
	c.count(r, 1)
	tops[s.index] = index
}

// fill copies an event into the newest record, and adds to its size.
func (c *chains) fill(r *record, e *column.Event) {
	shape := &c.shapes[e.Input]
	if shape.width != len(e.Values) {
		shape.width = len(e.Values)
		shape.kept = c.Inputs[e.Input].kept(len(e.Values))
	}
	r.Position = e.Position
	r.input = uint16(e.Input)
	r.values = c.values.next
	r.size += uint32(unsafe.Sizeof(*r))
	for _, place := range shape.kept {
		v := c.values.add()
		*v = e.Values[place]
		if v.Text != "" {
			v.Text = c.pools.cloneText(v.Text)
		}
		r.size += uint32(int(unsafe.Sizeof(*v)) + len(v.Text))
	}
	c.due = min(c.due, e.Time+c.Within)
}

func (c *chains) count(r *record, sign int64) {
	c.stats.Bytes += sign * int64(r.size)
	if r.step == 0 {
		c.stats.Attempts += sign
	}
}

// read fills in a record's event, reusing the memory of its values.
func (c *chains) read(r *record, e *column.Event) {
	shape := &c.shapes[r.input]
	e.Position, e.Input = r.Position, int(r.input)
	e.Values = slices.Grow(e.Values[:0], shape.width)[:shape.width]
	for i, place := range shape.kept {
		e.Values[place] = *c.values.at(r.values + uint64(i))
	}
}

// markDead marks the records that nothing leads on from, once the stack with this top is emptied.
func (c *chains) markDead(index uint64) {
	for index >= c.log.tail {
		r := c.log.at(index)
		if r.followed {
			return
		}
		r.dead = true
		c.dead++
		c.count(r, -1)
		if c.Strategy == SkipTillNextMatch { // nothing else has what is below it
			c.markDead(back(index, r.below))
		}
		index = back(index, r.previous)
	}
}

package sequence

import (
	"cmp"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// chainsFormat numbers the layout of the saved state of chains, which has no
// number in common with stateFormat. In format 2 the number is followed by the clock and two lists:
//
//	records  oldest first: the step, the distances previous, below and start,
//	         whether it is followed, the bytes it counts for, the event
//	keys     the key; for each step but the last, how far its top is from the log's end, or 0
//
// Equal states are saved as equal bytes.
const chainsFormat = 2

func (c *chains) Save(out *column.Encoder) {
	c.compact()
	out.Uint(chainsFormat)
	out.Int(c.clock)
	out.Count(c.log.len())
	var e column.Event
	for index := c.log.tail; index < c.log.next; index++ {
		r := c.log.at(index)
		for _, n := range []uint32{uint32(r.step), r.previous, r.below, r.start} {
			out.Uint(uint64(n))
		}
		out.Bool(r.followed)
		out.Uint(uint64(r.size))
		clear(e.Values[:cap(e.Values)])
		c.read(r, &e)
		out.Event(&e)
	}
	live := c.table.live(c.log.tail)
	slices.SortFunc(live, func(a, b int) int {
		return cmp.Compare(slices.Max(c.table.slot(a)[1:]), slices.Max(c.table.slot(b)[1:]))
	})
	out.Count(len(live))
	for _, i := range live {
		key := c.table.key(i)
		out.Key(key.key())
		for _, top := range c.table.slot(i)[1:] {
			out.Uint(uint64(c.distance(c.log.next, top)))
		}
	}
}

func (c *chains) Load(in *column.Decoder) error {
	c.expectFormat(in, in.Uint(), chainsFormat)
	if c.err != nil {
		return c.err
	}
	c.clock = in.Int()
	l := loader{matcher: c.matcher, in: in}
	for range l.items {
		c.loadRecord(&l)
	}
	for range l.items {
		saved := in.Key()
		key := newChainKey(saved, saved.Hash())
		tops := c.table.add(&key, saved.Hash(), c.log.tail)
		for step := range tops {
			tops[step] = back(c.log.next, c.loadDistance(&l, step))
		}
	}
	c.fail(in.Err())
	return c.err
}

func (c *chains) loadRecord(l *loader) {
	step := l.in.Uint()
	if !l.require(step < uint64(c.table.steps)) {
		return
	}
	saved := record{step: uint8(step)}
	saved.previous = c.loadDistance(l, int(step))
	saved.below = c.loadDistance(l, int(step)-1)
	saved.start = c.loadDistance(l, 0)
	saved.followed = l.in.Bool()
	saved.size = uint32(l.in.Uint())
	e := l.readEvent()
	if l.in.Err() == nil {
		r := c.log.add()
		*r = saved
		c.fill(r, e)
		r.size = saved.size
		c.count(r, 1)
	}
}

// loadDistance reads how far before the log's end a record of a step is.
func (c *chains) loadDistance(l *loader, step int) uint32 {
	distance := l.in.Uint()
	if distance == 0 || !l.require(distance <= uint64(c.log.len())) {
		return 0
	}
	if target := c.log.at(c.log.next - distance); !l.require(int(target.step) == step) {
		return 0
	}
	return uint32(distance)
}

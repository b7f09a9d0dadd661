package ingest

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Change is a change of definitions in the making. What is dropped from the
// catalog loses its events and records in the same write.
type Change struct {
	*catalog.Edit
	// Write takes records that must be atomic with the change.
	Write  *storage.Write
	commit *commit
	// attached and detached take effect only if the change succeeds.
	attached, detached []*Clock
}

// Define commits what change does, or nothing if it fails. No other commit
// happens meanwhile, so change should be quick.
func (l *Log) Define(change func(*Change) error) error {
	return l.alone(func(c *commit) error {
		edit := &Change{Edit: l.Catalog().Edit(l.header.wall), Write: c.write, commit: c}
		if err := change(edit); err != nil {
			return err
		}
		if err := c.storeDefinitions(edit.Edit); err != nil {
			return err
		}
		for _, clock := range edit.attached {
			l.attach(clock)
			c.changedClock(clock)
		}
		for _, clock := range edit.detached {
			c.detach(clock)
		}
		c.catalog = edit.Catalog
		// The time that has passed counts under the old options, whether or not anything ticked.
		changed := edit.Changed()
		c.moveClocksFor(changed, edit.Catalog)
		l.adopt(edit.Catalog, changed)
		c.moveClocksFor(changed, edit.Catalog)
		return nil
	})
}

// moveClocksFor moves the clocks whose rule may depend on some definitions.
func (c *commit) moveClocksFor(changed []catalog.ID, next *catalog.Catalog) {
	for _, id := range changed {
		if s := c.log.streams[id]; s != nil {
			c.moveClocks(s)
		}
	}
	if slices.ContainsFunc(changed, func(id catalog.ID) bool { return c.log.isSource(id, next) }) {
		for _, clock := range c.log.clocks {
			c.move(clock)
		}
	}
}

// isSource reports whether an id is that of a source before a change or after it.
func (l *Log) isSource(id catalog.ID, next *catalog.Catalog) bool {
	return catalog.Get[*catalog.Source](next, id) != nil || catalog.Get[*catalog.Source](l.Catalog(), id) != nil
}

func (c *commit) storeDefinitions(edit *catalog.Edit) error {
	for _, id := range append(edit.Changed(), catalog.HeaderID) {
		record, err := edit.Encode(id)
		if err != nil {
			return err
		}
		if record != nil {
			c.write.Set(definitionKey(id), record)
			continue
		}
		c.write.Delete(definitionKey(id))
		c.write.DropOwner(uint64(id))
	}
	return nil
}

// adopt brings the streams in line with the changed definitions.
func (l *Log) adopt(next *catalog.Catalog, changed []catalog.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range changed {
		if catalog.Get[*catalog.Table](next, id) == nil {
			delete(l.editions, id)
		}
		definition := catalog.Get[*catalog.Stream](next, id)
		switch s := l.streams[id]; {
		case definition == nil:
			delete(l.streams, id)
		case s == nil:
			l.streams[id] = &stream{id: id, definition: definition, working: emptyStream, durable: emptyStream}
		default:
			s.definition = definition
		}
	}
	for _, id := range changed {
		if !l.isSource(id, next) {
			continue
		}
		source := catalog.Get[*catalog.Source](next, id)
		if source == nil {
			delete(l.holds, id)
			delete(l.durableHolds, id)
		}
		for _, s := range l.streams {
			s.sources = slices.DeleteFunc(s.sources, func(other catalog.ID) bool { return other == id })
			if source != nil && slices.Contains(source.Streams, s.id) {
				s.sources = append(s.sources, id)
			}
		}
	}
}

// Attach returns a clock for a new pattern over the streams, which are in order
// of id, and its head. The clock shows at least floor.
func (c *Change) Attach(definitions []*catalog.Stream, floor int64) (*Clock, Head, error) {
	l := c.commit.log
	streams := make([]*stream, len(definitions))
	for i, definition := range definitions {
		var err error
		if streams[i], err = l.find(definition); err != nil {
			return nil, Head{}, err
		}
	}
	time := max(floor, l.reading(streams, ruleOf(streams)))
	// After ALTER or DELETE an older clock can be ahead of what a new pattern is due.
	index := slices.IndexFunc(streams[0].clocks, func(clock *Clock) bool {
		return slices.Equal(clock.streams, streams) && max(clock.working.Time, l.reading(streams, ruleOf(streams))) == time
	})
	var clock *Clock
	if index >= 0 {
		clock = streams[0].clocks[index]
	} else {
		l.header.lastClock++
		clock = &Clock{log: l, id: firstClockID + l.header.lastClock, streams: streams}
		clock.working.Position = column.Position{Time: time, Seq: l.header.seq}
	}
	c.attached = append(c.attached, clock)
	return clock, l.next(clock), nil
}

// OnDurable has f called once the change is synced, just before readers can see its catalog.
func (c *Change) OnDurable(f func()) { c.commit.onDurable = append(c.commit.onDurable, f) }

// OnVisible has f called just before the store shows the change, or once it has refused it. Like that of
// [storage.Write.CommitLocking], it may take a lock whose holders neither commit nor open a view of the log.
func (c *Change) OnVisible(f func()) { c.commit.showing = lockAfter{c.commit.showing, f} }

type lockAfter struct {
	sync.Locker
	first func()
}

func (l lockAfter) Lock() {
	l.first()
	l.Locker.Lock()
}

// Detach gives up a clock that Attach or Resume returned.
func (c *Change) Detach(clock *Clock) { c.detached = append(c.detached, clock) }

func (l *Log) attach(clock *Clock) {
	clock.users++
	clock.working = l.next(clock)
	l.register(clock)
}

func (l *Log) register(clock *Clock) {
	if l.clocks[clock.id] == nil {
		l.clocks[clock.id] = clock
		clock.expired = make([]atomic.Uint64, len(clock.streams))
		for _, s := range clock.streams {
			s.clocks = append(s.clocks, clock)
		}
	}
}

func (c *commit) detach(clock *Clock) {
	clock.users--
	if clock.users > 0 {
		return
	}
	delete(c.log.clocks, clock.id)
	for _, s := range clock.streams {
		s.clocks = slices.DeleteFunc(s.clocks, func(other *Clock) bool { return other == clock })
	}
	c.write.DropOwner(clock.id)
}

// Resume returns the stored clock with an id, for a pattern that is being loaded, or nil.
func (l *Log) Resume(id uint64) *Clock {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	clock := l.clocks[id]
	if clock != nil {
		clock.users++
	}
	return clock
}

// Sweep drops the stored clocks that no pattern has resumed: those of
// subscriptions that were open when the server stopped.
func (l *Log) Sweep() error {
	return l.alone(func(c *commit) error {
		for _, clock := range l.clocks {
			if clock.users == 0 {
				c.detach(clock)
			}
		}
		return nil
	})
}

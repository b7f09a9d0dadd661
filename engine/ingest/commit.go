package ingest

import (
	"sync"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
)

// commit is one synced write in the making. Changes go to the working halves of
// streams and clocks, and are copied to the durable halves after the sync.
type commit struct {
	log       *Log
	write     *storage.Write
	streams   []*stream
	clocks    []*Clock
	edited    []*edition
	reports   []*report
	catalog   *catalog.Catalog
	onDurable []func()
	// showing is the log's, after any lock of a Change.
	showing sync.Locker
}

func (c *commit) changedStream(s *stream) {
	if !s.changed {
		s.changed = true
		c.streams = append(c.streams, s)
	}
}

func (c *commit) changedClock(clock *Clock) {
	if !clock.changed {
		clock.changed = true
		c.clocks = append(c.clocks, clock)
	}
}

// encode adds the changed state to the write, and reports whether there is anything to sync.
func (c *commit) encode() bool {
	for _, s := range c.streams {
		s.changed = false
		c.write.Set(streamKey(s.id), s.working.encode())
	}
	for _, clock := range c.clocks {
		clock.changed = false
		if c.log.clocks[clock.id] == clock {
			c.write.Set(clockKey(clock.id), clock.encode())
		}
	}
	if c.write.Empty() {
		return false
	}
	c.write.Set(headerKey, c.log.header.encode())
	return true
}

// store needs Log.showing, and lets go of it until the write is about to be seen.
func (c *commit) store() error {
	l := c.log
	l.inFlight = true
	l.showing.Unlock()
	err := c.write.CommitLocking(c.showing, true)
	l.inFlight = false
	return err
}

func (c *commit) publishHolds() {
	if len(c.reports) == 0 {
		return
	}
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	for _, r := range c.reports {
		c.log.durableHolds[r.source] = r.partitions
	}
}

func (c *commit) publish() {
	l := c.log
	c.publishHolds()
	l.mu.Lock()
	l.durableSeq.Store(l.header.seq)
	for _, s := range c.streams {
		s.durable = s.working
	}
	for _, clock := range c.clocks {
		clock.publish()
	}
	for _, e := range c.edited {
		e.durable = e.working
	}
	l.mu.Unlock()
	for _, f := range c.onDurable {
		f()
	}
	if c.catalog != nil {
		l.catalog.Store(c.catalog)
	}
}

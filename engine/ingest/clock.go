package ingest

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage/column"
)

// Clock is the clock of the live patterns that read one set of streams. They
// share it, so a commit costs the same for a thousand patterns as for one.
type Clock struct {
	log     *Log
	id      uint64
	streams []*stream
	users   int

	working, durable Head
	changed          bool
	moved            chan struct{}
	// expired has, for each stream, the _seq up to which its RETENTION has gone through the late commits.
	expired []atomic.Uint64
}

// Head is where a clock stands. A pattern is up to date when it has matched
// every event at or before Position that was not late.
type Head struct {
	// Position holds the clock's time, and the newest sequence number in its streams.
	column.Position
	// Appended counts the events ever stored in its streams, and Newest is their greatest time.
	Appended uint64
	Newest   int64
	// Late counts the events that were late, and LastLate is no less than the _seq of any of them.
	Late, LastLate uint64

	// wallDelay is how far the clock runs behind the wall clock, or column.Never if it does not follow it.
	wallDelay int64
}

// ID names the clock across restarts.
func (c *Clock) ID() uint64 { return c.id }

// Covers reports whether a stream is one of the clock's.
func (c *Clock) Covers(id catalog.ID) bool {
	return slices.ContainsFunc(c.streams, func(s *stream) bool { return s.id == id })
}

// Head returns the durable head.
func (c *Clock) Head() Head {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	return c.durable
}

// Watch returns the durable head, and a channel that is closed when it changes.
func (c *Clock) Watch() (Head, <-chan struct{}) {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	if c.moved == nil {
		c.moved = make(chan struct{})
	}
	return c.durable, c.moved
}

func (c *Clock) publish() {
	c.durable = c.working
	if c.moved != nil {
		close(c.moved)
		c.moved = nil
	}
}

// FollowsWall reports whether Tick can move the clock.
func (h Head) FollowsWall() bool { return h.wallDelay != column.Never }

// Tick moves the clock up to the wall clock, if it follows it. The log moves a
// clock with every commit to its streams; between commits, whoever has work due ticks.
func (c *Clock) Tick() error {
	if !c.Head().FollowsWall() {
		return nil
	}
	return c.log.submit(func(commit *commit) error {
		commit.move(c)
		return nil
	})
}

// Until returns how long it is until a Tick takes a clock that follows the wall clock to the given time.
func (c *Clock) Until(reaches int64) time.Duration {
	const longest = int64(time.Hour / time.Microsecond)
	wall := max(reaches, c.log.started.Load()) + c.Head().wallDelay
	return time.Duration(min(wall-c.log.options.Now(), longest)) * time.Microsecond
}

// rule is what a set of streams' options say about their clock.
type rule struct {
	lateness int64
	// wallDelay is the greatest MAX DELAY, or column.Never unless all streams have one.
	wallDelay int64
}

func ruleOf(streams []*stream) rule {
	var r rule
	for _, s := range streams {
		r.lateness = max(r.lateness, s.definition.EffectiveLateness())
		if s.definition.FollowsWall() {
			r.wallDelay = max(r.wallDelay, s.definition.MaxDelay)
		} else {
			r.wallDelay = column.Never
		}
	}
	return r
}

// unheld returns what the streams' events, ADVANCE and the wall clock allow, Kafka aside.
func (l *Log) unheld(streams []*stream, r rule, wall int64, state func(*stream) StreamState) int64 {
	value := column.Beginning
	for _, s := range streams {
		at := state(s)
		value = max(value, at.Newest-r.lateness, at.Advanced)
	}
	// After a start or an outage, producers get that long to resend.
	if wall-l.started.Load() >= r.wallDelay {
		value = max(value, wall-r.wallDelay)
	}
	return value
}

// reading returns the time that a clock over the streams may show now. It needs the turn.
func (l *Log) reading(streams []*stream, r rule) int64 {
	now := l.unheld(streams, r, l.header.wall, func(s *stream) StreamState { return s.working })
	return min(now, l.held(streams, r, l.holds))
}

// next returns a clock's head, brought up to date with its streams and the wall clock.
func (l *Log) next(clock *Clock) Head {
	r := ruleOf(clock.streams)
	head := clock.working
	head.Time = max(head.Time, l.reading(clock.streams, r))
	head.Appended, head.Newest, head.wallDelay = 0, column.Beginning, r.wallDelay
	for _, s := range clock.streams {
		head.Appended += s.working.Appended
		head.Newest = max(head.Newest, s.working.Newest)
		if len(s.sources) > 0 {
			head.wallDelay = column.Never // only the source's reports move it
		}
	}
	return head
}

func (c *commit) move(clock *Clock) {
	if head := c.log.next(clock); head != clock.working {
		clock.working = head
		c.changedClock(clock)
	}
}

func (c *commit) moveClocks(s *stream) {
	for _, clock := range s.clocks {
		c.move(clock)
	}
}

// View returns what a backtest over the streams sees: the greatest sequence
// number, and its clock, which allows for no lateness.
func (l *Log) View(definitions []*catalog.Stream) (seq uint64, clock int64, err error) {
	l.showing.Lock()
	defer l.showing.Unlock()
	streams := make([]*stream, len(definitions))
	clock = column.Beginning
	for i, definition := range definitions {
		if streams[i], err = l.find(definition); err != nil {
			return 0, 0, err
		}
		clock = max(clock, streams[i].durable.Newest)
	}
	if !l.inFlight { // or the clock would pass the stamp of events that are still on their way
		l.header.wall = max(l.header.wall, l.options.Now())
	}
	r := rule{wallDelay: ruleOf(streams).wallDelay}
	now := l.unheld(streams, r, l.header.wall, func(s *stream) StreamState { return s.durable })
	return l.Seq(), max(clock, min(now, l.held(streams, r, l.durableHolds))), nil
}

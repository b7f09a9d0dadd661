package sequence

import (
	"maps"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// tracer is told what becomes of the attempts of a matcher. It keeps one story
// for each first event: how far the best attempt from there came, and what stopped it.
type tracer struct {
	m *matcher
	// only is the sequence number of the one first event to follow, or 0 for all.
	only uint64
	// branchLimit bounds, under skip_till_any_match, the combinations followed from one first event.
	branchLimit int
	// interchangeable tells that attempts which have come equally far fare alike.
	interchangeable bool
	stories         map[uint64]*story
	// closed takes each story when it has ended.
	closed func(*story)
}

// story is what became of the attempts from one first event: EXPLAIN ANALYZE counts them, and EXPLAIN MISS tells one.
type story struct {
	start column.Position
	// best is how far the best attempt came.
	best progress
	// optional lists the optional steps that it has bound.
	optional []int
	// partition has the values of Program.PartitionValues.
	partition []column.Value
	// path lists the events of the attempt that the story is about, if only one event is followed.
	path []pathEvent
	// cause is the weightiest obstacle met at best, and end what finally ended an attempt there.
	cause, end obstacle
	// refusals counts the events that conjuncts turned away at best.
	refusals    int64
	lastRefusal uint64
	branches    int
	// partial tells that branchLimit left some combinations out.
	partial   bool
	matched   bool
	matchTime int64
	// early tells of a match that Env.Keeps does not count.
	early bool
	open  bool
	// deadline is set if a candidate is still waiting for it.
	deadline *int64
}

type pathEvent struct {
	step int
	at   column.Position
}

// progress is a step and how many of the events that it needs are bound.
type progress struct{ step, events int }

func (p progress) before(q progress) bool {
	return p.step < q.step || p.step == q.step && p.events < q.events
}

// obstacleKind says what stood in an attempt's way. Later kinds say more.
type obstacleKind uint8

const (
	noObstacle obstacleKind = iota
	windowClosed
	contiguityBroken
	ownCheckFailed
	checkFailed
	noDeadline
	negationFound
	matchSuppressed
	matchSkipped
)

type obstacle struct {
	kind obstacleKind
	// component and check are the negation, or the step and conjunct.
	component int
	check     *check
	// at is the event concerned, the window's end, or the previous match.
	at column.Position
}

func (t *tracer) progressOf(tip *node) progress {
	if tip == nil {
		return progress{}
	}
	return progress{step: tip.step, events: min(tip.length, t.m.steps[tip.step].min)}
}

func (t *tracer) storyOf(tip *node) *story {
	if tip == nil {
		return t.stories[t.m.ordinal]
	}
	return tip.start.story
}

// open returns the story of a first event, or nil if that is not followed.
func (t *tracer) open(ordinal uint64, at column.Position) *story {
	if t.stories[ordinal] == nil && (t.only == 0 || t.only == at.Seq) {
		t.stories[ordinal] = &story{start: at}
	}
	return t.stories[ordinal]
}

// starts reports whether to follow the attempts from the event being pushed.
func (t *tracer) starts() bool {
	s := t.open(t.m.ordinal, t.m.now.event.Position)
	if s == nil {
		return false
	}
	t.m.take().story = s
	t.m.offer(nil, &t.m.steps[0], t.m.now.event)
	for _, value := range t.m.PartitionValues {
		s.partition = append(s.partition, value(&t.m.work.frame).Clone())
	}
	return true
}

// close ends the story of an event that nothing refers to any more.
func (t *tracer) close(h *held) {
	// A single story stays, since it may yet match by a combination that was not followed.
	if t.only == 0 {
		t.closed(h.story)
		delete(t.stories, h.ordinal)
	}
	h.story = nil
}

// explores reports whether to try an event for a step of an attempt.
func (t *tracer) explores(tip *node, s *step) bool {
	if tip == nil || t.m.Strategy != SkipTillAnyMatch {
		return true
	}
	story, gain := tip.start.story, progress{step: s.index, events: 1}
	if tip.step == s.index {
		gain.events = min(tip.length+1, s.min)
	}
	switch budget := t.m.env.Budget; {
	case story.matched:
		return false
	case story.best.before(gain):
		return true
	case t.interchangeable:
		return false
	case story.branches >= t.branchLimit || budget > 0 && t.m.stats.Bytes > budget/2:
		story.partial = true
		return false
	}
	return true
}

// follows reports whether an attempt can still add to its story.
func (t *tracer) follows(tip *node) bool {
	s, last := tip.start.story, t.m.last()
	// An attempt that is behind a complete one can match when SUPPRESS has ended.
	overtaken := t.interchangeable && t.progressOf(tip).before(s.best) && s.best != progress{step: last.index, events: last.min}
	return !s.matched && !overtaken
}

func (t *tracer) reached(tip *node) {
	s, now := tip.start.story, t.progressOf(tip)
	s.branches++
	if s.best.before(now) {
		t.setBest(s, tip)
		s.cause = obstacle{}
		s.end = obstacle{}
		s.refusals = 0
		t.setPath(s, tip)
	}
}

func (t *tracer) setBest(s *story, tip *node) {
	s.best, s.optional = t.progressOf(tip), s.optional[:0]
	for n := tip; n != nil; n = n.prior {
		if t.m.steps[n.step].optional {
			s.optional = append(s.optional, n.step)
		}
	}
}

// updatePath shows an attempt as it finally stands, unless the story is about an earlier obstacle.
func (t *tracer) updatePath(tip *node) {
	if s := tip.start.story; t.progressOf(tip) == s.best && s.cause.kind == noObstacle {
		t.setPath(s, tip)
	}
}

func (t *tracer) setPath(s *story, tip *node) {
	if t.only == 0 || s.matched || s.early {
		return
	}
	s.path = s.path[:0]
	for n := tip; n != nil; n = n.parent {
		s.path = append(s.path, pathEvent{step: n.step, at: n.event.Position})
	}
	slices.Reverse(s.path)
}

// note records an obstacle if the attempt is as good as any of its story.
func (t *tracer) note(tip *node, o obstacle) {
	s := t.storyOf(tip)
	switch {
	case t.progressOf(tip) != s.best:
	case o.kind <= contiguityBroken:
		s.end = o
		t.updatePath(tip)
	case o.kind > s.cause.kind:
		s.cause = o
		t.setPath(s, tip)
	}
}

// offered notes the conjuncts on the event alone that turn it away from the attempts at a step.
// A funnel counts such events by themselves, unless they end attempts.
func (t *tracer) offered(at *step, attempts []entry) {
	if t.only == 0 && t.m.Strategy < PartitionContiguity {
		return
	}
	for i := at.reach; i >= at.index; i-- {
		s := &t.m.steps[i]
		if !t.m.isFor(s.component, s.takes) || t.m.fits(s) {
			continue
		}
		for _, a := range attempts {
			if s == at && a.tip.length < at.max || s != at && a.tip.length >= at.min {
				t.refused(a.tip, s, t.m.work.fits[i].failed)
			}
		}
	}
}

// refused notes that a conjunct kept an attempt from using the event being pushed.
func (t *tracer) refused(tip *node, s *step, c *check) {
	o := obstacle{kind: checkFailed, component: s.component, check: c, at: t.m.now.event.Position}
	// A run that is long enough does not need the event, unless passing over it ends the attempt.
	// Nor does an attempt need one that would begin an optional step.
	lengthens := tip != nil && tip.step == s.index
	spare := lengthens && tip.length >= s.min || !lengthens && s.optional
	if spare && t.m.Strategy < PartitionContiguity {
		return
	}
	if c.own || spare {
		o.kind = ownCheckFailed
	}
	if story := t.storyOf(tip); t.progressOf(tip) == story.best && story.lastRefusal != t.m.ordinal {
		story.refusals++
		story.lastRefusal = t.m.ordinal
	}
	t.note(tip, o)
}

// unfinished notes that a conjunct about the whole last run failed.
func (t *tracer) unfinished(tip *node, c *check) {
	t.note(tip, obstacle{kind: checkFailed, component: t.m.last().component, check: c, at: tip.event.Position})
}

func (t *tracer) negated(tip *node, n *negation, at column.Position) {
	t.note(tip, obstacle{kind: negationFound, component: n.component, at: at})
}

func (t *tracer) interrupted(tip *node) {
	t.note(tip, obstacle{kind: contiguityBroken, at: t.m.now.event.Position})
}

// stale notes that an attempt has outlived its window, or began inside a match that SKIP skips past.
func (t *tracer) stale(p *partition, tip *node, skipped bool) {
	if skipped {
		t.dropped(p, tip, true)
	} else {
		t.note(tip, obstacle{kind: windowClosed, at: column.StartOf(tip.start.Time + t.m.Within)})
	}
}

// dropped notes what would drop a candidate. It is moot if the story has a match.
func (t *tracer) dropped(p *partition, tip *node, skipped bool) {
	o := obstacle{kind: matchSuppressed, at: p.kept.at}
	if skipped {
		o.kind = matchSkipped
	}
	t.note(tip, o)
}

// kept notes a match of the matcher whose matches count, which has had the event or clock move first.
func (t *tracer) kept(p *partition, tip *node, time int64, isEarly bool) {
	s := t.stories[tip.start.ordinal]
	if tip.start.ordinal > t.m.ordinal {
		s = t.open(tip.start.ordinal, tip.start.Position)
	}
	if s != nil && !s.matched {
		s.early = false
		t.setPath(s, tip)
		s.matched, s.early = !isEarly, isEarly
		s.matchTime = time
		t.setBest(s, tip)
	}
	own := t.m.partitions.find(p.key, p.hash)
	if own == nil && (t.m.Suppress > 0 || len(t.m.trailing) == 0) {
		// The suppression's end, or else the coming push of the match's last event, frees it again.
		own = t.m.newPartition(p.key, p.hash)
	}
	if own != nil {
		t.m.keep(own, tip, time)
	}
}

// closeAll ends the stories that are still going, in the order they began.
func (t *tracer) closeAll() {
	for p := range t.m.partitions.all {
		for i := range t.m.steps {
			for _, a := range p.lanes[i].all() {
				t.stillOpen(p, a.tip)
			}
		}
		for c := p.candidates; c != nil; c = c.next {
			if s := c.tip.start.story; t.stillOpen(p, c.tip) && (s.deadline == nil || c.deadline < *s.deadline) {
				s.deadline = &c.deadline
				t.setPath(s, c.tip)
			}
		}
	}
	for _, ordinal := range slices.Sorted(maps.Keys(t.stories)) {
		t.closed(t.stories[ordinal])
	}
}

func (t *tracer) stillOpen(p *partition, tip *node) bool {
	if t.m.skips(p, tip.start.ordinal) {
		t.dropped(p, tip, true)
		return false
	}
	if s := tip.start.story; s.deadline == nil {
		t.updatePath(tip)
	}
	tip.start.story.open = true
	return true
}

package live

import (
	"time"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/storage/column"
)

// tickSpacing is the least time between a cohort's moves of its clock. Each is
// a sync, and a busy pattern has something expire at almost every instant.
const tickSpacing = 4 * time.Millisecond

// rest lets commits add up between the steps of a large cohort. Such a step costs
// much the same for few events as for many, and would take a core from ingest.
func (c *cohort) rest(afterStepOf time.Duration) {
	const largeCohort, longestRest = 64, 20 * time.Millisecond
	if len(c.members) >= largeCohort {
		c.wait(nil, min(3*afterStepOf, longestRest))
	}
}

// sleep waits until there is work. If the clock follows the wall clock, it moves
// the clock just when a member has something due.
func (c *cohort) sleep(head ingest.Head, moved <-chan struct{}) {
	if !head.FollowsWall() {
		c.wait(moved, c.untilCheckpoint())
		return
	}
	// While commits keep coming they move the clock, and there is nothing to work out.
	if !c.wait(moved, tickSpacing) {
		return
	}
	next := c.nextEvent(head)
	for _, p := range c.members {
		next = min(next, p.run.due+1)
	}
	if next >= column.Never || c.untilCheckpoint() < c.clock.Until(next) {
		c.wait(moved, c.untilCheckpoint())
		return
	}
	if c.wait(moved, c.clock.Until(next)) && c.clock.Tick() != nil {
		c.wait(moved, time.Second)
	}
}

// wait reports whether the whole time passed with nothing happening.
func (c *cohort) wait(moved <-chan struct{}, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-moved:
	case <-c.wake:
	case <-c.manager.ctx.Done():
	}
	return false
}

// nextEvent returns the time of the first stored event that the clock has yet to reach.
func (c *cohort) nextEvent(head ingest.Head) int64 {
	if head.Newest <= head.Time {
		return column.Never
	}
	pipelines := make([]*pipeline.Pipeline, len(c.members))
	for i, p := range c.members {
		pipelines[i] = p.run.pipeline
	}
	var reader pipeline.Reader
	defer reader.Close()
	span := pipeline.Span{After: head.Position, Through: column.EndOf(head.Newest), MaxSeq: head.Seq}
	if reader.Open(c.manager.log, pipeline.NewLayout(pipelines...), span) != nil {
		return head.Time // the step that follows meets the error and reports it
	}
	switch chunk, err := reader.Next(); {
	case err != nil:
		return head.Time
	case chunk == nil:
		return head.Newest // nothing concerns the members, but their progress should pass it
	default:
		return chunk.Position(chunk.Events[0]).Time
	}
}

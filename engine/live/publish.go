package live

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sequentdb/sequent/storage"
)

// schedule decides when a cohort checkpoints.
type schedule struct {
	// pending tells that something has happened since the last checkpoint.
	pending bool
	last    time.Time
	// cost is about how long that took, waiting for the disk aside.
	cost time.Duration
	// seen is the clock's count of events at the last checkpoint. A long step does
	// not move it, so the events pushed count too.
	seen, pushed uint64
}

// untilCheckpoint returns how long it is until a checkpoint is due.
func (c *cohort) untilCheckpoint() time.Duration {
	s, options := &c.saving, &c.manager.options
	if !s.pending {
		return math.MaxInt64
	}
	if c.needCheckpoint.Load() {
		return 0
	}
	wait := options.CheckpointInterval
	committed := max(c.members[0].run.at.Seen, s.seen) - s.seen
	if committed+s.pushed >= options.CheckpointEvents || c.wantCheckpoint.Load() {
		wait = 0
	}
	// However large the state, saving it takes about a tenth of the time at most.
	return max(wait, 9*s.cost) - time.Since(s.last)
}

// publish writes the members' new matches, checkpoints if that is due, and shows how far they have got.
func (c *cohort) publish(upToDate bool) error {
	if err := c.writeMatches(); err != nil {
		return err
	}
	built := false
	for _, p := range c.members {
		if upToDate && p.record.State == Building {
			p.record.State, built = Running, true
		}
	}
	// A failed run's state is not fit to be saved.
	anyFailed := slices.ContainsFunc(c.members, func(p *pattern) bool { return p.run.failure != nil })
	if !anyFailed && (built || c.untilCheckpoint() <= 0) {
		if err := c.checkpoint(); err != nil {
			return err
		}
	}
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	for _, p := range c.members {
		p.recovering = p.recovering && !upToDate
		p.showProgress()
	}
	return nil
}

func (c *cohort) checkpoint() error {
	const perPattern, perStateByte = 10 * time.Microsecond, 3 * time.Nanosecond
	var cost time.Duration
	for _, p := range c.members {
		cost += perPattern + perStateByte*time.Duration(p.run.stats.Bytes)
	}
	c.wantCheckpoint.Store(false)
	c.needCheckpoint.Store(false)
	err := c.manager.save(c.members...)
	c.saving = schedule{last: time.Now(), cost: cost, seen: c.members[0].run.at.Seen}
	return err
}

func (c *cohort) writeMatches() error {
	var write *storage.Write
	for _, p := range c.members {
		switch {
		case p.run.complete == 0:
		case p.deliver != nil:
			p.deliverMatches()
		default:
			if write == nil {
				write = c.manager.store.NewWrite()
				defer write.Close()
			}
			p.run.drainTo(write, p.id)
			write.Set(lastIDKey(p.id), idName(p.run.written))
		}
	}
	if write == nil {
		return nil
	}
	if err := write.Commit(false); err != nil {
		return err
	}
	for _, p := range c.members {
		p.lastID = p.run.written
	}
	return nil
}

// markFailed stops a pattern in memory only.
func (m *Manager) markFailed(p *pattern, cause error) {
	p.setRun(nil)
	p.record.State, p.record.Error = Failed, cause.Error()
	m.show(p)
	if p.deliver != nil {
		p.cancel(cause)
		return
	}
	if !errors.Is(cause, storage.ErrNotPrimary) { // then it goes on in the successor
		m.logger(p).Error("pattern failed", "error", cause)
	}
}

// fail stops a pattern whose machines gave an error, unless they were only interrupted.
func (m *Manager) fail(p *pattern, cause error) {
	switch {
	case p.ctx.Err() != nil:
		p.setRun(nil)
		return
	case p.deliver != nil:
		m.markFailed(p, cause)
		return
	}
	stopped := p.run.at
	err := m.rewind(p)
	if err == nil && p.activity.interrupted.Load() {
		return
	}
	if err == nil {
		err = m.saveFailure(p, stopped, cause)
	}
	if err != nil && p.ctx.Err() == nil {
		m.logger(p).Error("could not record a pattern's failure", "error", err)
	}
	m.markFailed(p, cause)
}

// saveFailure makes the state again from the checkpoint, and saves it at the last point before the error. RESUME then
// goes on from exactly there, whatever is deleted meanwhile. If that state cannot be had, the checkpoint's stays.
func (m *Manager) saveFailure(p *pattern, stopped progress, cause error) error {
	err := m.reload(p, math.MaxInt64)
	if err == nil {
		err = m.runTo(p.ctx, p.clock, p.run, stopped, func() error { return nil })
	}
	if err != nil {
		p.setRun(nil)
	}
	p.record.State, p.record.Error = Failed, cause.Error()
	return m.save(p)
}

package live

import (
	"context"
	"math"
	"time"

	"github.com/sequentdb/sequent/storage"
)

// schedule decides when a cohort checkpoints.
type schedule struct {
	// pending tells that something has happened since the last checkpoint.
	pending bool
	last    time.Time
	took    time.Duration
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
	wait := options.CheckpointInterval
	if max(c.members[0].run.at.Seen, s.seen)-s.seen+s.pushed >= options.CheckpointEvents || c.wantCheckpoint.Load() {
		wait = 0
	}
	// However large the state, saving it takes at most a tenth of the time.
	return max(wait, 9*s.took) - time.Since(s.last)
}

// publish writes the members' new matches and shows them, then checkpoints if that is due.
func (c *cohort) publish(reached bool) error {
	m := c.manager
	if err := c.writeMatches(); err != nil {
		return err
	}
	built := c.showStep(reached)
	// A failed run's state is not fit to be saved.
	if !built && c.untilCheckpoint() > 0 || c.stepper != nil && len(c.stepper.failed) > 0 {
		return nil
	}
	began := time.Now()
	c.wantCheckpoint.Store(false)
	err := m.save(c.members...)
	c.saving = schedule{last: time.Now(), took: time.Since(began), seen: c.members[0].run.at.Seen}
	return err
}

// showStep shows how far the members have got. Being up to date ends their
// builds and recoveries; it reports whether a build has ended.
func (c *cohort) showStep(upToDate bool) (built bool) {
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	for _, p := range c.members {
		p.recovering = p.recovering && !upToDate
		if upToDate && p.record.State == Building {
			p.record.State, p.shown.record.State, built = Running, Running, true
		}
		p.showProgress()
	}
	return built
}

func (c *cohort) writeMatches() error {
	var write *storage.Write
	for _, p := range c.members {
		switch {
		case p.run.sound == 0:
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
	p.run, p.record.State, p.record.Error = nil, Failed, cause.Error()
	m.show(p)
	if p.deliver != nil {
		p.cancel(cause)
		return
	}
	m.options.Logger.Error("pattern failed", "database", p.definition.Database, "pattern", p.definition.Name, "error", cause)
}

// fail stops a pattern whose machines gave an error. Their state is unusable, so
// it is made again from the checkpoint and saved at the last sound point. RESUME
// then goes on from exactly there, whatever is deleted meanwhile.
func (m *Manager) fail(p *pattern, cause error) {
	stopped := p.run.at
	p.run = nil
	if context.Cause(p.ctx) != nil {
		return // it was only interrupted
	}
	if p.deliver == nil {
		if err := m.saveFailure(p, stopped, cause); err != nil && p.ctx.Err() == nil {
			m.options.Logger.Error("could not record a pattern's failure", "pattern", p.definition.Name, "error", err)
		}
	}
	m.markFailed(p, cause)
}

func (m *Manager) saveFailure(p *pattern, stopped progress, cause error) error {
	r, err := m.restore(p, math.MaxInt64)
	if err != nil {
		return err
	}
	if err := m.runTo(p.ctx, p.clock, r, stopped, func() error { return nil }); err != nil {
		return err
	}
	p.run, p.record.State, p.record.Error = r, Failed, cause.Error()
	write := m.store.NewWrite()
	defer write.Close()
	m.checkpoint(write, p)
	return write.Commit(true)
}

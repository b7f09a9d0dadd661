package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// Recovery counts on a replay finding the rows that are in the table. That does not
// hold for a checkpoint that was made with other answers, and one with another layout
// cannot even be read. Such a pattern is taken over instead: its state is brought to the
// point that its table has reached, the matches on the way are dropped, and it
// is checkpointed there. That one write is all that changes, so a takeover that is
// cut short simply starts again.

// answers numbers what queries compute; format 1 had 0. Raise it with storage.FormatVersion
// whenever a stored query can select other events or give other values than in the last release.
const answers = 1

// errForeign tells that a checkpoint needs a takeover.
var errForeign = errors.New("the checkpoint is another version's")

// takeOverInBackground is for a pattern that is being loaded. Statements on it wait, and so do reads for a while.
func (m *Manager) takeOverInBackground(p *pattern) {
	p.control.acquireAlways()
	m.setTakingOver(p, true)
	erased := m.hasErasedEvents(p) // now, while nothing is being committed
	m.workers.Go(func() {
		defer m.letGo(p)
		defer m.setTakingOver(p, false)
		var err error
		if p.run, err = m.takeOver(p.ctx, p, erased); err == nil {
			err = m.save(p)
		}
		if err != nil && p.ctx.Err() == nil {
			m.markFailed(p, err)
		}
	})
}

// takeOverNow is for RESUME.
func (m *Manager) takeOverNow(ctx context.Context, p *pattern) (*run, error) {
	m.setTakingOver(p, true)
	defer m.setTakingOver(p, false)
	ctx, cancel := within(ctx, p.ctx)
	defer cancel()
	return m.takeOver(ctx, p, m.hasErasedEvents(p))
}

func (m *Manager) setTakingOver(p *pattern, takingOver bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p.takingOver = takingOver
}

// hasErasedEvents reports whether DELETE or TRUNCATE is known to have removed events
// of a pattern's streams. Once RETENTION has dropped some too, there is no telling.
func (m *Manager) hasErasedEvents(p *pattern) bool {
	for _, stream := range m.log.Catalog().StreamsOf(p.definition) {
		stored, _, _ := m.store.Extent(uint64(stream.ID))
		if state := m.log.Stream(stream.ID); state.Dropped == column.Beginning && stored < state.Appended {
			return true
		}
	}
	return false
}

// takeOver returns a run at the point that the pattern's table has reached. The caller holds its control.
//
// The stored events give open attempts by today's answers, so they come first, unless
// some were erased: only the checkpoint knows what those did to the attempts.
func (m *Manager) takeOver(ctx context.Context, p *pattern, erased bool) (*run, error) {
	goal, err := m.reached(p)
	if err != nil {
		return nil, err
	}
	type origin struct {
		name  string
		begin func(context.Context, *pattern, progress) (*run, error)
	}
	origins := []origin{{"the stored events", m.replayTo}, {"the checkpoint", m.resumeTo}}
	if erased {
		origins[0], origins[1] = origins[1], origins[0]
	}
	var reasons []string
	for _, from := range origins {
		r, err := from.begin(ctx, p, goal)
		if err == nil {
			m.logger(p).Info("pattern taken over from another version", "from", from.name)
			return r, nil
		}
		if r != nil {
			r.release()
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		reasons = append(reasons, fmt.Sprintf("from %s (%v)", from.name, err))
	}
	return nil, fmt.Errorf("this version cannot go on %s or %s; CREATE OR REPLACE the pattern with FORCE, with the same query unless that fails, "+
		"to keep its rows and go on from the events that are stored", reasons[0], reasons[1])
}

// replayTo builds the state afresh from the events that can bear on a match after the goal.
func (m *Manager) replayTo(ctx context.Context, p *pattern, goal progress) (*run, error) {
	query, err := m.compileStored(p.definition)
	if err != nil {
		return nil, err
	}
	from := p.record
	from.At = progress{Position: beginning, Settled: from.settledAtStart()}
	if query.Lookback < column.Never {
		from.At.Position = lookBack(goal.Position, query)
	}
	needed := from.At.Position.Time
	if m.horizon(p.definition) > needed {
		return nil, errExpired
	}
	r := m.newRun(p, query, m.options.Budget, from)
	if err := m.skipTo(ctx, p, r, goal); err != nil {
		return r, err
	}
	if m.horizon(p.definition) > needed { // it was under way when RESUME began
		return r, errExpired
	}
	p.record.Lookback = query.Lookback
	return r, nil
}

var errExpired = errors.New("RETENTION has dropped some that the pattern needs")

// settledAtStart returns the _seq up to which the run took events whether or not they had been late.
func (r *record) settledAtStart() uint64 {
	if r.Took != nil {
		return *r.Took
	}
	// A replacement goes on counting the late events of the version before it, though it has read them.
	return min(max(r.LateAfter, r.KeepAfter.Seq), r.At.Settled)
}

// resumeTo goes on from the checkpoint, if that can be read. What is in it stays as the old answers made it.
func (m *Manager) resumeTo(ctx context.Context, p *pattern, goal progress) (*run, error) {
	query, err := m.compileForCheckpoint(p)
	if err != nil {
		return nil, err
	}
	r := m.newRun(p, query, m.options.Budget, p.record)
	if p.record.Layout != "" && p.record.Layout != r.layout {
		return r, errors.New("its layout has changed")
	}
	if err := m.loadState(p, r); err != nil {
		return r, err
	}
	r.unsaved = true
	return r, m.skipTo(ctx, p, r, goal)
}

func (m *Manager) compileForCheckpoint(p *pattern) (*machine.Query, error) {
	query, err := m.compileStored(p.definition)
	if err != nil || p.record.Layout != "" || m.upgrader == nil {
		return query, err
	}
	return m.upgrader.CompileForFormat1(m.log.Catalog(), p.definition)
}

// skipTo takes a run to a goal and drops its matches, for which the table's rows stand.
func (m *Manager) skipTo(ctx context.Context, p *pattern, r *run, goal progress) error {
	r.keepAfter = column.EndOf(column.Never)
	err := m.runTo(ctx, p.clock, r, goal, func() error { return nil })
	r.keepAfter, r.written = p.record.keepAfter(), p.lastID
	r.nextID, r.completeID = p.lastID+1, p.lastID+1
	return err
}

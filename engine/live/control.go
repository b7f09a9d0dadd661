package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
)

// seize takes control of a pattern, lets it catch up for at most some time, and stops it.
// Calling done shows what has changed, and starts it again if its state says so.
func (m *Manager) seize(ctx context.Context, definition *catalog.Pattern, wait time.Duration) (p *pattern, done func(), err error) {
	if p, err = m.find(definition); err != nil {
		return nil, nil, err
	}
	if err := p.control.acquire(ctx); err != nil {
		return nil, nil, err
	}
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_, _ = m.freshen(limited, p) // it is stopped wherever it has got to
	if err = cmp.Or(context.Cause(ctx), context.Cause(p.ctx)); err != nil {
		p.control.release()
		return nil, nil, err
	}
	m.stop(p)
	return p, func() { m.letGo(p) }, nil
}

// letGo ends the control of stopped patterns.
func (m *Manager) letGo(patterns ...*pattern) {
	var runnable []*pattern
	for _, p := range patterns {
		defer p.control.release()
		if !p.record.State.active() {
			p.setRun(nil)
		} else if p.run == nil && p.ctx.Err() == nil {
			if err := m.reload(p, m.options.Budget); err != nil {
				m.markFailed(p, err)
			}
		}
		if p.run != nil && p.ctx.Err() == nil {
			runnable = append(runnable, p)
		}
	}
	m.show(patterns...)
	m.start(runnable...)
}

// Pause stops a pattern where it is. Its clock goes on, and its state waits on disk.
func (m *Manager) Pause(ctx context.Context, definition *catalog.Pattern) error {
	const wait = 500 * time.Millisecond // with stopGrace, less than a second
	p, done, err := m.seize(ctx, definition, wait)
	if err != nil {
		return err
	}
	defer done()
	if !p.record.State.active() {
		return nil
	}
	return m.setState(p, Paused)
}

// Resume has a paused or failed pattern go on from where it stopped.
func (m *Manager) Resume(ctx context.Context, definition *catalog.Pattern) error {
	p, err := m.find(definition)
	if err != nil || m.look(p).record.State.active() {
		return err
	}
	p, done, err := m.seize(ctx, definition, 0)
	if err != nil {
		return err
	}
	defer done()
	if p.record.State.active() {
		return nil
	}
	if err = m.reload(p, m.options.Budget); errors.Is(err, errForeign) {
		p.run, err = m.takeOverNow(ctx, p)
	}
	if err != nil {
		return err
	}
	return m.setState(p, Running)
}

func (m *Manager) setState(p *pattern, state State) error {
	before := p.record
	p.record.State, p.record.Error = state, ""
	err := m.save(p)
	if err != nil {
		p.record = before
	}
	return err
}

// Define commits a change of definitions, as ingest.Log.Define does, and ends
// the patterns that it drops. Patterns are added and replaced by Create alone.
func (m *Manager) Define(change func(*ingest.Change) error) error {
	var gone []*pattern
	err := m.log.Define(func(c *ingest.Change) error {
		if err := change(c); err != nil {
			return err
		}
		if err := m.checkReadTables(c.Edit); err != nil {
			return err
		}
		c.OnDurable(func() { gone = m.unregister(c.Edit) })
		return nil
	})
	if len(gone) == 0 {
		return err
	}
	slices.SortFunc(gone, inLockOrder)
	for _, p := range gone {
		p.control.acquireAlways()
		defer p.control.release()
	}
	m.stop(gone...)
	// They may have written more before they stopped. A start sweeps up if this write is lost.
	return m.log.Define(func(c *ingest.Change) error {
		for _, p := range gone {
			c.Write.DropOwner(uint64(p.id))
			c.Detach(p.clock)
		}
		return nil
	})
}

func (m *Manager) unregister(edit *catalog.Edit) (gone []*pattern) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range edit.Changed() {
		if catalog.Get[catalog.Definition](edit.Catalog, id) != nil {
			continue
		}
		delete(m.sent, id)
		if p := m.patterns[id]; p != nil {
			delete(m.patterns, id)
			p.cancel(dropped(p.shown.definition))
			gone = append(gone, p)
		}
	}
	for p := range m.watchers {
		definition := p.shown.definition
		if err := cmp.Or(checkInputsExist(edit.Catalog, definition), checkTablesKept(m.log.Catalog(), edit.Catalog, definition)); err != nil {
			p.cancel(err)
		}
	}
	return gone
}

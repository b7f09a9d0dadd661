package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage/column"
)

// drainPatience is how long REBUILD waits for sinks to send the old rows.
const drainPatience = 30 * time.Second

// Rebuild replaces a pattern's rows by a fresh run over the stored events, up to
// where the old run has got. The new rows are written beyond the last id, out of
// sight, and one commit then shows them and removes the old ones.
func (m *Manager) Rebuild(ctx context.Context, definition *catalog.Pattern) error {
	p, done, err := m.seize(ctx, definition, recoveryPatience)
	if err != nil {
		return err
	}
	defer done()
	defer m.setRebuilding(p, false)
	err = m.whileNoRunBegins(ctx, func() error {
		m.setRebuilding(p, true) // from here on RETENTION waits
		return nil
	})
	if err != nil {
		return err
	}
	ctx, cancel := within(ctx, p.ctx)
	defer cancel()
	if err := m.drain(ctx, p); err != nil {
		return err
	}
	if err := m.rebuild(ctx, p); err != nil {
		write := m.store.NewWrite()
		defer write.Close()
		write.DeleteRange(rowsAfter(p.id, p.lastID))
		_ = write.Commit(false) // a start sweeps them up too
		return err
	}
	return nil
}

func (m *Manager) setRebuilding(p *pattern, rebuilding bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p.rebuilding = rebuilding
}

// drain waits for the sinks to send every row, and briefly for the subscribers.
func (m *Manager) drain(ctx context.Context, p *pattern) error {
	began := time.Now()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for {
		sent, slowest := m.leastSent(p)
		switch waited := time.Since(began); {
		case sent < p.lastID && (slowest.Paused || waited > drainPatience):
			return fmt.Errorf("cannot rebuild %s: %s has yet to send its matches after match_id %d; let it catch up, or drop it",
				catalog.Describe(p.definition), catalog.Describe(slowest), sent)
		case sent >= p.lastID && (waited > patience || m.subscribersHaveAll(p)):
			return nil
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (m *Manager) rebuild(ctx context.Context, p *pattern) error {
	query, err := m.compileStored(p.definition)
	if err != nil {
		return err
	}
	old, err := m.reached(p)
	if err != nil {
		return err
	}
	if err := p.record.checkHistory(m.horizon(p.definition), query, old.Position); err != nil {
		return fmt.Errorf("cannot rebuild %s: %w. Its rows and open attempts stay as they are; to match only the events "+
			"that are stored, create another pattern", catalog.Describe(p.definition), err)
	}
	head := p.clock.Head()
	next := &pattern{id: p.id, record: p.record}
	defer next.setRun(nil)
	next.record.KeepAfter, next.record.Reached, next.record.NextID = p.record.Origin, nil, p.lastID+1
	next.record.LateAfter, next.record.LateBase = head.Seq, head.Late
	next.record.Took, next.record.Erasures = new(head.Seq), m.log.Erasures(m.log.Catalog().StreamsOf(p.definition))
	next.record.Tables = m.latestUses(p.record.Tables)
	next.record.At = progress{Position: lookBack(p.record.Origin, query), Settled: head.Seq}
	if p.record.State == Failed {
		next.record.State, next.record.Error = Running, ""
	}
	next.run = m.newRun(p, query, m.options.Budget, next.record)
	r := next.run
	// Events that bear on matches which start before this may have been dropped, so the old rows stand for them.
	horizon := m.horizon(p.definition)
	if !p.record.knewOfNoEarlier(horizon) {
		horizon += query.Prelude
	}
	r.keepFrom = horizon
	err = m.runTo(ctx, p.clock, r, old, func() error {
		write := m.store.NewWrite()
		defer write.Close()
		r.drainTo(write, p.id)
		reporterOf(ctx)(r.at.Position.Time)
		return write.Commit(false)
	})
	if err != nil {
		return fmt.Errorf("rebuilding %s: %w", catalog.Describe(p.definition), err)
	}
	r.keepFrom = column.Beginning
	// The switch has a checkpoint from before the first event, so that no large state is written in the log's turn.
	start := &pattern{id: p.id, record: next.record}
	defer start.setRun(nil)
	start.record.Reached, start.record.NextID = new(r.at.Position), r.nextID
	if query, err = m.compileStored(p.definition); err != nil {
		return err
	}
	start.run = m.newRun(p, query, m.options.Budget, start.record)
	if err := m.switchRows(ctx, p, start, horizon); err != nil {
		return err
	}
	p.takeRun(next)
	return m.save(p)
}

// switchRows commits a finished rebuild.
func (m *Manager) switchRows(ctx context.Context, p, next *pattern, horizon int64) error {
	entry := rebuild{OldEnd: p.lastID, NewEnd: next.run.written}
	var doomed []Range
	var count uint64
	inStretch := false
	err := m.eachRow(ctx, p, AllRows(), func(row *Row) bool {
		if row.Start < horizon {
			inStretch = false
			return true
		}
		if !inStretch {
			doomed = append(doomed, Range{FirstID: row.ID})
			inStretch = true
		}
		doomed[len(doomed)-1].LastID, entry.Replaced = row.ID, row.ID
		count++
		return true
	})
	if err != nil {
		return err
	}
	lock := sync.OnceFunc(p.tableMu.Lock)
	rows := p.table
	err = m.log.Define(func(c *ingest.Change) error {
		c.OnVisible(lock)
		for _, sink := range sinksOf(c.Catalog, p.id) {
			entry.Sinks = append(entry.Sinks, sink.ID)
		}
		rows.Removed += count
		rows.Rebuilds = append(rows.Rebuilds, entry)
		for _, stretch := range doomed {
			c.Write.DeleteRange(rowsBetween(p.id, max(stretch.FirstID-1, rows.Sealed), stretch.LastID))
			if stretch.FirstID <= rows.Sealed {
				c.Write.EraseTimes(uint64(p.id), int64(stretch.FirstID), int64(stretch.LastID))
			}
		}
		c.Write.DeleteRange(tenuresOf(p.id))
		setJSON(c.Write, tableKey(p.id), &rows)
		c.Write.Set(lastIDKey(p.id), idName(entry.NewEnd))
		m.checkpoint(c.Write, next)
		return nil
	})
	lock()
	defer p.tableMu.Unlock()
	if err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	p.table = rows
	p.record = next.record
	p.setRun(nil)
	p.lastID = entry.NewEnd
	m.show(p)
	return nil
}

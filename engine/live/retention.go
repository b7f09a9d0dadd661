package live

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage/column"
)

// The defaults of Options.
const (
	retentionPeriod = 500 * time.Millisecond
	unreadPatience  = 30 * time.Second
)

func (m *Manager) maintain() {
	ticker := time.NewTicker(cmp.Or(m.options.RetentionPeriod, retentionPeriod))
	defer ticker.Stop()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
		}
		if m.store.Err() != nil {
			return
		}
		if err := m.expire(); err != nil && m.ctx.Err() == nil {
			m.options.Logger.Error("applying RETENTION", "error", err)
		}
		if err := m.tidyEdits(); err != nil && m.ctx.Err() == nil {
			m.options.Logger.Error("removing old versions of tables' rows", "error", err)
		}
	}
}

func (m *Manager) expire() (err error) {
	note := func(failure error) {
		if !errors.Is(failure, catalog.ErrNotFound) && !errors.Is(failure, ingest.ErrErasing) { // dropped meanwhile, or its turn is later
			err = errors.Join(err, failure)
		}
	}
	for _, stream := range catalog.All[*catalog.Stream](m.log.Catalog()) {
		if stream.Retention > 0 {
			note(m.expireEvents(stream))
		}
	}
	for _, p := range m.all() {
		if retention := m.look(p).definition.Retention; retention > 0 && p.control.tryAcquire() {
			note(m.expireRows(p, retention))
			p.control.release()
		}
	}
	return err
}

func (m *Manager) expireEvents(stream *catalog.Stream) error {
	events, oldest, _ := m.store.Extent(uint64(stream.ID))
	wanted := m.log.Stream(stream.ID).Newest - stream.Retention
	if events == 0 || oldest >= wanted {
		return nil
	}
	horizon := m.unneededBefore(stream, wanted)
	if oldest >= horizon {
		return nil
	}
	erasure, err := m.log.PrepareExpire(m.ctx, stream, horizon)
	if err != nil {
		return err
	}
	committed := false
	err = m.whileNoRunBegins(m.ctx, func() error {
		current := catalog.Get[*catalog.Stream](m.log.Catalog(), stream.ID)
		if current != stream || m.unneededBefore(stream, wanted) < horizon {
			return nil // the stream or a pattern has changed meanwhile
		}
		err := erasure.Commit()
		committed = err == nil
		return err
	})
	if !committed {
		return errors.Join(err, erasure.Finish(m.ctx))
	}
	m.finishInBackground(erasure)
	return nil
}

// unneededBefore returns the latest time, up to the wanted one, before which no pattern needs a stream's events.
func (m *Manager) unneededBefore(stream *catalog.Stream, wanted int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	horizon := wanted
	for _, p := range m.patterns {
		if p.shown.clock.Covers(stream.ID) {
			horizon = min(horizon, p.needsFrom(wanted))
		}
	}
	for p := range m.watchers {
		if p.ctx.Err() == nil && p.shown.clock.Covers(stream.ID) && p.shown.at.Position.Time < wanted {
			horizon = min(horizon, p.shown.at.Position.Time)
			p.endIfUnread(cmp.Or(m.options.UnreadPatience, unreadPatience))
		}
	}
	return horizon
}

// needsFrom returns the earliest event time that a pattern needs: those it would
// replay, and those of its open attempts, which a replacement has to find again.
// If that is before the wanted time, it asks for a checkpoint. It needs Manager.mu.
func (p *pattern) needsFrom(wanted int64) int64 {
	if p.rebuilding || p.takingOver {
		return column.Beginning
	}
	saved := &p.shown.record
	needed := saved.At.Position.Time
	if saved.Lookback < column.Never {
		needed -= saved.Lookback
	}
	if needed < wanted && p.cohort != nil && saved.At.Position.Time < p.shown.at.Position.Time {
		p.cohort.wantCheckpoint.Store(true)
		p.cohort.alert()
	}
	return needed
}

// expireRows needs the pattern's control.
func (m *Manager) expireRows(p *pattern, retention int64) error {
	if err := context.Cause(p.ctx); err != nil {
		return err
	}
	rows, lastID := p.table, m.look(p).lastID
	newestFirst := rowsBetween(p.id, rows.Expired, lastID)
	newestFirst.Reverse = true
	horizon := column.Beginning
	err := m.eachRow(p.ctx, newestFirst, func(_ uint64, _, time int64) bool {
		horizon = time - retention
		return false
	})
	if err != nil {
		return err
	}
	sent, _ := m.leastSent(p)
	err = m.eachRow(p.ctx, rowsBetween(p.id, rows.Expired, min(sent, lastID)), func(id uint64, _, time int64) bool {
		if time < horizon {
			rows.Expired = id
			rows.Removed++
		}
		return time < horizon
	})
	if err != nil || rows.Expired == p.table.Expired {
		return err
	}
	p.tableMu.Lock()
	defer p.tableMu.Unlock()
	write := m.store.NewWrite()
	defer write.Close()
	write.DeleteRange(rowsBetween(p.id, p.table.Expired, rows.Expired))
	setJSON(write, tableKey(p.id), &rows)
	if err := write.Commit(false); err != nil {
		return err
	}
	p.table = rows
	return nil
}

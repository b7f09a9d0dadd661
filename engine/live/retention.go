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
	rows, selected := p.table, AllRows()
	selected.Reverse = true
	horizon := column.Beginning
	err := m.eachRow(p.ctx, p, selected, func(newest *Row) bool {
		horizon = newest.Time - retention
		return false
	})
	if err != nil {
		return err
	}
	selected.Reverse = false
	selected.LastID, _ = m.leastSent(p)
	err = m.eachRow(p.ctx, p, selected, func(row *Row) bool {
		if row.Time < horizon {
			rows.Expired = row.ID
			rows.Removed++
		}
		return row.Time < horizon
	})
	trims := err == nil && m.isDueForTrimming(p, rows.Expired)
	if err != nil || rows.Expired == p.table.Expired && !trims {
		return err
	}
	write := m.store.NewWrite()
	defer write.Close()
	write.DeleteRange(rowsBetween(p.id, max(p.table.Expired, rows.Sealed), rows.Expired))
	if trims {
		write.Erase(uint64(p.id), int64(rows.Expired+1), nil)
		p.trimmedAt = time.Now()
	}
	return m.commitTable(p, write, rows)
}

// isDueForTrimming spares a block that loses a few rows at a time being written anew for each. No one can read them meanwhile.
func (m *Manager) isDueForTrimming(p *pattern, expired uint64) bool {
	const longestKept = time.Minute
	_, oldest, _ := m.store.Extent(uint64(p.id))
	hidden := int64(expired) + 1 - oldest
	return hidden > 0 && (hidden >= int64(m.store.BlockRows()) || time.Since(p.trimmedAt) >= longestKept)
}

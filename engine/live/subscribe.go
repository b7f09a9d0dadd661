package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sequentdb/sequent/catalog"
)

// Subscription delivers matches in order. It serves one goroutine.
type Subscription interface {
	// Next waits for matches and returns from one to limit of them.
	Next(ctx context.Context, limit int) ([]Row, error)
	// Ready returns up to limit more of the matches that were there at the last
	// Next, or at the start, without waiting. It returns none once they are all delivered.
	Ready(limit int) ([]Row, error)
	Close()
}

// ErrCannotResume is wrapped by the error for a match_id that a subscription cannot go on from.
var ErrCannotResume = errors.New("cannot resume")

// follower reads a pattern's table as it grows. It holds no rows, so one that
// stalls costs nothing and holds no one up.
type follower struct {
	manager    *Manager
	pattern    *pattern
	definition *catalog.Pattern
	sink       catalog.ID
	after      atomic.Uint64
	readyUpTo  uint64
	// rebuilds counts those that were over when it began.
	rebuilds int
}

// Subscribe delivers a pattern's matches after the given id, or, if that is nil, from the next match on.
func (m *Manager) Subscribe(ctx context.Context, definition *catalog.Pattern, after *uint64) (Subscription, error) {
	p, err := m.find(definition)
	if err != nil {
		return nil, err
	}
	if _, err := m.freshen(ctx, p); err != nil {
		return nil, err
	}
	p.tableMu.RLock()
	defer p.tableMu.RUnlock()
	f := &follower{manager: m, pattern: p, definition: definition, readyUpTo: m.look(p).lastID, rebuilds: len(p.table.Rebuilds)}
	f.after.Store(f.readyUpTo)
	if after != nil {
		if *after > f.readyUpTo {
			return nil, fmt.Errorf("%w after match_id %d: that is beyond the last match of %s, which is %d",
				ErrCannotResume, *after, catalog.Describe(definition), f.readyUpTo)
		}
		f.after.Store(*after)
	}
	if err := f.checkNoGap(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	p.followers = append(p.followers, f)
	return f, nil
}

// SubscribeSink delivers the matches that a sink has yet to send, given the last
// that it has sent. After a crash that id can be ahead of the table, which then catches up.
func (m *Manager) SubscribeSink(sink *catalog.Sink, after uint64) (Subscription, error) {
	definition := catalog.Get[*catalog.Pattern](m.log.Catalog(), sink.Pattern)
	if definition == nil {
		return nil, fmt.Errorf("the pattern of %s %w any more", catalog.Describe(sink), catalog.ErrNotFound)
	}
	p, err := m.find(definition)
	if err != nil {
		return nil, err
	}
	f := &follower{manager: m, pattern: p, definition: definition, sink: sink.ID}
	f.after.Store(max(after, sink.After))
	return f, nil
}

// checkNoGap needs the pattern's tableMu.
func (f *follower) checkNoGap() error {
	after, rows := f.after.Load(), &f.pattern.table
	for _, r := range slices.Backward(rows.Rebuilds) {
		if after < r.Replaced {
			return fmt.Errorf("%w after match_id %d: REBUILD has replaced the rows of %s up to %d; read the table, then go on after %d",
				ErrCannotResume, after, catalog.Describe(f.definition), r.Replaced, r.NewEnd)
		}
	}
	if after < rows.Expired {
		return fmt.Errorf("%w after match_id %d: RETENTION has dropped the rows of %s up to %d, and only later ones are retained",
			ErrCannotResume, after, catalog.Describe(f.definition), rows.Expired)
	}
	return nil
}

func (f *follower) Next(ctx context.Context, limit int) ([]Row, error) {
	for {
		err := f.manager.await(ctx, f.pattern, func(s *shown) bool {
			f.readyUpTo = s.lastID
			return s.lastID > f.after.Load()
		})
		if err != nil {
			return nil, err
		}
		if rows, err := f.Ready(limit); len(rows) > 0 || err != nil {
			return rows, err
		}
	}
}

func (f *follower) Ready(limit int) ([]Row, error) {
	rows, err := f.open()
	if rows == nil {
		return nil, err
	}
	defer rows.Close()
	var ready []Row
	for len(ready) < limit {
		row, found, err := rows.Next()
		if err != nil && len(ready) > 0 {
			break // the next call meets it again
		}
		if err != nil {
			return nil, err
		}
		if !found {
			f.after.Store(rows.selected.LastID)
			break
		}
		ready = append(ready, row)
		f.after.Store(row.ID)
	}
	return ready, nil
}

// open returns nil if nothing is ready.
func (f *follower) open() (*Rows, error) {
	p := f.pattern
	p.tableMu.RLock()
	defer p.tableMu.RUnlock()
	selected := AllRows()
	selected.LastID = f.readyUpTo
	for i, r := range p.table.Rebuilds {
		// Those who were there when the rows were rebuilt pass over them.
		sinkWasThere := slices.Contains(r.Sinks, f.sink)
		subscriberWasThere := f.sink == 0 && i >= f.rebuilds
		if !sinkWasThere && !subscriberWasThere {
			continue
		}
		if after := f.after.Load(); after >= r.OldEnd {
			f.after.Store(max(after, r.NewEnd))
		} else {
			selected.LastID = min(selected.LastID, r.OldEnd) // it has rows to read first that stayed
		}
	}
	// A sink has no gaps: RETENTION and REBUILD wait for it.
	if f.sink == 0 {
		if err := f.checkNoGap(); err != nil {
			return nil, err
		}
	} else {
		// Its records follow the table's columns as they are now.
		f.definition = f.manager.look(p).definition
	}
	selected.FirstID = f.after.Load() + 1
	if selected.FirstID > selected.LastID {
		return nil, nil
	}
	return f.manager.read(p, f.definition, selected)
}

func (f *follower) Close() {
	f.manager.mu.Lock()
	defer f.manager.mu.Unlock()
	f.pattern.followers = slices.DeleteFunc(f.pattern.followers, func(other *follower) bool { return other == f })
}

func (m *Manager) subscribersHaveAll(p *pattern) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !slices.ContainsFunc(p.followers, func(f *follower) bool { return f.after.Load() < p.shown.lastID })
}

// Sent notes that a sink has sent its pattern's matches up to an id for good,
// so that RETENTION and REBUILD may remove them.
func (m *Manager) Sent(sink *catalog.Sink, id uint64) error {
	m.mu.Lock()
	m.sent[sink.ID] = id
	m.mu.Unlock()
	write := m.store.NewWrite()
	defer write.Close()
	write.Set(sentKey(sink.ID), idName(id))
	return write.Commit(false)
}

// Unsent returns how many of its pattern's matches a sink has yet to send.
func (m *Manager) Unsent(sink *catalog.Sink) uint64 {
	p, err := m.find(&catalog.Pattern{Object: catalog.Object{ID: sink.Pattern}})
	if err != nil {
		return 0
	}
	sent, lastID := m.sentBy(p, sink), m.look(p).lastID
	return lastID - min(sent, lastID)
}

func (m *Manager) sentBy(p *pattern, sink *catalog.Sink) uint64 {
	m.mu.Lock()
	sent := max(m.sent[sink.ID], sink.After)
	m.mu.Unlock()
	p.tableMu.RLock()
	defer p.tableMu.RUnlock()
	for _, r := range p.table.Rebuilds {
		if sent >= r.OldEnd && slices.Contains(r.Sinks, sink.ID) {
			sent = max(sent, r.NewEnd)
		}
	}
	return max(sent, p.table.Expired)
}

// leastSent returns the id up to which every sink has sent, and the sink that is furthest behind.
func (m *Manager) leastSent(p *pattern) (least uint64, slowest *catalog.Sink) {
	least = math.MaxUint64
	for _, sink := range sinksOf(m.log.Catalog(), p.id) {
		if sent := m.sentBy(p, sink); sent < least {
			least, slowest = sent, sink
		}
	}
	return least, slowest
}

func sinksOf(c *catalog.Catalog, pattern catalog.ID) []*catalog.Sink {
	return slices.DeleteFunc(catalog.All[*catalog.Sink](c), func(sink *catalog.Sink) bool { return sink.Pattern != pattern })
}

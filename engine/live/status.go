package live

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/storage/column"
)

// Status is a line of SHOW PATTERNS.
type Status struct {
	Pattern *catalog.Pattern
	State   State
	Error   string
	// Behind tells that the pattern did not catch up within a few seconds.
	Behind bool
	// Matches counts the table's rows, and LastID is the greatest match_id ever given.
	Matches, LastID uint64
	LateEvents      uint64
	// LagEvents counts the events committed since the pattern was last up to date.
	LagEvents uint64
	// Clock is column.Beginning until something has moved it.
	Clock                    int64
	OpenAttempts, StateBytes int64
	// Busy is how long its machines have worked since the server started.
	Busy time.Duration
	// HasDeadline tells that it has something open which only its clock can decide.
	HasDeadline bool
}

// Status first gives the patterns a few seconds to match every commit that has
// been acknowledged, so a read that follows sees those matches. It leaves out
// patterns that have been dropped.
func (m *Manager) Status(ctx context.Context, definitions ...*catalog.Pattern) ([]Status, error) {
	var patterns []*pattern
	for _, definition := range definitions {
		if p, err := m.find(definition); err == nil {
			patterns = append(patterns, p)
		}
	}
	behind, err := m.freshen(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(patterns))
	for i, p := range patterns {
		statuses[i] = m.status(p)
		statuses[i].Behind = behind[p]
	}
	return statuses, nil
}

// Glance returns the status of every pattern, by id, without waiting for any.
func (m *Manager) Glance() []Status {
	var statuses []Status
	for _, p := range m.all() {
		statuses = append(statuses, m.status(p))
	}
	return statuses
}

func (m *Manager) status(p *pattern) Status {
	s, rows := m.lookAtTable(p)
	return m.statusAt(p, s, rows)
}

func (m *Manager) lookAtTable(p *pattern) (shown, table) {
	p.tableMu.RLock()
	defer p.tableMu.RUnlock()
	return m.look(p), p.table
}

func (m *Manager) statusAt(p *pattern, s shown, rows table) Status {
	head := s.clock.Head()
	status := Status{
		Pattern: s.definition, State: s.record.State, Error: s.record.Error,
		Matches: s.lastID - rows.Removed, LastID: s.lastID,
		LateEvents: head.Late - s.record.LateBase, LagEvents: head.Appended - s.at.Seen, Clock: head.Time,
		OpenAttempts: s.stats.Attempts, StateBytes: s.stats.Bytes, Busy: p.activity.busy(), HasDeadline: s.hasDeadline,
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.rebuilding || p.takingOver {
		status.State = Building
	}
	return status
}

// Clock returns the time that a pattern's clock shows.
func (m *Manager) Clock(definition *catalog.Pattern) (int64, error) {
	p, err := m.find(definition)
	if err != nil {
		return 0, err
	}
	return m.look(p).clock.Head().Time, nil
}

// Wait says what a pattern's clock is waiting for.
func (m *Manager) Wait(definition *catalog.Pattern) (ingest.Wait, error) {
	p, err := m.find(definition)
	if err != nil {
		return ingest.Wait{}, err
	}
	return m.look(p).clock.Wait(), nil
}

// LateFor returns the patterns that left out a commit's late events, by id.
func (m *Manager) LateFor(late ingest.Lateness) []*catalog.Pattern {
	m.mu.Lock()
	defer m.mu.Unlock()
	var definitions []*catalog.Pattern
	for _, p := range m.patterns {
		if p.shown.clock == late.Clock {
			definitions = append(definitions, p.shown.definition)
		}
	}
	slices.SortFunc(definitions, func(a, b *catalog.Pattern) int { return cmp.Compare(a.ID, b.ID) })
	return definitions
}

// LateEvent is an event that a live pattern left out.
type LateEvent struct {
	Stream *catalog.Stream
	column.Position
	// Clock is the pattern's clock as it stood when the event came.
	Clock int64
	// Values are the declared columns. They are only lent.
	Values []column.Value
}

// LateEvents calls visit with a pattern's late events that are still stored, commit by commit.
func (m *Manager) LateEvents(ctx context.Context, definition *catalog.Pattern, visit func(*LateEvent) error) error {
	p, err := m.find(definition)
	if err != nil {
		return err
	}
	s := m.look(p)
	streams := m.log.Catalog().StreamsOf(s.definition)
	return s.clock.LateSpans(s.record.LateAfter, s.clock.Head().Seq, func(span ingest.LateSpan) error {
		for _, stream := range streams {
			if err := m.visitLate(stream, span, visit); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

func (m *Manager) visitLate(stream *catalog.Stream, span ingest.LateSpan, visit func(*LateEvent) error) error {
	scan := ingest.Scan{
		Columns: stream.AllColumns(), MinSeq: span.FirstSeq, MaxSeq: span.LastSeq,
		After: column.StartOf(span.Oldest), Through: column.StartOf(span.Clock),
	}
	event := LateEvent{Stream: stream, Clock: span.Clock, Values: make([]column.Value, len(stream.Columns))}
	return m.log.Each(stream, scan, func(batch *column.Batch) error {
		for row := range batch.Len() {
			event.Position = batch.Position(row)
			for i := range event.Values {
				event.Values[i] = batch.Columns[i].At(row)
			}
			if err := visit(&event); err != nil {
				return err
			}
		}
		return nil
	})
}

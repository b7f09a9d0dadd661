package live

import (
	"slices"

	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/storage/column"
)

// reached returns the point up to which a pattern's table stands for its matches.
// The caller owns the pattern.
//
// After a crash the table can be ahead of the run. All matches of one point are
// written together, so the table then reaches to where its last row was decided.
// The old server may have looked further and found nothing, or not have got there.
// Nothing tells which, so what follows counts as not yet matched.
func (m *Manager) reached(p *pattern) (progress, error) {
	at, nextID := p.record.At, p.record.NextID
	if p.run != nil {
		at, nextID = p.run.at, p.run.completeID
	}
	at.Position = later(at.Position, p.record.keepAfter())
	if p.lastID < nextID {
		return at, nil
	}
	decided, err := m.lastDecided(p)
	at.Position = later(at.Position, decided)
	return at, err
}

// rewind gives up a pattern's run, whose state is unusable. The next one starts from the checkpoint, and
// passes over the matches that the table has by their place, since their number changes if events are erased.
func (m *Manager) rewind(p *pattern) error {
	reached, err := m.reached(p)
	p.setRun(nil)
	if err == nil {
		p.record.Reached, p.record.NextID = &reached.Position, p.lastID+1
	}
	return err
}

func later(a, b column.Position) column.Position {
	if a.Before(b) {
		return b
	}
	return a
}

// lastDecided returns the point that decided a pattern's last row: an event, or the end of its instant.
func (m *Manager) lastDecided(p *pattern) (column.Position, error) {
	stored, found, err := m.store.Get(rowKey(p.id, p.lastID))
	if !found {
		return beginning, err
	}
	row, err := decodeRow(p.definition, nil, p.lastID, stored)
	switch {
	case err != nil:
		return beginning, err
	case row.decidedBy == atEnd:
		return column.StartOf(row.Time + 1), nil
	case row.decidedBy != 0:
		return column.Position{Time: row.Time, Seq: row.decidedBy}, nil
	}
	return m.inferDecided(p, &row)
}

// inferDecided is for a row of format 1, which does not say. Only its last event or a deadline could decide a match then.
func (m *Manager) inferDecided(p *pattern, row *Row) (column.Position, error) {
	event := column.Position{Time: row.Time, Seq: row.lastSeq()}
	// An instant can have ended only if the clock has passed it.
	if p.clock.Head().Time <= row.Time {
		return event, nil
	}
	exists, err := m.hasEvent(p, event)
	if exists && !m.waitsForDeadlines(p) {
		return event, err
	}
	return column.StartOf(row.Time + 1), err
}

// hasEvent reports whether one of a pattern's streams has an event at a position.
func (m *Manager) hasEvent(p *pattern, at column.Position) (exists bool, err error) {
	scan := ingest.ScanAll()
	scan.After, scan.Through = column.Position{Time: at.Time, Seq: at.Seq - 1}, at
	for _, stream := range m.log.Catalog().StreamsOf(p.definition) {
		err := m.log.Each(stream, scan, func(batch *column.Batch) error {
			exists = exists || batch.Len() > 0
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return exists, nil
}

// waitsForDeadlines settles the case of a deadline that falls on the instant of the match's last event.
func (m *Manager) waitsForDeadlines(p *pattern) bool {
	query, err := m.compileStored(p.definition)
	return err == nil && endsInNegation(query)
}

// endsInNegation reports whether a trailing negation, the query's own or an inner pattern's, decides its matches.
func endsInNegation(query *machine.Query) bool {
	lastInputs := []int{0}
	if program, ok := query.Program.(*sequence.Program); ok {
		last := program.Components[len(program.Components)-1]
		if last.Negated {
			return true
		}
		lastInputs = last.Inputs
	}
	return !slices.ContainsFunc(lastInputs, func(i int) bool {
		inner := query.Inputs[i].Inner
		return inner == nil || !endsInNegation(inner)
	})
}

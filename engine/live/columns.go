package live

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
)

// AlterColumns gives a stream a definition in which columns are modified or dropped. Its patterns go on under
// the same versions, with result columns as wide as they need. Subscriptions to queries on it end.
func (m *Manager) AlterColumns(ctx context.Context, old, altered *catalog.Stream) error {
	ctx, cancel := within(ctx, m.ctx)
	defer cancel()
	if _, err := m.assumeColumns(old, altered); err != nil { // a mistake stops no pattern
		return err
	}
	readers := func(definitions *catalog.Catalog) []*catalog.Pattern { return definitions.Readers(old.ID) }
	return m.whileStopped(ctx, readers, func(held map[catalog.ID]*pattern) error {
		trial, err := m.assumeColumns(old, altered)
		if err != nil {
			return err
		}
		if err := m.save(slices.DeleteFunc(slices.Collect(maps.Values(held)), isStopped)...); err != nil {
			return err
		}
		var successors []successor
		for _, p := range held {
			s, err := m.carryOver(p, trial)
			defer s.next.setRun(nil)
			if err != nil {
				return fmt.Errorf("cannot alter %s, since %s could not go on: %w", catalog.Describe(old), catalog.Describe(p.definition), err)
			}
			successors = append(successors, s)
		}
		err = m.succeed(successors, func(c *ingest.Change) error {
			if catalog.Get[*catalog.Stream](c.Catalog, old.ID) != old {
				return ingest.ErrAltered
			}
			return c.Replace(altered)
		})
		if err == nil {
			m.endWatchers(old)
			for _, p := range held {
				p.setRun(nil) // the next is compiled for the new columns
			}
		}
		return err
	})
}

// assumeColumns returns the catalog with an altered stream, unless a pattern reads a column that it drops.
func (m *Manager) assumeColumns(old, altered *catalog.Stream) (*catalog.Catalog, error) {
	definitions := m.log.Catalog()
	trial := definitions.Edit(0)
	if err := trial.Replace(altered); err != nil {
		return nil, err
	}
	for _, reader := range definitions.Readers(old.ID) {
		width, readsDirectly := reader.Widths[old.ID]
		if !readsDirectly {
			continue
		}
		if err := m.checkUndropped(definitions, reader, altered); err != nil {
			return nil, err
		}
		narrowed := *reader
		narrowed.Widths = maps.Clone(reader.Widths)
		for index := range width {
			if altered.Index(old.Slot(index)) < 0 {
				narrowed.Widths[old.ID]--
			}
		}
		if err := trial.Replace(&narrowed); err != nil {
			return nil, err
		}
	}
	return trial.Catalog, nil
}

func (m *Manager) checkUndropped(definitions *catalog.Catalog, reader *catalog.Pattern, altered *catalog.Stream) error {
	query, err := m.options.Compiler.CompilePattern(definitions, reader)
	if err != nil {
		return nil // a pattern that this version cannot compile reads nothing
	}
	for _, input := range query.Inputs {
		if input.Object.ID != altered.ID {
			continue
		}
		for _, index := range input.Columns {
			if altered.Index(input.Stream.Slot(index)) < 0 {
				return catalog.ColumnInUse(input.Stream, index, reader)
			}
		}
	}
	return nil
}

// carryOver makes the successor of a pattern whose checkpoint is fresh. If the state's layout changes, the state
// comes from the stored events as in a takeover, or else from the checkpoint with its values converted.
func (m *Manager) carryOver(p *pattern, trial *catalog.Catalog) (successor, error) {
	s := p.successor(catalog.Get[*catalog.Pattern](trial, p.id))
	if _, err := m.compileStored(p.definition); err != nil {
		return s, nil // it has failed, and stays so
	}
	query, err := m.compileIn(trial, s.next.definition)
	if err != nil {
		return s, err
	}
	next := s.next
	if next.definition, err = m.widened(p, *next.definition, query); err != nil {
		return s, err
	}
	if p.record.fits(query) || p.record.State == Failed { // RESUME takes that over
		return s, nil
	}
	reached, err := m.reached(p)
	if err != nil {
		return s, err
	}
	lacking := p.record.checkHistory(m.horizon(p.definition), query, reached.Position)
	if lacking == nil && !m.hasErasedEvents(p) {
		m.replayFor(next, query, reached)
		return s, nil
	}
	unconverted := m.convertFor(next, trial)
	switch {
	case unconverted == nil:
	case lacking == nil:
		m.replayFor(next, query, reached)
	default:
		return s, fmt.Errorf("%w, and its open attempts cannot be converted: %w; drop the pattern first", lacking, unconverted)
	}
	return s, nil
}

// replayFor gives a pattern a run that starts afresh, and keeps the matches after a point.
func (m *Manager) replayFor(p *pattern, query *machine.Query, reached progress) {
	p.record.At = progress{Position: lookBack(reached.Position, query), Settled: p.record.settledAtStart()}
	p.record.Reached, p.record.NextID = &reached.Position, p.lastID+1
	p.setRun(m.newRun(p, query, m.options.Budget, p.record))
}

func (m *Manager) convertFor(p *pattern, trial *catalog.Catalog) error {
	converter, can := m.options.Compiler.(machine.Converter)
	if !can {
		return errForeign
	}
	query, err := converter.CompileToConvert(m.log.Catalog(), trial, p.definition)
	if err != nil {
		return err
	}
	p.run = m.newRun(p, query, m.options.Budget, p.record)
	err = m.loadState(p, p.run)
	p.run.unsaved = true
	return err
}

// endWatchers returns once those of a stream have stopped, so that none shares a scan with a pattern that has other columns.
func (m *Manager) endWatchers(stream *catalog.Stream) {
	m.mu.Lock()
	watchers := slices.Collect(maps.Keys(m.watchers))
	m.mu.Unlock()
	watchers = m.readersOf(stream, watchers)
	for _, p := range watchers {
		p.cancel(fmt.Errorf("%w: a column of %s was modified or dropped; subscribe again", ErrUnread, catalog.Describe(stream)))
	}
	m.stop(watchers...)
}

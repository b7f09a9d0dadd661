package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

var beginning = column.StartOf(column.Beginning)

// ErrStillBuilding is wrapped by the error of a Put that has replaced a pattern, and only stopped waiting for it.
var ErrStillBuilding = errors.New("the pattern was replaced, and is still catching up")

// Replacing says whether a new pattern may take the place of one with its name.
type Replacing int

const (
	// NoReplacing refuses a name that is taken.
	NoReplacing Replacing = iota
	// ReplaceExactly refuses if RETENTION has dropped events that the new query looks back on.
	ReplaceExactly
	// ReplaceByForce then goes on from the events that are stored.
	ReplaceByForce
)

// Create is Put, with ReplaceExactly if replace is set.
func (m *Manager) Create(ctx context.Context, given *catalog.Pattern, replace bool) (*catalog.Pattern, error) {
	if replace {
		return m.Put(ctx, given, ReplaceExactly)
	}
	return m.Put(ctx, given, NoReplacing)
}

// Put adds a pattern, of which the name, Query, FromNow, Retention and Comment are set, and
// returns once it has matched the stored history or has failed; its Status tells which.
// The patterns that read a replaced one are replaced with it, each by its own text.
// If ctx ends first, a new pattern is dropped again, and a replacement goes on building.
func (m *Manager) Put(ctx context.Context, given *catalog.Pattern, replacing Replacing) (*catalog.Pattern, error) {
	ctx, cancel := within(ctx, m.ctx)
	defer cancel()
	definition := *given
	p, replaced, err := m.define(ctx, &definition, replacing)
	if err != nil {
		return nil, err
	}
	if err := m.catchUpReporting(ctx, p, reporterOf(ctx)); err != nil {
		switch {
		case p.ctx.Err() != nil:
		case replaced:
			err = fmt.Errorf("%w: %w", ErrStillBuilding, err)
		default:
			err = errors.Join(err, m.Define(func(c *ingest.Change) error { return c.Drop(&definition) }))
		}
		return nil, err
	}
	return &definition, nil
}

func (m *Manager) define(ctx context.Context, definition *catalog.Pattern, replacing Replacing) (p *pattern, replaced bool, err error) {
	err = m.whileNoRunBegins(ctx, func() error {
		definitions := m.log.Catalog()
		replaced = replacing != NoReplacing && catalog.Find[*catalog.Pattern](definitions, definition.Database, definition.Name) != nil
		if replaced {
			return nil
		}
		query, err := m.compile(definitions, definition)
		if err == nil {
			p, err = m.add(definition, query)
		}
		return err
	})
	if err == nil && replaced {
		p, err = m.replace(ctx, definition, replacing)
	}
	return p, replaced, err
}

// compile fills in what a definition gets from its query.
func (m *Manager) compile(definitions *catalog.Catalog, definition *catalog.Pattern) (*machine.Query, error) {
	definition.Widths, definition.Tables, definition.Planning = nil, nil, catalog.KeysPerStep
	query, err := m.options.Compiler.CompilePattern(definitions, definition)
	if err != nil {
		return nil, err
	}
	describe(definition, query)
	return query, nil
}

func describe(definition *catalog.Pattern, query *machine.Query) {
	definition.Version, definition.Columns, definition.Widenings = 1, query.Columns, nil
	definition.Slots, definition.Reads, definition.Widths = nil, nil, map[catalog.ID]int{}
	definition.Tables = describeTables(query)
	for slot := range query.Columns {
		definition.Slots = append(definition.Slots, slot)
	}
	for _, input := range query.Inputs {
		definition.Reads = append(definition.Reads, input.Object.ID)
		if input.Stream != nil {
			definition.Widths[input.Stream.ID] = len(input.Stream.Columns)
		}
	}
}

// begin sets a pattern up to match all that is stored at head, keeping what is decided after a point.
func (m *Manager) begin(c *ingest.Change, p *pattern, query *machine.Query, head ingest.Head, keepAfter column.Position) error {
	tables, err := useTables(c, query)
	if err != nil {
		return err
	}
	if p.definition.FromNow && keepAfter.Before(head.Position) {
		keepAfter = head.Position
	}
	p.record = record{
		State: Building, Clock: p.clock.ID(), NextID: p.lastID + 1, Lookback: query.Lookback,
		At:        progress{Position: lookBack(keepAfter, query), Settled: head.Seq},
		KeepAfter: keepAfter, Origin: beginning, LateAfter: head.Seq, LateBase: head.Late, Tables: tables,
		Took: new(head.Seq), Erasures: m.log.Erasures(c.StreamsOf(p.definition)),
	}
	if p.definition.FromNow {
		p.record.Origin = keepAfter
	}
	p.run = m.newRun(p, query, m.options.Budget, p.record)
	return nil
}

// lookBack returns the point before all events that can bear on a match that is decided after another.
func lookBack(after column.Position, query *machine.Query) column.Position {
	return column.StartOf(max(column.Beginning, after.Time-query.Lookback))
}

func (m *Manager) add(definition *catalog.Pattern, query *machine.Query) (*pattern, error) {
	var p *pattern
	err := m.log.Define(func(c *ingest.Change) error {
		if err := c.Create(definition); err != nil {
			return err
		}
		clock, head, err := c.Attach(c.StreamsOf(definition), column.Beginning)
		if err != nil {
			return err
		}
		if err := c.Join(definition, head.Position); err != nil {
			return err
		}
		p = m.newPattern(definition)
		p.clock = clock
		p.control.acquireAlways()
		if err := m.begin(c, p, query, head, beginning); err != nil {
			return err
		}
		p.record.Horizon = new(m.horizon(definition))
		m.checkpoint(c.Write, p)
		// Readers find the pattern by its name as soon as the commit is durable.
		c.OnDurable(func() { m.register(p) })
		return nil
	})
	if p == nil {
		return nil, err
	}
	defer p.control.release()
	if err != nil {
		p.cancel(err)
		return nil, err
	}
	m.start(p)
	return p, nil
}

func (m *Manager) register(p *pattern) {
	m.show(p)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.patterns[p.id] = p
}

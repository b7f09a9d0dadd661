package rowpattern

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// savedFormat numbers what Save writes: the clock, the count of rows, and for each partition its key's values,
// its counts of matches and of rows, how many rows it has from its start row on, and the rows that it holds.
const savedFormat = 1

// Save implements [machine.Machine].
func (m *Matcher) Save(e *column.Encoder) {
	e.Uint(savedFormat)
	e.Int(m.clock)
	e.Uint(m.arrivals)
	var kept []*partition
	for _, p := range m.partitions.All() {
		if p.waits || m.outlasts {
			kept = append(kept, p)
		}
	}
	e.Count(len(kept))
	for _, p := range kept {
		m.savePartition(e, p)
	}
}

func (m *Matcher) savePartition(e *column.Encoder, p *partition) {
	first := max(p.start-m.behind, p.first)
	e.Values(p.keyValues)
	e.Int(p.matches)
	e.Int(int64(p.end))
	e.Int(int64(p.end - p.start))
	e.Count(p.end - first)
	for row := first; row < p.end; row++ {
		e.Position(p.mark(row).Position)
		e.Uint(p.mark(row).arrival)
		for _, v := range p.valuesOf(row, m.width) {
			e.Value(v)
		}
	}
}

// Load implements [machine.Machine].
func (m *Matcher) Load(d *column.Decoder) error {
	if format := d.Uint(); format != savedFormat {
		return cmp.Or(d.Err(), fmt.Errorf("the row pattern's state has format %d, and this version reads %d", format, savedFormat))
	}
	m.clock = d.Int()
	m.arrivals = d.Uint()
	for range d.Count() {
		p := m.loadPartition(d)
		if d.Err() != nil {
			break
		}
		if err := m.restore(p); err != nil {
			return err
		}
	}
	return d.Err()
}

func (m *Matcher) loadPartition(d *column.Decoder) *partition {
	p := &partition{keyValues: d.Values(), matches: d.Int()}
	end := int(d.Int())
	p.start = end - int(d.Int())
	count := d.Count()
	p.first, p.end = end-count, end-count
	p.key = m.keys.Key(p.keyValues)
	if len(p.keyValues) != len(m.Key) || p.start < 0 || p.start > end || p.first != max(p.start-m.behind, 0) || m.partitions.Get(p.key) != nil {
		d.Fail()
		return p
	}
	p.marks = slices.Grow(p.marks, count)
	for i := 0; i < count && d.Err() == nil; i++ {
		p.begin(mark{d.Position(), d.Uint()}, p.first, m.width)
		for range m.width {
			p.add(d.Value())
		}
	}
	p.credit = creditPerRow * count
	return p
}

// restore runs a search up to where it stood. A budget that has shrunk since fails the next event, and not the loading.
func (m *Matcher) restore(p *partition) error {
	defer func(budget int64) { m.env.Budget = budget }(m.env.Budget)
	m.env.Budget = column.Never
	if p.start < p.end {
		found, err := m.run(p)
		if err != nil {
			return err
		}
		if found != waiting {
			return fmt.Errorf("%w: a search that was saved as waiting has come to an end", column.ErrCorrupt)
		}
	}
	return m.settle(p)
}

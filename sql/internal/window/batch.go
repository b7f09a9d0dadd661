package window

import (
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// This file takes events by the batch. One pass finds each event's pane, and one more for each aggregate adds a whole column.

// batching is the scratch memory for that.
type batching struct {
	event column.Event
	// rows are the events that pass the filter, and totals has those of each one's pane.
	rows   []int32
	totals [][]functions.Accumulator
	// recent spares most numeric keys their lookup. An entry is good while its end is the matcher's paneEnd.
	recent *[1 << recentBits]recentPane
}

const recentBits = 12

type recentPane struct {
	number, end int64
	pane        *pane
}

// PushBatch implements [machine.Batcher].
func (m *matcher) PushBatch(events machine.Batch) error {
	for from := events.From; from < events.To; {
		if m.Step == 0 {
			if err := m.Push(events.Event(from, &m.batch.event)); err != nil {
				return err
			}
			from++
			continue
		}
		if err := m.Advance(events.Times[from]); err != nil {
			return err
		}
		window, paneEnd := m.around(events.Times[from])
		count, _ := slices.BinarySearch(events.Times[from:events.To], paneEnd)
		if err := m.pushPane(&events, from, from+count, window, paneEnd); err != nil {
			return err
		}
		from += count
	}
	return nil
}

// pushPane takes rows that are all in one stretch of the grid.
func (m *matcher) pushPane(events *machine.Batch, from, to int, window, paneEnd int64) error {
	b := &m.batch
	b.rows, b.totals = b.rows[:0], b.totals[:0]
	if b.recent == nil {
		b.recent = new([1 << recentBits]recentPane)
	}
	isComputed := m.Filter != nil || slices.Contains(m.ArgColumns, Computed)
	for row := from; row < to; row++ {
		if isComputed {
			m.frame.Vars[0].Event = events.Event(row, &b.event)
			if m.Filter != nil && !m.Filter(&m.frame) {
				continue
			}
		}
		if len(b.rows) == 0 {
			m.window, m.paneEnd, m.due = window, paneEnd, m.end(window)-1
		}
		p := m.paneOfRow(events, row)
		p.last = column.Position{Time: events.Times[row], Seq: events.Seqs[row]}
		b.rows, b.totals = append(b.rows, int32(row)), append(b.totals, p.totals)
		for i := 0; isComputed && i < len(m.Aggregates); i++ {
			if m.ArgColumns[i] == Computed {
				m.add(p, i)
			}
		}
	}
	for i, at := range m.ArgColumns {
		switch {
		case at == EveryEvent:
			m.fail(m.Aggregates[i].AddColumn(b.totals, i, nil, b.rows))
		case at != Computed:
			m.fail(m.Aggregates[i].AddColumn(b.totals, i, events.Columns[at], b.rows))
		}
	}
	return m.failure()
}

func (m *matcher) paneOfRow(events *machine.Batch, row int) *pane {
	if m.KeyColumn == Computed || events.Columns[m.KeyColumn].IsNull(row) {
		return m.paneOf(events.Event(row, &m.batch.event))
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	number := events.Columns[m.KeyColumn].Bits[row]
	recent := &m.batch.recent[uint64(number)*goldenRatio>>(64-recentBits)]
	if recent.number != number || recent.end != m.paneEnd || recent.pane == nil {
		*recent = recentPane{number: number, end: m.paneEnd, pane: m.paneOf(events.Event(row, &m.batch.event))}
	}
	return recent.pane
}

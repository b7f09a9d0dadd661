package window

import (
	"cmp"
	"fmt"

	"github.com/sequentdb/sequent/storage/column"
)

// savedFormat numbers what Save writes: the first open window, the end of the latest pane, the count of panes so far, and
// the keys in the order of their ring. A key is its id and its panes, each with its end, its first and last events, its
// number, its key's values, and the state or the values of each aggregate.
const savedFormat = 1

func (m *matcher) Save(e *column.Encoder) {
	e.Uint(savedFormat)
	e.Int(m.window)
	e.Int(m.paneEnd)
	e.Uint(m.arrivals)
	e.Count(m.keys.Len())
	for k := m.ring.later; k != &m.ring; k = k.later {
		e.Key(k.id)
		e.Count(len(k.panes))
		for _, p := range k.panes {
			m.savePane(e, p)
		}
	}
}

func (m *matcher) savePane(e *column.Encoder, p *pane) {
	e.Int(p.end)
	e.Position(p.first)
	e.Position(p.last)
	e.Uint(p.arrival)
	e.Values(p.shown)
	for i := range m.Aggregates {
		if m.Aggregates[i].Collects() {
			e.Values(p.values[i])
		} else {
			p.totals[i].Save(e)
		}
	}
}

func (m *matcher) Load(d *column.Decoder) error {
	if format := d.Uint(); format != savedFormat {
		return cmp.Or(d.Err(), fmt.Errorf("the state of the windows has format %d, and this version reads %d", format, savedFormat))
	}
	m.window, m.paneEnd, m.arrivals = d.Int(), d.Int(), d.Uint()
	for left := d.Count(); left > 0 && d.Err() == nil; left-- {
		k := m.addKey(d.Key())
		for panes := d.Count(); panes > 0 && d.Err() == nil; panes-- {
			m.loadPane(d, k)
		}
		if k.newest == nil || len(k.newest.shown) != len(m.KeyValues) {
			d.Fail()
		}
	}
	if d.Err() == nil {
		m.setDue()
	}
	return d.Err()
}

func (m *matcher) loadPane(d *column.Decoder, k *key) {
	p := m.addPane(k, pane{end: d.Int(), first: d.Position(), last: d.Position(), arrival: d.Uint(), shown: d.Values()})
	for i := range m.Aggregates {
		if !m.Aggregates[i].Collects() {
			m.grow(p, p.totals[i].Load(d))
			continue
		}
		for _, v := range d.Values() {
			m.collect(p, i, v)
		}
	}
}

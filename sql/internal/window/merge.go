package window

import (
	"cmp"
	"slices"

	"github.com/sequentdb/sequent/functions"
)

// halves spare a window the merging of all its panes. Each pane before the pivot has the totals from itself up to there,
// and the key has those from the pivot on, so a window is one merge of the two. The pivot follows from the window alone.
// A sum of DOUBLEs is thus rounded alike, wherever the run began.
type halves struct {
	pivot int64
	// later has the totals of the panes from the pivot up to through.
	later   []functions.Accumulator
	through int64
}

// isHalved reports whether an aggregate's state is small enough to copy for each pane.
func isHalved(a *functions.Aggregate) bool {
	return !a.Collects() && a.Func != functions.AggregateCountDistinct
}

// aggregate puts the values over all of a key's panes in the frame.
func (m *matcher) aggregate(k *key, pivot int64) (err error) {
	if len(k.panes) > 1 {
		err = m.halve(k, pivot)
	}
	results := m.frame.Vars[0].Aggregates
	for i := 0; i < len(m.Aggregates) && err == nil; i++ {
		a := &m.Aggregates[i]
		if a.Collects() {
			m.values = m.values[:0]
			for _, p := range k.panes {
				m.values = append(m.values, p.values[i]...)
			}
			results[i] = a.Of(m.values)
			m.values = nil // which may be large
			continue
		}
		var total functions.Accumulator
		if total, err = m.total(k, i); err == nil {
			results[i], err = a.Value(&total)
		}
	}
	return err
}

func (m *matcher) total(k *key, aggregate int) (total functions.Accumulator, err error) {
	a, first := &m.Aggregates[aggregate], k.panes[0]
	switch {
	case len(k.panes) == 1:
		return first.totals[aggregate], nil
	case !isHalved(a):
		for _, p := range k.panes {
			err = cmp.Or(err, a.Merge(&total, &p.totals[aggregate]))
		}
		return total, err
	case first.end <= k.halves.pivot:
		total = first.onward[aggregate]
	}
	err = a.Merge(&total, &k.halves.later[aggregate])
	return total, err
}

// halve brings a key's halves up to date.
func (m *matcher) halve(k *key, pivot int64) (err error) {
	h := &k.halves
	if h.pivot != pivot {
		*h = halves{pivot: pivot, through: pivot, later: make([]functions.Accumulator, len(m.Aggregates))}
		var onward []functions.Accumulator
		for _, p := range slices.Backward(k.panes[:k.panesBy(pivot)]) {
			p.onward = slices.Clone(p.totals)
			err = cmp.Or(err, m.merge(p.onward, onward))
			onward = p.onward
		}
	}
	for _, p := range k.panes[k.panesBy(h.through):] {
		err = cmp.Or(err, m.merge(h.later, p.totals))
		h.through = p.end
	}
	return err
}

// panesBy counts the panes that end by an instant.
func (k *key) panesBy(instant int64) int {
	count, _ := slices.BinarySearchFunc(k.panes, instant+1, func(p *pane, end int64) int { return cmp.Compare(p.end, end) })
	return count
}

func (m *matcher) merge(into, from []functions.Accumulator) (err error) {
	for i := range from {
		if a := &m.Aggregates[i]; isHalved(a) {
			err = cmp.Or(err, a.Merge(&into[i], &from[i]))
		}
	}
	return err
}

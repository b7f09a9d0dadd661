package sequence

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// With BY, components can read one input's partition from different columns. An event of that input then visits each
// of its partitions in turn, under an ordinal of its own, and is there only for the components whose key leads there.

// visit is a partition of the event being pushed, with the components that it is there for, a bit for each.
type visit struct {
	key        column.Key
	components uint64
}

const allComponents = ^uint64(0)

// readKey finds the key of the event being pushed, and reports false if that has a NULL.
func (m *matcher) readKey(parts []functions.Expr) bool {
	w := &m.work
	w.frame.Vars[0].Event = m.now.event
	w.keyValues = w.keyValues[:0]
	for _, part := range parts {
		v := part(&w.frame)
		if v.Kind == column.Null {
			return false
		}
		if len(parts) == 1 && !v.Kind.HasText() {
			m.now.key = column.NumberKey(v.Bits)
			m.now.hash = m.now.key.Hash()
			return true
		}
		w.keyValues = append(w.keyValues, v)
	}
	m.now.key = w.keys.Key(w.keyValues)
	m.now.hash = m.now.key.Hash()
	return true
}

// visits returns the different partitions of the event being pushed.
func (m *matcher) visits(in *Input) []visit {
	visits := m.work.visits[:0]
	if in.Keyings == nil && m.readKey(in.Key) {
		visits = append(visits, visit{m.now.key, allComponents})
	}
	for _, keying := range in.Keyings {
		if !m.readKey(keying.Key) {
			continue
		}
		at := slices.IndexFunc(visits, func(v visit) bool { return v.key == m.now.key })
		if at < 0 {
			at, visits = len(visits), append(visits, visit{key: m.now.key.CloneWith(m.pools.cloneText)})
		}
		for _, component := range keying.Components {
			visits[at].components |= 1 << component
		}
	}
	m.work.visits = visits
	return visits
}

// keyOf returns how a component finds the partition of the input's events.
func (in *Input) keyOf(component int) []functions.Expr {
	for _, keying := range in.Keyings {
		if slices.Contains(keying.Components, component) {
			return keying.Key
		}
	}
	return in.Key
}

// isFor reports whether a component takes the event being pushed, in the partition that it visits.
func (m *matcher) isFor(component int, takes []bool) bool {
	return takes[m.now.event.Input] && m.now.components>>(component%64)&1 != 0
}

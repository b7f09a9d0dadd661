package flow

import (
	"github.com/sequentdb/sequent/storage/column"
)

// members settles IN. A row that is no member may still equal one for all we know, where either has NULLs.
// So members are kept apart by the places of their NULLs, and hashed on the places that a test compares.
type members struct {
	*Run
	inner, outer []Assignment
	appends      []func([]byte, column.Value) []byte
	seen         numbering
	kinds        []*memberKind
	key, nulls   []byte
}

// memberKind holds the members with NULLs in the same places.
type memberKind struct {
	nulls string
	rows  store
	// without has, for the places of a subject's NULLs, the keys of the rows in the other places.
	without map[string]*numbering
}

func newMembers(r *Run, pairs []Pair) *members {
	m := &members{Run: r, seen: r.numbering()}
	for _, pair := range pairs {
		m.inner = append(m.inner, hold(pair.Inner)...)
		m.outer = append(m.outer, Assignment{Cell: m.inner[len(m.inner)-1].Cell, Node: pair.Outer})
		m.appends = append(m.appends, pair.Inner.Key())
	}
	return m
}

// load puts one side's values in the cells, and marks the places of its NULLs.
func (m *members) load(side []Assignment) (hasNull bool) {
	_ = m.assign(side) // the failure stays in the frame
	m.nulls = m.nulls[:0]
	for _, a := range side {
		hasNull = hasNull || a.Cell.IsNull()
		m.nulls = append(m.nulls, byte(column.BoolValue(a.Cell.IsNull()).Bits))
	}
	return hasNull
}

// keyOf spells the cells, but for the places of either side's NULLs.
func (m *members) keyOf(nulls string) []byte {
	m.key = m.key[:0]
	for i, a := range m.inner {
		if nulls[i] == 0 && m.nulls[i] == 0 {
			m.key = m.appends[i](m.key, *a.Cell)
		} else {
			m.key = append(m.key, 0)
		}
	}
	return m.key
}

func (m *members) take() error {
	m.load(m.inner)
	kind := m.currentKind()
	if _, isNew := m.seen.add(m.keyOf(kind.nulls)); isNew && (len(m.inner) > 1 || kind.rows.count == 0) {
		kind.rows.save() // a single value is only ever compared in full or not at all
	}
	return m.Err
}

func (m *members) currentKind() *memberKind {
	for _, kind := range m.kinds {
		if kind.nulls == string(m.nulls) {
			return kind
		}
	}
	kind := &memberKind{nulls: string(m.nulls), rows: m.store(cellsOf(m.inner)), without: map[string]*numbering{}}
	m.kinds = append(m.kinds, kind)
	return kind
}

func (m *members) test() column.Value {
	hasNull := m.load(m.outer)
	result := column.IntValue(0)
	for _, kind := range m.kinds {
		keys := &m.seen
		if hasNull {
			keys = m.keysWithoutNulls(kind)
		}
		if _, found := keys.find(m.keyOf(kind.nulls)); !found {
			continue
		}
		if !hasNull && kind.nulls == string(m.nulls) {
			return column.IntValue(1)
		}
		result = column.Value{}
	}
	return result
}

func (m *members) keysWithoutNulls(kind *memberKind) *numbering {
	if keys := kind.without[string(m.nulls)]; keys != nil {
		return keys
	}
	keys, subject := new(m.numbering()), m.store(kind.rows.cells)
	subject.save()
	for at := range kind.rows.count {
		kind.rows.restore(at)
		keys.add(m.keyOf(kind.nulls))
	}
	subject.restore(0)
	kind.without[string(m.nulls)] = keys
	return keys
}

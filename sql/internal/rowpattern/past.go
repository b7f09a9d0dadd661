package rowpattern

import "github.com/sequentdb/sequent/storage/column"

// pasts spells what the DEFINEs that a search can still come to could read of its path.
// Two searches at one step and row that spell the same have the same future.
type pasts struct {
	readers []pastReader
	spelled column.Encoder
}

// pastReader is a DEFINE that reads more than the current row and its neighbours.
type pastReader struct {
	variable int
	Reads
}

// mostSpelled bounds the rows or values that are spelled for one place or total, so that a state costs constant time.
const mostSpelled = 64

func newPasts(p *Program) (all pasts) {
	for variable, d := range p.Defines {
		r := pastReader{variable: variable, Reads: Reads{Totals: d.Totals, Numbered: d.Numbered}}
		for _, place := range d.Places {
			if place.FromFirst || place.earlierRows(variable) > 0 || place.earlierLabels() > 0 {
				r.Places = append(r.Places, place)
			}
		}
		if len(r.Places) > 0 || len(r.Totals) > 0 || r.Numbered {
			all.readers = append(all.readers, r)
		}
	}
	return all
}

func (all *pasts) isEmpty() bool { return len(all.readers) == 0 }

// earlierRows returns how many of its set's last rows before the current one a variable's DEFINE can reach by the place.
func (place *Place) earlierRows(variable int) int {
	if place.Set.has(variable) {
		return place.Offset
	}
	return place.Offset + 1
}

// earlierLabels returns how many of the path's last labels PREV(CLASSIFIER()) can reach from a row that is yet to be taken.
func (place *Place) earlierLabels() int {
	if !place.Classified {
		return 0
	}
	return max(-place.Shift, 0)
}

// pastOf returns false if the past is too long, or cannot be computed.
func (m *Matcher) pastOf(p *partition) (past string, ok bool) {
	out := &m.pasts.spelled
	out.Reset()
	for i := range m.pasts.readers {
		r := &m.pasts.readers[i]
		if p.at <= m.Code.testedUntil[r.variable] && !m.spell(out, r, p) {
			return "", false
		}
	}
	return string(out.Bytes()), true
}

func (m *Matcher) spell(out *column.Encoder, r *pastReader, p *partition) bool {
	if r.Numbered {
		*m.Number = column.IntValue(p.matches + 1)
		out.Int(p.matches)
	}
	for _, place := range r.Places {
		if !m.spellPlace(out, place, r.variable, p) {
			return false
		}
	}
	for _, total := range r.Totals {
		if !m.spellTotal(out, total, p) {
			return false
		}
	}
	return true
}

func (m *Matcher) spellPlace(out *column.Encoder, place *Place, variable int, p *partition) bool {
	labels := min(place.earlierLabels(), len(p.path))
	if labels > mostSpelled {
		return false
	}
	out.Count(labels)
	for _, l := range p.path[len(p.path)-labels:] {
		out.Int(int64(l.variable()))
	}
	set := m.membersOf(place, p.path, &p.ledger, len(p.path))
	if !place.FromFirst {
		return spellLast(out, place, set, min(place.earlierRows(variable), set.count), p)
	}
	out.Count(min(set.count, place.Offset+1))
	if set.count > place.Offset {
		row := p.start + set.at(place.Offset)
		out.Int(int64(row))
		spellLabel(out, place, row, p)
	}
	return true
}

// spellLast spells a set's last rows by their distance, which many states of a page have in common.
func spellLast(out *column.Encoder, place *Place, set members, count int, p *partition) bool {
	out.Count(count)
	if place.Set == Universal && !place.Classified {
		return true
	}
	if count > mostSpelled {
		return false
	}
	for i := set.count - count; i < set.count; i++ {
		out.Int(int64(len(p.path) - set.at(i)))
		spellLabel(out, place, p.start+set.at(i), p)
	}
	return true
}

func spellLabel(out *column.Encoder, place *Place, row int, p *partition) {
	if place.Classified {
		out.Int(int64(p.variableAt(row + place.Shift)))
	}
}

func (m *Matcher) spellTotal(out *column.Encoder, total *Total, p *partition) bool {
	set := m.membersOf(total.Over, p.path, &p.ledger, len(p.path))
	switch {
	case total.Aggregate == nil:
		out.Count(set.count)
		return true
	case total.Aggregate.Collects():
		return set.count <= mostSpelled && spellLast(out, total.Over, set, set.count, p)
	}
	state := m.tally(total, p, m.open(&p.ledger), set)
	if m.Frame.Err != nil {
		m.Frame.Err = nil // It is the query's failure only if the DEFINE is asked.
		return false
	}
	return total.Aggregate.Spell(out, &state.Accumulator, mostSpelled)
}

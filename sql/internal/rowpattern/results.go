package rowpattern

import (
	"cmp"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// result is the memory in which a match's rows are made.
type result struct {
	match machine.Match
	// row has the clause's columns.
	row      column.Event
	returned []column.Value
	ledger   *ledger
	// given counts the rows that Emit has had.
	given int64
}

func newResult(p *Program) result {
	return result{row: column.Event{Values: make([]column.Value, len(p.Results))}, returned: make([]column.Value, len(p.Returns))}
}

// giveMatch gives the rows of the path, and returns the row that the next search starts at.
func (m *Matcher) giveMatch(p *partition) (next int, err error) {
	if next, err = m.skip(p); err != nil {
		return next, err
	}
	before := m.result.given
	switch {
	case m.Clause.Output == syntax.OneRow:
		err = m.giveSummary(p)
	case len(p.path) > 0:
		err = m.giveEachRow(p)
	case m.Clause.Output != syntax.OmitEmptyMatches:
		m.fill(&m.Measured, p, &m.result.ledger, 0)
		err = m.giveRow(p, p.start, true)
	}
	if m.trace != nil {
		m.trace.matched(p, next, m.result.given > before)
	}
	m.forgetMatch(len(p.path))
	p.matches++
	p.covered = max(p.covered, p.next())
	return next, err
}

func (m *Matcher) forgetMatch(length int) {
	const worthReusing = 1 << 10
	m.result.ledger.cut(0)
	if length > worthReusing {
		m.result.ledger, m.result.match.Events, m.elements = nil, nil, nil
	}
}

func (m *Matcher) giveFailure(p *partition) error {
	if m.trace != nil {
		m.trace.failed(p)
	}
	if !m.showsUnmatched || p.start < p.covered {
		return nil
	}
	return m.giveRow(p, p.start, false)
}

func (m *Matcher) skip(p *partition) (next int, err error) {
	skip := &m.Clause.Skip
	switch {
	case len(p.path) == 0, skip.To == syntax.SkipToNextRow:
		return p.start + 1, nil
	case skip.To == syntax.SkipPastLastRow:
		return p.next(), nil
	}
	target := -1
	for at, l := range p.path {
		if m.SkipTo.has(l.variable()) && (target < 0 || skip.To == syntax.SkipToLast) {
			target = at
		}
	}
	switch name := skip.Variable; target {
	case -1:
		return p.start, name.Errorf("%s has nowhere to go: a match has no row of %s", skip, name.Name).
			Hintf("name a variable that every match has, or write SKIP PAST LAST ROW")
	case 0:
		return p.start, name.Errorf("%s has nowhere to go: that is the match's own first row, so the search would never move on", skip).
			Hintf("name a later variable, or write SKIP TO NEXT ROW")
	}
	return p.start + target, nil
}

// giveSummary gives the one row of a match.
func (m *Matcher) giveSummary(p *partition) error {
	match := &m.result.match
	match.Seq = p.mark(max(p.start, p.next()-1)).Seq
	match.Events = match.Events[:0]
	if m.env.WithEvents {
		match.Events = slices.Grow(match.Events, len(p.path))
		for row := p.start; row < p.next(); row++ {
			match.Events = append(match.Events, m.bound(p, row))
		}
	}
	m.fill(&m.Measured, p, &m.result.ledger, len(p.path))
	return m.give(p, p.start, true)
}

func (m *Matcher) giveEachRow(p *partition) error {
	for at, l := range p.path {
		if l&excluded != 0 {
			continue
		}
		m.fill(&m.Measured, p, &m.result.ledger, at+1)
		if err := m.giveRow(p, p.start+at, true); err != nil {
			return err
		}
	}
	return nil
}

// giveRow gives a row that stands for one of the input's.
func (m *Matcher) giveRow(p *partition, row int, measured bool) error {
	match := &m.result.match
	match.Seq = p.mark(row).Seq
	match.Events = match.Events[:0]
	if m.env.WithEvents {
		match.Events = append(match.Events, m.bound(p, row))
	}
	return m.give(p, row, measured)
}

// bound has no variable for the row of an empty match.
func (m *Matcher) bound(p *partition, row int) machine.Bound {
	bound := machine.Bound{Seq: p.mark(row).Seq, Arrival: p.mark(row).arrival}
	if variable := p.variableAt(row); variable >= 0 {
		bound.Variable = m.Code.Variables[variable]
	}
	return bound
}

// give computes the clause's columns, with those of the input from a row, and then what follows the clause.
func (m *Matcher) give(p *partition, row int, measured bool) error {
	m.fuel -= len(m.Results) + 1
	if m.fuel < 0 {
		if err := m.refuel(p); err != nil {
			return err
		}
	}
	values := m.result.row.Values
	for i := range m.Results {
		switch r := &m.Results[i]; {
		case r.OfKey:
			values[i] = p.keyValues[r.Index]
		case r.Measure == nil:
			values[i] = p.valuesOf(row, m.width)[r.Index]
		case measured:
			values[i] = r.Measure(m.Frame)
		default:
			values[i] = column.Value{}
		}
	}
	m.outer.Vars[0].Event = &m.result.row
	if m.Frame.Err != nil || m.Keep != nil && !m.Keep(&m.outer) {
		return cmp.Or(m.Frame.Err, m.outer.Err)
	}
	if m.Returns != nil {
		values = m.result.returned
		for i, value := range m.Returns {
			values[i] = value(&m.outer)
		}
	}
	if m.outer.Err != nil {
		return m.outer.Err
	}
	match := &m.result.match
	match.Start, match.Time, match.AtEnd, match.Values = p.mark(p.start).Time, m.now, m.atEnd, values
	match.Opener = p.mark(p.start).Seq
	m.result.given++
	return m.env.Emit(match)
}

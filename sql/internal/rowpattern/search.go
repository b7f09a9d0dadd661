package rowpattern

import "github.com/sequentdb/sequent/storage/column"

// search is the standard's, from one start row.
type search struct {
	start int
	// at is the step that it stands at, and fresh counts the iterations around that which have taken no row yet.
	at, fresh int32
	// path has a label for each row taken. Its length says which row is next.
	path []label
	// choices are the alternatives still to try, the preferred last.
	choices []choice
	// ledger is for the past that DEFINE reads, if it reads any.
	ledger *ledger
	// leaps counts the memo's leaps that the search is inside of. They leave gaps in the path.
	leaps int
	trace *attempt
}

type choiceKind uint8

const (
	alternative choiceKind = iota
	// The others are joins. When the search comes back to one, all that lay beyond it has failed.
	joined
	leaped
)

type choice struct {
	kind              choiceKind
	at, fresh, length int32
	// cutsBefore is for a join, and counts the memo's cuts from before it.
	cutsBefore int32
}

type outcome uint8

const (
	failed outcome = iota
	matched
	waiting
)

func (s *search) startAt(row int) {
	s.start, s.at, s.fresh, s.leaps = row, 0, 0, 0
	s.path, s.choices = s.path[:0], s.choices[:0]
	s.ledger.cut(0)
}

// next returns the number of the row that the search would take next.
func (s *search) next() int { return s.start + len(s.path) }

func (s *search) push(c choice) {
	if len(s.choices) == cap(s.choices) {
		s.choices = doubled(s.choices)
	}
	s.choices = append(s.choices, c)
}

// shrink leaves the path room for some rows, which a leap counts on.
func (s *search) shrink(rows int) {
	s.path = append(make([]label, 0, rows), s.path...)
	s.choices = cloneTightly(s.choices)
	s.ledger = nil // it is made again from the path
}

func (s *search) size() int { return sizeOf(s.path) + sizeOf(s.choices) + s.ledger.size() }

// run goes on with a partition's search, until it has a match, has no alternative left, or needs a row that has not come.
func (m *Matcher) run(p *partition) (outcome, error) {
	if m.trace != nil {
		m.trace.resume(p)
	}
	steps, lastInstant := m.Code.steps, m.lastInstant(p)
	for {
		m.fuel--
		if m.fuel < 0 {
			if err := m.refuel(p); err != nil {
				return failed, err
			}
		}
		s, found := &steps[p.at], matched
		switch s.op {
		case opTest:
			found = m.test(p, s.label, lastInstant)
			if m.Frame.Err != nil {
				return failed, m.Frame.Err
			}
		case opSplit:
			p.push(choice{at: s.other, fresh: p.fresh, length: int32(len(p.path))})
		case opJoin:
			if p.credit > 0 {
				p.credit--
			} else if m.recall(p) {
				found = failed
			}
		case opEnter:
			p.fresh++
		case opLeave:
			if p.fresh > 0 {
				p.fresh--
				p.at = s.other
				continue
			}
		case opStart, opEnd:
			found = m.anchor(p, s.op)
		case opAccept:
			if p.leaps == 0 {
				return matched, nil
			}
			p.memo = nil // There is a match, and a search with no leaps finds its labels.
			p.startAt(p.start)
			continue
		}
		switch {
		case found == matched:
			p.at = s.next
		case found == waiting, !m.backtrack(p):
			return found, nil
		}
	}
}

// test takes the next row if it fits a variable.
func (m *Matcher) test(p *partition, l label, lastInstant int64) outcome {
	row := p.next()
	switch {
	case row == p.end && m.ended:
		return m.stop(p, dataEnded)
	case row == p.end && m.clock <= lastInstant:
		return waiting
	case row == p.end, lastInstant != column.Never && p.mark(row).Time > lastInstant:
		p.memo.cut(p.at, row)
		return m.stop(p, windowEnded)
	case row+m.ahead >= p.end && !m.ended:
		return waiting
	}
	p.path = append(p.path, l)
	if d := &m.Defines[l.variable()]; d.Holds != nil {
		m.fill(&d.Reads, p, &p.ledger, len(p.path))
		if !d.Holds(m.Frame) {
			p.path = p.path[:len(p.path)-1]
			return m.stop(p, rejected)
		}
	}
	p.fresh = 0
	if p.trace != nil {
		p.trace.took(p)
	}
	return matched
}

func (m *Matcher) anchor(p *partition, which op) outcome {
	switch {
	case which == opStart && p.next() == 0, which == opEnd && p.next() == p.end && m.ended:
		return matched
	case which == opEnd && p.next() == p.end:
		return waiting
	}
	return m.stop(p, unanchored)
}

// stop ends one way of a search.
func (m *Matcher) stop(p *partition, why cause) outcome {
	if p.trace != nil {
		p.trace.stopped(p, stop{row: p.next(), at: p.at, cause: why})
	}
	return failed
}

// backtrack takes up the latest alternative, if there is one.
func (m *Matcher) backtrack(p *partition) bool {
	for len(p.choices) > 0 {
		c := &p.choices[len(p.choices)-1]
		p.choices = p.choices[:len(p.choices)-1]
		p.at, p.fresh, p.path = c.at, c.fresh, p.path[:c.length]
		p.ledger.cut(len(p.path))
		if c.kind == alternative {
			return true
		}
		m.remember(p, *c)
	}
	return false
}

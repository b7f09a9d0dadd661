package rowpattern

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Limits on the shortcuts. Beyond them a partition runs the search itself.
const (
	mostWaypoints     = 1024
	mostWaypointRows  = 12
	mostShortcutSteps = 256
	// rejoinRows is how many undecided rows a partition can have, and still come back from the search to the shortcuts.
	rejoinRows = 2
)

// shortcuts spare all partitions the steps of short searches. Where DEFINE has no past, what a search does next depends
// only on the answers that its rows have given so far. So it is worked out once, by a scout that runs the search on those answers.
// A partition then goes from waypoint to waypoint, asks what the search would ask, and leaves its own search unstarted.
type shortcuts struct {
	waypoints map[string]*waypoint
	// entries wait with so many rows, of which nothing is known.
	entries [rejoinRows + 1]waypoint

	scout *Matcher
	// trial is the scout's partition, and known has the answers of its rows.
	trial partition
	known []answers
}

// answers are those of one row.
type answers struct{ asked, holds Set }

// waypoint is where a search needs something: the next row, an answer, or that its match be given.
type waypoint struct {
	// next has a way for each answer, or else just the first.
	next  [2]way
	needs need
	// variable is the one to ask about the row at an offset from the start row.
	variable, offset int32
	path             []label
	// known is for the rows from the start row on.
	known []answers
}

type need uint8

const (
	needsRow need = iota
	needsAnswer
	needsGiving
)

// way leads to a waypoint, past some start rows whose searches fail.
type way struct {
	to     *waypoint
	failed int
}

var errNotKnown = errors.New("the scout needs an answer")

// newShortcuts returns nil for a program whose search depends on more than the answers.
func (m *Matcher) newShortcuts() *shortcuts {
	outwaitsWindow := m.window > 0 && m.Code.anchoredAtEnd
	if !m.pasts.isEmpty() || m.ahead > 0 || m.Code.anchoredAtStart || outwaitsWindow || len(m.Code.steps) > mostShortcutSteps {
		return nil
	}
	s := &shortcuts{waypoints: map[string]*waypoint{}}
	// WITHIN cuts no search here, since a deadline is handled before any later row.
	scouting := &Program{Clause: &syntax.MatchRecognize{}, Code: m.Code, Frame: &functions.Frame{}, Defines: make([]Define, len(m.Defines))}
	for variable, d := range m.Defines {
		if slices.ContainsFunc(d.Places, func(place *Place) bool { return place.Classified }) {
			return nil
		}
		if d.Holds != nil {
			scouting.Defines[variable].Holds = func(f *functions.Frame) bool { return s.recall(f, variable) }
		}
	}
	s.scout = scouting.newMatcher(machine.Env{Budget: column.Never})
	for rows := range s.entries {
		s.entries[rows].known = make([]answers, rows)
	}
	return s
}

// recall is the scout's DEFINE.
func (s *shortcuts) recall(f *functions.Frame, variable int) bool {
	row := s.known[len(s.trial.path)-1]
	if !row.asked.has(variable) {
		f.Fail(errNotKnown)
	}
	return row.holds.has(variable)
}

// rejoin is for a partition whose search waits, or has no row.
func (s *shortcuts) rejoin(p *partition) {
	if rows := p.end - p.start; s != nil && p.waypoint == nil && rows <= rejoinRows {
		p.waypoint, p.memo = &s.entries[rows], nil
		p.startAt(p.start)
	}
}

// follow takes a partition on from the waypoint where it has waited for its new row. If it finds no way, it leaves the partition none.
func (m *Matcher) follow(p *partition) error {
	at, choice := p.waypoint, 0
	p.waypoint = nil
	// skipped counts the rows that the last match has moved the start row by.
	skipped := 0
	for {
		on := &at.next[choice]
		if on.to == nil && !m.explore(at, choice, skipped) {
			return nil
		}
		if err := m.pass(p, on.failed); err != nil {
			return err
		}
		at, choice, skipped = on.to, 0, 0
		switch at.needs {
		case needsRow:
			p.waypoint = at
			return nil
		case needsAnswer:
			d := &m.Defines[at.variable]
			for _, place := range d.Places {
				m.moveTo(place, p, p.start+int(at.offset)+place.Shift)
			}
			if d.Holds(m.Frame) {
				choice = 1
			}
			if m.Frame.Err != nil {
				return m.Frame.Err
			}
		case needsGiving:
			p.path = append(p.path, at.path...)
			next, err := m.giveMatch(p)
			if err != nil {
				return err
			}
			skipped = next - p.start
			p.startAt(next)
		}
	}
}

// pass moves on from some start rows whose searches fail.
func (m *Matcher) pass(p *partition, failed int) error {
	if !m.showsUnmatched {
		p.start += failed
		return nil
	}
	return m.giveFailures(p, failed)
}

func (m *Matcher) giveFailures(p *partition, count int) error {
	for range count {
		if err := m.giveFailure(p); err != nil {
			return err
		}
		p.start++
	}
	return nil
}

// explore finds one of a waypoint's ways, unless that would pass a limit.
func (m *Matcher) explore(from *waypoint, choice, skipped int) bool {
	s := m.shortcuts
	if len(s.waypoints) >= mostWaypoints || from.needs == needsRow && len(from.known) >= mostWaypointRows {
		return false
	}
	known := slices.Clone(from.known[skipped:])
	switch from.needs {
	case needsRow:
		known = append(known, answers{})
	case needsAnswer:
		known[from.offset].asked |= 1 << from.variable
		known[from.offset].holds |= Set(choice) << from.variable
	}
	found := s.scoutFrom(known)
	var key column.Encoder
	for _, row := range found.known {
		key.Uint(uint64(row.asked))
		key.Uint(uint64(row.holds))
	}
	name := string(key.Bytes())
	if s.waypoints[name] == nil {
		const perEntry = 64
		s.waypoints[name] = found
		m.shortcutBytes += int64(int(unsafe.Sizeof(*found)) + perEntry + len(name) + sizeOf(known) + sizeOf(found.path))
	}
	from.next[choice] = way{to: s.waypoints[name], failed: len(known) - len(found.known)}
	return true
}

// scoutFrom runs the searches of some rows until one needs something.
func (s *shortcuts) scoutFrom(known []answers) *waypoint {
	for ; len(known) > 0; known = known[1:] {
		s.known, s.trial, s.scout.Frame.Err = known, partition{rows: rows{end: len(known)}}, nil
		switch found, err := s.scout.run(&s.trial); {
		case err != nil:
			variable := s.scout.Code.steps[s.trial.at].label.variable()
			return &waypoint{needs: needsAnswer, variable: int32(variable), offset: int32(len(s.trial.path)), known: known}
		case found == waiting:
			return &waypoint{known: known}
		case found == matched:
			return &waypoint{needs: needsGiving, path: s.trial.path, known: known}
		}
	}
	return &waypoint{}
}

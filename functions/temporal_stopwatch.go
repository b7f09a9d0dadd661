package functions

import "github.com/sequentdb/sequent/storage/column"

// stopwatch measures for how long a predicate held, and works like a chess
// clock. One side runs while the predicate is true and the other while it is
// false, so the two readings always add up to the time. Stretches of false and
// true alternate, starting with false, and each has one mark: the reading of
// the side that stands still. A stretch therefore begins at its own mark plus
// the one before. The zero stopwatch has always been false.
type stopwatch struct {
	queue[int64]
	// searched counts, for each side, the pairs of stretches that reached has passed.
	searched [2]uint32
}

// running reports whether the predicate is true now.
func (s *stopwatch) running() bool { return s.len() > 0 && s.len()%2 == 0 }

// standing returns the reading of the side that stands still now.
func (s *stopwatch) standing() int64 { return *s.back() }

func (s *stopwatch) beginning(stretch int) int64 { return *s.at(stretch) + *s.at(stretch - 1) }

// flip records that the predicate changed.
func (s *stopwatch) flip(now int64) {
	if s.len() == 0 {
		s.push(0)
	}
	s.push(now - s.standing())
}

// forget drops stretches that had ended by a time, and leaves that time in one of the first three.
func (s *stopwatch) forget(until int64) {
	for s.len() > 3 && s.beginning(3) <= until {
		s.dropFront()
		s.dropFront()
		s.searched = [2]uint32{max(s.searched[0], 1) - 1, max(s.searched[1], 1) - 1}
	}
}

// heldBetween returns for how long the predicate held from the time last given to forget until now.
func (s *stopwatch) heldBetween(from, now int64) int64 {
	if s.len() == 0 {
		return 0
	}
	first := 0
	for first+1 < s.len() && s.beginning(first+1) <= from {
		first++
	}
	return s.heldBy(s.len()-1, now) - s.heldBy(first, from)
}

// heldBy returns the true side's reading at a time within a stretch.
func (s *stopwatch) heldBy(stretch int, time int64) int64 {
	if stretch%2 == 0 {
		return *s.at(stretch)
	}
	return time - *s.at(stretch)
}

// reached returns when the side that stands still now came to a reading, or a
// time that has been forgotten. The readings asked of one side never decrease.
func (s *stopwatch) reached(reading int64) int64 {
	side := (s.len() - 1) % 2
	stretch := side + 2*int(s.searched[side])
	for stretch+2 < s.len() && *s.at(stretch) < reading {
		stretch += 2
		s.searched[side]++
	}
	if stretch == 0 {
		return column.Beginning
	}
	return reading + *s.at(stretch - 1)
}

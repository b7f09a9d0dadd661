package rowpattern

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// reader fills in the places and totals that expressions read.
type reader struct {
	frame  *functions.Frame
	number *column.Value
	width  int
	nulls  []column.Value
	// sets are those that anything reads, by Place.list.
	sets []Set
	// rewinds tells for each total whether it is a DEFINE's, whose path can shrink.
	rewinds  []bool
	elements []column.Value
}

func newReader(p *Program) reader {
	r := reader{frame: p.Frame, number: p.Number, width: len(p.Columns), nulls: make([]column.Value, len(p.Columns))}
	for _, reads := range p.allReads() {
		for _, place := range reads.Places {
			r.list(place)
		}
		for _, total := range reads.Totals {
			r.list(total.Over)
			total.number = len(r.rewinds)
			r.rewinds = append(r.rewinds, reads != &p.Measured)
		}
	}
	return r
}

func (r *reader) list(place *Place) {
	if place.Set != Universal && !slices.Contains(r.sets, place.Set) {
		r.sets = append(r.sets, place.Set)
	}
	place.list = slices.Index(r.sets, place.Set)
}

// ledger is what has been worked out about a path so far. It is brought up to date only where it is read.
type ledger struct {
	lists   []list
	tallies []tally
}

// list has the places in the path of a set's rows, among the first few that have been scanned.
type list struct {
	rows    []int32
	scanned int
}

// tally is a total's state after some of its set's rows: each state so far if the total rewinds, and else the last.
type tally struct {
	states []tallied
	added  int
}

type tallied struct {
	functions.Accumulator
	// length is that of the path up to the row, and bytes counts what the states up to this one point to.
	length, bytes int
}

// cut forgets all but the first rows of the path.
func (l *ledger) cut(length int) {
	if l != nil {
		l.rewind(length)
	}
}

func (l *ledger) rewind(length int) {
	for i := range l.lists {
		s := &l.lists[i]
		for len(s.rows) > 0 && int(s.rows[len(s.rows)-1]) >= length {
			s.rows = s.rows[:len(s.rows)-1]
		}
		s.scanned = min(s.scanned, length)
	}
	for i := range l.tallies {
		t := &l.tallies[i]
		for last := len(t.states) - 1; last >= 0 && t.states[last].length > length; last-- {
			t.states = slices.Delete(t.states, last, last+1)
			t.added = last
		}
	}
}

func (l *ledger) size() (bytes int) {
	if l == nil {
		return 0
	}
	for i := range l.lists {
		bytes += sizeOf(l.lists[i].rows)
	}
	for _, t := range l.tallies {
		if len(t.states) > 0 {
			bytes += t.states[len(t.states)-1].bytes
		}
		bytes += sizeOf(t.states)
	}
	return bytes + sizeOf(l.lists) + sizeOf(l.tallies)
}

func (r *reader) open(l **ledger) *ledger {
	if *l == nil {
		*l = &ledger{lists: make([]list, len(r.sets)), tallies: make([]tally, len(r.rewinds))}
	}
	return *l
}

// members are the first count of a set's rows. Those of the universal set need no list.
type members struct {
	rows  []int32
	count int
}

// at returns the place in the path of one of them.
func (s members) at(i int) int {
	if s.rows == nil {
		return i
	}
	return int(s.rows[i])
}

// membersOf returns the rows of a place's set, up to the current row unless the place is final.
func (r *reader) membersOf(place *Place, path []label, l **ledger, running int) members {
	if place.Final {
		running = len(path)
	}
	if place.Set == Universal {
		return members{count: running}
	}
	s := &r.open(l).lists[place.list]
	for ; s.scanned < running; s.scanned++ {
		if place.Set.has(path[s.scanned].variable()) {
			s.rows = append(s.rows, int32(s.scanned))
		}
	}
	count := len(s.rows)
	if s.scanned > running {
		count, _ = slices.BinarySearch(s.rows, int32(running))
	}
	return members{s.rows, count}
}

// fill readies some expressions for a partition's path, of which so many rows are up to and including the current one.
func (r *reader) fill(reads *Reads, p *partition, l **ledger, running int) {
	if reads.Numbered {
		*r.number = column.IntValue(p.matches + 1)
	}
	for _, total := range reads.Totals {
		total.Value = r.valueOf(total, p, l, running)
	}
	for _, place := range reads.Places {
		set := r.membersOf(place, p.path, l, running)
		switch {
		case place.Offset >= set.count:
			r.moveTo(place, p, -1)
		case place.FromFirst:
			r.moveTo(place, p, p.start+set.at(place.Offset)+place.Shift)
		default:
			r.moveTo(place, p, p.start+set.at(set.count-1-place.Offset)+place.Shift)
		}
	}
}

func (r *reader) moveTo(place *Place, p *partition, row int) {
	place.Found = row >= 0 && row < p.end
	if place.Found {
		place.Row.Values = p.valuesOf(row, r.width)
	} else {
		place.Row.Values = r.nulls
	}
	if place.Classified {
		place.Variable = p.variableAt(row)
	}
}

// variableAt returns the variable that the path gives a row, or -1.
func (s *search) variableAt(row int) int {
	if row < s.start || row >= s.next() {
		return -1
	}
	return s.path[row-s.start].variable()
}

func (r *reader) valueOf(total *Total, p *partition, l **ledger, running int) column.Value {
	set := r.membersOf(total.Over, p.path, l, running)
	switch {
	case total.Aggregate == nil:
		return column.IntValue(int64(set.count))
	case total.Aggregate.Collects():
		return r.collected(total, p, set)
	}
	state := r.tally(total, p, r.open(l), set)
	value, err := total.Aggregate.Value(&state.Accumulator)
	if err != nil {
		return r.frame.Fail(err)
	}
	return value
}

func (r *reader) argument(total *Total, p *partition, inPath int) column.Value {
	r.moveTo(total.Over, p, p.start+inPath)
	return total.Aggregate.Arg(r.frame)
}

func (r *reader) collected(total *Total, p *partition, set members) column.Value {
	for i := range set.count {
		r.elements = append(r.elements, r.argument(total, p, set.at(i)))
	}
	value := total.Aggregate.Of(r.elements)
	r.elements = slices.Delete(r.elements, 0, len(r.elements))
	return value
}

// tally returns a total's state after a set's rows. If an expression fails, it stops short of that row.
func (r *reader) tally(total *Total, p *partition, l *ledger, set members) (state tallied) {
	t := &l.tallies[total.number]
	if len(t.states) > 0 {
		state = t.states[len(t.states)-1]
	}
	for ; t.added < set.count; t.added++ {
		bytes, err := total.Aggregate.Add(&state.Accumulator, r.argument(total, p, set.at(t.added)))
		if err != nil {
			r.frame.Fail(err)
		}
		if r.frame.Err != nil {
			break
		}
		state.length = set.at(t.added) + 1
		state.bytes += int(bytes)
		if !r.rewinds[total.number] {
			t.states = t.states[:0]
		}
		t.states = append(t.states, state)
	}
	return state
}

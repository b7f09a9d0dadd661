package rowpattern

import (
	"maps"
	"slices"
)

// creditPerRow is how many joins a partition's searches can pass for each of its rows before they turn to the memo.
// Most patterns never need more, and the others lose no more than a constant factor by the delay.
const creditPerRow = 8

// memo has the states at joins from which a partition's search has failed.
//
// A failure stands for later start rows too, unless WITHIN cut it short, for a later start has a later deadline.
// Such a failure lists the tests that were cut. A search that comes to it leaps to those tests, since all that
// lies between is known to fail. The failure then gets the new list, so that no stretch is crossed twice.
// A leap cannot restore a past, so where DEFINE has one the memo is dropped after a search that was cut.
type memo struct {
	pages map[pageKey]page
	// bytes counts what the pages point to, and lastRow is the last that has an entry.
	bytes, lastRow int
	// tidyAt is the size from which it is worth looking for pages that are of no more use.
	tidyAt int

	// cuts are the tests that WITHIN has cut in this search, all at cutRow, in order of preference.
	cuts   []int32
	cutRow int
	// latest is shared by the failures that are like it.
	latest *failure
}

const rowsPerPage = 32

// pageKey is a state, but for which of a page's rows it is at.
type pageKey struct {
	page      int
	at, fresh int32
	past      string
}

type page struct {
	// failed has a bit for each row.
	failed uint32
	// details is nil while no failure has any.
	details *[rowsPerPage]*failure
}

// failure is what there is to know of one, besides that it is one.
type failure struct {
	cuts   []int32
	cutRow int
	// summary is for an explanation.
	summary summary
}

const (
	bytesPerPage    = 128
	bytesPerDetails = 8 * rowsPerPage
	bytesPerFailure = 64
)

func (o *memo) size() int {
	if o == nil {
		return 0
	}
	return len(o.pages)*bytesPerPage + o.bytes + sizeOf(o.cuts)
}

func (o *memo) cut(test int32, row int) {
	if o != nil {
		o.cuts, o.cutRow = append(o.cuts, test), row
	}
}

// keyOf returns the key of the search's state, or false if its past is too long to spell.
func (m *Matcher) keyOf(p *partition) (pageKey, bool) {
	past, ok := m.pastOf(p)
	return pageKey{page: p.next() / rowsPerPage, at: p.at, fresh: p.fresh, past: past}, ok
}

// recall reports whether the search need not go on from its join, and is to backtrack.
func (m *Matcher) recall(p *partition) (known bool) {
	key, ok := m.keyOf(p)
	if !ok {
		return false
	}
	if p.memo == nil {
		p.memo = &memo{pages: map[pageKey]page{}}
	}
	found, slot := p.memo.pages[key], p.next()%rowsPerPage
	if found.failed>>slot&1 == 0 {
		m.enter(p, joined)
		return false
	}
	if found.details == nil || found.details[slot] == nil {
		return true
	}
	f := found.details[slot]
	if len(f.cuts) > 0 {
		m.leap(p, f)
	}
	if p.trace != nil {
		p.trace.summary.add(f.summary)
	}
	return true
}

func (m *Matcher) enter(p *partition, kind choiceKind) {
	p.push(choice{kind: kind, at: p.at, fresh: p.fresh, length: int32(len(p.path)), cutsBefore: int32(len(p.memo.cuts))})
	if p.trace != nil {
		p.trace.enter()
	}
}

// leap makes the tests that were cut the next alternatives.
func (m *Matcher) leap(p *partition, f *failure) {
	m.enter(p, leaped)
	p.leaps++
	length := f.cutRow - p.start
	p.path = slices.Grow(p.path, length-len(p.path))
	for _, test := range slices.Backward(f.cuts) {
		p.push(choice{at: test, length: int32(length)})
	}
}

// remember notes that the search has failed from the join that it is back at.
func (m *Matcher) remember(p *partition, join choice) {
	if join.kind == leaped {
		p.leaps--
	}
	o := p.memo
	f := failure{cutRow: o.cutRow}
	if p.trace != nil {
		f.summary = p.trace.leave()
	}
	if m.pasts.isEmpty() {
		f.cuts = m.distinct(o.cuts[join.cutsBefore:])
		o.cuts = o.cuts[:int(join.cutsBefore)+len(f.cuts)]
	} else {
		o.cuts = o.cuts[:min(len(o.cuts), 1)] // all that matters is whether there was one
	}
	key, _ := m.keyOf(p) // as on the way in
	entry, slot := o.pages[key], p.next()%rowsPerPage
	if entry.failed == 0 {
		o.bytes += len(key.past)
	}
	entry.failed |= 1 << slot
	details := o.share(f)
	if details != nil && entry.details == nil {
		entry.details = new([rowsPerPage]*failure)
		o.bytes += bytesPerDetails
	}
	if entry.details != nil {
		entry.details[slot] = details
	}
	o.pages[key] = entry
	o.lastRow = max(o.lastRow, p.next())
}

// distinct drops the repeats from a list of steps.
func (m *Matcher) distinct(steps []int32) []int32 {
	if len(steps) < 2 {
		return steps
	}
	if m.listed == nil {
		m.listed = make([]bool, len(m.Code.steps))
	}
	kept := steps[:0]
	for _, at := range steps {
		if !m.listed[at] {
			m.listed[at] = true
			kept = append(kept, at)
		}
	}
	for _, at := range kept {
		m.listed[at] = false
	}
	return kept
}

// share returns a failure that can be kept, or nil for one that says nothing.
func (o *memo) share(f failure) *failure {
	if len(f.cuts) == 0 && f.summary == (summary{}) {
		return nil
	}
	if l := o.latest; l == nil || l.cutRow != f.cutRow || l.summary != f.summary || !slices.Equal(l.cuts, f.cuts) {
		o.latest = &failure{cuts: slices.Clone(f.cuts), cutRow: f.cutRow, summary: f.summary}
		o.bytes += o.latest.size()
	}
	return o.latest
}

func (f *failure) size() int { return bytesPerFailure + sizeOf(f.cuts) }

// tidyMemo is called between two searches, and forgets what no later one can use.
func (m *Matcher) tidyMemo(p *partition) {
	const pastsPerRow, slack = 4, 16
	o := p.memo
	if o == nil {
		return
	}
	// Many pasts hold their start row, and are never met again.
	isSpent := !m.pasts.isEmpty() && (len(o.cuts) > 0 || len(o.pages) > pastsPerRow*(p.end-p.start)+slack)
	if isSpent || p.start > o.lastRow {
		p.memo = nil
		return
	}
	o.cuts = o.cuts[:0]
	if o.size() >= o.tidyAt {
		o.forgetBefore(p.start)
		o.tidyAt = 2 * o.size()
	}
}

// forgetBefore drops the pages before a row's, and counts the bytes of the rest.
func (o *memo) forgetBefore(row int) {
	maps.DeleteFunc(o.pages, func(key pageKey, _ page) bool { return key.page < row/rowsPerPage })
	o.bytes = 0
	for key, entry := range o.pages {
		o.bytes += len(key.past)
		if entry.details == nil {
			continue
		}
		o.bytes += bytesPerDetails
		for slot, f := range entry.details {
			if f != nil && (slot == 0 || f != entry.details[slot-1]) {
				o.bytes += f.size()
			}
		}
	}
}

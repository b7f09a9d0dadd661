package rowpattern

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/storage/column"
)

// The verdicts of EXPLAIN MISS, from the worst to the best.
var verdicts = []string{noMatch, stillOpen, isMatch}

const noMatch, stillOpen, isMatch = "no match", "still open", "matched"

// miss is the report of EXPLAIN MISS.
type miss struct {
	m   *Matcher
	seq uint64
	// rows are the best answer so far. There are several if an inner pattern's matches share the sequence number.
	rows []machine.MissRow
}

// story is the way of a search that came furthest.
type story struct {
	path []label
	// shared counts the labels that the search's path still has in common with it.
	shared int
	// stops are those at the row after the path, one for each step.
	stops []stop
}

func (s *story) stopped(p *partition, at stop) {
	switch {
	case s.stops == nil || s.stops[0].row < at.row:
		s.path = append(s.path[:s.shared], p.path[s.shared:]...)
		s.shared, s.stops = len(s.path), append(s.stops[:0], at)
	case s.stops[0].row == at.row && len(s.stops) < MaxVariables && !slices.Contains(s.stops, at):
		s.stops = append(s.stops, at)
	}
}

// offer makes an answer of a verdict and the rows that bear it out, unless there is a better one.
func (r *miss) offer(verdict string, at column.Position, explanation string, rows ...machine.MissRow) {
	if r.rows == nil || slices.Index(verdicts, verdict) > slices.Index(verdicts, r.rows[0].Outcome) {
		r.rows = append([]machine.MissRow{{Step: "result", Outcome: verdict, At: at, Explanation: explanation}}, rows...)
	}
}

// conclude is offer for a verdict that the last of its rows explain.
func (r *miss) conclude(verdict string, at column.Position, path []machine.MissRow, ending ...machine.MissRow) {
	var sentences []string
	for _, row := range ending {
		sentences = append(sentences, row.Explanation)
	}
	r.offer(verdict, at, strings.Join(sentences, " "), append(path, ending...)...)
}

func (r *miss) see(e *column.Event, isRow bool) {
	if e.Seq == r.seq && !isRow {
		text := fmt.Sprintf("_seq %d is no row of the input, because %s is not true.", e.Seq, r.m.FilterText)
		r.conclude(noMatch, e.Position, nil, machine.MissRow{Step: r.m.Input, Outcome: "rejected", At: e.Position, Explanation: text})
	}
}

func (r *miss) begin(p *partition) {
	if p.mark(p.start).Seq == r.seq {
		p.trace.story = &story{}
		p.memo = nil // which would spare the search the very ways that are to be told
	}
}

func (r *miss) matched(p *partition, next int, gaveRow bool) {
	first := p.mark(p.start).Position
	switch {
	case p.trace.story != nil && gaveRow && r.m.isEarly():
		r.offer(noMatch, first, fmt.Sprintf("_seq %d began a match that was %s.", r.seq, machine.DecidedEarly), r.pathRows(p, p.path)...)
	case p.trace.story != nil && gaveRow:
		r.offer(isMatch, first, fmt.Sprintf("_seq %d began a match, decided at %s.", r.seq, calendar.Spell(r.m.now)), r.pathRows(p, p.path)...)
	case p.trace.story != nil:
		text := fmt.Sprintf("_seq %d began a match that gave no row: %s.", r.seq, r.m.hidingText())
		r.conclude(noMatch, first, r.pathRows(p, p.path), machine.MissRow{Step: "output", Outcome: "dropped", At: first, Explanation: text})
	}
	for row := p.start + 1; row < next; row++ {
		if at := p.mark(row).Position; at.Seq == r.seq {
			text := fmt.Sprintf("_seq %d is %s in the match that _seq %d began, and %s starts no search there.",
				r.seq, r.m.Code.Variables[p.variableAt(row)], first.Seq, r.m.Clause.Skip)
			r.conclude(noMatch, at, nil, machine.MissRow{Step: "AFTER MATCH SKIP", Outcome: "dropped", At: first, Explanation: text})
		}
	}
}

func (r *miss) failed(p *partition) {
	s := p.trace.story
	if s == nil {
		return
	}
	var ending []machine.MissRow
	for _, at := range s.stops {
		if row := r.stopRow(p, at); !slices.Contains(ending, row) {
			ending = append(ending, row)
		}
	}
	r.conclude(noMatch, p.mark(p.start).Position, r.pathRows(p, s.path), ending...)
}

func (r *miss) stopRow(p *partition, s stop) machine.MissRow {
	variable := r.m.Code.steps[s.at].label.variable()
	switch s.cause {
	case unanchored:
		return machine.MissRow{Step: "^", Outcome: "rejected", At: p.mark(p.start).Position, Explanation: "^ holds only before the first row of a partition."}
	case rejected:
		name, at := r.m.Code.Variables[variable], p.mark(s.row).Position
		text := fmt.Sprintf("_seq %d cannot be %s, because %s is not true.", at.Seq, name, r.m.Defines[variable].Text)
		return machine.MissRow{Step: name, Outcome: "rejected", At: at, Explanation: text}
	}
	name, end := r.m.Code.Variables[variable], r.m.lastInstant(p)
	text := fmt.Sprintf("It had no row to try as %s when its window (%s) ended, at %s.", name, r.m.withinText(), calendar.Spell(end))
	return machine.MissRow{Step: name, Outcome: "expired", At: column.StartOf(end), Explanation: text}
}

// pathRows has a row for each stretch of a path that has one variable, and leaves out the middle of a long path.
func (r *miss) pathRows(p *partition, path []label) (rows []machine.MissRow) {
	const mostRows = 100
	left := 0
	for from, to := 0, 0; from < len(path); from = to {
		for to < len(path) && path[to].variable() == path[from].variable() {
			to++
		}
		if len(rows) >= mostRows && to < len(path) {
			left += to - from
			continue
		}
		name := r.m.Code.Variables[path[from].variable()]
		text := fmt.Sprintf("%s is %s.", name, spellRows(p, p.start+from, p.start+to))
		if left > 0 {
			text = fmt.Sprintf("After %d more rows, %s", left, text)
		}
		rows = append(rows, machine.MissRow{Step: name, Outcome: "bound", At: p.mark(p.start + from).Position, Explanation: text})
	}
	return rows
}

func spellRows(p *partition, from, to int) string {
	const mostListed = 10
	if to-from > mostListed {
		return fmt.Sprintf("%d rows, from _seq %d to _seq %d", to-from, p.mark(from).Seq, p.mark(to-1).Seq)
	}
	var seqs []string
	for row := from; row < to; row++ {
		seqs = append(seqs, strconv.FormatUint(p.mark(row).Seq, 10))
	}
	return "_seq " + strings.Join(seqs, ", ")
}

func (r *miss) answer() machine.Answer {
	for _, p := range r.m.partitions.All() {
		for row := p.start; row < p.end; row++ {
			if p.mark(row).Seq == r.seq {
				r.open(p, row)
			}
		}
	}
	r.offer(noMatch, column.StartOf(column.Never), fmt.Sprintf("The query reads no event with _seq %d.", r.seq))
	return machine.Answer{Miss: r.rows}
}

// open tells of a row whose search waits, or has not begun.
func (r *miss) open(p *partition, row int) {
	m, end := r.m, r.m.lastInstant(p)
	name := m.awaited(p)
	limit := "Without WITHIN it waits for ever."
	if m.window > 0 {
		limit = fmt.Sprintf("Its window ends at %s, and the clock is at %s.", calendar.Spell(end), calendar.Spell(m.clock))
	}
	text := fmt.Sprintf("It is waiting for its partition's next row, to try as %s. %s", name, limit)
	var path []machine.MissRow
	if row > p.start {
		text = fmt.Sprintf("The search from _seq %d comes first, and may take it. %s", p.mark(p.start).Seq, text)
	} else if p.leaps == 0 {
		path = r.pathRows(p, p.path)
	}
	r.conclude(stillOpen, p.mark(row).Position, path, machine.MissRow{Step: name, Outcome: "waiting", At: column.StartOf(end), Explanation: text})
}

package rowpattern

import (
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// funnel is the report of EXPLAIN ANALYZE. It counts an attempt for each row, by the way of its
// search that came furthest, so every row is matched, lost once or still open.
type funnel struct {
	m                           *Matcher
	variables                   []variableCounts
	seen, filtered              int64
	unanchored, skipped, unseen int64
	shown, early                int64
}

type variableCounts struct {
	reached, rows int64
	lost          [rejected + 1]int64
}

func (f *funnel) see(_ *column.Event, isRow bool) {
	f.seen++
	if !isRow {
		f.filtered++
	}
}

func (*funnel) begin(*partition) {}

func (f *funnel) reach(reached Set) {
	for variable := range f.variables {
		if reached.has(variable) {
			f.variables[variable].reached++
		}
	}
}

func (f *funnel) matched(p *partition, next int, gaveRow bool) {
	f.reach(p.trace.whole().reached)
	for _, l := range p.path {
		f.variables[l.variable()].rows++
	}
	f.skipped += int64(next - p.start - 1)
	switch {
	case !gaveRow:
		f.unseen++
	case f.m.isEarly():
		f.early++
	default:
		f.shown++
	}
}

func (f *funnel) failed(p *partition) {
	whole := p.trace.whole()
	f.reach(whole.reached)
	if s := whole.furthest; s.cause == unanchored {
		f.unanchored++
	} else {
		f.variables[f.m.Code.steps[s.at].label.variable()].lost[s.cause]++
	}
}

func (f *funnel) answer() machine.Answer {
	m := f.m
	var open int64
	for _, p := range m.partitions.All() {
		if p.waits {
			open += int64(p.end - p.start)
			f.reach(p.trace.whole().reached)
		}
	}
	var rows []machine.FunnelRow
	step := m.Input
	add := func(applies bool, measure string, count int64, detail string) {
		if applies || count > 0 {
			rows = append(rows, machine.FunnelRow{Step: step, Measure: measure, Count: count, Detail: detail})
		}
	}
	add(true, "events seen", f.seen, "")
	add(m.Filter != nil, "events rejected", f.filtered, m.FilterText)
	for variable, counts := range f.variables {
		step = m.Code.Variables[variable]
		add(m.Defines[variable].Holds != nil, "lost to define", counts.lost[rejected], m.Defines[variable].Text)
		add(false, "lost to window", counts.lost[windowEnded], m.withinText())
		add(false, "lost to end of data", counts.lost[dataEnded], "")
		add(true, "reached", counts.reached, "")
		add(true, "rows matched", counts.rows, "")
	}
	step = "result"
	add(false, "lost to anchor", f.unanchored, "^ or $ did not hold")
	add(m.Clause.Skip.To != syntax.SkipToNextRow, "lost to skip", f.skipped, "inside an earlier match ("+m.Clause.Skip.String()+")")
	add(m.Keep != nil, "lost to output", f.unseen, "matched, but gave no row: "+m.hidingText())
	add(false, "lost to beginning", f.early, machine.DecidedEarly)
	add(true, "still open", open, "rows whose search waits, or cannot begin before an earlier one ends")
	add(true, "matched", f.shown, "rows that began a match")
	add(true, "matches", m.result.given, "")
	return machine.Answer{Funnel: rows}
}

package sequence

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// funnel is the report of EXPLAIN ANALYZE. It counts an attempt for each first
// event, however it branches, so every attempt is matched, lost once or still open.
type funnel struct {
	m          *matcher
	components []componentCounts
	// rejected counts events, and lost attempts, by conjunct.
	rejected, lost                                     []int64
	matched, early, skipped, suppressed, open, partial int64
}

type componentCounts struct {
	seen, withoutPartition                int64
	reached, window, contiguity, negation int64
}

func newFunnel(m *matcher) *funnel {
	return &funnel{
		m: m, components: make([]componentCounts, len(m.Components)),
		rejected: make([]int64, len(m.checks)), lost: make([]int64, len(m.checks)),
	}
}

func (f *funnel) see(e *column.Event) {
	for i := range f.components {
		if !slices.Contains(f.m.Components[i].Inputs, e.Input) {
			continue
		}
		f.components[i].seen++
		if inPartition, failed := f.m.screen(i); !inPartition {
			f.components[i].withoutPartition++
		} else if failed != nil {
			f.rejected[failed.index]++
		}
	}
}

func (f *funnel) add(s *story) {
	o := s.obstacle()
	if s.best.events == 0 { // it failed a conjunct on b[1], and so started nothing
		if o.check != nil {
			f.rejected[o.check.index]++
		}
		return
	}
	for i := range f.m.steps {
		if step := &f.m.steps[i]; s.hasFilled(step) {
			f.components[step.component].reached++
		}
	}
	if s.partial && !s.matched {
		f.partial++
	}
	awaited := &f.components[f.m.awaited(s.best).component]
	switch s.outcome() {
	case isMatched:
		f.matched++
	case stillOpen:
		f.open++
	case lostToBeginning:
		f.early++
	case lostToSkip:
		f.skipped++
	case lostToSuppress:
		f.suppressed++
	case lostToNegation:
		f.components[o.component].negation++
	case lostToConjunct:
		f.lost[o.check.index]++
	case lostToContiguity:
		awaited.contiguity++
	default:
		awaited.window++
	}
}

// funnelRows collects the rows of one step after another.
type funnelRows struct {
	rows []machine.FunnelRow
	step string
}

// add adds a row that applies to the query, or that has something to count.
func (r *funnelRows) add(applies bool, measure string, count int64, detail string) {
	if applies || count > 0 {
		r.rows = append(r.rows, machine.FunnelRow{Step: r.step, Measure: measure, Count: count, Detail: detail})
	}
}

func (f *funnel) answer(matches int64) machine.Answer {
	var r funnelRows
	for i := range f.components {
		f.addComponent(&r, i)
	}
	r.step = "result"
	r.add(f.m.SkipPastLast, "lost to skip", f.skipped, "began inside an earlier match, complete or not (AFTER MATCH SKIP PAST LAST EVENT)")
	r.add(f.m.Suppress > 0, "lost to suppress", f.suppressed, "SUPPRESS FOR "+words.Duration(f.m.Suppress))
	r.add(false, string(lostToBeginning), f.early, machine.DecidedEarly)
	r.add(true, "still open", f.open, "")
	r.add(false, "partly followed", f.partial, "these attempts had too many combinations to follow all, so some may have come further")
	r.add(true, "matched", f.matched, "first events that began at least one match")
	r.add(true, "matches", matches, "")
	return machine.Answer{Funnel: r.rows}
}

func (f *funnel) addComponent(r *funnelRows, index int) {
	m, component, counts := f.m, &f.m.Components[index], &f.components[index]
	var checks []*check
	for i := range m.checks {
		if m.describeCheck(&m.checks[i]).Component == index {
			checks = append(checks, &m.checks[i])
		}
	}
	r.step = component.Text
	r.add(true, "events seen", counts.seen, "")
	r.add(false, "events in no partition", counts.withoutPartition, m.Partition)
	for _, c := range checks {
		r.add(c.own, "events rejected", f.rejected[c.index], m.Conjuncts[c.index].Text)
	}
	if component.Negated {
		r.add(true, "lost to negation", counts.negation, "")
		return
	}
	first := &m.steps[0]
	waits := index != first.component || first.min > 1
	for _, c := range checks {
		r.add(!c.own && waits, "lost to conjunct", f.lost[c.index], m.Conjuncts[c.index].Text)
	}
	r.add(waits && m.Strategy >= PartitionContiguity, "lost to contiguity", counts.contiguity, m.Strategy.String())
	var limits []string
	if m.Within > 0 {
		limits = append(limits, "WITHIN "+words.Duration(m.Within))
	}
	if index == m.last().component && slices.ContainsFunc(m.trailing, func(n *negation) bool { return n.until != nil }) {
		limits = append(limits, "UNTIL is NULL")
	}
	r.add(waits && m.Within > 0 && !component.Optional, "lost to window", counts.window, strings.Join(limits, ", or "))
	r.add(true, "reached", counts.reached, "")
}

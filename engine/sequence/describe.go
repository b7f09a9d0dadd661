package sequence

import (
	"fmt"

	"github.com/sequentdb/sequent/engine/internal/words"
)

// Description is what plain EXPLAIN says about a program.
type Description struct {
	// Method says how matches are found, and State what bounds the memory.
	Method, State string
	// Checks is parallel to Program.Conjuncts.
	Checks []Placement
}

// Placement says where a conjunct is checked.
type Placement struct {
	// Component indexes Program.Components.
	Component int
	// When is a phrase such as "on each event for b, before it is kept".
	When string
}

// Describe returns the plan of a program, or the error of Validate.
func (p *Program) Describe() (Description, error) {
	l, err := newLayout(p)
	if err != nil {
		return Description{}, err
	}
	d := Description{Method: l.describeMethod(), State: l.describeState()}
	for i := range l.checks {
		d.Checks = append(d.Checks, l.describeCheck(&l.checks[i]))
	}
	return d, nil
}

func (l *layout) describeMethod() string {
	switch l.Strategy {
	case SkipTillAnyMatch:
		return "keeps the events that fit each component, and lists the combinations when an event fits the last"
	case SkipTillNextMatch:
		return "keeps the open attempts; each takes the next event that it can use"
	case PartitionContiguity:
		return "keeps the open attempts; each ends at an event of its partition that it cannot use"
	default:
		return "keeps the open attempts; each ends at any event that it cannot use"
	}
}

func (l *layout) describeState() string {
	var state string
	switch {
	case len(l.steps) == 1 && l.steps[0].max == 1 && len(l.steps[0].gap) == 0:
		state = "no event waits for another"
	case l.Within > 0:
		state = "events are kept for at most " + words.Duration(l.Within) + " (WITHIN)"
	default:
		state = "unbounded: without WITHIN, no attempt expires"
	}
	if len(l.trailing) > 0 {
		state += "; a candidate is kept until its deadline"
	}
	if l.Suppress > 0 {
		state += "; a partition remembers its last match for " + words.Duration(l.Suppress) + " (SUPPRESS)"
	}
	return state
}

func (l *layout) describeCheck(c *check) Placement {
	at := max(c.known, c.each)
	component := l.steps[min(at, len(l.steps)-1)].component
	if c.negated >= 0 {
		component = c.negated
	}
	when := "when %s is bound"
	switch {
	case c.own:
		when = "on each event for %s, by itself"
	case c.negated >= 0:
		when = "on each event that could be %s, against the events of the attempt"
	case c.skipsFirst:
		when = "on each event of the run %s after its first"
	case c.each >= 0:
		when = "on each event of the run %s"
	case at == len(l.steps):
		when = "at each allowed length of the run %s"
	case at > 0 && l.steps[at-1].run:
		when = "on leaving the run before %s"
	case l.steps[at].run:
		when = "at the first event of the run %s"
	}
	return Placement{Component: component, When: fmt.Sprintf(when, l.name(component))}
}

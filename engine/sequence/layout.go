package sequence

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sequentdb/sequent/functions"
)

// ConjunctError says why a conjunct cannot be checked anywhere.
type ConjunctError struct {
	// Index is the conjunct's place in Program.Conjuncts.
	Index  int
	Reason string
}

func (e *ConjunctError) Error() string { return e.Reason }

// Validate reports the first rule of the language that the program breaks. An
// error about one conjunct is a *ConjunctError.
func (p *Program) Validate() error {
	_, err := newLayout(p)
	return err
}

// layout is a program arranged for matching.
type layout struct {
	*Program
	steps     []step
	negations []negation
	// checks is parallel to Program.Conjuncts.
	checks []check
	// finish holds what can be checked only on a candidate.
	finish gate
	// trailing lists the negations after the last step.
	trailing []*negation
	// stepOf gives, for each component, its step or, if negated, the step after it.
	stepOf []int
	// wanted lists the Returns that are not Unwanted.
	wanted []int
}

// step is a positive component.
type step struct {
	index, component int
	takes            []bool // by input
	run, optional    bool
	// from is the nearest earlier step that is not optional, and reach the nearest later one. Attempts come from, and go to, those and all between.
	from, reach int
	// entrances has for each number of steps passed over their gates and this step's, as one.
	entrances  []gate
	min, max   int
	aggregates []functions.Aggregate
	// own reads nothing but the event, so one evaluation serves all attempts.
	own []*check
	// enter is checked at the step's first event, and lengthen at each further one.
	enter    gate
	lengthen []*check
	// withLast reads only this step's event and the last step's, neither in a run.
	withLast []*check
	// gap lists the negations just before the step.
	gap []*negation
}

// gate is what is checked at one point. A failed check means that the attempt
// cannot use the event; a negation removes the attempt after it has used it.
type gate struct {
	checks    []*check
	negations []*negation
}

// negation is a negated component.
type negation struct {
	component int
	// lane is where a partition keeps the events that may count as it.
	lane int
	// before is the step after the gap; len(steps) for a trailing negation.
	before int
	takes  []bool
	wait   int64
	until  functions.Expr
	// own reads only the negated event, and joint also the attempt's.
	own, joint []*check
	// known is the step at whose first event all that joint reads is known, or len(steps).
	known int
	// eager tells that an event which counts as it dooms the attempts in its gap
	// at once: joint reads nothing later, and no run can grow past the event.
	eager bool
}

// check is a conjunct with what must be done to evaluate it.
type check struct {
	index int
	holds functions.Predicate
	// aggregates are the values to put in the frame first.
	aggregates []Ref
	// each is the step of the run whose b[i] it reads, or -1.
	each int
	// skipsFirst tells that it uses i-1.
	skipsFirst bool
	// negated is the negated component that it names, or -1.
	negated int
	// known is as for negation, leaving b[i] aside.
	known int
	// own tells that it reads one event and nothing else.
	own bool
	// optional lists the optional components that it names.
	optional []int
}

func newLayout(p *Program) (*layout, error) {
	l := &layout{Program: p, checks: make([]check, len(p.Conjuncts))}
	for i := range p.Returns {
		if !slices.Contains(p.Unwanted, i) {
			l.wanted = append(l.wanted, i)
		}
	}
	l.addComponents()
	if err := l.checkShape(); err != nil {
		return nil, err
	}
	for i := range p.Conjuncts {
		if reason := l.analyze(i); reason != "" {
			return nil, &ConjunctError{Index: i, Reason: reason}
		}
		l.place(&l.checks[i])
	}
	for i := range l.negations {
		n := &l.negations[i]
		n.lane = len(l.steps) + i
		if n.before == len(l.steps) {
			l.trailing = append(l.trailing, n)
			continue
		}
		if n.before == 0 {
			n.known = len(l.steps) // its range depends on the last event's time
		} else {
			isFixed := !l.steps[n.before-1].optional && !l.steps[n.before].optional
			n.eager = isFixed && l.steps[n.before-1].max == 1 && !l.readsFrom(n.joint, l.steps[n.before].component)
		}
		l.steps[n.before].gap = append(l.steps[n.before].gap, n)
		at := l.gateAt(n.known)
		at.negations = append(at.negations, n)
	}
	l.linkSteps()
	return l, nil
}

func (l *layout) linkSteps() {
	for i := range l.steps {
		s := &l.steps[i]
		s.entrances = []gate{s.enter}
		for s.from = i - 1; s.from > 0 && l.steps[s.from].optional; s.from-- {
			passed, rest := l.steps[s.from].enter, s.entrances[len(s.entrances)-1]
			s.entrances = append(s.entrances, gate{slices.Concat(passed.checks, rest.checks), slices.Concat(passed.negations, rest.negations)})
		}
		for s.reach = min(i+1, len(l.steps)-1); l.steps[s.reach].optional; {
			s.reach++
		}
	}
}

// entrance returns the gate of an attempt, or of none, that begins the step.
func (s *step) entrance(tip *node) *gate {
	if tip == nil {
		return &s.enter
	}
	return &s.entrances[s.index-tip.step-1]
}

func (l *layout) hasOptional() bool {
	return slices.ContainsFunc(l.steps, func(s step) bool { return s.optional })
}

func (l *layout) addComponents() {
	for i, c := range l.Components {
		takes := make([]bool, len(l.Inputs))
		for _, input := range c.Inputs {
			takes[input] = true
		}
		next := len(l.steps)
		l.stepOf = append(l.stepOf, next)
		if c.Negated {
			l.negations = append(l.negations, negation{component: i, before: next, known: next, takes: takes, wait: c.For, until: c.Until})
			continue
		}
		s := step{index: next, component: i, takes: takes, run: c.Run, optional: c.Optional, min: 1, max: 1, aggregates: c.Aggregates}
		if c.Run {
			s.min, s.max = c.Min, c.Max
		}
		if s.max == 0 {
			s.max = math.MaxInt
		}
		l.steps = append(l.steps, s)
	}
}

func (l *layout) checkShape() error {
	if len(l.steps) == 0 {
		return errors.New("a sequence needs at least one component that is not negated")
	}
	if l.steps[0].optional || l.last().optional {
		return errors.New("the first and the last positive component cannot be OPTIONAL")
	}
	for _, s := range l.steps {
		if s.min < 1 || s.max < s.min {
			return fmt.Errorf("the run %s needs a least length of 1 or more, and no more than its greatest", l.name(s.component))
		}
	}
	for _, n := range l.negations {
		name, last := l.name(n.component), n.before == len(l.steps)
		switch {
		case l.Components[n.component].Run:
			return fmt.Errorf("the negated %s cannot be a run", name)
		case (n.wait > 0 || n.until != nil) && !last:
			return fmt.Errorf("FOR or UNTIL belongs only on a negation at the end of the sequence, and %s is not there", name)
		case n.before == 0 && l.Within == 0:
			return fmt.Errorf("a sequence that begins with a negation needs WITHIN, to say how far back %s must be absent", name)
		case last && l.Within == 0 && n.wait == 0 && n.until == nil:
			return fmt.Errorf("a sequence that ends with a negation needs WITHIN or FOR, to say how long %s must be absent", name)
		}
	}
	return nil
}

// analyze fills in a conjunct's check, or says why it has no meaning.
func (l *layout) analyze(index int) (reason string) {
	conjunct := l.Conjuncts[index]
	c := &l.checks[index]
	*c = check{index: index, holds: conjunct.Holds, each: -1, negated: -1, own: conjunct.ReadsOneEvent()}
	for _, ref := range conjunct.Refs {
		component, at := &l.Components[ref.Component], l.stepOf[ref.Component]
		if (ref.Part == AggregateBefore || ref.Part == AggregateWhole) && !slices.Contains(c.aggregates, ref) {
			c.aggregates = append(c.aggregates, ref)
		}
		if component.Optional {
			c.optional = append(c.optional, ref.Component)
		}
		switch {
		case component.Negated && c.negated >= 0 && c.negated != ref.Component:
			return fmt.Sprintf("a conjunct may name only one negated variable, and this one names %s and %s",
				l.name(c.negated), component.Variable)
		case component.Negated:
			c.negated = ref.Component
		case ref.Part >= Whole:
			c.known = max(c.known, at+1)
		case component.Run && ref.Part != First:
			c.skipsFirst = c.skipsFirst || ref.Part != Each
			if c.each < 0 || at < c.each {
				c.each = at
			}
		default:
			c.known = max(c.known, at)
		}
	}
	if c.each < 0 {
		return ""
	}
	return l.checkEach(l.steps[c.each].component, conjunct.Refs)
}

// checkEach enforces that a conjunct about each event of a run can be checked as the run grows.
func (l *layout) checkEach(run int, refs []Ref) (reason string) {
	name := l.name(run)
	for _, ref := range refs {
		switch {
		case ref.Component > run:
			return fmt.Sprintf("a conjunct about each event of the run %[1]s may name earlier components, not the later %[2]s; "+
				"use %[1]s[1], %[1]s[%[1]s.LEN] or an aggregate over %[1]s[]", name, l.name(ref.Component))
		case ref.Component == run && ref.Part >= Whole:
			return fmt.Sprintf("a conjunct about each event of the run %[1]s cannot also read the whole run, which is not known yet; "+
				"use %[1]s[1], %[1]s[i-1] or an aggregate over %[1]s[..i-1]", name)
		}
	}
	return ""
}

func (l *layout) place(c *check) {
	switch {
	case c.negated >= 0:
		n := l.negationOf(c.negated)
		if c.own {
			n.own = append(n.own, c)
		} else {
			n.joint = append(n.joint, c)
			n.known = max(n.known, c.known, c.each+1)
		}
	case c.own:
		s := &l.steps[max(c.known, c.each)]
		s.own = append(s.own, c)
	case c.each >= 0:
		s := &l.steps[c.each]
		s.lengthen = append(s.lengthen, c)
		if !c.skipsFirst {
			s.enter.checks = append(s.enter.checks, c)
		}
	default:
		at := l.gateAt(c.known)
		at.checks = append(at.checks, c)
		l.placeClosing(c)
	}
}

func (l *layout) placeClosing(c *check) {
	last := l.last()
	if last.run || last.index < 2 || c.known != last.index {
		return
	}
	others := slices.DeleteFunc(slices.Clone(l.Conjuncts[c.index].Refs), func(r Ref) bool { return r.Component == last.component })
	others = slices.Compact(others)
	if len(others) == 1 && !l.Components[others[0].Component].Run {
		s := &l.steps[l.stepOf[others[0].Component]]
		s.withLast = append(s.withLast, c)
	}
}

// readsFrom reports whether a check reads a component at or after the given one.
func (l *layout) readsFrom(checks []*check, component int) bool {
	return slices.ContainsFunc(checks, func(c *check) bool {
		return slices.ContainsFunc(l.Conjuncts[c.index].Refs, func(r Ref) bool { return r.Component >= component })
	})
}

func (l *layout) gateAt(step int) *gate {
	if step == len(l.steps) {
		return &l.finish
	}
	return &l.steps[step].enter
}

func (l *layout) negationOf(component int) *negation {
	return &l.negations[slices.IndexFunc(l.negations, func(n negation) bool { return n.component == component })]
}

func (l *layout) last() *step { return &l.steps[len(l.steps)-1] }

// name returns what to call a component in a sentence.
func (l *layout) name(component int) string {
	if c := &l.Components[component]; c.Variable != "" {
		return c.Variable
	}
	return l.Components[component].Text
}

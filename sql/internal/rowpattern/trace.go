package rowpattern

import (
	"errors"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// cause is why one way of a search went no further.
type cause uint8

const (
	windowEnded cause = iota + 1
	dataEnded
	unanchored
	rejected
)

// stop is where one way of a search ended: the row that it could not take, and its step.
type stop struct {
	row   int
	at    int32
	cause cause
}

// before orders stops by how far they came. At one row, the later step is the one that the search was waiting for.
// The end of a window gives way there, since it may be an earlier start's, which the memo has kept.
func (s stop) before(other stop) bool {
	switch {
	case s.cause == 0, other.cause == 0:
		return other.cause != 0
	case s.row != other.row:
		return s.row < other.row
	case (s.cause == windowEnded) != (other.cause == windowEnded):
		return s.cause == windowEnded
	}
	return s.at < other.at
}

// summary is what a search, or a part of one, has come to.
type summary struct {
	reached  Set
	furthest stop
}

func (s *summary) add(other summary) {
	s.reached |= other.reached
	if s.furthest.before(other.furthest) {
		s.furthest = other.furthest
	}
}

// attempt watches the search from one start row.
type attempt struct {
	// summary covers the search since the innermost join that the memo is to hear of, and outer the search before each.
	summary summary
	outer   []summary
	// story is set if EXPLAIN MISS asks about the start row.
	story *story
}

func (a *attempt) took(p *partition) {
	last := len(p.path) - 1
	a.summary.reached |= 1 << p.path[last].variable()
	if a.story != nil {
		a.story.shared = min(a.story.shared, last)
	}
}

func (a *attempt) stopped(p *partition, s stop) {
	a.summary.add(summary{furthest: s})
	if a.story != nil {
		a.story.stopped(p, s)
	}
}

func (a *attempt) enter() {
	a.outer = append(a.outer, a.summary)
	a.summary = summary{}
}

// leave returns the summary since the latest enter.
func (a *attempt) leave() summary {
	inner, last := a.summary, len(a.outer)-1
	a.summary.add(a.outer[last])
	a.outer = a.outer[:last]
	return inner
}

func (a *attempt) whole() summary {
	whole := a.summary
	for _, s := range a.outer {
		whole.add(s)
	}
	return whole
}

// report is the answer to a question, in the making.
type report interface {
	see(e *column.Event, isRow bool)
	begin(p *partition)
	// matched is told where the next search starts, and whether the match gave a row.
	matched(p *partition, next int, gaveRow bool)
	failed(p *partition)
	answer() machine.Answer
}

// tracer gives each search an attempt, and tells a report how it ends.
type tracer struct{ report }

func (t *tracer) resume(p *partition) {
	if p.trace == nil {
		p.trace = &attempt{}
		t.begin(p)
	}
}

func (t *tracer) matched(p *partition, next int, gaveRow bool) {
	t.report.matched(p, next, gaveRow)
	p.trace = nil
}

func (t *tracer) failed(p *partition) {
	t.report.failed(p)
	p.trace = nil
}

// Explainer is a matcher that watches itself work.
type Explainer struct{ *Matcher }

// Answer implements [machine.Explainer].
func (e Explainer) Answer() (machine.Answer, error) { return e.trace.answer(), nil }

// Funnel is the answer of a matcher from NewFunnel.
func (e Explainer) Funnel() []machine.FunnelRow { return e.trace.answer().Funnel }

type counter struct{ *Matcher }

func (c counter) Arrivals() uint64 { return c.arrivals }

func (counter) Answer() (machine.Answer, error) { return machine.Answer{}, nil }

// pending lists the searches that wait.
type pending struct {
	*Matcher
	emit func(*machine.Match) error
}

func (l pending) Answer() (answer machine.Answer, err error) {
	for _, p := range l.partitions.All() {
		if p.waits && err == nil {
			detail := "Needs its partition's next row, to try as " + l.awaited(p)
			err = l.emit(machine.Waiting(p.mark(p.start).Position, l.lastInstant(p), machine.Open, detail))
		}
	}
	return answer, err
}

// isEarly reports whether the match that is being decided is from before its pattern began.
func (m *Matcher) isEarly() bool { return m.env.IsEarly(m.now, m.atEnd) }

// awaited names the variable that a waiting search will try its next row as.
func (m *Matcher) awaited(p *partition) string {
	return m.Code.Variables[m.Code.steps[p.at].label.variable()]
}

// Explain implements [machine.Program].
func (p *Program) Explain(env machine.Env, question machine.Question) (machine.Explainer, error) {
	p.Frame.Err = nil // an earlier machine's
	switch question.Topic {
	case machine.Funnel:
		return p.NewFunnel(env), nil
	case machine.Miss:
		m := p.newMatcher(env)
		m.trace = &tracer{&miss{m: m, seq: question.Event.Seq}}
		return Explainer{m}, nil
	case machine.Pending:
		emit := env.Emit
		env.Emit = machine.Discard
		return pending{p.newMatcher(env), emit}, nil
	case machine.Members:
		return counter{p.newMatcher(env)}, nil
	}
	return nil, errors.New("only a query with WHEN has a truth over time")
}

// NewFunnel returns a matcher whose answer is the funnel.
func (p *Program) NewFunnel(env machine.Env) Explainer {
	m := p.newMatcher(env)
	m.trace = &tracer{&funnel{m: m, variables: make([]variableCounts, len(p.Defines))}}
	return Explainer{m}
}

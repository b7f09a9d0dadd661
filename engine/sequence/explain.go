package sequence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// explainer runs two matchers in step. The first is the ordinary one, and alone
// says what matches. The second keeps attempts under every strategy, so that a
// tracer can see each of them end.
type explainer struct {
	*matcher
	watched *matcher
	report  report
	matches int64
}

// report turns events and the stories of their attempts into an answer.
type report interface {
	// see is called once the watched matcher has had an event.
	see(e *column.Event)
	add(*story)
	answer(matches int64) machine.Answer
}

// counter is the general matcher with no shared attempts, whose events all have ordinals of their own.
type counter struct{ *matcher }

func (c counter) Arrivals() uint64 { return c.ordinal }

func (c counter) Answer() (machine.Answer, error) { return machine.Answer{}, c.err }

// Explain returns a machine that also answers a question, on any topic but those of conditions.
func (p *Program) Explain(env machine.Env, q machine.Question) (machine.Explainer, error) {
	if q.Topic == machine.Members {
		m := newMatcher(p, env)
		return counter{m}, m.err
	}
	emit := env.Emit
	if env.Emit == nil || q.Topic == machine.Attempts || q.Topic == machine.Pending {
		env.Emit = machine.Discard
	}
	x := &explainer{matcher: newMatcher(p, env), watched: newMatcher(p, env)}
	if x.err != nil {
		return nil, x.err
	}
	t := &tracer{m: x.watched, stories: map[uint64]*story{}}
	t.interchangeable = len(x.negations) == 0 && !x.hasOptional() && !slices.ContainsFunc(x.checks, func(c check) bool { return !c.own })
	switch q.Topic {
	case machine.Funnel:
		x.report = newFunnel(x.watched)
		t.branchLimit = 256
	case machine.Attempts:
		x.report = &listing{m: x.watched, emit: emit}
		t.branchLimit = 256
	case machine.Pending:
		x.report = &pending{listing{m: x.watched, emit: emit}}
		t.branchLimit = 256
	case machine.Miss:
		if q.Event.Seq == 0 {
			return nil, errors.New("no event has _seq 0")
		}
		x.report = &miss{m: x.watched, seq: q.Event.Seq}
		t.branchLimit = 16384
		t.only = q.Event.Seq
	default:
		return nil, errors.New("this needs a query with WHEN: a sequence has matches, not a truth that changes over time")
	}
	t.closed = x.report.add
	x.watched.stacked, x.watched.trace = false, t
	x.onKeep = func(p *partition, tip *node, time int64) {
		isEarly := env.IsEarly(time, len(x.trailing) > 0)
		if !isEarly {
			x.matches++
		}
		t.kept(p, tip, time, isEarly)
	}
	return x, nil
}

func (x *explainer) Push(e *column.Event) error {
	if err := x.Advance(e.Time); err != nil {
		return err
	}
	if err := x.matcher.Push(e); err != nil {
		return err
	}
	if err := x.watched.Push(e); err != nil {
		return err
	}
	x.report.see(e)
	return nil
}

// Advance stops at each deadline, so that the watched matcher never hears of a match before its time.
func (x *explainer) Advance(clock int64) error {
	for {
		next := clock
		if len(x.waiting) > 0 {
			next = min(next, x.waiting[0].deadline+1)
		}
		if err := x.watched.Advance(next - 1); err != nil {
			return err
		}
		if err := x.matcher.Advance(next); err != nil {
			return err
		}
		if err := x.watched.Advance(next); err != nil || next == clock {
			return err
		}
	}
}

func (x *explainer) Due() int64 { return min(x.matcher.Due(), x.watched.Due()) }

func (x *explainer) Answer() (machine.Answer, error) {
	x.watched.trace.closeAll()
	return x.report.answer(x.matches), errors.Join(x.err, x.watched.err)
}

// screen returns what keeps the event just pushed from a component that takes
// its input, whatever the attempt: a NULL key, or a conjunct on the event alone.
// Matching would not have asked about every event, so an expression that fails here is only false.
func (m *matcher) screen(component int) (inPartition bool, failed *check) {
	defer func() { m.work.frame.Err = nil }()
	if !m.readKey(m.Inputs[m.now.event.Input].keyOf(component)) {
		return false, nil
	}
	if m.Components[component].Negated {
		return true, m.failingOwn(component, m.negationOf(component).own)
	}
	return true, m.failingOwn(component, m.steps[m.stepOf[component]].own)
}

// awaited returns the step that an attempt needs an event for, or the last if it needs none.
func (l *layout) awaited(p progress) *step {
	if s := &l.steps[p.step]; p.events < s.min || s == l.last() {
		return s
	}
	return &l.steps[l.steps[p.step].reach]
}

// need names what an attempt lacks.
func (m *matcher) need(p progress) string {
	step := m.awaited(p)
	switch name := m.name(step.component); {
	case step.index > p.step:
		return "an event for " + name
	case p.events < step.min:
		return fmt.Sprintf("%s for the run %s", words.Counted(int64(step.min-p.events), "more event"), name)
	default:
		return "another event for the run " + name
	}
}

// obstacle returns what the story's attempts were lost to.
func (s *story) obstacle() obstacle {
	if s.cause.kind != noObstacle {
		return s.cause
	}
	return s.end
}

// outcome is what became of a first event's attempts, as a funnel words it.
type outcome string

const (
	isMatched        outcome = "matched"
	stillOpen        outcome = "still open"
	lostToBeginning  outcome = "lost to beginning"
	lostToSkip       outcome = "lost to skip"
	lostToSuppress   outcome = "lost to suppress"
	lostToNegation   outcome = "lost to negation"
	lostToConjunct   outcome = "lost to conjunct"
	lostToContiguity outcome = "lost to contiguity"
	lostToWindow     outcome = "lost to window"
)

func (s *story) outcome() outcome {
	switch o := s.obstacle(); {
	case s.matched:
		return isMatched
	case s.open:
		return stillOpen
	case s.early:
		return lostToBeginning
	case o.kind == matchSkipped:
		return lostToSkip
	case o.kind == matchSuppressed:
		return lostToSuppress
	case o.kind == negationFound:
		return lostToNegation
	case o.check != nil:
		return lostToConjunct
	case o.kind == contiguityBroken:
		return lostToContiguity
	}
	return lostToWindow
}

// hasFilled reports whether the best attempt has all the events that a step needs.
func (s *story) hasFilled(at *step) bool {
	if at.optional && !slices.Contains(s.optional, at.index) {
		return false
	}
	return at.index < s.best.step || at.index == s.best.step && s.best.events == at.min
}

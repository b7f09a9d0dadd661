package sequence

import (
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// listing is the report of attempts(), which emits a row for each attempt as machine.Attempts describes.
type listing struct {
	m    *matcher
	emit func(*machine.Match) error
}

func (*listing) see(*column.Event) {}

func (*listing) answer(int64) machine.Answer { return machine.Answer{} }

func (l *listing) add(s *story) {
	if s.best.events == 0 || l.m.err != nil {
		return
	}
	var reached, deadline column.Value
	if step := l.lastFilled(s); step != nil {
		reached = column.TextValue(l.m.name(step.component))
	}
	outcome := s.outcome()
	if end := l.deadline(s); outcome == stillOpen && end != column.Never {
		deadline = column.TimeValue(end)
	}
	values := append(slices.Clip(s.partition), reached, column.TextValue(string(outcome)), deadline)
	l.m.fail(l.emit(&machine.Match{Start: s.start.Time, Time: s.start.Time, Seq: s.start.Seq, Values: values}))
}

func (l *listing) lastFilled(s *story) *step {
	for i := len(l.m.steps) - 1; i >= 0; i-- {
		if s.hasFilled(&l.m.steps[i]) {
			return &l.m.steps[i]
		}
	}
	return nil
}

func (l *listing) deadline(s *story) int64 {
	switch {
	case s.deadline != nil:
		return *s.deadline
	case l.m.Within > 0:
		return s.start.Time + l.m.Within
	}
	return column.Never
}

// pending is the report of machine.Pending.
type pending struct{ listing }

func (l *pending) add(s *story) {
	if s.best.events == 0 || l.m.err != nil || s.outcome() != stillOpen {
		return
	}
	detail := "Needs " + l.m.need(s.best)
	switch {
	case s.deadline != nil:
		detail = "Matches at its deadline, unless " + l.m.name(l.m.trailing[len(l.m.trailing)-1].component) + " comes"
	case s.early || s.cause.kind >= negationFound:
		detail = "Can still match with other events"
	}
	l.m.fail(l.emit(machine.Waiting(s.start, l.deadline(s), machine.Open, detail)))
}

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
	switch {
	case outcome != stillOpen:
	case s.deadline != nil:
		deadline = column.TimeValue(*s.deadline)
	case l.m.Within > 0:
		deadline = column.TimeValue(s.start.Time + l.m.Within)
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

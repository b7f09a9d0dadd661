// Package pipeline feeds stored events to a query's machines. Live patterns and
// backtests both run through it, so they cannot drift apart.
//
// A query that reads patterns becomes several stages. An inner stage's match is
// pushed to the outer ones at once, which places it right after the point that
// decided it.
package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Pipeline is one run of a query.
type Pipeline struct {
	// stages has every inner stage before those that read it; the query's own is last.
	stages []*stage
	// taps are the inputs that are streams, those of outer stages first.
	taps []*tap
	// point is the event being pushed, or the end of the instant being ended.
	point  column.Position
	budget int64
	held   memory.Claim
	tables tables
	// interrupted is that of the machines' Env.
	interrupted func() error
}

type stage struct {
	query   *machine.Query
	machine machine.Machine
	inputs  []*tap
	// readers are the inputs that take this stage's matches, those of outer stages first.
	readers []*tap
	// announce, if set, is called before the stage is given a match of an inner one.
	announce func(input int, m *machine.Match)
}

// tap is one input of one stage.
type tap struct {
	*machine.Input
	stage   *stage
	lookups []*lookup
	deriver machine.Deriver
	// started tells that the input has had its first event.
	started bool
	event   column.Event
}

// New starts a run. Only the query's own matches go to env.Emit.
func New(query *machine.Query, env machine.Env) *Pipeline {
	p := &Pipeline{}
	env = p.build(query, env)
	p.root().machine = query.Program.New(env)
	return p
}

// Explain starts a run whose outermost machine answers a question.
func Explain(query *machine.Query, env machine.Env, question machine.Question) (*Pipeline, machine.Explainer, error) {
	p := &Pipeline{}
	explainer, err := query.Program.Explain(p.build(query, env), question)
	if err != nil {
		return nil, nil, err
	}
	p.root().machine = explainer
	for _, t := range p.root().inputs {
		unfiltered := *t.Input
		unfiltered.Filter, unfiltered.Counted, unfiltered.Screen = nil, nil, nil
		t.Input = &unfiltered
	}
	return p, explainer, nil
}

// build makes all but the outermost machine, and returns the environment for that.
func (p *Pipeline) build(query *machine.Query, env machine.Env) machine.Env {
	p.budget, p.held = env.Budget, env.Memory.Claim()
	if interrupted := env.Interrupted; env.Memory != nil {
		env.Interrupted = func() error { return cmp.Or(interrupted(), p.held.Set(p.total().Bytes)) }
	}
	p.add(query)
	for _, s := range slices.Backward(p.stages) {
		if s.query.Limits != nil {
			*s.query.Limits = functions.Limits{Memory: env.Memory, Interrupted: env.Interrupted}
		}
		for _, t := range s.inputs {
			if t.Inner == nil {
				p.taps = append(p.taps, t)
			} else {
				inner := p.add(t.Inner)
				inner.readers = append(inner.readers, t)
			}
		}
	}
	p.interrupted = env.Interrupted
	p.addLookups()
	for _, s := range p.stages[:len(p.stages)-1] {
		s.machine = s.query.Program.New(machine.Env{Emit: s.pass, Budget: env.Budget, Interrupted: env.Interrupted})
	}
	return env
}

func (p *Pipeline) add(query *machine.Query) *stage {
	if i := slices.IndexFunc(p.stages, func(s *stage) bool { return s.query == query }); i >= 0 {
		return p.stages[i]
	}
	s := &stage{query: query}
	for i := range query.Inputs {
		t := &tap{Input: &query.Inputs[i], stage: s, event: column.Event{Input: i}}
		if t.Inner != nil {
			p.add(t.Inner)
		}
		if t.NewDeriver != nil {
			t.deriver = t.NewDeriver()
		}
		s.inputs = append(s.inputs, t)
	}
	p.stages = append(p.stages, s)
	return s
}

func (p *Pipeline) root() *stage { return p.stages[len(p.stages)-1] }

// pass turns an inner stage's match into an event of each stage that reads it.
func (s *stage) pass(m *machine.Match) error {
	for _, t := range s.readers {
		t.event.Position = column.Position{Time: m.Time, Seq: m.Seq}
		t.event.Values = t.event.Values[:0]
		for _, c := range t.Columns {
			switch c {
			case 0:
				t.event.Values = append(t.event.Values, column.TimeValue(m.Start))
			case 1:
				t.event.Values = append(t.event.Values, column.TimeValue(m.Time))
			default:
				t.event.Values = append(t.event.Values, m.Values[c-2])
			}
		}
		if t.stage.announce != nil {
			t.stage.announce(t.event.Input, m)
		}
		if err := t.push(); err != nil {
			return err
		}
	}
	return nil
}

// Announce has f called with each match of an inner pattern, before the outermost machine gets it. The match is only lent.
func (p *Pipeline) Announce(f func(input int, m *machine.Match)) { p.root().announce = f }

func (t *tap) push() error {
	t.started = true
	for _, l := range t.lookups {
		answer, err := l.answerer.Answer(&t.event)
		if err != nil {
			return err
		}
		t.event.Values = append(t.event.Values, answer)
	}
	if t.deriver != nil {
		if err := t.deriver.Derive(&t.event); err != nil {
			return err
		}
	}
	return t.stage.machine.Push(&t.event)
}

// Decided returns the point that decided the match being emitted.
func (p *Pipeline) Decided(time int64, atEnd bool) column.Position {
	if atEnd {
		return column.EndOf(time)
	}
	return p.point
}

// Advance ends every instant before clock.
func (p *Pipeline) Advance(clock int64) error {
	if err := p.advanceInner(clock); err != nil {
		return err
	}
	return p.root().machine.Advance(clock)
}

// advanceInner ends the instants in which an inner stage has work one at a
// time, since an outer stage must have its matches before it ends that instant.
func (p *Pipeline) advanceInner(clock int64) error {
	inner := p.stages[:len(p.stages)-1]
	for instant := due(inner); instant < clock; instant = due(inner) {
		p.point = column.EndOf(instant)
		for _, s := range inner {
			if err := s.machine.Advance(instant + 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// Due returns the first instant whose end has work, or column.Never.
func (p *Pipeline) Due() int64 { return due(p.stages) }

func due(stages []*stage) int64 {
	first := column.Never
	for _, s := range stages {
		first = min(first, s.machine.Due())
	}
	return first
}

func (p *Pipeline) total() (total machine.Stats) {
	total.Bytes = p.tables.bytes()
	for _, s := range p.stages {
		stats := s.machine.Stats()
		total.Attempts += stats.Attempts
		total.Bytes += stats.Bytes
		for _, t := range s.inputs {
			if t.deriver != nil {
				total.Bytes += t.deriver.Bytes()
			}
		}
	}
	return total
}

// Stats adds up the stages. Its error tells that together they are over the budget, or do not fit the server's memory.
func (p *Pipeline) Stats() (machine.Stats, error) {
	total := p.total()
	if total.Bytes > p.budget {
		return total, fmt.Errorf("%w: the state takes more than %d bytes; shorten the window or periods, or filter more", machine.ErrBudget, p.budget)
	}
	return total, p.held.Set(total.Bytes)
}

// Save writes the state of every stage.
func (p *Pipeline) Save(e *column.Encoder) {
	for _, s := range p.stages {
		s.machine.Save(e)
		for _, t := range s.inputs {
			e.Bool(t.started)
			if t.deriver != nil {
				t.deriver.Save(e)
			}
		}
	}
}

// Fingerprint stands for all that decides how a new pipeline reads saved state: the stages,
// how they are joined, each query's layout, and the kinds and formats of the machines.
func (p *Pipeline) Fingerprint() string {
	var e column.Encoder
	for _, s := range p.stages {
		e.Text(s.query.Layout)
		for _, t := range s.inputs {
			e.Int(int64(slices.IndexFunc(p.stages, func(inner *stage) bool { return inner.query == t.Inner })))
			e.Bool(t.deriver != nil)
			e.Count(len(t.Columns))
			for _, c := range t.Columns {
				if t.Stream != nil {
					c = t.Stream.Slot(c)
				}
				e.Int(int64(c))
			}
		}
	}
	p.Save(&e) // even an empty machine writes the number of its format
	sum := sha256.Sum256(e.Bytes())
	return hex.EncodeToString(sum[:16])
}

// Load restores a new pipeline from what one with the same fingerprint saved.
func (p *Pipeline) Load(d *column.Decoder) error {
	for _, s := range p.stages {
		if err := s.machine.Load(d); err != nil {
			return err
		}
		for _, t := range s.inputs {
			t.started = d.Bool()
			if t.deriver == nil {
				continue
			}
			if err := t.deriver.Load(d); err != nil {
				return err
			}
		}
	}
	return d.Err()
}

// Recover turns a panic into an error when deferred: a fault in one query must not end the server.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error while matching: %v", cause)
	}
}

// Stopped is context.Cause, at a cost that suits a loop.
func Stopped(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return context.Cause(ctx)
}

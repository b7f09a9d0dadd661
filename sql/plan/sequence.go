package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

var strategies = map[string]sequence.Strategy{
	"": sequence.SkipTillAnyMatch, syntax.SkipTillAnyMatch: sequence.SkipTillAnyMatch,
	syntax.SkipTillNextMatch: sequence.SkipTillNextMatch, syntax.PartitionContiguity: sequence.PartitionContiguity,
	syntax.StrictContiguity: sequence.StrictContiguity,
}

// sequencePlanner turns a sequence query into a program.
type sequencePlanner struct {
	*planner
	program *sequence.Program
	// conjuncts is parallel to program.Conjuncts, once that is filled.
	conjuncts []*resolved
	// partition has a field for each of the partition's columns, to show its value.
	partition []partitionColumn
	// groupings are the equalities that the events are grouped by besides, for speed alone.
	groupings []string
	groups    []*keying
	// by is set if the components have BY, and byColumns show its values.
	by        []*keying
	byColumns []partitionColumn
}

func (p *planner) planSequence() (*Plan, error) {
	q := p.query
	s := &sequencePlanner{planner: p, program: &sequence.Program{
		Within: micros(q.Within), Strategy: strategies[q.Strategy.Name], SkipPastLast: q.SkipPastLast, Suppress: micros(q.Suppress),
	}}
	for _, step := range []func() error{s.addComponents, s.checkShape, s.addBy, s.addConjuncts, s.addDeadlines, s.addResults} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for i, v := range p.scope.variables {
		s.program.Components[i].Aggregates = v.aggregates
	}
	description, err := s.program.Describe()
	if misplaced := (*sequence.ConjunctError)(nil); errors.As(err, &misplaced) {
		return nil, s.conjuncts[misplaced.Index].Position().Errorf("%w", err)
	} else if err != nil {
		return nil, q.Errorf("%w", err)
	}
	query := &machine.Query{Program: s.program, Columns: p.columns, Lookback: s.program.Lookback()}
	if s.program.Components[0].Negated {
		query.Prelude = s.program.Within
	}
	for i, in := range p.inputs {
		out := in.derivedInput()
		s.program.Inputs[i].Transient = in.transient()
		if s.program.Inputs[i].Restore, err = p.restorer(in); err != nil {
			return nil, err
		}
		if out.NewDeriver != nil {
			query.Lookback = column.Never
		} else if s.program.Filterable() {
			out.Filter, out.Screen = prefilter(in, p.scope.variables, s.conjuncts), screen(in, p.scope.variables, s.conjuncts)
		}
		query.Inputs = append(query.Inputs, out)
	}
	query.Layout = s.layout()
	return &Plan{Query: query, Key: p.key, Warnings: s.warnings(), Steps: s.steps(description, query.Inputs)}, nil
}

func (s *sequencePlanner) addComponents() error {
	for _, c := range s.query.Components {
		for _, written := range c.Variables {
			v, err := s.addVariable(written)
			if err != nil {
				return err
			}
			v.negated, v.optional = c.Negated, c.Optional
			alone := *c
			alone.Variables = []*syntax.Variable{written}
			component := sequence.Component{
				Variable: v.name, Text: alone.String(), Optional: c.Optional,
				Run: v.run, Min: written.Min, Max: written.Max, Negated: c.Negated, For: micros(c.For),
			}
			for _, in := range v.inputs {
				component.Inputs = append(component.Inputs, in.index)
			}
			s.program.Components = append(s.program.Components, component)
		}
	}
	for _, in := range s.inputs {
		s.program.Inputs = append(s.program.Inputs, sequence.Input{Name: in.object.Name})
	}
	return nil
}

func (p *planner) addVariable(written *syntax.Variable) (*variable, error) {
	v := &variable{index: len(p.scope.variables), name: written.Name.Name, run: written.Run, written: written}
	if slices.ContainsFunc(p.scope.variables, func(other *variable) bool { return strings.EqualFold(other.name, v.name) }) {
		return nil, written.Name.Errorf("the variable %s is declared twice", v.name)
	}
	for _, name := range written.Streams {
		in, err := p.input(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(v.inputs, in) {
			v.inputs = append(v.inputs, in)
		}
	}
	p.scope.variables = append(p.scope.variables, v)
	return v, nil
}

// checkShape gives the rules about components their place in the text.
func (s *sequencePlanner) checkShape() error {
	q := s.query
	positives := s.positives()
	if len(positives) == 0 {
		return q.Components[0].Errorf("a sequence needs at least one component that is not negated").
			Hintf("to find silence, use EVENT stream WHEN NEVER(TRUE, 5 MINUTES)")
	}
	first, last := positives[0].index, positives[len(positives)-1].index
	index := 0
	for _, c := range q.Components {
		switch {
		case c.For != nil && index < last:
			return c.For.Errorf("FOR belongs only on a negation after the last positive component")
		case c.Until != nil && index < last:
			return c.Until.Position().Errorf("UNTIL belongs only on a negation after the last positive component")
		case c.Optional && (index == first || index == last):
			return c.Errorf("the first and the last positive component cannot be OPTIONAL, since they say where a match begins and ends").
				Hintf("write the sequence with and without it, or use MATCH_RECOGNIZE")
		case c.Negated && index < first && q.Within == nil:
			return c.Errorf("a sequence that begins with a negation needs WITHIN, to say how far back the event must be absent")
		case c.Negated && index > last && q.Within == nil && c.For == nil && c.Until == nil:
			return c.Errorf("a sequence that ends with a negation needs WITHIN or FOR, to say how long the event must be absent")
		case c.Variables[0].Run && q.Strategy.Name == "":
			return c.Errorf("a query with a run must name its strategy, because all combinations of n events are 2^n").
				Hintf("you probably want STRATEGY skip_till_next_match")
		}
		index += len(c.Variables)
	}
	return nil
}

func (s *sequencePlanner) addDeadlines() error {
	index := 0
	for _, c := range s.query.Components {
		for range c.Variables {
			if c.Until != nil {
				until, err := s.deadline(c.Until)
				if err != nil {
					return err
				}
				s.program.Components[index].Until = until
			}
			index++
		}
	}
	return nil
}

func (s *sequencePlanner) deadline(until syntax.Expr) (functions.Expr, error) {
	r, err := s.scope.resolveOutsideAggregate(until)
	if err != nil {
		return nil, err
	}
	for _, f := range r.fields {
		if err := s.checkWhole("UNTIL", f); err != nil {
			return nil, err
		}
	}
	node, err := r.compile()
	switch {
	case err != nil:
		return nil, err
	case node.Class.IsString() || node.Class == sqltype.JSON:
		node, err = scalar.Compiling(func() *scalar.Node { return node.AsDatetime(adapter.SessionOf(r.ctx)) })
	case !node.Class.IsTime():
		err = until.Position().Errorf("UNTIL needs a time, and this is of type %s", node.Type.SQL).
			Hintf("write, for example, o._time + INTERVAL o.hours HOUR, or FROM_UNIXTIME(o.due)")
	}
	if err != nil {
		return nil, err
	}
	return node.Eval, nil
}

func (s *sequencePlanner) positives() []*variable {
	return slices.DeleteFunc(slices.Clone(s.scope.variables), func(v *variable) bool { return v.negated })
}

func (s *sequencePlanner) addConjuncts() error {
	var keys []syntax.PartitionKey
	for _, e := range syntax.Conjuncts(s.query.Where) {
		if partition, ok := syntax.Unwrap(e).(*syntax.Partition); ok {
			keys = append(keys, partition.Keys...)
		} else if err := s.addConjunct(e); err != nil {
			return err
		}
	}
	if err := s.addPartition(keys); err != nil {
		return err
	}
	for _, r := range s.conjuncts {
		conjunct := sequence.Conjunct{Text: r.String()}
		for _, f := range r.fields {
			conjunct.Refs = append(conjunct.Refs, f.refs()...)
		}
		s.setOnArrival(conjunct.ReadsOneEvent())
		holds, err := r.predicate()
		s.setOnArrival(false)
		if err != nil {
			return err
		}
		for _, f := range r.fields {
			if f.isPartial() {
				holds = f.orLacking(holds)
			}
		}
		conjunct.Holds = holds
		s.program.Conjuncts = append(s.program.Conjuncts, conjunct)
	}
	return nil
}

func (s *sequencePlanner) setOnArrival(onArrival bool) {
	for _, in := range s.inputs {
		in.onArrival = onArrival
	}
}

func (s *sequencePlanner) addConjunct(e syntax.Expr) error {
	r, err := s.scope.resolveOutsideAggregate(e)
	if err == nil {
		s.conjuncts = append(s.conjuncts, r)
	}
	return err
}

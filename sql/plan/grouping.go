package plan

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// addGrouping groups events by equalities between columns of different names, as in o.id = p.order_id.
// They are no partition and stay conjuncts, so this only spares the matcher pairs that would fail.
func (s *sequencePlanner) addGrouping() {
	first := s.positives()[0]
	if s.readsPartition() || !s.program.Filterable() || first.run || s.by != nil {
		return
	}
	// Text that is no time has no group among times.
	isTime := func(s source) bool { return s.typ.Kind == column.Time }
	links := s.links()
	for _, start := range links {
		if start.a.variable != first {
			continue
		}
		names, texts := s.follow(start.a, links)
		if names == nil {
			continue
		}
		sources, canonical, ok := s.keySources(func(in *input) string { return names[in] })
		if !ok || slices.ContainsFunc(sources, func(other source) bool { return isTime(other) != isTime(sources[0]) }) {
			continue
		}
		for i, source := range sources {
			s.program.Inputs[i].Key = append(s.program.Inputs[i].Key, neverNull(source, canonical[i]))
		}
		s.groupings = texts
		return
	}
}

// follow finds, for each input, the column that must equal start. It returns nil unless that is
// demanded of every variable at the moment it is bound, and of every negated one by a positive one.
func (s *sequencePlanner) follow(start *field, links []link) (names map[*input]string, texts []string) {
	tied := map[*variable]string{start.variable: start.name}
	isTied := func(f *field) bool {
		return !f.variable.negated && !f.variable.optional && strings.EqualFold(tied[f.variable], f.name)
	}
	for range s.scope.variables {
		for _, l := range links {
			v := l.b.variable
			inTime := v.negated || l.a.variable.index < v.index || s.program.Strategy == sequence.SkipTillAnyMatch
			if isTied(l.a) && tied[v] == "" && inTime {
				tied[v], texts = l.b.name, append(texts, l.text)
			}
		}
	}
	names = map[*input]string{}
	for _, v := range s.scope.variables {
		for _, in := range v.inputs {
			if tied[v] == "" || names[in] != "" && !strings.EqualFold(names[in], tied[v]) {
				return nil, nil
			}
			names[in] = tied[v]
		}
	}
	return names, texts
}

// neverNull puts an event with NULL in some group, since it may still match where the other side is negated.
func neverNull(s source, canonical func(column.Value) column.Value) functions.Expr {
	standIn := column.Value{Kind: s.typ.Kind, Scale: s.typ.Scale}
	if s.typ.Kind.HasText() {
		standIn.Text = "0"
	}
	if canonical != nil {
		standIn = canonical(standIn).Clone()
	}
	key := s.key(canonical)
	return func(f *functions.Frame) column.Value {
		if v := key(f); !v.IsNull() {
			return v
		}
		return standIn
	}
}

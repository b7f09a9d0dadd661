package plan

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// addGrouping groups events by equalities between columns of different names, as in o.id = p.order_id.
// They are no partition, so this only spares the matcher pairs that would fail.
func (s *sequencePlanner) addGrouping() {
	first := s.positives()[0]
	if s.readsPartition() || !s.program.Filterable() || first.run || s.by != nil {
		return
	}
	links := s.links()
	for _, start := range links {
		if start.a.variable != first {
			continue
		}
		tied, texts := s.follow(start.a, links)
		groups := s.groupsBy(tied)
		if groups == nil {
			continue
		}
		if len(groups) > len(s.inputs) && s.addExactKeys(groups) {
			s.conjuncts = slices.DeleteFunc(s.conjuncts, func(r *resolved) bool { return linkOf(r).a != nil && slices.Contains(texts, r.String()) })
		} else if !s.addGroupKeys(groups) {
			continue
		}
		s.groups, s.groupings = groups, texts
		return
	}
}

// addExactKeys makes keys that stand for the equalities altogether, where every variable must be bound and the columns are alike.
func (s *sequencePlanner) addExactKeys(groups []*keying) bool {
	first := groups[0].sources[0].typ
	isUnlike := func(k *keying) bool { return formOf(k.sources[0].typ) != formOf(first) }
	mayBeUnbound := func(v *variable) bool { return v.negated || v.optional }
	if first.Kind == column.JSON || slices.ContainsFunc(groups, isUnlike) || slices.ContainsFunc(s.scope.variables, mayBeUnbound) {
		return false
	}
	for _, k := range groups {
		k.key = []functions.Expr{k.sources[0].key(exactKey(first))}
	}
	return true
}

// exactKey is sqltype.Canonical, but for text goes by all the rules of its collation. It returns nil where values need no change.
func exactKey(t column.Type) func(column.Value) column.Value {
	if t.Kind == column.Float {
		return sqltype.Canonical(t)
	}
	if t.Kind != column.Text || t.Collation == "" {
		return nil
	}
	key := scalar.ColumnOf(t, nil).Key()
	return func(v column.Value) column.Value { return column.TextValue(string(key(nil, v))) }
}

// groupsBy gathers the variables that are tied by one column of one input. It returns nil if that cannot group them.
func (s *sequencePlanner) groupsBy(tied map[*variable]string) (groups []*keying) {
	const mostComponents = 64
	for _, in := range s.inputs {
		for _, v := range s.scope.variables {
			if !slices.Contains(v.inputs, in) {
				continue
			}
			from, ok := in.source(tied[v])
			if !ok {
				return nil
			}
			at := slices.IndexFunc(groups, func(k *keying) bool { return k.input == in && strings.EqualFold(k.names, tied[v]) })
			if at < 0 {
				at, groups = len(groups), append(groups, &keying{input: in, names: tied[v], sources: []source{from}})
			}
			groups[at].components = append(groups[at].components, v.index)
		}
	}
	isOld := s.pattern != nil && s.pattern.Planning < catalog.KeysPerStep
	if len(groups) > len(s.inputs) && (isOld || len(s.scope.variables) > mostComponents) {
		return nil
	}
	return groups
}

// addGroupKeys reports false, having done nothing, if the columns' types are too unlike.
func (s *sequencePlanner) addGroupKeys(groups []*keying) bool {
	var types []column.Type
	for _, k := range groups {
		types = append(types, k.sources[0].typ)
	}
	// Text that is no time has no group among times.
	isUnlike := func(t column.Type) bool { return (t.Kind == column.Time) != (types[0].Kind == column.Time) }
	canonical, err := sqltype.CanonicalAcross(types...)
	if err != nil || slices.ContainsFunc(types, isUnlike) {
		return false
	}
	if len(groups) > len(s.inputs) && slices.ContainsFunc(types, func(t column.Type) bool { return t.Collation != "" }) {
		if slices.ContainsFunc(types, func(t column.Type) bool { return formOf(t) != formOf(types[0]) }) {
			return false
		}
		canonical = slices.Repeat([]func(column.Value) column.Value{exactKey(types[0])}, len(types))
	}
	for i, k := range groups {
		k.key = []functions.Expr{neverNull(k.sources[0], canonical[i])}
	}
	return true
}

// follow finds, for each variable, the column that must equal start. It leaves one out unless that is
// demanded at the moment it is bound, or for a negated one by a positive one.
func (s *sequencePlanner) follow(start *field, links []link) (tied map[*variable]string, texts []string) {
	tied = map[*variable]string{start.variable: start.name}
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
	return tied, texts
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

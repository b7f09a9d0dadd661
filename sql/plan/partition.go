package plan

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// partitionColumn is a column in which all events of a match are equal.
type partitionColumn struct {
	name string
	// value reads it from a match, and ofFirst from its first event alone.
	value, ofFirst syntax.Expr
}

func (s *sequencePlanner) inPartition(name string) bool {
	return slices.ContainsFunc(s.partition, func(c partitionColumn) bool { return strings.EqualFold(c.name, name) })
}

// addPartition handles [k], and the equalities that mean it.
func (s *sequencePlanner) addPartition(keys []syntax.PartitionKey) error {
	for _, key := range keys {
		if err := s.addPartitionKey(key); err != nil {
			return err
		}
	}
	for _, link := range s.links() {
		name := link.a.name
		if !strings.EqualFold(name, link.b.name) {
			continue
		}
		if s.inPartition(name) && s.keyed(name) || s.linksAll(name) && s.addKey(name) {
			s.conjuncts = slices.DeleteFunc(s.conjuncts, func(r *resolved) bool { return linkOf(r).joins(name) })
			s.addPartitionColumn(name, s.positives()[:1], link.a.Pos)
		}
	}
	var names []string
	for _, c := range s.partition {
		names = append(names, c.name)
	}
	s.addGrouping()
	if names != nil {
		s.groupings = slices.Insert(s.groupings, 0, "["+strings.Join(names, ", ")+"]")
	}
	s.finishKeys()
	s.program.Partition = strings.Join(s.groupings, " AND ")
	return nil
}

func (s *sequencePlanner) addPartitionKey(key syntax.PartitionKey) error {
	name := key.Column
	for _, v := range s.scope.variables {
		if v.column(name.Name, syntax.NoIndex, name.Pos) == nil {
			return grammar.UnknownColumn(name, v.streamNames(), v.columnNames())
		}
	}
	if key.Value != nil {
		if err := s.requireValue(key); err != nil {
			return err
		}
	}
	switch {
	case s.inPartition(name.Name):
		return nil
	case s.addKey(name.Name):
		s.addPartitionColumn(name.Name, s.positives()[:1], name.Pos)
		return nil
	}
	return s.spellOut(name)
}

// requireValue turns [k = value] into a conjunct for each variable, which also serves the prefilter.
func (s *sequencePlanner) requireValue(key syntax.PartitionKey) error {
	value, err := s.scope.resolve(key.Value)
	if err != nil {
		return err
	}
	if len(value.fields) > 0 {
		return value.fields[0].Errorf("the value in [%s = ...] must be a constant", key.Column)
	}
	operand := key.Value
	if _, isToken := operand.(syntax.Token); !isToken {
		operand = &syntax.Paren{Pos: operand.Position(), Items: []syntax.Expr{operand}}
	}
	for _, v := range s.scope.variables {
		if err := s.addConjunct(syntax.Equal(columnOf(v, syntax.NoIndex, key.Column), operand)); err != nil {
			return err
		}
	}
	return nil
}

func columnOf(v *variable, index syntax.Index, name syntax.Ident) *syntax.Column {
	if v.run && index == syntax.NoIndex {
		index = syntax.Each
	} else if !v.run {
		index = syntax.NoIndex
	}
	return &syntax.Column{Pos: name.Pos, Variable: syntax.Ident{Pos: name.Pos, Name: v.label()}, Index: index, Name: name}
}

// addPartitionColumn shows the column under its declared name, from the first of the variables that has it.
func (s *sequencePlanner) addPartitionColumn(name string, from []*variable, at syntax.Pos) {
	if !s.inPartition(name) {
		s.partition = append(s.partition, partitionColumnOf(name, from, at))
	}
}

func partitionColumnOf(name string, from []*variable, at syntax.Pos) partitionColumn {
	declared := from[0].columnNames()
	if i := slices.IndexFunc(declared, func(c string) bool { return strings.EqualFold(c, name) }); i >= 0 {
		name = declared[i]
	}
	var values []syntax.Expr
	for _, v := range from {
		values = append(values, columnOf(v, syntax.First, syntax.Ident{Pos: at, Name: name}))
	}
	value := values[0]
	if len(values) > 1 {
		value = &syntax.Fragment{Pos: at, Parts: []syntax.Expr{syntax.Token{Kind: syntax.Word, Text: "COALESCE"}, &syntax.Paren{Pos: at, Items: values}}}
	}
	return partitionColumn{name, value, values[0]}
}

// keySources returns the column in each input and the functions that make equal values identical,
// or false if there is no such form.
func (s *sequencePlanner) keySources(nameIn func(*input) string) ([]source, []func(column.Value) column.Value, bool) {
	var sources []source
	var types []column.Type
	for _, in := range s.inputs {
		source, ok := in.source(nameIn(in))
		if !ok {
			return nil, nil, false
		}
		sources, types = append(sources, source), append(types, source.typ)
	}
	canonical, err := sqltype.CanonicalAcross(types...)
	return sources, canonical, err == nil
}

// keyed reports whether the matcher can partition by the column.
func (s *sequencePlanner) keyed(name string) bool {
	_, _, ok := s.keySources(func(*input) string { return name })
	return ok
}

// addKey makes the matcher partition by the column, if it can.
func (s *sequencePlanner) addKey(name string) bool {
	sources, canonical, ok := s.keySources(func(*input) string { return name })
	if ok {
		for i, source := range sources {
			s.program.Inputs[i].Key = append(s.program.Inputs[i].Key, source.key(canonical[i]))
		}
	}
	return ok
}

// spellOut states [k] as equalities, for when events cannot be sorted into partitions: an ANY
// variable's event that lacks k belongs to all, and = is not transitive across some types.
func (s *sequencePlanner) spellOut(name syntax.Ident) error {
	const cause = "[%s] does not sort the events into partitions, since some lack the column or its types differ too much"
	if s.readsPartition() {
		return name.Errorf(cause, name).Hintf("partition_contiguity, SKIP and SUPPRESS need it in every stream, with like types")
	}
	var anchors []*variable
	for _, anchor := range s.positives() {
		partial := anchor.column(name.Name, syntax.NoIndex, name.Pos).isPartial()
		if partial && anchor.run {
			return name.Errorf(cause, name).Hintf("begin the sequence with an event that has it")
		}
		for _, v := range s.scope.variables {
			if slices.Contains(anchors, v) {
				continue
			}
			if err := s.addConjunct(syntax.Equal(columnOf(v, syntax.NoIndex, name), columnOf(anchor, syntax.First, name))); err != nil {
				return err
			}
		}
		if anchors = append(anchors, anchor); !partial && !anchor.optional {
			break
		}
	}
	s.addPartitionColumn(name.Name, anchors, name.Pos)
	return nil
}

// readsPartition reports whether partitions mean more to the query than equalities do.
func (s *sequencePlanner) readsPartition() bool {
	return s.program.Strategy == sequence.PartitionContiguity || s.program.SkipPastLast || s.program.Suppress > 0
}

// link is a conjunct a.x = b.y between two variables. The zero link is any other conjunct.
type link struct {
	a, b *field
	text string
}

func linkOf(r *resolved) link {
	equals, ok := r.expr.(*adapter.Call)
	if !ok || equals.Name() != "=" {
		return link{}
	}
	a, b := r.fieldOf(equals.Children()[0]), r.fieldOf(equals.Children()[1])
	for _, f := range []*field{a, b} {
		if f == nil || f.name == "" || !f.isPlain() || f.isPartial() {
			return link{}
		}
	}
	if a.variable == b.variable {
		return link{}
	}
	return link{a, b, r.String()}
}

func (l link) joins(name string) bool {
	return l.a != nil && strings.EqualFold(l.a.name, name) && strings.EqualFold(l.b.name, name)
}

// links lists each equality in both directions.
func (s *sequencePlanner) links() []link {
	var links []link
	for _, r := range s.conjuncts {
		if l := linkOf(r); l.a != nil {
			links = append(links, l, link{l.b, l.a, l.text})
		}
	}
	return links
}

// linksAll reports whether equalities in the column connect all variables. They do not pass through one that can be left out.
func (s *sequencePlanner) linksAll(name string) bool {
	links := s.links()
	reached := s.scope.variables[:1:1]
	for i := 0; i < len(reached); i++ {
		for _, l := range links {
			if l.joins(name) && l.a.variable == reached[i] && !reached[i].optional && !slices.Contains(reached, l.b.variable) {
				reached = append(reached, l.b.variable)
			}
		}
	}
	return len(reached) == len(s.scope.variables)
}

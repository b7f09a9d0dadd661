package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// keying is where some components find their partition in one input.
type keying struct {
	input      *input
	names      string
	sources    []source
	components []int
	key        []functions.Expr
}

// keyings checks BY, and gathers the components that have the same. It returns nil if the query has no BY.
func (s *sequencePlanner) keyings() (all []*keying, err error) {
	variables := s.scope.variables
	at := slices.IndexFunc(variables, func(v *variable) bool { return v.written.By != nil })
	if at < 0 {
		return nil, nil
	}
	first := variables[at]
	if s.program.Strategy == sequence.PartitionContiguity {
		return nil, s.query.Strategy.Errorf("partition_contiguity cannot be used with BY, by which an event may be in several partitions").
			Hintf("use skip_till_next_match, with a negation for what must not come between")
	}
	for _, v := range variables {
		if len(v.written.By) != len(first.written.By) {
			return nil, v.written.Errorf("%s has BY with %s, so each component needs BY with as many", first.label(), counted(len(first.written.By), "column")).
				Hintf("write %s BY %s, or the columns that hold the same there", v.label(), identsText(first.written.By))
		}
		for _, in := range v.inputs {
			if all, err = addKeying(all, v, in); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "one " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func identsText(names []syntax.Ident) string {
	var texts []string
	for _, name := range names {
		texts = append(texts, name.String())
	}
	return strings.Join(texts, ", ")
}

func addKeying(all []*keying, v *variable, in *input) ([]*keying, error) {
	names := strings.ToLower(identsText(v.written.By))
	if at := slices.IndexFunc(all, func(k *keying) bool { return k.input == in && k.names == names }); at >= 0 {
		all[at].components = append(all[at].components, v.index)
		return all, nil
	}
	k := &keying{input: in, names: names, components: []int{v.index}}
	for _, name := range v.written.By {
		source, ok := in.source(name.Name)
		if !ok {
			return nil, grammar.UnknownColumn(name, in.object.Name, columnNames(in.columns[:in.visible]))
		}
		k.sources = append(k.sources, source)
	}
	return append(all, k), nil
}

// addBy makes the columns of BY the first of the partition.
func (s *sequencePlanner) addBy() (err error) {
	if s.by, err = s.keyings(); s.by == nil {
		return err
	}
	first := s.positives()[0]
	for i, name := range first.written.By {
		var types []column.Type
		for _, k := range s.by {
			types = append(types, k.sources[i].typ)
		}
		canonical, err := sqltype.CanonicalAcross(types...)
		if err != nil {
			return name.Errorf("%w", err).Hintf("give each component a BY of like types, with a computed column if need be")
		}
		for at, k := range s.by {
			k.key = append(k.key, k.sources[i].key(canonical[at]))
		}
		s.byColumns = append(s.byColumns, partitionColumnOf(name.Name, []*variable{first}, name.Pos))
	}
	return nil
}

// finishKeys puts the keys of BY before those of [k], and those of a grouping after.
func (s *sequencePlanner) finishKeys() {
	for i, in := range s.inputs {
		own := slices.DeleteFunc(slices.Concat(s.by, s.groups), func(k *keying) bool { return k.input != in })
		out := &s.program.Inputs[i]
		for _, k := range own {
			key := slices.Concat(k.key, out.Key)
			if s.by == nil {
				key = slices.Concat(out.Key, k.key)
			}
			out.Keyings = append(out.Keyings, sequence.Keying{Key: key, Components: k.components})
		}
		if len(own) == 1 {
			out.Key, out.Keyings = out.Keyings[0].Key, nil
		}
	}
	if s.by != nil {
		s.groupings = slices.Insert(s.groupings, 0, "BY "+identsText(s.positives()[0].written.By))
	}
}

// showsInPartition reports whether the partition's columns have a variable's column already.
func (s *sequencePlanner) showsInPartition(v *variable) func(name string) bool {
	return func(name string) bool {
		return s.inPartition(name) || slices.ContainsFunc(v.written.By, func(by syntax.Ident) bool { return strings.EqualFold(by.Name, name) })
	}
}

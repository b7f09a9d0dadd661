package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/sql/plan/internal/compile"
	"github.com/sequentdb/sequent/storage/column"
)

// prefilter returns the tests on constants that a stream's event must pass to be of use to any variable.
func prefilter(in *input, variables []*variable, conjuncts []*resolved) column.Filter {
	if in.stream == nil {
		return nil
	}
	var filter column.Filter
	for _, v := range variables {
		if !slices.Contains(v.inputs, in) {
			continue
		}
		terms := variableFilter(in, v, conjuncts)
		if terms == nil {
			return nil
		}
		filter = append(filter, terms...)
	}
	return filter
}

func variableFilter(in *input, v *variable, conjuncts []*resolved) column.Filter {
	isOther := func(f *field) bool {
		_, has := f.sourceIn(in)
		return f.variable != v || !f.isPlain() || !has
	}
	var own []sql.Expression
	fields := map[*expression.GetField]compile.Field{}
	for _, r := range conjuncts {
		if len(r.fields) == 0 || slices.ContainsFunc(r.fields, isOther) {
			continue
		}
		own = append(own, r.expr)
		for e, f := range r.byNode {
			if s, _ := f.sourceIn(in); s.get == nil && s.typ == f.typ {
				fields[e] = compile.Field{Type: s.typ, Slot: s.column}
			}
		}
	}
	return compile.Filter(own, func(e sql.Expression) (compile.Field, bool) {
		get, _ := e.(*expression.GetField)
		f, ok := fields[get]
		return f, ok
	})
}

package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/scalar"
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

// isOwn reports whether a conjunct reads nothing but a variable's event of one input.
func isOwn(r *resolved, in *input, v *variable) bool {
	return len(r.fields) > 0 && !slices.ContainsFunc(r.fields, func(f *field) bool {
		_, has := f.sourceIn(in)
		return f.variable != v || !f.isPlain() || !has
	})
}

func variableFilter(in *input, v *variable, conjuncts []*resolved) column.Filter {
	var own []*scalar.Node
	for _, r := range conjuncts {
		if !isOwn(r, in, v) {
			continue
		}
		if n, err := adapter.Compile(r.ctx, r.expr, func(e sql.Expression) *scalar.Node { return storedColumn(in, r.fieldOf(e)) }); err == nil {
			own = append(own, n)
		}
	}
	return scalar.Filter(own)
}

// storedColumn returns a field's node for a filter, which is never evaluated. Only one of a declared column gives tests.
func storedColumn(in *input, f *field) *scalar.Node {
	if f == nil {
		return nil
	}
	if s, _ := f.sourceIn(in); s.get == nil && s.typ == f.typ {
		return scalar.ColumnAt(s.typ, scalar.Slot{Index: s.column})
	}
	return scalar.ColumnOf(f.typ, nil)
}

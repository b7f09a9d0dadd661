package compile

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// A filter that grew past these sizes would cost more than it saves.
const (
	maxTerms = 32
	maxTests = 32
)

// Filter returns a filter passed by every event for which all the conjuncts
// hold, or nil if it would pass all. The resolver claims the stream's declared
// columns, with Slot the column's number, and may leave other fields unclaimed.
func Filter(conjuncts []sql.Expression, resolve Resolver) column.Filter {
	orOpaque := func(e sql.Expression) (Field, bool) {
		field, ok := resolve(e)
		if unclaimed, isField := e.(*expression.GetField); isField && !ok {
			t, err := sqltype.Of(unclaimed.Type(nil))
			return Field{Type: t, Read: func(*functions.Frame) column.Value { return column.Value{} }}, err == nil
		}
		return field, ok
	}
	var filter column.Filter
	for _, conjunct := range conjuncts {
		if n, err := compileRoot(conjunct, orOpaque); err == nil {
			filter = both(filter, n.condition().whenTrue)
		}
	}
	return filter
}

var testOps = map[relation]column.Op{
	equal: column.In, less | greater: column.NotIn, less: column.Less, less | equal: column.LessOrEqual,
	greater: column.Greater, greater | equal: column.GreaterOrEqual,
}

// filterOn returns the filter of a comparison with operands that asOperand returned.
func filterOn(subject *node, r relation, operands ...column.Value) column.Filter {
	if subject.field == nil {
		return nil
	}
	return column.Filter{{{Column: subject.field.Slot, Op: testOps[r], Operands: operands}}}
}

// both returns a filter passed by all that passes a and b.
func both(a, b column.Filter) column.Filter {
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == nil {
		return b
	}
	if len(a)*len(b) > maxTerms {
		return a
	}
	var product column.Filter
	for _, x := range a {
		for _, y := range b {
			term := slices.Concat(x, y)
			product = append(product, term[:min(len(term), maxTests)])
		}
	}
	return product
}

// either returns a filter passed by all that passes one of the given ones.
func either(filters []column.Filter) column.Filter {
	var union column.Filter
	for _, filter := range filters {
		if union = append(union, filter...); filter == nil || len(union) > maxTerms {
			return nil
		}
	}
	return union
}

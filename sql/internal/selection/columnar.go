package selection

import (
	"slices"

	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/flow"
)

// byColumn describes an expression for package columnar. It returns nil if that is volatile.
func (b *binder) byColumn(e *expression) *columnar.Expr {
	if e.columnar == nil && !e.volatile {
		e.columnar = b.describe(e)
	}
	return e.columnar
}

func (b *binder) describe(e *expression) *columnar.Expr {
	switch f := e.field; {
	case f != nil && f.instants != nil:
		return &columnar.Expr{Node: f.node, Function: columnar.OnClock, Session: b.session, Args: []*columnar.Expr{f.heldByColumn()}}
	case f != nil:
		return f.heldByColumn()
	case e.node.Constant:
		return &columnar.Expr{Node: e.node}
	case e.anyValue:
		return b.byColumn(e.args[0])
	case e.function == "":
		opaque := &columnar.Expr{Node: e.node, Opaque: true}
		e.eachField(func(f *field) { opaque.Args = append(opaque.Args, f.heldByColumn()) })
		return opaque
	}
	call := &columnar.Expr{Node: e.node, Function: e.function, Session: e.session, Args: b.allByColumn(e.args)}
	if e.readsInstants() {
		call.Args[0] = e.args[0].field.heldByColumn()
	}
	return call
}

func (b *binder) allByColumn(all []*expression) []*columnar.Expr {
	described := make([]*columnar.Expr, len(all))
	for i, e := range all {
		described[i] = b.byColumn(e)
	}
	return described
}

func (o *output) heldByColumn() *columnar.Expr { return &columnar.Expr{Node: o.held(), Cell: o.cell} }

// heldByColumn goes with expression.held.
func (b *binder) heldByColumn(e *expression) *columnar.Expr {
	if e.field != nil {
		return e.field.heldByColumn()
	}
	return b.byColumn(e)
}

// inputsByColumn describes what an aggregate has made of its arguments.
func (b *binder) inputsByColumn(call *aggregateCall) []*columnar.Expr {
	args := b.allByColumn(call.args)
	if slices.Contains(args, nil) {
		return args
	}
	held := make([]*columnar.Expr, len(args))
	for i, arg := range call.args {
		held[i] = b.heldByColumn(arg)
	}
	inputs := make([]*columnar.Expr, len(call.Inputs))
	for i, input := range call.Inputs {
		if len(args) == 1 && len(inputs) == 1 && call.name != "group_concat" {
			inputs[i] = args[0].As(input)
		} else {
			inputs[i] = &columnar.Expr{Node: input, Args: held}
		}
	}
	return inputs
}

// partnersOf describes the next unit of a join, with the conjuncts that are checked with it.
func (p *joinPlan) partnersOf(u *unit, conjuncts []*expression) flow.Partners {
	reads := fieldSet{}
	reads.add(conjuncts...)
	u.addReads(reads)
	partners := flow.Partners{Volatile: (&join{units: []*unit{u}}).isVolatile()}
	for _, f := range reads.where(func(f *field) bool { return !u.owns(f) }) {
		partners.Reads = append(partners.Reads, f.cell)
	}
	for _, f := range u.fields {
		if p.live[f] {
			partners.Gives = append(partners.Gives, columnar.Field{Cell: f.cell, Node: f.stored})
		}
	}
	return partners
}

func heldByColumn(outputs []output) []*columnar.Expr {
	described := make([]*columnar.Expr, len(outputs))
	for i := range outputs {
		described[i] = outputs[i].heldByColumn()
	}
	return described
}

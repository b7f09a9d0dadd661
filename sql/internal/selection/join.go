package selection

import (
	"maps"
	"slices"

	"github.com/sequentdb/sequent/sql/internal/builtin/operator"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

// joinPlan puts the units of a join in an order. The rows of the first stream through; each of the others is run
// for each row so far, so it is looked up by an index, or read once and held in a hash table.
type joinPlan struct {
	*binder
	// live are the fields that anything reads.
	live fieldSet
	// hints come from around the join, and do not vary.
	hints []hint
	// repeated tells that the join runs many times, and inner that it does so for each row of the same FROM.
	repeated, inner bool
	// order is a wish for the rows to be sorted by some fields.
	order *fieldOrder
	// eventNeeds is for a join of one unit.
	eventNeeds

	// unknown are the fields of the waiting units.
	unknown   fieldSet
	waiting   []*unit
	conjuncts []*expression
}

type fieldOrder struct {
	fields     []*field
	descending bool
	granted    *bool
}

func (p joinPlan) flow(j *join) *flow.Flow {
	p.waiting, p.conjuncts = slices.Clone(j.units), slices.Clone(j.conjuncts)
	p.unknown = fieldSet{}
	p.unknown.addFields(j.fields())
	p.hints = slices.Concat(p.hints, steady(p.hintsOf(j.conjuncts, func(*field) bool { return false })))
	var rows *flow.Flow
	if ready := p.takeReady(); len(ready) > 0 || len(p.waiting) == 0 {
		rows = p.filter(p.run.Single(), ready)
	}
	for first := true; len(p.waiting) > 0; first = false {
		u := p.choose(first)
		conjuncts := p.admit(u)
		rows = p.run.Nested(rows, p.place(u, conjuncts, first), p.partnersOf(u, conjuncts))
		p.repeated, p.inner, p.order = true, true, nil
	}
	return p.filter(rows, p.conjuncts)
}

func (b *binder) filter(rows *flow.Flow, conjuncts []*expression) *flow.Flow {
	if len(conjuncts) == 0 {
		return rows
	}
	return b.run.Filter(rows, scalar.And(compiled(conjuncts)...), b.allByColumn(conjuncts), "Filter "+listed(conjuncts, " AND "))
}

func (p *joinPlan) isKnown(f *field) bool   { return !p.unknown[f] }
func (p *joinPlan) isUnknown(f *field) bool { return p.unknown[f] }

// takeReady removes the conjuncts that can be checked by now. One that is volatile waits for the whole row.
func (p *joinPlan) takeReady() (ready []*expression) {
	p.conjuncts = slices.DeleteFunc(p.conjuncts, func(e *expression) bool {
		isReady := !e.volatile && !e.readsAny(p.isUnknown)
		if isReady {
			ready = append(ready, e)
		}
		return isReady
	})
	return ready
}

func (u *unit) owns(f *field) bool {
	if u.relation != nil {
		return f.unit == u
	}
	return slices.Contains(u.fields, f)
}

func (u *unit) rows() (rows uint64) {
	switch {
	case u.relation != nil:
		return u.relation.rows
	case u.optional != nil:
		return u.optional.rows()
	}
	return u.either[0].rows()
}

func (j *join) rows() (rows uint64) {
	for _, u := range j.units {
		rows = max(rows, u.rows())
	}
	return max(rows, 1)
}

// canRun reports whether all that a unit reads of others is known.
func (p *joinPlan) canRun(u *unit) bool {
	reads := fieldSet{}
	u.addReads(reads)
	for f := range reads {
		if p.unknown[f] && !u.owns(f) {
			return false
		}
	}
	return true
}

func (p *joinPlan) choose(first bool) *unit {
	candidates := slices.DeleteFunc(slices.Clone(p.waiting), func(u *unit) bool { return !p.canRun(u) })
	switch {
	case len(candidates) == 1:
		return candidates[0]
	case first && !p.repeated:
		return p.driver(candidates)
	}
	return slices.MinFunc(candidates, func(a, b *unit) int { return p.rank(a, first) - p.rank(b, first) })
}

// driver chooses the unit whose rows stream through: the largest, unless that can be looked up from the others.
func (p *joinPlan) driver(candidates []*unit) *unit {
	const fewRows = 1000
	chosen, chosenRows := candidates[0], uint64(0)
	for i, u := range candidates {
		rows := u.rows()
		if u.optional != nil || p.isLookedUp(u) {
			rows = 0
		}
		if i == 0 || rows > max(2*chosenRows, fewRows) || chosenRows == 0 && u.optional == nil && p.isPinned(u) {
			chosen, chosenRows = u, rows
		}
	}
	return chosen
}

// isPinned reports whether constants find a unit's few rows.
func (p *joinPlan) isPinned(u *unit) bool {
	return u.relation != nil && u.relation.seeks(hintsFor(u, p.hints))
}

// isLookedUp reports whether a unit's rows are found by an index, given those of all other units.
func (p *joinPlan) isLookedUp(u *unit) bool {
	if u.relation == nil || u.relation.table == nil {
		return false
	}
	hints := p.hintsOf(p.conjuncts, func(f *field) bool { return f.unit != u })
	hints = slices.DeleteFunc(hintsFor(u, hints), func(h hint) bool { return !h.varies || h.relation != scalar.Equal })
	return u.relation.seeks(hints)
}

// rank is low for a unit that should come soon, since it multiplies the rows least.
func (p *joinPlan) rank(u *unit, first bool) int {
	const tied, constrained, optional, unrelated = 1, 2, 3, 4
	switch {
	case u.optional != nil:
		return optional
	case u.relation != nil && len(u.relation.free) > 0 && first:
		return 0
	case u.rows() <= 1:
		return tied
	}
	rank := unrelated
	for _, e := range p.conjuncts {
		switch {
		case !e.readsAny(u.owns) || !e.readsAny(p.isKnown) || e.readsAny(func(f *field) bool { return p.unknown[f] && !u.owns(f) }):
		case e.function == "=":
			return tied
		default:
			rank = constrained
		}
	}
	return rank
}

// admit makes a unit the next, and returns the conjuncts that it makes ready.
func (p *joinPlan) admit(u *unit) []*expression {
	p.waiting = slices.DeleteFunc(p.waiting, func(other *unit) bool { return other == u })
	maps.DeleteFunc(p.unknown, func(f *field, _ bool) bool { return u.owns(f) })
	return p.takeReady()
}

// place returns the flow of that unit.
func (p *joinPlan) place(u *unit, conjuncts []*expression, first bool) *flow.Flow {
	nested := joinPlan{binder: p.binder, live: p.live, hints: p.hints, repeated: p.repeated, inner: p.inner}
	switch {
	case u.optional != nil:
		return p.filter(p.run.OrNulls(nested.flow(u.optional), p.liveCells(u), u.unmatched), conjuncts)
	case u.either != nil:
		nested.hints = nil
		return p.filter(p.run.Concat(nested.flow(u.either[0]), nested.flow(u.either[1])), conjuncts)
	}
	d := demand{read: make([]bool, len(u.fields)), hints: hintsFor(u, p.hints), repeated: p.repeated && len(u.relation.free) > 0, eventNeeds: p.eventNeeds}
	for i, f := range u.fields {
		d.read[i] = p.live[f]
	}
	varying := slices.DeleteFunc(hintsFor(u, p.hintsOf(conjuncts, func(f *field) bool { return f.unit != u })), func(h hint) bool { return !h.varies })
	isLateral := slices.ContainsFunc(u.relation.free, func(f *field) bool { return f.level == u.fields[0].level })
	canBeHeld := !isLateral && p.eventNeeds == eventNeeds{}
	if p.repeated && canBeHeld && (p.inner || !first || len(u.relation.free) == 0) {
		return p.probed(u, d, varying, conjuncts)
	}
	if u.relation.table != nil {
		d.hints = append(d.hints, varying...)
	}
	d.order = p.order.of(u)
	return p.filter(u.relation.build(d), conjuncts)
}

// of returns the wish as one for a unit's relation, or nil.
func (o *fieldOrder) of(u *unit) *order {
	if o == nil || slices.ContainsFunc(o.fields, func(f *field) bool { return f.unit != u }) {
		return nil
	}
	wish := &order{descending: o.descending, granted: o.granted}
	for _, f := range o.fields {
		wish.outputs = append(wish.outputs, f.index)
	}
	return wish
}

func (p *joinPlan) liveCells(u *unit) (cells []flow.Cell) {
	for _, f := range u.fields {
		if p.live[f] {
			cells = append(cells, f.cell)
		}
	}
	return cells
}

// probed is for a relation that is asked for rows many times.
func (p *joinPlan) probed(u *unit, d demand, varying []hint, conjuncts []*expression) *flow.Flow {
	var local, linking []*expression
	for _, e := range conjuncts {
		if e.readsAny(func(f *field) bool { return f.unit != u }) {
			linking = append(linking, e)
		} else {
			local = append(local, e)
		}
	}
	probe := flow.Probe{Carried: p.liveCells(u), Arguments: nodesOf(u.relation.free)}
	for _, e := range linking {
		p.addToProbe(&probe, u, e)
	}
	rows := p.run.Probe(p.filter(u.relation.build(d), local), probe, "Hold in memory")
	if scans := u.relation.scansWorthTrying(slices.Concat(d.hints, varying)); scans > 0 {
		d.hints = slices.Concat(d.hints, varying)
		rows = p.run.Either(p.filter(u.relation.build(d), local), scans, rows)
	}
	return p.filter(rows, linking)
}

// scansWorthTrying returns how many scans cost as much as it does to hold the table. Nobody knows how many will be asked for.
func (r *relation) scansWorthTrying(hints []hint) uint64 {
	const holdingCost, quicklyHeld = 3, 10_000
	if r.table == nil || r.rows < quicklyHeld && !r.seeks(hints) {
		return 0
	}
	return max(r.rows, 1) * holdingCost / max(r.table.Cost(hinted(hints)), 1)
}

func (p *joinPlan) addToProbe(probe *flow.Probe, u *unit, e *expression) {
	if r, compares := operator.Relations[e.function]; compares {
		p.addComparison(probe, u, e.args[0], r, e.args[1])
	}
	if e.function == "between" && alike(e.args) {
		p.addComparison(probe, u, e.args[0], scalar.Greater|scalar.Equal, e.args[1])
		p.addComparison(probe, u, e.args[0], scalar.Less|scalar.Equal, e.args[2])
	}
}

func (p *joinPlan) addComparison(probe *flow.Probe, u *unit, inner *expression, r scalar.Relation, outer *expression) {
	if outer.readsAny(u.owns) {
		inner, r, outer = outer, r.Mirrored(), inner
	}
	if outer.readsAny(u.owns) || inner.readsAny(func(f *field) bool { return !u.owns(f) }) || inner.readsNothing() {
		return
	}
	if inner.node.Items != nil {
		for i := 0; r == scalar.Equal && inner.function == "row" && outer.function == "row" && i < len(inner.args); i++ {
			p.addComparison(probe, u, inner.args[i], r, outer.args[i])
		}
		return
	}
	var pair flow.Pair
	pair.Inner, pair.Outer, pair.Order = scalar.Compared(p.session, inner.node, outer.node)
	switch r & scalar.Unequal {
	case 0:
		probe.Equal = append(probe.Equal, pair)
	case scalar.Less:
		probe.AtMost = &pair
	case scalar.Greater:
		probe.AtLeast = &pair
	}
}

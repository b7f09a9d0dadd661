package selection

import (
	"math"
	"slices"

	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// stepper plans one flow of a SELECT. It goes backwards, from the last step to FROM, so that it always knows which
// fields the later steps read: those are all that is computed, and all that a step which holds rows must carry.
type stepper struct {
	*binder
	*block
	demand
	live fieldSet
	// wish is for the rows of FROM to come sorted.
	wish *fieldOrder
}

// step adds itself to the flow before it.
type step func(*flow.Flow) *flow.Flow

func (b *binder) steps(k *block, d demand) *flow.Flow {
	s := &stepper{binder: b, block: k, demand: d, live: fieldSet{}}
	for i, it := range k.items {
		if d.read[i] || k.distinct || it.value.volatile { // which may set a variable
			s.live[it.field] = true
		}
	}
	latest := last
	if k.distinct {
		latest = beforeSort
	}
	stageOf := func(it *item) stage { return min(it.stage, latest) }
	backwards := []step{
		s.compute(last, stageOf), s.limiting(), s.sorting(), s.distinguishing(), s.compute(beforeSort, stageOf),
		s.windowing(), s.filtering(), s.compute(beforeHaving, stageOf),
	}
	rows := s.grouped()
	for _, add := range slices.Backward(backwards) {
		rows = add(rows)
	}
	return rows
}

func unchanged(rows *flow.Flow) *flow.Flow { return rows }

func (s *stepper) compute(now stage, stageOf func(*item) stage) step {
	var assignments []flow.Assignment
	for _, it := range s.items {
		if it.isComputed() && stageOf(it) == now && s.live[it.field] {
			assignments = append(assignments, flow.Assignment{Cell: it.field.cell, Node: it.value.node, Columnar: s.byColumn(it.value)})
			delete(s.live, it.field)
			s.live.add(it.value)
		}
	}
	return func(rows *flow.Flow) *flow.Flow { return s.run.Compute(rows, assignments) }
}

func (s *stepper) limiting() step {
	if s.limit == nil {
		return unchanged
	}
	return func(rows *flow.Flow) *flow.Flow { return s.run.Limit(rows, *s.limit) }
}

func (s *stepper) sorting() step {
	keepsOrder := !s.isGrouped() && s.windows == nil
	if len(s.orderBy) == 0 {
		if keepsOrder && s.limit == nil {
			s.wish = s.passedWish()
		}
		return unchanged
	}
	if keepsOrder {
		s.wish = wishFor(s.orderBy)
	}
	by := flow.Sort{Carried: s.live.cellsAt(s.level), Wanted: math.MaxUint64}
	if l := s.limit; l != nil && !l.CountsAll && l.Count <= math.MaxUint64-l.Offset {
		by.Wanted = l.Offset + l.Count
	}
	var keys []*expression
	for _, key := range s.orderBy {
		keys = append(keys, key.expression)
		by.Keys = append(by.Keys, scalar.SortKey{Node: key.held().Fitted(), Descending: key.descending})
		by.Columnar = append(by.Columnar, s.heldByColumn(key.expression))
	}
	s.live.add(keys...)
	wish := s.wish
	return func(rows *flow.Flow) *flow.Flow {
		if wish != nil && *wish.granted {
			return rows
		}
		return s.run.Sort(rows, by, "Sort by "+listed(keys, ", "))
	}
}

// wishFor returns nil unless the keys are columns of FROM, all in one direction.
func wishFor(keys []sortKey) *fieldOrder {
	wish := &fieldOrder{descending: keys[0].descending, granted: new(false)}
	for _, key := range keys {
		if key.field == nil || key.field.unit == nil || key.descending != wish.descending {
			return nil
		}
		wish.fields = append(wish.fields, key.field)
	}
	return wish
}

// passedWish hands on the order that the query around this one wishes for.
func (s *stepper) passedWish() *fieldOrder {
	if s.order == nil {
		return nil
	}
	var keys []sortKey
	for _, at := range s.order.outputs {
		keys = append(keys, sortKey{s.items[at].value, s.order.descending})
	}
	wish := wishFor(keys)
	if wish != nil {
		wish.granted = s.order.granted
	}
	return wish
}

func (s *stepper) distinguishing() step {
	if !s.distinct {
		return unchanged
	}
	var values []*scalar.Node
	var byColumn []*columnar.Expr
	for _, it := range s.items {
		s.live[it.field] = true
		values = append(values, it.field.held().Fitted())
		byColumn = append(byColumn, it.field.heldByColumn())
	}
	return func(rows *flow.Flow) *flow.Flow { return s.run.Distinct(rows, values, byColumn) }
}

func (s *stepper) windowing() step {
	var windows []*flow.Window
	var inputs []*expression
	var previous *window
	for _, w := range s.windows {
		planned := w.Window
		for _, call := range w.calls {
			if s.live[call.result] {
				delete(s.live, call.result)
				planned.Calls = append(planned.Calls, call.WindowCall)
				inputs = append(inputs, call.args...)
			}
		}
		if planned.Calls != nil {
			planned.Sorted = previous != nil && previous.sorting == w.sorting
			previous = w
			windows = append(windows, &planned)
			inputs = append(inputs, w.keys...)
		}
	}
	if windows == nil {
		return unchanged
	}
	carried := s.live.cellsAt(s.level)
	s.live.add(inputs...)
	return func(rows *flow.Flow) *flow.Flow { return s.run.Windows(rows, windows, carried, "Window functions") }
}

func (s *stepper) filtering() step {
	s.live.add(s.having...)
	return func(rows *flow.Flow) *flow.Flow { return s.filter(rows, s.having) }
}

// grouped returns the rows of FROM, or their groups.
func (s *stepper) grouped() *flow.Flow {
	if !s.isGrouped() {
		return s.joined()
	}
	var by flow.Grouping
	var inputs []*expression
	var calls []*aggregateCall
	for _, key := range s.keys {
		delete(s.live, key.result)
		by.Keys = append(by.Keys, flow.Assignment{Cell: key.result.cell, Node: key.node, Columnar: s.heldByColumn(key.source)})
		inputs = append(inputs, key.source)
	}
	label := "Group"
	if len(inputs) > 0 {
		label += " by " + listed(inputs, ", ")
	}
	for _, call := range s.aggregates {
		if s.live[call.result] {
			delete(s.live, call.result)
			calls = append(calls, call)
			by.Aggregates = append(by.Aggregates, flow.Aggregate{Function: call.Function, Cell: call.result.cell, Columnar: s.inputsByColumn(call)})
			inputs = append(inputs, call.args...)
		}
	}
	if s.rollup != nil {
		delete(s.live, s.rollup)
		by.Rollup = s.rollup.cell
	}
	by.Carried = s.live.cellsAt(s.level)
	s.live.add(inputs...)
	if len(by.Keys) == 0 && len(by.Carried) == 0 && len(calls) == 1 {
		return s.loneAggregate(calls[0], by)
	}
	return s.run.Group(s.joined(), by, label)
}

// loneAggregate reads no more than it must for COUNT(*), and for MIN or MAX of a column that the rows can be sorted by.
func (s *stepper) loneAggregate(call *aggregateCall, by flow.Grouping) *flow.Flow {
	argument := call.args[0]
	if count := s.from.counter(); count != nil && call.countsRows() {
		return s.run.Source("Count of all rows", func(emit flow.Step) flow.Step {
			return func() error {
				rows, err := count()
				if err != nil {
					return err
				}
				*call.result.cell = column.IntValue(rows)
				return emit()
			}
		})
	}
	if call.name == "min" || call.name == "max" {
		s.wish = wishFor([]sortKey{{argument, call.name == "max"}})
	}
	rows := s.joined()
	if s.wish != nil && *s.wish.granted {
		rows = s.run.Limit(rows, flow.Limit{Count: 1})
	}
	return s.run.Group(rows, by, "Group")
}

func (s *stepper) joined() *flow.Flow {
	s.from.addReads(s.live)
	plan := joinPlan{binder: s.binder, live: s.live, hints: s.passedHints(), repeated: s.repeated, order: s.wish, eventNeeds: s.eventNeeds}
	return plan.flow(&s.from)
}

// passedHints returns those from around the SELECT that also hold for the rows of its FROM.
func (s *stepper) passedHints() (hints []hint) {
	if s.limit != nil || s.rollup != nil {
		return nil
	}
	for _, h := range s.hints {
		h.field = s.items[h.output].field
		isKey := func(key groupKey) bool { return key.result == h.field }
		crossesPartitions := func(w *window) bool { return !w.isPartitionedBy(h.field) }
		if h.field.unit != nil && (!s.isGrouped() || slices.ContainsFunc(s.keys, isKey)) && !slices.ContainsFunc(s.windows, crossesPartitions) {
			hints = append(hints, h)
		}
	}
	return hints
}

package flow

import (
	"fmt"
	"slices"
	"sort"

	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// Partners says how the right side of a join depends on the left.
type Partners struct {
	// Reads are all the cells that decide its rows, unless it is Volatile.
	Reads    []Cell
	Volatile bool
	// Gives are its cells that are read later.
	Gives []columnar.Field
}

// Nested runs a flow for each row of another. Every join is this, with a right side that finds its rows quickly.
// Where left is nil, nothing comes before right.
func (r *Run) Nested(left, right *Flow, partners Partners) *Flow {
	if left == nil {
		return right
	}
	var find, take Step
	f := r.over("Join", func(emit Step) Step {
		take = emit
		find = right.Into(func() error { return take() })
		return left.Into(find)
	}, left, right)
	each := func(emit func() error) error {
		defer func(usual Step) { take = usual }(take)
		take = emit
		return find()
	}
	switch {
	case left.batches.ways == nil && left.batches.obstacle == "":
		f.batches = right.batches
	case left.batches.ways == nil:
	case partners.Volatile:
		f.batches = batches{obstacle: volatile}
	default:
		f.batches = left.batches.then(func(p *columnar.Pipeline) {
			p.Join(columnar.Join{Reads: partners.Reads, Gives: partners.Gives, Each: each})
		})
		f.batches.looksAhead = true
	}
	return f
}

// OrNulls gives a row of NULLs where its input has none, as the inner side of an outer join does.
// With onlyNulls it gives no other.
func (r *Run) OrNulls(input *Flow, cells []Cell, onlyNulls bool) *Flow {
	return r.over("Or NULLs", func(emit Step) Step {
		var found bool
		run := input.Into(func() error {
			found = true
			if onlyNulls {
				return nil
			}
			return emit()
		})
		return func() error {
			found = false
			if err := run(); err != nil || found {
				return err
			}
			for _, cell := range cells {
				*cell = column.Value{}
			}
			return emit()
		}
	}, input)
}

// Either runs one flow for its first so many runs, and then another that gives the same rows.
func (r *Run) Either(first *Flow, runs uint64, then *Flow) *Flow {
	return r.over(fmt.Sprintf("The first for %d times, then the second", runs), func(emit Step) Step {
		early, late := first.Into(emit), then.Into(emit)
		return func() error {
			if runs == 0 {
				return late()
			}
			runs--
			return early()
		}
	}, first, then)
}

// Pair is two nodes in the form in which they are compared. Inner reads the rows that are held, and Outer does not.
type Pair struct {
	Inner, Outer *scalar.Node
	Order        func(inner, outer column.Value) int
}

// Probe says which of its input's rows a run is to give.
type Probe struct {
	Equal []Pair
	// AtMost and AtLeast, if set, leave out most rows whose Inner is above or below their Outer, but not all.
	AtMost, AtLeast *Pair
	// Carried are the input's cells that are read later.
	Carried []Cell
	// Arguments are all on which the input's rows depend.
	Arguments []*scalar.Node
}

// Probe reads its input once, and finds rows by hashing equalities and searching bounds.
func (r *Run) Probe(input *Flow, by Probe, label string) *Flow {
	return r.over(label, func(emit Step) Step {
		h := newHeldRows(r, by)
		fill := input.Into(h.take)
		return func() error {
			if h.isStale() {
				if err := h.build(fill); err != nil {
					return err
				}
			}
			for _, row := range h.candidates() {
				if err := r.replay(&h.rows, int(row), emit); err != nil {
					return err
				}
			}
			return r.Err
		}
	}, input)
}

// heldRows keeps each bucket of equal keys in the order of the first bound. A row begins with its bounded values.
type heldRows struct {
	*Run
	Probe
	inner, outer *keyer
	bounded      []Assignment
	arguments    *lastArguments

	rows    store
	keys    numbering
	buckets [][]int32
	// highest has, for each row of a bucket, the row up to there whose AtLeast value is greatest.
	highest [][]int32
}

func newHeldRows(r *Run, by Probe) *heldRows {
	var inner, outer []*scalar.Node
	for _, pair := range by.Equal {
		inner, outer = append(inner, pair.Inner), append(outer, pair.Outer)
	}
	h := &heldRows{Run: r, keys: r.numbering(), Probe: by, inner: r.keyer(inner), outer: r.keyer(outer), arguments: newLastArguments(by.Arguments)}
	for _, bound := range []*Pair{by.AtMost, by.AtLeast} {
		if bound != nil {
			h.bounded = append(h.bounded, hold(bound.Inner)...)
		}
	}
	h.rows = r.store(slices.Concat(cellsOf(h.bounded), by.Carried))
	return h
}

func (h *heldRows) isStale() bool { return h.arguments.changed(h.Frame) }

func (h *heldRows) take() error {
	key, hasNull := h.inner.key(h.Frame)
	err := h.assign(h.bounded)
	if err != nil || hasNull || slices.ContainsFunc(h.bounded, func(a Assignment) bool { return a.Cell.IsNull() }) {
		return err
	}
	bucket, isNew := h.keys.add(key)
	if isNew {
		h.buckets = append(h.buckets, nil)
	}
	h.buckets[bucket] = append(h.buckets[bucket], int32(h.rows.count))
	h.rows.save()
	return h.Err
}

func (h *heldRows) build(fill Step) error {
	h.rows.reset()
	h.keys.reset()
	h.buckets, h.highest = nil, nil
	if err := fill(); err != nil || h.bounded == nil {
		return err
	}
	order := newOrdering([]scalar.SortKey{{Node: h.bounded[0].Node}}, 0)
	for _, bucket := range h.buckets {
		if err := h.sorted(&h.rows, bucket, order); err != nil {
			return err
		}
		if h.AtLeast != nil {
			h.highest = append(h.highest, h.runningHighest(bucket))
		}
	}
	return nil
}

func (h *heldRows) atLeastValue(row int32) column.Value {
	return h.rows.row(int(row))[len(h.bounded)-1]
}

func (h *heldRows) runningHighest(bucket []int32) []int32 {
	order, highest := h.AtLeast.Inner.Order(), slices.Clone(bucket)
	for i := 1; i < len(highest); i++ {
		if order(h.atLeastValue(highest[i-1]), h.atLeastValue(highest[i])) > 0 {
			highest[i] = highest[i-1]
		}
	}
	return highest
}

func (h *heldRows) candidates() []int32 {
	if h.rows.count == 0 {
		return nil
	}
	key, _ := h.outer.key(h.Frame)
	bucket, found := h.keys.find(key)
	if !found {
		return nil
	}
	rows := h.buckets[bucket]
	if h.AtMost != nil {
		bound := h.AtMost.Outer.Eval(h.Frame)
		rows = rows[:sort.Search(len(rows), func(i int) bool {
			return bound.IsNull() || h.AtMost.Order(h.rows.row(int(rows[i]))[0], bound) > 0
		})]
	}
	if h.AtLeast != nil {
		bound := h.AtLeast.Outer.Eval(h.Frame)
		rows = rows[sort.Search(len(rows), func(i int) bool {
			return !bound.IsNull() && h.AtLeast.Order(h.atLeastValue(h.highest[bucket][i]), bound) >= 0
		}):]
	}
	return rows
}

package pipeline

import (
	"slices"

	"github.com/sequentdb/sequent/storage/column"
)

// Router deals a chunk's events out to the pipelines whose filters they pass.
// A term that compares a column with constants is found by hashing the event's
// value, so an event costs the same however many patterns it does not concern.
// An input that has a screen is found by that.
type Router struct {
	sources []routes
	// picked has each pipeline's events, and concerned lists the pipelines that have any.
	picked    [][]Ref
	concerned []int
	keys      column.KeyBuilder
	// passesAll tells that there is one pipeline, and storage has done all the choosing.
	passesAll bool
}

// routes is the index of one source.
type routes struct {
	indexes []*index
	// unindexed are tried on every event.
	unindexed []route
	screens   *screens
}

// index finds routes by one column's value.
type index struct {
	vector int
	routes column.KeyMap[*[]route]
}

// route leads to a pipeline if its tests pass.
type route struct {
	pipeline int
	tests    batchTerm
}

// NewRouter returns the router for the pipelines that a layout was made for.
func NewRouter(layout Layout, pipelines []*Pipeline) *Router {
	r := &Router{sources: make([]routes, len(layout)), picked: make([][]Ref, len(pipelines))}
	r.passesAll = len(pipelines) == 1 && !pipelines[0].isScreened()
	if r.passesAll {
		return r
	}
	variety := varietyOf(layout, pipelines)
	for i, p := range pipelines {
		for _, t := range p.taps {
			source := layout.find(t.Stream.ID)
			r.sources[source].addInput(i, t, layout[source], variety[source])
		}
	}
	for _, rs := range r.sources {
		if rs.screens != nil {
			rs.screens.finish()
		}
	}
	return r
}

func (rs *routes) addInput(pipeline int, t *tap, source *Source, variety map[int]int) {
	filter := t.filter()
	if filter == nil {
		filter = column.Filter{nil}
	}
	if t.screen() == nil {
		for _, term := range filter {
			rs.add(pipeline, term, source, variety)
		}
		return
	}
	var terms []route
	for _, term := range filter {
		terms = append(terms, route{pipeline: pipeline, tests: source.inBatch(term)})
	}
	if rs.screens == nil {
		rs.screens = newScreens(source)
	}
	rs.screens.add(t.screen(), terms)
}

// varietyOf counts, by source and column, the different constants that filters
// look for. The column with the most tells the patterns apart best.
func varietyOf(layout Layout, pipelines []*Pipeline) []map[int]int {
	type constant struct {
		source, column int
		value          column.Value
	}
	seen := map[constant]bool{}
	variety := make([]map[int]int, len(layout))
	for i := range variety {
		variety[i] = map[int]int{}
	}
	for _, p := range pipelines {
		for _, t := range p.taps {
			source := layout.find(t.Stream.ID)
			for _, test := range slices.Concat(t.filter()...) {
				for _, operand := range test.Operands {
					if c := (constant{source, test.Column, operand}); hashable(test) && !seen[c] {
						seen[c] = true
						variety[source][test.Column]++
					}
				}
			}
		}
	}
	return variety
}

// hashable leaves out floats, as 0 and -0 are equal but not identical.
func hashable(test column.Test) bool {
	return test.Op == column.In && len(test.Operands) > 0 && test.Operands[0].Kind != column.Float
}

func (rs *routes) add(pipeline int, term column.Term, source *Source, variety map[int]int) {
	tests := source.inBatch(term)
	best := -1
	for i, test := range term {
		if hashable(test) && (best < 0 || variety[test.Column] > variety[term[best].Column]) {
			best = i
		}
	}
	if best < 0 {
		rs.unindexed = append(rs.unindexed, route{pipeline: pipeline, tests: tests})
		return
	}
	lookup := tests[best]
	rest := route{pipeline: pipeline, tests: slices.Delete(tests, best, best+1)}
	byValue := &rs.indexOn(lookup.Column).routes
	var keys column.KeyBuilder
	for i := range lookup.Operands {
		key := keys.Key(lookup.Operands[i : i+1]).Clone()
		if byValue.Get(key) == nil {
			byValue.Put(key, new([]route))
		}
		found := byValue.Get(key)
		*found = append(*found, rest)
	}
}

func (rs *routes) indexOn(vector int) *index {
	for _, in := range rs.indexes {
		if in.vector == vector {
			return in
		}
	}
	rs.indexes = append(rs.indexes, &index{vector: vector})
	return rs.indexes[len(rs.indexes)-1]
}

// Route deals out a chunk. Events then gives each pipeline's share.
func (r *Router) Route(chunk *Chunk) {
	if r.passesAll {
		r.picked[0] = chunk.Events
		return
	}
	for _, pipeline := range r.concerned {
		r.picked[pipeline] = r.picked[pipeline][:0]
	}
	r.concerned = r.concerned[:0]
	var value [1]column.Value
	for _, ref := range chunk.Events {
		batch, rs := chunk.Batches[ref.Source], &r.sources[ref.Source]
		r.try(rs.unindexed, batch, ref)
		if rs.screens != nil {
			for _, input := range rs.screens.passing(batch, int(ref.Row)) {
				r.try(input.routes, batch, ref)
			}
		}
		for _, in := range rs.indexes {
			value[0] = batch.Columns[in.vector].At(int(ref.Row))
			if found := in.routes.Get(r.keys.Key(value[:])); found != nil {
				r.try(*found, batch, ref)
			}
		}
	}
}

func (r *Router) try(candidates []route, batch *column.Batch, ref Ref) {
	for i := range candidates {
		route := &candidates[i]
		if !route.tests.passes(batch, int(ref.Row)) {
			continue
		}
		picked := r.picked[route.pipeline]
		if len(picked) == 0 {
			r.concerned = append(r.concerned, route.pipeline)
		} else if picked[len(picked)-1] == ref {
			continue
		}
		r.picked[route.pipeline] = append(picked, ref)
	}
}

// Events returns a pipeline's share of the last chunk, in event order.
func (r *Router) Events(pipeline int) []Ref { return r.picked[pipeline] }

package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// variable is a variable of a query, or the event of a lone component that has none.
type variable struct {
	index   int // in Frame.Vars
	name    string
	inputs  []*input
	run     bool
	negated bool
	// optional tells that a frame may have no event for it.
	optional bool
	written  *syntax.Variable

	aggregates     []functions.Aggregate
	aggregatesSeen map[string]int
	// aggregateForms says what the saved state of each depends on.
	aggregateForms []string
}

// label is what the variable is called in messages, and what qualifies its columns.
func (v *variable) label() string { return cmp.Or(v.name, v.inputs[0].object.Name) }

func (v *variable) streamNames() string {
	var names []string
	for _, in := range v.inputs {
		names = append(names, in.object.Name)
	}
	return strings.Join(names, " or ")
}

// columnNames is the union of its inputs' declared columns.
func (v *variable) columnNames() []string {
	var names []string
	seen := map[string]bool{}
	for _, in := range v.inputs {
		for _, c := range in.columns[:in.visible] {
			if lower := strings.ToLower(c.Name); !seen[lower] {
				seen[lower] = true
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// column returns nil if none of the variable's inputs has the column.
func (v *variable) column(name string, index syntax.Index, at syntax.Pos) *field {
	var sources []source
	for _, in := range v.inputs {
		if s, ok := in.source(name); ok {
			sources = append(sources, s)
		}
	}
	if sources == nil {
		return nil
	}
	f := v.eventField(sources, index, at)
	f.name = name
	return f
}

func (v *variable) eventField(sources []source, index syntax.Index, at syntax.Pos) *field {
	f := &field{Pos: at, variable: v, index: index, sources: sources, typ: sources[0].typ}
	for _, s := range sources[1:] {
		if s.typ != f.typ {
			f.typ = sqltype.Union(f.typ, s.typ)
		}
	}
	return f
}

func (v *variable) length(at syntax.Pos) *field {
	index := v.index
	return &field{Pos: at, variable: v, index: syntax.Last, typ: bigintType,
		ofRun: func(f *functions.Frame) column.Value { return column.IntValue(int64(f.Vars[index].Len)) }}
}

// field is a value that an expression reads from a variable: one of an event, or one of a run.
type field struct {
	syntax.Pos
	variable *variable
	index    syntax.Index
	typ      column.Type

	// sources has an entry for each input whose events have the value. name is set for a column.
	sources []source
	name    string

	// ofRun reads a run's length or, if index is a range, the aggregate of that number.
	ofRun     functions.Expr
	aggregate int
	// inside are the fields of an aggregate's argument.
	inside []*field
}

func (f *field) isRange() bool { return f.index == syntax.All || f.index == syntax.Before }

func (f *field) isCall() bool {
	return slices.ContainsFunc(f.sources, func(s source) bool { return s.isCall })
}

// isPlain reports whether the field is v.x or b[i].x.
func (f *field) isPlain() bool { return f.index == syntax.NoIndex || f.index == syntax.Each }

// isPartial reports whether some events of an ANY variable lack the value.
func (f *field) isPartial() bool { return f.ofRun == nil && len(f.sources) < len(f.variable.inputs) }

func (f *field) sourceIn(in *input) (source, bool) {
	i := slices.IndexFunc(f.sources, func(s source) bool { return s.input == in })
	if i < 0 {
		return source{}, false
	}
	return f.sources[i], true
}

var parts = map[syntax.Index]sequence.Part{
	syntax.NoIndex: sequence.Each, syntax.Each: sequence.Each, syntax.Previous: sequence.Previous,
	syntax.First: sequence.First, syntax.Last: sequence.Whole,
	syntax.Before: sequence.AggregateBefore, syntax.All: sequence.AggregateWhole,
}

// refs also has the optional variables that an aggregate names, which make a conjunct hold if they are left out.
func (f *field) refs() []sequence.Ref {
	refs := []sequence.Ref{{Component: f.variable.index, Part: parts[f.index], Aggregate: f.aggregate, LastOnly: f.index == syntax.Last && f.ofRun == nil}}
	for _, inner := range f.inside {
		if inner.variable != f.variable && inner.variable.optional {
			refs = append(refs, inner.refs()...)
		}
	}
	return refs
}

// event returns how to find the field's event in a frame.
func (f *field) event() func(*functions.Frame) *column.Event {
	v := f.variable.index
	switch f.index {
	case syntax.Previous:
		return func(frame *functions.Frame) *column.Event { return frame.Vars[v].Previous }
	case syntax.First:
		return func(frame *functions.Frame) *column.Event { return frame.Vars[v].First }
	default:
		return func(frame *functions.Frame) *column.Event { return frame.Vars[v].Event }
	}
}

// bind asks for the field's columns to be read, and returns the node that reads it.
func (f *field) bind() *scalar.Node {
	if slot, ok := f.commonSlot(); ok && f.index != syntax.Previous && f.index != syntax.First && !f.variable.optional {
		return scalar.ColumnAt(f.typ, scalar.Slot{Var: f.variable.index, Index: slot})
	}
	return scalar.ColumnOf(f.typ, f.reader())
}

// commonSlot returns the slot if the value stands in the same one, unchanged, in every event.
func (f *field) commonSlot() (slot int, ok bool) {
	if f.ofRun != nil || f.isPartial() {
		return 0, false
	}
	for i, s := range f.sources {
		if s.get != nil || s.typ != f.typ || i > 0 && s.slot() != slot {
			return 0, false
		}
		slot = s.slot()
	}
	return slot, true
}

// reader gives NULL for an event that lacks the value, and for a step that is left out.
func (f *field) reader() functions.Expr {
	if f.ofRun != nil {
		return f.ofRun
	}
	read, v := f.eventReader(), f.variable.index
	if !f.variable.optional {
		return read
	}
	return func(frame *functions.Frame) column.Value {
		if frame.Vars[v].Event == nil {
			return column.Value{}
		}
		return read(frame)
	}
}

func (f *field) eventReader() functions.Expr {
	event := f.event()
	if slot, ok := f.commonSlot(); ok {
		return func(frame *functions.Frame) column.Value { return event(frame).Values[slot] }
	}
	if len(f.variable.inputs) == 1 {
		get := f.sources[0].getter()
		return func(frame *functions.Frame) column.Value { return get(event(frame)) }
	}
	type access struct {
		get  func(*column.Event) column.Value
		cast func(column.Value) (column.Value, error)
	}
	byInput := make([]access, f.variable.inputLimit())
	for _, s := range f.sources {
		byInput[s.input.index].get = s.getter()
		if s.typ != f.typ {
			byInput[s.input.index].cast = sqltype.Cast(s.typ, f.typ)
		}
	}
	return func(frame *functions.Frame) column.Value {
		e := event(frame)
		a := &byInput[e.Input]
		if a.get == nil {
			return column.Value{}
		}
		v := a.get(e)
		if a.cast == nil || v.IsNull() {
			return v
		}
		v, err := a.cast(v)
		if err != nil {
			return frame.Fail(err)
		}
		return v
	}
}

// orLacking widens a conjunct to hold for an event that lacks the field.
func (f *field) orLacking(holds functions.Predicate) functions.Predicate {
	has := make([]bool, f.variable.inputLimit())
	for _, s := range f.sources {
		has[s.input.index] = true
	}
	event := f.event()
	return func(frame *functions.Frame) bool { return !has[event(frame).Input] || holds(frame) }
}

// inputLimit is one more than the greatest Event.Input of the variable's events.
func (v *variable) inputLimit() int {
	return slices.MaxFunc(v.inputs, func(a, b *input) int { return a.index - b.index }).index + 1
}

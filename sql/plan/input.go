package plan

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// input is a stream or pattern that a query names, and what the query has asked of it so far.
type input struct {
	index  int
	object catalog.Object
	stream *catalog.Stream
	inner  *Plan
	// columns holds those that the query can name, and after them a pattern's partition.
	columns []catalog.Column
	visible int
	key     []int
	// isResult marks the rows that MATCH_RECOGNIZE gives, which are no events and have only their columns.
	isResult bool

	// read lists the columns in Event.Values. The answers of lookups follow them, and then the values of calls.
	read        []int
	lookups     []lookup
	calls       []functions.Temporal
	callsSeen   map[string]source
	callLayouts []callLayout
	// keyed lists the columns that partitions or histories are by.
	keyed []int
	// kept lists the columns that an attempt must keep. Those that are asked for only while
	// onArrival is set are not among them: what is being compiled reads an event only as it arrives.
	kept      []int
	onArrival bool
}

// transient returns the places in Event.Values that a sequence need not keep.
func (in *input) transient() []int {
	var places []int
	for place, c := range in.read {
		if !slices.Contains(in.kept, c) {
			places = append(places, place)
		}
	}
	return places
}

// streamInput shows only so many of a stream's columns.
func streamInput(s *catalog.Stream, width int) *input {
	return &input{object: s.Object, stream: s, columns: s.Columns[:width], visible: width, key: s.Key}
}

func patternInput(inner *Plan) *input {
	in := &input{object: inner.Pattern.Object, inner: inner}
	in.columns = slices.Concat([]catalog.Column{
		{Name: matchStart, Type: timeType, NotNull: true},
		{Name: matchTime, Type: timeType, NotNull: true},
	}, inner.Columns)
	in.visible = len(in.columns) - len(inner.Key)
	for i := in.visible; i < len(in.columns); i++ {
		in.key = append(in.key, i)
	}
	return in
}

// input returns the query's one input for a name.
func (p *planner) input(name syntax.Name) (*input, error) {
	database, err := databaseOf(p.database, name)
	if err != nil {
		return nil, err
	}
	definition := p.catalog.Relation(database, name.Name)
	if definition == nil {
		return nil, unknownObject("stream", database, name,
			append(namesIn[*catalog.Stream](p.catalog, database), namesIn[*catalog.Pattern](p.catalog, database)...))
	}
	if i := slices.IndexFunc(p.inputs, func(in *input) bool { return in.object.ID == definition.Base().ID }); i >= 0 {
		return p.inputs[i], nil
	}
	var in *input
	switch d := definition.(type) {
	case *catalog.Stream:
		width, isFixed := p.widths[d.ID]
		if !isFixed {
			width = len(d.Columns)
		}
		in = streamInput(d, width)
	case *catalog.Pattern:
		inner, err := p.innerPlan(d)
		if err != nil {
			return nil, name.Errorf("pattern %s: %w", name, err)
		}
		if inner.depth >= MaxPatternDepth {
			return nil, name.Errorf("%w", ErrPatternsTooDeep)
		}
		in = patternInput(inner)
	default:
		return nil, name.Errorf("%s is a %s, and a query reads only streams and patterns", name, d.Kind()).Hintf(tableHint)
	}
	in.index = len(p.inputs)
	p.inputs = append(p.inputs, in)
	return in, nil
}

const tableHint = "ask a table about each event with a subquery, as in WHERE ip NOT IN (SELECT ip FROM allowed), or join the query's result to it"

// source is where one input's events hold a value.
type source struct {
	input *input
	typ   column.Type
	// column indexes input.columns, unless get is set.
	column int
	get    func(*column.Event) column.Value
	// isCall marks what rests on a temporal or rolling function, and so is not yet known when lookups are answered.
	isCall bool
}

func (in *input) columnSource(i int) source {
	return source{input: in, typ: in.columns[i].Type, column: i}
}

// source finds a column by name. It asks for nothing to be read.
func (in *input) source(name string) (source, bool) {
	if i := columnIndex(in.columns[:in.visible], name); in.isResult && i >= 0 {
		return in.columnSource(i), true
	} else if in.isResult {
		return source{}, false
	}
	s := source{input: in}
	switch strings.ToLower(name) {
	case timeColumn:
		s.typ, s.get = timeType, func(e *column.Event) column.Value { return column.TimeValue(e.Time) }
	case seqColumn:
		s.typ, s.get = bigintType, func(e *column.Event) column.Value { return column.IntValue(int64(e.Seq)) }
	case streamColumn:
		s.typ, s.get = nameType, func(*column.Event) column.Value { return column.TextValue(in.object.Name) }
	default:
		i := columnIndex(in.columns[:in.visible], name)
		if i < 0 {
			return s, false
		}
		return in.columnSource(i), true
	}
	return s, true
}

// slot asks for the column to be read, and returns its place in Event.Values.
func (s source) slot() int {
	if !slices.Contains(s.input.read, s.column) {
		s.input.read = append(s.input.read, s.column)
	}
	if !s.input.onArrival && !slices.Contains(s.input.kept, s.column) {
		s.input.kept = append(s.input.kept, s.column)
	}
	return slices.Index(s.input.read, s.column)
}

func (s source) getter() func(*column.Event) column.Value {
	if s.get != nil {
		return s.get
	}
	slot := s.slot()
	return func(e *column.Event) column.Value { return e.Values[slot] }
}

// key reads the value from the event in Vars[0], in canonical form if canonical is not nil.
func (s source) key(canonical func(column.Value) column.Value) functions.Expr {
	if s.get == nil && !slices.Contains(s.input.keyed, s.column) {
		s.input.keyed = append(s.input.keyed, s.column)
	}
	s.input.onArrival = true
	defer func() { s.input.onArrival = false }()
	if s.get == nil && canonical == nil {
		slot := s.slot()
		return func(f *functions.Frame) column.Value { return f.Vars[0].Event.Values[slot] }
	}
	get := s.getter()
	return func(f *functions.Frame) column.Value {
		v := get(f.Vars[0].Event)
		if canonical == nil || v.IsNull() {
			return v
		}
		return canonical(v)
	}
}

// historyKey gives the key that temporal functions keep a history for.
func (in *input) historyKey(columns []int) []functions.Expr {
	var key []functions.Expr
	for _, i := range columns {
		key = append(key, in.columnSource(i).key(sqltype.Canonical(in.columns[i].Type)))
	}
	return key
}

func (in *input) keyNames() []string {
	var names []string
	for _, i := range in.key {
		names = append(names, in.columns[i].Name)
	}
	return names
}

// machineInput is called last, when all columns and calls are known.
func (in *input) machineInput() machine.Input {
	out := machine.Input{Object: in.object, Stream: in.stream, Columns: in.read}
	for _, l := range in.lookups {
		out.Lookups = append(out.Lookups, l.Lookup)
	}
	if in.inner != nil {
		out.Inner = in.inner.Query
	}
	return out
}

// derivedInput is machineInput with the values of the calls added to each event.
func (in *input) derivedInput() machine.Input {
	if len(in.calls) == 0 {
		return in.machineInput()
	}
	key := in.historyKey(in.key)
	out := in.machineInput()
	out.NewDeriver = func() machine.Deriver { return temporal.NewDeriver(key, in.calls) }
	return out
}

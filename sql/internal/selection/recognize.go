package selection

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/recognize"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// clauseIn returns the MATCH_RECOGNIZE that a SELECT was made for, if it was.
func clauseIn(s *ast.Select) (text string, options grammar.Options, found bool) {
	items, _ := arguments(s.SelectExprs)
	if len(items) != 1 {
		return "", options, false
	}
	marker, isCall := items[0].(*ast.FuncExpr)
	if !isCall || !marker.Name.EqualString(grammar.RecognizeMarker) {
		return "", options, false
	}
	args, _ := arguments(marker.Exprs)
	if len(args) == 0 {
		return "", options, false
	}
	options.PipesAsConcat = len(args) > 1
	if literal, ok := args[0].(*ast.SQLVal); ok {
		return string(literal.Val), options, true
	}
	return "", options, false
}

// recognition is a bound MATCH_RECOGNIZE.
type recognition struct {
	*binder
	*recognize.Clause
	input   *relation
	outputs []output
	// events is set if the input's rows are events.
	events *events
}

func (b *binder) recognized(around *scope, from ast.TableExprs, text string, options grammar.Options) *relation {
	written, err := syntax.ParseMatchRecognize(text)
	check(err)
	m := &recognition{binder: b, input: b.selected(around, &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: from})}
	var expressions []*expression
	setting := recognize.Setting{Input: m.input.outputs[0].Table, Columns: m.inputColumns(), Options: options, Frame: b.run.Frame}
	setting.Resolve = func(t *grammar.Translation, tree ast.Expr, leaves []recognize.Leaf) (*scalar.Node, error) {
		e, err := b.overLeaves(around, tree, leaves)
		if _, isOurs := errors.AsType[*scalar.Error](err); isOurs {
			return nil, t.Place(err, dialect.FunctionNames)
		} else if err != nil {
			return nil, err
		}
		expressions = append(expressions, e)
		return e.node, nil
	}
	m.Clause, err = recognize.Compile(written, setting)
	check(err)
	check(b.planned.Grow(m.Code.Size()))
	m.addOutputs()
	m.events = m.input.eventsIfAny()
	m.checkWindow()
	reads := fieldSet{}
	reads.add(expressions...)
	reads.addFields(m.input.free)
	return &relation{
		outputs: m.outputs, free: reads.outside(around.level), volatile: m.input.volatile || anyVolatile(expressions), rows: m.input.rows, build: m.build,
	}
}

func (m *recognition) inputColumns() (columns []recognize.Column) {
	for _, out := range m.input.outputs {
		c := recognize.Column{Table: out.Table, Name: out.Name, Type: out.node.Type}
		if out.instants != nil {
			c.Shown = func(held *scalar.Node) *scalar.Node { return onClock(held, m.session.Zone) }
		}
		columns = append(columns, c)
	}
	return columns
}

// overLeaves binds an expression of DEFINE or MEASURES.
func (b *binder) overLeaves(around *scope, tree ast.Expr, leaves []recognize.Leaf) (_ *expression, err error) {
	defer catch(&err)
	in, _ := enter(around)
	for _, l := range leaves {
		value := &expression{node: l.Node, spell: func([]string) string { return l.Written }}
		in.columns.plain = append(in.columns.plain, named{name: l.Name, value: value})
	}
	return b.value(in.in(inWhere), dialect.LowerExpr(tree)), nil
}

func (m *recognition) addOutputs() {
	if len(m.Outputs) == 0 {
		// A SELECT can count such matches, and * finds no column.
		m.outputs = []output{newOutput(Column{Hidden: true}, scalar.Null())}
	}
	for _, out := range m.Outputs {
		c := Column{Column: catalog.Column{Name: out.Name, Type: out.Type}}
		if out.IsMeasure() {
			m.outputs = append(m.outputs, newOutput(c, scalar.ColumnOf(out.Type, nil)))
			continue
		}
		source := m.input.outputs[out.Source]
		c.NotNull = source.NotNull
		source.Column, source.node = c, source.node.Fitted()
		m.outputs = append(m.outputs, m.copied(source))
	}
}

// isInEventOrder reports whether the input has events, and ORDER BY asks for no other order than theirs.
func (m *recognition) isInEventOrder() bool {
	if m.events == nil || slices.ContainsFunc(m.OrderBy, func(key syntax.RowOrder) bool { return key.Descending }) {
		return false
	}
	order := []int{m.events.timeOutput, m.events.seqOutput}
	return len(m.Order) <= len(order) && slices.Equal(m.Order, order[:len(m.Order)])
}

// isTimedByEvents reports whether the first key is the events' time, written or not.
func (m *recognition) isTimedByEvents() bool {
	return m.events != nil && (len(m.Order) == 0 || m.Order[0] == m.events.timeOutput)
}

func (m *recognition) checkWindow() {
	switch {
	case m.Within == nil:
	case len(m.Order) == 0 && m.events == nil:
		check(m.Within.Errorf("WITHIN needs a time, and these rows are not in the order of a stream").Hintf("add ORDER BY with a time column"))
	case len(m.Order) == 0:
	case m.OrderBy[0].Descending, !m.isTimedByEvents() && !m.input.outputs[m.Order[0]].node.IsTemporal():
		check(m.Within.Errorf("WITHIN needs the first column of ORDER BY to be a time, ascending").
			Hintf("order by a DATETIME, a TIMESTAMP, a DATE or the stream's time, or put the limit in DEFINE, as in x - FIRST(x) <= 10"))
	}
}

func (m *recognition) build(d demand) *flow.Flow {
	wanted := demand{read: make([]bool, len(m.input.outputs)), hints: m.partitionHints(d.hints), repeated: d.repeated}
	var by flow.Recognition
	var shown []int
	for at := range m.Outputs {
		if d.read[at] {
			shown = append(shown, at)
			by.Cells = append(by.Cells, m.outputs[at].cell)
		}
	}
	by.Program = m.Program(shown, func(source int) functions.Expr { return m.read(&wanted, source).Eval })
	if m.Within != nil {
		by.Time = m.time(&wanted)
	}
	keys := m.sortKeys(&wanted)
	rows := m.input.build(wanted)
	if keys != nil {
		by.Program.Grouped = true
		rows = m.run.Sort(rows, flow.Sort{Keys: keys, Carried: m.carried(wanted), Wanted: math.MaxUint64}, "Sort by "+m.sortText())
	}
	label := "Match a row pattern"
	if m.Partition != nil {
		label += " in each partition by " + m.namesOf(m.Partition)
	}
	return m.run.Recognize(rows, by, label)
}

// partitionHints returns those that leave out whole partitions, and so change no other match.
func (m *recognition) partitionHints(hints []hint) (passed []hint) {
	for _, h := range hints {
		if h.output < len(m.Partition) {
			h.output = m.Partition[h.output]
			passed = append(passed, h)
		}
	}
	return passed
}

func (m *recognition) read(wanted *demand, source int) *scalar.Node {
	wanted.read[source] = true
	return m.input.outputs[source].held().Fitted()
}

func (m *recognition) time(wanted *demand) functions.Expr {
	if m.isTimedByEvents() {
		wanted.eventTime = true
		return m.events.time.Eval
	}
	value, key := m.read(wanted, m.Order[0]).Eval, m.OrderBy[0].Column
	return func(f *functions.Frame) column.Value {
		v := value(f)
		if v.IsNull() {
			f.Fail(scalar.Errorf(scalar.CodeWrongArguments, "WITHIN cannot place a row whose %s is NULL; leave such rows out of the input", key))
		}
		return v
	}
}

// sortKeys returns nil if each partition's rows come in order as they are. Otherwise the sort also brings them together.
func (m *recognition) sortKeys(wanted *demand) (keys []scalar.SortKey) {
	inEventOrder := m.isInEventOrder()
	if inEventOrder && m.events.sorted || m.events == nil && len(m.Order) == 0 {
		return nil
	}
	for _, source := range m.Partition {
		keys = append(keys, scalar.SortKey{Node: m.read(wanted, source)})
	}
	for i, key := range m.OrderBy {
		node := m.orderNode(wanted, m.Order[i])
		if key.Nulls != "" {
			isNull := scalar.Condition(func(f *functions.Frame) column.Value { return column.BoolValue(node.Eval(f).IsNull()) })
			keys = append(keys, scalar.SortKey{Node: isNull, Descending: key.Nulls == "FIRST"})
		}
		keys = append(keys, scalar.SortKey{Node: node, Descending: key.Descending})
	}
	if len(m.Order) == 0 {
		wanted.eventTime = true
		keys = append(keys, scalar.SortKey{Node: m.events.time})
	}
	if m.events != nil && m.events.seq != nil {
		wanted.eventSeq = true
		keys = append(keys, scalar.SortKey{Node: m.events.seq})
	}
	return keys
}

// orderNode gives an event that is not yet committed the time and number that put it last.
func (m *recognition) orderNode(wanted *demand, source int) *scalar.Node {
	switch {
	case m.events != nil && source == m.events.timeOutput:
		wanted.eventTime = true
		return m.events.time
	case m.events != nil && source == m.events.seqOutput:
		wanted.eventSeq = true
		return m.events.seq
	}
	return m.read(wanted, source)
}

func (m *recognition) carried(wanted demand) (cells []flow.Cell) {
	for source, isRead := range wanted.read {
		if isRead {
			cells = append(cells, m.input.outputs[source].cell)
		}
	}
	if m.Within != nil && m.isTimedByEvents() {
		cells = append(cells, m.events.timeCell)
	}
	return cells
}

func (m *recognition) sortText() string {
	return cmp.Or(m.namesOf(slices.Concat(m.Partition, m.Order)), "time")
}

func (m *recognition) namesOf(sources []int) string {
	var names []string
	for _, source := range sources {
		names = append(names, m.input.outputs[source].Name)
	}
	return strings.Join(names, ", ")
}

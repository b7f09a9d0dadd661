package selection

import (
	"math"
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// events says that each row of a relation is one event of a table, in the order of its scan. While a row is current,
// so are the scan's cells, and the event's time can be read from them even if no SELECT on the way has listed it.
type events struct {
	// time gives microseconds, from timeCell, to a demand with eventTime. seq, unless nil, breaks its ties, to one with eventSeq.
	time, seq *scalar.Node
	timeCell  flow.Cell
	// timeOutput and seqOutput are the relation's columns that show them, or -1.
	timeOutput, seqOutput int
	// sorted tells that the rows come in event order.
	sorted bool
	line   *Timeline
}

// eventNeeds is what a demand reads of a relation's events.
type eventNeeds struct{ eventTime, eventSeq bool }

func (r *relation) eventsIfAny() *events {
	if r.events == nil {
		return nil
	}
	return r.events()
}

// eventsOf is for a table that has a timeline. An event of an open transaction may have neither time nor number yet.
func (b *binder) eventsOf(r *relation, line *Timeline) *events {
	e := &events{timeCell: r.outputs[line.Time].cell, timeOutput: line.Time, seqOutput: line.Seq, sorted: line.IsSorted(), line: line}
	e.time = scalar.New(scalar.Bigint, func(*functions.Frame) column.Value {
		if e.timeCell.IsNull() {
			return column.IntValue(b.session.Now)
		}
		return column.IntValue(line.Micros(*e.timeCell))
	})
	if line.Seq < 0 {
		return e
	}
	cell := r.outputs[line.Seq].cell
	e.seq = scalar.New(scalar.Bigint, func(*functions.Frame) column.Value {
		if cell.IsNull() {
			return column.IntValue(math.MaxInt64)
		}
		return *cell
	})
	return e
}

// readWithEvents returns the columns that a table's scan must give.
func (d demand) readWithEvents(r *relation) []bool {
	read := slices.Clone(d.read)
	if d.eventTime {
		read[r.events().timeOutput] = true
	}
	if d.eventSeq {
		read[r.events().seqOutput] = true
	}
	return read
}

// keptEvents is for a reader of rows that are kept in memory, which have their time only if it is one of their columns.
func (b *binder) keptEvents(kept, reader *relation) *events {
	e := kept.eventsIfAny()
	if e == nil || e.timeOutput < 0 {
		return nil
	}
	line := *e.line
	line.Time, line.Seq = e.timeOutput, e.seqOutput
	return b.eventsOf(reader, &line)
}

// passedEvents returns nil unless the SELECT only picks some of one relation's events, and computes from each.
func (k *block) passedEvents() func() *events {
	if len(k.from.units) != 1 || k.isGrouped() || k.distinct || k.windows != nil || k.orderBy != nil {
		return nil
	}
	u := k.from.units[0]
	if u.relation == nil {
		return nil
	}
	showing := func(output int) int {
		return slices.IndexFunc(k.items, func(it *item) bool { return it.field.unit == u && it.field.index == output })
	}
	return func() *events {
		e := u.relation.eventsIfAny()
		if e != nil {
			e.timeOutput, e.seqOutput = showing(e.timeOutput), showing(e.seqOutput)
		}
		return e
	}
}

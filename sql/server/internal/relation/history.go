package relation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/history"
	"github.com/sequentdb/sequent/sql/server/internal/parameter"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// ReadableStream returns nil for a table that is no stream.
func (rd *Reader) ReadableStream(ctx *sql.Context, database, name string) (*catalog.Stream, error) {
	if strings.EqualFold(name, "dual") || catalog.Find[*catalog.Database](rd.scope.Catalog(), "", database) == nil {
		return nil, nil
	}
	if err := rd.scope.Guard.Require(ctx, sql.PrivilegeType_Select, database, name); err != nil {
		return nil, err
	}
	relation := rd.scope.Catalog().Relation(database, name)
	if relation == nil {
		return nil, sql.ErrTableNotFound.New(name)
	}
	stream, _ := relation.(*catalog.Stream)
	return stream, nil
}

var errAsOf = mysql.NewSQLError(mysql.ERNotSupportedYet, mysql.SSClientError, "AS OF is not supported; select a range of the time column instead")

// withHistory returns a stream with a column for each temporal or rolling function that reads it.
func (rd *Reader) withHistory(ctx *sql.Context, stream *catalog.Stream, asOf string) (*table, error) {
	wanted, ok := history.ParseRequest(asOf)
	if !ok || stream == nil {
		return nil, errAsOf
	}
	input, derived, err := planCalls(ctx, stream, wanted)
	if err != nil {
		return nil, err
	}
	t := rd.streamTable(stream)
	t.shown = len(t.columns)
	t.source = &derivedEvents{streamEvents: t.source.(*streamEvents), input: input, derived: derived, width: len(t.columns)}
	for i := range derived {
		t.columns = append(t.columns, catalog.Column{Name: wanted.ColumnName(i), Type: derived[i].Type})
	}
	return t, nil
}

// planCalls compiles calls with the values that user variables have at the statement's start.
func planCalls(ctx *sql.Context, stream *catalog.Stream, wanted history.Request) (_ machine.Input, _ []plan.Derived, err error) {
	calls := make([]string, len(wanted.Calls))
	for i, call := range wanted.Calls {
		calls[i], err = syntax.BindVariables(call, func(name string) (string, error) {
			value, err := parameter.OfVariable(ctx, name)
			if err != nil {
				return "", err
			}
			return parameter.Literal(value, false)
		})
		if err != nil {
			return machine.Input{}, nil, err
		}
	}
	input, derived, err := plan.Derive(stream, wanted.Alias, calls)
	if placed := (*syntax.Error)(nil); errors.As(err, &placed) {
		placed.Line, placed.Column = 0, 0 // they count from the call's start, not the statement's
	}
	return input, derived, err
}

// derivedEvents reads a stream with the values of some calls after its width columns.
type derivedEvents struct {
	*streamEvents
	input   machine.Input
	derived []plan.Derived
	width   int
}

// CanOrder allows only the order in which the values are computed.
func (d *derivedEvents) CanOrder(columns []int, descending bool) bool {
	return !descending && columns[0] != d.seqAt() && d.streamEvents.CanOrder(columns, false)
}

// Cost is too high to try, since each scan goes through all the history before its rows.
func (*derivedEvents) Cost(_, _ []int) uint64 { return math.MaxUint64 }

func (*derivedEvents) Batches() selection.BatchScan { return nil }

// lookback returns how long before an event another can bear on its values, or column.Never.
func (d *derivedEvents) lookback() (longest int64) {
	for _, call := range d.derived {
		longest = max(longest, call.Lookback)
	}
	return longest
}

func (d *derivedEvents) Scan(ctx *sql.Context, r selection.Request, emit emitter) error {
	// Of the statement's conditions only its time range can narrow the history.
	narrow := d.plan(r)
	scan := ingest.ScanAll(slices.Concat(narrow.Columns, d.input.Columns)...)
	scan.Through, scan.MaxSeq = narrow.Through, d.maxSeq
	if lookback := d.lookback(); lookback < column.Never {
		scan.After = column.StartOf(max(narrow.After.Time-lookback, column.Beginning))
	}
	rows := derivedRows{
		derivedEvents: d, columns: r.Columns, deriver: d.input.NewDeriver(),
		vectors: make([]column.Vector, len(r.Columns)), row: make([]column.Value, len(r.Columns)),
	}
	*d.input.Limits = functions.Limits{Memory: memory.Of(ctx), Interrupted: ctx.Err}
	held := memory.Of(ctx).Claim()
	defer held.Release()
	err := d.engine.Log.Each(d.stream, scan, func(batch *column.Batch) error {
		d.fill(rows.vectors, r.Columns, batch)
		for at := range batch.Len() {
			if err := rows.derive(batch, at); err != nil {
				return err
			}
			if batch.Times[at] < narrow.After.Time {
				continue
			}
			if err := emit(rows.rowAt(batch, at)); err != nil {
				return err
			}
		}
		if budget := d.engine.BacktestMemory(); rows.deriver.Bytes() > budget {
			return fmt.Errorf("%w: the history of %s needs more than %d bytes; shorten the periods", machine.ErrBudget, d.stream.Name, budget)
		}
		return cmp.Or(held.Set(rows.deriver.Bytes()), ctx.Err())
	})
	if err != nil {
		return err
	}
	pending, err := d.copyPending(narrow.Columns)
	d.fill(rows.vectors, r.Columns, pending)
	for at := 0; err == nil && at < pending.Len(); at++ {
		err = emit(rows.rowAt(pending, at))
	}
	return err
}

// derivedRows is one scan. Its batches end with the columns that the calls read.
type derivedRows struct {
	*derivedEvents
	columns []int
	deriver machine.Deriver
	event   column.Event
	vectors []column.Vector
	row     []column.Value
}

func (r *derivedRows) derive(batch *column.Batch, at int) error {
	r.event.Position, r.event.Values = batch.Position(at), r.event.Values[:0]
	for i := len(batch.Columns) - len(r.input.Columns); i < len(batch.Columns); i++ {
		r.event.Values = append(r.event.Values, batch.Columns[i].At(at))
	}
	return r.deriver.Derive(&r.event)
}

// rowAt leaves the calls NULL for an event that is not committed, and so has no place in the history yet.
func (r *derivedRows) rowAt(batch *column.Batch, at int) []column.Value {
	for i, c := range r.columns {
		if c >= r.width && batch.Seqs[at] != 0 {
			r.row[i] = r.event.Values[r.derived[c-r.width].Slot]
		} else {
			r.row[i] = r.vectors[i].At(at)
		}
	}
	return r.row
}

package engine_test

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

const second = int64(time.Second / time.Microsecond)

// poison is a value on which the test queries' RETURN fails.
const poison = -1

var integer = column.Type{Kind: column.Int, SQL: "bigint"}

// compiler stands in for the SQL front on streams of (t, k, v). "pairs s 3" is
//
//	EVENT SEQ(s a, s b) WHERE a.k = 3 AND b.k = 3 WITHIN 10 SECONDS RETURN a.v, b.v
//
// and "last s 3" is the same with b negated, returning a.v.
type compiler struct{}

func (compiler) Canonical(column.Type) func(column.Value) column.Value {
	return func(v column.Value) column.Value { return v }
}

func (compiler) CompilePattern(c *catalog.Catalog, p *catalog.Pattern) (*machine.Query, error) {
	var shape, name string
	var k int64
	if _, err := fmt.Sscan(p.Query, &shape, &name, &k); err != nil {
		return nil, err
	}
	stream := catalog.Find[*catalog.Stream](c, p.Database, name)
	program := &sequence.Program{Inputs: []sequence.Input{{Name: name}}, Within: 10 * second}
	query := &machine.Query{Program: program, Lookback: program.Within, Inputs: []machine.Input{{
		Object: stream.Object, Stream: stream, Columns: []int{1, 2},
		Filter: column.Filter{{{Column: 1, Op: column.In, Operands: []column.Value{column.IntValue(k)}}}},
	}}}
	for i, variable := range []string{"a", "b"} {
		negated := i == 1 && shape == "last"
		program.Components = append(program.Components, sequence.Component{Variable: variable, Inputs: []int{0}, Negated: negated})
		program.Conjuncts = append(program.Conjuncts, sequence.Conjunct{
			Holds: func(f *functions.Frame) bool { return f.Vars[i].Event.Values[0].Bits == k },
			Refs:  []sequence.Ref{{Component: i}},
		})
		if negated {
			break
		}
		query.Columns = append(query.Columns, catalog.Column{Name: variable, Type: integer})
		program.Returns = append(program.Returns, func(f *functions.Frame) column.Value {
			if v := f.Vars[i].Event.Values[1]; v.Bits != poison {
				return v
			}
			return f.Fail(errors.New("poisoned"))
		})
	}
	return query, program.Validate()
}

// fixture is an engine on a real store, with a wall clock that the test sets.
type fixture struct {
	*engine.Engine
	t       *testing.T
	dir     string
	storage storage.Options
	options engine.Options
	wall    atomic.Int64
}

func newFixture(t *testing.T, options engine.Options) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: t.TempDir(), options: options}
	f.wall.Store(1_000_000 * second)
	f.options.Compiler, f.options.Logger = compiler{}, slog.New(slog.DiscardHandler)
	f.options.Now = func() time.Time { return time.UnixMicro(f.wall.Load()) }
	f.open()
	t.Cleanup(f.close)
	return f
}

func (f *fixture) open() {
	store, err := storage.Open(f.dir, f.storage)
	require.NoError(f.t, err)
	f.Engine, err = engine.Open(store, f.options)
	require.NoError(f.t, err)
}

func (f *fixture) close() {
	require.NoError(f.t, f.Close())
	require.NoError(f.t, f.Store.Close())
}

func (f *fixture) restart() {
	f.close()
	f.open()
}

func object(name string) catalog.Object {
	return catalog.Object{Database: engine.DefaultDatabase, Name: name}
}

func (f *fixture) define(d catalog.Definition) {
	require.NoError(f.t, f.Define(func(c *ingest.Change) error { return c.Create(d) }))
}

// stream creates `s` with the given options.
func (f *fixture) stream(s catalog.Stream) *catalog.Stream {
	s.Object, s.TimeUnit = object("s"), second
	s.Columns = []catalog.Column{{Name: "t", Type: integer}, {Name: "k", Type: integer}, {Name: "v", Type: integer}}
	f.define(&s)
	return &s
}

func (f *fixture) pattern(name, query string) *catalog.Pattern {
	p, err := f.Patterns.Create(f.t.Context(), &catalog.Pattern{Object: object(name), Query: query}, true)
	require.NoError(f.t, err)
	return p
}

// event is t, k and v.
type event [3]int64

func (e event) row() []column.Value {
	return []column.Value{column.IntValue(e[0]), column.IntValue(e[1]), column.IntValue(e[2])}
}

func (f *fixture) begin(s *catalog.Stream, events ...event) *ingest.Txn {
	txn := f.Log.Begin()
	for _, e := range events {
		require.NoError(f.t, txn.Append(f.t.Context(), s, e.row()))
	}
	return txn
}

func (f *fixture) commit(txn *ingest.Txn) []ingest.Lateness {
	late, err := txn.Commit()
	require.NoError(f.t, err)
	return late
}

func (f *fixture) insert(s *catalog.Stream, events ...event) []ingest.Lateness {
	return f.commit(f.begin(s, events...))
}

func (f *fixture) status(p *catalog.Pattern) live.Status {
	for {
		statuses, err := f.Patterns.Status(f.t.Context(), p)
		require.NoError(f.t, err)
		if !statuses[0].Behind {
			return statuses[0]
		}
	}
}

// describe writes a match as "a b".
func describe(values []column.Value) string {
	text := fmt.Sprint(values[0].Bits)
	for _, v := range values[1:] {
		text += fmt.Sprint(" ", v.Bits)
	}
	return text
}

// numbered writes rows as "id: a b".
func numbered(rows []live.Row) (lines []string) {
	for _, row := range rows {
		lines = append(lines, fmt.Sprint(row.ID, ": ", describe(row.Values)))
	}
	return lines
}

func (f *fixture) read(p *catalog.Pattern, selected live.Range) (rows []live.Row) {
	f.status(p)
	cursor, err := f.Patterns.Read(p, selected)
	require.NoError(f.t, err)
	defer cursor.Close()
	for {
		row, found, err := cursor.Next()
		require.NoError(f.t, err)
		if !found {
			return rows
		}
		rows = append(rows, row)
	}
}

func (f *fixture) table(p *catalog.Pattern) []string { return numbered(f.read(p, live.AllRows())) }

func (f *fixture) backtest(p *catalog.Pattern) (lines []string) {
	query, err := compiler{}.CompilePattern(f.Catalog(), p)
	require.NoError(f.t, err)
	b, err := f.Backtest(query, p)
	require.NoError(f.t, err)
	require.NoError(f.t, b.Run(f.t.Context(), func(m *machine.Match) error {
		lines = append(lines, fmt.Sprint(len(lines)+1, ": ", describe(m.Values)))
		return nil
	}))
	return lines
}

func (f *fixture) stored(s *catalog.Stream) (values []int64) {
	require.NoError(f.t, f.Log.Each(s, ingest.ScanAll(2), func(batch *column.Batch) error {
		values = append(values, batch.Columns[0].Bits...)
		return nil
	}))
	return values
}

func (f *fixture) next(subscription live.Subscription) []string {
	rows, err := subscription.Next(f.t.Context(), 100)
	require.NoError(f.t, err)
	return numbered(rows)
}

func (f *fixture) eventually(holds func() bool) {
	f.t.Helper()
	require.Eventually(f.t, holds, time.Minute, 5*time.Millisecond)
}

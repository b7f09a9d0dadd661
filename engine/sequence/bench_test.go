package sequence_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// The events of these benchmarks have the columns kind, k and v. They are the
// three kinds in twenty that a filter leaves of two million, one a millisecond.
const (
	kindColumn = iota
	keyColumn
	valueColumn
)

func workload(keys int, textKeys bool) *column.Batch {
	r := rand.New(rand.NewPCG(1, 2))
	types := []column.Type{{Kind: column.Text}, {Kind: column.Int}, {Kind: column.Int}}
	if textKeys {
		types[keyColumn].Kind = column.Text
	}
	batch, kinds := column.NewBatch(types), []string{"E0", "E1", "E2"}
	for i := range int64(2_000_000) {
		if kind := r.IntN(20); kind < len(kinds) {
			key := column.IntValue(int64(r.IntN(keys)))
			if textKeys {
				key = column.TextValue(fmt.Sprintf("account-%d", key.Bits))
			}
			batch.Append(column.Position{Time: i * 1000, Seq: uint64(i + 1)},
				[]column.Value{column.TextValue(kinds[kind]), key, column.IntValue(r.Int64N(1000))})
		}
	}
	return batch
}

// ofKinds returns SEQ(E0, E1, E2) WHERE [k] WITHIN 10 SECONDS, as changed by edit.
func ofKinds(edit func(*sequence.Program)) *sequence.Program {
	key := func(f *functions.Frame) column.Value { return f.Vars[0].Event.Values[keyColumn] }
	p := &sequence.Program{Inputs: []sequence.Input{{Name: "e", Key: []functions.Expr{key}, Transient: []int{kindColumn, keyColumn}}}, Within: 10 * second}
	for i := range 3 {
		kind := fmt.Sprintf("E%d", i)
		p.Components = append(p.Components, sequence.Component{Variable: kind, Inputs: []int{0}})
		p.Conjuncts = append(p.Conjuncts, sequence.Conjunct{
			Refs:  []sequence.Ref{{Component: i}},
			Holds: func(f *functions.Frame) bool { return f.Vars[i].Event.Values[kindColumn].Text == kind },
		})
	}
	edit(p)
	return p
}

func pushAll(m machine.Machine, batch *column.Batch) error {
	e := column.Event{Values: make([]column.Value, len(batch.Columns))}
	for row := range batch.Len() {
		e.Position = batch.Position(row)
		for i := range e.Values {
			e.Values[i] = batch.Columns[i].At(row)
		}
		if err := m.Push(&e); err != nil {
			return err
		}
	}
	return nil
}

func risingRun(p *sequence.Program) {
	value := func(f *functions.Frame) column.Value { return f.Vars[1].Event.Values[valueColumn] }
	p.Strategy = sequence.SkipTillNextMatch
	run := &p.Components[1]
	run.Run, run.Min = true, 1
	run.Aggregates = []functions.Aggregate{{Func: functions.AggregateAvg, Arg: value, Result: column.Type{Kind: column.Decimal, Scale: 4}}}
	p.Conjuncts = append(p.Conjuncts, sequence.Conjunct{
		Refs:  []sequence.Ref{{Component: 1}, {Component: 1, Part: sequence.AggregateBefore}},
		Holds: func(f *functions.Frame) bool { return value(f).Bits*10_000 > f.Vars[1].Aggregates[0].Bits },
	})
}

// BenchmarkPush reports the time per event pushed, making the event included.
// The long window should take at most twice the time of the plain sequence.
func BenchmarkPush(b *testing.B) {
	for _, c := range []struct {
		name     string
		keys     int
		textKeys bool
		edit     func(*sequence.Program)
	}{
		{"sequence", 1000, false, func(*sequence.Program) {}},
		{"negation", 1000, false, func(p *sequence.Program) { p.Components[1].Negated = true }},
		{"absence", 1000, false, func(p *sequence.Program) { p.Components[2].Negated = true }},
		{"text_keys", 1000, true, func(*sequence.Program) {}},
		{"next_match", 1000, false, func(p *sequence.Program) { p.Strategy = sequence.SkipTillNextMatch }},
		{"suppress", 1000, false, func(p *sequence.Program) { p.Suppress = second }},
		{"run", 1000, false, risingRun},
		{"long_window", 100_000, false, func(p *sequence.Program) { p.Within *= 100 }},
		{"long_window_text_keys", 100_000, true, func(p *sequence.Program) { p.Within *= 100 }},
		{"long_window_run", 100_000, false, func(p *sequence.Program) { risingRun(p); p.Within *= 100 }},
	} {
		b.Run(c.name, func(b *testing.B) {
			program, batch, matches := ofKinds(c.edit), workload(c.keys, c.textKeys), 0
			env := machine.Env{Emit: func(*machine.Match) error { matches++; return nil }}
			b.ReportAllocs()
			for b.Loop() {
				if err := pushAll(program.New(env), batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len()), "ns/event")
			b.ReportMetric(float64(matches/b.N), "matches")
		})
	}
}

package temporal_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/storage/column"
)

const (
	second = int64(time.Second / time.Microsecond)
	minute = 60 * second
	day    = 24 * 60 * minute
)

func rolling(name string, period int64) *temporaltest.Condition {
	call := &temporaltest.Call{Name: name, Period: period}
	if name == "COUNT_DURING" || name == "PERCENT_OF_TIME" {
		call.P = &temporaltest.Predicate{Above: true, Bound: 500}
	}
	return &temporaltest.Condition{Call: &temporaltest.Call{Name: "ON_LAST", P: &temporaltest.Predicate{Call: call, Above: true, Bound: 1e12}}}
}

type workload struct {
	name string
	when func(period int64) *temporaltest.Condition
}

func workloads() []workload {
	list := []workload{
		{"ALWAYS", func(d int64) *temporaltest.Condition { return part("ALWAYS", 10, 0, d) }},
		{"NEVER", func(d int64) *temporaltest.Condition { return part("NEVER", 0, 0, d) }},
		{"AT_LEAST_ONCE", func(d int64) *temporaltest.Condition { return part("AT_LEAST_ONCE", 500, 0, d) }},
		{"AT_LEAST_TIMES", func(d int64) *temporaltest.Condition { return part("AT_LEAST_TIMES", 500, d/second/2, d) }},
		{"AT_LEAST_PERCENT", func(d int64) *temporaltest.Condition { return part("AT_LEAST_PERCENT", 500, 50, d) }},
		{"AND_THEN", func(d int64) *temporaltest.Condition {
			return join(part("ALWAYS", 100, 0, 5*second), "AND THEN", join(part("ON_LAST", 500, 0, 0), "AND", part("AT_LEAST_ONCE", 100, 0, d)))
		}},
	}
	for _, name := range []string{"PERCENT_OF_TIME", "COUNT_DURING", "SUM_DURING", "MAX_DURING", "COUNT_DISTINCT_DURING"} {
		list = append(list, workload{name, func(d int64) *temporaltest.Condition { return rolling(name, d) }})
	}
	return list
}

// ticker sends each of its keys one event a second, with a value from 0 to 999.
type ticker struct {
	machine machine.Machine
	rand    *rand.Rand
	event   column.Event
	spent   time.Duration
}

const tickerKeys = 10

func newTicker(when *temporaltest.Condition) *ticker {
	return &ticker{
		machine: programOf(&temporaltest.Query{When: when}).New(discard()),
		rand:    rand.New(rand.NewPCG(1, 1)),
		event:   column.Event{Values: make([]column.Value, columnCount)},
	}
}

func (t *ticker) send(b *testing.B, events int64) {
	e, began := &t.event, time.Now()
	for range events {
		e.Seq++
		e.Time += second / tickerKeys
		e.Values[keyColumn] = column.IntValue(int64(e.Seq % tickerKeys))
		e.Values[valueColumn] = column.FloatValue(float64(t.rand.IntN(1000)))
		if err := t.machine.Push(e); err != nil {
			b.Fatal(err)
		}
	}
	t.spent += time.Since(began)
}

// BenchmarkPeriod compares a full 24-hour period with a 1-minute one. The target for day/minute is at most 1.5.
func BenchmarkPeriod(b *testing.B) {
	const turn = 1000
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			short, long := newTicker(w.when(minute)), newTicker(w.when(day))
			long.send(b, day/second*tickerKeys)
			long.spent = 0
			for b.Loop() {
				short.send(b, turn)
				long.send(b, turn)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(short.spent)/float64(b.N*turn), "ns/event")
			b.ReportMetric(float64(long.spent)/float64(short.spent), "day/minute")
		})
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// BenchmarkMillionKeys measures the heap that a key takes, with an event of a time, a
// text key and a DOUBLE, and what is left after EXPIRE AFTER. The target is at most 300 B/key.
func BenchmarkMillionKeys(b *testing.B) {
	const keys = 1_000_000
	now := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	for _, name := range []string{"ON_LAST", "ALWAYS", "NEVER", "AT_LEAST_ONCE", "AT_LEAST_TIMES", "AT_LEAST_PERCENT", "COUNT_DURING"} {
		when := part(name, 0, 3, minute)
		if name == "COUNT_DURING" {
			when = rolling(name, minute)
			when.Call.P.Call.P.Bound = 0
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				before := heapInUse()
				m := programOf(&temporaltest.Query{When: when, Expire: day, Suppress: day}).New(discard())
				for i := range int64(keys) {
					values := []column.Value{column.TimeValue(now + i), column.TextValue(fmt.Sprintf("device-%07d", i)), column.FloatValue(21.5)}
					require.NoError(b, m.Push(&column.Event{Position: column.Position{Time: now + i, Seq: uint64(i + 1)}, Values: values}))
				}
				b.ReportMetric(float64(heapInUse()-before)/keys, "B/key")
				b.ReportMetric(float64(m.Stats().Bytes)/keys, "counted-B/key")
				require.NoError(b, m.Advance(now+2*day))
				b.ReportMetric(float64(heapInUse()-before)/keys, "expired-B/key")
				require.Zero(b, m.Stats())
			}
		})
	}
}

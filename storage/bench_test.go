package storage

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
)

const workloadStart = 1_700_000_000_000_000

var workloadTypes = []column.Type{{Kind: column.Time}, {Kind: column.Text}, {Kind: column.Int}, {Kind: column.Int}}

var workloadKinds = func() (kinds []string) {
	for i := range 20 {
		kinds = append(kinds, fmt.Sprint("E", i))
	}
	return kinds
}()

// workload makes events (ts, kind, k, v), a millisecond apart.
func workload(from, count int) *column.Batch {
	r := rand.New(rand.NewPCG(uint64(from), 2))
	b := column.NewBatch(workloadTypes)
	for i := from; i < from+count; i++ {
		at := column.Position{Time: workloadStart + int64(i)*1000, Seq: uint64(i) + 1}
		b.Append(at, []column.Value{
			column.TimeValue(at.Time), column.TextValue(pick(r, workloadKinds...)),
			column.IntValue(r.Int64N(1000)), column.IntValue(r.Int64N(1000)),
		})
	}
	return b
}

func workloadScan(filter column.Filter, columns ...int) ScanOptions {
	o := everything
	o.Filter = filter
	for _, index := range columns {
		o.Columns = append(o.Columns, ScanColumn{Index: index, Type: workloadTypes[index]})
	}
	return o
}

var threeKinds = column.Filter{
	{{Column: 1, Operands: []column.Value{column.TextValue("E0")}}},
	{{Column: 1, Operands: []column.Value{column.TextValue("E1")}}},
	{{Column: 1, Operands: []column.Value{column.TextValue("E2")}}},
}

// loadWorkload appends a multiple of 1,000 events, in order or shuffled.
func loadWorkload(t testing.TB, s *Store, events int, shuffled bool) {
	const stride = 7_368_787 // a prime, so every time comes once
	for from := 0; from < events; from += 1000 {
		rows := workload(from, 1000)
		for i := 0; shuffled && i < rows.Len(); i++ {
			rows.Times[i] = workloadStart + int64((from+i)*stride%events)*1000
			rows.Columns[0].Bits[i] = rows.Times[i]
		}
		mustCommit(t, s, func(w *Write) { w.Append(1, rows) })
	}
}

func countScan(t testing.TB, s *Store, o ScanOptions) (events int) {
	cursor, err := s.Scan(1, o)
	for err == nil {
		var b *column.Batch
		if b, err = cursor.Next(); b == nil {
			cursor.Close()
			break
		}
		events += b.Len()
	}
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func tableBytes(s *Store) int64 { return s.db.Metrics().Total().TablesSize }

func perEvent(b *testing.B, events int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
}

func BenchmarkScan(b *testing.B) {
	const events = 2_000_000
	for _, arrival := range []string{"ordered", "shuffled"} {
		s := mustOpen(b, b.TempDir(), Options{IdleAfter: time.Hour})
		s.cache.limit = 0 // Each scan reads its chunks from Pebble.
		loadWorkload(b, s, events, arrival == "shuffled")
		run := func(name string, o ScanOptions) {
			b.Run(arrival+"/"+name, func(b *testing.B) {
				for b.Loop() {
					countScan(b, s, o)
				}
				perEvent(b, events)
				b.ReportMetric(float64(tableBytes(s))/events, "disk-B/event")
			})
		}
		run("filtered-before-compaction", workloadScan(threeKinds, 1, 2))
		require.NoError(b, s.Compact())
		run("filtered", workloadScan(threeKinds, 1, 2))
		run("whole", workloadScan(nil, 0, 1, 2, 3))
		s.cache.limit = s.options.CacheBytes / 2
		run("cached", workloadScan(threeKinds, 1, 2))
	}
}

func BenchmarkShortScan(b *testing.B) {
	const sealed, unsealed = 2_000_000, 8000
	s := mustOpen(b, b.TempDir(), Options{IdleAfter: time.Hour})
	loadWorkload(b, s, sealed, false)
	require.NoError(b, s.Compact())
	for i := range unsealed {
		mustCommit(b, s, func(w *Write) { w.Append(1, workload(sealed+i, 1)) })
	}
	for name, end := range map[string]int64{"newest": sealed + unsealed, "sealed": sealed / 2} {
		o := workloadScan(threeKinds, 1, 2)
		o.After, o.Through = column.StartOf(workloadStart+(end-5)*1000), column.StartOf(workloadStart+end*1000)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				countScan(b, s, o)
			}
		})
	}
}

// BenchmarkWrite includes sealing and Pebble's flush. Run it with -cpu 1 for all the CPU time.
func BenchmarkWrite(b *testing.B) {
	const events = 1_000_000
	for _, staging := range []bool{false, true} {
		b.Run(fmt.Sprint("staged=", staging), func(b *testing.B) {
			var batches []*column.Batch
			size := 1000
			if staging {
				size = 25_000
			}
			for from := 0; from < events; from += size {
				batches = append(batches, workload(from, size))
			}
			s := mustOpen(b, b.TempDir(), Options{})
			for stream := uint64(0); b.Loop(); stream++ {
				staged := s.Stage(stream)
				for _, rows := range batches {
					if !staging {
						mustCommit(b, s, func(w *Write) { w.Append(stream, rows) })
					} else if err := staged.Add(rows); err != nil {
						b.Fatal(err)
					}
				}
				mustCommit(b, s, func(w *Write) { w.Publish(staged, 0, 0) })
				require.NoError(b, s.sealAll())
			}
			perEvent(b, events)
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	s := mustOpen(b, dir, Options{})
	loadWorkload(b, s, 20_000_000, true)
	require.Equal(b, 20_000_000, countScan(b, s, workloadScan(nil, 1, 2)))
	require.NoError(b, s.Close())
	for b.Loop() {
		require.NoError(b, mustOpen(b, dir, Options{}).Close())
	}
}

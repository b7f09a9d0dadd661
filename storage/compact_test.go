package storage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
	"github.com/sequentdb/sequent/storage/storagetest"
)

func memoryStore(t *testing.T, o Options) *Store {
	o.FS = storagetest.NewDisk().FS()
	return mustOpen(t, "data", o)
}

func blocksOf(s *Store) []*block {
	st := s.ensureStream(1)
	st.mu.RLock()
	defer st.mu.RUnlock()
	return slices.Clone(st.blocks)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond)
}

// requireWorkloadTimes checks that a scan gives each of the workload's times once, in order.
func requireWorkloadTimes(t *testing.T, s *Store, events int) {
	cursor, err := s.Scan(1, workloadScan(nil, 0))
	require.NoError(t, err)
	defer cursor.Close()
	next := int64(workloadStart)
	for {
		b, err := cursor.Next()
		require.NoError(t, err)
		if b == nil {
			break
		}
		require.LessOrEqual(t, cursor.scan.window.Len(), windowRows)
		for row, time := range b.Times {
			if time != next || b.Columns[0].Bits[row] != next {
				t.Fatalf("want time %d, got %d", next, time)
			}
			next += 1000
		}
	}
	require.EqualValues(t, events, (next-workloadStart)/1000)
}

func TestShuffledArrivalIsMergedAndThenCompacted(t *testing.T) {
	const events = 200_000
	s := memoryStore(t, Options{BlockRows: 2000, IdleAfter: time.Hour})
	loadWorkload(t, s, events, true)
	requireWorkloadTimes(t, s, events)
	require.NoError(t, s.Compact())
	require.Nil(t, overlapping(blocksOf(s), 2))
	require.Len(t, blocksOf(s), 100)
	requireWorkloadTimes(t, s, events)
}

func TestLateEventsDoNotRewriteHistory(t *testing.T) {
	s := memoryStore(t, Options{BlockRows: 1000})
	loadWorkload(t, s, 50_000, false)
	history := blocksOf(s)
	late := workload(50_000, 2)
	late.Times[0] = workloadStart
	mustCommit(t, s, func(w *Write) { w.Append(1, late) })
	require.NoError(t, s.Compact())
	require.True(t, s.ensureStream(1).hasAll(history))
}

func TestTrickleIsSealedIntoFewBlocks(t *testing.T) {
	const events = 300
	s := memoryStore(t, Options{IdleAfter: time.Millisecond})
	for i := range events {
		mustCommit(t, s, func(w *Write) { w.Append(1, workload(i, 1)) })
		if i < events-1 {
			require.NoError(t, s.sealAll())
		}
	}
	eventually(t, func() bool {
		return countKeys(t, s, entrySpace) == 0 && countKeys(t, s, blockSpace) < 4*smallBlocks
	})
	requireWorkloadTimes(t, s, events)
}

func TestSpaceComesBackUnasked(t *testing.T) {
	const events = 300_000
	for name, remove := range map[string]func(*Write){
		"erase": func(w *Write) {
			w.Erase(1, workloadStart+(events-1000)*1000, nil)
			w.DeleteRange(Range{Space: Matches, Owner: 1, To: []byte("9")})
		},
		"drop": func(w *Write) { w.DropOwner(1) },
	} {
		t.Run(name, func(t *testing.T) {
			s := memoryStore(t, Options{IdleAfter: 20 * time.Millisecond})
			loadWorkload(t, s, events, false)
			require.NoError(t, s.Compact())
			require.Less(t, tableBytes(s), int64(4*events))
			mustCommit(t, s, func(w *Write) {
				noise, value := rand.NewChaCha8([32]byte{}), make([]byte, 1000)
				for i := range 1000 {
					_, _ = noise.Read(value)
					w.Set(Key{Matches, 1, fmt.Appendf(nil, "%04d", i)}, value)
				}
			})
			require.NoError(t, s.Compact())
			full := tableBytes(s)
			mustCommit(t, s, remove)
			eventually(t, func() bool { return tableBytes(s) < full/20 })
		})
	}
}

func TestOpenAndRecentScansReadNoBlock(t *testing.T) {
	o := Options{FS: storagetest.NewDisk().FS(), IdleAfter: time.Hour}
	s := mustOpen(t, "data", o)
	loadWorkload(t, s, 50_000, false)
	require.NoError(t, s.Close())

	s = mustOpen(t, "data", o)
	mustCommit(t, s, func(w *Write) { w.Append(1, workload(50_000, 5)) })
	byTime, bySeq := workloadScan(nil, 1), workloadScan(nil, 1)
	byTime.After, bySeq.MinSeq = column.StartOf(workloadStart+50_000*1000), 50_001
	require.Equal(t, 5, countScan(t, s, byTime))
	require.Equal(t, 5, countScan(t, s, bySeq))
	outOfRange := column.Filter{{{Column: 2, Op: column.Greater, Operands: []column.Value{column.IntValue(999)}}}}
	require.Zero(t, countScan(t, s, workloadScan(outOfRange, 1)))
	require.Zero(t, s.cache.size)
}

func TestWideRowsMakeSmallBlocksAndBoundedScans(t *testing.T) {
	const blocks, rowsEach, rowBytes = 30, 19, 100 << 10
	s := memoryStore(t, Options{IdleAfter: time.Hour, CacheBytes: 1})
	o := everything
	o.Columns = []ScanColumn{{Type: column.Type{Kind: column.Text}}}
	text := func(time int64) string { return fmt.Sprint(time, strings.Repeat(" ", rowBytes)) }
	for i := range int64(blocks) {
		rows := column.NewBatch([]column.Type{{Kind: column.Text}})
		for row := range int64(rowsEach) {
			time := row*blocks + i
			rows.Append(column.Position{Time: time, Seq: uint64(time) + 1}, []column.Value{column.TextValue(text(time))})
		}
		mustCommit(t, s, func(w *Write) { w.Append(1, rows) })
	}
	check := func() {
		cursor, err := s.Scan(1, o)
		require.NoError(t, err)
		defer cursor.Close()
		for next := int64(0); next < blocks*rowsEach; {
			b, err := cursor.Next()
			require.NoError(t, err)
			require.LessOrEqual(t, cursor.scan.merge.held, heldBytes)
			require.LessOrEqual(t, vec.Size(&cursor.scan.window, 0, cursor.scan.window.Len()), windowBytes)
			for _, got := range b.Columns[0].Texts {
				require.True(t, got == text(next))
				next++
			}
		}
	}
	check()
	require.NoError(t, s.Compact())
	check()
	for _, b := range blocksOf(s) {
		require.LessOrEqual(t, b.size, blockBytes)
	}
}

func TestScansFollowAWriter(t *testing.T) {
	const events, kept = 5000, 1000
	s := memoryStore(t, Options{BlockRows: 32, IdleAfter: time.Millisecond})
	var committed atomic.Int64
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for seen := int64(0); seen < events; time.Sleep(100 * time.Microsecond) {
				seen = committed.Load()
				o := workloadScan(nil, 1)
				o.MinSeq, o.MaxSeq = kept+1, uint64(seen)
				if got := countScan(t, s, o); int64(got) != max(0, seen-kept) {
					t.Errorf("got %d of %d events", got, seen-kept)
					return
				}
			}
		})
	}
	for i := 0; i < events; i += 5 {
		mustCommit(t, s, func(w *Write) {
			w.Erase(1, workloadStart+int64(i*kept/events)*1000, nil)
			w.Append(1, workload(i, 5))
		})
		committed.Add(5)
	}
	readers.Wait()
}

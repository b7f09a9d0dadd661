package storage

import (
	"fmt"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/storagetest"
)

// testSchema's later columns are added while a test runs.
var testSchema = []ScanColumn{
	{Index: 0, Type: column.Type{Kind: column.Text}},
	{Index: 1, Type: column.Type{Kind: column.Int}},
	{Index: 2, Type: column.Type{Kind: column.Float}},
	{Index: 3, Type: column.Type{Kind: column.Uint}, Missing: column.UintValue(2)},
	{Index: 4, Type: column.Type{Kind: column.Text}},
	{Index: 5, Type: column.Type{Kind: column.Decimal, Scale: 2}, Missing: column.DecimalValue(-1, 2)},
}

const testStreams = 2

// model is what a store should hold, kept in the plainest way.
type model struct {
	commits int
	events  [testStreams][]column.Event
	records map[string]string
}

func (m model) clone() model {
	for i := range m.events {
		m.events[i] = slices.Clone(m.events[i])
	}
	m.records = maps.Clone(m.records)
	return m
}

func valueOf(e column.Event, index int) column.Value {
	if index < len(e.Values) {
		return e.Values[index]
	}
	return testSchema[index].Missing
}

func expectedScan(events []column.Event, o ScanOptions) (found []column.Event) {
	for _, e := range events {
		passes := o.Filter == nil
		for _, term := range o.Filter {
			passes = passes || !slices.ContainsFunc(term, func(t column.Test) bool { return !t.Holds(valueOf(e, t.Column)) })
		}
		if passes && o.After.Before(e.Position) && !o.Through.Before(e.Position) && o.MinSeq <= e.Seq && e.Seq <= o.MaxSeq {
			row := column.Event{Position: e.Position}
			for _, c := range o.Columns {
				row.Values = append(row.Values, valueOf(e, c.Index))
			}
			found = append(found, row)
		}
	}
	slices.SortFunc(found, func(a, b column.Event) int { return a.Compare(b.Position) })
	return found
}

func drain(t testing.TB, cursor *Cursor) (events []column.Event) {
	t.Helper()
	defer cursor.Close()
	for {
		b, err := cursor.Next()
		require.NoError(t, err)
		if b == nil {
			return events
		}
		require.True(t, b.Len() > 0 && (b.Len() <= batchRows || cursor.scan.GatherBytes > 0))
		for row := range b.Len() {
			e := column.Event{Position: b.Position(row)}
			for i := range b.Columns {
				e.Values = append(e.Values, b.Columns[i].At(row))
			}
			events = append(events, e)
		}
	}
}

func scanned(t testing.TB, s *Store, stream uint64, o ScanOptions) []column.Event {
	t.Helper()
	cursor, err := s.Scan(stream, o)
	require.NoError(t, err)
	return drain(t, cursor)
}

func requireEvents(t testing.TB, want, got []column.Event, context ...any) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if want[i].Position != got[i].Position || !slices.Equal(want[i].Values, got[i].Values) {
			t.Fatalf("event %d: want %+v, got %+v\n%+v", i, want[i], got[i], context)
		}
	}
	require.Equal(t, len(want), len(got), "%+v", context)
}

func allColumns() ScanOptions {
	o := everything
	o.Columns = testSchema
	return o
}

// simulation drives a store and a model with the same random changes.
type simulation struct {
	*rand.Rand
	t       *testing.T
	disk    *storagetest.Disk
	options Options
	store   *Store
	model
	// unsynced is the states that a crash may leave, oldest first.
	unsynced         []model
	seq              uint64
	now, disorder    int64
	columns, maxRows int
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 1)), t: t, disk: storagetest.NewDisk(), columns: 3}
	s.records = map[string]string{}
	s.options = Options{
		Logger:     slog.New(slog.DiscardHandler),
		BlockRows:  pick(s.Rand, 1, 4, 16, 64, 300),
		CacheBytes: pick(s.Rand, 1<<10, 1<<20),
		IdleAfter:  pick(s.Rand, time.Millisecond, 20*time.Millisecond, time.Hour),
	}
	s.disorder, s.maxRows = pick[int64](s.Rand, 1, 20, 5000), min(2*s.options.BlockRows+2, 200)
	s.open()
	s.unsynced = []model{s.clone()}
	t.Cleanup(func() { _ = s.store.Close() })
	return s
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (s *simulation) open() {
	var err error
	s.options.FS = s.disk.FS()
	s.store, err = Open("some/data", s.options)
	require.NoError(s.t, err)
}

func (s *simulation) value(index int) column.Value {
	small := s.Int64N(7) - 3
	switch t := testSchema[index].Type; t.Kind {
	case column.Text:
		return column.TextValue(pick(s.Rand, "", "a", "b", "é\x00", fmt.Sprint(s.now/50), strings.Repeat("z", 70*index)))
	case column.Float:
		return column.FloatValue(pick(s.Rand, float64(small), float64(small)/100, float64(s.now), 0.5,
			pick(s.Rand, 1, 2, math.Pi, math.Copysign(0, -1), math.Inf(-1), math.NaN())))
	case column.Int:
		return column.IntValue(small + s.now/100)
	default:
		return column.Value{Kind: t.Kind, Scale: t.Scale, Bits: pick(s.Rand, small, small, small, math.MinInt64, math.MaxInt64)}
	}
}

// rows makes events numbered on from after.
func (s *simulation) rows(after uint64) (*column.Batch, []column.Event) {
	var types []column.Type
	for _, c := range testSchema[:s.columns] {
		types = append(types, c.Type)
	}
	batch, nulls := column.NewBatch(types), pick(s.Rand, 0, 0, 0.2, 1)
	events := make([]column.Event, 1+s.IntN(pick(s.Rand, 1, 3, s.maxRows)))
	for i := range events {
		s.now += s.Int64N(3)
		e := column.Event{Position: column.Position{Time: s.now - s.Int64N(s.disorder), Seq: after + uint64(i) + 1}}
		for index := range types {
			e.Values = append(e.Values, column.Value{})
			if s.Float64() >= nulls {
				e.Values[index] = s.value(index)
			}
		}
		batch.Append(e.Position, e.Values)
		events[i] = e
	}
	return batch, events
}

func (s *simulation) position(events []column.Event) column.Position {
	if len(events) == 0 {
		return column.EndOf(s.now)
	}
	p := pick(s.Rand, events...).Position
	return pick(s.Rand, p, p, column.StartOf(p.Time), column.EndOf(p.Time))
}

func (s *simulation) scanOptions(events []column.Event) ScanOptions {
	o := everything
	o.GatherBytes = pick(s.Rand, 0, 0, 500, 1<<20)
	o.Schema = testSchema
	for range s.IntN(4) {
		o.Columns = append(o.Columns, pick(s.Rand, testSchema...))
	}
	o.After = pick(s.Rand, o.After, s.position(events))
	o.Through = pick(s.Rand, o.Through, s.position(events))
	o.MinSeq = pick(s.Rand, 0, 0, s.Uint64N(s.seq+2))
	o.MaxSeq = pick(s.Rand, o.MaxSeq, o.MaxSeq, s.Uint64N(s.seq+2))
	for range s.IntN(4) {
		var term column.Term
		for range pick(s.Rand, 0, 1, 1, 1, 1, 1, 2, 2, 3) {
			test := column.Test{Column: s.IntN(len(testSchema)), Op: pick(s.Rand, column.In, column.Op(s.IntN(6)))}
			operands := 1
			if test.Op <= column.NotIn {
				operands = pick(s.Rand, 0, 1, 1, 2, 12)
			}
			for range operands {
				test.Operands = append(test.Operands, s.value(test.Column))
			}
			term = append(term, test)
		}
		o.Filter = append(o.Filter, term)
	}
	return o
}

// stage stages, truncates and scans some events, and then publishes or discards them.
func (s *simulation) stage(w *Write, stream uint64) error {
	staged := s.store.Stage(stream)
	var events []column.Event
	for range s.IntN(6) {
		batch, more := s.rows(uint64(len(events)))
		if err := staged.Add(batch); err != nil {
			return err
		}
		if events = append(events, more...); s.IntN(4) == 0 {
			events = events[:s.IntN(len(events)+1)]
			if err := staged.Truncate(uint64(len(events)) + 1); err != nil {
				return err
			}
		}
	}
	o := s.scanOptions(events)
	cursor, err := staged.Scan(o)
	if err != nil {
		return err
	}
	requireEvents(s.t, expectedScan(events, o), drain(s.t, cursor), o)
	if s.IntN(5) == 0 {
		staged.Discard()
		return nil
	}
	stamp := pick(s.Rand, 0, s.Int64N(100)-50)
	w.Publish(staged, s.seq, stamp)
	for _, e := range events {
		e.Position = column.Position{Time: e.Time + stamp, Seq: e.Seq + s.seq}
		s.events[stream] = append(s.events[stream], e)
	}
	s.seq += uint64(len(events))
	return nil
}

func (s *simulation) erase(w *Write, stream uint64) {
	events := s.events[stream]
	before := pick(s.Rand, column.Beginning, min(s.position(events).Time, s.position(events).Time))
	var positions []column.Position
	for range s.IntN(6) {
		positions = append(positions, s.position(events))
	}
	slices.SortFunc(positions, column.Position.Compare)
	w.Erase(stream, before, positions)
	s.events[stream] = slices.DeleteFunc(events, func(e column.Event) bool {
		return e.Time < before || slices.Contains(positions, e.Position)
	})
}

func (s *simulation) changeRecords(w *Write) {
	name, other := fmt.Sprint(s.IntN(30)), fmt.Sprint(s.IntN(30))
	switch s.IntN(8) {
	case 0:
		w.Delete(Key{Space: Rows, Name: []byte(name)})
		delete(s.records, name)
	case 1:
		w.DeleteRange(Range{Space: Rows, From: []byte(name), To: []byte(other)})
		maps.DeleteFunc(s.records, func(n, _ string) bool { return name <= n && n < other })
	default:
		w.Set(Key{Space: Rows, Name: []byte(name)}, []byte(other))
		s.records[name] = other
	}
}

var commitsKey = Key{Space: Definitions}

func (s *simulation) commit() error {
	w := s.store.NewWrite()
	defer w.Close()
	switch stream := s.Uint64N(testStreams); s.IntN(50) {
	case 0:
		w.DropOwner(stream)
		if s.events[stream] = nil; stream == 0 {
			clear(s.records)
		}
	case 1, 2, 3, 4:
		s.erase(w, stream)
	case 5:
		s.columns = min(s.columns+1, len(testSchema))
	}
	for range s.IntN(3) {
		s.changeRecords(w)
		if stream := s.Uint64N(testStreams); s.IntN(6) > 0 {
			batch, events := s.rows(s.seq)
			w.Append(stream, batch)
			s.events[stream], s.seq = append(s.events[stream], events...), s.seq+uint64(len(events))
		} else if err := s.stage(w, stream); err != nil {
			return err
		}
	}
	s.commits++
	w.Set(commitsKey, fmt.Append(nil, s.commits))
	s.unsynced = append(s.unsynced, s.clone())
	sync := s.IntN(4) == 0
	err := w.Commit(sync)
	if err == nil && sync {
		s.unsynced = s.unsynced[len(s.unsynced)-1:]
	}
	return err
}

// restart opens a disk, which must hold the state after one of the unsynced commits.
func (s *simulation) restart(disk *storagetest.Disk) {
	s.disk = disk
	s.open()
	value, found, err := s.store.Get(commitsKey)
	require.NoError(s.t, err)
	at := slices.IndexFunc(s.unsynced, func(m model) bool {
		return fmt.Sprint(m.commits) == string(value) || m.commits == 0 && !found
	})
	require.GreaterOrEqual(s.t, at, 0, "a synced commit was lost")
	s.model, s.unsynced = s.unsynced[at].clone(), s.unsynced[at:at+1]
	s.checkEvents()
	s.checkRecords()
}

func (s *simulation) checkEvents() {
	for stream, events := range s.events {
		want := expectedScan(events, allColumns())
		requireEvents(s.t, want, scanned(s.t, s.store, uint64(stream), allColumns()))
		count, oldest, newest := s.store.Extent(uint64(stream))
		require.EqualValues(s.t, len(want), count)
		if len(want) == 0 {
			require.Equal(s.t, []int64{column.Never, column.Beginning}, []int64{oldest, newest})
		} else {
			require.Equal(s.t, []int64{want[0].Time, want[len(want)-1].Time}, []int64{oldest, newest})
		}
	}
}

func (s *simulation) checkRecords() {
	cursor, err := s.store.Records(Range{Space: Rows})
	require.NoError(s.t, err)
	defer cursor.Close()
	got := map[string]string{}
	for cursor.Next() {
		got[string(cursor.Name())] = string(cursor.Value())
	}
	require.NoError(s.t, cursor.Err())
	require.Equal(s.t, s.records, got)
}

// step opens a scan, changes the store under it, and checks that it sees the store as it was.
func (s *simulation) step() {
	stream := s.Uint64N(testStreams)
	o := s.scanOptions(s.events[stream])
	want := expectedScan(s.events[stream], o)
	cursor, err := s.store.Scan(stream, o)
	require.NoError(s.t, err)
	require.NoError(s.t, s.commit())
	if s.IntN(40) == 0 {
		require.NoError(s.t, s.store.Compact())
	}
	requireEvents(s.t, want, drain(s.t, cursor), o)
	switch s.IntN(60) {
	case 0:
		crashed := s.disk.CrashKeeping(pick(s.Rand, 0, 50, 100), s.Uint64())
		require.NoError(s.t, s.store.Close())
		s.restart(crashed)
	case 1:
		require.NoError(s.t, s.store.Close())
		s.unsynced = []model{s.clone()}
		s.restart(s.disk.Crash())
	}
}

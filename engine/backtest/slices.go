package backtest

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

const (
	// A slice has about so many events at least, and is so many times as long as what it must read before it.
	eventsPerSlice, warmupsPerSlice = 64 << 10, 6
	mostSlices                      = 64
	// A worker passes on matches in parcels of about so many bytes, and gets at most so many ahead of its reader.
	parcelBytes, parcelsAhead = 64 << 10, 256
)

// helpers counts the workers of all backtests, which together take no more than all cores.
var helpers atomic.Int64

// sliced is a backtest in slices of time. Each is a backtest of its own with From and To, so their matches in turn are those of the whole.
type sliced struct {
	*Backtest
	layout  pipeline.Layout
	seq     uint64
	clock   int64
	slices  []slice
	workers int
	// waiting has the slices that no worker has begun. The reader adds one for each that it ends, which bounds what is ahead.
	waiting chan *slice
}

type slice struct {
	// read is the time up to which its worker has matched.
	read     atomic.Int64
	from, to int64
	reader   pipeline.Reader
	// parcels is closed once err is set.
	parcels chan *parcel
	err     error
}

// slice returns nil if the backtest is not worth it, or cannot be sliced.
func (b *Backtest) slice(p *pipeline.Pipeline, seq uint64, clock int64) *sliced {
	// Each slice would read the tables anew, and at another moment.
	if uses, _ := pipeline.UsesOf(b.query); b.Replan == nil || b.warmup() >= column.Never || uses != nil {
		return nil
	}
	s := &sliced{Backtest: b, layout: pipeline.NewLayout(p), seq: seq, clock: clock}
	events, first, last := s.extent()
	s.workers = runtime.GOMAXPROCS(0) - int(helpers.Load())
	count := min(events/eventsPerSlice, (last-first)/(warmupsPerSlice*b.warmup()+1), mostSlices)
	if s.workers = min(s.workers, int(count)); s.workers < 2 {
		return nil
	}
	count -= count % int64(s.workers)
	s.slices = make([]slice, count)
	for i := range count {
		s.slices[i].from, s.slices[i].to = first+(last-first)/count*i, first+(last-first)/count*(i+1)
	}
	s.slices[0].from, s.slices[count-1].to = b.From, b.To
	return s
}

// extent guesses the number of events between From and To, and returns the times that they span.
func (s *sliced) extent() (events, first, last int64) {
	first, last = column.Never, column.Beginning
	for _, stream := range s.layout.Streams() {
		count, oldest, newest := s.log.Store().Extent(uint64(stream.ID))
		if from, to := max(oldest, s.From), min(newest, s.To); count > 0 && from < to {
			events += int64(float64(count) * float64(to-from) / float64(newest-oldest))
			first, last = min(first, from), max(last, to)
		}
	}
	return events, first, max(first, last)
}

func (s *sliced) run(ctx context.Context, emit func(*machine.Match) error) error {
	helpers.Add(int64(s.workers))
	defer helpers.Add(-int64(s.workers))
	held := memory.Of(ctx).Part()
	defer held.Close()
	defer s.closeReaders()
	if err := s.open(held); err != nil {
		return err
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := s.start(ctx, &workers, held); err != nil {
		return err
	}
	ahead := s.workers + 1
	for i := range len(s.slices) + ahead {
		if i >= ahead {
			if err := s.slices[i-ahead].deliver(ctx, s.report, held, emit); err != nil {
				return err
			}
		}
		if i < len(s.slices) {
			s.slices[i].read.Store(column.Beginning)
			s.slices[i].parcels = make(chan *parcel, parcelsAhead)
			s.waiting <- &s.slices[i]
		}
	}
	return nil
}

// open gives all slices their events as they are at one moment.
func (s *sliced) open(held *memory.Holder) error {
	claim := held.Claim()
	for _, source := range s.layout {
		if err := claim.Grow(int64(s.workers) * s.log.ScanSize(source.Stream, source.Columns)); err != nil {
			return err
		}
	}
	return s.log.WhileNoneIsErased(func() error {
		for i := range s.slices {
			part := &s.slices[i]
			span := pipeline.Span{After: column.StartOf(max(column.Beginning, part.from-s.warmup())), Through: column.StartOf(part.to), MaxSeq: s.seq}
			if err := part.reader.Open(s.log, s.layout, span); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *sliced) closeReaders() {
	for i := range s.slices {
		s.slices[i].reader.Close()
	}
}

func (s *sliced) start(ctx context.Context, workers *sync.WaitGroup, held *memory.Holder) (err error) {
	s.waiting = make(chan *slice, len(s.slices))
	for i := range s.workers {
		w := &worker{sliced: s, own: s.query, held: held, out: newParcel()}
		if i > 0 {
			if w.own, err = s.Replan(); err != nil {
				return err
			}
		}
		workers.Go(func() { w.work(ctx) })
	}
	return nil
}

// deliver gives back the memory of each parcel.
func (part *slice) deliver(ctx context.Context, progress func(int64), held *memory.Holder, emit func(*machine.Match) error) error {
	var m machine.Match
	claim := held.Claim()
	looks := time.NewTicker(100 * time.Millisecond)
	defer looks.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-looks.C:
			progress(part.read.Load())
		case next, isOpen := <-part.parcels:
			if !isOpen {
				return part.err
			}
			if err := next.each(&m, emit); err != nil {
				return err
			}
			_ = claim.Grow(-next.bytes) // only growing fails
			progress(next.time)
			next.recycle()
		}
	}
}

type worker struct {
	*sliced
	// own is the query, compiled for this goroutine.
	own  *machine.Query
	held *memory.Holder
	out  *parcel
}

func (w *worker) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case part := <-w.waiting:
			part.err = w.match(ctx, part)
			if err := w.send(ctx, part, part.to); part.err == nil {
				part.err = err
			}
			part.reader.Close()
			close(part.parcels)
		}
	}
}

func (w *worker) match(ctx context.Context, part *slice) (err error) {
	defer pipeline.Recover(&err)
	env := w.env(ctx, func(m *machine.Match) error {
		if m.Time < part.from {
			return nil
		}
		if w.out.add(m); w.out.bytes < parcelBytes {
			return nil
		}
		return w.send(ctx, part, m.Time)
	})
	defer env.Memory.Close()
	p := pipeline.New(w.own, env)
	var unsent error
	_, err = feedWhileApt(ctx, &part.reader, w.layout, p, column.StartOf(part.to), part.read.Store, func(time int64) {
		if w.out.bytes > 0 && len(part.parcels) == 0 && unsent == nil { // a LIMIT may want no more
			unsent = w.send(ctx, part, time)
		}
		runtime.Gosched() // commits and live patterns need a core too
	})
	if err = cmp.Or(err, unsent); err != nil {
		return err
	}
	return p.Advance(min(w.clock, part.to))
}

func (w *worker) send(ctx context.Context, part *slice, time int64) error {
	full, claim := w.out, w.held.Claim()
	full.time, w.out = time, newParcel()
	if err := claim.Grow(full.bytes); err != nil {
		return err
	}
	select {
	case part.parcels <- full:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
